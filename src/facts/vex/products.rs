//! What the reports say of the products that a statement may name: which is this release, and what a BOM-Link leads to.

use std::collections::{HashMap, HashSet};

use super::names::Name;
use crate::model::items::{Component, Items, ReportFile, Scan, split_bom_link};

#[derive(Default)]
pub struct Products<'a> {
    /// The keys of this release for every scan: those of the policy's `product`, and of the roots of the SBOMs.
    pub release: HashSet<String>,
    /// The keys of what any scan names as its target. Each is the release only for that scan.
    pub targets: HashSet<String>,
    /// By the serial number of their SBOM, and their `bom-ref`. A root is also there without one.
    linked: HashMap<(&'a str, &'a str), &'a Component>,
}

impl<'a> Products<'a> {
    pub fn of(reports: &'a [ReportFile], product: Option<&str>) -> Self {
        let mut products = Self::default();
        products.release.extend(product.iter().flat_map(|product| Name::parse(product, None).fitting_keys()));
        for file in reports {
            match &file.report.items {
                Items::Findings(scan) => products.targets.extend(keys_of_targets(scan)),
                Items::Components(bom) => {
                    if let Some(Component { name, version, purl, .. }) = bom.root.as_deref() {
                        let names = purl.iter().chain([name]).filter(|name| !name.is_empty());
                        let keys = names.flat_map(|name| Name::parse(name, version.as_deref()).fitting_keys());
                        products.release.extend(keys);
                    }
                    let Some(serial) = bom.serial_number().filter(|serial| serial.len() <= LONGEST) else { continue };
                    let all = bom.components.iter().chain(bom.root.as_deref());
                    products.linked.extend(all.filter_map(|one| Some(((serial, one.reference.as_deref()?), one))));
                    products.linked.extend(bom.root.as_deref().map(|root| ((serial, ""), root)));
                }
                _ => {}
            }
        }
        products
    }

    /// A link to an SBOM that is not among the reports still names its package if it ends in a package URL.
    pub fn name(&self, text: &str, version: Option<&str>) -> Name {
        let Some((serial, reference)) = split_bom_link(text) else { return Name::parse(text, version) };
        if let Some(component) = self.linked.get(&(serial, &reference)) {
            let name = component.purl.as_ref().unwrap_or(&component.name);
            let version = component.version.as_deref().or(version);
            if name.len() + version.map_or(0, str::len) <= LONGEST {
                return Name::parse(name, version);
            }
        }
        Name::parse(if reference.starts_with("pkg:") { &reference } else { text }, version)
    }
}

/// Any number of links may lead to one text, so its length must be bounded.
const LONGEST: usize = 1024;

pub fn keys_of_targets(scan: &Scan) -> impl Iterator<Item = String> {
    scan.targets.iter().flat_map(|target| Name::parse(target, None).fitting_keys())
}
