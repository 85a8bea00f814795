//! How much memory a host reserves, and how lists follow that.

/// The memory to reserve for a kind. Within this capacity, no frame or command allocates; past it,
/// the stage grows. A plain number of instances converts to a capacity.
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
    pub(crate) instances: usize,
    pub(crate) poses: usize,
    pub(crate) interpolated: usize,
    pub(crate) events: usize,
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

    /// Sets how many instances have a private pose at once. Hidden instances and instances with a
    /// shared pose need none, but count every attached instance.
    pub fn poses(mut self, poses: usize) -> Self {
        self.poses = poses;
        self
    }

    /// Sets how many instances are interpolated at once, which is up to 256 by default. Instances
    /// past that number are evaluated instead.
    pub fn interpolated(mut self, instances: usize) -> Self {
        self.interpolated = instances;
        self
    }

    /// Sets how many events one frame may bring. The default is four for each instance, up to
    /// 8,192, and one more for every 16 instances.
    pub fn events(mut self, events: usize) -> Self {
        self.events = events;
        self
    }

    /// A capacity with the larger value of each field.
    pub(crate) fn at_least(self, other: Self) -> Self {
        Self {
            instances: self.instances.max(other.instances),
            poses: self.poses.max(other.poses),
            interpolated: self.interpolated.max(other.interpolated),
            events: self.events.max(other.events),
        }
    }

    /// The capacity that `live` instances need. The number of slots stays, since an instance never
    /// moves.
    pub(crate) fn for_only(self, live: usize) -> Self {
        let events = (self.events as u64 * live as u64).div_ceil(self.instances.max(1) as u64);
        Self {
            poses: self.poses.min(live),
            events: self.events.min(Self::new(live).events.max(events as usize)),
            ..self
        }
    }

    /// How many private poses there can be at once.
    pub(crate) fn private_poses(self) -> usize {
        self.poses.min(self.instances)
    }
}

impl From<usize> for Capacity {
    fn from(instances: usize) -> Self {
        Self::new(instances)
    }
}

/// How to size the lists that serve all kinds. A failed allocation aborts the process, so the same
/// code first runs to estimate, and then to allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sizing {
    /// Changes nothing, and adds up the bytes that [`Self::Amortized`] would allocate.
    Estimate(usize),
    /// Grows and shrinks in large steps, so that many calls take linear time.
    Amortized,
    Exact,
}

impl Sizing {
    /// The bytes estimated so far.
    pub(crate) fn estimate(self) -> usize {
        match self {
            Self::Estimate(bytes) => bytes,
            _ => 0,
        }
    }

    /// The new capacity for storage that has room for `held` items and needs room for `needed`, or
    /// `None` if it should stay as it is. `item_bytes` is the size of one item.
    pub(crate) fn resize(
        &mut self,
        held: usize,
        needed: usize,
        item_bytes: usize,
    ) -> Option<usize> {
        let grown = needed.max(held + held / 2);
        match self {
            Self::Estimate(bytes) => {
                *bytes = bytes
                    .saturating_add(grown.saturating_mul(item_bytes) * usize::from(needed > held));
                None
            }
            Self::Amortized if needed > held => Some(grown),
            Self::Amortized => (held > 4 * needed).then_some(needed),
            Self::Exact => (held != needed).then_some(needed),
        }
    }

    /// Gives `list` room for `needed` items.
    pub(crate) fn list<T>(&mut self, list: &mut Vec<T>, needed: usize) {
        if let Some(capacity) = self.resize(list.capacity(), needed, size_of::<T>()) {
            list.reserve_exact(capacity.saturating_sub(list.len()));
            list.shrink_to(capacity);
        }
    }

    /// As [`Self::list`], but asks for huge pages, since frames read the list at scattered places.
    pub(crate) fn column<T>(&mut self, list: &mut Vec<T>, needed: usize) {
        let before = list.capacity();
        self.list(list, needed);
        if list.capacity() != before {
            crate::math::prefer_huge_pages(list);
        }
    }
}
