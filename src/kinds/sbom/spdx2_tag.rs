//! SPDX 2 as lines of `Tag: value`. A value in `<text>` may span lines, and what it holds is never read as tags.

use super::links::{Links, Listed};
use super::package::{self, Licenses, Source, owned};
use super::references::References;
use super::roots::remove_roots;
use super::spdx2::{self, Relationships};
use crate::kinds::dialect::{Dialect, Head, Syntax, Text};
use crate::kinds::{Context, Invalid, check_number_of_parts};
use crate::model::items::{Bom, BomInfo, Component};
use crate::model::{Inspection, Place};
use crate::util::time::Stamp;

pub const DIALECT: Dialect = Dialect {
    name: "spdx2-tag",
    title: "SPDX 2 tag-value",
    syntax: Syntax::Text { line_starts: &["SPDXVersion:"], recognises, read },
};

/// The tags with which a document starts, in any order.
const HEADER_TAGS: [&str; 5] = ["SPDXVersion", "DataLicense", "SPDXID", "DocumentName", "DocumentNamespace"];

fn split(line: &str) -> Option<(&str, &str)> {
    let (tag, value) = line.split_once(':')?;
    let tag = tag.trim();
    (!tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(|| (tag, value.trim()))
}

fn is_header(line: &str) -> bool {
    split(line).is_some_and(|(tag, _)| HEADER_TAGS.contains(&tag))
}

fn is_blank(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#')
}

fn recognises(head: Head<'_>) -> bool {
    let is_version = |line| split(line).is_some_and(|(tag, value)| tag == "SPDXVersion" && value.starts_with("SPDX-2"));
    if !head.text.lines().any(is_version) {
        return false;
    }
    if head.text.lines().find(|line| !is_blank(line)).is_some_and(is_header) {
        return true;
    }
    // A log or a program that shows a document goes on with something else. The head may end inside a value.
    let (text, last_line) = (Text { path: "", text: head.text }, head.text.lines().count());
    let mut has_creator = false;
    let outcome = each_tag(text, |_, tag, _| {
        has_creator |= tag == "Creator";
        Ok(())
    });
    has_creator && outcome.err().is_none_or(|(line, _)| !head.is_whole_file && line == last_line)
}

/// The number of a line, and what is wrong with it.
type LineError = (usize, &'static str);

/// Stands for the tag of each further line of a value.
const CONTINUED: &str = "";

/// Calls `visit` for each tag from the header on, and for each further line of a value.
fn each_tag<'a>(
    text: Text<'a>,
    mut visit: impl FnMut(usize, &'a str, &'a str) -> Result<(), LineError>,
) -> Result<(), LineError> {
    let (mut is_in_text, mut last_line) = (false, 1);
    for (number, line) in text.lines().skip_while(|(_, line)| !is_header(line)) {
        last_line = number;
        // A value may start on the line after its tag.
        if let Some(inside) = if is_in_text { Some(line) } else { line.trim_start().strip_prefix("<text>") } {
            let closed = inside.split_once("</text>");
            is_in_text = closed.is_none();
            visit(number, CONTINUED, closed.map_or(inside, |(inside, _)| inside))?;
        } else if !is_blank(line) {
            let (tag, mut value) = split(line).ok_or((number, "expected a line of SPDX, as `Tag: value`"))?;
            if let Some(inside) = value.strip_prefix("<text>") {
                let closed = inside.split_once("</text>");
                (value, is_in_text) = (closed.map_or(inside, |(inside, _)| inside), closed.is_none());
            }
            visit(number, tag, value)?;
        }
    }
    if is_in_text {
        return Err((last_line, "the file is cut short: a `<text>` is still open"));
    }
    Ok(())
}

#[derive(Default)]
struct Package<'a> {
    line: usize,
    id: Option<&'a str>,
    component: Component,
    originator: Option<&'a str>,
    licenses: Licenses,
}

/// The definition of a `LicenseRef-`.
struct OwnLicense<'a> {
    id: &'a str,
    name: Option<&'a str>,
    /// Absent if it has several lines.
    text: Option<&'a str>,
}

/// `SPDXID` belongs to whatever began last.
#[derive(Clone, Copy, Default)]
enum Section<'a> {
    #[default]
    Header,
    Package,
    File(&'a str),
}

#[derive(Default)]
struct Document<'a> {
    section: Section<'a>,
    last_tag: &'a str,
    version: Option<&'a str>,
    namespace: Option<&'a str>,
    creators: Vec<&'a str>,
    comment: Vec<&'a str>,
    created: Option<Stamp>,
    packages: Vec<Package<'a>>,
    /// The name and the id of each.
    files: Vec<(&'a str, &'a str)>,
    relationships: Relationships<'a>,
    own_licenses: Vec<OwnLicense<'a>>,
}

