//! Adding and removing units.

use super::definition::{Sort, Stock};
use super::event_queue::Task;
use super::motion::{Path, aim_hinges};
use super::unit_table::{Body, EventState, Growth, UnitTable, fill_row};
use super::{Unit, UnitSnapshot, Units};
use crate::Kind;
use crate::error::Result;
use crate::instances::Sizing;
use crate::names;
use glam::Vec3;
use std::num::NonZeroU64;

impl Units {
    /// Adds a unit for `entity`, in the state that it has at `tick`. The entity number comes back
    /// in cues, and seeds the variation between units.
    ///
    /// If the unit comes out of the fog in mid-action, follow this by [posting](Self::post) what it
    /// is doing, with the earlier ticks at which each thing began.
    pub fn bind(
        &mut self,
        kind: Kind,
        entity: u64,
        tick: u32,
        snapshot: &UnitSnapshot,
    ) -> Result<Unit> {
        let index = self.archetype_index(kind)?;
        snapshot.check()?;
        let unit = Unit(self.stage.spawn(kind, snapshot.position)?);
        if unit.0.index() >= self.table.slots.len() {
            (self.table).reserve(self.stage.index_limit(), &mut Sizing::Amortized);
        }
        let UnitTable {
            clock,
            slots,
            entities,
            archetypes,
        } = &mut self.table;
        if !std::mem::replace(&mut self.has_time, true) {
            clock.now = tick.into();
        }
        let (slot, archetype) = (&mut slots[unit.0.index()], &mut archetypes[index]);
        slot.archetype = index as u16;
        slot.row = (archetype.free_rows.pop()).unwrap_or(archetype.bodies.len() as u32);
        slot.bound = NonZeroU64::new(unit.0.to_bits());
        entities[unit.0.index()] = entity;

        let (data, row) = (&*archetype.definition.0, slot.row as usize);
        let hash = names::hash(0, &entity.to_le_bytes());
        let mut body = Body {
            path: Path::new(tick, snapshot),
            seed: (hash ^ hash >> 32) as u32,
            footing: Default::default(),
            growth_stage: snapshot.growth_stage,
            is_dead: false,
            is_busy: false,
        };
        let mut event_state = EventState {
            bound: tick,
            ..EventState::default()
        };
        match &data.sort {
            Sort::Infantry(walker) => {
                body.footing.speed = Vec3::from(snapshot.velocity).length();
                walker.steer(&mut self.stage, unit.0, &mut body, 0.0, 0.0)?;
            }
            Sort::Organic(plant) => {
                let stage = snapshot.growth_stage.min(plant.last_stage);
                let from = f32::from(stage) / f32::from(plant.last_stage);
                event_state.growth = Growth {
                    stage,
                    from,
                    since: tick,
                    was_planted: false,
                    was_mature: stage == plant.last_stage,
                };
                if stage == 0 {
                    self.queue.add(tick.into(), unit, Task::Cue(Stock::Planted));
                }
            }
            _ => {}
        }
        fill_row(
            &mut archetype.guns,
            row,
            data.parts.weapons.len(),
            Default::default(),
        );
        let swings = fill_row(
            &mut archetype.swings,
            row,
            data.parts.hinges.len(),
            Default::default(),
        );
        aim_hinges(
            &data.parts.hinges,
            swings,
            &body.path,
            *clock,
            snapshot.aim.into(),
        );
        fill_row(&mut archetype.bodies, row, 1, body);
        fill_row(&mut archetype.event_states, row, 1, event_state);
        Ok(unit)
    }

    /// Removes a unit, with the cues that it has yet to give.
    pub fn unbind(&mut self, unit: Unit) -> Result<()> {
        let (archetype, row) = self.table.find(unit)?;
        self.table.archetypes[archetype].free_rows.push(row as u32);
        self.table.slots[unit.0.index()].bound = None;
        self.stage.despawn(unit.0)
    }
}
