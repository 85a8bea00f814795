//! What a definition's mirrored blends swap.

use super::Graph;
use super::constraint::direction;
use crate::asset::sides::opposites;
use crate::error::{Result, require};
use crate::names::Table;
use crate::pose::Sides;
use glam::{DVec3, Vec3};

#[derive(Clone, Debug)]
pub(super) struct Mirror {
    /// The unit normal of the mirror's plane, in model space.
    normal: Vec3,
    /// The joints that the host has paired. These pairs override pairing by name.
    pairs: Vec<[usize; 2]>,
    /// The opposite names, which are found when the first clip is mirrored.
    names: Option<OppositeNames>,
}

impl Default for Mirror {
    fn default() -> Self {
        Self {
            normal: Vec3::X,
            pairs: Vec::new(),
            names: None,
        }
    }
}

/// For each of the model's names, the index of the opposite side's name.
#[derive(Clone, Debug)]
pub(super) struct OppositeNames {
    pub(super) events: Vec<u16>,
    pub(super) windows: Vec<u16>,
    curves: Vec<u16>,
}

impl Graph {
    pub(super) fn opposite_names(&mut self) -> &OppositeNames {
        let of = |names: &Table<()>| {
            opposites(names.names())
                .into_iter()
                .map(|at| at as u16)
                .collect()
        };
        let model = &self.model.0;
        self.mirror.names.get_or_insert_with(|| OppositeNames {
            events: of(&model.event_names),
            windows: of(&model.window_names),
            curves: of(&model.curve_names),
        })
    }

    /// The index of a curve's `name`, or of the opposite name if the clip is `mirrored`.
    pub(super) fn curve_name(&self, name: u16, mirrored: bool) -> usize {
        match self.mirror.names.as_ref().filter(|_| mirrored) {
            Some(names) => names.curves[usize::from(name)].into(),
            None => name.into(),
        }
    }

    /// The normal of the mirror's plane in ground space, where root motion is.
    pub(super) fn mirror_normal(&self) -> DVec3 {
        self.model.0.ground.inverse() * self.mirror.normal.as_dvec3()
    }

    pub(crate) fn set_mirror_axis(&mut self, axis: Vec3) -> Result<()> {
        self.mirror.normal = direction(axis)?;
        Ok(())
    }

    pub(crate) fn add_mirror_pair(&mut self, pair: [usize; 2]) -> Result<()> {
        let joints = self.model.joints().len();
        require(
            pair.iter().all(|joint| *joint < joints),
            "a mirrored joint does not exist",
        )?;
        self.mirror.pairs.push(pair);
        Ok(())
    }

    /// What the kernels swap, if any clip is mirrored.
    pub(crate) fn sides(&self) -> Option<Sides> {
        self.mirror.names.as_ref()?;
        let mut joints = opposites(self.model.joints().iter().map(|joint| joint.name.as_str()));
        for &[left, right] in &self.mirror.pairs {
            for former in [joints[left], joints[right]] {
                joints[former] = former;
            }
            joints[left] = right;
            joints[right] = left;
        }
        Some(Sides {
            normal: self.mirror.normal,
            joints,
            morphs: opposites(self.model.morphs().iter().map(|morph| morph.name.as_str())),
        })
    }
}
