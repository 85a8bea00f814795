//! Small unit definitions, and ways to run them.

use crate::support::empty_stage;
use animstage::units::{UnitDefinition, Units};
use animstage::{Mesh, ModelBuilder, Transform};

pub const TANK: &str = r#"
kind = "vehicle"
wheels = { joint = "wheel", radius = 0.5 }
tracks = [{ length = 10, offset = 1 }, { length = 10, offset = -1 }]
chassis = { joint = "hull", pitch_degrees = 1 }
turrets.main = { joint = "turret", rate_degrees = 90, step_degrees = 10, barrel = "barrel" }
turrets.cupola = { joint = "cupola", rate_degrees = 180, limit_degrees = [-30, 30] }
weapons.cannon = { interval = 2, socket = "muzzle", recoil = { joint = "barrel", distance = 0.5 } }
death = { wreck = "wreck", remains = 20 }
"#;

/// A model whose meshes have the names and numbers of its joints, with `unit` as its `[unit]` table.
pub fn machine(unit: &str) -> animstage::Result<UnitDefinition> {
    let text = format!(
        "format = 1\nmodel.file = 'machine'\nsockets.muzzle = {{ joint = 'barrel', translation = [0, 0, 2] }}\n\
         outputs.joint_matrices = true\n[unit]\n{unit}"
    );
    UnitDefinition::from_toml("machine.toml", text.as_bytes(), |_| {
        let mut model = ModelBuilder::new();
        let parents = [None, None, Some(0), Some(2), Some(2), None];
        for (name, parent) in ["hull", "wheel", "turret", "barrel", "cupola", "wreck"]
            .into_iter()
            .zip(parents)
        {
            let mut mesh = Mesh::default();
            (mesh.name, mesh.joint) = (
                name.into(),
                model.add_joint(name, parent, Transform::IDENTITY),
            );
            model.add_mesh(mesh);
        }
        Ok(model)
    })
}

/// The example's infantry, with one piece of its text replaced.
pub fn sentry(from: &str, to: &str) -> UnitDefinition {
    let text = include_str!("../../examples/sentry.toml").replace(from, to);
    UnitDefinition::from_toml("sentry.toml", text.as_bytes(), |_| {
        Ok(ModelBuilder::load("examples/robot.gltf")?)
    })
    .unwrap()
}

pub fn units() -> Units {
    Units::new(empty_stage(), 10.0).unwrap()
}

/// Runs a frame, and gives its cues by name.
pub fn draw(units: &mut Units, tick: f64) -> Vec<String> {
    units.update(tick).unwrap();
    units
        .cues()
        .iter()
        .map(|cue| units.cue_name(cue.name).unwrap().into())
        .collect()
}

#[track_caller]
pub fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N]) {
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(found, expected)| (found - expected).abs() < 2e-3);
    assert!(is_near, "{found:?} is not {expected:?}");
}
