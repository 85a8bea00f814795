//! Taking in one tick's snapshots and events.

use super::definition::{Sort, Stock};
use super::event_queue::Task;
use super::motion::aim_hinges;
use super::{Unit, UnitEvent, UnitSnapshot, Units};
use crate::error::Result;
use web_time::Instant;

const PREFETCH_AHEAD: usize = 8;

impl Units {
    /// Gives units their state at `tick`. A unit that is left out stays as it is, and a snapshot
    /// for a tick that a unit already has is ignored. The call applies all valid entries, and
    /// returns the error of the first invalid entry.
    pub fn sync(
        &mut self,
        tick: u32,
        snapshots: impl IntoIterator<Item = (Unit, UnitSnapshot)>,
    ) -> Result<()> {
        let (start, _span) = (Instant::now(), self.spans.sync.clone().entered());
        let result = self.apply_all(
            snapshots,
            |units, unit| {
                units.table.prefetch_body(unit);
                units.stage.prefetch_placement(unit.0);
            },
            |units, unit, snapshot| units.sync_one(tick, unit, snapshot),
        );
        self.deferred_time += start.elapsed();
        result
    }

    /// Tells the units what happened at `tick`. Each event takes effect when [`Self::update`]
    /// reaches its tick.
    ///
    /// A unit accepts each sort of event, and each weapon's shot, once for a tick and only in
    /// rising ticks, so posting a tick twice does no harm. Events from before the unit was bound
    /// change its state but give no cues. Errors are as for [`Self::sync`].
    pub fn post(
        &mut self,
        tick: u32,
        events: impl IntoIterator<Item = (Unit, UnitEvent)>,
    ) -> Result<()> {
        let (start, _span) = (Instant::now(), self.spans.events.clone().entered());
        let result = self.apply_all(
            events,
            |units, unit| units.table.prefetch_event_state(unit),
            |units, unit, event| units.hear(tick, unit, *event),
        );
        self.deferred_time += start.elapsed();
        result
    }

    /// Applies every entry in order, and returns the first error. A unit's memory is out of the
    /// cache by the next tick, so it is prefetched a few entries ahead.
    #[inline]
    fn apply_all<T: Copy>(
        &mut self,
        entries: impl IntoIterator<Item = (Unit, T)>,
        prefetch: impl Fn(&Self, Unit),
        apply: impl Fn(&mut Self, Unit, &T) -> Result<()>,
    ) -> Result<()> {
        let mut entries = entries.into_iter().peekable();
        let Some(&first) = entries.peek() else {
            return Ok(());
        };
        let (mut waiting, mut count, mut result) = ([first; PREFETCH_AHEAD], 0, Ok(()));
        let mut apply_one = |units: &mut Self, (unit, value): &(Unit, T)| {
            if let Err(error) = apply(units, *unit, value)
                && result.is_ok()
            {
                result = Err(error);
            }
        };
        for entry in entries {
            prefetch(self, entry.0);
            let place = &mut waiting[count % PREFETCH_AHEAD];
            if count >= PREFETCH_AHEAD {
                apply_one(self, place);
            }
            *place = entry;
            count += 1;
        }
        for at in count.saturating_sub(PREFETCH_AHEAD)..count {
            apply_one(self, &waiting[at % PREFETCH_AHEAD]);
        }
        result
    }

    #[inline]
    fn sync_one(&mut self, tick: u32, unit: Unit, snapshot: &UnitSnapshot) -> Result<()> {
        let (archetype, row) = self.table.find(unit)?;
        snapshot.check()?;
        let (clock, archetype) = (self.table.clock, &mut self.table.archetypes[archetype]);
        let (data, body) = (&*archetype.definition.0, &mut archetype.bodies[row]);
        if tick <= body.path.ticks[1] {
            return Ok(());
        }
        let before = body.path.positions[0];
        let seconds = body.path.extend(data, clock, tick, snapshot);
        let [from, to] = body.path.positions;
        if before != to || from != to {
            // The cameras judge by the middle of the leg, so that no frame has to move anything.
            self.stage.set_position(unit.0, from.midpoint(to))?;
        }
        let hinges = &data.parts.hinges;
        if !hinges.is_empty() && !body.is_dead {
            let swings = &mut archetype.swings[row * hinges.len()..][..hinges.len()];
            aim_hinges(hinges, swings, &body.path, clock, snapshot.aim.into());
        }
        match &data.sort {
            Sort::Infantry(walker) => {
                body.footing.speed = body.path.length / seconds;
                let turning = (body.path.headings[1] - body.path.headings[0]) / seconds;
                return walker.steer(&mut self.stage, unit.0, body, turning, data.fade);
            }
            Sort::Building { .. } if body.path.builds[0] < 1.0 && body.path.builds[1] == 1.0 => {
                self.queue.add(tick.into(), unit, Task::Cue(Stock::Built));
            }
            Sort::Organic(_) if body.growth_stage != snapshot.growth_stage => {
                body.growth_stage = snapshot.growth_stage;
                self.queue.add(
                    tick.into(),
                    unit,
                    Task::Event(UnitEvent::Grew(snapshot.growth_stage)),
                );
            }
            _ => {}
        }
        Ok(())
    }
}
