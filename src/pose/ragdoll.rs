//! Blending a pose towards the bodies of the host's physics.

use super::call::Call;
use super::local_pose::LocalPose;
use super::ops::operand;
use crate::limits;
use crate::math::Transform;
use arrayvec::ArrayVec;
use glam::{Affine3A, Quat, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Body {
    pub(crate) joint: usize,
    /// The body's index in the host's list, and so among the operands.
    pub(crate) operand: usize,
    /// The nearest body above this body.
    pub(crate) above: Option<usize>,
    pub(crate) weight: f32,
}

/// A ragdoll, as a modifier. Its operands are the bodies' transforms in model space.
#[derive(Clone, Debug)]
pub(crate) struct Bodies {
    /// The bodies, with parents first.
    pub(crate) bodies: Vec<Body>,
    /// The one joint that takes its body's position. The others only turn, so bones keep their
    /// lengths.
    pub(crate) root: Option<usize>,
}

impl Bodies {
    pub(super) fn apply(&self, pose: &mut LocalPose, call: Call) {
        call.spare.copy_from_slice(pose.rows);
        let mut matrices = ArrayVec::<(Affine3A, Vec3), { limits::RAGDOLL_JOINTS }>::new();
        for body in &self.bodies {
            let top = body.above.map(|above| self.bodies[above].joint);
            let (matrix, mirroring) = body
                .above
                .map_or((Affine3A::IDENTITY, Vec3::ONE), |above| matrices[above]);
            let parent = pose.descend(matrix, top, pose.parent(body.joint));
            let mirroring = mirroring * pose.mirroring(body.joint, top);
            let wanted: Transform = operand(call.operands, body.operand);
            if self.root == Some(body.joint) {
                pose.position(body.joint, &parent, wanted.translation.into());
            }
            pose.orient(
                body.joint,
                &parent,
                mirroring,
                Quat::from_array(wanted.rotation),
            );
            matrices.push((parent * pose.affine(body.joint), mirroring));
        }
        let before = pose.with_rows(call.spare);
        for body in &self.bodies {
            pose.weigh(body.joint, &before, body.weight * call.weight);
        }
    }
}
