//! Random graphs, as plain data and as definitions.

mod evaluator;

pub use evaluator::Evaluator;

use crate::reference::*;
use animstage::*;
use fastrand::Rng;

const CLIPS: usize = 5;
pub const FLAGS: usize = 2;
pub const TRIGGERS: usize = 2;

/// One clip, or two blended by the pace.
#[derive(Clone, Copy)]
struct StateSpec {
    clips: [usize; 2],
    looping: bool,
    speed: f32,
    hurried: bool,
}

#[derive(Clone, Copy)]
enum Condition {
    Flag(usize, bool),
    Trigger(usize),
    PaceAbove(f32),
    Stance(i32),
}

struct TransitionSpec {
    from: Option<usize>,
    to: usize,
    condition: Option<Condition>,
    exit: Option<f32>,
    fade: f32,
}

struct LayerSpec {
    additive: bool,
    /// The joints given a weight.
    mask: Vec<(usize, f32)>,
    states: Vec<StateSpec>,
    /// The transitions from any state come first.
    transitions: Vec<TransitionSpec>,
}

pub struct GraphSpec {
    pub rig: Rig,
    clips: Vec<SourceClip>,
    /// By clip: the time of its one event, and its metres a second.
    marks: Vec<f32>,
    velocities: Vec<f32>,
    layers: Vec<LayerSpec>,
}

