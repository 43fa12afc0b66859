//! Which vulnerabilities the VEX statements suppress.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::model::items::{Items, ReportFile, ScanResult, VexStatement, VexStatus};
use crate::util::time::Time;

#[derive(Default)]
pub struct Vex<'a> {
    /// By each of their ids, in upper case.
    statements: HashMap<String, Vec<&'a VexStatement>>,
    /// Many results have one rule, and each would otherwise go through all of its statements.
    answers: RefCell<HashMap<(&'a str, usize), bool>>,
}

impl<'a> Vex<'a> {
    pub fn of(reports: &[&'a ReportFile]) -> Self {
        let mut vex = Self::default();
        for file in reports {
            let statements = match &file.report.items {
                Items::Vex(statements) => statements,
                Items::Components(bom) => &bom.statements,
                _ => continue,
            };
            for statement in statements {
                for id in statement.aliases.iter().chain([&statement.vulnerability]) {
                    vex.statements.entry(id.trim().to_ascii_uppercase()).or_default().push(statement);
                }
            }
        }
        vex.statements.remove("");
        vex
    }

    pub fn suppresses(&self, result: &'a ScanResult) -> bool {
        if self.statements.is_empty() {
            return false;
        }
        let aliases = result.about.aliases.as_ptr().addr();
        *self.answers.borrow_mut().entry((&result.rule, aliases)).or_insert_with(|| self.all_say_not_affected(result))
    }

    /// The latest statement for every product must say so.
    fn all_say_not_affected(&self, result: &ScanResult) -> bool {
        let mut latest: HashMap<&str, (Time, bool)> = HashMap::new();
        let statements = result.ids().filter_map(|id| self.statements.get(&id.to_ascii_uppercase())).flatten();
        for statement in statements {
            let is_affected = !matches!(statement.status, VexStatus::NotAffected | VexStatus::Fixed);
            // A statement without a date may be the latest, so it counts as that if it is the worse one.
            let time = statement.time.unwrap_or(if is_affected { Time::MAX_UTC } else { Time::MIN_UTC });
            let no_product = statement.products.is_empty().then_some("");
            for product in statement.products.iter().map(String::as_str).chain(no_product) {
                let known = latest.entry(product).or_insert((time, is_affected));
                // In a tie, `true` is the greater, so affected wins.
                *known = (*known).max((time, is_affected));
            }
        }
        !latest.is_empty() && latest.values().all(|(_, is_affected)| !is_affected)
    }
}
