//! The scanners of packages, in their own formats and in SARIF.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, fixtures};

const GRYPE: &str = r#"{"matches":[{"vulnerability":{"id":"GHSA-2222-3333-4444","dataSource":"https://example.org/1",
"severity":"Critical","description":"A flaw","fix":{"versions":["1.0.1"],"state":"fixed"}},"relatedVulnerabilities":[{"id":"CVE-2030-0001"}],
"artifact":{"name":"padder","version":"1.0.0","purl":"pkg:npm/padder@1.0.0","locations":[{"path":"package-lock.json"}]}}],
"ignoredMatches":[{"vulnerability":{"id":"ALAS-2030-1","severity":"Negligible","fix":{"versions":[],"state":"wont-fix"}},
"relatedVulnerabilities":[{"id":"CVE-2030-0002"},{"id":"CVE-2030-0003"}],"artifact":{"name":"router"}}],
"source":{"type":"directory","target":"."},"descriptor":{"name":"grype","db":{"error":null},"timestamp":"2026-06-01T00:00:00Z"}}"#;
const PNPM: &str = r#"{"advisories":{"7":{"findings":[{"version":"1.0.0"}],"title":"A flaw","module_name":"@shop/padder",
"patched_versions":">=1.0.1 <2.0.0 || >=2.0.3","severity":"moderate","cves":["CVE-2030-0001"],"url":"https://example.org/GHSA-2222-3333-4444"},
"8":{"findings":[{"version":"1.0.0"},{"version":"1.1.0"}],"module_name":"router","patched_versions":"<0.0.0","severity":"info"}},
"metadata":{"vulnerabilities":{"info":2,"moderate":1}}}"#;
const PIP: &str = r#"{"dependencies":[{"name":"padder","version":"1.0+shop","vulns":[{"id":"PYSEC-2030-1","fix_versions":["1.1"],
"aliases":["CVE-2030-0001"],"description":"A flaw"}]}],"fixes":[]}"#;
const GITLAB: &str = r#"{"version":"15.0.7","vulnerabilities":[{"name":"A flaw","severity":"High","solution":"Upgrade to versions 1.0.1, 2.0.3 or above.",
"location":{"file":"yarn.lock","dependency":{"package":{"name":"padder"},"version":"1.0.0"}},"identifiers":[
{"type":"gemnasium","value":"5e1f","url":"https://example.org/1"},{"type":"cve","value":"CVE-2030-0001"},{"type":"cwe","value":"400"}]},
{"severity":"Unknown","description":"BODYTEXT","location":{"file":"a.py","start_line":3,"end_line":4,"dependency":{"package":{}}},
"identifiers":[{"type":"bandit_test_id","value":"B602"}]}],
"scan":{"scanner":{"name":"Gemnasium"},"end_time":"2026-06-01T00:00:00","messages":[],"status":"success"}}"#;

fn made(name: &str) -> String {
    fs::read_to_string(fixtures().join("package-scans").join(name)).unwrap()
}

fn holding(report: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("scan.json", report);
    scratch
}

#[track_caller]
fn entry(report: &str) -> Value {
    holding(report).run("evidence facts scan.json").exits(0).json()["entries"][0].take()
}

/// For each finding, the values of these keys.
#[track_caller]
fn rows(report: &str, keys: &str) -> Value {
    let entry = entry(report);
    let row = |item: &Value| keys.split(' ').map(|key| item[key].clone()).collect::<Value>();
    entry["findings"]["items"].as_array().unwrap().iter().map(row).collect()
}

/// An empty value removes the key.
#[track_caller]
fn edited(report: &str, pointer: &str, value: &str) -> String {
    holding(report).edit("scan.json", pointer, serde_json::from_str(value).ok()).read("scan.json")
}

#[test]
fn trivy_has_four_sorts_of_finding() {
    assert_eq!(
        rows(&made("trivy.json"), "rule severity path line package"),
        json!([
            ["DS-0002", "high", "Dockerfile", 3, null],
            ["DS-0026", "low", "Dockerfile", null, null],
            ["shop-ticket", "critical", "notes.cfg", 1, null],
            ["router:GPL-3.0-only", "high", "package-lock.json", null, null]
        ])
    );
    assert_eq!(
        rows(&made("trivy-image.json"), "path purl aliases description helpUri")[0],
        json!([
            "shop",
            "pkg:apk/alpine/padder@1.0.0",
            ["DSA-1-1"],
            "A flaw in padder",
            "https://example.org/CVE-2030-0001"
        ])
    );
    let first_schema =
        r#"[{"Target":"a","Vulnerabilities":null},{"Target":"b","Vulnerabilities":[{"Severity":"LOW"}]}]"#;
    assert_eq!(rows(first_schema, "path severity"), json!([["b", "low"]]));
}

