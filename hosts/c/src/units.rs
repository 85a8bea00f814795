//! What a simulation tells its units. A unit's handle is its instance, so calls on instances fit it.

use crate::definition::AnimstageDefinition;
use crate::frame::{Target, keep_report};
use crate::growing::{self, growing};
use crate::instance::each;
use crate::pointers::{get, get_mut, out};
use crate::stage::{AnimstageStage, Owner};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::{AnimstageInstance, AnimstageKind, AnimstageState, optional};
use animstage::units::{Unit, UnitEvent, UnitSnapshot, Units};
use animstage::{Instance, Kind, State};
use std::ffi::c_void;

/// One unit at one tick.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageUnitSnapshot {
    /// `sizeof(AnimstageUnitSnapshot)`.
    pub size: usize,
    /// Where the model's origin is.
    pub position: [f32; 3],
    /// Radians about y: 0 faces +z, and a quarter turn faces +x.
    pub heading: f32,
    /// Per second. It steers suspension, bank and pitch.
    pub velocity: [f32; 3],
    /// The direction in the world that turrets turn to. With none, they go back to rest.
    pub aim: [f32; 3],
    /// For a building, from 0 to 1, which is finished.
    pub build_progress: f32,
    /// For an organic unit, from 0.
    pub growth_stage: u8,
}
growing!(AnimstageUnitSnapshot);

/// What the simulation did to a unit.
pub type AnimstageUnitEventKind = u32;
/// It shot `weapon`.
pub const ANIMSTAGE_UNIT_EVENT_FIRED: AnimstageUnitEventKind = 0;
/// It died. Later events are ignored.
pub const ANIMSTAGE_UNIT_EVENT_DIED: AnimstageUnitEventKind = 1;
/// It lost `damage`.
pub const ANIMSTAGE_UNIT_EVENT_DAMAGED: AnimstageUnitEventKind = 2;
/// It began to work, playing `state` if that is not 0.
pub const ANIMSTAGE_UNIT_EVENT_STARTED: AnimstageUnitEventKind = 3;
/// It stopped doing that.
pub const ANIMSTAGE_UNIT_EVENT_STOPPED: AnimstageUnitEventKind = 4;
/// It reached `growth_stage`.
pub const ANIMSTAGE_UNIT_EVENT_GREW: AnimstageUnitEventKind = 5;

/// Something that the simulation did to a unit.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageUnitEvent {
    /// `sizeof(AnimstageUnitEvent)`.
    pub size: usize,
    /// Which of the next fields counts.
    pub kind: AnimstageUnitEventKind,
    /// From 0, among those of its module, or with no modules among those of its file.
    pub weapon: u32,
    /// A base-layer state of its file.
    pub state: AnimstageState,
    /// A fraction of its health, from 0 to 1.
    pub damage: f32,
    /// From 0.
    pub growth_stage: u8,
}
growing!(AnimstageUnitEvent);

impl From<AnimstageUnitSnapshot> for UnitSnapshot {
    fn from(given: AnimstageUnitSnapshot) -> Self {
        let mut snapshot = Self::at(given.position, given.heading);
        snapshot.velocity = given.velocity;
        snapshot.aim = given.aim;
        snapshot.build_progress = given.build_progress;
        snapshot.growth_stage = given.growth_stage;
        snapshot
    }
}

impl AnimstageUnitEvent {
    fn to_event(self) -> Result<UnitEvent> {
        Ok(match self.kind {
            ANIMSTAGE_UNIT_EVENT_FIRED => UnitEvent::Fired(self.weapon as usize),
            ANIMSTAGE_UNIT_EVENT_DIED => UnitEvent::Died,
            ANIMSTAGE_UNIT_EVENT_DAMAGED => UnitEvent::Damaged(self.damage),
            ANIMSTAGE_UNIT_EVENT_STARTED => {
                UnitEvent::Started(optional(self.state, State::from_bits))
            }
            ANIMSTAGE_UNIT_EVENT_STOPPED => UnitEvent::Stopped,
            ANIMSTAGE_UNIT_EVENT_GREW => UnitEvent::Grew(self.growth_stage),
            other => return Err(Failure::unknown("kind", other)),
        })
    }
}

fn no_units() -> Failure {
    Failure::invalid("the stage has no units, since it was made with no `tick_rate`")
}

