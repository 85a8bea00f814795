//! What a host asks of one record between steps, and what it can read back.

use super::clock::Clock;
use super::easing::Shape;
use super::events::{RawEvent, RawEventKind};
use super::fade::Contributions;
use super::inputs::Inputs;
use super::machine::check_speed;
use super::parameter::RawValue;
use super::record::{Record, RecordMut};
use super::record_parts::{Fader, Header, Playhead};
use super::{Easing, Layer, Motion, NONE, State};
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
    easing: Easing,
    synced: bool,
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
            easing: Easing::Linear,
            synced: false,
        }
    }

    /// Plays `motion` over and over. The layer's state machine is suspended until a state is
    /// played.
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

    /// Cross-fades over `seconds`.
    pub fn fade(mut self, seconds: f32) -> Self {
        self.fade = seconds;
        self.inertial = false;
        self
    }

    /// Inertializes over `seconds`; see
    /// [`Transition::inertialize`](crate::Transition::inertialize).
    pub fn inertialize(mut self, seconds: f32) -> Self {
        self.fade = seconds;
        self.inertial = true;
        self
    }

    /// Shapes a cross-fade, which is linear by default.
    pub fn easing(mut self, easing: Easing) -> Self {
        self.easing = easing;
        self
    }

    /// Starts in step with what the layer plays, in place of any age; see
    /// [`Transition::synced`](crate::Transition::synced).
    pub fn synced(mut self) -> Self {
        self.synced = true;
        self
    }
}

/// The playback state of one layer of an instance. The values are exact at every tier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playback {
    /// The current state, or the innermost state if machines are nested. This is `None` if the
    /// layer has no states, or if the host plays a motion directly.
    pub state: Option<State>,
    /// What the layer plays, or is fading to.
    pub motion: Motion,
    /// Seconds into the clip, or for a blend into its longest synced clip.
    pub time: f32,
    /// The time as a fraction of the motion, from 0 to 1.
    pub progress: f32,
    /// Whether a one-shot has come to its end.
    pub finished: bool,
    /// Whether a fade is under way.
    pub fading: bool,
}

impl Record<'_> {
    /// Returns a playhead for `state` that has already played for `age`.
    pub(super) fn enter(&self, state: u16, speed: f32, age: Ticks) -> Playhead {
        let state = self.graph.innermost(state, self.words, self.open_windows());
        let data = &self.graph.states.items[usize::from(state)];
        self.started(
            Playhead::new(data.playable, state, data.speed * speed, data.looping),
            age,
        )
    }

    /// Gives `playhead` its rate, its leader, and the position that it has `age` after its start.
    pub(super) fn started(&self, mut playhead: Playhead, age: Ticks) -> Playhead {
        let inputs = Inputs::live(self.words);
        playhead.rate = self.rate(&playhead, inputs);
        playhead.leader = self
            .playable(&playhead)
            .map_or(0, |it| it.heaviest(inputs) as u8);
        let mut clock = self.clock(&playhead);
        let backwards = playhead.rate < 0.0 || (playhead.rate == 0.0 && playhead.speed < 0.0);
        clock.position = if backwards { clock.length } else { 0 };
        playhead.position = clock.at(clock.anchor + age);
        // A one-shot whose age is past its end has no events left to fire.
        playhead.set(
            Playhead::STARTING,
            playhead.position == clock.unbounded(clock.anchor + age),
        );
        playhead
    }

    pub(crate) fn playback(&self, layer: usize, now: Ticks) -> Playback {
        let current = self.current(layer);
        let clock = self.clock(&current);
        let position = clock.wrapped(self.own_time(now));
        Playback {
            state: (current.state != NONE)
                .then(|| State(self.graph.states.key(current.state.into()))),
            motion: self.graph.motion(current.playable),
            time: time::seconds(position) as f32,
            progress: clock.fraction(position),
            finished: !current.is(Playhead::LOOPING) && position == clock.end(),
            fading: self.faders[layer].duration > 0,
        }
    }

    /// Calls `visit` with each clip that the layer and its actions mix at `now`, and its weight.
    pub(crate) fn for_each_clip(&self, layer: usize, now: Ticks, mut visit: impl FnMut(Clip, f32)) {
        let (now, layer_weight) = (
            self.own_time(now),
            self.graph.layers.items[layer].weight(self.words),
        );
        self.for_each_playing(
            layer,
            now,
            false,
            |playhead, Contributions { own, ghost }| {
                let Some(playable) = self.playable(&playhead) else {
                    return;
                };
                playable.for_each_term(self.inputs(playhead), Some(own.time), |member, weight| {
                    let clip = self
                        .graph
                        .model
                        .0
                        .clips
                        .key(playable.member(member).clip.into());
                    visit(
                        Clip(clip),
                        (own.weight + ghost.weight) * weight * layer_weight,
                    );
                });
            },
        );
    }
}