#[test]
fn what_trivy_has_passed_or_ignored_does_not_count() {
    let report = r#"{"SchemaVersion":2,"Results":[{"Target":"a","Misconfigurations":[{"ID":"A","Severity":"HIGH","Status":"PASS"},
    {"ID":"B","Severity":"HIGH","Status":"EXCEPTION"}],"ExperimentalModifiedFindings":[
    {"Type":"vulnerability","Status":"ignored","Finding":{"VulnerabilityID":"C","Severity":"HIGH"}}]}]}"#;
    assert_eq!(rows(report, "rule suppressed"), json!([["B", true], ["C", true]]));
    assert_eq!(entry(report)["status"], "pass");
    assert_eq!(entry(&report.replace("ignored", "under_investigation"))["status"], "fail");
}

#[test]
fn a_scanner_and_its_sarif_agree() {
    for (tool, keys) in [("trivy-image", " fixedIn"), ("osv-scanner", ""), ("cargo-audit", "")] {
        let [own, sarif] = ["json", "sarif"].map(|ending| {
            let report = made(&format!("{tool}.{ending}"));
            let rows = rows(&report, &format!("tool rule severity package packageVersion{keys}"));
            // OSV-Scanner's SARIF repeats a result for each record of its vulnerability.
            let rows: std::collections::BTreeSet<_> = rows.as_array().unwrap().iter().map(Value::to_string).collect();
            (entry(&report)["status"].take(), rows)
        });
        assert!(!own.1.is_empty());
        assert_eq!(own, sarif, "{tool}");
    }
}

#[test]
fn each_format_gives_its_packages_and_fixes() {
    let (cve, ghsa, fixes) = ("CVE-2030-0001", "GHSA-2222-3333-4444", ["1.0.1", "2.0.3"]);
    let read = |report: &str| rows(report, "rule severity aliases purl fixedIn");
    assert_eq!(
        read(GRYPE),
        json!([[ghsa, "critical", [cve], "pkg:npm/padder@1.0.0", ["1.0.1"]], ["ALAS-2030-1", "low", [], null, []]])
    );
    assert_eq!(rows(GRYPE, "suppressed"), json!([[false], [true]]));
    assert_eq!(
        read(&made("osv-scanner.json")),
        json!([
            [cve, "critical", ["OSV-2030-1", ghsa], "pkg:npm/padder@1.0.0", ["1.0.1"]],
            ["GHSA-5555-6666-7777", "medium", [], "pkg:npm/router@2.1.3", []]
        ])
    );
    assert_eq!(
        read(&made("npm-audit.json")),
        json!([[ghsa, "high", [], "pkg:npm/padder", []], [ghsa, "high", [], "pkg:npm/router", ["2.1.4"]]])
    );
    assert_eq!(
        read(PNPM),
        json!([[ghsa, "medium", [cve], "pkg:npm/%40shop/padder@1.0.0", fixes], ["8", "low", [], "pkg:npm/router", []]])
    );
    let pip = json!([["PYSEC-2030-1", "high", [cve], "pkg:pypi/padder@1.0%2Bshop", ["1.1"]]]);
    assert_eq!(read(PIP), pip);
    assert_eq!(read(&holding(PIP).json("scan.json")["dependencies"].to_string()), pip);
    assert_eq!(
        read(&made("cargo-audit.json")),
        json!([["RUSTSEC-2030-0001", "medium", [cve], "pkg:cargo/padder@1.0.0", fixes]])
    );
    assert_eq!(read(GITLAB), json!([[cve, "high", ["5e1f"], null, fixes], ["B602", "low", null, null, null]]));
    assert!(!entry(GITLAB).to_string().contains("BODYTEXT"));
}

