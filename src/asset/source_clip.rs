//! A clip before it is baked.

use super::RootMotionSettings;
use super::annotations::window_span;
use super::clip_keys::{ClipKeys, KeyedTrack};
use super::curve::{Curve, Keys, Side};
use super::root_track::RootTrack;
use super::skeleton::{Skeleton, SourcePose};
use super::track::{Channel, Track};
use crate::error::{Error, Result, require};
use crate::time::{self, Ticks};

/// The tracks and events of one clip. A joint or a morph with no track stays at rest.
///
/// ```
/// use animstage::{ClipBuilder, Keys};
///
/// let mut hop = ClipBuilder::new("hop");
/// hop.translation(0, Keys::linear([(0.0, [0.0; 3]), (0.5, [0.0, 1.0, 0.0]), (1.0, [0.0; 3])]))
///     .event("land", 1.0);
/// ```
#[derive(Clone, Debug)]
pub struct ClipBuilder {
    pub(crate) name: String,
    /// The length that was set, if any. It is negative if the length was refused, which `check`
    /// reports.
    pub(crate) duration: Option<Ticks>,
    pub(crate) tracks: Vec<Track>,
    pub(crate) events: Vec<(String, f32)>,
    pub(crate) windows: Vec<(String, [f32; 2])>,
    pub(crate) curves: Vec<(String, Curve)>,
    pub(crate) root_motion: Option<RootMotionSettings>,
    /// For a clip from a baked file, the keys that its tracks came from. Baking the tracks again
    /// would add to their error.
    pub(crate) baked_keys: Option<ClipKeys>,
    /// For a clip from a baked file, the root motion that was taken out of its tracks before it was
    /// stored.
    pub(crate) baked_root: Option<RootTrack>,
}

