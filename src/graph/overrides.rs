//! What a host sets on one instance beside its parameters: its rotation, its morphs and its
//! ragdoll.

use super::bound_constraint::Bound;
use super::clock::NEVER;
use super::easing::Shape;
use super::record::{Record, RecordMut};
use super::record_parts::{Fader, RagdollState};
use super::site::Site;
use super::{Easing, Graph};
use crate::asset::Channel;
use crate::error::{Error, Result, require};
use crate::math::Transform;
use crate::pose::{Op, OpList};
use crate::time::{self, Ticks};
use bytemuck::Zeroable;
use glam::{Quat, Vec3};

/// The bits stored for a morph weight that the host has not set. As a float they are a NaN.
pub(super) const NOT_SET: u32 = u32::MAX;

impl Graph {
    /// The ragdoll's joints, in the order that the host gives their bodies.
    pub(crate) fn ragdoll_joints(&self) -> &[usize] {
        let joints = self
            .constraints
            .iter()
            .find_map(|constraint| match &constraint.bound {
                Bound::Ragdoll { joints, .. } => Some(&**joints),
                _ => None,
            });
        joints.unwrap_or_default()
    }
}

impl<'a> Record<'a> {
    /// The instance's rotation in the world.
    pub(crate) fn rotation(&self) -> Quat {
        self.part(self.graph.layout.rotation)
            .first()
            .copied()
            .map_or(Quat::IDENTITY, Quat::from_array)
    }

    #[inline(always)]
    pub(super) fn overridden_morphs(&self) -> u64 {
        let part = self.graph.layout.morph_count;
        if part.is_present() {
            self.part(part)[0]
        } else {
            0
        }
    }

    #[inline(never)]
    pub(super) fn emit_morphs(&self, ops: &mut OpList) {
        for (morph, bits) in (0..=u16::MAX)
            .zip(self.part::<u32>(self.graph.layout.morphs))
            .filter(|(_, bits)| **bits != NOT_SET)
        {
            ops.push(Op::Morph {
                morph,
                value: f32::from_bits(*bits),
                weight: 1.0,
            });
        }
    }

    /// The ragdoll, while it has any weight.
    fn ragdoll(&self) -> Option<&'a RagdollState> {
        (self.part::<RagdollState>(self.graph.layout.ragdoll).first()).filter(|it| it.is_set != 0)
    }

    /// The ragdoll's bodies, in world space.
    pub(super) fn bodies(&self) -> &'a [Transform] {
        self.part(self.graph.layout.bodies)
    }

    /// The ragdoll's weight at a `time` of the stage. A release fades the weight from 1 to 0.
    pub(super) fn ragdoll_weight(&self, time: Ticks) -> f32 {
        self.ragdoll().map_or(0.0, |ragdoll| match ragdoll.fade {
            0 => 1.0,
            fade => {
                let elapsed = (self.own_time(time) - ragdoll.released_at) as f32 / fade as f32;
                1.0 - Shape::eased(Easing::InOut).ease(elapsed.clamp(0.0, 1.0))
            }
        })
    }

    /// Whether the ragdoll is fading out, so that [`Self::displacement`] will change without a call from
    /// the host.
    pub(crate) fn is_releasing_ragdoll(&self) -> bool {
        self.ragdoll().is_some_and(|ragdoll| ragdoll.fade > 0)
    }

    /// Whether the host has taken over a joint or a morph.
    #[inline]
    pub(super) fn is_overridden(&self) -> bool {
        let mut constraints = self.graph.constraints.iter();
        self.overridden_morphs() > 0
            || self.ragdoll().is_some()
            || self.graph.needs.bounds
                && constraints.any(|it| {
                    matches!(it.bound, Bound::Replace { .. } | Bound::Place { .. })
                        && it.weight(self.words) > 0.0
                })
    }

    /// How far beyond the model's radius the host may have put the skin, in model units. The result
    /// is above zero whenever it depends on the `site`.
    pub(crate) fn displacement(&self, site: Site) -> f32 {
        let (model, world) = (&self.graph.model, self.model_space(site));
        let beyond = |joint: Vec3| joint.length() + model.size() - model.radius();
        let in_world = |point: [f32; 3]| beyond(world.point(point)).max(f32::MIN_POSITIVE);
        let moved = |joint: u16, by: Vec3| {
            let parent = model
                .0
                .rest_matrix(model.joints()[usize::from(joint)].parent);
            parent.transform_vector3(by).length()
        };
        let (mut placed, mut shifted) = (0.0_f32, 0.0);
        for constraint in self
            .graph
            .constraints
            .iter()
            .filter(|it| it.weight(self.words) > 0.0)
        {
            match constraint.bound {
                Bound::Place { transform, .. } => {
                    let point = transform.read(self.words).translation;
                    placed = placed.max(if constraint.in_world {
                        in_world(point)
                    } else {
                        beyond(point.into())
                    });
                }
                Bound::Replace { joint, transform } => {
                    let rest = model.joints()[usize::from(joint)].rest.translation;
                    shifted += moved(
                        joint,
                        Vec3::from(transform.read(self.words).translation) - Vec3::from(rest),
                    );
                }
                Bound::Drive {
                    joint,
                    channel: Channel::Translation,
                    axis,
                    amount,
                } => shifted += moved(joint, axis * amount.read(self.words)),
                _ => {}
            }
        }
        // The other bodies only turn their joints.
        let root = self
            .ragdoll()
            .map_or(0.0, |_| in_world(self.bodies()[0].translation));
        placed.max(root) + shifted
    }
}

