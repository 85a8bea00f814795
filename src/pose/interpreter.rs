//! Running a list of operations into a local pose.

use super::call::{Call, Panic};
use super::local_pose::LocalPose;
use super::ops::{Op, Register, Term};
use super::sample::sample;
use super::{Rig, blend, sum};
use crate::asset::Channel;
use crate::asset::layout::Vectors;
use crate::math::lanes::Row;
use crate::math::{Quad, Width};

impl Op {
    /// The translations and scales that the operation takes from rest.
    #[inline(always)]
    fn vectors(&self, rig: &Rig) -> Vectors {
        match *self {
            Self::Sample {
                clip,
                mirrored: false,
                ..
            } => rig.clip(clip).vectors,
            _ => self.other_vectors(rig),
        }
    }

    #[inline(never)]
    fn other_vectors(&self, rig: &Rig) -> Vectors {
        let of = |channel, joint: u16| Vectors::only(rig.layout.vector(channel, joint.into()));
        match *self {
            Self::Sample { .. } | Self::Store { .. } | Self::Interpolate { .. } => {
                rig.history_vectors
            }
            Self::Translate { joint, .. } | Self::Place { joint, .. } => {
                of(Channel::Translation, joint)
            }
            Self::Scale { joint, .. } => of(Channel::Scale, joint),
            Self::Replace { joint, .. } => {
                let mut both = of(Channel::Translation, joint);
                both |= of(Channel::Scale, joint);
                both
            }
            Self::Modify { modifier, .. } => {
                rig.modifiers[usize::from(modifier)].0.vectors(&rig.layout)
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

/// What operations keep from one pose to the next, and what they leave for the caller.
pub(super) struct Memory<'a> {
    pub(super) history: &'a mut [Row],
    /// The pose buffer, which holds the state of modifiers. If it is empty, they start afresh.
    pub(super) buffer: &'a mut [Quad],
    /// The first panic of a host's operation.
    pub(super) panic: &'a mut Option<Panic>,
}

/// Runs `ops` into `pose`. `spare` is scratch for [`SPARE_POSES`](super::ops::SPARE_POSES)
/// more poses.
#[inline(always)]
pub(super) fn run<W: Width>(
    width: W,
    rig: &Rig,
    ops: &[Op],
    mut memory: Memory,
    pose: &mut LocalPose,
    spare: &mut [Row],
) {
    let (simd, rows) = (width.narrow(), rig.pose_rows);
    for (at, op) in ops.iter().enumerate() {
        match *op {
            Op::Sample {
                clip,
                time,
                weight,
                into,
                term,
                mirrored,
            } => {
                let (registers, building) = spare.split_at_mut(3 * rows);
                let mut target = match into {
                    Register::Result => pose.reborrow(),
                    other => pose.with_rows(&mut registers[(other as usize - 1) * rows..][..rows]),
                };
                let clip = (rig.clip(clip), &*rig.model.0.rest_morphs);
                if term == Term::Added && !mirrored {
                    sample::<W, true>(width, clip, time, weight, target);
                    continue;
                }
                let own = match term {
                    Term::First => target.reborrow(),
                    _ => target.with_rows(&mut building[..rows]),
                };
                // A mirror needs the pose itself, and not a fraction of it.
                let is_whole = mirrored || term != Term::First;
                sample::<W, false>(width, clip, time, if is_whole { 1.0 } else { weight }, own);
                if is_whole {
                    let (own, runner_up) = building[..2 * rows].split_at_mut(rows);
                    if let Some(mirror) = rig.mirror.as_ref().filter(|_| mirrored) {
                        if term == Term::First {
                            own.copy_from_slice(target.rows);
                        }
                        mirror.apply(&mut target.with_rows(own));
                    }
                    sum::join(simd, &mut target, own, runner_up, weight, term);
                }
            }
            Op::Override { mask, weight } => {
                blend::lay_over(
                    simd,
                    pose,
                    &spare[..rows],
                    &rig.masks[usize::from(mask)],
                    weight,
                );
            }
            Op::Add {
                from,
                into,
                mask,
                weight,
            } => {
                let (layer, rest) = spare.split_at_mut(rows);
                let (reference, delta) = (&rest[..rows], &rest[rows..2 * rows]);
                let (mut target, from) = match (from, into) {
                    (Register::Layer, _) => (pose.reborrow(), &*layer),
                    (_, Register::Layer) => (pose.with_rows(layer), delta),
                    _ => (pose.reborrow(), delta),
                };
                blend::add(
                    simd,
                    &mut target,
                    from,
                    reference,
                    &rig.masks[usize::from(mask)],
                    weight,
                );
            }
            Op::Store { end } => blend::store(pose, memory.history, end),
            Op::Interpolate { t } => blend::interpolate(simd, pose, memory.history, t),
            Op::Operand(_)
            | Op::Place {
                continues: true, ..
            } => {}
            _ => change_joints(&ops[at..], rig, &mut memory, pose, &mut spare[..rows]),
        }
    }
}

/// Runs the first of `ops`, which changes single joints. This function is kept out of line, since
/// it is scalar code that need not be compiled for each instruction set.
#[inline(never)]
fn change_joints(
    ops: &[Op],
    rig: &Rig,
    memory: &mut Memory,
    pose: &mut LocalPose,
    spare: &mut [Row],
) {
    match ops[0] {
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
            transform,
            weight,
        } => pose.replace(joint.into(), transform, weight),
        Op::Place { .. } => {
            let run = ops.iter().enumerate().map_while(|(at, op)| match *op {
                Op::Place {
                    joint,
                    continues,
                    transform,
                    weight,
                } if at == 0 || continues => Some((usize::from(joint), transform, weight)),
                _ => None,
            });
            pose.place_all(run, spare);
        }
        Op::Rotate { joint, axis, angle } => pose.rotate(joint.into(), axis, angle),
        Op::Translate { joint, by } => pose.translate(joint.into(), by),
        Op::Scale { joint, by } => pose.scale(joint.into(), by),
        Op::Morph {
            morph,
            value,
            weight,
        } => pose.morph(morph.into(), value, weight),
        Op::Modify {
            modifier,
            weight,
            moment,
        } => {
            let (modifier, state) = &rig.modifiers[usize::from(modifier)];
            let call = Call {
                model: &rig.model,
                limbs: &rig.limbs,
                weight,
                moment,
                operands: &ops[1..],
                state: memory.buffer.get_mut(state.clone()).unwrap_or_default(),
                spare,
            };
            if let Err(panic) = modifier.apply(pose, call) {
                memory.panic.get_or_insert(panic);
            }
        }
        _ => unreachable!("the operation changes whole poses"),
    }
}
