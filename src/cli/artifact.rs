//! `evidence verify-artifact`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::args::{self, TrustArgs};
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::api::{Download, Verifier};
use crate::gather::download::{self, Artifact};
use crate::util::digest::Algorithm;

#[derive(Args)]
pub struct VerifyArtifact {
    /// A downloaded file, an image, a folder of them, sha256:HEX or sha512:HEX
    #[arg(required = true, value_name = "FILE", value_parser = OsStringValueParser::new().try_map(artifact))]
    artifacts: Vec<Artifact>,
    /// The name under which a renamed file was published, or the tag or digest of an image
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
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
    /// Files that need no chain, by their path from the named folder; * stands for any text
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Fail if a file is absent that a trusted list names, or whose signature is there
    #[arg(long, conflicts_with = "allow_unsigned")]
    complete: bool,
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
    let names_algorithm = |text: &&str| text.split_once(':').is_some_and(|(name, _)| Algorithm::named(name).is_some());
    match typed.to_str().filter(names_algorithm) {
        Some(digest) => Artifact::of_digest(digest)
            .ok_or_else(|| format!("{}. Write ./ before a file of such a name", Artifact::DIGEST_FORMS)),
        None => Ok(Artifact::Path(typed.into())),
    }
}

impl VerifyArtifact {
    pub fn run(self) -> Result<Exit, CliError> {
        let Self {
            artifacts,
            name,
            signature,
            checksums,
            expect_commit,
            allow_unsigned,
            ignore,
            complete,
            strict,
            trust_args,
            output_args,
        } = self;
        if let Some(name) = &name {
            download::check_name(name, &artifacts).map_err(|why| CliError::Usage(why.into()))?;
        }
        let mut verifier = trust_args.verifier()?;
        args::check_allow_unsigned(allow_unsigned, &verifier)?;
        verifier = signature.iter().fold(verifier, Verifier::signature).allow_unsigned(allow_unsigned).strict(strict);
        verifier = ignore.iter().map(String::as_str).fold(verifier, Verifier::ignore).complete(complete);
        if let Some(commit) = &expect_commit {
            verifier = verifier.expect_commit(commit);
        }
        output_args
            .print_report(verifier, |verifier| verifier.verify_download(&Download { artifacts, name, checksums }))
    }
}
