//! The command line's flags, JSON and exit codes.

use serde_json::Value;
use std::process::{Command, Output};

fn animstage<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Output {
    Command::new(env!("CARGO_BIN_EXE_animstage"))
        .args(arguments)
        .output()
        .unwrap()
}

fn json(line: &str) -> Value {
    let output = animstage(line.split(' ').chain(["--json"]));
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_run_counts_what_it_did() {
    let run = json(
        "run --instances 50 --frames 30 --visible 1 --lod off --budget-ms none --clips walk,run",
    );
    assert_eq!(run["evaluations"], 50 * 30);
    assert_eq!(run["joints_evaluated"], 50 * 30 * 53);
    assert_eq!(
        (&run["allocations"], &run["over_budget_share"]),
        (&0.into(), &0.0.into())
    );
    assert!(
        run["cpu_ms"]["p50"].as_f64() <= run["cpu_ms"]["max"].as_f64()
            && run["wall_ms"]["p99"].is_f64()
    );
    assert_eq!(
        json("run --instances 500 --frames 30 --visible 0")["evaluations"],
        0
    );
}

#[test]
fn a_run_that_cannot_pin_its_threads_says_so_and_goes_on() {
    // These are more threads than a machine that runs tests has cores.
    let run = json("run --instances 5 --frames 2 --pool dedicated --pinned --workers 256");
    let warning = run["pool_warnings"][0].as_str().unwrap();
    assert!(warning.contains("runs unpinned"), "{warning}");
    assert_eq!(run["frames"], 2);
    assert!(
        json("run --instances 5 --frames 2")
            .get("pool_warnings")
            .is_none()
    );
}

#[test]
fn a_warning_of_a_pool_is_printed_once() {
    let output = animstage("run --instances 5 --frames 2 --pinned --workers 256".split(' '));
    assert!(String::from_utf8_lossy(&output.stderr).contains("runs unpinned"));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("runs unpinned"));
}

#[test]
fn events_depend_on_the_seed_and_on_nothing_that_skips_poses() {
    for scene in ["crowd", "rts"] {
        let events = |flags: &str| {
            json(&format!(
                "run --scene {scene} --instances 1500 --frames 90 {flags}"
            ))["events"]
                .clone()
        };
        let full = events("--budget-ms none --lod off --pool inline");
        assert!(full["count"].as_u64().unwrap() > 100);
        assert_eq!(events("--budget-ms 0.05 --workers 3 --share-poses"), full);
        assert_eq!(events("--pool shared --lod rts"), full);
        assert_eq!(events("--budget-ms 0.3 --wall-ms 0.2 --workers 2"), full);
        assert_ne!(events("--seed 2"), full);
    }
}

#[test]
fn the_town_allocates_only_between_frames() {
    let run = json("run --scene town");
    assert_eq!(run["instances"], 300);
    assert_eq!(run["allocations"], 0);
    assert!(run["streaming_allocations"].as_u64() > Some(0));
    assert!(run["evaluations"].as_u64() > Some(0));
}

#[test]
fn the_towns_events_depend_on_the_seed_and_on_nothing_that_skips_poses() {
    let events = |flags: &str| {
        let line = format!("run --scene town --kinds 12 --frames 200 {flags}");
        let run = json(&line);
        assert_eq!(run["allocations"], 0, "{line}");
        run["events"].clone()
    };
    let full = events("--budget-ms none --lod off --pool inline --visible 1");
    assert!(full["count"].as_u64() > Some(1000));
    assert_eq!(events("--budget-ms 0.05 --workers 3 --share-poses"), full);
    assert_eq!(events("--pool shared --lod rts --visible 0.1"), full);
    assert_ne!(events("--seed 2"), full);
}

#[test]
fn pools_runs_the_town() {
    let comparison = json("pools --scene town --instances 20 --kinds 4 --rounds 2 --frames 1");
    assert_eq!(comparison["instances"], 20);
    assert_eq!(comparison["rows"].as_array().unwrap().len(), 24);
}

