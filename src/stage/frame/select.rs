//! Turning the fit's plan into a page's tasks: who is due, and in which band.

use super::work::{Choice, list_runs};
use super::{Decision, Frame, LentPage, Tally};
use crate::budget::{Plan, ladder};
use crate::math::dispatch;
use crate::math::lanes::{LANES, prefetch, splat};
use crate::stage::page::{
    Activity, Address, Canvas, Drawn, Logic, Marks, Picture, Ranks, STRETCH, Sight, Standing,
    blocks_with, slots,
};
use animstage_jobs::{Chunk, Worker};
use fearless_simd::{mask32x8, prelude::*, u32x8};

/// The slots of one stretch, by what their tiers say of them.
#[derive(Clone, Copy, Default)]
struct Treatment {
    on_beat: u64,
    has_turn: u64,
    held: u64,
    interpolated: u64,
    shared: u64,
    without_layers: u64,
}

/// What is the same for all stretches of a page.
struct Selector<'a, 'f> {
    frame: &'a Frame<'f>,
    page: &'a LentPage<'f>,
    plan: Plan,
    shares: bool,
    /// Negative if the kind does not share.
    floor: f32,
    first_tied: u32,
}

impl<'f> Frame<'f> {
    pub(super) fn select(&self, pages: &mut Chunk, worker: &Worker<'f>, tally: &mut Tally) {
        let decision = self.decision.borrow();
        pages.for_each(|page| self.select_page(&self.pages[page], &decision, worker, tally));
    }

    fn select_page(
        &self,
        page: &LentPage<'f>,
        decision: &Decision,
        worker: &Worker<'f>,
        tally: &mut Tally,
    ) {
        let (sight, logic) = (&mut **page.sight.borrow_mut(), &**page.logic.borrow_mut());
        let canvases = std::mem::take(&mut *page.canvases.borrow_mut());
        let shares = page.kind.definition.0.shared.is_some();
        let floor = if shares {
            decision.floor.significance
        } else {
            -1.0
        };
        let selector = Selector {
            frame: self,
            page,
            plan: decision.fit.plan,
            shares,
            floor,
            first_tied: decision.floor.first_tied,
        };
        let choices = worker.alloc_slice(sight.marks.len(), |_| Choice::default());
        dispatch!(self.backend, simd => {
            if selector.choose_all(simd, sight, logic, choices, tally) {
                selector.share(choices, logic, canvases);
                *page.runs.borrow_mut() = list_runs(choices, canvases, logic, self.run_len, worker);
            }
        });
    }
}

impl Selector<'_, '_> {
    /// Returns whether any instance is wanted or attached.
    #[inline(always)]
    fn choose_all<S: Simd>(
        &self,
        simd: S,
        sight: &mut Sight,
        logic: &Logic,
        choices: &mut [Choice],
        tally: &mut Tally,
    ) -> bool {
        let (mut hidden, mut any) = (0, 0);
        for (stretch, (marks, choice)) in sight.marks.iter_mut().zip(choices).enumerate() {
            hidden += (marks.alive & !marks.follower & !marks.wanted).count_ones();
            marks.due = 0;
            if marks.wanted | marks.follower | marks.remembers == 0 {
                continue;
            }
            any |= marks.wanted | marks.follower;
            let activity = logic.activity[stretch];
            let standing = &mut sight.standings[stretch];
            *standing = self.weigh(simd, stretch, marks, standing, &mut sight.ranks);
            let mut lifted = activity.fading;
            for slot in slots(stretch, lifted & marks.hinted) {
                lifted &= !(u64::from(sight.hints[slot / LANES].tier.0[slot % LANES] >= 0.0)
                    << (slot % STRETCH));
            }
            let treatment = self.treat(simd, standing, lifted, choice, tally);
            let wants_history = self.choose(marks, activity, standing, treatment, choice, tally);

            let room = sight.history_changes.capacity() - sight.history_changes.len();
            let may_gain = if self.page.kind.histories.is_empty() {
                0
            } else {
                wants_history
            };
            let changes = slots(
                stretch,
                marks.remembers & !wants_history | may_gain & !marks.remembers,
            );
            sight
                .history_changes
                .extend(changes.take(room).map(|slot| slot as u16));
        }
        tally.report.tiers[self.page.kind.schedule.plans().len()] += hidden;
        tally.report.frozen += hidden;
        any != 0
    }

