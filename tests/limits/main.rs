//! Each limit of `docs/limits.md` and `docs/import.md` can be reached within 2 GiB, and input just past it is refused.
//!
//! `.ci/endurance` runs each of these tests under a cap on time, and adds the slow ones.

#[allow(unsafe_code, dead_code)]
#[path = "../memory/allocator.rs"]
mod allocator;
mod definitions;
mod files;
mod imports;
mod models;
mod stages;
#[allow(dead_code)]
#[path = "../stage/support.rs"]
mod support;

use allocator::{PLENTY, with_room_for};
use animstage::*;
use support::*;

/// Checks that `attempt` works at `limit`, and is refused one past it with an error that names the limit.
#[track_caller]
fn reaches(limit: usize, attempt: impl Fn(usize) -> Result<()>) {
    spans(limit, limit + 1, &limit.to_string(), attempt);
}

/// Checks that `attempt` works for `within`, and is refused for `past` with an error that contains `named`.
#[track_caller]
fn spans<T>(within: T, past: T, named: &str, attempt: impl Fn(T) -> Result<()>) {
    let (within, past) = with_room_for(PLENTY, || (attempt(within), attempt(past)));
    assert_eq!(within, Ok(()));
    let message = past.expect_err("the limit was passed").to_string();
    assert!(message.replace(',', "").contains(named), "{message}");
}

/// Poses, saves, restores and reloads an instance, since input at a limit must also play.
fn play(definition: &Definition) -> Result<()> {
    let mut scene = Scene::new(definition, 1);
    let (instance, mut saved) = (scene.spawn(), Vec::new());
    scene.step(0.3);
    scene.stage.save(&mut saved);
    scene.stage.restore(&saved)?;
    scene.stage.reload(scene.kind, definition)?;
    scene.step(0.3);
    let numbers = scene.pose(instance).matrices().flat_map(|it| it.rows);
    assert!(numbers.flatten().all(f32::is_finite));
    scene.stage.describe(instance).map(drop)
}

/// A skinned chain of joints, each the parent of the next.
fn chain(joints: usize) -> ModelBuilder {
    let joint = |at: usize| (at.checked_sub(1), [0.0, 0.01, 0.0]);
    skeleton(&(0..joints).map(joint).collect::<Vec<_>>())
}

fn names(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|at| format!("n{at}"))
}
