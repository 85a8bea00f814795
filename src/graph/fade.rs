//! Fades between a layer's playheads: what each weighs, and what an interruption leaves.

use super::NONE;
use super::record::{BASE_PLAYHEADS, Fader, Playhead, Record, RecordMut, playhead_range};
use crate::time::{TICKS_PER_SECOND, Ticks};
use std::ops::Range;

/// Two moments of one motion that are this far apart differ as much as two motions do.
const UNLIKE: Ticks = TICKS_PER_SECOND / 2;

/// A layer's fade at one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fade {
    /// The factor on the weights of the older playheads.
    pub(super) older: f32,
    pub(super) current: f32,
    /// How much of the current motion, at `older_time`, is subtracted.
    pub(super) ghost: f32,
    /// The time that the older playheads are read at, and how fast that runs.
    pub(super) older_time: Ticks,
    pub(super) older_pace: f32,
}

impl Fader {
    /// The share of its weight that a leaving playhead has handed over by `time`. It is done a
    /// third of the way through the fade, so that the next interruption finds a place free.
    fn handed_over(&self, time: Ticks) -> f32 {
        let u = (3.0 * (time - self.start) as f32 / self.duration as f32).clamp(0.0, 1.0);
        u * u * (3.0 - 2.0 * u)
    }

    /// Inertialization draws `new(t) + a·(old(τ) − new(τ))`. With `a` a smoothstep and `τ` slowing
    /// to a stop, that is the cubic that takes the offset and its velocity to zero. It needs no
    /// stored pose, so it is the same for an instance that was not being posed.
    #[inline(always)]
    pub(super) fn at(&self, time: Ticks) -> Fade {
        let elapsed = time - self.start;
        let u = if elapsed < self.duration {
            elapsed.max(0) as f32 / self.duration as f32
        } else {
            1.0
        };
        if self.inertial == 0 {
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

/// One term of a layer's pose: a playhead at `time`, `lag` behind its position.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub(super) time: Ticks,
    pub(super) lag: Ticks,
    pub(super) weight: f32,
}

impl Fade {
    /// The playhead that is faded to at `time`, and its ghost.
    #[inline(always)]
    fn of_current(&self, time: Ticks, scale: f32) -> [Share; 2] {
        [(time, self.current), (self.older_time, -self.ghost)].map(|(time, weight)| Share {
            time,
            lag: 0,
            weight: weight * scale,
        })
    }

    /// A playhead that is faded from, and its ghost.
    #[inline(always)]
    fn of_older(&self, playhead: &Playhead, scale: f32) -> [Share; 2] {
        [
            (0, playhead.weight),
            (playhead.ghost_lag as Ticks, -playhead.ghost()),
        ]
        .map(|(lag, weight)| Share {
            time: self.older_time,
            lag,
            weight: weight * self.older * scale,
        })
    }
}

impl Record<'_> {
    /// The fade that the layer's inertialization interrupted, which runs on in the slowing time of
    /// the older playheads. Stopping it dead would put a kink in the pose.
    #[inline(always)]
    fn inner_fader(&self, layer: usize) -> Option<Fader> {
        let [.., inner, _] = self.playheads(layer) else {
            return None;
        };
        inner.is(Playhead::INNER).then(|| Fader {
            start: self.faders[layer].start - inner.ghost_lag as Ticks,
            duration: inner.speed as Ticks,
            inertial: inner.is(Playhead::INNER_INERTIAL).into(),
            ..self.faders[layer]
        })
    }

    /// Calls `visit` with each playhead of the layer, and what it and its ghost add to the pose at
    /// `time`. All the weights sum to 1; those of ghosts are negative.
    #[inline(always)]
    pub(super) fn for_each_share(
        &self,
        layer: usize,
        time: Ticks,
        mut visit: impl FnMut(&Playhead, [Share; 2]),
    ) {
        let (fade, playheads) = (self.faders[layer].at(time), self.playheads(layer));
        let inner = self
            .inner_fader(layer)
            .map(|inner| inner.at(fade.older_time));
        let shares_of = |at: usize| match inner {
            _ if at + 1 == playheads.len() => fade.of_current(time, 1.0),
            None => fade.of_older(&playheads[at], 1.0),
            Some(inner) if at + 2 == playheads.len() => {
                inner.of_current(fade.older_time, fade.older)
            }
            Some(inner) => inner.of_older(&playheads[at], fade.older),
        };
        let leaving = playheads
            .iter()
            .position(|playhead| playhead.is(Playhead::LEAVING));
        for (at, playhead) in playheads.iter().enumerate() {
            let mut shares = shares_of(at);
            if let Some(leaving) = leaving {
                let handed = self.faders[layer].handed_over(time);
                if at == leaving {
                    shares
                        .iter_mut()
                        .for_each(|share| share.weight *= 1.0 - handed);
                } else if playhead.is(Playhead::HEIR) {
                    let [own, ghost] = shares_of(leaving);
                    shares[0].weight += (own.weight + ghost.weight) * handed;
                }
            }
            visit(playhead, shares);
        }
    }
}

impl RecordMut<'_> {
    /// Makes `next` the layer's current playhead, fading from all that it mixes at `now`.
    pub(super) fn switch(
        &mut self,
        layer: usize,
        next: Playhead,
        now: Ticks,
        duration: Ticks,
        inertial: bool,
    ) {
        self.move_anchor(now);
        let first = playhead_range(layer).start;
        let end = if duration > 0 {
            self.leave_behind(layer, now, inertial)
        } else {
            first
        };
        self.playheads[end] = next;
        let fades = end > first;
        self.faders[layer] = Fader {
            start: now,
            duration: if fades { duration } else { 0 },
            count: (end - first + 1) as u8,
            inertial: u8::from(inertial && fades),
            entering: 1,
            vacant: u8::from(!fades && next.playable == NONE),
            restated: 1,
            ..self.faders[layer]
        };
        if end + 1 == playhead_range(layer).end {
            self.choose_leaver(layer, now);
        }
    }

