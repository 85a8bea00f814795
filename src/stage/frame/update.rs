//! The calling thread's part of a frame: lending the columns, running the graph, and learning.

use super::{Decision, Desk, Frame, LentPage, Tally};
use crate::budget::{Budget, Spending};
use crate::error::{Result, require};
use crate::lod::Moment;
use crate::significance::View;
use crate::stage::clock::{Meter, nanoseconds};
use crate::stage::page::{STRETCH, set_bits};
use crate::stage::{Driver, FrameReport, Overrun, Stage};
use crate::time;
use animstage_jobs::RunReport;
use animstage_profiling::plot;
use atomic_refcell::AtomicRefCell;
use crossbeam_utils::CachePadded;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

const LONGEST_STEP_SECONDS: f64 = 60.0;

/// Nanoseconds of work for each thread in a frame. A helper takes some 50 µs to wake, and under a
/// CPU budget its waking, waiting and cold caches come out of the poses.
const WORK_PER_THREAD: f32 = 75_000.0;
const POSING_PER_THREAD_UNDER_BUDGET: f32 = 1_500_000.0;

impl Stage {
    /// Runs one frame: moves every instance on by `step` seconds, from 0 to 60, and poses those
    /// that matter and fit the budget.
    pub fn update(&mut self, step: f64) -> Result<FrameReport> {
        self.update_driven(Instant::now(), step, None)
    }

    /// As [`Self::update`], counting the calling thread's time since `start` as the frame's.
    pub(crate) fn update_driven(
        &mut self,
        start: Instant,
        step: f64,
        driver: Option<&dyn Driver>,
    ) -> Result<FrameReport> {
        require(
            (0.0..=LONGEST_STEP_SECONDS).contains(&step),
            "the time step is not between 0 and 60 s",
        )?;
        let clock = self.clock.clone();
        let mut meter = Meter::new(start, clock.as_deref(), self.budget);
        self.begin_frame(step);
        let (run, tally) = self.run_jobs(&mut meter, driver);
        self.lend_histories();
        if let Some(publisher) = &mut self.publisher {
            publisher.publish(&self.kinds, &self.pages, self.timeline, self.frame);
        }
        let wall = meter.elapsed();
        let helpers_time = if clock.is_some() {
            Duration::ZERO
        } else {
            run.cpu.saturating_sub(run.wall)
        };
        self.end_frame(&run, &tally, wall, wall + helpers_time);
        Ok(self.report)
    }

    fn begin_frame(&mut self, step: f64) {
        self.timeline.advance(step);
        self.frame += 1;
        let moment = Moment {
            frame: self.frame,
            step_seconds: time::seconds(self.timeline.step()),
            camera_height: self.views.first().map_or(0.0, View::height),
            in_view: self.report.visible,
        };
        self.kinds
            .iter_mut()
            .for_each(|kind| kind.schedule.begin_frame(moment));
        if self.camera_cut {
            self.fit.forget();
        }
    }

    /// How many threads the frame is large enough for.
    fn threads(&self) -> usize {
        let work = self.costs.frame_cpu + self.fresh_cost;
        let wanted = match self.budget {
            _ if self.naive => work / f32::MIN_POSITIVE,
            Budget::Cpu(limit) if !self.preview && work > nanoseconds(limit) as f32 / 2.0 => {
                (work - self.costs.bookkeeping) / POSING_PER_THREAD_UNDER_BUDGET
            }
            _ => work / WORK_PER_THREAD,
        };
        (wanted as usize).clamp(
            1,
            self.scheduler
                .workers()
                .min(self.executor.threads().saturating_add(1)),
        )
    }

