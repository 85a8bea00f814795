//! Instance columns. A page holds up to 1,024 instances of one kind, and is a unit of parallel work.
//!
//! The columns are split by who writes them, so that the frame's jobs can borrow them apart. A
//! *block* is eight neighbouring slots; numbers are stored by block. A *stretch* is 64 slots;
//! flags are a word per stretch, with a bit for each slot.

use super::shared_poses::SharedPose;
use crate::budget::Cost;
use crate::budget::ladder::Probes;
use crate::graph::{EventCursor, Graph, Record, RecordMut};
use crate::lod::MOST_TIERS;
use crate::math::Mat3x4;
use crate::math::lanes::{LANES, Row};
use crate::significance::Places;
use crate::time::Ticks;
use std::sync::atomic::AtomicU64;

pub(super) const PAGE_LEN: usize = 1024;
pub(super) const STRETCH: usize = 64;

/// A page and a slot in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Address(pub(super) u32);

impl Address {
    pub(super) fn new(page: usize, slot: usize) -> Self {
        Self((page * PAGE_LEN + slot) as u32)
    }

    pub(super) fn page(self) -> usize {
        self.0 as usize / PAGE_LEN
    }

    pub(super) fn slot(self) -> usize {
        self.0 as usize % PAGE_LEN
    }

    pub(super) fn block(self) -> usize {
        self.slot() / LANES
    }

    pub(super) fn lane(self) -> usize {
        self.slot() % LANES
    }

    pub(super) fn stretch(self) -> usize {
        self.slot() / STRETCH
    }

    pub(super) fn bit(self) -> u64 {
        1 << (self.slot() % STRETCH)
    }
}

/// The slots of `stretch` whose bits are set in `mask`, lowest first.
#[inline(always)]
pub(super) fn slots(stretch: usize, mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(stretch * STRETCH + bit)
    })
}

/// The blocks that `stretch` has among a page's `blocks`, each with where its bits start.
#[inline(always)]
pub(super) fn blocks_of(stretch: usize, blocks: usize) -> impl Iterator<Item = (usize, usize)> {
    let first = stretch * (STRETCH / LANES);
    (first..blocks.min(first + STRETCH / LANES)).map(move |block| (block, (block - first) * LANES))
}

/// As [`blocks_of`], for only the blocks that have a slot in `mask`.
#[inline(always)]
pub(super) fn blocks_with(stretch: usize, mut mask: u64) -> impl Iterator<Item = (usize, usize)> {
    std::iter::from_fn(move || {
        let shift = (mask != 0).then(|| mask.trailing_zeros() as usize / LANES * LANES)?;
        mask &= !(0xff << shift);
        Some(((stretch * STRETCH + shift) / LANES, shift))
    })
}

#[inline(always)]
pub(super) fn set_bits(mask: &mut u64, bits: u64, on: bool) {
    *mask = if on { *mask | bits } else { *mask & !bits };
}

/// The flags of one stretch.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Marks {
    pub(super) alive: u64,
    pub(super) exempt: u64,
    /// Hidden by the host.
    pub(super) occluded: u64,
    /// Has [`Hints`] that are not the defaults.
    pub(super) hinted: u64,
    /// Attached to another instance, and left to it by ranking and selection.
    pub(super) follower: u64,
    pub(super) leader: u64,
    /// In view, or exempt.
    pub(super) wanted: u64,
    /// Wanted, and near or above the floor of private poses.
    pub(super) prominent: u64,
    /// Has a pose that may be held.
    pub(super) posed: u64,
    /// Given to the workers on this frame.
    pub(super) due: u64,
    /// Put off on an earlier frame.
    pub(super) owed: u64,
    pub(super) shared: u64,
    /// In a block that keeps its ranks and standing on this frame.
    pub(super) resting: u64,
    /// Due to go from a shared pose to a private one on this frame.
    pub(super) unsharing: u64,
    /// Has a [`History`].
    pub(super) remembers: u64,
    /// Holds the pose of a held tier.
    pub(super) settled: u64,
    /// Changed state since its last evaluation.
    pub(super) stale: u64,
    /// Copies of the logic's flags from the frame before, which ranking runs beside.
    pub(super) fading: u64,
    pub(super) layered: u64,
}

