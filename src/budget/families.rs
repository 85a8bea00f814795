//! A parent and all that is attached to it are priced together and posed together.

use super::{Band, Counts, Schedule, Throttle};
use crate::instances::{BLOCK, Instances};
use crate::lod::Lod;
use crate::math::set_bits;
use crate::visibility::Visibility;

impl Schedule {
    /// The entry that a `child` is posed with on this frame.
    pub(crate) fn root(&self, child: usize) -> usize {
        self.entries.read(child / BLOCK).columns.root[child % BLOCK] as usize
    }

    /// Adds each child's cost to the price of its root, and makes the child due if the root is.
    /// Returns the counts of the children.
    pub(crate) fn join_families(
        &mut self,
        instances: &Instances,
        visibility: &Visibility,
        lod: &Lod,
    ) -> Counts {
        let (in_view, mut counts, mut has_children) =
            (&visibility.in_view, Counts::default(), false);
        if !std::mem::replace(&mut self.had_families, instances.has_attachments())
            && !self.had_families
        {
            return counts;
        }
        for at in 0..in_view.blocks() {
            let (flags, block) = (*in_view.read(at).flags, self.entries.block_mut(at));
            set_bits(flags.parent | block.flags.had_children)
                .for_each(|lane| block.columns.children[lane] = 0.0);
            block.flags.had_children = flags.parent;
            has_children |= flags.child != 0;
        }
        if !has_children {
            return counts;
        }
        let children = (0..in_view.blocks()).flat_map(|at| {
            set_bits(in_view.read(at).flags.child).map(move |lane| at * BLOCK + lane)
        });
        for child in children.clone() {
            let root = visibility.root(instances, child);
            let (block, lane) = self.entries.entry_mut(child);
            block.columns.root[lane] = root as u32;
            let (cost, is_first) = (
                block.columns.average[lane],
                block.flags.first >> lane & 1 == 1,
            );
            let (block, lane) = self.entries.entry_mut(root);
            block.columns.children[lane] += cost;
            if is_first {
                block
                    .flags
                    .bands
                    .iter_mut()
                    .for_each(|band| *band &= !(1 << lane));
                block.flags.bands[Band::Required as usize] |= 1 << lane;
            }
            let throttle = Throttle::of(block.columns.throttle[lane]);
            counts.by_tier[lod.tier(child, root)] += 1;
            counts.demoted += u32::from(throttle != Throttle::None);
            counts.frozen += u32::from(throttle == Throttle::Frozen);
        }
        for child in children {
            let root = self.root(child);
            let is_due = self.entries.block_mut(root / BLOCK).flags.due() >> (root % BLOCK) & 1;
            self.entries.block_mut(child / BLOCK).flags.bands[Band::Attached as usize] |=
                is_due << (child % BLOCK);
        }
        counts
    }
}
