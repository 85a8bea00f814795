//! Random graphs, and an evaluator of them in plain `f64` that keeps every motion it fades from.

use crate::reference::*;
use animstage::*;
use fastrand::Rng;
use glam::DQuat;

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
    /// Those from any state first.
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

/// Events as layer, what happened, time and weight.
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

#[derive(Clone, Copy)]
struct Voice {
    state: usize,
    /// In laps, which go on counting.
    phase: f64,
    /// When the fade began.
    weight: f64,
}

#[derive(Clone, Default)]
struct Machine {
    voices: Vec<Voice>,
    faded: f64,
    fade: f64,
}

impl Machine {
    fn weight(&self, voice: usize, later: f64) -> f64 {
        let share = if self.fade > 0.0 {
            ((self.faded + later) / self.fade).min(1.0)
        } else {
            1.0
        };
        if voice + 1 == self.voices.len() {
            share
        } else {
            (1.0 - share) * self.voices[voice].weight
        }
    }
}

fn most_voices(layer: usize) -> usize {
    if layer == 0 { 4 } else { 3 }
}

/// Times closer than this are one moment.
const MOMENT: f64 = 1e-9;

pub struct Evaluator<'a> {
    graph: &'a GraphSpec,
    pub inputs: Inputs,
    machines: Vec<Machine>,
    time: f64,
    /// Whether a layer has mixed more motions than the stage keeps.
    pub crowded: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a GraphSpec) -> Self {
        let start = |layer: &LayerSpec| Machine {
            voices: vec![Self::voice(layer, 0)],
            ..Machine::default()
        };
        Self {
            graph,
            inputs: Inputs::default(),
            machines: graph.layers.iter().map(start).collect(),
            time: 0.0,
            crowded: false,
        }
    }

    fn voice(layer: &LayerSpec, state: usize) -> Voice {
        Voice {
            state,
            phase: f64::from(layer.states[state].speed < 0.0),
            weight: 1.0,
        }
    }

    pub fn state(&self, layer: usize) -> usize {
        self.machines[layer].voices.last().unwrap().state
    }

    /// The stage draws the faintest motion of such a layer fading early, to make room.
    pub fn has_a_full_layer(&self) -> bool {
        self.machines
            .iter()
            .enumerate()
            .any(|(layer, machine)| machine.voices.len() == most_voices(layer))
    }

    fn members(&self, state: &StateSpec) -> [(usize, f64); 2] {
        let pace = f64::from(self.inputs.pace.clamp(0.0, 1.0));
        [(state.clips[0], 1.0 - pace), (state.clips[1], pace)]
    }

    fn seconds(&self, clip: usize) -> f64 {
        self.graph.clips[clip].seconds.into()
    }

    /// In laps a second.
    fn rate(&self, state: &StateSpec) -> f64 {
        let lap: f64 = self
            .members(state)
            .iter()
            .map(|(clip, weight)| self.seconds(*clip) * weight)
            .sum();
        f64::from(state.speed)
            * if state.hurried {
                f64::from(self.inputs.hurry)
            } else {
                1.0
            }
            / lap
    }

    /// The seconds until `voice` next comes to the phase `mark`.
    fn until(&self, state: &StateSpec, voice: &Voice, mark: f64) -> f64 {
        let rate = self.rate(state);
        let ahead = (mark - voice.phase) * rate.signum() - MOMENT;
        match state.looping {
            true => (ahead.rem_euclid(1.0) + MOMENT) / rate.abs(),
            false if ahead > 0.0 => (ahead + MOMENT) / rate.abs(),
            false => f64::INFINITY,
        }
    }

    /// The transition that comes first as things stand, and the seconds until it does.
    fn next_transition(&self, layer: usize) -> Option<(&'a TransitionSpec, f64)> {
        let (spec, voice) = (
            &self.graph.layers[layer],
            self.machines[layer].voices.last().unwrap(),
        );
        let state = &spec.states[voice.state];
        let holds = |transition: &&TransitionSpec| {
            transition.from.is_none_or(|from| from == voice.state)
                && transition
                    .condition
                    .is_none_or(|condition| match condition {
                        Condition::Flag(flag, value) => self.inputs.flags[flag] == value,
                        Condition::Trigger(trigger) => self.inputs.triggers[layer][trigger],
                        Condition::PaceAbove(value) => self.inputs.pace > value,
                        Condition::Stance(value) => self.inputs.stance == value,
                    })
        };
        let wait = |transition: &TransitionSpec| {
            let exit = f64::from(transition.exit?);
            let mark = if state.speed < 0.0 { 1.0 - exit } else { exit };
            Some(self.until(state, voice, mark)).filter(|wait| wait.is_finite())
        };
        let waits = spec
            .transitions
            .iter()
            .filter(holds)
            .map(|transition| (transition, wait(transition).unwrap_or(0.0)));
        waits.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Returns the step's events and its travel.
    pub fn step(&mut self, seconds: f64) -> (Vec<Fired>, f64) {
        let (mut fired, mut travel) = (Vec::new(), 0.0);
        for layer in 0..self.machines.len() {
            let mut done = 0.0;
            loop {
                let machine = &self.machines[layer];
                let fade_left = if machine.fade > 0.0 {
                    machine.fade - machine.faded
                } else {
                    f64::INFINITY
                };
                let next = self.next_transition(layer);
                let wait = next.map_or(f64::INFINITY, |(_, wait)| wait);
                let span = (seconds - done).min(fade_left).min(wait);
                let moved = self.play(layer, self.time + done, span, &mut fired);
                travel += if layer == 0 { moved } else { 0.0 };
                done += span;
                if span == fade_left {
                    let machine = &mut self.machines[layer];
                    *machine = Machine {
                        voices: machine.voices.split_off(machine.voices.len() - 1),
                        ..Machine::default()
                    };
                } else if let Some((transition, _)) = next.filter(|_| span == wait) {
                    fired.push((
                        Happened::Exited(layer, self.state(layer)),
                        self.time + done,
                        1.0,
                    ));
                    fired.push((
                        Happened::Entered(layer, transition.to),
                        self.time + done,
                        1.0,
                    ));
                    self.take(layer, transition);
                } else {
                    break;
                }
            }
        }
        self.time += seconds;
        (fired, travel)
    }

    fn take(&mut self, layer: usize, transition: &TransitionSpec) {
        if let Some(Condition::Trigger(trigger)) = transition.condition {
            self.inputs.triggers[layer][trigger] = false;
        }
        let machine = &self.machines[layer];
        let weighed = machine.voices.iter().enumerate().map(|(at, voice)| Voice {
            weight: machine.weight(at, 0.0),
            ..*voice
        });
        let mut voices: Vec<_> = weighed
            .filter(|voice| voice.weight > 0.0 && transition.fade > 0.0)
            .collect();
        voices.push(Self::voice(&self.graph.layers[layer], transition.to));
        self.crowded |= voices.len() > most_voices(layer);
        self.machines[layer] = Machine {
            voices,
            faded: 0.0,
            fade: transition.fade.into(),
        };
    }

    fn layer_weight(&self, layer: usize) -> f64 {
        if layer == 0 {
            1.0
        } else {
            self.inputs.layer_weight.clamp(0.0, 1.0).into()
        }
    }

    /// Moves a layer through a span with no transition in it, and returns its travel.
    fn play(&mut self, layer: usize, start: f64, span: f64, fired: &mut Vec<Fired>) -> f64 {
        let (machine, mut travel) = (self.machines[layer].clone(), 0.0);
        for (at, voice) in machine.voices.iter().enumerate() {
            let state = &self.graph.layers[layer].states[voice.state];
            let (rate, members) = (self.rate(state), self.members(state));
            let mut fire = |what, wait: f64| {
                fired.push((
                    what,
                    start + wait,
                    machine.weight(at, wait) * self.layer_weight(layer),
                ))
            };
            let leader = members[usize::from(members[1].1 > members[0].1)].0;
            let mut wait = self.until(
                state,
                voice,
                f64::from(self.graph.marks[leader]) / self.seconds(leader),
            );
            while wait <= span {
                fire(Happened::Mark(leader), wait);
                wait += if state.looping {
                    1.0 / rate.abs()
                } else {
                    f64::INFINITY
                };
            }
            let ends = self.until(state, voice, f64::from(rate > 0.0));
            if !state.looping && ends <= span && at + 1 == machine.voices.len() {
                fire(Happened::Finished(layer), ends);
            }
            let phase = voice.phase + rate * span;
            let phase = if state.looping {
                phase
            } else {
                phase.clamp(0.0, 1.0)
            };
            let moving = (phase - voice.phase) / rate;
            for (clip, weight) in members {
                let lap = self.seconds(clip) * f64::from(self.graph.velocities[clip]);
                travel += (phase - voice.phase) * lap * weight * machine.weight(at, moving / 2.0);
            }
            self.machines[layer].voices[at].phase = phase;
        }
        self.machines[layer].faded += span;
        travel
    }

    /// The weighted sum of a layer's clips, each where it is or at its first frame.
    fn mix(&self, layer: usize, at_first_frame: bool) -> LocalPose {
        let (machine, mut sum) = (&self.machines[layer], self.graph.rig.rest_pose());
        sum.joints.fill(Default::default());
        sum.morphs.fill(0.0);
        for (at, voice) in machine.voices.iter().enumerate() {
            let state = &self.graph.layers[layer].states[voice.state];
            let phase = if state.looping {
                voice.phase.rem_euclid(1.0)
            } else {
                voice.phase
            };
            for (clip, weight) in self.members(state) {
                let time = if at_first_frame {
                    0.0
                } else {
                    phase * self.seconds(clip)
                };
                let (pose, weight) = (
                    self.graph.rig.sample(&self.graph.clips[clip], time),
                    weight * machine.weight(at, 0.0),
                );
                for (sum, [translation, rotation, scale]) in sum.joints.iter_mut().zip(pose.joints)
                {
                    let side = if sum[1].dot(rotation) < 0.0 {
                        -1.0
                    } else {
                        1.0
                    };
                    *sum = [
                        sum[0] + translation * weight,
                        sum[1] + rotation * side * weight,
                        sum[2] + scale * weight,
                    ];
                }
                sum.morphs
                    .iter_mut()
                    .zip(pose.morphs)
                    .for_each(|(sum, morph)| *sum += morph * weight);
            }
        }
        sum
    }

    pub fn pose(&self) -> LocalPose {
        let mut pose = self.mix(0, false);
        for (layer, spec) in self.graph.layers.iter().enumerate().skip(1) {
            let (over, first) = (self.mix(layer, false), self.mix(layer, true));
            let weight = |joint| self.layer_weight(layer) * self.graph.mask_weight(spec, joint);
            for (joint, under) in pose.joints.iter_mut().enumerate() {
                let (over, first, weight) =
                    (over.joints[joint], first.joints[joint], weight(joint));
                *under = if spec.additive {
                    let turn =
                        DQuat::IDENTITY.lerp(quat(first[1]).inverse() * quat(over[1]), weight);
                    let growth = (over[2] / first[2] - 1.0) * weight + 1.0;
                    [
                        under[0] + (over[0] - first[0]) * weight,
                        (quat(under[1]) * turn).into(),
                        under[2] * growth,
                    ]
                } else {
                    [
                        under[0].lerp(over[0], weight),
                        quat(under[1]).lerp(quat(over[1]), weight).into(),
                        under[2].lerp(over[2], weight),
                    ]
                };
            }
            for (morph, under) in pose.morphs.iter_mut().enumerate() {
                let from = if spec.additive {
                    first.morphs[morph]
                } else {
                    *under
                };
                *under += (over.morphs[morph] - from) * weight(self.graph.rig.morphs[morph].0);
            }
        }
        pose
    }
}
