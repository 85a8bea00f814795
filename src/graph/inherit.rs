//! Carrying a record over to another graph, by names, for a reload.

use super::events::RawEvent;
use super::machine::StateData;
use super::record::{PlayheadRef, Record, RecordMut};
use super::record_layout::MOST_PLAYHEADS;
use super::record_parts::{Fader, Playhead, RunningAction, Warp};
use super::{Graph, Motion, NONE};
use crate::math::set_bits;
use crate::time::Ticks;
use arrayvec::ArrayVec;

impl RecordMut<'_> {
    /// Takes over the parameters, states, fades, actions and windows of a record of another graph.
    /// An item with no match starts from its default, and `old` fires the item's end event. Set
    /// `keeps_history` only if the graph [has the same transitions](Graph::has_transitions_of).
    pub(crate) fn inherit(
        &mut self,
        old: &mut RecordMut,
        now: Ticks,
        keeps_history: bool,
        mut fire: &mut dyn FnMut(RawEvent),
    ) {
        old.rebase(now);
        old.move_anchor(now);
        self.reset(now);
        *self.header = *old.header;
        self.inherit_parameters(&old.view());
        for old_track in 0..old.faders.len() {
            let layer = self
                .graph
                .layers
                .counterpart(&old.graph.layers, old.graph.layer_of(old_track));
            let track = match old_track < old.graph.layers.items.len() {
                true => layer,
                false => layer.and_then(|layer| self.graph.action_track(layer)),
            };
            match track.filter(|track| {
                self.inherit_track(*track, &old.view(), old_track, now)
                    .is_some()
            }) {
                Some(track) => self.inherit_windows(track, old, old_track, now, &mut fire),
                None => old.close_track(old_track, now, &mut fire),
            }
        }
        let old = old.view();
        if old.is_warping() {
            let warp: Warp = old.part(old.graph.layout.warp)[0];
            let names = [self.graph, old.graph].map(|graph| &graph.model.0.window_names);
            if let Some(window) = names[0].counterpart(names[1], warp.window.into()) {
                let own = &mut self.part_mut::<Warp>(self.graph.layout.warp)[0];
                *own = warp;
                own.window = window as u16;
            }
        }
        if keeps_history {
            self.words[self.graph.layout.history_word as usize] =
                old.words[old.graph.layout.history_word as usize];
        }
        self.inherit_overrides(&old);
        self.derive_rates(now);
    }

    fn inherit_parameters(&mut self, old: &Record) {
        for (index, slot) in self.graph.parameters.items.iter().enumerate() {
            let source = (old
                .graph
                .parameters
                .counterpart(&self.graph.parameters, index))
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
    }

    /// Copies one track. Returns `None`, and changes nothing, if the old track's current motion has
    /// no counterpart. If only a motion that is fading out has none, the fade ends.
    fn inherit_track(
        &mut self,
        track: usize,
        old: &Record,
        old_track: usize,
        now: Ticks,
    ) -> Option<()> {
        let counterpart = |was| Some((was, self.view().counterpart(track, old, was)?));
        let current = counterpart(old.current(old_track))?;
        let all: Option<ArrayVec<_, MOST_PLAYHEADS>> =
            old.playheads(old_track).map(counterpart).collect();
        let mut fader = old.faders[old_track];
        let all = all.unwrap_or_else(|| {
            fader.clear_fade();
            [current].into_iter().collect()
        });
        if track >= self.graph.layers.items.len() {
            *self.running_mut(track) =
                RunningAction::inherited(self.graph, old.graph, old.running(old_track))?;
        }
        let announced = self
            .graph
            .states
            .counterpart(&old.graph.states, fader.announced.into());
        self.faders[track] = Fader {
            count: all.len() as u8,
            vacant: u8::from(all.len() == 1 && current.1.playable == NONE),
            announced: announced.map_or(NONE, |state| state as u16),
            flags: fader.flags | Fader::RESTARTED,
            ..fader
        };
        self.set_free_clock(track, old.free_clock(old_track, 0).position);
        for (at, (was, playhead)) in self.graph.layout.playhead_range(track).zip(all) {
            self.playheads[at] = playhead;
            let playables = old
                .playable(&was)
                .zip(self.graph.playables.get(usize::from(playhead.playable)));
            match playables.filter(|(old, new)| {
                old.members.len() == new.members.len() && old.tree.holds_like(&new.tree)
            }) {
                Some((_, new)) => {
                    let held = &old.words[old.graph.layout.held(was.at)][..new.tree.held_words];
                    self.words[self.graph.layout.held(at)][..held.len()].copy_from_slice(held);
                }
                None => {
                    self.hold_inputs(at, now, true);
                    self.choose_leader(track, at);
                }
            }
        }
        Some(())
    }

    fn inherit_windows(
        &mut self,
        track: usize,
        old: &mut RecordMut,
        old_track: usize,
        now: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) {
        let names = [self.graph, old.graph].map(|graph| &graph.model.0.window_names);
        let open = old
            .view()
            .part::<u64>(old.graph.layout.windows)
            .get(old_track)
            .copied();
        let mut kept = 0;
        for old_name in set_bits(open.unwrap_or(0)) {
            if let Some(name) = names[0].counterpart(names[1], old_name) {
                self.part_mut::<u64>(self.graph.layout.windows)[track] |= 1 << name;
                kept |= 1 << old_name;
            }
        }
        old.set_windows(old_track, kept, now, fire);
    }
}

