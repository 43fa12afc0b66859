//! The command line. Only this module prints, or reads the clock and the environment.

mod args;
mod artifact;
mod baseline_args;
mod batch;
mod check;
mod confine;
mod diff;
mod draft;
mod links;
mod output;
mod output_args;
mod pack;
mod payload;
mod progress;
mod publish;
mod reference;
mod retention;
mod signer_args;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::output::{CliError, Exit};

const RELEASE_EXAMPLE: &str = "Examples:
  evidence draft dist --project ledger --version 1.4.0 > dist/evidence-bundle.json
  evidence payload dist > dist.payload
  ssh-keygen -Y sign -f ~/.ssh/id_ed25519 -n evidence-bundle < dist.payload > dist/evidence-bundle.sig
  evidence verify dist --trust id_ed25519.pub";

const VERIFY_EXAMPLES: &str = "Examples:
  verify-evidence-bundle dist --trust release.pub
  verify-evidence-bundle artifact.zip --allow-unsigned --format github
  verify-evidence-bundle SHA256SUMS --ignore-missing
  verify-evidence-bundle releases --recursive --format jsonl

Exit codes: 0 verified; 1 rejected, unreadable or absent; 2 wrong usage, or an unusable policy or key.";

const CHECK_EXAMPLES: &str = "Examples:
  evidence check reports
  evidence check reports --policy policy.toml --baseline main-reports --format github
  evidence check reports --policy policy.toml --baseline releases/1.3.0 --baseline-ref evidence

Exit codes: 0 passed; 1 rejected, unreadable or absent; 2 wrong usage, or an unusable policy.";

const ARTIFACT_EXAMPLES: &str = "Signatures, attestations and checksum lists are found beside the file.

Examples:
  evidence verify-artifact app-1.4.0.tar.gz --trust KEYS
  evidence verify-artifact app-1.4.0-py3-none-any.whl --github example/app
  evidence verify-artifact downloads --trust KEYS --threshold 2";

const REPORT_EXAMPLES: &str = "Examples:
  archive-report dist --trust release.pub
  archive-report dist --trust release.pub --format html > report.html";

/// Checks release evidence, offline and without writing anything
#[derive(Parser)]
#[command(name = "evidence", version, arg_required_else_help = true, after_help = RELEASE_EXAMPLE)]
enum Evidence {
    /// Judge a CI job's reports: tests, scans, coverage and packages
    #[command(after_help = CHECK_EXAMPLES)]
    Check(check::Check),
    /// Print everything that is read from reports, as JSON
    #[command(
        after_help = "Example:\n  evidence facts reports | jq '.entries[].tests.items[]? | select(.status == \"failed\")'"
    )]
    Facts(check::Facts),
    /// Verify evidence
    #[command(after_help = VERIFY_EXAMPLES)]
    Verify(verify::Verify),
    /// Verify that a downloaded file is the one that its publisher signed
    #[command(after_help = ARTIFACT_EXAMPLES)]
    VerifyArtifact(artifact::VerifyArtifact),
    /// Verify evidence, and summarise it for a reviewer or an archive
    #[command(after_help = REPORT_EXAMPLES)]
    Report(verify::Verify),
    /// Print a manifest of the files in a folder
    #[command(after_help = RELEASE_EXAMPLE)]
    Draft(draft::Draft),
    /// Print the exact bytes to sign
    #[command(after_help = RELEASE_EXAMPLE)]
    Payload(payload::Payload),
    /// Print the archive index that matches a manifest
    #[command(after_help = "Example:\n  evidence index dist > index.json")]
    Index(payload::Index),
    /// Compare two releases; a regression fails
    #[command(after_help = "Example:\n  evidence diff releases/1.3.0 dist")]
    Diff(diff::Diff),
    /// Print a reproducible tar of a bundle that verifies
    #[command(
        after_help = "Example:\n  evidence pack dist --trust release.pub > evidence.tar\n  evidence pack --as elizaos --tier cpu --silo playwright:e2e=test-results > run.tar"
    )]
    Pack(pack::Pack),
    /// Print a `git fast-import` stream that adds a bundle to an evidence branch
    #[command(
        after_help = "Example:\n  evidence publish dist --branch evidence --path releases/1.4.0 > dist.stream\n  git fast-import < dist.stream"
    )]
    Publish(publish::Publish),
    /// Say what is due for review, and what a clean-up would remove
    #[command(after_help = "Example:\n  evidence retention runs --max-age 14d --max-runs 200")]
    Retention(retention::Retention),
    /// List the work items that commit trailers name, with their commits and files
    #[command(after_help = "Example:\n  evidence links v1.3.0..HEAD --trailer Ticket")]
    Links(links::Links),
    /// Give one verdict from the jsonl of all shards
    #[command(after_help = "Example:\n  evidence merge shard-*.jsonl")]
    Merge(batch::Merge),
    /// Check that fixtures give the codes that are stored beside them
    #[command(after_help = "Example:\n  evidence test tests/fixtures")]
    Test(batch::Test),
    /// Print shell completions
    #[command(
        after_help = "Example:\n  evidence completions bash > ~/.local/share/bash-completion/completions/evidence"
    )]
    Completions(reference::Completions),
    /// Print a man page
    #[command(after_help = "Example:\n  evidence man evidence-draft | man -l -")]
    Man(reference::Man),
    /// Say what a code means and what to do about it, or list all codes
    #[command(after_help = "Example:\n  evidence explain hash-mismatch")]
    Explain(reference::Explain),
    /// Print a JSON Schema, or list their names
    #[command(after_help = "Example:\n  evidence schema manifest > manifest.schema.json")]
    Schema(reference::Schema),
}

