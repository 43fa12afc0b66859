//! `verify-artifact` on the files of many publishers: scopes, `ignore`, the caller's own list, and what is attested.

use serde_json::{Value, json};

use crate::keyless::attest;
use crate::reports::*;
use crate::support::*;
use crate::waivers::waiver;

const MISSING: &[&str] = &["policy-evidence-missing"];
const NOT_COVERED: &[&str] = &["artifact-not-covered"];
const BOM: &str = "https://cyclonedx.org/bom";
const NO_AGPL: &str = "components.deny-licenses = ['AGPL*']\n";

fn scope(name: &str, seeds: &[u8], more: &str) -> String {
    let keys: String = seeds.iter().map(|seed| format!("[[scope.trust]]\nkey = 'key-{seed}.pub'\n")).collect();
    format!("\n[[scope]]\nname = '{name}'\npaths = ['{name}/*']\n{more}\n{keys}")
}

fn line(path: &str) -> String {
    format!("{}  {}\n", sha256(path.as_bytes()), path.trim_start_matches("d/"))
}

impl Scratch {
    /// Each file holds its own path.
    fn signed_by(&self, path: &str, seed: u8) -> &Self {
        self.write(path, path).write(&format!("{path}.sig"), self.ssh_signature(path.as_bytes(), seed))
    }

    /// `gate-SEED.pub` attests each report about the file.
    fn attested_by(&self, path: &str, seed: u8, reports: &[(&str, &str)]) -> &Self {
        let name = path.rsplit('/').next().unwrap();
        let one = |(kind, report): &(&str, &str)| {
            let predicate = serde_json::from_str(report).unwrap_or_else(|_| json!({"Data": report}));
            attest(self, seed, (name, path.as_bytes()), kind, predicate) + "\n"
        };
        self.write(path, path).write(&format!("{path}.intoto.jsonl"), reports.iter().map(one).collect::<String>())
    }

    fn admit(&self, arguments: &str, policy: &str) -> Run {
        self.write("p.toml", policy).artifact(&format!("--policy p.toml {arguments}"))
    }
}

impl Run {
    /// The rows that are not admitted, each as its path and its codes.
    #[track_caller]
    fn refuses(self, expected: &[&str]) -> Self {
        let report = self.json();
        let refused = report["artifacts"].as_array().unwrap().iter().filter(|row| row["ok"] == false);
        let shown = |row: &Value| format!("{} {}", row["path"], row["codes"]).replace(['"', '[', ']'], "");
        assert_eq!(refused.map(shown).collect::<Vec<_>>(), expected, "{report:#}");
        self.exits((!expected.is_empty()).into())
    }
}

#[test]
fn a_signer_counts_only_for_the_files_of_its_scope() {
    let scratch = Scratch::new();
    let policy =
        format!("[[trust]]\nkey = 'key-3.pub'{}{}{}", scope("a", &[1], ""), scope("b", &[2], ""), scope("c", &[], ""));
    let own = [("d/a/x", 1), ("d/b/x", 2), ("d/c/x", 3), ("d/x", 3)];
    for (path, seed) in own {
        scratch.signed_by(path, seed);
    }
    let report = scratch.admit("d --strict", &policy).refuses(&[]).json();
    assert_eq!(
        report["artifacts"].as_array().unwrap().iter().map(|row| row["scope"].clone()).collect::<Value>(),
        json!([null, "a", "b", "c"])
    );
    for (path, seed) in own {
        for other in (1..=3).filter(|other| *other != seed) {
            scratch.signed_by(path, other).admit("d", &policy).refuses(&[&format!("{path} signature-untrusted-key")]);
        }
        scratch.signed_by(path, seed);
    }
    scratch.signed_by("d/a/x", 4).admit("d --trust key-4.pub", &policy).refuses(&["d/a/x signature-untrusted-key"]);
    scratch.admit("d --scope b", &policy).refuses(&[]).says("the scope `a`, which --scope leaves out");
}

#[test]
fn one_list_above_two_scopes_counts_only_for_its_signers_files() {
    let scratch = Scratch::new();
    let list = line("d/a/x") + &line("d/b/x");
    scratch.write("d/a/x", "d/a/x").write("d/b/x", "d/b/x").write("d/SHA256SUMS", &list).ssh_signature(b"", 2);
    scratch.write("d/SHA256SUMS.sig", scratch.ssh_signature(list.as_bytes(), 1));
    scratch.admit("d", &(scope("a", &[1], "") + &scope("b", &[2], ""))).refuses(&["d/b/x signature-untrusted-key"]);
}

