//! Scenes that grow in one dimension each. A test compares their memory, `bench growth` their time,
//! and `.ci/growth` their instructions.

use animstage::jobs::Inline;
use animstage::*;
use std::sync::Arc;

/// How much a scene has of each thing.
#[derive(Clone, Copy)]
pub struct Size {
    kinds: usize,
    clips: usize,
    joints: usize,
    states: usize,
    attachments: usize,
}

/// This is about a game's cast, except that it has few kinds, since each builds a model of its own.
pub const USUAL: Size = Size {
    kinds: 10,
    clips: 40,
    joints: 60,
    states: 40,
    attachments: 30,
};

const INSTANCES_OF_A_KIND: usize = 10;

/// The sizes that have `factor` times the usual number of one thing, with its name.
pub fn scaled(factor: usize) -> [(&'static str, Size); 5] {
    let with = |field: fn(&mut Size) -> &mut usize| {
        let mut size = USUAL;
        *field(&mut size) *= factor;
        size
    };
    [
        ("kinds", with(|size| &mut size.kinds)),
        ("clips", with(|size| &mut size.clips)),
        ("joints", with(|size| &mut size.joints)),
        ("states", with(|size| &mut size.states)),
        ("attachments", with(|size| &mut size.attachments)),
    ]
}

/// Makes a tree of joints whose clips each swing every fourth joint. `variant` keeps kinds from sharing clips.
fn model(size: Size, variant: usize) -> Result<Model> {
    let mut source = ModelBuilder::new();
    for joint in 0..size.joints {
        let parent = joint.checked_sub(1).map(|above| above / 3);
        let rest = Transform::from_translation([0.0, 0.1, 0.0]);
        source.add_joint(format!("joint {joint}"), parent, rest);
    }
    source.add_skin("skin", (0..size.joints).map(|it| (it, Mat3x4::IDENTITY)));
    for number in 0..size.clips {
        let mut clip = ClipBuilder::new(format!("clip {number}"));
        let half_angle = 0.1 + 1e-4 * number as f32 + 1e-3 * variant as f32;
        let swung = [half_angle.sin(), 0.0, 0.0, half_angle.cos()];
        for joint in (number % 4..size.joints).step_by(4) {
            let keys = [(0.0, [0.0, 0.0, 0.0, 1.0]), (0.5, swung)];
            clip.rotation(joint, Keys::linear(keys));
        }
        clip.event("step", 0.25);
        source.add_clip(clip);
    }
    source.build()
}

/// Makes a ring of states, each of which leads to the next when it ends.
fn definition(size: Size, variant: usize) -> Result<Definition> {
    let model = model(size, variant)?;
    let mut builder = Definition::builder(&model);
    let mut states = Vec::new();
    for (number, clip) in model.clips().cycle().take(size.states).enumerate() {
        states.push(builder.add_state(&format!("state {number}"), StateSettings::once(clip))?);
    }
    for (from, to) in states.iter().zip(states.iter().cycle().skip(1)) {
        builder.add_transition(Transition::new(*from, *to).exit_at(1.0).fade(0.1))?;
    }
    builder.add_socket("hand", size.joints - 1, Transform::IDENTITY)?;
    builder.tiers(Tiers::off()).build()
}

/// Builds the scene's models and definitions, spawns and attaches its instances, and runs its first frame.
pub fn load(size: Size) -> Result<Stage> {
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(Budget::Unlimited);
    let mut instances = Vec::new();
    for variant in 0..size.kinds {
        let definition = definition(size, variant)?;
        let kind = stage.add_kind(&definition, INSTANCES_OF_A_KIND)?;
        for (state, _) in definition.states().take(INSTANCES_OF_A_KIND) {
            let instance = stage.spawn(kind, [0.0; 3])?;
            let age = (0.013 * instances.len() as f32) % 0.5;
            stage.play(instance, Play::state(state).age(age))?;
            instances.push(instance);
        }
    }
    let carrier = stage.definition(stage.kind(instances[0])?)?.clone();
    let items = stage.add_kind(&carrier, size.attachments)?;
    for parent in instances.iter().cycle().take(size.attachments) {
        let item = stage.spawn(items, [0.0; 3])?;
        stage.attach_to_socket(item, *parent, carrier.socket("hand")?)?;
    }
    stage.update(0.0)?;
    Ok(stage)
}
