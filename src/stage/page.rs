//! Instance columns. A page holds up to 1,024 instances of one kind, and is a unit of parallel work.
//!
//! The columns are split by who writes them, so that the frame's jobs can borrow them apart. A
//! *block* is eight neighbouring slots; flags are a byte per block, with a bit for each slot.

use super::shared_poses::SharedPose;
use crate::budget::Cost;
use crate::budget::ladder::Probes;
use crate::graph::{Graph, Record, RecordMut};
use crate::math::Mat3x4;
use crate::math::lanes::{LANES, Row};
use crate::significance::Places;
use crate::time::Ticks;
use std::sync::atomic::AtomicU8;

pub(super) const PAGE_LEN: usize = 1024;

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

    pub(super) fn bit(self) -> u8 {
        1 << self.lane()
    }
}

/// The lanes whose bits are set in `mask`, lowest first.
#[inline(always)]
pub(super) fn lanes(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

#[inline(always)]
pub(super) fn set_bits(mask: &mut u8, bits: u8, on: bool) {
    *mask = if on { *mask | bits } else { *mask & !bits };
}

/// The flags of one block.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Marks {
    pub(super) alive: u8,
    pub(super) exempt: u8,
    /// Hidden by the host.
    pub(super) occluded: u8,
    /// Has [`Hints`] that are not the defaults.
    pub(super) hinted: u8,
    /// Attached to another instance, and left to it by ranking and selection.
    pub(super) follower: u8,
    pub(super) leader: u8,
    /// In view, or exempt.
    pub(super) wanted: u8,
    /// Has a pose that may be held.
    pub(super) posed: u8,
    /// Given to the workers on this frame.
    pub(super) due: u8,
    /// Put off on an earlier frame.
    pub(super) owed: u8,
    pub(super) shared: u8,
    /// Has a [`History`].
    pub(super) remembers: u8,
    /// Holds the pose of a held tier.
    pub(super) settled: u8,
    /// Changed state since its last evaluation.
    pub(super) stale: u8,
    /// Copies of the logic's flags from the frame before, which ranking runs beside.
    pub(super) fading: u8,
    pub(super) layered: u8,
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

/// What decides who is posed. All but `parents` are by block.
#[derive(Debug)]
pub(super) struct Sight {
    pub(super) marks: Vec<Marks>,
    pub(super) places: Vec<Places>,
    pub(super) hints: Vec<Hints>,
    pub(super) ranks: Vec<Ranks>,
    pub(super) parents: Vec<Address>,
    /// This frame's sample for the fit. It never grows past its capacity.
    pub(super) probes: Vec<Probes>,
    /// Slots that are to gain or lose a [`History`] after the frame; bounded likewise.
    pub(super) history_changes: Vec<u16>,
}

/// What advancing found, for one block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Activity {
    pub(super) fading: u8,
    pub(super) layered: u8,
    /// Mixes enough clips for interpolation to save time.
    pub(super) complex: u8,
    /// On this frame only.
    pub(super) altered: u8,
    pub(super) restated: u8,
}

/// The root motion of the step that ended `frame`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stride {
    pub(super) frame: u32,
    pub(super) motion: crate::asset::RootMotion,
}

/// Clocks and states. Nothing here depends on the budget, a tier or a view.
#[derive(Debug)]
pub(super) struct Logic {
    /// Odd while the slot is in use.
    pub(super) generations: Vec<u32>,
    /// When each record next needs advancing.
    pub(super) deadlines: Vec<Ticks>,
    pub(super) activity: Vec<Activity>,
    pub(super) records: Vec<u64>,
    pub(super) record_len: usize,
    /// Empty if no clip has root motion.
    pub(super) strides: Vec<Stride>,
}

impl Logic {
    pub(super) fn new(graph: &Graph, generations: Vec<u32>) -> Self {
        let (len, record_len) = (generations.len(), graph.record_len());
        Self {
            generations,
            deadlines: vec![Ticks::MAX; len],
            activity: vec![Activity::default(); len / LANES],
            records: vec![0; len * record_len],
            record_len,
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

    /// Asks for the first `lines` cache lines of a record.
    #[inline(always)]
    pub(super) fn prefetch(&self, slot: usize, lines: usize) {
        for line in 0..lines {
            crate::math::lanes::prefetch(
                self.records
                    .as_ptr()
                    .wrapping_add(slot * self.record_len + line * 8),
            );
        }
    }

    /// Has the record advanced on the next frame.
    pub(super) fn wake(&mut self, slot: usize) {
        self.deadlines[slot] = Ticks::MIN;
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
    /// By block: the instances that were due on the last frame and did not fit.
    pub(super) put_off: Vec<AtomicU8>,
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
                marks: vec![Marks::default(); blocks],
                places: vec![Places::default(); blocks],
                hints: vec![Hints::NONE; blocks],
                ranks: vec![Ranks::default(); blocks],
                parents: vec![Address::default(); len],
                probes: Vec::with_capacity(probes.min(len).div_ceil(LANES)),
                history_changes: Vec::with_capacity(len.min(64)),
            },
            logic: Logic::new(graph, vec![generation; len]),
            canvases: std::iter::repeat_with(Canvas::default).take(len).collect(),
            put_off: std::iter::repeat_with(AtomicU8::default)
                .take(blocks)
                .collect(),
        }
    }
}
