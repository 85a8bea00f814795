//! Posing: batches of eight, with a look at the clock between them.

use super::work::{Band, Entry, Task, first_buffers};
use super::{Desk, Frame, LentPage, Tally};
use crate::budget::{CostModel, Plan};
use crate::graph::{Detail, Record};
use crate::math::lanes::{LANES, Row, prefetch};
use crate::math::{Mat3x4, dispatch};
use crate::pose::{Op, OpList, Palette, Posed, as_palette, interpolate};
use crate::stage::clock::Reading;
use crate::stage::kind::KindData;
use crate::stage::page::{Address, Buffer, Drawn, History, Logic, Picture};
use crate::stage::rig::Kernels;
use crate::stage::{Driver, Instance};
use crate::time::Ticks;
use animstage_jobs::{Chunk, Worker};

use std::sync::atomic::Ordering::Relaxed;

/// A batch that takes this many times what was expected was preempted, and teaches the pace no more.
const PREEMPTED: f32 = 3.0;

/// Frames differ in length, so a history serves a little past its end.
const LONGEST_EXTRAPOLATION: f32 = 1.5;

/// A batch whose poses take more operations than this each has some of them listed late.
const USUAL_OPS: usize = 4;

/// The scratch that the largest kind needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScratchSize {
    pub(super) rows: usize,
    pub(super) ops: usize,
}

impl ScratchSize {
    pub(super) fn of(kinds: &[KindData]) -> Self {
        kinds
            .iter()
            .map(|kind| &kind.definition.0)
            .fold(Self::default(), |size, definition| Self {
                rows: size
                    .rows
                    .max(LANES * definition.rig.pose_rows + definition.rig.spare_rows()),
                ops: size
                    .ops
                    .max(2 * definition.graph.most_ops() + USUAL_OPS * LANES),
            })
    }

    pub(super) fn bytes(self) -> usize {
        self.rows * size_of::<Row>() + self.ops * size_of::<Op>()
    }
}

pub(super) struct Scratch<'f> {
    rows: &'f mut [Row],
    ops: &'f mut [Op],
    /// The buffers of the batch after this one.
    upcoming: [usize; LANES],
}

impl LentPage<'_> {
    /// What a task of this `tier` evaluates: past the table's rows, everything.
    #[inline]
    fn detail(&self, tier: u8) -> Detail {
        let plan = self.kind.schedule.plans().get(usize::from(tier));
        plan.map_or(Detail::FULL, |plan| plan.tier.detail)
    }
}

impl<'f> Frame<'f> {
    pub(super) fn pose(
        &self,
        band: Band,
        chunk: &mut Chunk,
        worker: &Worker<'f>,
        desk: &mut Desk<'f>,
    ) {
        let scratch = desk.scratch.get_or_insert_with(|| Scratch {
            rows: worker.alloc_slice(self.scratch_size.rows, |_| Row::default()),
            ops: worker.alloc_slice(self.scratch_size.ops, |_| Op::FILLER),
            upcoming: [0; LANES],
        });
        let (entries, tally) = (self.bands.borrow()[band as usize], &mut desk.tally);
        let plan = self.decision.borrow().fit.plan;
        let mut reading = self.meter.read(worker);
        for item in chunk {
            let Entry { page, run, .. } = entries[item];
            let logic: &Logic = &page.logic.borrow();
            let mut tasks = std::mem::take(&mut *run.tasks.borrow_mut());
            if band == Band::Attached {
                tasks = self.keep_pace_with_parents(page, tasks);
            }
            if band == Band::Overdue && item == 0 {
                // Where only a few poses fit a frame, the same few must not always be first.
                tasks.sort_unstable_by_key(|task| {
                    task.as_ref().map(|task| task.canvas.picture.time)
                });
            }
            tasks
                .iter()
                .flatten()
                .for_each(|task| logic.prefetch(task.slot.into()));
            if let Some(driver) = self.driver_of(page) {
                for task in tasks.iter().flatten() {
                    driver.prefetch(Address::new(page.index, task.slot.into()).0 as usize);
                }
            }
            while !tasks.is_empty() {
                let (count, expected) = self.affordable(band, &plan, tasks, reading);
                if count == 0 {
                    // The next may be cheaper.
                    let first;
                    (first, tasks) = std::mem::take(&mut tasks).split_at_mut(1);
                    first
                        .iter_mut()
                        .flatten()
                        .for_each(|task| self.put_off(page, logic, task, &plan, tally));
                    continue;
                }
                let (batch, rest) = std::mem::take(&mut tasks).split_at_mut(count);
                tasks = rest;
                scratch.upcoming = match entries.get(item + 1) {
                    Some(next) if tasks.is_empty() => next.run.first_buffers,
                    _ => first_buffers(if tasks.is_empty() { batch } else { tasks }),
                };
                let units = self.pose_batch(page, logic, run.reduced, batch, scratch, tally);
                let before = std::mem::replace(&mut reading, self.meter.read(worker));
                let measured = (reading.elapsed - before.elapsed) as f32;
                let all_units: f32 = units.iter().sum();
                for (task, units) in batch.iter_mut().flatten().zip(units) {
                    task.canvas.cost.record(units * (measured / all_units));
                }
                tally.spending.units += all_units * page.kind.definition.0.rig.palette as f32;
                self.charge(band, measured, expected, tally);
            }
        }
        if band.is_optional() {
            tally.last_check = Some(reading.spent);
        }
    }

