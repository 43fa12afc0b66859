//! `evidence check` and `evidence facts`.

use std::path::PathBuf;

use clap::Args;

use super::args::{PolicyUse, TrustArgs};
use super::baseline_args::BaselineArgs;
use super::output::{CliError, Exit, Stream};
use super::output_args::OutputArgs;
use super::payload;
use crate::commands::batch::Sites;
use crate::commands::{check, facts};
use crate::model::{Finding, Item, JsonForm, Plan, Report};
use crate::pipeline::baseline::Baseline;
use crate::pipeline::loose::{self, Gathered};
use crate::pipeline::{self, Request};
use crate::render::{self, Style};

#[derive(Args)]
pub struct Check {
    /// A report, a folder or an archive of reports, or a bundle
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    baseline_args: BaselineArgs,
    /// The git repository of --baseline-ref
    #[arg(long, value_name = "DIR", requires = "baseline_ref")]
    repo: Option<PathBuf>,
    /// Let this report be failed or blocked
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// Let warnings fail
    #[arg(long)]
    strict: bool,
    /// Look for secrets in binary files too
    #[arg(long)]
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
    /// Print JSON, as it always does
    #[arg(long, hide = true)]
    json: bool,
    #[command(flatten)]
    trust_args: TrustArgs,
}

/// A bundle is held to all of the environment's policy, and reports without a manifest to what they can answer.
/// A bundle's signature is needed only if the caller trusts someone.
fn request(trust_args: &TrustArgs, paths: &[PathBuf]) -> Result<(Request, Option<Finding>), CliError> {
    let (mut request, mut warning) = trust_args.request(PolicyUse::OnlyReports)?;
    let is_bundle = |path: &PathBuf| {
        pipeline::open(path, &request).is_ok_and(|target| loose::bundle_at(&target, &request).is_some())
    };
    if warning.is_some() && paths.iter().any(is_bundle) {
        (request, warning) = trust_args.request(PolicyUse::Whole)?;
    }
    request.allow_unsigned = !request.trust.requires_signature();
    Ok((request, warning))
}

impl Check {
    pub fn run(self) -> Result<Exit, CliError> {
        let Self { paths, baseline_args, repo, accept, strict, scan_secrets, trust_args, output_args } = self;
        let (request, warning) = request(&trust_args, &paths)?;
        let request = Request { accept, strict, scan_secrets, is_first_release: baseline_args.no_baseline, ..request };
        let progress = output_args.progress(&request.reader.progress);
        let load_baseline = || baseline_args.load(repo.as_deref(), &request, Baseline::of_reports);
        let Gathered { mut outcome, reports, names_file } = check::check(&paths, &request, load_baseline);
        // The process is about to end, which frees the items far more quickly than dropping them would.
        std::mem::forget(reports);
        outcome.findings.extend(warning);
        let mut item = Item { json: JsonForm::Verification, ..Item::result(".", Report::new(outcome)) };
        if let [only] = paths.as_slice() {
            item.site = Sites::around(&std::env::current_dir().unwrap_or_default()).of(only, names_file);
        }
        let style = Style { now: request.now, summary: true, ..output_args.style() };
        output_args.print_all(style, &Plan::single(), [vec![item]], Vec::new(), &progress)
    }
}

impl Facts {
    pub fn run(self) -> Result<Exit, CliError> {
        let Self { paths, json: _, trust_args } = self;
        let (request, _) = request(&trust_args, &paths)?;
        let (facts, outcome) = facts::facts(&paths, &request);
        let exit = Exit::of(outcome.ok()).after(Stream::Out.write(|out| render::json::pretty(out, &facts)))?;
        if outcome.ok() { Ok(exit) } else { payload::refuse(outcome) }
    }
}
