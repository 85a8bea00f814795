//! Constraints, which change single joints after the layers, steered by parameters.

use super::parameter::{Parameter, Slot, Word};
use super::{Graph, Record};
use crate::asset::Channel;
use crate::error::{Result, require};
use crate::math::Transform;
use crate::pose::{Op, OpList};
use glam::Vec3;

/// A scale that came out of a matrix is this uneven from rounding alone.
const SCALE_NOISE: f32 = 1e-5;

/// A change to a few joints, made after the layers, in the order that constraints were added.
/// Points are in model space.
///
/// ```
/// # use animstage::Constraint;
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let target = builder.add_parameter("target", [0.3, 1.2, 0.4])?;
/// let arm = [model.joint("arm_left")?, model.joint("forearm_left")?, model.joint("hand_left")?];
/// builder.add_constraint(Constraint::two_bone_ik(arm, target, None))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    joint: usize,
    action: Action<Parameter<f32>, Parameter<[f32; 3]>, Parameter<Transform>>,
    weight: Option<Parameter<f32>>,
}

#[derive(Clone, Copy, Debug)]
enum Action<F, V, T> {
    TwoBoneIk {
        root: usize,
        middle: usize,
        target: V,
        pole: Option<V>,
    },
    Aim {
        forward: Vec3,
        target: V,
        limit: f32,
    },
    Replace {
        transform: T,
        in_model: bool,
    },
    Drive {
        channel: Channel,
        axis: Vec3,
        amount: F,
    },
}

impl Constraint {
    /// Two-bone IK on a root, a middle and a tip joint, each below the one before: the tip goes to
    /// `target`, or as near as it reaches, and the middle bends towards `pole`.
    ///
    /// The middle joint hinges the way that the pose has it bent. Within 20° of straight, the way that
    /// the model's clips usually bend it takes over, so an overextended knee does not turn round.
    pub fn two_bone_ik(
        [root, middle, tip]: [usize; 3],
        target: Parameter<[f32; 3]>,
        pole: Option<Parameter<[f32; 3]>>,
    ) -> Self {
        Self {
            joint: tip,
            action: Action::TwoBoneIk {
                root,
                middle,
                target,
                pole,
            },
            weight: None,
        }
    }

    /// Points the joint's own `forward` axis at `target`, turning it by at most `limit` radians
    /// from where the animation has it.
    pub fn aim(
        joint: usize,
        forward: impl Into<[f32; 3]>,
        target: Parameter<[f32; 3]>,
        limit: f32,
    ) -> Self {
        Self {
            joint,
            action: Action::Aim {
                forward: forward.into().into(),
                target,
                limit,
            },
            weight: None,
        }
    }

    /// Replaces the joint's transform within its parent.
    pub fn override_local(joint: usize, transform: Parameter<Transform>) -> Self {
        Self {
            joint,
            action: Action::Replace {
                transform,
                in_model: false,
            },
            weight: None,
        }
    }

    /// Puts the joint at a position and rotation in model space, as a ragdoll does; the scale is
    /// ignored. Add those of parents before those of their children.
    pub fn override_model(joint: usize, transform: Parameter<Transform>) -> Self {
        Self {
            joint,
            action: Action::Replace {
                transform,
                in_model: true,
            },
            weight: None,
        }
    }

    /// Turns the joint by `radians` about an `axis` of its parent.
    pub fn rotate(joint: usize, axis: impl Into<[f32; 3]>, radians: Parameter<f32>) -> Self {
        Self::drive(joint, Channel::Rotation, axis.into(), radians)
    }

    /// Moves the joint within its parent by `direction × amount`.
    pub fn translate(joint: usize, direction: impl Into<[f32; 3]>, amount: Parameter<f32>) -> Self {
        Self::drive(joint, Channel::Translation, direction.into(), amount)
    }

    /// Multiplies the joint's scale by `1 + axes × (factor − 1)`.
    pub fn scale(joint: usize, axes: impl Into<[f32; 3]>, factor: Parameter<f32>) -> Self {
        Self::drive(joint, Channel::Scale, axes.into(), factor)
    }

    fn drive(joint: usize, channel: Channel, axis: [f32; 3], amount: Parameter<f32>) -> Self {
        Self {
            joint,
            action: Action::Drive {
                channel,
                axis: axis.into(),
                amount,
            },
            weight: None,
        }
    }

    /// Weighs the constraint by a parameter, clamped to 0 to 1. At 0 it costs nothing.
    pub fn weight(mut self, parameter: Parameter<f32>) -> Self {
        self.weight = Some(parameter);
        self
    }
}

/// A [`Constraint`] with its parameters resolved.
#[derive(Clone, Debug)]
pub(crate) struct BoundConstraint {
    joint: usize,
    action: Action<Word<f32>, Word<[f32; 3]>, Word<Transform>>,
    weight: Option<Word<f32>>,
    /// For two-bone IK, its place among the graph's limbs.
    limb: u16,
}

impl BoundConstraint {
    /// The lowest joint that the constraint reads or changes.
    pub(crate) fn joint(&self) -> usize {
        self.joint
    }

    /// The first word of the parameter that decides the joint's scale, if the constraint changes it.
    fn scaling_word(&self) -> Option<usize> {
        match self.action {
            Action::Replace {
                transform,
                in_model: false,
            } => Some(transform.0),
            Action::Drive {
                channel: Channel::Scale,
                amount,
                ..
            } => Some(amount.0),
            _ => None,
        }
    }

