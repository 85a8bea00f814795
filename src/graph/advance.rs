//! Moving a record through a step: transitions, fades and events, each at its exact tick.

use super::clock::{Clock, NEVER};
use super::machine::TransitionData;
use super::motion::{Member, Playable};
use super::record::{Playhead, Record, RecordMut};
use super::{EventCursor, MOST_LAYERS, NONE};
use crate::asset::RootDelta;
use crate::time::{TICKS_PER_SECOND, Ticks, wrap};

/// Conditions that hold both ways would chain for ever, and tiny exit times nearly so. After this
/// many transitions in one millisecond, the layer waits for the next step.
const MOST_TRANSITIONS_AT_ONCE: u32 = 8;

/// What one layer has done so far in a step.
#[derive(Clone, Copy, Default)]
struct Course {
    /// How far it moved in the tick that just ended. What it crossed on the way to the step's start
    /// was the step before's to act on.
    last_move: Ticks,
    /// The transitions that it took in this millisecond of the stage's clock.
    taken: u32,
    millisecond: u32,
}

impl Course {
    fn count_transition(&mut self, now: Ticks) {
        let millisecond = (now / (TICKS_PER_SECOND / 1000)) as u32;
        if std::mem::replace(&mut self.millisecond, millisecond) != millisecond {
            self.taken = 0;
        }
        self.taken += 1;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Happening {
    Clip { clip: u16, name: u16 },
    Entered(u16),
    Exited(u16),
    Finished,
}

/// An event, before the stage says whose it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occurrence {
    pub(crate) time: Ticks,
    pub(crate) weight: f32,
    pub(crate) what: Happening,
    pub(crate) layer: u8,
}

/// What a step did to a record, and when it next needs one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) cursor: EventCursor,
    pub(crate) root_delta: RootDelta,
    /// A rate, weight or playhead changed; not only events fired.
    pub(crate) altered: bool,
    /// That change was more than the end of a fade, which leaves the current playheads as they were.
    pub(crate) steered: bool,
    /// A current playhead was replaced or moved.
    pub(crate) restated: bool,
    pub(crate) fading: bool,
    /// A layer above the base plays something.
    pub(crate) layered: bool,
    /// How many clips the pose mixes.
    pub(crate) clips: usize,
}

