//! CycloneDX as XML. Only `components` holds packages: those of the root, a pedigree or the tools are not among them.

use std::collections::HashSet;

use quick_xml::events::Event as RawEvent;

use super::CycloneDx;
use super::links::{Link, Links, Listed};
use super::package::{self, Licenses, Source, owned};
use super::vulnerabilities::{Affected, Analysis, Versions, Vulnerabilities, Vulnerability};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid, check_number_of_parts};
use crate::model::items::{Bom, BomInfo, Component};
use crate::model::{Inspection, Place};
use crate::util::limits;
use crate::util::time::Stamp;

pub const DIALECT: Dialect = Dialect {
    name: "cyclonedx-xml",
    title: "CycloneDX XML",
    syntax: Syntax::Xml { roots: &["bom"], recognises: |text| shown(text) == Some(Shown::Bom), read: read_bom },
};

const NAMESPACE: &str = "cyclonedx.org/schema/bom";

#[derive(PartialEq, Eq)]
pub enum Shown {
    Bom,
    /// It has vulnerabilities, and no components.
    Vex,
}

/// What the text after a root's name shows, as far as it goes.
pub fn shown(after_root: &str) -> Option<Shown> {
    // Programs that design circuit boards also call their root `bom`.
    after_root.split(['<', '>']).next().filter(|attributes| attributes.contains(NAMESPACE))?;
    let mut reader = quick_xml::Reader::from_str(after_root);
    let (mut open, mut has_root, mut has_list, mut has_vulnerability) = (Vec::new(), false, false, false);
    loop {
        let (tag, is_empty) = match reader.read_event() {
            Ok(RawEvent::Start(tag)) => (tag, false),
            Ok(RawEvent::Empty(tag)) => (tag, true),
            Ok(RawEvent::End(_)) if open.pop().is_some() => continue,
            Ok(RawEvent::End(_) | RawEvent::Eof) | Err(_) => break,
            Ok(_) => continue,
        };
        let known = ["bom", "metadata", "components", "component", "vulnerabilities", "vulnerability"];
        open.push(known.into_iter().find(|name| tag.local_name().as_ref() == *name).unwrap_or_default());
        match open.as_slice() {
            // A log may show many roots, and each must not cost a pass over all the others.
            ["components", "component"] | [.., "bom"] => return Some(Shown::Bom),
            ["metadata", "component"] => has_root = true,
            ["vulnerabilities"] => has_list = true,
            ["vulnerabilities", "vulnerability"] => has_vulnerability = true,
            path if limits::NESTING.check(path.len()).is_err() => break,
            _ => {}
        }
        if is_empty {
            open.pop();
        }
    }
    Some(if has_vulnerability || (has_list && !has_root) { Shown::Vex } else { Shown::Bom })
}

fn read_bom(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    Ok(read(xml, context)?.into_inspection(DIALECT.name, context, || Place::file(xml.path())))
}

pub(in crate::kinds) fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<CycloneDx, Invalid> {
    let (mut bom, mut created) = (Bom::default(), None);
    let (mut packages, mut links) =
        (Packages { are_kept: context.keeps_items, ..Packages::default() }, Links::default());
    let (mut info, mut root, mut supplier) = (BomInfo { format: "CycloneDX", ..BomInfo::default() }, None, None);
    let mut parts_of_root = Packages { are_kept: context.keeps_items, ..Packages::default() };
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
            [_, "metadata", "timestamp"] => created = Stamp::parse(&xml.element_text()?),
            [_, "metadata", "component"] => root = read_component(xml, &mut parts_of_root)?.or(root),
            [_, "metadata", "supplier" | "manufacture", "name"] => supplier = supplier.or(read_party(xml)?),
            [_, "metadata", "authors", "author", "name"] | [_, "metadata", "manufacturer", "name"] => {
                info.authors.extend(read_party(xml)?);
            }
            [_, "metadata", "tools", "tool"] | [_, "metadata", "tools", "components" | "services", _] => {
                let tool = read_component(xml, &mut Packages::default())?;
                info.tools.extend(tool.and_then(|(_, tool)| package::tool(Some(&tool.name), tool.version.as_deref())));
            }
            [_, "metadata", "lifecycles", "lifecycle", "phase" | "name"] => info.lifecycles.extend(read_value(xml)?),
            [_, "components", "component"] => packages.read(xml)?,
            [_, "dependencies", "dependency"] if context.keeps_items => read_dependency(xml, &mut links)?,
            [_, "vulnerabilities"] => packages.vulnerabilities.is_stated = true,
            [_, "vulnerabilities", "vulnerability"] => packages.vulnerabilities.add(read_vulnerability(xml)?)?,
            _ => {}
        }
    }
    (bom.total, bom.has_root, bom.info) = (packages.total, root.is_some(), info);
    if context.keeps_items {
        // The supplier of the root may also stand beside it.
        if let Some((_, root)) = &mut root {
            root.supplier = root.supplier.take().or(supplier.map(Into::into));
        }
        links.fill(&mut bom, packages.kept, root.into_iter().chain(parts_of_root.kept).collect(), &HashSet::new());
    }
    Ok(CycloneDx { bom, created, has_components: packages.has_components, vulnerabilities: packages.vulnerabilities })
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

