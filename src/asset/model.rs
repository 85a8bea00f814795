//! The baked model.

use super::avatar::{Avatar, Expression};
use super::bake::Baker;
use super::clip::BakedClip;
use super::clip_keys::ClipKeys;
use super::extent::Extent;
use super::layout::Layout;
use super::mesh::Geometry;
use super::packing::Packer;
use super::skeleton::{Joint, Morph, Skeleton, Skin};
use super::{ClipBuilder, CurveName, Mesh, WindowName};
use crate::error::{Error, Result};
use crate::math::Mat3x4;
use crate::math::lanes::{LANES, Row};
use crate::names::{Table, handle};
use crate::time;
use std::sync::Arc;

handle! {
    /// A clip of a [`Model`]. It also fits any model with the same skeleton and a clip of that
    /// name.
    Clip
}

handle! {
    /// The name of a clip event. Equal names give equal handles in every model.
    EventName
}

/// A skeleton with its skins, meshes and baked clips. A model never changes, and its clones share
/// the same data.
///
/// ```
/// let model = animstage::Model::load("examples/robot.gltf")?;
/// let walk = model.clip("walk")?;
/// assert_eq!(model.clip_info(walk)?.duration, 1.0);
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model(pub(crate) Arc<ModelData>);

#[derive(Clone, Debug)]
pub(crate) struct ModelData {
    pub(crate) skeleton: Skeleton,
    /// The joints' numbers, sorted by their names.
    pub(crate) joints_by_name: Vec<usize>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) meshes: Arc<[Mesh]>,
    /// The joint and the offset behind each matrix of a palette.
    pub(crate) palette: Vec<(usize, Mat3x4)>,
    /// The point that each matrix of a palette takes to its joint.
    pub(crate) bind_positions: Vec<glam::Vec3>,
    /// The rest pose, as a clip.
    pub(crate) rest: BakedClip,
    /// The rows of the morph weights at rest.
    pub(crate) rest_morphs: Vec<Row>,
    pub(crate) clips: Table<BakedClip>,
    pub(crate) event_names: Table<()>,
    pub(crate) window_names: Table<()>,
    pub(crate) curve_names: Table<()>,
    pub(crate) extent: Extent,
    pub(crate) radius: f32,
    pub(crate) size: f32,
    /// The rotation from ground space, in which y is up, to model space.
    pub(crate) ground: glam::DQuat,
    pub(crate) avatar: Arc<Avatar>,
    pub(crate) warnings: Vec<String>,
}

impl ModelData {
    /// Creates a model with no clips from a `skeleton` that has been checked.
    pub(super) fn new(
        skeleton: Skeleton,
        parents_first: &[usize],
        geometry: Geometry,
        radii: Vec<f32>,
    ) -> Result<Self> {
        let Geometry { meshes, palette } = geometry;
        let layout = Layout::of(&skeleton, parents_first);
        let extent = Extent::new(palette.iter().map(|(joint, _)| *joint), radii);
        let rest_morphs = layout
            .pack(&skeleton.rest_pose())
            .split_off(layout.morph_row());
        // The rest pose has no tracks, so any tolerance will do.
        let mut baker = Baker::new(&skeleton, &layout, &extent, 0.1);
        let rest = baker
            .bake(&ClipBuilder::new(""))
            .map_err(|error| error.within("the rest pose"))?;
        let bind_position = |(_, offset): &(usize, Mat3x4)| {
            let position = offset.to_precise().inverse().translation.as_vec3();
            if position.is_finite() {
                position
            } else {
                glam::Vec3::ZERO
            }
        };
        let mut joints_by_name = Vec::from_iter(0..skeleton.joints.len());
        joints_by_name.sort_by_key(|joint| &skeleton.joints[*joint].name);
        Ok(Self {
            joints_by_name,
            size: baker.model_size(),
            radius: rest.measurements.radius,
            rest: Packer {
                layout: &layout,
                rest_morphs: &rest_morphs,
            }
            .pack(&rest),
            bind_positions: palette.iter().map(bind_position).collect(),
            skeleton,
            layout,
            meshes: meshes.into(),
            palette,
            rest_morphs,
            extent,
            clips: Table::default(),
            event_names: Table::default(),
            window_names: Table::default(),
            curve_names: Table::default(),
            ground: glam::DQuat::IDENTITY,
            avatar: Arc::default(),
            warnings: Vec::new(),
        })
    }

