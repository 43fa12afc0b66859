//! How the gates of `[components]` read licences, names and versions.

use serde_json::{Value, json};

use crate::reports::*;
use crate::sbom_items::made;
use crate::support::*;

fn cyclonedx(components: impl IntoIterator<Item = Value>) -> String {
    json!({"bomFormat": "CycloneDX", "components": Vec::from_iter(components)}).to_string()
}

fn of_purls(purls: &[&str]) -> String {
    cyclonedx(purls.iter().map(|purl| json!({"name": "-", "purl": purl})))
}

fn check(document: &str, table: &str) -> Run {
    Scratch::new().write("r/bom", document).check("r", &format!("[components]\n{table}"))
}

/// Each text is tried as a name and as an expression.
fn judge_licences(table: &str, rule: &str, texts: &[&str], is_breach: bool) {
    for text in texts {
        let forms = [json!({"license": {"name": text}}), json!({"expression": text})];
        let document =
            cyclonedx(forms.iter().enumerate().map(|(n, form)| json!({"name": format!("p{n}"), "licenses": [form]})));
        let report = check(&document, table).json();
        let gate = report["gates"].as_array().unwrap().iter().find(|gate| gate["rule"] == format!("components.{rule}"));
        assert_eq!(gate.unwrap()["value"], if is_breach { 2 } else { 0 }, "{text} under {table}");
    }
}

fn allowed(list: &str, yes: &[&str], no: &[&str]) {
    judge_licences(&format!("allow-licenses = [{list}]"), "allow-licenses", yes, false);
    judge_licences(&format!("allow-licenses = [{list}]"), "allow-licenses", no, true);
}

fn denied(list: &str, yes: &[&str], no: &[&str]) {
    judge_licences(&format!("deny-licenses = [{list}]"), "deny-licenses", yes, true);
    judge_licences(&format!("deny-licenses = [{list}]"), "deny-licenses", no, false);
}

#[test]
fn common_names_mean_their_ids() {
    denied("'CC-BY-NC*'", &["Creative Commons Attribution-NonCommercial 4.0 International"], &["CC BY 4.0"]);
    allowed(
        "'MIT', 'Apache-2.0', 'BSD-3-Clause', 'LGPL-2.1-or-later', 'CDDL-1.0', 'GPLv3'",
        &[
            "mit",
            "License :: OSI Approved :: MIT License",
            "The Apache Software License, Version 2.0",
            "ASL 2.0 and New BSD License",
            "BSD 3-Clause \"New\" or \"Revised\" License",
            "GNU Lesser General Public License (LGPL), version 2.1 or later",
            "LGPLv2.1+",
            "Common Development and Distribution License 1.0 (CDDL-1.0), MIT",
            "GPL-3.0-only",
            "GNU General Public License v3 (GPLv3)",
        ],
        &[
            "Apache Software License",
            "BSD License",
            "LGPLv2.1",
            "MIT-like",
            "MIT (no commercial use)",
            "MIT-0",
            "GPL",
            ",",
        ],
    );
}

#[test]
fn a_name_without_a_version_is_denied_only_with_its_whole_family() {
    let names = ["GNU Affero General Public License", "Affero GPL", "agpl"];
    denied("'AGPL*'", &names, &["GNU General Public License v3", "LGPL"]);
    denied("'AGPL-*'", &names, &[]);
    denied("'AGPL-3.0'", &["AGPLv3+", "Released under the GNU Affero General Public License, version 3."], &names);
    denied("'GPL*'", &["GPL (>= 2)"], &["GNU Library or Lesser General Public License (LGPL)", "GNU Lesser GPL 3"]);
    check(&sbom(&[("a@1", "[Affero GPL]")]), "deny-licenses = ['AGPL-3.0']").codes(&[]).warns(&["license-unknown"]);
}

