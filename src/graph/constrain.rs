//! Constraints with their parameters resolved, and the operations that they emit.

use super::curves::CurveValues;
use super::parameter::{Parameter, ParameterType, Slot, Word};
use super::{Graph, Record};
use crate::asset::{Channel, CurveName};
use crate::error::{Error, Result};
use crate::math::Transform;
use crate::math::portable;
use crate::pose::{Footing, Moment, Op, OpList, Operand};
use crate::time::Ticks;
use glam::{Quat, Vec3};

/// A scale that was decomposed from a matrix can be this uneven from rounding alone.
const SCALE_NOISE: f32 = 1e-5;

/// The settings that every kind of constraint has.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Controls {
    pub(super) weight: Option<Parameter<f32>>,
    pub(super) curve: Option<CurveName>,
    pub(super) in_world: bool,
    pub(super) is_after_physics: bool,
}

/// Gives a type with a field of [`Controls`] the methods that set them.
macro_rules! controls {
    (weights) => {
        /// Weighs the constraint by a parameter, clamped to 0 to 1. At 0 it costs nothing.
        pub fn weight(mut self, parameter: Parameter<f32>) -> Self {
            self.controls.weight = Some(parameter);
            self
        }

        /// Multiplies the constraint's weight by the value of a curve, clamped to 0 to 1.
        pub fn weight_curve(mut self, curve: CurveName) -> Self {
            self.controls.curve = Some(curve);
            self
        }
    };
    (space) => {
        /// Reads the constraint's points in world space, using the position, the
        /// [rotation](crate::Stage::set_rotation) and the scale that the stage has for the
        /// instance.
        pub fn in_world(mut self) -> Self {
            self.controls.in_world = true;
            self
        }
    };
    (in_world) => {
        controls!(weights);
        controls!(space);

        /// Defers this constraint, and all constraints after it, to the second phase of a
        /// [two-phase frame](crate::Stage::begin_update).
        pub fn after_physics(mut self) -> Self {
            self.controls.is_after_physics = true;
            self
        }
    };
}
pub(super) use controls;

/// What a graph's constraints need of the rest of the stage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    /// Whether a constraint reads the instance's placement in the world.
    pub(crate) world: bool,
    /// Whether the pose can change while the clips and parameters stand still.
    pub(super) time: bool,
    curves: bool,
    /// Whether the bounds depend on the parameters.
    pub(crate) bounds: bool,
    /// The first constraint that waits for the host's physics.
    pub(crate) physics: Option<u16>,
}

/// Where the host has put an instance. Its rotation is in its record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) position: Vec3,
    pub(crate) scale: f32,
}

/// Which constraints to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    BeforePhysics,
    Whole,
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
    curve: Option<usize>,
    pub(super) in_world: bool,
}

impl BoundConstraint {
    /// The weight that the constraint's parameter gives, before its curve is applied.
    #[inline]
    pub(super) fn weight(&self, words: &[u32]) -> f32 {
        self.weight.map_or(1.0, |word| word.read(words).min(1.0))
    }

    /// The first word of the parameter that decides a joint's scale, if the constraint changes one.
    fn scaling_word(&self) -> Option<usize> {
        match self.bound {
            Bound::Replace { transform, .. } => Some(transform.0),
            Bound::Drive {
                channel: Channel::Scale,
                amount,
                ..
            } => Some(amount.0),
            _ => None,
        }
    }

    /// Whether tiers without IK leave the constraint out.
    fn is_ik(&self) -> bool {
        use Bound::{Aim, AimChain, Feet, Spring, TwoBoneIk};
        matches!(
            self.bound,
            TwoBoneIk { .. } | Aim { .. } | AimChain { .. } | Feet { .. } | Spring { .. }
        )
    }
}

/// Converts the host's world-space inputs to model space.
#[derive(Clone, Copy)]
pub(super) struct ToModel {
    site: Site,
    rotation: Quat,
}

impl ToModel {
    const IDENTITY: Self = Self {
        site: Site {
            position: Vec3::ZERO,
            scale: 1.0,
        },
        rotation: Quat::IDENTITY,
    };

