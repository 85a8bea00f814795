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
mod binding;
mod cue;
mod definition;
mod event_queue;
mod events;
mod footing;
mod handle;
mod infantry;
mod input;
mod kinds;
mod motion;
mod moving_parts;
mod save;
mod sync;
mod unit_table;

pub use appearance::{Appearance, ShaderValues};
pub use cue::{Cue, CueKind};
pub use definition::UnitDefinition;
pub use handle::Unit;
pub use input::{UnitEvent, UnitSnapshot};

use crate::error::{Result, require};
use crate::names::Table;
use crate::output::{HostMemory, PoseTarget, Stripes};
use crate::{EventName, FrameReport, Stage};
use animstage_profiling::named_span;
use event_queue::EventQueue;
use motion::Clock;
use std::time::Duration;
use tracing::Span;
use unit_table::UnitTable;
use web_time::Instant;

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
    spans: Spans,
}

/// The profiling spans of the work around the stage's frame.
#[derive(Debug)]
struct Spans {
    sync: Span,
    events: Span,
    cues: Span,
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
            spans: Spans {
                sync: named_span("units sync"),
                events: named_span("units events"),
                cues: named_span("units cues"),
            },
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

    /// Runs one frame, at the moment `tick` of the simulation. Pass the tick before the last synced
    /// tick, plus the fraction of a tick that has passed since that sync. So `tick` stays the same
    /// in a pause and follows the game's speed. It must never go back.
    ///
    /// The report and the budget include the time of syncing and posting since the last frame.
    pub fn update(&mut self, tick: f64) -> Result<FrameReport> {
        self.run_frame(tick, None)
    }

    /// As [`Self::update`], with the poses written to `target` as [`Stage::update_into`] writes
    /// them.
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
        self.has_time = true;
        self.has_drawn = true;
        let step = ((tick - self.table.clock.now) * f64::from(clock.tick_seconds)).min(60.0);
        let start = now
            .checked_sub(std::mem::take(&mut self.deferred_time))
            .unwrap_or(now);
        self.cues.clear();
        self.taken = 0;
        self.spans.events.clone().in_scope(|| self.catch_up(tick));
        self.table.clock.now = tick;
        let outcome = run(&mut self.stage, &self.table, start, step)?;

        let joined = Instant::now();
        self.spans.cues.clone().in_scope(|| self.pass_on_events());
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
}