    pub(super) fn add_clips(&mut self, clips: Vec<(&str, BakedClip)>) {
        let radii = clips.iter().map(|(_, clip)| clip.measurements.radius);
        self.radius = radii.fold(self.radius, f32::max);
        self.clips.extend(self.skeleton.fingerprint(), clips);
        self.clips.items.shrink_to_fit();
    }

    /// The joints whose matrices follow the skins' in a palette.
    pub(crate) fn rigid_joints(&self) -> impl Iterator<Item = usize> {
        let skinned = self
            .skeleton
            .skins
            .iter()
            .map(|skin| skin.joints.len())
            .sum();
        self.palette.iter().skip(skinned).map(|(joint, _)| *joint)
    }

    pub(super) fn packer(&self) -> Packer<'_> {
        Packer {
            layout: &self.layout,
            rest_morphs: &self.rest_morphs,
        }
    }

    /// The keys of one of the model's clips.
    pub(crate) fn keys(&self, clip: &BakedClip) -> ClipKeys {
        self.packer().unpack(clip, self.skeleton.morphs.len())
    }

    pub(crate) fn clip_index(&self, clip: Clip) -> Result<usize> {
        (self.clips.resolve(clip.0))
            .ok_or_else(|| Error::bad_handle("the clip belongs to another skeleton"))
    }

    pub(crate) fn window_index(&self, name: WindowName) -> Result<usize> {
        (self.window_names.resolve(name.0))
            .ok_or_else(|| Error::bad_handle("no clip of the model has such a window"))
    }

    pub(crate) fn curve_index(&self, name: CurveName) -> Result<usize> {
        (self.curve_names.resolve(name.0))
            .ok_or_else(|| Error::bad_handle("no clip of the model has such a curve"))
    }

    /// The unit vector that points up in model space.
    pub(crate) fn up(&self) -> glam::Vec3 {
        (self.ground * glam::DVec3::Y).as_vec3()
    }

    /// The model-space matrix of `joint` in the rest pose, or the identity for `None`.
    pub(crate) fn rest_matrix(&self, joint: Option<usize>) -> glam::Affine3A {
        (joint
            .into_iter()
            .flat_map(|joint| self.skeleton.lineage(joint)))
        .fold(glam::Affine3A::IDENTITY, |below, joint| {
            self.skeleton.joints[joint].rest.to_affine() * below
        })
    }

    /// The rows of one local pose.
    pub(crate) fn pose_rows(&self) -> usize {
        self.layout.morph_row() + self.skeleton.morphs.len().div_ceil(LANES)
    }

    /// How many joints the skins have, or for a model with no skin, how many rigid parts.
    pub(crate) fn skin_joints(&self) -> usize {
        let skins = self.skeleton.skins.last();
        skins.map_or(self.palette.len(), |last| {
            last.palette_start + last.joints.len()
        })
    }
}

