//! Container images, in `verify` and `verify-artifact`.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::pkcs8::EncodePublicKey;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::support::*;

const OCI: &str = "application/vnd.oci.image";
const BOM: &str = "https://cyclonedx.org/bom";
const PROVENANCE: &str = "https://slsa.dev/provenance/v1";
const NO_AGPL: &str = "[components]\ndeny-licenses = ['AGPL*']\n";

/// Writes a layout. The keys 1 and 2 lie in `1.pub` and `2.pub`.
struct Layout<'a> {
    scratch: &'a Scratch,
    folder: &'a str,
}

fn sign(key: u8, bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(SigningKey::from_bytes(&[key; 32]).sign(bytes).to_bytes())
}

fn digest(descriptor: &Value) -> &str {
    descriptor["digest"].as_str().unwrap()
}

fn blob(descriptor: &Value) -> String {
    format!("blobs/{}", digest(descriptor).replace(':', "/"))
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn tagged(descriptor: &Value, tag: &str) -> Value {
    with(descriptor.clone(), "annotations", json!({"org.opencontainers.image.ref.name": tag}))
}

fn claim(image: &Value) -> String {
    let (identity, image) =
        (json!({"docker-reference": "example.org/app"}), json!({"docker-manifest-digest": digest(image)}));
    json!({"critical": {"identity": identity, "image": image, "type": "cosign container image signature"}}).to_string()
}

fn statement(image: &Value, kind: &str, predicate: Value) -> String {
    let subject = json!([{"name": "example.org/app", "digest": {"sha256": &digest(image)[7..]}}]);
    json!({"_type": "https://in-toto.io/Statement/v1", "subject": subject, "predicateType": kind, "predicate": predicate})
        .to_string()
}

fn envelope(key: u8, statement: &str) -> String {
    let kind = "application/vnd.in-toto+json";
    let sig = sign(key, format!("DSSEv1 28 {kind} {} {statement}", statement.len()).as_bytes());
    json!({"payloadType": kind, "payload": BASE64_STANDARD.encode(statement), "signatures": [{"sig": sig}]}).to_string()
}

fn sbom(license: &str) -> Value {
    let part = json!({"type": "library", "name": "a", "version": "1", "licenses": [{"license": {"id": license}}]});
    json!({"bomFormat": "CycloneDX", "specVersion": "1.5", "components": [part]})
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

impl<'a> Layout<'a> {
    fn new(scratch: &'a Scratch, folder: &'a str) -> Self {
        for key in [1, 2] {
            let der = SigningKey::from_bytes(&[key; 32]).verifying_key().to_public_key_der().unwrap();
            let pem =
                format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", BASE64_STANDARD.encode(der));
            scratch.write(&format!("{key}.pub"), pem);
        }
        scratch.write(&format!("{folder}/oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#);
        Self { scratch, folder }
    }

    /// With one image under the tag `1.0`, which the key 1 has signed.
    fn signed(scratch: &'a Scratch, folder: &'a str) -> (Self, Value) {
        let layout = Self::new(scratch, folder);
        let image = layout.image("app", "amd64");
        layout.top(&[&tagged(&image, "1.0"), &layout.signature(&image, 1)]);
        (layout, image)
    }

    fn path(&self, descriptor: &Value) -> String {
        format!("{}/{}", self.folder, blob(descriptor))
    }

    fn put(&self, bytes: impl AsRef<[u8]>, kind: &str) -> Value {
        let bytes = bytes.as_ref();
        let descriptor = json!({"mediaType": kind, "digest": format!("sha256:{}", sha256(bytes)), "size": bytes.len()});
        self.scratch.write(&self.path(&descriptor), bytes);
        descriptor
    }

    fn manifest(&self, layer: Value, architecture: &str) -> Value {
        let config = json!({"os": "linux", "architecture": architecture}).to_string();
        let config = self.put(config, &format!("{OCI}.config.v1+json"));
        self.as_manifest(json!({"schemaVersion": 2, "config": config, "layers": [layer]}))
    }

    fn as_manifest(&self, manifest: impl ToString) -> Value {
        self.put(manifest.to_string(), &format!("{OCI}.manifest.v1+json"))
    }

    fn image(&self, content: &str, architecture: &str) -> Value {
        let layer = self.put(gzip(content.as_bytes()), &format!("{OCI}.layer.v1.tar+gzip"));
        with(self.manifest(layer, architecture), "platform", json!({"os": "linux", "architecture": architecture}))
    }

    fn index(&self, manifests: &[&Value]) -> Value {
        self.put(json!({"schemaVersion": 2, "manifests": manifests}).to_string(), &format!("{OCI}.index.v1+json"))
    }

    fn signature(&self, image: &Value, key: u8) -> Value {
        let layer = self.put(claim(image), "application/vnd.dev.cosign.simplesigning.v1+json");
        let annotations = json!({"dev.cosignproject.cosign/signature": sign(key, claim(image).as_bytes())});
        self.manifest(with(layer, "annotations", annotations), "")
    }

    fn attached(&self, text: &str) -> Value {
        self.manifest(self.put(text, "application/json"), "")
    }

    fn top(&self, manifests: &[&Value]) {
        let index = json!({"schemaVersion": 2, "manifests": manifests});
        self.scratch.write(&format!("{}/index.json", self.folder), index.to_string());
    }

    /// The entry of Docker's `manifest.json` for an image.
    fn saved(&self, image: &Value, name: &str) -> Value {
        let manifest = self.scratch.json(&self.path(image));
        json!({"Config": blob(&manifest["config"]), "Layers": [blob(&manifest["layers"][0])], "RepoTags": [name]})
    }

    fn pack(&self, tar: &str) {
        self.scratch.shell(&format!("tar -C {} -cf {tar} .", self.folder)).exits(0);
    }
}

fn intact(scratch: &Scratch, arguments: &str) -> Run {
    scratch.run(&format!("evidence verify --json {arguments}"))
}

fn admit(scratch: &Scratch, arguments: &str) -> Run {
    scratch.run(&format!("evidence verify-artifact --json {arguments}"))
}

#[test]
fn a_signed_image_has_one_row_as_a_folder_and_as_a_tar() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    layout.pack("app.tar");
    scratch.shell("gzip -k app.tar").exits(0);
    for target in ["app", "app.tar", "app.tar.gz"] {
        assert_eq!(intact(&scratch, target).codes(&[]).json()["images"][0]["digest"], image["digest"]);
        let rows = admit(&scratch, &format!("{target} --trust 1.pub")).codes(&[]).json()["artifacts"].clone();
        let expected = json!({"digest": digest(&image), "platforms": ["linux/amd64"], "reference": "example.org/app"});
        assert_eq!((&rows[0]["path"], &rows[0]["image"], &rows[1]), (&json!(target), &expected, &Value::Null));
        admit(&scratch, &format!("{target} --trust 2.pub")).exits(1);
    }
    let verifier = evidence_bundle::Verifier::new(std::time::SystemTime::now()).allow_unsigned(true);
    assert!(verifier.verify_download(&evidence_bundle::Download::file(scratch.path("app")).name("1.0")).ok());
}

#[test]
fn the_record_says_what_the_image_is() {
    let scratch = Scratch::new();
    let (_, image) = Layout::signed(&scratch, "app");
    for format in ["text", "html", "markdown"] {
        let run = scratch.run(&format!("evidence verify-artifact app --trust 1.pub --format {format}")).exits(0);
        run.says(&format!("{} for linux/amd64, signed as example.org/app", digest(&image)));
    }
    let trust = evidence_bundle::Trust::new().key_file(scratch.path("1.pub"));
    let verifier = evidence_bundle::Verifier::new(std::time::SystemTime::now()).trust(trust).unwrap();
    let report = verifier.verify_download(&evidence_bundle::Download::file(scratch.path("app")));
    let shown = report.artifacts().next().unwrap().image().unwrap();
    assert_eq!((shown.digest(), shown.reference()), (digest(&image), Some("example.org/app")));
    assert!(shown.platforms().eq(["linux/amd64"]));
}

#[test]
fn every_blob_must_be_there_with_its_digest_and_size() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    let layer = scratch.json(&layout.path(&image))["layers"][0].clone();
    let fails = |code| {
        intact(&scratch, "app").codes(&[code]);
        admit(&scratch, "app --trust 1.pub").codes(&[code]);
        admit(&scratch, "app --allow-unsigned").codes(&[code]);
    };
    scratch.write(&layout.path(&layer), "other");
    fails("hash-mismatch");
    scratch.remove(&layout.path(&layer));
    fails("entry-missing");
    layout.image("app", "amd64");
    layout.top(&[&with(image.clone(), "size", json!(1))]);
    fails("size-mismatch");
    layout.top(&[&image]);
    scratch.write(&format!("app/blobs/sha256/{}", "0".repeat(64)), "#!/bin/sh");
    fails("hash-mismatch");
}

#[test]
fn what_tools_could_read_differently_is_refused() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    let good = scratch.read("app/index.json");
    let (hex, upper_case) = (&digest(&image)[7..], digest(&image)[7..].to_uppercase());
    for (old, new, code) in [
        ("\"size\"", "\"size\":1,\"size\"", "container-invalid"),
        ("\"size\"", "\"Size\":1,\"size\"", "container-ambiguous"),
        ("\"size\"", "\"ſize\":1,\"size\"", "container-ambiguous"),
        ("\"size\"", "\"data\":\"e30=\",\"size\"", "hash-mismatch"),
        ("\"manifests\"", "\"layers\":[],\"manifests\"", "container-ambiguous"),
        ("image.manifest.v1", "image.index.v1", "container-ambiguous"),
        (":2,", ":7,", "container-invalid"),
        (hex, "../../../1.pub", "container-invalid"),
        (hex, &upper_case, "container-invalid"),
    ] {
        scratch.write("app/index.json", good.replacen(old, new, 1));
        intact(&scratch, "app").codes(&[code]);
    }
    // An index can only name itself under a digest that is not its own.
    let cycle = json!({"digest": format!("sha256:{}", "1".repeat(64)), "size": 1});
    layout.top(&[&cycle]);
    scratch.write(&layout.path(&cycle), scratch.read("app/index.json"));
    intact(&scratch, "app").codes(&["hash-mismatch"]);
}

#[test]
fn depth_and_size_are_bounded() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    let deepest = (0..8).fold(image.clone(), |below, _| layout.index(&[&below, &below]));
    layout.top(&[&deepest]);
    intact(&scratch, "app").codes(&[]);
    layout.top(&[&layout.index(&[&deepest])]);
    intact(&scratch, "app").codes(&["limit-exceeded"]).says("8 indexes");

    let (layout, image) = Layout::signed(&scratch, "large");
    layout.top(&[&layout.as_manifest(scratch.read(&layout.path(&image)) + &" ".repeat(8 << 20))]);
    intact(&scratch, "large").codes(&["limit-exceeded"]).says("8 MiB");
    admit(&scratch, "large --trust 1.pub").codes(&["limit-exceeded"]);
}

