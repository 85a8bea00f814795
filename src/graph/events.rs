//! The events that a record's playheads cross.

use super::action::ActionId;
use super::clock::{Clock, NEVER};
use super::playable::{Member, Playable};
use super::record::{PlayheadRef, Record, RecordMut};
use super::record_parts::Playhead;
use crate::time::Ticks;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RawEventKind {
    Clip { clip: u16, name: u16 },
    Entered(u16),
    Exited(u16),
    Finished,
    WindowBegan(u16),
    WindowEnded(u16),
    SectionEntered { action: u16, section: u16 },
    ActionFinished(ActionId),
    ActionInterrupted(ActionId),
}

/// An event that the stage has not yet tagged with its instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawEvent {
    pub(crate) time: Ticks,
    pub(crate) weight: f32,
    pub(crate) what: RawEventKind,
    pub(crate) layer: u8,
}

impl RawEvent {
    /// Creates an event with a weight of 1.
    pub(super) fn new(what: RawEventKind, layer: usize, time: Ticks) -> Self {
        Self {
            time,
            weight: 1.0,
            what,
            layer: layer as u8,
        }
    }
}

impl RecordMut<'_> {
    /// Fires what the playheads cross from `from` to `to`.
    pub(super) fn fire_events(&mut self, from: Ticks, to: Ticks, fire: &mut impl FnMut(RawEvent)) {
        for track in 0..self.faders.len() {
            for at in self.view().in_use(track) {
                (self.view()).fire_playhead(self.view().playhead(track, at), [from, to], fire);
                self.playheads[at].set(Playhead::STARTING, false);
            }
        }
    }
}

impl Record<'_> {
    /// The motion of `playhead`, unless it has none or fires nothing.
    #[inline(always)]
    fn firing_playable(&self, playhead: &Playhead) -> Option<&Playable> {
        (self.playable(playhead)).filter(|_| !playhead.is(Playhead::SILENT | Playhead::MUTED))
    }

    /// Whether reaching the end of `playhead` fires a `Finished` event.
    #[inline(always)]
    fn finishes(&self, playhead: PlayheadRef) -> bool {
        playhead.is_current
            && !playhead.is(Playhead::LOOPING)
            && playhead.track < self.graph.layers.items.len()
    }

    /// When, after `time`, the track's playheads next have something to fire.
    pub(super) fn next_event(&self, track: usize, time: Ticks) -> Ticks {
        let mut next = NEVER;
        for playhead in self.playheads(track) {
            let Some(playable) = self.firing_playable(&playhead) else {
                continue;
            };
            let leader = playable.member(playhead.leader.into());
            next = next.min(
                self.member_clock(playhead, leader)
                    .next_event(&leader.events, time),
            );
            if self.finishes(playhead) {
                let clock = self.clock(&playhead);
                next = next.min(clock.next_crossing(clock.end(), time));
            }
        }
        next
    }

    fn fire_playhead(
        &self,
        playhead: PlayheadRef,
        [from, to]: [Ticks; 2],
        fire: &mut impl FnMut(RawEvent),
    ) {
        let Some(playable) = self.firing_playable(&playhead) else {
            return;
        };
        let (starting, layer) = (
            playhead.is(Playhead::STARTING),
            self.graph.layer_of(playhead.track),
        );
        let time_of = |clock: &Clock, position: Ticks| {
            if position == clock.at(from) {
                from
            } else {
                clock.time_of(position).clamp(from, to)
            }
        };
        let mut occur = |time: Ticks, what: RawEventKind| {
            let mut weight = self.faders[playhead.track].at(time).weight(playhead);
            if playhead.track == layer {
                weight *= self.uncovered(layer, time);
            }
            weight *= self.graph.layers.items[layer].weight(self.words);
            fire(RawEvent {
                weight,
                ..RawEvent::new(what, layer, time)
            });
        };
        let mut cross = |member: &Member| {
            let clock = self.member_clock(playhead, member);
            clock.cross(
                &member.events,
                [clock.at(from), clock.at(to)],
                starting,
                |event, position| {
                    let (clip, name) = (member.clip, event.name);
                    occur(time_of(&clock, position), RawEventKind::Clip { clip, name });
                },
            );
        };
        let leader = u16::from(playhead.leader);
        if starting {
            // A clip of no length can fire only at its start, so it fires even if it is not the
            // leader.
            playable.for_each_term(self.inputs(playhead), None, |index, _| {
                let member = playable.member(index);
                if index != leader && member.duration == 0 && member.group == 0 {
                    cross(member);
                }
            });
        }
        if !playable.member(leader).events.is_empty() {
            cross(playable.member(leader));
        }
        if self.finishes(playhead) {
            let clock = self.clock(&playhead);
            let end = clock.end();
            if clock.at(to) == end && (starting || clock.at(from) != end) {
                occur(time_of(&clock, end), RawEventKind::Finished);
            }
        }
    }
}
