//! Gates a pull request, and prints each gate with its value.
//!
//!     cargo run --example gate -- examples/evidence examples/main-evidence examples/baseline.toml

use std::error::Error;
use std::io::Write;
use std::time::SystemTime;

use evidence_bundle::Verifier;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [reports, baseline, policy] = arguments.as_slice() else {
        return Err("usage: gate REPORTS BASELINE POLICY".into());
    };
    gate(reports, baseline, policy, std::io::stdout())
}

fn gate(reports: &str, baseline: &str, policy: &str, mut out: impl Write) -> Result<(), Box<dyn Error>> {
    let report = Verifier::new(SystemTime::now()).policy(policy)?.baseline(baseline).check(&[reports]);
    for gate in report.gates() {
        let value = gate.value().map_or("no report".into(), |value| value.to_string());
        writeln!(out, "{} {}: {value}", if gate.ok() { "ok    " } else { "FAILED" }, gate.rule())?;
    }
    if !report.ok() {
        return Err(format!("rejected: {}", report.codes().join(", ")).into());
    }
    Ok(())
}

#[test]
fn the_pull_request_passes_and_its_revert_does_not() {
    let (new, old, policy, mut out) =
        ("examples/evidence", "examples/main-evidence", "examples/baseline.toml", Vec::new());
    gate(new, old, policy, &mut out).unwrap();
    assert!(String::from_utf8(out).unwrap().starts_with("ok     tests.min-run: 4\n"));
    assert_eq!(gate(old, new, policy, Vec::new()).unwrap_err().to_string(), "rejected: policy-coverage");
}
