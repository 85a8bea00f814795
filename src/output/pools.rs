//! The pose memory that each kind has reserved, and that no instance holds.

use super::place::{Place, QUAD_BYTES};
use super::store::{AddressMap, BUFFER_QUADS, Store};
use crate::definition::{Definition, Tiers};
use crate::instances::{Capacity, Pages};
use crate::math::lanes::Row;
use crate::mutex::{Mutex, MutexGuard, exclusive, lock};
use crate::time::Ticks;

/// A place holds a pose buffer, and ends in a matrix that says where the instance rides.
pub(super) const ATTACHMENT_QUADS: usize = 3;

/// The bytes that the allocator and the free list add to each history's two allocations.
const HISTORY_OVERHEAD: usize = 192;

/// A place's entry in the list of free places, and its counts of readers.
const PLACE_OVERHEAD: usize = size_of::<Place>() + 4;

/// The two local poses that an instance is interpolated between.
pub(crate) struct History {
    pub(crate) poses: Box<[Row]>,
    /// The times that the two poses show. `from` equals `to` when the poses are stale.
    pub(crate) from: Ticks,
    pub(crate) to: Ticks,
    pub(crate) reduced: bool,
}

/// How many places and histories a kind has or needs.
#[derive(Clone, Copy)]
pub(crate) struct PoolSizes {
    pub(crate) places: usize,
    pub(crate) histories: usize,
}

impl PoolSizes {
    pub(crate) fn new(capacity: Capacity, tiers: &Tiers) -> Self {
        let interpolates = tiers.rows().iter().any(|tier| tier.interpolated);
        let places = capacity.private_poses();
        Self {
            places,
            histories: capacity.interpolated.min(places) * usize::from(interpolates),
        }
    }
}

/// The free items of a pool. `made` also counts the items that are in use.
struct Pool<T> {
    free: Vec<T>,
    made: usize,
}

impl<T> Pool<T> {
    const EMPTY: Self = Self {
        free: Vec::new(),
        made: 0,
    };

    /// Adds `count` `items`, so that the first of them is taken first.
    fn add(&mut self, count: usize, items: impl DoubleEndedIterator<Item = T>) {
        self.made += count;
        self.free.reserve_exact(self.made - self.free.len());
        self.free.splice(..0, items.rev());
    }
}

/// The memory of one kind.
pub(super) struct Pools {
    /// A serial number, which tells these pools from earlier pools of the same kind number.
    pub(super) id: u32,
    definition: Definition,
    /// The first quad of the definition's shared poses.
    pub(super) shared_address: u32,
    /// Workers come here only for a first private pose.
    places: Mutex<Pool<Place>>,
    histories: Pool<Box<History>>,
}

/// The quads of each of a definition's places.
fn stride(definition: &Definition) -> usize {
    definition.0.rig.buffer_len() + ATTACHMENT_QUADS
}

/// The pools of all kinds, and the store that their places lie in.
#[derive(Default)]
pub(crate) struct PoseMemory {
    pub(super) kinds: Pages<Pools>,
    store: Mutex<Store>,
    pub(super) map: AddressMap,
    /// Whether any pose in the store was written to the host's memory instead.
    pub(crate) has_gaps: bool,
    pools_made: u32,
}

impl PoseMemory {
    /// The planes of each buffer.
    pub(crate) fn planes(&self) -> usize {
        self.store().planes
    }

    pub(super) fn store(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }

    /// The size of the address space: every pose ends at or before this offset.
    pub(crate) fn address_bytes(&self) -> usize {
        self.store().end * QUAD_BYTES
    }

    /// Gives `kind` empty pools from `frame` on, which replace any pools that it had.
    pub(crate) fn add_kind(&mut self, kind: usize, definition: &Definition, frame: u64) {
        let store = exclusive(&mut self.store);
        let shared_address = self.map.add_shared(store, definition, frame);
        if let Some(old) = self.kinds.get(kind) {
            self.map.remove_shared(store, &old.definition);
        }
        self.pools_made = self.pools_made.wrapping_add(1);
        let pools = Pools {
            id: self.pools_made,
            definition: definition.clone(),
            shared_address: shared_address.unwrap_or(0) as u32,
            places: Mutex::new(Pool::EMPTY),
            histories: Pool::EMPTY,
        };
        self.kinds.insert(kind, pools);
    }

    /// From `frame` on, gives `kind` a `definition` whose poses have the same layout as before, so
    /// the kind keeps its places. It keeps its histories too if `keeps_histories` is set; otherwise
    /// no history may be in use.
    pub(crate) fn swap_definition(
        &mut self,
        kind: usize,
        definition: &Definition,
        keeps_histories: bool,
        frame: u64,
    ) {
        let old = &mut self.kinds[kind];
        let places = std::mem::replace(&mut old.places, Mutex::new(Pool::EMPTY));
        let histories = std::mem::replace(&mut old.histories, Pool::EMPTY);
        self.add_kind(kind, definition, frame);
        self.kinds[kind].places = places;
        if keeps_histories {
            self.kinds[kind].histories = histories;
        }
    }

    pub(crate) fn remove_kind(&mut self, kind: usize) {
        (self.map).remove_shared(exclusive(&mut self.store), &self.kinds[kind].definition);
        self.kinds.remove(kind);
    }

