//! The `evidence` program.

fn main() -> std::process::ExitCode {
    evidence_bundle::programs::evidence()
}
