//! Fades between a track's playheads: what each weighs, and what an interruption leaves.

use super::NONE;
use super::easing::Shape;
use super::inputs::Inputs;
use super::record::{PlayheadRef, Record, RecordMut};
use super::record_layout::MOST_PLAYHEADS;
use super::record_parts::{Fader, Playhead};
use crate::time::{TICKS_PER_SECOND, Ticks};
use std::ops::Range;

/// Two moments of a motion that are this far apart are taken to differ as much as two unrelated
/// motions.
const UNLIKE: Ticks = TICKS_PER_SECOND / 2;

/// A track's fade at one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fade {
    /// The factor on the weights of the older playheads.
    pub(super) older: f32,
    pub(super) current: f32,
    /// The weight of the *ghost*: the current motion at `older_time`, which is subtracted from the
    /// pose.
    pub(super) ghost: f32,
    /// The time that the older playheads are read at, and how fast that runs.
    pub(super) older_time: Ticks,
    pub(super) older_pace: f32,
}

impl Fader {
    /// The fraction of its weight that a leaving playhead has handed to its heir by `time`. The
    /// handover ends a third of the way through the fade, so that the next interruption finds a
    /// free place.
    fn handed_over(&self, time: Ticks) -> f32 {
        Shape::IN_OUT
            .ease((3.0 * (time - self.start) as f32 / self.duration as f32).clamp(0.0, 1.0))
    }

    /// Evaluates the fade at `time`. Inertialization shows `new(t) + a·(old(τ) − new(τ))`. With `a`
    /// a smoothstep and `τ` slowing to a stop, this is the cubic that takes the offset and its
    /// velocity to zero. It needs no stored pose, so it also works for an instance that was not
    /// being posed.
    #[inline(always)]
    pub(super) fn at(&self, time: Ticks) -> Fade {
        let elapsed = time - self.start;
        let u = if elapsed.max(0) < self.duration {
            elapsed.max(0) as f32 / self.duration as f32
        } else {
            1.0
        };
        if Shape(self.shape) != Shape::INERTIAL {
            let u = Shape(self.shape).ease(u);
            return Fade {
                older: 1.0 - u,
                current: u,
                ghost: 0.0,
                older_time: time,
                older_pace: 1.0,
            };
        }
        let (offset, drag) = ((1.0 - u) * (1.0 - u) * (1.0 + 2.0 * u), 1.0 + 2.0 * u);
        Fade {
            older: offset,
            current: 1.0,
            ghost: offset,
            older_time: self.start + (elapsed as f64 / f64::from(drag)) as Ticks,
            older_pace: 1.0 / (drag * drag),
        }
    }
}

/// What a playhead adds to a layer's pose. The playhead is sampled at `time`, `lag` behind its
/// position.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contribution {
    pub(super) time: Ticks,
    pub(super) lag: Ticks,
    pub(super) weight: f32,
}

/// What a playhead and its ghost add to a layer's pose. The ghost's weight is zero or negative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contributions {
    pub(super) own: Contribution,
    pub(super) ghost: Contribution,
}

impl Contributions {
    #[inline(always)]
    pub(super) fn scaled(mut self, factor: f32) -> Self {
        self.own.weight *= factor;
        self.ghost.weight *= factor;
        self
    }
}

impl Fade {
    /// The weight of `playhead` for events and root motion.
    #[inline(always)]
    pub(super) fn weight(&self, playhead: PlayheadRef) -> f32 {
        if playhead.is_current {
            self.current
        } else {
            self.older * playhead.weight
        }
    }

    /// The contributions of the playhead that is fading in, and of its ghost, at `time`.
    #[inline(always)]
    fn of_current(&self, time: Ticks, scale: f32) -> Contributions {
        let at = |time, weight| Contribution {
            time,
            lag: 0,
            weight,
        };
        Contributions {
            own: at(time, self.current),
            ghost: at(self.older_time, -self.ghost),
        }
        .scaled(scale)
    }

    /// The contributions of a playhead that is fading out, and of its ghost.
    #[inline(always)]
    fn of_older(&self, playhead: &Playhead, scale: f32) -> Contributions {
        let behind = |lag, weight: f32| Contribution {
            time: self.older_time,
            lag,
            weight: weight * self.older * scale,
        };
        Contributions {
            own: behind(0, playhead.weight),
            ghost: behind(playhead.ghost_lag as Ticks, -playhead.ghost()),
        }
    }
}

