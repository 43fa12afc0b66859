//! SPDX licence expressions.

use std::collections::BTreeSet;

use spdx::expression::{ExprNode, Operator};
use spdx::{Expression, ParseMode};

use crate::model::items::License;

/// The crate's guesses at what a name means are left off, since they take `GPL` for `GPL-2.0`.
const MODE: ParseMode = ParseMode {
    allow_slash_as_or_operator: true,
    allow_imprecise_license_names: false,
    allow_postfix_plus_on_gpl: true,
    allow_deprecated: true,
    allow_unknown: true,
};

/// One licence in an expression, or a whole text that is not an expression.
pub struct Term {
    /// The id as it is written, and the other spellings of it.
    pub names: Vec<String>,
    /// As in `GPL-2.0-only WITH Classpath-exception-2.0`, if it has an exception.
    pub with_exception: Option<String>,
    /// Whether it is on SPDX's list.
    pub is_known: bool,
}

impl Term {
    /// Whether it is a text that seems to name more than one licence, as `BSD-3-Clause, GPL-3.0` does.
    pub fn names_several(&self) -> bool {
        let Some(text) = self.names.first() else { return false };
        let ids = text.split([' ', ',', ';', '/', '(', ')']).filter(|word| spdx::license_id(word).is_some());
        text.contains(" AND ") || ids.collect::<BTreeSet<_>>().len() > 1
    }
}

pub fn written(license: &License) -> &str {
    let (License::Expression(text) | License::Text(text)) = license;
    text
}

/// A package's texts count only if it has no id.
pub fn applicable<'a>(licenses: &BTreeSet<&'a License>) -> impl Iterator<Item = &'a License> {
    let has_id = licenses.iter().any(|license| matches!(license, License::Expression(_)));
    licenses.iter().copied().filter(move |license| !has_id || matches!(license, License::Expression(_)))
}

/// Whether a licence will do, where `will_do` says that of each term. For `OR` one side must do, and for `AND` both.
pub fn satisfies(license: &License, mut will_do: impl FnMut(&Term) -> bool) -> bool {
    let text = written(license);
    let parsed = if matches!(license, License::Expression(_)) { Expression::parse_mode(text, MODE).ok() } else { None };
    let Some(expression) = parsed else {
        return will_do(&Term { names: vec![text.to_owned()], with_exception: None, is_known: false });
    };
    // The nodes are in postfix order.
    let mut answers = Vec::new();
    for node in expression.iter() {
        let answer = match node {
            ExprNode::Req(requirement) => {
                let id = text.get(requirement.span.start as usize..requirement.span.end as usize).unwrap_or(text);
                will_do(&term(id, &requirement.req))
            }
            ExprNode::Op(operator) => {
                let (right, left) = (answers.pop() == Some(true), answers.pop() == Some(true));
                if *operator == Operator::And { left && right } else { left || right }
            }
        };
        answers.push(answer);
    }
    answers == [true]
}

/// The ids in an expression, without exceptions.
pub fn ids(license: &License) -> Vec<String> {
    let mut ids = Vec::new();
    if matches!(license, License::Expression(_)) {
        satisfies(license, |term| {
            ids.extend(term.names.first().cloned());
            true
        });
    }
    ids
}

/// SPDX has renamed `GPL-2.0` to `GPL-2.0-only`, and `GPL-2.0+` to `GPL-2.0-or-later`. Reports and policies use both.
fn term(id: &str, requirement: &spdx::LicenseReq) -> Term {
    let mut names = vec![id.to_owned()];
    if let Some(known) = requirement.license.id() {
        names.push(requirement.license.to_string());
        if known.is_gnu() {
            match (known.name.strip_suffix("-only"), known.name.strip_suffix("-or-later")) {
                (Some(base), _) => names.push(base.to_owned()),
                (_, Some(base)) => names.extend([base.to_owned(), format!("{base}+")]),
                _ => names.push(format!("{}-only", known.name)),
            }
        }
    }
    let with_exception = requirement.addition.as_ref().map(|exception| format!("{id} WITH {exception}"));
    Term { names, with_exception, is_known: requirement.license.id().is_some() }
}
