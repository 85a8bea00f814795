//! Moving a record through a step: transitions, actions, fades and events, each at its exact tick.

use super::clock::NEVER;
use super::easing::Shape;
use super::events::{RawEvent, RawEventKind};
use super::record::{Record, RecordMut};
use super::record_parts::{Fader, Playhead};
use super::time_scale::stage_time;
use super::transition::TransitionData;
use super::{EventCursor, MOST_LAYERS};
use crate::asset::RootDelta;
use crate::time::{TICKS_PER_SECOND, Ticks};
use arrayvec::ArrayVec;

/// Transitions whose conditions hold in both directions would chain for ever, and so nearly would
/// tiny exit times. After this many transitions in one millisecond, a track waits for the next
/// step.
const MOST_TRANSITIONS_AT_ONCE: u32 = 8;

/// What one track has done so far in a step.
#[derive(Clone, Copy, Default)]
pub(super) struct TrackStep {
    /// How far the track moved in the tick that just ended. This is zero at the start of a step,
    /// because the previous step handled the exit times up to there.
    last_move: Ticks,
    /// How many transitions the track took in this millisecond of the stage's clock.
    taken: u32,
    millisecond: u32,
}

impl TrackStep {
    pub(super) fn may_go_on(&self) -> bool {
        self.taken < MOST_TRANSITIONS_AT_ONCE
    }

    pub(super) fn count_transition(&mut self, now: Ticks) {
        let millisecond = (now / (TICKS_PER_SECOND / 1000)) as u32;
        if std::mem::replace(&mut self.millisecond, millisecond) != millisecond {
            self.taken = 0;
        }
        self.taken += 1;
    }
}

/// What a step did to a record, and when it next needs one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) cursor: EventCursor,
    pub(crate) root_delta: RootDelta,
    /// Whether a rate, a weight or a playhead changed. Firing events alone does not count.
    pub(crate) altered: bool,
    /// Whether the change was more than the end of a fade, which leaves the current playheads as
    /// they were.
    pub(crate) redirected: bool,
    /// A current playhead was replaced or moved.
    pub(crate) restarted: bool,
    pub(crate) fading: bool,
    /// A layer above the base plays something.
    pub(crate) layered: bool,
    /// Whether the host has overridden part of the pose, so that no shared pose resembles it.
    pub(crate) overridden: bool,
    /// How many clips the pose mixes.
    pub(crate) clips: usize,
}