impl<'a> Record<'a> {
    /// The fade that the track's inertialization interrupted. That fade runs on in the slowing time
    /// of the older playheads, because stopping it dead would put a kink in the pose.
    #[inline(always)]
    fn inner_fader(&self, track: usize) -> Option<Fader> {
        let fader = &self.faders[track];
        (fader.inner_shape != 0).then(|| {
            let inner = self.playhead(track, self.in_use(track).end - 2);
            Fader {
                start: fader.start - inner.inner_fade_elapsed(),
                duration: inner.inner_fade_duration(),
                shape: fader.inner_shape,
                ..*fader
            }
        })
    }

    /// Calls `visit` with each playhead of the track, and with what the playhead and its ghost add
    /// to the pose at `time`. The weights sum to 1, and a ghost's weight is negative.
    pub(super) fn for_each_contribution(
        &self,
        track: usize,
        time: Ticks,
        mut visit: impl FnMut(PlayheadRef<'a>, Contributions),
    ) {
        let (fade, end) = (self.faders[track].at(time), self.in_use(track).end);
        let inner = self
            .inner_fader(track)
            .map(|inner| inner.at(fade.older_time));
        let contributions_of = |playhead: PlayheadRef| match inner {
            _ if playhead.is_current => fade.of_current(time, 1.0),
            None => fade.of_older(&playhead, 1.0),
            Some(inner) if playhead.at + 2 == end => inner.of_current(fade.older_time, fade.older),
            Some(inner) => inner.of_older(&playhead, fade.older),
        };
        let leaving = self
            .playheads(track)
            .find(|playhead| playhead.is(Playhead::LEAVING));
        for playhead in self.playheads(track) {
            let mut contributions = contributions_of(playhead);
            if let Some(leaving) = leaving {
                let handed = self.faders[track].handed_over(time);
                if playhead.at == leaving.at {
                    contributions = contributions.scaled(1.0 - handed);
                } else if playhead.is(Playhead::HEIR) {
                    let Contributions { own, ghost } = contributions_of(leaving);
                    contributions.own.weight += (own.weight + ghost.weight) * handed;
                }
            }
            visit(playhead, contributions);
        }
    }
}

impl RecordMut<'_> {
    /// Makes `next` the track's current playhead, fading from all that it mixes at `now`.
    pub(super) fn switch(
        &mut self,
        track: usize,
        next: Playhead,
        now: Ticks,
        duration: Ticks,
        shape: Shape,
    ) {
        self.move_anchor(now);
        let (room, before) = (self.graph.layout.playhead_range(track), self.faders[track]);
        let runs_on =
            shape == Shape::INERTIAL && duration > 0 && before.duration > 0 && now > before.start;
        let end = if duration > 0 {
            self.leave_behind(track, now, shape == Shape::INERTIAL, runs_on)
        } else {
            room.start
        };
        self.playheads[end] = next;
        self.hold_inputs(end, now, true);
        let fades = end > room.start;
        self.faders[track] = Fader {
            start: now,
            duration: if fades { duration } else { 0 },
            count: (end - room.start + 1) as u8,
            vacant: u8::from(!fades && next.playable == NONE),
            shape: if fades { shape.0 } else { 0 },
            inner_shape: if runs_on { before.shape } else { 0 },
            interruption: 0,
            flags: before.flags | Fader::ENTERING | Fader::RESTARTED,
            ..before
        };
        if end + 1 == room.end {
            self.choose_leaver(track, now);
        }
    }

    /// On a full track, marks the older playhead whose loss would show least as leaving, and marks
    /// the heir that takes its weight.
    fn choose_leaver(&mut self, track: usize, now: Ticks) {
        let (mut weights, mut count) = ([0.0; MOST_PLAYHEADS], 0);
        self.view()
            .for_each_contribution(track, now, |_, Contributions { own, .. }| {
                weights[count] = own.weight;
                count += 1;
            });
        let older =
            &mut self.playheads[self.graph.layout.playhead_range(track).start..][..count - 1];
        let (leaver, twin) = faintest(older, |at| weights[at]);
        let others = (0..older.len()).filter(|at| *at != leaver);
        if let Some(heir) = twin.or(others.max_by(|a, b| weights[*a].total_cmp(&weights[*b]))) {
            older[leaver].set(Playhead::LEAVING, true);
            older[heir].set(Playhead::HEIR, true);
        }
    }

