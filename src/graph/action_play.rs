//! Playing actions.
//!
//! An action track fades between sections as a layer does between states. Where it plays nothing,
//! the layer beneath it shows.

use super::action::ActionId;
use super::advance::TrackStep;
use super::clock::NEVER;
use super::easing::Shape;
use super::events::{RawEvent, RawEventKind};
use super::record::{PlayheadRef, Record, RecordMut};
use super::record_parts::{Fader, Playhead, RunningAction};
use super::{Action, ActionOptions, Graph, NONE, Section};
use crate::error::{Error, Result};
use crate::math::set_bits;
use crate::time::{self, Ticks};
use bytemuck::Zeroable;

/// The playback state of the action over a layer. The values are exact at every tier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActionPlayback {
    /// The action that is playing.
    pub action: Action,
    /// The current section, or `None` if the action is a clip or a blend.
    pub section: Option<Section>,
    /// Seconds into the section.
    pub time: f32,
    /// The time as a fraction of the section, from 0 to 1.
    pub progress: f32,
    /// The blend weight of the action over its layer, which the fades raise and lower.
    pub weight: f32,
}

impl RunningAction {
    /// Translates `was` from the `old` graph to `graph`. Returns `None` if `graph` lacks the action
    /// or its current section.
    pub(super) fn inherited(graph: &Graph, old: &Graph, was: Self) -> Option<Self> {
        if was.is_running == 0 {
            return Some(was);
        }
        if was.id.action == NONE {
            let playable = graph.playable_like(old, was.id.playable)?;
            return Some(Self {
                id: ActionId { playable, ..was.id },
                ..was
            });
        }
        let action = graph
            .actions
            .counterpart(&old.actions, was.id.action.into())?;
        let old_sections = &old.actions.items[usize::from(was.id.action)].sections;
        let section = |at: u16| {
            Some(
                graph.actions.items[action]
                    .sections
                    .counterpart(old_sections, at.into())? as u16,
            )
        };
        Some(Self {
            id: ActionId {
                action: action as u16,
                ..was.id
            },
            section: section(was.section)?,
            next: section(was.next).unwrap_or(NONE),
            ..was
        })
    }

    /// How long a jump to `section` takes: its own fade, or else the action's fade in.
    fn fade_to(&self, graph: &Graph, section: u16) -> Ticks {
        match graph.section_of(self.id, section).fade {
            0 => self.fade_in,
            fade => fade,
        }
    }

    /// The playable of the current section.
    pub(super) fn playable(&self, graph: &Graph) -> u16 {
        graph.section_of(self.id, self.section).playable
    }

    /// Whether the section's playhead can simply loop.
    fn loops(&self, graph: &Graph) -> bool {
        self.next == self.section && graph.section_of(self.id, self.section).fade == 0
    }
}

impl<'a> Record<'a> {
    /// The track of the actions over `layer`, if that track plays anything.
    #[inline(always)]
    pub(super) fn playing_actions(&self, layer: usize) -> Option<usize> {
        self.graph
            .action_track(layer)
            .filter(|track| self.faders[*track].vacant == 0)
    }

    /// The blend weight that the actions over `layer` leave to the layer itself at `time`.
    #[inline]
    pub(super) fn uncovered(&self, layer: usize, time: Ticks) -> f32 {
        self.playing_actions(layer).map_or(1.0, |track| {
            let empty = self
                .playheads(track)
                .filter(|playhead| playhead.playable == NONE);
            empty
                .map(|playhead| self.faders[track].at(time).weight(playhead))
                .fold(0.0, |sum, it| sum + it)
        })
    }

    pub(super) fn running(&self, track: usize) -> RunningAction {
        self.part(self.graph.layout.actions)[track - self.graph.layers.items.len()]
    }

    /// The playhead of the running action's section.
    pub(super) fn acting(&self, track: usize) -> Option<PlayheadRef<'a>> {
        self.playheads(track)
            .find(|playhead| playhead.is(Playhead::ACTING))
    }

    /// Whether the action on `track` has reached the end of a range of a clip, and goes on with the
    /// adjacent range. A window that spans both ranges stays open.
    pub(super) fn is_between_ranges(&self, track: usize, now: Ticks) -> bool {
        let Some(playhead) = self
            .acting(track)
            .filter(|it| it.is_current && !it.is(Playhead::LOOPING))
        else {
            return false;
        };
        let (running, clock) = (self.running(track), self.clock(&playhead));
        if running.next == NONE || !clock.has_reached(clock.end(), now) {
            return false;
        }
        let next = self.graph.section_of(running.id, running.next);
        let [old, new] = [playhead.playable, next.playable]
            .map(|playable| &*self.graph.playables[usize::from(playable)].members);
        let ([earlier], [later]) = (if clock.rate < 0.0 {
            (new, old)
        } else {
            (old, new)
        }) else {
            return false;
        };
        next.fade == 0
            && earlier.clip == later.clip
            && earlier.start + earlier.duration == later.start
    }

    pub(crate) fn action_playback(&self, layer: usize, now: Ticks) -> Option<ActionPlayback> {
        let (track, now) = (self.graph.action_track(layer)?, self.own_time(now));
        let (running, playhead) = (self.running(track), self.acting(track)?);
        let clock = self.clock(&playhead);
        Some(ActionPlayback {
            action: self.graph.action_handle(running.id),
            section: (running.id.action != NONE).then(|| {
                self.graph
                    .section_handle(running.id.action, running.section)
            }),
            time: time::seconds(clock.wrapped(now)) as f32,
            progress: clock.fraction(clock.wrapped(now)),
            weight: 1.0 - self.uncovered(layer, now),
        })
    }

    /// Returns a mask of the tracks that the action `id` runs on.
    fn tracks_of(&self, id: ActionId) -> u64 {
        let runs =
            |track: &usize| self.running(*track).is_running != 0 && self.running(*track).id == id;
        (self.graph.layers.items.len()..self.faders.len())
            .filter(runs)
            .fold(0, |bits, track| bits | 1 << track)
    }
}

