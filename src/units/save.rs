//! Saving and restoring units, with the stage beneath them.

use super::event_queue::Entry;
use super::motion::Swing;
use super::unit_table::{Body, EventState, Gun, UnitSlot, fill_row};
use super::{Unit, Units};
use crate::bytes::{Content, Digest, Field, Reader, Sink, intact};
use crate::error::{Error, ErrorKind, Result};
use crate::instances::{Instance, Sizing};
use crate::save::{Difference, Dropped, compare_stages};
use std::num::NonZeroU64;

/// No float that a unit keeps is larger than this, so a save with a larger float is damaged.
const LARGEST: f64 = 1e30;

/// What comes before the units.
#[derive(Debug)]
struct Start {
    now: f64,
    tick_seconds: f32,
    has_time: bool,
    has_drawn: bool,
    added: u64,
    units: usize,
}

crate::bytes::fields!(Start {
    now,
    tick_seconds,
    has_time,
    has_drawn,
    added,
    units
});

/// A stored list whose items have been read once, to check them.
struct List<'a> {
    len: usize,
    reader: Reader<'a>,
}

impl<'a> List<'a> {
    fn read<T: Field>(reader: &mut Reader<'a>) -> Result<Self> {
        let list = Self {
            len: reader.count()?,
            reader: reader.clone(),
        };
        (0..list.len).try_for_each(|_| reader.get::<T>().map(drop))?;
        Ok(list)
    }

    fn items<T: Field>(&self) -> impl Iterator<Item = T> {
        let mut reader = self.reader.clone();
        (0..self.len).map_while(move |_| reader.get().ok())
    }
}

struct SavedUnit<'a> {
    instance: Instance,
    entity: u64,
    body: Body,
    event_state: EventState,
    swings: List<'a>,
    guns: List<'a>,
}

impl<'a> SavedUnit<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let ((instance, entity), (body, event_state)) = reader.get()?;
        Ok(Self {
            instance,
            entity,
            body,
            event_state,
            swings: List::read::<Swing>(reader)?,
            guns: List::read::<Gun>(reader)?,
        })
    }
}

fn read_entry(reader: &mut Reader) -> Result<Entry> {
    let (instance, (tick, (sequence, task))) = reader.get()?;
    Ok(Entry {
        tick,
        sequence,
        unit: Unit(instance),
        task,
    })
}

/// The body of the stage's save, and a reader of the units' own part.
fn open(saved: &[u8]) -> Result<(&[u8], Reader<'_>)> {
    let mut reader = Reader::new(Content::Units.open(saved)?);
    reader.largest = LARGEST;
    let len = usize::try_from(reader.get::<u64>()?).unwrap_or(usize::MAX);
    Ok((reader.take(len)?, reader))
}

impl Units {
    /// As [`Stage::save`](crate::Stage::save), but also saves the units' paths, turrets and
    /// weapons, and the events that they have yet to act on.
    pub fn save(&self, into: &mut Vec<u8>) {
        Content::Units.seal(into, |into| {
            into.put(&0_u64);
            let start = into.len();
            self.stage.write_body(into);
            let len = (into.len() - start) as u64;
            into[start - size_of::<u64>()..start].copy_from_slice(&len.to_le_bytes());
            self.write(into, |instance| instance);
        });
    }

    /// As [`Stage::digest`](crate::Stage::digest), with all that [`Self::save`] adds.
    pub fn digest(&self) -> u64 {
        Digest::of(|sink| {
            sink.put(&self.stage.digest());
            self.write(sink, |instance| instance.slot);
        })
    }

