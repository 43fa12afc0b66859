//! The flags that name a baseline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use crate::model::Rejection;
use crate::pipeline::baseline::Baseline;
use crate::pipeline::{self, Request, Revision};

#[derive(Args, Default)]
pub struct BaselineArgs {
    /// The previous release: show what changed, and judge what got worse
    #[arg(long, value_name = "TARGET")]
    pub baseline: Option<PathBuf>,
    /// Read the baseline from this commit's tree in --repo [default: .], such as the evidence branch
    #[arg(long, value_name = "REF", requires = "baseline")]
    pub baseline_ref: Option<String>,
    /// This is a first release: leave out the gates that need a baseline
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
}

impl BaselineArgs {
    pub fn load(
        &self,
        repo: Option<&Path>,
        request: &Request,
        load: fn(&Path, Option<Revision>, &Request) -> Baseline,
    ) -> Option<Baseline> {
        let path = self.baseline.as_deref()?;
        Some(
            match self.baseline_ref.as_deref().map(|name| revision(repo.unwrap_or(Path::new(".")), name)).transpose() {
                Ok(revision) => load(path, revision, request),
                Err(rejection) => Baseline::rejected(rejection),
            },
        )
    }
}

pub fn revision(repo: &Path, name: &str) -> Result<Revision, Rejection> {
    let repository = Arc::new(pipeline::open_repository(repo)?);
    let commit = repository.objects().resolve(name).map_err(pipeline::git_rejection)?;
    Ok(Revision { repository, name: name.to_owned(), commit, since: None })
}