    pub(super) fn point(&self, point: impl Into<Vec3>) -> Vec3 {
        portable::rotate(self.rotation, point.into() - self.site.position) / self.site.scale
    }

    fn transform(&self, transform: Transform) -> Transform {
        Transform::new(
            self.point(transform.translation),
            self.rotation * Quat::from_array(transform.rotation),
            transform.scale,
        )
    }

    /// The operand that takes model space back to the world.
    fn to_world(self) -> Op {
        Op::Operand(Operand::new(Transform::new(
            self.site.position,
            self.rotation.inverse(),
            [self.site.scale; 3],
        )))
    }
}

/// What the constraints of one pose read.
struct Listing<'a> {
    record: &'a Record<'a>,
    moment: Moment,
    world: ToModel,
    curves: &'a [f32],
    /// The run of the last operation, if that placed a joint.
    run: Option<u16>,
}

impl Listing<'_> {
    fn emit(&mut self, constraint: &BoundConstraint, weight: f32, ops: &mut OpList) {
        let (words, moment) = (self.record.words, self.moment);
        let space = if constraint.in_world {
            &self.world
        } else {
            &ToModel::IDENTITY
        };
        let point = |word: Word<[f32; 3]>| space.point(word.read(words));
        let modify = |modifier| Op::Modify {
            modifier,
            weight,
            moment,
        };
        match constraint.bound {
            Bound::TwoBoneIk { limb, target, pole } => ops.push(Op::TwoBoneIk {
                limb,
                target: point(target),
                pole: pole.map(point),
                weight,
            }),
            Bound::Aim {
                joint,
                forward,
                target,
                limit,
            } => ops.push(Op::Aim {
                joint,
                forward,
                target: point(target),
                limit,
                weight,
            }),
            Bound::Replace { joint, transform } => ops.push(Op::Replace {
                joint,
                transform: transform.read(words),
                weight,
            }),
            Bound::Place {
                joint,
                run,
                transform,
            } => ops.push(Op::Place {
                joint,
                continues: self.run.replace(run) == Some(run),
                transform: space.transform(transform.read(words)),
                weight,
            }),
            Bound::Drive {
                joint,
                channel,
                axis,
                amount,
            } => match (channel, amount.read(words)) {
                (Channel::Scale, factor) => ops.push(Op::Scale {
                    joint,
                    by: axis * ((factor - 1.0) * weight) + 1.0,
                }),
                (_, 0.0) => {}
                (Channel::Rotation, angle) => ops.push(Op::Rotate {
                    joint,
                    axis,
                    angle: angle * weight,
                }),
                (_, distance) => ops.push(Op::Translate {
                    joint,
                    by: axis * (distance * weight),
                }),
            },
            Bound::Morph { morph, curve } => ops.push(Op::Morph {
                morph,
                value: self.curves[curve],
                weight,
            }),
            Bound::AimChain { modifier, target } => {
                ops.push(modify(modifier));
                ops.push(Op::Operand(Operand::new(point(target).to_array())));
            }
            Bound::Feet { modifier, ref feet } => {
                ops.push(modify(modifier));
                ops.push(self.world.to_world());
                for foot in feet {
                    ops.push(Op::Operand(Operand::new(Footing {
                        point: point(foot.point).into(),
                        normal: portable::rotate(space.rotation, foot.normal.read(words).into())
                            .into(),
                        planted: foot
                            .planted
                            .map_or(-1, |curve| (self.curves[curve] > 0.5).into()),
                    })));
                }
            }
            Bound::Ragdoll { modifier, .. } => {
                let weight = weight * self.record.ragdoll_weight(moment.now);
                if weight > 0.0 {
                    ops.push(Op::Modify {
                        modifier,
                        weight,
                        moment,
                    });
                    for body in self.record.bodies() {
                        ops.push(Op::Operand(Operand::new(self.world.transform(*body))));
                    }
                }
            }
            Bound::Spring { modifier } => {
                ops.push(modify(modifier));
                ops.push(self.world.to_world());
            }
            Bound::Host {
                modifier,
                ref inputs,
            } => {
                ops.push(modify(modifier));
                inputs
                    .iter()
                    .for_each(|input| ops.push(Op::Operand(self.input(*input, space))));
            }
        }
    }

    fn input(&self, input: Input, space: &ToModel) -> Operand {
        let (holds, words) = match input {
            Input::Curve(curve) => return Operand::new(self.curves[curve]),
            Input::Parameter { holds, word } => (holds, &self.record.words[word..]),
        };
        match holds {
            ParameterType::Float => Operand::new(words[0]),
            ParameterType::Vector => {
                Operand::new(space.point(Word::<[f32; 3]>::FIRST.read(words)).to_array())
            }
            ParameterType::Transform => Operand::new(space.transform(Word::FIRST.read(words))),
            _ => Operand::new(words[0] as i32 as f32),
        }
    }
}

