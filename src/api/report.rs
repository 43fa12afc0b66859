//! A verdict, and what it rests on.

use std::io::{self, Write};

use super::Artifact;
use crate::model::{self, Item, Plan, SignatureCheck, Totals};
use crate::render::{self, Streams, Style, json};
use crate::util::time::Time;

/// The verdict on some evidence. Only a verification can make one.
#[derive(Debug)]
#[must_use]
pub struct Report {
    pub(crate) item: Item,
    pub(crate) style: Style,
}

/// A form in which a report can be written. These are the values of `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal, without colour.
    Text,
    /// For programs.
    Json,
    /// For code scanning.
    Sarif,
    /// For test dashboards.
    Junit,
    /// For a job summary or a comment.
    Markdown,
    /// One page without scripts or requests.
    Html,
    /// Annotations for GitHub Actions.
    Github,
    /// GitLab's code quality report.
    Gitlab,
    /// An in-toto statement with SLSA's verification summary. Its subjects are the files whose SHA-256 is known.
    Vsa,
}

impl Report {
    pub(super) fn new(item: Item, now: Time, is_summary: bool) -> Self {
        Self { item, style: Style { now, summary: is_summary, ..Style::default() } }
    }

    /// Whether the evidence passed.
    pub fn ok(&self) -> bool {
        self.item.report.ok()
    }

    /// The codes of the errors, sorted, each once.
    pub fn codes(&self) -> Vec<String> {
        self.item.report.codes()
    }

    /// The codes of the warnings, sorted, each once.
    pub fn warnings(&self) -> Vec<String> {
        self.item.report.warnings()
    }

    /// The errors, then the warnings.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.item.report.findings().iter().map(Finding)
    }

    /// The hash that a later verification of the same evidence repeats, unless the manifest could not be read.
    pub fn replay_hash(&self) -> Option<String> {
        self.item.report.replay_hash.as_ref().map(|hash| hash.hex())
    }

    /// The files that were listed, or the reports and downloads that were found.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.item.report.entries.iter().map(Entry)
    }

    /// Each download that was judged, with its own result. Other reports have none.
    pub fn artifacts(&self) -> impl Iterator<Item = Artifact<'_>> {
        self.item.report.artifacts.iter().map(Artifact)
    }

    /// The lists, signatures and keys among the downloads, which need no chain.
    pub fn exempt(&self) -> impl Iterator<Item = &str> {
        self.item.report.passed_over.exempt.iter().map(|file| file.path.as_str())
    }

    /// The downloads that were ignored, and so neither admitted nor refused.
    pub fn ignored(&self) -> impl Iterator<Item = &str> {
        self.item.report.passed_over.ignored.iter().map(String::as_str)
    }

    /// The trusted people who signed. There are none unless a signature was required and verified, for every download.
    pub fn signers(&self) -> impl Iterator<Item = Signer<'_>> {
        let signers = match &self.item.report.signature {
            SignatureCheck::Verified { signers } => signers.as_slice(),
            SignatureCheck::NotChecked | SignatureCheck::Failed => &[],
        };
        signers.iter().map(Signer)
    }

    /// The gates of the policy, each with its limit and the value that was found.
    pub fn gates(&self) -> impl Iterator<Item = Gate<'_>> {
        self.item.report.review.gates.iter().map(Gate)
    }

    /// A sentence for each check that was made.
    pub fn checked(&self) -> Vec<String> {
        self.item.report.checks().checked().into_iter().map(Into::into).collect()
    }

    /// A sentence for each thing that a pass does not show.
    pub fn not_checked(&self) -> Vec<String> {
        self.item.report.checks().not_checked().into_iter().map(Into::into).collect()
    }

    /// Writes what the command prints with this `--format`. Text and JUnit always have the totals of the reports.
    pub fn render(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        let name = match format {
            Format::Text => return render::text::write(&mut out, &self.item.report, None, self.style, false),
            Format::Json => "json",
            Format::Sarif => "sarif",
            Format::Junit => "junit",
            Format::Markdown => "markdown",
            Format::Html => "html",
            Format::Github => "github",
            Format::Gitlab => "gitlab",
            Format::Vsa => "vsa",
        };
        let mut renderer = render::start(name, self.style).ok_or(io::ErrorKind::Unsupported)?;
        let (mut streams, mut totals) = (Streams { out: &mut out, err: &mut io::sink() }, Totals::single());
        totals.count(&self.item);
        renderer.open(&mut streams, &Plan::single())?;
        renderer.item(&mut streams, &self.item)?;
        renderer.close(&mut streams, &totals)
    }

    /// The document that the command prints with `--json`.
    pub fn to_json(&self) -> String {
        #[expect(
            clippy::expect_used,
            reason = "every key of a report is a string, and writing to a string cannot fail"
        )]
        serde_json::to_string_pretty(&json::ItemJson(&self.item)).expect("a report is JSON")
    }
}