#[test]
fn every_image_needs_a_signer_unless_a_name_chooses() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    let run = |flags: &str| admit(&scratch, &format!("app --trust 1.pub {flags}"));
    // It is an image although nothing lists it, and although its layer is labelled as a signature.
    let other = layout.manifest(layout.put(gzip(b"x"), "application/vnd.dev.cosign.simplesigning.v1+json"), "amd64");
    run("").codes(&["artifact-not-covered"]);
    layout.top(&[&tagged(&image, "example.org/app:1.0"), &tagged(&other, digest(&image))]);
    run("").codes(&["artifact-not-covered"]);
    for name in ["1.0", "example.org/app:1.0", digest(&image)] {
        run(&format!("--name {name}")).codes(&[]).says("the images that --name does not choose");
    }
    run(&format!("--name {}", digest(&other))).codes(&["artifact-not-covered"]);
    run("--name 2.0").codes(&["entry-missing"]);
    admit(&scratch, "app/blobs --trust 1.pub --name 1.0").exits(2);
}

#[test]
fn a_signed_index_covers_its_platforms_and_its_unsigned_attestations() {
    let scratch = Scratch::new();
    let layout = Layout::new(&scratch, "app");
    let (amd, arm) = (layout.image("a", "amd64"), layout.image("b", "arm64"));
    let pinned = layout.attached(&statement(&arm, BOM, sbom("AGPL-3.0-only")));
    let planted = layout.attached(&statement(&amd, BOM, sbom("MIT")));
    let index = layout.index(&[&amd, &arm, &pinned]);
    layout.top(&[&tagged(&index, "1.0"), &amd, &arm, &planted, &layout.signature(&index, 1)]);
    scratch.write("p.toml", NO_AGPL);
    let run = |flags: &str| admit(&scratch, &format!("app --trust 1.pub {flags}"));
    assert_eq!(run("--complete").json()["artifacts"][0]["ok"], true);
    assert_eq!(run("").codes(&[]).json()["artifacts"].as_array().unwrap().len(), 1);
    run("--policy p.toml").codes(&["policy-components", "policy-evidence-missing"]);
    run(&format!("--name {}", digest(&amd))).codes(&[]);
    run(&format!("--name {} --policy p.toml", digest(&amd))).codes(&["policy-evidence-missing"]);
    scratch.remove(&layout.path(&arm));
    run("").codes(&[]).says("was not copied of `app`: linux/arm64");
    assert_eq!(run("--complete").exits(1).json()["artifacts"][0]["codes"], json!(["entry-missing"]));
    scratch.remove(&layout.path(&amd));
    intact(&scratch, "app").codes(&["entry-missing"]);
}

