//! The record of one download: what it is, who vouches for it, and whether it is admitted.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::review::{Gate, Overview};
use super::sanitize::Sanitize;
use super::{Code, Finding, SignerInfo, Table};
use crate::util::digest::Digest;
use crate::util::text::count;
use crate::util::time;

/// The text output shows this many chains, and this many files of each. The record has them all.
const MAX_SHOWN: usize = 20;
/// cosign 3 writes a plain signature as a statement of this type.
const COSIGN_SIGNATURE: &str = "https://sigstore.dev/cosign/sign/v1";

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

/// The files that lie among the downloads, and of which no chain was asked.
#[derive(Debug, Default)]
pub struct PassedOver {
    pub exempt: Vec<Exempt>,
    pub ignored: Vec<String>,
    /// How many are in the scopes that the caller did not choose.
    pub left_out: usize,
}

/// A list, a signature or a key.
#[derive(Debug, serde::Serialize)]
pub struct Exempt {
    pub path: String,
    #[serde(rename = "as")]
    pub role: &'static str,
    pub sha256: Option<Digest>,
    pub bytes: Option<u64>,
}

impl Link {
    /// Whether the signer only made a statement about the file, and did not sign the file as such.
    pub fn is_attestation(&self) -> bool {
        self.predicate_type.as_ref().is_some_and(|name| name != COSIGN_SIGNATURE)
    }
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
            "totals": self.totals(),
            "gates": self.gates,
        });
        if let (Some(image), Value::Object(members)) = (&self.image, &mut row) {
            members.insert("image".into(), json!(image));
        }
        row
    }

    fn totals(&self) -> Value {
        let Overview { tests, findings, components, coverage: _ } = &self.overview;
        let all =
            [("tests", json!(tests.now)), ("findings", json!(findings.now)), ("components", json!(components.now))];
        all.into_iter().filter(|(_, totals)| !totals.is_null()).collect()
    }
}

/// The settled findings of a run, by the downloads that they are about.
#[derive(Default)]
pub struct Blame<'a> {
    by_number: HashMap<u32, &'a Finding>,
    /// Those that were made once all files had been read, as by a rule on a file's content.
    by_path: HashMap<&'a str, Vec<&'a Finding>>,
    /// A check that was asked for and not made, or a breach whose file is not known, leaves no file admitted.
    of_every_file: Vec<&'a Finding>,
    /// The errors that fail the run and no file, such as that on a file which is missing.
    pub of_run: Vec<&'a Finding>,
}

impl<'a> Blame<'a> {
    pub fn new(artifacts: &'a [Artifact], findings: &'a [Finding]) -> Self {
        let by_path = artifacts.iter().map(|artifact| (artifact.path.as_str(), Vec::new())).collect();
        let mut blame = Self { by_path, ..Self::default() };
        for finding in findings {
            let path = finding.entry.as_deref().or(finding.place.path.as_deref());
            if let Some(number) = finding.number {
                blame.by_number.insert(number, finding);
            } else if let Some(own) = path.and_then(|path| blame.by_path.get_mut(path)) {
                own.push(finding);
            } else if finding.is_error() {
                let is_of_every_file =
                    finding.code == Code::OptionNotApplicable || (finding.code == Code::PolicyRule && path.is_none());
                let list = if is_of_every_file && !artifacts.is_empty() {
                    &mut blame.of_every_file
                } else {
                    &mut blame.of_run
                };
                list.push(finding);
            }
        }
        blame
    }

    /// Its errors and warnings, apart from those that were only counted.
    pub fn of(&self, artifact: &Artifact) -> impl Iterator<Item = &'a Finding> {
        let numbered = artifact.findings.iter().filter_map(|(number, _)| self.by_number.get(number));
        numbered
            .chain(self.by_path.get(artifact.path.as_str()).into_iter().flatten())
            .chain(&self.of_every_file)
            .copied()
    }

    /// A finding that was only counted, past the budget, is an error.
    fn codes_of(&self, artifact: &Artifact) -> BTreeSet<&'static str> {
        let counted = artifact.findings.iter().filter(|(number, _)| !self.by_number.contains_key(number));
        let listed = self.of(artifact).filter(|finding| finding.is_error()).map(|finding| finding.code);
        counted.map(|(_, code)| *code).chain(listed).map(Code::name).collect()
    }
}

/// Gives each row the codes of its errors.
pub(super) fn conclude(artifacts: &mut [Artifact], findings: &[Finding]) {
    let blame = Blame::new(artifacts, findings);
    let all: Vec<_> = artifacts.iter().map(|artifact| blame.codes_of(artifact)).collect();
    for (artifact, codes) in artifacts.iter_mut().zip(all) {
        artifact.codes = codes;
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
        for link @ Link { list, pinned_by, signature, predicate_type, signer } in *chain {
            for list in list.iter().chain(pinned_by) {
                row("list", Some(list.clone()));
            }
            let Some((signature, signer)) = signature.as_ref().zip(signer.as_ref()) else { continue };
            let signed_at = signer.signed_at.map(|at| format!(", {}", time::format(at))).unwrap_or_default();
            let step = if link.is_attestation() { "attestation" } else { "signature" };
            row(step, Some(format!("{signature} ({}{signed_at})", signer.scheme)));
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

impl Sanitize for PassedOver {
    fn sanitize(&mut self) {
        let Self { exempt, ignored, left_out: _ } = self;
        for Exempt { path, role: _, sha256: _, bytes: _ } in exempt {
            path.sanitize();
        }
        ignored.sanitize();
    }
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
