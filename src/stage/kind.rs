//! Kinds of instance, and the memory reserved for each.

use super::page::{Address, Buffer, Canvas, Drawn, History, Logic, PAGE_LEN, Page};
use super::{Definition, Stage};
use crate::error::{Error, Result};
use crate::limits;
use crate::lod::{Schedule, Tiers};
use crate::math::Mat3x4;
use crate::math::lanes::{LANES, Row};
use std::sync::{Mutex, MutexGuard, PoisonError};

const MOST_INSTANCES: usize = 4 << 20;
const MOST_KINDS: usize = 16_384;

/// A definition as registered with one [`Stage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    index: u32,
    stage: u32,
}

impl Kind {
    /// The handle as a number, to pass through another language.
    pub fn to_bits(self) -> u64 {
        u64::from(self.stage) << 32 | u64::from(self.index)
    }

    /// Undoes [`Self::to_bits`]. Any other number gives a handle that every call refuses.
    pub fn from_bits(bits: u64) -> Self {
        Self {
            index: bits as u32,
            stage: (bits >> 32) as u32,
        }
    }
}

/// What to reserve for a kind. Within it, no frame or command allocates; past it, the stage grows.
/// A plain number converts to one.
///
/// ```
/// # use animstage::Capacity;
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// // An army of which a tenth is in view at once.
/// stage.reserve(kind, Capacity::new(10_000).poses(1000))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    instances: usize,
    poses: usize,
    interpolated: usize,
    events: usize,
}

impl Capacity {
    /// Room for `instances`, all of them in view.
    pub fn new(instances: usize) -> Self {
        let events = instances.saturating_mul(4).min(8192 + instances / 16) + 64;
        Self {
            instances,
            poses: instances,
            interpolated: instances.min(256),
            events,
        }
    }

    /// How many have a private pose at once. Hidden and sharing instances hold none; count every
    /// attached one.
    pub fn poses(mut self, poses: usize) -> Self {
        self.poses = poses;
        self
    }

    /// How many are interpolated at once, up to 256 by default. Any more are evaluated instead.
    pub fn interpolated(mut self, instances: usize) -> Self {
        self.interpolated = instances;
        self
    }

    /// How many events one frame brings. The default is four an instance, up to 8,192, and one
    /// more for every 16 instances.
    pub fn events(mut self, events: usize) -> Self {
        self.events = events;
        self
    }

    /// The part of a kind's memory that grows with both its size and its definition's.
    fn bytes(self, definition: &Definition) -> usize {
        let pose = definition.0.rig.buffer_len() * size_of::<Mat3x4>();
        let record = definition.0.graph.record_len() * size_of::<u64>();
        (self.poses.min(self.instances).saturating_mul(pose))
            .saturating_add(self.instances.saturating_mul(record))
    }

    /// Refuses a reservation that cannot be met. `held` bytes of it are there already.
    fn check(self, definition: &Definition, held: usize) -> Result<()> {
        let bytes = self.bytes(definition);
        limits::check(
            "MiB for a kind's instances and poses",
            bytes >> 20,
            limits::RESERVED_MEBIBYTES,
        )?;
        limits::check_available("the instances and their poses", bytes - held)
    }
}

impl From<usize> for Capacity {
    fn from(instances: usize) -> Self {
        Self::new(instances)
    }
}

/// Pose buffers that no instance or snapshot holds. Workers come here only when an instance enters
/// or leaves the view, or when a snapshot holds the buffer that it would write.
#[derive(Debug, Default)]
pub(super) struct BufferPool {
    free: Vec<Buffer>,
    len: usize,
    made: usize,
}

impl BufferPool {
    fn make(&mut self) -> Buffer {
        self.made += 1;
        std::iter::repeat_n(Mat3x4::IDENTITY, self.len).collect()
    }

    fn reserve(&mut self, total: usize) {
        let first = self.free.len();
        self.free.reserve(total.saturating_sub(first));
        while self.made < total {
            let buffer = self.make();
            self.free.push(buffer);
        }
        // Neighbouring instances then get neighbouring buffers.
        self.free[first..].reverse();
    }

    /// A free buffer, and whether it had to be allocated.
    pub(super) fn take(&mut self) -> (Buffer, bool) {
        self.free
            .pop()
            .map_or_else(|| (self.make(), true), |buffer| (buffer, false))
    }

