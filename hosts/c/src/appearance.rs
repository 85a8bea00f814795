//! What to draw and to hear for units.

use crate::growing::{self, growing};
use crate::names::named;
use crate::pointers::{fill, out};
use crate::stage::AnimstageStage;
use crate::status::{AnimstageStatus, Result, guard};
use crate::types::*;
use crate::units::{to_unit, units_mut, units_ref};
use animstage::units::{Appearance, Cue, CueKind};
use animstage::{EventName, Socket};

/// One unit at the moment of the last frame; `animstage_pose` gives its palette. The numbers after
/// `transform` are for its materials, each from 0 to 1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageAppearance {
    /// `sizeof(AnimstageAppearance)`.
    pub size: usize,
    /// Its handle.
    pub unit: AnimstageInstance,
    /// The number that it was bound with.
    pub entity: u64,
    /// From model space to the world, with bank, wobble, growth, tipping and collapse.
    pub transform: AnimstageTransform,
    /// 1 until the remains fade.
    pub opacity: f32,
    /// The fraction of health just lost, dying away.
    pub damage: f32,
    /// Of a building's construction.
    pub build_progress: f32,
    /// How far a building is through its foundation or its scaffold; 1 when finished.
    pub build_blend: f32,
    /// Of an organic unit; 1 for others.
    pub growth: f32,
    /// Beats while the unit works.
    pub pulse: f32,
}
growing!(AnimstageAppearance);

/// What a cue tells. Pass over those that you do not know.
pub type AnimstageCueKind = u32;
/// The flash of a shot.
pub const ANIMSTAGE_CUE_MUZZLE: AnimstageCueKind = 0;
/// The sound of a shot.
pub const ANIMSTAGE_CUE_SOUND: AnimstageCueKind = 1;
/// An event of a clip, such as a footstep.
pub const ANIMSTAGE_CUE_CLIP: AnimstageCueKind = 2;
/// A change in the unit's life, such as `damaged`, `built` or `died`.
pub const ANIMSTAGE_CUE_LIFE: AnimstageCueKind = 3;
/// The remains have faded, and the unit can be despawned.
pub const ANIMSTAGE_CUE_DONE: AnimstageCueKind = 4;

/// A moment for an effect or a sound. Each comes exactly once, whether or not the unit is in view.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageCue {
    /// `sizeof(AnimstageCue)`.
    pub size: usize,
    /// Whose cue it is. The host may have despawned it since.
    pub unit: AnimstageInstance,
    /// The number that the unit was bound with.
    pub entity: u64,
    /// Compare it with what `animstage_definition_cue` gives.
    pub name: AnimstageEventName,
    /// Where on the unit, or 0.
    pub socket: AnimstageSocket,
    /// When, on the simulation's clock.
    pub tick: f64,
    /// What sort of moment it is.
    pub kind: AnimstageCueKind,
}
growing!(AnimstageCue);

impl From<Appearance<'_>> for AnimstageAppearance {
    fn from(appearance: Appearance) -> Self {
        let values = appearance.shader_values();
        Self {
            size: 0,
            unit: appearance.unit().instance().to_bits(),
            entity: appearance.entity(),
            transform: appearance.transform().into(),
            opacity: values.opacity,
            damage: values.damage,
            build_progress: values.build_progress,
            build_blend: values.build_blend,
            growth: values.growth,
            pulse: values.pulse,
        }
    }
}

fn convert(cue: &Cue) -> Option<AnimstageCue> {
    Some(AnimstageCue {
        size: 0,
        unit: cue.unit.instance().to_bits(),
        entity: cue.entity,
        name: cue.name.to_bits(),
        socket: cue.socket.map_or(0, Socket::to_bits),
        tick: cue.tick,
        kind: match cue.kind {
            CueKind::Muzzle => ANIMSTAGE_CUE_MUZZLE,
            CueKind::Sound => ANIMSTAGE_CUE_SOUND,
            CueKind::Clip => ANIMSTAGE_CUE_CLIP,
            CueKind::Life => ANIMSTAGE_CUE_LIFE,
            CueKind::Done => ANIMSTAGE_CUE_DONE,
            _ => return None,
        },
    })
}

unsafe fn appearance_of<'a>(
    stage: *const AnimstageStage,
    unit: AnimstageInstance,
) -> Result<Appearance<'a>> {
    Ok(units_ref(stage)?.appearance(to_unit(unit))?)
}

/// One unit, in view or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_appearance(
    stage: *const AnimstageStage,
    unit: AnimstageInstance,
    appearance: *mut AnimstageAppearance,
) -> AnimstageStatus {
    guard(|| {
        growing::write(appearance, "appearance", || {
            Ok(appearance_of(stage, unit)?.into())
        })
    })
}

/// Lists every unit that has a pose to draw.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_appearances(
    stage: *const AnimstageStage,
    buffer: *mut AnimstageAppearance,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let appearances = units_ref(stage)?.appearances().map(Into::into);
        growing::write_all(appearances, buffer, capacity, count)
    })
}

/// Lists the numbers of the meshes to draw for a unit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_meshes(
    stage: *const AnimstageStage,
    unit: AnimstageInstance,
    buffer: *mut u32,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        fill(
            appearance_of(stage, unit)?.meshes().map(|mesh| mesh as u32),
            buffer,
            capacity,
            count,
        )
    })
}

/// Lists how far each wheel has rolled since the unit was bound, in radians, in the file's order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_wheel_angles(
    stage: *const AnimstageStage,
    unit: AnimstageInstance,
    buffer: *mut f64,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        fill(
            appearance_of(stage, unit)?.wheel_angles(),
            buffer,
            capacity,
            count,
        )
    })
}

/// Lists how far to scroll each track's texture, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_track_offsets(
    stage: *const AnimstageStage,
    unit: AnimstageInstance,
    buffer: *mut f32,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        fill(
            appearance_of(stage, unit)?.track_offsets(),
            buffer,
            capacity,
            count,
        )
    })
}

/// Lists each turret's yaw on what carries it, in radians.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_turret_angles(
    stage: *const AnimstageStage,
    unit: AnimstageInstance,
    buffer: *mut f32,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        fill(
            appearance_of(stage, unit)?.turret_angles(),
            buffer,
            capacity,
            count,
        )
    })
}

/// Where `socket` is in the world now, at full quality. It poses the unit on the calling thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_socket(
    stage: *mut AnimstageStage,
    unit: AnimstageInstance,
    socket: AnimstageSocket,
    matrix: *mut AnimstageMat3x4,
) -> AnimstageStatus {
    guard(|| {
        let found = units_mut(stage)?.socket(to_unit(unit), Socket::from_bits(socket))?;
        Ok(out(matrix, "matrix")?.write(found.into()))
    })
}

/// Lists the cues of the last frame: those of the simulation's events by time, then those of clips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_cues(
    stage: *const AnimstageStage,
    buffer: *mut AnimstageCue,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let cues = units_ref(stage)?.cues().iter().filter_map(convert);
        growing::write_all(cues, buffer, capacity, count)
    })
}

/// The text behind a cue's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_units_cue_name(
    stage: *const AnimstageStage,
    cue: AnimstageEventName,
    name: *mut AnimstageText,
) -> AnimstageStatus {
    guard(|| {
        let found = units_ref(stage)?.cue_name(EventName::from_bits(cue));
        Ok(out(name, "name")?.write(named(found)?))
    })
}