    /// The operation that applies the constraint, unless it would do nothing.
    #[inline]
    fn op(&self, words: &[u32], with_ik: bool) -> Option<Op> {
        let is_ik = matches!(self.action, Action::TwoBoneIk { .. } | Action::Aim { .. });
        let weight = self.weight.map_or(1.0, |word| word.read(words).min(1.0));
        if weight <= 0.0 || is_ik && !with_ik {
            return None;
        }
        let joint = self.joint as u16;
        let point = |word: Word<[f32; 3]>| Vec3::from(word.read(words));
        Some(match self.action {
            Action::TwoBoneIk { target, pole, .. } => Op::TwoBoneIk {
                limb: self.limb,
                target: point(target),
                pole: pole.map(point),
                weight,
            },
            Action::Aim {
                forward,
                target,
                limit,
            } => Op::Aim {
                joint,
                forward,
                target: point(target),
                limit,
                weight,
            },
            Action::Replace {
                transform,
                in_model,
            } => Op::Replace {
                joint,
                in_model,
                transform: transform.read(words),
                weight,
            },
            Action::Drive {
                channel,
                axis,
                amount,
            } => match (channel, amount.read(words)) {
                (Channel::Scale, factor) => Op::Scale {
                    joint,
                    by: axis * ((factor - 1.0) * weight) + 1.0,
                },
                (_, 0.0) => return None,
                (Channel::Rotation, angle) => Op::Rotate {
                    joint,
                    axis,
                    angle: angle * weight,
                },
                (_, distance) => Op::Translate {
                    joint,
                    by: axis * (distance * weight),
                },
            },
        })
    }
}

impl Record<'_> {
    /// Lists the operations of the constraints, which follow those of the layers.
    #[inline]
    pub(crate) fn emit_constraints(&self, with_ik: bool, ops: &mut OpList) {
        for constraint in &self.graph.constraints {
            if let Some(op) = constraint.op(self.words, with_ik) {
                ops.push(op);
            }
        }
    }
}

impl Graph {
    /// From now on, refuses the values of parameters at which a constraint would mirror a joint or
    /// scale it unevenly. It is an error if a constraint always would, or does at the defaults.
    pub(crate) fn require_uniform_scales(&mut self) -> Result<()> {
        for index in 0..self.parameters.items.len() {
            let slot = &self.parameters.items[index];
            let scales = (self.constraints.iter()).any(|it| it.scaling_word() == Some(slot.word));
            if scales {
                self.check_scaling(slot, &self.defaults[slot.word..])?;
            }
            self.parameters.items[index].is_checked = scales;
        }
        Ok(())
    }

    /// Refuses a `value` of `slot` that a compact palette cannot show.
    #[inline(never)]
    pub(super) fn check_scaling(&self, slot: &Slot, value: &[u32]) -> Result<()> {
        for constraint in
            (self.constraints.iter()).filter(|it| it.scaling_word() == Some(slot.word))
        {
            let (is_even, scale) = match constraint.action {
                Action::Drive { axis, .. } => (
                    axis == Vec3::splat(axis.x),
                    axis * (f32::from_bits(value[0]) - 1.0) + 1.0,
                ),
                _ => {
                    let transform: &[Transform] = bytemuck::cast_slice(&value[..10]);
                    let scale = Vec3::from(transform[0].scale);
                    (
                        scale.abs_diff_eq(Vec3::splat(scale.x), scale.x.abs() * SCALE_NOISE),
                        scale,
                    )
                }
            };
            if !is_even || scale.x < 0.0 {
                let (joint, flaw) = (
                    constraint.joint,
                    if is_even { "a negative" } else { "an uneven" },
                );
                return Err(crate::Error::invalid(format!(
                    "a constraint would give joint {joint} {:?} {flaw} scale, which a compact palette cannot hold",
                    self.model.joints()[joint].name
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn add_constraint(&mut self, constraint: Constraint) -> Result<()> {
        let (skeleton, joint) = (&self.model.0.skeleton, constraint.joint);
        require(
            joint < skeleton.joints.len(),
            "a constraint's joint does not exist",
        )?;
        crate::limits::check("constraints", self.constraints.len() + 1, 4096)?;
        let direction = |axis: Vec3| {
            axis.try_normalize()
                .ok_or_else(|| crate::Error::invalid("an axis has no length or is not finite"))
        };
        let action = match constraint.action {
            Action::TwoBoneIk {
                root,
                middle,
                target,
                pole,
            } => {
                let mut above = skeleton.lineage(joint).skip(1);
                let in_line =
                    above.any(|joint| joint == middle) && above.any(|joint| joint == root);
                require(
                    in_line,
                    "an IK chain needs its tip below its middle, and its middle below its root",
                )?;
                Action::TwoBoneIk {
                    root,
                    middle,
                    target: self.word(target)?,
                    pole: pole.map(|pole| self.word(pole)).transpose()?,
                }
            }
            Action::Aim {
                forward,
                target,
                limit,
            } => {
                require(limit >= 0.0, "an aim's limit is negative or not a number")?;
                Action::Aim {
                    forward: direction(forward)?,
                    target: self.word(target)?,
                    limit,
                }
            }
            Action::Replace {
                transform,
                in_model,
            } => Action::Replace {
                transform: self.word(transform)?,
                in_model,
            },
            Action::Drive {
                channel,
                axis,
                amount,
            } => {
                let unit = direction(axis)?;
                Action::Drive {
                    channel,
                    axis: if channel == Channel::Rotation {
                        unit
                    } else {
                        axis
                    },
                    amount: self.word(amount)?,
                }
            }
        };
        let weight = constraint
            .weight
            .map(|weight| self.word(weight))
            .transpose()?;
        self.constraints.push(BoundConstraint {
            joint,
            action,
            weight,
            limb: self.limbs.len() as u16,
        });
        if let Action::TwoBoneIk { root, middle, .. } = action {
            self.limbs.push([root, middle, joint]);
        }
        Ok(())
    }
}
