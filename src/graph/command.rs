//! What a host asks of one record between steps, and what it can read back.

use super::advance::{Happening, Occurrence};
use super::machine::check_speed;
use super::parameter::RawValue;
use super::record::{Fader, Header, Playhead, Record, RecordMut, playhead_range};
use super::{Layer, Motion, NONE, State};
use crate::asset::Clip;
use crate::error::{Result, require};
use crate::time::{self, Ticks};
use bytemuck::Zeroable;

/// A request to start something, for [`Stage::play`](crate::Stage::play).
///
/// ```
/// # use animstage::Play;
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// let run = robot.model().clip("run")?;
/// stage.play(instance, Play::looping(run).speed(1.2).fade(0.25))?;
/// stage.play(instance, Play::state(robot.state("wave")?).age(0.4))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Play {
    target: Target,
    layer: Option<Layer>,
    speed: f32,
    age: f32,
    fade: f32,
    inertial: bool,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    State(State),
    Motion { motion: Motion, looping: bool },
}

impl Play {
    fn new(target: Target) -> Self {
        Self {
            target,
            layer: None,
            speed: 1.0,
            age: 0.0,
            fade: 0.0,
            inertial: false,
        }
    }

    /// Plays `motion` over and over. The layer's state machine rests until a state is played.
    pub fn looping(motion: impl Into<Motion>) -> Self {
        Self::new(Target::Motion {
            motion: motion.into(),
            looping: true,
        })
    }

    /// As [`Self::looping`], but once, holding the last pose.
    pub fn once(motion: impl Into<Motion>) -> Self {
        Self::new(Target::Motion {
            motion: motion.into(),
            looping: false,
        })
    }

    /// Goes to `state` on its own layer, whatever the transitions say.
    pub fn state(state: State) -> Self {
        Self::new(Target::State(state))
    }

    /// Plays a motion on `layer`, in place of the base layer.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layer = Some(layer);
        self
    }

    /// Multiplies the speed. Backwards play starts from the end.
    pub fn speed(mut self, speed: f32) -> Self {
        self.speed = speed;
        self
    }

    /// Starts as if it had been playing for `seconds` already. Earlier events do not fire.
    pub fn age(mut self, seconds: f32) -> Self {
        self.age = seconds;
        self
    }

    /// Cross-fades linearly over `seconds`.
    pub fn fade(mut self, seconds: f32) -> Self {
        (self.fade, self.inertial) = (seconds, false);
        self
    }

    /// Inertializes over `seconds`; see [`Transition::inertialize`](crate::Transition::inertialize).
    pub fn inertialize(mut self, seconds: f32) -> Self {
        (self.fade, self.inertial) = (seconds, true);
        self
    }
}

/// Where one layer of an instance stands. It is exact at every tier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playback {
    /// `None` if the layer has no states, or the host plays a motion directly.
    pub state: Option<State>,
    /// What the layer plays, or is fading to.
    pub motion: Motion,
    /// Seconds into the clip, or for a blend into its longest synced clip.
    pub time: f32,
    /// The same as a share, from 0 to 1.
    pub progress: f32,
    /// Whether a one-shot has come to its end.
    pub finished: bool,
    /// Whether a fade is under way.
    pub fading: bool,
}

impl Record<'_> {
    /// A playhead for `state`, as it stands `age` after its start.
    pub(super) fn enter(&self, state: u16, speed: f32, age: Ticks) -> Playhead {
        let data = &self.graph.states.items[usize::from(state)];
        self.started(
            Playhead::new(data.playable, state, data.speed * speed, data.looping),
            age,
        )
    }

    fn started(&self, mut playhead: Playhead, age: Ticks) -> Playhead {
        playhead.rate = self.rate(&playhead, self.header.speed);
        let mut clock = self.clock(&playhead);
        let backwards = playhead.rate < 0.0 || (playhead.rate == 0.0 && playhead.speed < 0.0);
        clock.position = if backwards { clock.length } else { 0 };
        playhead.position = clock.at(clock.anchor + age);
        // A one-shot that was over before it was asked for has nothing left to fire.
        playhead.set(
            Playhead::STARTING,
            playhead.position == clock.unbounded(clock.anchor + age),
        );
        playhead
    }

    pub(crate) fn playback(&self, layer: usize, now: Ticks) -> Playback {
        let current = self.current(layer);
        let clock = self.clock(current);
        let position = clock.wrapped(now);
        Playback {
            state: (current.state != NONE)
                .then(|| State(self.graph.states.key(current.state.into()))),
            motion: self.graph.motion(current.playable),
            time: time::seconds(position) as f32,
            progress: if clock.length > 0 {
                (position as f64 / clock.length as f64) as f32
            } else {
                1.0
            },
            finished: !current.is(Playhead::LOOPING) && position == clock.end(),
            fading: self.faders[layer].duration > 0,
        }
    }

    /// Calls `visit` with each clip that the layer mixes at `now`, and its weight.
    pub(crate) fn for_each_clip(&self, layer: usize, now: Ticks, mut visit: impl FnMut(Clip, f32)) {
        self.for_each_share(layer, now, |playhead, [own, ghost]| {
            let Some(playable) = self.playable(playhead) else {
                return;
            };
            let share = own.weight + ghost.weight;
            for &(member, weight) in playable.mix(self.words).terms() {
                let clip = self
                    .graph
                    .model
                    .0
                    .clips
                    .key(playable.member(member).clip.into());
                visit(
                    Clip(clip),
                    share * weight * self.graph.layers.items[layer].weight(self.words),
                );
            }
        });
    }
}

