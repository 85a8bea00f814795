//! The units' columns, by kind.

use super::definition::{Sort, UnitData, UnitDefinition};
use super::footing::Footing;
use super::handle::Unit;
use super::motion::{Clock, Path, Swing};
use crate::bytes::fields;
use crate::error::{Error, Result};
use crate::instances::Sizing;
use crate::math::prefetch;
use crate::{Kind, State};
use std::num::NonZeroU64;

/// The state that a snapshot changes. It fits two cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct Body {
    pub(super) path: Path,
    pub(super) seed: u32,
    pub(super) footing: Footing,
    /// The stage of growth in the last snapshot.
    pub(super) growth_stage: u8,
    pub(super) is_dead: bool,
    /// Whether the unit plays a state that the simulation asked for.
    pub(super) is_busy: bool,
}

impl Body {
    /// A pseudo-random number from 0 to 1, which is fixed for this unit and this `purpose`.
    pub(super) fn chance(&self, purpose: Chance) -> f32 {
        let mixed =
            (self.seed ^ (purpose as u32).wrapping_mul(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
        ((mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 8) as f32 / (1 << 24) as f32
    }

    pub(super) fn pick<'a, T>(&self, purpose: Chance, choices: &'a [T]) -> Option<&'a T> {
        choices.get((self.chance(purpose) * choices.len() as f32) as usize)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Chance {
    Idle,
    Phase,
    Death,
    Side,
    Remains,
}

/// The state that events change. Times are in ticks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EventState {
    pub(super) bound: u32,
    /// For each sort of event but a shot, the first tick at which an event is new. An earlier event
    /// is a repeat, and is ignored.
    pub(super) unheard: [u32; 5],
    pub(super) module: u8,
    pub(super) died: Option<u32>,
    pub(super) damaged: Option<Damage>,
    pub(super) working: Work,
    pub(super) special: Option<State>,
    pub(super) attack: Option<AttackLoop>,
    pub(super) last_wind_up: u32,
    pub(super) growth: Growth,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Damage {
    pub(super) tick: u32,
    /// The fraction of its health that the unit lost.
    pub(super) fraction: f32,
}

/// An attack clip that loops.
#[derive(Clone, Copy, Debug)]
pub(super) struct AttackLoop {
    pub(super) weapon: u8,
    /// The tick of a shot that the loop is lined up with.
    pub(super) shot: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    pub(super) is_on: bool,
    pub(super) since: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Growth {
    pub(super) stage: u8,
    /// The growth, from 0 to 1, at `since`.
    pub(super) from: f32,
    pub(super) since: u32,
    pub(super) was_planted: bool,
    pub(super) was_mature: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gun {
    pub(super) unheard: u32,
    pub(super) fired: Option<u32>,
}

fields!(Body {
    path,
    seed,
    footing,
    growth_stage,
    is_dead,
    is_busy
});
fields!(EventState {
    bound,
    unheard,
    module,
    died,
    damaged,
    working,
    special,
    attack,
    last_wind_up,
    growth
});
fields!(Damage { tick, fraction });
fields!(AttackLoop { weapon, shot });
fields!(Work { is_on, since });
fields!(Growth {
    stage,
    from,
    since,
    was_planted,
    was_mature
});
fields!(Gun { unheard, fired });

/// The units of one kind, by row.
#[derive(Debug)]
pub(super) struct Archetype {
    pub(super) kind: Kind,
    pub(super) definition: UnitDefinition,
    pub(super) bodies: Vec<Body>,
    pub(super) event_states: Vec<EventState>,
    /// A swing for each hinge of each row. `guns` likewise has an item for each weapon of each row.
    pub(super) swings: Vec<Swing>,
    pub(super) guns: Vec<Gun>,
    /// The rows of units that were unbound.
    pub(super) free_rows: Vec<u32>,
    /// How many entries the kind reserved in the event queue, and again among the cues.
    pub(super) room: usize,
}

impl Archetype {
    #[inline]
    pub(super) fn data(&self) -> &UnitData {
        &self.definition.0
    }

    #[inline]
    pub(super) fn swings(&self, row: usize) -> &[Swing] {
        let count = self.data().parts.hinges.len();
        &self.swings[row * count..][..count]
    }

    #[inline]
    pub(super) fn prefetch_guns(&self, row: usize) {
        prefetch(
            self.guns
                .as_ptr()
                .wrapping_add(row * self.data().parts.weapons.len()),
        );
    }

    pub(super) fn gun_mut(&mut self, row: usize, weapon: usize) -> &mut Gun {
        &mut self.guns[row * self.definition.0.parts.weapons.len() + weapon]
    }

    /// Switches to another definition. Turrets and weapons carry over by their order.
    pub(super) fn redefine(&mut self, definition: &UnitDefinition) {
        fn widen<T: Copy + Default>(
            column: &mut Vec<T>,
            rows: usize,
            room: usize,
            [old, new]: [usize; 2],
        ) {
            let mut wider = Vec::with_capacity(room * new);
            for row in 0..rows {
                let kept = column[row * old..][..old].iter().copied();
                wider.extend(kept.chain(std::iter::repeat(T::default())).take(new));
            }
            *column = wider;
        }
        let old = std::mem::replace(&mut self.definition, definition.clone());
        let (parts, rows, room) = (
            [&old.0.parts, &definition.0.parts],
            self.bodies.len(),
            self.bodies.capacity(),
        );
        widen(
            &mut self.swings,
            rows,
            room,
            parts.map(|parts| parts.hinges.len()),
        );
        widen(
            &mut self.guns,
            rows,
            room,
            parts.map(|parts| parts.weapons.len()),
        );
        for (body, event_state) in self.bodies.iter_mut().zip(&mut self.event_states) {
            match (&old.0.sort, &definition.0.sort) {
                (Sort::Infantry(old), Sort::Infantry(new)) if old.has_states_of(new) => {}
                (Sort::Infantry(_), Sort::Infantry(_)) => body.footing.leave(),
                _ => body.footing = Footing::default(),
            }
            if usize::from(event_state.module) >= definition.0.modules.items.len() {
                event_state.module = 0;
            }
        }
    }
}

/// Where to find the unit that has a given instance index.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UnitSlot {
    /// The bits of the unit's instance, which are never zero, while the unit is bound.
    pub(super) bound: Option<NonZeroU64>,
    pub(super) row: u32,
    pub(super) archetype: u16,
}

#[derive(Debug)]
pub(super) struct UnitTable {
    pub(super) clock: Clock,
    /// This list and `entities` are indexed by instance index.
    pub(super) slots: Vec<UnitSlot>,
    pub(super) entities: Vec<u64>,
    pub(super) archetypes: Vec<Archetype>,
}

impl UnitTable {
    /// The unit's archetype and row.
    #[inline]
    pub(super) fn find(&self, unit: Unit) -> Result<(usize, usize)> {
        let slot = self.slots.get(unit.0.index()).filter(|slot| {
            slot.bound
                .is_some_and(|bits| bits.get() == unit.0.to_bits())
        });
        match slot.map(|slot| (slot.archetype, slot.row)) {
            Some((archetype, row)) => Ok((archetype.into(), row as usize)),
            None => Err(Error::bad_handle(
                "the unit was unbound, or belongs to another stage",
            )),
        }
    }

    #[inline]
    pub(super) fn bound_row(&self, index: usize) -> Option<(&Archetype, usize)> {
        let slot = self.slots.get(index).filter(|slot| slot.bound.is_some())?;
        Some((
            &self.archetypes[usize::from(slot.archetype)],
            slot.row as usize,
        ))
    }

    pub(super) fn reserve(&mut self, indices: usize, sizing: &mut Sizing) {
        sizing.list(&mut self.slots, indices);
        sizing.list(&mut self.entities, indices);
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.slots.resize(indices, UnitSlot::default());
            self.entities.resize(indices, 0);
        }
    }

    /// Prefetches what applying a snapshot to the unit reads.
    #[inline]
    pub(super) fn prefetch_body(&self, unit: Unit) {
        if let Some((archetype, row)) = self.bound_row(unit.0.index()) {
            let body = archetype.bodies.as_ptr().wrapping_add(row);
            prefetch(body);
            prefetch(body.wrapping_byte_add(64));
            prefetch(archetype.swings(row).as_ptr());
        }
    }

    /// Prefetches what applying an event to the unit reads.
    #[inline]
    pub(super) fn prefetch_event_state(&self, unit: Unit) {
        if let Some((archetype, row)) = self.bound_row(unit.0.index()) {
            let event_state = archetype.event_states.as_ptr().wrapping_add(row);
            prefetch(event_state);
            prefetch(event_state.wrapping_byte_add(size_of::<EventState>() - 1));
            archetype.prefetch_guns(row);
        }
    }
}

/// Sets the `width` entries of `row` to `value`, and returns them. The column grows if `row` is
/// new.
pub(super) fn fill_row<T: Copy>(
    column: &mut Vec<T>,
    row: usize,
    width: usize,
    value: T,
) -> &mut [T] {
    column.resize(column.len().max((row + 1) * width), value);
    let entries = &mut column[row * width..][..width];
    entries.fill(value);
    entries
}