    /// Marks the older playhead of a full layer whose loss shows least, and its heir.
    fn choose_leaver(&mut self, layer: usize, now: Ticks) {
        let (mut weights, mut count) = ([0.0; BASE_PLAYHEADS], 0);
        self.view().for_each_share(layer, now, |_, [own, _]| {
            weights[count] = own.weight;
            count += 1;
        });
        let older = &mut self.playheads[playhead_range(layer).start..][..count - 1];
        let (leaver, twin) = faintest(older, |at| weights[at]);
        let others = (0..older.len()).filter(|at| *at != leaver);
        if let Some(heir) = twin.or(others.max_by(|a, b| weights[*a].total_cmp(&weights[*b]))) {
            older[leaver].set(Playhead::LEAVING, true);
            older[heir].set(Playhead::HEIR, true);
        }
    }

    /// Turns the layer's playheads into the older ones of a fade that starts at `now`. Returns the
    /// free place after them.
    fn leave_behind(&mut self, layer: usize, now: Ticks, inertial: bool) -> usize {
        let (fader, Range { start, mut end }) = (self.faders[layer], self.in_use(layer));
        let fade = fader.at(now);
        if let Some(inner) = self.view().inner_fader(layer) {
            self.stop_fade(start..end - 1, inner.at(fade.older_time), fade.older_time);
        }
        hand_over(&mut self.playheads[start..end], fader.handed_over(now));
        let is_full = |end: usize| end == playhead_range(layer).end;
        if inertial {
            self.playheads[start..end]
                .iter_mut()
                .for_each(|playhead| playhead.set(Playhead::SILENT, true));
        }
        if inertial && fader.duration > 0 && now > fader.start {
            let mut inner = self.playheads[end - 1];
            (inner.speed, inner.ghost_lag) = (fader.duration as f32, (now - fader.start) as f32);
            inner.set(Playhead::INNER, true);
            inner.set(Playhead::INNER_INERTIAL, fader.inertial != 0);
            if is_full(end) {
                end -= 1;
                shed_one(&mut self.playheads[start..end]);
            }
            self.playheads[end - 1] = inner;
            return end;
        }
        self.stop_fade(start..end, fade, now);
        for at in start..std::mem::replace(&mut end, start) {
            self.playheads[end] = self.playheads[at];
            end += usize::from(self.playheads[at].weight > 0.0);
        }
        if is_full(end) {
            shed_one(&mut self.playheads[start..end]);
            end -= 1;
        }
        end
    }

    /// Writes into `playheads` the weights and positions that their `fade` gives them at `time`.
    fn stop_fade(&mut self, playheads: Range<usize>, fade: Fade, time: Ticks) {
        for at in playheads.clone() {
            let mut playhead = self.playheads[at];
            let drawn = self.view().clock(&playhead).unbounded(fade.older_time);
            let is_older = at + 1 < playheads.end;
            if is_older {
                playhead.rate *= fade.older_pace;
            }
            let lag = self.view().clock(&playhead).unbounded(time) - drawn;
            if is_older {
                playhead.weight *= fade.older;
                playhead.set_ghost(playhead.ghost() * fade.older);
                playhead.position -= lag;
            } else {
                (playhead.weight, playhead.ghost_lag) = (fade.current, lag as f32);
                playhead.set_ghost(fade.ghost);
                playhead.set(Playhead::INNER, false);
            }
            self.playheads[at] = playhead;
        }
    }

    /// Drops the older playheads of a fade that is over.
    pub(super) fn end_fade(&mut self, layer: usize) {
        let (range, fader) = (self.in_use(layer), &mut self.faders[layer]);
        self.playheads[range.start] = self.playheads[range.end - 1];
        (fader.count, fader.duration, fader.inertial) = (1, 0, 0);
        fader.vacant = u8::from(self.playheads[range.start].playable == NONE);
    }
}

/// Makes the `share` that a leaving playhead has handed over its heir's for good.
fn hand_over(playheads: &mut [Playhead], share: f32) {
    let mut handed = 0.0;
    if let Some(leaver) = playheads
        .iter_mut()
        .find(|playhead| playhead.is(Playhead::LEAVING))
    {
        handed = (leaver.weight - leaver.ghost()) * share;
        leaver.weight *= 1.0 - share;
        leaver.set_ghost(leaver.ghost() * (1.0 - share));
    }
    for playhead in playheads {
        if playhead.is(Playhead::HEIR) {
            playhead.weight += handed;
        }
        playhead.set(Playhead::LEAVING | Playhead::HEIR, false);
    }
}

/// The playhead whose loss would show least, and the nearest other of the same motion.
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

/// Frees the last of `playheads` by giving up the faintest. Its weight goes to another of the same
/// motion if there is one, and otherwise to all in proportion.
fn shed_one(playheads: &mut [Playhead]) {
    let (lost, twin) = faintest(playheads, |at| playheads[at].weight);
    let share = playheads[lost].weight - playheads[lost].ghost();
    match twin {
        Some(heir) => playheads[heir].weight += share,
        None => {
            let factor = 1.0 / (1.0 - share).max(1e-6);
            for playhead in playheads.iter_mut() {
                playhead.weight *= factor;
                playhead.set_ghost(playhead.ghost() * factor);
            }
        }
    }
    playheads[lost..].rotate_left(1);
}
