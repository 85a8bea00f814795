//! Carrying a joint's keys between two exports of one rig, which may differ in their units and
//! axes.
//!
//! A local transform `L` of one export is `before × L × after` in the other. `before` changes the
//! frame of the joint's parent and `after` that of the joint, and each is a turn and a uniform
//! scale.

use super::retarget::rotation_of;
use crate::asset::curve::Interpolation;
use crate::asset::matching::skinned;
use crate::asset::skeleton::{Skeleton, SourcePose, largest_scale};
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

/// A joint of the source, and the target's joint of the same name.
#[derive(Clone, Copy)]
struct Pair {
    source: usize,
    target: usize,
}

/// How the two exports differ as a whole.
struct Mismatch {
    /// The target's size over the source's.
    size_ratio: f64,
    /// Whether every joint has other axes.
    turns_all: bool,
    /// Whether the carriers, and so the parents of the topmost bones, have other axes.
    turns_top: bool,
}

/// The source and the target at rest, with their joints paired.
struct MatchedRigs<'a> {
    source: Rest<'a>,
    target: Rest<'a>,
    pairs: Vec<Pair>,
    /// For each joint of the source, whether it is one of the [`carriers`].
    is_carrier: Vec<bool>,
    /// For each joint of the source, whether it is a bone with only carriers above it.
    is_top: Vec<bool>,
    /// The topmost bone that has the most descendants.
    hips: Pair,
    /// The bones that have a length in both rigs, except for the topmost bones.
    bones: Vec<Pair>,
}

impl<'a> MatchedRigs<'a> {
    /// Returns `None` if the rigs cannot be compared.
    fn new(from: &'a Skeleton, to: &'a Skeleton, joints: &[Option<usize>]) -> Result<Option<Self>> {
        let (source, order) = (Rest::new(from)?, from.clone().check()?);
        // The target's own build reports what is wrong with its skeleton.
        let Ok(target) = Rest::new(to) else {
            return Ok(None);
        };
        let is_skinned = skinned(to);
        let is_in_skeleton = |joint: &usize| to.skins.is_empty() || is_skinned[*joint];
        let in_skeleton = Vec::from_iter(joints.iter().map(|found| found.filter(is_in_skeleton)));
        let is_carrier = carriers(&source, &target, &order, &in_skeleton);
        let is_top: Vec<bool> = (from.joints.iter().zip(&is_carrier))
            .map(|(joint, carries)| {
                !carries && joint.parent.is_none_or(|parent| is_carrier[parent])
            })
            .collect();
        let pairs: Vec<Pair> = (joints.iter().enumerate())
            .filter_map(|(source, found)| found.map(|target| Pair { source, target }))
            .collect();

        let mut descendants = vec![0_usize; joints.len()];
        for &joint in order.iter().rev() {
            if let Some(parent) = from.joints[joint].parent {
                descendants[parent] += descendants[joint] + 1;
            }
        }
        let tops = pairs.iter().filter(|pair| is_top[pair.source]);
        let Some(&hips) = tops.max_by_key(|pair| descendants[pair.source]) else {
            return Ok(None);
        };
        let is_bone = |pair: &Pair| {
            !is_carrier[pair.source]
                && !is_top[pair.source]
                && is_in_skeleton(&pair.target)
                && source.bone(pair.source) != DVec3::ZERO
                && target.bone(pair.target) != DVec3::ZERO
        };
        let bones = pairs.iter().copied().filter(is_bone).collect();
        Ok(Some(Self {
            source,
            target,
            pairs,
            is_carrier,
            is_top,
            hips,
            bones,
        }))
    }

    fn mismatch(&self) -> Mismatch {
        // If the bones lie alike in model space but not within their parents, every joint has other
        // axes.
        let turns_all = self.count_agreeing(Rest::bone) == self.bones.len()
            && self.count_agreeing(Rest::local_bone) * 2 < self.bones.len();
        Mismatch {
            size_ratio: self.size_ratio(),
            turns_all,
            turns_top: turns_all || self.hips_fit_when_turned(),
        }
    }

    /// The median ratio of the target's bone lengths to the source's.
    fn size_ratio(&self) -> f64 {
        let measured = if self.bones.is_empty() {
            &[self.hips]
        } else {
            &self.bones[..]
        };
        let ratio = |pair: &Pair| {
            self.target.bone(pair.target).length() / self.source.bone(pair.source).length()
        };
        let mut ratios: Vec<f64> = measured.iter().map(ratio).collect();
        ratios.sort_by(f64::total_cmp);
        ratios[ratios.len() / 2]
    }