impl ClipBuilder {
    /// A clip with no tracks.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            duration: None,
            tracks: Vec::new(),
            events: Vec::new(),
            windows: Vec::new(),
            curves: Vec::new(),
            root_motion: None,
            baked_keys: None,
            baked_root: None,
        }
    }

    /// The clip's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Gives the clip another name.
    pub fn rename(&mut self, name: impl Into<String>) -> &mut Self {
        self.name = name.into();
        self
    }

    /// Sets the length. By default the clip ends at its last key.
    pub fn duration(&mut self, seconds: f32) -> &mut Self {
        self.duration = Some(time::checked_ticks(seconds).unwrap_or(-1));
        self.baked_keys = None;
        self
    }

    /// Moves `joint` within its parent. If a channel of a joint is given two tracks, the later
    /// track is used.
    pub fn translation(&mut self, joint: usize, keys: Keys<impl Into<[f32; 3]>>) -> &mut Self {
        self.track(Channel::Translation, joint, keys.into_curve(pad))
    }

    /// Turns `joint` within its parent, by quaternions in x, y, z, w order.
    pub fn rotation(&mut self, joint: usize, keys: Keys<impl Into<[f32; 4]>>) -> &mut Self {
        self.track(Channel::Rotation, joint, keys.into_curve(Into::into))
    }

    /// Scales `joint`.
    pub fn scale(&mut self, joint: usize, keys: Keys<impl Into<[f32; 3]>>) -> &mut Self {
        self.track(Channel::Scale, joint, keys.into_curve(pad))
    }

    /// Sets the weight of `morph`.
    pub fn morph(&mut self, morph: usize, keys: Keys<f32>) -> &mut Self {
        let curve = keys.into_curve(|weight| [weight, 0.0, 0.0, 0.0]);
        self.track(Channel::Morph, morph, curve)
    }

    /// Fires an event whenever playback crosses `seconds`. Events also serve as sync markers.
    pub fn event(&mut self, name: impl Into<String>, seconds: f32) -> &mut Self {
        self.events.push((name.into(), seconds));
        self
    }

    /// Adds a window, which is open while playback is between `start` and `end`, in seconds. If
    /// `end` is before `start`, the window runs over the end of the loop. Windows of the same name
    /// that touch merge.
    pub fn window(&mut self, name: impl Into<String>, start: f32, end: f32) -> &mut Self {
        self.windows.push((name.into(), [start, end]));
        self
    }

    /// Adds a float track that the host and constraints can [read](crate::Stage::curve). It does
    /// not lengthen the clip. Of two curves with one name, the later is used.
    pub fn curve(&mut self, name: impl Into<String>, keys: Keys<f32>) -> &mut Self {
        let keys = keys.into_curve(|value| [value, 0.0, 0.0, 0.0]);
        self.curves.push((name.into(), keys));
        self
    }

    /// Takes the movement of `joint` over the ground out of the pose, and reports it as
    /// [`RootMotion`](crate::RootMotion) instead. With `yaw`, the joint's turning about the up axis
    /// is taken too.
    pub fn root_motion(&mut self, joint: usize, yaw: bool) -> &mut Self {
        let settings = RootMotionSettings::new(joint);
        self.root_motion_with(if yaw { settings.yaw() } else { settings })
    }

    /// As [`Self::root_motion`], with more choices.
    pub fn root_motion_with(&mut self, settings: RootMotionSettings) -> &mut Self {
        self.root_motion = Some(settings);
        self
    }

    pub(crate) fn track(&mut self, channel: Channel, target: usize, curve: Curve) -> &mut Self {
        self.baked_keys = None;
        self.tracks.push(Track {
            channel,
            target,
            curve,
        });
        self
    }

    /// Gives the `target` morph the track of the `source` morph, unless the target has its own
    /// track.
    pub(super) fn copy_morph(&mut self, [target, source]: [usize; 2]) {
        let track_of = |morph: usize| {
            (self.tracks.iter()).rfind(|it| (it.channel, it.target) == (Channel::Morph, morph))
        };
        let (None, Some(track)) = (track_of(target), track_of(source).cloned()) else {
            return;
        };
        self.tracks.push(Track { target, ..track });
        if let Some(tracks) = self.baked_keys.as_mut().map(|keys| &mut keys.tracks) {
            let track =
                (tracks.iter()).find(|it| (it.channel, it.target) == (Channel::Morph, source));
            tracks.extend(track.cloned().map(|track| KeyedTrack { target, ..track }));
        }
    }

    pub(crate) fn length(&self) -> Ticks {
        let ends = self.tracks.iter().filter_map(|t| t.curve.times.last());
        self.duration
            .unwrap_or_else(|| ends.copied().max().unwrap_or(0))
    }

    pub(crate) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        require(
            self.duration.is_none_or(|ticks| ticks >= 0),
            "its length is not between 0 and the limit of 86,400 s",
        )?;
        for track in &self.tracks {
            let (what, count) = match track.channel {
                Channel::Morph => ("morph", skeleton.morphs.len()),
                _ => ("joint", skeleton.joints.len()),
            };
            require(track.target < count, "a track's target does not exist")
                .and_then(|()| track.curve.check(track.channel == Channel::Rotation))
                .map_err(|error| error.within(format_args!("{what} {}", track.target)))?;
        }
        let length = time::seconds(self.length());
        for (name, seconds) in &self.events {
            // Authors round a length such as 4/24 s to three or four places, so allow some slack.
            if !(0.0..=length + 1e-3).contains(&f64::from(*seconds)) {
                return Err(Error::invalid(format!(
                    "event {name:?} at {seconds} s is outside the clip, which lasts {length:.4} s"
                )));
            }
        }
        for (name, span) in &self.windows {
            window_span(name, *span, self.length())?;
        }
        for (name, keys) in &self.curves {
            (keys.check(false)).map_err(|error| error.within(format_args!("curve {name:?}")))?;
        }
        require(
            self.root_motion.is_none() || self.baked_root.is_none(),
            "its root motion was taken out when it was baked, and cannot be taken again",
        )?;
        (self.root_motion).map_or(Ok(()), |settings| settings.check(skeleton))
    }

    /// Writes the value of every track at `at` into `pose`.
    pub(crate) fn sample_into(&self, at: Ticks, side: Side, pose: &mut SourcePose) {
        for track in &self.tracks {
            let value = (track.curve).sample(at, side, track.channel == Channel::Rotation);
            pose.set(track.channel, track.target, value);
        }
    }
}

fn pad(vector: impl Into<[f32; 3]>) -> [f32; 4] {
    let [x, y, z] = vector.into();
    [x, y, z, 0.0]
}
