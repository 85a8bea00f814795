//! Palettes baked once for all far instances of a definition.
//!
//! A sharing instance keeps only its place in a strip of palettes and its rate, so it costs nothing
//! until its record next changes.

use super::DefinitionData;
use crate::error::Result;
use crate::graph::{Detail, Playable, Record};
use crate::math::lanes::Row;
use crate::math::{Backend, Quad};
use crate::pose::{Op, PoseRequest, Register, Term, Upcoming, evaluate};
use crate::time::{self, Ticks};

/// At this rate, a shared pose is at most half a step, or one frame at 60 Hz, from the instance's
/// own.
const POSES_PER_SECOND: f64 = 30.0;

/// The number of steps between two neighbouring clips of a 1D blend.
const BLEND_STEPS: usize = 8;

const CYCLE: f64 = 4_294_967_296.0;

const MOST_BYTES: usize = 256 << 20;

/// The poses of one mix of clips, from the start of its cycle to the end.
#[derive(Clone, Copy, Debug)]
struct Strip {
    first: u32,
    steps: u32,
}

#[derive(Debug)]
pub(crate) struct SharedPoses {
    pub(crate) keep_private: usize,
    buffer_len: usize,
    /// Pose buffers without the previous palette. The first is the rest pose.
    pub(crate) quads: Vec<Quad>,
    /// The strips of each playable. The inner index is the member times [`BLEND_STEPS`], plus the
    /// steps towards the next member.
    strips: Vec<Vec<Strip>>,
}

/// An instance's place among the [`SharedPoses`], at the time when the place was found.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(4))]
pub(crate) struct SharedPose {
    /// The fraction of the cycle that passes in a tick, in units of 2⁻⁶⁴.
    rate: i64,
    /// The fraction of the cycle, in units of 2⁻³².
    progress: u32,
    first: u32,
    /// The number of steps in the strip, negated for a one-shot.
    steps: i32,
}

impl SharedPose {
    /// Returns the pose to draw `elapsed` later, and that pose's error in seconds of the clip.
    #[inline]
    pub(crate) fn at(self, elapsed: Ticks) -> (u32, f32) {
        let step = u64::from(self.progress_at(elapsed)) * u64::from(self.steps.unsigned_abs());
        // The low half, read as signed, is the distance to the nearest step.
        let gap = (step as i32 as f32).abs() * (1.0 / (CYCLE * POSES_PER_SECOND)) as f32;
        (self.first + ((step + (1 << 31)) >> 32) as u32, gap)
    }

    #[inline]
    fn progress_at(self, elapsed: Ticks) -> u32 {
        let progress =
            i128::from(self.progress) + ((i128::from(self.rate) * i128::from(elapsed)) >> 32);
        (if self.steps > 0 {
            progress
        } else {
            progress.clamp(0, u32::MAX.into())
        }) as u32
    }
}

impl SharedPoses {
    pub(crate) fn bake(definition: &DefinitionData, keep_private: usize) -> Result<Self> {
        let buffer_len = definition.rig.previous_palette.start.max(1);
        let mut op_lists = vec![vec![Op::only(Op::REST, 0, Register::Result)]];
        let mut strips = Vec::new();
        for playable in &definition.graph.playables {
            let mut own: Vec<Strip> = Vec::new();
            for variant in 0..=(playable.members.len() - 1) * BLEND_STEPS {
                let Some(terms) = variant_terms(playable, variant) else {
                    own.push(own[variant - variant % BLEND_STEPS]);
                    continue;
                };
                let longest = terms
                    .iter()
                    .map(|(member, _)| playable.members[*member].span())
                    .max();
                let steps = (time::seconds(longest.unwrap_or(0)) * POSES_PER_SECOND).ceil() as i64;
                let bytes = (op_lists.len() + steps as usize + 1)
                    .saturating_mul(buffer_len * size_of::<Quad>());
                crate::limits::check("bytes of shared poses", bytes, MOST_BYTES)?;
                own.push(Strip {
                    first: op_lists.len() as u32,
                    steps: steps as u32,
                });
                op_lists.extend((0..=steps).map(|step| {
                    let op = |(at, &(member, weight)): (usize, &(usize, f32))| {
                        let member = &playable.members[member];
                        let cycle = if member.synced {
                            playable.cycle
                        } else {
                            member.duration
                        };
                        let position = (cycle as f64 * step as f64 / steps.max(1) as f64) as Ticks;
                        Op::Sample {
                            clip: member.clip,
                            time: member.time(position, cycle),
                            weight,
                            into: Register::Result,
                            term: if at == 0 { Term::First } else { Term::Added },
                            mirrored: member.mirrored,
                        }
                    };
                    terms.iter().enumerate().map(op).collect()
                }));
            }
            strips.push(own);
        }

        let (backend, rig) = (Backend::fastest(), &definition.rig);
        let mut scratch = vec![Row::default(); rig.scratch_rows()];
        let mut quads = vec![Quad::default(); op_lists.len() * buffer_len];
        for (ops, output) in op_lists.iter().zip(quads.chunks_mut(buffer_len)) {
            let request = PoseRequest {
                rig,
                reduced: false,
                ops,
                history: &mut [],
                output,
            };
            // The result can be ignored, since these lists hold no operation of the host.
            _ = evaluate(
                backend,
                &mut [request],
                &mut Upcoming::default(),
                &mut scratch,
            );
        }
        Ok(Self {
            keep_private,
            buffer_len,
            quads,
            strips,
        })
    }

    /// The first of the [quads](Self::quads) of `pose`.
    #[inline]
    pub(crate) fn start(&self, pose: u32) -> usize {
        pose as usize * self.buffer_len
    }

    #[inline]
    pub(crate) fn buffer(&self, pose: u32) -> &[Quad] {
        &self.quads[self.start(pose)..][..self.buffer_len]
    }

    /// Where the base layer of `record` is at `now`.
    pub(crate) fn find(
        &self,
        definition: &DefinitionData,
        record: &Record,
        now: Ticks,
        detail: Detail,
    ) -> SharedPose {
        let Some(phase) = record.progress(now, !detail.blends) else {
            return SharedPose::default();
        };
        let variant = match *phase.mix.terms() {
            [(low, _), (_, weight)] if definition.graph.playables[phase.playable].is_line() => {
                usize::from(low) * BLEND_STEPS + (weight * BLEND_STEPS as f32 + 0.5) as usize
            }
            _ => usize::from(phase.mix.heaviest()) * BLEND_STEPS,
        };
        let Strip { first, steps } = self.strips[phase.playable][variant];
        SharedPose {
            rate: (phase.progress_per_tick * CYCLE * CYCLE) as i64,
            progress: (phase.progress * CYCLE) as u32,
            first,
            steps: if phase.looping {
                steps as i32
            } else {
                -(steps as i32)
            },
        }
    }
}

/// The members and weights of a variant, if it gets a strip of its own.
fn variant_terms(playable: &Playable, variant: usize) -> Option<Vec<(usize, f32)>> {
    let (member, step) = (variant / BLEND_STEPS, variant % BLEND_STEPS);
    if step == 0 {
        return Some(vec![(member, 1.0)]);
    }
    let weight = step as f32 / BLEND_STEPS as f32;
    let blends = playable.is_line()
        && playable.members[member..member + 2]
            .iter()
            .all(|member| member.synced);
    blends.then(|| vec![(member, 1.0 - weight), (member + 1, weight)])
}