/// One thing that is wrong.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a>(&'a model::Finding);

impl<'a> Finding<'a> {
    /// The code, without a suffix.
    pub fn code(self) -> &'a str {
        self.0.code.name()
    }

    /// Whether it rejects the target; otherwise it is a warning.
    pub fn is_error(self) -> bool {
        self.0.is_error()
    }

    /// What was expected and what was found. The wording may change between releases.
    pub fn message(self) -> &'a str {
        &self.0.message
    }

    /// The file, from the bundle's root.
    pub fn path(self) -> Option<&'a str> {
        self.0.place.path.as_deref()
    }

    /// The line in that file, from 1.
    pub fn line(self) -> Option<usize> {
        self.0.place.line
    }
}

/// One file of the evidence.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a>(&'a model::Entry);

impl<'a> Entry<'a> {
    /// Its id in the manifest, or its path in a format without ids.
    pub fn id(self) -> &'a str {
        &self.0.id
    }

    /// The file, from the root of the evidence.
    pub fn path(self) -> &'a str {
        &self.0.path
    }

    /// What it was read as, such as `junit`, `sarif` or `file`.
    pub fn kind(self) -> &'a str {
        &self.0.kind
    }

    /// What its content says, such as `pass`, `warn`, `blocked` or `fail`. Only [`Report::ok`] gives a verdict.
    pub fn status(self) -> &'static str {
        self.0.status.name()
    }

    /// The SHA-256 of the bytes that were read, in hex, if that was computed.
    pub fn sha256(self) -> Option<String> {
        self.0.sha256.as_ref().map(|digest| digest.hex())
    }
}

/// Someone whom the caller trusts, and who signed.
#[derive(Clone, Copy, Debug)]
pub struct Signer<'a>(pub(super) &'a model::SignerInfo);

impl<'a> Signer<'a> {
    /// How they signed, such as `ssh`, `openpgp` or `sigstore`.
    pub fn scheme(self) -> &'static str {
        self.0.scheme
    }

    /// The id of their key, or the identity in their certificate.
    pub fn id(self) -> &'a str {
        &self.0.id
    }

    /// The name that the key or the policy gives them.
    pub fn name(self) -> Option<&'a str> {
        self.0.name.as_deref()
    }

    /// When they signed, if the scheme says. Only Sigstore's time is vouched for by anyone but the signer.
    pub fn signed_at(self) -> Option<std::time::SystemTime> {
        self.0.signed_at.map(Into::into)
    }
}

/// One limit of the policy on what the reports say.
#[derive(Clone, Copy, Debug)]
pub struct Gate<'a>(pub(super) &'a model::review::Gate);

impl<'a> Gate<'a> {
    /// Its key in the policy, such as `tests.max-lost`, or `rule.NAME`.
    pub fn rule(self) -> &'a str {
        &self.0.rule
    }

    /// Whether the reports meet it.
    pub fn ok(self) -> bool {
        self.0.ok
    }

    /// The limit, unless that is a list of names.
    pub fn limit(self) -> Option<f64> {
        self.0.limit.as_f64()
    }

    /// The figure that the reports gave, unless they are missing.
    pub fn value(self) -> Option<f64> {
        self.0.value.as_f64()
    }

    /// For a `[[rule]]`, how many items have passed its `where`. Its value is the number of items in breach.
    pub fn judged(self) -> Option<usize> {
        self.0.judged
    }
}
