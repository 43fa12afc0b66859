//! The policies that are built in: how they are named, and what each asks.

use std::time::SystemTime;

use evidence_bundle::Verifier;
use serde_json::{Value, json};

use crate::keyless::attest;
use crate::sbom_items::made;
use crate::support::*;

const NAMES: [&str; 4] = ["pull-request", "sbom-ntia", "sbom-cisa", "slsa-provenance"];
const NO_VALUES: [&str; 6] = ["", " ", "NOASSERTION", "NONE", "UNKNOWN", " NOASSERTION "];

/// The names of the rules and gates that are not met.
#[track_caller]
fn breached(run: &Run) -> Vec<String> {
    let report = run.json();
    let rows = report["gates"].as_array().unwrap().iter().filter(|row| row["ok"] != true);
    let names: Vec<_> = rows.map(|row| row["rule"].as_str().unwrap().trim_start_matches("rule.").to_owned()).collect();
    assert_eq!(run.exit, i32::from(!names.is_empty()), "{}", run.out);
    names
}

fn cyclonedx() -> String {
    let package = |name: &str| {
        json!({
            "bom-ref": name, "name": name, "version": "1.0", "supplier": {"name": "Works"}, "purl": format!("pkg:npm/{name}@1.0"),
            "hashes": [{"alg": "SHA-256", "content": sha256(name.as_bytes())}], "licenses": [{"license": {"name": "MIT"}}],
        })
    };
    let metadata = json!({
        "timestamp": "2026-11-30T09:00:00Z", "authors": [{"name": "Team"}], "lifecycles": [{"phase": "build"}],
        "tools": [{"name": "lister", "version": "3.2"}], "component": package("till"),
    });
    let document = json!({
        "bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": "urn:x", "metadata": metadata,
        "components": [package("wheel"), package("spoke")], "dependencies": [{"ref": "till", "dependsOn": ["wheel", "spoke"]}],
    });
    document.to_string()
}

const XML: &str = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.6" serialNumber="urn:x"><metadata>
<timestamp> 2026-11-30T09:00:00Z </timestamp><lifecycles><lifecycle><phase>build</phase></lifecycle></lifecycles>
<authors><author><name>Team</name></author></authors><tools><tool><name>lister</name><version>3.2</version></tool></tools>
<component bom-ref="r"><supplier><name>Shop</name></supplier><name>till</name><version>2</version><purl>pkg:npm/till@2</purl>
<hashes><hash alg="SHA-1">ab</hash></hashes><licenses><expression>MIT</expression></licenses></component></metadata>
<components><component bom-ref="a"><supplier><name>Works</name></supplier><name>wheel</name><version>1</version><cpe>cpe:/a:w:a</cpe>
<hashes><hash alg="SHA-1">cd</hash></hashes><licenses><expression>MIT</expression></licenses></component></components>
<dependencies><dependency ref="r"><dependency ref="a"/></dependency></dependencies></bom>"#;

const SPDX2: &str = "SPDXVersion: SPDX-2.3
DocumentNamespace: urn:x
Creator: Organization: Team
Creator: Tool: lister-3.2
Created: 2026-11-30T09:00:00Z
CreatorComment: Build
PackageName: till
SPDXID: r
PackageVersion: 2
PackageSupplier: Organization: Shop
PackageChecksum: SHA1: ab
PackageLicenseDeclared: MIT
ExternalRef: PACKAGE-MANAGER purl pkg:npm/till@2
PackageName: wheel
SPDXID: a
PackageVersion: 1
PackageSupplier: Organization: Works
PackageChecksum: SHA1: cd
PackageLicenseDeclared: MIT
ExternalRef: SECURITY cpe22Type cpe:/a:w:a
Relationship: SPDXRef-DOCUMENT DESCRIBES r
Relationship: r DEPENDS_ON a
";

