//! Which findings count: the vulnerabilities of CycloneDX, VEX, `only-fixable` and `severity`.

use serde_json::{Value, json};

use crate::reports::*;
use crate::support::*;

const VEX: &str = "[findings]\nvex = true\nmax = { high = 0 }\n";
const MAX: &str = "[findings]\nmax = { high = 0 }\n";

/// Each finding as `ID PURL`, and then its fix if it has one. All are high.
fn trivy(image: &str, findings: &[&str]) -> String {
    let finding = |words: &&str| {
        let words: Vec<_> = words.split(' ').collect();
        let (name, version) = words[1].split('?').next().unwrap().rsplit('/').next().unwrap().split_once('@').unwrap();
        json!({"VulnerabilityID": words[0], "PkgName": name, "InstalledVersion": version, "PkgIdentifier": {"PURL": words[1]},
            "FixedVersion": words.get(2), "Severity": "HIGH"})
    };
    let results = json!([{"Target": "lock", "Vulnerabilities": findings.iter().map(finding).collect::<Value>()}]);
    json!({"SchemaVersion": 2, "ArtifactName": image, "ArtifactType": "container_image", "Results": results})
        .to_string()
}

/// Each statement about CVE-1 as `STATUS DAY PRODUCT SUBCOMPONENT...`.
fn openvex(statements: &[&str]) -> String {
    let statement = |words: &&str| {
        let words: Vec<_> = words.split(' ').collect();
        let parts: Value = words.iter().skip(3).map(|part| json!({"@id": part})).collect();
        let products: Value = words.get(2).iter().map(|id| json!({"@id": id, "subcomponents": parts})).collect();
        let time = (words[1] != "-").then(|| format!("2026-{}T00:00:00Z", words[1]));
        json!({"vulnerability": {"name": "CVE-1"}, "products": products, "status": words[0], "timestamp": time})
    };
    let statements: Value = statements.iter().map(statement).collect();
    json!({"@context": "https://openvex.dev/ns/v0.2.0", "statements": statements}).to_string()
}

fn bom(tool: &str, vulnerabilities: Value) -> String {
    let component = |name| json!({"bom-ref": format!("ref {name}"), "name": name, "version": "1.0.0", "purl": format!("pkg:npm/{name}@1.0.0")});
    let metadata = json!({"tools": [{"name": tool, "version": "1"}], "component": component("shop")});
    json!({"bomFormat": "CycloneDX", "serialNumber": "urn:uuid:77", "metadata": metadata,
        "components": [component("a"), component("b")], "vulnerabilities": vulnerabilities})
    .to_string()
}

fn holding(files: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for (number, file) in files.iter().enumerate() {
        scratch.write(&format!("r/{number}"), file);
    }
    scratch
}

#[track_caller]
fn assert_suppressed(files: &[&str], policy: &str, is_suppressed: bool) -> Run {
    let run = holding(files).check("r", policy);
    assert_eq!(run.json()["codes"], if is_suppressed { json!([]) } else { json!(["policy-findings"]) }, "{files:#?}");
    run
}

#[test]
fn a_statement_applies_to_its_package_or_to_this_release() {
    let scan = trivy("ghcr.io/acme/shop:2", &["CVE-1 pkg:pypi/left-pad@1.0?arch=arm"]);
    for product in [
        "pkg:pypi/Left_Pad",
        "pkg:pypi/left-pad@1.0.0?arch=arm&other=x",
        "left-pad",
        "ghcr.io/acme/shop:2",
        "pkg:oci/shop",
        "pkg:oci/shop?repository_url=ghcr.io%2Facme&tag=2",
        "pkg:oci/shop pkg:npm/x pkg:pypi/left-pad@1.0",
    ] {
        assert_suppressed(&[&scan, &openvex(&[&format!("fixed 11-01 {product}")])], VEX, true).warns(&[]);
    }
    for (rest, reason) in [
        ("11-01 pkg:pypi/left-pad@1.1", "a version or build"),
        ("11-01 pkg:pypi/left-pad?arch=x86", "a version or build"),
        ("11-01 pkg:oci/shop?tag=3", "a version or build"),
        ("11-01 pkg:oci/shop@sha256%3Aff", "a version or build"),
        ("11-01 pkg:oci/shop?repository_url=ghcr.io/other/shop", "a version or build"),
        ("11-01 pkg:npm/left-pad", "its product is neither"),
        ("11-01 pkg:npm/shop", "its product is neither"),
        ("11-01 pkg:oci/mailer pkg:pypi/left-pad", "its product is neither"),
        ("11-01 pkg:oci/shop pkg:pypi/left-pad@2", "its subcomponents"),
        ("11-01", "names no product"),
        ("12-02 pkg:oci/shop", "in the future"),
    ] {
        let run = assert_suppressed(&[&scan, &openvex(&[&format!("fixed {rest}")])], VEX, false);
        run.warns(&["vex-not-applied"]).says(reason);
    }
    assert_suppressed(&[&scan, &openvex(&["fixed 11-01 pkg:oci/shop"])], MAX, false).warns(&[]);
}