#[test]
fn the_report_of_one_platform_meets_no_gate_for_another() {
    let scratch = Scratch::new();
    let layout = Layout::new(&scratch, "app");
    let (amd, arm) = (layout.image("a", "amd64"), layout.image("b", "arm64"));
    let index = layout.index(&[&amd, &arm]);
    layout.top(&[&tagged(&index, "1.0"), &layout.signature(&index, 1)]);
    scratch.write("p.toml", NO_AGPL);
    let run = || admit(&scratch, "app --trust 1.pub --policy p.toml");
    let attest = |about: &Value| layout.attached(&envelope(1, &statement(about, BOM, sbom("MIT"))));

    attest(&amd);
    let refused = run().codes(&["policy-evidence-missing"]).says("linux/arm64");
    assert_eq!(refused.json()["artifacts"][0]["gates"][0]["ok"], false);
    let empty = layout.attached(&envelope(1, &statement(&arm, BOM, json!({}))));
    run().exits(1);
    scratch.remove(&layout.path(&empty));
    for about in [&arm, &index] {
        let attestation = attest(about);
        run().codes(&[]);
        scratch.remove(&layout.path(&attestation));
    }
}

#[test]
fn a_signed_platform_does_not_cover_its_index() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    layout.top(&[&layout.index(&[&image, &layout.image("other", "arm64")])]);
    admit(&scratch, "app --trust 1.pub").codes(&["artifact-not-covered"]);
}

