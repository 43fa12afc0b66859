//! `evidence check` and `evidence facts`.

use std::path::PathBuf;

use clap::Args;

use super::args::TrustArgs;
use super::baseline_args::BaselineArgs;
use super::change_args::{ChangeArgs, IN_REPO};
use super::output::{CliError, Exit, Stream};
use super::output_args::OutputArgs;
use super::payload;
use crate::api::Verifier;
use crate::commands::facts;
use crate::gather::Location;
use crate::render;

#[derive(Args)]
pub struct Check {
    /// A report, a folder or an archive of reports, or a bundle
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    baseline_args: BaselineArgs,
    #[command(flatten)]
    change_args: ChangeArgs,
    /// The repository of --since, --diff, --policy-ref and --baseline-ref [default: .]
    #[arg(long, value_name = "DIR", requires = IN_REPO)]
    repo: Option<PathBuf>,
    /// Let this report, by its path or its id in a bundle, have failed or be unfinished
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// Loose files that are no evidence, by their path from the checked folder; * stands for any text
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Let warnings fail
    #[arg(long)]
    strict: bool,
    /// Look for secrets, as it always does
    #[arg(long, hide = true)]
    scan_secrets: bool,
    #[command(flatten)]
    trust_args: TrustArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

#[derive(Args)]
pub struct Facts {
    /// A report, a folder or an archive of reports, or a bundle
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Loose files that are no evidence, by their path from the checked folder; * stands for any text
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Print JSON, as it always does
    #[arg(long, hide = true)]
    json: bool,
    #[command(flatten)]
    trust_args: TrustArgs,
}

impl Check {
    pub fn run(self) -> Result<Exit, CliError> {
        let Self {
            paths,
            baseline_args,
            change_args,
            repo,
            accept,
            ignore,
            strict,
            scan_secrets,
            trust_args,
            output_args,
        } = self;
        let verifier = change_args.verifier(&trust_args, repo.as_deref())?.strict(strict).scan_secrets(scan_secrets);
        let verifier = accept.iter().map(String::as_str).fold(verifier, Verifier::accept);
        let verifier = ignore.iter().map(String::as_str).fold(verifier, Verifier::ignore);
        output_args.print_report(baseline_args.add_to(verifier, repo.as_deref()), |verifier| verifier.check(&paths))
    }
}

impl Facts {
    pub fn run(self) -> Result<Exit, CliError> {
        let Self { paths, ignore, json: _, trust_args } = self;
        let verifier = ignore.iter().map(String::as_str).fold(trust_args.verifier()?, Verifier::ignore);
        let locations: Vec<_> = paths.iter().map(|path| Location::on_disk(path)).collect();
        let (facts, verdict) = facts::facts(&locations, verifier.options());
        let exit = Exit::of(verdict.ok()).after(Stream::Out.write(|out| render::json::pretty(out, &facts)))?;
        if verdict.ok() { Ok(exit) } else { payload::refuse(verdict) }
    }
}
