//! The operations that make one local pose.

use super::local_pose::LocalPose;
use super::sample::sample;
use super::{Rig, blend};
use crate::asset::Channel;
use crate::asset::layout::Vectors;
use crate::math::lanes::Row;
use crate::math::{Transform, Width};
use crate::time::Ticks;
use glam::Vec3;

/// Which of three poses a sample goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    Result,
    Layer,
    Reference,
}

/// One step towards a pose. All but a sample change the result register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    /// One term of a weighted sum of clips; the `first` replaces what `into` held. A `clip` past
    /// the model's last is the rest pose.
    Sample {
        clip: u16,
        time: Ticks,
        weight: f32,
        into: Register,
        first: bool,
    },
    /// Lays the layer register over the result.
    Override { mask: u16, weight: f32 },
    /// Adds how the layer register differs from the reference.
    Add { mask: u16, weight: f32 },
    /// Copies the result to the start of the request's history, or to its `end`.
    Store { end: bool },
    /// Takes the pose that is `t` of the way through the request's history.
    Interpolate { t: f32 },
    /// Puts the tip of one of the rig's limbs on a `target` in model space.
    TwoBoneIk {
        limb: u16,
        target: Vec3,
        pole: Option<Vec3>,
        weight: f32,
    },
    /// Points a joint's `forward` axis at a `target` in model space, within `limit` radians.
    Aim {
        joint: u16,
        forward: Vec3,
        target: Vec3,
        limit: f32,
        weight: f32,
    },
    /// Moves a joint towards a transform within its parent, or `in_model` space.
    Replace {
        joint: u16,
        in_model: bool,
        transform: Transform,
        weight: f32,
    },
    /// Turns a joint about an `axis` of its parent.
    Rotate { joint: u16, axis: Vec3, angle: f32 },
    /// Moves a joint within its parent.
    Translate { joint: u16, by: Vec3 },
    /// Multiplies a joint's scale.
    Scale { joint: u16, by: Vec3 },
}

impl Op {
    pub(crate) const REST: u16 = u16::MAX;
    /// What fresh storage for a list is filled with.
    pub(crate) const FILLER: Self = Self::Store { end: false };

    /// The translations and scales that the operation takes from rest.
    #[inline(always)]
    fn vectors(&self, rig: &Rig) -> Vectors {
        let of = |channel, joint: u16| Vectors::only(rig.layout.vector(channel, joint.into()));
        match *self {
            Self::Sample { clip, .. } => rig.clip(clip).vectors,
            Self::Store { .. } | Self::Interpolate { .. } => rig.history_vectors,
            Self::Translate { joint, .. } => of(Channel::Translation, joint),
            Self::Scale { joint, .. } => of(Channel::Scale, joint),
            Self::Replace { joint, .. } => {
                let mut both = of(Channel::Translation, joint);
                both |= of(Channel::Scale, joint);
                both
            }
            _ => Vectors::default(),
        }
    }
}

/// The translations and scales that a pose made by `ops` must hold.
#[inline(always)]
pub(super) fn vectors_of(rig: &Rig, ops: &[Op]) -> Vectors {
    let mut vectors = Vectors::default();
    for op in ops {
        vectors |= op.vectors(rig);
    }
    vectors
}

/// A list of operations in borrowed storage.
pub(crate) struct OpList<'a> {
    storage: &'a mut [Op],
    len: usize,
}

impl<'a> OpList<'a> {
    #[inline(always)]
    pub(crate) fn new(storage: &'a mut [Op]) -> Self {
        Self { storage, len: 0 }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, op: Op) {
        self.storage[self.len] = op;
        self.len += 1;
    }

    /// How many more operations fit.
    #[inline(always)]
    pub(crate) fn room(&self) -> usize {
        self.storage.len() - self.len
    }

    /// Takes the operations so far, and goes on with an empty list in the rest of the storage.
    #[inline(always)]
    pub(crate) fn finish(&mut self) -> &'a [Op] {
        let listed;
        (listed, self.storage) =
            std::mem::take(&mut self.storage).split_at_mut(std::mem::take(&mut self.len));
        listed
    }
}

/// Runs `ops` into `pose`. `spare` is scratch for two more poses.
#[inline(always)]
pub(super) fn run<W: Width>(
    width: W,
    rig: &Rig,
    ops: &[Op],
    history: &mut [Row],
    pose: &mut LocalPose,
    spare: &mut [Row],
) {
    let (layer, reference) = spare[..2 * rig.pose_rows].split_at_mut(rig.pose_rows);
    let simd = width.narrow();
    for op in ops {
        match *op {
            Op::Sample {
                clip,
                time,
                weight,
                into,
                first,
            } => {
                let target = match into {
                    Register::Result => pose.reborrow(),
                    Register::Layer => pose.with_rows(layer),
                    Register::Reference => pose.with_rows(reference),
                };
                if first {
                    sample::<W, false>(width, rig.clip(clip), time, weight, target);
                } else {
                    sample::<W, true>(width, rig.clip(clip), time, weight, target);
                }
            }
            Op::Override { mask, weight } => {
                blend::lay_over(simd, pose, layer, &rig.masks[usize::from(mask)], weight);
            }
            Op::Add { mask, weight } => {
                let mask = &rig.masks[usize::from(mask)];
                blend::add(simd, pose, layer, reference, mask, weight);
            }
            Op::Store { end } => blend::store(pose, history, end),
            Op::Interpolate { t } => blend::interpolate(simd, pose, history, t),
            _ => change_joint(op, rig, pose),
        }
    }
}

/// Kept out of line, since it is scalar code that need not be compiled for each instruction set.
#[inline(never)]
fn change_joint(op: &Op, rig: &Rig, pose: &mut LocalPose) {
    match *op {
        Op::TwoBoneIk {
            limb,
            target,
            pole,
            weight,
        } => pose.two_bone_ik(&rig.limbs[usize::from(limb)], target, pole, weight),
        Op::Aim {
            joint,
            forward,
            target,
            limit,
            weight,
        } => pose.aim(joint.into(), forward, target, limit, weight),
        Op::Replace {
            joint,
            in_model,
            transform,
            weight,
        } => match in_model {
            true => pose.replace_in_model(joint.into(), transform, weight),
            false => pose.replace(joint.into(), transform, weight),
        },
        Op::Rotate { joint, axis, angle } => pose.rotate(joint.into(), axis, angle),
        Op::Translate { joint, by } => pose.translate(joint.into(), by),
        Op::Scale { joint, by } => pose.scale(joint.into(), by),
        _ => unreachable!("the operation changes whole poses"),
    }
}
