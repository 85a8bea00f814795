//! Listing the pose operations of a record's layers at one moment.

use super::fade::{Contribution, Contributions};
use super::layer::Combine;
use super::mix::Mix;
use super::playable::Member;
use super::record::{PlayheadRef, Record};
use crate::math::{prefetch, prefetch_whole};
use crate::pose::{Op, OpList, Register, Term};
use crate::time::Ticks;

/// A layer that weighs less than this is left out.
const FAINTEST_LAYER: f32 = 1e-5;

/// What a tier keeps of a pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Detail {
    pub(crate) layers: bool,
    /// Whether blends are mixed. If not, a blend plays its heaviest clip alone.
    pub(crate) blends: bool,
    pub(crate) ik: bool,
    /// Whether the pose will be held, and so must show where the state comes to rest.
    pub(crate) settled: bool,
}

impl Default for Detail {
    fn default() -> Self {
        Self::FULL
    }
}

impl Detail {
    pub(crate) const FULL: Self = Self {
        layers: true,
        blends: true,
        ik: true,
        settled: false,
    };
}

/// Where the base layer's current playhead is, for finding a shared pose.
pub(crate) struct Progress {
    pub(crate) playable: usize,
    pub(crate) mix: Mix,
    /// The fraction of the cycle that has passed. The next field is the fraction that passes in a
    /// tick.
    pub(crate) progress: f64,
    pub(crate) progress_per_tick: f64,
    pub(crate) looping: bool,
}

/// A weighted sum of clips that is being listed.
struct Sum<'a, 'b> {
    ops: &'a mut OpList<'b>,
    into: Register,
    scale: f32,
    terms: usize,
}

impl<'a, 'b> Sum<'a, 'b> {
    #[inline(always)]
    fn new(ops: &'a mut OpList<'b>, into: Register, scale: f32) -> Self {
        Self {
            ops,
            into,
            scale,
            terms: 0,
        }
    }

    /// Adds `member` at its clip's `time`, or the rest pose for `None`. A sum into the reference
    /// register samples first frames instead.
    #[inline(always)]
    fn add(&mut self, member: Option<&Member>, time: Ticks, weight: f32) {
        let is_reference = self.into == Register::Reference;
        self.ops.push(Op::Sample {
            clip: member.map_or(Op::REST, |member| member.clip),
            time: member
                .filter(|_| is_reference)
                .map_or(time, |member| member.start),
            weight: weight * self.scale,
            into: self.into,
            term: if self.terms == 0 {
                Term::First
            } else {
                Term::Added
            },
            mirrored: member.is_some_and(|member| member.mirrored),
        });
        self.terms += 1;
    }

    /// Asks the kernels to search for the rotations' signs if three or more terms have a positive
    /// weight.
    #[inline(always)]
    fn finish(self) {
        let listed = self.ops.last_mut(self.terms);
        let is_positive = |op: &&Op| matches!(op, Op::Sample { weight, .. } if *weight > 0.0);
        if listed.len() >= 3 && listed.iter().filter(is_positive).count() >= 3 {
            for (at, op) in listed.iter_mut().enumerate().skip(1) {
                if let Op::Sample { term, .. } = op {
                    *term = Term::Searched { is_second: at == 1 };
                }
            }
        }
    }
}

impl<'a> Record<'a> {
    pub(crate) const PREFETCH_DEPTH: usize = 4;

    /// Prefetches one link of the pointer chain from the record to the clips of its base layer.
    /// Each `depth` reads what the previous depth prefetched.
    #[inline(always)]
    pub(crate) fn prefetch_motion(&self, depth: usize) {
        let (Some(playable), model) = (self.playable(&self.current(0)), &*self.graph.model.0)
        else {
            return;
        };
        let clips = || {
            playable
                .members
                .iter()
                .take(4)
                .map(|member| &model.clips.items[usize::from(member.clip)])
        };
        match depth {
            0 => {
                prefetch_whole(playable);
                prefetch_whole(&model.clips.items);
            }
            1 => {
                prefetch_whole(&playable.members[..playable.members.len().min(4)]);
                playable.space.iter().for_each(|space| space.prefetch());
            }
            2 => clips().for_each(|clip| prefetch(clip)),
            _ => clips().for_each(|clip| clip.prefetch_tables()),
        }
    }

    /// Lists the operations of the layers at a `time` of the stage, which may lie a little ahead.
    #[inline(always)]
    pub(crate) fn emit(&self, time: Ticks, detail: Detail, ops: &mut OpList) {
        let time = self.own_time(time);
        if self.faders[0].count == 1
            && !self.graph.layout.has_additives
            && self.playing_actions(0).is_none()
        {
            let mut sum = Sum::new(ops, Register::Result, 1.0);
            self.emit_playhead(
                self.current(0),
                Contribution {
                    time,
                    lag: 0,
                    weight: 1.0,
                },
                detail,
                &mut sum,
            );
            sum.finish();
        } else {
            self.emit_sum(0, time, detail, Sum::new(ops, Register::Result, 1.0));
            self.emit_additives(0, time, detail, Register::Result, 1.0, ops);
        }
        for layer in 1..self.graph.layout.layers as usize {
            if detail.layers && self.plays(layer) {
                self.emit_layer(layer, time, detail, ops);
            }
        }
    }

