//! Runs the binaries in scratch folders.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use sha2::{Digest, Sha256};

pub const MANIFEST: &str = "evidence-bundle.json";
pub const INDEX: &str = "archive/index.json";
pub const BUILD: &str = "evidence/build.json";
pub const NOW: &str = "2026-12-01";

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn fixtures() -> PathBuf {
    project().join("tests/fixtures")
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A made-up GitHub token, put together here so that no file holds one.
pub fn token() -> String {
    format!("ghp_{}", "Zq7Xw2Lk9Rb4".repeat(3))
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Goes before a command, since root reads anything unless it gives up its capabilities.
pub fn unprivileged() -> &'static str {
    let is_root = Scratch::new().run("id -u").out.trim() == "0";
    if is_root { "setpriv --bounding-set=-all --inh-caps=-all" } else { "" }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[derive(Debug)]
pub struct Run {
    pub exit: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {}\n{}", self.out, self.err))
    }

    #[track_caller]
    pub fn exits(self, exit: i32) -> Self {
        assert_eq!(self.exit, exit, "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.out.contains(words) || self.err.contains(words), "no {words:?} in:\n{}\n{}", self.out, self.err);
        self
    }

    /// The exit code and the verdict follow from the codes.
    #[track_caller]
    pub fn codes(self, codes: &[&str]) -> Self {
        let report = self.json();
        assert_eq!(report["codes"], serde_json::json!(codes), "{:#}", report["findings"]);
        assert_eq!(report["ok"], codes.is_empty());
        self.exits(i32::from(!codes.is_empty()))
    }

    #[track_caller]
    pub fn warns(self, warnings: &[&str]) -> Self {
        assert_eq!(self.json()["warnings"], serde_json::json!(warnings), "{}", self.out);
        self
    }
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A scratch copy of a bundle fixture.
    pub fn of(fixture: &str) -> Self {
        let scratch = Self::new();
        scratch.copy(&format!("evidence-bundles/{fixture}"), ".");
        scratch
    }

    pub fn copy(&self, fixture: &str, to: &str) -> &Self {
        let from = fixtures().join(fixture);
        for file in files_under(&from) {
            self.write(&format!("{to}/{}", file.strip_prefix(&from).unwrap().display()), fs::read(&file).unwrap());
        }
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn remove(&self, name: &str) -> &Self {
        fs::remove_file(self.path(name)).unwrap();
        self
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{name} has no {old}");
        self.write(name, self.read(name).replacen(old, new, 1))
    }

    pub fn set(&self, name: &str, pointer: &str, value: impl Into<Value>) -> &Self {
        self.edit(name, pointer, Some(value.into()))
    }

    /// Sets, adds or removes the value at a pointer.
    pub fn edit(&self, name: &str, pointer: &str, value: Option<Value>) -> &Self {
        let mut document = self.json(name);
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (document.pointer_mut(parent).unwrap(), value) {
            (Value::Array(items), Some(value)) => items[key.parse::<usize>().unwrap()] = value,
            (Value::Array(items), None) => drop(items.remove(key.parse().unwrap())),
            (object, Some(value)) => object[key] = value,
            (object, None) => drop(object.as_object_mut().unwrap().shift_remove(key)),
        }
        self.write(name, format!("{document:#}\n"))
    }

    /// Brings the digests in the manifest and the index up to date.
    pub fn reseal(&self) -> &Self {
        for (number, entry) in self.json(MANIFEST)["entries"].as_array().unwrap().iter().enumerate() {
            let digest = sha256(&fs::read(self.path(entry["path"].as_str().unwrap())).unwrap());
            for name in [MANIFEST, INDEX].into_iter().filter(|name| self.path(name).exists()) {
                self.set(name, &format!("/entries/{number}/sha256"), digest.as_str());
            }
        }
        self
    }

    /// A command that finds our binaries first, and none of the developer's settings.
    pub fn command(&self, program: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_evidence")).parent().unwrap().to_owned();
        let path = std::env::var_os("PATH").unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().env("HOME", self.0.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("PATH", std::env::join_paths([binaries].into_iter().chain(std::env::split_paths(&path))).unwrap());
        command
    }

    /// Runs a line of words, the first of which is the program.
    pub fn run(&self, line: &str) -> Run {
        self.run_with(&line.split_whitespace().collect::<Vec<_>>(), b"")
    }

    pub fn run_with(&self, words: &[&str], input: &[u8]) -> Run {
        let mut command = self.command(words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {}: {error}", words[0]));
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let (out, err) =
            (String::from_utf8_lossy(&output.stdout).into(), String::from_utf8_lossy(&output.stderr).into());
        let run = Run { exit: output.status.code().expect("killed by a signal"), bytes: output.stdout, out, err };
        crate::provoked::note(&run);
        run
    }

    pub fn shell(&self, script: &str) -> Run {
        self.run_with(&["sh", "-ec", script], b"")
    }

    /// `verify-evidence-bundle --json` at a fixed moment.
    pub fn verify(&self, arguments: &str) -> Run {
        let now = if arguments.contains("--now") { String::new() } else { format!("--now {NOW}") };
        self.run(&format!("verify-evidence-bundle --json {now} {arguments}"))
    }
}

pub const COMMIT: &str = "4be1d07a93c25f6e8b0d41c7a2f9e3b5d6c81a20";

/// Releases in scratch folders.
impl Scratch {
    pub fn tool_output(&self, tool: &str, to: &str) -> &Self {
        self.write(to, fs::read(fixtures().join("tools").join(tool)).unwrap())
    }

    /// A folder of what CI leaves behind.
    pub fn dist(&self, folder: &str, version: &str) -> &Self {
        self.tool_output("pytest-pass.xml", &format!("{folder}/junit.xml"))
            .tool_output("ruff-pass.sarif", &format!("{folder}/lint.sarif"));
        self.tool_output("cyclonedx-pass.json", &format!("{folder}/sbom.json"))
            .write(&format!("{folder}/logs/build.log"), "built\n");
        self.write(&format!("{folder}/harbor-{version}.tar.gz"), [b"\x1f\x8b\x08", version.as_bytes()].concat())
    }

    /// Runs `evidence draft`, and stores the manifest if there is one.
    pub fn draft(&self, folder: &str, version: &str, more: &str) -> Run {
        let run = self.run(&format!(
            "evidence draft {folder} --project harbor --version {version} --commit {COMMIT} --now {NOW} {more}"
        ));
        assert_eq!(run.exit == 0, !run.out.is_empty(), "a whole manifest or nothing: {run:?}");
        if run.exit == 0 {
            self.write(&format!("{folder}/{MANIFEST}"), &run.out);
        }
        run
    }

    /// Signs as `ssh-keygen -Y sign` does, so that the tests need no ssh-keygen. The public key goes to `key-SEED.pub`.
    pub fn ssh_signature(&self, payload: &[u8], seed: u8) -> String {
        let key = ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&[seed; 32]));
        self.write(&format!("key-{seed}.pub"), key.public_key().to_openssh().unwrap());
        key.sign("evidence-bundle", ssh_key::HashAlg::Sha512, payload).unwrap().to_pem(ssh_key::LineEnding::LF).unwrap()
    }

    pub fn sign(&self, folder: &str, seed: u8) -> &Self {
        let payload = self.run(&format!("evidence payload {folder}")).exits(0).bytes;
        self.write(&format!("{folder}/evidence-bundle.sig"), self.ssh_signature(&payload, seed))
    }

    /// A release in `folder`, signed by `key-1.pub`.
    pub fn release(&self, folder: &str, version: &str, more: &str) -> &Self {
        self.dist(folder, version).draft(folder, version, more).exits(0);
        self.sign(folder, 1)
    }

    /// Verifies a fixture bundle of these files, each `(kind, path, content)`, whose manifest expects them all to pass.
    pub fn verify_files(&self, files: &[(&str, &str, &[u8])], arguments: &str) -> Run {
        let entry = |(number, (kind, path, content)): (usize, &(&str, &str, &[u8]))| {
            self.write(&format!("b/{path}"), content);
            serde_json::json!({"id": format!("e{number}"), "kind": kind, "path": path, "sha256": sha256(content), "expectedStatus": "pass"})
        };
        let _ = fs::remove_dir_all(self.path("b"));
        let manifest = "b/evidence-bundle.json";
        self.write(manifest, fs::read(fixtures().join("evidence-bundles/valid-1.3.0").join(MANIFEST)).unwrap());
        self.edit(manifest, "/archive/index", None).set(manifest, "/regression/baselineEntries", Value::Array(vec![]));
        self.set(manifest, "/entries", files.iter().enumerate().map(entry).collect::<Value>())
            .verify(&format!("b {arguments}"))
    }

    pub fn git(&self, arguments: &str) -> String {
        let identity = "-c user.name=Release -c user.email=release@example.org -c init.defaultBranch=main";
        self.shell(&format!("git {identity} {arguments}")).exits(0).out.trim().to_owned()
    }
}
