//! What `gitleaks --report-format json` writes. `Secret`, `Match` and `Line` quote the secret, and are never looked at.

use std::cell::OnceCell;

use super::advisories::objects;
use super::linter::fingerprint;
use super::{Collector, Found};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;
use crate::model::items::Rating;

pub const DIALECT: Dialect = Dialect {
    name: "gitleaks",
    title: "Gitleaks",
    syntax: Syntax::Json {
        markers: &[&["[].RuleID", "[].File", "[].Secret"], &["[].RuleID", "[].File", "[].Fingerprint"]],
        read,
    },
};

fn read(list: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_list("gitleaks", context);
    for leak in objects(list)? {
        let message = OnceCell::new();
        scan.add(Rating::High, false, || {
            let [rule, path, commit] = ["RuleID", "File", "Commit"].map(|key| leak.get(key).str().unwrap_or_default());
            // This is the message in Gitleaks's SARIF, so that a leak which is in both reports counts once.
            let at_commit = if commit.is_empty() { "" } else { " at commit " };
            let text = format!("{rule} has detected secret for file {path}{at_commit}{commit}.");
            Found {
                rule,
                path: path.into(),
                line: leak.get("StartLine").int(),
                end_line: leak.get("EndLine").int(),
                message: vec![Some(message.get_or_init(|| text).as_str())],
                fingerprints: Vec::from_iter(fingerprint("gitleaks", leak.get("Fingerprint"))),
                description: leak.get("Description").str(),
                ..Found::default()
            }
        });
    }
    Ok(scan.into_inspection())
}
