//! One clip in a baked file.

use super::keys::{KeyReader, KeyWriter, Prediction};
use crate::asset::annotations::{Annotations, ClipCurve, ClipWindow, SHORTEST_WINDOW};
use crate::asset::bake::{MOST_SPEED_ROWS, SampleCount};
use crate::asset::clip::{BakedClip, ClipEvent, JointSpeeds};
use crate::asset::clip_keys::{ClipKeys, KeyedTrack, LARGEST_EXTENT, Measurements, Values};
use crate::asset::curve::{Curve, Interpolation};
use crate::asset::root_track::{RootDelta, RootTrack};
use crate::asset::{Channel, ModelData};
use crate::bytes::{Reader, Sink, damaged, fields, intact, variants};
use crate::error::Result;
use crate::limits;
use crate::time::{TICKS_PER_SECOND, Ticks};
use glam::Vec4;
use std::sync::Arc;

const LONGEST: Ticks = limits::SECONDS as Ticks * TICKS_PER_SECOND;

// What a component of a track is stored as.
const CONSTANT: u8 = 0;
const LEVEL_KEYS: u8 = 1;
const SLOPE_KEYS: u8 = 2;
const FLOATS: u8 = 3;

fields!(Measurements {
    radius,
    error,
    is_seamless
});
fields!(ClipEvent { time, name });
fields!(ClipWindow {
    start,
    length,
    name
});
fields!(Curve {
    interpolation,
    times,
    values
});
variants!(Interpolation { 0 => Step, 1 => Linear, 2 => Cubic });
variants!(Channel { 0 => Translation, 1 => Rotation, 2 => Scale, 3 => Morph });

pub(super) fn write(
    model: &ModelData,
    clip: &BakedClip,
    sink: &mut Vec<u8>,
    writer: &mut KeyWriter,
) {
    let keys = model.keys(clip);
    sink.list(&Vec::from_iter(
        keys.times.windows(2).map(|pair| pair[1] - pair[0]),
    ));
    sink.put(&keys.measurements);
    sink.list(&keys.speeds);
    sink.count(keys.tracks.len());
    for track in &keys.tracks {
        sink.put(&(track.target as u16, track.channel));
        for values in &track.components {
            match values {
                Values::Constant(value) => sink.put(&(CONSTANT, *value)),
                Values::Quantized { base, step, keys } => {
                    let is_level = writer.write(keys) == Prediction::Level;
                    sink.put(&(
                        if is_level { LEVEL_KEYS } else { SLOPE_KEYS },
                        [*base, *step],
                    ));
                }
                Values::Floats(values) => {
                    sink.put(&FLOATS);
                    values.iter().for_each(|value| sink.put(value));
                }
            }
        }
    }
    sink.list(&clip.events);
    sink.list(clip.windows());
    sink.count(clip.curves().len());
    for curve in clip.curves() {
        sink.put(&curve.name);
        sink.put(&*curve.keys);
    }
    let root = clip.root.iter().flat_map(|root| root.keys.iter());
    sink.list(&Vec::from_iter(
        root.map(|(time, at)| (*time, [at.x, at.y, at.z, at.yaw])),
    ));
}

pub(super) fn read(
    model: &ModelData,
    reader: &mut Reader,
    keys: &mut KeyReader,
    samples: &mut SampleCount,
) -> Result<BakedClip> {
    let keys = read_keys(model, reader, keys, samples)?;
    check_extent(model, &keys)?;
    let mut clip = model.packer().pack(&keys);
    let duration = clip.duration;

    clip.events = reader.get::<Vec<ClipEvent>>()?.into();
    let is_right = |event: &ClipEvent| {
        usize::from(event.name) < model.event_names.items.len()
            && (0..=duration).contains(&event.time)
    };
    intact(
        clip.events.iter().all(is_right) && clip.events.is_sorted_by_key(|it| it.time),
        "an event is out of place",
    )?;

    let windows: Vec<ClipWindow> = reader.get()?;
    let is_right = |window: &ClipWindow| {
        usize::from(window.name) < model.window_names.items.len()
            && (0..duration).contains(&window.start)
            && (SHORTEST_WINDOW..=duration).contains(&window.length)
    };
    intact(windows.iter().all(is_right), "a window is out of place")?;
    let mut curves = Vec::<ClipCurve>::new();
    for (name, keys) in reader.at_most::<(u16, Curve)>("curves", limits::CURVE_NAMES)? {
        let per_key = if keys.interpolation == Interpolation::Cubic {
            3
        } else {
            1
        };
        let is_new = usize::from(name) < model.curve_names.items.len()
            && curves.iter().all(|it| it.name != name);
        let is_whole = keys.values.len() == keys.times.len() * per_key
            && keys.times.iter().all(|time| *time <= LONGEST);
        intact(is_new && is_whole, "a curve is out of place")?;
        keys.check(false)?;
        curves.push(ClipCurve {
            name,
            keys: Arc::new(keys),
        });
    }
    clip.annotations = Annotations::of(windows, curves);

    let root: Vec<(Ticks, [f64; 4])> = reader.get()?;
    if let (Some((first, _)), Some((last, _))) = (root.first(), root.last()) {
        let is_in_order =
            *first == 0 && *last <= duration && root.is_sorted_by_key(|(time, _)| *time);
        intact(is_in_order, "its root motion is out of order")?;
        let key = |(time, [x, y, z, yaw]): (Ticks, [f64; 4])| (time, RootDelta { x, y, z, yaw });
        clip.root = Some(RootTrack::new(root.into_iter().map(key).collect()));
    }
    Ok(clip)
}