#[test]
fn a_vector_gives_the_rating_and_without_one_it_is_high() {
    let v4 = "\"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N\"";
    for (vector, severity) in [(v4, "critical"), ("null", "high"), ("\"CVSS:4.0/AV:N\"", "high")] {
        let report = edited(&made("cargo-audit.json"), "/vulnerabilities/list/0/advisory/cvss", vector);
        assert_eq!(rows(&report, "severity"), json!([[severity]]));
    }
    let ungrouped = edited(&made("osv-scanner.json"), "/results/0/packages/0/groups", "");
    assert_eq!(rows(&ungrouped, "severity"), json!([["critical"], ["high"], ["medium"]]));
}

#[test]
fn what_osv_scanner_was_told_to_forbid_fails() {
    let report = r#"{"results":[{"source":{"path":"a"},"packages":[{"package":{"deprecated":true},"license_violations":["MIT"]}]}],
    "experimental_generic_findings":[{"Adv":{"ID":{"Reference":"weak"}}}]}"#;
    assert_eq!(rows(report, "rule"), json!([["license-violation"], ["deprecated"], ["weak"]]));
    assert_eq!(entry(report)["status"], "fail");
}

#[test]
fn a_waiver_of_one_npm_advisory_does_not_lift_another() {
    let scratch = holding(&made("npm-audit.json"));
    let waiver =
        "[[waiver]]\nfinding = \"GHSA-2222-3333-4444\"\nreason = \"It is never called.\"\nexpires = 2026-12-31\n";
    scratch.write("p.toml", waiver);
    let check = || scratch.run("evidence check scan.json --policy p.toml --now 2026-12-01");
    check().exits(0);
    let via =
        ["GHSA-2222-3333-4444", "GHSA-5555-6666-7777"].map(|id| json!({"url": format!("https://example.org/{id}")}));
    scratch.set("scan.json", "/vulnerabilities/padder/via", json!(via));
    check().exits(1);
    scratch.set("scan.json", "/vulnerabilities/padder/via", json!(["router"]));
    assert_eq!(rows(&scratch.read("scan.json"), "rule"), json!([["padder"], ["router"]]));
}

#[test]
fn a_scan_without_findings_passes() {
    for report in [
        r#"{"SchemaVersion":2,"ArtifactName":".","ArtifactType":"filesystem"}"#,
        r#"{"matches":[],"descriptor":{"name":"grype"}}"#,
        r#"{"results":[],"experimental_config":{"licenses":{}}}"#,
        r#"{"auditReportVersion":2,"vulnerabilities":{}}"#,
        r#"{"advisories":{},"metadata":{"vulnerabilities":{"high":0}}}"#,
        r#"{"dependencies":[],"fixes":[]}"#,
        r#"{"database":{},"lockfile":{"dependency-count":1},"vulnerabilities":{"found":false,"count":0,"list":[]}}"#,
        r#"{"version":"2.3","vulnerabilities":[],"remediations":[]}"#,
    ] {
        assert_eq!(entry(report)["kind"], "findings", "{report}");
        holding(report).run("evidence check scan.json --strict").exits(0);
    }
}

