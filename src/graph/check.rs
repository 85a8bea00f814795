//! Refusing a saved record that no stage could have written, so that all other code can trust its
//! numbers.

use super::overrides::NOT_SET;
use super::parameter::Word;
use super::playable::{Playable, SHORTEST_CYCLE};
use super::record::{BareRecord, PlayheadRef, Record};
use super::record_layout::RecordLayout;
use super::record_parts::{Playhead, RagdollState, RunningAction, Warp};
use super::{Graph, NONE, ParameterType, TOP_SPEED};
use crate::bytes::intact;
use crate::error::Result;
use crate::limits;
use crate::math::Transform;
use crate::time::{LATEST, TICKS_PER_SECOND, Ticks};
use glam::Vec4;

const LONGEST_FADE: Ticks = (limits::SECONDS as Ticks + 1) * TICKS_PER_SECOND;

fn is_time(time: Ticks) -> bool {
    (-LATEST..=LATEST).contains(&time)
}

fn is_fade(duration: Ticks) -> bool {
    (0..=LONGEST_FADE).contains(&duration)
}

impl BareRecord<'_> {
    /// Makes the checks that need no graph. Returns how much of the record's own time has passed
    /// from its anchor to `now`.
    #[inline]
    pub(super) fn check(&self, layout: &RecordLayout, now: Ticks) -> Result<Ticks> {
        let header = self.header;
        let has_speeds =
            header.speed.abs() <= TOP_SPEED && (0.0..=TOP_SPEED).contains(&header.time_scale);
        intact(
            has_speeds && (-LATEST..=now).contains(&header.anchor),
            "an instance's time is out of range",
        )?;
        let elapsed = (now - header.anchor) as f64 * f64::from(header.time_scale);
        let stays_in_range = |position: Ticks, rate: f32| {
            (position as f64).abs() + elapsed * f64::from(rate.abs()) <= (4 * LATEST) as f64
        };
        let mut free_clocks = self.part::<Ticks>(layout.free_clocks).iter();
        intact(
            header.anchor as f64 + elapsed <= LATEST as f64
                && free_clocks.all(|position| stays_in_range(*position, header.speed)),
            "an instance's time is out of range",
        )?;
        for (track, fader) in self.faders.iter().enumerate() {
            let (room, count) = (layout.playhead_range(track), usize::from(fader.count));
            let is_whole = (1..=room.len()).contains(&count)
                && is_fade(fader.duration)
                && (count > 1) == (fader.duration > 0)
                && is_time(fader.start)
                && (fader.duration == 0 || fader.start <= header.anchor)
                && (fader.inner_shape == 0 || count > 1);
            intact(is_whole, "a fade is out of range")?;
            for (at, playhead) in self.playheads[room][..count].iter().enumerate() {
                let (speeds, lags) = match fader.inner_shape != 0 && at + 2 == count {
                    true => (1.0..=LONGEST_FADE as f32, LONGEST_FADE),
                    false => (f32::MIN..=f32::MAX, LATEST),
                };
                let is_whole = stays_in_range(playhead.position, playhead.rate)
                    && speeds.contains(&playhead.speed)
                    && playhead.ghost_lag.abs() <= lags as f32
                    && playhead.weight.abs() <= 1e12
                    && (at + 1 < count
                        || !playhead.is(Playhead::LEAVING | Playhead::HEIR | Playhead::SILENT));
                intact(is_whole, "a playhead is out of range")?;
            }
        }
        Ok(elapsed as Ticks)
    }
}

impl Playable {
    /// An upper bound, with a small margin, on the rate of any playhead of this playable.
    pub(super) fn top_rate(&self) -> f32 {
        let spans = self
            .members
            .iter()
            .filter(|member| member.synced)
            .map(|member| member.span());
        let shortest = spans.min().unwrap_or(self.cycle).max(SHORTEST_CYCLE);
        1.001 * TOP_SPEED * (self.cycle as f32 / shortest as f32).max(1.0)
    }
}

impl Graph {
    /// Checks that `memory`, which has the length of a record, is a valid record that may be
    /// advanced from `now`.
    pub(crate) fn check_record(&self, memory: &[u64], now: Ticks) -> Result<()> {
        BareRecord::new(&self.layout, memory).check(&self.layout, now)?;
        self.record(memory).check()
    }
}

