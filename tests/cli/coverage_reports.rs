//! The dialects of `coverage`, and how reports of one dialect are joined.

use serde_json::{Value, json};

use crate::support::*;

fn facts(name: &str, report: &str) -> Run {
    Scratch::new().write(name, report).run(&format!("evidence facts {name}"))
}

fn entry(report: &str) -> Value {
    facts("report", report).exits(0).json()["entries"][0].take()
}

/// `COVERED/TOTAL` of the lines, and then of the branches if there are any.
fn totals(entry: &Value) -> String {
    let ratios = ["lines", "branches"].map(|key| &entry["coverage"][key]);
    let measured = ratios.iter().filter(|ratio| ratio.is_object());
    Vec::from_iter(measured.map(|ratio| format!("{}/{}", ratio["covered"], ratio["total"]))).join(" ")
}

fn check(policy: &str, reports: &[String]) -> Run {
    let scratch = Scratch::new();
    for (number, report) in reports.iter().enumerate() {
        scratch.write(&format!("reports/{number}"), report);
    }
    scratch.write("policy.toml", policy).run(&format!("evidence check reports --policy policy.toml --json --now {NOW}"))
}

fn cobertura(header: &str, classes: &[(&str, &str)]) -> String {
    let class = |(path, lines): &(&str, &str)| format!("<class filename='{path}'><lines>{lines}</lines></class>");
    let classes = String::from_iter(classes.iter().map(class));
    format!(
        "<coverage line-rate='0' {header}><packages><package><classes>{classes}</classes></package></packages></coverage>"
    )
}

/// Lines from 1 on, with these hits.
fn lines(template: &str, hits: &[u8]) -> String {
    let line = |(number, hits): (u8, &u8)| template.replace('#', &number.to_string()).replace('?', &hits.to_string());
    (1..).zip(hits).map(line).collect()
}

fn cobertura_lines(hits: &[u8]) -> String {
    lines("<line number='#' hits='?'/>", hits)
}

fn lcov(path: &str, data: &str) -> String {
    format!("TN:\nSF:{path}\n{}\nend_of_record\n", data.replace(' ', "\n"))
}

fn jacoco(lines: &str, covered: u8, missed: u8) -> String {
    let counter = format!("<counter type='LINE' covered='{covered}' missed='{missed}'/>");
    let file = format!("<sourcefile name='A.java'>{lines}{counter}</sourcefile>");
    format!(
        "<report name='r'><group name='g'><package name='p'>{file}{counter}</package>{counter}</group>{counter}</report>"
    )
}

fn clover(lines: &str, [covered, total, covered_branches, branches]: [u8; 4]) -> String {
    let metrics = format!(
        "<metrics coveredstatements='{covered}' statements='{total}' coveredconditionals='{covered_branches}' conditionals='{branches}'/>"
    );
    let tests = "<testproject><metrics coveredstatements='50' statements='50'/></testproject>";
    format!(
        "<coverage generated='1'><project><file name='a.php'>{lines}{metrics}</file>{metrics}</project>{tests}</coverage>"
    )
}

fn coveragepy(executed: &[u8], missing: &[u8], covered: u8, total: u8) -> String {
    let summary = json!({"covered_lines": covered, "num_statements": total});
    let file = json!({"executed_lines": executed, "missing_lines": missing, "summary": summary});
    json!({"meta": {"branch_coverage": false, "show_contexts": false}, "files": {"a.py": file}, "totals": summary})
        .to_string()
}

fn istanbul(covered: i8, total: i8) -> String {
    let summary = json!({"lines": {"total": total, "covered": covered}, "branches": {"total": 0, "covered": 0, "pct": "Unknown"}});
    json!({"total": summary, "a.js": summary}).to_string()
}