/// Facts about one clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClipInfo<'a> {
    /// The clip's name. It may be empty, and other clips may have the same name.
    pub name: &'a str,
    /// The clip's length in seconds.
    pub duration: f32,
    /// How many frames baking kept.
    pub frames: usize,
    /// The memory that the baked clip takes.
    pub bytes: usize,
    /// The largest error that baking measured against the clip's source, in the terms of the
    /// [tolerance](crate::ModelBuilder::tolerance).
    pub error: f32,
    /// Each event's name and time in seconds, earliest first.
    pub events: Vec<(&'a str, f32)>,
    /// Each window's name, start and end in seconds. A window that runs over the end of a loop has
    /// its end before its start.
    pub windows: Vec<(&'a str, f32, f32)>,
    /// The name of each curve.
    pub curves: Vec<&'a str>,
    /// The root motion of playing the whole clip once, if the clip has any.
    pub root_motion: Option<super::RootMotion>,
}

impl Model {
    /// The joints, by number.
    pub fn joints(&self) -> &[Joint] {
        &self.0.skeleton.joints
    }

    /// The number of the joint called `name`. The name must be unique.
    pub fn joint(&self, name: &str) -> Result<usize> {
        let has_name = |joint: &usize| self.joints()[*joint].name == name;
        let sorted = &self.0.joints_by_name;
        let first = sorted.partition_point(|joint| self.joints()[*joint].name.as_str() < name);
        match &sorted[first..] {
            [joint, rest @ ..] if has_name(joint) && !rest.first().is_some_and(has_name) => {
                Ok(*joint)
            }
            // The scan words the error, which names the duplicates or suggests the nearest name.
            _ => self.0.skeleton.find_joint(name),
        }
    }

    /// The skins, by number.
    pub fn skins(&self) -> &[Skin] {
        &self.0.skeleton.skins
    }

    /// The morph weights, by number.
    pub fn morphs(&self) -> &[Morph] {
        &self.0.skeleton.morphs
    }

    /// The named mixes of morphs that a VRM file defines.
    pub fn expressions(&self) -> &[Expression] {
        &self.0.avatar.expressions
    }

    /// The meshes.
    pub fn meshes(&self) -> &[Mesh] {
        &self.0.meshes
    }

    /// The number of matrices in a palette: every skin's, then one for each joint with a rigid
    /// mesh.
    pub fn palette_len(&self) -> usize {
        self.0.palette.len()
    }

    /// The clips, in the order they were added.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = Clip> + Clone {
        self.0.clips.keys().map(Clip)
    }

    /// The clip called `name`. The name must be unique.
    pub fn clip(&self, name: &str) -> Result<Clip> {
        self.0.clips.find("clip", name).map(Clip)
    }

    /// Facts about `clip`.
    pub fn clip_info(&self, clip: Clip) -> Result<ClipInfo<'_>> {
        let baked = &self.0.clips.items[self.0.clip_index(clip)?];
        let events = baked.events.iter().map(|event| {
            let name = self.0.event_names.name_at(event.name.into());
            (name, time::seconds(event.time) as f32)
        });
        let windows = baked.windows().iter().map(|window| {
            let end = (window.start + window.length - 1) % baked.duration + 1;
            let [start, end] = [window.start, end].map(|at| time::seconds(at) as f32);
            (self.0.window_names.name_at(window.name.into()), start, end)
        });
        let curves =
            (baked.curves().iter()).map(|curve| self.0.curve_names.name_at(curve.name.into()));
        Ok(ClipInfo {
            windows: windows.collect(),
            curves: curves.collect(),
            name: self.0.clips.name(clip.0).unwrap_or_default(),
            duration: time::seconds(baked.duration) as f32,
            frames: baked.frame_count as usize,
            bytes: baked.bytes(),
            error: baked.measurements.error,
            events: events.collect(),
            root_motion: baked
                .root
                .as_ref()
                .map(|root| root.at(baked.duration).to_public(self.0.ground)),
        })
    }

    /// The memory that all baked clips take. Equal clips of different models share their memory.
    pub fn clip_bytes(&self) -> usize {
        self.0.clips.items.iter().map(BakedClip::bytes).sum()
    }

    /// The handle that events called `name` carry.
    pub fn event(&self, name: &str) -> Result<EventName> {
        self.0.event_names.find("event", name).map(EventName)
    }

    /// The text behind `name`, if a clip of this model has such an event.
    pub fn event_name(&self, name: EventName) -> Option<&str> {
        self.0.event_names.name(name.0)
    }

    /// The handle of the windows called `name`.
    pub fn window(&self, name: &str) -> Result<WindowName> {
        self.0.window_names.find("window", name).map(WindowName)
    }

    /// The text behind `name`, if a clip of this model has such a window.
    pub fn window_name(&self, name: WindowName) -> Option<&str> {
        self.0.window_names.name(name.0)
    }

    /// The handle of the curves called `name`.
    pub fn curve(&self, name: &str) -> Result<CurveName> {
        self.0.curve_names.find("curve", name).map(CurveName)
    }

    /// The radius about the origin that holds the skin in every clip.
    pub fn radius(&self) -> f32 {
        self.0.radius
    }

    /// About the longest side of the rest pose, which stands for the model's height on screen.
    pub fn size(&self) -> f32 {
        self.0.size
    }

    /// Which way is up in model space, as a unit vector. Root motion's yaw is about this axis.
    pub fn up_axis(&self) -> [f32; 3] {
        self.0.up().into()
    }

    /// What was skipped or repaired when the model was imported.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}

#[cfg(test)]
mod tests {
    use crate::asset::ModelBuilder;
    use crate::math::Transform;

    #[test]
    fn a_model_finds_joints_by_name_as_its_builder_does() {
        let mut builder = ModelBuilder::new();
        for name in ["spine", "twin", "arm", "", "twin", "wrist"] {
            builder.add_joint(name, None, Transform::IDENTITY);
        }
        let model = builder.build().unwrap();
        for name in ["spine", "twin", "arm", "", "wrist", "ar", "zzz"] {
            assert_eq!(model.joint(name), builder.joint(name), "{name:?}");
        }
    }
}
