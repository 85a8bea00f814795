//! The fast path for a steady loop. In a crowd, nearly every wake only fires a footstep.

use super::clock::{Clock, NEVER};
use super::events::{RawEvent, RawEventKind};
use super::playable::Member;
use super::record::Record;
use super::{Graph, NONE};
use crate::time::Ticks;

/// Fires the events of a base layer that only loops, without reading the record.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct EventCursor {
    /// The step that reaches this time must advance the record itself.
    pub(crate) deadline: Ticks,
    anchor: Ticks,
    /// The distance from the position at the anchor to the position of the next event.
    distance: Ticks,
    rate: f32,
    playable: u16,
    member: u8,
    event: u8,
}

impl EventCursor {
    /// A cursor that fires nothing until `deadline`.
    pub(crate) const fn silent(deadline: Ticks) -> Self {
        Self {
            deadline,
            anchor: 0,
            distance: 0,
            rate: 0.0,
            playable: NONE,
            member: 0,
            event: 0,
        }
    }

    /// Fires the events up to `to`. Returns a time at or just before the next event, or the
    /// deadline if that is sooner.
    #[inline(always)]
    pub(crate) fn advance(
        &mut self,
        graph: &Graph,
        to: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) -> Ticks {
        let Some(playable) = graph.playables.get(usize::from(self.playable)) else {
            return self.deadline;
        };
        let Member { clip, events, .. } = playable.member(self.member.into());
        let clock = Clock {
            anchor: self.anchor,
            position: 0,
            rate: self.rate,
            length: playable.cycle,
            looping: true,
        };
        loop {
            let mut time = clock.earliest_time_of(self.distance);
            if time <= to {
                time = clock.time_of(self.distance);
            }
            if time > to {
                return time.min(self.deadline);
            }
            let event = events[usize::from(self.event)];
            fire(RawEvent {
                time,
                weight: 1.0,
                what: RawEventKind::Clip {
                    clip: *clip,
                    name: event.name,
                },
                layer: 0,
            });
            let wraps = usize::from(self.event) + 1 == events.len();
            self.event = if wraps { 0 } else { self.event + 1 };
            self.distance += events[usize::from(self.event)].time - event.time
                + if wraps { playable.cycle } else { 0 };
        }
    }
}

impl Record<'_> {
    /// The cursor from `now` on, with no deadline yet, if the base layer is a steady loop.
    pub(super) fn event_cursor(&self, now: Ticks) -> Option<EventCursor> {
        if self.faders[0].count > 1
            || self.header.time_scale != 1.0
            || self.playing_actions(0).is_some()
        {
            return None;
        }
        let playhead = self.current(0);
        let (playable, clock) = (self.playable(&playhead)?, self.clock(&playhead));
        let Member { synced, events, .. } = playable.member(playhead.leader.into());
        if !(clock.looping
            && clock.rate > 0.0
            && *synced
            && (1..=usize::from(u8::MAX)).contains(&events.len()))
        {
            return None;
        }
        let within = clock.wrapped(now);
        let ahead = events.iter().position(|event| event.time > within);
        let mark = ahead.map_or(events[0].time + clock.length, |event| events[event].time);
        Some(EventCursor {
            deadline: NEVER,
            anchor: clock.anchor,
            distance: clock.unbounded(now) - clock.position + mark - within,
            rate: clock.rate,
            playable: playhead.playable,
            member: playhead.leader,
            event: ahead.unwrap_or(0) as u8,
        })
    }
}

impl Default for EventCursor {
    fn default() -> Self {
        Self::silent(NEVER)
    }
}
