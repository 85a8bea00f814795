//! Evaluating single joints of one pose, with no palette and no batch.

use super::interpreter::{self, Memory};
use super::local_pose::LocalPose;
use super::{Op, Rig};
use crate::math::lanes::Row;
use crate::math::{Backend, Mat3x4, Transform, dispatch};

/// The model-space matrix of `joint` in the pose that `ops` make.
pub(crate) fn joint_matrix(
    backend: Backend,
    rig: &Rig,
    ops: &[Op],
    joint: usize,
    scratch: &mut [Row],
) -> Mat3x4 {
    Mat3x4::from_affine(local_pose(backend, rig, ops, scratch).matrix(Some(joint), None))
}

/// Calls `visit` with the place in `joints` and the model-space transform of each, in the pose that
/// `ops` make.
pub(crate) fn joint_transforms(
    backend: Backend,
    rig: &Rig,
    ops: &[Op],
    joints: &[usize],
    scratch: &mut [Row],
    mut visit: impl FnMut(usize, Transform),
) {
    let pose = local_pose(backend, rig, ops, scratch);
    (joints.iter().enumerate()).for_each(|(at, joint)| visit(at, pose.in_model(*joint)));
}

/// The pose that `ops` make, in `scratch` of [`Rig::query_rows`].
pub(super) fn local_pose<'a>(
    backend: Backend,
    rig: &'a Rig,
    ops: &[Op],
    scratch: &'a mut [Row],
) -> LocalPose<'a> {
    let (rows, spare) = scratch.split_at_mut(rig.pose_rows);
    let mut pose = LocalPose {
        layout: &rig.layout,
        groups: rig.layout.groups,
        vectors: interpreter::vectors_of(rig, ops),
        rows,
    };
    let mut panic = None;
    let memory = Memory {
        history: &mut [],
        buffer: &mut [],
        panic: &mut panic,
    };
    dispatch!(backend, simd => interpreter::run(simd, rig, ops, memory, &mut pose, spare));
    if let Some(panic) = panic {
        std::panic::resume_unwind(panic);
    }
    pose
}
