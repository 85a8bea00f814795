//! How far the base layer and the actions carry an instance. It reads clocks and root tracks, never
//! a pose.

use super::record::{PlayheadRef, Record};
use super::record_parts::Playhead;
use crate::asset::RootDelta;
use crate::time::Ticks;

impl Record<'_> {
    /// The root delta between two times of the stage. No playhead may start or end between the
    /// times.
    pub(crate) fn root_delta(&self, from: Ticks, to: Ticks) -> RootDelta {
        self.own_root_delta(self.own_time(from), self.own_time(to))
    }

    /// As [`Self::root_delta`], between two of the record's own times.
    pub(super) fn own_root_delta(&self, from: Ticks, to: Ticks) -> RootDelta {
        let (mut total, _) = self.track_root_delta(0, from, to);
        for layer in 0..self.graph.layers.items.len() {
            if let Some(track) = self.playing_actions(layer) {
                let (delta, coverage) = self.track_root_delta(track, from, to);
                let weight = f64::from(self.graph.layers.items[layer].weight(self.words));
                total = total.plus(total, -coverage * weight).plus(delta, weight);
            }
        }
        total
    }

    /// The weighted root delta of a track's playheads, and the total mean weight of the playheads
    /// that have root motion.
    fn track_root_delta(&self, track: usize, from: Ticks, to: Ticks) -> (RootDelta, f64) {
        let (fader, mut total, mut coverage) = (&self.faders[track], RootDelta::default(), 0.0);
        for playhead in self.playheads(track) {
            if self.playable(&playhead).is_none()
                || playhead.is(Playhead::SILENT | Playhead::IN_PLACE)
            {
                continue;
            }
            // Weights are about linear in time, so the weight halfway through the movement is the
            // mean.
            let cycle = self.clock(&playhead);
            let stop = if fader.duration == 0 || cycle.looping {
                to
            } else {
                cycle.next_crossing(cycle.end(), from).min(to)
            };
            let weight = fader.at(from.midpoint(stop)).weight(playhead);
            total = total.plus(self.playhead_root_delta(playhead, from, to), weight.into());
            coverage += f64::from(fader.at(from.midpoint(to)).weight(playhead));
        }
        (total, coverage)
    }

    /// The weight with which a playhead's root delta moves the instance at `time`, if no action
    /// covers the playhead.
    pub(super) fn root_weight(&self, playhead: PlayheadRef, time: Ticks) -> f64 {
        let layer = self.graph.layer_of(playhead.track);
        let counts = !playhead.is(Playhead::IN_PLACE) && (layer == 0 || layer != playhead.track);
        let weight = self.faders[playhead.track].at(time).weight(playhead)
            * self.graph.layers.items[layer].weight(self.words);
        f64::from(weight) * f64::from(counts)
    }

    /// The root delta of one playhead at its full weight.
    pub(super) fn playhead_root_delta(
        &self,
        playhead: PlayheadRef,
        from: Ticks,
        to: Ticks,
    ) -> RootDelta {
        let mut total = RootDelta::default();
        let Some(playable) = self.playable(&playhead) else {
            return total;
        };
        playable.for_each_term(
            self.inputs(playhead),
            Some(from.midpoint(to)),
            |member, weight| {
                let member = playable.member(member);
                let clip = &self.graph.model.0.clips.items[usize::from(member.clip)];
                let Some(root) = clip
                    .root
                    .as_ref()
                    .filter(|_| member.duration > 0 && member.group == 0)
                else {
                    return;
                };
                let at = |time: Ticks| root.at(member.start + time);
                let clock = self.member_clock(playhead, member);
                let [start, end] =
                    [from, to].map(|time| member.unwrapped_time(clock.at(time), clock.length));
                let laps = end.div_euclid(member.duration) - start.div_euclid(member.duration);
                let mut delta = at(start.rem_euclid(member.duration)).inverse();
                if laps != 0 {
                    let lap = at(member.duration).then(at(0).inverse());
                    delta = delta.then(lap.repeated(laps));
                }
                delta = delta.then(at(end.rem_euclid(member.duration)));
                if member.mirrored {
                    delta = delta.mirrored(self.graph.mirror_normal());
                }
                total = total.plus(delta, weight.into());
            },
        );
        total
    }
}
