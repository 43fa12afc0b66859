//! Verifies a download under a key that is built into the program, as a program that updates itself would.
//!
//!     cargo run --example download -- examples/download/app.bin

use std::error::Error;
use std::io::Write;
use std::time::SystemTime;

use evidence_bundle::{Download, Format, Trust, Verifier};

const PUBLISHER: &[u8] = include_bytes!("publisher.asc");

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().nth(1).ok_or("usage: download FILE")?;
    verify(&file, std::io::stdout())
}

fn verify(file: &str, mut out: impl Write) -> Result<(), Box<dyn Error>> {
    let verifier = Verifier::new(SystemTime::now()).trust(Trust::new().key(PUBLISHER))?;
    let report = verifier.verify_download(&Download::file(file));
    if !report.ok() {
        report.render(Format::Text, out)?;
        return Err("the file is not the publisher's".into());
    }
    for signer in report.signers() {
        writeln!(out, "signed by {}", signer.name().unwrap_or(signer.id()))?;
    }
    Ok(())
}

#[test]
fn only_the_signed_file_passes() {
    let mut out = Vec::new();
    verify("examples/download/app.bin", &mut out).unwrap();
    assert_eq!(out, b"signed by gpg <gpg@example.org>\n");
    assert!(verify("examples/policy.toml", Vec::new()).is_err());
}
