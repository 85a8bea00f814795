//! Passing a batch's poses on to the host's memory.
//!
//! A kernel writes 16 bytes to each of its poses in turn. Mapped memory is often write-combined,
//! and takes such writes very slowly. So the kernel writes to scratch that stays in the cache, and
//! each pose then goes to the host in one piece.

use crate::math::{MOST_LANES, Quad};
use crate::output::HostMemory;
use crate::pose::{PoseRequest, Rig};
use arrayvec::ArrayVec;

/// The scratch of each worker. It holds a full batch of poses with 64 matrices.
pub(super) const STAGING_BYTES: usize = 48 << 10;

struct Staged<'a> {
    request: usize,
    offset: usize,
    /// The pose's place in the stage, or `None` if the kernel writes there directly.
    place: Option<&'a mut [Quad]>,
}

/// The poses of one batch that go to the host's memory.
pub(super) struct Staging<'a> {
    scratch: &'a mut [Quad],
    staged: ArrayVec<Staged<'a>, MOST_LANES>,
}

impl<'a> Staging<'a> {
    #[inline(always)]
    pub(super) fn new(scratch: &'a mut [Quad]) -> Self {
        let staged = ArrayVec::new();
        Self { scratch, staged }
    }

    /// Notes that the pose of `request` goes to `offset` in the host's memory, and returns where
    /// the kernel should write it. That is normally scratch. It is the pose's own `place` if the
    /// scratch is full, or if the instance's next pose will read this pose.
    #[inline(never)]
    pub(super) fn add(
        &mut self,
        request: usize,
        rig: &Rig,
        place: &'a mut [Quad],
        offset: usize,
    ) -> &'a mut [Quad] {
        let (output, place) = if !rig.reads_last_pose()
            && let Some(scratch) = self.scratch.split_off_mut(..rig.buffer_len())
        {
            (scratch, Some(place))
        } else {
            (place, None)
        };
        self.staged.push(Staged {
            request,
            offset,
            place,
        });
        output
    }

    /// Writes the finished poses to `memory`. The stage keeps a copy of every output but the
    /// palette.
    pub(super) fn deliver(&mut self, requests: &[PoseRequest], memory: &dyn HostMemory) {
        for staged in self.staged.drain(..) {
            let PoseRequest { rig, output, .. } = &requests[staged.request];
            memory.write(
                staged.offset,
                bytemuck::cast_slice(&output[..rig.buffer_len()]),
            );
            if let Some(place) = staged.place {
                let others = rig.palette.end..rig.buffer_len();
                place[others.clone()].copy_from_slice(&output[others]);
            }
        }
    }
}
