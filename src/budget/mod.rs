//! The budget, what poses cost, and the decision of who is posed on a frame.
//!
//! The *fit* runs once, on a sample, and makes a [`Plan`]. The *selection* applies that plan to
//! every instance in view, in parallel. Workers then check the clock as they go.

mod clock;
mod cost;
mod families;
mod fit;
mod limit;
mod select;
mod throttle;

pub use clock::Clock;
pub(crate) use clock::{Meter, Reading, nanoseconds};
pub(crate) use cost::{Cost, CostModel, Measurement, Spending};
pub(crate) use fit::Plan;
pub use limit::Budget;
pub(crate) use select::{Band, Counts};
pub(crate) use throttle::Throttle;

use crate::instances::{BLOCK, Block, DenseTable, PAGE, Pages, Sizing, Slot};
use crate::math::assign_bits;
use bytemuck::{Pod, Zeroable};

type ScheduleBlock<'a> = Block<&'a mut ScheduleColumns, &'a mut ScheduleFlags>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct ScheduleColumns {
    /// It grows by the instance's rate on every frame, and a pose is due whenever it passes 1.
    credit: [f32; BLOCK],
    /// A [`Throttle`] level.
    throttle: [f32; BLOCK],
    /// The two parts of a [`Cost`].
    pub(crate) average: [f32; BLOCK],
    last: [f32; BLOCK],
    /// The averages of all that are posed with this instance.
    pub(crate) children: [f32; BLOCK],
    /// For a child, the entry that it is posed with on this frame.
    root: [u32; BLOCK],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ScheduleFlags {
    /// Has no pose that it could go on from.
    pub(crate) first: u64,
    /// Was put off when it was last due.
    deferred: u64,
    /// Shows a shared pose.
    pub(crate) shared: u64,
    /// Shows the pose of a held tier.
    settled: u64,
    /// Changed state since its last pose.
    stale: u64,
    /// Was fading on the last frame.
    was_fading: u64,
    pub(crate) has_history: u64,
    /// May have a cost in [`ScheduleColumns::children`].
    had_children: u64,
    /// The others say what this frame decided and did. An entry is in at most one band.
    pub(crate) bands: [u64; Band::COUNT],
    /// Needs a place among the shared poses, or a new one.
    pub(crate) to_share: u64,
    pub(crate) wants_history: u64,
    pub(crate) interpolated: u64,
    /// Its credit passed 1.
    pub(crate) has_turn: u64,
    put_off: u64,
    /// Its throttle level is above the first, and is the last.
    demoted: u64,
    frozen: u64,
}

/// The budget, and where each instance stands with it.
#[derive(Default)]
pub(crate) struct Schedule {
    pub(crate) budget: Budget,
    pub(crate) costs: CostModel,
    pub(crate) plan: Plan,
    /// What the instances spawned since the last frame are taken to cost.
    pub(crate) spawned_cost: f32,
    /// Whether anything was attached on the last frame.
    had_families: bool,
    frames_of_headroom: u32,
    probes: Vec<throttle::Probes>,
    /// The costs of the instances that are out of view.
    resting_costs: Pages<[Cost; PAGE]>,
    /// By entry in view.
    pub(crate) entries: DenseTable<ScheduleColumns, ScheduleFlags>,
}

impl Schedule {
    pub(crate) const PAGE_BYTES: usize = size_of::<[Cost; PAGE]>();

    pub(crate) fn add_page(&mut self, page: usize) {
        if self.resting_costs.get(page).is_none() {
            self.resting_costs.insert(page, [Cost::default(); PAGE]);
        }
    }

    pub(crate) fn remove_page(&mut self, page: usize) {
        self.resting_costs.remove(page);
    }

    pub(crate) fn reserve(&mut self, in_view: usize, sizing: &mut Sizing) {
        self.entries.reserve(in_view, sizing);
        sizing.list(
            &mut self.probes,
            in_view.div_ceil(8).clamp(32, fit::MOST_PROBES),
        );
    }

    /// Gives a new instance a first guess at its cost, from its `joints` and its `layers`.
    pub(crate) fn spawn(&mut self, slot: Slot, joints: usize, layers: usize) {
        let cost = self.costs.first_guess(joints, layers);
        self.resting_costs[slot.page()][slot.lane()] = cost;
        self.spawned_cost += cost.average;
    }