    #[inline]
    fn driver_of(&self, page: &LentPage) -> Option<&'f dyn Driver> {
        self.driver
            .filter(|_| !page.kind.definition.0.graph.constraints.is_empty())
    }

    /// How many of `tasks` make the next batch, and what their averages come to.
    fn affordable(
        &self,
        band: Band,
        plan: &Plan,
        tasks: &[Option<Task>],
        reading: Reading,
    ) -> (usize, f32) {
        let mut room = f32::INFINITY;
        if band.is_optional() {
            // Every other worker may be starting a batch as well.
            room = (plan.stop_at - reading.spent) / self.threads as f32;
        }
        if band == Band::Overdue {
            room = room.min(plan.overdue_limit - self.overdue_spent.load(Relaxed) as f32);
        }
        // The band's first pose may take all that is left, or a long one would be overdue for ever.
        let opens_band = band == Band::Overdue && self.overdue_spent.load(Relaxed) == 0;
        let first_room = if opens_band {
            plan.stop_at - reading.spent
        } else {
            room
        };
        let (mut count, mut expected) = (0, 0.0);
        for task in tasks.iter().take(LANES).flatten() {
            if (expected + task.canvas.cost.average) * self.costs.pace
                > if count == 0 { first_room } else { room }
            {
                break;
            }
            (count, expected) = (count + 1, expected + task.canvas.cost.average);
        }
        (count, expected)
    }

    fn put_off(
        &self,
        page: &LentPage,
        logic: &Logic,
        task: &mut Task,
        plan: &Plan,
        tally: &mut Tally,
    ) {
        let (address, canvas) = (
            Address::new(page.index, task.slot.into()),
            &mut *task.canvas,
        );
        page.put_off[address.stretch()].fetch_or(address.bit(), Relaxed);
        tally.report.put_off += 1;
        if plan.longest_pose > 0.0 && canvas.cost.average * self.costs.pace > plan.longest_pose {
            canvas.cost.doubt();
        } else {
            tally.spending.put_off += canvas.cost.average;
        }
        tally.report.shared += u32::from(matches!(canvas.picture.drawn, Drawn::Shared(_)));
        // One that was to leave its shared pose goes on sharing, so that pose must keep up with it.
        let definition = &page.kind.definition.0;
        if let (Drawn::Shared(place), Some(library)) =
            (&mut canvas.picture.drawn, &definition.shared)
            && logic.activity[address.stretch()].altered & address.bit() != 0
        {
            let detail = page.detail(task.tier);
            let record = logic.record(&definition.graph, address.slot());
            *place = library.find(definition, &record, self.timeline.now, detail);
            (canvas.picture.time, canvas.picture.frame) = (self.timeline.now, self.number as u32);
        }
    }

    fn charge(&self, band: Band, measured: f32, expected: f32, tally: &mut Tally) {
        tally.spending.posing += measured;
        if band.is_optional() {
            tally.spending.optional += measured;
            tally.spending.optional_calm += measured.min(expected * self.costs.pace * PREEMPTED);
            tally.spending.optional_expected += expected;
        } else {
            tally.required += measured;
            tally.required_expected += expected;
        }
        if band == Band::Attached {
            tally.spending.attached += measured;
        }
        if band == Band::Overdue {
            self.overdue_spent.fetch_add(measured as u64, Relaxed);
        }
    }

    /// Keeps the tasks whose topmost parent was posed, and frees the poses of those it is hiding.
    fn keep_pace_with_parents<'a>(
        &self,
        page: &LentPage,
        tasks: &'a mut [Option<Task<'f>>],
    ) -> &'a mut [Option<Task<'f>>] {
        let mut kept = 0;
        for at in 0..tasks.len() {
            let Some(task) = &mut tasks[at] else { continue };
            let own = Address::new(page.index, task.slot.into());
            let above = std::iter::successors(Some(own), |at| {
                self.pages[at.page()].sight.borrow().parent(*at)
            });
            let top = above.last().unwrap_or(own);
            let leader = &self.pages[top.page()];
            let marks = leader.sight.borrow().marks[top.stretch()];
            let was_posed =
                marks.due & !leader.put_off[top.stretch()].load(Relaxed) & top.bit() != 0;
            task.first |= matches!(task.canvas.picture.drawn, Drawn::Nothing);
            if marks.wanted & top.bit() == 0 {
                page.kind.release_pose(task.canvas);
            } else if was_posed || task.first {
                tasks.swap(kept, at);
                kept += 1;
            }
        }
        &mut tasks[..kept]
    }

    /// Poses up to eight instances, and returns the work per joint that each took.
    fn pose_batch(
        &self,
        page: &LentPage,
        logic: &Logic,
        reduced: bool,
        batch: &mut [Option<Task>],
        scratch: &mut Scratch,
        tally: &mut Tally,
    ) -> [f32; LANES] {
        let (definition, plans) = (&page.kind.definition.0, page.kind.schedule.plans());
        let kernels = Kernels {
            backend: self.backend,
            graph: &definition.graph,
            rig: &definition.rig,
            reduced,
        };
        let (poses, spare) = scratch.rows.split_at_mut(LANES * definition.rig.pose_rows);
        // A buffer's reference count lies just before it.
        for buffer in first_buffers(batch).into_iter().take(batch.len()) {
            prefetch(std::ptr::without_provenance::<u8>(buffer - 1));
        }
        let (ops, early_ops) = scratch.ops.split_at_mut(definition.graph.most_ops());
        let listed = self.list_ops(page, logic, batch, early_ops);
        let (mut units, mut evaluated) = ([0.0; LANES], 0);
        for (lane, task) in batch.iter_mut().flatten().enumerate() {
            let pose = &mut poses[lane * definition.rig.pose_rows..][..definition.rig.pose_rows];
            let record = logic.record(&definition.graph, task.slot.into());
            let plan = plans.get(usize::from(task.tier));
            let detail = page.detail(task.tier);
            let mut sampler = Sampler {
                kernels,
                record,
                detail,
                ops,
                spare,
                ops_run: 0,
            };
            match (&mut task.canvas.history, plan) {
                (Some(history), Some(plan)) if task.interpolated && self.timeline.step() > 0 => {
                    let interval = (self.timeline.step() as f32 / plan.windows[0].share()) as Ticks;
                    sampler.through_history(
                        history,
                        self.timeline.now,
                        task.on_beat,
                        interval,
                        pose,
                    );
                }
                (history, _) => {
                    history
                        .iter_mut()
                        .for_each(|history| history.times = [0; 2]);
                    match listed[lane] {
                        [] => sampler.sample(self.timeline.now, pose),
                        listed => {
                            kernels.sample(listed, pose, sampler.spare);
                            sampler.ops_run = listed.len();
                        }
                    }
                }
            }
            evaluated += u32::from(sampler.ops_run > 0);
            units[lane] =
                CostModel::units(sampler.ops_run + kernels.constrain(Some(&record), detail, pose));
            if let Some(driver) = self.driver_of(page) {
                let index = Address::new(page.index, task.slot.into()).0 as usize;
                driver.drive(
                    index,
                    detail.blends,
                    &mut Posed::completed(&definition.graph.model.0, pose),
                );
            }
            if let Some((clock, _)) = self.meter.injected {
                let address = Address::new(page.index, task.slot.into());
                clock.posed(Instance {
                    address,
                    generation: logic.generations[address.slot()],
                });
            }
        }
        let count = batch.len();
        let mut buffers: [&Palette; LANES] = [&[]; LANES];
        for (task, buffer) in batch.iter_mut().flatten().zip(&mut buffers) {
            let writable =
                self.claim_buffer(page.kind, &mut task.canvas.picture, task.first, tally);
            *buffer = as_palette(writable);
        }
        let upcoming = scratch.upcoming.map(std::ptr::without_provenance::<Mat3x4>);

        kernels.write(poses, &buffers[..count], upcoming, spare);
        tally.report.evaluated += evaluated;
        tally.report.interpolated += count as u32 - evaluated;
        tally.report.joints_evaluated += u64::from(evaluated) * definition.rig.skin_joints as u64;
        units
    }

    /// The operations of each of a batch that is not interpolated, as far as `storage` goes. Listed
    /// for all at once, their divisions and cache misses overlap.
    #[inline]
    fn list_ops<'a>(
        &self,
        page: &LentPage,
        logic: &Logic,
        batch: &[Option<Task>],
        mut storage: &'a mut [Op],
    ) -> [&'a [Op]; LANES] {
        let graph = &page.kind.definition.0.graph;
        let (mut listed, most_ops): ([&[Op]; LANES], _) = ([&[]; LANES], graph.most_ops());
        for (task, listed) in batch.iter().flatten().zip(&mut listed) {
            if !task.interpolated && storage.len() >= most_ops {
                let detail = page.detail(task.tier);
                let mut list = OpList::new(storage);
                (logic.record(graph, task.slot.into())).emit(self.timeline.now, detail, &mut list);
                let count = list.as_slice().len();
                (*listed, storage) = std::mem::take(&mut storage).split_at_mut(count);
            }
        }
        listed
    }

    /// A buffer for `picture` that nothing else holds, with the last palette kept in it if wanted.
    #[inline]
    fn claim_buffer<'a>(
        &self,
        kind: &KindData,
        picture: &'a mut Picture,
        first: bool,
        tally: &mut Tally,
    ) -> &'a mut [Mat3x4] {
        let definition = &kind.definition.0;
        let kept = &definition.rig.previous_palette;
        let mut replaced = None;
        if !matches!(&picture.drawn, Drawn::Private(buffer) if buffer.is_unique()) {
            let (buffer, grew) = kind.buffers().take();
            tally.report.grew |= grew;
            replaced = Some(std::mem::replace(
                &mut picture.drawn,
                Drawn::Private(buffer),
            ));
        }
        let since = self.timeline.previous - picture.time;
        (picture.time, picture.frame, picture.continues) =
            (self.timeline.now, self.number as u32, !first);
        let Drawn::Private(buffer) = &mut picture.drawn else {
            unreachable!("the pose was just made private")
        };
        let buffer = Buffer::get_mut(buffer).expect("only this thread can reach the buffer");
        if !kept.is_empty() {
            let mut keep =
                |last: &[Mat3x4]| buffer[kept.clone()].copy_from_slice(&last[..kept.len()]);
            match (&replaced, &definition.shared) {
                (Some(Drawn::Private(last)), _) => keep(last),
                (Some(Drawn::Shared(place)), Some(library)) => {
                    keep(library.buffer(place.at(since).0))
                }
                _ => buffer.copy_within(..kept.len(), kept.start),
            }
        }
        buffer
    }
}

