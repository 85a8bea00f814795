//! An engine with formats of its own, an AI thread and a render thread.

use super::assert_at;
use animstage::jobs::Pool;
use animstage::{
    Budget, Capacity, ClipBuilder, Definition, ErrorKind, EventKind, Keys, Mat3x4, ModelBuilder,
    Play, Result, Stage, StateSettings, Tier, Tiers, Transform, Transition, Trigger, View,
};
use std::sync::Arc;
use std::time::Duration;

fn door() -> Result<Definition> {
    let mut model = ModelBuilder::new();
    let frame = model.add_joint("frame", None, Transform::IDENTITY);
    let panel = model.add_joint(
        "panel",
        Some(frame),
        Transform::from_translation([0.0, 1.0, 0.0]),
    );
    model.add_skin("door", [(panel, Mat3x4::IDENTITY)]);
    let mut slide = ClipBuilder::new("slide");
    slide.translation(
        panel,
        Keys::linear([(0.0, [0.0, 1.0, 0.0]), (1.0, [2.0, 1.0, 0.0])]),
    );
    slide.event("creak", 0.25);
    let model = model
        .add_clip(ClipBuilder::new("shut"))
        .add_clip(slide)
        .build()?;

    let mut door = Definition::builder(&model);
    let push = door.add_parameter("push", Trigger(false))?;
    let shut = door.add_state("shut", StateSettings::looping(model.clip("shut")?))?;
    let open = door.add_state("open", StateSettings::once(model.clip("slide")?))?;
    door.add_transition(Transition::new(shut, open).on(push))?;
    door.add_socket(
        "handle",
        panel,
        Transform::from_translation([0.5, 0.0, 0.0]),
    )?;
    door.tiers(Tiers::new([
        Tier::every(1).within(20.0),
        Tier::hertz(10.0),
    ])?)
    .build()
}

#[test]
fn a_door_opens_seen_or_not() -> Result<()> {
    let door = door()?;
    let mut stage = Stage::with_executor(Arc::new(Pool::builder().workers(2).build()));
    stage.set_budget(Budget::Wall(Duration::from_secs(10)));
    let kind = stage.add_kind(&door, Capacity::new(2).events(16))?;
    let (seen, behind) = (
        stage.spawn(kind, [0.0, 0.0, -10.0])?,
        stage.spawn(kind, [0.0, 0.0, 50.0])?,
    );
    let (sender, mut reader, push) = (stage.sender(4)?, stage.snapshots(), door.parameter("push")?);
    std::thread::spawn(move || sender.fire(seen, push))
        .join()
        .expect("the AI thread ends")?;
    stage.fire(behind, push)?;
    stage.set_views(&[View::perspective(
        [0.0; 3],
        [0.0, 0.0, -1.0],
        [0.0, 1.0, 0.0],
        1.0,
        1.5,
    )])?;

    let report = stage.update(0.5)?;
    assert_eq!(
        (report.registered, report.visible, report.evaluated),
        (2, 1, 1)
    );
    let (creak, mut creaked) = (door.model().event("creak")?, Vec::new());
    while let Some(event) = stage.next_event() {
        if matches!(event.kind, EventKind::Clip { name, .. } if name == creak) {
            creaked.push(event.instance);
        }
    }
    assert_eq!(creaked, [seen, behind]);
    let draw = move || {
        reader
            .latest()
            .pose(seen)
            .map(|pose| pose.palette()[0].translation())
    };
    let drawn = std::thread::spawn(draw)
        .join()
        .expect("the render thread ends");
    assert_at(drawn.expect("it is in view"), [1.0, 1.0, 0.0]);

    assert!(stage.pose(behind)?.is_none());
    assert_eq!(stage.playback(behind, None)?.progress, 0.5);
    assert_at(
        stage
            .exact_socket(behind, door.socket("handle")?)?
            .translation(),
        [1.5, 1.0, 0.0],
    );
    stage.despawn(behind)?;
    let refusal = stage
        .play(behind, Play::state(door.state("shut")?))
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::BadHandle);
    Ok(())
}