impl RecordMut<'_> {
    /// Completes a record whose parts are all zero.
    pub(super) fn reset_overrides(&mut self) {
        self.set_rotation(Quat::IDENTITY);
        self.part_mut(self.graph.layout.morphs).fill(NOT_SET);
    }

    /// Stores the rotation, unless the graph has no use for it.
    pub(crate) fn set_rotation(&mut self, rotation: Quat) {
        self.part_mut(self.graph.layout.rotation)
            .fill(rotation.to_array());
    }

    pub(crate) fn set_morph(&mut self, morph: usize, weight: Option<f32>) -> Result<()> {
        require(
            morph < self.graph.model.morphs().len(),
            "the model has no such morph",
        )?;
        require(
            weight.is_none_or(f32::is_finite),
            "a morph weight is not finite",
        )?;
        let (layout, bits) = (&self.graph.layout, weight.map_or(NOT_SET, f32::to_bits));
        let before = std::mem::replace(&mut self.part_mut(layout.morphs)[morph], bits);
        if before != bits {
            let count = &mut self.part_mut::<u64>(layout.morph_count)[0];
            *count = *count + u64::from(bits != NOT_SET) - u64::from(before != NOT_SET);
            self.faders[0].flags |= Fader::RESTARTED;
        }
        Ok(())
    }

    fn ragdoll_mut(&mut self) -> Result<&mut RagdollState> {
        (self.part_mut(self.graph.layout.ragdoll).first_mut())
            .ok_or_else(|| Error::invalid("the definition has no ragdoll"))
    }

    pub(crate) fn set_ragdoll(&mut self, bodies: &[Transform]) -> Result<()> {
        self.ragdoll_mut()?;
        require(
            bodies.len() == self.view().bodies().len(),
            "a ragdoll takes one body for each of its joints",
        )?;
        bodies.iter().try_for_each(Transform::check)?;
        for (stored, body) in self
            .part_mut(self.graph.layout.bodies)
            .iter_mut()
            .zip(bodies)
        {
            *stored = body.checked()?;
        }
        *self.ragdoll_mut()? = RagdollState {
            is_set: 1,
            ..RagdollState::zeroed()
        };
        self.faders[0].flags |= Fader::RESTARTED;
        Ok(())
    }

    pub(crate) fn release_ragdoll(&mut self, seconds: f32, now: Ticks) -> Result<()> {
        let (fade, ragdoll) = (time::checked_ticks(seconds)?, self.ragdoll_mut()?);
        if fade == 0 {
            *ragdoll = RagdollState::zeroed();
        } else if ragdoll.is_set != 0 && ragdoll.fade == 0 {
            *ragdoll = RagdollState {
                released_at: now,
                fade,
                is_set: 1,
            };
        }
        self.faders[0].flags |= Fader::RESTARTED;
        Ok(())
    }

    /// Clears the ragdoll if its release is over. Otherwise returns when the release will end.
    #[inline]
    pub(super) fn update_ragdoll(&mut self, now: Ticks, restarted: &mut bool) -> Ticks {
        let releasing = self.view().ragdoll().filter(|ragdoll| ragdoll.fade > 0);
        let end = releasing.map_or(NEVER, |ragdoll| ragdoll.released_at + ragdoll.fade);
        if end > now {
            return end;
        }
        self.part_mut(self.graph.layout.ragdoll)
            .fill(RagdollState::zeroed());
        *restarted = true;
        NEVER
    }

    /// Takes over the overrides of a record of another graph, matching them by name.
    pub(super) fn inherit_overrides(&mut self, old: &Record) {
        let (graph, layout) = (self.graph, &self.graph.layout);
        self.set_rotation(old.rotation());
        let weights = old
            .part::<u32>(old.graph.layout.morphs)
            .iter()
            .zip(old.graph.model.morphs());
        for (at, (bits, was)) in weights
            .enumerate()
            .filter(|(_, (bits, _))| **bits != NOT_SET)
        {
            let has_name = |at: &usize| {
                graph
                    .model
                    .morphs()
                    .get(*at)
                    .is_some_and(|morph| morph.name == was.name)
            };
            if let Some(morph) = std::iter::once(at)
                .chain(0..graph.model.morphs().len())
                .find(has_name)
            {
                _ = self.set_morph(morph, Some(f32::from_bits(*bits)));
            }
        }
        fn names(graph: &Graph) -> impl Iterator<Item = &str> {
            graph
                .ragdoll_joints()
                .iter()
                .map(|joint| graph.model.joints()[*joint].name.as_str())
        }
        if names(graph).eq(names(old.graph)) {
            self.part_mut::<RagdollState>(layout.ragdoll)
                .copy_from_slice(old.part(old.graph.layout.ragdoll));
            self.part_mut(layout.bodies).copy_from_slice(old.bodies());
        }
    }
}
