//! Files as Windows, editors and people save and type them. Each gives the same result, or a message that names the cause.

use crate::support::*;

const POLICY: &str = "[require]\nentries = [\"absent\"]\nmin-status = \"pass\"\nmax-age = \"3650d\"\n\n\
    [[waiver]]\ncode = \"policy-entry-missing\"\nreason = \"Café.\"\nexpires = 2027-01-31\n";

/// The same text, saved in other ways.
fn saved(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let big_endian = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    vec![
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("mixed line ends", text.replacen('\n', "\r\n", 1).into()),
        ("no last line end", text.trim_end().into()),
        ("blank lines", format!("\n{}\n \n", text.replace('\n', "\n\n")).into()),
        ("indentation", text.replace('\n', "\n\t").into()),
        ("UTF-16", utf16(&windows)),
        ("UTF-16, big-endian", big_endian),
        ("Notepad", windows.into()),
    ]
}

#[test]
fn manifests() {
    let bundle = Scratch::of("valid-1.3.0");
    let (clean, replay) = (bundle.read(MANIFEST), bundle.verify(".").json()["replay"].clone());
    for (how, bytes) in saved(&clean) {
        let run = bundle.write(MANIFEST, bytes).verify(".");
        if how.starts_with("UTF-16") {
            run.codes(&["bundle-json-invalid"]).says("Save the file as UTF-8");
        } else {
            assert_eq!(run.codes(&[]).json()["replay"], replay, "{how}");
        }
    }
    for (old, typed, cause) in [
        ("{", "// ours\n{", "a comment"),
        ("\"bundleId\"", "'bundleId'", "a single quote"),
        ("\"bundleId\"", "“bundleId”", "a curly quote"),
        ("\"bundleId\"", "\"BundleID\"", "Write it as `bundleId`"),
        ("\"bundleId\": ", "\"bundleId\":\u{a0}", "a no-break space"),
        ("\n}", ",\n}", "a comma after the last one"),
        ("evidence/build", "evidence\\\\build", "Write `/` between folders"),
        ("evidence/upgrade", "evidence\\upgrade", "a lone backslash"),
        ("\"minimumDays\": 90", "\"minimumDays\": \"90\"", "without quotes"),
        ("2026-10-05T15:00:00Z", "2026-10-05 15:00", "such as 2027-01-31T09:30:00Z"),
    ] {
        bundle.write(MANIFEST, &clean).replace(MANIFEST, old, typed).verify(".").exits(1).says(cause);
    }
}

#[test]
fn policies() {
    let bundle = Scratch::of("valid-1.2.0");
    let under = |policy: &[u8]| bundle.write("p.toml", policy).verify(". --policy p.toml");
    let waivers = under(POLICY.as_bytes()).codes(&[]).json()["waivers"].clone();
    let typed = [
        ("2027-01-31", "\"2027-01-31\""),
        ("2027-01-31", "2027-01-31 23:59:59"),
        ("2027-01-31", "2027-02-01T00:59:59+01:00"),
        ("3650d", "3650 Days"),
        ("policy-entry-missing", "POLICY_ENTRY_MISSING"),
        ("[require]", "[ require ] # ours"),
    ];
    let typed = typed.map(|(old, new)| (new, POLICY.replace(old, new).into_bytes()));
    for (how, bytes) in saved(POLICY).into_iter().chain(typed) {
        assert_eq!(under(&bytes).codes(&[]).json()["waivers"], waivers, "{how}");
    }
    for (old, new, cause) in [
        ("2027-01-31", "\"01/02/2027\"", "p.toml:9: expected a date that exists, as 2027-01-31"),
        ("3650d", "6m", "p.toml:4: `m` could be minutes or months"),
        ("min-status", "Min_Status", "Write it as `min-status`"),
        ("\"pass\"", "\"Pass\"", "p.toml:3: require.min-status: expected one of"),
        ("\"pass\"", "pass", "p.toml:3: not TOML"),
    ] {
        under(POLICY.replace(old, new).as_bytes()).exits(2).says(cause);
    }
    under(&POLICY.chars().map(|c| c as u8).collect::<Vec<_>>()).exits(2).says("p.toml:8: expected UTF-8");
}

#[test]
fn junit_reports() {
    let scratch = Scratch::new();
    let clean = scratch.tool_output("nextest-fail.xml", "junit.xml").read("junit.xml");
    let read = |bytes: &[u8]| scratch.verify_files(&[("junit", "junit.xml", bytes)], "--no-replay");
    let counts = read(clean.as_bytes()).codes(&["entry-not-passing", "status-mismatch"]).json()["entryCounts"].clone();
    let typed = [
        ("failure", "Failure"),
        ("testcase", "j:testcase"),
        ("UTF-8", "windows-1252"),
        ("?>", "?><!-- ours -->"),
        ("<?xml", "Running tests\n<?xml"),
    ];
    let typed = typed.map(|(old, new)| (new, clean.replace(old, new).into_bytes()));
    for (how, bytes) in saved(&clean).into_iter().chain(typed) {
        assert_eq!(
            read(&bytes).codes(&["entry-not-passing", "status-mismatch"]).json()["entryCounts"],
            counts,
            "{how}"
        );
    }
    for (text, cause) in [
        (format!("{clean}\nDone"), "text outside its root"),
        (clean.repeat(2), "expected one root element"),
        (clean.replace("</testsuites>", ""), "cut short"),
    ] {
        read(text.as_bytes()).codes(&["entry-content-invalid"]).says(cause);
    }
}

#[test]
fn checksum_lists() {
    let (scratch, a, b) = (Scratch::new(), sha256(b"a"), sha256(b"b"));
    let clean = format!("{a}  a\n{b}  sub/café b\n");
    let listed = |bytes: &[u8]| scratch.write("a", "a").write("sub/café b", "b").write("SHA256SUMS", bytes).verify(".");
    let entries = listed(clean.as_bytes()).codes(&[]).json()["verifiedEntries"].clone();
    let typed = [("  ", " "), ("  ", "\t"), ("  ", " *./"), ("\n", "\r"), ("\n", "\0"), (&a, &a.to_uppercase())];
    let typed = typed.map(|(old, new)| (new, clean.replace(old, new).into_bytes()));
    for (how, bytes) in saved(&clean).into_iter().chain(typed) {
        assert_eq!(listed(&bytes).codes(&[]).json()["verifiedEntries"], entries, "{how:?}");
    }
    for (text, cause) in [
        (clean.replace('/', "\\"), "Write `/` between folders"),
        (clean.replace("a\n", "a \n"), "ends with a space"),
        (clean.replace(&a, &a[1..]), "the length of no known algorithm"),
        (format!("a  {a}\n"), "the name before the digest"),
        (format!("WHIRLPOOL (a) = {a}{a}\n"), "its algorithm is none of"),
    ] {
        listed(text.as_bytes()).exits(1).says(cause);
    }
    listed(&clean.chars().map(|c| c as u8).collect::<Vec<_>>()).exits(1).says("line 2 cannot be read: it is not UTF-8");
    scratch.write("x\ny", "a").write("zero", format!("{a}  x\ny\0")).verify("zero --kind checksums").codes(&[]);
    scratch.write("B2SUMS", format!("{a}{b}  a\n")).verify("B2SUMS").exits(1).says("BLAKE2");
}
