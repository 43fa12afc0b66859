//! Codes: the names under which findings are known. `table.rs` is their one description,
//! behind `evidence explain`, SARIF's rules and `docs/codes.md`.

mod table;

pub use self::table::{Area, Code};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grade {
    /// An error that no policy can waive: the bytes are not the pinned ones, or were not checked.
    Fatal,
    Error,
    Warning,
}

struct Row {
    name: &'static str,
    area: Area,
    grade: Grade,
    meaning: &'static str,
    fix: &'static str,
}

impl Code {
    /// Takes a code as a report prints it, with or without its `:suffix`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.split(':').next()?.trim().replace('_', "-");
        Self::ALL.iter().copied().find(|code| code.name().eq_ignore_ascii_case(&name))
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn area(self) -> Area {
        self.row().area
    }

    /// The usual severity. A finding may have another, where the meaning says so.
    pub fn severity(self) -> Severity {
        if self.row().grade == Grade::Warning { Severity::Warning } else { Severity::Error }
    }

    pub fn is_waivable(self) -> bool {
        self.row().grade != Grade::Fatal
    }

    pub fn meaning(self) -> &'static str {
        self.row().meaning
    }

    pub fn fix(self) -> &'static str {
        self.row().fix
    }

    /// Whether a schema error under this code carries its place as a suffix.
    pub fn takes_suffix(self) -> bool {
        matches!(self, Self::Schema | Self::ArchiveIndexSchema)
    }
}
