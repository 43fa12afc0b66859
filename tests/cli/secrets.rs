//! The secret scan inside archives and binaries, its waivers, and what an export refuses.

use serde_json::json;

use crate::reports::{item_waiver, junit, sarif};
use crate::sources::{gzip, tar, zip};
use crate::support::*;

const SECRET: &str = "secret-like-content";

fn value() -> String {
    ["Zq7Kx9Wm2Rv8Tn4Y", "b6Lc0123AbCdEfGh"].concat()
}

fn one_file(name: &str, content: impl AsRef<[u8]>) -> Vec<(String, Vec<u8>)> {
    vec![("README".into(), b"words".to_vec()), (name.into(), content.as_ref().to_vec())]
}

/// The same content in each kind of archive.
fn packed(content: &str) -> Vec<Vec<u8>> {
    let files = one_file("pkg/settings.py", content);
    let zstd = zstd::encode_all(tar(&files).as_slice(), 1).unwrap();
    vec![zip(&files), tar(&files), gzip(&tar(&files)), zstd, ar(&files)]
}

/// Names that do not fit into a header stand in a table, as GNU ar writes them.
fn ar(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let member = |name: &str, body: &[u8]| {
        [format!("{name:<48}{:<10}`\n", body.len()).as_bytes(), body, &b"\n"[..body.len() % 2]].concat()
    };
    let (mut names, mut members) = (String::new(), Vec::new());
    for (name, body) in files {
        members.extend(member(&format!("/{}", names.len()), body));
        names += &format!("{name}/\n");
    }
    [b"!<arch>\n".to_vec(), member("//", names.as_bytes()), members].concat()
}

fn nested(levels: usize, content: impl AsRef<[u8]>) -> Vec<u8> {
    (0..levels).fold(content.as_ref().to_vec(), |inner, level| {
        let files = one_file("in", inner);
        [zip(&files), gzip(&tar(&files)), ar(&files)][level % 3].clone()
    })
}

fn draft(bytes: impl AsRef<[u8]>, policy: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("b/j.xml", junit("a")).write("b/p", bytes).write("p.toml", policy);
    scratch.draft("b", "1.0.0", if policy.is_empty() { "" } else { "--policy p.toml" })
}

fn only(rule: &str, path: &str) -> String {
    item_waiver(&format!("code = '{SECRET}'\nrule = '{rule}'\npath = '{path}'"))
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes)
}

fn check(bytes: impl AsRef<[u8]>, policy: &str) -> Run {
    Scratch::new().write("r/j.xml", junit("a")).write("r/p", bytes).check("r", policy)
}

#[test]
fn in_an_archive_a_token_is_an_error_and_a_looser_rule_warns() {
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n", value().repeat(2));
    for bytes in packed(&format!("{}\nTOKEN = '{}'\n", "# filler\n".repeat(30_000), token())) {
        check(bytes, "").codes(&[SECRET]).warns(&[]).says("(rule github-token) on line 30002").lacks(&token());
    }
    for loose in [key, format!("password: {}", value()), "TOKEN=abc".into(), format!("ghp_{}", "x".repeat(36))] {
        for bytes in packed(&loose) {
            check(bytes, "").codes(&[]).warns(&[SECRET]).lacks(&value());
        }
    }
    for bytes in packed("MAX_TOKEN=4096 in /home/kim/src") {
        check(bytes, "").codes(&[]).warns(&[]);
    }
}

#[test]
fn a_binary_is_searched_inside_an_archive_too() {
    let program = |text: &str| [b"\x7fELF\0\0\0\0", text.as_bytes(), b"\0"].concat();
    check(zip(&one_file("bin/app", program(&token()))), "").codes(&[SECRET]).says("in `bin/app`");
    check(program(&format!("api_key={}", value())), "").codes(&[]).warns(&[SECRET]);
    check(program("ghp_gho_ghu_ghs_ghr_github_pat_ hf_ TOKEN=abc"), "").codes(&[]).warns(&[]);
}

#[test]
fn a_zip_whose_sizes_follow_its_members_is_read() {
    let mut writer = zip::ZipWriter::new_stream(Vec::new());
    for (name, content) in one_file("a.properties", format!("x={}", token())) {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut writer, &content).unwrap();
    }
    check(writer.finish().unwrap().into_inner(), "").codes(&[SECRET]).says("`a.properties`");
}

