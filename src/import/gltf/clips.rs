//! Animations.

use super::accessor::Integers;
use super::json::Index;
use super::json::entry;
use super::schema::{self, Document, Sampler, Target};
use super::store::Store;
use crate::asset::curve::{Curve, Interpolation};
use crate::asset::warnings::{quoted, warn};
use crate::asset::{Channel, ClipBuilder, ModelBuilder, Track};
use crate::error::Result;
use crate::import::cut::cut_at_zero;
use crate::import::file::malformed;
use crate::limits;
use crate::math::Transform;
use crate::time::{self, Ticks};
use std::fmt::Display;
use std::ops::Range;

/// Adds a clip for each animation. `morphs` holds the numbers of each node's morphs.
pub(super) fn add_clips(
    document: &Document,
    store: &mut Store,
    morphs: &[Range<usize>],
    builder: &mut ModelBuilder,
) -> Result<()> {
    limits::check("animations", document.animations.len(), limits::CLIPS)?;
    for (index, animation) in document.animations.iter().enumerate() {
        let mut reader = ClipReader {
            store,
            morphs,
            warnings: &mut builder.warnings,
            place: format!("animation {index} {}", quoted(&animation.name)),
            clip: ClipBuilder::new(animation.name.as_str()),
            length: 0,
        };
        for (at, channel) in animation.channels.iter().enumerate() {
            (reader.add_channel(channel, &animation.samplers))
                .map_err(|error| error.within(format_args!("{}: channel {at}", reader.place)))?;
        }
        reader.clip.duration = Some(reader.length);
        builder.clips.push(reader.clip);
    }
    Ok(())
}

struct ClipReader<'s, 'a, 'r> {
    store: &'s mut Store<'a, 'r>,
    morphs: &'s [Range<usize>],
    warnings: &'s mut Vec<String>,
    place: String,
    clip: ClipBuilder,
    /// The time of the last key so far, including the keys of skipped channels.
    length: Ticks,
}

