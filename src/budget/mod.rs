//! The budget, what poses cost, and the decision of who is posed on a frame.
//!
//! The *fit* makes a [`Plan`]. The *selection* applies that plan to every instance in view, in
//! parallel, and leaves a [`Forecast`] for the next fit. Workers then check the clock as they go.

mod backlog;
mod clock;
mod cost;
mod credit;
mod families;
mod fit;
mod limit;
mod margin;
mod rate;
mod select;
mod times;

pub(crate) use backlog::Unlisted;
pub use clock::Clock;
pub(crate) use clock::{Meter, Reading};
pub(crate) use cost::{Cost, CostModel, Measurement, Spending};
pub(crate) use fit::{Forecast, Plan};
pub use limit::Budget;
pub(crate) use select::{Band, Counts};
pub(crate) use times::{Times, nanoseconds};

use crate::graph::JointMotion;
use crate::instances::{BLOCK, Block, DenseTable, PAGE, Pages, Sizing, Slot};
use crate::math::{assign_bits, prefetch, set_bits};
use bytemuck::{Pod, Zeroable};

type ScheduleBlock<'a> = Block<&'a mut ScheduleColumns, &'a mut ScheduleFlags>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct ScheduleColumns {
    /// How near the instance's next turn is, from 0 to 1.
    credit: [f32; BLOCK],
    /// The instance's rate, in poses per frame.
    rate: [f32; BLOCK],
    /// The speed of the instance's joints, as of its last pose or a later change.
    speed: [f32; BLOCK],
    /// This column and the next are the two fields of a [`Cost`].
    pub(crate) average: [f32; BLOCK],
    last: [f32; BLOCK],
    /// The summed average costs of the children that are posed with this instance.
    pub(crate) children: [f32; BLOCK],
    /// The highest joint speed among those children.
    children_speed: [f32; BLOCK],
    /// For a child, the entry that it is posed with on this frame.
    root: [u32; BLOCK],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ScheduleFlags {
    /// The instance has no pose that its next pose could continue from.
    pub(crate) first: u64,
    /// The instance was put off when it was last due.
    deferred: u64,
    /// The instance shows a shared pose.
    pub(crate) shared: u64,
    /// The instance shows the pose of a held tier.
    settled: u64,
    /// The instance has changed state since its last pose.
    stale: u64,
    /// The instance was fading on the last frame.
    was_fading: u64,
    pub(crate) has_history: u64,
    /// The instance's private pose stays right until something changes the instance.
    still: u64,
    /// The instance's next pose must report how fast its joints move, and whether it is still.
    pub(crate) needs_motion: u64,
    /// The instance has had the first phase of this frame, and waits for the second.
    pub(crate) unfinished: u64,
    /// The instance may have a cost in [`ScheduleColumns::children`].
    had_children: u64,
    /// A child that is posed with the instance is not still.
    moving_children: u64,
    /// This flag and all below it say what this frame decided and did. An entry is in at most one
    /// band.
    pub(crate) bands: [u64; Band::COUNT],
    /// The instance must be pointed at a shared pose, or at a different shared pose.
    pub(crate) to_share: u64,
    pub(crate) wants_history: u64,
    pub(crate) interpolated: u64,
    /// The instance's credit passed 1.
    pub(crate) has_turn: u64,
    put_off: u64,
    /// The instance is not posed, because it and all of its children are still.
    pub(crate) skipped: u64,
    /// The instance was still until this frame.
    pub(crate) woken: u64,
    /// The instance gets less than its tier asks for.
    demoted: u64,
    /// The instance is demoted to less than a quarter rate, or to a shared pose.
    frozen: u64,
    demoted_to_sharing: u64,
}

/// How the last frame treated one instance.
pub(crate) struct Allowance {
    /// The instance's rate, in poses per frame.
    pub(crate) rate: f32,
    pub(crate) is_still: bool,
    pub(crate) is_demoted: bool,
    /// This field and the next say how far the instance is demoted.
    pub(crate) is_below_half_rate: bool,
    pub(crate) is_frozen: bool,
    pub(crate) was_put_off: bool,
}

/// The budget, and where each instance stands with it.
#[derive(Default)]
pub(crate) struct Schedule {
    pub(crate) budget: Budget,
    pub(crate) costs: CostModel,
    pub(crate) plan: Plan,
    pub(crate) forecast: Forecast,
    /// Whether the host has injected a clock, on which CPU time and wall time are the same.
    pub(crate) has_injected_clock: bool,
    /// The estimated cost of the instances that were spawned since the last frame.
    pub(crate) spawned_cost: f32,
    /// Whether anything was attached on the last frame.
    had_families: bool,
    /// For how many frames the load has been outside the fit's dead band.
    frames_off: u32,
    /// The entry at which listing overdue poses resumes, if the last frame could not list them all.
    next_overdue: usize,
    /// How many frames have run under a limit.
    frame: usize,
    /// The value of `frame` when the fit last took probes.
    probed_on: usize,
    /// The first frame on which an oversized pose may be made again.
    oversized_from: usize,
    probes: Vec<rate::Probes>,
    /// The costs of the instances that are out of view.
    resting_costs: Pages<[Cost; PAGE]>,
    /// The columns and flags of each entry in view.
    pub(crate) entries: DenseTable<ScheduleColumns, ScheduleFlags>,
}

