//! One finding, drawn by miette. miette prints source lines raw, so it only ever sees the masked snippet.

use std::fmt::{self, Display};

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};

use crate::model::{Finding, Place, Snippet};

pub fn draw(finding: &Finding, color: bool) -> String {
    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    // Lines are not wrapped, so that digests and paths can be searched for and copied.
    let handler =
        GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(0).with_links(false);
    let excerpt = [Some(&finding.place), finding.claim.as_deref()].into_iter().flatten().find_map(Excerpt::of);
    let mut text = String::new();
    match handler.render_report(&mut text, &Drawn { finding, excerpt }) {
        Ok(()) => text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"),
        Err(_) => format!("{}: {}", finding.code.name(), finding.message),
    }
}

#[derive(Debug)]
struct Drawn<'a> {
    finding: &'a Finding,
    excerpt: Option<Excerpt<'a>>,
}

#[derive(Debug)]
struct Excerpt<'a> {
    place: &'a Place,
    line: String,
    marked: SourceSpan,
}

impl<'a> Excerpt<'a> {
    fn of(place: &'a Place) -> Option<Self> {
        let Snippet { before, marked, after } = place.snippet.as_deref()?;
        Some(Self {
            place,
            line: format!("{before}{marked}{after} "),
            marked: (before.len(), marked.len().max(1)).into(),
        })
    }
}

impl SourceCode for Excerpt<'_> {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let from_zero = |number: Option<usize>| number.unwrap_or_default().saturating_sub(1);
        let (name, whole) = (self.place.path.clone().unwrap_or_default(), (0, self.line.len()).into());
        let (line, column) = (from_zero(self.place.line), from_zero(self.place.column));
        Ok(Box::new(MietteSpanContents::new_named(name, self.line.as_bytes(), whole, line, column, 1)))
    }
}

impl Drawn<'_> {
    fn is_drawn(&self, place: &Place) -> bool {
        self.excerpt.as_ref().is_some_and(|excerpt| std::ptr::eq(excerpt.place, place))
    }
}

impl Display for Drawn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Finding { place, claim, message, .. } = self.finding;
        f.write_str(&if self.is_drawn(place) { message.clone() } else { super::view::sentence(self.finding) })?;
        claim.iter().filter(|claim| !self.is_drawn(claim)).try_for_each(|claim| write!(f, " (see {claim})"))
    }
}

impl std::error::Error for Drawn<'_> {}

impl Diagnostic for Drawn<'_> {
    fn code<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(format!("{}: {}", self.finding.severity.name(), self.finding.code.name())))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.finding.is_error() { miette::Severity::Error } else { miette::Severity::Warning })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.finding.advice()))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.excerpt.as_ref().map(|excerpt| excerpt as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let excerpt = self.excerpt.as_ref()?;
        let label = (!self.is_drawn(&self.finding.place)).then(|| "listed here".to_owned());
        Some(Box::new(std::iter::once(LabeledSpan::new_primary_with_span(label, excerpt.marked))))
    }
}
