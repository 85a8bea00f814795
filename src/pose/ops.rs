//! The operations that make one local pose.

use super::blend;
use super::sample::{Target, sample};
use crate::asset::{Channel, ModelData};
use crate::math::lanes::{LANES, Row};
use crate::time::Ticks;
use fearless_simd::Simd;

/// Which of three poses a sample goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    Result,
    Layer,
    Reference,
}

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
    /// Adds to the result how the layer register differs from the reference.
    Add { mask: u16, weight: f32 },
}

impl Op {
    pub(crate) const REST: u16 = u16::MAX;
    /// What fresh storage for a list is filled with.
    pub(crate) const FILLER: Self = Self::Override {
        mask: 0,
        weight: 0.0,
    };
}

/// A list of operations in borrowed storage.
pub(crate) struct OpList<'a> {
    storage: &'a mut [Op],
    len: usize,
}

impl<'a> OpList<'a> {
    pub(crate) fn new(storage: &'a mut [Op]) -> Self {
        Self { storage, len: 0 }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, op: Op) {
        self.storage[self.len] = op;
        self.len += 1;
    }

    #[inline(always)]
    pub(crate) fn as_slice(&self) -> &[Op] {
        &self.storage[..self.len]
    }
}

/// A weight for every number of a pose.
#[derive(Clone, Debug)]
pub(crate) struct Mask {
    /// By group; `None` where all eight are zero.
    pub(super) rotations: Vec<Option<Row>>,
    pub(super) linear: Vec<Row>,
}

impl Mask {
    /// From a weight for each joint. A morph takes the weight of the joint that carries it.
    pub(crate) fn new(model: &ModelData, weights: &[f32]) -> Self {
        let row = |channel: Channel, group: usize| {
            Row(std::array::from_fn(|lane| {
                let joint = match channel {
                    Channel::Morph => model
                        .skeleton
                        .morphs
                        .get(group * LANES + lane)
                        .map(|morph| morph.joint),
                    _ => model.layout.order.get(group * LANES + lane).copied(),
                };
                joint.map_or(0.0, |joint| weights[joint])
            }))
        };
        let rotations = (0..model.layout.groups).map(|group| row(Channel::Rotation, group));
        Self {
            rotations: rotations
                .map(|row| (row != Row::default()).then_some(row))
                .collect(),
            linear: model
                .layout
                .linear
                .iter()
                .map(|at| row(at.channel, at.group))
                .collect(),
        }
    }
}

#[inline(always)]
fn target<'a>(model: &ModelData, groups: usize, pose: &'a mut [Row]) -> Target<'a> {
    let (rotations, rest) = pose.split_at_mut(model.layout.groups * 4);
    Target {
        rotations: &mut rotations.as_chunks_mut().0[..groups],
        linear: &mut rest[..model.layout.linear.len()],
    }
}

/// Runs `ops` into `pose`, for the first `groups` groups of joints. Its rotations come out with
/// any length. `spare` is scratch for two more poses.
#[inline(always)]
pub(crate) fn run_ops<S: Simd>(
    simd: S,
    model: &ModelData,
    masks: &[Mask],
    ops: &[Op],
    groups: usize,
    pose: &mut [Row],
    spare: &mut [Row],
) {
    let layout = &model.layout;
    let (layer, reference) = spare.split_at_mut(layout.sampled_rows());
    for op in ops {
        match *op {
            Op::Sample {
                clip,
                time,
                weight,
                into,
                first,
            } => {
                let clip = model
                    .clips
                    .items
                    .get(usize::from(clip))
                    .unwrap_or(&model.rest);
                let rows = match into {
                    Register::Result => &mut *pose,
                    Register::Layer => &mut *layer,
                    Register::Reference => &mut *reference,
                };
                if first {
                    sample::<S, false>(simd, clip, time, weight, target(model, groups, rows));
                } else {
                    sample::<S, true>(simd, clip, time, weight, target(model, groups, rows));
                }
            }
            Op::Override { mask, weight } => {
                let mask = &masks[usize::from(mask)];
                blend::cover(
                    simd,
                    layout,
                    target(model, groups, pose),
                    layer,
                    mask,
                    weight,
                );
            }
            Op::Add { mask, weight } => {
                let mask = &masks[usize::from(mask)];
                blend::add(
                    simd,
                    layout,
                    target(model, groups, pose),
                    [layer, reference],
                    mask,
                    weight,
                );
            }
        }
    }
}
