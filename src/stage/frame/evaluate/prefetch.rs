//! Prefetching what the next tasks will read.

use super::Evaluator;
use crate::graph::Record;
use crate::logic::{LogicPage, LogicSegment};
use crate::math::{prefetch, prefetch_whole};
use crate::output::Place;
use crate::stage::frame::task::{LONGEST_RUN, Task};
use arrayvec::ArrayVec;
use std::sync::Arc;

impl Evaluator<'_, '_> {
    pub(super) fn prefetch_slots(&self, tasks: &[Task]) {
        let mut page = usize::MAX;
        for task in tasks {
            prefetch(
                task.pose
                    .as_deref()
                    .map_or(std::ptr::null(), std::ptr::from_ref),
            );
            if std::mem::replace(&mut page, task.slot.page()) != task.slot.page() {
                self.logic.prefetch_page(task.slot);
            }
        }
    }

    /// Prefetches the data that is read when the operations of `tasks` are listed.
    pub(super) fn prefetch_inputs(&self, tasks: &[Task]) {
        let segment = |task: &Task| LogicSegment::number(task.slot);
        for tasks in tasks.chunk_by(|a, b| segment(a) == segment(b)) {
            self.prefetch_records(tasks, &self.logic.segment(tasks[0].slot));
        }
    }

    /// Prefetches records and their definitions. With many kinds, each kind has its own chain of
    /// cache misses, so every pass here prefetches one link of all the chains.
    fn prefetch_records(&self, tasks: &[Task], segment: &LogicSegment) {
        let mut pages = ArrayVec::<(&LogicPage, usize), LONGEST_RUN>::new();
        for same_page in tasks.chunk_by(|a, b| a.slot.page() == b.slot.page()) {
            let page = segment.page(same_page[0].slot.page());
            (same_page.iter()).for_each(|task| page.prefetch_for_pose(task.slot.lane()));
            let is_alike = |last: &LogicPage| Arc::ptr_eq(&last.definition.0, &page.definition.0);
            if !pages.last().is_some_and(|(last, _)| is_alike(last)) {
                pages.push((page, same_page[0].slot.lane()));
            }
        }
        if pages.len() > 1 {
            let places = tasks.iter().filter_map(Task::place);
            places.for_each(Place::prefetch_region);
            for (page, _) in &pages {
                prefetch_whole(&*page.definition.0);
            }
            for depth in 0..Record::PREFETCH_DEPTH {
                (pages.iter()).for_each(|(page, lane)| page.record(*lane).prefetch_motion(depth));
            }
        }
        let is_driven = |_: &_| pages.iter().any(|(page, _)| page.definition.0.is_driven);
        if let Some(driver) = self.driver.filter(is_driven) {
            (tasks.iter()).for_each(|task| driver.prefetch(task.slot.index()));
        }
    }
}
