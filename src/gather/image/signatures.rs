//! Where cosign and buildx put what they say of an image. Each thing is known by its content, and is about the digest in
//! its signed bytes. Tags, media types and `subject` have no say.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::contents::Contents;
use super::parse::{self, Checked, Descriptor};
use crate::gather::signatures::{self, Checking, Found};
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, identifier, quote};
use crate::trust::{Attempt, Context, Message, SignatureError, SignatureFile, Source, Statement, TrustPolicy};
use crate::util::digest::Digest;
use crate::util::memory::Total;
use crate::util::{limits, text};

const SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const CERTIFICATE: &str = "dev.sigstore.cosign/certificate";
const LOG_ENTRY: &str = "dev.sigstore.cosign/bundle";

/// A signature of cosign 2. It signs a small document, which names the image.
pub struct Simple<'p> {
    pub digest: Digest,
    pub reference: Option<String>,
    payload: Vec<u8>,
    pub found: Found<'p>,
    /// The same without its certificate, for a caller who trusts the key itself.
    by_key: Option<Found<'p>>,
    attempts: OnceLock<Vec<Attempt>>,
}

/// A statement as buildx writes it. Only the signature of an index above it can vouch for it.
pub struct Unsigned {
    pub path: String,
    /// The manifest whose layer it is.
    pub manifest: Digest,
    pub statement: Arc<Statement>,
}

/// By the digest that each is about.
#[derive(Default)]
pub struct Signatures<'p> {
    simple: HashMap<Digest, Vec<Simple<'p>>>,
    envelopes: HashMap<Digest, Vec<Arc<Found<'p>>>>,
    unsigned: HashMap<Digest, Vec<Arc<Unsigned>>>,
    /// How many attached files are none of these.
    pub unread: usize,
}

/// What a keyless signature of cosign 2 comes with.
struct Keyless {
    /// The base64 of its PEM.
    certificate: String,
    log_entry: Value,
}

impl<'p> Signatures<'p> {
    /// `shown` gives the path of a file in the layout as a report has it.
    pub fn in_layout(contents: &Contents, trust: &'p TrustPolicy, shown: impl Fn(&str) -> String) -> Checked<Self> {
        let (mut all, mut count) = (Self::default(), 0);
        // One blob may be named many times, each time with another signature.
        let parsed = Total::within(limits::IMAGE_JSON_BYTES);
        for manifest in &contents.attachments {
            for layer in contents.layers_of(manifest) {
                let Some(blob) = contents.blobs.intact(&layer.digest).ok().filter(|blob| blob.starts_like_json) else {
                    all.unread += 1;
                    continue;
                };
                count += 1;
                let within = limits::IMAGE_SIGNATURES.check(count).and(parsed.add(blob.size));
                within.map_err(|limit| Finding::past(limit, "the layout"))?;
                let bytes = contents.blobs.json(&layer.digest, limits::SIGNED_BYTES)?;
                if !all.add_layer(layer, manifest, bytes, shown(&parse::blob_path(&layer.digest)), trust)? {
                    all.unread += 1;
                }
            }
        }
        Ok(all)
    }

