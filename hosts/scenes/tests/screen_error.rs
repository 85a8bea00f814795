//! The stage's schedule errs about as little as a square-root schedule with as many poses.

use animstage::{Model, Result};
use animstage_scenes::character;
use animstage_scenes::field::Field;
use std::io::Write;
use std::path::Path;

fn check(model: &Model, clips: &[&str], camera_moves: bool) -> Result<()> {
    let field = Field {
        model,
        clips,
        instances: 400,
        camera_moves,
        frames: 90,
    };
    for fraction in [0.08, 0.2, 0.45] {
        let outcome = field.run(fraction)?;
        let poses = outcome.mean_poses();
        let ratio = outcome.error.mean() / field.square_root_error(poses)?.mean();
        let found = format!("{clips:?} at {fraction}: {poses} poses, {ratio} times the error");
        assert!(poses > 0.85 * fraction * 400.0, "{found}");
        assert!((0.7..1.25).contains(&ratio), "{found}");
        assert!(outcome.oldest <= 0.5, "{found}; {} s", outcome.oldest);
        assert_eq!(outcome.overruns, 0, "{found}");
    }
    Ok(())
}

#[test]
fn on_the_built_in_character() -> Result<()> {
    let model = character::model().build()?;
    check(&model, &["idle", "walk", "run"], true)?;
    check(&model, &["idle", "attack", "death"], false)
}

#[test]
fn on_the_benchmark_rig() -> Result<()> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    if !data.exists() {
        assert!(std::env::var_os("CI").is_none(), "CI needs ../shared/data");
        // Past the harness's capture, which would hide it.
        writeln!(std::io::stderr(), "skipped: ../shared/data does not exist").unwrap();
        return Ok(());
    }
    let file = "gltf/characters/quaternius-ual/AnimationLibrary_Godot_Standard.gltf";
    let clips = [
        "Idle_Loop",
        "Idle_Talking_Loop",
        "Walk_Loop",
        "Jog_Fwd_Loop",
        "Sprint_Loop",
    ];
    check(&Model::load(data.join(file))?, &clips, false)
}
