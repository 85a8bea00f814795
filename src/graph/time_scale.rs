//! Slowing or stopping all of a record's time.
//!
//! A record keeps its own time, which equals the stage's at the anchor and runs at the time scale
//! from there. Whatever changes a scaled record first [rebases](RecordMut::rebase) it, so that the
//! two times are equal at that moment and no other code need tell them apart.

use super::TOP_SPEED;
use super::clock::NEVER;
use super::record::{Record, RecordMut};
use super::record_parts::{Fader, RagdollState};
use crate::error::{Result, require};
use crate::time::Ticks;

impl Record<'_> {
    /// The record's own time at a `time` of the stage.
    #[inline(always)]
    pub(super) fn own_time(&self, time: Ticks) -> Ticks {
        let (anchor, scale) = (self.header.anchor, self.header.time_scale);
        if scale == 1.0 {
            return time;
        }
        anchor + ((time - anchor) as f64 * f64::from(scale)) as Ticks
    }
}

/// Converts a record's own `time` to the stage's time, given that the two were equal at `since`.
/// The result is rounded down.
#[inline(always)]
pub(super) fn stage_time(time: Ticks, since: Ticks, scale: f32) -> Ticks {
    if scale == 1.0 || time == since || time == NEVER {
        return time;
    }
    since.saturating_add(((time - since) as f64 / f64::from(scale)) as Ticks)
}

impl RecordMut<'_> {
    /// Makes the record's own time equal to the stage's at `now`.
    #[inline]
    pub(crate) fn rebase(&mut self, now: Ticks) {
        if self.header.time_scale != 1.0 {
            self.relabel(self.view().own_time(now), now);
        }
    }

    /// Moves every time in the record, so that the record's own time `own` becomes `now`.
    #[inline(never)]
    pub(super) fn relabel(&mut self, own: Ticks, now: Ticks) {
        self.move_anchor(own);
        self.shift(now - own);
    }

    /// Makes every time in the record later by `shift`.
    pub(crate) fn shift(&mut self, shift: Ticks) {
        let graph = self.graph;
        self.header.anchor += shift;
        for track in 0..self.faders.len() {
            self.faders[track].start += shift;
            for at in self.view().in_use(track) {
                if let Some(playable) = graph
                    .playables
                    .get(usize::from(self.playheads[at].playable))
                {
                    playable
                        .tree
                        .shift_choices(&mut self.words[graph.layout.held(at)], shift);
                }
            }
        }
        for ragdoll in self.part_mut::<RagdollState>(graph.layout.ragdoll) {
            ragdoll.released_at += shift;
        }
    }

    pub(crate) fn set_time_scale(&mut self, scale: f32, now: Ticks) -> Result<()> {
        require(
            (0.0..=TOP_SPEED).contains(&scale),
            "a time scale is not between 0 and 100",
        )?;
        if scale != self.header.time_scale {
            self.move_anchor(now);
            self.header.time_scale = scale.abs();
            // A pose that was evaluated ahead, or shared, would run on at the old pace.
            self.faders[0].flags |= Fader::RESTARTED;
        }
        Ok(())
    }
}
