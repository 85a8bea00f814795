//! Drawing a part from a body's pose.

use super::Pose;
use crate::asset::Model;
use crate::asset::part::{PartBinding, namesake_morphs};
use crate::asset::warnings::quoted;
use crate::definition::Definition;
use crate::error::{Error, Result, require};
use crate::math::Mat3x4;
use std::sync::Arc;

/// The matrix of a pose that one matrix of a part follows.
#[derive(Clone, Copy, Debug)]
enum Source {
    Palette(usize),
    Joint(usize),
    /// The part's joint has no ancestor that the body has.
    Origin,
}

/// Armour, hair or another model with its own skin, bound to a body's skeleton by joint name.
///
/// The stage poses only the body. A part's palette is derived from that pose, with one matrix
/// product for each of the part's joints. So any instance can wear any parts, and change them from
/// one frame to the next. A joint that the body lacks stays at rest on its parent. To animate such
/// joints, or to include the part in the body's bounds, use
/// [`ModelBuilder::add_part`](crate::ModelBuilder::add_part).
///
/// ```
/// # use animstage::*;
/// # let body = Definition::load("examples/hero.toml")?;
/// # let mut stage = Stage::new();
/// # let kind = stage.add_kind(&body, 1)?;
/// # let hero = stage.spawn(kind, [0.0; 3])?;
/// # let armour = Model::load("examples/hero.glb")?;
/// let armour = Part::new(&body, &armour)?;
/// stage.update(0.1)?;
/// if let Some(pose) = stage.pose(hero)? {
///     let palette: Vec<Mat3x4> = armour.matrices(&pose)?.collect();
///     assert_eq!(palette.len(), armour.model().palette_len());
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Part {
    model: Model,
    body: Model,
    /// For each matrix of the part's palette, the body's matrix that it follows and its offset from
    /// that matrix.
    entries: Arc<[(Source, Mat3x4)]>,
    /// For each of the part's morphs, the body's morph that it follows.
    morphs: Arc<[Option<usize>]>,
}

impl Part {
    /// Binds `model` to the skeleton of `body`. The part then fits the poses of every definition
    /// that has the body's model.
    ///
    /// A part may hang from a joint that is not in the body's palette only if the definition
    /// [keeps joint matrices](crate::DefinitionBuilder::keep_joint_matrices).
    pub fn new(body: &Definition, model: &Model) -> Result<Self> {
        let (own, data) = (&*model.0, &*body.model().0);
        let binding = PartBinding::new(
            &own.skeleton,
            &own.meshes,
            &Vec::from_iter(own.rigid_joints()),
            &data.skeleton,
        )?;
        let mut in_palette = vec![None; data.skeleton.joints.len()];
        for (entry, (joint, offset)) in data.palette.iter().enumerate().rev() {
            let undo = offset.to_precise().inverse();
            in_palette[*joint] = undo
                .is_finite()
                .then_some((entry, undo))
                .or(in_palette[*joint]);
        }
        let entry = |&(joint, offset): &(usize, Mat3x4)| {
            let (anchor, within) = binding.anchors[joint];
            let offset = within * offset.to_precise();
            let (source, offset) = match anchor.map(|anchor| (anchor, in_palette[anchor])) {
                None => (Source::Origin, offset),
                Some((_, Some((entry, undo)))) => (Source::Palette(entry), undo * offset),
                Some((anchor, None)) if !body.0.rig.joint_matrices.is_empty() => {
                    (Source::Joint(anchor), offset)
                }
                Some((anchor, None)) => {
                    return Err(Error::invalid(format!(
                        "the part needs joint {}, which is not in the body's palette; have the definition keep joint matrices",
                        quoted(&data.skeleton.joints[anchor].name)
                    )));
                }
            };
            Ok((source, Mat3x4::from_precise(offset)))
        };
        Ok(Self {
            entries: own.palette.iter().map(entry).collect::<Result<_>>()?,
            morphs: namesake_morphs(&own.skeleton, &data.skeleton).into(),
            model: model.clone(),
            body: body.model().clone(),
        })
    }

    /// The model whose meshes the part's palette draws.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The part's palette for a `pose` of the body, as [`Pose::matrices`] gives the body's.
    pub fn matrices<'a>(
        &'a self,
        pose: &Pose<'a>,
    ) -> Result<impl ExactSizeIterator<Item = Mat3x4> + use<'a>> {
        self.check(pose)?;
        let pose = *pose;
        let joints = pose.joint_matrices().unwrap_or_default();
        let needs_joints = self
            .entries
            .iter()
            .any(|(source, _)| matches!(source, Source::Joint(_)));
        require(
            !needs_joints || !joints.is_empty(),
            "the pose has no joint matrices",
        )?;
        require(
            pose.matrices().len() > 0 || self.body.palette_len() == 0,
            "the pose's palette is in the host's memory",
        )?;
        Ok(
            (self.entries.iter()).map(move |&(source, offset)| match source {
                Source::Palette(entry) => pose.matrix(entry) * offset,
                Source::Joint(joint) => joints[joint] * offset,
                Source::Origin => offset,
            }),
        )
    }

    /// The weight of each of the part's morphs. A morph takes the weight of the body's morph of the
    /// same name in `pose`, or its own rest weight if the body has no such morph.
    pub fn morph_weights<'a>(
        &'a self,
        pose: &Pose<'a>,
    ) -> Result<impl ExactSizeIterator<Item = f32> + use<'a>> {
        self.check(pose)?;
        let (weights, morphs) = (
            pose.morph_weights(),
            self.morphs.iter().zip(self.model.morphs()),
        );
        Ok(morphs.map(|(body_morph, own)| {
            body_morph
                .and_then(|at| weights.get(at))
                .copied()
                .unwrap_or(own.rest)
        }))
    }

    fn check(&self, pose: &Pose) -> Result<()> {
        let (own, other) = (&*self.body.0, &*pose.model().0);
        // A model that has been given more clips still shares its meshes.
        let is_body = Arc::ptr_eq(&own.layout, &other.layout)
            && (Arc::ptr_eq(&own.meshes, &other.meshes) && !own.meshes.is_empty()
                || own.palette == other.palette);
        is_body.then_some(()).ok_or_else(|| {
            Error::bad_handle("the pose is not of the body that the part was bound to")
        })
    }
}
