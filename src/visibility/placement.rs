//! What the host says of each instance, and where visibility keeps it.

use super::sleepers::Members;
use crate::asset::Model;
use crate::instances::{PAGE, Pages, Sizing, Slot};
use crate::math::prefetch;
use glam::{Vec3, Vec4};
use std::num::NonZeroU8;

const STEPS_PER_DOUBLING: f32 = 8.0;

/// What the host says of one instance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placement {
    pub(crate) position: Vec3,
    pub(crate) scale: f32,
    pub(crate) bias: f32,
    /// The host's own significance, or a negative number if the cameras decide.
    pub(crate) significance: f32,
    /// How many of the instances that ride on this instance are exempt.
    pub(super) exempt_riders: u32,
    /// The forced tier plus one.
    pub(crate) forced_tier: Option<NonZeroU8>,
    /// How far overrides may carry the skin beyond the model's radius, on a logarithmic scale: the
    /// distance doubles with every [`STEPS_PER_DOUBLING`] steps.
    pub(super) displacement: u8,
    pub(crate) hidden: bool,
    pub(crate) exempt: bool,
}

impl Placement {
    pub(super) const DEFAULT: Self = Self {
        position: Vec3::ZERO,
        scale: 1.0,
        bias: 1.0,
        significance: -1.0,
        exempt_riders: 0,
        forced_tier: None,
        displacement: 0,
        hidden: false,
        exempt: false,
    };

    /// A hitbox on a sword is only as right as the hand that holds it, so an exempt rider makes its
    /// parent exempt.
    pub(super) fn is_exempt(&self) -> bool {
        self.exempt || self.exempt_riders > 0
    }
}

/// Which structure holds an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// No structure holds the instance, since no camera can bring it into view.
    Parked,
    InView(usize),
    Watched(usize),
    /// In this leaf of the spatial index.
    Asleep(u32),
}

struct Page {
    /// The radius and the size of the model, at a scale of 1.
    radius: f32,
    size: f32,
    placements: [Placement; PAGE],
}

#[derive(Default)]
pub(super) struct Placements {
    pages: Pages<Page>,
    /// Each slot's [`Location`], with the variant in the low two bits and its number above them. A
    /// frame looks up many scattered slots, so these are one compact list and not part of the
    /// pages.
    locations: Vec<u32>,
}

impl Placements {
    pub(super) const PAGE_BYTES: usize = size_of::<Page>() + 2 * size_of::<[u32; PAGE]>();

    /// Adds `page`, or gives it another model.
    pub(super) fn set_model(&mut self, page: usize, model: &Model) {
        let (radius, size) = (model.radius(), model.size());
        match self.pages.get_mut(page) {
            Some(page) => {
                *page = Page {
                    radius,
                    size,
                    ..*page
                }
            }
            None => self.pages.insert(
                page,
                Page {
                    radius,
                    size,
                    placements: [Placement::DEFAULT; PAGE],
                },
            ),
        }
        self.fit_locations();
    }

    fn fit_locations(&mut self) {
        let slots = self.pages.limit() * PAGE;
        self.locations.truncate(slots);
        Sizing::Amortized.list(&mut self.locations, slots);
        self.locations.resize(slots, 0);
    }

    pub(super) fn remove_page(&mut self, page: usize) {
        self.pages.remove(page);
        self.fit_locations();
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: Slot) -> &Placement {
        &self.pages[slot.page()].placements[slot.lane()]
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, slot: Slot) -> &mut Placement {
        &mut self.pages[slot.page()].placements[slot.lane()]
    }

    /// The [`Placement::displacement`] for a `distance` in model units. A positive distance never gives 0.
    pub(super) fn displacement(&self, slot: Slot, distance: f32) -> u8 {
        let steps = (distance / self.pages[slot.page()].size + 1.0).log2() * STEPS_PER_DOUBLING;
        (steps.ceil() as u8).max(u8::from(distance > 0.0))
    }

    /// The size in the world from which the instance's height on screen is found.
    pub(super) fn size(&self, slot: Slot) -> f32 {
        self.pages[slot.page()].size * self.get(slot).scale
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, slot: Slot) {
        if let Some(page) = self.pages.get(slot.page()) {
            prefetch(&raw const page.placements[slot.lane()]);
            self.prefetch_location(slot);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_location(&self, slot: Slot) {
        prefetch(&raw const self.locations[slot.index()]);
    }

    #[inline(always)]
    pub(super) fn location(&self, slot: Slot) -> Location {
        let bits = self.locations[slot.index()];
        match bits & 3 {
            0 => Location::Parked,
            1 => Location::InView(bits as usize >> 2),
            2 => Location::Watched(bits as usize >> 2),
            _ => Location::Asleep(bits >> 2),
        }
    }

    #[inline]
    pub(super) fn set_location(&mut self, slot: Slot, location: Location) {
        self.locations[slot.index()] = match location {
            Location::Parked => 0,
            Location::InView(entry) => (entry as u32) << 2 | 1,
            Location::Watched(entry) => (entry as u32) << 2 | 2,
            Location::Asleep(leaf) => leaf << 2 | 3,
        };
    }
}

impl Members for Placements {
    #[inline(always)]
    fn sphere(&self, slot: Slot) -> Vec4 {
        let placement = self.get(slot);
        let Page {
            mut radius, size, ..
        } = self.pages[slot.page()];
        if placement.displacement > 0 {
            radius +=
                size * ((f32::from(placement.displacement) / STEPS_PER_DOUBLING).exp2() - 1.0);
        }
        (placement.position).extend(radius * placement.scale)
    }

    fn set_leaf(&mut self, slot: Slot, leaf: u32) {
        self.set_location(slot, Location::Asleep(leaf));
    }
}
