//! The checker of own rules, and what it lets through.

use crate::expression::{Answer, Evaluator, Expression};
use crate::facts::view::{Each, Subject};

const DOCUMENT: &str = r#"{"a": [1, 2.5, "PRIVATE", null, {"PRIVATE": true}], "b": {"c": "PRIVATE("}, "n": 918273645}"#;

/// Whatever is accepted gives the same answer twice, and no error has a value of the document.
pub fn rule(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    for each in [Each::Document, Each::Finding, Each::Sbom, Each::Once] {
        let Ok(expression) = Expression::compile(text, each) else { continue };
        let subject = if each == Each::Document { Subject::Document(Some(DOCUMENT)) } else { Subject::blank(each) };
        let [first, second] = [(); 2].map(|()| Evaluator::new(None, &expression, Default::default()).answer(subject));
        assert_eq!(first, second);
        if let Answer::Error { why, .. } = first {
            assert!(["PRIVATE", "918273645"].iter().all(|value| text.contains(value) || !why.contains(value)), "{why}");
        }
    }
}

pub fn seeds(parser: &str) -> Vec<Vec<u8>> {
    let seeds = [
        "document.a.all(x, has(x.PRIV) || type(x) == string) && document.b[document.b.c].matches(document.b.c)",
        "document.a.filter(x, x != null).map(x, {'k': [x, x]}).exists_one(m, size(m.k) / 2 * 1.5 > int(document.n) % 3)",
        "finding.severity in ['high'] ? versionIn(finding, '>=1,<2') : !finding.aliases.exists(a, a.split('-')[0] == 'CVE')",
        "now - timestamp(sbom.created + '2026-01-01T00:00:00Z') < duration('48h') && has(sbom.root) && now.getHours() > -1",
        "double(tests.failed) / double(baseline.tests.total + 1) <= coverage.lines.percent && string(1u).trim() != ''",
    ];
    seeds.into_iter().filter(|_| parser == "rules").map(Vec::from).collect()
}
