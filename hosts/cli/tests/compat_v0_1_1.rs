//! The commands, flags, keys and exit codes that release 0.1.1 added. Never edit these.

use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

const ACTOR: &str = "format = 1
model.file = 'waver.vrm'
states.wave = { clip = 'wave' }
actions.greet.sections = [{ name = 'hello', clip = 'wave' }]
[clips.wave]
windows.open = [0.5, 1.5]
curves.effort = 1
tracks = [{ joint = 'hips', translation = [[0, 0, 0, 0], [2, 0, 0, 2]] }]";

const STICK: &str = "HIERARCHY
ROOT hips
{
OFFSET 0 100 0
CHANNELS 3 Zrotation Xrotation Yrotation
End Site
{
OFFSET 0 70 0
}
}
MOTION
Frames: 2
Frame Time: 0.5
0 0 0
0 0 45
";

/// A scratch folder with a model, a definition and a motion capture, which the commands run in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.copy("baked_1/waver.vrm");
        folder.write("actor.toml", ACTOR);
        folder.write("stick.bvh", STICK);
        folder
    }

    /// Copies one of the frozen files of the library's compatibility tests.
    fn copy(&self, file: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../tests/compat")
            .join(file);
        std::fs::copy(&source, self.0.path().join(source.file_name().unwrap())).unwrap();
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> Output {
        let output = Command::new(env!("CARGO_BIN_EXE_animstage"))
            .args(line.split_whitespace())
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {output:?}");
        output
    }

    #[track_caller]
    fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_slice(&self.exits(code, line).stdout).unwrap()
    }
}

#[track_caller]
fn assert_has(json: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(json.pointer(key).is_some(), "no {key} in {json}");
    }
}

#[test]
fn run_keeps_its_flags_and_keys() {
    let summary = Folder::new().json(
        0,
        "run actor.toml --instances 2 --frames 2 --visible 1 --budget-ms 3 --wall-ms 1.5
         --measure-error --rollback 1 --palette compact --json",
    );
    assert_eq!(summary["cpu_limit_ms"], 3.0);
    assert_eq!(summary["wall_limit_ms"], 1.5);
    assert_eq!(summary["state_digest"].as_str().unwrap().len(), 16);
    assert_has(
        &summary,
        "/rollback_ms/mean /rollback_ms/p50 /rollback_ms/p95 /rollback_ms/p99 /rollback_ms/max
         /screen_error_px/mean /screen_error_px/p95 /screen_error_px/max /streaming_allocations
         /last_frame/still",
    );
}

#[test]
fn each_scene_keeps_its_default_limit() {
    let folder = Folder::new();
    for (flags, limits) in [
        ("actor.toml", json!([null, 2.0])),
        (
            "actor.toml --wall-ms none --palette matrix",
            json!([null, null]),
        ),
        ("--scene town --kinds 1", json!([2.0, null])),
    ] {
        let run = folder.json(0, &format!("run {flags} --instances 2 --frames 1 --json"));
        assert_eq!(
            json!([run["cpu_limit_ms"], run["wall_limit_ms"]]),
            limits,
            "{flags}"
        );
    }
}

#[test]
fn run_and_pools_report_warnings_of_their_pools() {
    let folder = Folder::new();
    let with = |command: &str, workers: usize| {
        folder.json(
            0,
            &format!("{command} --instances 1 --frames 1 --workers {workers} --json"),
        )
    };
    // These are more threads than a machine that runs tests has cores to pin them to.
    assert!(with("run actor.toml --pinned", 256)["pool_warnings"][0].is_string());
    // So many threads would make `pools` slow. With 3, only a small machine gives a warning.
    let [run, pools] = [
        "run actor.toml --pinned",
        "pools actor.toml --palette matrix --rounds 2",
    ]
    .map(|command| with(command, 3)["pool_warnings"][0].is_string());
    assert_eq!(run, pools);
}

#[test]
fn pose_keeps_its_flags_and_keys() {
    let folder = Folder::new();
    for palette in ["matrix", "compact"] {
        let pose = folder.json(0, &format!("pose waver.vrm --palette {palette} --vertices"));
        assert_has(&pose, "/names/0 /vertices/0/2");
    }
    let height = |flags| {
        let pose = folder.json(0, &format!("pose stick.bvh {flags}"));
        let hips = (pose["names"].as_array().unwrap().iter()).position(|name| name == "hips");
        pose["nodes"][hips.unwrap()][13].as_f64().unwrap().round()
    };
    assert!(height("") < 100.0);
    assert_eq!(height("--source-units"), 100.0);
}