fn read(text: Text<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    check_number_of_parts(text.text.matches("PackageName").count())?;
    let mut document = Document::default();
    document.relationships.links = context.keeps_items.then(Links::default);
    each_tag(text, |line, tag, value| document.add(line, tag, value).map_err(|message| (line, message)))
        .map_err(|(line, message)| text.invalid(line, message))?;
    let info = context.keeps_items.then(|| document.info());
    let Document {
        mut packages,
        files,
        relationships: Relationships { described, links, .. },
        own_licenses,
        created,
        ..
    } = document;
    if let Some(package) = packages.iter().find(|package| package.id.is_none()) {
        return Err(text.invalid(package.line, "expected the package to have an `SPDXID`: the file may be cut short"));
    }
    let (has_root, mut roots) = remove_roots(&mut packages, &described, |package| package.id);
    if roots.is_empty()
        && let Some((name, id)) = files.into_iter().find(|(_, id)| described.contains(id))
    {
        roots.push(Package { id: Some(id), ..Package::named(0, name) });
    }
    let mut bom = Bom { total: packages.len() as u64, has_root: has_root || !roots.is_empty(), ..Bom::default() };
    if let (Some(links), Some(info)) = (links, info) {
        bom.info = info;
        let [packages, roots] = [packages, roots].map(|all| all.into_iter().map(Package::listed).collect());
        links.fill(&mut bom, packages, roots, &described);
        let mut references = References::default();
        for OwnLicense { id, name, text } in own_licenses {
            references.add(id, name, text);
        }
        references.resolve(&mut bom);
    }
    Ok(Inspection::of_report(super::report(bom, created, || Place::file(text.path))))
}

impl<'a> Document<'a> {
    fn info(&self) -> BomInfo {
        let mut info = spdx2::info(self.version, self.namespace);
        for creator in &self.creators {
            spdx2::add_creator(&mut info, creator);
        }
        for line in &self.comment {
            spdx2::add_phases(&mut info, line);
        }
        info
    }

    fn add(&mut self, line: usize, mut tag: &'a str, value: &'a str) -> Result<(), &'static str> {
        if tag != CONTINUED {
            self.last_tag = tag;
        } else if matches!(self.last_tag, "CreatorComment" | "PackageLicenseConcluded" | "PackageLicenseDeclared") {
            tag = self.last_tag;
        }
        match (tag, self.section) {
            ("SPDXVersion", _) if self.version.is_some() => {
                return Err("expected one document, found a second one after it");
            }
            ("SPDXVersion", _) => self.version = Some(value),
            ("DocumentNamespace", _) => self.namespace = Some(value),
            ("Creator", _) => self.creators.push(value),
            ("CreatorComment", _) => self.comment.push(value),
            ("LicenseID", _) => self.own_licenses.push(OwnLicense { id: value, name: None, text: None }),
            ("LicenseName" | "ExtractedText" | CONTINUED, _) => match (tag, self.own_licenses.last_mut()) {
                ("LicenseName", Some(license)) => license.name = Some(value),
                ("ExtractedText", Some(license)) => license.text = Some(value),
                (_, Some(license)) if self.last_tag == "ExtractedText" && !value.trim().is_empty() => {
                    license.text = None
                }
                _ => {}
            },
            ("Created", _) => self.created = Stamp::parse(value),
            ("PackageName", _) => {
                self.section = Section::Package;
                self.packages.push(Package::named(line, value));
            }
            ("FileName", _) => self.section = Section::File(value),
            ("SPDXID", Section::Header) => self.relationships.document_id = Some(value),
            ("SPDXID", Section::File(name)) => self.files.push((name, value)),
            ("Relationship", _) => {
                let mut words = value.split_whitespace();
                let (Some(left), Some(name), Some(right)) = (words.next(), words.next(), words.next()) else {
                    return Err("expected a relationship, as `ID TYPE ID`");
                };
                self.relationships.add(left, name, right);
            }
            _ => {
                if let Some(package) = self.packages.last_mut() {
                    package.add(tag, value);
                }
            }
        }
        Ok(())
    }
}

impl<'a> Package<'a> {
    fn named(line: usize, name: &str) -> Self {
        Self { line, component: Component { name: name.to_owned(), ..Component::default() }, ..Self::default() }
    }

    fn add(&mut self, tag: &str, value: &'a str) {
        match tag {
            "SPDXID" => self.id = self.id.or(Some(value)),
            "PackageVersion" => self.component.version = owned(Some(value)),
            "PackageSupplier" => self.component.supplier = spdx2::party(value).map(Into::into),
            "PackageOriginator" => self.originator = spdx2::party(value),
            "PackageChecksum" => {
                let (algorithm, hex) = value.split_once(':').unzip();
                self.component.hashes.extend(package::hash(algorithm, hex));
            }
            "PackageLicenseConcluded" => self.licenses.add(Source::Concluded, package::expression(value)),
            "PackageLicenseDeclared" => self.licenses.add(Source::Declared, package::expression(value)),
            "ExternalRef" => {
                let mut words = value.split_whitespace().skip(1);
                spdx2::add_reference(&mut self.component, words.next().unwrap_or_default(), words.next());
            }
            _ => {}
        }
    }

    fn listed(self) -> Listed<'a> {
        let Self { id, mut component, originator, licenses, line: _ } = self;
        component.supplier = component.supplier.or(originator.map(Into::into));
        component.licenses = licenses.that_apply();
        (id.map(Into::into), component)
    }
}
