//! Packages.

use std::collections::BTreeSet;

use super::fields::{Fields, Object, Sort, Wanted};
use crate::facts::licenses;
use crate::model::items::{Bom, Component, License};

pub struct ComponentTotals<'a> {
    pub total: u64,
    pub licenses: BTreeSet<&'a License>,
}

impl<'a> ComponentTotals<'a> {
    pub fn of(bom: &'a Bom) -> Self {
        Self { total: bom.total, licenses: bom.components.iter().flat_map(|component| &component.licenses).collect() }
    }
}

pub fn totals<'a>(of: Option<&'a ComponentTotals<'_>>, wanted: Wanted<'_>) -> Object<'a> {
    let ids = |it: &ComponentTotals<'_>| it.licenses.iter().copied().flat_map(licenses::ids).collect::<BTreeSet<_>>();
    Fields::of(of, wanted).count("total", |it| it.total).texts("licenses", Sort::Name, |it| Some(ids(it))).finish()
}

/// What the document says of itself.
pub fn sbom<'a>(of: Option<&'a Bom>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .text("format", Sort::OneOf(&["CycloneDX", "SPDX"]), |it| Some(it.info.format))
        .text("specVersion", Sort::Version, |it| it.info.spec_version.as_deref())
        .text("id", Sort::Name, |it| it.info.id.as_deref())
        .texts("authors", Sort::Name, |it| Some(&it.info.authors))
        .texts("tools", Sort::Name, |it| Some(&it.info.tools))
        .texts("lifecycles", Sort::Name, |it| Some(&it.info.lifecycles))
        .count("dependencies", |it| it.info.dependencies)
        .object("root", component, |it| it.root.as_deref())
        .objects("otherRoots", component, |it| Some(&it.other_roots).filter(|roots| !roots.is_empty()))
        .finish()
}

pub fn component<'a>(of: Option<&'a Component>, wanted: Wanted<'_>) -> Object<'a> {
    let hashes = |it: &'a Component| it.hashes.iter().map(|(algorithm, hex)| (algorithm.into(), hex.into())).collect();
    Fields::of(of, wanted)
        .text("name", Sort::Name, |it| Some(&it.name))
        .text("version", Sort::Version, |it| it.version.as_deref())
        .or_null()
        .text("purl", Sort::Name, |it| it.purl.as_deref())
        .or_null()
        .texts("licenses", Sort::Name, |it| Some(it.licenses.iter().map(|license| &license.text)))
        .texts("licenseIds", Sort::Name, |it| Some(it.licenses.iter().flat_map(licenses::ids).collect::<BTreeSet<_>>()))
        .unprinted()
        .text("supplier", Sort::Name, |it| it.supplier.as_deref())
        .map("hashes", |it| (!it.hashes.is_empty()).then(|| hashes(it)))
        .text("cpe", Sort::Name, |it| it.cpe.as_deref())
        .flag("dev", |it| it.is_dev)
        .count("dependsOn", |it| it.depends_on)
        .finish()
}
