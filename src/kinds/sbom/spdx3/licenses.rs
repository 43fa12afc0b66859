//! Writes the licences of SPDX 3, which are elements of the graph, as expressions.

use std::collections::HashMap;

use super::graph::{Graph, id_of, type_of, values};
use crate::json::Node;
use crate::kinds::sbom::package::{self, Licenses, Source};
use crate::kinds::sbom::references::References;
use crate::model::items::License;
use crate::util::text;

/// Licences refer to each other, so a few elements can stand for an expression of any length, which every package
/// may then name. The work for one document is therefore bounded, in bytes that are read or written.
const BUDGET: usize = 32 * 1024 * 1024;
const BUDGET_PER_PACKAGE: usize = 1024;
const LARGEST_BUDGET: usize = 256 * 1024 * 1024;
const COST_OF_A_REFERENCE: usize = 32;
const MAX_DEPTH: usize = 32;

/// Stands for a licence that the document does not spell out, so that no list of allowed ids passes over it.
const UNKNOWN: &str = "LicenseRef-unknown";

struct TooLarge;

pub struct LicenseReader<'a> {
    elements: HashMap<&'a str, Node<'a>>,
    /// The `to` of each relationship that gives a licence, by its `from`.
    targets: HashMap<&'a str, Vec<(Source, Node<'a>)>>,
    budget: usize,
    /// Whether every licence so far was within the bounds.
    pub is_complete: bool,
}

impl<'a> LicenseReader<'a> {
    pub fn of(graph: &Graph<'a>) -> Self {
        let mut targets: HashMap<_, Vec<_>> = HashMap::new();
        for relationship in &graph.relationships {
            let source = match relationship.get("relationshipType").str() {
                Some("hasConcludedLicense") => Source::Concluded,
                Some("hasDeclaredLicense") => Source::Declared,
                _ => continue,
            };
            if let Some(from) = id_of(relationship.get("from")) {
                targets.entry(from).or_default().extend(values(relationship.get("to")).map(|to| (source, to)));
            }
        }
        let budget = BUDGET.saturating_add(graph.packages.len().saturating_mul(BUDGET_PER_PACKAGE)).min(LARGEST_BUDGET);
        Self { elements: graph.others_by_id(), targets, budget, is_complete: true }
    }