#[test]
fn every_licence_of_a_list_counts_and_only_names_make_a_choice() {
    let long = format!("{}GPLv3", "MIT AND ".repeat(9000));
    let deep = format!("{}MIT OR GPL-3.0{}", "(".repeat(5000), ")".repeat(5000));
    denied(
        "'GPL*'",
        &[
            "MIT, GPL-3.0",
            "MIT; gplv3",
            "MIT and GPLv2+",
            "MIT GPL-3.0",
            "MIT and/or GPL-3.0",
            "MIT OR ISC, GPL-3.0",
            "GPL-3.0 or similar",
            "GPL-2.0 or later",
            "MIT OR (GPL-3.0",
            "MIT AND LicenseRef-GPLv3",
            &long,
            &deep,
        ],
        &["MIT or GPLv2+", "(GPLv2 or BSD) and Public Domain", "MIT/GPL-2.0", "LicenseRef-ours OR GPL-2.0-only"],
    );
    allowed("'BSD*', 'Ours, Inc.'", &["BSD", "BSD-like", "Ours, Inc."], &["BSD and ours", "BSD, GPL", "BSD GPLv2"]);
    allowed("'*'", &["BSD and ours (see the file)"], &[]);
}

#[test]
fn only_an_exception_of_spdx_leaves_a_licence_what_it_is() {
    let restricted =
        ["Apache-2.0 WITH Commons-Clause", "Apache 2.0 with Commons Clause", "Apache-2.0 WITH AdditionRef-x"];
    allowed("'Apache-2.0', 'Apache*'", &["apache-2.0 with llvm-exception"], &restricted);
    allowed("'Apache-2.0 WITH Commons-Clause'", &restricted[..1], &["Apache-2.0"]);
    denied("'Apache-2.0'", &restricted, &[]);
    denied("'Commons*'", &restricted[..2], &[]);
    denied("'GPL-2.0'", &["GPL-2.0-with-classpath-exception"], &[]);
    check(&sbom(&[("a@1", restricted[0])]), "deny-licenses = ['GPL*']").codes(&[]).warns(&["license-unknown"]);
}

#[test]
fn a_choice_of_an_unknown_licence_over_a_denied_one_warns() {
    check(&sbom(&[("a@1", "GPL-3.0-only OR Ours")]), "deny-licenses = ['GPL*']").codes(&[]).warns(&["license-unknown"]);
}

#[test]
fn names_and_evidence_count_beside_an_id() {
    let named = |name: &str| json!([{"license": {"name": name}}]);
    for (name, is_allowed) in [
        ("AGPLv3", false),
        ("BSD License", false),
        ("License :: OSI Approved :: Apache Software License", true),
        ("License :: OSI Approved", true),
        ("file: LICENSE.md", true),
    ] {
        let json =
            cyclonedx([json!({"name": "a", "licenses": named("Apache-2.0"), "evidence": {"licenses": named(name)}})]);
        let xml = format!(
            "<bom xmlns='http://cyclonedx.org/schema/bom/1.6'><components><component><name>a</name><licenses><expression>Apache-2.0\
            </expression></licenses><evidence><licenses><license><name>{name}</name></license></licenses></evidence></component></components></bom>"
        );
        for document in [json, xml] {
            check(&document, "allow-licenses = ['Apache-2.0']").exits(i32::from(!is_allowed));
        }
    }
}

