//! What a clip tells the logic beside its events: windows and curves.

use super::curve::{Curve, Side};
use crate::error::{Error, Result};
use crate::names::handle;
use crate::time::{self, TICKS_PER_SECOND, Ticks};
use std::sync::Arc;

/// No speed can step over a window of this length within one tick.
pub(super) const SHORTEST_WINDOW: Ticks = TICKS_PER_SECOND / 1000;

handle! {
    /// The name of a window, which is an event with a length. Equal names give equal handles in
    /// every model.
    WindowName
}

handle! {
    /// The name of a curve, which is a float track of a clip. Equal names give equal handles in
    /// every model.
    CurveName
}

/// A window on a clock. It may run over the end of a loop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClipWindow {
    pub(crate) start: Ticks,
    pub(crate) length: Ticks,
    /// An index into the model's window names.
    pub(crate) name: u16,
}

#[derive(Clone, Debug)]
pub(crate) struct ClipCurve {
    /// An index into the model's curve names.
    pub(crate) name: u16,
    pub(super) keys: Arc<Curve>,
}

impl ClipCurve {
    pub(crate) fn at(&self, time: Ticks) -> f32 {
        self.keys.sample(time, Side::After, false).x as f32
    }
}

/// The windows and curves of one clip.
#[derive(Clone, Debug)]
pub(crate) struct Annotations {
    pub(crate) windows: Vec<ClipWindow>,
    pub(crate) curves: Vec<ClipCurve>,
}

/// The start and the length of the window from `start` to `end` seconds, in a clip of `duration`.
pub(crate) fn window_span(
    name: &str,
    [start, end]: [f32; 2],
    duration: Ticks,
) -> Result<[Ticks; 2]> {
    let seconds = time::seconds(duration);
    let refuse =
        |cause: &str| Error::invalid(format!("window {name:?} from {start} to {end} s {cause}"));
    // Authors round a length such as 4/24 s to three or four places, so allow some slack.
    if ![start, end]
        .iter()
        .all(|at| (0.0..=seconds + 1e-3).contains(&f64::from(*at)))
    {
        return Err(refuse(&format!(
            "is outside the clip, which lasts {seconds:.4} s"
        )));
    }
    let [from, to] = [start, end].map(|at| time::ticks(at).min(duration));
    let length = if to < from {
        to + duration - from
    } else {
        to - from
    };
    if length < SHORTEST_WINDOW {
        return Err(refuse("is shorter than 1 ms; use an event"));
    }
    Ok([from % duration, length])
}

impl Annotations {
    /// `None` if there are neither `windows` nor `curves`.
    pub(super) fn of(windows: Vec<ClipWindow>, curves: Vec<ClipCurve>) -> Option<Box<Self>> {
        let has_any = !windows.is_empty() || !curves.is_empty();
        has_any.then(|| Box::new(Self { windows, curves }))
    }

    pub(super) fn bytes(&self) -> usize {
        let keys =
            |curve: &ClipCurve| size_of_val(&*curve.keys.times) + size_of_val(&*curve.keys.values);
        size_of::<Self>()
            + size_of_val(&*self.windows)
            + size_of_val(&*self.curves)
            + self.curves.iter().map(keys).sum::<usize>()
    }
}