#[test]
fn bad_files_exit_with_1_and_name_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes, cause) in [
        ("missing.glb", None, "os error"),
        (
            "cut.glb",
            Some(&b"glTF\x02\0\0\0\xff\0\0\0\x40\0\0\0JSON{"[..]),
            "truncated",
        ),
        ("broken.gltf", Some(b"{\"nodes\": [{]}"), "line 1"),
        (
            "ring.gltf",
            Some(br#"{"asset":{"version":"2.0"},"nodes":[{"children":[1]},{"children":[0]}]}"#),
            "cycle",
        ),
    ] {
        let path = folder.path().join(name);
        bytes.inspect(|bytes| std::fs::write(&path, bytes).unwrap());
        for command in ["run", "pose", "inspect"] {
            let output = animstage([command, path.to_str().unwrap()]);
            let message = String::from_utf8(output.stderr).unwrap();
            assert_eq!(output.status.code(), Some(1), "{message}");
            assert!(
                message.contains(name) && message.contains(cause) && output.stdout.is_empty(),
                "{message}"
            );
        }
    }
}

#[test]
fn an_unknown_clip_exits_with_1_and_offers_the_nearest() {
    let output = animstage(["run", "--clips", "wlak"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("\"walk\"")
    );
}

#[test]
fn bad_usage_exits_with_2() {
    for line in [
        "run --visible 2",
        "run --workers 0",
        "run --budget-ms soon",
        "run --clips idle,walk,run",
        "run --kinds 5",
        "pools --scene rts --kinds 5",
        "run --scene town --kinds 0",
        "run --scene town --clips walk",
        "pose",
        "dance",
    ] {
        assert_eq!(animstage(line.split(' ')).status.code(), Some(2), "{line}");
    }
}

#[test]
fn pools_reports_every_strategy_under_every_load() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "pools --instances 200 --rounds 2 --frames 1 --json --out".split(' ');
    let comparison: Value =
        serde_json::from_slice(&animstage(flags.chain(folder.path().to_str())).stdout).unwrap();
    let rows = comparison["rows"].as_array().unwrap();
    for strategy in ["inline", "dedicated", "pinned", "shared", "rayon", "naive"] {
        for load in ["none", "short", "long", "both"] {
            let row = rows
                .iter()
                .find(|row| row["strategy"] == strategy && row["load"] == load)
                .unwrap();
            assert!(
                row["wall_ms"]["p50"].as_f64() > Some(0.0)
                    && row["cpu_ms"]["p50"].as_f64() > Some(0.0)
            );
        }
    }
    assert!(
        std::fs::read_to_string(folder.path().join("pools.svg"))
            .unwrap()
            .contains("dedicated")
    );
    assert!(folder.path().join("pools.json").exists());
}

#[test]
fn each_limit_can_be_given_alone_or_with_the_other() {
    for (flags, cpu, wall) in [
        ("", None, Some(2.0)),
        ("--budget-ms 3", Some(3.0), None),
        ("--wall-ms 1.5", None, Some(1.5)),
        ("--budget-ms 3 --wall-ms 1.5", Some(3.0), Some(1.5)),
        ("--budget-ms none --wall-ms 1.5", None, Some(1.5)),
        ("--budget-ms none", None, None),
        ("--wall-ms none", None, None),
        ("--scene rts", Some(2.0), None),
    ] {
        let run = json(format!("run --instances 5 --frames 1 {flags}").trim());
        let limits = ["cpu_limit_ms", "wall_limit_ms", "budget_ms"].map(|key| run[key].as_f64());
        assert_eq!(limits, [cpu, wall, cpu.or(wall)], "{flags}");
        assert!(run.get("screen_error_px").is_none());
    }
}

#[test]
fn the_error_on_screen_is_zero_at_full_quality_and_grows_with_tiers() {
    for scene in ["crowd", "rts", "town --kinds 6"] {
        let error = |lod: &str| {
            let run = json(&format!(
                "run --scene {scene} --instances 300 --frames 10 --budget-ms none --measure-error --lod {lod}"
            ));
            assert_eq!(run["allocations"], 0);
            ["mean", "p95", "max"].map(|key| run["screen_error_px"][key].as_f64().unwrap())
        };
        assert_eq!(error("off"), [0.0; 3], "{scene}");
        let [mean, p95, max] = error("action");
        assert!(
            0.0 < mean && p95 <= max && max < 200.0,
            "{scene}: {mean} {p95} {max}"
        );
    }
}

