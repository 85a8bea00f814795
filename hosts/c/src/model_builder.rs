//! Models from files, memory and raw arrays.

use crate::files::AnimstageFiles;
use crate::growing::{self, growing};
use crate::pointers::{array, create, destroy, get, get_mut, text};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::{AnimstageMat3x4, AnimstageTransform};
use animstage::{ClipBuilder, Importer, Keys, Mat3x4, Mesh, ModelBuilder};
use std::ffi::{c_char, c_void};

/// A model whose clips are not baked yet. Joints, skins and morphs are numbered from 0 as they are
/// added. What was added is checked when a definition is made of it.
pub struct AnimstageModelBuilder(pub(crate) ModelBuilder);

/// What a track moves.
pub type AnimstageChannel = u32;
/// A joint's translation: 3 floats a value.
pub const ANIMSTAGE_CHANNEL_TRANSLATION: AnimstageChannel = 0;
/// A joint's rotation: x, y, z and w.
pub const ANIMSTAGE_CHANNEL_ROTATION: AnimstageChannel = 1;
/// A joint's scale: 3 floats a value.
pub const ANIMSTAGE_CHANNEL_SCALE: AnimstageChannel = 2;
/// A morph's weight: 1 float a value.
pub const ANIMSTAGE_CHANNEL_MORPH: AnimstageChannel = 3;

/// How a track goes from key to key.
pub type AnimstageInterpolation = u32;
/// By straight lines, or for rotations by the shortest arc.
pub const ANIMSTAGE_INTERPOLATION_LINEAR: AnimstageInterpolation = 0;
/// Each value holds until the next key.
pub const ANIMSTAGE_INTERPOLATION_STEP: AnimstageInterpolation = 1;
/// A Hermite spline, with three values a key: in-tangent, value and out-tangent.
pub const ANIMSTAGE_INTERPOLATION_CUBIC: AnimstageInterpolation = 2;

/// The keys of one channel of one joint or morph.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageTrack {
    /// `sizeof(AnimstageTrack)`.
    pub size: usize,
    /// The number of the joint or the morph.
    pub target: u32,
    /// What it moves.
    pub channel: AnimstageChannel,
    /// How it goes from key to key.
    pub interpolation: AnimstageInterpolation,
    /// In seconds, never decreasing.
    pub times: *const f32,
    /// The keys' values, side by side.
    pub values: *const f32,
    /// The number of times.
    pub key_count: usize,
}

/// The vertices of a mesh, which the stage measures for bounds.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageMesh {
    /// `sizeof(AnimstageMesh)`.
    pub size: usize,
    /// It may be null.
    pub name: *const c_char,
    /// The joint that carries the mesh. A rigid mesh gets that joint's matrix in the palette.
    pub joint: u32,
    /// The skin that deforms it, if it has `skin_joints`.
    pub skin: u32,
    /// 3 floats a vertex.
    pub positions: *const f32,
    /// 4 places in the skin a vertex, or null for a rigid mesh.
    pub skin_joints: *const u16,
    /// The weights of `skin_joints`.
    pub skin_weights: *const f32,
    /// It may be 0.
    pub vertex_count: usize,
}
growing!(AnimstageTrack, AnimstageMesh);

impl AnimstageTrack {
    unsafe fn keys<T: Copy>(&self) -> Result<Keys<T>> {
        let (count, values) = (self.key_count, self.values);
        let times = array(self.times, count, "times")?.iter().copied();
        let plain = || array(values.cast::<T>(), count, "values").map(|all| all.iter().copied());
        Ok(match self.interpolation {
            ANIMSTAGE_INTERPOLATION_LINEAR => Keys::linear(times.zip(plain()?)),
            ANIMSTAGE_INTERPOLATION_STEP => Keys::step(times.zip(plain()?)),
            ANIMSTAGE_INTERPOLATION_CUBIC => {
                Keys::cubic(times.zip(array(values.cast(), count, "values")?.iter().copied()))
            }
            other => return Err(Failure::unknown("interpolation", other)),
        })
    }
}

unsafe fn edit<'a>(builder: *mut AnimstageModelBuilder) -> Result<&'a mut ModelBuilder> {
    Ok(&mut get_mut(builder, "builder")?.0)
}

unsafe fn name_or_empty<'a>(name: *const c_char) -> Result<&'a str> {
    if name.is_null() {
        Ok("")
    } else {
        text(name, "name")
    }
}