/// What storing a parameter did to a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    /// Only a constraint can read the new value, so the pose may differ but the logic does not.
    Retargeted,
    /// The record must be advanced.
    Steered,
}

impl RecordMut<'_> {
    /// Starts every layer in its default state, which is not an event.
    pub(crate) fn reset(&mut self, now: Ticks) {
        *self.header = Header {
            anchor: now,
            free: 0,
            speed: 1.0,
            steered: 0,
        };
        self.words[..self.graph.defaults.len()].copy_from_slice(&self.graph.defaults);
        for (layer, data) in self.graph.layers.items.iter().enumerate() {
            let playhead = match data.default_state {
                NONE => Playhead::new(NONE, NONE, 1.0, true),
                state => self.view().enter(state, 1.0, 0),
            };
            self.start_layer(layer, playhead);
        }
    }

    fn start_layer(&mut self, layer: usize, playhead: Playhead) {
        self.playheads[playhead_range(layer).start] = playhead;
        let vacant = u8::from(playhead.playable == NONE);
        self.faders[layer] = Fader {
            count: 1,
            announced: playhead.state,
            vacant,
            restated: 1,
            ..Fader::zeroed()
        };
    }

    pub(crate) fn play(&mut self, play: Play, now: Ticks) -> Result<()> {
        check_speed(play.speed)?;
        let (age, fade) = (
            time::checked_ticks(play.age)?,
            time::checked_ticks(play.fade)?,
        );
        let given_layer = play
            .layer
            .map(|layer| self.graph.layer_index(layer))
            .transpose()?;
        let (layer, next) = match play.target {
            Target::State(state) => {
                let state = self.graph.state_index(state)?;
                let layer = self.graph.states.items[state].layer;
                require(
                    given_layer.is_none_or(|given| given == layer),
                    "the state is on another layer",
                )?;
                (layer, self.view().enter(state as u16, play.speed, age))
            }
            Target::Motion { motion, looping } => {
                let playhead = Playhead::new(
                    self.graph.playable_index(motion)?,
                    NONE,
                    play.speed,
                    looping,
                );
                (given_layer.unwrap_or(0), self.view().started(playhead, age))
            }
        };
        self.switch(layer, next, now, fade, play.inertial);
        if layer == 0 && fade == 0 {
            self.header.free = age;
        }
        Ok(())
    }

    pub(crate) fn set_speed(&mut self, speed: f32, now: Ticks) -> Result<()> {
        check_speed(speed)?;
        self.move_anchor(now);
        self.header.speed = speed;
        self.derive_rates(now);
        self.header.steered = 1;
        Ok(())
    }

    /// Stores a parameter.
    #[inline]
    pub(crate) fn set(&mut self, value: &RawValue) -> Result<Effect> {
        let (slot, words) = value.resolve(self.graph)?;
        let mut changed = false;
        for (stored, word) in self.words[slot.word..].iter_mut().zip(words) {
            changed |= std::mem::replace(stored, *word) != *word;
        }
        self.header.steered |= u32::from(changed && slot.steers);
        Ok(match (changed, slot.steers) {
            (false, _) => Effect::None,
            (true, false) => Effect::Retargeted,
            (true, true) => Effect::Steered,
        })
    }

    /// Moves the layer's current playhead to `seconds`. With `fire`, the events on the way go there.
    pub(crate) fn seek(
        &mut self,
        layer: usize,
        seconds: f32,
        now: Ticks,
        fire: Option<&mut dyn FnMut(Occurrence)>,
    ) -> Result<()> {
        let target = time::checked_ticks(seconds)?;
        self.move_anchor(now);
        let (view, current) = (self.view(), *self.view().current(layer));
        let clock = view.clock(&current);
        let target_within = if clock.looping {
            target
        } else {
            target.min(clock.length)
        };
        if let (Some(fire), Some(playable)) = (fire, view.playable(&current)) {
            let leader = playable.member(playable.mix(view.words).leader());
            let clock = view.member_clock(&current, leader);
            require(
                !clock.looping || target / clock.length <= 1000,
                "a scrub crosses more than 1,000 laps",
            )?;
            let path = [
                clock.wrapped(now),
                if clock.looping {
                    target
                } else {
                    target.min(clock.length)
                },
            ];
            clock.cross(
                &leader.events,
                path,
                current.is(Playhead::STARTING),
                |event, _| {
                    let what = Happening::Clip {
                        clip: leader.clip,
                        name: event.name,
                    };
                    fire(Occurrence {
                        time: now,
                        weight: 1.0,
                        what,
                        layer: layer as u8,
                    });
                },
            );
            let cycle = view.clock(&current);
            let was_over = cycle.at(now) == cycle.end() && !current.is(Playhead::STARTING);
            if !current.is(Playhead::LOOPING) && target_within == cycle.end() && !was_over {
                fire(Occurrence {
                    time: now,
                    weight: 1.0,
                    what: Happening::Finished,
                    layer: layer as u8,
                });
            }
            self.current_mut(layer).set(Playhead::STARTING, false);
        }
        self.current_mut(layer).position = target_within;
        if layer == 0 {
            self.header.free = target;
        }
        self.faders[layer].restated = 1;
        Ok(())
    }

    /// Takes over, by name, the parameters, states and progress of a record of another graph.
    /// Whatever has no match starts from its default, and fades end.
    pub(crate) fn inherit(&mut self, old: &Record, now: Ticks) {
        self.reset(now);
        (self.header.speed, self.header.free) =
            (old.header.speed, old.free_clock(0).unbounded(now));
        for (key, slot) in self
            .graph
            .parameters
            .keys()
            .zip(&self.graph.parameters.items)
        {
            let source = old
                .graph
                .parameters
                .resolve(key)
                .map(|index| &old.graph.parameters.items[index]);
            if let Some(source) = source.filter(|source| source.holds == slot.holds)
                && (!slot.is_checked
                    || self
                        .graph
                        .check_scaling(slot, &old.words[source.word..])
                        .is_ok())
            {
                self.words[slot.word..][..slot.count]
                    .copy_from_slice(&old.words[source.word..][..slot.count]);
            }
        }
        for (layer, key) in self.graph.layers.keys().enumerate() {
            let Some(old_layer) = old.graph.layers.resolve(key) else {
                continue;
            };
            if let Some(playhead) = self.view().counterpart(layer, old, old_layer, now) {
                let Fader {
                    announced,
                    entering,
                    ..
                } = old.faders[old_layer];
                self.start_layer(layer, playhead);
                let announced = (announced != NONE).then(|| {
                    self.graph
                        .states
                        .resolve(old.graph.states.key(announced.into()))
                });
                self.faders[layer].announced =
                    announced.flatten().map_or(NONE, |state| state as u16);
                self.faders[layer].entering = entering;
            }
        }
        self.derive_rates(now);
    }
}

