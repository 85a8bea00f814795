//! Significance and tiers for a page, and the sample of it that the fit weighs.

use super::{Frame, LentPage, sharing};
use crate::budget::ladder::{self, Probes};
use crate::math::dispatch;
use crate::math::lanes::{LANES, prefetch, prefetch_whole, splat};
use crate::significance::{Scores, score};
use crate::stage::page::{Address, Canvas, Hints, Marks, Sight, blocks_with, slots};
use fearless_simd::{mask32x8, prelude::*};
use std::sync::atomic::Ordering::Relaxed;

/// About how many instances stand for all in the fit. Up to this many, it is exact.
const PROBES: usize = 512;

/// The columns are cold by the next frame, and too short for the hardware to get ahead in.
const BLOCKS_AHEAD: usize = 12;

/// A block that shares all of its poses, far from the floor, is ranked once in this many frames.
const RESTING_FRAMES: u64 = 4;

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
        let is_pages_turn = (self.number + page.index as u64).is_multiple_of(RESTING_FRAMES);
        let may_rest = page.kind.definition.0.shared.is_some()
            && !(is_pages_turn || self.camera_cut || self.preview);
        let any_rests = may_rest && find_resting(sight);
        let mut candidates = 0;
        for (stretch, marks) in sight.marks.iter_mut().enumerate() {
            if !any_rests {
                marks.resting = 0;
            }
            let own = marks.alive & !marks.follower;
            let (exempt, mut wanted, mut prominent) = (own & self.exempt(marks), marks.resting, 0);
            // Those with no past to keep to start from no tier and no demotion.
            let with_past = if self.camera_cut { 0 } else { marks.wanted };
            for (block, shift) in blocks_with(stretch, own & !marks.resting) {
                if !any_rests && let Some(places) = sight.places.get(block + BLOCKS_AHEAD) {
                    prefetch_whole(places);
                    prefetch_whole(sight.ranks.as_ptr().wrapping_add(block + BLOCKS_AHEAD));
                }
                let part = |mask: u64| mask >> shift & 0xff;
                let mut scores = score(
                    simd,
                    self.views,
                    &sight.places[block],
                    model.radius,
                    model.size,
                );
                let hints = (part(marks.hinted) != 0).then(|| &sight.hints[block]);
                if let Some(hints) = hints {
                    apply_hints(simd, hints, &mut scores);
                }
                let here = u64::from(scores.visible) & part(own & !marks.occluded) | part(exempt);
                if here == 0 {
                    continue;
                }
                wanted |= here << shift;
                prominent |= scores
                    .significance
                    .simd_gt(self.last_floor * sharing::FLOOR_SLACK)
                    .to_bitmask()
                    << shift;
                let (ranks, has_past) = (
                    &mut sight.ranks[block],
                    mask32x8::from_bitmask(simd, part(with_past)),
                );
                let before = has_past.select(ranks.tier.load(simd), splat(simd, f32::MAX));
                let mut tier = schedule.choose(simd, scores.significance, scores.distance, before);
                if let Some(hints) = hints {
                    let forced = hints.tier.load(simd);
                    tier = forced.simd_ge(0.0).select(forced.min(last_tier), tier);
                }
                if exempt != 0 {
                    tier =
                        mask32x8::from_bitmask(simd, part(exempt)).select(splat(simd, 0.0), tier);
                }
                ranks.tier.store(tier);
                ranks
                    .rung
                    .store(has_past.select(ranks.rung.load(simd), splat(simd, 0.0)));
                ranks.significance.store(scores.significance);
            }
            for slot in slots(stretch, marks.wanted & !wanted) {
                page.kind.release_pose(&mut canvases[slot]);
            }
            let put_off = page.put_off[stretch].load(Relaxed);
            page.put_off[stretch].store(0, Relaxed);
            (marks.wanted, marks.prominent) = (wanted, wanted & prominent);
            marks.owed = (marks.owed | put_off & !marks.unsharing) & wanted;
            marks.posed &= wanted | marks.follower;
            marks.shared = (marks.shared | put_off & marks.unsharing) & wanted;
            candidates += (wanted & !exempt).count_ones() as usize;
        }
        candidates
    }

    #[inline(always)]
    pub(super) fn exempt(&self, marks: &Marks) -> u64 {
        if self.preview { u64::MAX } else { marks.exempt }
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
        let quota = share
            .min(candidates)
            .min(sight.probes.capacity() * LANES)
            .min(PROBES);
        let weight = candidates as f32 / quota as f32;
        // A fixed stride could fall in step with the rows of a formation.
        let jitter = |probe: usize| ((probe + page.index) * 40_503 % 65_536) as f32 / 65_536.0;
        let position =
            |probe: usize| (probe as f32 * weight + jitter(probe) * (weight - 1.0)) as usize;
        let (mut chosen, mut taken, mut passed, mut next) = ([0_u16; PROBES], 0, 0, position(0));
        for (stretch, marks) in sight.marks.iter().enumerate() {
            let here = marks.wanted & !self.exempt(marks);
            let (mut ahead, end) = (slots(stretch, here), passed + here.count_ones() as usize);
            while next < end
                && taken < quota
                && let Some(slot) = ahead.nth(next - passed)
            {
                prefetch(&raw const canvases[slot].cost);
                (chosen[taken], taken, passed) = (slot as u16, taken + 1, next + 1);
                next = position(taken).max(passed);
            }
            passed = end;
        }

        let (can_share, plans) = (
            page.kind.definition.0.shared.is_some(),
            page.kind.schedule.plans(),
        );
        sight
            .probes
            .resize(taken.div_ceil(LANES), Probes::default());
        for (probe, slot) in chosen[..taken].iter().enumerate() {
            let at = Address::new(page.index, usize::from(*slot));
            let (marks, ranks, lane) = (
                &sight.marks[at.stretch()],
                &sight.ranks[at.block()],
                at.lane(),
            );
            let has = |mask: u64| mask & at.bit() != 0;
            let (significance, tier) = (ranks.significance.0[lane], ranks.tier.0[lane] as usize);
            let rank = ladder::rank(simd, splat(simd, significance), at.0).as_slice()[0];
            let plan =
                &plans[tier.saturating_sub((has(marks.fading) && !plans[tier].is_held()).into())];
            let may_share = can_share && !has(marks.leader) && significance <= self.last_floor;
            let is_plain = !(has(marks.fading) || has(marks.layered) && plan.tier.detail.layers);
            let is_free = plan.is_held() || may_share && plan.tier.shared && is_plain;
            let cost = if is_free {
                0.0
            } else {
                canvases[at.slot()].cost.average * weight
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
            sight.probes[probe / LANES].set(
                probe % LANES,
                rank,
                ranks.rung.0[lane],
                rates.map(|rate| rate * cost),
            );
            if can_share && significance > self.last_floor {
                sight.probes[probe / LANES].never_freeze(probe % LANES);
            }
        }
    }
}

/// Marks the blocks where a late rank can do no harm, since all share a pose already and the host
/// says nothing of any. If there is one, it asks for the memory of the others and returns true.
#[inline(always)]
fn find_resting(sight: &mut Sight) -> bool {
    let mut any = 0;
    for (stretch, (marks, standing)) in sight.marks.iter_mut().zip(&sight.standings).enumerate() {
        let special = marks.prominent | marks.exempt | marks.occluded | marks.hinted;
        let restless = marks.alive & !(marks.shared & marks.posed & standing.wanted & !special);
        marks.resting = blocks_with(stretch, restless).fold(marks.alive, |resting, (_, shift)| {
            resting & !(0xff << shift)
        });
        any |= marks.resting;
    }
    for (stretch, marks) in sight.marks.iter().enumerate().filter(|_| any != 0) {
        for (block, _) in blocks_with(stretch, marks.alive & !marks.resting) {
            prefetch_whole(&raw const sight.places[block]);
            prefetch_whole(&raw const sight.ranks[block]);
        }
    }
    any != 0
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
