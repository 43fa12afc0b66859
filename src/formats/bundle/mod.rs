//! Our own format: a manifest that pins the evidence of a release.

mod entries;
mod loaded;
pub mod manifest;
pub mod rules;
mod sections;
mod signature;

pub use self::loaded::LoadedBundle;
use self::manifest::MANIFEST_NAME;
use super::{Candidate, Format, Leftover, Loaded, Options};
use crate::kinds::sniffer::Markers;
use crate::model::Severity;
use crate::read::Loader;
use crate::source::SafePath;
use crate::trust;

pub const NAME: &str = "bundle";
pub const VERSION_KEY: &str = "bundleVersion";

pub struct Bundle;

impl Format for Bundle {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "an evidence bundle (evidence-bundle.json, or JSON with a bundleVersion)"
    }

    fn markers(&self) -> Markers {
        &[&[VERSION_KEY]]
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        (file.sniffer.has(VERSION_KEY) || file.name == MANIFEST_NAME).then_some(file.name)
    }

    fn leftover(&self, file: &Candidate<'_>) -> Option<Leftover> {
        if file.name.starts_with("evidence-bundle.") && file.name.ends_with(".sig") {
            return Some(Leftover::of_manifest(Severity::Error));
        }
        // A manifest may give its signature any name, but then the same signature could also be that of a list.
        if trust::is_bundle_signature(file.head) { Some(Leftover::of_manifest(Severity::Warning)) } else { None }
    }

    fn is_always_scanned_and_replayed(&self) -> bool {
        true
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        Some(Box::new(LoadedBundle::load(loader, path, options)?))
    }
}