    /// Turns the track's playheads into the older playheads of a fade that starts at `now`. With
    /// `runs_on`, the present fade continues beneath the new fade. Returns the free place after the
    /// playheads.
    fn leave_behind(&mut self, track: usize, now: Ticks, inertial: bool, runs_on: bool) -> usize {
        let (record, current) = (self.view(), self.view().current(track));
        let held = Inputs {
            is_live: false,
            ..record.inputs(current)
        };
        self.set_rate(current.at, record.rate(&current, held), now);

        let (fader, Range { start, mut end }) = (self.faders[track], self.view().in_use(track));
        let fade = fader.at(now);
        if let Some(inner) = self.view().inner_fader(track) {
            self.stop_fade(start..end - 1, inner.at(fade.older_time), fade.older_time);
        }
        hand_over(&mut self.playheads[start..end], fader.handed_over(now));
        if inertial {
            self.playheads[start..end]
                .iter_mut()
                .for_each(|playhead| playhead.set(Playhead::SILENT, true));
        }
        if runs_on {
            self.playheads[end - 1].set_inner_fade(fader.duration, now - fader.start);
        } else {
            self.stop_fade(start..end, fade, now);
            for at in (start..end).rev() {
                if self.playheads[at].weight <= 0.0 {
                    self.remove_playhead(at, end);
                    end -= 1;
                }
            }
        }
        if end == self.graph.layout.playhead_range(track).end {
            let lost = shed_one(&mut self.playheads[start..end - usize::from(runs_on)]);
            self.remove_playhead(start + lost, end);
            end -= 1;
        }
        end
    }

    /// Writes into `playheads` the weights and positions that their `fade` gives them at `time`.
    fn stop_fade(&mut self, playheads: Range<usize>, fade: Fade, time: Ticks) {
        for at in playheads.clone() {
            let mut playhead = self.playheads[at];
            let sampled = self.view().clock(&playhead).unbounded(fade.older_time);
            let is_older = at + 1 < playheads.end;
            if is_older {
                playhead.rate *= fade.older_pace;
            }
            let lag = self.view().clock(&playhead).unbounded(time) - sampled;
            if is_older {
                playhead.weight *= fade.older;
                playhead.set_ghost(playhead.ghost() * fade.older);
                playhead.position -= lag;
            } else {
                playhead.weight = fade.current;
                playhead.ghost_lag = lag as f32;
                playhead.set_ghost(fade.ghost);
            }
            self.playheads[at] = playhead;
        }
    }

    /// Drops the older playheads of a fade that is over.
    pub(super) fn end_fade(&mut self, track: usize) {
        let Range { start, end } = self.view().in_use(track);
        (start + 1..end)
            .rev()
            .for_each(|last| self.remove_playhead(start, last + 1));
        let fader = &mut self.faders[track];
        fader.clear_fade();
        fader.count = 1;
        fader.vacant = u8::from(self.playheads[start].playable == NONE);
    }
}

/// Moves a `fraction` of the leaving playhead's weight to its heir for good, and clears both marks.
fn hand_over(playheads: &mut [Playhead], fraction: f32) {
    let mut handed = 0.0;
    if let Some(leaver) = playheads
        .iter_mut()
        .find(|playhead| playhead.is(Playhead::LEAVING))
    {
        handed = (leaver.weight - leaver.ghost()) * fraction;
        leaver.weight *= 1.0 - fraction;
        leaver.set_ghost(leaver.ghost() * (1.0 - fraction));
    }
    for playhead in playheads {
        if playhead.is(Playhead::HEIR) {
            playhead.weight += handed;
        }
        playhead.set(Playhead::LEAVING | Playhead::HEIR, false);
    }
}

/// Finds the playhead whose loss would show least, and the nearest other playhead with the same
/// motion.
fn faintest(playheads: &[Playhead], weight: impl Fn(usize) -> f32) -> (usize, Option<usize>) {
    let gap = |at: usize, other: usize| (playheads[at].position - playheads[other].position).abs();
    let twin = |at: usize| {
        (0..playheads.len())
            .filter(|other| *other != at && playheads[*other].playable == playheads[at].playable)
            .min_by_key(|other| gap(at, *other))
    };
    let loss =
        |at: usize| weight(at) * twin(at).map_or(UNLIKE, |twin| gap(at, twin).min(UNLIKE)) as f32;
    let lost = (0..playheads.len())
        .min_by(|a, b| loss(*a).total_cmp(&loss(*b)))
        .unwrap_or(0);
    (lost, twin(lost))
}

/// Picks the faintest of `playheads` to be dropped, and returns its index. Its weight goes to a
/// playhead with the same motion if there is such a playhead, and otherwise to all in proportion.
fn shed_one(playheads: &mut [Playhead]) -> usize {
    let (lost, twin) = faintest(playheads, |at| playheads[at].weight);
    let weight = playheads[lost].weight - playheads[lost].ghost();
    match twin {
        Some(heir) => playheads[heir].weight += weight,
        None => {
            let factor = 1.0 / (1.0 - weight).max(1e-6);
            for playhead in playheads.iter_mut() {
                playhead.weight *= factor;
                playhead.set_ghost(playhead.ghost() * factor);
            }
        }
    }
    lost
}
