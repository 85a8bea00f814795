//! The pose memory of one kind that no instance or snapshot holds.

use super::PoseSource;
use crate::definition::{Definition, Tiers};
use crate::instances::Capacity;
use crate::math::Mat3x4;
use crate::math::lanes::Row;
use crate::time::Ticks;
use std::sync::{Mutex, PoisonError};

/// The outputs of one instance as its rig lays them out, and then where it rides. A snapshot
/// shares it by reference.
pub(crate) type Buffer = triomphe::Arc<[Mat3x4]>;

/// What the allocator and a list of free items add to each item.
const ITEM_OVERHEAD: usize = 96;

/// The two local poses that an instance is interpolated between.
pub(crate) struct History {
    pub(crate) poses: Box<[Row]>,
    /// The times that the poses show. They are equal when the poses are of no use.
    pub(crate) from: Ticks,
    pub(crate) to: Ticks,
    pub(crate) reduced: bool,
}

/// Free items, and how many there are with those in use.
struct Pool<T> {
    free: Vec<T>,
    made: usize,
}

impl<T> Pool<T> {
    const EMPTY: Self = Self {
        free: Vec::new(),
        made: 0,
    };

    /// Frees what is not in use, down to `wanted`.
    fn trim(&mut self, wanted: usize) {
        let spare = self.made.saturating_sub(wanted).min(self.free.len());
        self.free.truncate(self.free.len() - spare);
        self.made -= spare;
        self.free.shrink_to(self.made);
    }

    fn fill(&mut self, wanted: usize, make: impl FnMut() -> T) {
        let (first, missing) = (self.free.len(), wanted.saturating_sub(self.made));
        self.made += missing;
        self.free.reserve_exact(self.made - first);
        self.free.extend(std::iter::repeat_with(make).take(missing));
        // Neighbouring instances then get neighbouring items.
        self.free[first..].reverse();
    }
}

pub(crate) struct Pools {
    /// It tells these pools from those that the kind's number had before.
    pub(super) id: u32,
    /// Workers come here only for a first pose, or when a snapshot holds the buffer that they would
    /// write.
    buffers: Mutex<Pool<Buffer>>,
    buffer_len: usize,
    histories: Pool<Box<History>>,
    history_rows: usize,
}

impl Pools {
    pub(super) fn new(id: u32, definition: &Definition) -> Self {
        Self {
            id,
            buffers: Mutex::new(Pool::EMPTY),
            buffer_len: definition.0.rig.buffer_len() + 1,
            histories: Pool::EMPTY,
            history_rows: definition.0.rig.history_rows(),
        }
    }

    /// How many histories a kind has.
    pub(crate) fn histories(capacity: Capacity, tiers: &Tiers) -> usize {
        let interpolates = tiers.rows().iter().any(|tier| tier.interpolated);
        capacity.interpolated.min(capacity.private_poses()) * usize::from(interpolates)
    }

    /// The memory that so many `buffers` and `histories` of `definition` take.
    pub(crate) fn bytes(definition: &Definition, buffers: usize, histories: usize) -> usize {
        let rig = &definition.0.rig;
        let buffer = (rig.buffer_len() + 1) * size_of::<Mat3x4>() + ITEM_OVERHEAD;
        let history = rig.history_rows() * size_of::<Row>() + 2 * ITEM_OVERHEAD;
        (buffers.saturating_mul(buffer)).saturating_add(histories.saturating_mul(history))
    }

    fn buffers(&mut self) -> &mut Pool<Buffer> {
        self.buffers
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The memory that [`Self::fill`] would take.
    pub(crate) fn missing_bytes(
        &mut self,
        definition: &Definition,
        buffers: usize,
        histories: usize,
    ) -> usize {
        Self::bytes(
            definition,
            buffers.saturating_sub(self.buffers().made),
            histories.saturating_sub(self.histories.made),
        )
    }

    pub(crate) fn trim(&mut self, buffers: usize, histories: usize) {
        self.buffers().trim(buffers);
        self.histories.trim(histories);
    }

    pub(crate) fn fill(&mut self, buffers: usize, histories: usize) {
        let len = self.buffer_len;
        self.buffers().fill(buffers, || make_buffer(len));
        self.histories.fill(histories, || {
            Box::new(History {
                poses: vec![Row::default(); self.history_rows].into(),
                from: 0,
                to: 0,
                reduced: false,
            })
        });
    }

    /// A free buffer, and whether it had to be allocated.
    pub(crate) fn take(&self) -> (Buffer, bool) {
        let mut pool = self.buffers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(buffer) = pool.free.pop() {
            return (buffer, false);
        }
        pool.made += 1;
        let made = pool.made;
        pool.free.reserve(made);
        (make_buffer(self.buffer_len), true)
    }

    /// Counts only the free buffers from now on, and takes a new `id` so that no other comes back.
    pub(super) fn forget_lent_buffers(&mut self, id: u32) {
        self.id = id;
        let pool = self.buffers();
        pool.made = pool.free.len();
    }

    /// Swaps a buffer that the pool has forgotten for one of its own, with the same contents.
    pub(super) fn replace_with_copy(&self, buffer: &mut Buffer) {
        let (mut copy, _) = self.take();
        (Buffer::get_mut(&mut copy).expect("a free buffer has no other holder"))
            .copy_from_slice(buffer);
        *buffer = copy;
    }

    /// Takes a buffer back if `source` was its last holder.
    #[inline]
    pub(super) fn release(&mut self, source: PoseSource) {
        if let PoseSource::Private(buffer) = source
            && buffer.is_unique()
        {
            self.buffers().free.push(buffer);
        }
    }

    /// A free history, whose poses are of no use. These do not grow.
    pub(crate) fn take_history(&mut self) -> Option<Box<History>> {
        let mut history = self.histories.free.pop()?;
        history.to = history.from;
        Some(history)
    }

    #[inline]
    pub(crate) fn release_history(&mut self, history: Option<Box<History>>) {
        if let Some(history) = history {
            self.histories.free.push(history);
        }
    }
}

fn make_buffer(len: usize) -> Buffer {
    std::iter::repeat_n(Mat3x4::IDENTITY, len).collect()
}
