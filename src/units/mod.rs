//! Units of a strategy game: a simulation's snapshots and events in, things to draw and hear out.
//!
//! Nothing flows back. `docs/units.md` is the manual.
//!
//! ```
//! use animstage::units::{UnitDefinition, UnitEvent, UnitSnapshot, Units};
//!
//! let mut units = Units::new(animstage::Stage::new(), 10.0)?;
//! let walker = units.add_kind(&UnitDefinition::load("examples/sentry.toml")?, 100)?;
//! let unit = units.bind(walker, 7, 0, &UnitSnapshot::at([0.0; 3], 0.0))?;
//! // After each tick of the simulation:
//! units.sync(1, [(unit, UnitSnapshot::at([0.0, 0.0, 0.2], 0.0))])?;
//! units.post(1, [(unit, UnitEvent::Fired(0))])?;
//! // On each frame, at a moment within the last tick:
//! units.update(0.5)?;
//! assert_eq!(units.appearance(unit)?.transform().translation, [0.0, 0.0, 0.1]);
//! units.update(1.0)?;
//! assert_eq!(units.cue_name(units.cues()[0].name), Some("muzzle"));
//! # Ok::<(), animstage::Error>(())
//! ```

mod appearance;
mod cue;
mod definition;
mod event_queue;
mod infantry;
mod input;
mod kinds;
mod motion;
mod save;
mod unit_table;

pub use appearance::{Appearance, ShaderValues};
pub use cue::{Cue, CueKind};
pub use definition::UnitDefinition;
pub use input::{UnitEvent, UnitSnapshot};

use crate::error::{Result, require};
use crate::instances::Sizing;
use crate::names::{self, Table};
use crate::output::{HostMemory, PoseTarget, Stripes};
use crate::{EventName, FrameReport, Instance, Kind, Stage};
use animstage_profiling::named_span;
use definition::{Sort, Stock};
use event_queue::{EventQueue, Task};
use glam::Vec3;
use motion::{Clock, Path, aim_hinges};
use std::num::NonZeroU64;
use std::time::Duration;
use tracing::Span;
use unit_table::{Body, EventState, Growth, UnitTable};
use web_time::Instant;

const PREFETCH_AHEAD: usize = 8;

/// An entity that is bound to a [`UnitDefinition`]. Once it is unbound, every call refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unit(Instance);

impl Unit {
    /// Undoes [`Self::instance`]. Any other instance gives a unit that every call refuses.
    pub fn from_instance(instance: Instance) -> Self {
        Self(instance)
    }

    /// The unit on the [stage](Units::stage), for its reports and the parameters of its file.
    pub fn instance(self) -> Instance {
        self.0
    }
}

/// A [`Stage`] that a simulation drives. Time is counted in the simulation's ticks.
#[derive(Debug)]
pub struct Units {
    stage: Stage,
    table: UnitTable,
    /// Whether the clock has been set, and whether a frame has been drawn.
    has_time: bool,
    has_drawn: bool,
    queue: EventQueue,
    cues: Vec<Cue>,
    /// How many of `cues` the host has taken.
    taken: usize,
    cue_names: Table<()>,
    /// The time that syncing and posting took since the last frame, which counts towards the next
    /// frame.
    deferred_time: Duration,
    /// The capacity of the queue and the cues after the last frame.
    room: usize,
    /// How many entries the kinds reserved in the queue, and again among the cues.
    reserved_room: usize,
    spans: [Span; 3],
}

impl Units {
    /// Takes over `stage`, for a simulation of `tick_rate` ticks a second.
    pub fn new(stage: Stage, tick_rate: f32) -> Result<Self> {
        require(
            (0.1..=1000.0).contains(&tick_rate),
            "a tick rate is not between 0.1 and 1,000",
        )?;
        let clock = Clock {
            now: 0.0,
            tick_seconds: 1.0 / tick_rate,
        };
        Ok(Self {
            stage,
            table: UnitTable {
                clock,
                slots: Vec::new(),
                entities: Vec::new(),
                archetypes: Vec::new(),
            },
            has_time: false,
            has_drawn: false,
            queue: EventQueue::default(),
            cues: Vec::new(),
            taken: 0,
            cue_names: Table::default(),
            deferred_time: Duration::ZERO,
            room: 0,
            reserved_room: 0,
            spans: ["units sync", "units events", "units cues"].map(named_span),
        })
    }

    /// The stage, for its reports.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// The stage, for setting views, the budget and tier tables, and for instances that are not
    /// units. Always go through `Units` to update the stage, to despawn units, and to reload or
    /// remove their kinds.
    pub fn stage_mut(&mut self) -> &mut Stage {
        &mut self.stage
    }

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

    /// Gives units their state at `tick`. A unit that is left out stays as it is, and a snapshot
    /// for a tick that a unit already has is ignored. The call applies all valid entries, and
    /// returns the error of the first invalid entry.
    pub fn sync(
        &mut self,
        tick: u32,
        snapshots: impl IntoIterator<Item = (Unit, UnitSnapshot)>,
    ) -> Result<()> {
        let (start, _span) = (Instant::now(), self.spans[0].clone().entered());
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
        let (start, _span) = (Instant::now(), self.spans[1].clone().entered());
        let result = self.apply_all(
            events,
            |units, unit| units.table.prefetch_event_state(unit),
            |units, unit, event| units.hear(tick, unit, *event),
        );
        self.deferred_time += start.elapsed();
        result
    }

