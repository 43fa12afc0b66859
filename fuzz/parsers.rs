//! The parsers under libFuzzer; `PARSER` chooses one. They are taken in by path, so the library need not export them.

#![no_main]
#![allow(dead_code, private_interfaces, unused_imports)]
// A panic is how a check in here reports what it has found.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]
// libFuzzer's macro can write an input to a file.
#![allow(clippy::disallowed_methods)]

#[path = "../src/model/mod.rs"]
mod model;
#[path = "../src/secrets/mod.rs"]
mod secrets;
#[path = "../src/trust/mod.rs"]
mod trust;
#[path = "../src/util/mod.rs"]
mod util;

#[path = "../src/expression/mod.rs"]
mod expression;
#[path = "../src/facts/mod.rs"]
mod facts;
#[path = "../src/json/mod.rs"]
mod json;
#[path = "../src/kinds/mod.rs"]
mod kinds;
#[path = "../src/read/mod.rs"]
mod read;
#[path = "../src/source/mod.rs"]
mod source;

#[path = "../src"]
mod format {
    #[path = "formats/bagit/parse.rs"]
    pub mod bagit;
    #[path = "formats/checksums/indexes/mod.rs"]
    pub mod indexes;
    #[path = "formats/checksums/names.rs"]
    pub mod names;
    #[path = "formats/riptide/number.rs"]
    pub mod number;
    #[path = "formats/checksums/parse.rs"]
    pub mod parse;
    #[path = "formats/riptide/shell/mod.rs"]
    pub mod shell;
    #[path = "formats/checksums/tools.rs"]
    pub mod tools;
}

#[path = "../src/gather/change"]
mod change {
    pub mod diff;
    pub mod lines;
    pub mod names;
}

#[path = "../src/gather/image"]
mod image {
    pub mod blobs;
    pub mod contents;
    pub mod docker;
    pub mod layout;
    pub mod parse;
    pub mod read;
}

mod archives;
mod images;
mod reports;
mod rules;
mod signatures;

use format::number::Number;
use json::{Document, Node, Quoting};
use model::Code;
use util::digest::Algorithm;

static PARSER: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("PARSER").expect("PARSER"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "json" => json(bytes),
    "checksums" => checksums(&util::text::decode(bytes)),
    "indexes" => indexes(bytes),
    "bag" => bag(bytes),
    "sniffer" => sniffer(bytes),
    "shell" => _ = format::shell::check(bytes),
    "keys" => signatures::keys(bytes),
    "signatures" => signatures::signatures(bytes),
    "numbers" => numbers(bytes),
    "secrets" => secrets(bytes),
    "tests" | "sarif" | "findings" | "coverage" | "sbom" | "vex" | "attestation" => reports::read(&PARSER, bytes),
    "licenses" => reports::names(bytes),
    "loose" => reports::loose(bytes),
    "rules" => rules::rule(bytes),
    "diff" => diff(bytes),
    "image" => images::image(bytes),
    "tar" => archives::tar(bytes),
    "zip" => archives::zip(bytes),
    other => panic!("{other} is no parser"),
});

static SEEDS: std::sync::LazyLock<Vec<Vec<u8>>> = std::sync::LazyLock::new(|| {
    [archives::seeds, images::seeds, signatures::seeds, reports::seeds, rules::seeds]
        .map(|seeds| seeds(&PARSER))
        .concat()
});

// One mutation in a hundred starts again from a seed, if the parser has any.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, random: u32| {
    if SEEDS.is_empty() || !random.is_multiple_of(100) {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let seed = &SEEDS[(random / 100) as usize % SEEDS.len()];
    let length = seed.len().min(max_size);
    data[..length].copy_from_slice(&seed[..length]);
    length
});

/// What we accept, serde_json reads alike, and every value has the line that it is on.
fn json(bytes: &[u8]) {
    fn visit(node: Node<'_>, text: &[u8]) {
        assert_eq!(node.place().line, Some(util::text::line_at(text, node.offset())));
        node.members().for_each(|(key, value)| assert_eq!(node.get(key).offset(), value.offset()));
        node.items().chain(node.members().map(|(_, value)| value)).for_each(|child| visit(child, text));
    }
    let Ok(document) = Document::parse("x", bytes.to_vec(), Quoting::Masked, Code::Schema) else { return };
    if document.is_withheld() {
        return;
    }
    let text = bytes.strip_prefix(util::text::UTF8_BOM).unwrap_or(bytes);
    match serde_json::from_slice::<serde_json::Value>(text) {
        Ok(value) => assert_eq!(document.root().to_value(), value),
        Err(error) => {
            assert!(["out of range", "recursion"].iter().any(|why| error.to_string().contains(why)), "{error}")
        }
    }
    visit(document.root(), text);
}

