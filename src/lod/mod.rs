//! Level of detail: which row of its tier table each instance in view gets, and what that asks for.

mod demand;
mod moment;
mod sharing;
mod tables;
mod treatment;

pub(crate) use demand::Demand;
pub(crate) use moment::Moment;
pub(crate) use treatment::Treatment;

use crate::definition::tiers::MOST_TIERS;
use crate::definition::{Definition, Tiers};
use crate::instances::{BLOCK, Block, DenseTable, Sizing, prefetch_entries};
use crate::logic::Activity;
use crate::math::{Backend, assign_bits};
use crate::visibility::InView;
use bytemuck::{Pod, Zeroable};
use sharing::Sharing;
use tables::Tables;

pub(crate) type LodBlock<'a> = Block<&'a LodColumns, &'a LodFlags>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct LodColumns {
    /// The number of the tier table.
    table: [u32; BLOCK],
    pub(crate) kind: [u32; BLOCK],
    /// The row that the table chose on the last frame, before a fade lifted it.
    tier: [f32; BLOCK],
}

/// The flags from `fading` to `retargeted` are the instance's [`Activity`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LodFlags {
    pub(crate) fading: u64,
    pub(crate) layered: u64,
    pub(crate) overridden: u64,
    pub(crate) complex: u64,
    /// The selection clears the flags from here to `reshaped` once it has seen them.
    pub(crate) altered: u64,
    pub(crate) redirected: u64,
    pub(crate) restarted: u64,
    pub(crate) retargeted: u64,
    /// The instance's activity changed in a way that may change its treatment.
    pub(crate) reshaped: u64,
    /// The definition has shared poses.
    pub(crate) can_share: u64,
    /// The definition has constraints or driven joints, which a shared pose leaves out.
    pub(crate) has_constraints: u64,
    /// The treatment that the instances had on the last frame.
    pub(crate) treatment: Treatment,
}

impl LodBlock<'_> {
    /// The lane's group of tasks: twice the number of its kind, plus one if it leaves its minor
    /// joints at rest.
    #[inline(always)]
    pub(crate) fn group(&self, lane: usize) -> usize {
        self.columns.kind[lane] as usize * 2 + (self.flags.treatment.reduced >> lane & 1) as usize
    }
}

/// What one kind brings to the level of detail.
#[derive(Clone, Copy, Default)]
struct KindDetail {
    table: u32,
    /// How many instances keep private poses, if the definition has shared poses.
    keep_private: Option<usize>,
    has_constraints: bool,
}

#[derive(Default)]
pub(crate) struct Lod {
    tables: Tables,
    kinds: Vec<KindDetail>,
    /// Live instances, by the number of rows in their table.
    pub(crate) registered: [u32; MOST_TIERS + 1],
    sharing: Sharing,
    /// The columns and flags of each entry in view.
    pub(crate) entries: DenseTable<LodColumns, LodFlags>,
}

impl Lod {
    /// Adds a kind that already has `live` instances.
    pub(crate) fn add_kind(
        &mut self,
        kind: usize,
        definition: &Definition,
        tiers: &Tiers,
        live: usize,
    ) {
        let keep_private = definition
            .0
            .shared
            .as_ref()
            .map(|shared| shared.keep_private);
        keep_private.inspect(|count| self.sharing.add(*count));
        self.kinds
            .resize(self.kinds.len().max(kind + 1), KindDetail::default());
        self.kinds[kind] = KindDetail {
            table: self.tables.add(tiers),
            keep_private,
            has_constraints: !definition.0.graph.constraints.is_empty() || definition.0.is_driven,
        };
        self.registered[self.tier_count(kind)] += live as u32;
    }

    pub(crate) fn remove_kind(&mut self, kind: usize, live: usize) {
        self.registered[self.tier_count(kind)] -= live as u32;
        self.tables.remove(self.kinds[kind].table);
        self.kinds[kind]
            .keep_private
            .inspect(|count| self.sharing.remove(*count));
    }

    pub(crate) fn reserve(&mut self, kinds: usize, in_view: usize, sizing: &mut Sizing) {
        self.kinds.truncate(kinds);
        sizing.list(&mut self.kinds, kinds);
        self.entries.reserve(in_view, sizing);
        self.sharing.reserve(in_view, sizing);
    }