impl Record<'_> {
    /// Lists the operations that follow the layers': first the constraints, then the morphs that
    /// the host has set. `site` is called only if a constraint needs the world.
    #[inline(always)]
    pub(crate) fn emit_constraints(
        &self,
        now: Ticks,
        site: impl FnOnce() -> Site,
        with_ik: bool,
        phase: Phase,
        ops: &mut OpList,
    ) {
        if !self.graph.constraints.is_empty() {
            self.emit_bound(now, self.graph.needs.world.then(site), with_ik, phase, ops);
        }
        if self.overridden_morphs() > 0 {
            self.emit_morphs(ops);
        }
    }

    #[inline(never)]
    fn emit_bound(
        &self,
        now: Ticks,
        site: Option<Site>,
        with_ik: bool,
        phase: Phase,
        ops: &mut OpList,
    ) {
        let (graph, mut curves) = (self.graph, CurveValues::new());
        if graph.needs.curves {
            self.blend_curves(now, &mut curves);
        }
        let mut listing = Listing {
            record: self,
            moment: Moment {
                now,
                time_scale: self.header.time_scale,
            },
            world: site.map_or(ToModel::IDENTITY, |site| self.model_space(site)),
            curves: &curves,
            run: None,
        };
        let end = graph
            .needs
            .physics
            .filter(|_| phase == Phase::BeforePhysics);
        for constraint in &graph.constraints[..end.map_or(graph.constraints.len(), usize::from)] {
            let weight = constraint.weight(self.words)
                * constraint
                    .curve
                    .map_or(1.0, |curve| curves[curve].clamp(0.0, 1.0));
            if weight > 0.0 && (with_ik || !constraint.is_ik()) {
                listing.emit(constraint, weight, ops);
            }
        }
    }

    pub(super) fn model_space(&self, site: Site) -> ToModel {
        ToModel {
            site,
            rotation: self.rotation().inverse(),
        }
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

    /// The most operations that [`Record::emit_constraints`] lists.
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

    /// Marks the parameters that scale joints, so that a value that would mirror a joint or scale
    /// it unevenly is refused. Fails if a constraint always does so, or does so at the defaults.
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
            let (joint, is_even, scale) = match constraint.bound {
                Bound::Drive { joint, axis, .. } => (
                    joint,
                    axis == Vec3::splat(axis.x),
                    axis * (f32::from_bits(value[0]) - 1.0) + 1.0,
                ),
                Bound::Replace { joint, .. } => {
                    let scale = Vec3::from(Word::<Transform>::FIRST.read(value).scale);
                    (
                        joint,
                        scale.abs_diff_eq(Vec3::splat(scale.x), scale.x.abs() * SCALE_NOISE),
                        scale,
                    )
                }
                _ => continue,
            };
            if !is_even || scale.x < 0.0 {
                let flaw = if is_even { "a negative" } else { "an uneven" };
                return Err(Error::invalid(format!(
                    "a constraint would give joint {joint} {:?} {flaw} scale, which a compact palette cannot hold",
                    self.model.joints()[usize::from(joint)].name
                )));
            }
        }
        Ok(())
    }
}
