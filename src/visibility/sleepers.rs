//! The spatial index of instances that stand still out of view: an R-tree over their spheres.
//!
//! It needs no cell size, so it suits worlds of any scale. It never allocates: when its nodes run
//! out it refuses an instance, which then stays awake.

use super::View;
use crate::instances::{Sizing, Slot};
use arrayvec::ArrayVec;
use glam::{Vec3, Vec4};

const FANOUT: usize = 24;

/// A leaf with fewer members than this is not worth its node.
const SMALLEST_LEAF: usize = FANOUT / 3;

const NO_NODE: u32 = u32::MAX;

/// Where the tree finds its members' spheres, and records their leaves.
pub(super) trait Members {
    /// The centre, and the radius in `w`.
    fn sphere(&self, slot: Slot) -> Vec4;
    fn set_leaf(&mut self, slot: Slot, leaf: u32);
}

#[derive(Clone, Copy, Debug)]
struct Aabb {
    low: Vec3,
    high: Vec3,
}

impl Aabb {
    const EMPTY: Self = Self {
        low: Vec3::MAX,
        high: Vec3::MIN,
    };

    fn of_sphere(sphere: Vec4) -> Self {
        Self {
            low: sphere.truncate() - sphere.w,
            high: sphere.truncate() + sphere.w,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    fn center(self) -> Vec3 {
        self.low.midpoint(self.high)
    }

    /// The sum of the box's extents. Unlike the volume, this measures the size of a flat crowd too.
    fn girth(self) -> f32 {
        (self.high - self.low).element_sum()
    }
}

struct Node {
    /// The parent node. In a free node, this links to the next free node.
    parent: u32,
    is_leaf: bool,
    /// The slots of a leaf, or the child nodes of any other node.
    entries: ArrayVec<u32, FANOUT>,
}

pub(super) struct Sleepers {
    nodes: Vec<Node>,
    /// Each node's bounds, which may be looser than they need be.
    bounds: Vec<Aabb>,
    root: u32,
    first_free: u32,
    in_use: usize,
}

impl Default for Sleepers {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            bounds: Vec::new(),
            root: NO_NODE,
            first_free: NO_NODE,
            in_use: 0,
        }
    }
}

impl Sleepers {
    /// Makes room for `instances`. If the tree must shrink below its present number of nodes, it is
    /// emptied, and `evicted` is called with each member.
    pub(super) fn reserve(
        &mut self,
        instances: usize,
        sizing: &mut Sizing,
        evicted: impl FnMut(Slot),
    ) {
        // A split leaves twelve in a leaf, and most leaves then fill further.
        let needed = instances / 10 + 8;
        let new_capacity = sizing.resize(self.nodes.capacity(), needed, 0);
        if new_capacity.is_some_and(|capacity| capacity < self.nodes.len()) {
            let leaves = self.nodes.iter().filter(|node| node.is_leaf);
            leaves
                .flat_map(|leaf| &leaf.entries)
                .copied()
                .map(Slot)
                .for_each(evicted);
            *self = Self::default();
        }
        sizing.list(&mut self.nodes, needed);
        sizing.list(&mut self.bounds, needed);
    }

    fn add_node(&mut self, parent: u32, is_leaf: bool) -> u32 {
        let entries = ArrayVec::new();
        let node = Node {
            parent,
            is_leaf,
            entries,
        };
        self.in_use += 1;
        let number = self.first_free;
        match self.nodes.get_mut(number as usize) {
            Some(free) => self.first_free = std::mem::replace(free, node).parent,
            None => {
                self.nodes.push(node);
                self.bounds.push(Aabb::EMPTY);
                return self.nodes.len() as u32 - 1;
            }
        }
        self.bounds[number as usize] = Aabb::EMPTY;
        number
    }

    fn free_node(&mut self, number: u32) {
        let node = &mut self.nodes[number as usize];
        node.entries.clear();
        node.parent = std::mem::replace(&mut self.first_free, number);
        self.in_use -= 1;
    }

