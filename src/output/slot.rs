//! Where one instance's pose is kept.

use super::pools::History;
use super::{Buffer, Pools};
use crate::definition::{DefinitionData, SharedPose};
use crate::instances::{Instance, Pages};
use crate::math::Mat3x4;
use crate::time::{Ticks, Timeline};

#[derive(Clone, Debug, Default)]
pub(crate) enum PoseSource {
    #[default]
    Nothing,
    Private(Buffer),
    Shared(SharedPose),
}

/// One instance's pose, and when it was made.
#[derive(Clone, Debug)]
pub(crate) struct PoseOutput {
    pub(crate) source: PoseSource,
    pub(crate) time: Ticks,
    pub(crate) instance: Instance,
    pub(crate) frame: u32,
    pub(crate) kind: u16,
    /// Whether it goes on from a pose before it, with no spawn, teleport or absence between.
    pub(super) continues: bool,
    /// Whether the last matrix of its buffer says where it rides.
    pub(super) rides: bool,
    /// Whether the instance has not moved since, so that the pose does not age.
    pub(crate) is_still: bool,
}

#[repr(align(64))]
pub(crate) struct PoseSlot {
    pub(crate) output: PoseOutput,
    pub(crate) history: Option<Box<History>>,
}

impl PoseOutput {
    /// Makes `source` the pose, as of this frame.
    pub(crate) fn set(&mut self, source: PoseSource, timeline: &Timeline, continues: bool) {
        self.source = source;
        self.stamp(timeline, continues);
    }

    #[inline(always)]
    fn stamp(&mut self, timeline: &Timeline, continues: bool) {
        self.time = timeline.now;
        self.frame = timeline.frame as u32;
        self.continues = continues;
        self.rides = false;
        self.is_still = false;
    }

    /// Lets a still pose age again, from the start of this frame's step.
    pub(crate) fn wake(&mut self, timeline: &Timeline) {
        if std::mem::take(&mut self.is_still) {
            self.time = timeline.previous;
        }
    }

    /// The private buffer, if there is one.
    #[inline(always)]
    pub(crate) fn buffer(&self) -> Option<&Buffer> {
        match &self.source {
            PoseSource::Private(buffer) => Some(buffer),
            _ => None,
        }
    }

    /// A buffer for this frame's pose that nothing else holds, with the last palette kept in it if
    /// the definition wants that. Also returns whether the buffer had to be allocated.
    #[inline(always)]
    pub(crate) fn claim(
        &mut self,
        definition: &DefinitionData,
        pools: &Pages<Pools>,
        timeline: &Timeline,
        continues: bool,
        is_still: bool,
    ) -> (&mut [Mat3x4], bool) {
        let (mut replaced, mut grew, since) =
            (PoseSource::Nothing, false, timeline.previous - self.time);
        if !self.buffer().is_some_and(Buffer::is_unique) {
            let fresh;
            (fresh, grew) = pools[self.kind.into()].take();
            replaced = std::mem::replace(&mut self.source, PoseSource::Private(fresh));
        }
        self.stamp(timeline, continues);
        self.is_still = is_still;
        let PoseSource::Private(buffer) = &mut self.source else {
            unreachable!("the pose was just made private")
        };
        let buffer = Buffer::get_mut(buffer).expect("only this thread can reach the buffer");
        let kept = &definition.rig.previous_palette;
        if !kept.is_empty() {
            let mut keep =
                |last: &[Mat3x4]| buffer[kept.clone()].copy_from_slice(&last[..kept.len()]);
            match (&replaced, &definition.shared) {
                (PoseSource::Private(last), _) => keep(last),
                (PoseSource::Shared(place), Some(poses)) => keep(poses.buffer(place.at(since).0)),
                _ => buffer.copy_within(..kept.len(), kept.start),
            }
        }
        (buffer, grew)
    }
}
