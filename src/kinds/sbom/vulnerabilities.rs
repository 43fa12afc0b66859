//! What the `vulnerabilities` of CycloneDX mean, in JSON and in XML: each is a finding, and its analysis a VEX statement.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::kinds::findings::advisories::{Decoded, cut, fix, package_of_purl};
use crate::kinds::findings::{self, Collector, Found, Package};
use crate::kinds::{Context, Invalid, check_number_of_parts};
use crate::model::items::{
    Bom, Component, Fix, ParsedReport, Product, Rating, VexStatement, VexStatus, split_bom_link,
};
use crate::util::time::Stamp;

/// Each has the name that it has in its SARIF, and whether an empty list shows that it has looked. Trivy writes one also
/// when it only takes an inventory, and Dependency-Track exports an inventory under the same name.
const SCANNERS: [(&str, bool); 5] =
    [("grype", true), ("osv-scanner", true), ("pip-audit", true), ("Trivy", false), ("Dependency-Track", false)];

#[derive(Default)]
pub struct Vulnerabilities {
    all: Vec<Vulnerability>,
    /// Whether the document has the list, even an empty one.
    pub is_stated: bool,
    /// Whether a part of the list has a shape in which a vulnerability could go unread.
    pub is_malformed: bool,
}

#[derive(Default)]
pub struct Vulnerability {
    pub id: Option<String>,
    pub aliases: Vec<String>,
    pub rating: Option<Rating>,
    pub description: Option<String>,
    pub url: Option<String>,
    pub recommendation: Option<String>,
    pub analysis: Option<Analysis>,
    pub affects: Vec<Affected>,
}

#[derive(Default)]
pub struct Analysis {
    pub state: Option<String>,
    pub first_issued: Option<String>,
    pub last_updated: Option<String>,
}

#[derive(Default)]
pub struct Affected {
    pub reference: String,
    pub versions: Vec<Versions>,
}

#[derive(Default)]
pub struct Versions {
    /// One version, or a range.
    pub text: String,
    pub is_range: bool,
    pub is_unaffected: bool,
}

pub fn status(state: &str) -> Option<VexStatus> {
    match state {
        "not_affected" | "false_positive" => Some(VexStatus::NotAffected),
        "resolved" | "resolved_with_pedigree" => Some(VexStatus::Fixed),
        "in_triage" => Some(VexStatus::UnderInvestigation),
        "exploitable" => Some(VexStatus::Affected),
        _ => None,
    }
}

impl Vulnerability {
    /// Several sources may each have rated it, and the highest rating counts.
    pub fn rate(&mut self, word: Option<&str>, score: Option<f64>) {
        let by_score = score.and_then(Rating::of_score);
        let rating = match word.filter(|word| !word.is_empty()) {
            None => by_score,
            Some(word) if word.eq_ignore_ascii_case("unknown") => by_score.or(Rating::of_word(word)),
            Some(word) => Rating::of_word(word).or(by_score).or(Some(Rating::High)),
        };
        self.rating = self.rating.max(rating);
    }

    /// A state that is absent or unknown suppresses nothing.
    fn status(&self) -> VexStatus {
        let state = self.analysis.as_ref().and_then(|analysis| analysis.state.as_deref());
        state.and_then(status).unwrap_or(VexStatus::UnderInvestigation)
    }

    /// The format has no way to say that there is no fix.
    fn fix(&self) -> Fix {
        let versions = self.affects.iter().flat_map(|affected| &affected.versions);
        let unaffected = versions.filter(|versions| versions.is_unaffected && !versions.is_range);
        // These are Trivy's words.
        let advice = self.recommendation.as_deref().filter(|text| text.starts_with("Upgrade "));
        let advised = advice.and_then(|text| text.split_once(" to version ")).map(|(_, versions)| versions.split(','));
        match fix(unaffected.map(|versions| cut(&versions.text)).chain(advised.into_iter().flatten())) {
            Fix::None => Fix::Unstated,
            fix => fix,
        }
    }
}

/// What the references of a document can name in that document.
struct References<'a> {
    /// Each component by its `bom-ref`, and as a statement names it.
    components: HashMap<&'a str, (&'a Component, Product)>,
    serial_number: Option<&'a str>,
}

impl<'a> References<'a> {
    fn of(bom: &'a Bom) -> Self {
        let referable = |component: &'a Component| {
            let name = cut(component.purl.as_ref().unwrap_or(&component.name)).into();
            let version = component.version.as_deref().map(|version| cut(version).into());
            Some((component.reference.as_deref()?, (component, Product { name, version, ..Product::default() })))
        };
        let components = bom.components.iter().chain(bom.root.as_deref()).filter_map(referable).collect();
        Self { components, serial_number: bom.serial_number() }
    }

    fn get(&self, reference: &str) -> Option<&(&'a Component, Product)> {
        match split_bom_link(reference) {
            Some((serial, reference)) => {
                self.components.get(&*reference).filter(|_| self.serial_number == Some(serial))
            }
            None => self.components.get(reference),
        }
    }

    fn products(&self, affected: &Affected, status: VexStatus) -> Vec<Product> {
        let product = match self.get(&affected.reference) {
            Some((_, product)) => product.clone(),
            None => Product { name: cut(&affected.reference).into(), ..Product::default() },
        };
        if product.version.is_some() || affected.versions.is_empty() {
            return vec![product];
        }
        // We do not read ranges. One that is cleared equals no version, and any other is taken to hold them all.
        let version =
            |versions: &Versions| (!versions.is_range || status.clears()).then(|| Arc::from(cut(&versions.text)));
        // Where some versions are marked as unaffected, an analysis clears only those.
        let is_narrowed = status.clears() && affected.versions.iter().any(|versions| versions.is_unaffected);
        let meant = affected.versions.iter().filter(|versions| versions.is_unaffected || !is_narrowed);
        meant.map(|versions| Product { version: version(versions), ..product.clone() }).collect()
    }

    fn package<'p>(
        &'p self,
        reference: &'p str,
        purl: &'p OnceCell<String>,
        decoded: &'p Decoded,
    ) -> Option<Package<'p>> {
        if let Some((component, _)) = self.get(reference) {
            let (name, version) = (&component.name, component.version.as_deref());
            let purl = component.purl.as_deref().map(|purl| cut(purl).to_owned());
            return Some(Package { name, version, purl, fix: Fix::Unstated });
        }
        let in_link = split_bom_link(reference).map(|(_, reference)| purl.get_or_init(|| reference.into_owned()));
        package_of_purl(in_link.map_or(reference, String::as_str), decoded)
    }
}