fn read_keys(
    model: &ModelData,
    reader: &mut Reader,
    keys: &mut KeyReader,
    samples: &mut SampleCount,
) -> Result<ClipKeys> {
    let spans = reader.count()?;
    intact(spans > 0, "a clip has no frames")?;
    samples.add(spans + 1)?;
    let mut times = vec![0];
    for at in 0..spans {
        let span: Ticks = reader.get()?;
        intact(
            (0..=LONGEST - times[at]).contains(&span),
            "a frame's time is out of range",
        )?;
        times.push(times[at] + span);
    }
    let (measurements, speeds): (Measurements, Vec<u16>) = reader.get()?;
    let are_speeds = speeds.len().is_multiple_of(JointSpeeds::PER_ROW)
        && speeds.len() <= MOST_SPEED_ROWS as usize * JointSpeeds::PER_ROW
        && speeds
            .iter()
            .all(|speed| *speed <= JointSpeeds::encode(f32::MAX));
    intact(
        are_speeds && measurements.radius >= 0.0,
        "a clip's measurements are out of range",
    )?;
    let mut tracks = Vec::<KeyedTrack>::new();
    for _ in 0..reader.count()? {
        let (target, channel) = (usize::from(reader.get::<u16>()?), reader.get::<Channel>()?);
        let targets = if channel == Channel::Morph {
            model.skeleton.morphs.len()
        } else {
            model.skeleton.joints.len()
        };
        let is_next = tracks
            .last()
            .is_none_or(|last| (last.target, last.channel) < (target, channel));
        intact(target < targets && is_next, "a track is out of place")?;
        let components = (0..channel.components()).map(|_| read_values(reader, keys, times.len()));
        let track = KeyedTrack {
            channel,
            target,
            components: components.collect::<Result<_>>()?,
        };
        if channel == Channel::Rotation {
            check_rotations(&track, times.len())?;
        }
        tracks.push(track);
    }
    Ok(ClipKeys {
        times,
        tracks,
        speeds,
        measurements,
    })
}

fn read_values(reader: &mut Reader, keys: &mut KeyReader, frames: usize) -> Result<Values> {
    let prediction = match reader.get()? {
        CONSTANT => return reader.get().map(Values::Constant),
        FLOATS => {
            return (0..frames)
                .map(|_| reader.get())
                .collect::<Result<_>>()
                .map(Values::Floats);
        }
        LEVEL_KEYS => Prediction::Level,
        SLOPE_KEYS => Prediction::Slope,
        _ => return Err(damaged("a track is of no known sort")),
    };
    let [base, step] = reader.get()?;
    intact(step > 0.0, "a track's step is not positive")?;
    Ok(Values::Quantized {
        base,
        step,
        keys: keys.read(frames, prediction)?,
    })
}

/// Checks what sampling assumes: each rotation is near unit length, and within a half turn of the
/// previous frame's.
fn check_rotations(track: &KeyedTrack, frames: usize) -> Result<()> {
    let mut before = Vec4::from(track.at(0));
    let is_right = (0..if track.is_constant() { 1 } else { frames }).all(|frame| {
        let rotation = Vec4::from(track.at(frame));
        (0.5..2.0).contains(&rotation.length_squared())
            && rotation.dot(std::mem::replace(&mut before, rotation)) > -0.25
    });
    intact(is_right, "a rotation does not have unit length")
}

/// Refuses a clip whose matrices would overflow. A quick bound clears all real clips without posing
/// them.
fn check_extent(model: &ModelData, keys: &ClipKeys) -> Result<()> {
    let mut largest = model.skeleton.rest_pose();
    for track in &keys.tracks {
        let size = track
            .components
            .iter()
            .map(Values::largest)
            .fold(0.0, f32::max);
        intact(size.is_finite(), "a key is not finite")?;
        largest.set(track.channel, track.target, glam::DVec4::splat(size.into()));
    }
    // For each joint, the most that it can magnify and the farthest that it can be from the origin.
    let mut bounds = vec![[1.0, 0.0]; model.layout.order.len()];
    for &joint in &model.layout.order {
        let [translation, _, scale] = largest.joints[joint].map(|it| it.abs().max_element());
        let [magnification, distance] =
            model.layout.parents[joint].map_or([1.0, 0.0], |parent| bounds[parent]);
        bounds[joint] = [
            magnification * scale,
            distance + magnification * translation * 2.0,
        ];
    }
    match bounds
        .as_flattened()
        .iter()
        .all(|bound| *bound < LARGEST_EXTENT)
    {
        true => Ok(()),
        false => keys
            .radius(&model.skeleton, &model.layout.order, &model.extent)
            .map(drop),
    }
}
