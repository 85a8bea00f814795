//! What a playhead plays: one clip, or a blend of several on one shared cycle.

use super::blend_space::Space;
use crate::asset::ModelData;
use crate::asset::clip::ClipEvent;
use crate::time::{TICKS_PER_SECOND, Ticks};

/// A shorter clip is a steady pose. Looping it would fire events without bound.
pub(super) const SHORTEST_CYCLE: Ticks = TICKS_PER_SECOND / 1000;

#[derive(Clone, Debug)]
pub(crate) struct Playable {
    /// The length that positions are counted in. For a blend it is that of the longest synced
    /// member, whatever the weights: those change the rate, and never move a position.
    pub(crate) cycle: Ticks,
    pub(crate) members: Vec<Member>,
    pub(super) space: Space,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) clip: u16,
    pub(crate) duration: Ticks,
    /// Whether it follows the cycle. The others loop on the instance's free clock.
    pub(crate) synced: bool,
    /// Matching positions in the cycle and in the clip, over one whole lap from the first marker.
    /// Empty if the two are in proportion.
    pub(super) warp: Vec<[Ticks; 2]>,
    /// At their positions on the clock that the member follows.
    pub(super) events: Vec<ClipEvent>,
}

impl Member {
    pub(super) fn new(model: &ModelData, clip: usize, synced: bool) -> Self {
        let baked = &model.clips.items[clip];
        let duration = if baked.duration < SHORTEST_CYCLE {
            0
        } else {
            baked.duration
        };
        let events = baked.events.iter().map(|event| ClipEvent {
            time: event.time.min(duration),
            ..*event
        });
        Self {
            clip: clip as u16,
            duration,
            synced,
            warp: Vec::new(),
            events: events.collect(),
        }
    }

    /// The clip's time at `position` of the cycle. Both go on counting over laps.
    #[inline(always)]
    pub(super) fn unwrapped_time(&self, position: Ticks, cycle: Ticks) -> Ticks {
        if !self.warp.is_empty() {
            through(&self.warp, position, [0, 1])
        } else if self.duration == cycle {
            position
        } else {
            (position as f64 * (self.duration as f64 / cycle as f64)).round_ties_even() as Ticks
        }
    }

    /// The clip's own time at `position` within the cycle.
    #[inline(always)]
    pub(crate) fn time(&self, position: Ticks, cycle: Ticks) -> Ticks {
        let time = self.unwrapped_time(position, cycle);
        if self.warp.is_empty() {
            time
        } else {
            time.rem_euclid(self.duration)
        }
    }

    /// Moves the events from the clip's time to the cycle's.
    pub(super) fn place_events(&mut self, cycle: Ticks) {
        for event in &mut self.events {
            event.time = if self.warp.is_empty() {
                (i128::from(event.time) * i128::from(cycle) / i128::from(self.duration)) as Ticks
            } else {
                through(&self.warp, event.time, [1, 0]).rem_euclid(cycle)
            };
        }
        self.events.sort_by_key(|event| event.time);
    }
}

/// Maps `value` from one column of a repeating piecewise-linear `warp` to the other.
fn through(warp: &[[Ticks; 2]], value: Ticks, [from, to]: [usize; 2]) -> Ticks {
    let (first, last) = (warp[0], warp[warp.len() - 1]);
    let laps = (value - first[from]).div_euclid(last[from] - first[from]);
    let value = value - laps * (last[from] - first[from]);
    let next = warp.partition_point(|point| point[from] <= value);
    let (a, b) = (warp[next - 1], warp[next]);
    let share = (value - a[from]) as f64 / (b[from] - a[from]) as f64;
    laps * (last[to] - first[to]) + a[to] + (share * (b[to] - a[to]) as f64) as Ticks
}

/// The members that have weight, by index. The weights sum to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mix {
    terms: [(u16, f32); 3],
    count: usize,
}

impl Mix {
    #[inline(always)]
    pub(crate) fn only(member: u16) -> Self {
        Self {
            terms: [(member, 1.0); 3],
            count: 1,
        }
    }

    /// Leaves out the terms with no weight.
    #[inline(always)]
    pub(crate) fn of<const N: usize>(terms: [(u16, f32); N]) -> Self {
        let mut mix = Self {
            count: 0,
            ..Self::only(0)
        };
        for term in terms {
            mix.terms[mix.count] = term;
            mix.count += usize::from(term.1 > 0.0);
        }
        mix
    }

    #[inline(always)]
    pub(crate) fn terms(&self) -> &[(u16, f32)] {
        &self.terms[..self.count]
    }

    /// The heaviest member, whose events fire.
    #[inline(always)]
    pub(crate) fn leader(&self) -> u16 {
        let heavier =
            |best: (u16, f32), term: &(u16, f32)| if term.1 > best.1 { *term } else { best };
        self.terms().iter().fold((0, 0.0), heavier).0
    }
}

impl Playable {
    pub(super) fn clip(model: &ModelData, clip: usize) -> Self {
        let member = Member::new(model, clip, true);
        Self {
            cycle: member.duration,
            members: vec![member],
            space: Space::Point,
        }
    }

    #[inline(always)]
    pub(crate) fn mix(&self, words: &[u32]) -> Mix {
        self.space.mix(words)
    }

    #[inline(always)]
    pub(crate) fn member(&self, index: u16) -> &Member {
        &self.members[usize::from(index)]
    }

    /// Whether the members lie on a line, in order.
    pub(crate) fn is_line(&self) -> bool {
        matches!(self.space, Space::Line { .. })
    }

    /// The rate at which one cycle takes the weighted mean of the synced members' durations.
    pub(super) fn tempo(&self, words: &[u32]) -> f32 {
        let (mut weights, mut duration) = (0.0, 0.0);
        for &(member, weight) in self.mix(words).terms() {
            if self.member(member).synced {
                weights += f64::from(weight);
                duration += f64::from(weight) * self.member(member).duration as f64;
            }
        }
        if duration > 0.0 {
            (self.cycle as f64 * weights / duration) as f32
        } else {
            1.0
        }
    }
}
