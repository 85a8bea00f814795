//! Binding a part from another file, such as armour or hair, to a body's skeleton.

use super::avatar::{Capsule, SpringBones};
use super::matching::{match_joints, skinned};
use super::skeleton::{Skeleton, largest_scale};
use super::unit_ratio::unit_ratio;
use super::warnings::warn;
use super::{Mesh, ModelBuilder};
use crate::error::{Error, ErrorKind, Result};
use crate::math::{Mat3x4, decompose};
use glam::{DAffine3, DVec3};
use std::collections::HashMap;
use std::ops::Range;

/// Joints that are this near, as a fraction of the skeleton's radius, are in the same place.
const SAME_PLACE: f64 = 2e-3;

/// Where each joint of a part is on a body.
pub(crate) struct PartBinding {
    /// For each joint of the part, the body's joint of the same name.
    joints: Vec<Option<usize>>,
    /// For each joint of the part, the body's joint that carries it, if any, and its matrix within
    /// that joint.
    pub(crate) anchors: Vec<(Option<usize>, DAffine3)>,
    /// Whether the two skeletons rest in the same pose.
    rests_alike: bool,
}

impl PartBinding {
    const OTHER_REST: &str =
        "the part's skeleton rests in another pose than the body's, so the part is bent to fit";

    /// Binds a `part` to a `body`. `rigid_joints` have matrices in the part's palette, whether or
    /// not the part still has their meshes.
    pub(crate) fn new(
        part: &Skeleton,
        meshes: &[Mesh],
        rigid_joints: &[usize],
        body: &Skeleton,
    ) -> Result<Self> {
        let own = part
            .rest_matrices()
            .map_err(|error| error.within("the part"))?;
        let (other, mut joints, is_bone) = (
            body.rest_matrices()?,
            match_joints(part, body),
            skinned(part),
        );
        let bones = skinned(body);
        for mesh in meshes {
            mesh.check(part)
                .map_err(|error| error.within(format_args!("the part's mesh {:?}", mesh.name)))?;
        }
        // Two files often give their meshes' nodes the same name by chance, so match only bones.
        for joint in meshes
            .iter()
            .map(|mesh| mesh.joint)
            .chain(rigid_joints.iter().copied())
        {
            if !is_bone[joint] && !joints[joint].is_some_and(|found| bones[found]) {
                joints[joint] = None;
            }
        }

        // Two tools may give the same bones other axes or units. That can be detected, and
        // corrected, when the bones are in the same places.
        let pairs =
            (joints.iter().enumerate()).filter_map(|(joint, found)| Some((joint, (*found)?)));
        let places: Vec<[DVec3; 2]> = (pairs
            .filter(|(joint, found)| is_bone[*joint] || bones[*found]))
        .map(|(joint, found)| [own[joint].translation, other[found].translation])
        .collect();
        let [own_reach, reach] = [0, 1].map(|side| {
            places
                .iter()
                .map(|pair| pair[side].length())
                .fold(0.0, f64::max)
        });
        let unit = unit_ratio(reach / own_reach);
        let rests_alike = places
            .iter()
            .all(|[own, other]| (own * unit).distance(*other) <= SAME_PLACE * reach);
        let to_body = DAffine3::from_scale(DVec3::splat(if rests_alike { unit } else { 1.0 }));

        let rest = part.rest_pose();
        let mut anchors = vec![(None, to_body); joints.len()];
        for joint in part.clone().check()? {
            anchors[joint] = match joints[joint] {
                Some(found) => {
                    let correction = other[found].inverse() * to_body * own[joint];
                    let is_needed = rests_alike && correction.is_finite();
                    (
                        Some(found),
                        if is_needed {
                            correction
                        } else {
                            DAffine3::IDENTITY
                        },
                    )
                }
                None => {
                    let (anchor, above) = part.joints[joint]
                        .parent
                        .map_or((None, to_body), |parent| anchors[parent]);
                    (anchor, above * rest.local(joint))
                }
            };
        }
        let rigid = meshes
            .iter()
            .filter(|mesh| mesh.skin.is_none())
            .map(|mesh| mesh.joint);
        if !(0..joints.len())
            .filter(|joint| is_bone[*joint])
            .chain(rigid)
            .chain(rigid_joints.iter().copied())
            .any(|joint| anchors[joint].0.is_some())
        {
            let message = "no joint that carries the part has a namesake in the body";
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        Ok(Self {
            joints,
            anchors,
            rests_alike,
        })
    }
}

/// For each morph of a `part`, finds the body's first morph of the same name.
pub(crate) fn namesake_morphs(part: &Skeleton, body: &Skeleton) -> Vec<Option<usize>> {
    let named = body
        .morphs
        .iter()
        .enumerate()
        .filter(|(_, morph)| !morph.name.is_empty());
    let numbers: HashMap<&str, usize> = named
        .rev()
        .map(|(at, morph)| (morph.name.as_str(), at))
        .collect();
    part.morphs
        .iter()
        .map(|morph| numbers.get(morph.name.as_str()).copied())
        .collect()
}

impl ModelBuilder {
    /// Adds the meshes, skins and morphs of `part`, such as armour or hair from another file, and
    /// returns the numbers of its meshes. One pose of the model then draws the body and the part.
    ///
    /// The part's joints are matched to this model's joints by name, and joints that the model
    /// lacks are added. A morph of the part follows the clips of the model's morph of the same
    /// name. To change parts while the game runs, see [`Part`](crate::Part).
    pub fn add_part(&mut self, part: &ModelBuilder) -> Result<Range<usize>> {
        let from = &part.skeleton;
        let binding = PartBinding::new(from, &part.meshes, &part.rigid_joints, &self.skeleton)?;
        let mut is_used = skinned(from);
        let carriers = part
            .meshes
            .iter()
            .map(|mesh| mesh.joint)
            .chain(from.morphs.iter().map(|morph| morph.joint))
            .chain(part.rigid_joints.iter().copied());
        (carriers
            .clone()
            .chain(part.avatar.springs.iter().flat_map(SpringBones::all_joints)))
        .for_each(|joint| is_used[joint] = true);
        let parents_first = from.clone().check()?;
        for &joint in parents_first.iter().rev() {
            if let (Some(parent), None) = (from.joints[joint].parent, binding.joints[joint]) {
                is_used[parent] |= is_used[joint];
            }
        }

        let (mut joints, rest) = (binding.joints.clone(), from.rest_pose());
        let transform = |matrix: DAffine3| decompose(Mat3x4::from_precise(matrix)).0;
        for joint in parents_first
            .into_iter()
            .filter(|joint| is_used[*joint] && binding.joints[*joint].is_none())
        {
            let parent = from.joints[joint].parent;
            let is_below_new = parent.is_some_and(|parent| binding.joints[parent].is_none());
            let local = transform(if is_below_new {
                rest.local(joint)
            } else {
                binding.anchors[joint].1
            });
            joints[joint] = Some(self.add_joint(
                &from.joints[joint].name,
                parent.and_then(|it| joints[it]),
                local,
            ));
        }
        let joint_of = |joint: usize| joints[joint].unwrap_or_default();
        let correction = |joint: usize| {
            binding.joints[joint].map_or(DAffine3::IDENTITY, |_| binding.anchors[joint].1)
        };

        // A joint's morphs are those of its own meshes, so no mesh of the part goes on a joint of
        // the body.
        let mut carriers_of = HashMap::new();
        for joint in carriers {
            carriers_of
                .entry(joint)
                .or_insert_with(|| match binding.joints[joint] {
                    Some(found) => self.add_joint("", Some(found), transform(correction(joint))),
                    None => joint_of(joint),
                });
        }
        self.rigid_joints
            .extend(part.rigid_joints.iter().map(|joint| carriers_of[joint]));
        for (joint, radius) in part
            .known_radii
            .iter()
            .enumerate()
            .filter(|(joint, _)| joints[*joint].is_some())
        {
            self.part_radii.push((
                joint_of(joint),
                radius * largest_scale(&correction(joint)) as f32,
            ));
            self.part_radii
                .extend(carriers_of.get(&joint).map(|carrier| (*carrier, *radius)));
        }
        let (first_skin, first_mesh) = (self.skeleton.skins.len(), self.meshes.len());
        for skin in &from.skins {
            let bind = |&(joint, bind): &(usize, Mat3x4)| {
                (
                    joint_of(joint),
                    Mat3x4::from_precise(correction(joint) * bind.to_precise()),
                )
            };
            self.add_skin(&skin.name, skin.joints.iter().map(bind));
        }
        for (morph, source) in from
            .morphs
            .iter()
            .zip(namesake_morphs(from, &self.skeleton))
        {
            let number = self.add_morph(&morph.name, carriers_of[&morph.joint], morph.rest);
            self.following_morphs
                .extend(source.map(|source| [number, source]));
        }
        self.meshes.extend(part.meshes.iter().map(|mesh| Mesh {
            joint: carriers_of[&mesh.joint],
            skin: mesh.skin.map(|skin| first_skin + skin),
            ..mesh.clone()
        }));
        // The body defines the springs on its own joints, so keep only the springs on new joints.
        let is_own = |spring: &&SpringBones| {
            spring
                .joints
                .iter()
                .all(|joint| binding.joints[*joint].is_none())
        };
        self.avatar
            .springs
            .extend(part.avatar.springs.iter().filter(is_own).map(|spring| {
                SpringBones {
                    joints: spring.joints.iter().copied().map(joint_of).collect(),
                    colliders: (spring.colliders.iter())
                        .map(|it| Capsule {
                            joint: joint_of(it.joint),
                            ..*it
                        })
                        .collect(),
                    ..spring.clone()
                }
            }));

        let notes = [
            (!binding.rests_alike).then_some(PartBinding::OTHER_REST),
            (!part.clips.is_empty()).then_some("the part's clips were left out"),
        ];
        for note in notes
            .into_iter()
            .flatten()
            .chain(part.warnings.iter().map(String::as_str))
        {
            warn(&mut self.warnings, note);
        }
        Ok(first_mesh..self.meshes.len())
    }
}
