//! Listing the pose operations of a record at one moment.

use super::layer::Combine;
use super::motion::Mix;
use super::record::{Playhead, Record};
use crate::math::{prefetch, prefetch_whole};
use crate::pose::{Op, OpList, Register};
use crate::time::Ticks;

/// A layer that weighs less than this is left out.
const FAINTEST_LAYER: f32 = 1e-5;

/// What a tier keeps of a pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Detail {
    pub(crate) layers: bool,
    /// Without, a blend space plays its heaviest clip alone.
    pub(crate) blends: bool,
    pub(crate) ik: bool,
    /// The pose is to be held, so it shows where the state will come to rest.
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
pub(crate) struct Phase {
    pub(crate) playable: usize,
    pub(crate) mix: Mix,
    /// The fraction of the cycle, and how much of it passes in a tick.
    pub(crate) progress: f64,
    pub(crate) progress_per_tick: f64,
    pub(crate) looping: bool,
}

/// A weighted sum of clips that is being listed.
struct Sum<'a, 'b> {
    ops: &'a mut OpList<'b>,
    into: Register,
    first: bool,
    scale: f32,
}

impl Sum<'_, '_> {
    #[inline(always)]
    fn add(&mut self, clip: u16, time: Ticks, weight: f32) {
        let time = if self.into == Register::Reference {
            0
        } else {
            time
        };
        let first = std::mem::take(&mut self.first);
        self.ops.push(Op::Sample {
            clip,
            time,
            weight: weight * self.scale,
            into: self.into,
            first,
        });
    }
}

impl Record<'_> {
    pub(crate) const PREFETCH_DEPTH: usize = 4;

    /// Asks for one link of the chain from the record to the clips of its base layer. Each `depth`
    /// reads what the one before asked for.
    #[inline(always)]
    pub(crate) fn prefetch_motion(&self, depth: usize) {
        let (Some(playable), model) = (self.playable(self.current(0)), &*self.graph.model.0) else {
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
                playable.space.prefetch();
            }
            2 => clips().for_each(|clip| prefetch(clip)),
            _ => clips().for_each(|clip| clip.prefetch_tables()),
        }
    }

    /// Lists the operations of the layers at `time`, which may lie a little ahead.
    #[inline(always)]
    pub(crate) fn emit(&self, time: Ticks, detail: Detail, ops: &mut OpList) {
        let mut sum = Sum {
            ops,
            into: Register::Result,
            first: true,
            scale: 1.0,
        };
        if self.faders[0].count == 1 {
            self.emit_playhead(&self.playheads(0)[0], time, 0, 1.0, detail, &mut sum);
        } else {
            self.emit_sum(0, time, detail, &mut sum);
        }
        for layer in 1..self.faders.len() {
            if detail.layers && self.faders[layer].vacant == 0 {
                self.emit_layer(layer, time, detail, ops);
            }
        }
    }

    fn emit_layer(&self, layer: usize, time: Ticks, detail: Detail, ops: &mut OpList) {
        let data = &self.graph.layers.items[layer];
        let mut coverage = 0.0;
        self.for_each_term(layer, time, detail, |playhead, _, _, weight| {
            coverage += if self.playable(playhead).is_some() {
                weight
            } else {
                0.0
            };
        });
        let (mask, weight) = (layer as u16, coverage.min(1.0) * data.weight(self.words));
        if weight < FAINTEST_LAYER {
            return;
        }
        let mut list = |into| {
            self.emit_sum(
                layer,
                time,
                detail,
                &mut Sum {
                    ops,
                    into,
                    first: true,
                    scale: 1.0 / coverage,
                },
            )
        };
        list(Register::Layer);
        match data.combine {
            Combine::Override => return ops.push(Op::Override { mask, weight }),
            Combine::AddToFirstFrame => list(Register::Reference),
            Combine::AddTo { clip, time } => ops.push(Op::Sample {
                clip,
                time,
                weight: 1.0,
                into: Register::Reference,
                first: true,
            }),
        }
        ops.push(Op::Add { mask, weight });
    }

    fn emit_sum(&self, layer: usize, time: Ticks, detail: Detail, sum: &mut Sum) {
        self.for_each_term(layer, time, detail, |playhead, time, lag, weight| {
            if layer == 0 || self.playable(playhead).is_some() {
                self.emit_playhead(playhead, time, lag, weight, detail, sum);
            }
        });
    }

    /// Calls `term` with each playhead of the layer, the time and lag to read it at, and a weight
    /// that is not zero. The weights sum to 1; those of ghosts are negative.
    #[inline(always)]
    fn for_each_term(
        &self,
        layer: usize,
        time: Ticks,
        detail: Detail,
        mut term: impl FnMut(&Playhead, Ticks, Ticks, f32),
    ) {
        if detail.settled {
            return term(self.current(layer), time, 0, 1.0);
        }
        self.for_each_share(layer, time, |playhead, shares| {
            for share in shares {
                if share.weight != 0.0 {
                    term(playhead, share.time, share.lag, share.weight);
                }
            }
        });
    }

    #[inline(always)]
    fn emit_playhead(
        &self,
        playhead: &Playhead,
        time: Ticks,
        lag: Ticks,
        weight: f32,
        detail: Detail,
        sum: &mut Sum,
    ) {
        let Some(playable) = self.playable(playhead) else {
            return sum.add(Op::REST, 0, weight);
        };
        let mut clock = self.clock(playhead);
        clock.position -= lag;
        let position = if detail.settled && !clock.looping {
            clock.end()
        } else {
            clock.wrapped(time)
        };
        let mut add = |member: u16, share: f32| {
            let member = playable.member(member);
            let clip_time = if member.synced {
                member.time(position, playable.cycle)
            } else {
                self.free_clock(member.duration).wrapped(time)
            };
            sum.add(member.clip, clip_time, weight * share);
        };
        if playable.members.len() == 1 {
            return add(0, 1.0);
        }
        let mix = playable.mix(self.words);
        if detail.blends {
            for &(member, share) in mix.terms() {
                add(member, share);
            }
        } else {
            add(mix.leader(), 1.0);
        }
    }

    /// `None` if the base layer is at rest. With `alone`, or if the heaviest clip is not synced
    /// with the others, the mix is of that clip only.
    pub(crate) fn phase(&self, time: Ticks, alone: bool) -> Option<Phase> {
        let playhead = self.current(0);
        let playable = self.playable(playhead)?;
        let mut mix = playable.mix(self.words);
        if alone
            || mix
                .terms()
                .iter()
                .any(|(member, _)| !playable.member(*member).synced)
        {
            mix = Mix::only(mix.leader());
        }
        let clock = self.member_clock(playhead, playable.member(mix.leader()));
        let length = clock.length.max(1) as f64;
        Some(Phase {
            playable: playhead.playable.into(),
            mix,
            progress: clock.wrapped(time) as f64 / length,
            progress_per_tick: f64::from(clock.rate) / length,
            looping: clock.looping,
        })
    }
}