impl RecordMut<'_> {
    /// Moves the record over the step from `from` to `end`. Until the deadline of the
    /// [`Outcome::cursor`], later steps can advance that cursor instead of the record.
    pub(crate) fn advance(
        &mut self,
        from: Ticks,
        end: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) -> Outcome {
        self.rebase(from);
        let (to, scale) = (self.view().own_time(end), self.header.time_scale);
        let fire = &mut |raw: RawEvent| {
            let time = stage_time(raw.time, from, scale).min(end);
            fire(RawEvent { time, ..raw });
        };
        let mut outcome = Outcome {
            redirected: self.faders[0].take(Fader::REDIRECTED),
            ..Outcome::default()
        };
        if outcome.redirected {
            self.derive_rates(from);
        }
        let mut steps: ArrayVec<_, { 2 * MOST_LAYERS }> =
            self.faders.iter().map(|_| TrackStep::default()).collect();
        let mut now = from;
        let next = loop {
            let next = self.settle(now, &mut steps, &mut outcome, fire);
            let until = next.min(to);
            self.fire_events(now, until, fire);
            if self.graph.has_root_motion {
                let delta = self.view().own_root_delta(now, until);
                outcome.root_delta = outcome.root_delta.then(self.warp(delta, now, until));
            }
            if next > to {
                break next;
            }
            now = until;
            // Measure the moves first, since any layer's transition moves the common anchor.
            for (track, step) in steps.iter_mut().enumerate() {
                let clock = self.view().clock(&self.view().current(track));
                step.last_move = clock.at(now) - clock.at(now - 1);
            }
        };
        let record = self.view();
        outcome.cursor = (record.event_cursor(to))
            .unwrap_or_else(|| EventCursor::silent(record.next_event(0, to)));
        let upper_events = (1..record.faders.len()).map(|track| record.next_event(track, to));
        let deadline = match steps.iter().all(TrackStep::may_go_on) && !record.is_warping() {
            true => upper_events
                .fold(next, Ticks::min)
                .min(outcome.cursor.deadline),
            false => to,
        };
        outcome.redirected |= outcome.restarted;
        outcome.altered |= outcome.redirected;
        record.summarize(to, &mut outcome);
        outcome.cursor.deadline = deadline;
        if scale != 1.0 {
            self.relabel(to, end);
            if deadline != NEVER {
                outcome.cursor.deadline = stage_time(deadline - to + end, end, scale);
            }
        }
        outcome
    }

    /// Handles all that is due at `now`, and returns the next due time.
    fn settle(
        &mut self,
        now: Ticks,
        steps: &mut [TrackStep],
        outcome: &mut Outcome,
        fire: &mut impl FnMut(RawEvent),
    ) -> Ticks {
        let (tracks, has_windows) = (0..self.faders.len(), self.graph.layout.windows.is_present());
        for track in tracks.clone() {
            if now >= self.faders[track].end() {
                self.end_fade(track);
                outcome.altered = true;
            }
            if has_windows {
                self.announce(track, now, fire);
            }
        }
        let mut next = loop {
            let (mut next, open_before) = (NEVER, self.view().open_windows());
            for (track, step) in steps.iter_mut().enumerate() {
                next = next.min(match track < self.graph.layers.items.len() {
                    true => self.take_transitions(track, now, step, fire),
                    false => self.run_action(track, now, step, fire),
                });
                next = next
                    .min(self.follow_inputs(track, now))
                    .min(self.faders[track].end());
                self.update_windows(track, now, fire);
                outcome.restarted |= self.faders[track].take(Fader::RESTARTED);
            }
            // A transition on one layer may wait for a window that another has just opened.
            if self.view().open_windows() == open_before {
                break next;
            }
        };
        for track in tracks.filter(|_| has_windows) {
            next = next.min(self.view().next_window_edge(track, now));
        }
        next.min(self.update_ragdoll(now, &mut outcome.restarted))
    }

    /// Takes the transitions that are due at `now`, and returns when the next exit time comes.
    fn take_transitions(
        &mut self,
        layer: usize,
        now: Ticks,
        step: &mut TrackStep,
        fire: &mut impl FnMut(RawEvent),
    ) -> Ticks {
        loop {
            self.announce(layer, now, fire);
            if !step.may_go_on() {
                return NEVER;
            }
            match (self.view()).next_transition(
                self.graph,
                layer,
                now,
                std::mem::take(&mut step.last_move),
            ) {
                Err(next_exit) => return next_exit,
                Ok(transition) => {
                    step.count_transition(now);
                    self.take(layer, transition, now);
                }
            }
        }
    }

    fn take(&mut self, layer: usize, transition: &TransitionData, now: Ticks) {
        transition.triggers().for_each(|word| self.words[word] = 0);
        let history = &mut self.words[self.graph.layout.history_word as usize];
        *history = *history << self.graph.history_bits() | u32::from(transition.number);
        let mut next = self.view().enter(transition.to, 1.0, 0);
        if transition.synced {
            self.sync_with_current(layer, &mut next, now, transition.shape != Shape::INERTIAL);
        } else if transition.start > 0.0 {
            next.position = self.view().clock(&next).position_at(transition.start);
        }
        self.switch(layer, next, now, transition.fade, transition.shape);
        if self.faders[layer].duration > 0 {
            self.faders[layer].interruption = transition.interruption as u8;
        }
    }

    /// Fires the exits and entries that have brought `track` to its current playhead, and brings
    /// its windows up to date.
    pub(super) fn announce(&mut self, track: usize, now: Ticks, fire: &mut impl FnMut(RawEvent)) {
        let (at, state) = (
            self.view().current(track).at,
            self.view().current(track).state,
        );
        if self.faders[track].take(Fader::ENTERING) && track < self.graph.layers.items.len() {
            self.set_windows(track, 0, now, fire);
            let exited = self
                .graph
                .path(std::mem::replace(&mut self.faders[track].announced, state));
            let entered = self.graph.path(state);
            // The innermost state is exited and entered again even if it has not changed.
            let machines = exited
                .iter()
                .zip(&entered)
                .take(entered.len().saturating_sub(1));
            let kept = machines.take_while(|(old, new)| old == new).count();
            let exits = exited[kept..]
                .iter()
                .rev()
                .map(|state| RawEventKind::Exited(*state));
            let entries = entered[kept..]
                .iter()
                .map(|state| RawEventKind::Entered(*state));
            exits
                .chain(entries)
                .for_each(|what| fire(RawEvent::new(what, track, now)));
        }
        if self.graph.layout.windows.is_present() && self.playheads[at].is(Playhead::STARTING) {
            self.choose_leader(track, at);
        }
        self.update_windows(track, now, fire);
    }
}

impl Fader {
    /// When the fade ends, if there is one.
    #[inline(always)]
    fn end(&self) -> Ticks {
        if self.duration > 0 {
            self.start + self.duration
        } else {
            NEVER
        }
    }
}

impl Record<'_> {
    /// Rebuilds the event cursor that the last advance returned, given that cursor's `deadline`.
    pub(crate) fn resume(&self, now: Ticks, deadline: Ticks) -> EventCursor {
        let mut cursor = (deadline > now)
            .then(|| self.event_cursor(now))
            .flatten()
            .unwrap_or_default();
        cursor.deadline = deadline;
        cursor
    }

    /// The outcome to report when this record has replaced another record.
    pub(crate) fn restarted(&self, now: Ticks) -> Outcome {
        let mut outcome = Outcome {
            altered: true,
            redirected: true,
            restarted: true,
            ..Outcome::default()
        };
        self.summarize(self.own_time(now), &mut outcome);
        outcome
    }

    /// Fills in the fields of `outcome` that describe what the record plays at `now`.
    fn summarize(&self, now: Ticks, outcome: &mut Outcome) {
        outcome.overridden = self.is_overridden();
        for (track, fader) in self.faders.iter().enumerate() {
            let layer = self.graph.layer_of(track);
            if fader.vacant == 0 && self.graph.layers.items[layer].weight(self.words) > 0.0 {
                outcome.fading |= fader.duration > 0 || self.next_choice_end(track, now) != NEVER;
                outcome.layered |= layer > 0;
                outcome.overridden |= layer == 0 && track > 0;
                for playhead in self.playheads(track) {
                    if let Some(playable) = self.playable(&playhead) {
                        playable.for_each_term(self.inputs(playhead), Some(now), |_, _| {
                            outcome.clips += 1
                        });
                    }
                }
            }
        }
    }
}