#[test]
fn the_callers_terms_hold_for_an_image() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    let run = |flags: &str| admit(&scratch, &format!("app --trust 1.pub {flags}"));
    scratch.write("build.toml", "[[trust]]\nkey = '2.pub'\nrole = 'build'\n").write("p.toml", NO_AGPL);
    let asked = ["--trust 2.pub --threshold 2", "--policy build.toml", &format!("--predicate-type {PROVENANCE}")];
    for flags in asked {
        run(flags).exits(1);
    }
    run(&format!("--expect-commit {COMMIT}")).exits(1);
    for key in [1, 2] {
        layout.attached(&envelope(key, &statement(&image, PROVENANCE, json!({}))));
    }
    for flags in asked {
        run(flags).codes(&[]);
    }
    layout.attached(&envelope(2, &statement(&image, BOM, sbom("MIT"))));
    run("--policy p.toml").codes(&["policy-evidence-missing"]);
    run("--policy p.toml --trust 2.pub").codes(&[]);
    let verdict = json!({"verificationResult": "FAILED"});
    layout.attached(&envelope(1, &statement(&image, "https://slsa.dev/verification_summary/v1", verdict)));
    run("").codes(&["attestation-not-passing"]);

    for flags in ["--trust 1.pub", "--replay", "--scan-secrets", "--subject 1.pub"] {
        intact(&scratch, &format!("app {flags}")).codes(&["option-not-applicable"]);
    }
    intact(&scratch, "app --policy p.toml").codes(&["policy-evidence-missing"]);
}

