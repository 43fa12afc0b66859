//! Codes: the names under which findings are known. `table.rs` is their one description,
//! behind `evidence explain`, SARIF's rules and the manual's lists of codes.

mod table;

pub use self::table::{Area, Code};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// An error that means that the bytes are not the pinned ones. A policy that waives it is refused.
    Fatal,
    /// An error that says that something was not checked. A stored policy may name it, but no waiver lifts it.
    Unchecked,
    /// The same, where the caller did not ask for the check.
    UncheckedWarning,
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
        match self.row().grade {
            Grade::Warning | Grade::UncheckedWarning => Severity::Warning,
            Grade::Fatal | Grade::Unchecked | Grade::Error => Severity::Error,
        }
    }

    pub fn is_waivable(self) -> bool {
        matches!(self.row().grade, Grade::Error | Grade::Warning)
    }

    pub fn may_stand_in_a_waiver(self) -> bool {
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