    /// Whether `layer` or an action over it plays anything.
    #[inline(always)]
    pub(super) fn plays(&self, layer: usize) -> bool {
        self.faders[layer].vacant == 0 || self.playing_actions(layer).is_some()
    }

    #[inline(never)]
    fn emit_layer(&self, layer: usize, time: Ticks, detail: Detail, ops: &mut OpList) {
        let (data, mut coverage) = (&self.graph.layers.items[layer], 0.0);
        self.for_each_weighted(layer, time, detail, &mut |playhead, contribution| {
            coverage += contribution.weight * f32::from(self.playable(&playhead).is_some());
        });
        let (mask, weight) = (layer as u16, coverage.min(1.0) * data.weight(self.words));
        if weight < FAINTEST_LAYER {
            return;
        }
        self.emit_sum(
            layer,
            time,
            detail,
            Sum::new(ops, Register::Layer, 1.0 / coverage),
        );
        self.emit_additives(layer, time, detail, Register::Layer, 1.0 / coverage, ops);
        match data.combine {
            Combine::Override => return ops.push(Op::Override { mask, weight }),
            Combine::AddToFirstFrame => self.emit_sum(
                layer,
                time,
                detail,
                Sum::new(ops, Register::Reference, 1.0 / coverage),
            ),
            Combine::AddTo { clip, time } => ops.push(Op::only(clip, time, Register::Reference)),
        }
        ops.push(Op::Add {
            from: Register::Layer,
            into: Register::Result,
            mask,
            weight,
        });
    }

    #[inline(never)]
    fn emit_sum(&self, layer: usize, time: Ticks, detail: Detail, mut sum: Sum) {
        self.for_each_weighted(layer, time, detail, &mut |playhead, contribution| {
            if layer == 0 || self.playable(&playhead).is_some() {
                self.emit_playhead(playhead, contribution, detail, &mut sum);
            }
        });
        sum.finish();
    }

    #[inline(always)]
    fn emit_playhead(
        &self,
        playhead: PlayheadRef,
        contribution: Contribution,
        detail: Detail,
        sum: &mut Sum,
    ) {
        if self.playable(&playhead).is_none() {
            return sum.add(None, 0, contribution.weight);
        }
        self.for_each_sample(playhead, contribution, detail, |member, time, weight| {
            if member.group == 0 {
                sum.add(Some(member), time, weight);
            }
        });
    }

    /// Lists the additive sides of the layer's additive pairs. Each is added to the sum of the
    /// whole layer, by the weight that its pair has there, so a tree of any depth needs only one
    /// more register.
    #[inline(never)]
    fn emit_additives(
        &self,
        layer: usize,
        time: Ticks,
        detail: Detail,
        into: Register,
        scale: f32,
        ops: &mut OpList,
    ) {
        if !self.graph.layout.has_additives {
            return;
        }
        self.for_each_weighted(layer, time, detail, &mut |playhead, contribution| {
            let additives = self
                .playable(&playhead)
                .map_or(&[][..], |playable| &playable.tree.additives);
            for (group, additive) in (1..=u8::MAX).zip(additives) {
                let samples = |visit: &mut dyn FnMut(&Member, Ticks, f32)| {
                    self.for_each_sample(playhead, contribution, detail, |member, time, weight| {
                        if member.group == group {
                            visit(member, time, weight);
                        }
                    });
                };
                let mut total = 0.0_f32;
                samples(&mut |_, _, weight| total += weight);
                if total.abs() < FAINTEST_LAYER {
                    continue;
                }
                let mut list = |into: Register| {
                    let mut sum = Sum::new(ops, into, 1.0 / total);
                    samples(&mut |member, time, weight| sum.add(Some(member), time, weight));
                    sum.finish();
                };
                list(Register::Delta);
                match additive.combine {
                    Combine::AddTo { clip, time } => ops.push(Op::Sample {
                        clip,
                        time,
                        weight: 1.0,
                        into: Register::Reference,
                        term: Term::First,
                        mirrored: additive.mirrored,
                    }),
                    _ => list(Register::Reference),
                }
                ops.push(Op::Add {
                    from: Register::Delta,
                    into,
                    mask: 0,
                    weight: total * scale,
                });
            }
        });
    }

