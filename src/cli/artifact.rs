//! `evidence verify-artifact`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::args::{self, PolicyUse, TrustArgs};
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::artifact::{self, Artifact};
use crate::model::{Item, JsonForm, Plan, Report};
use crate::pipeline::Request;
use crate::render::Style;
use crate::util::digest::{Algorithm, Digest};

#[derive(Args)]
pub struct VerifyArtifact {
    /// A downloaded file, a folder of them, sha256:HEX or sha512:HEX
    #[arg(required = true, value_name = "FILE", value_parser = OsStringValueParser::new().try_map(artifact))]
    artifacts: Vec<Artifact>,
    /// A signature or an attestation, besides those that lie beside the file
    #[arg(long, value_name = "FILE")]
    signature: Vec<PathBuf>,
    /// A checksum list, besides those that lie beside the file
    #[arg(long, value_name = "FILE")]
    checksums: Vec<PathBuf>,
    /// Count only builds of this commit
    #[arg(long, value_name = "SHA", value_parser = args::commit_id)]
    expect_commit: Option<String>,
    /// Trust nobody, and let one matching strong digest do
    #[arg(long, conflicts_with = "signature")]
    allow_unsigned: bool,
    /// Let warnings fail
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    trust_args: TrustArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

fn artifact(typed: OsString) -> Result<Artifact, String> {
    if typed.len() == 64 && typed.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit) && !Path::new(&typed).exists() {
        return Err("write a digest as sha256:HEX".into());
    }
    let digest = typed.to_str().and_then(|text| text.split_once(':'));
    let Some((algorithm, hex)) = digest.and_then(|(name, hex)| Some((Algorithm::named(name)?, hex.trim()))) else {
        return Ok(Artifact::Path(typed.into()));
    };
    match Digest::parse(algorithm, hex) {
        Some(digest) if !algorithm.is_weak() => Ok(Artifact::Digest(digest)),
        _ => {
            Err("expected sha256: with 64 hex digits, or sha512: with 128. Write ./ before a file of such a name"
                .into())
        }
    }
}

impl VerifyArtifact {
    pub fn run(self) -> Result<Exit, CliError> {
        let Self { artifacts, signature, checksums, expect_commit, allow_unsigned, strict, trust_args, output_args } =
            self;
        let (request, warning) = trust_args.request(PolicyUse::OnlySignatures)?;
        args::check_allow_unsigned(allow_unsigned, &request)?;
        let mut request = Request { expect_commit, allow_unsigned, strict, ..request };
        output_args.ask_for_what_it_shows(&mut request);
        let progress = output_args.progress(&request.reader.progress);
        let mut outcome = artifact::verify(&artifacts, &signature, &checksums, &request);
        outcome.findings.extend(warning);
        let item = Item { json: JsonForm::Verification, ..Item::result(".", Report::new(outcome)) };
        let style = Style { now: request.now, ..output_args.style() };
        output_args.print_all(style, &Plan::single(), [vec![item]], Vec::new(), &progress)
    }
}
