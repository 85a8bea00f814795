//! Instance handles, and their lives: spawning, attaching and despawning.

use super::page::{Address, Hints, Marks, Page, Stride, slots};
use super::{Kind, Stage};
use crate::error::{Error, Result, require};
use crate::limits;

/// The longest chain of attachments above an instance.
const DEEPEST_ATTACHMENT: usize = 64;

/// One animated thing on a [`Stage`]. Once it is despawned, every call refuses the handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance {
    pub(super) address: Address,
    pub(super) generation: u32,
}

impl Instance {
    /// A small number for the host's own arrays. No two live instances have the same one, and a
    /// later instance may take it over.
    pub fn index(self) -> usize {
        self.address.0 as usize
    }

    /// The handle as a number that is never zero, to pass through another language.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.address.0)
    }

    /// Undoes [`Self::to_bits`]. Any other number gives a handle that every call refuses.
    pub fn from_bits(bits: u64) -> Self {
        Self {
            address: Address(bits as u32),
            generation: (bits >> 32) as u32,
        }
    }

    /// Whether the handle is that of the instance in its slot among `generations`.
    #[inline]
    pub(super) fn is_among(self, generations: &[u32]) -> bool {
        self.generation % 2 == 1 && generations.get(self.address.slot()) == Some(&self.generation)
    }
}

#[cold]
pub(super) fn stale() -> Error {
    Error::bad_handle("the instance was despawned, or belongs to another stage")
}

#[inline]
pub(super) fn check_position(position: [f32; 3]) -> Result<[f32; 3]> {
    // Squares of distances must stay finite.
    require(
        position.iter().all(|x| x.abs() <= 1e15),
        "a position is not finite, or is past 1e15",
    )?;
    Ok(position)
}

impl Stage {
    /// Adds an instance at `position`, in the default state of each layer. It has a pose after the
    /// next [`Self::update`] that finds it in view, and never before.
    pub fn spawn(&mut self, kind: Kind, position: impl Into<[f32; 3]>) -> Result<Instance> {
        let (index, position) = (self.kind_index(kind)?, check_position(position.into())?);
        let address = loop {
            match self.kinds[index].free.pop() {
                Some(address) => break address,
                None => self.grow(kind)?,
            }
        };
        let (graph, page) = (
            &self.kinds[index].definition.0.graph,
            &mut self.pages[address.page()],
        );
        let (slot, block, lane) = (address.slot(), address.block(), address.lane());
        page.logic.generations[slot] = page.logic.generations[slot].wrapping_add(1);
        page.logic.record_mut(graph, slot).reset(self.timeline.now);
        page.logic.wake(slot);
        if let Some(stride) = page.logic.strides.get_mut(slot) {
            *stride = Stride {
                frame: self.frame as u32,
                ..Stride::default()
            };
        }
        page.marks_mut(address).alive |= address.bit();
        page.sight.places[block].scale.0[lane] = 1.0;
        page.place(address, position);
        page.canvases[slot].cost = self
            .costs
            .first_guess(graph.model.palette_len(), graph.layers.items.len());
        self.registered += 1;
        self.fresh_cost += page.canvases[slot].cost.average;
        Ok(Instance {
            address,
            generation: page.logic.generations[slot],
        })
    }

    /// Removes an instance. Those attached to it go on by themselves.
    pub fn despawn(&mut self, instance: Instance) -> Result<()> {
        let address = instance.address;
        if self.page(instance)?.marks(address).leader & address.bit() != 0 {
            self.release_followers(address);
        }
        let page = &mut self.pages[address.page()];
        let (kind, slot, lane) = (&mut self.kinds[page.kind], address.slot(), address.lane());
        kind.release_pose(&mut page.canvases[slot]);
        kind.histories.extend(page.canvases[slot].history.take());
        kind.free.push(address);
        page.logic.retire(slot);
        let marks: &mut [u64; size_of::<Marks>() / 8] = bytemuck::cast_mut(page.marks_mut(address));
        marks.iter_mut().for_each(|mask| *mask &= !address.bit());
        *page.put_off[address.stretch()].get_mut() &= !address.bit();
        let hints = &mut page.sight.hints[address.block()];
        hints.bias.0[lane] = Hints::NONE.bias.0[0];
        hints.significance.0[lane] = Hints::NONE.significance.0[0];
        hints.tier.0[lane] = Hints::NONE.tier.0[0];
        self.registered -= 1;
        Ok(())
    }

