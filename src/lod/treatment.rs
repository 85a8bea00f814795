//! How the tiers treat the entries of one block, as masks.

use crate::definition::Tier;
use crate::definition::tiers::{MOST_TIERS, Rate};
use crate::graph::Detail;
use bytemuck::{Pod, Zeroable};

/// What the tiers say of a block, with a bit for each entry. An exempt instance or a child is posed
/// at full quality, whatever its tier.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Treatment {
    /// A fade moved the instance up one row of its table.
    pub(super) lifted: u64,
    /// The number of the row that runs, with one word for each of its three bits. `rows` holds the
    /// number of rows in the table in the same way.
    pub(super) row: [u64; 3],
    pub(super) rows: [u64; 3],
    pub(crate) held: u64,
    pub(crate) interpolated: u64,
    pub(crate) reduced: u64,
    /// The instance is allowed a shared pose, whatever its tier asks for.
    pub(crate) may_share: u64,
    /// The instance's tier asks for a shared pose, and a shared pose would show all that it plays.
    pub(crate) wants_shared: u64,
    /// The instance is well below the sharing threshold.
    pub(crate) may_rest: u64,
    pub(crate) without_layers: u64,
    without_blends: u64,
    pub(super) without_ik: u64,
}

impl Treatment {
    /// The detail that a pose of `lane` keeps.
    #[inline(always)]
    pub(crate) fn detail(&self, lane: usize) -> Detail {
        let has = |word: u64| word >> lane & 1 == 1;
        Detail {
            layers: !has(self.without_layers),
            blends: !has(self.without_blends),
            ik: !has(self.without_ik),
            settled: has(self.held),
        }
    }

    /// The entries whose detail under this treatment differs from their detail under `other`.
    #[inline(always)]
    pub(crate) fn differs_in_detail(&self, other: &Self) -> u64 {
        self.held ^ other.held
            | self.reduced ^ other.reduced
            | self.without_layers ^ other.without_layers
            | self.without_blends ^ other.without_blends
            | self.without_ik ^ other.without_ik
    }

    /// Counts the `entries` that are not `children` by their tier, and all `entries` by the number
    /// of rows in their table.
    #[inline(always)]
    pub(crate) fn count(
        &self,
        entries: u64,
        children: u64,
        by_tier: &mut [u32; MOST_TIERS + 1],
        by_tier_count: &mut [u32; MOST_TIERS + 1],
    ) {
        for (bits, mut left, counts) in [
            (self.row, entries & !children, by_tier),
            (self.rows, entries, by_tier_count),
        ] {
            while left != 0 {
                let (mut value, mut alike) = (0, left);
                for (at, word) in bits.into_iter().enumerate() {
                    let is_set = word >> left.trailing_zeros() & 1;
                    value |= (is_set as usize) << at;
                    alike &= word ^ is_set.wrapping_sub(1);
                }
                counts[value] += alike.count_ones();
                left &= !alike;
            }
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, tier: &Tier, members: u64) {
        let only_if = |condition: bool| members * u64::from(condition);
        self.held |= only_if(tier.rate == Rate::Held);
        self.interpolated |= only_if(tier.interpolated && tier.rate != Rate::Held);
        self.reduced |= only_if(tier.reduced_joints);
        self.wants_shared |= only_if(tier.shared);
        self.without_layers |= only_if(!tier.detail.layers);
        self.without_blends |= only_if(!tier.detail.blends);
        self.without_ik |= only_if(!tier.detail.ik);
    }
}
