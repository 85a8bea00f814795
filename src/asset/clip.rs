//! A baked clip: frames of whole rows, which any time can be sampled from with no cursor.

use super::layout::Vectors;
use super::root_track::RootTrack;
use crate::math::lanes::{LANES, Row};
use crate::time::Ticks;

/// The rows that change, frame after frame. A key's value is `base + key × step`.
#[derive(Debug)]
pub(crate) enum Frames {
    Short(Box<[[i16; LANES]]>),
    /// For a tolerance that 16 bits cannot meet.
    Float(Box<[Row]>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClipEvent {
    pub(crate) time: Ticks,
    /// An index into the model's event names.
    pub(crate) name: u16,
}

#[derive(Debug)]
pub(crate) struct BakedClip {
    pub(crate) duration: Ticks,
    /// Of at least two frames. Two equal times make a jump.
    pub(crate) times: Box<[Ticks]>,
    pub(crate) frames_per_tick: f32,
    /// The translations and scales that leave rest. Only these have rows here.
    pub(crate) vectors: Vectors,
    /// How many of a frame's rows, from its start, are rotations.
    pub(crate) rotation_rows: usize,
    /// Every row: its value if it never changes, and otherwise the middle of its range.
    pub(crate) base: Box<[Row]>,
    /// For each group of rotations, then for each other row: whether the frames hold it.
    pub(crate) changes: Box<[bool]>,
    /// One for each row of a frame.
    pub(crate) steps: Box<[Row]>,
    pub(crate) frames: Frames,
    /// Sorted by time.
    pub(crate) events: Box<[ClipEvent]>,
    pub(crate) root: Option<RootTrack>,
}

impl BakedClip {
    /// The frame at or before `time`, and the share of the way from it to the next.
    #[inline(always)]
    pub(crate) fn locate(&self, time: Ticks) -> (usize, f32) {
        let last = self.times.len() - 2;
        // Most clips have evenly spaced frames, and then the guess is right.
        let mut frame = ((time as f32 * self.frames_per_tick) as u32 as usize).min(last);
        if time < self.times[frame] || time >= self.times[frame + 1] {
            if time >= self.duration {
                return (last, 1.0);
            }
            frame = self.times[1..=last].partition_point(|start| *start <= time);
        }
        let (from, to) = (self.times[frame], self.times[frame + 1]);
        (frame, (time - from) as f32 / (to - from) as f32)
    }

    pub(crate) fn bytes(&self) -> usize {
        let frames = match &self.frames {
            Frames::Short(keys) => size_of_val(&**keys),
            Frames::Float(keys) => size_of_val(&**keys),
        };
        size_of::<Self>()
            + frames
            + size_of_val(&*self.times)
            + size_of_val(&*self.base)
            + size_of_val(&*self.changes)
            + size_of_val(&*self.steps)
            + size_of_val(&*self.events)
            + self.root.as_ref().map_or(0, RootTrack::bytes)
    }
}
