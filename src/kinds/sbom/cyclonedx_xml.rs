//! CycloneDX as XML. Only `components` holds packages: those of the root, a pedigree or the tools are not among them.

use std::collections::HashSet;

use super::links::{Link, Links, Listed};
use super::package::{self, Licenses, Source, owned};
use super::parse_time;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid, check_number_of_parts, vex};
use crate::model::items::{Bom, BomInfo, Component, VexStatement, VexStatus};
use crate::model::{Inspection, Place};

pub const DIALECT: Dialect = Dialect {
    name: "cyclonedx-xml",
    title: "CycloneDX XML",
    syntax: Syntax::Xml { roots: &["bom"], recognises, read },
};

const NAMESPACE: &str = "cyclonedx.org/schema/bom";

/// Programs that design circuit boards also call their root `bom`.
fn recognises(after_root: &str) -> bool {
    after_root.split(['<', '>']).next().is_some_and(|attributes| attributes.contains(NAMESPACE))
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut bom, mut created) = (Bom::default(), None);
    let (mut packages, mut links) =
        (Packages { are_kept: context.keeps_items, ..Packages::default() }, Links::default());
    let (mut info, mut root, mut supplier) = (BomInfo { format: "CycloneDX", ..BomInfo::default() }, None, None);
    while let Some(event) = xml.next_event()? {
        if !matches!(event, Event::Start(_)) {
            continue;
        }
        match xml.open_elements() {
            [_] if !xml.raw_event().contains(NAMESPACE) => {
                return Err(xml.invalid("expected the namespace of CycloneDX"));
            }
            [_] => {
                let version = xml.raw_event().split_once(NAMESPACE).and_then(|(_, rest)| rest.strip_prefix('/'));
                info.spec_version = owned(version.and_then(|rest| rest.split(['"', '\'']).next()));
                info.id = owned(xml.attribute("serialNumber").as_deref());
            }
            [_, "metadata", "timestamp"] => created = parse_time(&xml.element_text()?),
            [_, "metadata", "component"] => root = read_component(xml, &mut Packages::default())?.or(root),
            [_, "metadata", "supplier" | "manufacture", "name"] => supplier = supplier.or(read_value(xml)?),
            [_, "metadata", "authors", "author", "name"] | [_, "metadata", "manufacturer", "name"] => {
                info.authors.extend(read_value(xml)?);
            }
            [_, "metadata", "tools", "tool"] | [_, "metadata", "tools", "components" | "services", _] => {
                let tool = read_component(xml, &mut Packages::default())?;
                info.tools.extend(tool.and_then(|(_, tool)| package::tool(Some(&tool.name), tool.version.as_deref())));
            }
            [_, "metadata", "lifecycles", "lifecycle", "phase" | "name"] => info.lifecycles.extend(read_value(xml)?),
            [_, "components", "component"] => packages.read(xml)?,
            [_, "dependencies", "dependency"] if context.keeps_items => read_dependency(xml, &mut links)?,
            [_, "vulnerabilities", "vulnerability"] => bom.statements.extend(read_statement(xml)?),
            _ => {}
        }
    }
    (bom.total, bom.has_root) = (packages.total, root.is_some());
    if context.keeps_items {
        // The supplier of the root may also stand beside it.
        if let Some((_, root)) = &mut root {
            root.supplier = root.supplier.take().or(supplier.map(Into::into));
        }
        bom.info = info;
        links.fill(&mut bom, packages.kept, root, &HashSet::new());
    }
    for statement in &mut bom.statements {
        statement.time = statement.time.or(created);
    }
    Ok(Inspection::of_report(super::report(bom, created, || Place::file(xml.path()))))
}