    /// Has `child` seen and posed on just the frames that `parent` is, as a weapon in a hand should
    /// be; with `None`, lets it go on by itself. The host places it, from a socket. While it is
    /// attached, its own exemption, hiding, significance and tier count for nothing.
    pub fn attach(&mut self, child: Instance, parent: Option<Instance>) -> Result<()> {
        self.page(child)?;
        let address = child.address;
        if let Some(parent) = parent {
            self.page(parent)?;
            require(
                self.leaders(parent.address).all(|above| above != address),
                "an instance would be attached to itself",
            )?;
            self.make_room_below(parent.address, address)?;
            self.pages[parent.address.page()]
                .marks_mut(parent.address)
                .leader |= parent.address.bit();
            self.pages[address.page()].sight.parents[address.slot()] = parent.address;
        }
        self.pages[address.page()].set_follower(address, parent.is_some());
        Ok(())
    }

    /// Whether `instance` is alive on this stage.
    pub fn contains(&self, instance: Instance) -> bool {
        self.page(instance).is_ok()
    }

    /// The kind that `instance` was spawned as.
    pub fn kind(&self, instance: Instance) -> Result<Kind> {
        Ok(self.kind_handle(self.page(instance)?.kind))
    }

    /// `address`, then the instance it is attached to, and so on.
    pub(super) fn leaders(&self, address: Address) -> impl Iterator<Item = Address> {
        std::iter::successors(Some(address), |at| self.pages[at.page()].sight.parent(*at))
    }

    /// Records that `child` will hang from `parent`, unless the whole chain would be too deep.
    fn make_room_below(&mut self, parent: Address, child: Address) -> Result<()> {
        let above = self.leaders(parent).count();
        let mut below = usize::from(self.pages[child.page()].sight.heights[child.slot()]);
        if above + below > DEEPEST_ATTACHMENT {
            let depth = |follower| self.leaders(follower).position(|at| at == child);
            below = self.followers().filter_map(depth).max().unwrap_or(0);
            self.pages[child.page()].sight.heights[child.slot()] = below as u8;
        }
        limits::check("levels of attachment", above + below, DEEPEST_ATTACHMENT)?;
        let mut next = Some(parent);
        while let Some(at) = next {
            below += 1;
            let sight = &mut self.pages[at.page()].sight;
            sight.heights[at.slot()] = sight.heights[at.slot()].max(below as u8);
            next = sight.parent(at);
        }
        Ok(())
    }

    fn followers(&self) -> impl Iterator<Item = Address> {
        self.pages.iter().enumerate().flat_map(|(index, page)| {
            (page.sight.marks.iter().enumerate())
                .flat_map(|(stretch, marks)| slots(stretch, marks.follower))
                .map(move |slot| Address::new(index, slot))
        })
    }

    fn release_followers(&mut self, leader: Address) {
        for (index, page) in self.pages.iter_mut().enumerate() {
            for stretch in 0..page.sight.marks.len() {
                for slot in slots(stretch, page.sight.marks[stretch].follower) {
                    if page.sight.parents[slot] == leader {
                        page.set_follower(Address::new(index, slot), false);
                    }
                }
            }
        }
    }

    #[inline]
    pub(super) fn page(&self, instance: Instance) -> Result<&Page> {
        let page = self.pages.get(instance.address.page());
        page.filter(|page| instance.is_among(&page.logic.generations))
            .ok_or_else(stale)
    }

    #[inline]
    pub(super) fn page_mut(&mut self, instance: Instance) -> Result<&mut Page> {
        let page = self.pages.get_mut(instance.address.page());
        page.filter(|page| instance.is_among(&page.logic.generations))
            .ok_or_else(stale)
    }
}

impl super::page::Sight {
    pub(super) fn parent(&self, address: Address) -> Option<Address> {
        (self.marks[address.stretch()].follower & address.bit() != 0)
            .then(|| self.parents[address.slot()])
    }
}

impl Page {
    pub(super) fn marks(&self, address: Address) -> &Marks {
        &self.sight.marks[address.stretch()]
    }

    pub(super) fn marks_mut(&mut self, address: Address) -> &mut Marks {
        &mut self.sight.marks[address.stretch()]
    }

    #[inline]
    pub(super) fn place(&mut self, address: Address, position: [f32; 3]) {
        for (row, value) in self.sight.places[address.block()]
            .position
            .iter_mut()
            .zip(position)
        {
            row.0[address.lane()] = value;
        }
    }

    fn set_follower(&mut self, address: Address, follows: bool) {
        let (marks, bit) = (self.marks_mut(address), address.bit());
        if (marks.follower & bit != 0) != follows {
            marks.follower ^= bit;
            // One that is let go counts as wanted, so that ranking frees its pose if it is not.
            super::page::set_bits(&mut marks.wanted, bit, !follows);
            marks.posed &= !bit;
            marks.shared &= !bit;
            marks.unsharing &= !bit;
        }
    }
}
