use std::path::Path;

use serde_json::json;

use super::*;
use crate::model::items::Rating;
use crate::model::review::*;
use crate::model::{Case, Code, Excuses, Ledger, Status, Waived, Waiver};
use crate::util::digest::Digest;
use crate::util::pattern::Pattern;

fn token() -> String {
    format!("ghp_{}", "Zq7Xw2Lk9Rb4".repeat(3))
}

#[test]
fn a_value_with_a_secret_is_withheld_whole() {
    let split = token().replace("ghp_", "gh\u{200b}p_");
    for value in [&token(), &split, "TOKEN=\n1", "/home/kim", r"in C:\Users\kim now", r"c:\users\kim", "db.internal"] {
        assert_eq!(mask_value(value), MASK, "{value}");
    }
    for value in ["", "docs/home/page", "a/b TOKEN=", "Users", "日本語"] {
        assert_eq!(mask_value(value), value);
    }
}

#[test]
fn what_moves_or_hides_text_is_spelled_out() {
    for c in ['\0', '\n', '\x1b', '\x7f', '\u{9b}', '\u{61c}', '\u{202e}', '\u{2066}', '\u{feff}', '\u{e0041}'] {
        assert_eq!(mask_value(&format!("é{c}b")), format!("é<U+{:04X}>b", u32::from(c)));
    }
}

#[test]
fn a_long_value_is_masked_before_it_is_cut() {
    assert_eq!(quote(&"é".repeat(160)), format!("`{}`", "é".repeat(160)));
    assert_eq!(quote(&"é".repeat(161)), format!("`{}…`", "é".repeat(160)));
    assert_eq!(quote(&format!("{} {}", "x".repeat(150), token())), "`[masked]`");
    assert_eq!(*Clean::new("x".repeat(4096)), "x".repeat(4096));
    assert_eq!(*Clean::new("x".repeat(4097)), "x".repeat(4096) + "…");
}

#[test]
fn a_sentence_keeps_all_but_its_secrets() {
    let token = token();
    let text = format!("{token} and /home/kim/{token}/x, then\tdb.local");
    assert_eq!(*Clean::sentence(text), "[masked] and [masked] then<U+0009>[masked]");
}

#[test]
fn a_typed_path_loses_only_its_home() {
    for (typed, shown) in [("/home/kim/work/a.json", "~/work/a.json"), ("dist/a", "dist/a"), ("/home/kim", MASK)] {
        assert_eq!(Clean::typed_path(Path::new(typed)).reopen(), shown);
    }
    assert_eq!(*Clean::typed_name(Path::new("/home/kim/list.sig")), "list.sig");
}

#[test]
fn no_field_of_a_verdict_keeps_a_secret() {
    let place = || Place {
        pointer: Some(token()),
        snippet: Some(Snippet { before: token(), marked: token(), after: token() }.into()),
        ..Place::file(token())
    };
    let finding = Finding::new(Code::Schema, token()).at(place()).against(place()).for_entry(token()).help(token());
    let entry = |id: &str, path: &str| Entry { codes: vec![token()], ..Entry::unread(id, path, token().into()) };
    let object = || Map::from_iter([(token(), json!([{"key": token()}]))]);
    let secret = || Some(token());
    let mut ledger = Ledger::default();
    ledger.also_done(token());
    ledger.skipped(token());
    let outcome = Outcome {
        entries: vec![entry(&token(), &token()), entry(&token(), "path"), entry("id", &token())],
        control_files: vec![FileDigest { path: token(), sha256: Digest::sha256(b""), bytes: 0 }],
        release: ReleaseInfo {
            name: secret(),
            format_version: secret(),
            project: secret(),
            version: secret(),
            previous_version: secret(),
            commit: secret(),
            tag: secret(),
            status: Some(Status::Pass),
            ..ReleaseInfo::default()
        },
        details: object(),
        signature: SignatureCheck::Verified {
            signers: vec![SignerInfo {
                scheme: "ssh",
                id: token(),
                is_key: true,
                name: Some(token()),
                signed_at: None,
                repository: Some(token()),
                git_ref: Some(token()),
                commit: Some(token()),
            }],
        },
        facts: vec![("fact", token())],
        tables: vec![Table { title: "", header: &[], rows: vec![vec![token()]] }],
        review: Review {
            gates: vec![Gate {
                judged: None,
                files: None,
                rule: String::new(),
                scope: Some(token()),
                limit: json!([token()]),
                value: json!(token()),
                ok: true,
            }],
            overview: Overview { coverage: vec![(token(), Default::default())], ..Overview::default() },
            changes: Some(Changes {
                lists: vec![ChangeList {
                    area: "",
                    key: "",
                    label: "",
                    is_worse: true,
                    count: 1,
                    items: vec![(token(), json!(token()))],
                }],
            }),
            patch: Some(Patch {
                files: vec![PatchFile {
                    path: token(),
                    group: FileGroup::Other,
                    lines: Default::default(),
                    uncovered: Vec::new(),
                    is_breached: false,
                }],
                ..Patch::default()
            }),
            baseline_date: None,
            marks: [
                Marked::Test(token()),
                Marked::Finding(MarkedFinding {
                    tool: token(),
                    rule: token(),
                    rating: Rating::Low,
                    description: Some(token()),
                    link: Some(token()),
                    is_new: true,
                }),
            ]
            .map(|about| Mark {
                about,
                path: token(),
                line: None,
                message: None,
                entry: token(),
                report: token(),
                is_error: true,
            })
            .into(),
            marks_left_out: 0,
            shipped: vec![Shipped { name: token(), sha256: Digest::sha256(b"") }],
        },
        headline: secret(),
        inputs: object(),
        ..Outcome::default()
    };
    let (waived, path) = (Waived::Test(Pattern::new(&token())), Some(Pattern::new(&token())));
    let expires = Default::default();
    let waiver = Waiver {
        waived,
        rule: None,
        entry: secret(),
        path,
        reason: token(),
        expires: Some(expires),
        is_shared: false,
        scope: None,
    };
    let case = Case { ledger, ..Case::of(outcome, Finding { detail: secret().map(Box::from), ..finding }) };
    let report = Clean::new(Verdict::settle(case, &Excuses { waivers: vec![waiver], ..Excuses::default() }));
    assert!(!format!("{report:?}").contains("Zq7X"), "{report:#?}");
    let names: Vec<_> = report.entries.iter().map(|entry| (entry.id.as_str(), entry.path.as_str())).collect();
    assert_eq!(names, [(MASK, MASK), (MASK, "path"), ("id", MASK)]);
}
