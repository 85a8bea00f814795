//! A baked clip: frames of whole rows, which any time can be sampled from with no cursor.

use super::annotations::{Annotations, ClipCurve, ClipWindow};
use super::clip_keys::Measurements;
use super::intern::{Interner, TableRef};
use super::layout::Vectors;
use super::root_track::RootTrack;
use crate::math::bit_fields::{BitFields, READ_BYTES};
use crate::math::lanes::Row;
use crate::math::prefetch_whole;
use crate::time::{TICKS_PER_SECOND, Ticks};
use bytemuck::cast_slice;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// How far ahead of its own time each of the [`JointSpeeds`] looks.
pub(crate) const LOOK_AHEAD: Ticks = TICKS_PER_SECOND / 2;

/// The mean speed of a clip's joints, in model sizes per second, at evenly spaced times.
#[derive(Clone, Copy)]
pub(crate) struct JointSpeeds<'a> {
    /// The speeds, each stored as the upper 16 bits of an `f32`.
    pub(super) table: &'a [u16],
    duration: Ticks,
}

impl JointSpeeds<'_> {
    pub(super) const PER_ROW: usize = size_of::<Row>() / size_of::<u16>();

    pub(super) fn encode(speed: f32) -> u16 {
        ((speed.min(1e6).to_bits() + 0x8000) >> 16) as u16
    }

    #[inline(always)]
    pub(crate) fn at(self, time: Ticks) -> f32 {
        let entry = (time as f32 / self.duration as f32 * self.table.len() as f32) as usize;
        f32::from_bits(u32::from(self.table[entry.min(self.table.len() - 1)]) << 16)
    }
}

/// The rows that change, frame after frame. A key's value is `base + key × step`.
#[derive(Clone, Copy)]
pub(crate) enum Frames<'a> {
    Packed(PackedFrames<'a>),
    /// Unquantized keys, for a tolerance that 16 bits cannot meet.
    Float(&'a [Row]),
}

/// Keys of as few bits as each needs. Every frame has the same fields in the same places.
#[derive(Clone, Copy)]
pub(crate) struct PackedFrames<'a> {
    /// For each row of a frame: its fields, and the byte at which their window starts.
    pub(crate) fields: &'a [BitFields],
    pub(crate) windows: &'a [u32],
    pub(super) frame_bytes: usize,
    /// The frames, followed by [`READ_BYTES`] of padding.
    pub(super) bytes: &'a [u8],
}

impl<'a> PackedFrames<'a> {
    /// The bytes of a frame, and as many more as its last window may read.
    #[inline(always)]
    pub(crate) fn frame(&self, frame: usize) -> &'a [u8] {
        &self.bytes[frame * self.frame_bytes..][..self.frame_bytes + READ_BYTES]
    }
}

/// The memory of a clip. Equal clips share it, whichever models they belong to.
#[derive(Debug)]
struct SharedMemory {
    rows: Arc<[Row]>,
    table: TableRef<Self>,
}

impl SharedMemory {
    fn of(rows: Vec<Row>) -> Arc<Self> {
        static MEMORIES: Interner<SharedMemory> = Interner::new();
        let (rows, table) = (rows.into(), TableRef::NONE);
        MEMORIES.intern(Self { rows, table }, |memory| &mut memory.table)
    }

    fn bytes(&self) -> &[u8] {
        cast_slice(&self.rows)
    }
}

impl PartialEq for SharedMemory {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Eq for SharedMemory {}

impl Hash for SharedMemory {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(xxhash_rust::xxh3::xxh3_64(self.bytes()));
    }
}

/// What sampling a clip reads.
pub(crate) struct Tables<'a> {
    /// The times of at least two frames. Two equal times make a jump.
    pub(crate) times: &'a [Ticks],
    /// For each group of rotations, then for each other row: 1 if the frames hold it.
    pub(crate) changes: &'a [u8],
    /// For every row, its value if it never changes, and otherwise the value of key 0.
    pub(crate) base: &'a [Row],
    /// The quantization step of each row of a frame.
    pub(crate) steps: &'a [Row],
    pub(crate) frames: Frames<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClipEvent {
    pub(crate) time: Ticks,
    /// An index into the model's event names.
    pub(crate) name: u16,
}

