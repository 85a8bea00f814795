//! All that the logic keeps for one instance, in one run of memory whose size the graph fixes.

use super::clock::Clock;
use super::motion::{Member, Playable};
use super::{Graph, TOP_SPEED};
use crate::time::Ticks;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use std::ops::Range;

/// The most motions that the base layer, and each other layer, mixes while fading.
pub(super) const BASE_PLAYHEADS: usize = 4;
const UPPER_PLAYHEADS: usize = 3;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    /// The stage time at which every position in the record was taken.
    pub(super) anchor: Ticks,
    /// The position of the clock that unsynced members follow.
    pub(super) free: Ticks,
    pub(super) speed: f32,
    /// Nonzero when a parameter has changed since the rates were derived.
    pub(super) steered: u32,
}

/// One layer's playheads and the fade between them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Fader {
    pub(super) start: Ticks,
    /// Zero when no fade is under way.
    pub(super) duration: Ticks,
    /// The last state whose entry was an event.
    pub(super) announced: u16,
    /// Of playheads, oldest first. The last is the current one.
    pub(super) count: u8,
    pub(super) inertial: u8,
    /// Nonzero until the current playhead's start has been announced.
    pub(super) entering: u8,
    /// Nonzero when the layer plays nothing, so that emitting need not look at its playheads.
    pub(super) vacant: u8,
    /// Nonzero when the current playhead was replaced or moved since the last advance.
    pub(super) restated: u16,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Playhead {
    pub(super) position: Ticks,
    pub(super) rate: f32,
    /// What it weighed when the fade began.
    pub(super) weight: f32,
    pub(super) speed: f32,
    /// An interrupted inertialization leaves the same motion, this far behind, to be subtracted.
    pub(super) ghost_lag: f32,
    ghost_weight: u16,
    pub(super) playable: u16,
    pub(super) state: u16,
    flags: u16,
}

impl Playhead {
    pub(super) const LOOPING: u16 = 1;
    /// The events at its start have not fired yet.
    pub(super) const STARTING: u16 = 2;
    /// Left behind by inertialization: it fires nothing and travels nowhere.
    pub(super) const SILENT: u16 = 4;
    /// It was being faded to when an inertialization began, and that inner fade runs on beneath.
    /// Such a playhead is silent and has no ghost, so `speed` holds the inner fade's duration and
    /// `ghost_lag` how much of it had passed.
    pub(super) const INNER: u16 = 8;
    /// The inner fade is an inertialization too.
    pub(super) const INNER_INERTIAL: u16 = 16;
    /// The layer is full, so this one hands its weight to the [`Self::HEIR`] early in the fade.
    pub(super) const LEAVING: u16 = 32;
    pub(super) const HEIR: u16 = 64;

    pub(super) fn new(playable: u16, state: u16, speed: f32, looping: bool) -> Self {
        let flags = Self::STARTING | if looping { Self::LOOPING } else { 0 };
        Self {
            playable,
            state,
            speed,
            flags,
            ..Self::zeroed()
        }
    }

    #[inline(always)]
    pub(super) fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub(super) fn set(&mut self, flag: u16, on: bool) {
        self.flags = if on {
            self.flags | flag
        } else {
            self.flags & !flag
        };
    }

    #[inline(always)]
    pub(super) fn ghost(&self) -> f32 {
        f32::from(self.ghost_weight) * (1.0 / 65_535.0)
    }

    pub(super) fn set_ghost(&mut self, weight: f32) {
        self.ghost_weight = (weight * 65_535.0).round() as u16;
    }
}

const fn cells<T>(count: usize) -> usize {
    (count * size_of::<T>()).div_ceil(size_of::<u64>())
}

/// Where a layer's playheads are among all of a record's.
#[inline(always)]
pub(super) fn playhead_range(layer: usize) -> Range<usize> {
    let end = BASE_PLAYHEADS + layer * UPPER_PLAYHEADS;
    if layer == 0 {
        0..end
    } else {
        end - UPPER_PLAYHEADS..end
    }
}

impl Graph {
    /// The size of a record, in `u64`s.
    pub(crate) fn record_len(&self) -> usize {
        let layers = self.layers.items.len();
        cells::<Header>(1)
            + cells::<u32>(self.defaults.len())
            + cells::<Fader>(layers)
            + cells::<Playhead>(playhead_range(layers - 1).end)
    }

    /// How much of a record, from its start, is read when no layer fades.
    pub(crate) fn busy_record_len(&self) -> usize {
        self.record_len() - cells::<Playhead>(playhead_range(self.layers.items.len() - 1).len() - 1)
    }

    /// How much of it is read for a pose when, also, no upper layer plays.
    pub(crate) fn steady_record_len(&self) -> usize {
        self.record_len() - cells::<Playhead>(playhead_range(self.layers.items.len() - 1).end - 1)
    }

    /// The most pose operations that the layers of a record emit.
    pub(crate) fn most_ops(&self) -> usize {
        // A playhead and its ghost, three members each, and as many again for a reference.
        playhead_range(self.layers.items.len() - 1).end * 12 + self.layers.items.len()
    }

