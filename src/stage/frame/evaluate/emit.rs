//! Listing the operations of one task's pose.

use super::Evaluator;
use crate::definition::DefinitionData;
use crate::graph::{Phase, Record};
use crate::pose::{Op, OpList};
use crate::stage::frame::pass::Pass;
use crate::stage::frame::task::{HistoryUse, Task};
use crate::time::Ticks;

/// Frames differ in length, so a history serves a little past its end.
const LONGEST_EXTRAPOLATION: f32 = 1.5;

/// The joint speed that is assumed for driven joints, in model sizes per second.
const DRIVEN_SPEED: f32 = 0.25;

impl Evaluator<'_, '_> {
    /// Records in `task` how fast the instance's joints move, and whether its pose is still.
    #[inline(always)]
    pub(super) fn note_motion(
        &self,
        task: &mut Task,
        definition: &DefinitionData,
        record: &Record,
    ) {
        let mut motion = record.joint_motion(self.logic.timeline.now, task.detail);
        if definition.is_driven {
            motion.add(DRIVEN_SPEED);
        }
        task.motion = Some(motion);
        // A still pose is kept indefinitely, so it must be evaluated exactly, not interpolated.
        if motion.is_still && task.history != HistoryUse::Start {
            task.history = HistoryUse::Ignore;
        }
    }

    /// Lists the operations of `task`, and returns whether any samples a clip.
    #[inline(always)]
    pub(super) fn emit(
        &self,
        task: &mut Task,
        definition: &DefinitionData,
        record: &Record,
        ops: &mut OpList,
    ) -> bool {
        let mut is_evaluated = true;
        if task
            .pose
            .as_ref()
            .is_some_and(|pose| pose.history.is_some())
        {
            is_evaluated = self.emit_interpolated(task, record, ops);
        } else {
            record.emit(self.logic.timeline.now, task.detail, ops);
        }
        task.is_unfinished = self.pass == Pass::First && definition.graph.needs.physics.is_some();
        let phase = if task.is_unfinished {
            Phase::BeforePhysics
        } else {
            Phase::Whole
        };
        let site = || self.visibility.site(task.slot);
        record.emit_constraints(self.logic.timeline.now, site, task.detail.ik, phase, ops);
        if let Some(driver) = self.driver.filter(|_| definition.is_driven) {
            driver.emit(task.slot.index(), task.detail.blends, ops);
        }
        is_evaluated
    }

    /// Lists the operations that interpolate the pose from the task's history, and returns whether
    /// any of them samples a clip. On the task's turn the history is refilled. It starts at the
    /// pose just shown, so nothing pops, and ends at the pose of the next turn, so nothing lags.
    #[inline(never)]
    fn emit_interpolated(&self, task: &mut Task, record: &Record, ops: &mut OpList) -> bool {
        let history = task.pose.as_mut().and_then(|pose| pose.history.as_mut());
        let (timeline, history) = (&self.logic.timeline, history.expect("the caller checked"));
        let t = (timeline.now - history.from) as f32 / (history.to - history.from) as f32;
        let is_again = self.pass == Pass::Second;
        let may_interpolate = matches!(task.history, HistoryUse::Interpolate | HistoryUse::Renew)
            && timeline.step() > 0;
        let holds = (may_interpolate || is_again)
            && (0.0..=LONGEST_EXTRAPOLATION).contains(&t)
            && history.reduced == task.reduced;
        match holds {
            true => ops.push(Op::Interpolate { t }),
            false => record.emit(timeline.now, task.detail, ops),
        }
        if is_again || holds && task.history == HistoryUse::Interpolate {
            return !holds;
        }
        let shown = if holds {
            history.to.min(timeline.now)
        } else {
            timeline.now
        };
        history.from = timeline.now;
        history.to = timeline.now;
        history.reduced = task.reduced;
        if may_interpolate {
            let frames = self.lod.interval(self.moment, task.entry as usize);
            let next_turn = timeline.now + (timeline.step() as f32 * frames) as Ticks;
            // A jump in a clip cannot be interpolated, so every frame is evaluated until the jump
            // is past.
            if !record.jumps_between([shown, next_turn]) {
                history.to = next_turn;
                ops.push(Op::Store { end: false });
                record.emit(next_turn, task.detail, ops);
                ops.push(Op::Store { end: true });
                ops.push(Op::Interpolate { t: 0.0 });
            }
        }
        true
    }
}
