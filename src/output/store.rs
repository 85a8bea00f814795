//! The stage's address space, in which every pose has an offset, and the buffers behind it.

use super::place::{Buffer, Place, QUAD_BYTES};
use crate::definition::Definition;
use range_alloc::RangeAllocator;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// The limits, in quads, on the size of a new buffer. Within them, a new buffer is as large as all
/// the others together, so that many small kinds share a few buffers and little memory lies unused.
/// Any one kind keeps its whole buffer alive, so a kind that needs more than the upper limit gets a
/// buffer to itself.
pub(super) const BUFFER_QUADS: Range<usize> = (256 << 10) / QUAD_BYTES..(16 << 20) / QUAD_BYTES;

/// Where the shared poses of one definition lie. The definition holds their memory.
#[derive(Clone, Debug)]
pub(super) struct SharedRange {
    pub(super) definition: Definition,
    pub(super) addresses: Range<usize>,
    /// The first frame on which the poses have these addresses.
    pub(super) first_frame: u64,
    kinds: usize,
}

/// What a renderer must know of the address space, besides the private poses.
#[derive(Clone, Debug, Default)]
pub(super) struct AddressMap {
    pub(super) shared: Arc<Vec<SharedRange>>,
    /// The first frame after all poses were last moved.
    pub(super) first_frame: u64,
}

pub(super) struct Store {
    pub(super) planes: usize,
    /// No pose lies past this quad.
    pub(super) end: usize,
    free: RangeAllocator<usize>,
    /// A buffer is freed with its last place, which a snapshot may hold.
    buffers: Vec<(Range<usize>, Weak<Buffer>)>,
}

impl Default for Store {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Store {
    pub(super) fn new(planes: usize) -> Self {
        Self {
            planes,
            end: 0,
            free: RangeAllocator::new(0..(u32::MAX as usize).min(usize::MAX / QUAD_BYTES)),
            buffers: Vec::new(),
        }
    }

    fn take_addresses(&mut self, quads: usize) -> Range<usize> {
        for (addresses, _) in (self.buffers).extract_if(.., |(_, it)| it.strong_count() == 0) {
            self.free.free_range(addresses);
        }
        let addresses = self.free.allocate_range(quads);
        let addresses = addresses.expect("reserving checks the size of the address space");
        self.end = self.end.max(addresses.end);
        addresses
    }

    pub(super) fn live_buffers(&self) -> impl Iterator<Item = Arc<Buffer>> {
        self.buffers.iter().filter_map(|(_, it)| it.upgrade())
    }

    /// The size of a new buffer that must have room for `quads`.
    fn buffer_len(&self, quads: usize) -> usize {
        let live = self.buffers.iter().filter(|(_, it)| it.strong_count() > 0);
        match live.map(|(addresses, _)| addresses.len()).sum() {
            0 => quads,
            others => quads.max(usize::clamp(others, BUFFER_QUADS.start, BUFFER_QUADS.end)),
        }
    }

    /// The bytes that would be allocated to find room for `quads`.
    pub(super) fn bytes_to_add(&self, quads: usize) -> usize {
        match quads == 0 || self.live_buffers().any(|buffer| buffer.has_room(quads)) {
            true => 0,
            false => (self.buffer_len(quads)).saturating_mul(QUAD_BYTES * self.planes),
        }
    }

    /// Adds a buffer of this many `quads`. The buffer lives while the result or any place in it
    /// does.
    pub(super) fn add_buffer(&mut self, quads: usize) -> Arc<Buffer> {
        let addresses = self.take_addresses(quads);
        let buffer = Buffer::new(addresses.clone(), self.planes);
        self.buffers.push((addresses, Arc::downgrade(&buffer)));
        buffer
    }

    /// Makes `count` neighbouring places of `stride` quads each.
    pub(super) fn places(
        &mut self,
        stride: usize,
        count: usize,
    ) -> impl DoubleEndedIterator<Item = Place> + use<> {
        let found = self.live_buffers().find_map(|it| it.divide(stride, count));
        let in_new_buffer = || {
            self.add_buffer(self.buffer_len(stride * count))
                .divide(stride, count)
        };
        found.or_else(in_new_buffer).expect("a new buffer has room")
    }
}

impl AddressMap {
    fn find_shared(&self, definition: &Definition) -> Option<usize> {
        (self.shared.iter()).position(|it| Arc::ptr_eq(&it.definition.0, &definition.0))
    }

    /// Notes that one more kind has `definition`, from `frame` on. Returns the first quad of its
    /// shared poses, if it has any.
    pub(super) fn add_shared(
        &mut self,
        store: &mut Store,
        definition: &Definition,
        frame: u64,
    ) -> Option<usize> {
        let quads = definition.0.shared.as_ref()?.quads.len();
        let at = self.find_shared(definition).unwrap_or_else(|| {
            let range = SharedRange {
                definition: definition.clone(),
                addresses: store.take_addresses(quads),
                first_frame: frame,
                kinds: 0,
            };
            Arc::make_mut(&mut self.shared).push(range);
            self.shared.len() - 1
        });
        let range = &mut Arc::make_mut(&mut self.shared)[at];
        range.kinds += 1;
        Some(range.addresses.start)
    }

    /// Undoes [`Self::add_shared`].
    pub(super) fn remove_shared(&mut self, store: &mut Store, definition: &Definition) {
        if let Some(at) = definition
            .0
            .shared
            .as_ref()
            .and_then(|_| self.find_shared(definition))
        {
            let shared = Arc::make_mut(&mut self.shared);
            shared[at].kinds -= 1;
            if shared[at].kinds == 0 {
                store.free.free_range(shared.swap_remove(at).addresses);
            }
        }
    }
}
