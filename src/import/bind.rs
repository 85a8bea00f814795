//! Taking another model's clips by the names of their joints and morphs.

use super::conversion::Conversion;
use crate::asset::matching::{match_joints, match_morphs};
use crate::asset::warnings::{quoted, warn};
use crate::asset::{Channel, ClipBuilder, ModelBuilder};
use crate::error::{Error, ErrorKind, Result, require};
use crate::limits;
use std::collections::BTreeSet;
use std::ops::Range;

impl ModelBuilder {
    /// Adds every clip of `other`, a model of the same rig, and returns their numbers.
    ///
    /// Tracks find their joints and morphs by name, and a namespace such as `mixamorig:` may
    /// differ. A track with no match is left out with a warning, and it is an error if no track
    /// matches. If the two models were exported in different units or axes, the keys are converted.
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

        let conversion = Conversion::new(from, self, &joints)?;

        let mut clips = other.clips.clone();
        let mut unmatched = BTreeSet::new();
        for clip in &mut clips {
            let place = format!("clip {}", quoted(&clip.name));
            clip.check(from).map_err(|error| error.within(&place))?;
            clip.duration = Some(clip.length());
            if conversion.changes_anything() {
                clip.baked_keys = None;
                require(
                    clip.baked_root.is_none(),
                    "its root motion was baked for a rig with other units or axes",
                )
                .map_err(|error| error.within(&place))?;
            }
            if let Some(keys) = &mut clip.baked_keys {
                keys.renumber(&joints, &morphs);
            }
            clip.tracks.retain_mut(|track| {
                conversion.apply(track);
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
        if let Some(&joint) = conversion.differing.first() {
            let (count, name) = (conversion.differing.len(), quoted(&from.joints[joint].name));
            let message = format_args!(
                "the added clips are for a rig that differs from this one in {count} bones, such as {name}; they may need retargeting"
            );
            warn(&mut self.warnings, message);
        }
        let first = self.clips.len();
        self.clips.append(&mut clips);
        Ok(first..self.clips.len())
    }

    /// Checks that the `added` clips fit within the limits. Small files can import each other many
    /// times over, so the total number of keys is bounded too.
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