#[test]
fn a_downloaded_signature_must_fit_an_image() {
    let scratch = Scratch::new();
    let layout = Layout::new(&scratch, "app");
    let image = layout.image("app", "amd64");
    layout.top(&[&image]);
    let line = |image: &Value| {
        let claim = claim(image);
        json!({"Base64Signature": sign(1, claim.as_bytes()), "Payload": BASE64_STANDARD.encode(claim), "Cert": null})
    };
    let other = json!({"digest": format!("sha256:{}", "1".repeat(64))});
    let bom = envelope(1, &statement(&image, BOM, sbom("AGPL-3.0-only")));
    scratch
        .write("own", format!("{}\n{}\n{bom}\n", line(&other), line(&image)))
        .write("other", line(&other).to_string());
    scratch.write("p.toml", NO_AGPL);
    let run = |flags: &str| admit(&scratch, &format!("app --trust 1.pub {flags}"));
    run("").codes(&["artifact-not-covered"]).says("cosign save");
    run("--signature own").codes(&[]);
    run("--signature own --policy p.toml").codes(&["policy-components"]);
    run("--signature other").codes(&["artifact-not-covered"]);
    run("--signature own --signature other").codes(&["signature-invalid"]);
    scratch.write("file", "x").write("file.sig", sign(1, b"x"));
    admit(&scratch, "file --trust 1.pub --signature own").codes(&["option-not-applicable"]);
}

#[test]
fn an_image_in_a_folder_has_its_scope_and_lets_no_other_file_in() {
    let scratch = Scratch::new();
    let (layout, _) = Layout::signed(&scratch, "d/vendor");
    let scope =
        |name, key| format!("[[scope]]\nname = '{name}'\npaths = ['{name}/*']\n[[scope.trust]]\nkey = '{key}.pub'\n");
    scratch.write("d/tools/t", "t").write("d/tools/t.sig", sign(2, b"t"));
    scratch
        .write("p.toml", scope("vendor", 1) + &scope("tools", 2))
        .write("q.toml", scope("vendor", 2) + &scope("tools", 2));
    assert_eq!(admit(&scratch, "d --policy p.toml").codes(&[]).json()["artifacts"][1]["scope"], "vendor");
    admit(&scratch, "d --policy q.toml --trust 1.pub").exits(1);
    admit(&scratch, "d --policy q.toml --scope tools").codes(&[]);
    admit(&scratch, "d --policy q.toml --ignore vendor").codes(&[]);
    admit(&scratch, "d --policy q.toml --ignore *.json").exits(1);
    for name in ["d/vendor/run.sh", "d/vendor/blobs/sha256/run.sh", "d/vendor/repositories"] {
        scratch.write(name, "x");
        admit(&scratch, "d --policy p.toml").codes(&["artifact-not-covered"]);
        layout.pack("app.tar");
        admit(&scratch, "app.tar --trust 1.pub").codes(&["artifact-not-covered"]);
        admit(&scratch, "app.tar --trust 1.pub --ignore *.sh --ignore app.tar/repositories").codes(&[]);
        scratch.write(&format!("{name}.sig"), sign(1, b"x"));
        admit(&scratch, "d --policy p.toml").codes(&[]);
        scratch.remove(name).remove(&format!("{name}.sig"));
    }
}

#[test]
fn a_tar_is_first_a_file() {
    let scratch = Scratch::new();
    Layout::signed(&scratch, "app").0.pack("app.tar");
    scratch.write("SHA256SUMS", format!("{}  app.tar\n", sha256(b"other")));
    admit(&scratch, "app.tar --trust 1.pub").codes(&["hash-mismatch"]);
    admit(&scratch, "app.tar --trust 1.pub --name 1.0").exits(1);
    scratch.write("SHA256SUMS", format!("{}  other.tar\n", sha256(b"other")));
    admit(&scratch, "app.tar --trust 1.pub --name 1.0").codes(&[]);
    scratch.write("app.tar.sig", sign(1, b"other"));
    admit(&scratch, "app.tar --trust 1.pub").codes(&["signature-invalid"]);
    scratch.write("app.tar.sig", sign(2, &std::fs::read(scratch.path("app.tar")).unwrap()));
    assert_eq!(admit(&scratch, "app.tar --trust 2.pub").codes(&[]).json()["artifacts"][0]["image"], Value::Null);
}

