//! The `verify-evidence-bundle` program.

fn main() -> std::process::ExitCode {
    evidence_bundle::programs::verify_evidence_bundle()
}