    /// Calls `visit` with each playhead of `layer` and of the actions over it, and with what the
    /// playhead and its ghost add to the pose at `time`. The weights sum to 1, and a ghost's weight
    /// is negative.
    pub(super) fn for_each_playing(
        &self,
        layer: usize,
        time: Ticks,
        settled: bool,
        mut visit: impl FnMut(PlayheadRef<'a>, Contributions),
    ) {
        let mut scale = 1.0;
        for track in self.playing_actions(layer).into_iter().chain([layer]) {
            let mut uncovered = 0.0;
            let mut visit = |playhead: PlayheadRef<'a>, contributions: Contributions| match self
                .playable(&playhead)
            {
                None if track != layer => uncovered += contributions.own.weight,
                _ => visit(playhead, contributions.scaled(scale)),
            };
            match settled {
                true => {
                    let at = |weight| Contribution {
                        time,
                        lag: 0,
                        weight,
                    };
                    let (own, ghost) = (at(1.0), at(0.0));
                    visit(self.current(track), Contributions { own, ghost });
                }
                false => self.for_each_contribution(track, time, visit),
            }
            scale = uncovered;
        }
    }

    /// As [`Self::for_each_playing`], but visits each contribution alone, and only if it has
    /// weight.
    pub(super) fn for_each_weighted(
        &self,
        layer: usize,
        time: Ticks,
        detail: Detail,
        visit: &mut dyn FnMut(PlayheadRef<'a>, Contribution),
    ) {
        self.for_each_playing(
            layer,
            time,
            detail.settled,
            |playhead, Contributions { own, ghost }| {
                if own.weight != 0.0 {
                    visit(playhead, own);
                }
                if ghost.weight != 0.0 {
                    visit(playhead, ghost);
                }
            },
        );
    }

    /// Calls `visit` with each member that `playhead` samples, the time in the member's clip, and
    /// its weight.
    #[inline(always)]
    pub(super) fn for_each_sample(
        &self,
        playhead: PlayheadRef,
        Contribution { time, lag, weight }: Contribution,
        detail: Detail,
        mut visit: impl FnMut(&'a Member, Ticks, f32),
    ) {
        let Some(playable) = self.playable(&playhead) else {
            return;
        };
        let mut clock = self.clock(&playhead);
        clock.position -= lag;
        let position = if detail.settled && !clock.looping {
            clock.end()
        } else {
            clock.wrapped(time)
        };
        let mut add = |member: u16, fraction: f32| {
            let member = playable.member(member);
            let clip_time = if member.synced {
                member.time(position, playable.cycle)
            } else {
                self.free_clock(playhead.track, member.duration)
                    .wrapped(time)
            };
            visit(member, clip_time, weight * fraction);
        };
        if playable.members.len() == 1 {
            add(0, 1.0);
        } else if detail.blends {
            playable.for_each_term(
                self.inputs(playhead),
                (!detail.settled).then_some(time),
                add,
            );
        } else {
            add(playable.heaviest(self.inputs(playhead)), 1.0);
        }
    }

    /// Whether a playing clip jumps between two times of the stage, so that the poses at those
    /// times must not be interpolated.
    pub(crate) fn jumps_between(&self, ends: [Ticks; 2]) -> bool {
        let (ends, mut jumps) = (ends.map(|time| self.own_time(time)), false);
        for playhead in (0..self.faders.len()).flat_map(|track| self.playheads(track)) {
            let Some(playable) = self.playable(&playhead) else {
                continue;
            };
            playable.for_each_term(self.inputs(playhead), Some(ends[0]), |member, _| {
                let member = playable.member(member);
                let (clip, clock) = (
                    &self.graph.model.0.clips.items[usize::from(member.clip)],
                    self.member_clock(playhead, member),
                );
                jumps |= clock.length > 0
                    && clip.jumps_between(|| {
                        ends.map(|time| {
                            member.start + member.unwrapped_time(clock.at(time), clock.length)
                        })
                    });
            });
        }
        jumps
    }

    /// Finds where the base layer is in its cycle, or `None` if the layer plays nothing. The mix
    /// holds only the heaviest clip if `alone` is set, or if the motion is not a flat blend of
    /// synced clips.
    pub(crate) fn progress(&self, time: Ticks, alone: bool) -> Option<Progress> {
        let playhead = self.current(0);
        let (playable, inputs) = (self.playable(&playhead)?, self.inputs(playhead));
        let is_synced = |mix: &Mix| {
            mix.terms()
                .iter()
                .all(|(member, _)| playable.member(*member).synced)
        };
        let mix = (playable.space.as_ref().map(|space| space.mix(inputs)))
            .filter(|mix| !alone && is_synced(mix))
            .unwrap_or_else(|| Mix::only(playable.heaviest(inputs)));
        let clock = self.member_clock(playhead, playable.member(mix.heaviest()));
        let length = clock.length.max(1) as f64;
        Some(Progress {
            playable: playhead.playable.into(),
            mix,
            progress: clock.wrapped(self.own_time(time)) as f64 / length,
            progress_per_tick: f64::from(clock.rate * self.header.time_scale) / length,
            looping: clock.looping,
        })
    }
}