    /// Takes the buffer back if `drawn` was its last holder.
    pub(super) fn release(&mut self, drawn: Drawn) {
        if let Drawn::Private(buffer) = drawn
            && buffer.is_unique()
            && buffer.len() == self.len
        {
            self.free.push(buffer);
        }
    }
}

#[derive(Debug)]
pub(super) struct KindData {
    pub(super) definition: Definition,
    pub(super) schedule: Schedule,
    pub(super) free: Vec<Address>,
    buffers: Mutex<BufferPool>,
    // Boxed so that an instance keeps one pointer, and lending it allocates nothing.
    #[allow(clippy::vec_box)]
    pub(super) histories: Vec<Box<History>>,
    histories_made: usize,
    pub(super) capacity: Capacity,
}

impl KindData {
    fn new(definition: &Definition) -> Self {
        Self {
            definition: definition.clone(),
            schedule: Schedule::new(&definition.0.tiers),
            free: Vec::new(),
            buffers: Mutex::new(BufferPool {
                len: definition.0.rig.buffer_len(),
                ..BufferPool::default()
            }),
            histories: Vec::new(),
            histories_made: 0,
            capacity: Capacity::default(),
        }
    }

    pub(super) fn buffers(&self) -> MutexGuard<'_, BufferPool> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn release_pose(&self, canvas: &mut Canvas) {
        if let drawn @ Drawn::Private(_) = std::mem::take(&mut canvas.picture.drawn) {
            self.buffers().release(drawn);
        }
    }

    /// `copies` is how many buffers one instance can tie up.
    pub(super) fn fill_pools(&mut self, copies: usize) {
        let poses = self.pose_capacity();
        self.buffers().reserve(poses * copies);
        if self
            .schedule
            .plans()
            .iter()
            .any(|plan| plan.tier.interpolated)
        {
            let rows = 2 * self.definition.model().0.layout.sampled_rows();
            let wanted = self
                .capacity
                .interpolated
                .min(poses)
                .max(self.histories_made);
            self.histories.reserve(wanted - self.histories.len());
            let history = || {
                Box::new(History {
                    poses: vec![Row::default(); rows].into(),
                    times: [0; 2],
                    reduced: false,
                })
            };
            self.histories
                .extend(std::iter::repeat_with(history).take(wanted - self.histories_made));
            self.histories_made = wanted;
        }
    }

    pub(super) fn pose_capacity(&self) -> usize {
        self.capacity.poses.min(self.capacity.instances)
    }

    pub(super) fn event_capacity(&self) -> usize {
        self.capacity.events
    }

    pub(super) fn instance_capacity(&self) -> usize {
        self.capacity.instances
    }
}

impl Stage {
    /// Registers `definition`, with memory for `capacity` instances of it.
    pub fn add_kind(
        &mut self,
        definition: &Definition,
        capacity: impl Into<Capacity>,
    ) -> Result<Kind> {
        limits::check("kinds", self.kinds.len() + 1, MOST_KINDS)?;
        let kind = Kind {
            index: self.kinds.len() as u32,
            stage: self.id,
        };
        self.kinds.push(KindData::new(definition));
        self.reserve(kind, capacity)
            .inspect_err(|_| drop(self.kinds.pop()))?;
        Ok(kind)
    }

    /// Raises what is reserved for `kind` to at least `capacity`.
    pub fn reserve(&mut self, kind: Kind, capacity: impl Into<Capacity>) -> Result<()> {
        let (index, wanted) = (self.kind_index(kind)?, capacity.into());
        let all: usize = self.kinds.iter().map(KindData::instance_capacity).sum();
        let data = &mut self.kinds[index];
        let mut missing = wanted.instances.saturating_sub(data.capacity.instances);
        limits::check("instances", all.saturating_add(missing), MOST_INSTANCES)?;
        limits::check("reserved events", wanted.events, 4 * MOST_INSTANCES)?;
        missing = missing.next_multiple_of(LANES);
        let capacity = Capacity {
            instances: data.capacity.instances + missing,
            poses: data.capacity.poses.max(wanted.poses),
            interpolated: data.capacity.interpolated.max(wanted.interpolated),
            events: data.capacity.events.max(wanted.events),
        };
        capacity.check(&data.definition, data.capacity.bytes(&data.definition))?;
        data.capacity = capacity;
        let probes = (PAGE_LEN * PAGE_LEN / data.capacity.instances.max(1)).max(64);
        let mut free = Vec::with_capacity(data.capacity.instances);
        while missing > 0 {
            let len = missing.min(PAGE_LEN);
            free.extend((0..len).map(|slot| Address::new(self.pages.len(), slot)));
            self.pages.push(Page::new(
                index,
                &data.definition.0.graph,
                len,
                probes,
                self.id,
            ));
            missing -= len;
        }
        free.reverse();
        free.append(&mut data.free);
        data.free = free;
        self.size_memory();
        Ok(())
    }