#[test]
fn the_name_behind_a_reference_counts_in_every_dialect() {
    for name in ["syft.cdx.json", "syft.cdx.xml", "syft.spdx.json", "syft.spdx"] {
        // Other tools number their ids, so that only the definition tells the name.
        let document = made(name)
            .replace("Ref-GNU-Affero-General-Public-License-v3", "Ref-1")
            .replace("Ref-The-MIT-License", "Ref-2");
        check(&document, "deny-licenses = ['AGPL-3.0']").gate("components.deny-licenses", 1, false).warns(&[]);
        check(&document, "allow-licenses = ['MIT']").gate("components.allow-licenses", 1, false);
    }
    let spdx2 = |declared: &str, definitions: Value| {
        let packages = json!([{"name": "a", "licenseDeclared": declared}]);
        json!({"spdxVersion": "SPDX-2.3", "packages": packages, "hasExtractedLicensingInfos": definitions}).to_string()
    };
    let spdx3 = |license: Value| {
        let graph = json!([
            {"type": "software_Package", "spdxId": "a", "name": "a"},
            {"type": "Relationship", "relationshipType": "hasDeclaredLicense", "from": "a", "to": [license]},
            {"type": "expandedlicensing_CustomLicense", "spdxId": "urn:own", "name": "AGPLv3"},
            {"type": "expandedlicensing_CustomLicense", "spdxId": "urn:x/LicenseRef-2", "name": "AGPLv3"},
        ]);
        json!({"@context": "https://spdx.org/rdf/3.0.1/spdx-context.jsonld", "@graph": graph}).to_string()
    };
    let defined = |key: &str, name: &str| json!({"licenseId": "LicenseRef-1", key: name});
    for document in [
        spdx2("MIT AND LicenseRef-1", json!([defined("extractedText", "AGPLv3")])),
        spdx2("LicenseRef-1", json!([defined("name", "MIT"), defined("name", "AGPLv3")])),
        spdx2("LicenseRef-1 WITH ours", json!([defined("name", "AGPLv3")])),
        "SPDXVersion: SPDX-2.3\nPackageName: a\nSPDXID: a\nPackageLicenseDeclared: <text>MIT,\nLicenseRef-1</text>\n\
            LicenseID: LicenseRef-1\nExtractedText: <text>AGPLv3</text>\n"
            .into(),
        spdx3(json!("urn:x/LicenseRef-2")),
        spdx3(json!({"type": "expandedlicensing_ConjunctiveLicenseSet", "expandedlicensing_member": ["urn:own"]})),
        spdx3(json!({
            "type": "simplelicensing_LicenseExpression", "simplelicensing_licenseExpression": "MIT AND LicenseRef-1",
            "simplelicensing_customIdToUri": [{"key": "LicenseRef-1", "value": "urn:own"}],
        })),
    ] {
        check(&document, "deny-licenses = ['AGPL*']").codes(&["policy-components"]);
    }
    check(&spdx2("LicenseRef-MIT", json!([])), "allow-licenses = ['MIT']").codes(&["policy-components"]);
    let ours = spdx2("LicenseRef-1", json!([defined("name", "Our terms")]));
    check(&ours, "allow-licenses = ['LicenseRef-1']\ndeny-licenses = ['GPL*']").codes(&[]).warns(&[]);
}

#[test]
fn deny_compares_names_and_versions_as_their_ecosystem_does() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("left.pad", &["pkg:pypi/Left__Pad@1", "pkg:npm/left.pad"], &["pkg:npm/left-pad", "pkg:cargo/left_pad"]),
        ("pkg:cargo/a-b", &["pkg:cargo/A_b@1.0.0"], &["pkg:cargo/ab"]),
        ("pkg:pypi/a_b@1.0", &["pkg:pypi/a-b@1.0.0"], &["pkg:pypi/a-b@1.0.1", "pkg:pypi/a-b"]),
        ("pkg:golang/x.org/a/b@1.0.0", &["pkg:golang/x.org/a@v1.0.0#b"], &["pkg:golang/x.org/a@v1.0.0"]),
        ("pkg:npm/a", &["pkg:npm/a@1.0.0#b"], &[]),
        ("pkg:deb/debian/a@1.0~rc1?arch=all", &["pkg:deb/debian/a@1.0~rc1"], &["pkg:deb/debian/a@1.0"]),
        ("pkg:npm/@s/*", &["pkg:npm/%40s/a@1.0.0"], &["pkg:npm/%40s-t/a", "pkg:npm/s"]),
        ("pkg:npm/@s/*@<2", &["pkg:npm/%40s/a@1.0.0"], &["pkg:npm/%40s/a@2.0.0"]),
        (
            "pkg:npm/a@<4.17.21",
            &["pkg:npm/a@4.9.0", "pkg:npm/a@4.17.21-rc.1", "pkg:npm/a@latest", "pkg:npm/a"],
            &["pkg:npm/a@4.17.21", "pkg:npm/a@4.17.100", "pkg:pypi/a@1"],
        ),
        ("pkg:cargo/a@>1.0.0, <=1.2", &["pkg:cargo/a@1.2.0%2Bb"], &["pkg:cargo/a@1.0.0%2Bb", "pkg:cargo/a@1.2.1"]),
        (
            "pkg:golang/x.org/a@%3Cv0.2.0",
            &["pkg:golang/x.org/a@v0.0.0-20260101000000-abcdef"],
            &["pkg:golang/x.org/a@v2.0.0+incompatible"],
        ),
        (
            "pkg:pypi/a@>=2.0,<=2.5.1",
            &["pkg:pypi/a@2", "pkg:pypi/a@2.5.1rc1", "pkg:pypi/a@2.5.1%2Bcpu"],
            &["pkg:pypi/a@2.0.dev1", "pkg:pypi/a@2.5.1.post1", "pkg:pypi/a@1!2.1", "pkg:pypi/a@2.6%2Bcpu"],
        ),
    ];
    for (pattern, yes, no) in cases {
        let table = format!("deny = ['{pattern}']");
        check(&of_purls(yes), &table).gate("components.deny", yes.len(), false);
        check(&of_purls(&[no, &["pkg:npm/other"][..]].concat()), &table).codes(&[]);
    }
}

