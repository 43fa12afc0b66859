//! The caller's policy: its rules, whom it trusts, which kinds of entry it adds, and what it waives. Any number of files
//! add up to one policy.

mod builtin;
mod coverage;
mod file;
mod own_rules;
mod rules;
mod scans;
mod scopes;
mod trust;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::builtin::{BUILTINS, Builtin};
use self::coverage::CoverageSettings;
pub use self::own_rules::OwnRule;
pub use self::rules::{LicenseLists, Limit, Need, Rule};
use self::scans::ScanSettings;
pub use self::scopes::Scope;
use self::scopes::Scopes;
use crate::facts::Reading;
use crate::kinds::CustomKind;
use crate::model::{Clean, Waiver};
use crate::source::PolicyFiles;
use crate::trust::TrustSettings;
use crate::util::digest::Digest;
use crate::util::limits;
use crate::util::pattern::Pattern;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    files: Vec<File>,
    pub store: PolicyFiles,
    /// Every one of them must hold, so no file can raise the limit of another.
    pub rules: Vec<Rule>,
    /// Those of the own rules, also in scopes.
    rule_names: BTreeSet<String>,
    pub reading: Reading,
    pub scans: ScanSettings,
    pub coverage: CoverageSettings,
    pub trust: TrustSettings,
    pub kinds: Vec<Arc<CustomKind>>,
    pub waivers: Vec<Waiver>,
    /// The paths of loose files that are no evidence.
    pub ignore: Vec<Pattern>,
    pub scopes: Scopes,
}

#[derive(Clone, Debug)]
struct File {
    /// It is absent for a pipe, and for text. A ready-made policy has its name here, which no real path equals.
    real_path: Option<PathBuf>,
    /// The real folder that its paths started from, if it has any. Through a link elsewhere, they would name other files.
    folder: Option<PathBuf>,
    sha256: Digest,
    /// The numbers of its waivers in the whole policy.
    waivers: Range<usize>,
}

impl Policy {
    /// Adds a file and those that it extends. The error has a line for each thing that is wrong.
    pub fn add_file(&mut self, path: &Path) -> Result<(), String> {
        self.store = self.store.detached();
        self.add_extended(&path.to_string_lossy(), &self.store.typed(path), &[])
    }

    /// The same for the text of a file, whose paths start from the working folder.
    pub fn add_text(&mut self, text: &str) -> Result<(), String> {
        self.store = self.store.detached();
        file::add(
            self,
            &file::Source { name: "the policy", bytes: text.as_bytes(), folder: Path::new(""), lineage: &[None] },
        )
    }

    /// `path` is where `written` leads if it names a file. `extended_by` has the real paths of the files that lead to this one.
    fn add_extended(&mut self, written: &str, path: &Path, extended_by: &[Option<PathBuf>]) -> Result<(), String> {
        let builtin = Builtin::named(written)?;
        let (path, real_path) = match builtin {
            Some(builtin) => (Path::new(builtin.name), Some(builtin.name.into())),
            None => (path, self.store.real_path(path)),
        };
        let name = Clean::typed_path(path).reopen();
        // Behind a folder it could mean either, and a reader of the policy would take it for ours.
        if builtin.is_none() && path.file_name().is_some_and(|last| builtin::has_prefix(&last.to_string_lossy())) {
            return Err(builtin::refusal(&name));
        }
        if real_path.is_some() && extended_by.contains(&real_path) {
            return Err(format!("the policy {name} extends itself; take it out of `extends` here"));
        }
        limits::NESTING
            .check(extended_by.len())
            .map_err(|limit| format!("the chain of `extends` to {name} {limit}"))?;
        let folder = path.parent().unwrap_or(path);
        let is_same = |known: &&File| {
            known.real_path == real_path && (known.folder.is_none() || known.folder == self.real_folder(folder))
        };
        if let Some(known) = self.files.iter().find(is_same).filter(|_| real_path.is_some()) {
            for waiver in self.waivers.get_mut(known.waivers.clone()).into_iter().flatten() {
                waiver.is_shared &= !extended_by.is_empty();
            }
            return Ok(());
        }
        let bytes = match builtin {
            Some(builtin) => builtin.text.into(),
            None => self.store.read(path).map_err(|error| format!("the policy {name} {error}"))?,
        };
        let lineage = [extended_by, &[real_path]].concat();
        file::add(self, &file::Source { name: &name, bytes: &bytes, folder, lineage: &lineage })
    }

    fn real_folder(&self, folder: &Path) -> Option<PathBuf> {
        self.store.real_path(&folder.join("."))
    }

    /// That of a single file is its SHA-256. It depends neither on where the files lie nor on their order.
    pub fn digest(&self) -> Option<Digest> {
        let mut digests: Vec<_> = self.files.iter().map(|file| file.sha256.hex() + "\n").collect();
        digests.sort_unstable();
        match self.files.as_slice() {
            [] => None,
            [only] => Some(only.sha256.clone()),
            _ => Some(Digest::sha256(digests.concat().as_bytes())),
        }
    }

    pub fn has_several_files(&self) -> bool {
        self.files.len() > 1
    }

    /// Whether it says something of signers that only holds for downloads.
    pub fn has_scoped_trust(&self) -> bool {
        self.trust.entries.iter().any(|entry| entry.scope.is_some())
            || self.scopes.all.iter().any(|scope| scope.signers.is_some())
    }

    pub fn has_gates(&self) -> bool {
        self.rules.iter().any(Rule::is_gate) || !self.scopes.all.is_empty()
    }

    /// Its gates, and how it reads reports.
    pub fn gates_alone(&self) -> Self {
        let Self { rules, reading, scans, coverage, .. } = self;
        let rules = rules.iter().filter(|rule| rule.holds_in_each_scope()).cloned().collect();
        Self { rules, reading: *reading, scans: scans.clone(), coverage: coverage.clone(), ..Self::default() }
    }

    /// Whether it says anything about single items, so that those must be kept when reports are read.
    pub fn needs_items(&self) -> bool {
        self.has_gates()
            || self.reading.retries
            || self.scans.change_results()
            || self.waivers.iter().any(Waiver::is_for_items)
    }
}