/// Goes to the next start tag inside the element that is open at `depth`. It gives `false` once that element has ended.
fn next_start(xml: &mut Xml<'_>, depth: usize) -> Result<bool, Invalid> {
    while xml.open_elements().len() >= depth
        && let Some(event) = xml.next_event()?
    {
        if let Event::Start(_) = event {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_value(xml: &mut Xml<'_>) -> Result<Option<String>, Invalid> {
    Ok(owned(Some(&xml.element_text()?)))
}

#[derive(Default)]
struct Packages<'a> {
    are_kept: bool,
    kept: Vec<Listed<'a>>,
    total: u64,
}

impl<'a> Packages<'a> {
    /// The limit on nesting bounds this recursion.
    fn read(&mut self, xml: &mut Xml<'a>) -> Result<(), Invalid> {
        let is_package = xml.attribute("type").as_deref() != Some("file");
        let package = read_component(xml, self)?;
        if is_package {
            self.total += 1;
            check_number_of_parts(self.total)?;
            if self.are_kept {
                self.kept.push(package.unwrap_or_default());
            }
        }
        Ok(())
    }
}

/// It gives nothing for an empty element. The components inside it go to `nested`.
fn read_component<'a>(xml: &mut Xml<'a>, nested: &mut Packages<'a>) -> Result<Option<Listed<'a>>, Invalid> {
    let (depth, id, mut is_empty) = (xml.open_elements().len(), xml.attribute("bom-ref"), true);
    let (mut component, mut licenses) = (Component::default(), Licenses::default());
    let (mut group, mut supplier, mut manufacturer, mut author) = (None, None, None, None);
    while next_start(xml, depth)? {
        is_empty = false;
        let source = Source::of(xml.attribute("acknowledgement").as_deref());
        let mut path = xml.open_elements().get(depth..).unwrap_or_default();
        if let ["evidence", rest @ ..] = path
            && rest.first() == Some(&"licenses")
        {
            path = rest;
        }
        match path {
            ["group"] => group = Some(xml.element_text()?),
            ["name"] => component.name = xml.element_text()?,
            ["version"] => component.version = read_value(xml)?,
            ["purl"] => component.purl = read_value(xml)?,
            ["cpe"] => component.cpe = read_value(xml)?,
            ["supplier", "name"] => supplier = read_value(xml)?,
            ["manufacturer", "name"] => manufacturer = read_value(xml)?,
            ["authors", "author", "name"] | ["author"] => author = author.or(read_value(xml)?),
            ["hashes", "hash"] => {
                let algorithm = xml.attribute("alg");
                component.hashes.extend(package::hash(algorithm.as_deref(), Some(&xml.element_text()?)));
            }
            ["properties", "property"] => {
                let name = xml.attribute("name");
                component.is_dev |= package::marks_development(name.as_deref(), Some(&xml.element_text()?));
            }
            ["licenses", "license"] => read_license(xml, source, &mut licenses)?,
            ["licenses", "expression"] => licenses.add(source, package::expression(&xml.element_text()?)),
            ["licenses", "expression-detailed"] => {
                licenses.add(source, xml.attribute("expression").and_then(|text| package::expression(&text)));
            }
            ["components", "component"] => nested.read(xml)?,
            _ => {}
        }
    }
    component.name = package::scoped_name(group.as_deref(), &component.name);
    component.licenses = licenses.that_apply();
    component.supplier = supplier.or(manufacturer).or(author).map(Into::into);
    Ok((!is_empty).then_some((id, component)))
}

/// A dependency may list its own inside it. The limit on nesting bounds this recursion.
fn read_dependency<'a>(xml: &mut Xml<'a>, links: &mut Links<'a>) -> Result<(), Invalid> {
    let (depth, from) = (xml.open_elements().len(), xml.attribute("ref").map(|id| links.number(id)));
    while next_start(xml, depth)? {
        if let Some(["dependency"]) = xml.open_elements().get(depth..) {
            if let (Some(from), Some(to)) = (from, xml.attribute("ref")) {
                links.add(from, Link::Needs, to);
            }
            read_dependency(xml, links)?;
        }
    }
    Ok(())
}

fn read_license(xml: &mut Xml<'_>, source: Source, licenses: &mut Licenses) -> Result<(), Invalid> {
    let (depth, mut has_id, mut name) = (xml.open_elements().len(), false, None);
    while next_start(xml, depth)? {
        match xml.open_elements().get(depth..).unwrap_or_default() {
            ["id"] => {
                let id = package::expression(&xml.element_text()?);
                has_id |= id.is_some();
                licenses.add(source, id);
            }
            ["name"] => name = package::named_license(&xml.element_text()?),
            _ => {}
        }
    }
    if !has_id {
        licenses.add(source, name);
    }
    Ok(())
}

/// As in JSON, a state that is absent or unknown is taken as under investigation.
fn read_statement(xml: &mut Xml<'_>) -> Result<Option<VexStatement>, Invalid> {
    let depth = xml.open_elements().len();
    let (mut id, mut aliases, mut products) = (None, Vec::new(), Vec::new());
    let (mut status, mut issued, mut updated) = (None, None, None);
    while next_start(xml, depth)? {
        match xml.open_elements().get(depth..).unwrap_or_default() {
            ["id"] => id = Some(xml.element_text()?),
            ["references", "reference", "id"] => aliases.push(xml.element_text()?),
            ["affects", "target", "ref"] => products.push(xml.element_text()?),
            ["analysis", "state"] => status = vex::cyclonedx::status(&xml.element_text()?),
            ["analysis", "firstIssued"] => issued = parse_time(&xml.element_text()?),
            ["analysis", "lastUpdated"] => updated = parse_time(&xml.element_text()?),
            _ => {}
        }
    }
    let (status, time) = (status.unwrap_or(VexStatus::UnderInvestigation), updated.or(issued));
    Ok(id.map(|vulnerability| VexStatement { vulnerability, aliases, products, status, time }))
}