#[test]
fn what_is_no_usable_range_is_refused_with_its_line() {
    let document = of_purls(&["pkg:npm/a@1.0.0"]);
    let versions = [
        "^1.0.0", "~1.0", "1.x", "<four", "<", "", ">=1 <2", "<1 || >2", ">2,<1", ">1,<=1", "==1.0.0", "1 - 2", "<1.*",
    ];
    let others =
        ["a@<2", "pkg:*/a@<2", "pkg:maven/g/a@<2", "pkg:maven/g/a@[1,2)", "a<2", "pkg:pypi/a==1", "pkg:npm/a?vers=x"];
    for pattern in versions.map(|version| format!("pkg:npm/a@{version}")).into_iter().chain(others.map(String::from)) {
        check(&document, &format!("deny = [\n'b',\n'{pattern}',\n]")).exits(2).says(":4: ").says("no usable range");
    }
    check(&document, &item_waiver("component = 'pkg:npm/a@^1'")).exits(2).says(":4: ").says("no usable range");
}

#[test]
fn a_waiver_takes_a_range_but_no_version_that_cannot_be_compared() {
    let table = format!("deny = ['*']{}", item_waiver("component = 'pkg:pypi/a_b@<2'"));
    let document = of_purls(&["pkg:pypi/a-b@1.9", "pkg:pypi/a-b@2", "pkg:pypi/a-b@latest", "pkg:pypi/a-b"]);
    check(&document, &table).gate("components.deny", 3, false);
}

#[test]
fn another_spelling_is_no_new_package_but_another_go_module_is() {
    let scratch = Scratch::new();
    scratch.write("old/bom", of_purls(&["pkg:nuget/Some.Json@1", "pkg:golang/x.org/a@v1.0.0#b"]));
    scratch.write(
        "new/bom",
        of_purls(&["pkg:nuget/some.json@2", "pkg:golang/x.org/a/b@v1.0.0", "pkg:golang/x.org/a@v1.0.0#c"]),
    );
    scratch.check("new --baseline old", "[components]\nmax-new = 0").gate("components.max-new", 1, false);
}