    /// Puts a stretch on the ladder, and turns its numbers into flags. Resting blocks keep theirs.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        stretch: usize,
        marks: &Marks,
        before: &Standing,
        ranks: &mut [Ranks],
    ) -> Standing {
        let plans = self.page.kind.schedule.plans();
        let first = Address::new(self.page.index, stretch * STRETCH).0;
        let exempt = marks.wanted & self.frame.exempt(marks);
        let mut standing = Standing {
            first,
            wanted: marks.wanted,
            exempt,
            tiers: before.tiers.map(|members| members & marks.resting),
            below: before.below.map(|below| below & marks.resting),
            lesser: before.lesser & marks.resting,
            under_floor: before.under_floor & marks.resting,
        };
        for (block, shift) in blocks_with(stretch, marks.wanted & !marks.resting) {
            let ranks = &mut ranks[block];
            let (significance, tier) = (ranks.significance.load(simd), ranks.tier.load(simd));
            let rank = ladder::rank(simd, significance, first + shift as u32);
            let mut rung = ladder::rung(simd, rank, ranks.rung.load(simd), self.plan.cut);
            for (row, (members, plan)) in standing.tiers.iter_mut().zip(plans).enumerate() {
                let is_member = tier.simd_eq(row as f32);
                *members |= is_member.to_bitmask() << shift;
                if plan.is_held() {
                    // A held pose costs nothing to keep, so the budget has nothing to take from it.
                    rung = is_member.select(splat(simd, 0.0), rung);
                }
            }
            let addresses =
                u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + (first + shift as u32);
            let loses_tie = significance.simd_eq(self.floor) & addresses.simd_ge(self.first_tied);
            let under_floor = significance.simd_lt(self.floor) | loses_tie;
            if self.shares {
                // Freezing is for those that have a shared pose to fall back on.
                rung = under_floor.select(rung, rung.min(ladder::FROZEN - 1.0));
            }
            if exempt != 0 {
                rung = mask32x8::from_bitmask(simd, exempt >> shift & 0xff)
                    .select(splat(simd, 0.0), rung);
            }
            ranks.rung.store(rung);
            for (step, below) in [0.0, 1.0, 2.0].into_iter().zip(&mut standing.below) {
                *below |= rung.simd_gt(step).to_bitmask() << shift & marks.wanted;
            }
            standing.lesser |= rank.simd_lt(self.plan.split).to_bitmask() << shift;
            standing.under_floor |= under_floor.to_bitmask() << shift;
        }
        standing
    }

    /// Looks a stretch up in the tier table, with its `lifted` slots one row higher.
    #[inline(always)]
    fn treat<S: Simd>(
        &self,
        simd: S,
        standing: &Standing,
        lifted: u64,
        choice: &mut Choice,
        tally: &mut Tally,
    ) -> Treatment {
        let [demoted, below_half, frozen] = standing.below;
        let (mut rising, mut treatment) = (0, Treatment::default());
        for (row, plan) in self.page.kind.schedule.plans().iter().enumerate().rev() {
            let own = standing.tiers[row] & standing.wanted;
            let leaving = if row > 0 && !plan.is_held() {
                own & lifted
            } else {
                0
            };
            let members = own & !leaving | std::mem::replace(&mut rising, leaving);
            tally.report.tiers[row] += members.count_ones();
            let members = members & !standing.exempt;
            let rungs = [!demoted, demoted & !below_half, below_half & !frozen];
            for (window, rung) in plan.windows.iter().zip(rungs) {
                treatment.on_beat |= window.due(simd, standing.first, members & rung);
            }
            let only_if = |condition: bool| if condition { members } else { 0 };
            treatment.held |= only_if(plan.is_held());
            treatment.interpolated |= only_if(plan.tier.interpolated && !plan.is_held());
            treatment.shared |= only_if(plan.tier.shared);
            treatment.without_layers |= only_if(!plan.tier.detail.layers);
            choice.reduced |= only_if(plan.tier.reduced_joints);
            for (bit, bits) in choice.tier_bits.iter_mut().enumerate() {
                *bits |= only_if(row >> bit & 1 == 1);
            }
        }
        treatment.has_turn = self.plan.turns.due(simd, standing.first, frozen);
        treatment
    }

    /// Decides who shares, and who is posed in which band. Returns those that need a history.
    #[inline(always)]
    fn choose(
        &self,
        marks: &mut Marks,
        activity: Activity,
        standing: &Standing,
        treatment: Treatment,
        choice: &mut Choice,
        tally: &mut Tally,
    ) -> u64 {
        let Standing {
            wanted,
            exempt,
            lesser,
            below: [demoted, _, frozen],
            ..
        } = *standing;
        choice
            .tier_bits
            .iter_mut()
            .for_each(|bits| *bits |= exempt | marks.follower);
        let may_share = standing.under_floor & wanted & !(exempt | marks.leader | treatment.held);
        let is_plain = !(activity.fading | activity.layered & !treatment.without_layers);
        // One that has shown the end of its fade would pop if it went back to the middle.
        let mut skips_fade = marks.shared & marks.fading & activity.fading;
        if self.frame.budget.limit().is_none() {
            skips_fade = 0;
        }
        let shared = may_share & (treatment.shared & is_plain | frozen | skips_fade);
        choice.to_share = shared & (!(marks.shared & marks.posed) | activity.altered);
        choice.first = (wanted | marks.follower) & !marks.posed;

        let private = wanted & !shared;
        let stale = marks.stale | activity.restated;
        let smooth = treatment.interpolated & !demoted & private;
        let paused = if self.frame.timeline.step() == 0 {
            stale
        } else {
            0
        };
        let replaced = treatment.held & (stale | !marks.settled) | marks.settled & !treatment.held;
        let due = treatment.on_beat | smooth | replaced | paused;
        // With a shared pose to go on with, these wait for all that have none.
        let in_no_hurry = marks.shared & may_share;
        let required = private & (exempt | choice.first);
        let is_late = marks.owed | marks.shared | treatment.has_turn;
        let overdue = private & !(required | in_no_hurry) & is_late;
        let ranked = private & !required & !overdue & (due | in_no_hurry);
        let lesser = lesser | in_no_hurry;

        choice.bands = [
            required,
            overdue,
            ranked & !lesser,
            ranked & lesser,
            marks.follower,
        ];
        choice.interpolated = smooth
            & activity.complex
            & marks.remembers
            & !(stale | choice.first | marks.owed | marks.shared);
        choice.on_beat = treatment.on_beat;

        marks.due = required | overdue | ranked;
        marks.posed = wanted | marks.follower;
        (marks.fading, marks.layered) = (activity.fading, activity.layered);
        marks.unsharing = marks.shared & private;
        (marks.owed, marks.shared) = (0, shared);
        marks.stale = stale & !marks.due;
        marks.settled = marks.settled & !marks.due | treatment.held & marks.due;
        let report = &mut tally.report;
        report.visible += wanted.count_ones();
        report.shared += shared.count_ones();
        report.demoted += (demoted & !(shared & treatment.shared & is_plain)).count_ones();
        report.frozen += (frozen & private).count_ones();
        smooth & activity.complex
    }

    /// Points instances at their shared poses.
    #[inline(always)]
    fn share(&self, choices: &[Choice], logic: &Logic, canvases: &mut [Canvas]) {
        let (kind, now) = (self.page.kind, self.frame.timeline.now);
        let (definition, Some(library)) = (&kind.definition.0, &kind.definition.0.shared) else {
            return;
        };
        for slot in choices
            .iter()
            .enumerate()
            .flat_map(|(stretch, choice)| slots(stretch, choice.to_share))
        {
            prefetch(&raw const canvases[slot]);
            logic.prefetch(slot);
        }
        for (stretch, choice) in choices.iter().enumerate() {
            for slot in slots(stretch, choice.to_share) {
                let detail = kind.schedule.plans()[usize::from(choice.tier(slot))]
                    .tier
                    .detail;
                let place = library.find(
                    definition,
                    &logic.record(&definition.graph, slot),
                    now,
                    detail,
                );
                kind.release_pose(&mut canvases[slot]);
                let continues = choice.first & 1 << (slot % STRETCH) == 0;
                canvases[slot].picture = Picture {
                    drawn: Drawn::Shared(place),
                    time: now,
                    frame: self.frame.number as u32,
                    continues,
                };
            }
        }
    }
}
