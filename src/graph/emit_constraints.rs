//! Listing the pose operations of a record's constraints at one moment.

use super::bound_constraint::{Bound, BoundConstraint, Input};
use super::curves::CurveValues;
use super::parameter::{ParameterType, Word};
use super::record::Record;
use super::site::{Site, ToModel};
use crate::asset::Channel;
use crate::math::portable;
use crate::pose::{GroundContact, Op, OpList, Operand, PoseTime};
use crate::time::Ticks;

/// Which constraints to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    BeforePhysics,
    Whole,
}

/// What the constraints of one pose read.
struct Emitter<'a> {
    record: &'a Record<'a>,
    moment: PoseTime,
    world: ToModel,
    curves: &'a [f32],
    /// The run of the last operation, if that placed a joint.
    run: Option<u16>,
}

impl Emitter<'_> {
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
                    ops.push(Op::Operand(Operand::new(GroundContact {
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
        let mut emitter = Emitter {
            record: self,
            moment: PoseTime {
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
                emitter.emit(constraint, weight, ops);
            }
        }
    }
}
