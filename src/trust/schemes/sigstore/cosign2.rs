//! The bundle of cosign 2. It has the parts of a Sigstore bundle of version 0.1 under other names, and is checked as one.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{bundle, certificate_pem, claim_of_pem, pem_text};
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, quote};
use crate::trust::schemes::{armour, pem};
use crate::trust::signature::Signature;
use crate::trust::{SignatureError, dsse};
use crate::util::text;

const WITHOUT_TIME: &str = "it is in cosign's older form, and has no log entry that says when its certificate was used. \
                            Get a Sigstore bundle, or use cosign, which asks the log";

/// The kinds of log entry that sigstore-verify can tie to a signature.
const KINDS: [(&str, &str); 3] = [("hashedrekord", "0.0.1"), ("dsse", "0.0.1"), ("intoto", "0.0.2")];

enum Signed<'a> {
    Bytes(Vec<u8>),
    Envelope(Node<'a>),
}

fn damaged() -> SignatureError {
    SignatureError::damaged("the cosign bundle")
}

pub fn parse(item: Node<'_>) -> Result<Vec<Signature>, SignatureError> {
    let (signature, envelope) = (item.get("base64Signature"), item.get("dsseEnvelope"));
    if envelope.exists() {
        return if signature.exists() { Err(damaged()) } else { read(item, Signed::Envelope(envelope)) };
    }
    let bytes = decode(signature)?;
    // `cosign attest-blob` puts the whole envelope where the signature would be.
    match document(bytes.clone()) {
        Ok(envelope) if envelope.root().is_object() => read(item, Signed::Envelope(envelope.root())),
        _ => read(item, Signed::Bytes(bytes)),
    }
}

fn read(item: Node<'_>, signed: Signed<'_>) -> Result<Vec<Signature>, SignatureError> {
    let (certificate, logged) = (certificate(item.get("cert"))?, item.get("rekorBundle"));
    let mut why = WITHOUT_TIME.to_owned();
    if logged.is_set() {
        let body = document(decode(logged.at("Payload.body"))?)?;
        let body = body.root();
        let (kind, version) = body.get("kind").str().zip(body.get("apiVersion").str()).ok_or_else(damaged)?;
        if KINDS.contains(&(kind, version)) {
            let reshaped = reshape(&signed, certificate.as_deref(), logged, body)?;
            return Ok(vec![bundle::of_value(reshaped)?]);
        }
        let kind = quote(&format!("{kind} {version}"));
        why = format!("its log entry is of the kind {kind}, which we cannot tie to a signature. Check it with cosign");
    }
    // Only a certificate needs a signed time.
    match (certificate, signed) {
        (Some(certificate), _) => {
            let unusable = Signature::unusable(SignatureError::Unsupported(why));
            Ok(vec![Signature { claim: claim_of_pem(&certificate), ..unusable }])
        }
        (None, Signed::Envelope(envelope)) => dsse::parse(envelope, "pem"),
        (None, Signed::Bytes(bytes)) if pem::is_bare_signature(&bytes) => {
            Ok(vec![Signature::detached(pem::CLAIM.into(), pem::BareSignature(bytes))])
        }
        (None, Signed::Bytes(_)) => Err(damaged()),
    }
}

/// The certificate as PEM. Where a key has signed, cosign may put that key here, which says nothing.
fn certificate(cert: Node<'_>) -> Result<Option<String>, SignatureError> {
    if !cert.is_set() {
        return Ok(None);
    }
    let text = cert.str().ok_or_else(damaged)?.trim();
    if text.is_empty() || pem_text(text).starts_with("-----BEGIN PUBLIC KEY-----") {
        return Ok(None);
    }
    certificate_pem(text).map(Some).ok_or_else(damaged)
}

fn reshape(
    signed: &Signed<'_>,
    certificate: Option<&str>,
    logged: Node<'_>,
    body: Node<'_>,
) -> Result<Value, SignatureError> {
    let number = |keys| logged.at(keys).int().map(|number| number.to_string()).ok_or_else(damaged);
    let entry = json!({
        "logIndex": number("Payload.logIndex")?,
        "logId": {"keyId": hex_as_base64(logged.at("Payload.logID"))?},
        "kindVersion": {"kind": body.get("kind").str(), "version": body.get("apiVersion").str()},
        "integratedTime": number("Payload.integratedTime")?,
        "inclusionPromise": {"signedEntryTimestamp": logged.get("SignedEntryTimestamp").str()},
        "canonicalizedBody": logged.at("Payload.body").str(),
    });
    let material = match certificate {
        Some(pem) => {
            let der = armour::blocks(pem).0.into_iter().next().and_then(|block| block.bytes).ok_or_else(damaged)?;
            let certificates = json!([{"rawBytes": BASE64_STANDARD.encode(der)}]);
            json!({"x509CertificateChain": {"certificates": certificates}, "tlogEntries": [entry]})
        }
        None => json!({"publicKey": {"hint": ""}, "tlogEntries": [entry]}),
    };
    let (name, content) = match signed {
        Signed::Envelope(envelope) => ("dsseEnvelope", envelope.to_value()),
        Signed::Bytes(signature) => {
            // Only the log entry says which digest was signed. That is then held against the file.
            let digest = json!({"algorithm": "SHA2_256", "digest": hex_as_base64(body.at("spec.data.hash.value"))?});
            ("messageSignature", json!({"messageDigest": digest, "signature": BASE64_STANDARD.encode(signature)}))
        }
    };
    let media_type = "application/vnd.dev.sigstore.bundle+json;version=0.1";
    Ok(json!({"mediaType": media_type, "verificationMaterial": material, name: content}))
}

fn decode(base64: Node<'_>) -> Result<Vec<u8>, SignatureError> {
    base64.str().and_then(|base64| text::base64(base64.as_bytes())).ok_or_else(damaged)
}

fn document(bytes: Vec<u8>) -> Result<Document, SignatureError> {
    Document::parse("", bytes, Quoting::Never, Code::SignatureInvalid).map_err(|_| damaged())
}

fn hex_as_base64(hex: Node<'_>) -> Result<String, SignatureError> {
    let bytes = hex.str().and_then(|hex| base16ct::mixed::decode_vec(hex).ok()).ok_or_else(damaged)?;
    Ok(BASE64_STANDARD.encode(bytes))
}