    /// Says whether it is anything that we know.
    fn add_layer(
        &mut self,
        layer: &Descriptor,
        manifest: &Digest,
        bytes: &[u8],
        path: String,
        trust: &'p TrustPolicy,
    ) -> Checked<bool> {
        let document = match json_of(bytes) {
            Ok(document) => document,
            // A report that is left out could have failed a gate.
            Err(finding) if finding.code == Code::LimitExceeded || layer.media_type.contains("in-toto") => {
                return Err(Box::new(finding.in_file(parse::blob_path(&layer.digest))));
            }
            Err(_) => return Ok(false),
        };
        let (root, annotation) = (document.root(), |key| layer.annotations.get(key).filter(|value| !value.is_empty()));
        let keyless = annotation(CERTIFICATE).map(|pem| {
            let log_entry = annotation(LOG_ENTRY).and_then(|entry| json_of(entry.as_bytes()).ok());
            let log_entry = log_entry.map_or(Value::Null, |entry| entry.root().to_value());
            Keyless { certificate: BASE64_STANDARD.encode(pem), log_entry }
        });
        if let Some(statement) = Statement::read(root) {
            let statement = Arc::new(statement.with_payload(Digest::sha256(bytes)));
            let unsigned = Arc::new(Unsigned { path, manifest: manifest.clone(), statement });
            for digest in BTreeSet::from_iter(unsigned.statement.digests()) {
                self.unsigned.entry(digest.clone()).or_default().push(unsigned.clone());
            }
            return Ok(true);
        }
        if root.get("critical").exists() {
            let Some(signature) = annotation(SIGNATURE) else { return Ok(false) };
            let simple = Simple::new(bytes.to_vec(), signature, keyless, (path, Source::Beside), trust);
            return Ok(simple.map(|simple| self.add_simple(simple)).is_some());
        }
        // Without a log entry that we can check, an envelope may still be by a key that the caller trusts.
        let logged = keyless.filter(|_| root.get("payloadType").exists());
        let logged = logged.map(|keyless| keyless.around(json!({"dsseEnvelope": root.to_value()}), trust));
        let file = logged.filter(SignatureFile::has_statement).unwrap_or_else(|| SignatureFile::parse(bytes, trust));
        if let Some(SignatureError::Limit(limit)) = file.only_error() {
            return Err(Finding::past(*limit, &quote(&path)).into());
        }
        let found = Arc::new(Found { path, source: Source::Beside, file });
        for digest in BTreeSet::from_iter(found.file.subject_digests()) {
            self.envelopes.entry(digest.clone()).or_default().push(found.clone());
        }
        Ok(found.file.has_statement())
    }

    fn add_simple(&mut self, simple: Simple<'p>) {
        self.simple.entry(simple.digest.clone()).or_default().push(simple);
    }

    /// Takes the lines that `cosign download signature` prints for cosign 2 out of a file that the caller named. It gives
    /// the other lines, or nothing if there was no such line.
    pub fn take_downloaded(&mut self, path: &str, bytes: &[u8], trust: &'p TrustPolicy) -> Checked<Option<Vec<u8>>> {
        let decoded = text::decode(bytes);
        if !decoded.text.contains("\"Base64Signature\"") {
            return Ok(None);
        }
        let is_one_document = json_of(decoded.text.as_bytes()).is_ok();
        let lines = if is_one_document { vec![&*decoded.text] } else { decoded.text.lines().collect() };
        let (mut others, mut count) = (Vec::new(), 0);
        for line in lines.into_iter().filter(|line| !line.trim().is_empty()) {
            let Some(document) = json_of(line.as_bytes()).ok().filter(|it| it.root().get("Base64Signature").exists())
            else {
                others.push(line);
                continue;
            };
            count += 1;
            limits::SIGNATURES.check(count).map_err(|limit| Finding::past(limit, &quote(path)))?;
            let damaged = || {
                let message = "the signature is refused: it is damaged, or is not about an image";
                Finding::new(Code::SignatureInvalid, message).in_file(path)
            };
            self.add_simple(Simple::downloaded(document.root(), path, trust).ok_or_else(damaged)?);
        }
        Ok((count > 0).then(|| others.join("\n").into_bytes()))
    }

    pub fn all_simple(&self) -> impl Iterator<Item = &Simple<'p>> {
        self.simple.values().flatten()
    }

    pub fn simple(&self, digest: &Digest) -> &[Simple<'p>] {
        self.simple.get(digest).map_or(&[], Vec::as_slice)
    }

    pub fn envelopes(&self, digest: &Digest) -> impl Iterator<Item = &Found<'p>> {
        self.envelopes.get(digest).into_iter().flatten().map(|found| &**found)
    }

    pub fn unsigned(&self, digest: &Digest) -> impl Iterator<Item = &Unsigned> {
        self.unsigned.get(digest).into_iter().flatten().map(|unsigned| &**unsigned)
    }

    pub fn has_signed(&self) -> bool {
        !self.simple.is_empty() || !self.envelopes.is_empty()
    }
}

