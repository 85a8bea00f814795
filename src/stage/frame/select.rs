//! Turning the fit's plan into a page's tasks: who is due, and in which band.

use super::work::{Choice, list_runs};
use super::{Frame, LentPage, Tally};
use crate::budget::{Plan, ladder};
use crate::lod::stagger;
use crate::math::dispatch;
use crate::math::lanes::{LANES, splat};
use crate::stage::page::{
    Activity, Address, Canvas, Drawn, Logic, Marks, Picture, Ranks, Sight, lanes,
};
use animstage_jobs::Worker;

use fearless_simd::{mask32x8, prelude::*};

/// The slots of one block, by what their tiers say of them.
#[derive(Clone, Copy, Default)]
struct Treatment {
    on_beat: u8,
    held: u8,
    interpolated: u8,
    shared: u8,
    without_layers: u8,
}

/// What is the same for all blocks of a page.
struct Selector<'a, 'f> {
    frame: &'a Frame<'f>,
    page: &'a LentPage<'f>,
    plan: Plan,
    /// Negative if the kind does not share.
    floor: f32,
}

impl<'f> Frame<'f> {
    pub(super) fn select(&self, page: &LentPage<'f>, worker: &Worker<'f>, tally: &mut Tally) {
        let (sight, logic) = (&mut **page.sight.borrow_mut(), &**page.logic.borrow());
        let canvases = std::mem::take(&mut *page.canvases.borrow_mut());
        let decision = self.decision.borrow();
        let floor = if page.kind.definition.0.shared.is_some() {
            decision.floor.significance
        } else {
            -1.0
        };
        let selector = Selector {
            frame: self,
            page,
            plan: decision.fit.plan,
            floor,
        };
        let choices = worker.alloc_slice(sight.marks.len(), |_| Choice::default());
        dispatch!(self.backend, simd => {
            if selector.choose_all(simd, sight, logic, choices, tally) {
                selector.share(choices, logic, canvases);
                *page.runs.borrow_mut() = list_runs(choices, canvases, self.run_len, worker);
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
        for (block, (marks, choice)) in sight.marks.iter_mut().zip(choices).enumerate() {
            hidden += (marks.alive & !marks.follower & !marks.wanted).count_ones();
            marks.due = 0;
            if marks.wanted | marks.follower | marks.remembers == 0 {
                continue;
            }
            any |= marks.wanted | marks.follower;
            let activity = logic.activity[block];
            let forced = match marks.hinted {
                0 => 0,
                _ => sight.hints[block].tier.load(simd).simd_ge(0.0).to_bitmask() as u8,
            };
            (marks.fading, marks.layered) = (activity.fading, activity.layered);
            let wants_history = self.choose(
                simd,
                block,
                marks,
                &mut sight.ranks[block],
                activity,
                activity.fading & !forced,
                choice,
                tally,
            );
            let room = sight.history_changes.capacity() - sight.history_changes.len();
            let may_gain = if self.page.kind.histories.is_empty() {
                0
            } else {
                wants_history
            };
            let changes = lanes(marks.remembers & !wants_history | may_gain & !marks.remembers);
            for lane in changes.take(room) {
                sight.history_changes.push((block * LANES + lane) as u16);
            }
        }
        tally.report.tiers[self.page.kind.schedule.plans().len()] += hidden;
        tally.report.frozen += hidden;
        any != 0
    }

    /// Decides for one block, whose `lifted` slots go up a tier. Returns those that need a history.
    #[inline(always)]
    #[allow(clippy::too_many_arguments)]
    fn choose<S: Simd>(
        &self,
        simd: S,
        block: usize,
        marks: &mut Marks,
        ranks: &mut Ranks,
        activity: Activity,
        lifted: u8,
        choice: &mut Choice,
        tally: &mut Tally,
    ) -> u8 {
        let (wanted, first_slot) = (marks.wanted, Address::new(self.page.index, block * LANES).0);
        let exempt = wanted & self.frame.exempt(marks);
        let significance = ranks.significance.load(simd);
        let rank = ladder::rank(simd, significance, first_slot);
        let rung = ladder::rung(simd, rank, ranks.rung.load(simd), self.plan.cut);
        let at_least = crate::math::lanes::unrolled!(step in [0, 1, 2] => rung.simd_gt(step as f32).to_bitmask() as u8 & wanted & !exempt);
        let points = stagger(simd, first_slot);

        let (tier, mut rising, mut treatment) = (ranks.tier.load(simd), 0, Treatment::default());
        for (row, plan) in self.page.kind.schedule.plans().iter().enumerate().rev() {
            let own = tier.simd_eq(row as f32).to_bitmask() as u8 & wanted;
            let leaving = if row > 0 && !plan.is_held() {
                own & lifted
            } else {
                0
            };
            let members = own & !leaving | std::mem::replace(&mut rising, leaving);
            if members == 0 {
                continue;
            }
            tally.report.tiers[row] += members.count_ones();
            let members = members & !exempt;
            let only_if = |condition: bool| if condition { members } else { 0 };
            treatment.on_beat |= members & !at_least[0] & plan.windows[0].holds(points);
            if members & at_least[0] != 0 {
                let (half, quarter) = (at_least[0] & !at_least[1], at_least[1] & !at_least[2]);
                treatment.on_beat |= members
                    & (half & plan.windows[1].holds(points)
                        | quarter & plan.windows[2].holds(points));
            }
            treatment.held |= only_if(plan.is_held());
            treatment.interpolated |= only_if(plan.tier.interpolated && !plan.is_held());
            treatment.shared |= only_if(plan.tier.shared);
            treatment.without_layers |= only_if(!plan.tier.detail.layers);
            choice.reduced |= only_if(plan.tier.reduced_joints);
            for (bit, bits) in choice.tier_bits.iter_mut().enumerate() {
                *bits |= only_if(row >> bit & 1 == 1);
            }
        }
        choice
            .tier_bits
            .iter_mut()
            .for_each(|bits| *bits |= exempt | marks.follower);
        // A held pose costs nothing to keep, so the budget has nothing to take from it.
        let (demoted, frozen) = (at_least[0] & !treatment.held, at_least[2] & !treatment.held);
        ranks
            .rung
            .store(mask32x8::from_bitmask(simd, demoted.into()).select(rung, splat(simd, 0.0)));

        let may_share = significance.simd_le(self.floor).to_bitmask() as u8
            & wanted
            & !(exempt | marks.leader | treatment.held);
        let is_plain = !(activity.fading | activity.layered & !treatment.without_layers);
        let shared = may_share & (treatment.shared & is_plain | frozen);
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
        let required = private & (exempt | choice.first);
        let overdue = private
            & !required
            & (marks.owed | marks.shared | frozen & self.plan.turns.holds(points));
        let ranked = private & !required & !overdue & due;
        let lesser = rank.simd_lt(self.plan.split).to_bitmask() as u8;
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
        for (block, choice) in choices.iter().enumerate() {
            for lane in lanes(choice.to_share) {
                let slot = block * LANES + lane;
                let detail = kind.schedule.plans()[usize::from(choice.tier(lane))]
                    .tier
                    .detail;
                let place = library.find(
                    definition,
                    &logic.record(&definition.graph, slot),
                    now,
                    detail,
                );
                kind.release_pose(&mut canvases[slot]);
                let continues = choice.first & 1 << lane == 0;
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