/// The limit on lines is checked against a count that is never too low.
fn indexes(bytes: &[u8]) {
    let _ = format::indexes::starting(bytes);
    let text = String::from_utf8_lossy(bytes);
    for name in ["Release", "Packages", "Sources", "a.dsc", "a.prov"] {
        let Ok(index) = (format::indexes::named(name).unwrap().read)(&text) else { continue };
        assert!(index.entries.iter().all(|entry| entry.path.split('/').all(|part| !["", ".."].contains(&part))));
    }
}

fn checksums(list: &util::text::Decoded<'_>) {
    assert!(format::parse::lines("a.b2", list).count() <= format::parse::line_count(&list.text) + 1);
    let _ = (
        format::names::algorithms_of(&list.text),
        format::names::is_only_a_list(&list.text),
        trust::names::is_signature_name(&list.text),
    );
}

/// Where a stream is cut does not change what it looks like.
fn sniffer(bytes: &[u8]) {
    const MARKERS: &[&str] = &["bundleVersion", "core.id", "entries.id", "bundleVersion=1."];
    let [whole, bytewise] = [usize::MAX, 1].map(|length| {
        let mut sniffer = kinds::sniffer::Sniffer::watching(MARKERS);
        bytes.chunks(length).for_each(|chunk| _ = sniffer.feed(chunk));
        MARKERS.iter().map(|sign| sniffer.has(sign)).collect::<Vec<_>>()
    });
    assert_eq!(whole, bytewise);
}

/// Only white space is taken for "no change", and the lines that two texts are said to share are the same.
fn diff(bytes: &[u8]) {
    let text = change::diff::plain(bytes);
    if let Ok(sections) = change::diff::parse(&text) {
        assert!(!sections.is_empty() || text.trim_ascii().is_empty());
    }
    let (old, new) = bytes.split_at(bytes.len() / 2);
    let hunks = change::lines::compare(Some(old), Some(new)).hunks;
    let kept = |bytes, side: fn(&facts::change::Hunk) -> &std::ops::Range<u32>| {
        let text = util::text::utf8_or_raw(bytes);
        let lines = change::lines::split(&text).zip(1..);
        let lines = lines.filter(|(_, number)| !hunks.iter().any(|hunk| side(hunk).contains(number)));
        lines.map(|(line, _)| line.trim_ascii().to_vec()).collect::<Vec<_>>()
    };
    assert_eq!(kept(old, |hunk| &hunk.old), kept(new, |hunk| &hunk.new));
}

fn bag(bytes: &[u8]) {
    let _ = format::bagit::Declaration::parse(bytes);
    for (version, encoding) in [("1.0", "UTF-8"), ("0.97", "UTF-16"), ("0.97", "ISO-8859-1")] {
        let text = format!("BagIt-Version: {version}\nTag-File-Character-Encoding: {encoding}\n");
        let bag = format::bagit::Declaration::parse(text.as_bytes()).unwrap();
        let text = bag.decode(bytes).unwrap_or_default();
        let _ = bag.manifest(&text, Algorithm::Md5).count() + bag.fetched(&text).count();
        bag.info(&text).flatten().for_each(|(_, _, value)| _ = format::bagit::oxum(value));
    }
}

/// A float is read within rounding error, and what is written reads back exactly.
fn numbers(bytes: &[u8]) {
    let Ok(document) = Document::parse("x", bytes.to_vec(), Quoting::Never, Code::Schema) else { return };
    if document.is_withheld() {
        return;
    }
    let Some(token) = document.root().number_token() else { return };
    let Some(number) = Number::parse(token) else { return };
    let (read, exact) = (number.as_float(), token.parse::<f64>().unwrap());
    assert!((read - exact).abs() <= exact.abs() * 1e-14 + 1e-320, "{token}");
    assert_eq!(number.to_string().parse::<f64>().unwrap(), read);
}

/// No secret and no control character survives the sanitizer.
fn secrets(bytes: &[u8]) {
    secrets::Scanner::of(bytes).finish();
    let mut in_binary = secrets::Scanner::for_binary();
    in_binary.feed(bytes);
    in_binary.finish();
    read::inside::scan(bytes, &mut { bytes }, bytes.len() as u64, None);
    let text = String::from_utf8_lossy(bytes);
    let masked = model::mask_value(&text);
    assert!(!secrets::holds_secret(&masked) && !masked.contains(char::is_control));
    assert!(!model::Clean::sentence(text.as_ref()).contains(char::is_control));
}
