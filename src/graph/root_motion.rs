//! How far the base layer carries an instance. It reads clocks and root tracks, never a pose.

use super::record::{Playhead, Record};
use crate::asset::RootDelta;
use crate::time::Ticks;

impl Record<'_> {
    /// The travel from `from` to `to`, between which no playhead starts or ends.
    pub(crate) fn root_delta(&self, from: Ticks, to: Ticks) -> RootDelta {
        let playheads = self.playheads(0);
        let mut total = RootDelta::default();
        for (at, playhead) in playheads.iter().enumerate() {
            let Some(playable) = self
                .playable(playhead)
                .filter(|_| !playhead.is(Playhead::SILENT))
            else {
                continue;
            };
            // Weights are linear in time, so those halfway through the movement are the mean.
            let (cycle, fader) = (self.clock(playhead), &self.faders[0]);
            let stop = if fader.duration == 0 || cycle.looping {
                to
            } else {
                cycle.next_crossing(cycle.end(), from).min(to)
            };
            let fade = fader.at(from.midpoint(stop));
            let share = if at + 1 == playheads.len() {
                fade.current
            } else {
                fade.older * playhead.weight
            };
            for &(member, weight) in playable.mix(self.words).terms() {
                let member = playable.member(member);
                let clip = &self.graph.model.0.clips.items[usize::from(member.clip)];
                let Some(root) = clip.root.as_ref().filter(|_| member.duration > 0) else {
                    continue;
                };
                let clock = self.member_clock(playhead, member);
                let [start, end] =
                    [from, to].map(|time| member.unwrapped_time(clock.at(time), clock.length));
                let laps = end.div_euclid(member.duration) - start.div_euclid(member.duration);
                let travel = (root.at(start.rem_euclid(member.duration)).inverse())
                    .then(root.at(member.duration).repeated(laps))
                    .then(root.at(end.rem_euclid(member.duration)));
                total = total.plus(travel, f64::from(share * weight));
            }
        }
        total
    }
}
