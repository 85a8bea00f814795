//! Keeping a playhead's copy of its blend's parameters current, and choosing the blend's leader.
//!
//! The events and windows of a blend come from its *leader*, which is the heaviest member. Two
//! clips may have the same event at different phases. If the lead passed between those phases, the
//! event would fire twice or never. So the lead passes only where both clips have fired each event
//! equally often.

use super::clock::{Clock, NEVER};
use super::playable::Playable;
use super::record::{PlayheadRef, Record, RecordMut};
use super::record_parts::{Fader, Playhead};
use crate::time::{Ticks, wrap};

/// An event or a window edge, which a member has at some position.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    Event(u16),
    WindowStart(u16),
    WindowEnd(u16),
}

fn markers(
    playable: &Playable,
    member: u16,
    clock: Clock,
) -> impl Iterator<Item = (Marker, Ticks)> + Clone {
    let events = playable
        .member(member)
        .events
        .iter()
        .map(|event| (Marker::Event(event.name), event.time));
    let edges = playable
        .tree
        .windows(member.into())
        .iter()
        .flat_map(|window| {
            [
                (Marker::WindowStart(window.name), window.start),
                (Marker::WindowEnd(window.name), window.start + window.length),
            ]
        });
    (events.chain(edges)).map(move |(marker, at)| {
        (
            marker,
            if clock.looping {
                wrap(at, clock.length)
            } else {
                at
            },
        )
    })
}

/// Returns `None` if the lead can pass between two `members` at `now`, and otherwise the time to
/// ask again.
fn next_chance(playable: &Playable, members: [u16; 2], clock: Clock, now: Ticks) -> Option<Ticks> {
    let ([old, new], position) = (
        members.map(|member| markers(playable, member, clock)),
        clock.wrapped(now),
    );
    let is_below = |at: Ticks| at < position || at == position && clock.rate >= 0.0;
    let disagrees = |(marker, _): (Marker, Ticks)| {
        let [(old_total, old_below), (new_total, new_below)] =
            [old.clone(), new.clone()].map(|markers| {
                let own = markers.filter(|(other, _)| *other == marker);
                own.fold((0, 0), |(total, below), (_, at)| {
                    (total + 1, below + usize::from(is_below(at)))
                })
            });
        old_total == new_total && old_below != new_below
    };
    let crossings = old
        .clone()
        .chain(new.clone())
        .map(|(_, at)| clock.next_crossing(at, now));
    old.clone()
        .any(disagrees)
        .then(|| crossings.fold(NEVER, Ticks::min))
}

impl RecordMut<'_> {
    /// Copies the current parameters into the words that playhead `at` holds. Returns whether that
    /// made the pose jump.
    #[inline]
    pub(super) fn hold_inputs(&mut self, at: usize, now: Ticks, is_new: bool) -> bool {
        let Some(playable) = self
            .graph
            .playables
            .get(usize::from(self.playheads[at].playable))
        else {
            return false;
        };
        let (parameters, held) = self.words.split_at_mut(self.graph.layout.held(at).start);
        !held.is_empty() && playable.tree.hold(parameters, held, now, is_new)
    }

    /// Makes the heaviest member the leader of playhead `at`, whatever the playhead's position.
    pub(super) fn choose_leader(&mut self, track: usize, at: usize) {
        let (record, playhead) = (self.view(), self.view().playhead(track, at));
        let heaviest = record
            .playable(&playhead)
            .map(|playable| playable.heaviest(record.inputs(playhead)));
        self.playheads[at].leader = heaviest.unwrap_or(0) as u8;
    }

    /// Updates the held inputs and the leader of the current playhead of `track`. Returns when the
    /// track next needs this update.
    #[inline]
    pub(super) fn follow_inputs(&mut self, track: usize, now: Ticks) -> Ticks {
        if self.graph.layout.held_words == 0 {
            return NEVER;
        }
        let at = self.view().current(track).at;
        if self.hold_inputs(at, now, false) {
            self.faders[track].flags |= Fader::RESTARTED;
        }
        let (record, current) = (self.view(), self.view().current(track));
        let next = record.next_choice_end(track, now);
        let Some(playable) = record.playable(&current) else {
            return next;
        };
        let members = [
            current.leader.into(),
            playable.heaviest(record.inputs(current)),
        ];
        if members[0] != members[1] {
            let must_agree = !current.is(Playhead::STARTING)
                && members.iter().all(|it| playable.member(*it).synced);
            if must_agree
                && let Some(chance) = next_chance(playable, members, record.clock(&current), now)
            {
                return next.min(chance);
            }
            self.playheads[at].leader = members[1] as u8;
        }
        next
    }
}

impl Record<'_> {
    /// When, after `now`, the first fade of a choice on `track` ends.
    #[inline]
    pub(super) fn next_choice_end(&self, track: usize, now: Ticks) -> Ticks {
        let end = |playhead: PlayheadRef| {
            let playable = self
                .playable(&playhead)
                .filter(|playable| playable.space.is_none())?;
            Some(
                playable
                    .tree
                    .next_fade_end(&self.words[self.graph.layout.held(playhead.at)], now),
            )
        };
        self.playheads(track)
            .filter_map(end)
            .fold(NEVER, Ticks::min)
    }
}