impl Record<'_> {
    /// The playhead in this graph that goes on from the current one of `old_layer` in `old`.
    fn counterpart(
        &self,
        layer: usize,
        old: &Record,
        old_layer: usize,
        now: Ticks,
    ) -> Option<Playhead> {
        let (was, playback) = (old.current(old_layer), old.playback(old_layer, now));
        let mut playhead = match playback.state {
            Some(state) => {
                let state = self.graph.state_index(state).ok()?;
                let old_speed = old.graph.states.items[usize::from(was.state)].speed;
                let asked = if old_speed == 0.0 {
                    1.0
                } else {
                    was.speed / old_speed
                };
                (self.graph.states.items[state].layer == layer)
                    .then(|| self.enter(state as u16, asked, 0))?
            }
            None if was.playable == NONE
                && old.graph.layers.items[old_layer].default_state == NONE =>
            {
                return None;
            }
            None => {
                let motion = match playback.motion {
                    // A clip's handle is refused once the skeleton has changed, but its name holds.
                    Motion::Clip(clip) if self.graph.model.0.clip_index(clip).is_err() => {
                        let name = old.graph.model.0.clips.name(clip.0)?;
                        self.graph.model.clip(name).ok()?.into()
                    }
                    motion => motion,
                };
                let playable = self.graph.playable_index(motion).ok()?;
                self.started(
                    Playhead::new(playable, NONE, was.speed, was.is(Playhead::LOOPING)),
                    0,
                )
            }
        };
        let (before, length) = (old.clock(was), self.clock(&playhead).length);
        playhead.position = (i128::from(before.wrapped(now)) * i128::from(length)
            / i128::from(before.length.max(1))) as Ticks;
        playhead.set(Playhead::STARTING, was.is(Playhead::STARTING));
        Some(playhead)
    }
}
