//! One thing that is wrong, and where.

use super::{Area, Code, Severity};
use crate::util::limits::{self, Limit};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// The code's `:suffix`.
    pub detail: Option<Box<str>>,
    pub place: Place,
    /// Where the manifest says what `place` contradicts.
    pub related: Option<Box<Place>>,
    pub entry: Option<String>,
    /// Advice that suits the case better than the code's own.
    pub help: Option<Box<str>>,
    pub waivability: Waivability,
    /// Present if the secret scan found it.
    pub secret: Option<Box<Secret>>,
    /// The name of the caller's own rule that it is a breach of.
    pub own_rule: Option<Box<str>>,
    /// By this, the rows of downloads know it.
    pub number: Option<u32>,
    /// The number of the policy's scope that it is about.
    pub scope: Option<u16>,
}

/// What a waiver needs to know of a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub rule: &'static str,
    /// The file inside an archive that holds it.
    pub member: Option<String>,
}

/// What one finding asks of a waiver, beyond what its code allows. The later ones are the stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waivability {
    /// It says that an entry has failed, or is worse than its record, so `--accept` lifts it too.
    ByAccepting,
    AsItsCode,
    /// The entry's result could not be read, and may be a failure. The caller must also accept that.
    IfEntryIsAccepted,
    /// A check was not made.
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Relative to the bundle's root.
    pub path: Option<String>,
    pub pointer: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub snippet: Option<Box<Snippet>>,
}

/// A part of one line of a manifest or an index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Place {
    pub fn file(path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    pub fn line(path: impl Into<String>, line: usize) -> Self {
        Self { line: Some(line), ..Self::file(path) }
    }

    /// The place in a file of a place in a part of it, before which there are this many lines.
    pub fn further_down(self, lines: usize) -> Self {
        Self { line: self.line.map(|line| line + lines), ..self }
    }

    fn bytes_held(&self) -> usize {
        let snippet = self.snippet.as_deref().map_or(0, |Snippet { before, marked, after }| {
            size_of::<Snippet>() + total_length([before, marked, after].map(String::as_str))
        });
        total_length([self.path.as_deref(), self.pointer.as_deref()].into_iter().flatten()) + snippet
    }
}

fn total_length<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(str::len).sum()
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.path.as_deref().unwrap_or_default())?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(f, ":{number}")?;
        }
        Ok(())
    }
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (severity, mut message) = (code.severity(), message.into());
        message.shrink_to_fit();
        Self {
            code,
            severity,
            message,
            detail: None,
            place: Place::default(),
            related: None,
            entry: None,
            help: None,
            waivability: Waivability::AsItsCode,
            secret: None,
            own_rule: None,
            number: None,
            scope: None,
        }
    }

    /// `what` is the thing that is too large, as in "the manifest".
    pub fn past(limit: Limit, what: &str) -> Self {
        Self::new(Code::LimitExceeded, format!("{what} {limit}"))
    }

    /// A line of a list or a tag file that cannot be parsed.
    pub fn bad_line(code: Code, file: &str, (line, why): (usize, &str)) -> Self {
        Self::new(code, format!("line {line} cannot be read: {why}")).at(Place::line(file, line))
    }

    pub fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub fn against(mut self, related: Place) -> Self {
        self.relate_to(related);
        self
    }

    pub fn relate_to(&mut self, related: Place) {
        self.related = (related != Place::default()).then(|| related.into());
    }

    pub fn in_file(self, path: impl Into<String>) -> Self {
        self.at(Place::file(path))
    }

    pub fn for_entry(self, id: impl Into<String>) -> Self {
        Self { entry: Some(id.into()), ..self }
    }

    pub fn detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: Some(super::mask_value(detail.as_ref()).into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into().into()), ..self }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn unwaivable(self) -> Self {
        Self { waivability: Waivability::Never, ..self }
    }

    pub fn is_waivable(&self) -> bool {
        self.code.is_waivable() && self.waivability != Waivability::Never
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        let texts = [self.entry.as_deref(), self.help.as_deref(), self.detail.as_deref()];
        let related = self.related.as_ref().map_or(0, |place| size_of::<Place>() + place.bytes_held());
        size_of::<Self>()
            + self.message.len()
            + total_length(texts.into_iter().flatten())
            + self.place.bytes_held()
            + related
    }

    /// For findings that are past their limit on memory. `what` is as for `past`.
    pub fn too_many(what: &str) -> Self {
        let help = "Very many files are missing, unlisted or wrong. Check that the manifest lies in the folder that it describes.";
        Self::past(limits::FINDING_BYTES, what).help(help)
    }

    pub fn advice(&self) -> &str {
        self.help.as_deref().unwrap_or(self.code.fix())
    }

    /// `code:suffix`, as a section of the report lists it.
    pub fn full_code(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{}:{detail}", self.code.name()),
            None => self.code.name().to_owned(),
        }
    }

    /// The sorted, unique codes of one severity, as a verdict lists them.
    pub fn listed_codes(findings: &[Self], severity: Severity) -> Vec<String> {
        let listed = |finding: &Self| match finding.code.area() {
            Area::Entries | Area::Regression => finding.code.name().to_owned(),
            _ => finding.full_code(),
        };
        let codes = findings.iter().filter(|finding| finding.severity == severity).map(listed);
        std::collections::BTreeSet::from_iter(codes).into_iter().collect()
    }

    /// The sorted, unique full codes of the errors among `findings`.
    pub fn error_codes<'a>(findings: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let mut codes: Vec<_> =
            findings.into_iter().filter(|finding| finding.is_error()).map(Self::full_code).collect();
        codes.sort_unstable();
        codes.dedup();
        codes.shrink_to_fit();
        codes
    }
}
