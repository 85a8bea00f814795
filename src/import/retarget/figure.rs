//! One rig as a humanoid, and where its parts are in a pose.

use super::parts::*;
use crate::asset::Channel;
use crate::asset::skeleton::{Skeleton, SourcePose};
use glam::{DAffine3, DMat3, DQuat, DVec3};

/// A point that moves with a joint.
#[derive(Clone, Copy)]
pub(super) struct JointPoint {
    pub(super) joint: usize,
    pub(super) local: DVec3,
}

pub(super) struct Figure {
    pub(super) skeleton: Skeleton,
    pub(super) mapping: Mapping,
    pub(super) rest: SourcePose,
    /// Whether `rest` had to be derived from the clips, as it must for most motion capture.
    pub(super) is_capture: bool,
    /// The rotation to model space from axes in which the figure stands up y and faces +z.
    pub(super) frame: DQuat,
    /// The far end of each part's bone, where it is known.
    pub(super) tips: [Option<JointPoint>; COUNT],
    /// For each side, the points of the foot that can touch the ground.
    pub(super) soles: [Vec<JointPoint>; 2],
    pub(super) ground: f64,
    /// The distance from hip to ankle with the knee straight.
    pub(super) leg_length: f64,
    /// The height of the ankles at rest.
    pub(super) ankle_height: f64,
}

impl Figure {
    pub(super) fn matrix(&self, pose: &SourcePose, joint: usize) -> DAffine3 {
        (self.skeleton.lineage(joint)).fold(DAffine3::IDENTITY, |below, j| pose.local(j) * below)
    }

    pub(super) fn parent_matrix(&self, pose: &SourcePose, joint: usize) -> DAffine3 {
        let parent = self.skeleton.joints[joint].parent;
        parent.map_or(DAffine3::IDENTITY, |parent| self.matrix(pose, parent))
    }

    /// Moves `joint` by `shift`, which is in model space.
    pub(super) fn translate(&self, pose: &mut SourcePose, joint: usize, shift: DVec3) {
        let shift = self
            .parent_matrix(pose, joint)
            .inverse()
            .transform_vector3(shift);
        let moved = pose.get(Channel::Translation, joint) + shift.extend(0.0);
        pose.set(Channel::Translation, joint, moved);
    }

    pub(super) fn place(&self, pose: &SourcePose, part: Part) -> Option<DVec3> {
        Some(self.matrix(pose, self.mapping[part]?).translation)
    }

    pub(super) fn locate(&self, pose: &SourcePose, point: JointPoint) -> DVec3 {
        self.matrix(pose, point.joint).transform_point3(point.local)
    }

    /// The point that is at `place` at rest, as `joint` carries it.
    pub(super) fn point(&self, joint: usize, place: DVec3) -> JointPoint {
        let local = self
            .matrix(&self.rest, joint)
            .inverse()
            .transform_point3(place);
        JointPoint { joint, local }
    }

    /// The point between the hip joints.
    pub(super) fn crotch(&self, pose: &SourcePose) -> DVec3 {
        SIDES
            .iter()
            .filter_map(|side| self.place(pose, side + THIGH))
            .sum::<DVec3>()
            / 2.0
    }

    pub(super) fn up(&self) -> DVec3 {
        self.frame * DVec3::Y
    }

    pub(super) fn height(&self, place: DVec3) -> f64 {
        place.dot(self.up()) - self.ground
    }

    /// How far the left (0) or the right foot (1) is above the ground.
    pub(super) fn clearance(&self, pose: &SourcePose, foot: usize) -> f64 {
        let heights = self.soles[foot]
            .chunk_by(|a, b| a.joint == b.joint)
            .flat_map(|points| {
                let matrix = self.matrix(pose, points[0].joint);
                points
                    .iter()
                    .map(move |point| self.height(matrix.transform_point3(point.local)))
            });
        heights.fold(f64::INFINITY, f64::min)
    }

    /// How far the left (0) or the right ankle (1) is above its height at rest.
    pub(super) fn ankle_lift(&self, pose: &SourcePose, foot: usize) -> f64 {
        let ankle = self.tips[SIDES[foot] + SHIN].or(self.tips[SIDES[foot] + THIGH]);
        ankle.map_or(0.0, |ankle| {
            self.height(self.locate(pose, ankle)) - self.ankle_height
        })
    }
}

/// The axis, in either direction, that is nearest to `direction`.
pub(super) fn nearest_axis(direction: DVec3) -> DVec3 {
    let axis = direction.abs().max_position();
    DVec3::AXES[axis] * direction[axis].signum()
}

/// The rotation in `matrix`, whatever its scale, shear or mirroring.
pub(in crate::import) fn rotation_of(matrix: &DAffine3) -> DQuat {
    // Negating a mirrored basis makes it proper, and commutes with every rotation.
    let basis = matrix.matrix3 * matrix.matrix3.determinant().signum();
    let y = basis.y_axis.normalize_or(DVec3::Y);
    let z = basis
        .x_axis
        .cross(y)
        .normalize_or(y.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize()
}