/// The SBOM of a dependency comes first, and `works` is written out in one place and named in another.
const SPDX3: &str = r#"{"@context":"https://spdx.org/rdf/3.0.1/spdx-context.jsonld","@graph":[
{"type":"CreationInfo","@id":"_:c","specVersion":"3.0.1","created":"2026-11-30T09:00:00Z","createdBy":["team"],"createdUsing":["tool"]},
{"type":"Organization","spdxId":"team","name":"Team"},{"type":"Tool","spdxId":"tool","name":"lister"},
{"type":"SpdxDocument","spdxId":"urn:x","creationInfo":"_:c","rootElement":["own"]},
{"type":"software_Sbom","spdxId":"other","software_sbomType":["source"],"rootElement":["a"]},
{"type":"software_Sbom","spdxId":"own","software_sbomType":["build"],"rootElement":["r"]},
{"type":"software_Package","spdxId":"r","name":"till","software_packageVersion":"2","software_packageUrl":"pkg:npm/till@2",
"originatedBy":[{"type":"Organization","spdxId":"works","name":"Works"}],"verifiedUsing":[{"type":"Hash","algorithm":"sha1","hashValue":"ab"}]},
{"type":"software_Package","spdxId":"a","name":"wheel","software_packageVersion":"1","suppliedBy":"works","software_packageUrl":"NOASSERTION",
"externalIdentifier":[{"externalIdentifierType":"packageUrl","identifier":"pkg:npm/wheel@1"}],
"verifiedUsing":[{"type":"Hash","algorithm":"sha1","hashValue":"cd"}]},
{"type":"Relationship","relationshipType":"hasDeclaredLicense","from":"r","to":["https://spdx.org/licenses/MIT"]},
{"type":"Relationship","relationshipType":"hasDeclaredLicense","from":"a","to":["https://spdx.org/licenses/MIT"]},
{"type":"Relationship","relationshipType":"dependsOn","from":"r","to":["a"]}]}"#;

fn with_sbom(document: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("e/sbom", document);
    scratch
}

fn check(scratch: &Scratch, arguments: &str) -> Run {
    scratch.run(&format!("evidence check e --json --now {NOW} {arguments}"))
}

/// What a loose SBOM lacks of CISA's fields, which include NTIA's. Its signature is always missing.
#[track_caller]
fn lacking(scratch: &Scratch) -> Vec<String> {
    let mut names = breached(&check(scratch, "--policy builtin:sbom-cisa"));
    names.remove(names.iter().position(|name| name == "cisa-signature").unwrap());
    names
}

#[test]
fn each_is_its_file_by_every_route() {
    let scratch = with_sbom(&made("npm.cdx.json"));
    let rows = |run: Run| {
        let report = run.exits(1).json();
        let rows = report["gates"].as_array().unwrap().iter().map(|row| json!([row["rule"], row["value"], row["ok"]]));
        (report["codes"].clone(), rows.collect::<Vec<_>>())
    };
    assert_eq!(files_under(&project().join("policies")).len(), NAMES.len());
    for name in NAMES {
        let printed = scratch.run(&format!("evidence explain builtin:{name}")).exits(0).out;
        assert_eq!(printed, std::fs::read_to_string(project().join(format!("policies/{name}.toml"))).unwrap());
        scratch.run("evidence explain").says(&format!("`builtin:{name}`"));
        scratch.write("copy.toml", printed).write("sub/p.toml", format!("extends = ['builtin:{name}']"));
        let expected = rows(check(&scratch, "--policy copy.toml"));
        assert!(!expected.1.is_empty());
        let flag = format!("--policy builtin:{name}");
        for arguments in [&flag, "--policy sub/p.toml", &format!("{flag} --policy sub/p.toml {flag}")] {
            assert_eq!(rows(check(&scratch, arguments)), expected, "{arguments}");
        }
        assert_eq!(rows(scratch.shell(&format!("EVIDENCE_POLICY=builtin:{name} evidence check e --json"))), expected);
    }
    let both = check(&scratch, "--policy builtin:sbom-ntia --policy builtin:sbom-cisa");
    assert_eq!(rows(both), rows(check(&scratch, "--policy builtin:sbom-cisa")));
    check(&scratch, &NAMES.map(|name| format!("--policy builtin:{name}")).join(" ")).exits(1);
}