impl Record<'_> {
    pub(super) fn check(&self) -> Result<()> {
        let graph = self.graph;
        for slot in &graph.parameters.items {
            let words = &self.words[slot.word..][..slot.count];
            let is_valid = match slot.holds {
                ParameterType::Float | ParameterType::Vector => {
                    words.iter().all(|bits| f32::from_bits(*bits).is_finite())
                }
                ParameterType::Transform => is_transform(&Word::FIRST.read(words)),
                _ => true,
            };
            intact(is_valid, "a parameter is not finite")?;
            if slot.is_checked {
                graph.check_scaling(slot, words)?;
            }
        }
        for (track, fader) in self.faders.iter().enumerate() {
            let is_vacant = fader.count == 1 && self.current(track).playable == NONE;
            let is_state =
                fader.announced == NONE || usize::from(fader.announced) < graph.states.items.len();
            intact(
                is_state && fader.vacant == u8::from(is_vacant),
                "a layer is in no known state",
            )?;
            intact(
                self.playheads(track)
                    .all(|playhead| self.could_play(playhead)),
                "a playhead plays nothing that its graph has",
            )?;
        }
        let mut actions = self.part::<RunningAction>(graph.layout.actions).iter();
        intact(
            actions.all(|running| self.could_run(running)),
            "an action is not one of its graph's",
        )?;
        self.check_parts()
    }

    #[inline]
    fn could_play(&self, playhead: PlayheadRef) -> bool {
        let graph = self.graph;
        let state = graph.states.items.get(usize::from(playhead.state));
        let is_state = playhead.state == NONE
            || state.is_some_and(|it| it.layer == playhead.track && it.machine.is_none());
        let may_act = || {
            playhead.track >= graph.layers.items.len()
                && self.running(playhead.track).is_running != 0
        };
        is_state
            && match self.playable(&playhead) {
                None => playhead.playable == NONE && !playhead.is(Playhead::ACTING),
                Some(playable) => {
                    usize::from(playhead.leader) < playable.members.len()
                        && (playhead.rate.abs() <= TOP_SPEED
                            || playhead.rate.abs() <= playable.top_rate())
                        && (!playhead.is(Playhead::ACTING) || may_act())
                        && (playable.members.len() == 1 && graph.layout.held_words == 0
                            || playable
                                .tree
                                .could_hold(&self.words[graph.layout.held(playhead.at)], is_time))
                }
            }
    }

    fn could_run(&self, running: &RunningAction) -> bool {
        let (graph, id) = (self.graph, running.id);
        let sections = match graph.actions.items.get(usize::from(id.action)) {
            Some(action) if id.playable == NONE => action.sections.items.len(),
            None if id.action == NONE => {
                usize::from(usize::from(id.playable) < graph.playables.len())
            }
            _ => 0,
        };
        running.is_running == 0
            || usize::from(running.section) < sections
                && (running.next == NONE || usize::from(running.next) < sections)
                && is_fade(running.fade_in)
                && is_fade(running.fade_out)
                && running.speed.abs() <= TOP_SPEED
    }

    fn check_parts(&self) -> Result<()> {
        let (layout, windows) = (
            &self.graph.layout,
            self.graph.model.0.window_names.items.len(),
        );
        intact(
            self.open_windows().checked_shr(windows as u32).unwrap_or(0) == 0,
            "an open window is not one of its model's",
        )?;
        for warp in self.part::<Warp>(layout.warp) {
            let is_near = bytemuck::cast::<_, [f64; 4]>(warp.target)
                .iter()
                .all(|it| it.abs() <= 1e30);
            intact(
                is_near && usize::from(warp.window) < windows,
                "a warp is out of range",
            )?;
        }
        for rotation in self.part::<[f32; 4]>(layout.rotation) {
            intact(
                Vec4::from(*rotation).is_normalized(),
                "a rotation is not of unit length",
            )?;
        }
        for ragdoll in self.part::<RagdollState>(layout.ragdoll) {
            let has_bodies = ragdoll.is_set == 0 || self.bodies().iter().all(is_transform);
            intact(
                has_bodies && is_time(ragdoll.released_at) && is_fade(ragdoll.fade),
                "a ragdoll is out of range",
            )?;
        }
        let mut weights = self
            .part::<u32>(layout.morphs)
            .iter()
            .filter(|bits| **bits != NOT_SET);
        let is_counted = weights.clone().count() as u64 == self.overridden_morphs();
        intact(
            is_counted && weights.all(|bits| f32::from_bits(*bits).is_finite()),
            "a morph's weight is not finite",
        )
    }
}

fn is_transform(transform: &Transform) -> bool {
    transform.check().is_ok() && Vec4::from(transform.rotation).is_normalized()
}
