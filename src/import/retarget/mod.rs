//! Retargeting: converting the clips of one humanoid rig for another rig.

mod figure;
mod floor;
mod guess;
mod measure;
mod parts;
mod sole;
mod stance;
#[cfg(test)]
mod tests;
mod transfer;

use crate::asset::curve::{Curve, Interpolation, Side};
use crate::asset::warnings::{quoted, warn};
use crate::asset::{Channel, ClipBuilder, ModelBuilder};
use crate::error::{Error, ErrorKind, Result};
use crate::time::{TICKS_PER_SECOND, Ticks};
use crate::{limits, names};
use figure::Figure;
pub(super) use figure::rotation_of;
use parts::{HIPS, Mapping, NAMES, Part, ROOT, SIDES, THIGH};
use std::ops::Range;
use transfer::Transfer;

/// The longest time between two keys of a retargeted clip.
const LONGEST_GAP: Ticks = TICKS_PER_SECOND / 30;

/// Which joint plays each part of a humanoid, in the rig that has the clips (the source) and in
/// the rig that gets them (the target).
///
/// The parts are `root`, `hips`, `spine`, `mid_spine`, `chest`, `neck` and `head`; and with `.L`
/// or `.R` after them, `thigh`, `shin`, `foot`, `toe`, `shoulder`, `upper_arm`, `forearm`, `hand`,
/// and `.01` to `.03` of `thumb`, `index`, `middle`, `ring` and `pinky`. Only the hips and the
/// thighs are required.
///
/// ```no_run
/// use animstage::{JointMap, ModelBuilder};
///
/// let library = ModelBuilder::load("library.glb")?;
/// let mut knight = ModelBuilder::load("knight.glb")?;
/// let mut map = JointMap::guess(&library, &knight);
/// map.set_target("hand.L", Some(knight.joint("wrist.l")?))?;
/// knight.add_retargeted(&library, Some(&["Walk_Loop"]), &map)?;
/// let model = knight.build()?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct JointMap {
    source: Mapping,
    target: Mapping,
}

impl JointMap {
    /// Guesses the map. A VRM file's parts come from its humanoid map. Other rigs' parts are found
    /// by the hierarchy, and by the names that Mixamo, Rigify, Unreal, Unity, VRM, Biped, KayKit
    /// and similar rigs use.
    pub fn guess(source: &ModelBuilder, target: &ModelBuilder) -> Self {
        Self {
            source: guess::mapping(source),
            target: guess::mapping(target),
        }
    }

    /// Assigns `part` to `joint` of the source, or to no joint. The joint gives up any other part.
    pub fn set_source(&mut self, part: &str, joint: Option<usize>) -> Result<&mut Self> {
        assign(&mut self.source, part, joint).map(|()| self)
    }

    /// Assigns `part` to `joint` of the target, or to no joint. The joint gives up any other part.
    pub fn set_target(&mut self, part: &str, joint: Option<usize>) -> Result<&mut Self> {
        assign(&mut self.target, part, joint).map(|()| self)
    }

    /// Every part, with its joint in the source and in the target.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, Option<usize>, Option<usize>)> {
        (0..parts::COUNT).map(|part| (NAMES[part].as_str(), self.source[part], self.target[part]))
    }

    /// Lists the parts that a rig lacks although the other rig has them or they are required. There
    /// is one line for each rig that lacks any, and fingers come last.
    pub fn missing(&self) -> Vec<String> {
        let is_in_either = |part: Part| self.source[part].or(self.target[part]).is_some();
        self.lacking(|part| is_required(part) || is_in_either(part))
    }

    fn lacking(&self, matters: impl Fn(Part) -> bool) -> Vec<String> {
        let line = |(rig, mapping): (&str, &Mapping)| {
            let absent =
                (0..parts::COUNT).filter(|part| mapping[*part].is_none() && matters(*part));
            let mut absent: Vec<Part> = absent.collect();
            absent.sort_by_key(|part| parts::split(*part).is_some_and(|(_, at)| at > parts::HAND));
            let names: Vec<&str> = absent.iter().map(|part| NAMES[*part].as_str()).collect();
            (!names.is_empty()).then(|| format!("the {rig} has no joint for {}", names.join(", ")))
        };
        let rigs = [("source", &self.source), ("target", &self.target)];
        rigs.into_iter().filter_map(line).collect()
    }
}

/// The hips and the highest joint of the trunk, if `model` is a humanoid.
pub(super) fn trunk_ends(model: &ModelBuilder) -> Option<[usize; 2]> {
    let mapping = guess::mapping(model);
    Some([
        mapping[HIPS]?,
        parts::TOPS.into_iter().find_map(|part| mapping[part])?,
    ])
}

fn is_required(part: Part) -> bool {
    [HIPS, SIDES[0] + THIGH, SIDES[1] + THIGH].contains(&part)
}

fn assign(mapping: &mut Mapping, part: &str, joint: Option<usize>) -> Result<()> {
    let part = names::find("part", part, NAMES.iter().map(String::as_str))?;
    mapping
        .iter_mut()
        .filter(|other| **other == joint)
        .for_each(|other| *other = None);
    mapping[part] = joint;
    Ok(())
}