    /// How many bones point the same way in both rigs, as `bone` measures them.
    fn count_agreeing(&self, bone: fn(&Rest<'a>, usize) -> DVec3) -> usize {
        let agrees = |pair: &&Pair| {
            let source = bone(&self.source, pair.source).normalize();
            source.dot(bone(&self.target, pair.target).normalize()) > SAME_FRAME
        };
        self.bones.iter().filter(agrees).count()
    }

    /// Whether the source's hips match the target's clearly better once they are turned into the
    /// axes of the target's parent.
    fn hips_fit_when_turned(&self) -> bool {
        let Self {
            source,
            target,
            hips,
            ..
        } = self;
        let error = |turn: DQuat| {
            let places = [
                turn * source.local_bone(hips.source),
                target.local_bone(hips.target),
            ]
            .map(DVec3::normalize_or_zero);
            let rotations =
                (turn * source.pose.rotation(hips.source)).dot(target.pose.rotation(hips.target));
            (1.0 - places[0].dot(places[1])) + 2.0 * (1.0 - rotations * rotations)
        };
        let turn = turn_between(
            source.parent_matrix(hips.source),
            target.parent_matrix(hips.target),
        );
        error(turn) + (1.0 - SAME_FRAME) < error(DQuat::IDENTITY)
    }

    /// How the keys of one joint change, or `None` if they stay as they are.
    fn joint_change(&self, pair: Pair, mismatch: &Mismatch) -> Option<JointChange> {
        let Self {
            source,
            target,
            hips,
            ..
        } = self;
        let unit = |from: DAffine3, to: DAffine3| {
            unit_ratio(mismatch.size_ratio * largest_scale(&from) / largest_scale(&to))
        };
        // A frame above the bones has its own unit. All bones have the unit of the hips.
        let change = |from: DAffine3, to: DAffine3, is_above_bones: bool| FrameChange {
            turn: match mismatch.turns_all || is_above_bones && mismatch.turns_top {
                true => turn_between(from, to),
                false => DQuat::IDENTITY,
            },
            scale: match is_above_bones {
                true => unit(from, to),
                false => unit(source.matrices[hips.source], target.matrices[hips.target]),
            },
        };
        let is_carrier = self.is_carrier[pair.source];
        let before = change(
            source.parent_matrix(pair.source),
            target.parent_matrix(pair.target),
            is_carrier || self.is_top[pair.source],
        );
        let own = change(
            source.matrices[pair.source],
            target.matrices[pair.target],
            is_carrier,
        );
        let after = FrameChange {
            turn: own.turn.inverse(),
            scale: 1.0 / own.scale,
        };
        let shift = match is_carrier {
            true => target.local_bone(pair.target) - before.apply(source.local_bone(pair.source)),
            false => DVec3::ZERO,
        };
        ([before, after] != [FrameChange::NONE; 2]).then_some(JointChange {
            before,
            after,
            shift,
        })
    }
}

/// The rotation that takes a vector from the axes of `from` to the axes of `to`.
fn turn_between(from: DAffine3, to: DAffine3) -> DQuat {
    rotation_of(&to).inverse() * rotation_of(&from)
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
        let mut conversion = Self {
            changes: vec![None; joints.len()],
            differing: Vec::new(),
        };
        let Some(rigs) = MatchedRigs::new(from, &model.skeleton, joints)? else {
            return Ok(conversion);
        };
        let mismatch = rigs.mismatch();
        for &pair in &rigs.pairs {
            conversion.changes[pair.source] = rigs.joint_change(pair, &mismatch);
        }
        conversion.differing = conversion.differing_bones(&rigs, &model.meshes);
        Ok(conversion)
    }

    /// The source's bones that still differ from the target's after conversion.
    fn differing_bones(&self, rigs: &MatchedRigs, meshes: &[Mesh]) -> Vec<usize> {
        let differs = |pair: &&Pair| {
            let before =
                self.changes[pair.source].map_or(FrameChange::NONE, |change| change.before);
            let wanted = rigs.target.local_bone(pair.target);
            before
                .apply(rigs.source.local_bone(pair.source))
                .distance(wanted)
                > SAME_BONE * wanted.length()
        };
        // A control, which moves no vertex, may rest anywhere.
        let skeleton = rigs.target.skeleton;
        let mut radii = vec![0.0; skeleton.joints.len()];
        (meshes.iter().filter(|mesh| mesh.check(skeleton).is_ok()))
            .for_each(|mesh| mesh.widen_radii(skeleton, &mut radii));
        let is_unmeasured = Mesh::are_unmeasured(meshes);
        let deforming =
            (rigs.bones.iter()).filter(|pair| is_unmeasured || radii[pair.target] > 0.0);
        deforming.filter(differs).map(|pair| pair.source).collect()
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

/// For each joint of the source, whether it only carries the bones, as an armature's node or a root
/// at the origin does. Hips that rest at the origin in one rig alone, as a capture's may, are a
/// bone.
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