    /// An id stands at the end of a licence's URI, or an expression maps it to that URI.
    pub fn references(&self, graph: &Graph<'a>) -> References {
        let mut references = References::default();
        let mut add = |id, license: Node<'_>| {
            references.add(id, license.get("name").str(), license.get("simplelicensing_licenseText").str());
        };
        for element in &graph.others {
            if let Some(id) = short_id(*element).filter(|_| is_own_license(*element)) {
                add(id, *element);
            }
            for entry in values(element.get("simplelicensing_customIdToUri")) {
                let license = entry.get("value").str().and_then(|uri| self.elements.get(uri));
                if let (Some(id), Some(license)) = (entry.get("key").str(), license) {
                    add(id, *license);
                }
            }
        }
        references
    }

    pub fn licenses_of(&mut self, package: Node<'a>) -> Licenses {
        let mut licenses = Licenses::default();
        let Some(id) = id_of(package) else { return licenses };
        let Some(targets) = self.targets.remove(id) else { return licenses };
        for (source, target) in &targets {
            let Ok(license) = self.license(*target) else {
                self.is_complete = false;
                licenses.add(Source::Unknown, package::expression(UNKNOWN));
                break;
            };
            licenses.add(*source, license);
        }
        // Another package may have the same id.
        self.targets.insert(id, targets);
        licenses
    }

    fn license(&mut self, reference: Node<'a>) -> Result<Option<License>, TooLarge> {
        let (element, mut expression) = (self.resolve(reference)?, String::new());
        if is_own_license(element)
            && short_id(element).is_none()
            && let Some(name) = element.get("name").str()
        {
            self.spend(name.len())?;
            return Ok(package::named_license(name));
        }
        self.write(element, 0, &mut expression)?;
        Ok(package::expression(&expression))
    }

    /// An id that no element of the document has stays an id.
    fn resolve(&mut self, reference: Node<'a>) -> Result<Node<'a>, TooLarge> {
        let id = id_of(reference).unwrap_or_default();
        self.spend(COST_OF_A_REFERENCE + id.len())?;
        if !type_of(reference).is_empty() {
            return Ok(reference);
        }
        Ok(self.elements.get(id).copied().unwrap_or(reference))
    }

    fn write(&mut self, element: Node<'a>, depth: usize, out: &mut String) -> Result<(), TooLarge> {
        if depth > MAX_DEPTH {
            return Err(TooLarge);
        }
        match type_of(element) {
            "simplelicensing_LicenseExpression" => {
                let text = element.get("simplelicensing_licenseExpression").str().unwrap_or(UNKNOWN);
                self.spend(text.len())?;
                if depth > 0 && text.contains(' ') { out.extend(["(", text, ")"]) } else { out.push_str(text) }
            }
            "expandedlicensing_ConjunctiveLicenseSet" => self.write_set(element, " AND ", depth, out)?,
            "expandedlicensing_DisjunctiveLicenseSet" => self.write_set(element, " OR ", depth, out)?,
            "expandedlicensing_OrLaterOperator" => {
                self.write_part(element.get("expandedlicensing_subjectLicense"), depth, out)?;
                out.push('+');
            }
            "expandedlicensing_WithAdditionOperator" => {
                self.write_part(element.get("expandedlicensing_subjectExtendableLicense"), depth, out)?;
                out.push_str(" WITH ");
                self.write_part(element.get("expandedlicensing_subjectAddition"), depth, out)?;
            }
            _ if is_own_license(element)
                && short_id(element).is_none()
                && let Some(name) = element.get("name").str() =>
            {
                // Inside an expression a name must become an id, in which a deny list still finds it.
                self.spend(name.len())?;
                out.extend(["LicenseRef-", &text::ascii_slug(name)]);
            }
            _ => {
                let id = short_id(element).unwrap_or(UNKNOWN);
                self.spend(id.len())?;
                out.push_str(id);
            }
        }
        Ok(())
    }

    fn write_part(&mut self, reference: Node<'a>, depth: usize, out: &mut String) -> Result<(), TooLarge> {
        let element = self.resolve(reference)?;
        self.write(element, depth + 1, out)
    }

    fn write_set(&mut self, set: Node<'a>, operator: &str, depth: usize, out: &mut String) -> Result<(), TooLarge> {
        let (opening, closing) = if depth > 0 { ("(", ")") } else { ("", "") };
        out.push_str(opening);
        for (index, member) in values(set.get("expandedlicensing_member")).enumerate() {
            if index > 0 {
                out.push_str(operator);
            }
            self.write_part(member, depth, out)?;
        }
        out.push_str(closing);
        Ok(())
    }

    /// Once the budget is overdrawn it stays empty, so that no later package repeats the work.
    fn spend(&mut self, cost: usize) -> Result<(), TooLarge> {
        self.budget = self.budget.saturating_sub(cost);
        if self.budget == 0 { Err(TooLarge) } else { Ok(()) }
    }
}

fn is_own_license(element: Node<'_>) -> bool {
    matches!(type_of(element), "simplelicensing_SimpleLicensingText" | "expandedlicensing_CustomLicense")
}

/// What an expression calls a licence, if the end of its URI tells.
fn short_id(element: Node<'_>) -> Option<&str> {
    let uri = id_of(element)?;
    let last = uri.rsplit(['/', '#', ':']).next()?;
    match last.trim_start_matches("expandedlicensing_") {
        "NoAssertionLicense" | "NoAssertionElement" | "NoAssertion" | "NOASSERTION" => return Some("NOASSERTION"),
        "NoneLicense" | "NoneElement" | "None" | "NONE" => return Some("NONE"),
        _ => {}
    }
    let is_listed = uri.starts_with("https://spdx.org/licenses/") || uri.starts_with("http://spdx.org/licenses/");
    let is_custom = last.starts_with("LicenseRef-") || last.starts_with("AdditionRef-");
    let is_id = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.+".contains(&byte));
    (is_id && (is_listed || is_custom || type_of(element).starts_with("expandedlicensing_Listed"))).then_some(last)
}
