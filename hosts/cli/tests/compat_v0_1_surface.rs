//! The flags, keys and values of release 0.1 that `compat_v0_1.rs` leaves out. Never edit these.

use serde_json::{Value, json};
use std::process::{Command, Output};

fn animstage<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Output {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/compat/v0_1");
    let mut command = Command::new(env!("CARGO_BIN_EXE_animstage"));
    command
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap()
}

fn parse(output: Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn run(line: &str) -> Value {
    parse(animstage(line.split(' ')))
}

fn assert_has(json: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(json.pointer(key).is_some(), "no {key} in {json}");
    }
}

#[test]
fn the_same_values_give_the_same_events() {
    for (scene, count, digest) in [
        ("crowd", 1045, "e65db29362f69aac"),
        ("rts", 838, "12ab939b4f3b3dc3"),
    ] {
        let summary = run(&format!(
            "run --scene {scene} --instances 200 --frames 120 --json"
        ));
        assert_eq!(
            summary["events"],
            json!({ "count": count, "digest": digest }),
            "{scene}"
        );
    }
}

#[test]
fn run_keeps_its_defaults_and_keys() {
    assert_eq!(
        run("run --frames 1 --visible 0 --json")["instances"],
        10_000
    );
    let summary = run("run --instances 1 --clips walk --json");
    assert_eq!(summary["frames"], 600);
    assert_eq!(summary["budget_ms"], 2.0);
    assert!(summary["jobs_ms"][0][0].is_string() && summary["jobs_ms"][0][1].is_number());
    assert_has(
        &summary,
        "/workers /over_budget_frames /over_budget_by_required_poses /wall_ms/mean /wall_ms/p95
         /wall_ms/p99 /wall_ms/max /last_frame/visible /last_frame/evaluated /last_frame/shared
         /last_frame/interpolated /last_frame/demoted /last_frame/put_off /last_frame/frozen
         /last_frame/tiers/7",
    );
}

#[test]
fn pose_and_inspect_keep_their_keys() {
    assert_eq!(
        run("pose crane.toml --clip 3 --time 9"),
        run("pose crane.toml --clip lower --time 0.4")
    );
    assert_has(
        &run("inspect crane.toml --json"),
        "/skeletons/0/joints/1/name /skeletons/0/joints/1/parent /skins/0/name /skins/0/joints/3
         /morphs /clips/1/name /clips/1/duration /clips/1/frames /clips/1/bytes
         /clips/1/events/0/name /clips/1/events/0/time /parameters/0/name /parameters/0/type
         /layers/2 /states/5 /sockets/1",
    );
}

#[test]
fn pools_keeps_its_flags_keys_and_files() {
    let folder = tempfile::tempdir().unwrap();
    let line = "pools crane.toml --scene crowd --instances 20 --seed 2 --visible 1 --clips slow,fast \
                --lod action --share-poses --rounds 2 --frames 1 --workers 2 --json --out";
    assert_has(
        &parse(animstage(line.split(' ').chain(folder.path().to_str()))),
        "/workers /instances /rows/23/strategy /rows/0/load /rows/0/wall_ms/p50 /rows/0/cpu_ms/p99
         /rows/0/frame_ms/mean /rows/0/background_jobs_per_s /rows/0/wake_latency_us
         /rows/0/steals_per_frame /rows/0/idle_cpu_share /verdicts/3/load /verdicts/0/recommended
         /verdicts/0/fastest/0",
    );
    for name in ["pools.json", "pools.svg"] {
        assert!(folder.path().join(name).exists(), "{name}");
    }
}

#[test]
fn exit_codes_stay() {
    for (line, code) in [
        ("--version", 0),
        ("inspect crane.gltf", 0),
        ("run --instances 1 --frames 1", 0),
        // The flag is only parsed, so that no profiler is served.
        ("run --tracy --help", 0),
        ("inspect absent.gltf", 1),
        ("run --scene rts crane.toml", 2),
    ] {
        assert_eq!(
            animstage(line.split(' ')).status.code(),
            Some(code),
            "{line}"
        );
    }
}
