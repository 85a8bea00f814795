//! Whatever loads must also play: these run an asset, and check what a host would rely on.

use animstage::jobs::Inline;
use animstage::units::{UnitDefinition, UnitEvent, UnitSnapshot, Units};
use animstage::{Budget, Definition, Model, ModelBuilder, Play, Stage, Trigger};
use std::sync::Arc;

/// The example robot, which stands for every model that a definition file names.
pub fn robot() -> ModelBuilder {
    static ROBOT: std::sync::LazyLock<ModelBuilder> = std::sync::LazyLock::new(|| {
        let file = include_bytes!("../../examples/robot.gltf");
        ModelBuilder::from_gltf(file, |_| Ok(Vec::new())).expect("the example loads")
    });
    ROBOT.clone()
}

/// A stage on the calling thread, with no budget.
pub fn stage() -> Stage {
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(Budget::Unlimited);
    stage
}

/// Plays the first clips, and checks that a renderer can index with the meshes.
pub fn model(model: &Model) -> animstage::Result<()> {
    for mesh in model.meshes() {
        let vertices = mesh.positions.len();
        assert!(mesh.indices.iter().all(|at| (*at as usize) < vertices));
        let in_palette = |at: &u16| mesh.palette_start + usize::from(*at) < model.palette_len();
        assert!(mesh.skin_joints.iter().flatten().all(in_palette));
        assert!(mesh.palette_start < model.palette_len() || vertices == 0);
    }
    let mut stage = stage();
    let kind = stage.add_kind(&Definition::new(model), 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    stage.update(0.0)?;
    for clip in model.clips().take(3) {
        stage.play(instance, Play::looping(clip).fade(0.2))?;
        stage.update(0.1)?;
        stage.update(0.7)?;
    }
    let pose = stage.pose(instance)?.expect("with no view, all are seen");
    assert!(
        pose.palette()
            .iter()
            .flat_map(|matrix| matrix.rows)
            .flatten()
            .all(f32::is_finite)
    );
    Ok(())
}

/// Visits the first states, with every trigger and float set.
pub fn definition(definition: &Definition) -> animstage::Result<()> {
    let mut stage = stage();
    let kind = stage.add_kind(definition, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    for (turn, (state, _)) in definition.states().take(6).enumerate() {
        stage.update(0.1)?;
        stage.play(instance, Play::state(state).fade(0.1))?;
        stage.force_tier(instance, Some(turn))?;
        for (name, _) in definition.parameters() {
            if let Ok(trigger) = definition.parameter::<Trigger>(name) {
                stage.fire(instance, trigger)?;
            } else if let Ok(float) = definition.parameter(name) {
                stage.set(instance, float, turn as f32 * 0.7)?;
            }
        }
        stage.update(1.3)?;
    }
    for (socket, _) in definition.sockets() {
        stage.exact_socket(instance, socket)?;
    }
    stage.reload(kind, definition)?;
    stage.update(0.1).map(drop)
}

/// Takes a unit through moving, firing and dying.
pub fn unit(definition: &UnitDefinition) -> animstage::Result<()> {
    use UnitEvent::*;
    let mut units = Units::new(stage(), 2.0)?;
    let kind = units.add_kind(definition, 1)?;
    let unit = units.bind(kind, 1, 0, &UnitSnapshot::at([0.0; 3], 0.0))?;
    let life = [
        Fired(0),
        Fired(0),
        Grew(2),
        Started(None),
        Damaged(0.5),
        Fired(1),
        Died,
    ];
    for (tick, event) in (1..).zip(life) {
        let mut snapshot = UnitSnapshot::at([0.0, 0.0, tick as f32], tick as f32);
        (snapshot.aim, snapshot.build_progress) = ([1.0, 0.5, 0.0], tick as f32 / 4.0);
        units.sync(tick, [(unit, snapshot)])?;
        // The file may have no such weapon.
        _ = units.post(tick, [(unit, event)]);
        units.update(f64::from(tick) - 0.5)?;
        look_at(&units);
    }
    for tick in [9.0, 100.0] {
        units.update(tick)?;
        look_at(&units);
    }
    Ok(())
}

/// Reads all that a renderer would.
pub fn look_at(units: &Units) {
    for unit in units.appearances() {
        let meshes = unit.definition().definition().model().meshes().len();
        assert!(unit.meshes().all(|mesh| mesh < meshes));
        let angles = unit.wheel_angles().count() + unit.turret_angles().count();
        std::hint::black_box((unit.transform(), unit.shader_values(), unit.pose(), angles));
    }
}