    fn run_jobs(&mut self, meter: &mut Meter, driver: Option<&dyn Driver>) -> (RunReport, Tally) {
        let threads = self.threads();
        let loans = self
            .memory
            .loans
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        loans.reset();
        let pages =
            loans.alloc_slice_fill_iter(self.pages.iter_mut().enumerate().map(|(index, page)| {
                LentPage {
                    index,
                    kind: &self.kinds[page.kind],
                    sight: AtomicRefCell::new(&mut page.sight),
                    logic: AtomicRefCell::new(&mut page.logic),
                    canvases: AtomicRefCell::new(&mut page.canvases),
                    put_off: &page.put_off,
                    fired: AtomicRefCell::default(),
                    runs: AtomicRefCell::default(),
                }
            }));
        let desks = loans.alloc_slice_fill_iter(self.memory.events.iter_mut().map(|events| {
            events.clear();
            CachePadded::new(AtomicRefCell::new(Desk {
                events,
                scratch: None,
                tally: Tally::default(),
            }))
        }));
        meter.start_jobs();
        let frame = Frame {
            backend: self.backend,
            timeline: self.timeline,
            number: self.frame,
            views: &self.views,
            camera_cut: std::mem::take(&mut self.camera_cut),
            preview: self.preview,
            budget: self.budget,
            costs: self.costs,
            meter: *meter,
            threads,
            run_len: super::work::run_len(self.naive),
            last_in_view: self.report.visible,
            last_floor: self.memory.floor.significance,
            scratch_size: self.memory.scratch_size,
            driver,
            kinds: &self.kinds,
            pages,
            mailboxes: &self.mailboxes,
            desks,
            decision: AtomicRefCell::new(Decision {
                fit: &mut self.fit,
                probes: &mut self.memory.probes,
                floor: &mut self.memory.floor,
            }),
            bands: AtomicRefCell::default(),
            overdue_spent: 0.into(),
            total: AtomicRefCell::default(),
            events: AtomicRefCell::new(&mut self.events),
        };
        let run = self.scheduler.run(&*self.executor, threads - 1, &frame);
        (run, *frame.total.borrow())
    }

    /// Gives and takes the memory for interpolation, in slot order, so that who gets it when it
    /// runs short does not depend on the workers.
    fn lend_histories(&mut self) {
        for page in &mut self.pages {
            let spare = &mut self.kinds[page.kind].histories;
            for slot in page.sight.history_changes.drain(..).map(usize::from) {
                let history = &mut page.canvases[slot].history;
                match history.take() {
                    Some(returned) => spare.push(returned),
                    None => *history = spare.pop(),
                }
                if let Some(history) = history {
                    history.times = [0; 2];
                }
                let marks = &mut page.sight.marks[slot / STRETCH];
                set_bits(
                    &mut marks.remembers,
                    1 << (slot % STRETCH),
                    history.is_some(),
                );
            }
        }
    }

    fn end_frame(&mut self, run: &RunReport, tally: &Tally, wall: Duration, cpu: Duration) {
        let limit = self
            .budget
            .limit()
            .map_or(f32::INFINITY, |limit| nanoseconds(limit) as f32);
        let [cpu_ns, wall_ns] = [cpu, wall].map(|time| nanoseconds(time) as f32);
        let spent = if matches!(self.budget, Budget::Wall(_)) {
            wall_ns
        } else {
            cpu_ns
        };
        let share_of = |part: f32| part / cpu_ns * spent;
        let required_alone = spent - share_of(tally.spending.optional) > limit
            && spent - share_of(tally.spending.posing) <= limit;
        let is_required =
            tally.required > 0.0 && (required_alone || share_of(tally.required) > limit);
        let expected = self.costs.bookkeeping
            + (tally.required_expected + tally.spending.optional_expected) * self.costs.pace;
        self.report = FrameReport {
            frame: self.frame,
            registered: self.registered,
            grew: tally.report.grew | std::mem::take(&mut self.grew),
            predicted: Duration::from_nanos(expected as u64),
            cpu,
            wall,
            overrun: (spent > limit).then_some(if is_required {
                Overrun::Required
            } else {
                Overrun::Other
            }),
            helpers: run.helpers as u32,
            steals: run.steals as u32,
            wake_latency: run.wake_latency,
            arena_bytes: run.arena_bytes,
            ..tally.report
        };
        let tail = tally
            .last_check
            .map(|checked| (spent - checked - share_of(tally.spending.attached)).max(0.0));
        self.costs.learn(
            &Spending {
                cpu: cpu_ns,
                wall: wall_ns,
                tail,
                ..tally.spending
            },
            limit.min(cpu_ns * 4.0),
        );
        self.fresh_cost = 0.0;
        self.plot();
    }

    fn plot(&self) {
        let (report, milliseconds) = (&self.report, |time: Duration| time.as_secs_f64() * 1e3);
        plot!("budget ms", self.budget.limit().map_or(0.0, milliseconds));
        plot!("measured cpu ms", milliseconds(report.cpu));
        plot!("measured wall ms", milliseconds(report.wall));
        plot!("predicted ms", milliseconds(report.predicted));
        plot!("tier 0", f64::from(report.tiers[0]));
        plot!("tier 1", f64::from(report.tiers[1]));
        plot!("tier 2", f64::from(report.tiers[2]));
        plot!(
            "tier 3 and on",
            f64::from(report.tiers[3..].iter().sum::<u32>())
        );
        plot!("evaluated", f64::from(report.evaluated));
        plot!("demoted", f64::from(report.demoted));
        plot!("steals", f64::from(report.steals));
        plot!("arena bytes", report.arena_bytes as f64);
    }
}