#[test]
fn each_dialect_gives_its_totals() {
    let half = cobertura_lines(&[1, 0]);
    let branches = "<line number='1' hits='1.5e+30' condition-coverage='25% (1/4)'/><line number='2' hits='-3'/>";
    let open_clover = "<line num='1' type='method' count='1'/><line num='2' type='cond' truecount='9' falsecount='0'/>";
    for (dialect, report, expected) in [
        ("cobertura", cobertura("lines-covered='7.0' lines-valid='9'", &[("a", &half)]), "7/9"),
        ("cobertura", cobertura("branches-covered='0' branches-valid='0'", &[("a", &half), ("a", &half)]), "1/2"),
        ("cobertura", cobertura("branches-covered='NaN' branches-valid='NaN'", &[("a", &half)]), "1/2"),
        ("cobertura", cobertura("", &[("a", branches)]), "1/2 1/4"),
        ("cobertura", format!("Wrote the report\n{}", cobertura("", &[("a", &half)])), "1/2"),
        ("lcov", lcov("a", "DA:1,1 DA:2,0 LF:9 LH:9"), "1/2"),
        ("lcov", lcov("a", "DA:1,1 DA:2,0") + &lcov("a", "DA:1,0 DA:2,3"), "2/2"),
        ("lcov", lcov("a", "DA:1,1").trim_end().to_owned() + &lcov("b", "DA:1,0"), "1/2"),
        ("lcov", lcov("a", "DA:1,-1 DA:2,99999999999999999999999 DA:3,2.0,c2lnbg"), "2/3"),
        ("lcov", lcov("a", "VER:7 FNL:0,1,2 FNA:0,1,f DA:1,1 MCDC:1,2,t,1,0,x").replace('\n', "\r\n"), "1/1"),
        ("lcov", lcov("a", "DA:1,1 BRDA:1,0,0,- BRDA:1,e0,1,0 BRDA:1,1,f(a,b),2"), "1/1 1/3"),
        ("lcov", lcov("a", "DA:1,1 BRDA:1,0,0,NaN BRDA:undefined,1,0,1"), "1/1 1/2"),
        ("lcov", format!("Reading data\n{}", lcov("a", "DA:1,1")), "1/1"),
        ("jacoco", jacoco("<line nr='1'/>", 3, 1), "3/4"),
        ("clover", clover(open_clover, [2, 5, 1, 2]), "2/5 1/2"),
        (
            "gocover",
            "mode: count\na.go:1.1,2.2 3 0\nC:/my code/b.go:1.1,2.2 2 0\nmode: count\na.go:1.1,2.2 3 8\n".into(),
            "3/5",
        ),
        ("gocover", "mode: set\na.go:1.1,1.9 1 1\na.go:1.9,1.20 1 0\n".into(), "1/2"),
        ("coveragepy", coveragepy(&[1, 2], &[3], 1, 2), "1/2"),
        ("istanbul", istanbul(3, 4), "3/4"),
    ] {
        let entry = entry(&report);
        assert_eq!((&entry["dialect"], &entry["status"]), (&json!(dialect), &json!("pass")), "{report}");
        assert_eq!(totals(&entry), expected, "{report}");
    }
}

#[test]
fn a_report_without_lines_is_blocked() {
    let jacoco = "<report name='r'><sessioninfo id='s' start='1' dump='2'/></report>";
    for report in [&cobertura("", &[]), &lcov("a", "LF:0 LH:0"), "TN:\n", "mode: set\n", jacoco, &istanbul(0, 0)] {
        assert_eq!(entry(report)["status"], "blocked", "{report}");
    }
}

