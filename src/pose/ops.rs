//! The operations that make one local pose.

use crate::math::Transform;
use crate::time::Ticks;
use bytemuck::Pod;
use glam::Vec3;

/// The poses of scratch that a list takes: three registers, and two for building a sum.
pub(super) const SPARE_POSES: usize = 5;

/// The four registers, each a local pose, that a sample can go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    Result,
    Layer,
    Reference,
    /// The additive side of an additive pair.
    Delta,
}

/// How a sample joins the sum in its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    /// The sample replaces what the register held.
    First,
    /// The sample's rotations are turned into the hemispheres of the sum, and added.
    Added,
    /// In a sum of three or more terms, the hemispheres are [searched for](super::sum).
    Searched { is_second: bool },
}

/// One step towards a pose. An operation that names no register changes the result register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    /// One term of a weighted sum of clips. A `clip` past the model's last is the rest pose.
    Sample {
        clip: u16,
        time: Ticks,
        weight: f32,
        into: Register,
        term: Term,
        mirrored: bool,
    },
    /// Lays the layer register over the result.
    Override { mask: u16, weight: f32 },
    /// Adds how the register `from` differs from the reference.
    Add {
        from: Register,
        into: Register,
        mask: u16,
        weight: f32,
    },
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
    /// Moves a joint towards a transform within its parent.
    Replace {
        joint: u16,
        transform: Transform,
        weight: f32,
    },
    /// Moves a joint towards a transform in model space. If `continues` is set, the operation is
    /// blended together with the `Place` before it.
    Place {
        joint: u16,
        continues: bool,
        transform: Transform,
        weight: f32,
    },
    /// Turns a joint about an `axis` of its parent.
    Rotate { joint: u16, axis: Vec3, angle: f32 },
    /// Moves a joint within its parent.
    Translate { joint: u16, by: Vec3 },
    /// Multiplies a joint's scale.
    Scale { joint: u16, by: Vec3 },
    /// Moves a morph's weight towards `value`.
    Morph { morph: u16, value: f32, weight: f32 },
    /// Runs one of the rig's modifiers on the operands that follow.
    Modify {
        modifier: u16,
        weight: f32,
        moment: PoseTime,
    },
    /// Numbers for the last [`Self::Modify`].
    Operand(Operand),
}

impl Op {
    pub(crate) const REST: u16 = u16::MAX;
    /// What fresh storage for a list is filled with.
    pub(crate) const FILLER: Self = Self::Store { end: false };

    /// Replaces `into` with one clip.
    pub(crate) fn only(clip: u16, time: Ticks, into: Register) -> Self {
        Self::Sample {
            clip,
            time,
            weight: 1.0,
            into,
            term: Term::First,
            mirrored: false,
        }
    }
}

/// One argument of a modifier, with room for the ten numbers of a [`Transform`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Operand([u32; 10]);

impl Operand {
    pub(crate) fn new<T: Pod>(value: T) -> Self {
        let mut operand = Self([0; 10]);
        bytemuck::bytes_of_mut(&mut operand.0)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        operand
    }

    fn get<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.0)[..size_of::<T>()])
    }
}

/// Operand `at` of `operands`.
pub(super) fn operand<T: Pod>(operands: &[Op], at: usize) -> T {
    match &operands[at] {
        Op::Operand(operand) => operand.get(),
        _ => unreachable!("a modifier is listed with all of its operands"),
    }
}

/// When a pose is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PoseTime {
    /// The time on the stage's clock.
    pub(crate) now: Ticks,
    pub(crate) time_scale: f32,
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

    /// The last `count` operations.
    #[inline(always)]
    pub(crate) fn last_mut(&mut self, count: usize) -> &mut [Op] {
        &mut self.storage[self.len - count..self.len]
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
