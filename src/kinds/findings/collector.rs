//! Turns what any dialect says about its findings into a `Scan`.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::advisories::cut;
use super::messages;
use crate::json::Node;
use crate::kinds::Context;
use crate::model::items::{
    AffectedPackage, Fix, ITEM_OVERHEAD, Items, NAMED_ITEMS, ParsedReport, Rating, RuleInfo, Scan, ScanResult,
};
use crate::model::{Code, Finding, Inspection, Place};
use crate::util::held::Held;
use crate::util::limits;
use crate::util::time::Stamp;

/// A waiver is tried on each alias of each result.
pub const MAX_ALIASES: usize = 32;

/// SARIF's levels. An error fails a scan whatever its rating, and a warning gives it the status `warn`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Note,
}

/// The details of one finding. A dialect leaves out what it lacks.
#[derive(Default)]
pub struct Found<'a> {
    pub rule: &'a str,
    pub path: std::borrow::Cow<'a, str>,
    pub line: Option<i64>,
    pub end_line: Option<i64>,
    /// It is compared with the baseline's, and only `--messages` shows it.
    pub message: Vec<Option<&'a str>>,
    /// What is shown in place of the parts of `message`, if they are no sentence yet.
    pub whole_message: Option<String>,
    /// Whether the format has its own way to say so.
    pub is_about_secret: bool,
    /// The tags and categories of its rule, at any depth.
    pub tags: Option<Node<'a>>,
    /// Each has its name, a NUL, and its value.
    pub fingerprints: Vec<Box<str>>,
    /// Of the rule. It is shown, so it must not be a text about the scanned code.
    pub description: Option<&'a str>,
    pub help_uri: Option<&'a str>,
    pub aliases: Vec<&'a str>,
    pub package: Option<Package<'a>>,
    /// In place of `package`, if the report has one finding for several.
    pub several_packages: Vec<Package<'a>>,
}

#[derive(Default)]
pub struct Package<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub purl: Option<String>,
    pub fix: Fix,
}

impl Package<'_> {
    fn into_kept(self) -> AffectedPackage {
        let Self { name, version, purl, fix } = self;
        AffectedPackage { name: owned(name), version: stated(version), purl: stated(purl.as_deref()), fix }
    }
}

pub struct Collector {
    pub scan: Scan,
    pub created: Option<Stamp>,
    tool: Arc<str>,
    keeps_items: bool,
    pub keeps_messages: bool,
    rules: HashSet<Arc<RuleInfo>>,
    warnings: Vec<Finding>,
}

impl Collector {
    /// For a report that has several runs, or none.
    pub fn new(context: &Context<'_>) -> Self {
        let scan = Scan { is_finished: true, ..Scan::default() };
        Self {
            scan,
            created: None,
            tool: "".into(),
            keeps_items: context.keeps_items,
            keeps_messages: context.keeps_messages,
            rules: HashSet::new(),
            warnings: Vec::new(),
        }
    }

    /// `tool` is the name that the scanner has in its SARIF.
    pub fn of_tool(tool: &str, context: &Context<'_>) -> Self {
        let mut collector = Self::new(context);
        collector.start_run(tool, "");
        collector
    }

    /// For a format whose clean report is `[]`.
    pub fn of_list(tool: &str, context: &Context<'_>) -> Self {
        let mut collector = Self::of_tool(tool, context);
        collector.scan.is_list = true;
        collector
    }

    pub fn start_run(&mut self, tool: &str, category: &str) {
        self.tool = cut(tool).into();
        self.scan.tools.push((Arc::clone(&self.tool), cut(category).to_owned()));
    }

    /// For a format that has only one scale. `details` is called only if the finding is kept as an item.
    pub fn add<'a>(&mut self, rating: Rating, is_suppressed: bool, details: impl FnOnce() -> Found<'a>) {
        let level = match rating {
            Rating::Critical | Rating::High => Level::Error,
            Rating::Medium => Level::Warning,
            Rating::Low => Level::Note,
        };
        self.add_with_level(rating, level, is_suppressed, details);
    }

    pub fn add_with_level<'a>(
        &mut self,
        rating: Rating,
        level: Level,
        is_suppressed: bool,
        details: impl FnOnce() -> Found<'a>,
    ) {
        let scan = &mut self.scan;
        scan.totals.add(rating, is_suppressed);
        match level {
            Level::Error if !is_suppressed => scan.errors += 1,
            Level::Warning if !is_suppressed => scan.warnings += 1,
            _ => {}
        }
        let is_failing = !is_suppressed && (level == Level::Error || rating >= Rating::High);
        let has_room = self.keeps_items && limits::ITEM_BYTES.check(scan.item_bytes).is_ok();
        if !has_room && (!is_failing || scan.results.len() >= NAMED_ITEMS) {
            return;
        }
        let found = details();
        let shown_message = if self.keeps_messages { messages::shown(&self.tool, &found) } else { None };
        let Found {
            rule,
            path,
            line,
            end_line,
            message,
            fingerprints,
            description,
            help_uri,
            aliases,
            package,
            several_packages,
            whole_message: _,
            is_about_secret: _,
            tags: _,
        } = found;
        let aliases = aliases.into_iter().filter(|alias| *alias != rule).take(MAX_ALIASES).map(owned).collect();
        let about = self.shared(RuleInfo { description: stated(description), help_uri: stated(help_uri), aliases });
        let mut message_hash = DefaultHasher::new();
        message.iter().flatten().for_each(|part| part.hash(&mut message_hash));
        let result = ScanResult {
            tool: Arc::clone(&self.tool),
            rule: cut(rule).into(),
            path: cut(&path).trim_start_matches("./").trim_start_matches(".\\").replace('\\', "/").into(),
            line: line.and_then(line_number),
            end_line: end_line.and_then(line_number),
            rating,
            is_suppressed,
            is_failing,
            is_warning: level == Level::Warning,
            fingerprints,
            message_hash: message_hash.finish(),
            shown_message,
            wording_hash: super::wording::hash(message.iter().flatten().copied(), &path),
            about,
            package: package.map(|package| Box::new(package.into_kept())),
            several_packages: several_packages.into_iter().map(Package::into_kept).collect(),
        };
        self.scan.item_bytes += (ITEM_OVERHEAD + result.kept()) as u64;
        self.scan.results.push(result);
    }

    fn shared(&mut self, about: RuleInfo) -> Arc<RuleInfo> {
        if let Some(known) = self.rules.get(&about) {
            return Arc::clone(known);
        }
        let about = Arc::new(about);
        self.rules.insert(Arc::clone(&about));
        about
    }

    /// The scanner has finished, but says at `place` that it has left something out. Its own words are free text, and are
    /// not shown.
    pub fn left_unread(&mut self, place: impl FnOnce() -> Place) {
        if self.warnings.is_empty() {
            let message = "the scanner warns that it has not examined everything";
            self.warnings.push(Finding::new(Code::ScanIncomplete, message).at(place()));
        }
    }

    pub fn into_report(self) -> ParsedReport {
        ParsedReport { warnings: self.warnings, ..ParsedReport::of(Items::Findings(self.scan), self.created) }
    }

    pub fn into_inspection(self) -> Inspection {
        Inspection::of_report(self.into_report())
    }
}

/// Tools write 0 for a finding that is about a whole file.
fn line_number(line: i64) -> Option<u32> {
    line.try_into().ok().filter(|line| *line > 0)
}

fn owned(name: &str) -> String {
    cut(name).to_owned()
}

fn stated(text: Option<&str>) -> Option<String> {
    text.filter(|text| !text.is_empty()).map(owned)
}