    /// Makes room for one more instance of `kind` than is reserved.
    pub(super) fn grow(&mut self, kind: Kind) -> Result<()> {
        let now = self.kinds[self.kind_index(kind)?].capacity;
        let instances = now.instances + (now.instances / 2).clamp(LANES, 16 * PAGE_LEN);
        self.grew = true;
        // Buffers follow as instances come into view.
        self.reserve(
            kind,
            Capacity::new(instances).poses(now.poses.max(instances.min(256))),
        )
    }

    /// The definition behind `kind`.
    pub fn definition(&self, kind: Kind) -> Result<&Definition> {
        Ok(&self.kinds[self.kind_index(kind)?].definition)
    }

    /// Gives `kind` another tier table, from the next frame on.
    pub fn set_tiers(&mut self, kind: Kind, tiers: &Tiers) -> Result<()> {
        let index = self.kind_index(kind)?;
        self.kinds[index].schedule = Schedule::new(tiers);
        for page in self.pages.iter_mut().filter(|page| page.kind == index) {
            page.sight.end_rest();
        }
        self.size_memory();
        Ok(())
    }

    /// Swaps the definition of `kind` under its running instances, and takes its tier table.
    ///
    /// Parameters, states and progress carry over by name, and so do the host's handles. What has
    /// no match starts from its default. Poses are absent until the next frame.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// match animstage::Definition::load("examples/robot.toml") {
    ///     Ok(saved) => stage.reload(kind, &saved)?,
    ///     Err(mistake) => eprintln!("{mistake}"),
    /// }
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn reload(&mut self, kind: Kind, definition: &Definition) -> Result<()> {
        let index = self.kind_index(kind)?;
        self.kinds[index].capacity.check(definition, 0)?;
        let old = std::mem::replace(&mut self.kinds[index], KindData::new(definition));
        let (old_graph, graph) = (&old.definition.0.graph, &definition.0.graph);
        for page in self.pages.iter_mut().filter(|page| page.kind == index) {
            let mut logic = Logic::new(graph, page.logic.generations.clone());
            for slot in 0..page.canvases.len() {
                if logic.generations[slot].is_multiple_of(2) {
                    continue;
                }
                page.logic
                    .keep_stride(old_graph, slot, &self.timeline, self.frame);
                if let Some(stride) = logic.strides.get_mut(slot) {
                    *stride = page.logic.strides.get(slot).copied().unwrap_or_default();
                    stride.frame = self.frame as u32;
                }
                logic
                    .record_mut(graph, slot)
                    .inherit(&page.logic.record(old_graph, slot), self.timeline.now);
                logic.wake(slot);
                page.canvases[slot] = Canvas {
                    cost: page.canvases[slot].cost,
                    ..Canvas::default()
                };
            }
            page.logic = logic;
            for marks in &mut page.sight.marks {
                (marks.posed, marks.remembers) = (0, 0);
                (marks.shared, marks.unsharing) = (0, 0);
            }
        }
        (self.kinds[index].free, self.kinds[index].capacity) = (old.free, old.capacity);
        self.size_memory();
        Ok(())
    }

    pub(super) fn kind_index(&self, kind: Kind) -> Result<usize> {
        if kind.stage == self.id && (kind.index as usize) < self.kinds.len() {
            return Ok(kind.index as usize);
        }
        Err(Error::bad_handle("the kind belongs to another stage"))
    }

    pub(super) fn kind_handle(&self, index: usize) -> Kind {
        Kind {
            index: index as u32,
            stage: self.id,
        }
    }
}