/// Makes local poses of one instance.
struct Sampler<'a> {
    kernels: Kernels<'a>,
    record: Record<'a>,
    detail: Detail,
    ops: &'a mut [Op],
    spare: &'a mut [Row],
    ops_run: usize,
}

impl Sampler<'_> {
    #[inline]
    fn sample(&mut self, time: Ticks, pose: &mut [Row]) {
        let mut ops = OpList::new(self.ops);
        self.record.emit(time, self.detail, &mut ops);
        self.kernels.sample(ops.as_slice(), pose, self.spare);
        self.ops_run += ops.as_slice().len();
    }

    /// Draws the pose at `now` from the history. On a beat, the history then starts from that pose,
    /// so nothing pops, and ends at the pose `interval` ahead, so nothing lags.
    fn through_history(
        &mut self,
        history: &mut History,
        now: Ticks,
        on_beat: bool,
        interval: Ticks,
        pose: &mut [Row],
    ) {
        let layout = &self.kernels.graph.model.0.layout;
        let (from, to) = history.poses.split_at_mut(layout.sampled_rows());
        let t = (now - history.times[0]) as f32 / (history.times[1] - history.times[0]) as f32;
        let holds =
            (0.0..=LONGEST_EXTRAPOLATION).contains(&t) && history.reduced == self.kernels.reduced;
        if holds {
            dispatch!(self.kernels.backend, simd => interpolate(simd, layout, [from, to], t, pose));
        } else {
            self.sample(now, pose);
        }
        if on_beat || !holds {
            from.copy_from_slice(&pose[..layout.sampled_rows()]);
            self.sample(now + interval, to);
            (history.times, history.reduced) = ([now, now + interval], self.kernels.reduced);
        }
    }
}
