//! Carrying a joint's keys between two exports of one rig, which may differ in their units and axes.
//!
//! A local transform `L` of one export is `before × L × after` in the other. `before` changes the frame of the
//! joint's parent and `after` that of the joint, and each is a turn and a uniform scale.

use super::retarget::rotation_of;
use crate::asset::curve::Interpolation;
use crate::asset::matching::skinned;
use crate::asset::skeleton::{Skeleton, SourcePose, stretch};
use crate::asset::unit_ratio::unit_ratio;
use crate::asset::{Channel, Mesh, ModelBuilder, Track};
use crate::error::Result;
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

/// The cosine of 20°. Directions that differ by more are in different frames.
const SAME_FRAME: f64 = 0.94;

/// Two bones that differ by more than this fraction of their length do not match.
const SAME_BONE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
struct FrameChange {
    turn: DQuat,
    scale: f64,
}

impl FrameChange {
    const NONE: Self = Self {
        turn: DQuat::IDENTITY,
        scale: 1.0,
    };

    fn apply(self, vector: DVec3) -> DVec3 {
        self.turn * vector * self.scale
    }
}

#[derive(Clone, Copy)]
struct JointChange {
    before: FrameChange,
    after: FrameChange,
    /// An offset that keeps a carrier, which is a node above the bones, where the target rig has
    /// it.
    shift: DVec3,
}

/// One rig at rest.
struct Rest<'a> {
    skeleton: &'a Skeleton,
    pose: SourcePose,
    matrices: Vec<DAffine3>,
}

impl<'a> Rest<'a> {
    fn new(skeleton: &'a Skeleton) -> Result<Self> {
        Ok(Self {
            matrices: skeleton.rest_matrices()?,
            pose: skeleton.rest_pose(),
            skeleton,
        })
    }

    fn parent_matrix(&self, joint: usize) -> DAffine3 {
        self.skeleton.joints[joint]
            .parent
            .map_or(DAffine3::IDENTITY, |parent| self.matrices[parent])
    }

    fn local_bone(&self, joint: usize) -> DVec3 {
        self.pose.get(Channel::Translation, joint).truncate()
    }

    fn bone(&self, joint: usize) -> DVec3 {
        self.parent_matrix(joint)
            .transform_vector3(self.local_bone(joint))
    }
}

pub(super) struct Conversion {
    /// The change for each joint of the source, or `None` where keys carry over as they are.
    changes: Vec<Option<JointChange>>,
    /// The source's joints whose bones differ from the target's even after conversion.
    pub(super) differing: Vec<usize>,
}