#[test]
fn a_list_in_a_layout_is_still_verified_and_hides_no_broken_image() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    scratch.shell("cd app; sha256sum index.json oci-layout blobs/*/* > SHA256SUMS").exits(0);
    scratch.write("app/SHA256SUMS.sig", sign(2, scratch.read("app/SHA256SUMS").as_bytes()));
    assert_eq!(intact(&scratch, "app --trust 2.pub").codes(&[]).json()["format"], "checksums");
    assert_eq!(admit(&scratch, "app --trust 2.pub").codes(&[]).json()["artifacts"][0]["image"], Value::Null);
    scratch.shell("cd app; rm SHA256SUMS.sig; sha256sum oci-layout > SHA256SUMS").exits(0);
    intact(&scratch, "app").codes(&[]);
    scratch.write(&layout.path(&image), "{}");
    intact(&scratch, "app").codes(&["hash-mismatch"]);
}

#[test]
fn both_of_dockers_stores_must_load_the_same() {
    let scratch = Scratch::new();
    let layout = Layout::new(&scratch, "app");
    let (old, new) = (layout.image("old", "amd64"), layout.image("new", "amd64"));
    layout.top(&[&tagged(&old, "docker.io/library/app:1"), &tagged(&new, "docker.io/library/app:2")]);
    let run = |saved: Value| intact(scratch.write("app/manifest.json", saved.to_string()), "app");
    run(json!([layout.saved(&old, "app:1"), layout.saved(&new, "app:2")])).codes(&[]);
    run(json!([layout.saved(&old, "app:2"), layout.saved(&new, "app:1")])).codes(&["container-ambiguous"]);
    run(json!([layout.saved(&old, "app:1")])).codes(&["container-ambiguous"]);
    layout.top(&[&old]);
    run(json!([layout.saved(&old, "app:1"), layout.saved(&new, "app:2")])).codes(&["container-ambiguous"]);
}

#[test]
fn a_docker_archive_is_intact_by_its_diff_ids_and_has_no_signer() {
    let scratch = Scratch::new();
    Layout::new(&scratch, "unused");
    let config =
        json!({"os": "linux", "architecture": "arm", "rootfs": {"diff_ids": [format!("sha256:{}", sha256(b"x"))]}});
    let (name, legacy) = (format!("{}.json", sha256(config.to_string().as_bytes())), "a".repeat(64));
    scratch.write(&format!("d/{name}"), config.to_string()).write(&format!("d/{legacy}/VERSION"), "1.0");
    scratch.write("d/manifest.json", json!([{"Config": name, "Layers": ["layer"]}]).to_string());
    scratch.shell(&format!("ln -s ../layer d/{legacy}/layer.tar")).exits(0);
    let run = |layer: &[u8]| {
        scratch.write("d/layer", layer).shell("tar -C d -cf app.tar .").exits(0);
        intact(&scratch, "app.tar")
    };
    run(b"y").codes(&["hash-mismatch"]);
    run(&gzip(b"x")[..12]).codes(&["hash-mismatch"]);
    run(b"x").codes(&[]);
    run(&gzip(b"x")).codes(&[]);
    admit(&scratch, "app.tar --allow-unsigned").codes(&[]);
    admit(&scratch, "app.tar --trust 1.pub").codes(&["artifact-not-covered"]).says("containerd");
    scratch.replace(&format!("d/{name}"), "arm", "mips");
    run(b"x").codes(&["hash-mismatch"]);
}

