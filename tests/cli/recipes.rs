//! The commands and the recipes of the page on rules work as they are written there.

use serde_json::json;

use crate::support::*;

fn page() -> String {
    std::fs::read_to_string(project().join("docs/rules.md")).unwrap()
}

fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

fn junit(tests: &[(&str, f64, &str)]) -> String {
    let case = |(number, (suite, seconds, inner)): (usize, &(&str, f64, &str))| {
        format!(r#"<testcase classname="{suite}" name="t{number}" time="{seconds}">{inner}</testcase>"#)
    };
    format!(r#"<testsuite name="all">{}</testsuite>"#, tests.iter().enumerate().map(case).collect::<String>())
}

fn lcov(path: &str, covered: usize) -> String {
    let lines: String = (1..=10).map(|line| format!("DA:{line},{}\n", u8::from(line <= covered))).collect();
    format!("SF:{path}\n{lines}end_of_record\n")
}

fn sarif(findings: &[(&str, &str)]) -> String {
    let result = |(level, path): &(&str, &str)| {
        let place = json!({"artifactLocation": {"uri": path}, "region": {"startLine": 1}});
        json!({"ruleId": "R1", "level": level, "message": {"text": "m"}, "locations": [{"physicalLocation": place}]})
    };
    let results: Vec<_> = findings.iter().map(result).collect();
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}).to_string()
}

/// Each package is a name, a version and a supplier, which may be empty.
fn sbom(created: &str, packages: &[(&str, &str, &str)]) -> String {
    let component = |(name, version, supplier): &(&str, &str, &str)| {
        let purl = format!("pkg:npm/{name}@{version}");
        let mut component = json!({"type": "library", "name": name, "version": version, "purl": purl});
        if !supplier.is_empty() {
            component["supplier"] = json!({"name": supplier});
        }
        component
    };
    let (metadata, components) = (json!({"timestamp": created}), Vec::from_iter(packages.iter().map(component)));
    json!({"bomFormat": "CycloneDX", "specVersion": "1.6", "metadata": metadata, "components": components}).to_string()
}

fn provenance(builder: &str) -> String {
    let definition = json!({"buildType": "https://example.org/make", "externalParameters": {}});
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": "app.bin", "digest": {"sha256": sha256(b"program")}}],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {"buildDefinition": definition, "runDetails": {"builder": {"id": builder}}},
    })
    .to_string()
}

const YESTERDAY: &str = "2026-11-30T00:00:00Z";
const OLD_PACKAGE: (&str, &str, &str) = ("padder", "1.0.0", "");

/// The name of a file, a content that meets the recipe, and one that breaches it. What `where` leaves out would breach it too.
fn evidence_for(recipe: &str) -> (&'static str, [String; 2]) {
    let skipped = "<skipped/>";
    match recipe {
        "quick-tests" => ("junit.xml", [1.9, 2.0].map(|time| junit(&[("unit.cart", time, ""), ("slow", 9.0, "")]))),
        "security-tests" => (
            "junit.xml",
            ["", skipped].map(|inner| junit(&[("security.login", 1.0, inner), ("a", 1.0, ""), ("b", 1.0, skipped)])),
        ),
        "few-skipped" => {
            ("junit.xml", [9, 8].map(|run| junit(&[vec![("a", 1.0, ""); run], vec![("b", 1.0, skipped)]].concat())))
        }
        "payments-covered" => ("lcov.info", [9, 8].map(|lines| lcov("src/pay/card.py", lines) + &lcov("src/a.py", 1))),
        "payments-clean" => (
            "lint.sarif",
            ["note", "warning"].map(|level| sarif(&[(level, "/builds/shop/src/pay/card.py"), ("warning", "src/a.py")])),
        ),
        "known-suppliers" => {
            ("sbom.json", ["Zip Ltd", ""].map(|name| sbom(YESTERDAY, &[OLD_PACKAGE, ("zipper", "1.0.0", name)])))
        }
        "supported-react" => {
            ("sbom.json", ["18.0.0", "20.0.0"].map(|version| sbom(YESTERDAY, &[OLD_PACKAGE, ("react", version, "")])))
        }
        "fresh-sbom" => ("sbom.json", [YESTERDAY, "2026-11-29T00:00:00Z"].map(|time| sbom(time, &[OLD_PACKAGE]))),
        "one-builder" => ("app.intoto.json", ["https://ci.example.org/builder", "https://example.org"].map(provenance)),
        "fast-enough" => {
            ("bench/search.json", [249.5, 250.0].map(|time| json!({"results": [{"p99_ms": time}]}).to_string()))
        }
        other => panic!("the recipe {other} has no evidence to be tried on"),
    }
}

#[test]
fn each_recipe_is_met_and_breached() {
    let page = page();
    let recipes = blocks(page.split_once("\n## Recipes\n").unwrap().1, "toml");
    assert_eq!(recipes.len(), 10);
    for recipe in recipes {
        let name = recipe.split('"').nth(1).unwrap();
        let ((file, contents), scratch) = (evidence_for(name), Scratch::new());
        scratch.write("p.toml", recipe).write("old/sbom.json", sbom(YESTERDAY, &[OLD_PACKAGE]));
        let baseline = if recipe.contains("isNew") { "--baseline old" } else { "" };
        for (breaches, content) in contents.iter().enumerate() {
            scratch.write(&format!("e/{file}"), content);
            let run = scratch.run(&format!("evidence check e --policy p.toml --now {NOW} --json {baseline}"));
            let row = &run.json()["gates"][0];
            let expected = [json!(format!("rule.{name}")), json!(breaches), json!(1)];
            assert_eq!(["rule", "value", "judged"].map(|key| row[key].clone()), expected, "{}", run.out);
            run.codes(&["policy-rule"][..breaches]);
        }
    }
}

#[test]
fn the_commands_of_the_page_work_in_the_examples() {
    let (page, scratch) = (page(), Scratch::new());
    scratch.copy("../../examples", ".").shell(&blocks(&page, "sh").concat()).exits(0).says("2 of 2 fixtures");
    let check = format!("evidence check evidence --policy rules.toml --now {NOW} --json");
    scratch.replace("rules.toml", "85", "95").run(&check).codes(&["policy-rule"]).says("src/ledger.py");

    let waiver = blocks(&page, "toml").into_iter().find(|block| block.starts_with("[[waiver]]")).unwrap();
    scratch.write("rules.toml", scratch.read("rules.toml") + waiver).run(&check).codes(&[]).warns(&["policy-rule"]);
}
