//! The command line. Only this module prints, or reads the clock and the environment.

mod diff;
mod draft;
mod exact;
mod flags;
mod links;
mod output;
mod pack;
mod publish;
mod reference;
mod retention;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use output::{Exit, Stop};

/// Checks release evidence, offline and without writing anything
#[derive(Parser)]
#[command(name = "evidence", version, arg_required_else_help = true)]
enum Evidence {
    /// Verify evidence
    Verify(verify::Verify),
    /// Verify evidence, and summarise it for a reviewer or an archive
    Report(verify::Verify),
    /// Print a manifest of the files in a folder
    Draft(draft::Draft),
    /// Print the exact bytes to sign
    Payload(exact::Payload),
    /// Print the archive index that fits a manifest
    Index(exact::Index),
    /// Compare two releases; a regression fails
    Diff(diff::Diff),
    /// Print a reproducible tar of a bundle that verifies
    Pack(pack::Pack),
    /// Print a `git fast-import` stream that adds a bundle to an evidence branch
    Publish(publish::Publish),
    /// Say what is due for review, and what a reaper would remove
    Retention(retention::Retention),
    /// List the work items that commit trailers name, with their commits and files
    Links(links::Links),
    /// Say what a code means and what to do about it, or list all codes
    Explain(reference::Explain),
    /// Print a JSON Schema, or list their names
    Schema(reference::Schema),
}

/// Verifies release evidence, offline and without writing anything
#[derive(Parser)]
#[command(name = "verify-evidence-bundle", version)]
struct VerifyEvidenceBundle {
    #[command(flatten)]
    arguments: verify::Verify,
}

/// Verifies release evidence, and summarises it for a reviewer or an archive
#[derive(Parser)]
#[command(name = "archive-report", version)]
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
    let result = P::try_parse().map_err(Stop::Arguments).and_then(|parsed| run(command(parsed)));
    result.unwrap_or_else(Stop::print).into()
}

fn run(command: Evidence) -> Result<Exit, Stop> {
    match command {
        Evidence::Verify(arguments) => arguments.run(false),
        Evidence::Report(arguments) => arguments.run(true),
        Evidence::Draft(arguments) => arguments.run(),
        Evidence::Payload(arguments) => arguments.run(),
        Evidence::Index(arguments) => arguments.run(),
        Evidence::Diff(arguments) => arguments.run(),
        Evidence::Pack(arguments) => arguments.run(),
        Evidence::Publish(arguments) => arguments.run(),
        Evidence::Retention(arguments) => arguments.run(),
        Evidence::Links(arguments) => arguments.run(),
        Evidence::Explain(arguments) => arguments.run(),
        Evidence::Schema(arguments) => arguments.run(),
    }
}