/// What happened, when, and with what weight.
pub type Fired = (Happened, f64, f64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Happened {
    Mark(usize),
    Entered(usize, usize),
    Exited(usize, usize),
    Finished(usize),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs {
    pub pace: f32,
    pub hurry: f32,
    pub layer_weight: f32,
    pub stance: i32,
    pub flags: [bool; FLAGS],
    /// Each layer has triggers of its own.
    pub triggers: [[bool; TRIGGERS]; 3],
}

impl GraphSpec {
    pub fn random(rng: &mut Rng) -> Self {
        let joints = rng.usize(2..14);
        let rig = Rig::random(rng, joints);
        let clip = |_| {
            let seconds = between(rng, 0.3, 1.2);
            rig.random_clip(rng, seconds, 0.3, false)
        };
        let clips: Vec<_> = (0..CLIPS).map(clip).collect();
        let marks = clips
            .iter()
            .map(|clip| clip.seconds * between(rng, 0.05, 0.95))
            .collect();
        let velocities = clips.iter().map(|_| between(rng, -1.0, 3.0)).collect();
        let layers = (0..rng.usize(1..=3))
            .map(|layer| LayerSpec::random(rng, layer, joints))
            .collect();
        Self {
            rig,
            clips,
            marks,
            velocities,
            layers,
        }
    }

    pub fn layers(&self) -> usize {
        self.layers.len()
    }

    /// The definition, and its states by layer.
    pub fn build(&self) -> Result<(Definition, Vec<Vec<State>>)> {
        let mut model = self.rig.builder(&self.clips);
        let carrier = model.add_joint("carrier", None, Transform::IDENTITY);
        for (index, clip) in model.clips_mut().iter_mut().enumerate() {
            let seconds = self.clips[index].seconds;
            let path = [
                (0.0, [0.0; 3]),
                (seconds, [0.0, 0.0, seconds * self.velocities[index]]),
            ];
            clip.translation(carrier, Keys::linear(path))
                .root_motion(carrier, false);
            clip.event("mark", self.marks[index]);
        }
        // Tight, so that the error left is that of the graph, through as many as three layers.
        let model = model.tolerance(5e-5).build()?;
        let clips: Vec<_> = model.clips().collect();
        let mut builder = Definition::builder(&model);
        let pace = builder.add_parameter("pace", 0.0)?;
        let hurry = builder.add_parameter("hurry", 0.0)?;
        let layer_weight = builder.add_parameter("layer weight", 0.0)?;
        let stance = builder.add_parameter("stance", 0)?;
        for flag in 0..FLAGS {
            builder.add_parameter(&format!("flag {flag}"), false)?;
        }
        let mut all_states = Vec::new();
        for (index, spec) in self.layers.iter().enumerate() {
            for trigger in 0..TRIGGERS {
                builder.add_parameter(&format!("trigger {index} {trigger}"), Trigger(false))?;
            }
            let mut settings = LayerSettings::default().weight(layer_weight);
            if spec.additive {
                settings = settings.additive(Reference::FirstFrame);
            }
            for (joint, weight) in &spec.mask {
                settings = settings.mask(*joint, *weight);
            }
            let layer = if index == 0 {
                builder.layer("base")?
            } else {
                builder.add_layer(&format!("layer {index}"), settings)?
            };
            let mut states = Vec::new();
            for (at, state) in spec.states.iter().enumerate() {
                let name = format!("state {index} {at}");
                let motion: Motion = match state.clips.map(|clip| clips[clip]) {
                    [a, b] if a == b => a.into(),
                    [a, b] => builder
                        .add_blend(&name, BlendSpace::line(pace, [(0.0, a), (1.0, b)]))?
                        .into(),
                };
                let settings = if state.looping {
                    StateSettings::looping(motion)
                } else {
                    StateSettings::once(motion)
                };
                let settings = settings.layer(layer).speed(state.speed);
                states.push(builder.add_state(
                    &name,
                    if state.hurried {
                        settings.speed_parameter(hurry)
                    } else {
                        settings
                    },
                )?);
            }
            for spec in &spec.transitions {
                let to = states[spec.to];
                let transition = spec
                    .from
                    .map_or(Transition::from_any(to), |from| {
                        Transition::new(states[from], to)
                    })
                    .fade(spec.fade);
                let transition = match spec.condition {
                    None => transition,
                    Some(Condition::Flag(flag, value)) => {
                        transition.when_bool(builder.parameter(&format!("flag {flag}"))?, value)
                    }
                    Some(Condition::Trigger(trigger)) => {
                        transition.on(builder.parameter(&format!("trigger {index} {trigger}"))?)
                    }
                    Some(Condition::PaceAbove(value)) => {
                        transition.when_float(pace, Comparison::Greater, value)
                    }
                    Some(Condition::Stance(value)) => {
                        transition.when_int(stance, Comparison::Equal, value)
                    }
                };
                builder.add_transition(match spec.exit {
                    Some(exit) => transition.exit_at(exit),
                    None => transition,
                })?;
            }
            all_states.push(states);
        }
        Ok((builder.build()?, all_states))
    }

    fn mask_weight(&self, layer: &LayerSpec, joint: usize) -> f64 {
        let given = layer.mask.iter().rfind(|(given, _)| *given == joint);
        match (given, self.rig.parents[joint]) {
            (Some((_, weight)), _) => f64::from(*weight),
            (None, Some(parent)) => self.mask_weight(layer, parent),
            (None, None) => f64::from(layer.mask.is_empty()),
        }
    }
}

impl LayerSpec {
    fn random(rng: &mut Rng, layer: usize, joints: usize) -> Self {
        let count = rng.usize(2..5);
        let state = |_| {
            let clip = rng.usize(..CLIPS);
            let other = if rng.bool() { clip } else { rng.usize(..CLIPS) };
            let speed = between(rng, 0.5, 2.0) * if rng.u8(..5) == 0 { -1.0 } else { 1.0 };
            StateSpec {
                clips: [clip, other],
                looping: rng.bool(),
                speed,
                hurried: rng.bool(),
            }
        };
        let states = (0..count).map(state).collect();
        let transition = |at: usize| {
            let (from, to) = (at.checked_sub(1).map(|at| at % count), rng.usize(..count));
            let conditions = [
                Condition::Trigger(rng.usize(..TRIGGERS)),
                Condition::Flag(rng.usize(..FLAGS), rng.bool()),
                Condition::PaceAbove(rng.f32()),
                Condition::Stance(rng.i32(0..3)),
            ];
            let condition = from.map_or(Some(conditions[0]), |_| {
                conditions.get(rng.usize(..5)).copied()
            });
            // A way back waits for an exit time, so that no conditions chain for ever.
            let waits = from.is_some_and(|from| from >= to || condition.is_none() || rng.bool());
            let exit = waits.then(|| {
                if rng.bool() {
                    1.0
                } else {
                    between(rng, 0.3, 0.9)
                }
            });
            TransitionSpec {
                from,
                to,
                condition,
                exit,
                fade: if rng.u8(..4) == 0 {
                    0.0
                } else {
                    between(rng, 0.02, 0.3)
                },
            }
        };
        let transitions = (0..=2 * count).map(transition).collect();
        let mask = (0..rng.usize(..3))
            .map(|_| (rng.usize(..joints), rng.f32()))
            .collect();
        Self {
            additive: layer > 0 && rng.bool(),
            mask,
            states,
            transitions,
        }
    }
}
