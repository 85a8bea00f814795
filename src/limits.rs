//! The sizes past which input is refused. `docs/limits.md` lists them for users.

use crate::error::{Error, ErrorKind, Result};

pub(crate) const JOINTS: usize = 16_384;
pub(crate) const MORPHS: usize = 16_384;
pub(crate) const PALETTE: usize = 65_536;
pub(crate) const CLIPS: usize = 16_384;
/// The longest clip, fade or age.
pub(crate) const SECONDS: f64 = 86_400.0;
/// Frames times joints over all clips of a model, which bounds the time and memory of baking.
pub(crate) const BAKED_SAMPLES: usize = 16 << 20;
/// The keys over all tracks of a model that takes clips from other models, or copies its own.
pub(crate) const KEYS: usize = 16 << 20;
pub(crate) const IMPORTS: usize = 1024;
/// The parts in one definition file.
pub(crate) const PARTS: usize = 64;
pub(crate) const TRANSITIONS: usize = 16_384;
/// The conditions of one transition.
pub(crate) const CONDITIONS: usize = 64;
pub(crate) const EVENT_NAMES: usize = 4096;
/// The open windows of a layer are the bits of one word.
pub(crate) const WINDOW_NAMES: usize = 64;
pub(crate) const CURVE_NAMES: usize = 256;
/// The depth of blends within blends, and of state machines within state machines.
pub(crate) const NESTING: usize = 8;
/// The clips of a blend, including the clips of the blends within it.
pub(crate) const CLIPS_IN_BLEND: usize = 256;
pub(crate) const SECTIONS: usize = 256;
pub(crate) const FEET: usize = 8;
pub(crate) const RAGDOLL_JOINTS: usize = 128;
/// The joints of an aim or a spring.
pub(crate) const CHAIN_JOINTS: usize = 64;
/// The colliders of one spring.
pub(crate) const COLLIDERS: usize = 32;
/// The inputs of one of the host's pose operations.
pub(crate) const INPUTS: usize = 64;
/// The expressions of a VRM file. The next two limits are for such files too.
pub(crate) const EXPRESSIONS: usize = 4096;
pub(crate) const MORPHS_IN_EXPRESSION: usize = 1024;
pub(crate) const MODEL_SPRINGS: usize = 2048;
pub(crate) const KINDS: usize = 16_384;
/// The instances over all kinds of a stage.
pub(crate) const INSTANCES: usize = 4 << 20;
/// The events that one kind reserves for a frame.
pub(crate) const EVENTS: usize = 16 << 20;
/// The longest chain of attachments above an instance.
pub(crate) const ATTACHMENT_DEPTH: usize = 64;
pub(crate) const VIEWS: usize = 64;
/// The poses and records that one kind reserves.
pub(crate) const RESERVED_MEBIBYTES: usize = at_most_half_of_memory(4096);
/// The poses of all kinds. It is half of what 32 bits can address in steps of 16 bytes.
pub(crate) const POSE_MEBIBYTES: usize = at_most_half_of_memory(32 << 10);
/// The size of a file, with the buffers and images that it names.
pub(crate) const FILE_BYTES: usize = 512 << 20;
/// Objects and arrays in a file's JSON.
pub(crate) const JSON_CONTAINERS: usize = 2 << 20;
pub(crate) const JSON_VALUES: usize = 16 << 20;
pub(crate) const JSON_DEPTH: usize = 128;
/// What any file may decode to, however small it is.
pub(crate) const DECODED_BYTES_BASE: usize = 64 << 20;
/// What each byte of a file adds to [`DECODED_BYTES_BASE`], up to [`DECODED_BYTES`].
pub(crate) const DECODED_BYTES_PER_BYTE: usize = 64;
pub(crate) const DECODED_BYTES: usize = 512 << 20;
/// What ufbx may allocate for a file: the start of this range, plus [`DECODED_BYTES_PER_BYTE`] for
/// each byte of the file, up to the end of the range.
#[cfg(feature = "fbx")]
pub(crate) const FBX_MEMORY: std::ops::Range<usize> = 256 << 20..2047 << 20;
pub(crate) const WARNINGS: usize = 100;

/// With 32-bit addresses, a greater limit would let through a count of bytes that has saturated.
const fn at_most_half_of_memory(mebibytes: usize) -> usize {
    let half = isize::MAX as usize >> 20;
    if mebibytes < half { mebibytes } else { half }
}

/// Refuses a `count` of `what` above `limit`.
pub(crate) fn check(what: &str, count: usize, limit: usize) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("{count} {what} are more than the limit of {limit}");
    Err(Error::new(ErrorKind::Limit, message))
}

/// Refuses `bytes` of `what` if the system would, since a failed allocation aborts the process.
pub(crate) fn check_available(what: &str, bytes: usize) -> Result<()> {
    // The margin is for the allocator's own records, and for lists too small to be worth counting.
    let asked = bytes.saturating_add(bytes / 32 + (256 << 10));
    if std::hint::black_box(&mut Vec::<u8>::new())
        .try_reserve_exact(asked)
        .is_ok()
    {
        return Ok(());
    }
    let message = format!("{what} need {} MiB, which the system refuses", bytes >> 20);
    Err(Error::new(ErrorKind::Limit, message))
}