    /// Prefetches the columns that [`Self::demand`] reads for the `entries` of `block`.
    #[inline(always)]
    pub(crate) fn prefetch(&self, block: &LodBlock, entries: u64) {
        prefetch_entries(&block.columns.tier, entries);
        if self.tables.only().is_none() {
            prefetch_entries(&block.columns.table, entries);
        }
    }

    /// The rows in the table of `kind`, which is also its tier out of view.
    pub(crate) fn tier_count(&self, kind: usize) -> usize {
        self.tables.rows(self.kinds[kind].table).len()
    }

    pub(crate) fn tiers(&self, kind: usize) -> &Tiers {
        self.tables.get(self.kinds[kind].table)
    }

    pub(crate) fn spawn(&mut self, kind: usize) {
        self.registered[self.tier_count(kind)] += 1;
    }

    pub(crate) fn despawn(&mut self, kind: usize) {
        self.registered[self.tier_count(kind)] -= 1;
    }

    /// Adds an entry for an instance that has come into view.
    pub(crate) fn push(&mut self, kind: usize, activity: Activity) {
        let entry = self.entries.push();
        let (block, lane) = self.entries.entry_mut(entry);
        // Hysteresis applies only to instances that were in view on the last frame.
        block.columns.tier[lane] = f32::MAX;
        self.set_kind(entry, kind);
        self.set_activity(entry, activity);
    }

    /// Updates `entry` after its kind or the kind's tier table has changed.
    pub(crate) fn set_kind(&mut self, entry: usize, kind: usize) {
        let (block, lane) = self.entries.entry_mut(entry);
        block.columns.table[lane] = self.kinds[kind].table;
        block.columns.kind[lane] = kind as u32;
        assign_bits(
            &mut block.flags.can_share,
            1 << lane,
            self.kinds[kind].keep_private.is_some(),
        );
        assign_bits(
            &mut block.flags.has_constraints,
            1 << lane,
            self.kinds[kind].has_constraints,
        );
    }

    #[inline]
    pub(crate) fn set_activity(&mut self, entry: usize, activity: Activity) {
        let (block, lane) = self.entries.entry_mut(entry);
        let (flags, bit) = (block.flags, 1 << lane);
        let before = [flags.fading, flags.layered, flags.overridden].map(|word| word & bit != 0);
        let reshaped = activity.restarted
            || before != [activity.fading, activity.layered, activity.overridden];
        assign_bits(&mut flags.fading, bit, activity.fading);
        assign_bits(&mut flags.layered, bit, activity.layered);
        assign_bits(&mut flags.overridden, bit, activity.overridden);
        assign_bits(&mut flags.complex, bit, activity.complex);
        // These flags accumulate, since several steps may pass before a frame reads and clears
        // them.
        flags.reshaped |= u64::from(reshaped) << lane;
        flags.altered |= u64::from(activity.altered) << lane;
        flags.redirected |= u64::from(activity.redirected) << lane;
        flags.restarted |= u64::from(activity.restarted) << lane;
        flags.retargeted |= u64::from(activity.retargeted) << lane;
    }

    /// The tier of `entry` on the last frame. A child has the tier of its `root`, clamped to the
    /// last row of its own table.
    pub(crate) fn tier(&self, entry: usize, root: usize) -> usize {
        let table = self.entries.read(entry / BLOCK).columns.table[entry % BLOCK];
        let (block, lane) = (self.entries.read(root / BLOCK), root % BLOCK);
        let lifted = (block.flags.treatment.lifted >> lane & 1) as usize;
        (block.columns.tier[lane] as usize - lifted).min(self.tables.rows(table).len() - 1)
    }

    /// Updates the threshold above which an instance is too significant to share a pose.
    pub(crate) fn update_sharing(&mut self, backend: Backend, in_view: &mut InView) {
        let can_share = |block| self.entries.block_mut(block).flags.can_share != 0;
        if self.sharing.is_in_use() && (0..in_view.blocks()).any(can_share) {
            self.sharing.update(backend, in_view);
        }
    }
}
