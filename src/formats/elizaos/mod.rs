//! An elizaOS evidence bundle.

pub mod certification;
pub mod documents;
mod loaded;
mod rollup;
mod verdicts;

use std::sync::Arc;

use self::documents::{CERTIFICATION, MANIFEST, META};
use self::loaded::LoadedRun;
use super::{Candidate, Format, Leftover, Loaded, Options, Purpose};
use crate::json::Document;
use crate::kinds::sniffer::Markers;
use crate::model::Severity;
use crate::read::Loader;
use crate::source::SafePath;
use crate::source::host::LoadedFile;

pub const NAME: &str = "elizaos";

/// What the caller asks of a certification.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// Present if it lies outside the bundle.
    pub certification: Option<Arc<LoadedFile>>,
    pub required_tier: Option<String>,
    pub requirements: Option<Arc<Document>>,
}

impl Demands {
    pub const NONE: &Self = &Self { certification: None, required_tier: None, requirements: None };
}

pub struct Elizaos;

impl Format for Elizaos {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "an elizaOS bundle (manifest.json with runId and artifacts)"
    }

    fn markers(&self) -> Markers {
        &[&["metaSha256"], &["runId", "artifacts"], &["bundleSha"], &["canonical_hash"]]
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        let has = |key| file.sniffer.has(key);
        // A manifest that is too broken to show its keys is known by its neighbours. Riptide uses the same name.
        let is_riptide = || has("canonical_hash") || file.root.has("rerun.sh");
        let is_broken_manifest = file.name == MANIFEST && file.root.has(META) && !is_riptide();
        if has("metaSha256") || (has("runId") && has("artifacts")) || is_broken_manifest {
            return Some(file.name);
        }
        let is_certification = file.purpose == Purpose::Named && has("bundleSha");
        is_certification.then_some(MANIFEST)
    }

    fn leftover(&self, file: &Candidate<'_>) -> Option<Leftover> {
        if file.name != CERTIFICATION || !file.sniffer.has("bundleSha") {
            return None;
        }
        // A certification may be kept outside its bundle, for `--certification`.
        Some(Leftover::of_manifest(if file.root.has(META) { Severity::Error } else { Severity::Warning }))
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        Some(Box::new(LoadedRun::load(loader, path, options)?))
    }
}