/// A clip that is ready to sample. The fields that sampling reads come first, so that they lie in
/// one cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct BakedClip {
    /// The [`Tables`] in order, each from the start of a row, with the [`JointSpeeds`] after
    /// `changes`. In one allocation, a clip that is out of cache takes fewer page walks.
    memory: Arc<[Row]>,
    pub(crate) duration: Ticks,
    /// The translations and scales that leave rest. Only these have rows here.
    pub(crate) vectors: Vectors,
    frames_per_tick: f32,
    pub(crate) frame_count: u32,
    changes_row: u32,
    base_row: u32,
    steps_row: u32,
    frame_bytes: u32,
    /// How many rows a frame has, and how many of those, from its start, are rotations.
    stored_rows: u16,
    pub(crate) rotation_rows: u16,
    has_float_keys: bool,
    /// Whether the clip has rows for the morph weights.
    pub(crate) has_morphs: bool,
    speed_rows: u8,
    /// Whether any two frames have the same time.
    has_jumps: bool,
    /// Sorted by time.
    pub(crate) events: Box<[ClipEvent]>,
    pub(crate) root: Option<RootTrack>,
    pub(super) annotations: Option<Box<Annotations>>,
    pub(super) measurements: Measurements,
    /// Keeps `memory` in the interner, so that an equal clip that is made later shares it.
    _shared: Arc<SharedMemory>,
}

impl BakedClip {
    /// A clip with no events and no root motion.
    pub(super) fn new(
        tables: &Tables,
        speeds: &[u16],
        vectors: Vectors,
        rotation_rows: usize,
    ) -> Self {
        let ([fields, windows, keys], frame_bytes) = match tables.frames {
            Frames::Packed(packed) => (
                [
                    cast_slice(packed.fields),
                    cast_slice(packed.windows),
                    packed.bytes,
                ],
                packed.frame_bytes,
            ),
            Frames::Float(keys) => ([&[], &[], cast_slice(keys)], size_of_val(tables.steps)),
        };
        let parts: [&[u8]; 8] = [
            cast_slice(tables.times),
            tables.changes,
            cast_slice(speeds),
            cast_slice(tables.base),
            cast_slice(tables.steps),
            fields,
            windows,
            keys,
        ];
        let mut memory = Vec::new();
        let [_, changes_row, _, base_row, steps_row, ..] = parts.map(|bytes| {
            let first = memory.len();
            memory.resize(
                first + bytes.len().div_ceil(size_of::<Row>()),
                Row::default(),
            );
            bytemuck::cast_slice_mut(&mut memory[first..])[..bytes.len()].copy_from_slice(bytes);
            first as u32
        });
        let (duration, shared) = (
            tables.times[tables.times.len() - 1],
            SharedMemory::of(memory),
        );
        Self {
            memory: Arc::clone(&shared.rows),
            duration,
            vectors,
            frames_per_tick: (tables.times.len() - 1) as f32 / duration.max(1) as f32,
            frame_count: tables.times.len() as u32,
            changes_row,
            base_row,
            steps_row,
            frame_bytes: frame_bytes as u32,
            stored_rows: tables.steps.len() as u16,
            rotation_rows: rotation_rows as u16,
            has_float_keys: matches!(tables.frames, Frames::Float(_)),
            has_morphs: false,
            speed_rows: (speeds.len() / JointSpeeds::PER_ROW) as u8,
            has_jumps: duration > 0 && tables.times.windows(2).any(|pair| pair[0] == pair[1]),
            events: Box::default(),
            root: None,
            annotations: None,
            measurements: Measurements::default(),
            _shared: shared,
        }
    }

    /// The first row of the frames, after all the other tables.
    #[inline(always)]
    fn frames_row(&self) -> usize {
        let rows = usize::from(self.stored_rows);
        let packing = rows + (rows * size_of::<u32>()).div_ceil(size_of::<Row>());
        self.steps_row as usize + rows + if self.has_float_keys { 0 } else { packing }
    }

