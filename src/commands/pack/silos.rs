//! An elizaOS bundle, built from the folders that its producers wrote.

use std::collections::HashSet;

use chrono::SecondsFormat;
use serde_json::{Value, json};

use super::Pack;
use crate::commands::verified_files::{Item, VerifiedFiles};
use crate::commands::{Rejection, refused};
use crate::formats::elizaos::documents::{MANIFEST, META, canonical_bytes};
use crate::json::{self, Document, Quoting, Schema};
use crate::model::{Code, FileDigest, Finding, Outcome, Table, quote};
use crate::pipeline::request::Request;
use crate::policy::waivers;
use crate::read::{paths, scan};
use crate::source::{Kind, ReadError, Root, folders_above};
use crate::util::digest::{Algorithm, Digest, Hasher};
use crate::util::text::{count, nfc};

const SKIPPED: [&str; 3] = ["node_modules", ".git", ".turbo"];

pub struct Silo {
    pub name: String,
    pub lane: Option<String>,
    /// Absent if its folder is.
    pub root: Option<Root>,
}

pub struct Run {
    pub tier: String,
    pub commit: String,
    pub branch: String,
    pub runner: String,
}

/// The bundle, and a summary of the silos.
pub fn pack(silos: &[Silo], run: &Run, request: &Request) -> Result<(Pack, Outcome), Rejection> {
    let now = request.now.to_rfc3339_opts(SecondsFormat::Millis, true);
    let (mut outcome, mut artifacts, mut rows) = (Outcome::default(), Vec::new(), Vec::new());
    for silo in silos {
        let items =
            silo.root.as_ref().map(|root| ingest(silo, root, request, &mut outcome.findings)).unwrap_or_default();
        rows.push(vec![
            silo.name.clone(),
            if silo.root.is_some() { "ingested" } else { "absent" }.to_owned(),
            items.len().to_string(),
        ]);
        for (item, kind) in items {
            let mut artifact = json!({"path": item.name, "sha256": item.pin.sha256, "bytes": item.pin.bytes, "kind": kind, "source": silo.name, "producedBy": "evidence pack", "createdAt": now});
            artifact
                .as_object_mut()
                .zip(silo.lane.as_deref())
                .map(|(artifact, lane)| artifact.insert("lane".into(), lane.into()));
            artifacts.push((item, artifact));
        }
    }
    outcome.tables.push(Table { title: "Silos", header: &["silo", "status", "files"], rows });
    artifacts.sort_by(|(a, _), (b, _)| a.name.encode_utf16().cmp(b.name.encode_utf16()));
    let (items, artifacts): (Vec<_>, Vec<_>) = artifacts.into_iter().unzip();
    outcome.findings.extend(clashes(&items));
    if items.is_empty() && outcome.ok() {
        outcome
            .findings
            .push(Finding::new(Code::EntryMissing, "no silo holds a file").help("Check the folders of --silo."));
    }
    waivers::apply(&mut outcome, request);
    if !outcome.ok() {
        return Err(outcome.into());
    }
    let run_id =
        format!("{}-{}-{}", request.now.format("%Y%m%d-%H%M%S"), run.commit.get(..7).unwrap_or_default(), run.tier);
    let meta = json!({
        "schema": 1, "runId": run_id, "commit": run.commit.get(..40), "branch": run.branch, "runner": run.runner, "tier": run.tier,
        "startedAt": now, "finishedAt": now, "envFingerprint": {"tier": run.tier},
    });
    let meta = canonical(META, &meta, &json::ELIZAOS_META)?;
    let manifest = json!({"schema": 1, "runId": run_id, "createdAt": now, "metaSha256": Digest::sha256(&meta), "artifacts": artifacts});
    let manifest = canonical(MANIFEST, &manifest, &json::ELIZAOS_MANIFEST)?;
    outcome.headline = Some(format!("packed {run_id} (elizaos, {})", count(items.len(), "artifact")));
    Ok((
        Pack { made: vec![(MANIFEST, manifest), (META, meta)], cargo: VerifiedFiles::checked(items, request.jobs)? },
        outcome,
    ))
}

fn canonical(name: &str, value: &Value, schema: &Schema) -> Result<Vec<u8>, Rejection> {
    let document = Document::parse(name, value.to_string().into_bytes(), Quoting::Masked, Code::BundleJsonInvalid)
        .map_err(|finding| refused([*finding]))?;
    let mut faults = schema.check(document.root(), Code::BundleSchemaInvalid);
    faults.extend(scan::in_evidence(&document).into_iter().filter(Finding::is_error));
    if faults.is_empty() {
        canonical_bytes(document.root(), &[], Code::BundleSchemaInvalid).map_err(|finding| refused([*finding]))
    } else {
        Err(refused(faults))
    }
}

fn ingest(silo: &Silo, root: &Root, request: &Request, findings: &mut Vec<Finding>) -> Vec<(Item, &'static str)> {
    let found = root
        .walk_except(&SKIPPED)
        .map_err(|fault| findings.push(paths::ENTRY.refuse(&silo.name, &fault)))
        .unwrap_or_default();
    let files = found.into_iter().filter(|item| matches!(item.kind, Kind::File | Kind::Folder));
    let files: Vec<_> =
        files.filter_map(|item| paths::listable(item).map_err(|finding| findings.push(*finding)).ok()?).collect();
    let read = root.read_each(
        &files.iter().collect::<Vec<_>>(),
        request.jobs,
        |_| Hasher::new([Algorithm::Sha256]),
        |index, mut content| {
            let path = files.get(index).ok_or(ReadError::Missing)?.to_string();
            let (leaks, bytes) =
                (scan::in_stream(&format!("{}/{path}", silo.name), &mut content, |_| {}), content.size());
            Ok((FileDigest { path, bytes, sha256: content.finish()?.pop().ok_or(ReadError::Missing)? }, leaks))
        },
    );
    let items = read.into_iter().zip(&files).filter_map(|(result, path)| {
        let (pin, leaks) = result.map_err(|fault| findings.push(paths::ENTRY.refuse(path.as_str(), &fault))).ok()?;
        findings.extend(leaks.into_iter().flatten());
        let (kind, folder) = place(silo, path.as_str());
        Some((Item { name: nfc(&format!("{folder}/{path}")), root: root.clone(), pin }, kind))
    });
    items.collect()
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

fn clashes(items: &[Item]) -> Vec<Finding> {
    let mut taken: HashSet<&str> = items.iter().flat_map(|item| folders_above(&item.name)).collect();
    let finding = |item: &Item| {
        Finding::new(Code::DuplicateEntryPath, format!("two files would be placed at {}", quote(&item.name)))
            .help("Rename one, or give the silos other names or lanes.")
    };
    items.iter().filter(|item| !taken.insert(&item.name)).map(finding).collect()
}