impl ModelBuilder {
    /// Retargets the named `clips` of `source`, or all its clips for `None`, to this model's rest
    /// pose and proportions. Adds the new clips, and returns their numbers. See [`JointMap`] for an
    /// example.
    ///
    /// Names, lengths, events, windows, curves and root motion carry over, and distances scale with
    /// the length of the legs. Morph weights and scale do not carry over. Missing parts are named
    /// in a warning.
    pub fn add_retargeted(
        &mut self,
        source: &ModelBuilder,
        clips: Option<&[&str]>,
        map: &JointMap,
    ) -> Result<Range<usize>> {
        let lacking = map.lacking(is_required);
        if !lacking.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, lacking.join("; ")));
        }
        let find = |name: &&str| {
            let index = names::find("clip", name, source.clips.iter().map(ClipBuilder::name));
            index.map(|index| &source.clips[index])
        };
        let clips: Vec<&ClipBuilder> = match clips {
            Some(names) => names.iter().map(find).collect::<Result<_>>()?,
            None => source.clips.iter().collect(),
        };
        let first = self.clips.len();
        limits::check("clips", first + clips.len(), limits::CLIPS)?;
        let from = Figure::source(source, map.source, &clips)
            .map_err(|error| error.within("the source"))?;
        let to = Figure::target(self, map.target).map_err(|error| error.within("the target"))?;
        let has_baked_root = clips.iter().any(|clip| clip.baked_root.is_some());
        let (transfer, mut samples) = (Transfer::new(&from, &to), 0);
        let remade = clips.into_iter().map(|clip| {
            retarget(clip, [&from, &to], &transfer, &mut samples)
                .map_err(|error| error.within(format_args!("clip {}", quoted(&clip.name))))
        });
        let remade = remade.collect::<Result<Vec<_>>>()?;
        self.check_room_for(&remade)?;
        self.clips.extend(remade);
        if has_baked_root {
            warn(
                &mut self.warnings,
                "retargeting: root motion that a baked file has taken out was left out",
            );
        }
        for line in map.missing() {
            warn(&mut self.warnings, format_args!("retargeting: {line}"));
        }
        Ok(first..self.clips.len())
    }
}

/// Retargets one clip. `samples` counts the work done so far, to enforce the limit.
fn retarget(
    clip: &ClipBuilder,
    [from, to]: [&Figure; 2],
    transfer: &Transfer,
    samples: &mut usize,
) -> Result<ClipBuilder> {
    clip.check(&from.skeleton)?;
    let (frames, channels) = (frames(clip), transfer.channels());
    let joints = from.skeleton.joints.len() + to.skeleton.joints.len();
    *samples = samples.saturating_add(frames.len().saturating_mul(joints.max(clip.tracks.len())));
    limits::check(
        "retargeted samples (frames × joints)",
        *samples,
        limits::BAKED_SAMPLES,
    )?;

    let mut tracks = vec![Vec::with_capacity(frames.len()); channels.len()];
    let rest = from.skeleton.rest_pose();
    let floor = from
        .is_capture
        .then(|| floor::Floor::of(from, clip))
        .flatten();
    for &(time, side) in &frames {
        let mut sampled = rest.clone();
        clip.sample_into(time, side, &mut sampled);
        floor
            .iter()
            .for_each(|floor| floor.level(from, &mut sampled));
        let pose = transfer.pose(&sampled);
        for (values, &(channel, joint)) in tracks.iter_mut().zip(&channels) {
            values.push(pose.get(channel, joint).as_vec4().to_array());
        }
    }
    let mut remade = ClipBuilder::new(clip.name.as_str());
    for (values, (channel, joint)) in tracks.into_iter().zip(channels) {
        let curve = Curve {
            interpolation: Interpolation::Linear,
            times: frames.iter().map(|(time, _)| *time).collect(),
            values,
        };
        curve.check(channel == Channel::Rotation)?;
        remade.track(channel, joint, curve);
    }
    remade.duration = Some(clip.length());
    remade.events = clip.events.clone();
    remade.windows = clip.windows.clone();
    remade.curves = clip.curves.clone();
    remade.root_motion = clip.root_motion.and_then(|mut settings| {
        let joint = settings.joint;
        // The target's root follows the source's root, and so has the movement of every joint above
        // it too.
        let is_in_root = (from.mapping[ROOT])
            .is_some_and(|root| from.skeleton.lineage(root).any(|j| j == joint));
        settings.joint = to.mapping[ROOT]
            .filter(|_| is_in_root)
            .or(to.mapping[HIPS])?;
        Some(settings)
    });
    Ok(remade)
}

/// The keys of `clip`, both sides of its jumps, and enough frames between them.
fn frames(clip: &ClipBuilder) -> Vec<(Ticks, Side)> {
    let mut frames = crate::asset::source_frames(&clip.tracks, clip.length());
    for key in 1..frames.len() {
        let (start, gap) = (frames[key - 1].0, frames[key].0 - frames[key - 1].0);
        let steps = (gap + LONGEST_GAP * 9 / 10) / LONGEST_GAP;
        frames.extend((1..steps).map(|step| (start + gap / steps * step, Side::After)));
    }
    frames.sort_unstable();
    frames
}