#[test]
fn the_built_in_crowd_has_tiers_only_with_the_released_budget_flag_or_on_request() {
    for (flags, has_tiers) in [("", false), ("--budget-ms 2", true), ("--lod action", true)] {
        let run = json(format!("run --instances 300 --visible 1 --frames 1 {flags}").trim());
        assert_eq!(run["last_frame"]["tiers"][0] != 300, has_tiers, "{flags}");
    }
}

#[test]
fn the_hero_runs_with_no_allocation() {
    let run = json("run ../../examples/hero.toml --instances 200 --visible 1 --frames 120");
    assert_eq!(run["allocations"], 0);
    assert!(run["evaluations"].as_u64().unwrap() > 200);
}

#[test]
fn inspect_lists_actions_writes_graphviz_and_warns_of_a_state_out_of_reach() {
    let hero = json("inspect ../../examples/hero.toml");
    assert_eq!(hero["actions"][0]["sections"][2], "third");
    assert_eq!(hero["warnings"], serde_json::json!([]));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("robot.toml");
    std::fs::copy(
        "../../examples/robot.gltf",
        folder.path().join("robot.gltf"),
    )
    .unwrap();
    let text = "format = 1\nmodel.file = 'robot.gltf'\nstates = { first.clip = 'walk', apart.clip = 'run' }";
    std::fs::write(&path, text).unwrap();
    let output = animstage(["inspect", path.to_str().unwrap(), "--dot"]);
    assert!(output.stdout.starts_with(b"digraph"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("apart"));
}

#[test]
fn a_rollback_changes_no_event_and_no_state() {
    for scene in [
        "crowd --instances 300",
        "rts --instances 300",
        "town --instances 40 --kinds 6",
    ] {
        let run = |flags: &str| json(&format!("run --scene {scene} --frames 80 {flags}"));
        let plain = run("--budget-ms none --pool inline");
        for flags in [
            "--rollback 1 --budget-ms none --workers 1",
            "--rollback 8 --budget-ms 0.05 --workers 3 --share-poses",
        ] {
            let rolled = run(flags);
            assert_eq!(
                [&rolled["events"], &rolled["state_digest"]],
                [&plain["events"], &plain["state_digest"]],
                "{scene} {flags}"
            );
        }
        assert_ne!(run("--seed 2")["state_digest"], plain["state_digest"]);
    }
    assert_eq!(
        json("run --instances 300 --frames 30 --rollback 8")["allocations"],
        0
    );
}

#[test]
fn a_recording_replays_under_another_budget_and_when_truncated() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.rec");
    let file = path.to_str().unwrap();
    for scene in [
        "--scene rts",
        "--scene town --kinds 6",
        "../../examples/hero.toml --rollback 2",
    ] {
        let run = json(&format!(
            "run {scene} --instances 30 --frames 80 --budget-ms none --record {file}"
        ));
        let replay = json(&format!("replay {file} --budget-ms 0.02 --pool inline"));
        assert_eq!(
            (&replay["frames"], &replay["truncated"]),
            (&200.into(), &false.into())
        );
        assert!(replay["state_digest"] == run["state_digest"] || scene.contains("rts"));
    }
    let whole = std::fs::read(&path).unwrap();
    std::fs::write(&path, &whole[..whole.len() - 30]).unwrap();
    let replay = json(&format!("replay {file}"));
    assert_eq!(
        (&replay["frames"], &replay["truncated"]),
        (&199.into(), &true.into())
    );
}

#[test]
fn diff_names_where_two_saves_part() {
    let folder = tempfile::tempdir().unwrap();
    for scene in ["crowd", "rts"] {
        let [first, same, other] = ["--workers 1", "--budget-ms 0.01", "--seed 2"].map(|flags| {
            let path = folder
                .path()
                .join(flags.replace(' ', ""))
                .to_str()
                .unwrap()
                .to_owned();
            json(&format!(
                "run --scene {scene} --instances 20 --frames 1 {flags} --save {path}"
            ));
            path
        });
        assert!(json(&format!("diff {first} {same}"))["difference"].is_null());
        let output = animstage(["diff", &first, &other]);
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stdout.starts_with(b"instance "));
    }
}