#[test]
fn an_example_in_one_member_hides_no_token_in_a_stored_member_of_unknown_size() {
    let mut writer = zip::ZipWriter::new_stream(Vec::new());
    let example = format!("ghp_{}", "a".repeat(36));
    for (content, method) in [(example, zip::CompressionMethod::Deflated), (token(), zip::CompressionMethod::Stored)] {
        writer.start_file(method, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        std::io::Write::write_all(&mut writer, content.as_bytes()).unwrap();
    }
    check(writer.finish().unwrap().into_inner(), "").codes(&[SECRET]);
}

#[test]
fn an_archive_behind_a_script_and_the_names_of_members_are_scanned() {
    let files = one_file("app.py", format!("{}\n{}", "# filler\n".repeat(99), token()));
    for archive in [zip(&files), gzip(&tar(&files))] {
        check([b"#!/bin/sh\nexit\n", archive.as_slice()].concat(), "").codes(&[SECRET]).says("`app.py`");
    }
    check([format!("#!/bin/sh {}\n", token()).into_bytes(), gzip(b"a")].concat(), "").codes(&[SECRET]);
    check(gzip(&tar(&one_file(&token(), "a"))), "").codes(&[SECRET]).lacks(&token());
    check(zip(&one_file(&format!("api_key:{}", value()), token())), "").codes(&[SECRET]).lacks(&value());
    check(zip(&one_file("src/app.py", token())), "").says("That path is").says("/src/app.py`");
}

#[test]
fn what_was_not_scanned_is_named() {
    const UNKNOWN: &str = "report-not-recognised";
    let whole = gzip(format!("{}\n{}", token(), value().repeat(9000)).as_bytes());
    for (bytes, why, codes) in [
        (nested(5, "a"), "at `in/in/in/in`, it exceeds the limit of 4 archives", &[][..]),
        (b"7z\xbc\xaf\x27\x1c\0\x04".to_vec(), "we do not read 7z", &[UNKNOWN]),
        (zstd::encode_all(vec![b' '; 8 << 20].as_slice(), 1).unwrap(), "1,100 times its own size", &[UNKNOWN]),
        (whole[..whole.len() - 20].to_vec(), "cut short", &[UNKNOWN, SECRET]),
    ] {
        let skipped = check(bytes, "").codes(codes).json()["notChecked"].to_string();
        assert!(skipped.contains("packed into `p`") && skipped.contains(why), "{skipped}");
    }
}

#[test]
fn a_log_under_tmux_is_text() {
    check(format!("{}DB_PASSWORD=hunter2", "test \x1b[32mok\x1b[m\x0f\n".repeat(400)), "").codes(&[SECRET]);
}

#[test]
fn a_waiver_for_one_rule_in_one_file_hides_nothing_else() {
    check("TOKEN=abc", &only("secret-assignment", "p")).codes(&[]).says("\"rule\": \"secret-assignment\"");
    check("TOKEN=abc", &only("secret-assignment", "q")).codes(&[SECRET]);
    check(format!("{}TOKEN={}", "TOKEN=abc\n".repeat(30), token()), &only("secret-assignment", "p")).codes(&[SECRET]);
    check("", &only("github", "p")).exits(2).says("is not a rule of the secret scan");
    check("", &item_waiver("test = 'a'\nrule = 'github-token'")).exits(2).says("a rule or an item, and not both");

    let mut files: Vec<_> = (0..2300).map(|number| (format!("tests/{number}"), token().into_bytes())).collect();
    check(zip(&files[..500].to_vec()), &only("github-token", "p/tests/*")).codes(&[]);
    files.push(("src/real".into(), token().into_bytes()));
    check(zip(&files[2250..].to_vec()), &only("github-token", "p/tests/*")).codes(&[SECRET]);
    check(zip(&files), &only("github-token", "p/tests/*")).codes(&[SECRET]);
}

#[test]
fn a_name_and_its_value_are_found_in_a_report_and_shown_nowhere() {
    let scan = sarif(&[]).replacen('{', &format!("{{\"env\": {{\"DB_PASSWORD\": \"{}\"}},", value()), 1);
    check(scan, "").codes(&[SECRET]).lacks(&value());
    let scratch = Scratch::new();
    scratch.write("b/a", "a").draft("b", "1.0.0", "--fixture").exits(0);
    scratch
        .set(&format!("b/{MANIFEST}"), "/password", value())
        .run("evidence verify b")
        .exits(1)
        .says(SECRET)
        .lacks(&value());
    scratch.run("evidence payload b").exits(1).says(SECRET).lacks(&value());
    let manifest = format!("b/{MANIFEST}");
    for layout in [scratch.json(&manifest).to_string(), scratch.read(&manifest).replace("\": ", "\":\n")] {
        scratch.write(&manifest, layout).run("evidence verify b").exits(1).says(SECRET).lacks(&value());
    }
}

#[test]
fn a_stored_bundle_meets_the_same_scan() {
    for (content, fails) in [
        (format!("using hf_{}xy", value()).into_bytes(), true),
        (format!("password: {}", value()).into_bytes(), true),
        (gzip(token().as_bytes()), true),
        (tar(&one_file("a", "TOKEN=abc")), false),
        (b"MAX_TOKEN=4096".to_vec(), false),
    ] {
        let scratch = Scratch::new();
        let plain = scratch.verify_files(&[("file", "a", &content)], "").exits(fails.into()).json();
        let asked = scratch.verify("b --scan-secrets").exits(fails.into()).json();
        assert_eq!(plain["replay"], asked["replay"]);
        assert_eq!(plain["replay"]["deterministic"], true);
    }
    for (text, is_secret) in [("MAX_TOKEN=4096".into(), false), (format!("hf_{}xy", value()), true)] {
        let bundle = Scratch::of("valid-1.2.0");
        let report = bundle.set(BUILD, "/unresolvedQuestions", json!([text])).verify(".").json();
        assert_eq!(report["codes"].to_string().contains(SECRET), is_secret, "{text}");
    }
}

#[test]
fn a_compressed_file_is_scanned_as_what_it_holds() {
    let log = "built\nDB_PASSWORD=hunter2\n";
    for bytes in [gzip(log.as_bytes()), gzip(&gzip(&utf16(log))), zstd::encode_all(log.as_bytes(), 1).unwrap()] {
        check(bytes, "").codes(&[SECRET]).says("on line 2 of what it holds").lacks("hunter2");
    }
    check(gzip(b"in /home/kim/src"), "").codes(&[]).warns(&["private-location"]);
    check(gzip(format!("\x7fELF\0api_key={}\0", value()).as_bytes()), "").codes(&[]).warns(&[SECRET]);
    check(tar(&one_file("build.log.gz", gzip(log.as_bytes()))), "").codes(&[]).warns(&[SECRET]);
}

#[test]
fn archives_are_opened_four_levels_deep() {
    let log = gzip(format!("{}{}", "# filler\n".repeat(99), token()).as_bytes());
    check(nested(4, &log), "").codes(&[SECRET]).says("line 100 of `in/in/in/in`");
    check(nested(4, &log), &only("github-token", "p/in/in/in/in")).codes(&[]);
    draft(nested(4, gzip(b"fine")), "").exits(0);
    for (bytes, path) in
        [(nested(5, "fine"), "p/in/in/in/in"), ((0..6).fold(b"fine".to_vec(), |inner, _| gzip(&inner)), "p")]
    {
        check(&bytes, "").codes(&[]).warns(&[]);
        draft(&bytes, "").exits(1).says("(rule unscanned)");
        draft(&bytes, &only("unscanned", "p/other")).exits(1);
        draft(&bytes, &only("unscanned", path)).exits(0);
    }
}

#[test]
fn a_bomb_is_not_handed_on_and_hides_neither_its_neighbours_nor_behind_damage() {
    let bomb = zstd::encode_all(vec![b' '; 16 << 20].as_slice(), 1).unwrap();
    draft(&bomb, "").exits(1).says("1,100 times its own size");
    draft(gzip(&gzip(b"").repeat(20_000)), "").exits(1).says("1,100 times its own size");
    let mut files = vec![("damaged".to_owned(), b"\x1f\x8b\x08".to_vec()), ("bomb".to_owned(), bomb)];
    draft(zip(&files), "").exits(1).says("at `bomb`, it exceeds");
    draft(zip(&files), &only("unscanned", "p/bomb")).exits(0);
    files.push(("log".into(), format!("{}{}", "# filler\n".repeat(99), token()).into_bytes()));
    check(zip(&files), "").exits(1).says(SECRET).says("of `log`");
}

#[test]
fn a_zip_is_read_whatever_its_method_and_wherever_its_sizes_stand() {
    let content = format!("{}{}", "# filler\n".repeat(99), token()).into_bytes();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    std::io::Write::write_all(&mut bzip2, &content).unwrap();
    let zstd = zstd::encode_all(content.as_slice(), 1).unwrap();
    for (method, stored) in [(0, content.clone()), (12, bzip2.finish().unwrap()), (93, zstd)] {
        let sizes = [0, stored.len(), content.len()].map(|size| (size as u32).to_le_bytes()).concat();
        let header = |flags: u8, sizes: &[u8]| {
            [&b"PK\x03\x04\x3f\0"[..], &[flags, 0, method, 0, 0, 0, 0, 0], sizes, b"\x03\0\0\0log"].concat()
        };
        let mut members = vec![
            [header(0, &sizes), stored.clone()].concat(),
            [&header(8, &[0; 12]), stored.as_slice(), b"PK\x07\x08", &sizes].concat(),
        ];
        if method == 0 {
            members.push([header(8, &[0; 12]), stored, sizes].concat());
        }
        for member in members {
            let bytes = [member, zip(&one_file("last", &content))].concat();
            check(bytes, "").codes(&[SECRET]).says("line 100 of `log`").says("line 100 of `last`").lacks("packed into");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn the_zips_that_python_writes_are_read() {
    let scratch = Scratch::new();
    let content = format!("{}{}", "# filler\n".repeat(99), token());
    scratch.write("log", &content);
    let script = "import sys, zipfile
out = open('zip', 'wb') if sys.argv[2] == 'file' else sys.stdout.buffer
with zipfile.ZipFile(out, 'w', int(sys.argv[1])) as archive:
    archive.writestr('first', 'words')
    archive.write('log')";
    for method in ["0", "12", "14"] {
        scratch.run_with(&["python3", "-c", script, method, "file"], b"").exits(0);
        let piped = scratch.run_with(&["python3", "-c", script, method, "pipe"], b"").exits(0).bytes;
        for bytes in [std::fs::read(scratch.path("zip")).unwrap(), piped] {
            check(bytes, "").codes(&[SECRET]).says("line 100 of `log`").lacks("packed into");
        }
    }
}

#[test]
fn a_credential_in_an_archive_is_handed_on_only_under_a_waiver() {
    let waiver = only("secret-assignment", "p/pkg/settings.py");
    for bytes in packed(&format!("DB_PASSWORD={}\n", value())) {
        draft(&bytes, "").exits(1).says(SECRET).lacks(&value());
        let scratch = Scratch::new();
        scratch.write("b/j.xml", junit("a")).write("b/p", bytes).write("p.toml", &waiver);
        scratch.draft("b", "1.0.0", "--policy p.toml").exits(0);
        scratch.sign("b", 1).verify("b --trust key-1.pub").codes(&[]).warns(&[SECRET]);
        scratch.run(&format!("evidence pack b --trust key-1.pub --now {NOW}")).exits(1).says(SECRET);
        scratch.run(&format!("evidence pack b --trust key-1.pub --now {NOW} --policy p.toml")).exits(0);
    }
}

#[test]
fn a_waiver_for_a_member_hides_nothing_in_the_archive_around_it() {
    let files = one_file("test.py", token());
    for archive in [zip(&files), tar(&files), gzip(&tar(&files))] {
        check(&archive, &only("github-token", "p/test.py")).codes(&[]);
        check([archive, format!("\n{}\n", token()).into_bytes()].concat(), &only("github-token", "p/test.py"))
            .exits(1)
            .says("in what it holds");
    }
    let named = flate2::GzBuilder::new().filename(token()).write(Vec::new(), flate2::Compression::fast());
    check(tar(&one_file("a.gz", named.finish().unwrap())), "").codes(&[SECRET]).lacks(&token());
}

#[test]
fn a_token_is_found_in_base64() {
    let encoded = base64(token());
    let config = base64(format!(r#"{{"auths":{{"a":{{"auth":"{}"}}}}}}"#, base64(format!("ci:{}", token()))));
    let in_report = sarif(&[]).replacen('{', &format!("{{\"data\": \"{encoded}\","), 1);
    for text in [format!("data:\n  gh: {encoded}\n"), config, in_report, format!("\x7fELF\0{encoded}\0")] {
        check(text, "").codes(&[SECRET]).says("github-token").lacks(&encoded[8..40]);
    }
    let failed = format!(r#"<testsuite name="s"><testcase name="{encoded}"><failure/></testcase></testsuite>"#);
    check(failed, "").exits(1).says(SECRET).lacks(&encoded[8..40]);
    check(base64("nothing but words, and the prefix ghp_ by itself. ".repeat(999)), "").codes(&[]).warns(&[]);
}

#[track_caller]
fn is_binary_key(bytes: &[u8]) {
    check(bytes, "").codes(&[]).warns(&[SECRET]);
    draft(bytes, "").exits(1).says("(rule private-key)");
    draft(zip(&one_file("key", bytes)), "").exits(1).says("(rule private-key)");
}

#[test]
fn a_private_key_is_found_in_its_binary_forms() {
    let start = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    let der = [start.to_vec(), (0..32).map(|number| 37 + 6 * number).collect()].concat();
    let program = |constant: &[u8]| [b"\x7fELF\0\0", constant, b"and then the other words of a program\0"].concat();
    // Only the frames of the packets are read, so the numbers in them are made up.
    let packet = |first: u8| [&[first, 88, 4, 0x60, 1, 2, 3, 22, 9, 0x2b][..], &[3; 80], b"\xb4\x03kim"].concat();
    for private in [program(&der), der, packet(0x94), [packet(0x98), packet(0xc5)].concat()] {
        is_binary_key(&private);
    }
    for public in [program(start), packet(0x98)] {
        draft(public, "").exits(0);
    }
}

#[test]
#[ignore = "needs OpenSSL and gpg"]
fn the_binary_keys_that_tools_write_are_found() {
    let scratch = Scratch::new();
    let keys = "for kind in 'ed25519' 'rsa' 'ec -pkeyopt ec_paramgen_curve:P-384'; do
        n=$((n + 1)); mkdir -p private public
        openssl genpkey -algorithm $kind -out pem
        openssl req -x509 -key pem -subj /CN=a -out cert
        openssl pkey -in pem -outform der -out private/own$n
        openssl pkcs8 -topk8 -in pem -nocrypt -outform der -out private/plain$n
        openssl pkcs8 -topk8 -in pem -passout pass:a -outform der -out private/encrypted$n
        openssl pkcs12 -export -inkey pem -in cert -passout pass:a -out private/store$n
        openssl pkcs12 -export -nokeys -in cert -passout pass:a -out public/store$n
        openssl pkey -in pem -pubout -outform der -out public/key$n
        openssl x509 -in cert -outform der -out public/cert$n
    done
    for kind in ed25519 rsa2048 nistp256; do
        gpg --batch --passphrase '' --quick-generate-key $kind@example.org $kind
        gpg --export-secret-keys $kind@example.org >private/$kind
        gpg --export $kind@example.org >public/$kind
    done
    gpgconf --kill gpg-agent";
    scratch.shell(keys).exits(0);
    for file in files_under(&scratch.path("private")) {
        is_binary_key(&std::fs::read(file).unwrap());
    }
    for file in files_under(&scratch.path("public")) {
        draft(std::fs::read(file).unwrap(), "").exits(0);
    }
}

#[test]
fn a_token_is_found_as_the_name_of_a_user() {
    for form in
        ["-u V:", "-u 'V:'", "-uV:", "--user=V:", "--user V:X", "-su V:", "-fsSLu \"V:\"", "https://V:@example.org"]
    {
        check(format!("curl {} -o out", form.replace('V', &value())), "").codes(&[SECRET]).lacks(&value());
    }
    for form in [
        "-u V:$SECRET",
        "-u V:***",
        "-u $TOKEN:",
        "-u deployment-robot:",
        "--user-agent V:",
        "ftp://anonymous:@example.org",
    ] {
        check(format!("curl {} -o out", form.replace('V', &value())), "").codes(&[]);
    }
}

#[test]
fn the_home_of_a_hosted_runner_is_no_location_and_hides_none() {
    let log = "/home/runner/work/a /Users/runner/a C:\\Users\\RUNNER~1\\a /home/vsts/work/1 /home/travis/build/a\n"
        .repeat(200);
    check(&log, "").codes(&[]).warns(&[]);
    for other in ["/home/runner2/a", "/home/travis/a", "/home/runner/bin:/home/kim/bin"] {
        check(format!("{log}{other}"), "").warns(&["private-location"]);
    }
}

#[test]
fn a_program_that_unpacks_itself_and_a_damaged_gzip_hide_no_token() {
    let makers = [
        "zip -q a.zip log && cat /bin/sh a.zip > r/app",
        "zip -q a.zip log && cat /bin/sh a.zip > app && tar czf r/app.tgz app",
        "gzip < log | head -c -8 > r/log.gz && head -c 8 /dev/zero >> r/log.gz",
    ];
    for make in makers {
        let scratch = Scratch::new();
        scratch.write("log", format!("{}token {}\n", "line\n".repeat(1000), token())).write("r/notes", "none");
        scratch.shell(make).exits(0);
        scratch.draft("r", "1.0.0", "").exits(1).says("secret-like-content");
    }
}
