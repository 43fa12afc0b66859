//! The flags that choose an output, and the loop that feeds it.

use std::io::{self, BufWriter, Write};

use clap::builder::PossibleValuesParser;
use clap::{Args, ColorChoice};

use super::output::{CliError, Exit, Stream};
use super::progress::Progress;
use crate::model::{Finding, Item, Outcome, Plan, Report, Totals};
use crate::render::{OUTPUTS, Streams, Style, text};

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print JSON; the same as --format json
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// What to print [default: text]
    #[arg(long = "format", id = "output", value_name = "FORMAT", ignore_case = true, value_parser = PossibleValuesParser::new(OUTPUTS.iter().map(|(name, _)| name)))]
    format: Option<String>,
    /// In text, print nothing but the codes of a rejection
    #[arg(long, short)]
    quiet: bool,
    /// When to use colour; NO_COLOR turns auto off
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

impl OutputArgs {
    pub fn style(&self) -> Style {
        let unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        let color = |stream: Stream| match self.color {
            ColorChoice::Auto => !unwanted && !dumb && stream.is_terminal(),
            choice => choice == ColorChoice::Always,
        };
        Style { color: (color(Stream::Out), color(Stream::Err)), quiet: self.quiet, ..Style::default() }
    }

    pub fn progress(&self) -> Progress {
        Progress::start(!self.quiet)
    }

    /// Prints the result of a command other than `verify`.
    pub fn print(&self, name: &str, outcome: Outcome) -> Result<Exit, CliError> {
        self.print_all(
            self.style(),
            &Plan::single(),
            [vec![Item::result(name, Report::new(outcome))]],
            Vec::new(),
            &Progress::start(false),
        )
    }

    /// The verdict is tallied apart from the printing, so neither a format nor a closed pipe can change it.
    pub fn print_all(
        &self,
        style: Style,
        plan: &Plan,
        rounds: impl IntoIterator<Item = Vec<Item>>,
        trouble: Vec<Finding>,
        progress: &Progress,
    ) -> Result<Exit, CliError> {
        let name = self.format.as_deref().unwrap_or(if self.json { "json" } else { "text" });
        let mut renderer = OUTPUTS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map_or(text::start as crate::render::Start, |(_, start)| *start)(style);
        let (mut out, mut err) = (BufWriter::with_capacity(64 * 1024, io::stdout()), BufWriter::new(io::stderr()));
        let mut written = Ok(());
        let mut write = |step: &mut dyn FnMut(&mut Streams<'_>) -> io::Result<()>| {
            if written.is_ok() {
                written = progress.pause(|| {
                    step(&mut Streams { out: &mut out, err: &mut err })
                        .and_then(|()| out.flush())
                        .and_then(|()| err.flush())
                });
            }
        };
        let trouble =
            Item::result(".", Report::new(Outcome { headline: Some("rejected".into()), ..Outcome::of(trouble) }));
        let mut tally = Totals { verified: 0, rejected: 0, trouble };
        write(&mut |streams| renderer.open(streams, plan));
        for round in rounds {
            let verified = round.iter().filter(|item| item.report.ok()).count();
            (tally.verified, tally.rejected) = (tally.verified + verified, tally.rejected + round.len() - verified);
            progress.count_bundles(tally.verified + tally.rejected, plan.bundles);
            write(&mut |streams| round.iter().try_for_each(|item| renderer.item(streams, item)));
            if tally.verified + tally.rejected == plan.bundles {
                // The process is about to end, which frees a large report far more quickly.
                std::mem::forget(round);
            }
        }
        if !tally.trouble.report.ok() {
            write(&mut |streams| renderer.trouble(streams, &tally.trouble));
        }
        write(&mut |streams| renderer.close(streams, &tally));
        // Fewer reports than targets would mean that one was lost.
        Exit::of(tally.ok() && tally.verified == plan.bundles).after(written)
    }
}
