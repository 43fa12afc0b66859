//! The `archive-report` program.

fn main() -> std::process::ExitCode {
    evidence_bundle::programs::archive_report()
}
