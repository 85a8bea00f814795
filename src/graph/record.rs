//! All that the logic keeps for one instance, in one run of memory whose size the graph fixes.

use super::clock::Clock;
use super::inputs::Inputs;
use super::playable::{Member, Playable};
use super::record_layout::{Part, RecordLayout, cells};
use super::record_parts::{Fader, Header, Playhead};
use super::{Graph, TOP_SPEED};
use crate::time::Ticks;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use std::ops::{Deref, Range};

/// A playhead with its place in a record.
#[derive(Clone, Copy)]
pub(super) struct PlayheadRef<'a> {
    playhead: &'a Playhead,
    pub(super) track: usize,
    pub(super) at: usize,
    pub(super) is_current: bool,
}

impl Deref for PlayheadRef<'_> {
    type Target = Playhead;

    #[inline(always)]
    fn deref(&self) -> &Playhead {
        self.playhead
    }
}

/// A record with no graph to say what its numbers mean.
#[derive(Clone, Copy)]
pub(super) struct BareRecord<'a> {
    pub(super) header: &'a Header,
    pub(super) words: &'a [u32],
    pub(super) faders: &'a [Fader],
    pub(super) playheads: &'a [Playhead],
    parts: &'a [u64],
}

impl<'a> BareRecord<'a> {
    #[inline(always)]
    pub(super) fn new(layout: &RecordLayout, memory: &'a [u64]) -> Self {
        let (header, rest) = memory.split_at(cells::<Header>(1));
        let (words, rest) = rest.split_at(layout.word_cells as usize);
        let (faders, rest) = rest.split_at(cells::<Fader>(layout.tracks as usize));
        let (playheads, parts) = rest.split_at(cells::<Playhead>(layout.playheads as usize));
        Self {
            header: &cast_slice(header)[0],
            words: cast_slice(words),
            faders: cast_slice(faders),
            playheads: cast_slice(playheads),
            parts,
        }
    }

    #[inline(always)]
    pub(super) fn part<T: Pod>(&self, part: Part) -> &'a [T] {
        cast_slice(&self.parts[part.range()])
    }
}

impl Graph {
    #[inline(always)]
    pub(crate) fn record<'a>(&'a self, memory: &'a [u64]) -> Record<'a> {
        let BareRecord {
            header,
            words,
            faders,
            playheads,
            parts,
        } = BareRecord::new(&self.layout, memory);
        Record {
            graph: self,
            header,
            words,
            faders,
            playheads,
            parts,
        }
    }

    #[inline(always)]
    pub(crate) fn record_mut<'a>(&'a self, memory: &'a mut [u64]) -> RecordMut<'a> {
        let (header, rest) = memory.split_at_mut(cells::<Header>(1));
        let (words, rest) = rest.split_at_mut(self.layout.word_cells as usize);
        let (faders, rest) = rest.split_at_mut(cells::<Fader>(self.layout.tracks as usize));
        let (playheads, parts) =
            rest.split_at_mut(cells::<Playhead>(self.layout.playheads as usize));
        RecordMut {
            graph: self,
            header: &mut cast_slice_mut(header)[0],
            words: cast_slice_mut(words),
            faders: cast_slice_mut(faders),
            playheads: cast_slice_mut(playheads),
            parts,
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
    parts: &'a [u64],
}

pub(crate) struct RecordMut<'a> {
    pub(crate) graph: &'a Graph,
    pub(super) header: &'a mut Header,
    pub(super) words: &'a mut [u32],
    pub(super) faders: &'a mut [Fader],
    pub(super) playheads: &'a mut [Playhead],
    pub(super) parts: &'a mut [u64],
}

impl<'a> Record<'a> {
    /// Returns an optional part of the record. The slice is empty if the graph has no use for the
    /// part.
    #[inline(always)]
    pub(super) fn part<T: Pod>(&self, part: Part) -> &'a [T] {
        cast_slice(&self.parts[part.range()])
    }

    /// Where the track's playheads that are in use lie.
    #[inline(always)]
    pub(super) fn in_use(&self, track: usize) -> Range<usize> {
        let first = self.graph.layout.playhead_range(track).start;
        first..first + usize::from(self.faders[track].count)
    }