impl Schedule {
    pub(crate) const PAGE_BYTES: usize = size_of::<[Cost; PAGE]>();

    /// The budget's limits.
    pub(crate) fn limits(&self) -> Times {
        let limits = self.budget.times();
        match self.has_injected_clock {
            true => Times {
                cpu: limits.as_cpu(1.0),
                wall: f32::INFINITY,
            },
            false => limits,
        }
    }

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
        block.columns.rate[lane] = 0.0;
        block.columns.speed[lane] = rate::SPEED_AFTER_CHANGE;
        block.columns.children_speed[lane] = 0.0;
        block.columns.average[lane] = cost.average;
        block.columns.last[lane] = cost.last;
        block.columns.children[lane] = 0.0;
        block.flags.first |= 1 << lane;
    }

    pub(crate) fn swap_remove(&mut self, slot: Slot, entry: usize) {
        self.resting_costs[slot.page()][slot.lane()] = self.cost(slot, Some(entry));
        self.entries.swap_remove(entry);
    }

    /// Makes the next pose of `entry` a first pose, which does not continue from its present pose.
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

    pub(crate) fn allowance(&self, entry: usize) -> Allowance {
        let (block, lane) = (self.entries.read(entry / BLOCK), entry % BLOCK);
        let (flags, rate) = (&block.flags, block.columns.rate[lane]);
        let has = |word: u64| word >> lane & 1 == 1;
        let is_still = has(flags.skipped);
        Allowance {
            rate: if is_still || has(flags.shared) {
                0.0
            } else {
                rate
            },
            is_still,
            is_demoted: has(flags.demoted),
            is_below_half_rate: rate < rate::HALF_RATE,
            is_frozen: has(flags.frozen),
            was_put_off: has(flags.put_off),
        }
    }

    #[inline]
    pub(crate) fn is_demoted(&mut self, entry: usize) -> bool {
        let (block, lane) = self.entries.entry_mut(entry);
        block.flags.demoted >> lane & 1 == 1
    }

    /// Prefetches what [`Self::finish`] and [`Self::set_motion`] write.
    #[inline]
    pub(crate) fn prefetch_results(&mut self, entry: usize) {
        let (Block { columns, .. }, lane) = self.entries.entry_mut(entry);
        for column in [&columns.average, &columns.last, &columns.speed] {
            prefetch(&raw const column[lane]);
        }
    }

    /// Records how fast the joints of `entry` move, and whether its pose is still.
    #[inline]
    pub(crate) fn set_motion(&mut self, entry: usize, motion: JointMotion) {
        let (block, lane) = self.entries.entry_mut(entry);
        block.columns.speed[lane] = motion.speed;
        block.flags.needs_motion &= !(1 << lane);
        assign_bits(&mut block.flags.still, 1 << lane, motion.is_still);
    }

    /// Records whether `entry` waits for the second phase of the frame.
    #[inline]
    pub(crate) fn set_unfinished(&mut self, entry: usize, is_unfinished: bool) {
        let (block, lane) = self.entries.entry_mut(entry);
        assign_bits(&mut block.flags.unfinished, 1 << lane, is_unfinished);
    }

    /// The entries that were in any band on the last frame.
    pub(crate) fn due_entries(&self) -> impl Iterator<Item = usize> {
        (0..self.entries.blocks()).flat_map(|at| {
            set_bits(self.entries.read(at).flags.due()).map(move |lane| at * BLOCK + lane)
        })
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
        if before.average.min(cost.last) > self.plan.oversized {
            self.oversized_from = self.frame + backlog::FRAMES_PER_OVERSIZED;
        }
        if flags.first & bit != 0 {
            self.forecast.newcomers += cost.average;
        }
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

    /// Records that `entry` was due and did not fit. Returns whether it has a shared pose to keep
    /// showing.
    pub(crate) fn put_off(&mut self, entry: usize) -> bool {
        let (block, lane) = self.entries.entry_mut(entry);
        block.flags.put_off(1 << lane) != 0
    }
}

impl ScheduleFlags {
    /// Records that `entries` were due and did not fit. Returns the entries among them that have a
    /// shared pose.
    #[inline]
    fn put_off(&mut self, entries: u64) -> u64 {
        self.put_off |= entries;
        self.deferred |= entries & !self.shared;
        entries & self.shared
    }

    /// Records that the entries in [`Self::to_share`] now show shared poses.
    pub(crate) fn finish_sharing(&mut self) {
        self.shared |= self.to_share;
        self.first &= !self.to_share;
        self.has_history &= !self.to_share;
        self.still &= !self.shared;
    }

    /// The entries that are still, and whose children are all still too.
    #[inline(always)]
    fn still_families(&self) -> u64 {
        self.still & !self.moving_children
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
