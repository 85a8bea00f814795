//! What a playhead plays: one clip, or a blend of several clips on a common cycle.

use super::Motion;
use super::blend_space::Space;
use super::inputs::Inputs;
use super::tree::{Node, Tree};
use crate::asset::annotations::ClipWindow;
use crate::asset::clip::ClipEvent;
use crate::asset::{Clip, ModelData};
use crate::time::{TICKS_PER_SECOND, Ticks};

/// A clip shorter than this counts as a still pose, since looping it would fire events without
/// bound.
pub(super) const SHORTEST_CYCLE: Ticks = TICKS_PER_SECOND / 1000;

#[derive(Clone, Debug)]
pub(crate) struct Playable {
    /// The length that positions are counted in. For a blend this is the length of the longest
    /// synced member, whatever the weights. Weights change the rate, and never move a position.
    pub(crate) cycle: Ticks,
    /// The clips at the leaves of its tree.
    pub(crate) members: Box<[Member]>,
    /// The blend space of the members, if they are all children of the root. Most motions are flat
    /// like this, and posing them never reads the tree.
    pub(super) space: Option<Space>,
    pub(super) tree: Box<Tree>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) clip: u16,
    /// Whether the member follows the cycle. An unsynced member loops on the free clock of its
    /// track.
    pub(crate) synced: bool,
    pub(crate) mirrored: bool,
    /// How many times the member plays in one cycle.
    pub(super) laps: u8,
    /// The additive pair, counted from 1, whose additive side holds the member. Zero means none.
    pub(super) group: u8,
    /// The start of the range of the clip that the member plays. The range lasts for `duration`.
    pub(super) start: Ticks,
    pub(crate) duration: Ticks,
    /// Pairs of a position in the cycle and a time in the clip, over a whole cycle from the first
    /// marker. The list is empty if position and time are in proportion.
    pub(super) warp: Box<[[Ticks; 2]]>,
    /// The events, at their positions on the clock that the member follows.
    pub(super) events: Box<[ClipEvent]>,
}

impl Member {
    /// A synced member that plays `clip`, or only a `range` of it. Also returns its windows.
    pub(super) fn new(
        model: &ModelData,
        clip: usize,
        range: Option<[Ticks; 2]>,
    ) -> (Self, Vec<ClipWindow>) {
        let baked = &model.clips.items[clip];
        let [start, end] = range.unwrap_or([0, baked.duration]);
        let duration = if end - start < SHORTEST_CYCLE {
            0
        } else {
            end - start
        };
        // An event on the border between two ranges belongs to the later range.
        let is_inside =
            |event: &&ClipEvent| event.time >= start && (event.time < end || end == baked.duration);
        let events = baked
            .events
            .iter()
            .filter(is_inside)
            .map(|event| ClipEvent {
                time: (event.time - start).min(duration),
                ..*event
            });
        let mut windows = baked.windows().to_vec();
        if range.is_some() {
            let part = |(window, lap): (&ClipWindow, Ticks)| {
                let (from, to) = (
                    (window.start - lap).max(start),
                    (window.start - lap + window.length).min(end),
                );
                (from < to).then_some(ClipWindow {
                    start: from - start,
                    length: to - from,
                    ..*window
                })
            };
            let laps = windows
                .iter()
                .flat_map(|window| [(window, 0), (window, baked.duration)]);
            windows = laps.filter_map(part).collect();
        }
        let member = Self {
            clip: clip as u16,
            synced: true,
            mirrored: false,
            laps: 1,
            group: 0,
            start,
            duration,
            warp: Box::default(),
            events: events.collect(),
        };
        (member, windows)
    }

    /// How much of its clip's time the member plays in one cycle.
    pub(crate) fn span(&self) -> Ticks {
        self.duration * Ticks::from(self.laps)
    }

