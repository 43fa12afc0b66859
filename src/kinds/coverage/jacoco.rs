//! JaCoCo's XML, which Kover, Pester and gcovr write too.

use std::collections::HashMap;

use super::files::Files;
use super::numbers::{self, probe_id, xml_is_hit, xml_line_number, xml_total};
use super::{tag_name, tags};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::{FileCoverage, PathStyle, Probe, Ratio};
use crate::util::time::Stamp;

pub const DIALECT: Dialect =
    Dialect { name: "jacoco", title: "JaCoCo", syntax: Syntax::Xml { roots: &["report"], recognises, read } };

/// Only groups, packages, classes and methods can stand before the first element that is JaCoCo's alone.
const TAGS_TRIED: usize = 64;

/// A package's name is copied for each of its files, so its length must be bounded.
const MAX_PACKAGE_BYTES: usize = 1024;

/// Many tools call their root `report`.
fn recognises(after_root: &str) -> bool {
    for tag in tags(after_root).filter(|tag| !tag.starts_with('/')).take(TAGS_TRIED) {
        match tag_name(tag) {
            "sessioninfo" => return tag.contains("dump=") || !tag.contains('>'),
            "counter" => return tag.contains("missed="),
            "line" => return tag.contains("nr="),
            "class" if tag.contains("sourcefilename=") => return true,
            "group" | "package" | "class" | "method" | "sourcefile" => {}
            _ => return false,
        }
    }
    false
}

#[derive(Default)]
struct Counters {
    lines: Option<Ratio>,
    branches: Option<Ratio>,
}

impl Counters {
    fn read(&mut self, xml: &Xml<'_>) -> Result<(), Invalid> {
        let counter = match xml.attribute("type").as_deref() {
            Some("LINE") => &mut self.lines,
            Some("BRANCH") => &mut self.branches,
            _ => return Ok(()),
        };
        if counter.replace(ratio(xml, "covered", "missed")?).is_some() {
            return Err(xml.invalid("expected one counter of each type, found a second"));
        }
        Ok(())
    }
}

fn ratio(xml: &Xml<'_>, covered: &str, missed: &str) -> Result<Ratio, Invalid> {
    let covered = xml_total(xml, covered)?;
    Ok(Ratio { covered, total: covered.saturating_add(xml_total(xml, missed)?) })
}

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let (mut files, mut totals, mut package, mut dumps) =
        (Files::default(), Counters::default(), String::new(), Vec::new());
    // The classes of a package have the methods, and stand before its source files.
    let (mut module, mut file_of_class, mut functions) = (0_u32, 0, HashMap::<u64, Vec<u64>>::new());
    while let Some(event) = xml.next_event()? {
        match (event, xml.open_elements()) {
            (Event::Start("group"), _) => module = module.saturating_add(1),
            (Event::Start("class"), _) => {
                file_of_class = probe_id(&xml.attribute("sourcefilename").unwrap_or_default())
            }
            (Event::Start("method"), _) => {
                functions.entry(file_of_class).or_default().extend(xml.attribute("name").map(|name| probe_id(&name)));
            }
            (Event::Start("counter"), [_, _]) => totals.read(xml)?,
            (Event::Start("sessioninfo"), _) => {
                dumps.extend(xml.attribute("dump").and_then(|time| numbers::timestamp(&time)))
            }
            (Event::Start("package"), _) => {
                functions = HashMap::new();
                package = xml.attribute("name").unwrap_or_default().into_owned();
                if package.len() > MAX_PACKAGE_BYTES {
                    return Err(xml.invalid(format!("expected a package name of at most {MAX_PACKAGE_BYTES} bytes")));
                }
            }
            (Event::Start("sourcefile"), _) => {
                let functions =
                    functions.remove(&probe_id(&xml.attribute("name").unwrap_or_default())).unwrap_or_default();
                files.add(FileCoverage { module, functions, ..read_file(xml, &package)? })?;
            }
            _ => {}
        }
    }
    let mut coverage = files.with_stated_totals();
    coverage.paths = PathStyle::Packages;
    // JaCoCo leaves out a counter that has nothing to count.
    coverage.lines = totals.lines.unwrap_or(coverage.lines);
    coverage.branches = totals.branches.or(coverage.branches).and_then(Ratio::if_measured);
    // A report is as old as the oldest run that went into it.
    Ok(super::inspection(coverage, Stamp::oldest(dumps), context))
}

fn read_file(xml: &mut Xml<'_>, package: &str) -> Result<FileCoverage, Invalid> {
    let name = xml.attribute("name").ok_or_else(|| xml.invalid("expected a source file to have a `name`"))?;
    let path = if package.is_empty() { name.into_owned() } else { format!("{package}/{name}") };
    let (mut file, mut counters) = (FileCoverage { path, ..FileCoverage::default() }, Counters::default());
    let depth = xml.open_elements().len();
    while xml.open_elements().len() >= depth
        && let Some(event) = xml.next_event()?
    {
        match event {
            Event::Start("counter") => counters.read(xml)?,
            Event::Start("line") => read_line(xml, &mut file)?,
            _ => {}
        }
    }
    file.lines = counters.lines.unwrap_or_else(|| Probe::sum(&file.line_probes));
    file.branches = Some(counters.branches.unwrap_or_else(|| Probe::sum(&file.branch_probes)));
    Ok(file)
}

/// All attributes but `nr` are optional, and gcovr does not say which lines are covered.
fn read_line(xml: &Xml<'_>, file: &mut FileCoverage) -> Result<(), Invalid> {
    let line = xml_line_number(xml, "nr")?;
    if xml.attribute("ci").is_some() {
        file.line_probes.push(Probe::single(line, 0, xml_is_hit(xml, "ci")?));
    }
    if xml.attribute("cb").is_some() && xml.attribute("mb").is_some() {
        let branches = ratio(xml, "cb", "mb")?;
        let (Ok(covered), Ok(total)) = (branches.covered.try_into(), branches.total.try_into()) else {
            return Err(xml.invalid("a line has more branches than any program can have"));
        };
        if total > 0 {
            file.branch_probes.push(Probe::counted(line, covered, total));
        }
    }
    Ok(())
}