#[test]
fn inspect_keeps_its_flags_and_keys() {
    let folder = Folder::new();
    let found = folder.json(0, "inspect actor.toml --json");
    assert_has(
        &found,
        "/clips/0/error /expressions/0/name /expressions/0/morphs/0",
    );
    for (key, value) in [
        ("/clips/0/windows/0/name", json!("open")),
        ("/clips/0/windows/0/start", json!(0.5)),
        ("/clips/0/windows/0/end", json!(1.5)),
        ("/clips/0/curves/0", json!("effort")),
        ("/actions/0/name", json!("greet")),
        ("/actions/0/sections/0", json!("hello")),
    ] {
        assert_eq!(found.pointer(key), Some(&value), "{key}");
    }
    let graph = folder.exits(0, "inspect actor.toml --dot").stdout;
    assert!(graph.starts_with(b"digraph"));
}

#[test]
fn bake_keeps_its_flags_keys_and_files() {
    let folder = Folder::new();
    assert_has(
        &folder.json(0, "bake actor.toml --json"),
        "/errors /files/0/source /files/0/out /files/0/bytes /files/0/clip_bytes /files/0/warnings
         /files/0/clips/0/name /files/0/clips/0/frames /files/0/clips/0/bytes /files/0/clips/0/error",
    );
    assert_eq!(
        folder.json(0, "pose actor.animstage --clip wave --time 1"),
        folder.json(0, "pose actor.toml --clip wave --time 1")
    );
    folder.exits(0, "bake actor.toml --no-meshes --out bare.animstage");
    assert!(folder.read("bare.animstage").len() < folder.read("actor.animstage").len());

    folder.write("broken.toml", "format = 'none'");
    let report = folder.json(1, "bake . --source-units --out baked --json");
    assert!(report["errors"][0].is_string());
    assert_eq!(
        folder.json(0, "pose baked/stick.animstage"),
        folder.json(0, "pose stick.bvh --source-units")
    );
}

#[test]
fn replay_keeps_its_flags_and_keys() {
    let folder = Folder::new();
    let run = folder.json(
        0,
        "run actor.toml --instances 2 --frames 2 --record whole --json",
    );
    let replay = folder.json(
        0,
        "replay whole actor.toml --budget-ms 3 --wall-ms none --pool dedicated --workers 2 --pinned --json",
    );
    assert_eq!(replay["state_digest"], run["state_digest"]);
    assert_eq!(replay["frames"], 122);
    assert_eq!(replay["truncated"], false);
    assert_has(
        &replay,
        "/logic_steps /evaluations /slowest_frame /cpu_ms/mean /cpu_ms/p50 /cpu_ms/p95 /cpu_ms/p99
         /cpu_ms/max /wall_ms/mean /wall_ms/p50 /wall_ms/p95 /wall_ms/p99 /wall_ms/max",
    );
    let whole = folder.read("whole");
    folder.write("cut", &whole[..whole.len() / 2]);
    for flags in ["--pool inline --paced", "--pool shared"] {
        let replay = folder.json(0, &format!("replay cut {flags} --json"));
        assert_eq!(replay["truncated"], true);
    }
}

#[test]
fn diff_keeps_its_keys() {
    let folder = Folder::new();
    for seed in [1, 2] {
        folder.exits(
            0,
            &format!("run actor.toml --instances 2 --frames 1 --seed {seed} --save {seed}"),
        );
    }
    assert_eq!(
        folder.json(0, "diff 1 1 --json").get("difference"),
        Some(&Value::Null)
    );
    assert_has(
        &folder.json(1, "diff 1 2 --json"),
        "/difference/instance /difference/field /difference/first /difference/second",
    );
}

#[test]
fn exit_codes_stay() {
    let folder = Folder::new();
    folder.copy("stored_1/units.save");
    for (line, code) in [
        ("diff units.save units.save", 0),
        ("diff units.save actor.toml", 1),
        ("diff units.save", 2),
        ("replay actor.toml", 1),
        ("replay", 2),
        ("bake absent.gltf", 1),
        ("bake actor.toml --out waver.vrm", 1),
        ("bake", 2),
        ("inspect actor.toml --json --dot", 2),
        ("run --kinds 5", 2),
        // The flags are only parsed, since `run` has the same ones and is quicker.
        ("pools --scene town --kinds 1 --help", 0),
        ("run --scene town actor.toml", 2),
        ("run --wall-ms soon", 2),
    ] {
        folder.exits(code, line);
    }
}
