//! Making a [`Figure`] from a rig: finding its axes, bones and soles at rest.

use super::figure::{Figure, JointPoint, nearest_axis};
use super::parts::{self, *};
use super::{guess, sole, stance};
use crate::asset::{ClipBuilder, ModelBuilder};
use crate::error::{Result, require};
use glam::{DMat3, DQuat, DVec3};

impl Figure {
    /// Measures the rig that has the `clips`. If its rest pose does not stand as the clips do, a
    /// stance is derived from the clips.
    pub(super) fn source(
        model: &ModelBuilder,
        mapping: Mapping,
        clips: &[&ClipBuilder],
    ) -> Result<Self> {
        let mut figure = Self::unmeasured(model, mapping)?;
        if let Some(stance) = stance::of_clips(&figure, clips) {
            figure.rest = stance;
            figure.is_capture = true;
        }
        figure.measure(model, |_| 0.0)?;
        Ok(figure)
    }

    /// Measures the rig that gets the clips. If its nodes stand above its bind pose, the rig is
    /// measured where it stands, and then posed on the ground.
    pub(super) fn target(model: &ModelBuilder, mapping: Mapping) -> Result<Self> {
        let mut figure = Self::unmeasured(model, mapping)?;
        let lift = figure.measure(model, Self::lift_above_bind_pose)?;
        figure.ground -= lift;
        Ok(figure)
    }

    /// Checks the skeleton and the `mapping`, which must include the hips and both thighs.
    fn unmeasured(model: &ModelBuilder, mapping: Mapping) -> Result<Self> {
        let mut skeleton = model.skeleton.clone();
        skeleton.check()?;
        let exists = mapping
            .iter()
            .flatten()
            .all(|joint| *joint < skeleton.joints.len());
        require(exists, "the joint map names a joint that does not exist")?;
        let figure = Self {
            rest: skeleton.rest_pose(),
            skeleton,
            mapping,
            is_capture: false,
            frame: DQuat::IDENTITY,
            tips: [None; COUNT],
            soles: Default::default(),
            ground: 0.0,
            leg_length: 0.0,
            ankle_height: 0.0,
        };
        let has_size = |joint: &usize| figure.matrix(&figure.rest, *joint).inverse().is_finite();
        require(
            mapping.iter().flatten().all(has_size),
            "a mapped joint has no size at rest",
        )?;
        Ok(figure)
    }

    /// Measures the figure at rest. `lift` gives a height that the figure may stand at. Returns
    /// that height if the figure does stand there, or else 0.
    fn measure(&mut self, model: &ModelBuilder, lift: impl FnOnce(&Self) -> f64) -> Result<f64> {
        self.frame = self.find_frame()?;
        let bones = guess::bones(model);
        self.tips = std::array::from_fn(|part| self.find_tip(part, &bones));
        let lift = self.measure_legs(lift(self))?;
        for (foot, side) in SIDES.into_iter().enumerate() {
            let outline = sole::outline(self, &model.meshes, side);
            if !outline.is_empty() {
                self.soles[foot] = outline;
            }
        }
        Ok(lift)
    }

    /// How far the rest pose raises the origin of the space that the legs' mesh was bound in. The
    /// result is the least over the joints of the legs, since a bent joint swings that origin
    /// about.
    fn lift_above_bind_pose(&self) -> f64 {
        let legs: Vec<usize> = SIDES
            .iter()
            .flat_map(|side| &self.mapping[side + THIGH..=side + FOOT])
            .flatten()
            .copied()
            .collect();
        let binds = self
            .skeleton
            .skins
            .iter()
            .flat_map(|skin| &skin.joints)
            .filter(|(joint, _)| legs.contains(joint));
        let lifts = binds.map(|(joint, bind)| {
            self.height((self.matrix(&self.rest, *joint) * bind.to_precise()).translation)
        });
        lifts.reduce(f64::min).unwrap_or(0.0)
    }