/// The attempts of the attestations about a manifest. A signature of plain bytes may be about any file.
pub fn attempts_of(files: &[&Found<'_>], digest: &Digest, context: &Context) -> Vec<Attempt> {
    let message = Message { digests: std::slice::from_ref(digest), has_bytes: false };
    let mut attempts = Vec::new();
    for found in files.iter().filter(|found| found.file.subject_digests().any(|subject| subject == digest)) {
        attempts.extend(Checking::start(&[found]).finish(message, context));
    }
    attempts.retain(|attempt| !matches!(attempt.result, Err(SignatureError::NoSuchSubject)));
    attempts
}

fn json_of(bytes: &[u8]) -> Checked<Document> {
    Document::parse("", bytes.to_vec(), Quoting::Never, Code::ContainerInvalid)
}

impl Keyless {
    fn around<'p>(self, mut signed: Value, trust: &'p TrustPolicy) -> SignatureFile<'p> {
        if let Value::Object(members) = &mut signed {
            members.extend([("cert".into(), self.certificate.into()), ("rekorBundle".into(), self.log_entry)]);
        }
        SignatureFile::parse(signed.to_string().as_bytes(), trust)
    }
}

impl<'p> Simple<'p> {
    /// Nothing, unless the payload is cosign's claim about an image. The same key may sign any other JSON.
    fn new(
        payload: Vec<u8>,
        signature: &str,
        keyless: Option<Keyless>,
        (path, source): (String, Source),
        trust: &'p TrustPolicy,
    ) -> Option<Self> {
        let document = json_of(&payload).ok()?;
        let at = |keys: &[&str]| keys.iter().try_fold(document.root(), |node, key| parse::field(node, key).ok())?.str();
        if at(&["critical", "type"])? != "cosign container image signature" {
            return None;
        }
        let digest = parse::digest(at(&["critical", "image", "docker-manifest-digest"])?)?;
        let reference = at(&["critical", "identity", "docker-reference"]).filter(|it| !it.is_empty()).map(identifier);
        let signed = json!({"base64Signature": signature});
        let of = |file| Found { path: path.clone(), source, file };
        let bare = of(SignatureFile::parse(signed.to_string().as_bytes(), trust));
        let (found, by_key) = match keyless {
            Some(keyless) => (of(keyless.around(signed, trust)), Some(bare)),
            None => (bare, None),
        };
        Some(Self { digest, reference, payload, found, by_key, attempts: OnceLock::new() })
    }

    /// cosign prints a certificate as Go holds it, with its DER under `Raw`.
    fn downloaded(line: Node<'_>, path: &str, trust: &'p TrustPolicy) -> Option<Self> {
        let keyless = line.at("Cert.Raw").str().map(|der| {
            let lines: Vec<_> = der.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
            let pem = format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"));
            Keyless { certificate: BASE64_STANDARD.encode(pem), log_entry: line.get("Bundle").to_value() }
        });
        let payload = text::base64(line.get("Payload").str()?.as_bytes())?;
        Self::new(payload, line.get("Base64Signature").str()?, keyless, (path.to_owned(), Source::Caller), trust)
    }

    pub fn attempts(&self, context: &Context) -> &[Attempt] {
        self.attempts.get_or_init(|| {
            let verify = |found| signatures::verify(&[found], &self.payload, context);
            let by_key = self.by_key.iter().flat_map(verify).filter(|attempt| attempt.result.is_ok());
            by_key.chain(verify(&self.found)).collect()
        })
    }
}