fn read_party(xml: &mut Xml<'_>) -> Result<Option<String>, Invalid> {
    Ok(package::party(&xml.element_text()?).map(str::to_owned))
}

#[derive(Default)]
struct Packages<'a> {
    are_kept: bool,
    kept: Vec<Listed<'a>>,
    total: u64,
    has_components: bool,
    vulnerabilities: Vulnerabilities,
}

impl<'a> Packages<'a> {
    /// The limit on nesting bounds this recursion.
    fn read(&mut self, xml: &mut Xml<'a>) -> Result<(), Invalid> {
        let is_package = xml.attribute("type").as_deref() != Some("file");
        let package = read_component(xml, self)?;
        self.has_components = true;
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
            ["supplier", "name"] => supplier = read_party(xml)?,
            ["manufacturer", "name"] => manufacturer = read_party(xml)?,
            ["authors", "author", "name"] | ["author"] => author = author.or(read_party(xml)?),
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
            // Until version 1.4 they were an extension, which could stand inside a component.
            ["vulnerabilities", "vulnerability"] => nested.vulnerabilities.add(read_vulnerability(xml)?)?,
            _ => {}
        }
    }
    component.name = package::scoped_name(group.as_deref(), &component.name);
    component.reference = id.as_deref().map(str::to_owned);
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

fn read_vulnerability(xml: &mut Xml<'_>) -> Result<Vulnerability, Invalid> {
    let (depth, mut found) = (xml.open_elements().len(), Vulnerability::default());
    // The extension named its one component here.
    found.affects.extend(xml.attribute("ref").map(|name| Affected { reference: name.into(), versions: Vec::new() }));
    while next_start(xml, depth)? {
        match xml.open_elements().get(depth..).unwrap_or_default() {
            ["id"] => found.id = read_value(xml)?,
            ["references", "reference", "id"] => found.aliases.extend(read_value(xml)?),
            ["description"] => found.description = read_value(xml)?,
            ["source", "url"] => found.url = read_value(xml)?,
            ["recommendation"] => found.recommendation = read_value(xml)?,
            ["ratings", "rating"] => {
                let [word, score] = read_children(xml, ["severity", "score"])?;
                // The extension has several scores, of which the base score is the first.
                found.rate(word.as_deref(), score.and_then(|text| text.split_whitespace().next()?.parse().ok()));
            }
            ["analysis"] => {
                let stated = read_children(xml, ["state", "firstIssued", "lastUpdated"])?;
                let is_stated = stated.iter().any(Option::is_some);
                let [state, first_issued, last_updated] = stated;
                found.analysis = is_stated.then_some(Analysis { state, first_issued, last_updated });
            }
            ["affects", "target"] => found.affects.push(read_target(xml)?),
            _ => {}
        }
    }
    Ok(found)
}

fn read_target(xml: &mut Xml<'_>) -> Result<Affected, Invalid> {
    let (depth, mut affected) = (xml.open_elements().len(), Affected::default());
    while next_start(xml, depth)? {
        match xml.open_elements().get(depth..).unwrap_or_default() {
            ["ref"] => affected.reference = xml.element_text()?,
            ["versions", "version"] => {
                let [version, range, status] = read_children(xml, ["version", "range", "status"])?;
                let (is_range, is_unaffected) = (version.is_none(), status.as_deref() == Some("unaffected"));
                affected.versions.push(Versions {
                    text: version.or(range).unwrap_or_default(),
                    is_range,
                    is_unaffected,
                });
            }
            _ => {}
        }
    }
    Ok(affected)
}

/// The texts of the elements with these names, directly inside the one that has just begun.
fn read_children<const N: usize>(xml: &mut Xml<'_>, names: [&str; N]) -> Result<[Option<String>; N], Invalid> {
    let (depth, mut texts) = (xml.open_elements().len(), [const { None }; N]);
    while next_start(xml, depth)? {
        let path = xml.open_elements().get(depth..);
        if let Some((text, _)) = texts.iter_mut().zip(names).find(|(_, name)| path == Some(&[name])) {
            *text = Some(xml.element_text()?).filter(|text| !text.is_empty());
        }
    }
    Ok(texts)
}