    /// Writes the units' own part of a save or a digest. `name` gives the value that is written for
    /// an instance.
    fn write<T: Field>(&self, sink: &mut impl Sink, name: impl Fn(Instance) -> T) {
        let (table, queue) = (&self.table, &self.queue);
        let bound = (table.slots.iter().zip(&table.entities))
            .filter_map(|(slot, entity)| Some((slot.bound?, slot, entity)));
        sink.put(&Start {
            now: table.clock.now,
            tick_seconds: table.clock.tick_seconds,
            has_time: self.has_time,
            has_drawn: self.has_drawn,
            added: queue.added,
            units: bound.clone().count(),
        });
        for (bits, slot, entity) in bound {
            let (archetype, row) = (
                &table.archetypes[usize::from(slot.archetype)],
                slot.row as usize,
            );
            let weapons = archetype.data().parts.weapons.len();
            sink.put(&(name(Instance::from_bits(bits.get())), *entity));
            sink.put(&archetype.bodies[row]);
            sink.put(&archetype.event_states[row]);
            sink.list(archetype.swings(row));
            sink.list(&archetype.guns[row * weapons..][..weapons]);
        }
        sink.count(queue.entries.len());
        (queue.entries.iter()).for_each(|entry| {
            sink.put(&(
                name(entry.unit.0),
                (entry.tick, (entry.sequence, entry.task)),
            ))
        });
    }