    /// Splits the memory into its tables. `changes`, and the windows and the bytes of `frames`, may
    /// end in padding.
    #[inline(always)]
    pub(crate) fn tables(&self) -> Tables<'_> {
        let (rest, keys) = self.memory.split_at(self.frames_row());
        let (rest, by_row) = rest.split_at(self.steps_row as usize);
        let (rest, base) = rest.split_at(self.base_row as usize);
        let (times, changes) = rest.split_at(self.changes_row as usize);
        let (steps, packing) = by_row.split_at(self.stored_rows.into());
        Tables {
            times: &cast_slice(times)[..self.frame_count as usize],
            changes: cast_slice(changes),
            base,
            steps,
            frames: if self.has_float_keys {
                Frames::Float(keys)
            } else {
                let (fields, windows) = packing.split_at(steps.len());
                Frames::Packed(PackedFrames {
                    fields: cast_slice(fields),
                    windows: cast_slice(windows),
                    frame_bytes: self.frame_bytes as usize,
                    bytes: cast_slice(keys),
                })
            },
        }
    }

    pub(crate) fn windows(&self) -> &[ClipWindow] {
        self.annotations.as_ref().map_or(&[], |own| &own.windows)
    }

    pub(crate) fn curves(&self) -> &[ClipCurve] {
        self.annotations.as_ref().map_or(&[], |own| &own.curves)
    }

    /// Whether the pose jumps between the two times that `ends` gives, which go on counting over
    /// laps.
    #[inline]
    pub(crate) fn jumps_between(&self, ends: impl FnOnce() -> [Ticks; 2]) -> bool {
        if self.duration == 0 || self.measurements.is_seamless && !self.has_jumps {
            return false;
        }
        let ends = ends();
        let passes = |mark: Ticks| {
            let [a, b] = ends.map(|end| (end - mark).div_euclid(self.duration));
            a != b
        };
        let is_jump = |pair: &[Ticks]| pair[0] == pair[1] && passes(pair[0]);
        !self.measurements.is_seamless && passes(0)
            || self.has_jumps && self.tables().times.windows(2).any(is_jump)
    }

    /// `None` if nothing in the clip changes.
    #[inline(always)]
    pub(crate) fn joint_speeds(&self) -> Option<JointSpeeds<'_>> {
        let end = self.base_row as usize;
        (self.speed_rows > 0).then(|| JointSpeeds {
            table: cast_slice(&self.memory[end - usize::from(self.speed_rows)..end]),
            duration: self.duration,
        })
    }

    /// The frame at or before `time` among the clip's `times`, and the fraction of the way from it
    /// to the next.
    #[inline(always)]
    pub(crate) fn locate(&self, times: &[Ticks], time: Ticks) -> (usize, f32) {
        let last = times.len() - 2;
        // Most clips have evenly spaced frames, and then the guess is right.
        let mut frame = ((time as f32 * self.frames_per_tick) as u32 as usize).min(last);
        if time < times[frame] || time >= times[frame + 1] {
            if time >= self.duration {
                return (last, 1.0);
            }
            frame = times[1..=last].partition_point(|start| *start <= time);
        }
        let (from, to) = (times[frame], times[frame + 1]);
        (frame, (time - from) as f32 / (to - from) as f32)
    }

    /// Prefetches the tables that every sample reads.
    #[inline(always)]
    pub(crate) fn prefetch_tables(&self) {
        prefetch_whole(&self.memory[..self.changes_row.min(8) as usize]);
        prefetch_whole(&self.memory[self.changes_row as usize..self.frames_row()]);
    }

    /// Prefetches the frames that a sample at `time` reads.
    #[inline(always)]
    pub(crate) fn prefetch_frames(&self, time: Ticks) {
        let times = &cast_slice(&self.memory)[..self.frame_count as usize];
        let (frame, bytes) = (self.locate(times, time).0, self.frame_bytes as usize);
        let frames: &[u8] = cast_slice(&self.memory[self.frames_row()..]);
        prefetch_whole(&frames[frame * bytes..(frame + 2) * bytes]);
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of::<SharedMemory>()
            + size_of_val(&*self.memory)
            + size_of_val(&*self.events)
            + self.root.as_ref().map_or(0, RootTrack::bytes)
            + self.annotations.as_ref().map_or(0, |own| own.bytes())
    }
}
