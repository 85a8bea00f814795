//! Taking another model's clips by the names of their joints and morphs.

use super::warnings::{quoted, warn};
use crate::asset::skeleton::Skeleton;
use crate::asset::{Channel, ClipBuilder, ModelBuilder};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::ops::Range;

impl ModelBuilder {
    /// Adds every clip of `other`, a model of the same rig, and returns their numbers.
    ///
    /// Tracks find their joints and morphs by name; a namespace such as `mixamorig:` may differ.
    /// Tracks that find nothing are left out with a warning, and it is an error if all are.
    ///
    /// ```
    /// # use animstage::ModelBuilder;
    /// let mut robot = ModelBuilder::load("examples/robot.gltf")?;
    /// let mut moves = ModelBuilder::load("examples/robot.gltf")?;
    /// moves.clip_mut("walk")?.rename("stroll");
    /// robot.add_clips_by_name(&moves)?;
    /// robot.clip_mut("stroll")?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn add_clips_by_name(&mut self, other: &ModelBuilder) -> Result<Range<usize>> {
        self.check_room_for(&other.clips)?;
        if other.clips.is_empty() {
            let message = "the other model has no clips";
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let (from, to) = (&other.skeleton, &self.skeleton);
        let joints = match_joints(from, to);
        let morphs = match_morphs(from, to, &joints);

        let mut clips = other.clips.clone();
        let mut unmatched = BTreeSet::new();
        for clip in &mut clips {
            let place = format!("clip {}", quoted(&clip.name));
            clip.check(from).map_err(|error| error.within(&place))?;
            clip.duration = Some(clip.length());
            clip.tracks.retain_mut(|track| {
                let is_morph = track.channel == Channel::Morph;
                let found = if is_morph { &morphs } else { &joints }[track.target];
                match found {
                    Some(target) => track.target = target,
                    None => _ = unmatched.insert((is_morph, track.target)),
                }
                found.is_some()
            });
            if let Some(crate::RootMotionSettings { joint, .. }) = &mut clip.root_motion {
                *joint = joints[*joint].ok_or_else(|| {
                    let name = quoted(&from.joints[*joint].name);
                    let message =
                        format!("{place}: no joint matches {name}, its root motion joint");
                    Error::new(ErrorKind::NotFound, message)
                })?;
            }
        }

        let mut unmatched = unmatched
            .into_iter()
            .map(|(is_morph, index)| match is_morph {
                true => format!("morph {}", quoted(&from.morphs[index].name)),
                false => format!("joint {}", quoted(&from.joints[index].name)),
            });
        if clips.iter().all(|clip| clip.tracks.is_empty())
            && let Some(example) = unmatched.next()
        {
            let message = format!(
                "nothing that the clips move, such as {example}, has a namesake in this model; \
                 clips of another rig need retargeting"
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        for what in unmatched {
            let message = format_args!("the added clips move {what}, which matches nothing here");
            warn(&mut self.warnings, message);
        }
        let first = self.clips.len();
        self.clips.append(&mut clips);
        Ok(first..self.clips.len())
    }

    /// Small files can name each other many times over, so the sum is bounded too.
    pub(super) fn check_room_for(&self, added: &[ClipBuilder]) -> Result<()> {
        limits::check("clips", self.clips.len() + added.len(), limits::CLIPS)?;
        let tracks = self.clips.iter().chain(added).flat_map(|clip| &clip.tracks);
        limits::check(
            "keys",
            tracks.map(|track| track.curve.values.len()).sum(),
            limits::KEYS,
        )
    }
}

/// Whether each joint is in a skin.
pub(super) fn skinned(skeleton: &Skeleton) -> Vec<bool> {
    let mut skinned = vec![false; skeleton.joints.len()];
    for (joint, _) in skeleton.skins.iter().flat_map(|skin| &skin.joints) {
        if let Some(flag) = skinned.get_mut(*joint) {
            *flag = true;
        }
    }
    skinned
}

/// `name` without what a tool put in front of it, as in `Armature|mixamorig:Hips`.
pub(super) fn without_namespace(name: &str) -> &str {
    name.rsplit([':', '|']).next().unwrap_or(name)
}

/// For each joint of `from`, its namesake in `to`. Shared names are told apart by the parent's
/// name, then by being in a skin.
fn match_joints<'a>(from: &'a Skeleton, to: &'a Skeleton) -> Vec<Option<usize>> {
    type Key<'a> = (&'a str, Option<&'a str>, bool);
    let keys = |skeleton: &'a Skeleton, simplify: fn(Key<'a>) -> Key<'a>| {
        let joints = skeleton.joints.iter().zip(skinned(skeleton));
        joints.map(move |(joint, skinned)| {
            let parent = joint.parent.and_then(|parent| skeleton.joints.get(parent));
            let key = (
                joint.name.as_str(),
                parent.map(|p| p.name.as_str()),
                skinned,
            );
            (!joint.name.is_empty()).then(|| simplify(key))
        })
    };
    let stages: [fn(Key<'a>) -> Key<'a>; 5] = [
        |key| key,
        |(name, parent, _)| (name, parent, false),
        |(name, _, skinned)| (name, None, skinned),
        |(name, ..)| (name, None, false),
        |(name, ..)| (without_namespace(name), None, false),
    ];
    let mut found = vec![None; from.joints.len()];
    for stage in stages {
        pair_up(keys(from, stage), keys(to, stage), &mut found);
    }
    found
}

/// For each morph of `from`, the one of its name on the matching joint, or else on any joint.
fn match_morphs(from: &Skeleton, to: &Skeleton, joints: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut found = vec![None; from.morphs.len()];
    let (sources, targets) = (from.morphs.iter(), to.morphs.iter());
    pair_up(
        (sources.clone()).map(|morph| Some(((*joints.get(morph.joint)?)?, &morph.name))),
        (targets.clone()).map(|morph| Some((morph.joint, &morph.name))),
        &mut found,
    );
    pair_up(
        sources.map(|morph| Some(&morph.name).filter(|name| !name.is_empty())),
        targets.map(|morph| Some(&morph.name)),
        &mut found,
    );
    found
}

/// Pairs, in order, what is still unpaired and has a key that both sides have equally often.
fn pair_up<K: Hash + Eq>(
    sources: impl Iterator<Item = Option<K>>,
    targets: impl Iterator<Item = Option<K>>,
    found: &mut [Option<usize>],
) {
    let taken: BTreeSet<usize> = found.iter().flatten().copied().collect();
    let mut groups: HashMap<K, [Vec<usize>; 2]> = HashMap::new();
    for (index, key) in sources.enumerate() {
        if let (Some(key), None) = (key, found[index]) {
            groups.entry(key).or_default()[0].push(index);
        }
    }
    for (index, key) in targets.enumerate() {
        if let (Some(key), false) = (key, taken.contains(&index)) {
            groups.entry(key).or_default()[1].push(index);
        }
    }
    for [sources, targets] in groups.into_values() {
        if sources.len() == targets.len() {
            for (source, target) in sources.into_iter().zip(targets) {
                found[source] = Some(target);
            }
        }
    }
}