impl RecordMut<'_> {
    pub(super) fn running_mut(&mut self, track: usize) -> &mut RunningAction {
        let number = track - self.graph.layers.items.len();
        &mut self.part_mut(self.graph.layout.actions)[number]
    }

    /// Returns `false`, and changes nothing, if an action of a higher priority runs on the layer.
    pub(crate) fn play_action(
        &mut self,
        action: Action,
        options: ActionOptions,
        now: Ticks,
        mut fire: &mut dyn FnMut(RawEvent),
    ) -> Result<bool> {
        let (graph, id) = (self.graph, self.graph.action_id(action)?);
        let options = (graph.actions.items.get(usize::from(id.action)))
            .map_or(options, |data| options.or(data.options));
        let [fade_in, fade_out] = options.fades()?;
        let layer = options
            .layer
            .map_or(Ok(0), |layer| graph.layer_index(layer))?;
        let track = (graph.action_track(layer)).ok_or_else(|| {
            Error::invalid(
                "the layer does not allow actions; see `DefinitionBuilder::allow_actions`",
            )
        })?;
        let section = options
            .section
            .map_or(Ok(0), |section| graph.section_index(id, section))?;
        let (before, priority) = (self.view().running(track), options.priority.unwrap_or(0));
        if before.is_running != 0 && before.priority > priority {
            return Ok(false);
        }
        self.end_action(track, RawEventKind::ActionInterrupted, now, &mut fire);
        *self.running_mut(track) = RunningAction {
            fade_in,
            fade_out,
            id,
            speed: options.speed.unwrap_or(1.0),
            priority,
            section,
            next: NONE,
            is_running: 1,
            shape: Shape::eased(options.easing.unwrap_or_default()).0.into(),
            is_in_place: (!options.root_motion.unwrap_or(layer == 0)).into(),
        };
        self.enter_section(track, section, Some(fade_in), now, &mut fire);
        if options.looping == Some(true) {
            self.set_next(track, section, now);
        }
        Ok(true)
    }

    /// Returns whether the action was running.
    pub(crate) fn stop_action(
        &mut self,
        action: Action,
        fade: Option<f32>,
        now: Ticks,
        mut fire: &mut dyn FnMut(RawEvent),
    ) -> Result<bool> {
        let fade = fade.map(time::checked_ticks).transpose()?;
        let tracks = self.view().tracks_of(self.graph.action_id(action)?);
        for track in set_bits(tracks) {
            if fade.is_some() || self.view().current(track).playable != NONE {
                self.fade_action_out(track, fade, now);
            }
            self.end_action(track, RawEventKind::ActionInterrupted, now, &mut fire);
        }
        Ok(tracks != 0)
    }

    /// Returns whether the action was running.
    pub(crate) fn jump_to_section(
        &mut self,
        action: Action,
        section: Section,
        now: Ticks,
        mut fire: &mut dyn FnMut(RawEvent),
    ) -> Result<bool> {
        let id = self.graph.action_id(action)?;
        let (section, tracks) = (
            self.graph.section_index(id, section)?,
            self.view().tracks_of(id),
        );
        for track in set_bits(tracks) {
            self.enter_section(
                track,
                section,
                Some(self.view().running(track).fade_to(self.graph, section)),
                now,
                &mut fire,
            );
        }
        Ok(tracks != 0)
    }

    /// Returns whether the action was running.
    pub(crate) fn set_next_section(
        &mut self,
        action: Action,
        section: Option<Section>,
        now: Ticks,
    ) -> Result<bool> {
        let id = self.graph.action_id(action)?;
        let next = section.map_or(Ok(NONE), |section| self.graph.section_index(id, section))?;
        let tracks = self.view().tracks_of(id);
        set_bits(tracks).for_each(|track| self.set_next(track, next, now));
        Ok(tracks != 0)
    }

    fn set_next(&mut self, track: usize, next: u16, now: Ticks) {
        self.move_anchor(now);
        self.running_mut(track).next = next;
        let loops = self.view().running(track).loops(self.graph);
        if let Some(at) = self
            .view()
            .acting(track)
            .filter(|it| it.is_current)
            .map(|it| it.at)
        {
            let clock = self.view().clock(&self.playheads[at]);
            // A backward loop at position 0 still has a whole lap to play, so move it to the end.
            if clock.looping && !loops && clock.rate < 0.0 && clock.position == 0 {
                self.playheads[at].position = clock.length;
            }
            self.playheads[at].set(Playhead::LOOPING, loops);
        }
    }

    /// Starts `section` with a `fade`. Without a fade, the section replaces the previous section's
    /// playhead, and any fade that is under way continues.
    fn enter_section(
        &mut self,
        track: usize,
        section: u16,
        fade: Option<Ticks>,
        now: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) {
        if fade.is_some() || !self.view().is_between_ranges(track, now) {
            self.release_section(track, now, fire);
        }
        let data = self
            .graph
            .section_of(self.view().running(track).id, section);
        let running = self.running_mut(track);
        running.next = if running.id.action == NONE {
            running.next
        } else {
            data.next
        };
        running.section = section;
        let running = *running;
        let mut playhead = Playhead::new(
            data.playable,
            NONE,
            running.speed,
            running.loops(self.graph),
        );
        playhead.set(Playhead::ACTING, true);
        playhead.set(Playhead::IN_PLACE, running.is_in_place != 0);
        self.move_anchor(now);
        let playhead = self.view().started(playhead, 0);
        if let Some(fade) = fade {
            self.switch(track, playhead, now, fade, Shape(running.shape as u8));
        } else {
            *self.current_mut(track) = playhead;
            self.hold_inputs(self.view().current(track).at, now, true);
            self.faders[track].flags |= Fader::RESTARTED;
        }
        if running.id.action != NONE {
            let what = RawEventKind::SectionEntered {
                action: running.id.action,
                section,
            };
            fire(RawEvent::new(what, self.graph.layer_of(track), now));
        }
    }

    fn fade_action_out(&mut self, track: usize, fade: Option<Ticks>, now: Ticks) {
        let (running, nothing) = (
            self.view().running(track),
            Playhead::new(NONE, NONE, 1.0, true),
        );
        self.switch(
            track,
            nothing,
            now,
            fade.unwrap_or(running.fade_out),
            Shape(running.shape as u8),
        );
    }

    /// Ends the windows of the section that plays, and leaves its playhead to fade.
    fn release_section(&mut self, track: usize, now: Ticks, fire: &mut impl FnMut(RawEvent)) {
        self.set_windows(track, 0, now, fire);
        for at in self.view().in_use(track) {
            self.playheads[at].set(Playhead::ACTING, false);
        }
    }

    /// Ends the action on `track`, if an action runs there, and fires its `ending` event.
    pub(super) fn end_action(
        &mut self,
        track: usize,
        ending: fn(ActionId) -> RawEventKind,
        now: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) {
        self.release_section(track, now, fire);
        let running = std::mem::replace(self.running_mut(track), RunningAction::zeroed());
        if running.is_running != 0 {
            fire(RawEvent::new(
                ending(running.id),
                self.graph.layer_of(track),
                now,
            ));
        }
    }

    /// Handles what is due at `now` for the action on `track`, and returns the next due time.
    pub(super) fn run_action(
        &mut self,
        track: usize,
        now: Ticks,
        step: &mut TrackStep,
        fire: &mut impl FnMut(RawEvent),
    ) -> Ticks {
        loop {
            self.announce(track, now, fire);
            let (record, running) = (self.view(), self.view().running(track));
            if running.is_running == 0 || !step.may_go_on() {
                return NEVER;
            }
            // If a fade has already dropped the action's playhead, the action is finished.
            let Some(playhead) = record.acting(track) else {
                self.end_action(track, RawEventKind::ActionFinished, now, fire);
                return NEVER;
            };
            if playhead.is(Playhead::LOOPING) {
                return NEVER;
            }
            let (clock, is_fading_out) = (record.clock(&playhead), !playhead.is_current);
            let time_of = |mark| {
                if clock.has_reached(mark, now) {
                    now
                } else {
                    clock.next_crossing(mark, now)
                }
            };
            let end = time_of(clock.end());
            let due = match (running.next, is_fading_out) {
                (NONE, false) if end != NEVER => {
                    (end - running.fade_out).max(time_of(clock.position_at(0.5)))
                }
                (NONE, true) | (_, false) => end,
                // The next section was set during the fade out. Fade to it at once, or the layer
                // would show between the two sections.
                (_, true) => now,
            };
            if due > now {
                return due;
            }
            step.count_transition(now);
            match (running.next, is_fading_out) {
                (NONE, false) => self.fade_action_out(track, None, now),
                (NONE, true) => self.end_action(track, RawEventKind::ActionFinished, now, fire),
                (next, _) => {
                    let fade = match is_fading_out {
                        true => Some(running.fade_to(self.graph, next)),
                        false => Some(self.graph.section_of(running.id, next).fade)
                            .filter(|fade| *fade > 0),
                    };
                    self.enter_section(track, next, fade, now, fire);
                    // A loop that the host asked for lasts until the host asks for another section.
                    if next == running.section {
                        self.set_next(track, next, now);
                    }
                }
            }
        }
    }
}
