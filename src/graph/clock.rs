//! A position that moves at a steady rate. A clock stores an anchor and a rate, and derives the
//! rest.

use crate::asset::clip::ClipEvent;
use crate::time::{Ticks, divide, wrap};

pub(crate) const NEVER: Ticks = Ticks::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    pub(super) anchor: Ticks,
    /// The position at the anchor time.
    pub(super) position: Ticks,
    pub(super) rate: f32,
    pub(super) length: Ticks,
    /// Never set when the length is zero.
    pub(super) looping: bool,
}

impl Clock {
    /// The position at `time`, with no regard to the clip's ends.
    #[inline(always)]
    pub(super) fn unbounded(&self, time: Ticks) -> Ticks {
        self.position
            .wrapping_add(((time - self.anchor) as f64 * f64::from(self.rate)) as Ticks)
    }

    /// The position at `time`. The position of a loop goes on counting past the clip's length.
    #[inline(always)]
    pub(super) fn at(&self, time: Ticks) -> Ticks {
        let position = self.unbounded(time);
        if self.looping {
            position
        } else {
            position.min(self.length).max(0)
        }
    }

    /// The position within the clip at `time`.
    #[inline(always)]
    pub(super) fn wrapped(&self, time: Ticks) -> Ticks {
        if self.looping {
            wrap(self.unbounded(time), self.length)
        } else {
            self.at(time)
        }
    }

    /// Whether the clock has come to `position` by `time`, in its direction of play.
    pub(super) fn has_reached(&self, position: Ticks, time: Ticks) -> bool {
        if self.rate < 0.0 {
            self.at(time) <= position
        } else {
            self.at(time) >= position
        }
    }

    /// The end that the clock moves towards.
    pub(super) fn end(&self) -> Ticks {
        if self.rate < 0.0 { 0 } else { self.length }
    }

    /// The fraction of the clip that lies before `position`.
    pub(super) fn fraction(&self, position: Ticks) -> f32 {
        if self.length > 0 {
            (position as f64 / self.length as f64) as f32
        } else {
            1.0
        }
    }

    /// The position that lies `progress` of the way through the clip, in the direction of play.
    pub(super) fn position_at(&self, progress: f64) -> Ticks {
        let fraction = if self.rate < 0.0 {
            1.0 - progress
        } else {
            progress
        };
        (fraction * self.length as f64).round() as Ticks
    }

    /// A quick lower bound on [`Self::time_of`], at most a tick or two early.
    #[inline(always)]
    pub(super) fn earliest_time_of(&self, position: Ticks) -> Ticks {
        let elapsed = (position - self.position) as f64 / f64::from(self.rate);
        match elapsed.abs() <= 2e18 {
            true => self.anchor + elapsed as Ticks - 1,
            false => NEVER,
        }
    }

    /// The first tick at which the clock has come to `position`, which lies ahead of it.
    #[inline]
    pub(super) fn time_of(&self, position: Ticks) -> Ticks {
        let mut time = self.earliest_time_of(position);
        if time == NEVER {
            return NEVER;
        }
        // Rounding can leave the quotient a tick or so off, so correct it against `unbounded`.
        let direction = if self.rate < 0.0 { -1 } else { 1 };
        let is_short = |time| (position - self.unbounded(time)) * direction > 0;
        // The first two corrections are branchless, since a branch here would be unpredictable.
        time += Ticks::from(is_short(time)) + Ticks::from(is_short(time + 1));
        while is_short(time) {
            time += 1;
        }
        time
    }

    /// When, after `time`, the clock next comes to `mark`, a position within the clip.
    pub(super) fn next_crossing(&self, mark: Ticks, time: Ticks) -> Ticks {
        let direction = if self.rate < 0.0 { -1 } else { 1 };
        let now = self.at(time);
        let mut ahead = (mark - now) * direction;
        if self.looping {
            ahead = wrap(ahead - 1, self.length) + 1;
        }
        if ahead > 0 {
            self.time_of(now + ahead * direction).max(time + 1)
        } else {
            NEVER
        }
    }

    /// When, after `time`, the clock next comes to one of `events`.
    pub(super) fn next_event(&self, events: &[ClipEvent], time: Ticks) -> Ticks {
        let (now, rate) = (self.wrapped(time), self.rate);
        let next = if rate < 0.0 {
            // An event at a loop's end is level with position 0, and so not ahead of it.
            let wrapped = events.iter().rfind(|event| event.time < now + self.length);
            events
                .iter()
                .rfind(|event| event.time < now)
                .or(wrapped)
                .or(events.last())
        } else {
            events
                .iter()
                .find(|event| event.time > now)
                .or(events.first())
        };
        next.map_or(NEVER, |event| self.next_crossing(event.time, time))
    }

    /// Calls `fire` with each of `events` that a move from position `from` to `to` crosses, and its
    /// position, in order. That is (from, to] forwards and [to, from) backwards; a move that is
    /// `starting` the clip takes in `from` too.
    pub(super) fn cross(
        &self,
        events: &[ClipEvent],
        [from, to]: [Ticks; 2],
        starting: bool,
        mut fire: impl FnMut(&ClipEvent, Ticks),
    ) {
        let backwards = to < from || (to == from && self.rate < 0.0);
        let (low, high) = if backwards {
            (to, from - 1)
        } else {
            (from + 1, to)
        };
        if starting {
            // A loop that starts at its seam fires the events of the end that it moves away from.
            let within = if self.looping {
                wrap(from, self.length)
            } else {
                from
            };
            let within = if self.looping && backwards && within == 0 {
                self.length
            } else {
                within
            };
            events
                .iter()
                .filter(|event| event.time == within)
                .for_each(|event| fire(event, from));
        }
        let laps = if self.looping {
            divide(low - 1, self.length).0..=divide(high, self.length).0
        } else {
            0..=0
        };
        let mut visit = |lap: Ticks, event: &ClipEvent| {
            let position = lap * self.length + event.time;
            if (low..=high).contains(&position) {
                fire(event, position);
            }
        };
        if backwards {
            laps.rev()
                .for_each(|lap| events.iter().rev().for_each(|event| visit(lap, event)));
        } else {
            laps.for_each(|lap| events.iter().for_each(|event| visit(lap, event)));
        }
    }
}