#[test]
fn the_release_is_a_root_or_the_policys_product_or_the_target_of_that_scan() {
    let (scan, said) = (sarif(&["CVE-1 9.8 lock 1"]), openvex(&["fixed 11-01 pkg:npm/shop@1.0.0"]));
    assert_suppressed(&[&scan, &said], VEX, false);
    assert_suppressed(&[&scan, &said, &bom("npm", json!([]))], VEX, true);
    assert_suppressed(&[&scan, &said], &format!("{VEX}product = 'pkg:npm/shop@1.0.0'"), true);
    assert_suppressed(&[&scan, &said], &format!("{VEX}product = 'pkg:npm/shop'"), false);

    let [shop, mailer] = ["shop", "mailer"].map(|image| trivy(image, &["CVE-1 pkg:npm/a@1.0.0"]));
    assert_suppressed(&[&shop, &mailer, &openvex(&["fixed 11-01 pkg:oci/shop"])], VEX, false);

    let scratch = holding(&[&scan]);
    scratch.write("other.toml", "[findings]\nproduct = 'a'");
    scratch.check("r --policy other.toml", "[findings]\nproduct = 'a'").exits(1);
    scratch.check("r --policy other.toml", "[findings]\nproduct = 'b'").exits(2).says("expected one `product`");
}

#[test]
fn the_latest_statement_that_applies_counts() {
    let scan = trivy("shop", &["CVE-1 pkg:npm/a@1.0.0"]);
    for (statements, is_suppressed) in [
        (["affected 11-01 pkg:npm/a", "fixed 11-02 pkg:oci/shop"], true),
        (["affected 11-03 pkg:npm/a", "fixed 11-02 pkg:oci/shop"], false),
        (["under_investigation 11-02 pkg:npm/a", "fixed 11-02 pkg:npm/a"], false),
        (["affected - pkg:npm/a", "fixed 11-02 pkg:npm/a"], false),
        (["affected 11-01 pkg:npm/a", "fixed - pkg:npm/a"], false),
        (["affected 11-03 pkg:oci/shop pkg:npm/b", "not_affected 11-02 pkg:npm/a"], true),
    ] {
        assert_suppressed(&[&scan, &openvex(&statements)], VEX, is_suppressed);
    }
    let scratch = holding(&[&scan, &openvex(&["affected 11-01 pkg:npm/a", "fixed 11-02 pkg:npm/a", "fixed 11-02 x"])]);
    let run = scratch.check("r --strict", "[findings]\nvex = true\nmax-suppressed = 1").codes(&[]);
    assert!(run.gate("findings.max-suppressed", 1, true).json()["notChecked"].to_string().contains("is neither"));
    scratch.set("r/1", "/statements/0/last_updated", "2026-11-03T00:00:00Z").check("r", VEX).exits(1);
}

#[test]
fn a_finding_without_a_purl_or_a_version_is_matched_by_what_it_has() {
    let message = "Package: org.acme:core\nInstalled Version: 1.0\nVulnerability CVE-1\n";
    let scan = scan_by("Trivy", &[with(result("CVE-1 error lock 1"), "message", json!({"text": message}))]);
    for (product, is_suppressed) in [("org.acme/core@1.0", true), ("org.acme/core@2", false), ("org.other/core", false)]
    {
        assert_suppressed(&[&scan, &openvex(&[&format!("fixed 11-01 pkg:maven/{product}")])], VEX, is_suppressed);
    }
    let audit = |ids: &[&str]| {
        let via: Value = ids.iter().map(|id| json!({"url": format!("https://example.org/{id}")})).collect();
        json!({"auditReportVersion": 2, "vulnerabilities": {"a": {"severity": "high", "via": via}}}).to_string()
    };
    assert_suppressed(&[&audit(&["CVE-1"]), &vex(&["CVE-1 pkg:npm/a fixed 01"])], VEX, true);
    assert_suppressed(&[&audit(&["CVE-1"]), &vex(&["CVE-1 pkg:npm/a@1.0.0 fixed 01"])], VEX, false);
    let both = audit(&["CVE-1", "CVE-2"]);
    assert_suppressed(&[&both, &vex(&["CVE-1 pkg:npm/a fixed 01"])], VEX, false);
    assert_suppressed(&[&both, &vex(&["CVE-1 pkg:npm/a fixed 01", "CVE-2 pkg:npm/a fixed 01"])], VEX, true);
}