impl Conversion {
    /// Finds the conversion from the skeleton `from` to `model`. `joints` maps each joint of `from`
    /// to the joint of the same name in `model`.
    pub(super) fn new(
        from: &Skeleton,
        model: &ModelBuilder,
        joints: &[Option<usize>],
    ) -> Result<Self> {
        let to = &model.skeleton;
        let mut conversion = Self {
            changes: vec![None; joints.len()],
            differing: Vec::new(),
        };
        let (source, order) = (Rest::new(from)?, from.clone().check()?);
        // The target's own build reports what is wrong with its skeleton.
        let Ok(target) = Rest::new(to) else {
            return Ok(conversion);
        };
        let is_skinned = skinned(to);
        let is_in_skeleton = |own: &usize| to.skins.is_empty() || is_skinned[*own];
        let in_skeleton: Vec<_> = joints
            .iter()
            .map(|found| found.filter(is_in_skeleton))
            .collect();
        let is_carrier = carriers(&source, &target, &order, &in_skeleton);
        let is_top = |joint: usize| {
            !is_carrier[joint]
                && from.joints[joint]
                    .parent
                    .is_none_or(|parent| is_carrier[parent])
        };
        let pairs: Vec<(usize, usize)> = (joints.iter().enumerate())
            .filter_map(|(joint, found)| Some((joint, (*found)?)))
            .collect();
        let mut descendants = vec![0_usize; joints.len()];
        for &joint in order.iter().rev() {
            from.joints[joint]
                .parent
                .inspect(|parent| descendants[*parent] += descendants[joint] + 1);
        }
        let Some(&(hips, own_hips)) = pairs
            .iter()
            .filter(|pair| is_top(pair.0))
            .max_by_key(|pair| descendants[pair.0])
        else {
            return Ok(conversion);
        };
        let has_length = |&(joint, own): &(usize, usize)| {
            source.bone(joint) != DVec3::ZERO && target.bone(own) != DVec3::ZERO
        };
        let bones: Vec<_> = pairs
            .iter()
            .copied()
            .filter(|pair| !is_carrier[pair.0] && !is_top(pair.0) && is_in_skeleton(&pair.1))
            .filter(has_length)
            .collect();

        let measured = if bones.is_empty() {
            &[(hips, own_hips)]
        } else {
            &bones[..]
        };
        let mut ratios: Vec<f64> = measured
            .iter()
            .map(|&(joint, own)| target.bone(own).length() / source.bone(joint).length())
            .collect();
        ratios.sort_by(f64::total_cmp);
        let size_ratio = ratios[ratios.len() / 2];
        let frame_change = |from: DAffine3, to: DAffine3, turns: bool| FrameChange {
            turn: if turns {
                rotation_of(&to).inverse() * rotation_of(&from)
            } else {
                DQuat::IDENTITY
            },
            scale: unit_ratio(size_ratio * stretch(&from) / stretch(&to)),
        };

        // If the bones lie alike in model space but not within their parents, every joint has other axes.
        let agreeing = |bone: fn(&Rest<'_>, usize) -> DVec3| {
            let cosine = |&&(joint, own): &&(usize, usize)| {
                bone(&source, joint)
                    .normalize()
                    .dot(bone(&target, own).normalize())
            };
            bones
                .iter()
                .filter(|pair| cosine(pair) > SAME_FRAME)
                .count()
        };
        let turns_all = agreeing(|rest, joint| rest.bone(joint)) == bones.len()
            && agreeing(|rest, joint| rest.local_bone(joint)) * 2 < bones.len();
        let mismatch = |turn: DQuat| {
            let places = [turn * source.local_bone(hips), target.local_bone(own_hips)]
                .map(DVec3::normalize_or_zero);
            let rotations = (turn * source.pose.rotation(hips)).dot(target.pose.rotation(own_hips));
            (1.0 - places[0].dot(places[1])) + 2.0 * (1.0 - rotations * rotations)
        };
        let turn = frame_change(
            source.parent_matrix(hips),
            target.parent_matrix(own_hips),
            true,
        )
        .turn;
        let turns_top =
            turns_all || mismatch(turn) + (1.0 - SAME_FRAME) < mismatch(DQuat::IDENTITY);
        let bone_unit = frame_change(source.matrices[hips], target.matrices[own_hips], false).scale;

        for &(joint, own) in &pairs {
            let is_upper = is_carrier[joint] || is_top(joint);
            let mut before = frame_change(
                source.parent_matrix(joint),
                target.parent_matrix(own),
                turns_all || is_upper && turns_top,
            );
            let mut frame = frame_change(
                source.matrices[joint],
                target.matrices[own],
                turns_all || is_carrier[joint] && turns_top,
            );
            before.scale = if is_upper { before.scale } else { bone_unit };
            frame.scale = if is_carrier[joint] {
                frame.scale
            } else {
                bone_unit
            };
            let after = FrameChange {
                turn: frame.turn.inverse(),
                scale: 1.0 / frame.scale,
            };
            let shift = if is_carrier[joint] {
                target.local_bone(own) - before.apply(source.local_bone(joint))
            } else {
                DVec3::ZERO
            };
            conversion.changes[joint] =
                ([before, after] != [FrameChange::NONE; 2]).then_some(JointChange {
                    before,
                    after,
                    shift,
                });
        }
        let differs = |&&(joint, own): &&(usize, usize)| {
            let before =
                conversion.changes[joint].map_or(FrameChange::NONE, |change| change.before);
            before
                .apply(source.local_bone(joint))
                .distance(target.local_bone(own))
                > SAME_BONE * target.local_bone(own).length()
        };
        // A control, which moves no vertex, may rest anywhere.
        let mut radii = vec![0.0; to.joints.len()];
        (model.meshes.iter().filter(|mesh| mesh.check(to).is_ok()))
            .for_each(|mesh| mesh.widen_radii(to, &mut radii));
        let is_unmeasured = Mesh::are_unmeasured(&model.meshes);
        let deforming = bones
            .iter()
            .filter(|pair| is_unmeasured || radii[pair.1] > 0.0);
        conversion.differing = deforming.filter(differs).map(|pair| pair.0).collect();
        Ok(conversion)
    }

    pub(super) fn changes_anything(&self) -> bool {
        self.changes.iter().any(Option::is_some)
    }

    /// Converts a track that still has the source's number for its joint.
    pub(super) fn apply(&self, track: &mut Track) {
        let change = (track.channel != Channel::Morph).then(|| self.changes[track.target]);
        let Some(JointChange {
            before,
            after,
            shift,
        }) = change.flatten()
        else {
            return;
        };
        let is_cubic = track.curve.interpolation == Interpolation::Cubic;
        // Turning a joint's own axes swaps its scales among them.
        let axes = DMat3::from_quat(after.turn.inverse());
        let axes = DMat3::from_cols(
            axes.x_axis * axes.x_axis,
            axes.y_axis * axes.y_axis,
            axes.z_axis * axes.z_axis,
        );
        for (at, value) in track.curve.values.iter_mut().enumerate() {
            let (old, is_tangent) = (DVec4::from(value.map(f64::from)), is_cubic && at % 3 != 1);
            let new = match track.channel {
                Channel::Rotation => (before.turn * DQuat::from_vec4(old) * after.turn).into(),
                Channel::Scale => {
                    (axes * old.truncate() * (before.scale * after.scale)).extend(0.0)
                }
                _ => (before.apply(old.truncate()) + if is_tangent { DVec3::ZERO } else { shift })
                    .extend(0.0),
            };
            *value = new.as_vec4().to_array();
        }
    }
}

/// For each joint of the source, whether it only carries the bones, as an armature's node or a root at the origin does.
/// Hips that rest at the origin in one rig alone, as a capture's may, are a bone.
fn carriers(source: &Rest, target: &Rest, order: &[usize], bones: &[Option<usize>]) -> Vec<bool> {
    let [source_reach, target_reach] = [source, target].map(|rest| {
        rest.matrices
            .iter()
            .map(|it| it.translation.length())
            .fold(0.0, f64::max)
    });
    let mut is_carrier = vec![false; bones.len()];
    for &joint in order {
        let is_at_origin = |own: usize| {
            source.bone(joint).length() <= 1e-4 * source_reach
                && target.bone(own).length() <= 1e-4 * target_reach
        };
        is_carrier[joint] = source.skeleton.joints[joint]
            .parent
            .is_none_or(|parent| is_carrier[parent])
            && bones[joint].is_none_or(is_at_origin);
    }
    is_carrier
}
