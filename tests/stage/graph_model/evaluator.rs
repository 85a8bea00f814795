//! An evaluator of graphs in plain `f64`, which keeps every motion that it fades from.

use super::*;
use glam::DQuat;

#[derive(Clone, Copy)]
struct Voice {
    state: usize,
    /// The laps played, which do not wrap.
    phase: f64,
    /// The weight that the voice had when the current fade began.
    weight: f64,
    /// The value that the pace parameter last had while this was the current voice.
    pace: f32,
    /// The member whose events fire. It is chosen once the voice has begun.
    marking_clip: Option<usize>,
}

#[derive(Clone, Default)]
struct Machine {
    voices: Vec<Voice>,
    faded: f64,
    fade: f64,
}

impl Machine {
    fn weight(&self, voice: usize, later: f64) -> f64 {
        let weight = if self.fade > 0.0 {
            ((self.faded + later) / self.fade).min(1.0)
        } else {
            1.0
        };
        if voice + 1 == self.voices.len() {
            weight
        } else {
            (1.0 - weight) * self.voices[voice].weight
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
            voices: vec![Self::voice(layer, 0, 0.0)],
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

    fn voice(layer: &LayerSpec, state: usize, pace: f32) -> Voice {
        Voice {
            state,
            phase: f64::from(layer.states[state].speed < 0.0),
            weight: 1.0,
            pace,
            marking_clip: None,
        }
    }

    pub fn state(&self, layer: usize) -> usize {
        self.machines[layer].voices.last().unwrap().state
    }

    /// In a full layer the stage fades the faintest motion out early, so its pose differs from this one.
    pub fn has_a_full_layer(&self) -> bool {
        self.machines
            .iter()
            .enumerate()
            .any(|(layer, machine)| machine.voices.len() == most_voices(layer))
    }

    fn members(state: &StateSpec, voice: &Voice) -> [(usize, f64); 2] {
        let pace = f64::from(voice.pace.clamp(0.0, 1.0));
        [(state.clips[0], 1.0 - pace), (state.clips[1], pace)]
    }

    fn seconds(&self, clip: usize) -> f64 {
        self.graph.clips[clip].seconds.into()
    }

    /// In laps a second.
    fn rate(&self, state: &StateSpec, voice: &Voice) -> f64 {
        let lap: f64 = Self::members(state, voice)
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
        let rate = self.rate(state, voice);
        let ahead = (mark - voice.phase) * rate.signum() - MOMENT;
        match state.looping {
            true => (ahead.rem_euclid(1.0) + MOMENT) / rate.abs(),
            false if ahead > 0.0 => (ahead + MOMENT) / rate.abs(),
            false => f64::INFINITY,
        }
    }

    /// The phase of a clip's event.
    fn mark(&self, clip: usize) -> f64 {
        f64::from(self.graph.marks[clip]) / self.seconds(clip)
    }

    /// Gives the current voice the pace, and lets its heavier clip fire the events. While the voice is
    /// between the two clips' events that change must wait, and this returns the seconds to wait.
    fn follow_pace(&mut self, layer: usize) -> f64 {
        let mut voice = self.machines[layer].voices.pop().unwrap();
        let state = &self.graph.layers[layer].states[voice.state];
        voice.pace = self.inputs.pace;
        let (heavier, marks) = (
            state.clips[usize::from(voice.pace > 0.5)],
            state.clips.map(|clip| self.mark(clip)),
        );
        let phase = voice.phase + MOMENT * f64::from(state.speed.signum());
        let phase = if state.looping {
            phase.rem_euclid(1.0)
        } else {
            phase
        };
        let must_wait = voice
            .marking_clip
            .is_some_and(|marking_clip| marking_clip != heavier)
            && (marks[0] < phase) != (marks[1] < phase);
        let waits = marks.map(|mark| self.until(state, &voice, mark));
        if !must_wait {
            voice.marking_clip = Some(heavier);
        }
        self.machines[layer].voices.push(voice);
        if must_wait {
            waits[0].min(waits[1])
        } else {
            f64::INFINITY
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
                // A state that is left at once fades out with the pace that it was last drawn with.
                let is_left = self
                    .next_transition(layer)
                    .is_some_and(|(_, wait)| wait == 0.0);
                let chance = if is_left {
                    f64::INFINITY
                } else {
                    self.follow_pace(layer)
                };
                let machine = &self.machines[layer];
                let fade_left = if machine.fade > 0.0 {
                    machine.fade - machine.faded
                } else {
                    f64::INFINITY
                };
                let next = self.next_transition(layer);
                let wait = next.map_or(f64::INFINITY, |(_, wait)| wait);
                let span = (seconds - done).min(fade_left).min(wait).min(chance);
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
                } else if span != chance {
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
        voices.push(Self::voice(
            &self.graph.layers[layer],
            transition.to,
            self.inputs.pace,
        ));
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
            let (rate, members) = (self.rate(state, voice), Self::members(state, voice));
            let mut fire = |what, wait: f64| {
                fired.push((
                    what,
                    start + wait,
                    machine.weight(at, wait) * self.layer_weight(layer),
                ))
            };
            let marking_clip = voice
                .marking_clip
                .unwrap_or(state.clips[usize::from(voice.pace > 0.5)]);
            let mut wait = self.until(state, voice, self.mark(marking_clip));
            while wait <= span {
                fire(Happened::Mark(marking_clip), wait);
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
            for (clip, weight) in Self::members(state, voice) {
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