/// Makes a builder with nothing in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_create(
    builder: *mut *mut AnimstageModelBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        Ok(AnimstageModelBuilder(ModelBuilder::new()))
    })
}

/// Imports a glTF, VRM, BVH or baked file, or in a build with `ANIMSTAGE_FBX` an FBX file.
/// Every glTF node becomes the joint of the same number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_load(
    path: *const c_char,
    builder: *mut *mut AnimstageModelBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        let imported = ModelBuilder::load(text(path, "path")?)?;
        Ok(AnimstageModelBuilder(imported))
    })
}

/// Imports the bytes of a `.gltf` or `.glb` file. `files` may be null if it names no others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_from_gltf(
    bytes: *const c_void,
    length: usize,
    files: *const AnimstageFiles,
    builder: *mut *mut AnimstageModelBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        let files = growing::read_or_default(files, "files")?;
        let bytes = array(bytes.cast(), length, "bytes")?;
        let imported = ModelBuilder::from_gltf(bytes, |path| files.bytes(path))?;
        Ok(AnimstageModelBuilder(imported))
    })
}

/// As `animstage_model_builder_load`, from a file's bytes. Its `name` tells the format where the bytes do
/// not. With `source_units`, an FBX or a BVH file keeps its own units and axes. `files` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_read(
    name: *const c_char,
    bytes: *const c_void,
    length: usize,
    files: *const AnimstageFiles,
    source_units: bool,
    builder: *mut *mut AnimstageModelBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        let files = growing::read_or_default(files, "files")?;
        let (name, bytes) = (text(name, "name")?, array(bytes.cast(), length, "bytes")?);
        let importer = match source_units {
            true => Importer::new().source_units(),
            false => Importer::new(),
        };
        Ok(AnimstageModelBuilder(importer.read(
            name,
            bytes,
            |path| files.bytes(path),
        )?))
    })
}

/// Frees a builder. Definitions that were made of it stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_destroy(
    builder: *mut AnimstageModelBuilder,
) -> AnimstageStatus {
    destroy(builder)
}

/// Adds `count` joints. A root's parent is -1, and a parent may come after its children. `names`
/// and any of its entries may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_joints(
    builder: *mut AnimstageModelBuilder,
    names: *const *const c_char,
    parents: *const i32,
    rest_pose: *const AnimstageTransform,
    count: usize,
) -> AnimstageStatus {
    guard(|| {
        let (builder, parents) = (edit(builder)?, array(parents, count, "parents")?);
        let rest_pose = array(rest_pose, count, "rest_pose")?;
        let names = array(names, if names.is_null() { 0 } else { count }, "names")?;
        let names = names.iter().map(|name| name_or_empty(*name));
        let names = names.collect::<Result<Vec<_>>>()?;
        for (at, (parent, rest)) in parents.iter().zip(rest_pose).enumerate() {
            let name = names.get(at).copied().unwrap_or_default();
            builder.add_joint(name, usize::try_from(*parent).ok(), (*rest).into());
        }
        Ok(())
    })
}

/// Adds a skin of `count` joints, in the order that vertices number them. `name` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_skin(
    builder: *mut AnimstageModelBuilder,
    name: *const c_char,
    joints: *const u32,
    inverse_binds: *const AnimstageMat3x4,
    count: usize,
) -> AnimstageStatus {
    guard(|| {
        let joints = (array(joints, count, "joints")?.iter())
            .zip(array(inverse_binds, count, "inverse_binds")?)
            .map(|(joint, matrix)| (*joint as usize, Mat3x4 { rows: matrix.rows }));
        Ok(edit(builder)?.add_skin(name_or_empty(name)?, joints))
    })
}

/// Adds a morph weight for the mesh on `joint`. `name` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_morph(
    builder: *mut AnimstageModelBuilder,
    name: *const c_char,
    joint: u32,
    rest: f32,
) -> AnimstageStatus {
    guard(|| Ok(edit(builder)?.add_morph(name_or_empty(name)?, joint as usize, rest)))
}

