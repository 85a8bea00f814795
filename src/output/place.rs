//! Contiguous pose memory, divided into places that workers write and snapshots read at once.
//!
//! A [`Buffer`] is one allocation. A kind takes a *region* of it and divides that into [`Place`]s.
//! With snapshots a buffer has four *planes* of equal layout: three frames can each hold one plane
//! of a place while the stage writes the fourth, and the place's offset stays the same.
//!
//! The `unsafe` here rests on three rules:
//! 1. Regions of a buffer do not overlap, and each of their places has one owner.
//! 2. Only the owner writes, through `&mut`, and only to a plane that has no reader.
//! 3. A reader is made from a `&Place`, and is counted until it is dropped.
#![allow(unsafe_code)]

use crate::math::{Quad, prefer_huge_pages};
use crate::mutex::{Mutex, MutexGuard, lock};
use range_alloc::RangeAllocator;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The planes of a buffer that snapshots read.
pub(crate) const SNAPSHOT_PLANES: usize = 4;

/// Addresses and sizes here are counted in quads of this many bytes.
pub(super) const QUAD_BYTES: usize = size_of::<Quad>();

#[derive(Default)]
#[repr(transparent)]
struct QuadCell(UnsafeCell<Quad>);

// SAFETY: the three rules keep a write apart from every other access.
unsafe impl Sync for QuadCell {}

pub(super) struct Buffer {
    /// The quads of the stage's address space that each plane stands for.
    addresses: Range<usize>,
    /// The planes, end to end.
    quads: Box<[QuadCell]>,
    /// The quads of a plane that no region has.
    free: Mutex<RangeAllocator<usize>>,
    /// The ranges of regions that were dropped since `free` was last used. A frame may drop a
    /// region, so this list has room for every region, and dropping never allocates.
    returned: Mutex<Vec<Range<usize>>>,
}

impl Buffer {
    pub(super) fn new(addresses: Range<usize>, planes: usize) -> Arc<Self> {
        let len = addresses.len();
        let mut quads = Vec::with_capacity(len * planes);
        prefer_huge_pages(&mut quads);
        quads.resize_with(len * planes, QuadCell::default);
        Arc::new(Self {
            addresses,
            quads: quads.into(),
            free: Mutex::new(RangeAllocator::new(0..len)),
            returned: Mutex::default(),
        })
    }

    fn free(&self) -> MutexGuard<'_, RangeAllocator<usize>> {
        let mut free = lock(&self.free);
        (lock(&self.returned).drain(..)).for_each(|range| free.free_range(range));
        free
    }

    pub(super) fn has_room(&self, quads: usize) -> bool {
        // The allocator adds the length to an offset, which a saturated length would overflow.
        if quads > self.quads.len() {
            return false;
        }
        let mut free = self.free();
        let found = free.allocate_range(quads);
        found.map(|range| free.free_range(range)).is_ok()
    }

    /// The address and the first plane of each run of regions.
    ///
    /// # Safety
    /// For `'a`, the buffer must live, and no place in it may be written.
    pub(super) unsafe fn used_quads<'a>(&self) -> Vec<(usize, &'a [Quad])> {
        let quads = |range: Range<usize>| {
            let (first, len) = (self.quads[range.start..].as_ptr(), range.len());
            // SAFETY: the quads are within the buffer, and the caller promises the rest.
            let quads = unsafe { std::slice::from_raw_parts(first.cast(), len) };
            (self.addresses.start + range.start, quads)
        };
        self.free().allocated_ranges().map(quads).collect()
    }

    /// Makes `count` places of `stride` quads each, if the buffer has room for them.
    pub(super) fn divide(
        self: &Arc<Self>,
        stride: usize,
        count: usize,
    ) -> Option<impl DoubleEndedIterator<Item = Place> + use<>> {
        let range = self.free().allocate_range(stride * count).ok()?;
        lock(&self.returned).reserve(Arc::strong_count(self));
        let has_planes = self.quads.len() > self.addresses.len();
        let region = Arc::new(Region {
            first: self.quads[range.start..].as_ptr(),
            stride,
            plane_len: self.addresses.len(),
            address: self.addresses.start + range.start,
            readers: (0..count * usize::from(has_planes))
                .map(|_| Default::default())
                .collect(),
            range,
            buffer: Arc::clone(self),
        });
        Some((0..count as u32).map(move |index| Place {
            region: Arc::clone(&region),
            index,
            plane: 0,
            is_owner: true,
        }))
    }
}

/// The fields that every pose reads come first, so that they share a cache line.
#[repr(C, align(64))]
struct Region {
    /// The first quad in the first plane.
    first: *const QuadCell,
    stride: usize,
    plane_len: usize,
    address: usize,
    /// The counts of readers, by place and plane. This is empty if the buffer has one plane.
    readers: Box<[[AtomicU8; SNAPSHOT_PLANES]]>,
    range: Range<usize>,
    buffer: Arc<Buffer>,
}

// SAFETY: `first` stands for a `&[QuadCell]` into `buffer`, and all other fields are `Send` and
// `Sync`.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Drop for Region {
    fn drop(&mut self) {
        lock(&self.buffer.returned).push(self.range.clone());
    }
}

/// The memory of one pose: either its owner, or a snapshot's reader of one plane.
pub(crate) struct Place {
    region: Arc<Region>,
    index: u32,
    plane: u8,
    is_owner: bool,
}

// A place is plain numbers, which no panic leaves broken.
impl std::panic::UnwindSafe for Place {}
impl std::panic::RefUnwindSafe for Place {}