impl ClipReader<'_, '_, '_> {
    fn warn(&mut self, message: impl Display) {
        warn(self.warnings, format_args!("{}: {message}", self.place));
    }

    fn add_channel(&mut self, source: &schema::Channel, samplers: &[Sampler]) -> Result<()> {
        let sampler = (source.sampler.ok_or_else(|| malformed("it has no sampler")))
            .and_then(|index| entry(samplers, "sampler", index));
        let times = sampler.clone().and_then(|sampler| self.times(sampler));
        if let Some(last) = times.as_ref().ok().and_then(|times| times.last()) {
            self.length = self.length.max(*last);
        }
        let Some((node, channel, only)) = target(&source.target) else {
            self.warn("a channel that moves no node's transform or weights was skipped");
            return Ok(());
        };
        let morphs = entry(self.morphs, "node", node)?.clone();
        let targets = match (channel, only) {
            (Channel::Morph, None) => morphs,
            (Channel::Morph, Some(at)) => morphs.clone().nth(at).map_or(0..0, |at| at..at + 1),
            _ => node.0..node.0 + 1,
        };
        if targets.is_empty() {
            self.warn(format_args!(
                "weights for node {}, which has no such morphs, were skipped",
                node.0
            ));
            return Ok(());
        }
        let (sampler, times) = (sampler?, times?);
        if times.is_empty() {
            self.warn("a channel with no keys was skipped");
            return Ok(());
        }

        let interpolation = self.interpolation(sampler);
        let per_key = if interpolation == Interpolation::Cubic {
            3
        } else {
            1
        };
        let values = self.values(sampler, channel, &source.target)?;
        let per_track = times.len() * per_key;
        let tracks = values.len() / per_track;
        let is_whole = tracks > 0 && values.len().is_multiple_of(per_track);
        if !is_whole || (tracks > 1 && channel != Channel::Morph) {
            return Err(malformed(format!(
                "its {} keys need {} values, but it has {}",
                times.len(),
                per_track.saturating_mul(targets.len()),
                values.len()
            )));
        }
        if tracks != targets.len() {
            let (node, morphs) = (node.0, targets.len());
            self.warn(format_args!(
                "node {node} has {morphs} morphs but keys for {tracks}"
            ));
        }
        for (at, target) in targets.enumerate().take(tracks) {
            self.store.spend(times.len(), size_of::<Ticks>())?;
            self.store.spend(1, size_of::<Track>())?;
            let curve = Curve {
                interpolation,
                times: times.clone(),
                values: values[at..].iter().step_by(tracks).copied().collect(),
            };
            let curve = self.repaired(curve, channel == Channel::Rotation);
            curve.check(channel == Channel::Rotation)?;
            self.clip.track(channel, target, curve);
        }
        Ok(())
    }

    /// Key times, which may still be negative.
    fn times(&mut self, sampler: &Sampler) -> Result<Vec<Ticks>> {
        let input = (sampler.input).ok_or_else(|| malformed("its sampler has no input"))?;
        let seconds = self.store.floats::<1>(input, Integers::AsDeclared)?;
        if !seconds.is_sorted() {
            return Err(malformed("its key times decrease"));
        }
        let signed = |[at]: [f32; 1]| Ok(time::checked_ticks(at.abs())? * at.signum() as Ticks);
        seconds.into_iter().map(signed).collect()
    }

    fn interpolation(&mut self, sampler: &Sampler) -> Interpolation {
        let name = sampler
            .interpolation
            .as_ref()
            .map_or("LINEAR", |word| &word.0);
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if is("STEP") {
            return Interpolation::Step;
        } else if is("CUBICSPLINE") {
            return Interpolation::Cubic;
        } else if !is("LINEAR") {
            self.warn(format_args!(
                "interpolation {} was taken as LINEAR",
                quoted(name)
            ));
        }
        Interpolation::Linear
    }

    fn values(
        &mut self,
        sampler: &Sampler,
        channel: Channel,
        target: &Target,
    ) -> Result<Vec<[f32; 4]>> {
        let output = (sampler.output).ok_or_else(|| malformed("its sampler has no output"))?;
        match channel {
            Channel::Rotation => self.store.floats(output, Integers::Fractions),
            // A pointer may animate any number, so its integers are fractions only if the file says
            // so.
            Channel::Morph if !target.extensions.pointer.pointer.is_empty() => {
                self.padded::<1>(output, Integers::AsDeclared)
            }
            Channel::Morph => self.padded::<1>(output, Integers::Fractions),
            _ => self.padded::<3>(output, Integers::AsDeclared),
        }
    }

    fn padded<const N: usize>(&mut self, index: Index, as_: Integers) -> Result<Vec<[f32; 4]>> {
        let values = self.store.floats::<N>(index, as_)?;
        self.store.spend(values.len(), size_of::<[f32; 4]>())?;
        let pad =
            |value: &[f32; N]| std::array::from_fn(|at| value.get(at).copied().unwrap_or(0.0));
        Ok(values.iter().map(pad).collect())
    }

    fn repaired(&mut self, mut curve: Curve, is_rotation: bool) -> Curve {
        let per_key = curve.values.len() / curve.times.len();
        let mut had_zeros = false;
        for key in curve.values.chunks_mut(per_key).filter(|_| is_rotation) {
            if key[per_key / 2] == [0.0; 4] {
                key[per_key / 2] = Transform::IDENTITY.rotation;
                had_zeros = true;
            }
        }
        if had_zeros {
            self.warn("rotations of zero length were taken as no rotation");
        }
        if curve.times[0] < 0 {
            self.warn("the part before time 0 was cut off");
            cut_at_zero(&mut curve, is_rotation);
        }
        curve
    }
}

/// The node and the channel that `target` moves, and the index of the weight if it names a single
/// weight.
fn target(target: &Target) -> Option<(Index, Channel, Option<usize>)> {
    let (node, path) = match target.extensions.pointer.pointer.strip_prefix("/nodes/") {
        Some(pointer) => {
            let (node, path) = pointer.split_once('/')?;
            (Index(node.parse().ok()?), path)
        }
        None => (target.node?, target.path.as_str()),
    };
    Some(match path {
        "translation" => (node, Channel::Translation, None),
        "rotation" => (node, Channel::Rotation, None),
        "scale" => (node, Channel::Scale, None),
        "weights" => (node, Channel::Morph, None),
        _ => (
            node,
            Channel::Morph,
            Some(path.strip_prefix("weights/")?.parse().ok()?),
        ),
    })
}
