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
    let excerpt = Excerpt::of(&finding.place).or_else(|| finding.related.as_deref().and_then(Excerpt::of));
    let mut text = String::new();
    match handler.render_report(&mut text, &FindingDiagnostic { finding, excerpt }) {
        Ok(()) => text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"),
        Err(_) => format!("{}: {}", finding.code.name(), finding.message),
    }
}

#[derive(Debug)]
struct FindingDiagnostic<'a> {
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

impl FindingDiagnostic<'_> {
    fn has_excerpt_of(&self, place: &Place) -> bool {
        self.excerpt.as_ref().is_some_and(|excerpt| std::ptr::eq(excerpt.place, place))
    }
}

impl Display for FindingDiagnostic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // miette prints the place of the excerpt itself, so the message names only the other places.
        if self.has_excerpt_of(&self.finding.place) {
            f.write_str(&self.finding.message)?;
        } else {
            f.write_str(&super::view::message_with_place(self.finding))?;
        }
        if let Some(related) = &self.finding.related
            && !self.has_excerpt_of(related)
        {
            write!(f, " (see {related})")?;
        }
        Ok(())
    }
}

impl std::error::Error for FindingDiagnostic<'_> {}

impl Diagnostic for FindingDiagnostic<'_> {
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
        let label = if self.has_excerpt_of(&self.finding.place) { None } else { Some("listed here".to_owned()) };
        Some(Box::new(std::iter::once(LabeledSpan::new_primary_with_span(label, excerpt.marked))))
    }
}
