//! Aiming with a chain of joints.

use super::require_sizes;
use crate::asset::CurveName;
use crate::error::{Result, require};
use crate::graph::bound_constraint::Bound;
use crate::graph::constraint::direction;
use crate::graph::controls::{Controls, controls};
use crate::graph::{Graph, Parameter};
use crate::limits;
use crate::pose::{AimChain, Modifier};
use glam::Vec3;

/// A constraint that points the last joint of a chain at a target, and splits the turn over the
/// chain.
///
/// ```
/// # use animstage::Aim;
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let target = builder.add_parameter("target", [3.0, 1.5, 3.0])?;
/// let chain = [(model.joint("body")?, 1.0), (model.joint("head")?, 2.0)];
/// builder.add_aim(Aim::new(chain, [0.0, 0.0, 1.0], target).up([0.0, 1.0, 0.0]).in_world())?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Aim {
    joints: Vec<(usize, f32)>,
    forward: Vec3,
    target: Parameter<[f32; 3]>,
    up: Option<Vec3>,
    limit: f32,
    controls: Controls,
}

impl Aim {
    /// Points the `forward` axis of the last of `joints` at `target`. Each entry is a joint and a
    /// weight. A joint must lie below the previous joint, and takes a part of the turn in
    /// proportion to its weight. The last joint takes all that is left.
    pub fn new(
        joints: impl IntoIterator<Item = (usize, f32)>,
        forward: impl Into<[f32; 3]>,
        target: Parameter<[f32; 3]>,
    ) -> Self {
        Self {
            joints: joints.into_iter().collect(),
            forward: forward.into().into(),
            target,
            up: None,
            limit: std::f32::consts::PI,
            controls: Controls::default(),
        }
    }

    /// Turns about this axis of model space and then up or down, which adds no roll. By default the
    /// aim takes the shortest arc.
    pub fn up(mut self, axis: impl Into<[f32; 3]>) -> Self {
        self.up = Some(axis.into().into());
        self
    }

    /// Aims at most `radians` away from the animated direction.
    pub fn limit(mut self, radians: f32) -> Self {
        self.limit = radians;
        self
    }

    controls!(in_world);
}

impl Graph {
    pub(crate) fn add_aim(&mut self, aim: Aim) -> Result<()> {
        let mut joints = aim.joints;
        require(!joints.is_empty(), "an aim needs at least one joint")?;
        limits::check("joints in a chain", joints.len(), limits::CHAIN_JOINTS)?;
        self.check_joint(joints[0].0)?;
        for pair in joints.windows(2) {
            require(
                self.is_below(pair[1].0, pair[0].0)?,
                "each joint of an aim must lie below the one before",
            )?;
        }
        require_sizes(
            joints.iter().map(|(_, part)| *part),
            "a joint's part of an aim is negative or not finite",
        )?;
        require(
            aim.limit >= 0.0,
            "an aim's limit is negative or not a number",
        )?;
        let mut left = 0.0;
        for (from_end, (_, part)) in joints.iter_mut().rev().enumerate() {
            left += *part;
            *part = if from_end == 0 {
                1.0
            } else {
                *part / left.max(f32::MIN_POSITIVE)
            };
        }
        let chain = AimChain {
            joints,
            forward: direction(aim.forward)?,
            up: aim.up.map(direction).transpose()?,
            limit: aim.limit,
        };
        let target = self.word(aim.target)?;
        self.push_modifier(Modifier::Aim(chain), aim.controls, |modifier| {
            Bound::AimChain { modifier, target }
        })
    }
}
