//! What `evidence facts` says of a bill of materials and its packages, in each dialect.

use serde_json::{Value, json};

use crate::support::*;

fn entry(document: &str) -> Value {
    Scratch::new().write("document", document).run("evidence facts document").exits(0).json()["entries"][0].take()
}

pub fn made(name: &str) -> String {
    std::fs::read_to_string(fixtures().join("sboms").join(name)).unwrap()
}

fn for_development(document: &str) -> Vec<String> {
    let items = entry(document)["components"]["items"].take();
    let marked = items.as_array().unwrap().iter().filter(|item| item["dev"] == true);
    marked.map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}

const CYCLONEDX: &str = r#"{"bomFormat":"CycloneDX","specVersion":"1.6","serialNumber":"urn:x",
"metadata":{"authors":[{"name":"Team"}],"tools":[{"name":"lister","version":"3"}],"lifecycles":[{"phase":"build"}],
"supplier":{"name":"Shop"},"component":{"bom-ref":"r","name":"r"}},
"components":[{"bom-ref":"a","name":"a","supplier":{"name":"NOASSERTION"},"manufacturer":{"name":"Works"},"cpe":"cpe:/a:w:a",
"hashes":[{"alg":"SHA-256","content":"AB12"},{"alg":"MD5","content":"no hex"}],
"properties":[{"name":"cdx:npm:package:development","value":"true"}]},
{"bom-ref":"b","name":"b","scope":"excluded","properties":[{"name":"cdx:npm:package:development","value":"false"}]}],
"dependencies":[{"ref":"r","dependsOn":["a","b"]},{"ref":"a","dependsOn":["b","b"]},{"ref":"b"}]}"#;

const CYCLONEDX_XML: &str = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.6" serialNumber="urn:x"><metadata>
<lifecycles><lifecycle><phase>build</phase></lifecycle></lifecycles><authors><author><name>Team</name></author></authors>
<tools><tool><vendor>v</vendor><name>lister</name><version>3</version></tool></tools>
<component bom-ref="r"><name>r</name></component><supplier><name>Shop</name></supplier></metadata>
<components><component bom-ref="a"><manufacturer><name>Works</name></manufacturer><name>a</name><cpe>cpe:/a:w:a</cpe>
<hashes><hash alg="SHA-256">AB12</hash></hashes><properties><property name="cdx:npm:package:development">true</property></properties>
</component><component bom-ref="b"><name>b</name></component></components>
<dependencies><dependency ref="r"><dependency ref="a"><dependency ref="b"/></dependency><dependency ref="b"/></dependency></dependencies></bom>"#;

const SPDX2: &str = r#"{"spdxVersion":"SPDX-2.3","SPDXID":"SPDXRef-DOCUMENT","documentNamespace":"urn:x",
"creationInfo":{"creators":["Tool: lister 3","Organization: Team (team@example.org)"],"comment":"Made from source.\nType: Build"},
"packages":[{"SPDXID":"r","name":"r","supplier":"Organization: Shop ()"},
{"SPDXID":"a","name":"a","supplier":"NOASSERTION","originator":"Person: Works","checksums":[{"algorithm":"SHA256","checksumValue":"ab12"}],
"externalRefs":[{"referenceType":"cpe22Type","referenceLocator":"cpe:/a:w:a"}]},{"SPDXID":"b","name":"b"}],
"relationships":[{"spdxElementId":"SPDXRef-DOCUMENT","relationshipType":"DESCRIBES","relatedSpdxElement":"r"},
{"spdxElementId":"a","relationshipType":"DEV_DEPENDENCY_OF","relatedSpdxElement":"r"},
{"spdxElementId":"r","relationshipType":"CONTAINS","relatedSpdxElement":"b"},
{"spdxElementId":"r","relationshipType":"CONTAINS","relatedSpdxElement":"a-file"},
{"spdxElementId":"a","relationshipType":"DEPENDS_ON","relatedSpdxElement":"b"},
{"spdxElementId":"b","relationshipType":"DEPENDENCY_OF","relatedSpdxElement":"a"},
{"spdxElementId":"b","relationshipType":"DEPENDS_ON","relatedSpdxElement":"NONE"}]}"#;

const SPDX2_TAG: &str = r#"SPDXVersion: SPDX-2.3
SPDXID: SPDXRef-DOCUMENT
DocumentNamespace: urn:x
Creator: Tool: lister 3
Creator: Organization: Team
CreatorComment: <text>Made from source.
Type: build</text>
PackageName: r
SPDXID: r
PackageSupplier: Organization: Shop
PackageName: a
SPDXID: a
PackageOriginator: Person: Works (works@example.org)
PackageChecksum: SHA256: ab12
ExternalRef: SECURITY cpe22Type cpe:/a:w:a
PackageName: b
SPDXID: b
Relationship: SPDXRef-DOCUMENT DESCRIBES r
Relationship: a DEV_DEPENDENCY_OF r
Relationship: r DEPENDS_ON b
Relationship: b RUNTIME_DEPENDENCY_OF a
"#;

