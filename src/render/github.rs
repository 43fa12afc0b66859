//! Annotations for GitHub Actions. Every line is a command, so the runner reads no command out of a stranger's text.

use std::io;

use super::{Renderer, Streams, Style, view};
use crate::model::{Item, Totals};

/// GitHub shows only the first few of a step; the rest would only fill the log.
const EACH_CODE: usize = 50;

struct Annotations {
    many: bool,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Annotations { many: style.many })
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

impl Renderer for Annotations {
    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        for group in view::groups(&item.report.findings) {
            for (number, finding) in (1..).zip(group.iter().take(EACH_CODE)) {
                let (file, line, column) = view::location(item, finding);
                let position: String = [("line", line), ("col", column)]
                    .iter()
                    .filter_map(|(key, at)| Some(format!(",{key}={}", (*at)?)))
                    .collect();
                let more = if number == EACH_CODE && group.len() > number {
                    format!(" (and {} more)", group.len() - number)
                } else {
                    String::new()
                };
                let (level, code, text) = (
                    finding.severity.name(),
                    finding.code.name(),
                    format!("{}{more}\n{}", view::sentence_in(item, finding, self.many), finding.advice()),
                );
                writeln!(streams.out, "::{level} file={}{position},title={code}::{}", property(&file), data(&text))?;
            }
        }
        let unchecked: String =
            item.report.checks.not_checked().iter().map(|what| format!("\nNot checked: {what}")).collect();
        if item.report.ok() {
            let text = view::target_prefix(item, self.many) + &view::headline(&item.report) + &unchecked;
            writeln!(streams.out, "::notice::{}", data(&text))
        } else {
            Ok(())
        }
    }

    fn close(&mut self, _: &mut Streams<'_>, _: &Totals) -> io::Result<()> {
        Ok(())
    }
}