#[test]
fn such_a_name_is_never_a_file() {
    let scratch = with_sbom(&made("npm.cdx.json"));
    for name in ["builtin:sbom-ntia", "builtin:own", "builtin:folder/p.toml", "sub/builtin:sbom-ntia"] {
        scratch.write(name, "");
    }
    scratch.write("p.toml", "extends = ['builtin:sbom-ntia']").git("init -q");
    scratch.git("add -A");
    scratch.git("commit -qm Start");
    for commit in ["", "--policy-ref main"] {
        for policy in ["builtin:sbom-ntia", "p.toml"] {
            check(&scratch, &format!("--policy {policy} {commit}")).exits(1).says("ntia-supplier");
        }
        for name in ["builtin:own", "builtin:", "builtin:folder/p.toml", "sub/builtin:sbom-ntia"] {
            check(&scratch, &format!("--policy {name} {commit}")).exits(2).says("builtin:slsa-provenance");
        }
    }
    scratch.write("p.toml", "\nextends = ['builtin:folder/p.toml']");
    check(&scratch, "--policy p.toml").exits(2).says("p.toml:2").says("builtin:sbom-ntia");
    scratch.run("evidence explain builtin:own").exits(2).says("builtin:sbom-ntia");
}

#[test]
fn the_library_takes_the_names() {
    let scratch = with_sbom(&cyclonedx());
    let verifier = || Verifier::new(SystemTime::now());
    let passes = |verifier: Verifier| verifier.check(&[scratch.path("e")]).ok();
    assert!(passes(verifier().policy("builtin:sbom-ntia").unwrap()));
    assert!(!passes(verifier().policy("builtin:sbom-cisa").unwrap()));
    assert!(!passes(verifier().policy_toml("extends = ['builtin:sbom-cisa']").unwrap()));
    assert!(verifier().policy("builtin:own").is_err());
}

#[test]
fn a_whole_sbom_passes_in_every_dialect_once_it_is_signed() {
    for document in [&cyclonedx(), XML, SPDX2, SPDX3] {
        let scratch = with_sbom(document);
        check(&scratch, "--policy builtin:sbom-ntia --strict").codes(&[]);
        scratch.draft("e", "1.0.0", "").exits(0);
        scratch.sign("e", 1).verify("e --policy builtin:sbom-cisa --trust key-1.pub").codes(&[]);
        assert_eq!(breached(&scratch.verify("e --policy builtin:sbom-cisa")), ["cisa-signature"]);
    }
}

#[test]
fn each_field_of_an_sbom_decides_one_rule() {
    for (pointer, rule) in [
        ("/metadata/authors/0/name", "cisa-author"),
        ("/metadata/timestamp", "ntia-timestamp"),
        ("/metadata/component/name", "ntia-root-name"),
        ("/metadata/component/version", "ntia-root-version"),
        ("/metadata/component/supplier/name", "ntia-root-supplier"),
        ("/metadata/component/purl", "cisa-root-identifier"),
        ("/metadata/component/hashes/0/content", "cisa-root-hash"),
        ("/metadata/component/licenses/0/license/name", "cisa-root-license"),
        ("/metadata/tools/0/version", "cisa-tool-version"),
        ("/metadata/tools/0/name", "cisa-tool"),
        ("/metadata/lifecycles/0/phase", "cisa-lifecycle"),
        ("/specVersion", "cisa-format-version"),
        ("/serialNumber", "cisa-id"),
        ("/components/1/name", "ntia-name"),
        ("/components/1/version", "ntia-version"),
        ("/components/1/supplier/name", "ntia-supplier"),
        ("/components/1/purl", "cisa-identifier"),
        ("/components/1/hashes/0/content", "cisa-hash"),
        ("/components/1/licenses/0/license/name", "cisa-license"),
    ] {
        for value in NO_VALUES.map(|text| Some(json!(text))).into_iter().chain([None]) {
            let scratch = with_sbom(&cyclonedx());
            assert_eq!(lacking(scratch.edit("e/sbom", pointer, value.clone())), [rule], "{pointer} {value:?}");
        }
    }
}

#[test]
fn a_breach_names_the_field_and_only_the_components_that_lack_it() {
    let scratch = with_sbom(&cyclonedx());
    scratch.edit("e/sbom", "/components/1/supplier", None);
    let run = check(&scratch, "--policy builtin:sbom-ntia").codes(&["policy-rule"]);
    let message = run.json()["findings"][0]["message"].to_string();
    assert!(message.contains("supplier is missing") && message.contains("spoke") && !message.contains("wheel"));
    let waiver = "[[waiver]]\ncode = 'policy-rule'\nrule = 'ntia-supplier'\nreason = 'Known.'\nexpires = 2027-06-30";
    check(scratch.write("p.toml", format!("extends = ['builtin:sbom-ntia']\n{waiver}")), "--policy p.toml").codes(&[]);
}