#[test]
fn cyclonedx_names_its_product_by_a_reference() {
    let (scan, inventory) = (trivy("image", &["CVE-1 pkg:npm/a@1.0.0"]), bom("npm", json!([])));
    let cleared = |affects: Value| json!([{"id": "CVE-1", "analysis": {"state": "resolved"}, "affects": [affects]}]);
    for (affects, is_suppressed) in [
        (json!({"ref": "urn:cdx:77/1#ref%20a"}), true),
        (json!({"ref": "urn:cdx:77/1#ref%20b"}), false),
        (json!({"ref": "urn:cdx:88/1#ref%20a"}), false),
        (json!({"ref": "urn:cdx:77/1"}), true),
        (json!({"ref": "urn:cdx:88/1#pkg:npm/a@1.0.0"}), true),
        (json!({"ref": "pkg:npm/a", "versions": [{"version": "1.0.0"}]}), true),
        (json!({"ref": "pkg:npm/a", "versions": [{"version": "1.0.1"}, {"range": "vers:npm/>=2"}]}), false),
    ] {
        let said = json!({"bomFormat": "CycloneDX", "vulnerabilities": cleared(affects)}).to_string();
        assert_suppressed(&[&scan, &inventory, &said], VEX, is_suppressed);
    }
    for (name, is_suppressed) in [("a", true), ("b", false), ("shop", true)] {
        assert_suppressed(&[&scan, &bom("npm", cleared(json!({"ref": format!("ref {name}")})))], VEX, is_suppressed);
    }
    let xml = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.5"><metadata><component bom-ref="it"><purl>pkg:oci/image</purl></component></metadata>
        <vulnerabilities><vulnerability><id>CVE-1</id><analysis><state>not_affected</state></analysis>
        <affects><target><ref>it</ref></target></affects></vulnerability></vulnerabilities></bom>"#;
    assert_suppressed(&[&scan, xml], VEX, true);
    assert_suppressed(&[&scan, &xml.replace("oci/image", "oci/other")], VEX, false);
}

#[test]
fn a_vulnerability_in_a_bom_is_a_finding() {
    let (a, b) = (json!({"ref": "ref a"}), json!({"ref": "ref b"}));
    let json = bom(
        "grype",
        json!([
            {"id": "CVE-1", "ratings": [{"severity": "low", "score": 9.9}, {"score": 5.0}], "affects": [a]},
            {"id": "CVE-2", "affects": [a, b]},
            {"id": "CVE-3", "ratings": [{"severity": "critical"}], "analysis": {"state": "false_positive"}},
        ]),
    );
    let xml = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.5"><metadata><tools><tool><name>grype</name></tool></tools></metadata>
        <components><component bom-ref="a"><name>a</name><version>1.0.0</version><purl>pkg:npm/a@1.0.0</purl></component>
        <component bom-ref="b"><name>b</name><purl>pkg:npm/b</purl></component></components><vulnerabilities>
        <vulnerability><id>CVE-1</id><ratings><rating><score>9.9</score><severity>low</severity></rating><rating><score>5</score></rating></ratings>
        <affects><target><ref>a</ref></target></affects></vulnerability>
        <vulnerability><id>CVE-2</id><affects><target><ref>a</ref></target><target><ref>b</ref></target></affects></vulnerability>
        <vulnerability><id>CVE-3</id><ratings><rating><severity>critical</severity></rating></ratings><analysis><state>false_positive</state></analysis></vulnerability>
        </vulnerabilities></bom>"#;
    for document in [&json, xml] {
        let scan = holding(&[document]).run("evidence facts r").exits(0).json()["entries"][1].take();
        let keys = |item: &Value| json!([item["tool"], item["severity"], item["purl"], item["suppressed"]]);
        assert_eq!(
            scan["findings"]["items"].as_array().unwrap().iter().map(keys).collect::<Value>(),
            json!([
                ["grype", "medium", "pkg:npm/a@1.0.0", false],
                ["grype", "high", null, false],
                ["grype", "critical", null, true]
            ])
        );
        holding(&[document]).check("r", "").codes(&["entry-not-passing"]).says("CVE-2");
        holding(&[document]).check("r", &item_waiver("finding = 'CVE-2'")).codes(&[]);
        Scratch::new().verify_files(&[("sbom", "bom", document.as_bytes())], "").exits(1).says("status-mismatch");
        assert_suppressed(&[document], &format!("{MAX}only-fixable = true"), false);
        assert_suppressed(&[document, &vex(&["CVE-2 pkg:npm/a fixed 01"])], VEX, false);
        assert_suppressed(&[document, &vex(&["CVE-2 pkg:npm/a fixed 01", "CVE-2 pkg:npm/b fixed 01"])], VEX, true);
    }
    let extension = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.2"><components><component><name>a</name><v:vulnerabilities>
        <v:vulnerability><v:id>CVE-1</v:id></v:vulnerability></v:vulnerabilities></component></components></bom>"#;
    assert_suppressed(&[extension], MAX, false);
    holding(&[xml]).draft("r", "1.0.0", "--entry bom:vex=0").exits(1).says("entry-kind-mismatch");
}

