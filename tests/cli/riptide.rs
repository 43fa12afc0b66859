//! Riptide packs.

use serde_json::json;

use crate::support::*;

/// Written out by the format's rules, so that its plain SHA-256 is the canonical hash.
const CANONICAL: &str = concat!(
    r#"{"run_config":{"agents":1,"ticks":2,"scenario":"replay:Low Tide","seed":7,"personas":[],"validator_url":"u","output_path":"__canonical__"},"#,
    r#""seed":7,"total_ticks":2,"timeseries":[{"a":1000,"b":99.84295801959205}],"events":[{"tick":2,"agent_id":"e","persona_id":"p","persona_label":"P","#,
    r#""action":"invariant_violation:dry","params":{},"outcome":"failed"}],"agents":[{"agent_id":"a","persona_id":"p","persona_label":"P","status":"active","#,
    r#""final_balance":5.0,"pnl":1e+16,"total_actions":1,"triggers_activated":0}],"#,
    r#""summary":{"invariants_fired":[{"field":"depth","firings":1,"name":"dry","op":">","value":0.0}]},"simulation_boundaries":[]}"#,
);
const RESULT: &str = "out/result.json";

pub fn pack(folder: &str) -> Scratch {
    let (scratch, hash) = (Scratch::new(), sha256(CANONICAL.as_bytes()));
    let stored = CANONICAL
        .replace("__canonical__", "/builds/x")
        .replace(r#"{"a":1000,"b":99.84295801959205}"#, r#"{"b":99.84295801959203,"derived_observations":1,"a":1000}"#)
        .replace(r#"5.0,"pnl":1e+16"#, r#"5,"pnl":10000000000000000,"liquidated_at_tick":null,"unknown":1"#);
    let firing = json!({"name": "dry", "firings": 1, "first_tick": 2, "field": "depth", "op": ">", "value": 0});
    let manifest = json!({"schema_version": 1, "kind": "replay", "run_id": "replay-low-tide", "canonical_hash": hash, "event_count": 1, "invariant_firings": [firing], "exit_code": 1});
    scratch.write(RESULT, stored).write("config.json", "{}");
    for (name, text) in [
        ("manifest.json", manifest.to_string()),
        ("inputs/paths.json", json!({"config": "config.json"}).to_string()),
        ("outputs/paths.json", json!({"simulation_result": RESULT}).to_string()),
        ("summary.md", format!("- **Canonical hash:** `{hash}`\n")),
        ("trace.md", String::new()),
        ("rerun.sh", format!("# canonical hash: {hash}\ntouch ran\n")),
    ] {
        scratch.write(&format!("{folder}/{name}"), text);
    }
    scratch
}

#[test]
fn both_layouts_verify_with_the_computed_hash() {
    for folder in [".", ".riptide/pack/tide"] {
        let scratch = pack(folder);
        let report =
            scratch.verify(folder).codes(&[]).warns(&["riptide-invariant-fired", "riptide-provenance-missing"]).json();
        assert_eq!(report["canonicalHash"], sha256(CANONICAL.as_bytes()));
        assert_eq!(report["resultSha256"], sha256(scratch.read(RESULT).as_bytes()));
        assert!(!scratch.path("ran").exists());
    }
    let in_repository = pack("packs/tide");
    in_repository.verify("packs/tide").codes(&["entry-missing"]);
    in_repository.write(".git/HEAD", "").verify("packs/tide").codes(&[]);
}

#[test]
fn each_lie_has_its_code() {
    let forged = r#""summary":{"expression_invariants":[{"name":"x","expr":"1","firing_count":1}],"#;
    for (file, old, new, code) in [
        (RESULT, "\"a\":1000", "\"a\":1000.0", "canonical-hash-mismatch"),
        ("summary.md", "`", "`0", "canonical-hash-mismatch"),
        (RESULT, "\"failed\"", "\"lost\"", "riptide-file-invalid"),
        (RESULT, "\"summary\":{", forged, "riptide-firings-mismatch"),
        ("manifest.json", "\"firings\":1", "\"firings\":0", "riptide-firings-mismatch"),
        ("manifest.json", "\"exit_code\":1", "\"exit_code\":0", "riptide-firings-mismatch"),
        ("manifest.json", "\"event_count\":1", "\"event_count\":9", "riptide-manifest-mismatch"),
        ("inputs/paths.json", "config.json", "../config.json", "entry-path-traversal"),
        ("rerun.sh", "touch", "if touch", "rerun-syntax-invalid"),
    ] {
        pack(".").replace(file, old, new).verify(".").codes(&[code]);
    }
}
