//! Kinds as they are added, changed and removed, with their memory and their sets of clips.

use crate::definition::AnimstageDefinition;
use crate::growing::{self, growing};
use crate::pointers::{create, destroy, get, get_mut, out, text};
use crate::stage::{AnimstageStage, Owner, stage_mut, stage_ref};
use crate::status::{AnimstageStatus, Failure, guard};
use crate::types::AnimstageKind;
use animstage::{Capacity, ClipSet, Kind, Tiers};
use std::ffi::c_char;

/// Baked clips that serve every model of their skeleton. They are in memory once, however many kinds use them.
pub struct AnimstageClipSet(ClipSet);

/// What to reserve for a kind. Within it, no frame or command allocates; past it, the stage grows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageCapacity {
    /// `sizeof(AnimstageCapacity)`.
    pub size: usize,
    /// How many are alive at once.
    pub instances: usize,
    /// How many have a private pose at once; 0 for all.
    pub poses: usize,
    /// How many are interpolated at once; 0 for up to 256.
    pub interpolated: usize,
    /// How many events one frame brings; 0 for about four an instance.
    pub events: usize,
}
growing!(AnimstageCapacity);

impl From<AnimstageCapacity> for Capacity {
    fn from(given: AnimstageCapacity) -> Self {
        let mut capacity = Self::new(given.instances);
        if given.poses != 0 {
            capacity = capacity.poses(given.poses);
        }
        if given.interpolated != 0 {
            capacity = capacity.interpolated(given.interpolated);
        }
        if given.events != 0 {
            capacity = capacity.events(given.events);
        }
        capacity
    }
}

/// A built-in tier table. A definition file can give any other.
pub type AnimstageTiers = u32;
/// For a camera among the characters, and the default.
pub const ANIMSTAGE_TIERS_ACTION: AnimstageTiers = 0;
/// For a camera above a battle.
pub const ANIMSTAGE_TIERS_RTS: AnimstageTiers = 1;
/// Every instance in view asks for full quality, and only the budget demotes.
pub const ANIMSTAGE_TIERS_OFF: AnimstageTiers = 2;

/// Registers `definition`, with memory for `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_add_kind(
    stage: *mut AnimstageStage,
    definition: *const AnimstageDefinition,
    capacity: *const AnimstageCapacity,
    kind: *mut AnimstageKind,
) -> AnimstageStatus {
    guard(|| {
        let (kind, definition) = (out(kind, "kind")?, &get(definition, "definition")?.plain);
        let added = stage_mut(stage)?.add_kind(definition, growing::read(capacity, "capacity")?)?;
        Ok(kind.write(added.to_bits()))
    })
}

/// Raises what is reserved for `kind` to at least `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_reserve(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    capacity: *const AnimstageCapacity,
) -> AnimstageStatus {
    guard(|| {
        let capacity = growing::read(capacity, "capacity")?;
        Ok(stage_mut(stage)?.reserve(Kind::from_bits(kind), capacity)?)
    })
}

/// Swaps the definition of `kind` under its instances or units. Parameters, states, progress and
/// handles carry over by name. Poses are absent until the next frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_reload(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    definition: *const AnimstageDefinition,
) -> AnimstageStatus {
    guard(|| {
        let (stage, definition) = (get_mut(stage, "stage")?, get(definition, "definition")?);
        let kind = Kind::from_bits(kind);
        Ok(match &mut stage.owner {
            Owner::Units(units) if stage.unit_kinds.contains(&kind) => {
                units.reload(kind, definition.unit()?)
            }
            owner => owner.stage_mut()?.reload(kind, &definition.plain),
        }?)
    })
}

/// Gives `kind` another tier table, from the next frame on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_tiers(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    tiers: AnimstageTiers,
) -> AnimstageStatus {
    guard(|| {
        let tiers = match tiers {
            ANIMSTAGE_TIERS_ACTION => Tiers::action(),
            ANIMSTAGE_TIERS_RTS => Tiers::rts(),
            ANIMSTAGE_TIERS_OFF => Tiers::off(),
            other => return Err(Failure::unknown("tiers", other)),
        };
        Ok(stage_mut(stage)?.set_tiers(Kind::from_bits(kind), &tiers)?)
    })
}

/// Removes a kind that has no instances or units, and gives its memory back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_remove_kind(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
) -> AnimstageStatus {
    guard(|| {
        let (stage, kind) = (get_mut(stage, "stage")?, Kind::from_bits(kind));
        match &mut stage.owner {
            Owner::Units(units) if stage.unit_kinds.contains(&kind) => units.remove_kind(kind),
            owner => owner.stage_mut()?.remove_kind(kind),
        }?;
        Ok(stage.unit_kinds.remove(&kind))
    })
}

/// Gives back the memory that the live instances do not need. It lowers what is reserved for each
/// kind, and gives poses new offsets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_shrink_to_fit(stage: *mut AnimstageStage) -> AnimstageStatus {
    guard(|| stage_mut(stage).map(|stage| stage.shrink_to_fit()))
}

/// Makes an object for the definition that `kind` has now, with the clips that were added to it.
/// For a kind of units it lacks the `[unit]` table, so look cues up in the definition that you loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_kind_definition(
    stage: *const AnimstageStage,
    kind: AnimstageKind,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        Ok(stage_ref(stage)?
            .definition(Kind::from_bits(kind))?
            .clone()
            .into())
    })
}

/// Makes a set of all the clips of `definition`. The set does not keep its meshes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_clip_set_create(
    definition: *const AnimstageDefinition,
    set: *mut *mut AnimstageClipSet,
) -> AnimstageStatus {
    create(set, "set", || {
        Ok(AnimstageClipSet(ClipSet::new(
            get(definition, "definition")?.model(),
        )))
    })
}

/// Makes a set of all the clips of a model file or a baked file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_clip_set_load(
    path: *const c_char,
    set: *mut *mut AnimstageClipSet,
) -> AnimstageStatus {
    create(set, "set", || {
        Ok(AnimstageClipSet(ClipSet::load(text(path, "path")?)?))
    })
}

/// Frees a set. Kinds that it was added to keep its clips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_clip_set_destroy(set: *mut AnimstageClipSet) -> AnimstageStatus {
    destroy(set)
}

/// Adds the clips of `set` to `kind`. Whatever plays goes on, and handles stay valid. Look the new
/// clips up in what `animstage_kind_definition` then gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_add_clips(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    set: *const AnimstageClipSet,
) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.add_clips(Kind::from_bits(kind), &get(set, "set")?.0)?))
}

/// Undoes `animstage_add_clips`. An action that plays one of the set's clips is interrupted, and a
/// layer that plays one goes back to its default state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_remove_clips(
    stage: *mut AnimstageStage,
    kind: AnimstageKind,
    set: *const AnimstageClipSet,
) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.remove_clips(Kind::from_bits(kind), &get(set, "set")?.0)?))
}