#[test]
fn a_bom_is_a_scan_only_if_a_scanner_has_looked() {
    let cleared = json!([{"id": "CVE-1", "analysis": {"state": "not_affected"}}]);
    for document in
        [bom("npm", json!([])), bom("trivy", json!([])), bom("grype", Value::Null), bom("npm", cleared.clone())]
    {
        holding(&[&document]).check("r", MAX).codes(&["policy-evidence-missing"]);
    }
    let low = json!([{"id": "CVE-1", "ratings": [{"severity": "low"}]}]);
    for document in [bom("grype", json!([])), bom("trivy", cleared), bom("npm", low.clone())] {
        holding(&[&document]).check("r", MAX).codes(&[]);
    }
    for malformed in [json!({"id": "CVE-1"}), json!(["CVE-1"])] {
        holding(&[&bom("grype", malformed), &sarif(&[])]).check("r", MAX).codes(&["entry-not-passing"]).says("blocked");
    }
    // Its first report says what kind an entry is, so a new vulnerability does not change that.
    let scratch = Scratch::new();
    scratch.write("old/bom.json", bom("npm", json!([]))).write("new/bom.json", bom("npm", low));
    scratch.draft("old", "1.0.0", "").exits(0);
    scratch.draft("new", "1.1.0", "").exits(0);
    scratch.run("evidence diff old new --json").codes(&[]);
}

#[test]
fn an_excused_report_does_not_excuse_another_of_its_file() {
    let only_a_file =
        r#"{"bomFormat":"CycloneDX","components":[{"type":"file","name":"f"}],"vulnerabilities":[{"id":"CVE-1"}]}"#;
    for policy in [item_waiver("finding = 'CVE-1'"), "[findings]\nmax = { high = 1 }".into()] {
        holding(&[only_a_file]).check("r", &policy).codes(&["entry-not-passing"]).says("it has no package");
    }
}

#[test]
fn only_fixable_leaves_out_what_has_no_fix() {
    let (policy, scratch) = ("[findings]\nonly-fixable = true\n", Scratch::new());
    let unfixed = trivy("shop", &["CVE-1 pkg:npm/a@1"]);
    scratch.write("old/scan", &unfixed).write("r/scan", &unfixed).write("r/copy", &unfixed);
    scratch.check("r", "").codes(&["entry-not-passing"]);
    scratch.check("r", policy).codes(&[]).says("1 finding without a fix");
    scratch.write("r/scan", trivy("shop", &["CVE-1 pkg:npm/a@1 2"])).check("r", policy).codes(&["entry-not-passing"]);
    let gate = format!("{policy}max-new = {{ high = 0 }}");
    scratch.check("r --baseline old", &gate).gate("findings.max-new.high", 1, false);

    let audit = |fix: bool| json!({"auditReportVersion": 2, "vulnerabilities": {"a": {"severity": "high", "fixAvailable": fix}}});
    for has_fix in [true, false] {
        holding(&[&audit(has_fix).to_string()]).check("r", policy).exits(has_fix.into());
    }
}