#[test]
fn thresholds_add_up_and_revocations_hold_everywhere() {
    let scratch = Scratch::new();
    scratch.signed_by("d/a/x", 1).signed_by("d/b/x", 1).write("d/a/x.asc", scratch.ssh_signature(b"d/a/x", 2));
    let policy = |a, b| scope("a", &[1, 2], a) + &scope("b", &[1, 2], b);
    let too_few = ["d/b/x signature-threshold-not-met"];
    scratch.admit("d", &policy("require.signers = 2", "")).refuses(&[]);
    scratch.admit("d", &policy("", "require.signers = 2")).refuses(&too_few);
    scratch.admit("d --threshold 2", &policy("", "require.signers = 1")).refuses(&too_few);
    scratch.admit("d", &format!("require.signers = 2{}", policy("", "require.signers = 1"))).refuses(&too_few);
    for table in ["[[trust]]", "[[scope]]\nname = 'c'\npaths = ['c']\n[[scope.trust]]"] {
        let revoked = format!("{}{table}\nkey = 'key-1.pub'\nrevoked = true", policy("", ""));
        scratch.admit("d", &revoked).refuses(&["d/b/x signature-key-revoked"]);
    }
}

#[test]
fn the_signers_of_scopes_vouch_for_no_bundle() {
    let scratch = Scratch::new();
    scratch
        .release("b", "0.5.0", "")
        .write("p.toml", "[[scope]]\nname = 'a'\npaths = ['*']\n[[scope.trust]]\nkey = 'key-1.pub'");
    scratch.verify("b --policy p.toml").codes(&["option-not-applicable"]).says("the signers of the policy's scopes");
    scratch.run("evidence verify-artifact b --policy p.toml --allow-unsigned").exits(2);
}

#[test]
fn an_ignored_file_needs_no_chain_unless_a_trusted_list_names_it() {
    let scratch = Scratch::new();
    scratch.signed_by("d/x", 1).write("d/README", "d/README").write("d/docs/.env", "");
    std::os::unix::fs::symlink("x", scratch.path("d/docs/link")).unwrap();
    let (trust, policy) = ("d --trust key-1.pub", "ignore = ['docs']");
    scratch.admit(trust, policy).refuses(&["d/README artifact-not-covered"]);
    let ignoring = format!("{trust} --ignore READ*");
    scratch.admit(&ignoring, policy).refuses(&[]).says("the ignored files: `d/README`");
    scratch.admit(&format!("{trust} --ignore *"), policy).codes(NOT_COVERED);
    scratch.admit("d/README --trust key-1.pub --ignore d/README", "").exits(1);

    let list = line("d/README");
    scratch.write("d/SHA256SUMS", &list).write("d/README", "changed").admit(&ignoring, policy).refuses(&[]);
    scratch.write("d/SHA256SUMS.sig", scratch.ssh_signature(list.as_bytes(), 1));
    scratch.admit(&ignoring, policy).refuses(&["d/README hash-mismatch"]);
}

#[test]
fn the_callers_own_list_is_a_signer_in_its_scope() {
    let scratch = Scratch::new();
    scratch.write("d/old/x", "d/old/x").signed_by("d/a/x", 1).write("own.sha256", line("d/old/x") + &line("d/a/y"));
    let policy =
        scope("a", &[1], "") + &scope("old", &[], "") + "[[scope.trust]]\nchecksums = 'own.sha256'\nname = 'us'\n";
    let report = scratch.admit("d --strict", &policy).refuses(&[]).json();
    assert_eq!(report["artifacts"][1]["chain"][0]["signer"]["name"], "us");
    assert!(report["artifacts"][1]["chain"][0]["signature"].is_null());
    assert!(report["checked"].to_string().contains("the digest of 1 file, by your own list sha256:"));
    scratch.write("old/x", "d/old/x").admit("./old/x", &policy).refuses(&[]);
    scratch.admit("d", &format!("{policy}not-after = 2020-01-01")).refuses(&["d/old/x signature-key-expired"]);
    scratch.admit("d --threshold 2", &policy).exits(1);
    scratch.admit("d", &format!("{policy}role = 'build'")).exits(2).says("no meaning beside `checksums`");
    scratch.write("d/a/y", "d/a/y").write("d/old/x", "changed");
    scratch.admit("d", &policy).refuses(&["d/a/y artifact-not-covered", "d/old/x hash-mismatch"]);
    scratch
        .write("own.sha256", format!("{}  old/x\n", "0".repeat(32)))
        .admit("d", &policy)
        .exits(2)
        .says("no strong digest");
}

