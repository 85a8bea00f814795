//! Constraints as a graph stores them, with their handles resolved to indices.

use super::Graph;
use super::controls::Controls;
use super::parameter::{ParameterType, Word};
use crate::asset::Channel;
use crate::error::Result;
use crate::math::Transform;
use glam::Vec3;

/// What a graph's constraints need of the rest of the stage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    /// Whether a constraint reads the instance's placement in the world.
    pub(crate) world: bool,
    /// Whether the pose can change while the clips and parameters stand still.
    pub(super) time: bool,
    /// Whether a constraint reads a curve.
    pub(super) curves: bool,
    /// Whether the bounds depend on the parameters.
    pub(crate) bounds: bool,
    /// The first constraint that waits for the host's physics.
    pub(crate) physics: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FootInputs {
    pub(super) point: Word<[f32; 3]>,
    pub(super) normal: Word<[f32; 3]>,
    pub(super) planted: Option<usize>,
}

/// An input of the host's own operation.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Parameter { holds: ParameterType, word: usize },
    Curve(usize),
}

/// What a constraint does, with its handles resolved. A curve is an index into the model's curve
/// names, and a modifier is an index into the graph's modifiers.
#[derive(Clone, Debug)]
pub(super) enum Bound {
    TwoBoneIk {
        limb: u16,
        target: Word<[f32; 3]>,
        pole: Option<Word<[f32; 3]>>,
    },
    Aim {
        joint: u16,
        forward: Vec3,
        target: Word<[f32; 3]>,
        limit: f32,
    },
    Replace {
        joint: u16,
        transform: Word<Transform>,
    },
    /// Consecutive placements with the same `run` are blended together.
    Place {
        joint: u16,
        run: u16,
        transform: Word<Transform>,
    },
    Drive {
        joint: u16,
        channel: Channel,
        axis: Vec3,
        amount: Word<f32>,
    },
    Morph {
        morph: u16,
        curve: usize,
    },
    AimChain {
        modifier: u16,
        target: Word<[f32; 3]>,
    },
    Feet {
        modifier: u16,
        feet: Box<[FootInputs]>,
    },
    Ragdoll {
        modifier: u16,
        joints: Box<[usize]>,
    },
    Spring {
        modifier: u16,
    },
    Host {
        modifier: u16,
        inputs: Box<[Input]>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct BoundConstraint {
    pub(super) bound: Bound,
    weight: Option<Word<f32>>,
    pub(super) curve: Option<usize>,
    pub(super) in_world: bool,
}

impl BoundConstraint {
    /// The weight that the constraint's parameter gives, before its curve is applied.
    #[inline]
    pub(super) fn weight(&self, words: &[u32]) -> f32 {
        self.weight.map_or(1.0, |word| word.read(words).min(1.0))
    }

    /// Whether tiers without IK leave the constraint out.
    pub(super) fn is_ik(&self) -> bool {
        use Bound::{Aim, AimChain, Feet, Spring, TwoBoneIk};
        matches!(
            self.bound,
            TwoBoneIk { .. } | Aim { .. } | AimChain { .. } | Feet { .. } | Spring { .. }
        )
    }
}

impl Graph {
    /// Adds a constraint whose own settings have been checked. If it is refused, nothing changes.
    pub(super) fn push_constraint(&mut self, bound: Bound, controls: Controls) -> Result<()> {
        crate::limits::check("constraints", self.constraints.len() + 1, 4096)?;
        let curve = controls
            .curve
            .map(|curve| self.model.0.curve_index(curve))
            .transpose()?;
        // An override rules out a shared pose, which is decided when the record advances. A change
        // to an override's weight must therefore wake the record.
        let overrides = matches!(bound, Bound::Replace { .. } | Bound::Place { .. });
        let weight = controls.weight.map(|weight| {
            if overrides {
                self.steering_word(weight)
            } else {
                self.word(weight)
            }
        });
        let weight = weight.transpose()?;
        let is_physical = matches!(
            bound,
            Bound::Feet { .. } | Bound::Ragdoll { .. } | Bound::Spring { .. }
        );
        let reads_curves = curve.is_some()
            || match &bound {
                Bound::Morph { .. } => true,
                Bound::Feet { feet, .. } => feet.iter().any(|foot| foot.planted.is_some()),
                Bound::Host { inputs, .. } => {
                    inputs.iter().any(|input| matches!(input, Input::Curve(_)))
                }
                _ => false,
            };
        let needs = &mut self.needs;
        needs.world |= controls.in_world || is_physical;
        needs.curves |= reads_curves;
        needs.time |= needs.world || reads_curves || matches!(bound, Bound::Host { .. });
        needs.bounds |= overrides
            || matches!(
                bound,
                Bound::Drive {
                    channel: Channel::Translation,
                    ..
                }
            );
        if is_physical || controls.is_after_physics {
            needs.physics.get_or_insert(self.constraints.len() as u16);
        }
        self.constraints.push(BoundConstraint {
            bound,
            weight,
            curve,
            in_world: controls.in_world,
        });
        Ok(())
    }

    /// The deepest joints that the constraints read or change.
    pub(crate) fn constrained_joints(&self) -> Vec<usize> {
        let own = self
            .constraints
            .iter()
            .filter_map(|constraint| match constraint.bound {
                Bound::Aim { joint, .. }
                | Bound::Replace { joint, .. }
                | Bound::Place { joint, .. }
                | Bound::Drive { joint, .. } => Some(joint.into()),
                _ => None,
            });
        let tips = self.limbs.iter().map(|[.., tip]| *tip);
        own.chain(tips)
            .chain(self.modifiers.iter().flat_map(|modifier| modifier.joints()))
            .collect()
    }

    /// The most operations that [`Record::emit_constraints`](super::Record::emit_constraints)
    /// lists.
    pub(crate) fn most_constraint_ops(&self) -> usize {
        let ops = |constraint: &BoundConstraint| match &constraint.bound {
            Bound::AimChain { .. } | Bound::Spring { .. } => 2,
            Bound::Feet { feet, .. } => 2 + feet.len(),
            Bound::Ragdoll { joints, .. } => 1 + joints.len(),
            Bound::Host { inputs, .. } => 1 + inputs.len(),
            _ => 1,
        };
        self.constraints.iter().map(ops).sum::<usize>() + self.model.morphs().len()
    }
}
