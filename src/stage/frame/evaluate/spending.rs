//! Checking each batch against the budget before it runs, and charging its time afterwards.

use super::Evaluator;
use crate::budget::{Band, Measurement, Reading, Spending, Times};
use crate::stage::frame::join::Tally;
use crate::stage::frame::pass::Pass;
use crate::stage::frame::task::Task;
use std::sync::atomic::Ordering::Relaxed;

/// A batch this many times slower than predicted was probably preempted, so its time is clamped
/// before the pace learns from it.
const PREEMPTED: f32 = 3.0;

impl Evaluator<'_, '_> {
    /// How many tasks at the start of `batch` the budget has room for, counting their children.
    pub(super) fn affordable(&self, batch: &[Task], reading: Reading, so_far: &Spending) -> usize {
        let (plan, costs) = (&self.schedule.plan, &self.schedule.costs);
        match self.band {
            Band::Attached => {
                return batch
                    .iter()
                    .take_while(|task| {
                        !self
                            .work
                            .was_put_off(self.schedule.root(task.entry as usize))
                    })
                    .count();
            }
            _ if self.band == Band::Required || !plan.is_limited => return batch.len(),
            _ => {}
        }
        let pace = costs.pace_after(so_far);
        let promised = self.work.promised.load(Relaxed) as f32 * pace;
        let spent = match costs.tick {
            None => Times {
                cpu: reading.spent.cpu + promised,
                wall: reading.spent.wall + promised / costs.parallelism,
            },
            // A coarse clock may be a tick off, so it only corrects the prediction.
            Some(tick) => {
                let predicted = costs.bookkeeping + promised;
                Times {
                    cpu: predicted.max(reading.spent.cpu - tick),
                    wall: (predicted / costs.parallelism).max(reading.spent.wall - tick),
                }
            }
        };
        let (cpu_left, wall_left) = (plan.stop_at.cpu - spent.cpu, plan.stop_at.wall - spent.wall);
        // Every other worker may be starting a batch as well.
        let mut room = wall_left.min(cpu_left / self.threads as f32);
        let mut first_room = room;
        if self.band == Band::Overdue {
            let overdue_spent = self.work.overdue_spent.load(Relaxed);
            room = room.min(plan.overdue_limit - overdue_spent as f32);
            // The band's first pose may use all the time that is left. Otherwise a costly pose
            // would wait for ever.
            first_room = if overdue_spent == 0 {
                wall_left.min(cpu_left)
            } else {
                room
            };
            // A pose that fits no frame runs anyway, since its price may be a wrong measurement.
            if batch[0].price > plan.highest_price && room > 0.0 {
                return 1;
            }
        }
        let mut price = 0.0;
        let fits = |(at, task): &(usize, &Task)| {
            price += task.price * pace;
            price <= if *at == 0 { first_room } else { room }
        };
        batch.iter().enumerate().take_while(fits).count()
    }

    /// Adds to each unfinished task the work that the second phase will do for it. Returns the time
    /// to set aside for that work.
    fn set_aside(&self, tasks: &mut [Task], measured: f32, spending: &mut Spending) -> f32 {
        let (ratio, mut work, mut unfinished) = (self.schedule.costs.second_phase, 0.0, 0.0);
        for task in tasks {
            work += task.measurement.work;
            if task.is_unfinished {
                unfinished += task.measurement.work;
                task.measurement.work *= 1.0 + ratio;
            }
        }
        spending.unfinished += measured * unfinished / work;
        ratio * measured * unfinished / work
    }

    /// Divides the time `taken` among `tasks` in proportion to their work, and adds it to the
    /// tally.
    pub(super) fn charge(&self, tasks: &mut [Task], taken: f32, tally: &mut Tally) {
        let (costs, spending) = (&self.schedule.costs, &mut tally.spending);
        let later = if self.pass == Pass::First {
            self.set_aside(tasks, taken, spending)
        } else {
            0.0
        };
        let measured = taken + later;
        let (mut work, mut price, mut children) = (0.0, 0.0, 0.0);
        for task in &*tasks {
            work += task.measurement.work;
            price += task.price;
            children += task.children;
        }
        (tasks.iter_mut()).for_each(|task| {
            task.measurement.nanoseconds = task.measurement.work * (measured / work)
        });
        let timing = Measurement {
            nanoseconds: measured,
            work,
        };
        spending.observe(timing, costs.tick);

        let expected = price - children;
        let is_optional = self.band.is_optional()
            || self.band == Band::Attached
                && !self
                    .schedule
                    .is_required(self.schedule.root(tasks[0].entry as usize));
        if is_optional {
            spending.optional += measured;
            spending.optional_calm +=
                (costs.estimate(timing)).min(expected * costs.pace * PREEMPTED);
            spending.optional_expected += expected;
        } else {
            spending.required += measured;
            spending.required_expected += expected;
        }
        match self.band {
            Band::Attached => spending.attached += taken,
            Band::Overdue => {
                let own = if costs.tick.is_some() {
                    expected * costs.pace
                } else {
                    measured
                };
                self.work
                    .overdue_spent
                    .fetch_add((own + children * costs.pace) as u64, Relaxed);
            }
            _ => {}
        }
        let unseen = if costs.tick.is_some() {
            price
        } else {
            children + later
        };
        if unseen > 0.0 {
            self.work.promised.fetch_add(unseen as u64, Relaxed);
        }
    }
}
