//! Joints, skins and morphs, and exact poses of them for use at load.

use super::Channel;
use crate::error::{Error, Result, require};
use crate::math::{Mat3x4, Transform};
use crate::{limits, names};
use glam::{DAffine3, DQuat, DVec3, DVec4};

/// A node of the hierarchy. Joints are numbered in the order they were added, which for a glTF
/// file is the order of its nodes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Joint {
    /// The joint's name. It may be empty, and other joints may have the same name.
    pub name: String,
    /// The joint that this joint moves with, or `None` for a root.
    pub parent: Option<usize>,
    /// The transform within the parent when no track moves the joint.
    pub rest: Transform,
}

/// The joints that deform a mesh, in the order that its vertices number them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skin {
    /// The skin's name, which may be empty.
    pub name: String,
    /// Each joint with its inverse bind matrix.
    pub joints: Vec<(usize, Mat3x4)>,
    /// Where this skin's matrices start in a palette.
    pub palette_start: usize,
}

/// One morph weight. The morphs of a joint are consecutive, in the order of its mesh's targets.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Morph {
    /// The morph's name, which may be empty.
    pub name: String,
    /// The joint that carries the mesh.
    pub joint: usize,
    /// The weight when no track moves the morph.
    pub rest: f32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Skeleton {
    pub(crate) joints: Vec<Joint>,
    pub(crate) skins: Vec<Skin>,
    pub(crate) morphs: Vec<Morph>,
}

impl Skeleton {
    pub(crate) fn find_joint(&self, name: &str) -> Result<usize> {
        let names = self.joints.iter().map(|joint| joint.name.as_str());
        names::find("joint", name, names)
    }

    /// Checks every index and number, normalizes the rest rotations, and returns the joints with
    /// parents before their children.
    pub(crate) fn check(&mut self) -> Result<Vec<usize>> {
        let count = self.joints.len();
        require(count > 0, "a model needs at least one joint")?;
        limits::check("joints", count, limits::JOINTS)?;
        limits::check("morphs", self.morphs.len(), limits::MORPHS)?;
        for (index, joint) in self.joints.iter_mut().enumerate() {
            let has_parent = joint.parent.is_none_or(|parent| parent < count);
            joint.rest = require(has_parent, "its parent does not exist")
                .and_then(|()| joint.rest.checked())
                .map_err(|error| error.within(format_args!("joint {index} {:?}", joint.name)))?;
        }
        for (index, skin) in self.skins.iter().enumerate() {
            for (joint, inverse_bind) in &skin.joints {
                require(*joint < count, "a joint does not exist")
                    .and_then(|()| require(inverse_bind.is_finite(), "a matrix is not finite"))
                    .map_err(|error| error.within(format_args!("skin {index}")))?;
            }
        }
        for morph in &self.morphs {
            require(morph.joint < count, "a morph's joint does not exist")?;
            require(morph.rest.is_finite(), "a morph weight is not finite")?;
        }
        self.parents_first()
    }

    fn parents_first(&self) -> Result<Vec<usize>> {
        let mut children = vec![Vec::new(); self.joints.len()];
        let mut waiting = Vec::new();
        for (index, joint) in self.joints.iter().enumerate().rev() {
            joint
                .parent
                .map_or(&mut waiting, |parent| &mut children[parent])
                .push(index);
        }
        let mut order = Vec::with_capacity(self.joints.len());
        while let Some(joint) = waiting.pop() {
            order.push(joint);
            waiting.append(&mut children[joint]);
        }
        match children.iter().position(|unreached| !unreached.is_empty()) {
            Some(joint) => Err(Error::invalid(format!(
                "the hierarchy has a cycle at or above joint {joint} {:?}",
                self.joints[joint].name
            ))),
            None => Ok(order),
        }
    }

    /// A hash that is equal for skeletons with the same names and hierarchy. Models with such
    /// skeletons accept each other's clip handles.
    pub(super) fn fingerprint(&self) -> u64 {
        self.joints.iter().fold(0, |hash, joint| {
            let parent = joint
                .parent
                .map_or(u64::MAX, |parent| parent as u64)
                .to_le_bytes();
            names::hash(names::hash(hash, joint.name.as_bytes()), &parent)
        })
    }

    /// The model-space matrix of every joint at rest, once the skeleton has passed its check.
    pub(crate) fn rest_matrices(&self) -> Result<Vec<DAffine3>> {
        let mut checked = self.clone();
        let parents_first = checked.check()?;
        Ok(checked.matrices(&parents_first, &checked.rest_pose()))
    }

    /// `joint`, then its parent, and so on to the top.
    pub(crate) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |joint| self.joints[*joint].parent)
    }

    pub(crate) fn rest_pose(&self) -> SourcePose {
        let vector = |xyz: [f32; 3]| DVec3::from(xyz.map(f64::from)).extend(0.0);
        let parts = |rest: Transform| {
            let rotation = DVec4::from(rest.rotation.map(f64::from)).normalize();
            [vector(rest.translation), rotation, vector(rest.scale)]
        };
        SourcePose {
            joints: self.joints.iter().map(|joint| parts(joint.rest)).collect(),
            morphs: self.morphs.iter().map(|morph| morph.rest.into()).collect(),
        }
    }

    /// The model-space matrix of every joint. `order` has parents before their children.
    pub(crate) fn matrices(&self, order: &[usize], pose: &SourcePose) -> Vec<DAffine3> {
        let mut matrices = vec![DAffine3::IDENTITY; self.joints.len()];
        for &joint in order {
            let local = pose.local(joint);
            matrices[joint] = self.joints[joint]
                .parent
                .map_or(local, |p| matrices[p] * local);
        }
        matrices
    }
}

/// A pose in `f64`, by joint number.
#[derive(Clone, Debug)]
pub(crate) struct SourcePose {
    /// Translation, rotation and scale.
    pub(crate) joints: Vec<[DVec4; 3]>,
    pub(crate) morphs: Vec<f64>,
}

impl SourcePose {
    pub(crate) fn get(&self, channel: Channel, target: usize) -> DVec4 {
        match channel {
            Channel::Morph => DVec4::X * self.morphs[target],
            part => self.joints[target][part as usize],
        }
    }

    pub(crate) fn set(&mut self, channel: Channel, target: usize, value: DVec4) {
        match channel {
            Channel::Morph => self.morphs[target] = value.x,
            part => self.joints[target][part as usize] = value,
        }
    }

    pub(crate) fn rotation(&self, joint: usize) -> DQuat {
        DQuat::from_vec4(self.joints[joint][1])
    }

    pub(crate) fn local(&self, joint: usize) -> DAffine3 {
        let [translation, _, scale] = self.joints[joint].map(DVec4::truncate);
        DAffine3::from_scale_rotation_translation(scale, self.rotation(joint), translation)
    }
}

/// The largest factor by which `matrix` scales one of its axes.
pub(crate) fn largest_scale(matrix: &DAffine3) -> f64 {
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    axes.iter().map(|axis| axis.length()).fold(0.0, f64::max)
}