    /// The bytes that raising the pools of `kind` to `sizes` would allocate. `None` stands for a
    /// new kind of `definition`.
    pub(crate) fn missing_bytes(
        &self,
        kind: Option<usize>,
        definition: &Definition,
        mut sizes: PoolSizes,
    ) -> usize {
        if let Some(pools) = kind.map(|kind| &self.kinds[kind]) {
            sizes.places = sizes.places.saturating_sub(lock(&pools.places).made);
            sizes.histories = sizes.histories.saturating_sub(pools.histories.made);
        }
        let quads = sizes.places.saturating_mul(stride(definition));
        let history = definition.0.rig.history_rows() * size_of::<Row>() + HISTORY_OVERHEAD;
        (self.store().bytes_to_add(quads))
            .saturating_add(sizes.places.saturating_mul(PLACE_OVERHEAD))
            .saturating_add(sizes.histories.saturating_mul(history))
    }

    /// Grows the pools of `kind` until they have at least `sizes`.
    pub(crate) fn fill(&mut self, kind: usize, sizes: PoolSizes) {
        let pools = &mut self.kinds[kind];
        let places = exclusive(&mut pools.places);
        if let missing @ 1.. = sizes.places.saturating_sub(places.made) {
            let store = exclusive(&mut self.store);
            places.add(missing, store.places(stride(&pools.definition), missing));
        }
        let make = |_| {
            Box::new(History {
                poses: vec![Row::default(); pools.definition.0.rig.history_rows()].into(),
                from: 0,
                to: 0,
                reduced: false,
            })
        };
        let missing = sizes.histories.saturating_sub(pools.histories.made);
        pools.histories.add(missing, (0..missing).map(make));
    }

    /// Frees the histories of `kind` that are not in use, down to `wanted`.
    pub(crate) fn trim_histories(&mut self, kind: usize, wanted: usize) {
        let pool = &mut self.kinds[kind].histories;
        let spare = pool.made.saturating_sub(wanted).min(pool.free.len());
        pool.free.truncate(pool.free.len() - spare);
        pool.made -= spare;
        pool.free.shrink_to(pool.made);
    }

    /// Each kind with the number of places that it needs: the number in use or the number `wanted`,
    /// whichever is greater.
    fn places_needed(&self, wanted: impl Fn(usize) -> usize) -> Vec<(usize, usize)> {
        let needed = |kind: usize| {
            let places = lock(&self.kinds[kind].places);
            (kind, wanted(kind).max(places.made - places.free.len()))
        };
        self.kinds.numbers().map(needed).collect()
    }

    fn quads_for(&self, places: &[(usize, usize)]) -> usize {
        let quads = |(kind, count): &(usize, usize)| count * stride(&self.kinds[*kind].definition);
        places.iter().map(quads).sum()
    }

    /// The memory that [`Self::replace_store`] takes.
    pub(crate) fn new_store_bytes(&self, planes: usize, wanted: impl Fn(usize) -> usize) -> usize {
        let places = self.places_needed(wanted);
        let count: usize = places.iter().map(|(_, count)| count).sum();
        self.quads_for(&places) * QUAD_BYTES * planes + count * PLACE_OVERHEAD
    }

    /// Gives every kind new places in tightly packed buffers, from `frame` on. The caller must then
    /// exchange each place that is in use for a new place, and must not return the old place to a
    /// pool.
    pub(super) fn replace_store(
        &mut self,
        planes: usize,
        wanted: impl Fn(usize) -> usize,
        frame: u64,
    ) {
        let (places, mut store) = (self.places_needed(wanted), Store::new(planes));
        self.map = AddressMap {
            first_frame: frame,
            ..AddressMap::default()
        };
        self.has_gaps = false;
        for (kind, _) in &places {
            let pools = &mut self.kinds[*kind];
            self.pools_made = self.pools_made.wrapping_add(1);
            pools.id = self.pools_made;
            let shared_address = self.map.add_shared(&mut store, &pools.definition, frame);
            pools.shared_address = shared_address.unwrap_or(0) as u32;
            pools.places = Mutex::new(Pool::EMPTY);
        }
        self.store = Mutex::new(store);
        let mut rest = &places[..];
        while !rest.is_empty() {
            let (mut quads, mut kinds) = (self.quads_for(&rest[..1]), 1);
            while let Some(next) = rest.get(kinds..=kinds).map(|next| self.quads_for(next))
                && quads + next <= BUFFER_QUADS.end
            {
                quads += next;
                kinds += 1;
            }
            let _buffer = (quads > 0).then(|| exclusive(&mut self.store).add_buffer(quads));
            for &(kind, places) in &rest[..kinds] {
                let histories = 0;
                self.fill(kind, PoolSizes { places, histories });
            }
            rest = &rest[kinds..];
        }
    }

    /// A free place of `kind`, and whether more had to be allocated.
    pub(super) fn take(&self, kind: usize) -> (Place, bool) {
        let pools = &self.kinds[kind];
        let mut places = lock(&pools.places);
        let grows = places.free.is_empty();
        if grows {
            let count = (places.made / 2).max(1);
            places.add(count, self.store().places(stride(&pools.definition), count));
        }
        (places.free.pop().expect("the pool was refilled"), grows)
    }
}

impl Pools {
    /// Takes back a place that is no longer in use.
    #[inline]
    pub(super) fn release(&mut self, place: Place) {
        exclusive(&mut self.places).free.push(place);
    }

    /// Takes a free history, with its poses marked stale. The pool of histories never grows here.
    pub(super) fn take_history(&mut self) -> Option<Box<History>> {
        let mut history = self.histories.free.pop()?;
        history.to = history.from;
        Some(history)
    }

    #[inline]
    pub(super) fn release_history(&mut self, history: Option<Box<History>>) {
        if let Some(history) = history {
            self.histories.free.push(history);
        }
    }
}
