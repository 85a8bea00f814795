//! Carrying a saved record over to a graph that has changed since, by the names in the save's
//! [`Outline`].
//!
//! The rules are the same as for a [reload](super::inherit), but a reload can read the old graph
//! itself.

use super::action::ActionId;
use super::clock::Clock;
use super::outline::{Outline, words_of};
use super::overrides::NOT_SET;
use super::record::{BareRecord, RecordMut};
use super::record_layout::RecordLayout;
use super::record_parts::{Fader, Header, Playhead, RagdollState, RunningAction, Warp};
use super::{Graph, NONE};
use crate::error::Result;
use crate::math::{Transform, set_bits};
use crate::time::Ticks;
use std::collections::HashMap;

/// For each `old` name, finds its index among the `new` names. Repeated names pair off in order.
fn pair<'a>(
    old: impl Iterator<Item = &'a String>,
    new: impl DoubleEndedIterator<Item = &'a String> + ExactSizeIterator,
) -> Vec<Option<u16>> {
    let mut places = HashMap::<_, Vec<_>>::new();
    new.enumerate()
        .rev()
        .for_each(|(at, name)| places.entry(name).or_default().push(at as u16));
    old.map(|name| places.get_mut(name)?.pop()).collect()
}

/// Maps the indices of a saved graph to those of the current graph, by name.
pub(crate) struct Translation<'a> {
    graph: &'a Graph,
    old: &'a Outline,
    new: &'a Outline,
    layout: RecordLayout,
    parameters: Vec<Option<u16>>,
    layers: Vec<Option<u16>>,
    states: Vec<Option<u16>>,
    motions: Vec<Option<u16>>,
    actions: Vec<Option<u16>>,
    windows: Vec<Option<u16>>,
    morphs: Vec<Option<u16>>,
    pub(crate) sockets: Vec<Option<u16>>,
}

/// Returns the new index for the old index `at`. If there is none, the error is the item's name.
fn find(
    places: &[Option<u16>],
    at: u16,
    name: impl FnOnce(usize) -> String,
) -> Result<u16, String> {
    match places.get(usize::from(at)) {
        Some(place) => place.ok_or_else(|| name(at.into())),
        None => Err("something with no name".into()),
    }
}

impl<'a> Translation<'a> {
    /// `new` is the outline of `graph`.
    pub(crate) fn new(old: &'a Outline, new: &'a Outline, graph: &'a Graph) -> Self {
        Self {
            graph,
            old,
            new,
            layout: old.layout(),
            parameters: pair(
                old.parameters.iter().map(|it| &it.0),
                new.parameters.iter().map(|it| &it.0),
            ),
            layers: pair(old.layers.iter(), new.layers.iter()),
            states: pair(old.states.iter(), new.states.iter()),
            motions: pair(
                old.motions.iter().map(|it| &it.name),
                new.motions.iter().map(|it| &it.name),
            ),
            actions: pair(
                old.actions.iter().map(|it| &it.0),
                new.actions.iter().map(|it| &it.0),
            ),
            windows: pair(old.windows.iter(), new.windows.iter()),
            morphs: pair(old.morphs.iter(), new.morphs.iter()),
            sockets: pair(old.sockets.iter(), new.sockets.iter()),
        }
    }

    /// Converts a `saved` record to a record of the current graph at `now`. An item with no
    /// counterpart starts from its default, and its name is passed to `dropped`.
    pub(crate) fn record(
        &self,
        saved: &[u64],
        now: Ticks,
        dropped: &mut dyn FnMut(String),
    ) -> Result<Vec<u64>> {
        let (old, mut memory) = (
            BareRecord::new(&self.layout, saved),
            vec![0; self.graph.record_len()],
        );
        let own_now = old.header.anchor + old.check(&self.layout, now)?;
        let mut record = self.graph.record_mut(&mut memory);
        record.reset(own_now);
        *record.header = Header {
            anchor: own_now,
            ..*old.header
        };
        self.carry_parameters(&old, &mut record, dropped);
        let mut reshaped = Vec::new();
        for old_track in 0..old.faders.len() {
            let layer = self.layers[self.old.layer_of(old_track)].map(usize::from);
            let track = if old_track < self.old.layers.len() {
                layer
            } else {
                layer.and_then(|it| self.graph.action_track(it))
            };
            match track {
                Some(track) => {
                    self.carry_track(&old, old_track, &mut record, track, &mut reshaped, dropped)
                        .unwrap_or_else(&mut *dropped);
                    self.carry_windows(&old, old_track, &mut record, track, dropped);
                }
                None if old.faders[old_track].vacant == 0 => {
                    dropped(self.old.track_name(old_track))
                }
                None => {}
            }
        }
        self.carry_overrides(&old, &mut record, dropped)?;
        reshaped
            .iter()
            .for_each(|(_, at)| _ = record.hold_inputs(*at, own_now, true));
        record.view().check()?;
        reshaped
            .iter()
            .for_each(|(track, at)| record.choose_leader(*track, *at));
        record.shift(now - own_now);
        record.derive_rates(now);
        Ok(memory)
    }

