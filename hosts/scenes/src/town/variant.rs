//! One kind of character: a model and a definition of its own, on its species' skeleton.

use super::species::Species;
use crate::template::{self, Template};
use animstage::{
    BlendSpace, Definition, DefinitionBuilder, LayerSettings, Mesh, Model, Motion, Parameter,
    Result, StateSettings, Transform, Transition, Trigger,
};
use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

/// The parameters that direct a character.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parameters {
    pub(super) moving: Parameter<bool>,
    /// From a walk at 0 to a run at 1.
    pub(super) pace: Parameter<f32>,
    pub(super) gesture: Parameter<Trigger>,
}

/// Makes a kind with its own colours, posture and clips. A third of the people also wear a hat,
/// which has a skin and a socket of its own.
pub(super) fn generate(
    species: &Species,
    rng: &mut Rng,
) -> Result<(DefinitionBuilder, Parameters)> {
    let mut body = species.template.clone();
    recolor(&mut body.mesh, rng);
    vary_clips(&mut body, species.upper_body, rng);
    let crown = species.crown.filter(|_| rng.u32(0..3) == 0);

    let mut model = body.into_builder();
    let head = model.joint("head")?;
    if let Some(height) = crown {
        let mut hat = Mesh::default();
        let color = [rng.f32(), rng.f32(), rng.f32(), 1.0];
        for size in [vec3(0.38, 0.02, 0.38), vec3(0.2, 0.16, 0.22)] {
            template::add_box(&mut hat, 0, Vec3::Y * (size.y / 2.0 - 0.05), size, color);
        }
        let on_head = Transform::from_translation(Vec3::Y * height).to_matrix();
        hat.skin = Some(model.add_skin("hat", [(head, on_head)]));
        model.add_mesh(hat);
    }
    let model = model.build()?;

    let (mut builder, parameters) = state_machine(&model, species)?;
    for (name, joint, offset) in &species.sockets {
        builder.add_socket(name, model.joint(joint)?, *offset)?;
    }
    if let Some(height) = crown {
        builder.add_socket("hat", head, Transform::from_translation(Vec3::Y * height))?;
    }
    builder.minor_joints_under(0.05)?;
    Ok((builder, parameters))
}

fn recolor(mesh: &mut Mesh, rng: &mut Rng) {
    let tint = [(); 3].map(|()| 0.45 + 0.75 * rng.f32());
    for color in &mut mesh.colors {
        for (channel, tint) in color.iter_mut().zip(tint) {
            *channel = (*channel * tint).min(1.0);
        }
    }
}

/// Changes the posture and the sway of the upper body. The legs keep their motion, so the feet
/// stay on the ground.
fn vary_clips(body: &mut Template, upper_body: &str, rng: &mut Rng) {
    let Some(joint) = body.find_joint(upper_body) else {
        return;
    };
    let stoop = 0.3 * rng.f32() - 0.08;
    for clip in &mut body.clips {
        let sway = 0.12 * rng.f32();
        let frames = (clip.samples.len() - 1) as f32;
        for (frame, sample) in clip.samples.iter_mut().enumerate() {
            let lean = sway * (std::f32::consts::TAU * frame as f32 / frames).sin();
            sample.rotations[joint] *= Quat::from_rotation_x(stoop) * Quat::from_rotation_z(lean);
        }
    }
}

/// Idling, a walk blended with a run in step, and a gesture on a layer over both.
fn state_machine(model: &Model, species: &Species) -> Result<(DefinitionBuilder, Parameters)> {
    let mut builder = Definition::builder(model);
    let parameters = Parameters {
        moving: builder.add_parameter("moving", true)?,
        pace: builder.add_parameter("pace", 0.0)?,
        gesture: builder.add_parameter("gesture", Trigger(false))?,
    };
    let walk = model.clip("walk")?;
    let steps = model.clip_info(walk)?.events;
    let markers = (steps.iter().map(|(name, _)| model.event(name))).collect::<Result<Vec<_>>>()?;
    let gaits = [(0.0, walk), (1.0, model.clip("run")?)];
    let gait = BlendSpace::line(parameters.pace, gaits).markers(markers);
    let gait = builder.add_blend("gait", gait)?;
    let moving = builder.add_state("move", StateSettings::looping(gait))?;
    let idle = builder.add_state("idle", StateSettings::looping(model.clip("idle")?))?;

    let layer = LayerSettings::default().mask(model.joint(species.upper_body)?, 1.0);
    let layer = builder.add_layer("upper_body", layer)?;
    let at_ease = StateSettings::looping(Motion::Nothing).layer(layer);
    let at_ease = builder.add_state("at_ease", at_ease)?;
    let gesture = StateSettings::once(model.clip("gesture")?).layer(layer);
    let gesture = builder.add_state("gesture", gesture)?;
    for transition in [
        Transition::new(idle, moving).when_bool(parameters.moving, true),
        Transition::new(moving, idle).when_bool(parameters.moving, false),
        Transition::new(at_ease, gesture).on(parameters.gesture),
        Transition::new(gesture, at_ease).exit_at(0.8),
    ] {
        builder.add_transition(transition.fade(0.2))?;
    }
    Ok((builder, parameters))
}