    /// The time since the member's start at `position` of the cycle. Both go on counting over laps.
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
            self.start + time
        } else {
            time.rem_euclid(self.duration)
        }
    }

    /// Moves the events, and the member's `windows`, from the clip's time to the cycle's.
    pub(super) fn place(&mut self, windows: &mut Vec<ClipWindow>, cycle: Ticks) {
        let position = |time: Ticks| match self.warp.is_empty() {
            true => (i128::from(time) * i128::from(cycle) / i128::from(self.duration)) as Ticks,
            false => through(&self.warp, time, [1, 0]),
        };
        let wrapped = |position: Ticks| {
            if self.warp.is_empty() {
                position
            } else {
                position.rem_euclid(cycle)
            }
        };
        let (mut events, mut placed) = (Vec::new(), Vec::new());
        for lap in (0..self.laps).map(|lap| Ticks::from(lap) * self.duration) {
            events.extend(self.events.iter().map(|event| ClipEvent {
                time: wrapped(position(lap + event.time)),
                ..*event
            }));
            placed.extend(windows.iter().map(|window| {
                let [start, end] =
                    [0, window.length].map(|offset| position(lap + window.start + offset));
                ClipWindow {
                    start: wrapped(start),
                    length: end - start,
                    ..*window
                }
            }));
        }
        events.sort_by_key(|event| event.time);
        self.events = events.into();
        *windows = placed;
    }
}

/// Maps `value` from one column of a repeating piecewise-linear `warp` to the other.
fn through(warp: &[[Ticks; 2]], value: Ticks, [from, to]: [usize; 2]) -> Ticks {
    let (first, last) = (warp[0], warp[warp.len() - 1]);
    // A 64-bit division is slow, and most values are in the first lap.
    let laps = match (first[from]..last[from]).contains(&value) {
        true => 0,
        false => (value - first[from]).div_euclid(last[from] - first[from]),
    };
    let value = value - laps * (last[from] - first[from]);
    let next = warp.partition_point(|point| point[from] <= value);
    let (a, b) = (warp[next - 1], warp[next]);
    let fraction = (value - a[from]) as f64 / (b[from] - a[from]) as f64;
    laps * (last[to] - first[to]) + a[to] + (fraction * (b[to] - a[to]) as f64) as Ticks
}

impl Playable {
    /// One clip, or only a `range` of it.
    pub(super) fn clip(model: &ModelData, clip: usize, range: Option<[Ticks; 2]>) -> Self {
        let (member, windows) = Member::new(model, clip, range);
        let mut tree = Tree::new(Node::clip(Clip(model.clips.key(clip)), 0));
        tree.windows
            .extend((!windows.is_empty()).then_some(windows));
        Self {
            cycle: member.duration,
            members: Box::new([member]),
            space: Some(Space::Point),
            tree: Box::new(tree),
        }
    }

    pub(super) fn motion(&self) -> Motion {
        self.tree.root.motion
    }

    #[inline(always)]
    pub(crate) fn member(&self, index: u16) -> &Member {
        &self.members[usize::from(index)]
    }

    /// Whether the members lie on a line, in order.
    pub(crate) fn is_line(&self) -> bool {
        matches!(self.space, Some(Space::Line { .. }))
    }

    /// Calls `visit` with the index and the weight of each member that has weight. The weights of
    /// group 0 sum to 1. With no `time`, every choice counts as having finished its fade.
    #[inline(always)]
    pub(super) fn for_each_term(
        &self,
        inputs: Inputs,
        time: Option<Ticks>,
        mut visit: impl FnMut(u16, f32),
    ) {
        match &self.space {
            Some(space) => {
                for &(member, weight) in space.mix(inputs).terms() {
                    visit(member, weight);
                }
            }
            None => self.tree.for_each_term(inputs, time, &mut visit),
        }
    }

    /// The heaviest member that is not additive.
    #[inline(always)]
    pub(super) fn heaviest(&self, inputs: Inputs) -> u16 {
        let mut best = (0, 0.0);
        self.for_each_term(inputs, None, |member, weight| {
            if weight > best.1 && self.member(member).group == 0 {
                best = (member, weight);
            }
        });
        best.0
    }

    /// The rate at which a cycle lasts for the weighted mean of the synced members' spans.
    pub(super) fn tempo(&self, inputs: Inputs) -> f32 {
        let (mut weights, mut duration) = (0.0, 0.0);
        self.for_each_term(inputs, None, |member, weight| {
            let member = self.member(member);
            if member.synced && member.group == 0 {
                weights += f64::from(weight);
                duration += f64::from(weight) * member.span() as f64;
            }
        });
        if duration > 0.0 {
            (self.cycle as f64 * weights / duration) as f32
        } else {
            1.0
        }
    }
}
