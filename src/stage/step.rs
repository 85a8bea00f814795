//! A step of the logic alone, and bringing the poses back in step with it.

use super::Stage;
use super::recorder::Call;
use crate::error::{Result, require};
use crate::time::{TICKS_PER_SECOND, Ticks};

const LONGEST_STEP_SECONDS: f64 = 60.0;

/// If more time than this has passed since the last frame, all poses are too stale to keep.
const LONGEST_GAP: Ticks = TICKS_PER_SECOND / 4;

impl Stage {
    /// Advances every instance by `step` seconds as [`Self::update`] does, with the same events and
    /// root motion, but looks at no camera and poses nothing. It runs on the calling thread,
    /// outside the budget.
    ///
    /// Use it to resimulate after a [restore](Self::restore), and on servers.
    pub fn advance(&mut self, step: f64) -> Result<()> {
        self.check_step(step)?;
        self.apply_mail();
        self.record_input(Call::Advance(step));
        self.logic.begin_step(step);
        (0..self.logic.items()).for_each(|item| _ = self.logic.advance(self.backend, item, 0));
        if self.visibility.in_view.len() > 0 {
            super::frame::pass_on_activity(&mut self.logic, &self.visibility, &mut self.lod);
        }
        self.logic.flush_events();
        self.record_outcome(true);
        Ok(())
    }

    /// Applies what other threads have sent.
    pub(super) fn apply_mail(&mut self) {
        let refused = self.logic.apply_mail(&self.instances);
        self.refused = self.refused.saturating_add(refused);
    }

    pub(super) fn check_step(&self, step: f64) -> Result<()> {
        require(
            (0.0..=LONGEST_STEP_SECONDS).contains(&step),
            "the time step is not between 0 and 60 s",
        )?;
        self.check_no_frame_begun()
    }

    /// Refuses a call that may not come between the two phases of a frame.
    pub(super) fn check_no_frame_begun(&self) -> Result<()> {
        require(
            self.first_phase.is_none(),
            "a frame has begun; call `finish_update` first",
        )
    }

    /// Restarts every pose if the clock has gone back, or far ahead, since the last frame.
    pub(super) fn restart_poses_after_a_gap(&mut self) {
        if !(0..=LONGEST_GAP).contains(&(self.logic.timeline.now - self.posed_at)) {
            self.camera_cut();
            for entry in 0..self.visibility.in_view.len() {
                self.schedule.restart(entry);
                self.output.lend_history(entry, false);
            }
        }
    }
}