#[test]
fn severity_rates_findings_anew() {
    let scratch = holding(&[&sarif(&["S1 error a 1", "S2 error a 2", "F1 error a 3", "N1 note a 4"])]);
    let rated = |patterns: &str| format!("[findings]\nseverity = {{ {patterns} }}\n");
    for (patterns, high) in [
        ("SCAN = 'low'", 0),
        ("sca = 'low', 'scan:S' = 'low', '*1' = 'low'", 3),
        ("scan = 'low', 'scan:s*' = 'high'", 2),
        ("scan = 'low', 'scan:S*' = 'high', 'scan:*1' = 'medium'", 2),
        ("'scan:S*' = 'high', 'scan:*S1' = 'low'", 2),
        ("'*:N1' = 'critical'", 4),
    ] {
        scratch.check("r", &(rated(patterns) + "max = { high = 0 }")).gate("findings.max.high", high, high == 0);
    }
    scratch.check("r", &rated("scan = 'medium'")).codes(&[]).says("3 lower, 1 higher");
    for wrong in ["scan = 'severe'", "'scan:' = 'low'", "scan = 1"] {
        scratch.check("r", &rated(wrong)).exits(2);
    }
    scratch.write("org.toml", rated("scan = 'high'"));
    scratch.check("r --policy org.toml", &rated("scan = 'low'")).codes(&["entry-not-passing"]);
    scratch.write("old/scan", scratch.read("r/0"));
    scratch.check("r --baseline old", &(rated("scan = 'critical'") + "max-new = { low = 0 }")).codes(&[]);
}

#[test]
fn a_finding_that_is_rated_up_fails_its_entry_and_changes_no_record() {
    let (scratch, scan) = (Scratch::new(), sarif(&["N1 note a 1"]));
    let verify = |policy: &str| {
        scratch.write("p.toml", policy).verify_files(&[("sarif", "scan.sarif", scan.as_bytes())], "--policy p.toml")
    };
    let hash = verify("").codes(&[]).json()["replay"]["reportHash"].take();
    let raised = "[findings]\nseverity = { scan = 'high' }\n";
    verify(raised).codes(&["entry-not-passing"]).says("the status `fail`");
    assert!(hash.is_string());
    assert_eq!(verify(&format!("{raised}max = {{ high = 1 }}")).codes(&[]).json()["replay"]["reportHash"], hash);
    holding(&[&scan]).check("r", raised).codes(&["entry-not-passing"]);
    let policy = "[require]\nmin-status = 'pass'\n[findings]\nseverity = { scan = 'medium' }";
    verify(policy).codes(&["policy-status-too-low"]).says("found `warn`");
}

#[test]
fn an_empty_list_stands_in_for_one_tool_that_writes_lists() {
    let ruff = r#"[{"code":"F1","filename":"a.py","location":{"row":1},"end_location":{"row":1},"message":"m"}]"#;
    let gitleaks = r#"[{"RuleID":"key","File":"a.py","Fingerprint":"f"}]"#;
    let (image, other) = (trivy("shop", &[]), scan_by("ruff", &[]));
    for (before, now, is_gone) in [
        (&[ruff][..], &["[]"][..], false),
        (&["[]"], &[ruff], false),
        (&[ruff, gitleaks], &["[]", "[]"], false),
        (&[ruff, "[]"], &["[]", gitleaks], false),
        (&[ruff, "[]"], &["[]", &other], false),
        (&[ruff], &["[]", "[]"], false),
        (&[ruff, "[]"], &[ruff], true),
        (&[ruff, gitleaks], &["[]"], true),
        (&[ruff, "[]"], &["[]"], true),
        (&["[]"], &[&image], true),
        (&[&image], &["[]"], true),
        (&[&other], &["[]"], true),
    ] {
        let scratch = holding(now);
        for (number, file) in before.iter().enumerate() {
            scratch.write(&format!("old/{number}"), file);
        }
        let run = scratch.check("r --baseline old", "[findings]\nmax-new = { high = 1 }");
        assert_eq!(
            run.json()["codes"],
            json!(Vec::from_iter(is_gone.then_some("policy-evidence-missing"))),
            "{before:?} {now:?}"
        );
    }
}

#[test]
fn an_unscored_result_of_osv_scanner_is_high() {
    assert_suppressed(&[&scan_by("osv-scanner", &[result("CVE-1 warning lock 1")])], MAX, false);
    assert_suppressed(&[&scan_by("osv-scanner", &[result("CVE-1 5.0 lock 1")])], MAX, true);
}

