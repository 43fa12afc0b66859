//! An Orcy code-evidence export as a target. Its parser and rules are those of the entry kind `code-evidence`.

mod history;

use std::borrow::Cow;

use serde_json::Value;

use self::history::Record;
use super::{Candidate, CrossCheck, Format, Inventory, Loaded, Options, Rank, ReadFiles};
use crate::json::{self, Document};
use crate::kinds::code_evidence::export::{self, Export};
use crate::kinds::code_evidence::rules;
use crate::kinds::sniffer::Markers;
use crate::model::{Check, Code, Entry, Finding, Ledger, ReleaseInfo, Status};
use crate::read::{JsonRules, Loader, paths};
use crate::source::SafePath;
use crate::util::text::count;

pub struct Orcy;

impl Format for Orcy {
    fn name(&self) -> &'static str {
        "orcy"
    }

    fn description(&self) -> &'static str {
        "an Orcy code-evidence export"
    }

    fn rank(&self) -> Rank {
        Rank::Document
    }

    fn markers(&self) -> Markers {
        export::MARKERS
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        file.sniffer.shows(export::MARKERS).then_some(file.name)
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        let document = loader.json(path, &paths::MANIFEST, JsonRules::manifest(Code::BundleJsonInvalid))?;
        let findings = rules::check(Export(document.root()), options.repository);
        let is_unusable = json::gave_up(&findings);
        loader.report_all(findings);
        if is_unusable {
            return None;
        }
        Some(Box::new(LoadedExport { document, has_repository: options.repository.is_some() }))
    }

    fn regressions(&self, before: &Value, after: &Value) -> Option<Vec<Finding>> {
        Some(match (Record::from_json(before), Record::from_json(after)) {
            (Some(before), Some(after)) => before.regressions_in(&after),
            _ => vec![Finding::new(Code::OrcyHistoryRewritten, "the two exports cannot be compared").unwaivable()],
        })
    }
}

struct LoadedExport {
    document: Document,
    has_repository: bool,
}

impl Loaded for LoadedExport {
    fn inventory(&self) -> Inventory<'_> {
        let export = Export(self.document.root());
        let text = |keys| export.0.at(keys).str().unwrap_or_default();
        let name = Some(format!("{} {}", text("target.type"), text("target.id")));
        let release = ReleaseInfo {
            project: name.clone(),
            name,
            status: Some(export.completeness().1),
            ..ReleaseInfo::default()
        };
        Inventory { release, ..Inventory::of(Vec::new(), "link") }
    }

    fn cross_check(&self, _: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let export = Export(self.document.root());
        let (completeness, _) = export.completeness();
        let mut checked = CrossCheck { record: Record::of(export).to_json(), verified: 1, ..CrossCheck::default() };
        for link in export.active_links() {
            let text = |key| link.get(key).str().unwrap_or_default();
            let row = Entry::unread(text("linkId"), self.document.path(), Cow::Owned(text("evidenceType").to_owned()));
            checked.entries.push(Entry { status: Status::Pass, bytes: Some(0), ..row });
        }
        checked.detail("completeness", completeness);
        let links = count(checked.entries.len(), "active link");
        let gaps = count(export.active_gaps().len(), "active gap");
        checked.facts.push(("evidence", format!("{completeness}: {links}, {gaps}")));

        ledger.also_done(format!("that links, gaps and counts agree: the evidence is {completeness}"));
        if self.has_repository {
            ledger.done(Check::Repository, "commits, branches and trailers, in the repository");
        } else {
            ledger.skipped("that the commits and branches exist (--repo)");
        }
        ledger.skipped("pull requests, pipelines and a not-applicable mark, which cannot be checked offline");
        checked
    }
}