#[test]
fn skip_dev_leaves_out_what_no_report_ships() {
    for name in ["npm.cdx.json", "npm.spdx.json"] {
        let (scratch, gates) = (Scratch::new(), "deny-licenses = ['*GPL*']\ndeny = ['parse']");
        scratch.write("r/bom", made(name));
        scratch
            .check("r", &format!("[components]\n{gates}"))
            .gate("components.deny-licenses", 2, false)
            .lacks("skip-dev");
        let policy = format!("[components]\nskip-dev = true\n{gates}");
        let run = scratch.check("r", &policy).codes(&[]);
        assert!(run.json()["notChecked"].to_string().contains("2 packages that only development needs"), "{}", run.out);
        scratch.check("r", "[components]\nskip-dev = true\nallow-licenses = ['MIT', 'ISC']").gate(
            "components.allow-licenses",
            1,
            false,
        );
        scratch.write("base.toml", "[components]\nskip-dev = true");
        scratch.check("r", &format!("extends = ['base.toml']\n[components]\nskip-dev = false\n{gates}")).codes(&[]);

        scratch.write("old/bom", made(name)).write("r/server", of_purls(&["pkg:npm/parse@1.1.0?arch=x"]));
        scratch.check("r", &policy).gate("components.deny-licenses", 1, false);
        scratch.check("r --baseline old", "[components]\nskip-dev = true\nmax-new = 0").gate(
            "components.max-new",
            1,
            false,
        );
    }
}

#[test]
fn any_number_of_files_must_agree_on_one_side_of_a_choice() {
    let scratch = Scratch::new();
    scratch
        .write("r/bom", sbom(&[("a@1", "MIT OR ISC")]))
        .write("both.toml", "components.allow-licenses = ['MIT', 'ISC']");
    scratch.write("mit.toml", "components.allow-licenses = ['MIT']");
    let judge = |own: &str| {
        scratch.check("r --policy both.toml --policy mit.toml", &format!("components.allow-licenses = ['{own}']"))
    };
    judge("MIT").codes(&[]);
    judge("ISC").codes(&["policy-components"]);
}

#[test]
fn a_text_of_several_names_is_allowed_only_in_full_or_by_a_bare_star() {
    let texts = ["MIT plus GPL-3.0 terms", "MIT AND Own", "MIT WITH Own-terms"];
    allowed("'MIT*'", &[], &texts);
    allowed("'*'", &texts, &[]);
    check(&sbom(&[("a@1", "MIT WITH Own-terms AND ISC")]), "allow-licenses = ['MIT WITH Own-terms', 'ISC']").codes(&[]);
    allowed(&texts.map(|text| format!("'{text}'")).join(","), &texts, &[]);
}

#[test]
fn an_allowed_exception_lifts_the_denial_of_its_licence() {
    for text in
        ["GPL-2.0-only WITH Classpath-exception-2.0", "GPL-2.0-with-classpath-exception", "GPL-2.0-only WITH Own-terms"]
    {
        check(&sbom(&[("a@1", text)]), &format!("deny-licenses = ['GPL*']\nallow-licenses = ['{text}']")).codes(&[]);
    }
}

#[test]
fn the_id_of_a_reference_is_denied_unless_its_name_gives_a_choice() {
    for (name, codes) in [("Our own", &["policy-components"][..]), ("MIT OR GPL-3.0-only", &[])] {
        let package = json!({"SPDXID": "SPDXRef-a", "name": "a", "licenseConcluded": "LicenseRef-GPL-3.0"});
        let names = json!([{"licenseId": "LicenseRef-GPL-3.0", "name": name, "extractedText": "-"}]);
        let document = json!({"spdxVersion": "SPDX-2.3", "SPDXID": "SPDXRef-DOCUMENT", "packages": [package], "hasExtractedLicensingInfos": names});
        check(&document.to_string(), "deny-licenses = ['GPL*']").codes(codes);
    }
}

#[test]
fn a_package_is_shipped_whichever_report_says_so() {
    let bom = |is_dev: bool| {
        let property = json!({"name": "cdx:npm:package:development", "value": is_dev.to_string()});
        cyclonedx([json!({"name": "a", "purl": "pkg:npm/a@1", "properties": [property]})])
    };
    for (are_dev, exit) in [([true, true], 0), ([true, false], 1), ([false, true], 1)] {
        let scratch = Scratch::new();
        scratch.write("r/1", bom(are_dev[0])).write("r/2", bom(are_dev[1]));
        scratch.check("r", "components = { deny = ['a'], skip-dev = true }").exits(exit);
    }
}

