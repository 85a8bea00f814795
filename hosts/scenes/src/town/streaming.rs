//! Loading and unloading districts, with their kinds, characters and items.

use super::items::Item;
use super::species::Species;
use super::walker::Walker;
use super::{LoadedKind, Town, variant};
use animstage::{DefinitionBuilder, Result};
use std::ops::Range;

/// Memory is given back after this many districts have left.
const UNLOADS_BETWEEN_SHRINKS: usize = 3;

/// With shared poses, this many of the most significant characters keep their own.
const PRIVATE_POSES: usize = 50;

/// Part number `part` of `total` things that are split evenly into `parts`.
fn part(total: usize, parts: usize, part: usize) -> Range<usize> {
    let start = |part: usize| (total as u128 * part as u128 / parts as u128) as usize;
    start(part)..start(part + 1)
}

/// Replaces the entry at `at`, or while the town is first filled, appends it.
fn put<T>(list: &mut Vec<T>, at: usize, value: T) {
    match list.get_mut(at) {
        Some(entry) => *entry = value,
        None => list.push(value),
    }
}

impl Town {
    /// Adds the items' kinds, which stay for good, and then every district.
    pub(super) fn load_all(&mut self) -> Result<()> {
        for item in Item::ALL {
            // At most every other character carries an item, and all may choose the same item.
            let carriers = self.settings.instances.div_ceil(2);
            let kind = self.add_kind(item.name().into(), &item.definition()?, carriers)?;
            self.kinds.push(kind);
        }
        (0..self.districts).try_for_each(|_| self.load_district())
    }

    /// Unloads the oldest district, and loads a new district on the vacant plot.
    pub(super) fn replace_district(&mut self) -> Result<()> {
        self.unload_district(self.loads % self.districts)?;
        self.load_district()?;
        if (self.loads - self.districts).is_multiple_of(UNLOADS_BETWEEN_SHRINKS) {
            self.stage.shrink_to_fit();
            // Frames must not allocate, so each kind gets back what it reserved.
            for kind in &self.kinds {
                self.stage.reserve(kind.handle, kind.capacity)?;
            }
        }
        Ok(())
    }

    /// The numbers of a district's kinds. A new district takes over those of the one that left.
    fn kinds_of(&self, district: usize) -> Range<usize> {
        part(self.character_kinds, self.districts, district)
    }

    /// The places among the walkers of the characters of `kinds`.
    fn walkers_of(&self, kinds: Range<usize>) -> Range<usize> {
        let first = |kind| part(self.settings.instances, self.character_kinds, kind).start;
        first(kinds.start)..first(kinds.end)
    }

    /// The places among the carried items of those that `walkers` carry.
    fn items_of(&self, walkers: Range<usize>) -> Range<usize> {
        let first = |walker| self.items.partition_point(|item| item.carrier < walker);
        first(walkers.start)..first(walkers.end)
    }

    fn unload_district(&mut self, district: usize) -> Result<()> {
        let kinds = self.kinds_of(district);
        let walkers = self.walkers_of(kinds.clone());
        for item in &self.items[self.items_of(walkers.clone())] {
            self.stage.despawn(item.instance)?;
        }
        for walker in &self.walkers[walkers] {
            self.stage.despawn(walker.instance)?;
        }
        for kind in &self.kinds[Item::ALL.len()..][kinds] {
            self.stage.remove_kind(kind.handle)?;
        }
        Ok(())
    }

    fn load_district(&mut self) -> Result<()> {
        let kinds = self.kinds_of(self.loads % self.districts);
        let residents = self.walkers_of(kinds.clone());
        let plot = self.loads % self.layout.plots;
        let mut next_item = self.items_of(residents.clone()).start;
        // Shuffling the homes mixes the kinds over the plot.
        let mut ranks: Vec<usize> = (0..residents.len()).collect();
        self.rng.shuffle(&mut ranks);

        for number in kinds {
            let species = Species::of_kind(number);
            let (mut builder, parameters) =
                variant::generate(&self.species[species], &mut self.rng)?;
            if self.settings.share_poses {
                builder.share_poses(PRIVATE_POSES);
            }
            let walkers = self.walkers_of(number..number + 1);
            let name = format!("{} {}.{number}", self.species[species].name, self.loads);
            let kind = self.add_kind(name, &builder, walkers.len())?;
            let handle = kind.handle;
            let kind_place = Item::ALL.len() + number;
            put(&mut self.kinds, kind_place, kind);

            for place in walkers {
                let rank = ranks[place - residents.start];
                let home = self.layout.home(plot, rank, residents.len());
                let instance = self.stage.spawn(handle, home)?;
                let species = &self.species[species];
                let walker = Walker::begin(
                    &mut self.stage,
                    instance,
                    kind_place,
                    species,
                    parameters,
                    home,
                    &mut self.rng,
                )?;
                put(&mut self.walkers, place, walker);
                if place.is_multiple_of(2) && !species.carries.is_empty() {
                    let item = species.carries[self.rng.usize(..species.carries.len())];
                    let carried = self.hand_out(item, place)?;
                    put(&mut self.items, next_item, carried);
                    next_item += 1;
                }
            }
        }
        self.loads += 1;
        Ok(())
    }

    fn add_kind(
        &mut self,
        name: String,
        builder: &DefinitionBuilder,
        capacity: usize,
    ) -> Result<LoadedKind> {
        let definition = self.settings.build(builder)?;
        let handle = self.stage.add_kind(&definition, capacity)?;
        let tiers = self.settings.tiers_of(&definition)?;
        self.stage.set_tiers(handle, &tiers)?;
        Ok(LoadedKind {
            handle,
            name,
            capacity,
        })
    }
}