    #[inline(always)]
    pub(super) fn playhead(&self, track: usize, at: usize) -> PlayheadRef<'a> {
        PlayheadRef {
            playhead: &self.playheads[at],
            track,
            at,
            is_current: at + 1 == self.in_use(track).end,
        }
    }

    /// The track's playheads that are in use, oldest first.
    #[inline(always)]
    pub(super) fn playheads(
        &self,
        track: usize,
    ) -> impl ExactSizeIterator<Item = PlayheadRef<'a>> + use<'a> {
        let record = *self;
        self.in_use(track).map(move |at| record.playhead(track, at))
    }

    #[inline(always)]
    pub(super) fn current(&self, track: usize) -> PlayheadRef<'a> {
        self.playhead(track, self.in_use(track).end - 1)
    }

    #[inline(always)]
    pub(super) fn playable(&self, playhead: &Playhead) -> Option<&'a Playable> {
        self.graph.playables.get(usize::from(playhead.playable))
    }

    /// The inputs that decide the weights within the playhead's motion. A playhead that is fading
    /// out keeps its last inputs, since the parameter that ended it may also drive its blend.
    #[inline(always)]
    pub(super) fn inputs(&self, playhead: PlayheadRef) -> Inputs<'a> {
        Inputs {
            words: self.words,
            held: self.graph.layout.held(playhead.at).start,
            is_live: playhead.is_current,
        }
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

    /// The clock that the unsynced members of a track follow.
    #[inline(always)]
    pub(super) fn free_clock(&self, track: usize, length: Ticks) -> Clock {
        Clock {
            anchor: self.header.anchor,
            position: self
                .part(self.graph.layout.free_clocks)
                .get(track)
                .copied()
                .unwrap_or(0),
            rate: self.header.speed,
            length,
            looping: length > 0,
        }
    }

    /// The clock that `member` of the playhead's motion follows.
    #[inline(always)]
    pub(super) fn member_clock(&self, playhead: PlayheadRef, member: &Member) -> Clock {
        if member.synced {
            self.clock(&playhead)
        } else {
            self.free_clock(playhead.track, member.duration)
        }
    }

    /// The rate that the playhead should have, with these `inputs` to its motion.
    pub(super) fn rate(&self, playhead: &Playhead, inputs: Inputs) -> f32 {
        let Some(playable) = self.playable(playhead) else {
            return 0.0;
        };
        let state = self.graph.states.items.get(usize::from(playhead.state));
        let factor = state
            .and_then(|state| state.speed_word)
            .map_or(1.0, |word| word.read(self.words));
        (self.header.speed * playhead.speed * factor).clamp(-TOP_SPEED, TOP_SPEED)
            * playable.tempo(inputs)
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
            parts: self.parts,
        }
    }

    #[inline(always)]
    pub(super) fn part_mut<T: Pod>(&mut self, part: Part) -> &mut [T] {
        cast_slice_mut(&mut self.parts[part.range()])
    }

    pub(super) fn current_mut(&mut self, track: usize) -> &mut Playhead {
        &mut self.playheads[self.view().in_use(track).end - 1]
    }

    pub(super) fn set_free_clock(&mut self, track: usize, position: Ticks) {
        if let Some(own) = self.part_mut(self.graph.layout.free_clocks).get_mut(track) {
            *own = position;
        }
    }

    /// Removes playhead `at` and the inputs that it holds, and moves the playheads before `end`
    /// down.
    pub(super) fn remove_playhead(&mut self, at: usize, end: usize) {
        let layout = &self.graph.layout;
        self.playheads.copy_within(at + 1..end, at);
        (self.words).copy_within(
            layout.held(at + 1).start..layout.held(end).start,
            layout.held(at).start,
        );
        // Zero the freed place, because a save of one instance leaves out the words that are zero.
        self.playheads[end - 1] = Playhead::zeroed();
        self.words[layout.held(end - 1)].fill(0);
    }

    /// Moves the anchor to `now`, and recomputes every position for that time.
    pub(super) fn move_anchor(&mut self, now: Ticks) {
        for track in 0..self.faders.len() {
            for at in self.view().in_use(track) {
                let clock = self.view().clock(&self.playheads[at]);
                self.playheads[at].position = if clock.looping {
                    clock.wrapped(now)
                } else {
                    clock.unbounded(now)
                };
            }
            self.set_free_clock(track, self.view().free_clock(track, 0).unbounded(now));
        }
        self.header.anchor = now;
    }

    /// Gives playhead `at` a `rate` from `now` on.
    pub(super) fn set_rate(&mut self, at: usize, rate: f32, now: Ticks) {
        if rate != self.playheads[at].rate && !self.playheads[at].is(Playhead::SILENT) {
            self.move_anchor(now);
            self.playheads[at].position = self.view().clock(&self.playheads[at]).at(now);
            self.playheads[at].rate = rate;
        }
    }

    /// Gives every playhead, from `now` on, the rate that the parameters and speeds call for.
    pub(super) fn derive_rates(&mut self, now: Ticks) {
        for track in 0..self.faders.len() {
            for at in self.view().in_use(track) {
                let (record, playhead) = (self.view(), self.view().playhead(track, at));
                self.set_rate(at, record.rate(&playhead, record.inputs(playhead)), now);
            }
        }
    }
}