    /// Whether an insertion is sure to find nodes for its splits.
    pub(super) fn has_room(&self) -> bool {
        let first_child = |node: &u32| {
            let node = &self.nodes[*node as usize];
            (!node.is_leaf).then(|| node.entries[0])
        };
        let levels =
            std::iter::successors((self.root != NO_NODE).then_some(self.root), first_child);
        self.in_use + levels.count() < self.nodes.capacity()
    }

    /// Adds `slot`, for which there must be room.
    pub(super) fn insert(&mut self, slot: Slot, members: &mut impl Members) {
        if self.root == NO_NODE {
            self.root = self.add_node(NO_NODE, true);
        }
        let (added, mut at) = (Aabb::of_sphere(members.sphere(slot)), self.root);
        loop {
            self.bounds[at as usize] = self.bounds[at as usize].union(added);
            if self.nodes[at as usize].entries.is_full() {
                // Full nodes split on the way down, so a parent always has room for one more.
                let halves = [at, self.split(at, members)];
                at = self.best_for(added, &halves);
                continue;
            }
            let node = &mut self.nodes[at as usize];
            if node.is_leaf {
                node.entries.push(slot.0);
                return members.set_leaf(slot, at);
            }
            at = self.best_for(added, &self.nodes[at as usize].entries);
        }
    }

    /// The node among `nodes` that `added` enlarges least. Among equals, the smallest node wins.
    fn best_for(&self, added: Aabb, nodes: &[u32]) -> u32 {
        let mut best = (f32::INFINITY, nodes[0]);
        for &node in nodes {
            let bounds = self.bounds[node as usize];
            let cost = bounds.union(added).girth() - bounds.girth() * (63.0 / 64.0);
            best = if cost < best.0 { (cost, node) } else { best };
        }
        best.1
    }

    /// Moves the far half of a node, along its longest axis, to a new sibling, which it returns.
    fn split(&mut self, at: u32, members: &mut impl Members) -> u32 {
        if at == self.root {
            self.root = self.add_node(NO_NODE, false);
            self.nodes[self.root as usize].entries.push(at);
            self.bounds[self.root as usize] = self.bounds[at as usize];
            self.nodes[at as usize].parent = self.root;
        }
        let node = &mut self.nodes[at as usize];
        let (parent, is_leaf) = (node.parent, node.is_leaf);
        let mut entries: ArrayVec<(Aabb, u32), FANOUT> = (node.entries.drain(..))
            .map(|entry| match is_leaf {
                true => (Aabb::of_sphere(members.sphere(Slot(entry))), entry),
                false => (self.bounds[entry as usize], entry),
            })
            .collect();
        let centers = entries
            .iter()
            .map(|(bounds, _)| Aabb::of_sphere(bounds.center().extend(0.0)));
        let spread = centers.fold(Aabb::EMPTY, Aabb::union);
        let axis = (spread.high - spread.low).max_position();
        entries.sort_unstable_by(|a, b| a.0.center()[axis].total_cmp(&b.0.center()[axis]));

        let sibling = self.add_node(parent, is_leaf);
        self.nodes[parent as usize].entries.push(sibling);
        for (half, entries) in [at, sibling].into_iter().zip(entries.chunks(FANOUT / 2)) {
            self.bounds[half as usize] = entries
                .iter()
                .map(|entry| entry.0)
                .fold(Aabb::EMPTY, Aabb::union);
            for &(_, entry) in entries {
                self.nodes[half as usize].entries.push(entry);
                match is_leaf {
                    true => members.set_leaf(Slot(entry), half),
                    false => self.nodes[entry as usize].parent = half,
                }
            }
        }
        sibling
    }

    /// Removes `slot` from its `leaf`. If the leaf is then too small, this returns its other
    /// members, which the caller must wake.
    pub(super) fn remove(&mut self, slot: Slot, leaf: u32) -> &[u32] {
        let (mut entry, mut at) = (slot.0, leaf);
        while at != NO_NODE {
            let node = &mut self.nodes[at as usize];
            node.entries.retain(|other| *other != entry);
            if !node.entries.is_empty() {
                break;
            }
            entry = at;
            at = node.parent;
            self.free_node(entry);
        }
        if at == NO_NODE {
            self.root = NO_NODE;
        }
        while let Some(root) = self.nodes.get(self.root as usize)
            && let (false, &[only]) = (root.is_leaf, root.entries.as_slice())
        {
            self.free_node(self.root);
            self.nodes[only as usize].parent = NO_NODE;
            self.root = only;
        }
        let left = &self.nodes[leaf as usize].entries;
        if left.len() < SMALLEST_LEAF {
            left
        } else {
            &[]
        }
    }

