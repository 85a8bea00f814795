//! Constraints, which change single joints after the layers, driven by parameters.

use super::Graph;
use super::bound_constraint::Bound;
use super::controls::{Controls, controls};
use super::parameter::Parameter;
use crate::asset::{Channel, CurveName};
use crate::error::{Error, Result, require};
use crate::math::Transform;
use glam::Vec3;

/// A change to a few joints, made after the layers, in the order that constraints were added.
/// Points are in model space, unless the constraint is [in the world](Self::in_world).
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
    change: Change,
    controls: Controls,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Joint(usize, Action),
    Morph { morph: usize, curve: CurveName },
}

/// What a constraint does to its joint.
#[derive(Clone, Copy, Debug)]
enum Action {
    TwoBoneIk {
        root: usize,
        middle: usize,
        target: Parameter<[f32; 3]>,
        pole: Option<Parameter<[f32; 3]>>,
    },
    Aim {
        forward: Vec3,
        target: Parameter<[f32; 3]>,
        limit: f32,
    },
    Replace {
        transform: Parameter<Transform>,
        in_model: bool,
    },
    Drive {
        channel: Channel,
        axis: Vec3,
        amount: Parameter<f32>,
        is_unscaled: bool,
    },
}

impl Constraint {
    /// Two-bone IK on a root, a middle and a tip joint, each below the one before: the tip goes to
    /// `target`, or as near as it reaches, and the middle bends towards `pole`.
    ///
    /// The middle joint hinges in the direction that the pose has it bent. Within 20° of straight,
    /// it hinges as the model's clips usually bend it, so an overextended knee does not flip.
    pub fn two_bone_ik(
        [root, middle, tip]: [usize; 3],
        target: Parameter<[f32; 3]>,
        pole: Option<Parameter<[f32; 3]>>,
    ) -> Self {
        Self {
            change: Change::Joint(
                tip,
                Action::TwoBoneIk {
                    root,
                    middle,
                    target,
                    pole,
                },
            ),
            controls: Controls::default(),
        }
    }

    /// Points the joint's own `forward` axis at `target`, turning it by at most `limit` radians
    /// from its animated direction. An [`Aim`](crate::Aim) can also keep the joint upright, and
    /// split the turn over a chain.
    pub fn aim(
        joint: usize,
        forward: impl Into<[f32; 3]>,
        target: Parameter<[f32; 3]>,
        limit: f32,
    ) -> Self {
        Self {
            change: Change::Joint(
                joint,
                Action::Aim {
                    forward: forward.into().into(),
                    target,
                    limit,
                },
            ),
            controls: Controls::default(),
        }
    }

    /// Replaces the joint's transform within its parent.
    pub fn override_local(joint: usize, transform: Parameter<Transform>) -> Self {
        Self {
            change: Change::Joint(
                joint,
                Action::Replace {
                    transform,
                    in_model: false,
                },
            ),
            controls: Controls::default(),
        }
    }

    /// Puts the joint at a position and rotation in model space, ignoring the scale. Add a parent's
    /// override before its children's. Consecutive overrides are blended together in parent space,
    /// so a weight changes no bone's length. For a whole body, use a [`Ragdoll`](crate::Ragdoll).
    pub fn override_model(joint: usize, transform: Parameter<Transform>) -> Self {
        Self {
            change: Change::Joint(
                joint,
                Action::Replace {
                    transform,
                    in_model: true,
                },
            ),
            controls: Controls::default(),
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
            change: Change::Joint(
                joint,
                Action::Drive {
                    channel,
                    axis: axis.into(),
                    amount,
                    is_unscaled: false,
                },
            ),
            controls: Controls::default(),
        }
    }

    /// Sets the weight of `morph` to the value of `curve`.
    pub fn morph(morph: usize, curve: CurveName) -> Self {
        Self {
            change: Change::Morph { morph, curve },
            controls: Controls::default(),
        }
    }

    /// Makes a [translation](Self::translate) move in model units, whatever scale the joint's
    /// parent has at rest.
    pub fn unscaled(mut self) -> Self {
        if let Change::Joint(_, Action::Drive { is_unscaled, .. }) = &mut self.change {
            *is_unscaled = true;
        }
        self
    }

    controls!(in_world);
}