#[test]
fn a_scan_that_failed_or_lost_findings_is_blocked() {
    for report in [
        made("npm-audit-failed.json"),
        edited(&made("npm-audit.json"), "/vulnerabilities", "{}"),
        edited(&made("cargo-audit.json"), "/vulnerabilities/list", "[]"),
        edited(GRYPE, "/descriptor/db/error", "{}"),
        edited(&edited(GITLAB, "/scan/status", "\"failure\""), "/vulnerabilities", ""),
        edited(GITLAB, "/scan/messages", r#"[{"level":"fatal"}]"#),
    ] {
        assert_eq!(entry(&report)["status"], "blocked", "{report}");
    }
}

#[test]
fn what_a_scanner_left_out_is_shown() {
    for report in [
        r#"{"dependencies":[{"name":"shop","skip_reason":"BODYTEXT"}],"fixes":[]}"#,
        r#"{"advisories":{},"metadata":{"vulnerabilities":{"high":1}}}"#,
        r#"{"version":"15.0.7","vulnerabilities":[],"scan":{"scanner":{},"messages":[{"level":"warn","value":"BODYTEXT"}]}}"#,
    ] {
        let run = holding(report).run("evidence check scan.json --json").exits(0).says("scan-incomplete");
        assert!(!run.out.contains("BODYTEXT"));
    }
}

#[test]
fn a_wrong_type_or_a_cut_is_an_error() {
    let [trivy, osv, npm, cargo] =
        ["trivy", "osv-scanner", "npm-audit", "cargo-audit"].map(|tool| made(&format!("{tool}.json")));
    let places: [(&str, &[&str]); 8] = [
        (
            &trivy,
            &[
                "/SchemaVersion",
                "/Results",
                "/Results/0/Target",
                "/Results/1/Secrets/0",
                "/Results/1/Secrets/0/Severity",
            ],
        ),
        (GRYPE, &["/matches", "/matches/0/vulnerability/severity"]),
        (&osv, &["/results", "/results/0/packages", "/results/0/packages/0/groups/0/max_severity"]),
        (&npm, &["/auditReportVersion", "/vulnerabilities", "/vulnerabilities/padder"]),
        (PNPM, &["/advisories", "/advisories/7/severity"]),
        (PIP, &["/dependencies", "/dependencies/0/vulns"]),
        (&cargo, &["/vulnerabilities", "/vulnerabilities/list/0"]),
        (GITLAB, &["/vulnerabilities", "/scan", "/scan/messages"]),
    ];
    for (report, pointers) in places {
        let cut = report.trim_end().strip_suffix('}').unwrap().to_owned();
        for broken in pointers.iter().map(|pointer| edited(report, pointer, "true")).chain([cut]) {
            holding(&broken).run("evidence check scan.json --json").exits(1).says("entry-content-invalid");
        }
    }
}

#[test]
fn a_scan_has_its_own_date() {
    for report in [&made("trivy-image.json"), GRYPE, GITLAB] {
        let scratch = holding(report);
        scratch.write("p.toml", "[require]\nmax-report-age = \"30d\"\n");
        let run = scratch.run("evidence check scan.json --json --now 2026-12-01 --policy p.toml");
        run.exits(1).says("policy-too-old").says("2026-06-01T00:00:00");
    }
}

#[test]
fn sarif_has_the_package_where_its_scanner_puts_it() {
    let read = |tool: &str, rule: Value, message: &str, logical: &str| {
        let place = json!({"logicalLocations": [{"fullyQualifiedName": logical}]});
        let result = json!({"ruleId": rule["id"], "message": {"text": message}, "locations": [place]});
        let run = json!({"tool": {"driver": {"name": tool, "rules": [rule]}}, "results": [result]});
        rows(&json!({"version": "2.1.0", "runs": [run]}).to_string(), "package packageVersion purl fixedIn")[0].take()
    };
    let rule = json!({"id": "CVE-2030-0001-left-pad", "properties": {"purls": ["pkg:npm/left-pad@1.0"]},
        "help": {"text": "Package: left-pad\nVersion: 1.0\nFix Version: 1.1,2.1\nType: npm"}});
    let grype = |version| {
        let message = format!("A high vulnerability in npm package: left-pad, version {version} was found at: /a");
        read("grype", rule.clone(), &message, "")
    };
    assert_eq!(grype("1.0"), json!(["left-pad", "1.0", "pkg:npm/left-pad@1.0", ["1.1", "2.1"]]));
    assert_eq!(grype("2.0"), json!(["left-pad", "2.0", "pkg:npm/left-pad@2.0", null]));
    assert_eq!(read("x", rule.clone(), "m", ""), json!(["left-pad", "1.0", "pkg:npm/left-pad@1.0", null]));
    assert_eq!(read("grype", json!({"id": rule["id"]}), "m", ""), json!(["left-pad", null, null, null]));
    let snyk = "This file introduces a vulnerable @a/b package with a high severity vulnerability.";
    assert_eq!(read("Snyk", json!({"id": "SNYK-JS-B-1"}), snyk, "@a/b@1.0"), json!(["@a/b", "1.0", null, null]));
    let purl = "pkg:npm/%40a/b@1.0%2B1";
    assert_eq!(
        read("dependency-check", json!({"id": "CVE-2030-0001"}), "m", purl),
        json!(["@a/b", "1.0+1", purl, null])
    );
    let quoted = "Package: a\nInstalled Version: 1\nVulnerability CVE-2030-0001\nFixed Version: \n";
    assert_eq!(read("linter", json!({"id": rule["id"]}), quoted, ""), json!([null, null, null, null]));
}
