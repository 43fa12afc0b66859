//! The flags that narrow the policy for one run.

use clap::Args;

use super::output::CliError;
use crate::api::Verifier;

#[derive(Args, Default)]
pub struct WaiverArgs {
    /// Judge only this scope of the policy, and list the others as not checked
    #[arg(long, value_name = "NAME")]
    scope: Vec<String>,
    /// Let the errors of this code only warn in this run
    #[arg(long, value_name = "CODE", requires = "reason")]
    waive: Vec<String>,
    /// Why they are waived, which the report shows; one for all codes, or one for each
    #[arg(long, value_name = "TEXT", requires = "waive")]
    reason: Vec<String>,
}

impl WaiverArgs {
    pub fn add_to(&self, mut verifier: Verifier) -> Result<Verifier, CliError> {
        let Self { scope, waive, reason } = self;
        verifier = scope.iter().try_fold(verifier, |verifier, name| verifier.scope(name))?;
        if reason.len() != 1 && reason.len() != waive.len() {
            return Err(CliError::Usage("give one --reason for all of --waive, or one for each".into()));
        }
        for (code, reason) in waive.iter().zip(reason.iter().cycle()) {
            verifier = verifier.waive(code, reason)?;
        }
        Ok(verifier)
    }
}