    /// Adds an entry for an instance that has come into view.
    pub(crate) fn push(&mut self, slot: Slot) {
        let (entry, cost) = (self.entries.push(), self.cost(slot, None));
        let (block, lane) = self.entries.entry_mut(entry);
        // Steps of the golden ratio spread any set of slots evenly, so every frame costs the same.
        block.columns.credit[lane] = (slot.0.wrapping_mul(0x9e37_79b9) >> 16) as f32 / 65_536.0;
        block.columns.throttle[lane] = 0.0;
        block.columns.average[lane] = cost.average;
        block.columns.last[lane] = cost.last;
        block.columns.children[lane] = 0.0;
        block.flags.first |= 1 << lane;
    }

    pub(crate) fn swap_remove(&mut self, slot: Slot, entry: usize) {
        self.resting_costs[slot.page()][slot.lane()] = self.cost(slot, Some(entry));
        self.entries.swap_remove(entry);
    }

    /// Says that the pose of `entry` is no longer one to go on from.
    pub(crate) fn restart(&mut self, entry: usize) {
        let (block, lane) = self.entries.entry_mut(entry);
        block.flags.first |= 1 << lane;
        block.flags.has_history &= !(1 << lane);
    }

    pub(crate) fn cost(&self, slot: Slot, entry: Option<usize>) -> Cost {
        let Some(entry) = entry else {
            return self.resting_costs[slot.page()][slot.lane()];
        };
        let (block, lane) = (self.entries.read(entry / BLOCK), entry % BLOCK);
        Cost {
            average: block.columns.average[lane],
            last: block.columns.last[lane],
        }
    }

    /// How far the budget held `entry` back on the last frame, and whether it was put off.
    pub(crate) fn treatment(&self, entry: usize) -> (Throttle, bool) {
        let (block, lane) = (self.entries.read(entry / BLOCK), entry % BLOCK);
        (
            Throttle::of(block.columns.throttle[lane]),
            block.flags.put_off >> lane & 1 == 1,
        )
    }

    /// Whether `entry` is in the required band on this frame.
    pub(crate) fn is_required(&self, entry: usize) -> bool {
        self.entries.read(entry / BLOCK).flags.bands[Band::Required as usize] >> (entry % BLOCK) & 1
            == 1
    }

    /// Records that `entry` got a private pose, which is `settled` if its tier is held.
    #[inline]
    pub(crate) fn finish(&mut self, entry: usize, settled: bool, measurement: Measurement) {
        let (block, lane) = self.entries.entry_mut(entry);
        let (columns, flags, bit) = (block.columns, block.flags, 1 << lane);
        let before = Cost {
            average: columns.average[lane],
            last: columns.last[lane],
        };
        let cost = self.costs.revise(before, measurement, self.plan.oversized);
        columns.average[lane] = cost.average;
        columns.last[lane] = cost.last;
        for word in [
            &mut flags.first,
            &mut flags.deferred,
            &mut flags.shared,
            &mut flags.stale,
        ] {
            *word &= !bit;
        }
        assign_bits(&mut flags.settled, bit, settled);
    }

    /// Records that `entry` was due and did not fit. Returns whether it has a shared pose to go on with.
    pub(crate) fn put_off(&mut self, entry: usize) -> bool {
        let (block, lane) = self.entries.entry_mut(entry);
        block.flags.put_off |= 1 << lane;
        block.flags.deferred |= 1 << lane & !block.flags.shared;
        block.flags.shared >> lane & 1 == 1
    }
}

impl ScheduleFlags {
    /// Records that the entries in [`Self::to_share`] now show shared poses.
    pub(crate) fn finish_sharing(&mut self) {
        self.shared |= self.to_share;
        self.first &= !self.to_share;
        self.has_history &= !self.to_share;
    }

    /// The number of the band that `lane` is in.
    #[inline(always)]
    pub(crate) fn band(&self, lane: usize) -> usize {
        let [_, overdue, greater, lesser, attached] = self.bands;
        let bit = |word: u64| (word >> lane & 1) as usize;
        bit(overdue | lesser) + 2 * bit(greater | lesser) + 4 * bit(attached)
    }

    /// The entries that are in any band.
    #[inline(always)]
    pub(crate) fn due(&self) -> u64 {
        self.bands.iter().fold(0, |all, band| all | band)
    }
}
