//! Windows: events with a length.
//!
//! A record has a bit for each window that is open on a track. A step stops at every edge of a
//! window, and each begin or end event is a change of that bit. So begins and ends alternate,
//! whatever the playhead does.

use super::clock::{Clock, NEVER};
use super::events::{RawEvent, RawEventKind};
use super::record::{PlayheadRef, Record, RecordMut};
use crate::asset::WindowName;
use crate::asset::annotations::ClipWindow;
use crate::math::set_bits;
use crate::time::{Ticks, wrap};

impl ClipWindow {
    /// Whether the window is open at `now`. It includes the edge that the clock enters by, and
    /// excludes the other edge.
    fn is_open(&self, clock: &Clock, now: Ticks) -> bool {
        let position = clock.wrapped(now);
        let has_stopped = !clock.looping && position == clock.end();
        !has_stopped
            && wrap(
                position - self.start - Ticks::from(clock.rate < 0.0),
                clock.length,
            ) < self.length
    }

    /// The positions of its start and its end.
    fn edges(&self, clock: &Clock) -> [Ticks; 2] {
        [
            self.start,
            wrap(self.start + self.length - 1, clock.length) + 1,
        ]
    }

    /// When, after `now`, the clock next leaves the window.
    fn next_close(&self, clock: &Clock, now: Ticks) -> Ticks {
        let edge = self.edges(clock)[usize::from(clock.rate >= 0.0)];
        let stop = if clock.looping {
            NEVER
        } else {
            clock.next_crossing(clock.end(), now)
        };
        clock.next_crossing(edge, now).min(stop)
    }
}

impl<'a> Record<'a> {
    /// The windows that are open on any track.
    #[inline]
    pub(super) fn open_windows(&self) -> u64 {
        self.part::<u64>(self.graph.layout.windows)
            .iter()
            .fold(0, |all, own| all | own)
    }

    /// The names of the open windows.
    pub(crate) fn windows(&self) -> impl Iterator<Item = WindowName> + use<'a> {
        let names = &self.graph.model.0.window_names;
        set_bits(self.open_windows()).map(|name| WindowName(names.key(name)))
    }

    pub(crate) fn is_window_open(&self, name: WindowName) -> crate::Result<bool> {
        Ok(self.open_windows() >> self.graph.model.0.window_index(name)? & 1 == 1)
    }

    /// The playhead whose windows count on `track`, with those windows and their clock. On a layer
    /// this is the current playhead, so an interrupted state's windows end at once.
    fn windows_of(&self, track: usize) -> Option<(PlayheadRef<'a>, &'a [ClipWindow], Clock)> {
        let playhead = match track < self.graph.layers.items.len() {
            true => self.current(track),
            false => self.acting(track)?,
        };
        let playable = self.playable(&playhead)?;
        let clock = self.member_clock(playhead, playable.member(playhead.leader.into()));
        (clock.length > 0).then(|| {
            (
                playhead,
                playable.tree.windows(playhead.leader.into()),
                clock,
            )
        })
    }

    /// When, after `now`, a window of `track` next opens or closes.
    pub(super) fn next_window_edge(&self, track: usize, now: Ticks) -> Ticks {
        let Some((_, windows, clock)) = self.windows_of(track) else {
            return NEVER;
        };
        let next = |window: &ClipWindow| {
            let crossings = window
                .edges(&clock)
                .map(|edge| clock.next_crossing(edge, now));
            crossings
                .into_iter()
                .fold(window.next_close(&clock, now), Ticks::min)
        };
        windows.iter().map(next).fold(NEVER, Ticks::min)
    }

    /// A playhead that has the window `name` open at `now`, and when it will close. Actions come
    /// first.
    pub(super) fn find_window(&self, name: u16, now: Ticks) -> Option<(PlayheadRef<'a>, Ticks)> {
        (0..self.faders.len()).rev().find_map(|track| {
            let (playhead, windows, clock) = self.windows_of(track)?;
            let window = windows
                .iter()
                .find(|window| window.name == name && window.is_open(&clock, now))?;
            Some((playhead, window.next_close(&clock, now)))
        })
    }
}

impl RecordMut<'_> {
    /// Ends and begins windows, so that `track` has exactly the windows open that its playhead is
    /// in.
    #[inline]
    pub(super) fn update_windows(
        &mut self,
        track: usize,
        now: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) {
        if self.graph.layout.windows.is_present() && !self.view().is_between_ranges(track, now) {
            let open = self
                .view()
                .windows_of(track)
                .map_or(0, |(_, windows, clock)| {
                    let open = windows.iter().filter(|window| window.is_open(&clock, now));
                    open.fold(0, |bits, window| bits | 1 << window.name)
                });
            self.set_windows(track, open, now, fire);
        }
    }

    /// Ends the windows of `track` that are not in the mask `open`, and then begins the new
    /// windows.
    pub(super) fn set_windows(
        &mut self,
        track: usize,
        open: u64,
        now: Ticks,
        fire: &mut impl FnMut(RawEvent),
    ) {
        let layer = self.graph.layer_of(track);
        if let Some(own) = self
            .part_mut::<u64>(self.graph.layout.windows)
            .get_mut(track)
        {
            let before = std::mem::replace(own, open);
            let ends = set_bits(before & !open).map(|name| RawEventKind::WindowEnded(name as u16));
            let begins =
                set_bits(open & !before).map(|name| RawEventKind::WindowBegan(name as u16));
            ends.for_each(|what| fire(RawEvent::new(what, layer, now)));
            for what in begins {
                let beneath = if track == layer {
                    self.view().uncovered(layer, now)
                } else {
                    1.0
                };
                let weight = self.graph.layers.items[layer].weight(self.words) * beneath;
                fire(RawEvent {
                    weight,
                    ..RawEvent::new(what, layer, now)
                });
            }
        }
    }
}
