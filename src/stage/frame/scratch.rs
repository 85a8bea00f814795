//! The scratch memory that each worker poses in.

use super::staging::STAGING_BYTES;
use crate::definition::Definition;
use crate::math::lanes::Row;
use crate::math::{MOST_LANES, Quad};
use crate::pose::Op;
use animstage_jobs::Worker;

/// The operations that are reserved for each lane. If requests have more, a batch may not fill its
/// lanes.
const USUAL_OPS: usize = 6;

/// The scratch that a worker needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScratchSize {
    rows: usize,
    pub(super) mixed_batch_rows: usize,
    pub(super) ops: usize,
}

impl ScratchSize {
    pub(super) fn of(definition: &Definition) -> Self {
        Self {
            rows: definition.0.rig.scratch_rows(),
            mixed_batch_rows: definition.0.rig.mixed_batch_rows(),
            ops: definition.0.most_ops + USUAL_OPS * MOST_LANES,
        }
    }

    pub(super) fn at_least(self, other: Self) -> Self {
        Self {
            rows: self.rows.max(other.rows),
            mixed_batch_rows: self.mixed_batch_rows.max(other.mixed_batch_rows),
            ops: self.ops.max(other.ops),
        }
    }

    pub(super) fn rows(self) -> usize {
        self.rows + self.mixed_batch_rows
    }

    pub(super) fn bytes(self) -> usize {
        self.rows() * size_of::<Row>() + self.ops * size_of::<Op>()
    }
}

/// The scratch that posing `definition` takes on each worker.
pub(in crate::stage) fn scratch_bytes(definition: &Definition) -> usize {
    ScratchSize::of(definition).bytes()
}

pub(super) struct Scratch<'f> {
    pub(super) rows: &'f mut [Row],
    pub(super) ops: &'f mut [Op],
    pub(super) staging: &'f mut [Quad],
}

impl<'f> Scratch<'f> {
    pub(super) fn new(size: ScratchSize, has_host_memory: bool, worker: &Worker<'f>) -> Self {
        let staging = STAGING_BYTES / size_of::<Quad>() * usize::from(has_host_memory);
        Self {
            rows: worker.alloc_slice(size.rows(), |_| Row::default()),
            ops: worker.alloc_slice(size.ops, |_| Op::FILLER),
            staging: worker.alloc_slice(staging, |_| Quad::default()),
        }
    }
}
