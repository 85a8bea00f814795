//! Which instance is attached to which. Siblings form a linked list, so no change searches.

use super::links::{Link, Links, Mount};
use super::{Instances, Slot};
use crate::error::{Result, require};
use crate::limits;

#[cfg(test)]
thread_local! {
    /// How many links this thread has read or written, which tests take as a measure of work.
    static STEPS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

impl Instances {
    #[inline]
    fn links(&self, slot: Slot) -> &Links {
        #[cfg(test)]
        STEPS.set(STEPS.get() + 1);
        &self.pages[slot.page()].links[slot.lane()]
    }

    fn links_mut(&mut self, slot: Slot) -> &mut Links {
        #[cfg(test)]
        STEPS.set(STEPS.get() + 1);
        &mut self.pages[slot.page()].links[slot.lane()]
    }

    pub(crate) fn has_attachments(&self) -> bool {
        self.attached > 0
    }

    #[inline]
    pub(crate) fn parent(&self, slot: Slot) -> Option<Slot> {
        self.links(slot).parent.slot()
    }

    #[inline]
    pub(crate) fn mount(&self, slot: Slot) -> Mount {
        self.links(slot).mount()
    }

    /// The parent, if `slot` rides on it.
    #[inline]
    pub(crate) fn carrier(&self, slot: Slot) -> Option<Slot> {
        self.parent(slot)
            .filter(|_| self.mount(slot) != Mount::Free)
    }

    #[inline]
    pub(crate) fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let first = self.links(slot).first_child.slot();
        std::iter::successors(first, |child| self.links(*child).next_sibling.slot())
    }

    /// `slot`, then its parent, and so on to the top.
    pub(crate) fn lineage(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |slot| self.parent(*slot))
    }

    /// Refuses to attach `child` to `parent` if that makes a cycle, or too long a chain.
    pub(crate) fn check_attachment(&mut self, child: Slot, parent: Slot) -> Result<()> {
        let is_cycle = self.lineage(parent).any(|above| above == child);
        require(!is_cycle, "an instance would be attached to itself")?;
        let above = self.lineage(parent).count();
        let mut below = usize::from(self.links(child).height);
        if above + below > limits::ATTACHMENT_DEPTH {
            below = self.measure_height(child).into();
        }
        limits::check(
            "levels of attachment",
            above + below,
            limits::ATTACHMENT_DEPTH,
        )
    }

    /// Replaces the recorded heights from `slot` down with the true heights.
    fn measure_height(&mut self, slot: Slot) -> u8 {
        let (mut height, mut next) = (0, self.links(slot).first_child);
        while let Some(child) = next.slot() {
            height = height.max(self.measure_height(child) + 1);
            next = self.links(child).next_sibling;
        }
        self.links_mut(slot).height = height;
        height
    }

    /// Attaches a `child` that has no parent, after [`Self::check_attachment`].
    pub(crate) fn attach(&mut self, child: Slot, parent: Slot, mount: Mount) {
        self.attached += 1;
        let next_sibling =
            std::mem::replace(&mut self.links_mut(parent).first_child, Link::to(child));
        if let Some(next) = next_sibling.slot() {
            self.links_mut(next).previous_sibling = Link::to(child);
        }
        let links = self.links_mut(child);
        *links = Links {
            parent: Link::to(parent),
            next_sibling,
            previous_sibling: Link::NONE,
            ..*links
        };
        links.set_mount(mount);
        let (mut height, mut next) = (links.height, links.parent);
        while let Some(above) = next.slot() {
            height = height.saturating_add(1);
            let links = self.links_mut(above);
            links.height = links.height.max(height);
            next = links.parent;
        }
    }

    /// Takes `child` from its parent, if it has one.
    pub(crate) fn detach(&mut self, child: Slot) {
        let links = *self.links(child);
        let Some(parent) = links.parent.slot() else {
            return;
        };
        self.attached -= 1;
        match links.previous_sibling.slot() {
            Some(previous) => self.links_mut(previous).next_sibling = links.next_sibling,
            None => self.links_mut(parent).first_child = links.next_sibling,
        }
        if let Some(next) = links.next_sibling.slot() {
            self.links_mut(next).previous_sibling = links.previous_sibling;
        }
        *self.links_mut(child) = Links {
            first_child: links.first_child,
            height: links.height,
            ..Links::NONE
        };
    }

    /// Gives the riders of `parent` the sockets' `new_numbers`, after a reload.
    pub(crate) fn renumber_sockets(&mut self, parent: Slot, new_numbers: &[Option<u16>]) {
        let mut next = self.links(parent).first_child;
        while let Some(child) = next.slot() {
            let links = self.links_mut(child);
            if let Mount::Socket(old) = links.mount() {
                links.set_mount(new_numbers[usize::from(old)].map_or(Mount::Origin, Mount::Socket));
            }
            next = links.next_sibling;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instances::tests::spawned;

    #[test]
    fn siblings_stay_listed_in_whichever_order_they_leave() {
        let (mut instances, slots) = spawned(6);
        (slots[1..].iter()).for_each(|child| instances.attach(*child, slots[0], Mount::Free));
        [3, 5, 1]
            .into_iter()
            .for_each(|at| instances.detach(slots[at]));
        assert!(instances.children(slots[0]).eq([slots[4], slots[2]]));
        assert_eq!(
            (instances.parent(slots[3]), instances.parent(slots[4])),
            (None, Some(slots[0]))
        );
    }

    #[test]
    fn taking_attachments_apart_is_linear() {
        // Each instance in a pair, and then all on one parent.
        for parent_of in [|at: usize| at & !1, |_| 0] {
            let [few, many] = [1000, 10_000].map(|count| {
                let (mut instances, slots) = spawned(count);
                STEPS.set(0);
                for at in (0..count).filter(|at| parent_of(*at) != *at) {
                    instances
                        .check_attachment(slots[at], slots[parent_of(at)])
                        .unwrap();
                    instances.attach(slots[at], slots[parent_of(at)], Mount::Free);
                }
                for slot in slots {
                    while let Some(child) = { instances.children(slot).next() } {
                        instances.detach(child);
                    }
                    instances.despawn(slot);
                }
                STEPS.get()
            });
            assert!(many <= 11 * few, "{few} steps, then {many}");
        }
    }
}