/// Adds a mesh. With none, bounds are guessed from the lengths of the bones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_mesh(
    builder: *mut AnimstageModelBuilder,
    mesh: *const AnimstageMesh,
) -> AnimstageStatus {
    guard(|| {
        let (given, mut mesh) = (growing::read(mesh, "mesh")?, Mesh::default());
        let count = given.vertex_count;
        mesh.name = name_or_empty(given.name)?.into();
        mesh.joint = given.joint as usize;
        mesh.positions = array(given.positions.cast(), count, "positions")?.into();
        if !given.skin_joints.is_null() {
            mesh.skin = Some(given.skin as usize);
            mesh.skin_joints = array(given.skin_joints.cast(), count, "skin_joints")?.into();
            mesh.skin_weights = array(given.skin_weights.cast(), count, "skin_weights")?.into();
        }
        Ok(edit(builder)?.add_mesh(mesh))
    })
}

/// Adds a clip of `count` tracks. It lasts `duration` seconds, or with 0 until its last key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_clip(
    builder: *mut AnimstageModelBuilder,
    name: *const c_char,
    duration: f32,
    tracks: *const AnimstageTrack,
    count: usize,
) -> AnimstageStatus {
    guard(|| {
        let mut clip = ClipBuilder::new(text(name, "name")?);
        if duration != 0.0 {
            clip.duration(duration);
        }
        for track in growing::read_all(tracks, count, "tracks")? {
            let target = track.target as usize;
            match track.channel {
                ANIMSTAGE_CHANNEL_TRANSLATION => {
                    clip.translation(target, track.keys::<[f32; 3]>()?)
                }
                ANIMSTAGE_CHANNEL_ROTATION => clip.rotation(target, track.keys::<[f32; 4]>()?),
                ANIMSTAGE_CHANNEL_SCALE => clip.scale(target, track.keys::<[f32; 3]>()?),
                ANIMSTAGE_CHANNEL_MORPH => clip.morph(target, track.keys()?),
                other => return Err(Failure::unknown("channel", other)),
            };
        }
        Ok(edit(builder)?.add_clip(clip))
    })
}

/// Has the clip called `clip` fire an event whenever playback crosses `seconds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_event(
    builder: *mut AnimstageModelBuilder,
    clip: *const c_char,
    name: *const c_char,
    seconds: f32,
) -> AnimstageStatus {
    guard(|| {
        let clip = edit(builder)?.clip_mut(text(clip, "clip")?)?;
        Ok(clip.event(text(name, "name")?, seconds))
    })
}

/// Gives the clip called `clip` a window that is open from `start` to `end` seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_window(
    builder: *mut AnimstageModelBuilder,
    clip: *const c_char,
    name: *const c_char,
    start: f32,
    end: f32,
) -> AnimstageStatus {
    guard(|| {
        let clip = edit(builder)?.clip_mut(text(clip, "clip")?)?;
        Ok(clip.window(text(name, "name")?, start, end))
    })
}

/// Gives the clip called `clip` a curve. Its keys are those of a morph's `track`, whose `target` and
/// `channel` are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_add_curve(
    builder: *mut AnimstageModelBuilder,
    clip: *const c_char,
    name: *const c_char,
    track: *const AnimstageTrack,
) -> AnimstageStatus {
    guard(|| {
        let keys = growing::read(track, "track")?.keys()?;
        let clip = edit(builder)?.clip_mut(text(clip, "clip")?)?;
        Ok(clip.curve(text(name, "name")?, keys))
    })
}

/// Says which way is up in model space, for root motion. `axis` is 3 floats, and is y at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_set_up_axis(
    builder: *mut AnimstageModelBuilder,
    axis: *const f32,
) -> AnimstageStatus {
    guard(|| Ok(edit(builder)?.up_axis(*get(axis.cast::<[f32; 3]>(), "axis")?)))
}

/// Takes the travel of `joint` over the ground out of the clip called `clip`, and with `yaw` its
/// turning too, and reports that as root motion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_set_root_motion(
    builder: *mut AnimstageModelBuilder,
    clip: *const c_char,
    joint: u32,
    yaw: bool,
) -> AnimstageStatus {
    guard(|| {
        let clip = edit(builder)?.clip_mut(text(clip, "clip")?)?;
        Ok(clip.root_motion(joint as usize, yaw))
    })
}

/// Sets the error allowed in baking, as a fraction of the model's size from 1e-5 to 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_model_builder_set_tolerance(
    builder: *mut AnimstageModelBuilder,
    tolerance: f32,
) -> AnimstageStatus {
    guard(|| Ok(edit(builder)?.tolerance(tolerance)))
}