    /// As [`Stage::restore`](crate::Stage::restore), for what [`Self::save`] wrote at the same tick
    /// rate. Afterwards the simulation goes on from the tick of the save. A cue that is given again
    /// has the same entity, name and tick as the first time.
    pub fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let (body, reader) = open(saved)?;
        self.restore_parts(body, reader, false)
    }

    /// As [`Stage::restore_by_name`](crate::Stage::restore_by_name). Turrets and weapons carry over
    /// by their order.
    pub fn restore_by_name(&mut self, saved: &[u8]) -> Result<Vec<Dropped>> {
        let (body, reader) = open(saved)?;
        let (body, dropped) = self.stage.translate(body)?;
        self.restore_parts(&body, reader, true)?;
        Ok(dropped)
    }

    fn restore_parts(&mut self, body: &[u8], mut reader: Reader, is_patched: bool) -> Result<()> {
        self.stage.plan_restore(body)?;
        self.check_own_part(body, reader.clone(), is_patched)?;
        self.stage.apply_restore(body, false);

        let start: Start = reader.get()?;
        self.table.clock.now = start.now;
        self.has_time = start.has_time;
        self.has_drawn = start.has_drawn;
        self.table
            .reserve(self.stage.index_limit(), &mut Sizing::Amortized);
        self.table.slots.fill(UnitSlot::default());
        for archetype in &mut self.table.archetypes {
            archetype.bodies.clear();
            archetype.free_rows.clear();
        }
        for _ in 0..start.units {
            let mut unit = SavedUnit::read(&mut reader)?;
            let Ok(index) = self
                .stage
                .kind(unit.instance)
                .and_then(|kind| self.archetype_index(kind))
            else {
                continue;
            };
            let archetype = &mut self.table.archetypes[index];
            let (data, row) = (&*archetype.definition.0, archetype.bodies.len());
            if is_patched {
                unit.body.footing.leave();
            }
            if usize::from(unit.event_state.module) >= data.modules.items.len() {
                unit.event_state.module = 0;
            }
            archetype.bodies.push(unit.body);
            fill_row(&mut archetype.event_states, row, 1, unit.event_state);
            let swings = fill_row(
                &mut archetype.swings,
                row,
                data.parts.hinges.len(),
                Swing::default(),
            );
            swings
                .iter_mut()
                .zip(unit.swings.items())
                .for_each(|(own, saved)| *own = saved);
            let guns = fill_row(
                &mut archetype.guns,
                row,
                data.parts.weapons.len(),
                Gun::default(),
            );
            guns.iter_mut()
                .zip(unit.guns.items())
                .for_each(|(own, saved)| *own = saved);
            self.table.slots[unit.instance.index()] = UnitSlot {
                bound: NonZeroU64::new(unit.instance.to_bits()),
                row: row as u32,
                archetype: index as u16,
            };
            self.table.entities[unit.instance.index()] = unit.entity;
        }
        // The entries were written in the heap's own order, so pushing them builds the same heap.
        self.queue.entries.clear();
        self.queue.added = start.added;
        (0..reader.count()?).try_for_each(|_| {
            read_entry(&mut reader).map(|entry| self.queue.entries.push(entry))
        })?;
        self.taken = self.cues.len();
        Ok(())
    }

    /// Checks the units' own part of a save against the stage's part, `body`, whose restore has
    /// been planned.
    fn check_own_part(&self, body: &[u8], mut reader: Reader, is_patched: bool) -> Result<()> {
        let other = |cause: &str| {
            Error::new(
                ErrorKind::NotFound,
                format!("the save is for other units: {cause}"),
            )
        };
        let (start, mut next_index): (Start, _) = (reader.get()?, 0);
        if start.tick_seconds != self.table.clock.tick_seconds {
            return Err(other(&format!(
                "its tick rate is {}",
                1.0 / start.tick_seconds
            )));
        }
        intact(
            start.now.abs() <= 2.0 * f64::from(u32::MAX) && start.added < 1 << 62,
            "the units' clock is out of range",
        )?;
        for _ in 0..start.units {
            let unit = SavedUnit::read(&mut reader)?;
            let is_whole = unit.instance.index() >= next_index
                && unit.body.path.ticks.is_sorted()
                && unit.body.footing.is_in_range();
            intact(is_whole, "a unit is out of range")?;
            next_index = unit.instance.index() + 1;
            let archetype = self
                .stage
                .planned_kind(body, unit.instance)
                .and_then(|kind| self.archetype_index(kind).ok());
            let parts = archetype.map(|index| &self.table.archetypes[index].data().parts);
            if !is_patched
                && parts.is_none_or(|parts| {
                    [parts.hinges.len(), parts.weapons.len()] != [unit.swings.len, unit.guns.len]
                })
            {
                return Err(other("no kind of unit has its turrets and weapons"));
            }
        }
        (0..reader.count()?).try_for_each(|_| read_entry(&mut reader).map(drop))?;
        reader.finish()
    }

    /// As [`first_difference`](crate::first_difference), of two saves of units.
    pub fn first_difference(first: &[u8], second: &[u8]) -> Result<Option<Difference>> {
        let ((first_body, mut first), (second_body, mut second)) = (open(first)?, open(second)?);
        let starts: [Start; 2] = [first.get()?, second.get()?];
        let mut difference = compare_stages([first_body, second_body])?
            .or_else(|| Difference::between(None, "the units' clock", starts.each_ref()));
        for _ in 0..starts[0].units {
            if difference.is_some() {
                return Ok(difference);
            }
            let units = [SavedUnit::read(&mut first)?, SavedUnit::read(&mut second)?];
            let (both, slot) = (units.each_ref(), Some(units[0].instance.slot));
            difference = Difference::between(
                slot,
                "its index and entity",
                both.map(|it| (it.instance.index(), it.entity)),
            )
            .or_else(|| Difference::between(slot, "its path", both.map(|it| it.body)))
            .or_else(|| {
                Difference::between(slot, "what events did to it", both.map(|it| it.event_state))
            })
            .or_else(|| {
                Difference::between(
                    slot,
                    "its turret",
                    both.map(|it| it.swings.items().collect::<Vec<Swing>>()),
                )
            })
            .or_else(|| {
                Difference::between(
                    slot,
                    "its weaponry",
                    both.map(|it| it.guns.items().collect::<Vec<Gun>>()),
                )
            });
        }
        if difference.is_some() {
            return Ok(difference);
        }
        let queue = |reader: &mut Reader| {
            (0..reader.count()?)
                .map(|_| read_entry(reader).map(|it| (it.unit.0.index(), it.tick, it.task)))
                .collect::<Result<Vec<_>>>()
        };
        let [first, second] = [queue(&mut first)?, queue(&mut second)?];
        let at = first
            .iter()
            .zip(&second)
            .take_while(|(a, b)| format!("{a:?}") == format!("{b:?}"))
            .count();
        Ok(Difference::between(
            None,
            "an event that is still to come",
            [first.get(at), second.get(at)],
        ))
    }
}