/// What the host says about eight instances. A negative significance or tier is none.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hints {
    pub(super) bias: Row,
    pub(super) significance: Row,
    pub(super) tier: Row,
}

impl Hints {
    pub(super) const NONE: Self = Self {
        bias: Row([1.0; LANES]),
        significance: Row([-1.0; LANES]),
        tier: Row([-1.0; LANES]),
    };
}

/// What the stage made of eight instances that are wanted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ranks {
    pub(super) significance: Row,
    /// From the table, before a fade lifts it.
    pub(super) tier: Row,
    pub(super) rung: Row,
}

/// The slots of one stretch, by what their numbers say of them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Standing {
    /// The address of its first slot.
    pub(super) first: u32,
    pub(super) wanted: u64,
    pub(super) exempt: u64,
    pub(super) tiers: [u64; MOST_TIERS],
    /// Below the first, second and third rung.
    pub(super) below: [u64; 3],
    pub(super) lesser: u64,
    pub(super) under_floor: u64,
}

/// What decides who is posed. `marks` and `standings` are by stretch, `parents` and `heights` by
/// slot, the others by block.
#[derive(Debug)]
pub(super) struct Sight {
    pub(super) marks: Vec<Marks>,
    pub(super) standings: Vec<Standing>,
    pub(super) places: Vec<Places>,
    pub(super) hints: Vec<Hints>,
    pub(super) ranks: Vec<Ranks>,
    pub(super) parents: Vec<Address>,
    /// No chain of attachments below the instance is longer. Detaching does not lower it.
    pub(super) heights: Vec<u8>,
    /// This frame's sample for the fit. It never grows past its capacity.
    pub(super) probes: Vec<Probes>,
    /// Slots that are to gain or lose a [`History`] after the frame; bounded likewise.
    pub(super) history_changes: Vec<u16>,
}

impl Sight {
    /// Has every block ranked on the next frame.
    pub(super) fn end_rest(&mut self) {
        self.standings.fill(Standing::default());
    }
}

/// What advancing found, for one stretch.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Activity {
    pub(super) fading: u64,
    pub(super) layered: u64,
    /// Mixes enough clips for interpolation to save time.
    pub(super) complex: u64,
    /// On this frame only.
    pub(super) altered: u64,
    pub(super) restated: u64,
}

/// The root motion of the step that ended `frame`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stride {
    pub(super) frame: u32,
    pub(super) motion: crate::asset::RootMotion,
}

/// A time rounded down to 3 ms. An alarm may ring early, never late: after 147 days all times are
/// equal, and every slot is looked at on every frame.
pub(super) fn coarse(time: Ticks) -> u32 {
    (time >> 21).clamp(0, u32::MAX.into()) as u32
}

/// Clocks and states. Nothing here depends on the budget, a tier or a view.
#[derive(Debug)]
pub(super) struct Logic {
    /// Odd while the slot is in use.
    pub(super) generations: Vec<u32>,
    /// When each slot next needs any work, as a [`coarse`] time: a column that is quick to scan.
    pub(super) alarms: Vec<u32>,
    pub(super) beats: Vec<EventCursor>,
    pub(super) activity: Vec<Activity>,
    pub(super) records: Vec<u64>,
    pub(super) record_len: usize,
    busy_lines: usize,
    /// Empty if no clip has root motion.
    pub(super) strides: Vec<Stride>,
}

impl Logic {
    pub(super) fn new(graph: &Graph, generations: Vec<u32>) -> Self {
        let (len, record_len) = (generations.len(), graph.record_len());
        Self {
            generations,
            alarms: vec![u32::MAX; len],
            beats: vec![EventCursor::default(); len],
            activity: vec![Activity::default(); len.div_ceil(STRETCH)],
            records: vec![0; len * record_len],
            record_len,
            busy_lines: (graph.busy_record_len().div_ceil(8) + 1).min(12),
            strides: vec![Stride::default(); if graph.has_root_motion { len } else { 0 }],
        }
    }