    #[inline(always)]
    pub(crate) fn record<'a>(&'a self, memory: &'a [u64]) -> Record<'a> {
        let (header, rest) = memory.split_at(cells::<Header>(1));
        let (words, rest) = rest.split_at(cells::<u32>(self.defaults.len()));
        let (faders, playheads) = rest.split_at(cells::<Fader>(self.layers.items.len()));
        Record {
            graph: self,
            header: &cast_slice(header)[0],
            words: cast_slice(words),
            faders: cast_slice(faders),
            playheads: cast_slice(playheads),
        }
    }

    #[inline(always)]
    pub(crate) fn record_mut<'a>(&'a self, memory: &'a mut [u64]) -> RecordMut<'a> {
        let (header, rest) = memory.split_at_mut(cells::<Header>(1));
        let (words, rest) = rest.split_at_mut(cells::<u32>(self.defaults.len()));
        let (faders, playheads) = rest.split_at_mut(cells::<Fader>(self.layers.items.len()));
        RecordMut {
            graph: self,
            header: &mut cast_slice_mut(header)[0],
            words: cast_slice_mut(words),
            faders: cast_slice_mut(faders),
            playheads: cast_slice_mut(playheads),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(crate) graph: &'a Graph,
    pub(super) header: &'a Header,
    pub(crate) words: &'a [u32],
    pub(super) faders: &'a [Fader],
    playheads: &'a [Playhead],
}

pub(crate) struct RecordMut<'a> {
    pub(crate) graph: &'a Graph,
    pub(super) header: &'a mut Header,
    pub(super) words: &'a mut [u32],
    pub(super) faders: &'a mut [Fader],
    pub(super) playheads: &'a mut [Playhead],
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(super) fn playheads(&self, layer: usize) -> &'a [Playhead] {
        &self.playheads[playhead_range(layer).start..][..usize::from(self.faders[layer].count)]
    }

    #[inline(always)]
    pub(super) fn current(&self, layer: usize) -> &'a Playhead {
        &self.playheads[playhead_range(layer).start + usize::from(self.faders[layer].count) - 1]
    }

    #[inline(always)]
    pub(super) fn playable(&self, playhead: &Playhead) -> Option<&'a Playable> {
        self.graph.playables.get(usize::from(playhead.playable))
    }

    /// The clock of the playhead's cycle.
    #[inline(always)]
    pub(super) fn clock(&self, playhead: &Playhead) -> Clock {
        let length = self.playable(playhead).map_or(0, |playable| playable.cycle);
        let looping = playhead.is(Playhead::LOOPING) && length > 0;
        Clock {
            anchor: self.header.anchor,
            position: playhead.position,
            rate: playhead.rate,
            length,
            looping,
        }
    }

    #[inline(always)]
    pub(super) fn free_clock(&self, length: Ticks) -> Clock {
        let Header {
            anchor,
            free,
            speed,
            ..
        } = *self.header;
        Clock {
            anchor,
            position: free,
            rate: speed,
            length,
            looping: length > 0,
        }
    }

    /// The clock that `member` of the playhead's motion follows.
    #[inline(always)]
    pub(super) fn member_clock(&self, playhead: &Playhead, member: &Member) -> Clock {
        if member.synced {
            self.clock(playhead)
        } else {
            self.free_clock(member.duration)
        }
    }

    /// The rate that the playhead should have, with the instance at `speed`.
    pub(super) fn rate(&self, playhead: &Playhead, speed: f32) -> f32 {
        let Some(playable) = self.playable(playhead) else {
            return 0.0;
        };
        let state = self.graph.states.items.get(usize::from(playhead.state));
        let factor = state
            .and_then(|state| state.speed_word)
            .map_or(1.0, |word| word.read(self.words));
        (speed * playhead.speed * factor).clamp(-TOP_SPEED, TOP_SPEED) * playable.tempo(self.words)
    }
}

impl RecordMut<'_> {
    #[inline(always)]
    pub(crate) fn view(&self) -> Record<'_> {
        Record {
            graph: self.graph,
            header: self.header,
            words: self.words,
            faders: self.faders,
            playheads: self.playheads,
        }
    }

    /// Where the layer's playheads that are in use lie.
    pub(super) fn in_use(&self, layer: usize) -> Range<usize> {
        let first = playhead_range(layer).start;
        first..first + usize::from(self.faders[layer].count)
    }

    pub(super) fn current_mut(&mut self, layer: usize) -> &mut Playhead {
        &mut self.playheads[self.in_use(layer).end - 1]
    }

    /// Takes every position anew at `now`.
    pub(super) fn move_anchor(&mut self, now: Ticks) {
        for layer in 0..self.faders.len() {
            for at in self.in_use(layer) {
                let clock = self.view().clock(&self.playheads[at]);
                self.playheads[at].position = if clock.looping {
                    clock.wrapped(now)
                } else {
                    clock.unbounded(now)
                };
            }
        }
        self.header.free = self.view().free_clock(0).unbounded(now);
        self.header.anchor = now;
    }

    /// Gives every playhead, from `now` on, the rate that the parameters and speeds call for.
    pub(super) fn derive_rates(&mut self, now: Ticks) {
        self.header.steered = 0;
        for layer in 0..self.faders.len() {
            for at in self.in_use(layer) {
                let playhead = self.playheads[at];
                let rate = self.view().rate(&playhead, self.header.speed);
                if rate != playhead.rate && !playhead.is(Playhead::SILENT) {
                    self.move_anchor(now);
                    self.playheads[at].position = self.view().clock(&self.playheads[at]).at(now);
                    self.playheads[at].rate = rate;
                }
            }
        }
    }
}
