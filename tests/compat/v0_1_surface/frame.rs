//! What the documentation promises about a frame of several kinds.

use animstage::jobs::Pool;
use animstage::{
    Budget, ClipBuilder, Definition, Instance, Mat3x4, ModelBuilder, Play, Result, Stage, Tier,
    Tiers, Transform, View,
};
use std::sync::Arc;

const AHEAD: [f32; 3] = [0.0, 0.0, -10.0];
const BEHIND: [f32; 3] = [0.0, 0.0, 50.0];

/// A chain of `joints`, with a clip of one second that has events at 0.25 s and 0.5 s.
fn chain(joints: usize) -> Result<Definition> {
    let mut model = ModelBuilder::new();
    for joint in 0..joints {
        let rest = Transform::from_translation([0.0, 0.5, 0.0]);
        model.add_joint(format!("link {joint}"), joint.checked_sub(1), rest);
    }
    model.add_skin("chain", (0..joints).map(|joint| (joint, Mat3x4::IDENTITY)));
    let mut clip = ClipBuilder::new("rattle");
    clip.duration(1.0).event("clink", 0.25).event("clank", 0.5);
    Ok(Definition::new(&model.add_clip(clip).build()?))
}

fn stage() -> Result<Stage> {
    let mut stage = Stage::with_executor(Arc::new(Pool::builder().workers(3).build()));
    stage.set_budget(Budget::Unlimited);
    let view = View::perspective([0.0; 3], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0], 1.0, 1.5);
    stage.set_views(&[view])?;
    Ok(stage)
}

/// Spawns three kinds in turns and past their capacity, and replaces some of the instances.
/// Returns the live instances in the order of their indices.
fn populate(stage: &mut Stage) -> Result<Vec<Instance>> {
    let mut kinds = Vec::new();
    for joints in [2, 3, 2] {
        let definition = chain(joints)?;
        let clip = definition.model().clip("rattle")?;
        kinds.push((stage.add_kind(&definition, 20)?, clip));
    }
    let mut instances = Vec::new();
    for (number, (kind, clip)) in kinds.iter().cycle().take(400).enumerate() {
        let instance = stage.spawn(*kind, AHEAD)?;
        stage.play(instance, Play::looping(*clip))?;
        instances.push(instance);
        if number % 4 == 3 {
            stage.despawn(instances.remove(number / 2))?;
        }
    }
    instances.sort_by_key(|instance| instance.index());
    Ok(instances)
}

#[test]
fn events_come_by_index_and_then_by_time_after_those_of_scrubs() -> Result<()> {
    let mut stage = stage()?;
    let instances = populate(&mut stage)?;
    stage.set_hidden(
        instances
            .iter()
            .step_by(2)
            .map(|instance| (*instance, true)),
    )?;
    stage.update(0.75)?;
    let milliseconds = |seconds: f64| (seconds * 1e3).round();
    let found: Vec<_> = (stage
        .events()
        .iter()
        .map(|e| (e.instance, milliseconds(e.time))))
    .collect();
    let wanted: Vec<_> = (instances.iter().flat_map(|i| [(*i, 250.0), (*i, 500.0)])).collect();
    assert_eq!(found, wanted);

    let scrubbed = [instances[200], instances[7]];
    for instance in scrubbed {
        stage.jump(instance, None, 0.4)?;
        stage.scrub(instance, None, 0.6)?;
    }
    stage.update(0.5)?;
    let found: Vec<_> = stage.events().iter().map(|event| event.instance).collect();
    let rest = instances.into_iter().filter(|i| !scrubbed.contains(i));
    assert_eq!(found, scrubbed.into_iter().chain(rest).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn poses_come_by_index_and_only_for_what_is_in_view() -> Result<()> {
    let mut stage = stage()?;
    let mut instances = populate(&mut stage)?;
    let mut reader = stage.snapshots();
    assert_eq!(stage.poses().count(), 0);
    stage.set_position(instances.remove(100), BEHIND)?;
    stage.set_hidden([(instances.remove(5), true)])?;
    let report = stage.update(0.1)?;
    assert_eq!((report.registered, report.visible), (300, 298));
    assert_eq!(stage.poses().map(|(i, _)| i).collect::<Vec<_>>(), instances);
    let mut held: Vec<_> = reader.latest().poses().map(|(i, _)| i).collect();
    held.sort_by_key(|instance| instance.index());
    assert_eq!(held, instances);
    Ok(())
}

#[test]
fn the_jobs_keep_their_names() -> Result<()> {
    let mut stage = stage()?;
    populate(&mut stage)?;
    stage.update(0.1)?;
    let names: Vec<_> = stage.job_times().map(|(name, _)| name).collect();
    let released = "commands,significance,advance,budget fit,select,plan chunks,pose required,\
                    pose overdue,pose greater,pose lesser,pose attached,join,event flush";
    for name in released.split(',') {
        assert!(names.contains(&name), "no job is named {name:?}");
    }
    assert!(stage.job_spans().all(|span| names.contains(&span.job)));
    Ok(())
}

#[test]
fn a_child_is_seen_and_posed_with_its_parent_until_it_is_let_go() -> Result<()> {
    let mut stage = stage()?;
    let mut spawn = |joints, position, tier| {
        let definition = chain(joints)?;
        let kind = stage.add_kind(&definition, 1)?;
        stage.set_tiers(kind, &Tiers::new([tier])?)?;
        let instance = stage.spawn(kind, position)?;
        stage.play(instance, Play::looping(definition.model().clip("rattle")?))?;
        Result::<_>::Ok(instance)
    };
    let child = spawn(2, BEHIND, Tier::every(1))?;
    let parent = spawn(3, AHEAD, Tier::every(4))?;
    stage.attach(child, Some(parent))?;
    assert!(stage.attach(parent, Some(child)).is_err());
    let mut changes = 0;
    for _ in 0..12 {
        stage.update(1.0 / 60.0)?;
        let changed = |instance| stage.pose(instance).map(|p| p.expect("in view").changed());
        assert_eq!(changed(child)?, changed(parent)?);
        changes += usize::from(changed(child)?);
    }
    assert!((3..=4).contains(&changes), "{changes}");

    let child_has_pose = |stage: &mut Stage| {
        stage.update(1.0 / 60.0)?;
        stage.pose(child).map(|pose| pose.is_some())
    };
    stage.attach(child, None)?;
    assert!(!child_has_pose(&mut stage)?);
    stage.attach(child, Some(parent))?;
    stage.set_position(child, AHEAD)?;
    stage.set_position(parent, BEHIND)?;
    assert!(!child_has_pose(&mut stage)?);
    stage.despawn(parent)?;
    assert!(child_has_pose(&mut stage)?);
    Ok(())
}
