//! An elizaOS bundle, built from the folders that its producers wrote.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use chrono::SecondsFormat;
use serde_json::{Value, json};

use super::Pack;
use crate::commands::verified_files::VerifiedFiles;
use crate::formats::elizaos::documents::{MANIFEST, META, canonical_bytes};
use crate::json::{self, Document, Quoting, Schema};
use crate::model::{Code, Finding, Findings, Refusal, Rejection, Table, Verdict, quote};
use crate::options::Options;
use crate::read::{Content, Reader, locations_warn, paths, secrets_in_json};
use crate::source::{Body, Kind, Memory, ReadError, Root, SafePath, Target, folders_above};
use crate::util::digest::{Algorithm, Digest, Hasher};
use crate::util::text::{count, nfc};
use crate::util::time::Time;

const SKIPPED: [&str; 3] = ["node_modules", ".git", ".turbo"];

pub struct Silo {
    pub name: String,
    pub lane: Option<String>,
    /// Absent if its folder is.
    pub root: Option<Root>,
}

pub struct TestRun {
    pub tier: String,
    pub commit: String,
    pub branch: String,
    pub runner: String,
}

/// A file of a silo, and where it goes in the bundle.
struct Artifact<'a> {
    silo: &'a Silo,
    root: &'a Root,
    in_silo: SafePath,
    in_bundle: SafePath,
    kind: &'static str,
    sha256: Digest,
    size: u64,
}

