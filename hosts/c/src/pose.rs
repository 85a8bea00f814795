//! Palettes and sockets.

use crate::growing::{self, growing};
use crate::pointers::{array, fill, out};
use crate::stage::{AnimstageStage, stage_mut, stage_ref};
use crate::status::{ANIMSTAGE_NO_POSE, AnimstageStatus, Failure, Result, guard};
use crate::types::*;
use animstage::{CompactTransform, Instance, Mat3x4, Pose, Socket};

/// A view of what to draw for one instance, in model space. The pointers last until the next call
/// that changes the stage, or for a snapshot until its reader takes another.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct AnimstagePose {
    /// `sizeof(AnimstagePose)`.
    pub size: usize,
    /// Whose pose it is.
    pub instance: AnimstageInstance,
    /// The skinning matrices, aligned to 16 bytes and ready to upload. Null for a compact palette, and for
    /// one that was written to the host's memory.
    pub palette: *const AnimstageMat3x4,
    /// That of the frame before; null unless the definition keeps it.
    pub previous_palette: *const AnimstageMat3x4,
    /// The matrices in each of those.
    pub palette_length: usize,
    /// By the morph's number.
    pub morph_weights: *const f32,
    /// How many of those there are.
    pub morph_count: usize,
    /// By the joint's number; null unless the definition keeps them.
    pub joint_matrices: *const AnimstageMat3x4,
    /// Likewise, within each joint's parent.
    pub local_transforms: *const AnimstageTransform,
    /// How many there are in whichever of those two is kept.
    pub joint_count: usize,
    /// Seconds between the time that the pose shows and the instance's own.
    pub age: f32,
    /// A shared pose's number in the definition, which always means the same pose; else -1.
    pub shared: i32,
    /// False out of view and before an instance's first frame. Then the pose is empty.
    pub present: bool,
    /// Whether it may differ from that of the frame before.
    pub changed: bool,
    /// Where the pose lies among the frame's palettes, in bytes; `AnimstagePoseLayout` says what is there.
    pub offset: u64,
    /// Where the previous palette lies; -1 unless the definition keeps it.
    pub previous_offset: i64,
    /// The palette of a definition whose format is compact; else null.
    pub compact_palette: *const AnimstageCompactTransform,
    /// The number of entries in `compact_palette`.
    pub compact_length: usize,
    /// The lowest x, y and z of the posed meshes, if it `has_bounds`.
    pub bounds_min: [f32; 3],
    /// The highest x, y and z, if the pose `has_bounds`.
    pub bounds_max: [f32; 3],
    /// If it `rides` on a socket: its model space within that of its nearest ancestor that does not ride.
    pub attachment: AnimstageMat3x4,
    /// Whether the definition keeps bounds.
    pub has_bounds: bool,
    /// Whether the instance is attached to a socket.
    pub rides: bool,
}
growing!(AnimstagePose, grew at offset);

/// How a copied matrix is laid out.
pub type AnimstageLayout = u32;
/// 12 floats: three rows, as in `AnimstageMat3x4`.
pub const ANIMSTAGE_LAYOUT_3X4: AnimstageLayout = 0;
/// 16 floats, column-major, with the translation in elements 12 to 14.
pub const ANIMSTAGE_LAYOUT_4X4: AnimstageLayout = 1;

fn start<T, U>(entries: Option<&[T]>) -> *const U {
    let entries = entries.filter(|entries| !entries.is_empty());
    entries.map_or(std::ptr::null(), |entries| entries.as_ptr().cast())
}

