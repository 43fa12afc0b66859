//! The record of one download: what it is, who vouches for it, and whether it is admitted.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use super::review::{Gate, Overview};
use super::sanitize::Sanitize;
use super::{Code, Finding, SignerInfo, Table};
use crate::util::digest::Digest;
use crate::util::text::count;
use crate::util::time;

/// A table for people shows this many chains, and this many files of each. JSON has them all.
const MAX_SHOWN: usize = 20;

#[derive(Debug, Default)]
pub struct Artifact {
    pub path: String,
    pub sha256: Option<Digest>,
    pub bytes: Option<u64>,
    pub scope: Option<String>,
    /// Empty unless it is covered.
    pub chain: Vec<Link>,
    /// Whether it would be covered at another time, which a waiver may excuse.
    pub has_only_expired: bool,
    pub image: Option<Image>,
    /// The types of what trusted signers attest about it.
    pub attested: BTreeSet<String>,
    /// The totals of the reports in that.
    pub overview: Overview,
    pub gates: Vec<Gate>,
    /// Its findings, by their numbers. One finding may be about many files, as that on a list's signature is.
    pub findings: Vec<(u32, Code)>,
    /// Those of its errors, once the verdict is settled.
    pub codes: BTreeSet<&'static str>,
}

/// One way from a file to a signer. Under `--allow-unsigned` it ends before that.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Link {
    pub list: Option<String>,
    /// The further lists, each of which has the digest of the one before. The signature is that of the last.
    pub pinned_by: Vec<String>,
    pub signature: Option<String>,
    /// The type of the signature, if it is an attestation.
    pub predicate_type: Option<String>,
    pub signer: Option<SignerInfo>,
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Image {
    /// As `sha256:HEX`.
    pub digest: String,
    /// Each as `os/arch`.
    pub platforms: Vec<String>,
    /// As it was signed.
    pub reference: Option<String>,
}

impl Artifact {
    pub fn ok(&self) -> bool {
        self.codes.is_empty() && (self.has_only_expired || !self.chain.is_empty())
    }

    pub fn to_json(&self) -> Value {
        let link = |Link { list, pinned_by, signature, predicate_type, signer }: &Link| {
            let signer = signer.as_ref().map(SignerInfo::to_json);
            json!({"list": list, "pinnedBy": pinned_by, "signature": signature, "predicateType": predicate_type, "signer": signer})
        };
        let mut row = json!({
            "path": self.path,
            "sha256": self.sha256,
            "bytes": self.bytes,
            "scope": self.scope,
            "ok": self.ok(),
            "codes": self.codes,
            "chain": self.chain.iter().map(link).collect::<Value>(),
            "attested": self.attested,
            "gates": self.gates,
        });
        if let (Some(image), Value::Object(members)) = (&self.image, &mut row) {
            members.insert("image".into(), json!(image));
        }
        row
    }
}

/// Gives each row the codes of its errors. A finding that was only counted, past the budget, is an error.
pub(super) fn conclude(artifacts: &mut [Artifact], findings: &[Finding]) {
    let warnings: HashSet<_> =
        findings.iter().filter(|finding| !finding.is_error()).filter_map(|finding| finding.number).collect();
    for artifact in artifacts {
        let errors = artifact.findings.iter().filter(|(number, _)| !warnings.contains(number));
        artifact.codes = errors.map(|(_, code)| code.name()).collect();
    }
}

/// Files that have the same chain share its rows.
pub fn chain_table(artifacts: &[Artifact]) -> Table {
    let (mut groups, mut numbers) = (Vec::<(&[Link], Vec<&Artifact>)>::new(), HashMap::new());
    for artifact in artifacts.iter().filter(|artifact| artifact.ok()) {
        let number = *numbers.entry(&artifact.chain).or_insert(groups.len());
        match groups.get_mut(number) {
            Some((_, files)) => files.push(artifact),
            None => groups.push((&artifact.chain, vec![artifact])),
        }
    }
    let mut rows = Vec::new();
    let mut row = |step: &str, what: Option<String>| rows.extend(what.map(|what| vec![step.to_owned(), what]));
    let more = |all: usize, noun| (all > MAX_SHOWN).then(|| format!("and {}", count(all - MAX_SHOWN, noun)));
    for (chain, files) in groups.iter().take(MAX_SHOWN) {
        for artifact in files.iter().take(MAX_SHOWN) {
            row("file", Some(artifact.path.clone()));
        }
        row("", more(files.len(), "more file"));
        for Link { list, pinned_by, signature, predicate_type, signer } in *chain {
            for list in list.iter().chain(pinned_by) {
                row("list", Some(list.clone()));
            }
            let Some((signature, signer)) = signature.as_ref().zip(signer.as_ref()) else { continue };
            let signed_at = signer.signed_at.map(|at| format!(", {}", time::format(at))).unwrap_or_default();
            row("signature", Some(format!("{signature} ({}{signed_at})", signer.scheme)));
            row("type", predicate_type.clone());
            row("signer", Some(signer.to_string()));
            row("repository", signer.repository.clone());
            row("ref", signer.git_ref.clone());
            row("commit", signer.commit.clone());
        }
    }
    row("", more(groups.len(), "more chain"));
    Table { title: "Chain", header: &["step", "what"], rows }
}

impl Sanitize for Artifact {
    fn sanitize(&mut self) {
        let Self {
            path,
            scope,
            chain,
            image,
            attested,
            overview,
            gates,
            sha256: _,
            bytes: _,
            has_only_expired: _,
            findings: _,
            codes: _,
        } = self;
        path.sanitize();
        scope.sanitize();
        for Link { list, pinned_by, signature, predicate_type, signer } in chain {
            pinned_by.sanitize();
            for text in [list, signature, predicate_type] {
                text.sanitize();
            }
            signer.sanitize();
        }
        if let Some(Image { digest, platforms, reference }) = image {
            digest.sanitize();
            platforms.sanitize();
            reference.sanitize();
        }
        *attested = attested
            .iter()
            .map(|name| super::identifier(name))
            .map(|mut name| {
                name.sanitize();
                name
            })
            .collect();
        for (name, _) in &mut overview.coverage {
            name.sanitize();
        }
        gates.sanitize();
    }
}