/// Normalizes `axis`, or refuses it if it has no length or is not finite.
pub(super) fn direction(axis: Vec3) -> Result<Vec3> {
    axis.try_normalize()
        .ok_or_else(|| Error::invalid("an axis has no length or is not finite"))
}

impl Graph {
    /// Whether `joint` lies below `ancestor`. It is an error if there is no such joint.
    pub(super) fn is_below(&self, joint: usize, ancestor: usize) -> Result<bool> {
        self.check_joint(joint)?;
        Ok(self
            .model
            .0
            .skeleton
            .lineage(joint)
            .skip(1)
            .any(|above| above == ancestor))
    }

    pub(super) fn check_joint(&self, joint: usize) -> Result<()> {
        require(
            joint < self.model.joints().len(),
            "a constraint's joint does not exist",
        )
    }

    pub(super) fn check_limb(&self, [root, middle, tip]: [usize; 3]) -> Result<()> {
        require(
            self.is_below(tip, middle)? && self.is_below(middle, root)?,
            "an IK chain needs its tip below its middle, and its middle below its root",
        )
    }

    pub(crate) fn add_constraint(&mut self, constraint: Constraint) -> Result<()> {
        let bound = match constraint.change {
            Change::Joint(joint, action) => self.bind_action(joint, action)?,
            Change::Morph { morph, curve } => {
                require(
                    morph < self.model.morphs().len(),
                    "a constraint's morph does not exist",
                )?;
                Bound::Morph {
                    morph: morph as u16,
                    curve: self.model.0.curve_index(curve)?,
                }
            }
        };
        let has_points = matches!(
            bound,
            Bound::TwoBoneIk { .. } | Bound::Aim { .. } | Bound::Place { .. }
        );
        require(
            has_points || !constraint.controls.in_world,
            "the constraint has no point that could be in the world",
        )?;
        self.push_constraint(bound, constraint.controls)?;
        if let Change::Joint(tip, Action::TwoBoneIk { root, middle, .. }) = constraint.change {
            self.limbs.push([root, middle, tip]);
        }
        Ok(())
    }

    /// Checks an `action` on `joint`, and resolves its handles.
    fn bind_action(&self, joint: usize, action: Action) -> Result<Bound> {
        self.check_joint(joint)?;
        let model = &self.model;
        Ok(match action {
            Action::TwoBoneIk {
                root,
                middle,
                target,
                pole,
            } => {
                self.check_limb([root, middle, joint])?;
                Bound::TwoBoneIk {
                    limb: self.limbs.len() as u16,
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
                Bound::Aim {
                    joint: joint as u16,
                    forward: direction(forward)?,
                    target: self.word(target)?,
                    limit,
                }
            }
            Action::Replace {
                transform,
                in_model: false,
            } => Bound::Replace {
                joint: joint as u16,
                transform: self.word(transform)?,
            },
            Action::Replace {
                transform,
                in_model: true,
            } => {
                let placed = self
                    .constraints
                    .iter()
                    .rev()
                    .map_while(|before| match before.bound {
                        Bound::Place { joint, run, .. } => Some((usize::from(joint), run)),
                        _ => None,
                    });
                let last = placed.clone().next().map(|(_, run)| run);
                let run = last.filter(|run| !placed.clone().any(|other| other == (joint, *run)));
                Bound::Place {
                    joint: joint as u16,
                    run: run.unwrap_or(self.constraints.len() as u16),
                    transform: self.word(transform)?,
                }
            }
            Action::Drive {
                channel,
                axis,
                amount,
                is_unscaled,
            } => {
                require(
                    !is_unscaled || channel == Channel::Translation,
                    "only a translation can be unscaled",
                )?;
                let (unit, parent) = (
                    direction(axis)?,
                    model.0.rest_matrix(model.joints()[joint].parent),
                );
                let parent_scale = if is_unscaled {
                    parent.transform_vector3(unit).length()
                } else {
                    1.0
                };
                require(
                    parent_scale.is_normal(),
                    "the joint's parent has no size at rest",
                )?;
                let axis = if channel == Channel::Rotation {
                    unit
                } else {
                    axis / parent_scale
                };
                Bound::Drive {
                    joint: joint as u16,
                    channel,
                    axis,
                    amount: self.word(amount)?,
                }
            }
        })
    }
}
