//! Kinds of unit, and the memory that they reserve.

use super::Units;
use super::definition::UnitDefinition;
use super::motion::Swing;
use super::unit_table::{Archetype, Body, EventState, Gun};
use crate::error::{Error, Result};
use crate::instances::Sizing;
use crate::{Capacity, Kind, limits};

/// How many queue entries, and how many cues of one frame, are reserved for each unit. Its weapons
/// and its stages of death add to this.
const ROOM_PER_UNIT: usize = 4;

impl Units {
    /// Registers `definition`, with memory for `capacity` units of it.
    pub fn add_kind(&mut self, definition: &UnitDefinition, capacity: usize) -> Result<Kind> {
        // One order to all units may end a state and start another on two layers, while footsteps
        // fire too.
        let reserved =
            Capacity::new(capacity).events(capacity.saturating_mul(6).saturating_add(64));
        let kind = self.stage.add_kind(definition.definition(), reserved)?;
        let (data, rows) = (&definition.0, capacity.next_multiple_of(8));
        let room = rows * (ROOM_PER_UNIT + 2 * data.parts.weapons.len() + data.death.stages.len());
        let row_bytes = size_of::<(u32, Body, EventState)>()
            + data.parts.hinges.len() * size_of::<Swing>()
            + data.parts.weapons.len() * size_of::<Gun>();
        let mut sizing = Sizing::Estimate(rows * row_bytes);
        self.size_lists(self.reserved_room + room, &mut sizing);
        if let Err(error) = limits::check_available("the units and their cues", sizing.estimate()) {
            self.stage.remove_kind(kind)?;
            return Err(error);
        }
        self.table.archetypes.push(Archetype {
            free_rows: Vec::with_capacity(rows),
            room,
            kind,
            definition: definition.clone(),
            bodies: Vec::with_capacity(rows),
            event_states: Vec::with_capacity(rows),
            swings: Vec::with_capacity(rows * data.parts.hinges.len()),
            guns: Vec::with_capacity(rows * data.parts.weapons.len()),
        });
        self.reserved_room += room;
        self.resize_lists();
        self.learn_names(definition);
        Ok(kind)
    }

    /// Removes a kind that has no units; see [`Stage::remove_kind`](crate::Stage::remove_kind).
    pub fn remove_kind(&mut self, kind: Kind) -> Result<()> {
        let index = self.archetype_index(kind)?;
        self.stage.remove_kind(kind)?;
        self.reserved_room -= self.table.archetypes.swap_remove(index).room;
        if let Some(moved) = self.table.archetypes.get(index) {
            for unit in self.stage.indices_of(moved.kind) {
                // An instance that is not a unit may lie past the table.
                if let Some(slot) = self.table.slots.get_mut(unit) {
                    slot.archetype = index as u16;
                }
            }
        }
        self.resize_lists();
        Ok(())
    }

    fn resize_lists(&mut self) {
        self.size_lists(self.reserved_room, &mut Sizing::Amortized);
        self.room = self.queue.capacity() + self.cues.capacity();
    }

    fn size_lists(&mut self, room: usize, sizing: &mut Sizing) {
        self.table.reserve(self.stage.index_limit(), sizing);
        self.queue.reserve(room, sizing);
        sizing.list(&mut self.cues, room);
    }

    /// Swaps the definition of `kind` under its units; see [`Stage::reload`](crate::Stage::reload).
    pub fn reload(&mut self, kind: Kind, definition: &UnitDefinition) -> Result<()> {
        let archetype = self.archetype_index(kind)?;
        self.stage.reload(kind, definition.definition())?;
        self.table.archetypes[archetype].redefine(definition);
        self.learn_names(definition);
        Ok(())
    }

    pub(super) fn archetype_index(&self, kind: Kind) -> Result<usize> {
        let index = self
            .table
            .archetypes
            .iter()
            .position(|archetype| archetype.kind == kind);
        index.ok_or_else(|| Error::bad_handle("the kind is not a kind of these units"))
    }

    fn learn_names(&mut self, definition: &UnitDefinition) {
        for name in definition.0.cues.names() {
            self.cue_names.key_or_insert(name);
        }
    }
}
