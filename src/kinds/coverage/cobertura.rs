//! Cobertura's XML, which coverage.py, Coverlet, Istanbul, gcovr and many converters write too.

use super::files::Files;
use super::numbers::{self, probe_id, xml_is_hit, xml_line_number, xml_ratio};
use super::{root_attributes, tag_name, tags};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{FileCoverage, Probe};

pub const DIALECT: Dialect =
    Dialect { name: "cobertura", title: "Cobertura", syntax: Syntax::Xml { roots: &["coverage"], recognises, read } };

/// Each folder is tried for each file, so their number and length must be bounded. A file below a further one is not found
/// in the repository, and so covers no changed line.
const MAX_SOURCES: usize = 256;
const MAX_SOURCE_BYTES: usize = 1024;

/// Clover and SonarQube use the same root.
fn recognises(after_root: &str) -> bool {
    let attributes = root_attributes(after_root);
    if attributes.contains("line-rate") || attributes.contains("lines-valid") {
        return true;
    }
    match tags(after_root).next() {
        Some(child) => ["sources", "packages"].contains(&tag_name(child)),
        // A file that ends within the root's tag or right after it was cut short.
        None => attributes.trim().is_empty() || (attributes.contains("=\"") && !attributes.contains("/>")),
    }
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut lines, mut branches, mut created, mut sources) = (None, None, None, Vec::new());
    let (mut files, mut listed_lines, mut has_packages) = (Files::default(), 0, false);
    while let Some(event) = xml.next_event()? {
        match (event, xml.open_elements()) {
            (Event::Start(_), [_]) => {
                lines = xml_ratio(xml, "lines-covered", "lines-valid")?;
                branches = xml_ratio(xml, "branches-covered", "branches-valid")?;
                created = xml.attribute("timestamp").and_then(|time| numbers::timestamp(&time));
            }
            (Event::Start("source"), _) => {
                let folder = source_folder(&xml.element_text()?);
                if folder.len() <= MAX_SOURCE_BYTES && sources.len() < MAX_SOURCES && !sources.contains(&folder) {
                    sources.push(folder);
                }
            }
            (Event::Start("packages"), _) => has_packages = true,
            (Event::Start("class"), _) => {
                let class = read_class(xml)?;
                listed_lines += class.line_probes.len() as u64;
                files.add(class)?;
            }
            _ => {}
        }
    }
    if lines.is_none() && !has_packages {
        return Err(xml.invalid("expected Cobertura's `lines-valid` or `packages`, found neither"));
    }
    // Two classes may share a line, as a lambda and its method do. Some tools count it for each, and others once.
    let counts_each = lines.is_some_and(|stated| stated.total == listed_lines);
    let mut coverage = if counts_each { files.counted_as_listed() } else { files.counted_once() };
    // Before version 04 of the DTD, the root had rates and no totals.
    if let Some(stated) = lines {
        coverage.lines = stated;
    }
    if let Some(stated) = branches {
        coverage.branches = stated.if_measured();
    }
    coverage.sources = sources;
    Ok(super::inspection(coverage, created, context))
}

fn source_folder(written: &str) -> String {
    let written = written.trim().replace('\\', "/");
    let mut folder = String::from(if written.starts_with('/') { "/" } else { "" });
    for part in written.split('/').filter(|part| !matches!(*part, "" | ".")) {
        folder.extend([part, "/"]);
    }
    folder
}

fn read_class(xml: &mut Xml<'_>) -> Result<FileCoverage, Invalid> {
    let path = xml.attribute("filename").or_else(|| xml.attribute("name"));
    let path = path.ok_or_else(|| xml.invalid("expected a class to have a `filename`"))?.into_owned();
    let (mut of_class, mut of_methods) = (FileCoverage::default(), FileCoverage::default());
    let (depth, mut functions) = (xml.open_elements().len(), Vec::new());
    while xml.open_elements().len() >= depth
        && let Some(event) = xml.next_event()?
    {
        match event {
            Event::Start("line") => {
                let is_in_method = xml.open_elements().contains(&"method");
                read_line(xml, if is_in_method { &mut of_methods } else { &mut of_class })?;
            }
            Event::Start("method") => functions.extend(xml.attribute("name").map(|name| probe_id(&name))),
            _ => {}
        }
    }
    // Methods repeat the lines of their class, and Istanbul's add a line that it does not count.
    Ok(FileCoverage { path, functions, ..if of_class.line_probes.is_empty() { of_methods } else { of_class } })
}

fn read_line(xml: &Xml<'_>, file: &mut FileCoverage) -> Result<(), Invalid> {
    let line = xml_line_number(xml, "number")?;
    file.line_probes.push(Probe::single(line, 0, xml_is_hit(xml, "hits")?));
    if let Some((covered, total)) = xml.attribute("condition-coverage").and_then(|text| conditions(&text)) {
        if covered > total {
            return Err(xml.invalid("expected a line to cover at most as many branches as it has"));
        }
        file.branch_probes.push(Probe::counted(line, covered, total));
    }
    Ok(())
}

/// The two counts in `50% (1/2)`. Some tools give only the percentage, which says nothing that can be added up.
fn conditions(text: &str) -> Option<(u32, u32)> {
    let (covered, total) = text.split_once('(')?.1.split_once(')')?.0.split_once('/')?;
    Some((covered.trim().parse().ok()?, total.trim().parse().ok()?))
}
