//! The poses of a frame as ranges of one address space, for uploading.

use crate::definition::AnimstageDefinition;
use crate::growing::{self, growing};
use crate::pointers::{get, out};
use crate::snapshot::{AnimstageSnapshotReader, held};
use crate::stage::{AnimstageStage, stage_ref};
use crate::status::{AnimstageStatus, Result, guard};
use crate::types::signed;
use animstage::{PaletteFormat, PaletteRange};
use std::ffi::c_void;

/// What a palette's entries are.
pub type AnimstagePaletteFormat = u32;
/// An `AnimstageMat3x4`, of 48 bytes.
pub const ANIMSTAGE_PALETTE_MATRIX: AnimstagePaletteFormat = 0;
/// An `AnimstageCompactTransform`, of 16 bytes. It cannot shear, mirror or scale unevenly.
pub const ANIMSTAGE_PALETTE_COMPACT: AnimstagePaletteFormat = 1;

/// Poses that lie next to each other.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstagePaletteRange {
    /// `sizeof(AnimstagePaletteRange)`.
    pub size: usize,
    /// In bytes from the start of the address space. It is a multiple of 16, and so is the length.
    pub offset: usize,
    /// In bytes.
    pub length: usize,
    /// The poses' bytes, which last as a pose's pointers do. Null if they were written to the host's memory.
    pub bytes: *const c_void,
}

/// What a shader finds at a pose's `offset`. The palette comes first, and the other places are in bytes
/// from its start.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstagePoseLayout {
    /// `sizeof(AnimstagePoseLayout)`.
    pub size: usize,
    /// What the palette's entries are.
    pub format: AnimstagePaletteFormat,
    /// An `AnimstageMat3x4` for each socket, in the order of their names.
    pub sockets: i32,
    /// An `AnimstageMat3x4` for each joint; -1 unless the definition keeps them.
    pub joint_matrices: i32,
    /// A float for each morph.
    pub morph_weights: i32,
    /// The lowest and then the highest x, y and z; -1 unless the definition keeps them.
    pub bounds: i32,
}
growing!(AnimstagePaletteRange, AnimstagePoseLayout);

unsafe fn list<'a>(
    ranges: impl IntoIterator<Item = PaletteRange<'a>>,
    buffer: *mut AnimstagePaletteRange,
    capacity: usize,
    count: *mut usize,
) -> Result<()> {
    let ranges = ranges.into_iter().map(|range| AnimstagePaletteRange {
        size: 0,
        offset: range.offset,
        length: range.len,
        bytes: range
            .bytes
            .map_or(std::ptr::null(), |bytes| bytes.as_ptr().cast()),
    });
    growing::write_all(ranges, buffer, capacity, count)
}

/// Where each output of `definition` lies within a pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_pose_layout(
    definition: *const AnimstageDefinition,
    layout: *mut AnimstagePoseLayout,
) -> AnimstageStatus {
    guard(|| {
        let found = get(definition, "definition")?.plain.pose_layout();
        growing::write(layout, "layout", || {
            Ok(AnimstagePoseLayout {
                size: 0,
                format: match found.format {
                    PaletteFormat::Compact => ANIMSTAGE_PALETTE_COMPACT,
                    _ => ANIMSTAGE_PALETTE_MATRIX,
                },
                sockets: found.sockets as i32,
                joint_matrices: signed(found.joint_matrices),
                morph_weights: found.morph_weights as i32,
                bounds: signed(found.bounds),
            })
        })
    })
}

/// The size of the address space that all poses lie in. A renderer keeps a GPU buffer of that size,
/// copies each frame's changes to it, and draws an instance from its pose's `offset`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_palette_bytes(
    stage: *const AnimstageStage,
    bytes: *mut usize,
) -> AnimstageStatus {
    guard(|| Ok(out(bytes, "bytes")?.write(stage_ref(stage)?.palettes().byte_len())))
}

/// Lists what the last frame changed, with neighbouring poses merged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_palette_changes(
    stage: *const AnimstageStage,
    buffer: *mut AnimstagePaletteRange,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        list(
            stage_ref(stage)?.palettes().changes(),
            buffer,
            capacity,
            count,
        )
    })
}

/// Lists every pose, for a new GPU buffer or a host that has missed a frame. It allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_palette_ranges(
    stage: *const AnimstageStage,
    buffer: *mut AnimstagePaletteRange,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| list(stage_ref(stage)?.palettes().all(), buffer, capacity, count))
}

/// As `animstage_palette_bytes`, on the frame that `reader` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_snapshot_palette_bytes(
    reader: *const AnimstageSnapshotReader,
    bytes: *mut usize,
) -> AnimstageStatus {
    guard(|| Ok(out(bytes, "bytes")?.write(held(reader)?.palettes().byte_len())))
}

/// Lists all that changed since the frame that was held before, however many lie between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_snapshot_palette_changes(
    reader: *const AnimstageSnapshotReader,
    buffer: *mut AnimstagePaletteRange,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| list(held(reader)?.palettes().changes(), buffer, capacity, count))
}

/// As `animstage_palette_ranges`, on the frame that `reader` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_snapshot_palette_ranges(
    reader: *const AnimstageSnapshotReader,
    buffer: *mut AnimstagePaletteRange,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| list(held(reader)?.palettes().all(), buffer, capacity, count))
}