#[test]
fn a_broken_report_is_an_error_that_does_not_quote_it() {
    let cut = |report: String| report[..report.len() - 8].to_owned();
    for (report, words) in [
        (cobertura("lines-covered='3' lines-valid='2'", &[]), "at most"),
        (cobertura("lines-covered='-1' lines-valid='2'", &[]), "whole number"),
        (cobertura("lines-covered='private' lines-valid='2'", &[]), "whole number"),
        (cobertura("lines-covered='1' lines-valid='1e30'", &[]), "whole number"),
        (cobertura("lines-valid='2'", &[]), "lines-covered"),
        (cobertura("", &[("a", "<line number='1' hits='private'/>")]), "hits"),
        (cut(cobertura("lines-covered='2' lines-valid='2'", &[])), "cut short"),
        ("<coverage version=\"7".into(), "cut short"),
        ("SF:a\nDA:1,1\n".into(), "end_of_record"),
        ("SF:a\nDA:1,1\nSF:b\nDA:1,1\nend_of_record\n".into(), "end_of_record"),
        (lcov("a", "DA:1,1 DA:2,private"), "DA:LINE,COUNT"),
        (lcov("a", "DA:1,1 BRDA:1,0"), "BRDA:LINE"),
        (lcov("a", "DA:1,1") + "DA:2,0\n", "SF:"),
        (lcov("a", "DA:1,1") + "private\n", "a line of LCOV"),
        (jacoco("", 1, 1).replace("missed='1'", "missed='-1'"), "whole number"),
        (cut(jacoco("", 1, 1)), "cut short"),
        (clover("", [3, 2, 0, 0]), "at most"),
        ("mode: set\na.go:1.1,2.2 1 1\nprivate.go:3.1,4".into(), "a block"),
        ("mode: set\nexample.com/priv".into(), "a block"),
        (coveragepy(&[], &[], 3, 2), "at most"),
        (cut(coveragepy(&[1], &[], 1, 1)), "entry-content-invalid"),
        (istanbul(-1, 2), "whole number"),
    ] {
        let run = check("", std::slice::from_ref(&report)).exits(1).says("entry-content-invalid").says(words);
        assert!(run.json()["findings"][0].to_string().contains("\"line\""), "{report}: {}", run.out);
        assert!(!run.out.contains("private"), "{}", run.out);
    }
}

#[test]
fn what_a_crashed_tool_leaves_is_an_error() {
    for name in
        ["lcov.info", "unit.lcov", "coverage.xml", "cobertura-coverage.xml", "jacocoTestReport.xml", "clover.xml"]
    {
        let scratch = Scratch::new();
        scratch.write(&format!("reports/unit/{name}"), "").write("reports/good", istanbul(1, 1));
        scratch.run("evidence check reports --json").exits(1).says("entry-content-invalid");
    }
}