    /// Calls `found` with every member that one of `views` may see, or with all if there are no
    /// views. Returns how many members it looked at.
    pub(super) fn find_seen(
        &mut self,
        views: &[View],
        members: &impl Members,
        found: &mut impl FnMut(Slot),
    ) -> usize {
        match self.root {
            NO_NODE => 0,
            root => self.search(root as usize, views, members, found),
        }
    }

    fn search(
        &mut self,
        at: usize,
        views: &[View],
        members: &impl Members,
        found: &mut impl FnMut(Slot),
    ) -> usize {
        let may_see = |center, half_extents, radius| {
            views.is_empty()
                || views
                    .iter()
                    .any(|view| view.may_see(center, half_extents, radius))
        };
        let bounds = self.bounds[at];
        if !may_see(bounds.center(), (bounds.high - bounds.low) * 0.5, 0.0) {
            return 0;
        }
        // The search also tightens the bounds around the members that stay asleep.
        let (mut tight, mut visited) = (Aabb::EMPTY, 0);
        let entries = self.nodes[at].entries.clone();
        if self.nodes[at].is_leaf {
            let spheres: ArrayVec<Vec4, FANOUT> = entries
                .iter()
                .map(|slot| members.sphere(Slot(*slot)))
                .collect();
            for (slot, sphere) in entries.iter().zip(spheres) {
                match may_see(sphere.truncate(), Vec3::ZERO, sphere.w) {
                    true => found(Slot(*slot)),
                    false => tight = tight.union(Aabb::of_sphere(sphere)),
                }
            }
            visited = entries.len();
        } else {
            for child in entries {
                visited += self.search(child as usize, views, members, found);
                tight = tight.union(self.bounds[child as usize]);
            }
        }
        self.bounds[at] = tight;
        visited
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member's sphere and leaf.
    impl Members for Vec<(Vec4, Option<u32>)> {
        fn sphere(&self, slot: Slot) -> Vec4 {
            self[slot.index()].0
        }

        fn set_leaf(&mut self, slot: Slot, leaf: u32) {
            self[slot.index()].1 = Some(leaf);
        }
    }

    #[test]
    fn a_search_finds_all_that_are_seen_and_reads_few_others() {
        const COUNT: usize = 50_000;
        let mut rng = fastrand::Rng::with_seed(3);
        let mut coordinate = || rng.f32() * 1000.0 - 500.0;
        let mut members: Vec<_> = (0..COUNT)
            .map(|_| (Vec4::new(coordinate(), 0.0, coordinate(), 1.0), None))
            .collect();
        let mut tree = Sleepers::default();
        tree.reserve(COUNT, &mut Sizing::Exact, |_| {});
        for _ in 0..30 {
            for slot in 0..COUNT {
                if members[slot].1.is_none() {
                    assert!(tree.has_room());
                    tree.insert(Slot(slot as u32), &mut members);
                }
            }
            let (eye, forward) = (
                [coordinate(), 2.0, coordinate()],
                [coordinate(), 0.0, coordinate()],
            );
            let view = View::perspective(eye, forward, Vec3::Y, 1.0, 1.5).far(60.0);
            let mut found = Vec::new();
            let visited = tree.find_seen(&[view], &members, &mut |slot| found.push(slot));
            found.sort_unstable();
            let is_seen =
                |slot: &Slot| view.may_see(members.sphere(*slot).truncate(), Vec3::ZERO, 1.0);
            assert!(
                (0..COUNT as u32)
                    .map(Slot)
                    .filter(is_seen)
                    .eq(found.iter().copied())
            );
            assert!(visited < 1000, "{visited} read for {}", found.len());
            for slot in found {
                tree.remove(slot, members[slot.index()].1.take().unwrap());
            }
        }
    }
}