#[test]
fn a_bom_that_no_scanner_wrote_is_not_the_scan_that_a_policy_requires() {
    let cleared = json!([{"id": "CVE-1", "analysis": {"state": "not_affected"}}]);
    holding(&[&bom("npm", cleared.clone())]).check("r", "require.kinds = ['findings']").codes(&["policy-kind-missing"]);
    holding(&[&bom("trivy", cleared)]).check("r", "require.kinds = ['findings']").codes(&[]);
}

#[test]
fn a_finding_about_several_packages_meets_a_rule_only_for_all_of_them() {
    let affects = json!([{"ref": "ref a"}, {"ref": "ref b"}]);
    let scratch =
        holding(&[&bom("grype", json!([{"id": "CVE-1", "ratings": [{"severity": "low"}], "affects": affects}]))]);
    let judge =
        |rule: String| scratch.check("r", &format!("[[rule]]\nname = 'own'\neach = 'finding'\nmin-judged = 1\n{rule}"));
    for name in ["a", "b"] {
        judge(format!("assert = 'finding.package == \"{name}\"'")).codes(&["policy-rule"]);
        judge(format!("where = 'finding.package == \"{name}\"'\nassert = 'finding.severity == \"low\"'")).codes(&[]);
    }
}

#[test]
fn the_report_counts_what_the_policy_has_changed() {
    let scan = trivy("shop", &["CVE-1 pkg:npm/a@1 2", "CVE-2 pkg:npm/b@1 2", "CVE-3 pkg:npm/c@1"]);
    holding(&[&scan]).check("r", "findings.only-fixable = true").says("\"1 finding without a fix");
    let scratch = holding(&[&sarif(&["A error a 1", "B error a 2", "B error a 3"])]);
    scratch
        .check("r", "findings.severity = { 'scan:A' = 'low', 'scan:B' = 'high' }")
        .says("\"1 finding that `severity` has rated anew: 1 lower, 0 higher");
}

#[test]
fn an_entry_that_is_rated_up_changes_no_other() {
    let scratch = holding(&[&sarif(&["R note a 1"]), &junit("a!"), &sarif(&["R warning b 1"])]);
    let run = scratch.check("r", "findings.severity = { scan = 'high' }").codes(&["entry-not-passing"]);
    assert_eq!(run.lacks("the policy decides on it").json()["findings"].as_array().unwrap().len(), 3);
}

fn known_as_two(severity: &str, state: Option<&str>) -> String {
    let (references, analysis) =
        (json!([{"id": "CVE-1", "source": {"name": "NVD"}}]), state.map(|state| json!({"state": state})));
    let ratings = json!([{"severity": severity}]);
    bom(
        "grype",
        json!([{"id": "GHSA-1", "references": references, "ratings": ratings, "analysis": analysis, "affects": [{"ref": "ref a"}]}]),
    )
}

#[test]
fn a_severity_and_a_statement_may_name_an_alias() {
    holding(&[&known_as_two("low", None)])
        .check("r", "findings.severity = { 'grype:CVE-1' = 'high' }")
        .codes(&["entry-not-passing"]);
    assert_suppressed(&[&known_as_two("high", None), &openvex(&["not_affected 12-01 pkg:npm/a"])], VEX, true);
}

#[test]
fn a_statement_makes_no_low_finding_fail() {
    for state in [None, Some("not_affected")] {
        holding(&[&known_as_two("low", state), &openvex(&["affected 11-01 pkg:npm/a"])])
            .check("r", "findings.vex = true")
            .codes(&[]);
    }
}

#[test]
fn a_finding_of_npm_that_may_have_more_advisories_than_it_shows_is_not_cleared() {
    for (advisories, is_suppressed) in [(15, true), (16, false)] {
        let ids: Vec<_> = (10..10 + advisories).map(|number| format!("GHSA-aaaa-bbbb-cc{number}")).collect();
        let via = |id: &String| json!({"name": "a", "url": format!("https://github.com/advisories/{id}"), "severity": "high"});
        let package = json!({"name": "a", "severity": "high", "via": ids.iter().map(via).collect::<Value>(), "fixAvailable": true});
        let audit = json!({"auditReportVersion": 2, "vulnerabilities": {"a": package}}).to_string();
        let statements: Vec<_> = ids.iter().map(|id| format!("{id} pkg:npm/a not_affected 01")).collect();
        assert_suppressed(&[&audit, &vex(&Vec::from_iter(statements.iter().map(String::as_str)))], VEX, is_suppressed);
    }
}
