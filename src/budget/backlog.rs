//! Keeping a backlog from using up the budget.
//!
//! Listing a pose and putting it off again costs about a tenth as much as making the pose. If every
//! frame listed a backlog of thousands, no time would be left to work the backlog off.

use super::{Band, Schedule};
use crate::instances::BLOCK;
use crate::math::lanes::LANES;
use crate::math::set_bits;

/// An oversized pose takes a whole frame, so all such poses together get one frame in this many.
pub(super) const FRAMES_PER_OVERSIZED: usize = 4;

/// The overdue poses that a frame did not list.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Unlisted {
    pub(crate) count: u32,
    /// How many of these instances keep showing a shared pose.
    pub(crate) shared: u32,
    /// An estimate of what these poses would cost.
    pub(crate) price: f32,
}

impl Schedule {
    /// Leaves in the overdue band as much as the frame may have time for, and puts off the rest.
    /// The next frame starts where this frame stopped, so that every pose gets its turn.
    pub(crate) fn limit_overdue(&mut self) -> Unlisted {
        let (mut unlisted, blocks) = (Unlisted::default(), self.entries.blocks());
        if !self.plan.is_limited || blocks == 0 {
            return unlisted;
        }
        let start = self.next_overdue % (blocks * BLOCK);
        let from_start = u64::MAX << (start % BLOCK);
        let bars_oversized = self.frame < self.oversized_from && self.forecast.load > 0.0;
        let (mut listed, mut barred, mut price) = (0, 0, 0.0);
        for step in 0..=blocks {
            let at = (start / BLOCK + step) % blocks;
            let block = self.entries.block_mut(at);
            let mut left = block.flags.bands[Band::Overdue as usize];
            if step == 0 {
                left &= from_start;
            } else if step == blocks {
                left &= !from_start;
            }
            for lane in set_bits(left) {
                if listed >= LANES && price >= self.plan.overdue_room {
                    break;
                }
                let own = block.columns.average[lane] + block.columns.children[lane];
                if own <= self.plan.oversized {
                    price += own;
                } else if bars_oversized {
                    barred += 1;
                    continue;
                }
                listed += 1;
                left &= !(1 << lane);
                self.next_overdue = at * BLOCK + lane + 1;
            }
            if left != 0 {
                block.flags.bands[Band::Overdue as usize] &= !left;
                unlisted.count += left.count_ones();
                unlisted.shared += block.flags.put_off(left).count_ones();
            }
        }
        unlisted.price = price * (unlisted.count - barred) as f32 / listed.max(1) as f32;
        unlisted
    }
}
