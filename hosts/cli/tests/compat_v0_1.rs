//! Command lines that scripts use with release 0.1, and the keys that they read. Never edit these.

use serde_json::Value;
use std::process::Command;

fn assert_gives(line: &str, keys: &str) {
    let output = Command::new(env!("CARGO_BIN_EXE_animstage"))
        .args(line.split_whitespace())
        .current_dir(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../tests/compat/v0_1"
        ))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    for key in keys.split_whitespace() {
        assert!(json.pointer(key).is_some(), "{line} gives no {key}");
    }
}

#[test]
fn run_keeps_its_flags_and_keys() {
    for flags in [
        "--scene crowd --clips walk,run --lod action --pool dedicated --workers 2 --pinned --paced",
        "--scene rts --lod rts --pool shared --budget-ms 1.5 --share-poses",
        "crane.toml --lod off --pool inline --budget-ms none --visible 1 --seed 3",
    ] {
        assert_gives(
            &format!("run {flags} --instances 20 --frames 2 --json"),
            "/simd /cpu_ms/mean /cpu_ms/p50 /cpu_ms/p95 /cpu_ms/p99 /cpu_ms/max /wall_ms/p50
             /over_budget_share /evaluations /joints_evaluated /interpolations /put_off
             /oldest_pose_ms /allocations /events/count /events/digest /jobs_ms /last_frame",
        );
    }
}

#[test]
fn pose_and_inspect_keep_theirs() {
    assert_gives(
        "pose crane.toml --clip lower --time 0.2",
        "/nodes/3/15 /skins/0 /weights",
    );
    assert_gives("pose crane.gltf", "/nodes/3/15");
    assert_gives(
        "inspect crane.toml --json",
        "/clips/0 /clip_bytes /warnings",
    );
}
