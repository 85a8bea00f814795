//! A parent and all that is attached to it are priced together and posed together.

use super::{Band, Counts, Schedule};
use crate::instances::{BLOCK, Instances};
use crate::lod::Lod;
use crate::math::set_bits;
use crate::visibility::{InView, Visibility};

impl Schedule {
    /// The entry that a `child` is posed with on this frame.
    pub(crate) fn root(&self, child: usize) -> usize {
        self.entries.read(child / BLOCK).columns.root[child % BLOCK] as usize
    }

    /// Adds each child's cost and motion to its root, and makes the root due if the
    /// child has no pose or has stopped being still. Returns the counts of the children.
    pub(crate) fn price_families(
        &mut self,
        instances: &Instances,
        visibility: &Visibility,
        lod: &Lod,
    ) -> Counts {
        let (in_view, mut counts) = (&visibility.in_view, Counts::default());
        if !std::mem::replace(&mut self.had_families, instances.has_attachments())
            && !self.had_families
        {
            return counts;
        }
        for at in 0..in_view.blocks() {
            let (flags, block) = (*in_view.read(at).flags, self.entries.block_mut(at));
            for lane in set_bits(flags.parent | block.flags.had_children) {
                block.columns.children[lane] = 0.0;
                block.columns.children_speed[lane] = 0.0;
            }
            block.flags.moving_children = 0;
            block.flags.had_children = flags.parent;
        }
        for child in children(in_view) {
            let root = visibility.root(instances, child);
            let (block, lane) = self.entries.entry_mut(child);
            block.columns.root[lane] = root as u32;
            let (cost, speed) = (block.columns.average[lane], block.columns.speed[lane]);
            let is_first = block.flags.first >> lane & 1 == 1;
            let is_moving = !block.flags.still >> lane & 1;
            let (block, lane) = self.entries.entry_mut(root);
            block.columns.children[lane] += cost;
            block.columns.children_speed[lane] = block.columns.children_speed[lane].max(speed);
            block.flags.moving_children |= is_moving << lane;
            if block.flags.skipped >> lane & is_moving == 1 {
                block.flags.skipped &= !(1 << lane);
                block.flags.bands[Band::Greater as usize] |= 1 << lane;
            }
            if is_first {
                block
                    .flags
                    .bands
                    .iter_mut()
                    .for_each(|band| *band &= !(1 << lane));
                block.flags.bands[Band::Required as usize] |= 1 << lane;
            }
            counts.by_tier[lod.tier(child, root)] += 1;
            counts.demoted += (block.flags.demoted >> lane & 1) as u32;
            counts.frozen += (block.flags.frozen >> lane & 1) as u32;
        }
        counts
    }

    /// Makes each child due if its root is due, and skipped if its root is skipped. Returns how
    /// many children have a root that is already put off.
    pub(crate) fn mark_children_due(&mut self, in_view: &InView) -> u32 {
        if !self.had_families {
            return 0;
        }
        let mut put_off = 0;
        for child in children(in_view) {
            let (root, lane) = self.entries.entry_mut(self.root(child));
            let [is_due, is_skipped, is_put_off] =
                [root.flags.due(), root.flags.skipped, root.flags.put_off]
                    .map(|word| word >> lane & 1);
            let (block, lane) = self.entries.entry_mut(child);
            block.flags.bands[Band::Attached as usize] |= is_due << lane;
            block.flags.skipped |= is_skipped << lane;
            put_off += is_put_off as u32;
        }
        put_off
    }
}

/// The entries that are posed with a parent.
fn children(in_view: &InView) -> impl Iterator<Item = usize> {
    let of_block = |at| set_bits(in_view.read(at).flags.child).map(move |lane| at * BLOCK + lane);
    (0..in_view.blocks()).flat_map(of_block)
}