impl Playhead {
    /// Continues the playhead in the new version of its `state`, whose speed used to be
    /// `old_speed`.
    pub(super) fn take_over(&mut self, state: &StateData, old_speed: f32) {
        self.playable = state.playable;
        self.set(Self::LOOPING, state.looping);
        if state.speed != old_speed && !self.is(Self::SILENT) {
            let asked = if old_speed == 0.0 {
                1.0
            } else {
                self.speed / old_speed
            };
            self.speed = state.speed * asked;
        }
    }
}

impl Record<'_> {
    /// Converts the playhead `was` of the `old` record to a playhead for `track` of this graph.
    fn counterpart(&self, track: usize, old: &Record, was: PlayheadRef) -> Option<Playhead> {
        let mut playhead = *was;
        if let Some(old_state) = old.graph.states.items.get(usize::from(was.state)) {
            let state = self
                .graph
                .states
                .counterpart(&old.graph.states, was.state.into())?;
            playhead.state = self.graph.innermost(state as u16, self.words, 0);
            let state = Some(&self.graph.states.items[usize::from(playhead.state)])
                .filter(|it| it.layer == track)?;
            playhead.take_over(state, old_state.speed);
        } else if was.is(Playhead::ACTING) {
            let running = RunningAction::inherited(self.graph, old.graph, old.running(was.track))?;
            playhead.playable = running.playable(self.graph);
        } else if was.playable != NONE {
            playhead.playable = self.graph.playable_like(old.graph, was.playable)?;
        } else {
            let has_states = |graph: &Graph, track: usize| {
                graph
                    .layers
                    .items
                    .get(track)
                    .is_some_and(|it| it.default_state != NONE)
            };
            // A layer that has just got its first state starts in it.
            if was.is_current && has_states(self.graph, track) && !has_states(old.graph, was.track)
            {
                return None;
            }
        }
        let (before, length) = (old.clock(&was), self.clock(&playhead).length);
        let position = if was.is_current {
            before.wrapped(before.anchor)
        } else {
            was.position
        };
        playhead.position =
            (i128::from(position) * i128::from(length) / i128::from(before.length.max(1))) as Ticks;
        Some(playhead)
    }
}

impl Graph {
    /// Finds this graph's playable with the same name as `playable` has in `old`.
    pub(super) fn playable_like(&self, old: &Self, playable: u16) -> Option<u16> {
        let motion = old.motion(playable);
        if old.playable_index(motion) != Ok(playable) {
            return self.section_like(old, playable);
        }
        let motion = match motion {
            // A clip's handle is refused once the skeleton has changed, so look the clip up by
            // name.
            Motion::Clip(clip) if self.model.0.clip_index(clip).is_err() => self
                .model
                .clip(old.model.0.clips.name(clip.0)?)
                .ok()?
                .into(),
            motion => motion,
        };
        self.playable_index(motion).ok()
    }

    /// Whether there are transitions, and their numbers mean what they did in `old`.
    pub(crate) fn has_transitions_of(&self, old: &Self) -> bool {
        let outline = |graph: &Self| {
            let ends = graph
                .all_transitions()
                .map(|(_, transition)| (transition.number, transition.to));
            ends.fold(0, |hash, (number, to)| {
                crate::names::hash(hash, bytemuck::bytes_of(&[number, to]))
            })
        };
        self.transitions > 0 && self.transitions == old.transitions && outline(self) == outline(old)
    }
}
