//! The dialects of `sbom` and `vex`.

use serde_json::{Value, json};

use crate::support::*;

fn entry(document: &str) -> Value {
    Scratch::new().write("document", document).run("evidence facts document").exits(0).json()["entries"][0].take()
}

fn check(policy: &str, files: &[&str]) -> Run {
    let scratch = Scratch::new();
    for (number, file) in files.iter().enumerate() {
        scratch.write(&format!("reports/{number}"), file);
    }
    scratch.write("policy.toml", policy).run(&format!("evidence check reports --policy policy.toml --json --now {NOW}"))
}

fn cyclonedx(members: &str) -> String {
    format!(r#"{{"bomFormat":"CycloneDX",{members}}}"#)
}

fn licensed(licenses: &str) -> String {
    cyclonedx(&format!(r#""components":[{{"name":"a","licenses":[{licenses}]}}]"#))
}

fn cyclonedx_xml(content: &str) -> String {
    format!("<bom xmlns='http://cyclonedx.org/schema/bom/1.6'>{content}</bom>")
}

fn spdx2(members: &str) -> String {
    format!(r#"{{"spdxVersion":"SPDX-2.3","SPDXID":"SPDXRef-DOCUMENT",{members}}}"#)
}

fn tags(lines: &str) -> String {
    format!("SPDXVersion: SPDX-2.3\nSPDXID: SPDXRef-DOCUMENT\nCreator: Tool: t\n{}\n", lines.replace('|', "\n"))
}

fn spdx3(graph: Value) -> String {
    json!({"@context": "https://spdx.org/rdf/3.0.1/spdx-context.jsonld", "@graph": graph}).to_string()
}

/// One package, whose concluded licence is the element `l0`.
fn spdx3_licensed(mut elements: Vec<Value>) -> String {
    elements.push(json!({"type": "software_Package", "spdxId": "a", "name": "a"}));
    elements
        .push(json!({"type": "Relationship", "relationshipType": "hasConcludedLicense", "from": "a", "to": ["l0"]}));
    spdx3(elements.into())
}

fn license_set(id: &str, kind: &str, members: &[&str]) -> Value {
    json!({"type": format!("expandedlicensing_{kind}LicenseSet"), "spdxId": id, "expandedlicensing_member": members})
}

fn openvex(statements: Value) -> String {
    json!({"@context": "https://openvex.dev/ns/v0.2.0", "timestamp": "2026-11-20T00:00:00Z", "statements": statements})
        .to_string()
}

const TWO_PACKAGES: &str = r#""packages":[{"SPDXID":"r"},{"SPDXID":"a"}]"#;

#[test]
fn packages_are_neither_files_nor_the_root() {
    let nested = r#""components":[{"type":"file","name":"f","components":[{"name":"a"}]},{"name":"b","pedigree":{"ancestors":[{}]}}]"#;
    let nested_xml = "<metadata><tools><components><component/></components></tools></metadata><components>\
        <component type='file'><components><component/></components></component>\
        <component><pedigree><ancestors><component/></ancestors></pedigree></component></components>";
    let related = |from: &str, name: &str, to: &str| {
        let relationship = json!({"spdxElementId": from, "relationshipType": name, "relatedSpdxElement": to});
        spdx2(&format!(r#"{TWO_PACKAGES},"relationships":[{relationship}]"#))
    };
    let package = |id: &str| json!({"type": "software_Package", "spdxId": id});
    let collection = |kind: &str, id: &str, root: &str| json!({"type": kind, "spdxId": id, "rootElement": [root]});
    let graph = json!([
        collection("SpdxDocument", "d", "s"),
        collection("software_Sbom", "s", "r"),
        collection("software_Sbom", "of-a-dependency", "a"),
        package("r"),
        package("a"),
        {"type": "Relationship", "relationshipType": "dependsOn", "from": "r", "to": [package("inline")]},
    ]);
    let described = "Relationship: SPDXRef-DOCUMENT DESCRIBES r|PackageName: r|SPDXID: r|FileName: f|SPDXID: f";
    for (dialect, document, total) in [
        ("cyclonedx-json", cyclonedx(&format!(r#"{nested},"services":[{{}}]"#)), 2),
        ("cyclonedx-xml", cyclonedx_xml(nested_xml), 2),
        ("spdx2-json", spdx2(&format!(r#"{TWO_PACKAGES},"documentDescribes":["r"]"#)), 1),
        ("spdx2-json", spdx2(&format!(r#"{TWO_PACKAGES},"documentDescribes":["r","a"]"#)), 2),
        ("spdx2-json", spdx2(r#""packages":[{"SPDXID":"r"},{"SPDXID":"r"},{}],"documentDescribes":["r"]"#), 2),
        ("spdx2-json", related("r", "DESCRIBED_BY", "SPDXRef-DOCUMENT"), 1),
        ("spdx2-json", related("r", "DESCRIBES", "a"), 2),
        ("spdx2-tag", tags(&format!("{described}|PackageName: a|SPDXID: a")), 1),
        ("spdx2-tag", tags("PackageName: a|SPDXID: a|PackageComment: <text>see|PackageName: b|</text>"), 1),
        ("spdx2-tag", format!("Scanning the image\n{}", tags("PackageName: a|SPDXID: a")).replace('\n', "\r\n"), 1),
        ("spdx3", spdx3(graph), 2),
    ] {
        let entry = entry(&document);
        assert_eq!((&entry["dialect"], &entry["status"]), (&json!(dialect), &json!("pass")), "{document}");
        assert_eq!(entry["components"]["total"], total, "{document}");
    }
}

#[test]
fn a_root_alone_warns_and_nothing_at_all_is_blocked() {
    for document in [
        cyclonedx(r#""metadata":{"component":{"name":"r"}},"components":[],"vulnerabilities":[]"#),
        cyclonedx_xml("<metadata><component><name>r</name></component></metadata>"),
        spdx2(r#""packages":[{"SPDXID":"r"}],"documentDescribes":["r"]"#),
        tags("FileName: f|SPDXID: f|Relationship: SPDXRef-DOCUMENT DESCRIBES f"),
        spdx3(json!([{"type": "SpdxDocument", "rootElement": "r"}, {"type": "software_Package", "spdxId": "r"}])),
    ] {
        check("", &[&document]).exits(0).says("sbom-empty");
    }
    for document in [
        cyclonedx(r#""components":[],"services":[{}]"#),
        cyclonedx_xml(""),
        spdx2(r#""documentDescribes":["SPDXRef-DOCUMENT","gone"]"#),
        tags(""),
        spdx3(json!([])),
    ] {
        assert_eq!(entry(&document)["status"], "blocked", "{document}");
    }
}

#[test]
fn licences_reach_the_gates() {
    const MIT: &str = "https://spdx.org/licenses/MIT";
    const GPL: &str = "https://spdx.org/licenses/GPL-3.0-only";
    let xml = |licenses: &str| {
        cyclonedx_xml(&format!(
            "<components><component><name>a</name><licenses>{licenses}</licenses></component></components>"
        ))
    };
    let both = |concluded: &str, declared: &str| {
        spdx2(&format!(
            r#""packages":[{{"name":"a","licenseConcluded":"{concluded}","licenseDeclared":"{declared}"}}]"#
        ))
    };
    let concluded = r#"{"license":{"id":"MIT","acknowledgement":"concluded"}}"#;
    for (document, is_allowed) in [
        (licensed(r#"{"license":{"name":"MIT"}}"#), true),
        (licensed(r#"{"license":{"name":"MIT or so"}}"#), false),
        (licensed(r#"{"license":{"id":"MIT"}},{"license":{"id":"GPL-3.0-only"}}"#), false),
        (licensed(&format!(r#"{concluded},{{"expression":"GPL-3.0-only","acknowledgement":"declared"}}"#)), true),
        (licensed(&format!(r#"{concluded},{{"expression":"GPL-3.0-only"}}"#)), false),
        (
            xml(
                "<license acknowledgement='concluded'><id>MIT</id></license><expression acknowledgement='declared'>GPL-3.0-only</expression>",
            ),
            true,
        ),
        (
            xml(
                "<license><licensing><licensor><individual><name>MIT</name></individual></licensor></licensing></license>",
            ),
            false,
        ),
        (xml("<expression-detailed expression='MIT OR GPL-3.0-only'/>"), true),
        (both("MIT", "GPL-3.0-only"), true),
        (both("GPL-3.0-only", "MIT"), false),
        (both("NOASSERTION", "MIT"), true),
        (both("NOASSERTION", "NONE"), false),
        (both("MIT AND LicenseRef-own", "MIT"), false),
        (tags("PackageName: a|SPDXID: a|PackageLicenseDeclared: MIT|FileName: f|LicenseConcluded: GPL-3.0-only"), true),
        (spdx3_licensed(vec![license_set("l0", "Disjunctive", &[MIT, GPL])]), true),
        (
            spdx3_licensed(vec![
                license_set("l0", "Conjunctive", &["l1", GPL]),
                license_set("l1", "Disjunctive", &[MIT, GPL]),
            ]),
            false,
        ),
        (spdx3_licensed(vec![license_set("l0", "Conjunctive", &[MIT, "elsewhere"])]), false),
    ] {
        let run = check("[components]\nallow-licenses = [\"MIT\"]", &[&document]);
        assert_eq!(
            run.json()["codes"],
            if is_allowed { json!([]) } else { json!(["policy-components"]) },
            "{document}"
        );
    }
}

#[test]
fn packages_are_known_by_their_purls() {
    let purl = "pkg:npm/left-pad@1.3.0";
    let identifier = json!({"externalIdentifierType": "packageUrl", "identifier": purl});
    for document in [
        cyclonedx_xml(&format!(
            "<components><component><name>a</name><purl>\n{purl}\n</purl></component></components>"
        )),
        spdx2(&format!(
            r#""packages":[{{"name":"a","externalRefs":[{{}},{{"referenceType":"purl","referenceLocator":"{purl}"}}]}}]"#
        )),
        tags(&format!(
            "PackageName: a|SPDXID: a|ExternalRef: SECURITY cpe23Type cpe|ExternalRef: PACKAGE_MANAGER purl {purl}"
        )),
        spdx3(json!([{"type": "software_Package", "name": "a", "externalIdentifier": [identifier]}])),
    ] {
        check("[components]\ndeny = [\"pkg:npm/left-pad\"]", &[&document]).codes(&["policy-components"]);
    }
}

#[test]
fn licences_that_never_end_are_refused() {
    let doubling = |level: usize| {
        let next = format!("l{}", level + 1);
        license_set(&format!("l{level}"), "Conjunctive", &[&next, &next])
    };
    for elements in [vec![license_set("l0", "Conjunctive", &["l0"])], (0..30).map(doubling).collect()] {
        check("[components]\ndeny-licenses = [\"GPL*\"]", &[&spdx3_licensed(elements)]).exits(1).says("limit-exceeded");
    }
}

#[test]
fn a_broken_document_is_an_error_that_does_not_quote_it() {
    let statement = |key: &str, value: Value| {
        let mut statement = json!({"vulnerability": {"name": "CVE-1"}, "status": "fixed"});
        statement[key] = value;
        openvex(json!([statement]))
    };
    for (document, words) in [
        (cyclonedx(r#""components":["private"]"#), "a list of objects"),
        (cyclonedx_xml("<components><component><name>private"), "XML"),
        (tags("PackageName: a|SPDXID: a|PackageComment: <text>private"), "cut short"),
        (tags("PackageName: private"), "SPDXID"),
        (tags("PackageName: a|SPDXID: a|private"), "Tag: value"),
        (tags("Relationship: private DESCRIBES"), "a relationship"),
        (tags("PackageName: a|SPDXID: a").repeat(2), "a second"),
        (statement("status", json!("private")), "the status"),
        (statement("timestamp", json!("private")), "a time"),
        (statement("vulnerability", json!({})), "the name of a vulnerability"),
        (statement("products", json!("private")), "a list"),
        (cyclonedx(r#""vulnerabilities":[{"id":"CVE-1","analysis":{"state":"private"}}]"#), "the state"),
    ] {
        let run = check("", &[&document]).exits(1).says("entry-content-invalid").says(words);
        assert!(!run.out.contains("private"), "{}", run.out);
    }
}

#[test]
fn a_document_is_of_one_kind() {
    let vulnerabilities = r#""vulnerabilities":[{"id":"CVE-1","ratings":[{"severity":"low"}]}]"#;
    for (document, kind) in [
        (cyclonedx(vulnerabilities), "vex"),
        (cyclonedx(r#""vulnerabilities":[]"#), "vex"),
        (cyclonedx(&format!(r#""metadata":{{"component":{{"name":"r"}}}},"components":[],{vulnerabilities}"#)), "vex"),
        (
            cyclonedx(&format!(r#"{vulnerabilities},"pad":"{}","components":[{{"name":"a"}}]"#, " ".repeat(1 << 20))),
            "sbom",
        ),
        (openvex(Value::Null), "vex"),
        (cyclonedx_xml("<vulnerabilities/>"), "vex"),
        (
            cyclonedx_xml(
                "<metadata><tools><components><component/></components></tools></metadata><components/><vulnerabilities><vulnerability/></vulnerabilities>",
            ),
            "vex",
        ),
        (cyclonedx_xml("<vulnerabilities/><components><component/></components>"), "sbom"),
    ] {
        assert_eq!(entry(&document)["kind"], kind);
        check("", &[&document]).codes(&[]);
    }
    for ordinary in
        ["<bom><components><component ref='R1'/></components></bom>", "+ head a.spdx\nSPDXVersion: SPDX-2.3\n+ exit\n"]
    {
        let is_xml = ordinary.starts_with('<');
        check("", &[ordinary, &licensed("")]).codes(if is_xml { &["report-not-recognised"] } else { &[] });
    }
}

#[test]
fn odd_documents_that_stored_bundles_hold_can_be_read() {
    for document in [
        cyclonedx(r#""services":[{}]"#),
        cyclonedx(r#""components":[{"type":"file"}]"#),
        cyclonedx(r#""components":[{"name":7,"licenses":3}],"vulnerabilities":"none","metadata":{"timestamp":"soon"}"#),
        cyclonedx(
            r#""components":[{"name":"a"}],"vulnerabilities":[{"id":"CVE-1","analysis":{"state":"unheard_of"}}]"#,
        ),
        spdx2(r#""bomFormat":"other","packages":[{}],"files":7,"relationships":[1]"#),
        spdx2(r#""files":[{}]"#),
        spdx3(json!([7, {"type": "software_File"}])),
    ] {
        let run = Scratch::new().verify_files(&[("sbom", "bom.json", document.as_bytes())], "--strict --accept e0");
        assert_eq!(run.json()["codes"], json!([]), "{document}");
    }
}