impl RecordMut<'_> {
    /// Moves the record over the step from `from` to `to`. Until the deadline of the
    /// [`Outcome::cursor`], that cursor can take the steps in its place.
    pub(crate) fn advance(
        &mut self,
        from: Ticks,
        to: Ticks,
        fire: &mut impl FnMut(Occurrence),
    ) -> Outcome {
        let mut outcome = Outcome {
            steered: self.header.steered != 0,
            ..Outcome::default()
        };
        if outcome.steered {
            self.derive_rates(from);
        }
        let (mut now, mut unsettled) = (from, false);
        let mut courses = [Course::default(); MOST_LAYERS];
        let courses = &mut courses[..self.faders.len()];
        let next = loop {
            let mut next = NEVER;
            for (layer, course) in courses.iter_mut().enumerate() {
                let fader = self.faders[layer];
                if fader.duration > 0 && now >= fader.start + fader.duration {
                    self.end_fade(layer);
                    outcome.altered = true;
                }
                let exit = self.take_transitions(layer, now, course, fire);
                unsettled |= exit.is_none();
                let fader = &mut self.faders[layer];
                let fade_end = if fader.duration > 0 {
                    fader.start + fader.duration
                } else {
                    NEVER
                };
                next = next.min(exit.unwrap_or(NEVER)).min(fade_end);
                outcome.restated |= std::mem::take(&mut fader.restated) != 0;
            }
            let until = next.min(to);
            self.fire_events(now, until, fire);
            if self.graph.has_root_motion {
                outcome.root_delta = outcome.root_delta.then(self.view().root_delta(now, until));
            }
            if next > to {
                break next;
            }
            now = until;
            // Before any layer's transition moves the anchor that they all share.
            for (layer, course) in courses.iter_mut().enumerate() {
                let clock = self.view().clock(self.view().current(layer));
                course.last_move = clock.at(now) - clock.at(now - 1);
            }
        };
        let record = self.view();
        outcome.cursor = (record.event_cursor(to))
            .unwrap_or_else(|| EventCursor::silent(record.next_event(0, to)));
        let upper_events = (1..record.faders.len()).map(|layer| record.next_event(layer, to));
        let deadline = match unsettled {
            true => to,
            false => upper_events.fold(next, Ticks::min),
        };
        outcome.cursor.deadline = outcome.cursor.deadline.min(deadline);
        outcome.steered |= outcome.restated;
        outcome.altered |= outcome.steered;
        self.view().describe(&mut outcome);
        outcome
    }

    /// Takes the transitions that are due at `now`. Returns when the next exit time comes, or
    /// `None` if the chain had to be cut.
    fn take_transitions(
        &mut self,
        layer: usize,
        now: Ticks,
        course: &mut Course,
        fire: &mut impl FnMut(Occurrence),
    ) -> Option<Ticks> {
        while course.taken < MOST_TRANSITIONS_AT_ONCE {
            self.announce(layer, now, fire);
            match self.view().next_transition(
                self.graph,
                layer,
                now,
                std::mem::take(&mut course.last_move),
            ) {
                Err(next_exit) => return Some(next_exit),
                Ok(transition) => {
                    course.count_transition(now);
                    transition.triggers().for_each(|word| self.words[word] = 0);
                    let next = self.view().enter(transition.to, 1.0, 0);
                    self.switch(layer, next, now, transition.fade, transition.inertial);
                }
            }
        }
        self.announce(layer, now, fire);
        None
    }

    fn announce(&mut self, layer: usize, time: Ticks, fire: &mut impl FnMut(Occurrence)) {
        if std::mem::take(&mut self.faders[layer].entering) == 0 {
            return;
        }
        let entered = self.view().current(layer).state;
        let exited = std::mem::replace(&mut self.faders[layer].announced, entered);
        for (state, what) in [
            (exited, Happening::Exited(exited)),
            (entered, Happening::Entered(entered)),
        ] {
            if state != NONE {
                fire(Occurrence {
                    time,
                    weight: 1.0,
                    what,
                    layer: layer as u8,
                });
            }
        }
    }

    /// Fires what the playheads cross from `from` to `to`.
    fn fire_events(&mut self, from: Ticks, to: Ticks, fire: &mut impl FnMut(Occurrence)) {
        for layer in 0..self.faders.len() {
            let range = self.in_use(layer);
            for at in range.clone() {
                let (playhead, is_current) = (self.playheads[at], at + 1 == range.end);
                self.playheads[at].set(Playhead::STARTING, false);
                (self.view()).fire_playhead(layer, &playhead, is_current, [from, to], fire);
            }
        }
    }
}

