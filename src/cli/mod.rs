//! The command line. Only this module prints, or reads the clock and the environment.

mod args;
mod artifact;
mod baseline_args;
mod batch;
mod change_args;
mod check;
mod confine;
mod diff;
mod draft;
mod help;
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
mod waiver_args;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use self::output::{CliError, Exit};

const JOBS: &str = "Examples:
  evidence check evidence --policy policy.toml --since origin/main        # gate a pull request
  evidence draft evidence --project ledger --version 2.7.0 > draft.json   # begin a signed release
  evidence verify-artifact app-2.7.0.tar.gz --trust KEYS                  # verify a download

`evidence help COMMAND` shows a command's flags.";

const RELEASE_EXAMPLE: &str = "Examples:
  evidence draft evidence --project ledger --version 1.4.0 > draft.json
  mv draft.json evidence/evidence-bundle.json
  evidence payload evidence > payload
  ssh-keygen -Y sign -f ~/.ssh/id_ed25519 -n evidence-bundle < payload > evidence/evidence-bundle.sig
  evidence verify evidence --trust id_ed25519.pub";

const VERIFY_EXAMPLES: &str = "Examples:
  verify-evidence-bundle evidence --trust release.pub
  verify-evidence-bundle artifact.zip --allow-unsigned --format github
  verify-evidence-bundle SHA256SUMS --ignore-missing
  verify-evidence-bundle releases --recursive --format jsonl

Exit codes: 0 verified; 1 rejected, unreadable or absent; 2 wrong usage, or an unusable policy or key.";

const CHECK_EXAMPLES: &str = "Examples:
  evidence check evidence
  evidence check evidence --since origin/main --policy policy.toml --policy-ref origin/main
  evidence check evidence --policy policy.toml --baseline main-evidence --format github
  evidence check evidence --policy policy.toml --baseline releases/1.3.0 --baseline-ref evidence

Exit codes: 0 passed; 1 rejected, unreadable or absent; 2 wrong usage, or an unusable policy.";

const ARTIFACT_EXAMPLES: &str = "Signatures, attestations and checksum lists are found beside the file.

Examples:
  evidence verify-artifact app-1.4.0.tar.gz --trust KEYS
  evidence verify-artifact app-1.4.0-py3-none-any.whl --github example/app
  evidence verify-artifact downloads --trust KEYS --threshold 2";

const REPORT_EXAMPLES: &str = "Examples:
  archive-report evidence --trust release.pub
  archive-report evidence --trust release.pub --format html > report.html";

/// Checks release evidence, offline and without writing anything
#[derive(Parser)]
#[command(name = "evidence", version, arg_required_else_help = true, after_help = JOBS)]
enum Evidence {
    /// Judge a CI job's reports: tests, scans, coverage and packages
    #[command(after_help = CHECK_EXAMPLES)]
    Check(check::Check),
    /// Print everything that is read from reports, as JSON
    #[command(
        after_help = "Example:\n  evidence facts evidence | jq '.entries[].tests.items[]? | select(.status == \"failed\")'"
    )]
    Facts(check::Facts),
    /// Verify a bundle, a checksum list or another manifest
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
    #[command(after_help = "Example:\n  evidence index evidence > index.json")]
    Index(payload::Index),
    /// Compare two releases; a regression fails
    #[command(after_help = "Example:\n  evidence diff releases/1.3.0 evidence")]
    Diff(diff::Diff),
    /// Print a reproducible tar of a bundle that verifies
    #[command(
        after_help = "Example:\n  evidence pack evidence --trust release.pub > evidence.tar\n  evidence pack --as elizaos --tier cpu --silo playwright:e2e=test-results > run.tar"
    )]
    Pack(pack::Pack),
    /// Print a `git fast-import` stream that adds a bundle to an evidence branch
    #[command(
        after_help = "Example:\n  evidence publish evidence --branch evidence --path releases/1.4.0 > stream\n  git fast-import < stream"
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
    #[command(after_help = "Example:\n  evidence test policy-tests --policy policy.toml")]
    Test(batch::Test),
    /// Print shell completions
    #[command(
        after_help = "Example:\n  evidence completions bash > ~/.local/share/bash-completion/completions/evidence"
    )]
    Completions(reference::Completions),
    /// Print a man page
    #[command(after_help = "Example:\n  evidence man evidence-draft | man -l -")]
    Man(reference::Man),
    /// Say what a code means and what to do about it, print a ready-made policy, or list them all
    #[command(
        after_help = "Examples:\n  evidence explain hash-mismatch\n  evidence explain builtin:sbom-ntia > policy.toml"
    )]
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

/// The `evidence` program. A package holds only this one, and its launchers for the other two give their names as the
/// first argument.
pub fn evidence() -> ExitCode {
    let (all, shifted) = (std::env::args_os(), std::env::args_os().skip(1));
    match std::env::args_os().nth(1).as_ref().and_then(|first| first.to_str()) {
        Some("verify-evidence-bundle") => main(shifted, VerifyEvidenceBundle::into_command),
        Some("archive-report") => main(shifted, ArchiveReport::into_command),
        _ => main(all, |command: Evidence| command),
    }
}

/// The `verify-evidence-bundle` program.
pub fn verify_evidence_bundle() -> ExitCode {
    main(std::env::args_os(), VerifyEvidenceBundle::into_command)
}

/// The `archive-report` program.
pub fn archive_report() -> ExitCode {
    main(std::env::args_os(), ArchiveReport::into_command)
}

impl VerifyEvidenceBundle {
    fn into_command(self) -> Evidence {
        Evidence::Verify(self.arguments)
    }
}

impl ArchiveReport {
    fn into_command(self) -> Evidence {
        Evidence::Report(self.arguments)
    }
}

fn main<P: Parser>(arguments: impl Iterator<Item = OsString>, command: impl FnOnce(P) -> Evidence) -> ExitCode {
    let version = format!("{}\nconfinement: {}", env!("CARGO_PKG_VERSION"), confine::confine());
    let (arguments, program): (Vec<_>, _) = (arguments.collect(), || P::command().version(version.clone()));
    let matches = match program().try_get_matches_from(&arguments) {
        // Arranging the help takes time, which a run that shows none should not spend.
        Err(help) if help.kind() == ErrorKind::DisplayHelp => help::arrange(program()).try_get_matches_from(&arguments),
        other => other,
    };
    let parsed = matches.and_then(|mut matches| P::from_arg_matches_mut(&mut matches));
    let result = parsed.map_err(CliError::Arguments).and_then(|parsed| run(command(parsed)));
    result.unwrap_or_else(CliError::print).into()
}

fn programs() -> Vec<clap::Command> {
    [Evidence::command(), VerifyEvidenceBundle::command(), ArchiveReport::command()].map(help::arrange).into()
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
