//! Putting saved logic back. All of a save is checked before anything changes.
//!
//! An instance that is in both the stage and the save stays where it is, with its pose and its
//! tier, so a rollback on every frame costs little and leaves the budget undisturbed.

use super::Stage;
use super::memory::Totals;
use crate::bytes::Content;
use crate::error::Result;
use crate::instances::{Capacity, Instance, Kind, Mount, Slot};
use crate::logic::Activity;
use crate::math::set_bits;
use crate::save::{self, Dropped, Entry, Index, SavedKind};
use std::num::NonZeroU8;

impl Stage {
    /// Takes the logic back, or forward, to what [`Self::save`] wrote. From there, the same calls
    /// give the same handles, events and root motion. Restoring fires no events, and discards the
    /// events of the last step.
    ///
    /// The stage must have a kind for each definition that has instances in the save. The stage's
    /// definitions must have the same logic as the saved definitions, and its kinds keep their
    /// handles. Meshes, joint tracks, tiers and outputs may differ. So may constraints, except that
    /// a ragdoll adds its bodies to a save, and a constraint that works in world space, such as foot
    /// IK or a spring, adds the instance's rotation.
    ///
    /// A kind grows to the capacity that it had in the save, which is the only case in which this
    /// call allocates. Poses stay as the last frame made them until the next frame.
    ///
    /// If the save is damaged, or is for other definitions, the call returns an error and changes
    /// nothing.
    pub fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let body = Content::Stage.open(saved)?;
        self.plan_restore(body)?;
        self.apply_restore(body, false);
        Ok(())
    }

    /// As [`Self::restore`], for a save that was made before the definitions were patched. Kinds,
    /// parameters, states, clips, actions and sockets are matched by name, and progress carries
    /// over as in a [reload](Self::reload).
    ///
    /// Returns the things in the save that had no match. Each of them starts from its default. If a
    /// whole kind has no match, its instances are gone.
    pub fn restore_by_name(&mut self, saved: &[u8]) -> Result<Vec<Dropped>> {
        let (body, dropped) = self.translate(Content::Stage.open(saved)?)?;
        self.plan_restore(&body)?;
        self.apply_restore(&body, false);
        Ok(dropped)
    }

    pub(crate) fn translate(&self, body: &[u8]) -> Result<(Vec<u8>, Vec<Dropped>)> {
        save::translate(body, &self.instances)
    }

    /// Checks that the `body` of a save can be restored, and leaves its index for
    /// [`Self::apply_restore`].
    pub(crate) fn plan_restore(&mut self, body: &[u8]) -> Result<()> {
        self.check_no_frame_begun()?;
        self.saved.read(body)?;
        self.check_restore(body)
    }

    /// As [`Self::plan_restore`], once the index has been read.
    pub(super) fn check_restore(&mut self, body: &[u8]) -> Result<()> {
        self.saved.match_kinds(&self.instances);
        if let Some(lacking) = self
            .saved
            .kinds
            .iter()
            .find(|it| it.kind.is_none() && it.live > 0)
        {
            return Err(self.saved.mismatch(lacking, body, &self.instances));
        }
        self.saved.check_instances(body, &self.instances)?;
        for at in 0..self.saved.kinds.len() {
            let saved = &self.saved.kinds[at];
            if let Some(kind) = saved
                .kind
                .filter(|kind| saved.slots > self.instances.kind(*kind).capacity.instances)
            {
                let (definition, tiers) = (
                    self.instances.definition(kind).clone(),
                    self.lod.tiers(kind).clone(),
                );
                self.check_reservation(
                    Some(kind),
                    &definition,
                    &tiers,
                    self.capacity_for(kind, saved),
                )?;
            }
        }
        Ok(())
    }

    /// The kind that `instance` will have once the save that was planned is restored.
    pub(crate) fn planned_kind(&self, body: &[u8], instance: Instance) -> Option<Kind> {
        self.saved
            .entry(body, instance.slot)
            .filter(|entry| entry.instance() == instance)?;
        Some(
            self.instances
                .kind_handle(self.saved.kind_of(instance.slot).kind?),
        )
    }

    fn capacity_for(&self, kind: usize, saved: &SavedKind) -> Capacity {
        let wanted = Capacity::new(saved.slots).poses(saved.live);
        Capacity {
            instances: saved.slots,
            ..wanted.at_least(self.instances.kind(kind).capacity)
        }
    }

    /// Restores the save that [`Self::plan_restore`] checked. `continues` is for replays: the save
    /// is then of the present moment after some more calls by the host, and its records say what
    /// those calls changed.
    pub(crate) fn apply_restore(&mut self, body: &[u8], continues: bool) {
        let index = std::mem::take(&mut self.saved);
        let moved = self.kinds_to_move(&index);
        self.despawn_others(&index, body, &moved);
        if !moved.is_empty() {
            self.move_slots(&index, &moved);
        }
        self.logic.timeline.restore(&index.timeline);
        let mut has_attachments = false;
        for (saved, kind) in index
            .kinds
            .iter()
            .filter_map(|saved| Some((saved, saved.kind?)))
        {
            for entry in index
                .pages_of(saved)
                .flat_map(|(page, _)| index.entries_in(body, page))
            {
                self.restore_entry(kind, &entry, continues);
                has_attachments |= entry.facts.parent().is_some();
            }
            self.instances.set_free(kind, saved.free_slots(body));
        }
        let pages = index
            .kinds
            .iter()
            .flat_map(|saved| index.pages_of(saved))
            .take_while(|_| has_attachments);
        for entry in pages.flat_map(|(page, _)| index.entries_in(body, page)) {
            if let Some(parent) = entry
                .facts
                .parent()
                .filter(|_| self.instances.parent(entry.slot).is_none())
            {
                self.link(entry.slot, parent, Mount::from_bits(entry.facts.mount));
            }
        }
        self.instances.next_generation = index.next_generation;
        self.logic.restore_events(index.events(body));
        if !continues {
            self.logic.forget_last_events();
        }
        self.saved = index;
    }

    /// The sorted numbers of the kinds whose pages must change. Such a kind has other pages in the
    /// save, or holds a page that the save gives to another kind.
    fn kinds_to_move(&self, index: &Index) -> Vec<usize> {
        let mut moved = Vec::new();
        for (saved, kind) in index
            .kinds
            .iter()
            .filter_map(|saved| Some((saved, saved.kind?)))
        {
            let own = self
                .instances
                .kind(kind)
                .pages
                .iter()
                .map(|page| (*page, self.instances.page_len(*page)));
            if !own.eq(index
                .pages_of(saved)
                .map(|(number, page)| (number, page.len)))
            {
                moved.push(kind);
                moved.extend(
                    index
                        .pages_of(saved)
                        .filter_map(|(page, _)| self.instances.owner(page)),
                );
            }
        }
        moved.extend(
            self.instances
                .kinds()
                .filter(|kind| self.loses_slots(index, *kind)),
        );
        moved.sort_unstable();
        moved.dedup();
        moved
    }

    /// Whether `kind` got its slots after the save was made. Keeping them would give later spawns
    /// other handles.
    fn loses_slots(&self, index: &Index, kind: usize) -> bool {
        let data = self.instances.kind(kind);
        data.was_slotless && !index.is_matched[kind] && !data.pages.is_empty()
    }

    /// Removes the instances that the save lacks and all instances of the `moved` kinds, and undoes
    /// the attachments that differ.
    fn despawn_others(&mut self, index: &Index, body: &[u8], moved: &[usize]) {
        for number in 0..self.instances.page_limit() {
            let Some(usage) = self.instances.page_use(number) else {
                continue;
            };
            let stays = index.is_matched[usage.kind] && moved.binary_search(&usage.kind).is_err();
            for slot in set_bits(usage.live).map(|lane| Slot::new(number, lane)) {
                let instance = self.instances.handle(slot);
                match index
                    .entry(body, slot)
                    .filter(|entry| stays && entry.instance() == instance)
                {
                    None => self.remove_instance(instance),
                    Some(Entry { facts, .. }) if self.instances.has_attachments() => {
                        if (facts.parent(), facts.mount)
                            != (
                                self.instances.parent(slot),
                                self.instances.mount(slot).to_bits(),
                            )
                        {
                            self.detach(slot);
                        }
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// Gives each of the `moved` kinds, which are empty, the pages that it has in the save. A kind
    /// that is not in the save gets as many slots as it had before, on other pages.
    fn move_slots(&mut self, index: &Index, moved: &[usize]) {
        let mut capacities: Vec<_> = moved
            .iter()
            .map(|&kind| {
                let capacity = self.instances.kind(kind).capacity;
                let instances = if self.loses_slots(index, kind) {
                    0
                } else {
                    capacity.instances
                };
                Capacity {
                    instances,
                    ..capacity
                }
            })
            .collect();
        for &kind in moved {
            self.totals -= Totals::of(&self.instances, kind);
            self.remove_empty_pages(kind);
        }
        for saved in &index.kinds {
            if let Some(at) = saved.kind.and_then(|kind| moved.binary_search(&kind).ok()) {
                let (kind, definition) = (moved[at], self.instances.definition(moved[at]).clone());
                for (number, page) in index.pages_of(saved) {
                    self.instances.insert_page(kind, number, page.len);
                    self.logic.add_page(number, page.len, &definition);
                    self.visibility.set_model(number, definition.model());
                    self.schedule.add_page(number);
                }
                capacities[at] = self.capacity_for(kind, saved);
            }
        }
        moved
            .iter()
            .for_each(|kind| self.totals += Totals::of(&self.instances, *kind));
        moved
            .iter()
            .zip(capacities)
            .for_each(|(kind, capacity)| self.raise_capacity(*kind, capacity));
    }

    #[inline(always)]
    fn restore_entry(&mut self, kind: usize, entry: &Entry, continues: bool) {
        let Entry {
            slot,
            facts,
            details,
            record,
        } = *entry;
        if self.instances.handle(slot).generation == 0 {
            self.instances.insert(entry.instance());
            self.start_instance(kind, entry.instance(), facts.position.into());
        }
        let activity = self
            .logic
            .restore(slot, record, facts.deadline, entry.root_motion());
        let retargeted = |activity| Activity {
            altered: false,
            redirected: false,
            restarted: false,
            retargeted: true,
            ..activity
        };
        self.note_activity(
            slot,
            if continues {
                activity.map(retargeted)
            } else {
                activity
            },
        );
        self.visibility.set_position(slot, facts.position.into());
        self.visibility.edit(&self.instances, slot, |placement| {
            placement.scale = facts.scale;
            placement.bias = details.bias;
            placement.significance = details.significance;
            placement.hidden = details.hidden != 0;
            placement.exempt = details.exempt != 0;
            placement.forced_tier = NonZeroU8::new(details.forced_tier);
        });
    }

    #[inline(always)]
    pub(super) fn note_activity(&mut self, slot: Slot, activity: Option<Activity>) {
        if let Some(activity) = activity
            && let Some(entry) = self.visibility.entry(slot)
        {
            self.lod.set_activity(entry, activity);
        }
    }
}
