//! `attestation`: in-toto statements, bare, in DSSE, in a Sigstore bundle, or one on each line.

pub mod subjects;

use super::{Context, Inspection, Invalid, Kind, invalid};
use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding, Place, Status, quote};
use crate::read::content::Content;
use crate::read::scan;
use crate::source::ReadError;
use crate::util::digest::{Algorithm, Digest};
use crate::util::{limits, text};

pub const KIND: Kind = Kind {
    name: "attestation",
    markers: &[&["_type=in-toto.io/Statement"], &["payloadType=in-toto"], &["dsseEnvelope"]],
    read,
    ..super::file::KIND
};

/// An artifact that a statement is about.
pub struct Subject {
    pub name: String,
    /// Those of the algorithms that we know.
    pub digests: Vec<Digest>,
}

fn read(content: &mut Content<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
    let bytes = content.whole()?;
    let bytes = text::to_utf8(&bytes);
    let lines = bytes.split(|byte| *byte == b'\n').zip(1..).filter(|(line, _)| !line.trim_ascii().is_empty());
    let one_per_line = lines
        .clone()
        .next()
        .is_some_and(|(first, _)| first.trim_ascii().ends_with(b"}") && parse(context, first).is_ok());
    let documents: Vec<_> = if one_per_line {
        limits::ENTRIES.check(lines.clone().count())?;
        lines.collect()
    } else {
        vec![(&*bytes, 1)]
    };
    let mut reading = Inspection::of(Status::Pass, Vec::new());
    for (text, first_line) in &documents {
        let known = reading.findings.len();
        if let Err(finding) = parse(context, text).and_then(|document| envelope(&document, context, &mut reading)) {
            reading.findings.push(*finding);
            reading.status = None;
        }
        for finding in reading.findings.iter_mut().skip(known) {
            finding.place.line = finding.place.line.map(|line| line + first_line - 1);
        }
    }
    reading.counts = vec![("statements", documents.len() as u64), ("subjects", reading.subjects.len() as u64)];
    Ok(reading)
}

fn parse(context: &Context<'_>, text: &[u8]) -> Result<Document, Invalid> {
    Document::parse(context.path, text.to_vec(), Quoting::Never, Code::EntryContentInvalid)
}

fn envelope(document: &Document, context: &Context<'_>, reading: &mut Inspection) -> Result<(), Invalid> {
    reading.findings.extend(scan::in_evidence(document));
    let root = document.root();
    let envelope = Some(root.get("dsseEnvelope")).filter(|node| node.exists()).unwrap_or(root);
    let payload = envelope.get("payload");
    if !payload.exists() {
        return statement(root, context, reading);
    }
    if root.get("_type").exists()
        || !envelope.get("payloadType").str().is_some_and(|name| name.starts_with("application/vnd.in-toto"))
    {
        return Err(invalid(envelope, "a DSSE envelope of the type application/vnd.in-toto+json"));
    }
    let decoded =
        payload.str().and_then(|payload| text::base64(payload.as_bytes())).ok_or_else(|| invalid(payload, "base64"))?;
    let known = reading.findings.len();
    let result = parse(context, &decoded).and_then(|inner| {
        reading.findings.extend(scan::in_evidence(&inner));
        statement(inner.root(), context, reading)
    });
    // A place in the decoded payload is no place in the file.
    reading.findings.iter_mut().skip(known).for_each(|finding| finding.place = payload.place());
    result.map_err(|finding| finding.at(payload.place()).into())
}

fn statement(statement: Node<'_>, context: &Context<'_>, reading: &mut Inspection) -> Result<(), Invalid> {
    if !statement.get("_type").str().is_some_and(|name| name.starts_with("https://in-toto.io/Statement/")) {
        return Err(invalid(statement, "an in-toto statement, with its `_type`"));
    }
    let (subjects, predicate_type) = (statement.get("subject"), statement.get("predicateType"));
    if subjects.items().len() == 0 {
        return Err(invalid(subjects, "a list of one or more subjects"));
    }
    for node in subjects.items() {
        reading.subjects.push(subject(node)?);
    }
    let predicate_type = predicate_type.str().ok_or_else(|| invalid(predicate_type, "a `predicateType`"))?;
    if let Some(commit) = context.commit.filter(|_| predicate_type.starts_with("https://slsa.dev/provenance/")) {
        reading.findings.extend(built_from(statement.get("predicate"), commit));
    }
    Ok(())
}

fn subject(subject: Node<'_>) -> Result<Subject, Invalid> {
    let set = subject.get("digest");
    if set.members().len() == 0 {
        return Err(invalid(subject, "a subject with a digest"));
    }
    let known = set.members().filter_map(|(name, hex)| Some((Algorithm::named(name)?, hex)));
    let digests = known.map(|(algorithm, hex)| {
        hex.str().and_then(|hex| Digest::parse(algorithm, hex)).ok_or_else(|| invalid(hex, "a digest in hex"))
    });
    Ok(Subject {
        name: subject.get("name").str().unwrap_or_default().to_owned(),
        digests: digests.collect::<Result<_, _>>()?,
    })
}

/// SLSA 1 lists sources as resolved dependencies; 0.2 and 0.1 as the config source and as materials.
fn built_from<'a>(predicate: Node<'a>, commit: &str) -> Option<Finding> {
    let lists =
        ["buildDefinition.resolvedDependencies", "materials"].into_iter().flat_map(|keys| predicate.at(keys).items());
    let single = [
        "invocation.configSource",
        "buildDefinition.externalParameters.source",
        "buildDefinition.externalParameters.configSource",
    ];
    let commits_of = |sources: Vec<Node<'a>>| -> Vec<_> {
        let digests =
            sources.into_iter().flat_map(|source| ["digest.gitCommit", "digest.sha1"].map(|keys| source.at(keys)));
        digests.filter(|node| node.exists()).collect()
    };
    // Where the source is named outright, a dependency at the right commit does not make up for it.
    let named = commits_of(single.map(|keys| predicate.at(keys)).into());
    let commits = if named.is_empty() { commits_of(lists.collect()) } else { named };
    if commits.iter().any(|node| node.str().is_some_and(|id| id.eq_ignore_ascii_case(commit))) {
        return None;
    }
    let (place, found): (Place, _) =
        commits.first().map_or_else(|| (predicate.place(), "none"), |other| (other.place(), "another"));
    Some(
        Finding::new(
            Code::SourceCommitMismatch,
            format!("expected provenance for the manifest's commit {}, found {found}", quote(commit)),
        )
        .at(place),
    )
}