impl Record<'_> {
    /// The transition to take at `now`, or else the time of the next exit whose conditions hold.
    fn next_transition<'g>(
        &self,
        graph: &'g super::Graph,
        layer: usize,
        now: Ticks,
        last_move: Ticks,
    ) -> Result<&'g TransitionData, Ticks> {
        let current = self.current(layer);
        // A motion that the host plays directly is outside the machine until it names a state.
        let state = graph
            .states
            .items
            .get(usize::from(current.state))
            .ok_or(NEVER)?;
        let holds = |transition: &&TransitionData| transition.conditions_hold(self.words);
        let leaves = |transition: &&TransitionData| {
            transition.to != current.state || transition.triggers().next().is_some()
        };
        let from_any = graph.layers.items[layer]
            .from_any_state
            .iter()
            .filter(holds)
            .take_while(leaves);
        let mut next_exit = NEVER;
        for transition in from_any.chain(state.transitions.iter().filter(holds)) {
            let Some(exit) = transition.exit else {
                return Ok(transition);
            };
            let clock = self.clock(current);
            let share = if clock.rate < 0.0 { 1.0 - exit } else { exit };
            let mark = (share * clock.length as f64).round() as Ticks;
            let due = if clock.looping {
                let past = (clock.at(now) - mark) * last_move.signum();
                wrap(past, clock.length) < last_move.abs()
            } else {
                clock.has_reached(mark, now)
            };
            if due {
                return Ok(transition);
            }
            next_exit = next_exit.min(clock.next_crossing(mark, now));
        }
        Err(next_exit)
    }

    /// The motion of `playhead`, unless it has none or fires nothing.
    #[inline(always)]
    fn audible(&self, playhead: &Playhead) -> Option<&Playable> {
        (self.playable(playhead)).filter(|_| !playhead.is(Playhead::SILENT))
    }

    /// Calls `visit` with each member of `playable` whose events fire, and with its clock.
    #[inline(always)]
    fn for_each_firing(
        &self,
        playhead: &Playhead,
        playable: &Playable,
        mut visit: impl FnMut(&Member, Clock),
    ) {
        let mix = playable.mix(self.words);
        let leader = mix.leader();
        for &(index, _) in mix.terms() {
            let member = playable.member(index);
            // A clip of no length has only its start to fire at, so it does not wait to lead.
            if (index == leader || member.duration == 0) && !member.events.is_empty() {
                visit(member, self.member_clock(playhead, member));
            }
        }
    }

    /// When, after `time`, the layer's playheads next have something to fire.
    fn next_event(&self, layer: usize, time: Ticks) -> Ticks {
        let mut next = NEVER;
        for playhead in self.playheads(layer) {
            if let Some(playable) = self.audible(playhead) {
                self.for_each_firing(playhead, playable, |member, clock| {
                    next = next.min(clock.next_event(&member.events, time));
                });
            }
        }
        let current = self.current(layer);
        if self.audible(current).is_some() && !current.is(Playhead::LOOPING) {
            let clock = self.clock(current);
            next = next.min(clock.next_crossing(clock.end(), time));
        }
        next
    }

    fn fire_playhead(
        &self,
        layer: usize,
        playhead: &Playhead,
        is_current: bool,
        [from, to]: [Ticks; 2],
        fire: &mut impl FnMut(Occurrence),
    ) {
        let Some(playable) = self.audible(playhead) else {
            return;
        };
        let starting = playhead.is(Playhead::STARTING);
        let time_of = |clock: &Clock, position: Ticks| {
            if position == clock.at(from) {
                from
            } else {
                clock.time_of(position).clamp(from, to)
            }
        };
        let mut occur = |time: Ticks, what: Happening| {
            let fade = self.faders[layer].at(time);
            let share = if is_current {
                fade.current
            } else {
                fade.older * playhead.weight
            };
            let weight = share * self.graph.layers.items[layer].weight(self.words);
            fire(Occurrence {
                time,
                weight,
                what,
                layer: layer as u8,
            });
        };
        self.for_each_firing(playhead, playable, |member, clock| {
            let span = [clock.at(from), clock.at(to)];
            clock.cross(&member.events, span, starting, |event, position| {
                let (clip, name) = (member.clip, event.name);
                occur(time_of(&clock, position), Happening::Clip { clip, name });
            });
        });
        if is_current && !playhead.is(Playhead::LOOPING) {
            let clock = self.clock(playhead);
            let end = clock.end();
            if clock.at(to) == end && (starting || clock.at(from) != end) {
                occur(time_of(&clock, end), Happening::Finished);
            }
        }
    }

    fn describe(&self, outcome: &mut Outcome) {
        for (layer, fader) in self.faders.iter().enumerate() {
            if fader.vacant == 0 && self.graph.layers.items[layer].weight(self.words) > 0.0 {
                outcome.fading |= fader.duration > 0;
                outcome.layered |= layer > 0;
                let playables = self
                    .playheads(layer)
                    .iter()
                    .filter_map(|playhead| self.playable(playhead));
                outcome.clips += playables
                    .map(|playable| playable.mix(self.words).terms().len())
                    .sum::<usize>();
            }
        }
    }
}