impl Vulnerabilities {
    pub fn add(&mut self, vulnerability: Vulnerability) -> Result<(), Invalid> {
        self.is_stated = true;
        self.all.push(vulnerability);
        check_number_of_parts(self.all.len())
    }

    /// Beside components, a vulnerability without an analysis is only a finding. `bom` has what the references name.
    pub fn statements(&self, bom: &Bom, has_components: bool, created: Option<Stamp>) -> Vec<VexStatement> {
        let (references, mut statements) = (OnceCell::new(), Vec::new());
        for vulnerability in self.all.iter().filter(|stated| stated.analysis.is_some() || !has_components) {
            // The id is optional, but no finding can be matched without it.
            let Some(id) = &vulnerability.id else { continue };
            let (references, status) = (references.get_or_init(|| References::of(bom)), vulnerability.status());
            let analysis = vulnerability.analysis.as_ref();
            let own_time = analysis.and_then(|stated| stated.last_updated.as_ref().or(stated.first_issued.as_ref()));
            let products = vulnerability.affects.iter().flat_map(|affected| references.products(affected, status));
            statements.push(VexStatement {
                vulnerability: id.clone(),
                aliases: vulnerability.aliases.clone(),
                products: products.collect(),
                status,
                time: own_time.map_or(created, |text| Stamp::parse(text)),
            });
        }
        statements
    }

    /// A bill of materials in which nobody has looked for vulnerabilities must not pass for a clean scan. So the scan
    /// names a tool only if something shows that one has run.
    pub fn scan(
        &self,
        bom: &Bom,
        created: Option<Stamp>,
        dialect: &'static str,
        context: &Context<'_>,
    ) -> Option<ParsedReport> {
        let is_named = |scanner: &str| {
            let mut names = bom.info.tools.iter().filter_map(|tool| tool.split(' ').next());
            names.any(|name| name.eq_ignore_ascii_case(scanner))
        };
        let has_looked = |is_list_enough: bool| !self.all.is_empty() || (is_list_enough && self.is_stated);
        let scanner = SCANNERS.into_iter().find(|(name, is_list_enough)| has_looked(*is_list_enough) && is_named(name));
        if scanner.is_none() && self.all.is_empty() && !self.is_malformed {
            return None;
        }
        let mut scan = Collector::of_tool(scanner.map_or("CycloneDX", |(name, _)| name), context);
        (scan.created, scan.scan.is_finished) = (created, !self.is_malformed);
        let references = References::of(bom);
        for vulnerability in &self.all {
            add_finding(&mut scan, vulnerability, &references);
        }
        if scanner.is_none() && scan.scan.totals.active() == 0 {
            scan.scan.tools.clear();
        }
        Some(ParsedReport { kind: findings::KIND.name, dialect, ..scan.into_report() })
    }
}

fn add_finding(scan: &mut Collector, vulnerability: &Vulnerability, references: &References<'_>) {
    let affected: BTreeSet<_> = vulnerability.affects.iter().map(|affected| affected.reference.as_str()).collect();
    let affected: Vec<_> = affected.into_iter().map(|name| (name, OnceCell::new(), Decoded::new())).collect();
    scan.add(vulnerability.rating.unwrap_or(Rating::High), vulnerability.status().clears(), || {
        // If one of them is unknown, statements about the others must not clear the finding.
        let packages = affected.iter().map(|(reference, purl, decoded)| references.package(reference, purl, decoded));
        let mut packages: Vec<_> = packages.collect::<Option<_>>().unwrap_or_default();
        // A `bom-ref` may differ from run to run, so their order says nothing.
        packages.sort_by_key(|package| (cut(package.name), package.version.map(cut)));
        let message = packages.iter().flat_map(|package| [Some(cut(package.name)), package.version.map(cut)]).collect();
        let only = if packages.len() == 1 { packages.pop() } else { None };
        Found {
            rule: vulnerability.id.as_deref().unwrap_or_default(),
            message,
            description: vulnerability.description.as_deref(),
            help_uri: vulnerability.url.as_deref(),
            aliases: vulnerability.aliases.iter().map(String::as_str).collect(),
            package: only.map(|package| Package { fix: vulnerability.fix(), ..package }),
            several_packages: packages,
            ..Found::default()
        }
    });
}