#[test]
fn a_layer_that_docker_stores_as_a_link_must_be_there_as_a_file_too() {
    let run = |second: &[u8]| {
        let scratch = Scratch::new();
        let ids = [&b"x"[..], second].map(|layer| format!("sha256:{}", sha256(layer)));
        let config = json!({"os": "linux", "architecture": "arm", "rootfs": {"diff_ids": ids}}).to_string();
        let name = format!("{}.json", sha256(config.as_bytes()));
        let [file, link] = ["a", "b"].map(|digit| format!("{}/layer.tar", digit.repeat(64)));
        scratch.write(&format!("d/{name}"), config).write(&format!("d/{file}"), "x");
        scratch.write("d/manifest.json", json!([{"Config": name, "Layers": [file, link]}]).to_string());
        scratch.shell(&format!("mkdir d/{}; ln -s ../{file} d/{link}; tar -C d -cf app.tar .", &link[..64])).exits(0);
        intact(&scratch, "app.tar")
    };
    run(b"x").codes(&[]);
    run(b"y").codes(&["entry-symlink-escape"]);
}

#[test]
fn a_tar_under_the_name_of_a_program_is_no_image() {
    let scratch = Scratch::new();
    let (layout, _) = Layout::signed(&scratch, "app");
    for (name, codes) in
        [("d/tool.pyz", &["artifact-not-covered"][..]), ("e/tool", &["artifact-not-covered"]), ("f/APP.TAR", &[])]
    {
        scratch.write(name, "");
        layout.pack(name);
        for target in [name, &name[..1]] {
            admit(&scratch, &format!("{target} --trust 1.pub")).codes(codes);
        }
    }
    admit(&scratch, "e/tool --trust 1.pub --name 1.0").codes(&[]);
}

#[test]
fn an_attachment_may_not_take_the_tag_of_an_image() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    let run = |tag: &str| {
        layout.top(&[&tagged(&layout.attached("{ evil; }"), tag), &tagged(&image, "1.0")]);
        admit(&scratch, "app --trust 1.pub --name 1.0")
    };
    run("notes").codes(&[]);
    run("1.0").codes(&["container-ambiguous"]);
}

#[test]
fn a_part_of_an_image_is_held_against_a_list_that_names_it() {
    let scratch = Scratch::new();
    Layout::signed(&scratch, "d/app");
    let run = |bytes: &[u8]| {
        scratch.write("d/SHA256SUMS", format!("{}  app/oci-layout\n", sha256(bytes)));
        admit(&scratch, "d --trust 1.pub")
    };
    run(&scratch.bytes("d/app/oci-layout")).codes(&[]);
    run(b"other").codes(&["hash-mismatch"]);
}

#[test]
fn added_files_do_not_silence_a_verdict() {
    let scratch = Scratch::new();
    let (_, image) = Layout::signed(&scratch, "d/app");
    let file = json!({"digest": format!("sha256:{}", sha256(b"x"))});
    scratch.write("d/x", "x").write("d/x.sig", sign(1, b"x"));
    let failed = |about| envelope(1, &statement(about, "https://slsa.dev/verification_summary/v1", json!({})));
    scratch.write("d/verdicts.intoto.jsonl", format!("{}\n{}\n", failed(&file), failed(&image)));
    let junk = envelope(2, &statement(&json!({"digest": format!("sha256:{}", sha256(b""))}), BOM, json!({}))) + "\n";
    for number in 0..101 {
        scratch.write(&format!("d/a{number}.intoto.jsonl"), &junk);
    }
    let run = |codes: &[&str]| admit(&scratch, "d --trust 1.pub").codes(codes).json()["artifactCounts"].clone();
    assert_eq!(run(&["attestation-not-passing"])["refused"], 2);
    scratch.write("d/a0.intoto.jsonl", junk.repeat(1000));
    assert_eq!(run(&["limit-exceeded"])["admitted"], 0);
}

#[test]
fn an_attestation_beside_a_tar_is_about_the_image_or_else_about_the_tar() {
    let scratch = Scratch::new();
    let (layout, image) = Layout::signed(&scratch, "app");
    layout.pack("app.tar");
    scratch.cp("app.tar", "d/app.tar");
    let other = json!({"digest": format!("sha256:{}", sha256(b"other"))});
    for (name, subject, codes) in
        [("app.tar", &image, &[][..]), ("else.tar", &other, &[]), ("app.tar", &other, &["artifact-not-covered"])]
    {
        let said = statement(subject, PROVENANCE, json!({})).replace("example.org/app", name);
        scratch.write("d/app.tar.intoto.jsonl", envelope(1, &said));
        admit(&scratch, "d/app.tar --trust 1.pub").codes(codes);
    }
    let tar = json!({"digest": format!("sha256:{}", sha256(&scratch.bytes("d/app.tar")))});
    scratch.remove("d/app.tar.intoto.jsonl");
    for subject in [&image, &tar] {
        let saved = format!("d/{}.jsonl", digest(subject).replace(':', "-"));
        admit(
            scratch.write(&saved, envelope(2, &statement(subject, PROVENANCE, json!({})))),
            "d/app.tar --trust 2.pub",
        )
        .codes(&[]);
        scratch.remove(&saved);
    }
}