#[test]
fn a_file_that_a_flag_names_needs_no_chain() {
    let scratch = Scratch::new();
    scratch.write("d/x", "d/x").write("d/proof", scratch.ssh_signature(b"d/x", 1)).write("d/sub/proof", "other");
    scratch.admit("d --signature d/proof --trust key-1.pub --ignore sub", "").refuses(&[]);
    scratch.admit("d --signature d/proof --trust key-1.pub", "").exits(1).says("d/sub/proof");
}

#[test]
fn each_file_is_judged_by_what_its_own_signers_attest_about_it() {
    let scratch = Scratch::new();
    let [good, bad] = ["MIT", "AGPL-3.0-only"].map(|license| sbom(&[("a@1.0.0", license)]));
    let scopes: String =
        [("a", 1), ("b", 2)].map(|(name, seed)| scope(name, &[seed], "").replace("key-", "gate-")).concat();
    let policy = format!("{NO_AGPL}{scopes}");
    scratch.attested_by("d/a/x", 1, &[(BOM, &good)]).attested_by("d/b/x", 2, &[(BOM, &bad)]);
    scratch.admit("d", &scopes).refuses(&[]);
    let report = scratch.admit("d", &policy).refuses(&["d/b/x policy-components"]).json();
    assert_eq!(
        json!([report["artifacts"][0]["gates"][0]["ok"], report["artifacts"][1]["gates"][0]["value"]]),
        json!([true, 1])
    );
    scratch.admit("d --strict", &(policy.clone() + &item_waiver("component = 'a'"))).refuses(&[]);
    scratch.admit("d", &(policy.clone() + &waiver("policy-components", Some("d/b/x")))).refuses(&[]);
    scratch
        .admit("d", &(policy.clone() + &waiver("policy-components", Some("d/a/x"))))
        .refuses(&["d/b/x policy-components"]);
    let in_scope = |name: &str| {
        policy.replace(
            &format!("['{name}/*']"),
            &format!("['{name}/*']{}", item_waiver("component = 'a'").replace("[[", "[[scope.")),
        )
    };
    scratch.admit("d", &in_scope("b")).refuses(&[]);
    scratch.admit("d", &in_scope("a")).refuses(&["d/b/x policy-components"]);

    // The other scope's signer attests a good SBOM about it, and its own signer a good one about another file.
    let (others, of_another) = (
        scratch.attested_by("d/b/x", 1, &[(BOM, &good)]).read("d/b/x.intoto.jsonl"),
        attest(&scratch, 2, ("y", b"y"), BOM, serde_json::from_str(&good).unwrap()),
    );
    let own = scratch.attested_by("d/b/x", 2, &[("urn:built", "{}")]).read("d/b/x.intoto.jsonl");
    scratch.write("d/b/x.intoto.jsonl", format!("{own}{others}{of_another}\n"));
    scratch
        .admit("d", &(policy + &waiver("policy-evidence-missing", None)))
        .refuses(&["d/b/x policy-evidence-missing"]);
    scratch.admit("d", &format!("require.kinds = ['sbom']{scopes}")).refuses(&["d/b/x policy-kind-missing"]);
}

#[test]
fn a_reports_own_status_counts_only_under_a_gate_on_its_kind() {
    let (scratch, run) = (Scratch::new(), "d --trust gate-1.pub");
    scratch.attested_by("d/x", 1, &[("urn:scan", &sarif(&["E error a 1"])), (BOM, &sbom(&[("a@1.0.0", "MIT")]))]);
    scratch.admit(run, "").refuses(&[]);
    scratch.admit(run, NO_AGPL).refuses(&[]);
    scratch.admit(run, "findings.max.high = 1").refuses(&[]);
    scratch.admit(run, "findings.max.high = 0").refuses(&["d/x policy-findings"]);
    scratch.admit(run, "findings.max-suppressed = 0").refuses(&["d/x entry-not-passing"]);
    scratch.admit(run, "findings.max-new.high = 0").codes(&["entry-not-passing", "policy-evidence-missing"]);
}

#[test]
fn an_attested_report_that_cannot_be_read_meets_no_gate() {
    let (scratch, run) = (Scratch::new(), "d --trust gate-1.pub");
    for unread in [r#"{"some": "thing"}"#, r#"{"bomFormat": "CycloneDX", "specVersion": "1.5", "components": [1]}"#] {
        scratch.attested_by("d/x", 1, &[(BOM, &sbom(&[("a@1.0.0", "MIT")])), (BOM, unread)]);
        scratch.admit(run, "").refuses(&[]).says("what is in `d/x.intoto.jsonl`");
        scratch.admit(run, NO_AGPL).refuses(&["d/x report-not-recognised"]);
    }
}

