//! Seeded properties across commands.

use fastrand::Rng;

use crate::leaks::{assert_clean, plant, secrets};
use crate::outputs::formats;
use crate::sources::{files, gzip, tar, zip};
use crate::support::*;
use crate::{bags, elizaos, orcy, riptide};

/// A signed release of random files with awkward names.
fn random_release(random: &mut Rng) -> Scratch {
    let scratch = Scratch::new();
    let parts = ["a", "A b", "-1.4.0", "é", "日本", "x.local", "%0A", "#", "'\"", "..x", "::", "\\z", "~"];
    for number in 0..random.usize(1..12) {
        let name: String = (0..random.usize(1..4)).map(|_| random.choice(parts).unwrap()).collect();
        let most = random.choice([1, 100, 300_000]).unwrap();
        let bytes: Vec<u8> = (0..random.usize(..most)).map(|_| random.u8(..)).collect();
        scratch.write(&format!("d/{}/{number}{name}", random.choice([".", "sub", "sub/deep"]).unwrap()), bytes);
    }
    scratch.release("d", "1.4.0", "");
    scratch
}

#[test]
fn whatever_is_drafted_verifies_packs_and_publishes_and_one_changed_byte_is_rejected() {
    let mut random = Rng::with_seed(8);
    for _ in 0..8 {
        let scratch = random_release(&mut random);
        let expected = scratch.verify("d --trust key-1.pub --jobs 1").codes(&[]).json();
        scratch.write("packed", scratch.run("evidence pack d").exits(0).bytes).git("init -q");
        scratch.shell("evidence publish d --branch e --path p | git fast-import --quiet").exits(0);
        assert_eq!(
            scratch.verify("p --repo . --ref e --trust key-1.pub").codes(&[]).json()["replay"],
            expected["replay"]
        );
        assert_eq!(scratch.verify("packed --trust key-1.pub --jobs 7").json(), expected);
        for (name, mut bytes) in files(&scratch, "d", "d/")
            .into_iter()
            .filter(|(name, bytes)| !bytes.is_empty() && !name.contains("evidence-bundle"))
        {
            let (original, at) = (bytes.clone(), random.usize(..bytes.len()));
            bytes[at] ^= 1 << random.u8(..8);
            scratch.write(&name, bytes).verify("d --no-replay").exits(1).says("hash-mismatch");
            scratch.write(&name, original);
        }
    }
}

#[test]
fn any_changed_value_of_a_signed_manifest_is_rejected() {
    let scratch = Scratch::new();
    let (name, mut random) = ("d/evidence-bundle.json", Rng::with_seed(9));
    let signed = scratch.release("d", "1.4.0", "--previous 1.3.0").read(name);
    let mut pointers = Vec::new();
    crate::leaks::pointers(&scratch.json(name), String::new(), &mut pointers);
    for pointer in pointers {
        let changed = match scratch.write(name, &signed).json(name).pointer(&pointer).unwrap() {
            serde_json::Value::String(text) if random.bool() && text.to_uppercase() != *text => {
                text.to_uppercase().into()
            }
            serde_json::Value::String(text) => format!("{text}0").into(),
            serde_json::Value::Number(number) => (number.as_u64().unwrap() - 1).into(),
            serde_json::Value::Bool(flag) => (!flag).into(),
            _ => serde_json::Value::Null,
        };
        let report = scratch.set(name, &pointer, changed).verify("d --trust key-1.pub --no-replay").exits(1).json();
        assert_eq!(report["signatureCheck"]["status"], "failed", "{pointer}");
    }
}

#[test]
fn the_answer_depends_on_neither_threads_nor_order() {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(10));
    (0..200).for_each(|number| _ = scratch.write(&format!("d/{}/{number}", number % 7), format!("{number}")));
    scratch.draft("d", "1.0.0", "--fixture").exits(0);
    (0..200)
        .step_by(9)
        .for_each(|number| _ = scratch.write(&format!("d/{}/{number}", number % 5), "changed or unlisted"));
    let expected = scratch.verify("d --jobs 1").exits(1).out;
    let mut members = files(&scratch, "d", "");
    for round in 0..3 {
        random.shuffle(&mut members);
        members.iter().for_each(|(name, bytes)| _ = scratch.write(&format!("copy{round}/{name}"), bytes));
        scratch.write("zip", zip(&members)).write("tgz", gzip(&tar(&members)));
        for target in [&format!("copy{round}"), "zip", "tgz"] {
            assert_eq!(scratch.verify(&format!("{target} --jobs {}", random.usize(2..9))).out, expected, "{target}");
        }
    }
}

#[test]
fn no_output_of_any_command_holds_a_planted_secret() {
    let (mut random, formats) = (Rng::with_seed(11), formats());
    for case in 0..100 {
        let (scratch, target, json_files): (_, _, &[&str]) = match case % 5 {
            0 => (Scratch::of("valid-1.3.0"), ".", &[MANIFEST, INDEX, BUILD]),
            1 => (elizaos::bundle(), "b", &["b/manifest.json", "b/meta.json"]),
            2 => (riptide::pack("."), ".", &["manifest.json", "inputs/paths.json", "out/result.json"]),
            3 => (orcy::task(), "task.json", &["task.json"]),
            _ => (bags::bag("1.0"), ".", &[]),
        };
        let (secret, telltale) = random.choice(secrets()).unwrap();
        match random.choice(json_files) {
            Some(file) => plant(&scratch, file, &secret, &mut random),
            None => _ = scratch.write("manifest-sha256.txt", format!("{}  data/ {secret}\n{secret}", sha256(b""))),
        }
        let mut format = || random.choice(&formats).unwrap();
        for command in [
            format!("verify {target} --format {}", format()),
            format!("report {target} --format {}", format()),
            format!("verify . -r --format {}", format()),
            format!("diff {target} {target} --format {}", format()),
            "retention . --json".into(),
            format!("payload {target}"),
            format!("index {target}"),
            "test .".into(),
        ] {
            let run = scratch.run(&format!("evidence {command}"));
            // What is signed must be exact, and is printed if it holds no secret.
            if !(command.starts_with("payload") && run.exit == 0 && !telltale.is_ascii()) {
                assert_clean(
                    &Run {
                        out: run.out.replace("\\u001b", if command.starts_with("payload") { "" } else { "\x1b" }),
                        ..run
                    },
                    telltale,
                    &format!("case {case}, {command}"),
                );
            }
        }
        for command in [format!("pack {target}"), "draft . --fixture --project p --version 1.0.0".into()]
            .iter()
            .filter(|_| telltale.starts_with("Zq7X"))
        {
            let run = scratch.run(&format!("evidence {command}"));
            assert!(!run.out.contains(telltale) && !run.err.contains(telltale), "case {case}, {command}");
        }
    }
}