const SPDX3: &str = r#"{"@context":[{"own":"urn:own"},"https://spdx.org/rdf/3.0.1/spdx-context.jsonld"],"@graph":[
{"type":"CreationInfo","@id":"_:c","specVersion":"3.0.1","createdBy":["team","team"],"createdUsing":["tool"]},
{"type":"Organization","spdxId":"team","name":"Team"},{"type":"Tool","spdxId":"tool","name":"lister 3"},
{"type":"Person","spdxId":"works","name":"Works"},
{"type":"SpdxDocument","spdxId":"urn:x","creationInfo":"_:c","rootElement":["s"]},
{"type":"software_Sbom","spdxId":"s","software_sbomType":["build"],"rootElement":["r"]},
{"type":"software_Package","spdxId":"r","name":"r","suppliedBy":{"type":"Organization","name":"Shop"}},
{"type":"software_Package","spdxId":"a","name":"a","originatedBy":["works"],
"verifiedUsing":[{"type":"Hash","algorithm":"sha256","hashValue":"ab12"},{"type":"PackageVerificationCode","algorithm":"sha1","hashValue":"cd"}],
"externalIdentifier":[{"externalIdentifierType":"cpe22","identifier":"cpe:/a:w:a"}]},
{"type":"software_Package","spdxId":"b","name":"b"},
{"type":"LifecycleScopedRelationship","relationshipType":"dependsOn","scope":"development","from":"r","to":["a"]},
{"type":"Relationship","relationshipType":"contains","from":"r","to":["b"]},
{"type":"Relationship","relationshipType":"dependsOn","from":"a","to":["b"]}]}"#;

#[test]
fn every_dialect_gives_the_same_facts() {
    let bare = |name: &str, more: Value| {
        let mut item =
            json!({"name": name, "version": null, "purl": null, "licenses": [], "dev": false, "dependsOn": 0});
        item.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        item
    };
    let a =
        json!({"supplier": "Works", "hashes": {"sha256": "ab12"}, "cpe": "cpe:/a:w:a", "dev": true, "dependsOn": 1});
    for (document, format, version) in [
        (CYCLONEDX, "CycloneDX", "1.6"),
        (CYCLONEDX_XML, "CycloneDX", "1.6"),
        (SPDX2, "SPDX", "2.3"),
        (SPDX2_TAG, "SPDX", "2.3"),
        (SPDX3, "SPDX", "3.0.1"),
    ] {
        let entry = entry(document);
        let sbom = json!({
            "format": format, "specVersion": version, "id": "urn:x", "authors": ["Team"], "tools": ["lister 3"],
            "lifecycles": ["build"], "dependencies": 3, "root": bare("r", json!({"supplier": "Shop", "dependsOn": 2})),
        });
        assert_eq!(entry["sbom"], sbom, "{document}");
        assert_eq!(entry["components"]["items"], json!([bare("a", a.clone()), bare("b", json!({}))]), "{document}");
    }
}

#[test]
fn the_tools_agree_between_their_formats() {
    for name in ["npm.cdx.json", "npm.spdx.json"] {
        assert_eq!(for_development(&made(name)), ["lint", "parse"], "{name}");
        let sbom = entry(&made(name))["sbom"].take();
        assert_eq!((&sbom["dependencies"], &sbom["root"]["purl"]), (&json!(6), &json!("pkg:npm/till@2.0.0")), "{name}");
    }
    for name in ["syft.cdx.json", "syft.cdx.xml", "syft.spdx.json", "syft.spdx"] {
        let entry = entry(&made(name));
        assert_eq!(entry["components"]["items"][0]["supplier"], "Pad team", "{name}");
        assert_eq!(entry["sbom"]["root"]["version"], "2.0.0", "{name}");
    }
}

#[test]
fn a_package_is_for_development_only_if_no_other_way_leads_to_it() {
    for (relationships, expected) in [
        ("a DEV_DEPENDENCY_OF r|a DEPENDS_ON b|b DEPENDS_ON a", &["a", "b"][..]),
        ("a DEPENDENCY_OF r|b DEV_DEPENDENCY_OF a", &["b"]),
        ("a DEV_DEPENDENCY_OF r|a PREREQUISITE_FOR r", &[]),
        ("a DEV_DEPENDENCY_OF r|r GENERATED_FROM a", &[]),
        ("a DEV_DEPENDENCY_OF r|b DEPENDS_ON a", &[]),
        ("a DEV_DEPENDENCY_OF b", &[]),
        ("a TEST_DEPENDENCY_OF r|b OPTIONAL_DEPENDENCY_OF r", &[]),
    ] {
        let mut document = "SPDXVersion: SPDX-2.3\nRelationship: SPDXRef-DOCUMENT DESCRIBES r\n".to_owned();
        document.extend(["r", "a", "b"].map(|name| format!("PackageName: {name}\nSPDXID: {name}\n")));
        document.extend(relationships.split('|').map(|line| format!("Relationship: {line}\n")));
        assert_eq!(for_development(&document), expected, "{relationships}");
    }
}

#[test]
fn only_a_string_in_the_list_of_contexts_shows_spdx_3() {
    let kinds = |context: &str| {
        let document = format!(r#"{{"@context":{context},"@graph":[{{"type":"software_Package","name":"a"}}]}}"#);
        let scratch = Scratch::new();
        scratch.write("r/document", document).write("r/other", CYCLONEDX);
        scratch.run("evidence facts r").json()["entries"]
            .as_array()
            .unwrap()
            .iter()
            .any(|one| one["dialect"] == "spdx3")
    };
    assert!(kinds(r#"["urn:own","https://spdx.org/rdf/3.0.1/spdx-context.jsonld"]"#));
    assert!(!kinds(r#"{"spdx":"https://spdx.org/rdf/3.0.1/terms/"}"#));
    assert!(!kinds(r#"[{"spdx":"https://spdx.org/rdf/3.0.1/terms/"}]"#));
}