/// Puts the bundle together in memory, and verifies it like any other, so that every flag and requirement applies.
pub fn pack(silos: &[Silo], run: &TestRun, options: Options<'_>) -> Result<(Pack, Verdict), Refusal> {
    let (mut artifacts, mut findings, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for silo in silos {
        let (status, found) = match &silo.root {
            Some(root) => ("ingested", ingest(silo, root, &options.reader, &mut findings)),
            None => ("absent", Vec::new()),
        };
        rows.push(vec![silo.name.clone(), status.to_owned(), found.len().to_string()]);
        artifacts.extend(found);
    }
    artifacts.sort_by_cached_key(|artifact| elizaos_order(&artifact.in_bundle));
    findings.extend(clashes(&artifacts));
    if artifacts.is_empty() && findings.is_empty() {
        findings.push(Finding::new(Code::EntryMissing, "no silo holds a file").help("Check the folders of --silo."));
    }
    if !findings.is_empty() {
        return Err(findings.into());
    }

    let commit = run.commit.get(..7).unwrap_or(&run.commit);
    let run_id = format!("{}-{commit}-{}", options.now.format("%Y%m%d-%H%M%S"), run.tier);
    let bundle = assemble(&artifacts, &run_id, run, options.now)?;
    let (mut files, mut verdict) =
        VerifiedFiles::of(&bundle, options, |evidence| place_in_silos(&mut evidence.findings, &artifacts))?;
    files.sort_by_key(|file| (![MANIFEST, META].contains(&file.path.as_str()), elizaos_order(&file.path)));
    verdict.outcome_mut().tables.push(Table { title: "Silos", header: &["silo", "status", "files"], rows });
    Ok((Pack(files), verdict.titled(format!("packed {run_id} (elizaos, {})", count(artifacts.len(), "artifact")))))
}

/// elizaOS sorts as JavaScript does, by UTF-16 code units.
fn elizaos_order(path: &SafePath) -> Vec<u16> {
    path.as_str().encode_utf16().collect()
}

fn assemble(artifacts: &[Artifact<'_>], run_id: &str, run: &TestRun, now: Time) -> Result<Target, Rejection> {
    let now = now.to_rfc3339_opts(SecondsFormat::Millis, true);
    let (mut source, mut listed) = (Memory::default(), Vec::new());
    for artifact in artifacts {
        source.add(artifact.in_bundle.clone(), Body::File(artifact.root.clone(), artifact.in_silo.clone()));
        let mut object = json!({
            "path": artifact.in_bundle.as_str(),
            "sha256": artifact.sha256,
            "bytes": artifact.size,
            "kind": artifact.kind,
            "source": artifact.silo.name,
            "producedBy": "evidence pack",
            "createdAt": now,
        });
        if let (Value::Object(object), Some(lane)) = (&mut object, &artifact.silo.lane) {
            object.insert("lane".into(), lane.as_str().into());
        }
        listed.push(object);
    }
    let meta = json!({
        "schema": 1,
        "runId": run_id,
        "commit": run.commit.get(..40),
        "branch": run.branch,
        "runner": run.runner,
        "tier": run.tier,
        "startedAt": now,
        "finishedAt": now,
        "envFingerprint": {"tier": run.tier},
    });
    let meta = canonical(META, &meta, &json::ELIZAOS_META)?;
    let manifest = json!({
        "schema": 1,
        "runId": run_id,
        "createdAt": now,
        "metaSha256": Digest::sha256(&meta),
        "artifacts": listed,
    });
    source.add(SafePath::fixed(MANIFEST), Body::Bytes(canonical(MANIFEST, &manifest, &json::ELIZAOS_MANIFEST)?));
    source.add(SafePath::fixed(META), Body::Bytes(meta));
    Ok(Target::of_file(Root::new(Arc::new(source)), SafePath::fixed(MANIFEST)))
}

/// What is wrong with a file of our own making is refused here, where no waiver can lift it.
fn canonical(name: &str, value: &Value, schema: &Schema) -> Result<Vec<u8>, Rejection> {
    let document = Document::parse(name, value.to_string().into_bytes(), Quoting::Masked, Code::BundleJsonInvalid)?;
    let mut errors = schema.check(document.root(), Code::BundleSchemaInvalid);
    errors.extend(secrets_in_json(&document, locations_warn).into_iter().filter(Finding::is_error));
    if !errors.is_empty() {
        return Err(Rejection::from(errors));
    }
    Ok(canonical_bytes(document.root(), &[], Code::BundleSchemaInvalid)?)
}

/// The caller knows a file as `SILO/PATH`, and that is also the name by which a waiver excuses it.
fn place_in_silos(findings: &mut Findings, artifacts: &[Artifact<'_>]) {
    let by_path: HashMap<_, _> = artifacts.iter().map(|artifact| (artifact.in_bundle.as_str(), artifact)).collect();
    let in_silo = |path: &mut String| {
        if let Some(artifact) = by_path.get(path.as_str()) {
            *path = format!("{}/{}", artifact.silo.name, artifact.in_silo);
        }
    };
    findings.rename(in_silo, |entry| _ = entry.take_if(|id| by_path.contains_key(id.as_str())));
}

/// Lists and hashes the files of a silo. Links are left out, as elizaOS leaves them out.
fn ingest<'a>(silo: &'a Silo, root: &'a Root, reader: &Reader, findings: &mut Vec<Finding>) -> Vec<Artifact<'a>> {
    let found = match root.walk_except(&SKIPPED) {
        Ok(found) => found,
        Err(error) => {
            findings.push(paths::ENTRY.refuse(&silo.name, &error));
            return Vec::new();
        }
    };
    let mut files = Vec::new();
    for item in found.into_iter().filter(|item| matches!(item.kind, Kind::File | Kind::Folder)) {
        match paths::listable(item) {
            Ok(file) => files.extend(file),
            Err(finding) => findings.push(*finding),
        }
    }
    let hash = |_, content: Content<'_>| Ok((content.size(), content.finish()?.pop().ok_or(ReadError::Missing)?));
    let hashed = reader.each(root, &Vec::from_iter(&files), |_| Hasher::new([Algorithm::Sha256]), hash);
    let mut artifacts = Vec::new();
    for (in_silo, result) in files.into_iter().zip(hashed) {
        let (kind, folder) = place(silo, in_silo.as_str());
        match (result, paths::ENTRY.admit(&nfc(&format!("{folder}/{in_silo}")))) {
            (Ok((size, sha256)), Ok(in_bundle)) => {
                artifacts.push(Artifact { silo, root, in_silo, in_bundle, kind, sha256, size });
            }
            (Err(error), _) => findings.push(paths::ENTRY.refuse(in_silo.as_str(), &error)),
            (_, Err(finding)) => findings.push(*finding),
        }
    }
    artifacts
}

/// A file's kind, and the folder that it goes to.
fn place(Silo { name, lane, .. }: &Silo, path: &str) -> (&'static str, String) {
    let ending = path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).unwrap_or_default();
    let kind = match ending.as_str() {
        "md" if name == "aesthetic-audit" && path.starts_with("manual-review/") => "analysis",
        "png" | "jpg" | "jpeg" | "gif" | "webp" => "screenshot",
        "mp4" | "mov" | "webm" => "video",
        "jsonl" => "trajectory",
        "log" | "txt" => "log",
        "json" | "xml" | "html" | "md" => "report",
        _ => "other",
    };
    let folder = match (kind, lane) {
        ("screenshot", _) => format!("visual/{name}"),
        ("video", _) => format!("video/{name}"),
        ("trajectory", _) => format!("trajectories/{name}"),
        ("report", Some(lane)) => format!("lanes/{lane}"),
        ("log", Some(lane)) => format!("lanes/{lane}/logs"),
        _ => format!("misc/{name}"),
    };
    (kind, folder)
}

fn clashes(artifacts: &[Artifact<'_>]) -> Vec<Finding> {
    let paths = artifacts.iter().map(|artifact| artifact.in_bundle.as_str());
    let mut taken: HashSet<&str> = paths.clone().flat_map(folders_above).collect();
    let mut findings = Vec::new();
    for path in paths {
        if !taken.insert(path) {
            let finding =
                Finding::new(Code::DuplicateEntryPath, format!("two files would be placed at {}", quote(path)));
            findings.push(finding.help("Rename one, or give the silos other names or lanes."));
        }
    }
    findings
}