impl AnimstagePose {
    pub(crate) fn new(instance: Instance, pose: Option<Pose>) -> Self {
        let absent = Self {
            instance: instance.to_bits(),
            shared: -1,
            previous_offset: -1,
            ..Self::default()
        };
        let Some(pose) = pose else { return absent };
        let (matrices, transforms) = (pose.joint_matrices(), pose.local_transforms());
        let (bounds, attachment) = (pose.bounds(), pose.attachment());
        Self {
            palette: start(Some(pose.palette())),
            previous_palette: start(pose.previous_palette()),
            palette_length: pose.palette().len(),
            morph_weights: start(Some(pose.morph_weights())),
            morph_count: pose.morph_weights().len(),
            joint_matrices: start(matrices),
            local_transforms: start(transforms),
            joint_count: matrices
                .map(<[_]>::len)
                .or(transforms.map(<[_]>::len))
                .unwrap_or(0),
            age: pose.age(),
            shared: pose.shared().map_or(-1, u32::cast_signed),
            present: true,
            changed: pose.changed(),
            offset: pose.offset() as u64,
            previous_offset: pose.previous_offset().map_or(-1, |offset| offset as i64),
            compact_palette: start(Some(pose.compact_palette())),
            compact_length: pose.compact_palette().len(),
            bounds_min: bounds.map_or([0.0; 3], |bounds| bounds.min),
            bounds_max: bounds.map_or([0.0; 3], |bounds| bounds.max),
            attachment: attachment.unwrap_or(Mat3x4::IDENTITY).into(),
            has_bounds: bounds.is_some(),
            rides: attachment.is_some(),
            ..absent
        }
    }
}

pub(crate) fn no_pose() -> Failure {
    Failure::new(
        ANIMSTAGE_NO_POSE,
        "the instance has no pose: it is out of view, or new",
    )
}

pub(crate) fn socket_in(pose: Option<Pose>, socket: AnimstageSocket) -> Result<AnimstageMat3x4> {
    Ok(pose
        .ok_or_else(no_pose)?
        .socket(Socket::from_bits(socket))?
        .into())
}

/// What to draw for `instance` after the last frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_pose(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    pose: *mut AnimstagePose,
) -> AnimstageStatus {
    guard(|| {
        let instance = Instance::from_bits(instance);
        let found = stage_ref(stage)?.pose(instance)?;
        growing::write(pose, "pose", || Ok(AnimstagePose::new(instance, found)))
    })
}

/// Lists every instance that has a pose, by index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_poses(
    stage: *const AnimstageStage,
    buffer: *mut AnimstagePose,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let poses = stage_ref(stage)?
            .poses()
            .map(|(instance, pose)| AnimstagePose::new(instance, Some(pose)));
        growing::write_all(poses, buffer, capacity, count)
    })
}

/// Copies the palette of `pose` into the caller's floats, and decodes one that is compact. `capacity` and
/// `count` are in matrices. The stage has no palette of a pose that it wrote to the host's memory, so
/// `*count` is then 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_copy_palette(
    pose: *const AnimstagePose,
    layout: AnimstageLayout,
    buffer: *mut f32,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let pose = growing::read(pose, "pose")?;
        if !pose.present {
            return Err(no_pose());
        }
        let matrices = array(pose.palette, pose.palette_length, "palette")?.iter();
        let compact = array(pose.compact_palette, pose.compact_length, "compact_palette")?.iter();
        let decoded = compact.map(|entry| CompactTransform { words: entry.words }.to_matrix().rows);
        let palette = matrices.map(|matrix| matrix.rows).chain(decoded);
        match layout {
            ANIMSTAGE_LAYOUT_3X4 => fill(palette, buffer.cast(), capacity, count),
            ANIMSTAGE_LAYOUT_4X4 => {
                let palette = palette.map(|rows| Mat3x4 { rows }.to_columns());
                fill(palette, buffer.cast(), capacity, count)
            }
            other => Err(Failure::unknown("layout", other)),
        }
    })
}

/// Where `socket` is in the pose that is drawn, in model space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_socket(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    socket: AnimstageSocket,
    matrix: *mut AnimstageMat3x4,
) -> AnimstageStatus {
    guard(|| {
        let pose = stage_ref(stage)?.pose(Instance::from_bits(instance))?;
        Ok(out(matrix, "matrix")?.write(socket_in(pose, socket)?))
    })
}

/// Where `socket` is now at full quality, in view or not. It poses the instance on the calling
/// thread, outside the budget.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_exact_socket(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    socket: AnimstageSocket,
    matrix: *mut AnimstageMat3x4,
) -> AnimstageStatus {
    guard(|| {
        let (instance, socket) = (Instance::from_bits(instance), Socket::from_bits(socket));
        let found = stage_mut(stage)?.exact_socket(instance, socket)?;
        Ok(out(matrix, "matrix")?.write(found.into()))
    })
}