/// Verifies release evidence, offline and without writing anything
#[derive(Parser)]
#[command(name = "verify-evidence-bundle", version, after_help = VERIFY_EXAMPLES)]
struct VerifyEvidenceBundle {
    #[command(flatten)]
    arguments: verify::Verify,
}

/// Verifies release evidence, and summarises it for a reviewer or an archive
#[derive(Parser)]
#[command(name = "archive-report", version, after_help = REPORT_EXAMPLES)]
struct ArchiveReport {
    #[command(flatten)]
    arguments: verify::Verify,
}

/// The `evidence` program.
pub fn evidence() -> ExitCode {
    main(|command: Evidence| command)
}

/// The `verify-evidence-bundle` program.
pub fn verify_evidence_bundle() -> ExitCode {
    main(|program: VerifyEvidenceBundle| Evidence::Verify(program.arguments))
}

/// The `archive-report` program.
pub fn archive_report() -> ExitCode {
    main(|program: ArchiveReport| Evidence::Report(program.arguments))
}

fn main<P: Parser>(command: impl FnOnce(P) -> Evidence) -> ExitCode {
    let version = format!("{}\nconfinement: {}", env!("CARGO_PKG_VERSION"), confine::confine());
    let parsed =
        P::command().version(version).try_get_matches().and_then(|mut matches| P::from_arg_matches_mut(&mut matches));
    let result = parsed.map_err(CliError::Arguments).and_then(|parsed| run(command(parsed)));
    result.unwrap_or_else(CliError::print).into()
}

fn programs() -> Vec<clap::Command> {
    vec![Evidence::command(), VerifyEvidenceBundle::command(), ArchiveReport::command()]
}

fn run(command: Evidence) -> Result<Exit, CliError> {
    match command {
        Evidence::Check(arguments) => arguments.run(),
        Evidence::Facts(arguments) => arguments.run(),
        Evidence::Verify(arguments) => arguments.run(false),
        Evidence::VerifyArtifact(arguments) => arguments.run(),
        Evidence::Report(arguments) => arguments.run(true),
        Evidence::Draft(arguments) => arguments.run(),
        Evidence::Payload(arguments) => arguments.run(),
        Evidence::Index(arguments) => arguments.run(),
        Evidence::Diff(arguments) => arguments.run(),
        Evidence::Pack(arguments) => arguments.run(),
        Evidence::Publish(arguments) => arguments.run(),
        Evidence::Retention(arguments) => arguments.run(),
        Evidence::Links(arguments) => arguments.run(),
        Evidence::Merge(arguments) => arguments.run(),
        Evidence::Test(arguments) => arguments.run(),
        Evidence::Completions(arguments) => arguments.run(programs()),
        Evidence::Man(arguments) => arguments.run(programs()),
        Evidence::Explain(arguments) => arguments.run(),
        Evidence::Schema(arguments) => arguments.run(),
    }
}
