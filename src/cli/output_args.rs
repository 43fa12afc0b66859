//! The flags that choose an output, and the loop that feeds it.

use std::io::{self, BufWriter, Stderr, Stdout, Write};
use std::sync::Arc;

use clap::builder::PossibleValuesParser;
use clap::{Args, ColorChoice};

use super::output::{CliError, Exit, Stream};
use super::progress::Progress;
use crate::api::{self, Verifier};
use crate::model::{Item, Plan, Report, Totals, Verdict};
use crate::options::Shown;
use crate::render::{self, OUTPUTS, Streams, Style};
use crate::util::progress;

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print JSON; the same as --format json
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// What to print [default: text]
    #[arg(long = "format", id = "output", value_name = "FORMAT", ignore_case = true, value_parser = PossibleValuesParser::new(OUTPUTS.iter().map(|(name, _)| name)))]
    format: Option<String>,
    /// With --format github, also print a job summary in Markdown on the standard error
    #[arg(long, requires = "output")]
    job_summary: bool,
    /// Also show each finding's message and the first line of each test's failure
    #[arg(long)]
    messages: bool,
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
        Style {
            color_stdout: color(Stream::Out),
            color_stderr: color(Stream::Err),
            quiet: self.quiet,
            ..Style::default()
        }
    }

    fn name(&self) -> String {
        self.format.as_deref().unwrap_or(if self.json { "json" } else { "text" }).to_ascii_lowercase()
    }

    /// Some outputs show more than a verdict needs, and that is only collected for them.
    pub fn ask_for_what_it_shows(&self, shown: &mut Shown) {
        shown.messages = self.messages;
        match self.name().as_str() {
            "markdown" | "html" | "github" | "gitlab" | "sarif" => shown.items = true,
            "vsa" => shown.sha256 = true,
            _ => {}
        }
    }

    pub fn progress(&self, counts: &Arc<progress::Progress>) -> Progress {
        if self.quiet { Progress::none() } else { Progress::watch(counts.clone()) }
    }

    /// Runs a method of the library under a progress bar, and prints its report.
    pub fn print_report(
        &self,
        mut verifier: Verifier,
        run: impl FnOnce(&Verifier) -> api::Report,
    ) -> Result<Exit, CliError> {
        self.ask_for_what_it_shows(verifier.shown());
        let progress = self.progress(&verifier.settings().reader.progress);
        let api::Report { item, style: Style { now, summary, .. } } = run(&verifier);
        self.print_all(
            Style { now, summary, ..self.style() },
            &Plan::single(),
            [vec![item]],
            Totals::single(),
            &progress,
        )
    }

    /// Prints the result of a command other than `verify`.
    pub fn print(&self, name: &str, verdict: Verdict) -> Result<Exit, CliError> {
        if self.name() == "vsa" {
            return Err(CliError::Usage("--format vsa is about verified files, and this command verifies none".into()));
        }
        let item = Item::result(name, Report::new(verdict));
        self.print_all(self.style(), &Plan::single(), [vec![item]], Totals::single(), &Progress::none())
    }

    /// The verdict is counted apart from the printing, so neither a format nor a closed pipe can change it.
    pub fn print_all(
        &self,
        style: Style,
        plan: &Plan,
        rounds: impl IntoIterator<Item = Vec<Item>>,
        mut totals: Totals,
        progress: &Progress,
    ) -> Result<Exit, CliError> {
        let name = self.name();
        let Some(mut renderer) = render::start(&name, style) else {
            return Err(CliError::Usage(format!("there is no output format `{name}`")));
        };
        if self.job_summary {
            if name != "github" {
                return Err(CliError::Usage("--job-summary needs --format github".into()));
            }
            renderer = render::with_job_summary(renderer, style);
        }
        let mut printer = Printer::new(progress);

        printer.print(|streams| renderer.open(streams, plan));
        for round in rounds {
            for item in &round {
                totals.count(item);
            }
            progress.count_bundles(totals.verified + totals.rejected, plan.bundles);
            printer.print(|streams| round.iter().try_for_each(|item| renderer.item(streams, item)));
            if totals.verified + totals.rejected == plan.bundles {
                // The process is about to end, which frees a large report far more quickly than dropping it would.
                std::mem::forget(round);
            }
        }
        if !totals.run.report.findings().is_empty() {
            printer.print(|streams| renderer.run_findings(streams, &totals.run));
        }
        printer.print(|streams| renderer.close(streams, &totals));
        // Fewer reports than targets would mean that one was lost.
        Exit::of(totals.ok() && totals.verified == plan.bundles).after(printer.written)
    }
}

/// Prints until the first error, which it keeps.
struct Printer<'a> {
    out: BufWriter<Stdout>,
    err: BufWriter<Stderr>,
    progress: &'a Progress,
    written: io::Result<()>,
}

impl<'a> Printer<'a> {
    fn new(progress: &'a Progress) -> Self {
        let (out, err) = (BufWriter::with_capacity(64 * 1024, io::stdout()), BufWriter::new(io::stderr()));
        Self { out, err, progress, written: Ok(()) }
    }

    fn print(&mut self, step: impl FnOnce(&mut Streams<'_>) -> io::Result<()>) {
        if self.written.is_ok() {
            self.written = self.progress.pause(|| {
                step(&mut Streams { out: &mut self.out, err: &mut self.err })?;
                self.out.flush()?;
                self.err.flush()
            });
        }
    }
}