pub(crate) unsafe fn units_ref<'a>(stage: *const AnimstageStage) -> Result<&'a Units> {
    match &get(stage, "stage")?.owner {
        Owner::Units(units) => Ok(units),
        _ => Err(no_units()),
    }
}

pub(crate) unsafe fn units_mut<'a>(stage: *mut AnimstageStage) -> Result<&'a mut Units> {
    match &mut get_mut(stage, "stage")?.owner {
        Owner::Units(units) => Ok(units),
        _ => Err(no_units()),
    }
}

pub(crate) fn to_unit(bits: AnimstageInstance) -> Unit {
    Unit::from_instance(Instance::from_bits(bits))
}

/// Registers a unit's `definition`, with memory for `capacity` units of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_add_kind(
    stage: *mut AnimstageStage,
    definition: *const AnimstageDefinition,
    capacity: usize,
    kind: *mut AnimstageKind,
) -> AnimstageStatus {
    guard(|| {
        let (kind, definition) = (out(kind, "kind")?, get(definition, "definition")?.unit()?);
        let added = units_mut(stage)?.add_kind(definition, capacity)?;
        get_mut(stage, "stage")?.unit_kinds.insert(added);
        Ok(kind.write(added.to_bits()))
    })
}

/// Adds a unit for `entity`, as it is at `tick`. The number comes back in cues, and seeds the
/// unit's variety. The unit is an instance, and `animstage_despawn` unbinds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_bind(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    entity: u64,
    tick: u32,
    snapshot: *const AnimstageUnitSnapshot,
    unit: *mut AnimstageInstance,
) -> AnimstageStatus {
    guard(|| {
        let (unit, snapshot) = (
            out(unit, "unit")?,
            growing::read(snapshot, "snapshot")?.into(),
        );
        let bound = units_mut(stage)?.bind(Kind::from_bits(kind), entity, tick, &snapshot)?;
        Ok(unit.write(bound.instance().to_bits()))
    })
}

/// Gives units their state at `tick`. One that is left out stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_sync(
    stage: *mut AnimstageStage,
    tick: u32,
    instances: *const AnimstageInstance,
    snapshots: *const AnimstageUnitSnapshot,
    count: usize,
) -> AnimstageStatus {
    guard(|| {
        let snapshots = growing::read_all(snapshots, count, "snapshots")?.map(Into::into);
        let units = each(instances, count)?.map(Unit::from_instance);
        Ok(units_mut(stage)?.sync(tick, units.zip(snapshots))?)
    })
}

/// Tells what happened at `tick`. Each event takes effect when a frame reaches it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_post(
    stage: *mut AnimstageStage,
    tick: u32,
    instances: *const AnimstageInstance,
    events: *const AnimstageUnitEvent,
    count: usize,
) -> AnimstageStatus {
    guard(|| {
        let events = growing::read_all(events, count, "events")?;
        let understood = events
            .clone()
            .try_for_each(|event| event.to_event().map(drop));
        let units = each(instances, count)?.map(Unit::from_instance);
        let valid = units
            .zip(events)
            .filter_map(|(unit, event)| Some((unit, event.to_event().ok()?)));
        let posted = units_mut(stage)?.post(tick, valid);
        understood.and(posted.map_err(Into::into))
    })
}

/// Runs one frame, at the moment `tick` of the simulation: the tick before the last one synced, plus
/// the fraction of a tick that has passed since.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_update(
    stage: *mut AnimstageStage,
    tick: f64,
) -> AnimstageStatus {
    guard(|| keep_report(stage, units_mut(stage)?.update(tick)?))
}

/// As `animstage_units_update`, with the `target` of `animstage_update_into`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_update_into(
    stage: *mut AnimstageStage,
    tick: f64,
    target: *mut c_void,
    target_bytes: usize,
) -> AnimstageStatus {
    guard(|| {
        let target = Target::new(target, target_bytes)?;
        keep_report(stage, units_mut(stage)?.update_into(tick, target)?)
    })
}

/// As `animstage_units_update`, with the same cues, but poses nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_advance(
    stage: *mut AnimstageStage,
    tick: f64,
) -> AnimstageStatus {
    guard(|| Ok(units_mut(stage)?.advance(tick)?))
}

/// Fits the module of this `number`, with its meshes and weapons. Units start with the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_set_module(
    stage: *mut AnimstageStage,
    unit: AnimstageInstance,
    number: u32,
) -> AnimstageStatus {
    guard(|| Ok(units_mut(stage)?.set_module(to_unit(unit), number as usize)?))
}