    fn carry_parameters(
        &self,
        old: &BareRecord,
        record: &mut RecordMut,
        dropped: &mut dyn FnMut(String),
    ) {
        let mut rest = old.words;
        for ((name, holds), place) in self.old.parameters.iter().zip(&self.parameters) {
            let words;
            (words, rest) = rest.split_at(words_of(*holds));
            let slot = place.map(|at| &self.graph.parameters.items[usize::from(at)]);
            match slot.filter(|it| {
                it.holds == *holds
                    && (!it.is_checked || self.graph.check_scaling(it, words).is_ok())
            }) {
                Some(slot) => record.words[slot.word..][..slot.count].copy_from_slice(words),
                None => dropped(format!("parameter {name:?}")),
            }
        }
    }

    /// Copies one track. If the old track's current motion has no counterpart, nothing changes. If
    /// only a motion that is fading out has none, the fade ends. Playheads that must read their
    /// inputs again are added to `reshaped`, with their track.
    fn carry_track(
        &self,
        old: &BareRecord,
        old_track: usize,
        record: &mut RecordMut,
        track: usize,
        reshaped: &mut Vec<(usize, usize)>,
        dropped: &mut dyn FnMut(String),
    ) -> Result<(), String> {
        let (mut fader, room) = (
            old.faders[old_track],
            self.graph.layout.playhead_range(track),
        );
        let running = (old_track.checked_sub(self.old.layers.len()))
            .map(|at| self.action(old.part(self.layout.actions)[at]))
            .transpose()?;
        let counterpart = |was: usize| Ok((was, self.playhead(old, was, record, track, running)?));
        let mut in_use = self
            .layout
            .playhead_range(old_track)
            .take(fader.count.into());
        let current = counterpart(in_use.next_back().expect("the count was checked"))?;
        let older: Result<Vec<_>, String> = in_use.map(counterpart).collect();
        let mut all = older
            .map_err(dropped)
            .ok()
            .filter(|older| older.len() < room.len())
            .unwrap_or_default();
        if all.is_empty() {
            fader.clear_fade();
        }
        all.push(current);
        let announced = self
            .states
            .get(usize::from(fader.announced))
            .copied()
            .flatten();
        record.faders[track] = Fader {
            count: all.len() as u8,
            vacant: u8::from(all.len() == 1 && current.1.playable == NONE),
            announced: announced.unwrap_or(NONE),
            flags: fader.flags | Fader::RESTARTED,
            ..fader
        };
        if let Some(running) = running {
            *record.running_mut(track) = running;
        }
        if let Some(&position) = old.part::<Ticks>(self.layout.free_clocks).get(old_track) {
            let clock = Clock {
                anchor: old.header.anchor,
                position,
                rate: old.header.speed,
                length: 0,
                looping: false,
            };
            record.set_free_clock(track, clock.unbounded(record.header.anchor));
        }
        for (at, (was, mut playhead)) in room.zip(all) {
            let shape = |outline: &Outline, playable: u16| {
                outline
                    .motions
                    .get(usize::from(playable))
                    .map(|it| it.shape)
            };
            if shape(self.old, old.playheads[was].playable) == shape(self.new, playhead.playable) {
                let (held, saved) = (
                    &mut record.words[self.graph.layout.held(at)],
                    &old.words[self.layout.held(was)],
                );
                held.iter_mut()
                    .zip(saved)
                    .for_each(|(word, saved)| *word = *saved);
            } else {
                playhead.leader = 0;
                reshaped.push((track, at));
            }
            record.playheads[at] = playhead;
        }
        Ok(())
    }

    fn motion(&self, playable: u16) -> Result<u16, String> {
        find(&self.motions, playable, |at| {
            self.old.motions[at].name.clone()
        })
    }

    fn action(&self, mut running: RunningAction) -> Result<RunningAction, String> {
        let ActionId { action, playable } = running.id;
        if running.is_running != 0 && action == NONE {
            running.id.playable = self.motion(playable)?;
        } else if running.is_running != 0 {
            running.id.action = find(&self.actions, action, |at| {
                format!("action {:?}", self.old.actions[at].0)
            })?;
            let (name, old) = &self.old.actions[usize::from(action)];
            let sections = pair(
                old.iter(),
                self.new.actions[usize::from(running.id.action)].1.iter(),
            );
            let section = |at| {
                find(&sections, at, |at| {
                    format!("section {:?} of {name:?}", old[at])
                })
            };
            running.section = section(running.section)?;
            running.next = section(running.next).unwrap_or(NONE);
        }
        Ok(running)
    }

