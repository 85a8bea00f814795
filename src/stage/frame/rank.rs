//! Significance and tiers for a page, and the sample of it that the fit weighs.

use super::{Frame, LentPage};
use crate::budget::ladder::{self, Probes};
use crate::math::dispatch;
use crate::math::lanes::{LANES, splat};
use crate::significance::{Scores, score};
use crate::stage::page::{Address, Canvas, Hints, Sight, lanes};
use fearless_simd::{mask32x8, prelude::*};
use std::sync::atomic::Ordering::Relaxed;

/// About how many instances stand for all in the fit. Up to this many, it is exact.
const PROBES: usize = 512;

impl Frame<'_> {
    pub(super) fn rank(&self, page: &LentPage) {
        let (sight, canvases) = (
            &mut **page.sight.borrow_mut(),
            &mut **page.canvases.borrow_mut(),
        );
        dispatch!(self.backend, simd => {
            let candidates = self.rank_blocks(simd, page, sight, canvases);
            sight.probes.clear();
            if candidates > 0 && self.budget.limit().is_some() {
                self.take_probes(simd, page, sight, canvases, candidates);
            }
        });
    }

    /// Returns how many instances the budget may demote.
    #[inline(always)]
    fn rank_blocks<S: Simd>(
        &self,
        simd: S,
        page: &LentPage,
        sight: &mut Sight,
        canvases: &mut [Canvas],
    ) -> usize {
        let (model, schedule) = (&page.kind.definition.model().0, &page.kind.schedule);
        let last_tier = (schedule.plans().len() - 1) as f32;
        let mut candidates = 0;
        for (block, (marks, places)) in sight.marks.iter_mut().zip(&sight.places).enumerate() {
            let own = marks.alive & !marks.follower;
            if own == 0 {
                continue;
            }
            let mut scores = score(simd, self.views, places, model.radius, model.size);
            let hints = (marks.hinted != 0).then(|| &sight.hints[block]);
            if let Some(hints) = hints {
                apply_hints(simd, hints, &mut scores);
            }
            let exempt = self.exempt(marks);
            let wanted = own & (scores.visible & !marks.occluded | exempt);
            if wanted | marks.wanted == 0 {
                continue;
            }
            for lane in lanes(marks.wanted & !wanted) {
                page.kind.release_pose(&mut canvases[block * LANES + lane]);
            }
            // Those with no past to keep to start from no tier and no demotion.
            let has_past = mask32x8::from_bitmask(
                simd,
                if self.camera_cut {
                    0
                } else {
                    marks.wanted.into()
                },
            );
            let ranks = &mut sight.ranks[block];
            let before = has_past.select(ranks.tier.load(simd), splat(simd, f32::MAX));
            let mut tier = schedule.choose(simd, scores.significance, scores.distance, before);
            if let Some(hints) = hints {
                let forced = hints.tier.load(simd);
                tier = forced.simd_ge(0.0).select(forced.min(last_tier), tier);
            }
            ranks
                .tier
                .store(mask32x8::from_bitmask(simd, exempt.into()).select(splat(simd, 0.0), tier));
            ranks
                .rung
                .store(has_past.select(ranks.rung.load(simd), splat(simd, 0.0)));
            ranks.significance.store(scores.significance);

            let put_off = page.put_off[block].load(Relaxed);
            page.put_off[block].store(0, Relaxed);
            marks.wanted = wanted;
            marks.owed = (marks.owed | put_off) & wanted;
            marks.posed &= wanted | marks.follower;
            marks.shared &= wanted;
            candidates += (wanted & !exempt).count_ones() as usize;
        }
        candidates
    }

    #[inline(always)]
    pub(super) fn exempt(&self, marks: &crate::stage::page::Marks) -> u8 {
        if self.preview { u8::MAX } else { marks.exempt }
    }

    /// Takes one of every so many `candidates`, each weighted for those that it stands for.
    #[inline(always)]
    fn take_probes<S: Simd>(
        &self,
        simd: S,
        page: &LentPage,
        sight: &mut Sight,
        canvases: &[Canvas],
        candidates: usize,
    ) {
        let share = (candidates * PROBES).div_ceil((self.last_in_view as usize).max(1));
        let quota = share.min(candidates).min(sight.probes.capacity() * LANES);
        let weight = candidates as f32 / quota as f32;
        // A fixed stride could fall in step with the rows of a formation.
        let position = |probe: usize| {
            (probe * candidates
                + (probe + page.index) * 40_503 % 65_536 * (candidates - quota) / 65_536)
                / quota
        };
        let can_share = page.kind.definition.0.shared.is_some();
        let plans = page.kind.schedule.plans();
        let (mut taken, mut passed, mut next) = (0, 0, position(0));
        for (block, (marks, ranks)) in sight.marks.iter().zip(&sight.ranks).enumerate() {
            let here = marks.wanted & !self.exempt(marks);
            let end = passed + here.count_ones() as usize;
            while next < end && taken < quota {
                let lane = lanes(here).nth(next - passed).unwrap_or(0);
                let has = |mask: u8| mask & 1 << lane != 0;
                let first = Address::new(page.index, block * LANES).0;
                let rank =
                    ladder::rank(simd, ranks.significance.load(simd), first).as_slice()[lane];
                let tier = ranks.tier.0[lane] as usize;
                let plan = &plans
                    [tier.saturating_sub((has(marks.fading) && !plans[tier].is_held()).into())];
                let may_share = can_share
                    && !has(marks.leader)
                    && ranks.significance.0[lane] <= self.last_floor;
                let is_plain =
                    !(has(marks.fading) || has(marks.layered) && plan.tier.detail.layers);
                let is_free = plan.is_held() || may_share && plan.tier.shared && is_plain;
                let cost = if is_free {
                    0.0
                } else {
                    canvases[block * LANES + lane].cost.average * weight
                };
                let full = if plan.tier.interpolated {
                    1.0
                } else {
                    plan.windows[0].share()
                };
                let rates = [
                    full,
                    plan.windows[1].share(),
                    plan.windows[2].share(),
                    f32::from(!may_share),
                ];
                if taken % LANES == 0 {
                    sight.probes.push(Probes::default());
                }
                sight.probes[taken / LANES].set(
                    taken % LANES,
                    rank,
                    ranks.rung.0[lane],
                    rates.map(|rate| rate * cost),
                );
                taken += 1;
                next = position(taken).max(next + 1);
            }
            passed = end;
        }
    }
}

#[inline(always)]
fn apply_hints<S: Simd>(simd: S, hints: &Hints, scores: &mut Scores<S>) {
    let given = hints.significance.load(simd);
    let is_given = given.simd_ge(0.0);
    scores.visible =
        scores.visible & !(is_given.to_bitmask() as u8) | given.simd_gt(0.0).to_bitmask() as u8;
    scores.significance = is_given.select(given, scores.significance) * hints.bias.load(simd);
    scores.distance = is_given.select(splat(simd, f32::MAX), scores.distance);
}
