//! Finding the usual bend of each limb, by sampling the model's clips.

use super::limb::Limb;
use super::local_pose::LocalPose;
use super::query::local_pose;
use super::{Op, Register, Rig};
use crate::math::Backend;
use crate::math::lanes::Row;
use crate::math::portable;
use crate::time::Ticks;
use glam::Vec3;

/// How many poses the survey samples, spread evenly over the clips and over each clip's time.
const POSES: usize = 64;

/// A mean bend under this many radians is taken for rounding.
const SLIGHTEST: f32 = 1e-3;

/// The limbs that have these `joints`, with the bends that the rig's clips give them.
pub(super) fn survey(rig: &Rig, joints: &[[usize; 3]]) -> Vec<Limb> {
    if joints.is_empty() {
        return Vec::new();
    }
    let clips = rig.model.0.clips.items.len();
    let mut scratch = vec![Row::default(); rig.query_rows()];
    let mut totals = vec![(Vec3::ZERO, 0.0); joints.len()];
    for pose in 0..POSES {
        // With no clips, clip 0 is the rest pose.
        let (clip, part) = ((pose * clips / POSES) as u16, pose * clips % POSES);
        let time = rig.clip(clip).duration * part as Ticks / POSES as Ticks;
        let sample = Op::only(clip, time, Register::Result);
        // Exact joints depend on the result, so it must not depend on the machine.
        let pose = local_pose(Backend::scalar(), rig, &[sample], &mut scratch);
        for ((sum, lengths), joints) in totals.iter_mut().zip(joints) {
            let bend = bend_in(&pose, *joints);
            *sum += bend;
            *lengths += bend.length();
        }
    }
    let limb = |(&joints, (sum, lengths)): (_, (Vec3, f32))| {
        let is_clear = sum.length() > f32::max(lengths / 2.0, SLIGHTEST * POSES as f32);
        Limb {
            joints,
            usual_bend: if is_clear {
                sum.normalize()
            } else {
                Vec3::ZERO
            },
        }
    };
    joints.iter().zip(totals).map(limb).collect()
}

/// How the lower bone's direction leaves the line of the upper, in the space of the middle's
/// parent.
fn bend_in(pose: &LocalPose, [root, middle, tip]: [usize; 3]) -> Vec3 {
    let above = pose.layout.parents[middle];
    let root = Vec3::from(portable::inverse_affine(pose.matrix(above, Some(root))).translation);
    let [middle, tip] =
        [middle, tip].map(|joint| Vec3::from(pose.matrix(Some(joint), above).translation));
    let bend = (tip - middle).normalize().reject_from(middle - root);
    if bend.is_finite() { bend } else { Vec3::ZERO }
}