#[test]
fn an_unsigned_list_of_a_tar_keeps_it_from_being_an_image_only_under_another_name() {
    let scratch = Scratch::new();
    Layout::signed(&scratch, "app").0.pack("app.tar");
    scratch.write("SHA256SUMS", format!("{}  app.tar\n", sha256(&scratch.bytes("app.tar"))));
    admit(&scratch, "app.tar --trust 1.pub").codes(&[]);
    admit(&scratch, "app.tar --trust 1.pub --name 1.0").exits(1);
}

#[test]
fn each_of_several_images_has_a_row_with_its_digest() {
    let scratch = Scratch::new();
    let layout = Layout::new(&scratch, "app");
    let (one, other) = (layout.image("a", "amd64"), layout.image("b", "amd64"));
    layout.top(&[&tagged(&one, "1"), &tagged(&other, "2")]);
    let row = &admit(&scratch, "app --allow-unsigned").codes(&[]).json()["artifacts"][0];
    let hex = row["sha256"].as_str().unwrap();
    assert!([digest(&one), digest(&other)].contains(&&*format!("sha256:{hex}")));
    assert_eq!(
        (&row["path"], &row["chain"][0]["list"]),
        (&json!(format!("app@sha256:{hex}")), &json!("app/index.json"))
    );
    admit(&scratch, "app --trust 1.pub").exits(1).says("comes without a signature");
    layout.top(&[&tagged(&one, "1"), &tagged(&other, "2"), &layout.signature(&one, 1)]);
    admit(&scratch, "app --trust 1.pub").exits(1).says("no signature or attestation is about the digest of");
}

#[test]
fn what_is_attested_of_an_attachment_meets_no_gate_of_the_image() {
    let scratch = Scratch::new();
    let layout = Layout::new(&scratch, "app");
    let image = layout.image("a", "amd64");
    let pinned = layout.attached(&statement(&image, PROVENANCE, json!({})));
    let index = layout.index(&[&image, &pinned]);
    let bom = layout.attached(&envelope(1, &statement(&pinned, BOM, sbom("MIT"))));
    layout.top(&[&tagged(&index, "1.0"), &layout.signature(&index, 1), &bom]);
    admit(scratch.write("p.toml", NO_AGPL), "app --trust 1.pub --policy p.toml").codes(&["policy-evidence-missing"]);
}

#[test]
fn the_callers_own_list_binds_the_parts_of_an_image_from_the_named_folder() {
    let scratch = Scratch::new();
    Layout::signed(&scratch, "d/app");
    scratch.write("p.toml", "[[trust]]\nchecksums = 'own.sha256'");
    for part in ["app/oci-layout", "app/index.json"] {
        scratch.write(part, "a namesake").write("own.sha256", format!("{}  {part}\n", sha256(b"other")));
        admit(&scratch, "d --trust 1.pub --policy p.toml").exits(1).says("hash-mismatch");
    }
}

#[test]
fn a_signature_of_the_tar_is_heard_before_the_image_unless_the_caller_named_it() {
    let scratch = Scratch::new();
    Layout::signed(&scratch, "app").0.pack("app.tar");
    admit(scratch.write("app.tar.sig", sign(1, b"other")), "app.tar --trust 1.pub").codes(&["signature-invalid"]);
    scratch.write("app.tar.sig", scratch.ssh_signature(&scratch.bytes("app.tar"), 3));
    admit(&scratch, "app.tar --trust 1.pub --name 1.0").exits(1);
    scratch.cp("app.tar.sig", "named.sig").remove("app.tar.sig");
    admit(&scratch, "app.tar --trust 1.pub --name 1.0 --signature named.sig").codes(&[]);
}