    /// Converts playhead number `was` of the `old` record to a playhead for `track`.
    fn playhead(
        &self,
        old: &BareRecord,
        was: usize,
        record: &RecordMut,
        track: usize,
        running: Option<RunningAction>,
    ) -> Result<Playhead, String> {
        let (was, graph) = (old.playheads[was], self.graph);
        let mut playhead = was;
        if was.state != NONE {
            let name = |at: usize| format!("state {:?}", self.old.states[at]);
            playhead.state = graph.innermost(find(&self.states, was.state, name)?, record.words, 0);
            let state = Some(&graph.states.items[usize::from(playhead.state)])
                .filter(|it| it.layer == track);
            let state = state.ok_or_else(|| name(was.state.into()))?;
            playhead.take_over(state, self.old.state_speeds[usize::from(was.state)]);
        } else if let Some(running) =
            running.filter(|it| it.is_running != 0 && was.is(Playhead::ACTING))
        {
            playhead.playable = running.playable(graph);
        } else if was.playable != NONE {
            playhead.playable = self.motion(was.playable)?;
        }
        let length = self
            .old
            .motions
            .get(usize::from(was.playable))
            .map_or(0, |it| it.cycle);
        let clock = Clock {
            anchor: old.header.anchor,
            position: was.position,
            rate: was.rate,
            length,
            looping: was.is(Playhead::LOOPING) && length > 0,
        };
        let playable = graph.playables.get(usize::from(playhead.playable));
        let (cycle, top_rate) = playable.map_or((0, 0.0), |it| (it.cycle, it.top_rate()));
        playhead.position = (i128::from(clock.wrapped(record.header.anchor)) * i128::from(cycle)
            / i128::from(length.max(1))) as Ticks;
        playhead.rate = was.rate.clamp(-top_rate, top_rate);
        Ok(playhead)
    }

    /// Copies a track's open windows. A window that no clip plays any more ends on the next step.
    fn carry_windows(
        &self,
        old: &BareRecord,
        old_track: usize,
        record: &mut RecordMut,
        track: usize,
        dropped: &mut dyn FnMut(String),
    ) {
        for window in set_bits(
            old.part(self.layout.windows)
                .get(old_track)
                .copied()
                .unwrap_or(0),
        ) {
            match self.window(window as u16) {
                Ok(window) => {
                    record.part_mut::<u64>(self.graph.layout.windows)[track] |= 1 << window
                }
                Err(name) => dropped(name),
            }
        }
    }

    fn window(&self, window: u16) -> Result<u16, String> {
        find(&self.windows, window, |at| {
            format!("window {:?}", self.old.windows[at])
        })
    }

    fn carry_overrides(
        &self,
        old: &BareRecord,
        record: &mut RecordMut,
        dropped: &mut dyn FnMut(String),
    ) -> Result<()> {
        let (from, to) = (&self.layout, &self.graph.layout);
        old.part::<[f32; 4]>(from.rotation)
            .iter()
            .for_each(|rotation| record.part_mut(to.rotation).fill(*rotation));
        for mut warp in old
            .part::<Warp>(from.warp)
            .iter()
            .copied()
            .filter(|warp| warp.is_pending != 0)
        {
            if let Ok(window) = self.window(warp.window).map_err(&mut *dropped) {
                warp.window = window;
                record.part_mut(to.warp).fill(warp);
            }
        }
        let weights = old
            .part::<u32>(from.morphs)
            .iter()
            .zip(self.morphs.iter().zip(&self.old.morphs));
        for (bits, (place, name)) in weights.filter(|(bits, _)| **bits != NOT_SET) {
            match place {
                Some(morph) => record.set_morph((*morph).into(), Some(f32::from_bits(*bits)))?,
                None => dropped(format!("morph {name:?}")),
            }
        }
        if self.old.bodies == self.new.bodies {
            record
                .part_mut::<RagdollState>(to.ragdoll)
                .copy_from_slice(old.part(from.ragdoll));
            record
                .part_mut::<Transform>(to.bodies)
                .copy_from_slice(old.part(from.bodies));
        } else if old
            .part::<RagdollState>(from.ragdoll)
            .iter()
            .any(|it| it.is_set != 0)
        {
            dropped("the ragdoll".into());
        }
        Ok(())
    }
}