#[test]
fn an_sbom_needs_a_root_components_dependencies_and_an_author_or_tool() {
    for (pointer, rules) in [
        ("/metadata/component", &["ntia-root-name", "ntia-root-version", "ntia-root-supplier"][..]),
        ("/components", &["ntia-components"]),
        ("/dependencies/0/dependsOn", &["ntia-dependencies"]),
    ] {
        let scratch = with_sbom(&cyclonedx());
        assert_eq!(breached(&check(scratch.edit("e/sbom", pointer, None), "--policy builtin:sbom-ntia")), rules);
    }
    let scratch = with_sbom(&cyclonedx());
    check(scratch.edit("e/sbom", "/metadata/authors", None), "--policy builtin:sbom-ntia").codes(&[]);
    let run = check(scratch.edit("e/sbom", "/metadata/tools", None), "--policy builtin:sbom-ntia");
    assert_eq!(breached(&run), ["ntia-author"]);
    check(scratch.remove("e/sbom").tool_output("pytest-pass.xml", "e/junit.xml"), "--policy builtin:sbom-ntia")
        .exits(1)
        .says("policy-evidence-missing");
}

#[test]
fn the_text_names_every_missing_field() {
    let scratch = with_sbom(r#"{"bomFormat":"CycloneDX","components":[{"name":"wheel"}]}"#);
    let run = scratch.run("evidence check e --policy builtin:sbom-cisa").exits(1);
    assert_eq!(run.out.matches(" missing").count() + run.err.matches(" missing").count(), lacking(&scratch).len() + 1);
    run.says("The licence is missing");
}

#[test]
fn a_second_root_needs_its_fields_too() {
    let second = "PackageName: kiosk\nSPDXID: k\nPackageVersion: 3\nRelationship: SPDXRef-DOCUMENT DESCRIBES k\n";
    let scratch = with_sbom(&format!("{SPDX2}{second}"));
    assert_eq!(
        lacking(&scratch),
        ["ntia-root-supplier", "cisa-root-identifier", "cisa-root-hash", "cisa-root-license"]
    );
    scratch.replace("e/sbom", "SPDXID: k", "SPDXID: k\nPackageSupplier: Person: Ada");
    check(&scratch, "--policy builtin:sbom-ntia").codes(&[]);
}

#[test]
fn what_only_looks_like_a_value_is_none() {
    let json = cyclonedx();
    for (document, old, new, rule) in [
        (&*json, "Team", "Lister", "cisa-author"),
        (&json, "Team", "Tool: other", "cisa-author"),
        (&json, r#""name":"spoke""#, r#""group":"@cart","name":"""#, "ntia-name"),
        (XML, "Team", "lister 3.2", "cisa-author"),
        (XML, "Works", "Organization: NOASSERTION", "ntia-supplier"),
        (SPDX2, "Organization: Team", "Person: lister", "cisa-author"),
        (SPDX2, "Organization: Team", "other-1.0", "cisa-author"),
        (SPDX2, "Organization: Works", "tool: other", "ntia-supplier"),
        (SPDX2, "Organization: Works", "Organization: NOASSERTION ()", "ntia-supplier"),
        (SPDX2, "lister-3.2", "lister", "cisa-tool-version"),
        (SPDX3, r#""createdBy":["team"]"#, r#""createdBy":["tool"]"#, "cisa-author"),
        (SPDX3, r#""createdUsing":["tool"]"#, r#""createdUsing":["team"]"#, "cisa-author"),
        (SPDX3, r#""suppliedBy":"works""#, r#""suppliedBy":"tool""#, "ntia-supplier"),
        (SPDX3, r#""software_sbomType":["build"],"#, "", "cisa-lifecycle"),
    ] {
        assert_eq!(lacking(with_sbom(document).replace("e/sbom", old, new)), [rule], "{new}");
    }
    // A team may name its tool after itself.
    assert!(lacking(with_sbom(SPDX2).replace("e/sbom", "lister", "Team-lister")).is_empty());
}

#[test]
fn only_a_trusted_signers_provenance_counts() {
    const V1: &str = "https://slsa.dev/provenance/v1";
    const V0_2: &str = "https://slsa.dev/provenance/v0.2";
    let source = json!([{"uri": "git+https://example.org/harbor", "digest": {"gitCommit": COMMIT}}]);
    let new = |kind: &str, id: &str| json!({"buildDefinition": {"buildType": kind, "resolvedDependencies": source}, "runDetails": {"builder": {"id": id}}});
    let old = |kind: &str, id: &str| json!({"buildType": kind, "builder": {"id": id}, "materials": source});
    // Only the signer 1 is trusted.
    let judge = |statements: &[(u8, &str, Value)]| {
        let scratch = Scratch::new();
        attest(&scratch, 1, ("", b""), "", json!({}));
        let lines = statements.iter().map(|(seed, kind, predicate)| {
            attest(&scratch, *seed, ("app.bin", b"program"), kind, predicate.clone()) + "\n"
        });
        scratch.write("e/app.intoto.jsonl", lines.collect::<String>()).write("e/app.bin", "program");
        scratch.draft("e", "1.0.0", "").exits(0);
        let trust = "[[trust]]\nkey = 'key-1.pub'\n[[trust]]\nrole = 'build'\nkey = 'gate-1.pub'";
        scratch.sign("e", 1).write("p.toml", format!("extends = ['builtin:slsa-provenance']\n{trust}"));
        breached(&scratch.verify("e --policy p.toml"))
    };
    for (kind, whole, no_type, no_builder) in [
        (V1, new("make", "ci"), new(" ", "ci"), new("make", "")),
        (V0_2, old("make", "ci"), old("", "ci"), old("make", "NOASSERTION")),
    ] {
        assert!(judge(&[(1, kind, whole.clone())]).is_empty());
        assert!(judge(&[(2, kind, no_type.clone()), (1, kind, whole.clone())]).is_empty());
        assert_eq!(judge(&[(2, kind, whole.clone()), (1, kind, no_type)]), ["slsa-build-type"]);
        assert_eq!(judge(&[(1, kind, whole.clone()), (1, kind, no_builder)]), ["slsa-builder"]);
        assert_eq!(judge(&[(2, kind, whole), (1, "https://example.org/review", json!({}))]), ["slsa-provenance"]);
    }
    assert_eq!(judge(&[(1, V1, old("make", "ci"))]), ["slsa-build-type", "slsa-builder"]);
    assert_eq!(judge(&[(1, "https://slsa.dev/provenance/v0.1", old("make", "ci"))]), ["slsa-provenance"]);
}

#[test]
fn a_pull_request_needs_tests_covered_lines_and_no_high_finding() {
    let judge = |covered: usize, missed: usize, level: &str| {
        let (scratch, count) = (Scratch::new(), covered + missed);
        let hits: String = (1..=count).map(|line| format!("DA:{line},{}\n", u8::from(line <= covered))).collect();
        let place = json!({"artifactLocation": {"uri": "cart.py"}, "region": {"startLine": 1}});
        let result = json!({"ruleId": "E1", "level": level, "locations": [{"physicalLocation": place}]});
        let scan = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [result]}]});
        scratch.write("cart.py", "step()\n".repeat(count)).write("e/lint.sarif", scan.to_string());
        scratch
            .write("d", format!("--- /dev/null\n+++ b/cart.py\n@@ -0,0 +1,{count} @@\n{}", "+step()\n".repeat(count)));
        scratch.write("e/lcov.info", format!("SF:cart.py\n{hits}end_of_record\n"));
        check(&scratch, "--policy builtin:pull-request --diff d").exits(1).says("tests.min-run");
        check(scratch.tool_output("pytest-pass.xml", "e/junit.xml"), "--policy builtin:pull-request --diff d")
    };
    judge(16, 4, "warning").codes(&[]);
    judge(1, 3, "warning").codes(&[]);
    assert_eq!(breached(&judge(15, 4, "warning")), ["coverage.min-changed"]);
    judge(16, 4, "error").exits(1).says("policy-findings");
}