#[test]
fn a_bill_of_materials_stands_only_for_its_own_product_or_its_own_packages() {
    // Each is `FILE PRODUCT PACKAGE`, where `-` is no product.
    for (old, new, has_arrived) in [
        (&["1 shop-deadbee a"][..], &["2 shop-cafef00d b"][..], true),
        (&["1 shop-frontend a"], &["1 shop-backend b"], false),
        (&["1 - a"], &["2 - b", "3 - c"], false),
        (&["1 - a", "9 kept k"], &["1 shop b", "9 kept k"], true),
        (&["1 - a"], &["2 shop a"], true),
        (&["1 shop:main a"], &["2 shop:next b"], true),
        (&["1 org.shop:api a"], &["2 org.shop:web b"], false),
        (&["1 host:5000/api a"], &["2 host:5000/web b"], false),
    ] {
        let scratch = Scratch::new();
        for (side, words) in old.iter().map(|words| ("old", words)).chain(new.iter().map(|words| ("new", words))) {
            let [file, product, package] = words.split(' ').collect::<Vec<_>>()[..] else { panic!("{words}") };
            let path = format!("{side}/{file}");
            scratch.write(&path, cyclonedx([json!({"name": package})]));
            if product != "-" {
                scratch.set(&path, "/metadata", json!({"component": {"name": product}}));
            }
        }
        let run = scratch.check("new --baseline old", "components.max-new = 9");
        run.codes(if has_arrived { &[] } else { &["policy-evidence-missing"] });
    }
}

#[test]
fn the_report_shows_what_is_denied() {
    assert_eq!(check(&of_purls(&["pkg:npm/a@1"]), "deny = ['b', 'c']").json()["gates"][0]["limit"], json!(["b", "c"]));
}

#[test]
fn a_waiver_for_one_bill_of_materials_leaves_the_same_package_in_another() {
    let (shared, more) = (sbom(&[("x@1", "")]), sbom(&[("x@1", ""), ("y@1", "MIT")]));
    for (gate, code) in [("deny = ['x']", "policy-components"), ("deny-licenses = ['GPL*']", "license-unknown")] {
        for second in [&shared, &more] {
            let scratch = Scratch::new();
            scratch.write("r/a", &shared).write("r/b", second);
            let (by_code, by_name) = (format!("code = '{code}'"), "component = 'x'".to_owned());
            let waiving = |waivers: &[(&String, &str)]| {
                let waivers = waivers.iter().map(|(what, path)| item_waiver(&format!("{what}\npath = '{path}'")));
                scratch.check("r --strict", &format!("components.{gate}{}", String::from_iter(waivers)))
            };
            for path in ["a", "b"] {
                waiving(&[(&by_code, path)]).codes(&[code]);
            }
            waiving(&[(&by_code, "a"), (&by_code, "b")]).codes(&[]);
            waiving(&[(&by_name, "a")]).exits(1).says(code);
        }
    }
}

#[test]
fn a_waiver_of_a_name_leaves_the_same_url_under_another() {
    let document = cyclonedx(["waived", "other", "other"].map(|name| json!({"name": name, "purl": "pkg:npm/x@1"})));
    check(&document, &format!("deny = ['pkg:npm/x']{}", item_waiver("component = 'waived'")))
        .exits(1)
        .says("found 1 package");
}

#[test]
fn a_product_without_a_name_is_known_by_its_url() {
    let root = |name: &str, purl: &str| json!({"component": {"name": name, "purl": format!("pkg:generic/{purl}")}});
    for (old, new, codes) in [
        (root("", "shop@1"), root("", "shop@2"), &[][..]),
        (root("", "shop"), root("", "other"), &["policy-evidence-missing"]),
        (root("shop", "shop"), root("", "other"), &["policy-evidence-missing"]),
        (root("shop-1.0", "one"), root("shop-2.0", "other"), &[]),
    ] {
        let scratch = Scratch::new();
        for (path, metadata) in [("old/bom", old), ("new/bom", new)] {
            scratch.write(path, cyclonedx([json!({"name": path})])).set(path, "/metadata", metadata);
        }
        scratch.check("new --baseline old", "components.max-new = 9").codes(codes);
    }
}