#[test]
fn own_rules_hold_for_each_download_and_documents_once() {
    let (scratch, run) = (Scratch::new(), "d --trust gate-1.pub --trust key-1.pub");
    let rule = |each: &str, assertion: &str| {
        format!("[[rule]]\nname = 'own'\neach = '{each}'\nassert = {}\n", json!(assertion))
    };
    scratch.attested_by("d/x", 1, &[(BOM, &sbom(&[("a@1.0.0", "MIT")]))]).write("d/long.json", "[1]");
    scratch.write("d/long.json.sig", scratch.ssh_signature(b"[1]", 1));
    scratch.admit(run, &rule("entry", "!entry.path.endsWith('.json')")).refuses(&["d/long.json policy-rule"]);
    scratch.admit(run, &rule("sbom", "sbom.signed")).refuses(&["d/long.json policy-evidence-missing"]);
    scratch
        .admit(run, &rule("attestation", "attestation.signer == ''"))
        .refuses(&["d/long.json policy-evidence-missing", "d/x policy-rule"]);
    let document = |path: &str, assertion| rule("document", assertion) + &format!("path = '{path}'");
    scratch.admit(run, &document("*.json", "document == [1]")).refuses(&[]);
    scratch.admit(run, &document("*.json", "document == [2]")).refuses(&["d/long.json policy-rule"]);
    scratch.admit(run, &document("*.yaml", "true")).codes(MISSING);
    scratch.admit("d/long.json --allow-unsigned", NO_AGPL).exits(1);
}

#[test]
fn a_scope_is_not_chosen_or_missed_by_the_spelling_of_a_path() {
    let scratch = Scratch::new();
    scratch.signed_by("b/x", 1).signed_by("d/a/x", 3).write("a/.keep", "");
    let policy = format!("[[trust]]\nkey = 'key-3.pub'\n{}{}", scope("a", &[1], ""), scope("b", &[2], ""));
    scratch.signed_by("other/x", 2).admit("a/../b/x", &policy).exits(1).says("in the scope `b`");
    for target in ["d/a/x", "d/a"] {
        scratch.admit(target, &policy).exits(0).says("the scopes that have no file here: `a`, `b`");
        scratch.admit(&format!("{target} --strict"), &policy).codes(&["scope-not-matched"]);
    }
    scratch.signed_by("e/other/a/x", 3).admit("e --strict", &policy).codes(&[]);
}