    fn find_frame(&self) -> Result<DQuat> {
        let place = |part| self.place(&self.rest, part);
        let top = TOPS.into_iter().find_map(place);
        let bottom = [FOOT, SHIN, THIGH]
            .into_iter()
            .find_map(|limb| Some(place(SIDES[0] + limb)?.midpoint(place(SIDES[1] + limb)?)));
        let rise = top
            .zip(bottom)
            .and_then(|(top, bottom)| (top - bottom).try_normalize());
        let up = rise.map_or(DVec3::Y, nearest_axis);
        let [left, right] = SIDES.map(|side| place(side + THIGH).unwrap_or_default());
        let mut across = (left - right)
            .reject_from_normalized(up)
            .normalize_or_zero();
        require(across != DVec3::ZERO, "its thighs are not side by side")?;
        // A rest pose may stand a little askew without meaning to face that way.
        if nearest_axis(across).dot(across) > 0.9 {
            across = nearest_axis(across);
        }
        Ok(DQuat::from_mat3(&DMat3::from_cols(
            across,
            up,
            across.cross(up),
        )))
    }

    fn find_tip(&self, part: Part, bones: &[bool]) -> Option<JointPoint> {
        let (joint, (side, limb)) = (self.mapping[part]?, parts::split(part)?);
        let start = self.place(&self.rest, part)?;
        let apart =
            |tip: &DVec3| tip.distance(start) > 1e-4 * tip.distance(self.crotch(&self.rest));
        let next = parts::next(part).and_then(|next| self.place(&self.rest, next));
        let children = || {
            let all = 0..self.skeleton.joints.len();
            let children =
                all.filter(|c| bones[*c] && self.skeleton.joints[*c].parent == Some(joint));
            let (sum, count) = children.fold((DVec3::ZERO, 0.0), |(sum, count), child| {
                (sum + self.rest.joints[child][0].truncate(), count + 1.0)
            });
            // The child of a hand with no fingers is a socket, which may point anywhere.
            (count > 0.0 && limb != HAND).then(|| {
                self.locate(
                    &self.rest,
                    JointPoint {
                        joint,
                        local: sum / count,
                    },
                )
            })
        };
        let guessed = || match limb {
            THIGH | SHIN => Some(start.reject_from_normalized(self.up())),
            UPPER_ARM => {
                let outward = start - self.crotch(&self.rest);
                Some(start + outward.project_onto_normalized(self.frame * DVec3::X))
            }
            FOREARM => Some(start * 2.0 - self.place(&self.rest, side + UPPER_ARM)?),
            _ => None,
        };
        let tip = next.filter(apart).or_else(|| children().filter(apart));
        Some(self.point(joint, tip.or_else(|| guessed().filter(apart))?))
    }

    fn measure_legs(&mut self, lift: f64) -> Result<f64> {
        let mut touching = [Vec::new(), Vec::new()];
        let mut ankles = 0.0;
        for (side, touching) in SIDES.into_iter().zip(&mut touching) {
            let mut ankle = None;
            for part in [side + THIGH, side + SHIN] {
                if let (Some(start), Some(tip)) = (self.place(&self.rest, part), self.tips[part]) {
                    let end = self.locate(&self.rest, tip);
                    self.leg_length += start.distance(end) / 2.0;
                    ankle = Some((self.mapping[side + FOOT].unwrap_or(tip.joint), end));
                }
            }
            require(ankle.is_some(), "a leg has no length")?;
            ankles += ankle.map_or(0.0, |(_, place)| self.height(place) / 2.0);
            let toes = [FOOT, TOE]
                .into_iter()
                .filter_map(|limb| self.tips[side + limb]);
            touching.extend(ankle);
            touching.extend(toes.map(|tip| (tip.joint, self.locate(&self.rest, tip))));
        }
        let heights = touching
            .iter()
            .flatten()
            .map(|(_, place)| self.height(*place));
        let lowest = heights.fold(f64::INFINITY, f64::min);
        let stands_at = |level: f64| (-0.05..0.5).contains(&((lowest - level) / self.leg_length));
        let is_lifted = lift > 0.02 * self.leg_length && stands_at(lift);
        if is_lifted {
            self.ground = lift;
        } else if !stands_at(0.0) {
            // The figure does not stand at its origin's level.
            self.ground = lowest;
        }
        self.ankle_height = ankles - self.ground;
        self.soles = touching.map(|points| {
            let under = |(joint, place)| self.point(joint, place - self.up() * self.height(place));
            points.into_iter().map(under).collect()
        });
        Ok(if is_lifted { lift } else { 0.0 })
    }
}