    #[inline(always)]
    pub(super) fn record<'a>(&'a self, graph: &'a Graph, slot: usize) -> Record<'a> {
        graph.record(&self.records[slot * self.record_len..][..self.record_len])
    }

    #[inline(always)]
    pub(super) fn record_mut<'a>(&'a mut self, graph: &'a Graph, slot: usize) -> RecordMut<'a> {
        graph.record_mut(&mut self.records[slot * self.record_len..][..self.record_len])
    }

    /// Asks for the part of a record that is usually read.
    #[inline(always)]
    pub(super) fn prefetch(&self, slot: usize) {
        for line in 0..self.busy_lines {
            crate::math::lanes::prefetch(
                self.records
                    .as_ptr()
                    .wrapping_add(slot * self.record_len + line * 8),
            );
        }
    }

    /// Has the record advanced on the next frame.
    pub(super) fn wake(&mut self, slot: usize) {
        (self.alarms[slot], self.beats[slot].deadline) = (0, Ticks::MIN);
    }

    pub(super) fn retire(&mut self, slot: usize) {
        self.generations[slot] = self.generations[slot].wrapping_add(1);
        (self.alarms[slot], self.beats[slot]) = (u32::MAX, EventCursor::default());
    }
}

/// Palette, sockets and the other outputs of one instance. A snapshot shares it by reference.
pub(super) type Buffer = triomphe::Arc<[Mat3x4]>;

#[derive(Clone, Debug, Default)]
pub(super) enum Drawn {
    #[default]
    Nothing,
    Private(Buffer),
    Shared(SharedPose),
}

/// A pose and when it was made.
#[derive(Clone, Debug, Default)]
pub(super) struct Picture {
    pub(super) drawn: Drawn,
    pub(super) time: Ticks,
    pub(super) frame: u32,
    /// Whether it goes on from a pose before it, with no spawn, teleport or absence between.
    pub(super) continues: bool,
}

/// The two local poses that an instance is interpolated between.
#[derive(Debug)]
pub(super) struct History {
    pub(super) poses: Box<[Row]>,
    /// Equal when the poses are of no use.
    pub(super) times: [Ticks; 2],
    pub(super) reduced: bool,
}

/// What the worker that poses an instance writes.
#[derive(Debug, Default)]
pub(super) struct Canvas {
    pub(super) picture: Picture,
    pub(super) cost: Cost,
    pub(super) history: Option<Box<History>>,
}

#[derive(Debug)]
pub(super) struct Page {
    pub(super) kind: usize,
    pub(super) sight: Sight,
    pub(super) logic: Logic,
    pub(super) canvases: Vec<Canvas>,
    /// By stretch: the instances that were due on the last frame and did not fit.
    pub(super) put_off: Vec<AtomicU64>,
}

impl Page {
    /// `len` is a multiple of eight.
    pub(super) fn new(
        kind: usize,
        graph: &Graph,
        len: usize,
        probes: usize,
        generation: u32,
    ) -> Self {
        let blocks = len / LANES;
        Self {
            kind,
            sight: Sight {
                marks: vec![Marks::default(); len.div_ceil(STRETCH)],
                standings: vec![Standing::default(); len.div_ceil(STRETCH)],
                places: vec![Places::default(); blocks],
                hints: vec![Hints::NONE; blocks],
                ranks: vec![Ranks::default(); blocks],
                parents: vec![Address::default(); len],
                heights: vec![0; len],
                probes: Vec::with_capacity(probes.min(len).div_ceil(LANES)),
                history_changes: Vec::with_capacity(len.min(64)),
            },
            logic: Logic::new(graph, vec![generation; len]),
            canvases: std::iter::repeat_with(Canvas::default).take(len).collect(),
            put_off: std::iter::repeat_with(AtomicU64::default)
                .take(len.div_ceil(STRETCH))
                .collect(),
        }
    }
}