    /// Runs one frame, at the moment `tick` of the simulation. Pass the tick before the last synced
    /// tick, plus the fraction of a tick that has passed since that sync. So `tick` stays the same
    /// in a pause and follows the game's speed. It must never go back.
    ///
    /// The report and the budget include the time of syncing and posting since the last frame.
    pub fn update(&mut self, tick: f64) -> Result<FrameReport> {
        self.run_frame(tick, None)
    }

    /// As [`Self::update`], with the poses written to `target` as [`Stage::update_into`] writes them.
    pub fn update_into(&mut self, tick: f64, target: impl PoseTarget) -> Result<FrameReport> {
        self.run_frame(tick, Some(&Stripes::new(target)))
    }

    /// As [`Self::update`], with the same cues, but poses nothing; see [`Stage::advance`].
    pub fn advance(&mut self, tick: f64) -> Result<()> {
        self.step(tick, |stage, _, _, step| stage.advance(step))?;
        self.deferred_time = Duration::ZERO;
        Ok(())
    }

    fn run_frame(
        &mut self,
        tick: f64,
        host_memory: Option<&dyn HostMemory>,
    ) -> Result<FrameReport> {
        let mut report = self.step(tick, |stage, table, start, step| {
            stage.update_driven(start, step, Some(table), host_memory)
        })?;
        let room = self.queue.capacity() + self.cues.capacity();
        report.grew |= std::mem::replace(&mut self.room, room) != room;
        Ok(report)
    }

    /// Advances to `tick`. `run` steps the stage, and is given the time at which the frame's work
    /// began and the seconds of the step.
    fn step<T>(
        &mut self,
        tick: f64,
        run: impl FnOnce(&mut Stage, &UnitTable, Instant, f64) -> Result<T>,
    ) -> Result<T> {
        let now = Instant::now();
        let clock = self.table.clock;
        require(
            tick.abs() <= 2.0 * f64::from(u32::MAX),
            "a tick is not finite, or is out of range",
        )?;
        require(
            !self.has_drawn || tick >= clock.now,
            "the tick is before that of the last frame",
        )?;
        if !self.has_time || tick < clock.now {
            self.table.clock.now = tick;
        }
        (self.has_time, self.has_drawn) = (true, true);
        let step = ((tick - self.table.clock.now) * f64::from(clock.tick_seconds)).min(60.0);
        let start = now
            .checked_sub(std::mem::take(&mut self.deferred_time))
            .unwrap_or(now);
        self.cues.clear();
        self.taken = 0;
        self.spans[1].clone().in_scope(|| self.catch_up(tick));
        self.table.clock.now = tick;
        let outcome = run(&mut self.stage, &self.table, start, step)?;

        let joined = Instant::now();
        self.spans[2].clone().in_scope(|| self.pass_on_events());
        self.deferred_time = joined.elapsed();
        Ok(outcome)
    }

    /// The cues of the last frame that [`Self::next_cue`] has not taken. The cues of the
    /// simulation's events come first, sorted by time. The cues of clips follow, sorted by unit.
    pub fn cues(&self) -> &[Cue] {
        &self.cues[self.taken..]
    }

    /// Removes and returns the first of [`Self::cues`]. The result does not borrow the units, so
    /// the host may bind, unbind and ask for sockets while it works through the cues.
    pub fn next_cue(&mut self) -> Option<Cue> {
        let cue = *self.cues().first()?;
        self.taken += 1;
        Some(cue)
    }

    /// The text behind a cue's name.
    pub fn cue_name(&self, name: EventName) -> Option<&str> {
        self.cue_names.name(name.0)
    }

    /// Fits a [module](UnitDefinition::module), with its meshes and weapons. A new unit has the
    /// first module.
    pub fn set_module(&mut self, unit: Unit, module: usize) -> Result<()> {
        let (archetype, row) = self.table.find(unit)?;
        let archetype = &mut self.table.archetypes[archetype];
        require(
            module < archetype.data().modules.items.len(),
            "the unit has no module of this number",
        )?;
        archetype.event_states[row].module = module as u8;
        Ok(())
    }

    /// Holds a unit at one row of its table; see [`Stage::force_tier`].
    pub fn force_tier(&mut self, unit: Unit, tier: Option<usize>) -> Result<()> {
        self.stage.force_tier(unit.0, tier)
    }

    /// Hides units in the fog, or shows them again. They go on living, and giving cues.
    pub fn set_hidden(&mut self, units: impl IntoIterator<Item = (Unit, bool)>) -> Result<()> {
        self.stage
            .set_hidden(units.into_iter().map(|(unit, hidden)| (unit.0, hidden)))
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
            (*place, count) = (entry, count + 1);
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

/// Sets the `width` entries of `row` to `value`, and returns them. The column grows if `row` is
/// new.
fn fill_row<T: Copy>(column: &mut Vec<T>, row: usize, width: usize, value: T) -> &mut [T] {
    column.resize(column.len().max((row + 1) * width), value);
    let entries = &mut column[row * width..][..width];
    entries.fill(value);
    entries
}
