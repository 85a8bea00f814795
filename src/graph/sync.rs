//! Keeping clips in step: by their markers within a blend, and by their events across a transition.

use super::clock::Clock;
use super::inputs::Inputs;
use super::playable::Member;
use super::record::RecordMut;
use super::record_parts::Playhead;
use crate::asset::ModelData;
use crate::asset::clip::ClipEvent;
use crate::error::{Error, Result};
use crate::limits;
use crate::time::{Ticks, wrap};

/// The most times that the markers' order may repeat in one cycle of a blend.
const MOST_REPEATS: usize = 64;

/// Gives the synced `members` one cycle in which their `markers` coincide, and returns its length.
///
/// A walk marked L R and a run marked L R L R repeat one order. The cycle holds as many repeats as
/// make whole laps of both.
pub(super) fn align(
    model: &ModelData,
    members: &mut [Member],
    markers: &[u16],
    needs_markers: &[bool],
) -> Result<Ticks> {
    let refuse = |member: &Member| {
        let name = model.clips.name_at(member.clip.into());
        Error::invalid(format!(
            "clip {name:?} does not have the blend's markers, at distinct times and in the order of the other clips"
        ))
    };
    let mut marked = Vec::new();
    for (index, member) in members
        .iter()
        .enumerate()
        .filter(|(_, member)| member.synced)
    {
        let own: Vec<_> = member
            .events
            .iter()
            .filter(|event| markers.contains(&event.name))
            .copied()
            .collect();
        if !own.is_empty() {
            marked.push((index, own));
        } else if needs_markers[index] {
            return Err(refuse(member));
        }
    }
    let mut count = 1;
    if let Some((_, first)) = marked.first() {
        let repeats_after = |period: &usize| {
            (0..first.len()).all(|at| first[at].name == first[(at + period) % first.len()].name)
        };
        let period = (1..first.len()).find(repeats_after).unwrap_or(first.len());
        for (index, own) in &marked {
            if !own.len().is_multiple_of(period) {
                return Err(refuse(&members[*index]));
            }
            count = (count..)
                .step_by(count)
                .find(|count| count.is_multiple_of(own.len()))
                .unwrap_or(count);
            // Clips that all have the same number of markers may have any number.
            if count > own.len().min(first.len()) {
                limits::check(
                    "repeats of the markers in a blend's cycle",
                    count / period,
                    MOST_REPEATS,
                )?;
            }
        }
        for (index, own) in &marked {
            members[*index].laps = (count / own.len()) as u8;
        }
    }
    let cycle = members
        .iter()
        .filter(|member| member.synced)
        .map(Member::span)
        .max()
        .unwrap_or(0);
    let Some((first_index, first)) = marked.first() else {
        return Ok(cycle);
    };

    let time_of = |member: &Member, own: &[ClipEvent], at: usize| {
        own[at % own.len()].time + (at / own.len()) as Ticks * member.duration
    };
    let scale = cycle as f64 / members[*first_index].span() as f64;
    let mut positions: Vec<_> = (0..count)
        .map(|at| (time_of(&members[*first_index], first, at) as f64 * scale) as Ticks)
        .collect();
    positions.push(positions[0] + cycle);
    for (index, own) in &marked {
        let member = &mut members[*index];
        let agrees = |shift: &usize| {
            (0..count).all(|at| own[(at + shift) % own.len()].name == first[at % first.len()].name)
        };
        let warp = (0..own.len()).find(agrees).map(|shift| {
            let point =
                |(at, position): (usize, &Ticks)| [*position, time_of(member, own, at + shift)];
            positions
                .iter()
                .enumerate()
                .map(point)
                .collect::<Box<[_]>>()
        });
        let is_rising = |pair: &[[Ticks; 2]]| pair[0][0] < pair[1][0] && pair[0][1] < pair[1][1];
        member.warp = warp
            .filter(|warp| warp.windows(2).all(is_rising))
            .ok_or_else(|| refuse(member))?;
    }
    Ok(cycle)
}

/// The span of a loop between two consecutive events.
#[derive(Clone, Copy)]
struct Interval {
    names: [u16; 2],
    start: Ticks,
    length: Ticks,
}

/// The intervals between consecutive `events`, counting only the names that `others` have too.
fn intervals<'a>(
    events: &'a [ClipEvent],
    others: &'a [ClipEvent],
    cycle: Ticks,
) -> impl Iterator<Item = Interval> + Clone + 'a {
    let common = events
        .iter()
        .filter(|event| others.iter().any(|other| other.name == event.name));
    let next_lap = common.clone().take(1).map(move |event| ClipEvent {
        time: event.time + cycle,
        ..*event
    });
    let ends = common.clone().skip(1).copied().chain(next_lap);
    (common.zip(ends))
        .map(|(start, end)| Interval {
            names: [start.name, end.name],
            start: start.time,
            length: end.time - start.time,
        })
        .filter(|interval| interval.length > 0)
}

/// Returns the position on the new clock that is in step with the old clock at `now`, and the ratio
/// of the old rate to the new rate that keeps the clocks in step.
fn same_phase(
    [old_events, new_events]: [&[ClipEvent]; 2],
    [old, new]: [Clock; 2],
    now: Ticks,
) -> (Ticks, f64) {
    let (position, pace) = (old.wrapped(now), old.length as f64 / new.length as f64);
    let old_intervals = intervals(old_events, new_events, old.length);
    let new_intervals = intervals(new_events, old_events, new.length);
    let into = |interval: &Interval| wrap(position - interval.start, old.length);
    let here =
        (old_intervals.clone()).find(|it| old.looping && new.looping && into(it) < it.length);
    let there = here.and_then(|here| {
        let disagreement = |it: &Interval| (it.names != here.names, it.names[0] != here.names[0]);
        new_intervals.clone().min_by_key(disagreement)
    });
    let scaled = |part: Ticks, from: Ticks, to: Ticks| {
        (i128::from(part) * i128::from(to) / i128::from(from)) as Ticks
    };
    match here.zip(there) {
        Some((here, there)) => (
            wrap(
                there.start + scaled(into(&here), here.length, there.length),
                new.length,
            ),
            pace * new_intervals.count() as f64 / old_intervals.count() as f64,
        ),
        None => (scaled(position, old.length, new.length), pace),
    }
}

impl RecordMut<'_> {
    /// Starts `next` in step with the current playhead of `track`. If the current playhead
    /// `goes_on` playing, it takes the pace of `next` and is muted.
    pub(super) fn sync_with_current(
        &mut self,
        track: usize,
        next: &mut Playhead,
        now: Ticks,
        goes_on: bool,
    ) {
        let (record, old) = (self.view(), self.view().current(track));
        let (Some(from), Some(to)) = (record.playable(&old), record.playable(next)) else {
            return;
        };
        let (from, to) = (
            from.member(old.leader.into()),
            to.member(next.leader.into()),
        );
        let (old_clock, new_clock) = (record.clock(&old), record.clock(next));
        if !(from.synced && to.synced && old_clock.length > 0 && new_clock.length > 0) {
            return;
        }
        let (position, pace) = same_phase([&from.events, &to.events], [old_clock, new_clock], now);
        next.position = position;
        next.set(Playhead::STARTING, old.is(Playhead::STARTING));
        if goes_on {
            let held = Inputs {
                is_live: false,
                ..record.inputs(old)
            };
            let factor = next.rate * pace as f32 / record.rate(&old, held);
            let old = self.current_mut(track);
            old.speed *= if factor.is_normal() && factor > 0.0 {
                factor
            } else {
                1.0
            };
            old.set(Playhead::MUTED, true);
        }
    }
}