#[test]
fn rules_and_requirements_see_the_download_itself() {
    let scratch = Scratch::new();
    let assertion = format!("entry.bytes == 5 && entry.sha256 == '{}' && entry.status == 'pass'", sha256(b"d/a/x"));
    for scopes in [String::new(), scope("a", &[], "")] {
        let admit = |policy: &str| scratch.admit("d --trust gate-1.pub", &format!("{policy}{scopes}"));
        scratch.attested_by("d/a/x", 1, &[(BOM, r#"{"some": "thing"}"#)]);
        admit("require.signature = true").refuses(&[]);
        scratch.attested_by("d/a/x", 1, &[("urn:review", "{}")]);
        admit(&format!("[[rule]]\nname = 'own'\neach = 'entry'\nassert = \"{assertion}\"")).refuses(&[]);
        let report = admit("require.kinds = ['sbom']").refuses(&["d/a/x policy-kind-missing"]).json();
        assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_gate_counts_the_downloads_that_breach_it_and_a_scopes_waiver_lifts_them() {
    let scratch = Scratch::new();
    for (path, licence) in [("d/a/1", "MIT"), ("d/a/2", "AGPL-3.0-only"), ("d/a/3", "MIT")] {
        scratch.attested_by(path, 1, &[(BOM, &sbom(&[("a@1.0.0", licence)]))]);
    }
    let admit = |more: &str| scratch.admit("d --trust gate-1.pub", &format!("{NO_AGPL}{}", scope("a", &[], more)));
    let report = admit("").gate("components.deny-licenses", 1, false).json();
    assert_eq!(report["gates"][0]["files"], json!({"judged": 3, "breached": 1}));
    admit(&own_waiver("code = 'policy-components'")).refuses(&[]);
}

#[test]
fn a_required_predicate_type_hides_no_report_of_another() {
    let scratch = Scratch::new();
    scratch.attested_by("d/x", 1, &[("urn:review", "{}"), (BOM, &sbom(&[("a@1.0.0", "AGPL-3.0-only")]))]);
    let run = scratch.admit("d --trust gate-1.pub --predicate-type urn:review", NO_AGPL);
    run.refuses(&["d/x policy-components"]);
}

#[test]
fn a_verdict_against_a_file_counts_in_whichever_attestation_it_stands() {
    let scratch = Scratch::new();
    let failed = json!({"verificationResult": "FAILED"});
    let verdict = attest(&scratch, 1, ("x", b"d/x"), "https://slsa.dev/verification_summary/v1", failed);
    let of_list = attest(&scratch, 1, ("SHA256SUMS", line("d/x").as_bytes()), "urn:review", json!({}));
    scratch.write("d/x", "d/x").write("d/SHA256SUMS", line("d/x")).write("d/y", "d/y");
    for name in ["d/multiple.intoto.jsonl", "d/y.intoto.jsonl"] {
        scratch.write(name, &of_list).admit("d/x --trust gate-1.pub", "").refuses(&[]);
        scratch
            .write(name, format!("{of_list}\n{verdict}"))
            .admit("d/x --trust gate-1.pub", "")
            .refuses(&["d/x attestation-not-passing"]);
        scratch.remove(name);
    }
}

#[test]
fn complete_asks_for_the_subjects_of_a_trusted_attestation() {
    let scratch = Scratch::new();
    let about = |seed: u8, name: &str| attest(&scratch, seed, (name, name.as_bytes()), "urn:review", json!({})) + "\n";
    scratch.write("d/app", "app");
    for (seed, subject, codes) in
        [(1, "dist/gone", &["entry-missing"][..]), (2, "gone", &[]), (1, "example.org/app", &[])]
    {
        scratch.write("d/multiple.intoto.jsonl", about(1, "app") + &about(seed, subject));
        scratch.admit("d --trust gate-1.pub --complete", "").codes(codes);
    }
}

#[test]
fn the_callers_own_list_begins_at_the_named_folder_and_may_pin_a_list() {
    let (scratch, policy) = (Scratch::new(), "[[trust]]\nchecksums = 'own.sha256'");
    scratch.write("d/x", "d/x").write("SHA256SUMS", "a namesake");
    for (list, codes) in [(line("d/x"), &[][..]), (line("d/x") + &line("d/gone"), &["entry-missing"])] {
        scratch.write("d/SHA256SUMS", &list).write("own.sha256", format!("{}  SHA256SUMS\n", sha256(list.as_bytes())));
        scratch.remove("SHA256SUMS").admit("d --complete", policy).codes(codes);
        scratch.write("SHA256SUMS", "a namesake").admit("d --complete", policy).codes(codes);
    }
}

#[test]
fn a_builders_provenance_is_among_a_downloads_reports() {
    let scratch = Scratch::new();
    scratch.signed_by("d/x", 1).attested_by("d/x", 1, &[("https://slsa.dev/provenance/v1", "{}")]);
    let builder = "[[trust]]\nkey = 'gate-1.pub'\nrole = 'build'\n";
    let rule = "[[rule]]\nname = 'own'\neach = 'attestation'\nassert = 'has(attestation.signer)'";
    scratch.admit("d --trust key-1.pub", &format!("{builder}{rule}")).refuses(&[]);
}

#[test]
fn a_signer_who_is_trusted_for_one_type_attests_reports_of_it() {
    let scratch = Scratch::new();
    scratch.attested_by("d/x", 1, &[(BOM, &sbom(&[("a@1.0.0", "AGPL-3.0-only")]))]);
    scratch
        .admit("d", &format!("{NO_AGPL}[[trust]]\nkey = 'gate-1.pub'\npredicate-type = '{BOM}'"))
        .refuses(&["d/x policy-components"]);
}

#[test]
fn a_required_entry_is_asked_of_the_run_and_not_of_each_download() {
    let scratch = Scratch::new();
    scratch.signed_by("d/a/x", 1).signed_by("d/a/y", 1);
    for (entry, codes) in [("x", &[][..]), ("z", &["policy-entry-missing"])] {
        scratch.admit("d", &format!("require.entries = ['d/a/{entry}']{}", scope("a", &[1], ""))).codes(codes);
    }
}

#[test]
fn a_namesake_in_the_working_folder_is_not_the_file_of_the_callers_list() {
    let (scratch, policy) = (Scratch::new(), "[[trust]]\nchecksums = 'own.sha256'");
    scratch.write("d/x", "d/x").write("gone", "d/gone").write("own.sha256", line("d/x") + &line("d/gone"));
    scratch.admit("d --complete", policy).codes(&["entry-missing"]);
}
