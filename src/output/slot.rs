//! Where one instance's pose is kept.

use super::place::{Place, QUAD_BYTES};
use super::pools::{History, PoseMemory};
use crate::definition::{DefinitionData, SharedPose};
use crate::instances::Instance;
use crate::math::Quad;
use crate::pose::Rig;
use crate::time::{Ticks, Timeline};

#[derive(Clone, Debug, Default)]
pub(crate) enum PoseSource {
    #[default]
    Nothing,
    Private(Place),
    Shared(SharedPose),
}

/// One instance's pose, and when it was made.
#[derive(Clone, Debug)]
pub(crate) struct PoseOutput {
    pub(crate) source: PoseSource,
    pub(crate) time: Ticks,
    pub(crate) instance: Instance,
    pub(crate) frame: u32,
    /// The first quad of the definition's shared poses, if the pose is one of them.
    pub(super) shared_address: u32,
    pub(crate) kind: u16,
    /// Whether the pose continues from an earlier pose, with no spawn, teleport or time out of view
    /// between them.
    pub(crate) continues: bool,
    /// Whether the last matrix of the pose's place says where the instance rides.
    pub(super) rides: bool,
    /// Whether the instance has not moved since the pose was made, so that the pose does not age.
    pub(crate) is_still: bool,
    /// Whether the palette went to the host's memory, and so is not in the pose's place.
    pub(crate) is_in_host_memory: bool,
}

/// Where a new private pose goes.
pub(crate) struct Claim<'a> {
    /// The whole place.
    pub(crate) quads: &'a mut [Quad],
    /// The place's offset, if the pose is to be written to the host's memory.
    pub(crate) host_offset: Option<usize>,
    /// Whether places had to be allocated.
    pub(crate) grew: bool,
}

#[repr(align(64))]
pub(crate) struct PoseSlot {
    pub(crate) output: PoseOutput,
    pub(crate) history: Option<Box<History>>,
}

impl PoseOutput {
    /// Shows the shared `pose` from this frame on. The caller has released any private place.
    pub(crate) fn share(
        &mut self,
        pose: SharedPose,
        memory: &PoseMemory,
        timeline: &Timeline,
        continues: bool,
    ) {
        self.source = PoseSource::Shared(pose);
        self.shared_address = memory.kinds[self.kind.into()].shared_address;
        self.stamp(timeline, continues);
    }

    #[inline(always)]
    fn stamp(&mut self, timeline: &Timeline, continues: bool) {
        self.time = timeline.now;
        self.frame = timeline.frame as u32;
        self.continues = continues;
        self.rides = false;
        self.is_still = false;
        self.is_in_host_memory = false;
    }

    /// Lets a still pose age again, from the start of this frame's step.
    pub(crate) fn wake(&mut self, timeline: &Timeline) {
        if std::mem::take(&mut self.is_still) {
            self.time = timeline.previous;
        }
    }

    /// The place of a private pose.
    #[inline(always)]
    pub(crate) fn place(&self) -> Option<&Place> {
        match &self.source {
            PoseSource::Private(place) => Some(place),
            _ => None,
        }
    }

    /// Gives this frame's pose a place that no snapshot holds, and copies into it whatever the
    /// definition keeps of the last pose. `host_bytes` is the size of the memory that the host has
    /// lent.
    #[inline(always)]
    pub(crate) fn claim(
        &mut self,
        definition: &DefinitionData,
        memory: &PoseMemory,
        timeline: &Timeline,
        continues: bool,
        is_still: bool,
        host_bytes: usize,
    ) -> Claim<'_> {
        let (mut shown, mut grew, had_place) = (None, false, self.place().is_some());
        // The second phase of a frame replaces the pose of its first.
        let is_again = had_place && self.frame == timeline.frame as u32;
        if !had_place {
            let place;
            (place, grew) = memory.take(self.kind.into());
            let replaced = std::mem::replace(&mut self.source, PoseSource::Private(place));
            if let (PoseSource::Shared(pose), Some(poses)) = (replaced, &definition.shared) {
                shown = Some(poses.buffer(pose.at(timeline.previous - self.time).0));
            }
        }
        self.stamp(timeline, continues);
        self.is_still = is_still;
        let PoseSource::Private(place) = &mut self.source else {
            unreachable!("the pose was just made private")
        };
        let offset = place.address() * QUAD_BYTES;
        let (quads, held) = place.write();
        if definition.rig.reads_last_pose() {
            let Rig {
                previous_palette: kept,
                state,
                ..
            } = &definition.rig;
            match shown.or(held) {
                _ if is_again => {}
                Some(last) => quads[kept.clone()].copy_from_slice(&last[..kept.len()]),
                None => quads.copy_within(..kept.len(), kept.start),
            }
            if !(continues && had_place) {
                quads[state.clone()].fill(Quad::default());
            } else if let Some(held) = held {
                quads[state.clone()].copy_from_slice(&held[state.clone()]);
            }
        }
        self.is_in_host_memory = offset + size_of_val(quads) <= host_bytes;
        Claim {
            quads,
            host_offset: self.is_in_host_memory.then_some(offset),
            grew,
        }
    }
}