#[test]
fn ordinary_files_are_not_taken_for_reports() {
    for (name, content) in [
        ("coverage.xml", "<CoverageSession><Modules/></CoverageSession>"),
        ("coverage.xml", "<coverage version='1'><file path='a'/></coverage>"),
        ("policy.xml", "<coverage><insured>house</insured></coverage>"),
        ("sales.xml", "<report name='sales'><group name='north'><row/></group></report>"),
        ("parcels.xml", "<report name='parcels'><package name='a'/></report>"),
        ("settings.yml", "mode: set\nlevel: 3\n"),
        ("build.log", "starting\nmode: atomic\n"),
        ("build.log", "+ cat c.out\nmode: set\na.go:1.1,2.2 1 1\n+ exit\n"),
        ("build.log", "+ head lcov.info\nSF:a\nDA:1,1\n+ exit\n"),
        ("offices.txt", "SF:San Francisco\nNY:New York\n"),
        ("size.json", r#"{"total": {"lines": 7}, "files": {}}"#),
    ] {
        let scratch = Scratch::new();
        scratch.write(&format!("reports/{name}"), content).write("reports/good", istanbul(1, 1));
        let entries = scratch.run("evidence facts reports").exits(0).json()["entries"].take();
        assert_eq!(
            entries.as_array().unwrap().iter().filter(|entry| entry["kind"] == "coverage").count(),
            1,
            "{content}"
        );
    }
}

#[test]
fn shards_are_joined_line_by_line() {
    let with_totals = |header: &str, hits: &[u8]| cobertura(header, &[("a", &cobertura_lines(hits))]);
    let one_of_four = "lines-covered='1' lines-valid='4'";
    let jacoco_shard = |hits: &[u8]| jacoco(&lines("<line nr='#' ci='?'/>", hits), 1, 3);
    let clover_shard = |hits: &[u8]| clover(&lines("<line num='#' type='stmt' count='?'/>", hits), [1, 4, 0, 0]);
    let go_shard = |hits: &[u8]| format!("mode: set\n{}", lines("a.go:#.1,#.9 # ?\n", hits));
    // A copy is given a line break more, so that it is not set aside as the same file.
    let twice = |report: String| [report.clone() + "\n", report];
    let (first, second) = (cobertura_lines(&[1, 0]), cobertura_lines(&[0, 0]));
    for (reports, percent) in [
        ([with_totals(one_of_four, &[1, 0, 0, 0]), with_totals(one_of_four, &[0, 1, 0, 0])], 50.0),
        (twice(with_totals("lines-covered='3' lines-valid='10'", &[1, 0])), 30.0),
        (twice(with_totals("lines-covered='1' lines-valid='2'", &[1, 1, 1, 0])), 50.0),
        (twice(with_totals("lines-covered='3' lines-valid='4'", &[1, 0, 0, 0])), 75.0),
        (twice(cobertura(one_of_four, &[("a", &first), ("a", &second)])), 25.0),
        ([lcov("src/a", "DA:1,1 DA:2,0"), lcov("src\\a", "DA:1,0 DA:2,1") + &lcov("b", "DA:1,0 DA:2,0")], 50.0),
        ([jacoco_shard(&[1, 0, 0, 0]), jacoco_shard(&[0, 7, 0, 0])], 50.0),
        ([jacoco("<line nr='1'/>", 1, 3), jacoco("<line nr='1'/>", 2, 2)], 50.0),
        ([clover_shard(&[1, 0, 0, 0]), clover_shard(&[0, 0, 0, 1])], 50.0),
        ([go_shard(&[1, 0, 0, 0]), go_shard(&[1, 0, 1, 0])], 40.0),
        ([coveragepy(&[1, 2], &[3, 4, 5], 1, 4), coveragepy(&[1, 3], &[2, 4, 5], 1, 4)], 50.0),
        ([istanbul(1, 4), istanbul(2, 4)], 50.0),
    ] {
        let gates = check("[coverage]\nmin-lines = 1", &reports).exits(0).json()["gates"].take();
        assert_eq!(gates[0]["value"].as_f64(), Some(percent), "{reports:?}");
    }
}

#[test]
fn branches_are_joined_only_as_far_as_reports_tell_them_apart() {
    let counted = |covered: u8| {
        cobertura("", &[("a", &format!("<line number='1' hits='1' condition-coverage='0% ({covered}/4)'/>"))])
    };
    let open_clover = |counts: &str| clover(&format!("<line num='1' type='cond' {counts}/>"), [1, 1, 1, 2]);
    let istanbul_clover = clover("<line num='1' type='cond' count='1' truecount='1' falsecount='1'/>", [1, 1, 1, 2]);
    for (reports, percent) in [
        ([lcov("a", "DA:1,1 BRDA:1,0,0,1 BRDA:1,0,1,0"), lcov("a", "DA:1,1 BRDA:1,0,0,- BRDA:1,0,1,1")], 100.0),
        ([counted(1), counted(2)], 50.0),
        ([open_clover("truecount='5' falsecount='0'"), open_clover("truecount='0' falsecount='5'")], 100.0),
        ([istanbul_clover.clone() + "\n", istanbul_clover], 50.0),
    ] {
        let gates = check("[coverage]\nmin-branches = 1", &reports).exits(0).json()["gates"].take();
        assert_eq!(gates[0]["value"].as_f64(), Some(percent), "{reports:?}");
    }
}

#[test]
fn dates_are_read_in_seconds_and_in_milliseconds() {
    let dated = |time: &str| cobertura(&format!("timestamp='{time}'"), &[("a", &cobertura_lines(&[1]))]);
    let python = |time: &str| {
        coveragepy(&[1], &[], 1, 1).replace("\"meta\":{", &format!("\"meta\":{{\"timestamp\":\"{time}\","))
    };
    for (report, exit) in [
        (dated("1796000000"), 0),
        (dated("1796000000000"), 0),
        (dated("1700000000"), 1),
        (dated("1700000000000"), 1),
        (python("2026-11-30T08:00:00.123456"), 0),
        (python("2025-11-30T08:00:00.123456"), 1),
    ] {
        check("[require]\nmax-report-age = \"7d\"", &[report]).exits(exit);
    }
}
