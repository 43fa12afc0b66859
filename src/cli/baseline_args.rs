//! The flags that name a baseline.

use std::path::{Path, PathBuf};

use clap::Args;

use super::change_args::IN_REPO;
use crate::api::{Evidence, Verifier};

#[derive(Args, Default)]
pub struct BaselineArgs {
    /// The previous release, or a folder of its reports: show what changed, and judge what got worse
    #[arg(long, value_name = "TARGET")]
    pub baseline: Option<PathBuf>,
    /// Read the baseline from this commit's tree in --repo [default: .], such as the evidence branch
    #[arg(long, value_name = "REF", requires = "baseline", group = IN_REPO)]
    pub baseline_ref: Option<String>,
    /// This is a first release: leave out the gates that need a baseline
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
}

impl BaselineArgs {
    pub fn add_to(&self, verifier: Verifier, repo: Option<&Path>) -> Verifier {
        let Self { baseline, baseline_ref, no_baseline } = self;
        match (baseline, baseline_ref) {
            (None, _) => verifier.no_baseline(*no_baseline),
            (Some(path), None) => verifier.baseline(path),
            (Some(path), Some(name)) => verifier.baseline(Evidence::in_git(repo.unwrap_or(Path::new(".")), name, path)),
        }
    }
}
