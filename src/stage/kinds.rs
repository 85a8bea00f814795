//! Adding, changing and removing kinds.

use super::Stage;
use super::memory::Totals;
use crate::definition::{Definition, Tiers};
use crate::error::{Result, require};
use crate::instances::{Capacity, Kind, PAGE, Sizing};
use crate::output::SNAPSHOT_PLANES;

impl Stage {
    /// Registers `definition`, and reserves memory for `capacity` instances of it. Returns an error
    /// if the system refuses that memory.
    pub fn add_kind(
        &mut self,
        definition: &Definition,
        capacity: impl Into<Capacity>,
    ) -> Result<Kind> {
        self.instances.check_room_for_kind()?;
        let capacity = capacity.into();
        self.check_reservation(None, definition, definition.tiers(), capacity)?;
        let kind = self.instances.add_kind(definition);
        self.lod.add_kind(kind, definition, definition.tiers(), 0);
        (self.output.memory).add_kind(kind, definition, self.logic.timeline.frame + 1);
        self.requests.add_kind(kind, definition);
        self.raise_capacity(kind, capacity);
        Ok(self.instances.kind_handle(kind))
    }

    /// Removes a kind that has no instances, and gives its memory back. Its definition and model
    /// are freed with their last user, which may be a snapshot that a reader holds. Small kinds
    /// share pose buffers of up to 16 MiB, each of which is freed with its last kind.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// let kind = stage.add_kind(&robot, 1)?;
    /// let instance = stage.spawn(kind, [0.0; 3])?;
    /// assert!(stage.remove_kind(kind).is_err());
    /// stage.despawn(instance)?;
    /// stage.remove_kind(kind)?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn remove_kind(&mut self, kind: Kind) -> Result<()> {
        let kind = self.instances.find_kind(kind)?;
        require(
            self.instances.kind(kind).len() == 0,
            "the kind still has instances; despawn them first",
        )?;
        self.totals -= Totals::of(&self.instances, kind);
        self.remove_empty_pages(kind);
        self.lod.remove_kind(kind, 0);
        self.output.memory.remove_kind(kind);
        self.instances.remove_kind(kind);
        self.size_lists(
            self.totals,
            self.instances.page_limit(),
            &mut Sizing::Amortized,
        );
        Ok(())
    }

    /// Raises what is reserved for `kind` to at least `capacity`.
    pub fn reserve(&mut self, kind: Kind, capacity: impl Into<Capacity>) -> Result<()> {
        let kind = self.instances.find_kind(kind)?;
        let data = self.instances.kind(kind);
        let (definition, capacity) = (
            self.instances.definition(kind).clone(),
            data.capacity.at_least(capacity.into()),
        );
        let tiers = self.lod.tiers(kind).clone();
        self.check_reservation(Some(kind), &definition, &tiers, capacity)?;
        self.raise_capacity(kind, capacity);
        Ok(())
    }

    /// Raises the capacity of `kind`, whose slots are all taken.
    pub(super) fn grow(&mut self, kind: usize) -> Result<()> {
        let now = self.instances.kind(kind).capacity;
        let instances = now.instances + (now.instances / 2).clamp(8, 256 * PAGE);
        // Pose memory is added later, as instances come into view.
        let capacity = Capacity::new(instances).poses(instances.min(256));
        self.reserve(self.instances.kind_handle(kind), capacity)?;
        self.grew = true;
        Ok(())
    }

    /// Gives back the memory that the live instances do not need, as `Vec::shrink_to_fit` does.
    ///
    /// This lowers each kind's [`Capacity`], so call [`Self::reserve`] again before spawning more
    /// instances. An instance never moves in memory, so each live instance may keep the graph
    /// states of up to 63 free neighbours allocated. Poses do move, and get new
    /// [offsets](crate::Pose::offset).
    pub fn shrink_to_fit(&mut self) {
        self.most_in_view = 0;
        self.requests.forget_largest();
        for kind in self.instances.kinds().collect::<Vec<_>>() {
            self.totals -= Totals::of(&self.instances, kind);
            let data = self.instances.kind_mut(kind);
            data.set_capacity(data.capacity.for_only(data.len()));
            self.remove_empty_pages(kind);
            let data = self.instances.kind_mut(kind);
            data.was_slotless |= data.pages.is_empty();
            self.totals += Totals::of(&self.instances, kind);
            self.requests
                .add_kind(kind, self.instances.definition(kind));
            (self.output.memory).trim_histories(kind, self.pool_sizes(kind).histories);
        }
        let has_reader = self.output.stop_unread_snapshots();
        // If the system has no room for the smaller buffers, the poses stay in the present buffers.
        _ = self.move_poses(if has_reader { SNAPSHOT_PLANES } else { 1 }, true, 0);
        self.size_lists(self.totals, self.instances.page_limit(), &mut Sizing::Exact);
    }

    /// The definition behind `kind`.
    pub fn definition(&self, kind: Kind) -> Result<&Definition> {
        Ok(self.instances.definition(self.instances.find_kind(kind)?))
    }

    /// Gives `kind` another tier table, from the next frame on.
    pub fn set_tiers(&mut self, kind: Kind, tiers: &Tiers) -> Result<()> {
        let kind = self.instances.find_kind(kind)?;
        if self.lod.tiers(kind) != tiers {
            let data = self.instances.kind(kind);
            self.check_reservation(
                Some(kind),
                &self.instances.definition(kind).clone(),
                tiers,
                data.capacity,
            )?;
            self.replace_tiers(kind, tiers);
            self.fill_pools(kind);
        }
        Ok(())
    }

    fn replace_tiers(&mut self, kind: usize, tiers: &Tiers) {
        let data = self.instances.kind(kind);
        self.visibility.end_rest();
        self.lod.remove_kind(kind, data.len());
        self.lod
            .add_kind(kind, self.instances.definition(kind), tiers, data.len());
        for entry in self
            .instances
            .slots_of(kind)
            .filter_map(|slot| self.visibility.entry(slot))
        {
            self.lod.set_kind(entry, kind);
        }
    }

    /// Replaces the definition of `kind` while its instances run. The kind also takes the new
    /// definition's tier table.
    ///
    /// Parameters, states, progress, fades, actions and windows carry over by name, and so do the
    /// host's handles. Anything with no match in the new definition starts from its default, and
    /// its windows and actions end. The instances have no poses until the next frame.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// match animstage::Definition::load("examples/robot.toml") {
    ///     Ok(saved) => stage.reload(kind, &saved)?,
    ///     Err(mistake) => eprintln!("{mistake}"),
    /// }
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn reload(&mut self, kind: Kind, definition: &Definition) -> Result<()> {
        let kind = self.instances.find_kind(kind)?;
        let (old, own) = (
            self.instances.definition(kind).clone(),
            definition.clip_sets(),
        );
        let kept: Vec<_> = old
            .clip_sets()
            .iter()
            .filter(|set| !own.contains(set))
            .cloned()
            .collect();
        let definition = &match kept.is_empty() {
            true => definition.clone(),
            false => (definition.with_clip_sets([own, &kept].concat()))
                .map_err(|error| error.within("the clips that were added to the kind"))?,
        };
        self.check_reload(kind, definition)?;

        let renumbered = |socket| Some(definition.0.sockets.resolve(socket)? as u16);
        let sockets: Vec<_> = old.0.sockets.keys().map(renumbered).collect();
        for slot in self.instances.slots_of(kind).collect::<Vec<_>>() {
            self.instances.renumber_sockets(slot, &sockets);
            if let Some(entry) = self.visibility.entry(slot) {
                self.output.clear(entry);
                self.schedule.restart(entry);
            }
        }
        (self.output.memory).add_kind(kind, definition, self.logic.timeline.frame + 1);
        self.swap_definition(kind, definition, definition.tiers());
        Ok(())
    }

    /// Carries the instances of `kind` over to `definition`. The caller has already given the new
    /// definition to the kind's pose memory.
    pub(super) fn swap_definition(&mut self, kind: usize, definition: &Definition, tiers: &Tiers) {
        self.totals -= Totals::of(&self.instances, kind);
        let old = self.instances.definition(kind).clone();
        self.instances.set_definition(kind, definition);
        self.totals += Totals::of(&self.instances, kind);
        self.instances
            .slots_of(kind)
            .for_each(|slot| self.visibility.reconsider(slot));
        for &page in &self.instances.kind(kind).pages {
            self.visibility.set_model(page, definition.model());
        }
        self.logic.reload(&self.instances, kind, &old);
        self.replace_tiers(kind, tiers);
        self.requests.add_kind(kind, definition);
        self.raise_capacity(kind, self.instances.kind(kind).capacity);
    }

    /// The index of each live instance of `kind`.
    pub(crate) fn indices_of(&self, kind: Kind) -> impl Iterator<Item = usize> {
        let kind = self.instances.find_kind(kind).into_iter();
        kind.flat_map(|kind| self.instances.slots_of(kind).map(|slot| slot.index()))
    }

    /// An exclusive upper bound on the index of any instance that there is room for.
    pub(crate) fn index_limit(&self) -> usize {
        self.instances.page_limit() * PAGE
    }
}