impl Place {
    /// The place's first quad in the stage's address space.
    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        self.region.address + self.index as usize * self.region.stride
    }

    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *const Quad {
        let region = &*self.region;
        let quad = usize::from(self.plane) * region.plane_len + self.index as usize * region.stride;
        region.first.wrapping_add(quad).cast()
    }

    /// Prefetches what [`Self::as_ptr`] reads.
    #[inline(always)]
    pub(crate) fn prefetch_region(&self) {
        crate::math::prefetch(Arc::as_ptr(&self.region));
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.region.stride
    }

    #[inline(always)]
    pub(crate) fn quads(&self) -> &[Quad] {
        // SAFETY: the quads are within the buffer, which the region keeps alive. If this is the
        // owner, the borrow keeps it from writing, and otherwise this reader's count does.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.len()) }
    }

    /// Returns the quads to write a new pose to. If a snapshot holds the last pose, the quads are
    /// in another plane, and the last pose is returned too.
    #[inline(always)]
    pub(crate) fn write(&mut self) -> (&mut [Quad], Option<&[Quad]>) {
        assert!(self.is_owner, "a snapshot does not write");
        let mut held = None;
        if let Some(readers) = self.region.readers.get(self.index as usize)
            && readers[usize::from(self.plane)].load(Acquire) > 0
        {
            // SAFETY: as in `quads`. Only the owner could write to them, and it moves to another
            // plane.
            held = Some(unsafe { std::slice::from_raw_parts(self.as_ptr(), self.len()) });
            let is_free = |plane: &usize| readers[*plane].load(Acquire) == 0;
            let mut others = (0..SNAPSHOT_PLANES).filter(|plane| *plane != usize::from(self.plane));
            self.plane = others
                .find(is_free)
                .expect("three frames hold three planes") as u8;
        }
        // SAFETY: the plane has no reader, and none can be made while the owner is borrowed
        // mutably. The memory is in `UnsafeCell`s.
        let quads = unsafe { std::slice::from_raw_parts_mut(self.as_ptr().cast_mut(), self.len()) };
        (quads, held)
    }

    fn readers(&self) -> &AtomicU8 {
        &self.region.readers[self.index as usize][usize::from(self.plane)]
    }
}

impl Clone for Place {
    /// Makes a reader, which keeps the pose as it is now. The buffer must have planes for that.
    fn clone(&self) -> Self {
        let before = self.readers().fetch_add(1, Relaxed);
        assert!(before < u8::MAX / 2, "only a few frames read one place");
        Self {
            region: Arc::clone(&self.region),
            is_owner: false,
            ..*self
        }
    }
}

impl Drop for Place {
    #[inline]
    fn drop(&mut self) {
        if !self.is_owner {
            self.readers().fetch_sub(1, Release);
        }
    }
}

impl std::fmt::Debug for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "quad {} of plane {}", self.address(), self.plane)
    }
}

/// Borrowed places that follow each other in memory.
pub(super) struct Adjacent<'a> {
    first: &'a Place,
    quads: usize,
}

impl<'a> Adjacent<'a> {
    pub(super) fn new(first: &'a Place) -> Self {
        let quads = first.len();
        Self { first, quads }
    }

    /// Appends `next` if it starts where these places end. Returns whether it did.
    pub(super) fn extend(&mut self, next: &'a Place) -> bool {
        let follows = Arc::ptr_eq(&self.first.region.buffer, &next.region.buffer)
            && self.first.plane == next.plane
            && self.first.as_ptr().wrapping_add(self.quads) == next.as_ptr();
        self.quads += if follows { next.len() } else { 0 };
        follows
    }

    pub(super) fn quads(&self) -> &'a [Quad] {
        // SAFETY: these are the `Place::quads` of places of one buffer, each borrowed for `'a`.
        unsafe { std::slice::from_raw_parts(self.first.as_ptr(), self.quads) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(place: &mut Place, value: f32) {
        place.write().0.fill(Quad([value; 4]));
    }

    #[test]
    fn readers_keep_their_poses_while_the_owner_writes_at_the_same_address() {
        let buffer = Buffer::new(10..14, SNAPSHOT_PLANES);
        let mut places: Vec<_> = buffer.divide(2, 2).unwrap().collect();
        let mut readers = std::collections::VecDeque::new();
        for frame in 0..20 {
            set(&mut places[0], -1.0);
            set(&mut places[1], frame as f32);
            readers.push_back((places[1].clone(), frame as f32));
            for (reader, value) in &readers {
                assert_eq!((reader.address(), reader.quads()[1].0[3]), (12, *value));
            }
            if readers.len() == SNAPSHOT_PLANES {
                readers.remove(frame % 2);
            }
        }
    }

    #[test]
    fn a_region_is_reused_only_after_its_last_reader() {
        let buffer = Buffer::new(0..4, SNAPSHOT_PLANES);
        let reader = buffer.divide(1, 4).unwrap().next().unwrap().clone();
        assert!(!buffer.has_room(1));
        drop(reader);
        assert!(buffer.has_room(4));
    }

    #[test]
    fn places_are_adjacent_only_in_order_and_in_one_plane() {
        let buffer = Buffer::new(0..3, SNAPSHOT_PLANES);
        let mut places: Vec<_> = buffer.divide(1, 1).unwrap().collect();
        places.extend(buffer.divide(1, 2).unwrap());
        let _reader = places[2].clone();
        set(&mut places[2], 1.0);
        let mut run = Adjacent::new(&places[0]);
        let taken = [0, 1, 2].map(|at| run.extend(&places[at]));
        assert_eq!((taken, run.quads().len()), ([false, true, false], 2));
    }
}