/// What storing a parameter did to a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    /// Only a constraint can read the new value, so the pose may differ but the logic does not.
    Retargeted,
    /// The record must be advanced.
    Redirected,
}

impl RecordMut<'_> {
    /// Starts every layer in its default state, which is not an event.
    pub(crate) fn reset(&mut self, now: Ticks) {
        *self.header = Header {
            anchor: now,
            speed: 1.0,
            time_scale: 1.0,
        };
        self.words.fill(0);
        self.words[..self.graph.defaults.len()].copy_from_slice(&self.graph.defaults);
        self.parts.fill(0);
        self.reset_overrides();
        self.faders.fill(Fader::zeroed());
        self.playheads.fill(Playhead::zeroed());
        for track in 0..self.faders.len() {
            let playhead = match self
                .graph
                .layers
                .items
                .get(track)
                .map_or(NONE, |it| it.default_state)
            {
                NONE => Playhead::new(NONE, NONE, 1.0, true),
                state => self.view().enter(state, 1.0, 0),
            };
            let at = self.graph.layout.playhead_range(track).start;
            self.playheads[at] = playhead;
            self.hold_inputs(at, now, true);
            self.faders[track] = Fader {
                count: 1,
                announced: playhead.state,
                vacant: u8::from(playhead.playable == NONE),
                flags: Fader::RESTARTED,
                ..Fader::zeroed()
            };
        }
    }

    /// Ends the open windows and the running actions, so that the host is not left waiting for
    /// their end events.
    pub(crate) fn close(&mut self, now: Ticks, mut fire: &mut dyn FnMut(RawEvent)) {
        (0..self.faders.len()).for_each(|track| self.close_track(track, now, &mut fire));
    }

    pub(super) fn close_track(
        &mut self,
        track: usize,
        now: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) {
        match track < self.graph.layers.items.len() {
            true => self.set_windows(track, 0, now, fire),
            false => self.end_action(track, RawEventKind::ActionInterrupted, now, fire),
        }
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
        let (layer, mut next) = match play.target {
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
        if play.synced {
            self.sync_with_current(layer, &mut next, now, !play.inertial);
        }
        self.switch(
            layer,
            next,
            now,
            fade,
            Shape::new(play.easing, play.inertial),
        );
        if fade == 0 {
            self.set_free_clock(layer, age);
        }
        Ok(())
    }

    pub(crate) fn set_speed(&mut self, speed: f32, now: Ticks) -> Result<()> {
        check_speed(speed)?;
        self.move_anchor(now);
        self.header.speed = speed;
        self.derive_rates(now);
        self.faders[0].flags |= Fader::REDIRECTED;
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
        self.faders[0].flags |= Fader::REDIRECTED * u8::from(changed && slot.steers);
        Ok(match (changed, slot.steers) {
            (false, _) => Effect::None,
            (true, false) => Effect::Retargeted,
            (true, true) => Effect::Redirected,
        })
    }

    /// Moves the layer's current playhead to `seconds`. If `fire` is given, it receives the events
    /// that the move crosses.
    pub(crate) fn seek(
        &mut self,
        layer: usize,
        seconds: f32,
        now: Ticks,
        fire: Option<&mut dyn FnMut(RawEvent)>,
    ) -> Result<()> {
        let target = time::checked_ticks(seconds)?;
        self.move_anchor(now);
        let (view, current) = (self.view(), self.view().current(layer));
        let (at, cycle) = (current.at, view.clock(&current));
        let within = |clock: &Clock| {
            if clock.looping {
                target
            } else {
                target.min(clock.length)
            }
        };
        if let (Some(fire), Some(playable)) = (fire, view.playable(&current)) {
            let leader = playable.member(playable.heaviest(view.inputs(current)));
            let (clock, starting) = (
                view.member_clock(current, leader),
                current.is(Playhead::STARTING),
            );
            require(
                !clock.looping || target / clock.length <= 1000,
                "a scrub crosses more than 1,000 laps",
            )?;
            clock.cross(
                &leader.events,
                [clock.wrapped(now), within(&clock)],
                starting,
                |event, _| {
                    let (clip, name) = (leader.clip, event.name);
                    fire(RawEvent::new(RawEventKind::Clip { clip, name }, layer, now));
                },
            );
            let was_over = cycle.at(now) == cycle.end() && !starting;
            if !current.is(Playhead::LOOPING) && within(&cycle) == cycle.end() && !was_over {
                fire(RawEvent::new(RawEventKind::Finished, layer, now));
            }
            self.playheads[at].set(Playhead::STARTING, false);
        }
        self.playheads[at].position = within(&cycle);
        self.choose_leader(layer, at);
        self.set_free_clock(layer, target);
        self.faders[layer].flags |= Fader::RESTARTED;
        Ok(())
    }
}
