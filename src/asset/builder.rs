//! Assembling a model from an engine's own data.

use super::annotations::{Annotations, ClipCurve, ClipWindow, window_span};
use super::avatar::Avatar;
use super::bake::Baker;
use super::clip::{BakedClip, ClipEvent};
use super::mesh::Geometry;
use super::root_extraction;
use super::skeleton::{Joint, Morph, Skeleton, Skin};
use super::{Clip, ClipBuilder, Mesh, Model, ModelData};
use crate::error::{Error, Result, require};
use crate::math::{Mat3x4, Transform};
use crate::names::{self, Table};
use crate::{limits, time};
use glam::{DQuat, DVec3, Vec3};
use std::sync::Arc;

/// A model whose clips are not baked yet. [`Self::build`] checks everything that was added.
///
/// ```
/// use animstage::{ClipBuilder, Keys, Mat3x4, ModelBuilder, Transform};
///
/// let mut builder = ModelBuilder::new();
/// let body = builder.add_joint("body", None, Transform::IDENTITY);
/// builder.add_skin("skin", [(body, Mat3x4::IDENTITY)]);
/// let mut slide = ClipBuilder::new("slide");
/// slide.translation(body, Keys::linear([(0.0, [0.0; 3]), (1.0, [2.0, 0.0, 0.0])]));
/// builder.add_clip(slide);
/// let model = builder.build()?;
/// assert_eq!(model.palette_len(), 1);
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelBuilder {
    pub(crate) skeleton: Skeleton,
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) clips: Vec<ClipBuilder>,
    pub(crate) warnings: Vec<String>,
    pub(crate) avatar: Avatar,
    /// Pairs of morphs with the same name: a part's morph, and the body's morph that it follows.
    pub(super) following_morphs: Vec<[usize; 2]>,
    /// The joints that have a palette matrix after the skins' matrices. This list and
    /// `known_radii`, which says how far the skin reaches from each joint, come from a baked file,
    /// which may lack the meshes to measure.
    pub(super) rigid_joints: Vec<usize>,
    pub(super) known_radii: Vec<f32>,
    /// How far the parts that came from baked files reach from the joints that they use.
    pub(super) part_radii: Vec<(usize, f32)>,
    tolerance: f32,
    up_axis: Vec3,
}

impl Default for ModelBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl ModelBuilder {
    /// A builder with nothing in it.
    pub fn new() -> Self {
        Self {
            skeleton: Skeleton::default(),
            meshes: Vec::new(),
            clips: Vec::new(),
            warnings: Vec::new(),
            avatar: Avatar::default(),
            following_morphs: Vec::new(),
            rigid_joints: Vec::new(),
            known_radii: Vec::new(),
            part_radii: Vec::new(),
            tolerance: 4e-4,
            up_axis: Vec3::Y,
        }
    }

    /// Adds a joint and returns its number. `parent` may be a joint that is added later.
    pub fn add_joint(
        &mut self,
        name: impl Into<String>,
        parent: Option<usize>,
        rest: Transform,
    ) -> usize {
        let name = name.into();
        self.skeleton.joints.push(Joint { name, parent, rest });
        self.skeleton.joints.len() - 1
    }

    /// Adds a skin, as joints with their inverse bind matrices, and returns its number.
    pub fn add_skin(
        &mut self,
        name: impl Into<String>,
        joints: impl IntoIterator<Item = (usize, Mat3x4)>,
    ) -> usize {
        let skins = &mut self.skeleton.skins;
        skins.push(Skin {
            name: name.into(),
            joints: joints.into_iter().collect(),
            palette_start: skins
                .last()
                .map_or(0, |last| last.palette_start + last.joints.len()),
        });
        skins.len() - 1
    }

    /// Adds a morph weight for the mesh on `joint`, and returns its number.
    pub fn add_morph(&mut self, name: impl Into<String>, joint: usize, rest: f32) -> usize {
        let name = name.into();
        self.skeleton.morphs.push(Morph { name, joint, rest });
        self.skeleton.morphs.len() - 1
    }

    /// Adds a mesh. It widens the bounds, and one with no skin gets a matrix in the palette.
    pub fn add_mesh(&mut self, mesh: Mesh) -> &mut Self {
        self.meshes.push(mesh);
        self
    }

    /// Adds a clip.
    pub fn add_clip(&mut self, clip: ClipBuilder) -> &mut Self {
        self.clips.push(clip);
        self
    }

    /// Sets the error allowed in baking, as a fraction of the model's size: 4e-4 by default, which
    /// is 0.7 mm on a person. It must be between 1e-5 and 0.1.
    pub fn tolerance(&mut self, tolerance: f32) -> &mut Self {
        self.tolerance = tolerance;
        self
    }

    /// Says which way is up in model space, for root motion: y by default. The model is not turned.
    pub fn up_axis(&mut self, axis: impl Into<[f32; 3]>) -> &mut Self {
        self.up_axis = axis.into().into();
        self
    }

    /// The joints so far.
    pub fn joints(&self) -> &[Joint] {
        &self.skeleton.joints
    }

    /// The number of the joint called `name`. The name must be unique.
    pub fn joint(&self, name: &str) -> Result<usize> {
        self.skeleton.find_joint(name)
    }

    /// The clips so far, to add events to, rename, reorder or remove.
    pub fn clips_mut(&mut self) -> &mut Vec<ClipBuilder> {
        &mut self.clips
    }

    /// The clip called `name`. The name must be unique.
    pub fn clip_mut(&mut self, name: &str) -> Result<&mut ClipBuilder> {
        let index = names::find("clip", name, self.clips.iter().map(ClipBuilder::name))?;
        Ok(&mut self.clips[index])
    }

    /// Checks the model and bakes its clips. The builder stays as it is.
    pub fn build(&self) -> Result<Model> {
        require(
            (1e-5..=0.1).contains(&self.tolerance),
            "the tolerance is not between 1e-5 and 0.1",
        )?;
        limits::check("clips", self.clips.len(), limits::CLIPS)?;
        let up_axis = (self.up_axis.as_dvec3().try_normalize())
            .ok_or_else(|| Error::invalid("the up axis has no length or is not finite"))?;
        let mut skeleton = self.skeleton.clone();
        let parents_first = skeleton.check()?;
        let geometry = Geometry::new(&skeleton, self.meshes.clone(), &self.rigid_joints)?;
        let least_samples =
            self.clips.len() * 2 * skeleton.joints.len().max(geometry.palette.len());
        limits::check(
            "baked samples (frames × joints)",
            least_samples,
            limits::BAKED_SAMPLES,
        )?;
        let mut radii = skin_radii(&skeleton, &geometry.meshes, &self.known_radii);
        for &(joint, radius) in &self.part_radii {
            radii[joint] = radii[joint].max(radius);
        }
        let mut model = ModelData::new(skeleton, &parents_first, geometry, radii)?;
        model.ground = DQuat::from_rotation_arc(DVec3::Y, up_axis);
        model.avatar = Arc::new(self.avatar.clone());
        model.warnings = self.warnings.clone();

        let mut baker = Baker::new(
            &model.skeleton,
            &model.layout,
            &model.extent,
            self.tolerance,
        );
        let (mut clips, mut event_names) = (Vec::new(), Table::default());
        let mut annotation_names = AnnotationNames::default();
        for clip in &self.clips {
            let mut baked = (self.bake_clip(clip, &model, &mut baker))
                .map_err(|error| error.within(format_args!("clip {:?}", clip.name)))?;
            baked.events = bake_events(clip, &mut event_names)?;
            baked.annotations = bake_annotations(clip, &mut annotation_names)?;
            clips.push((clip.name(), baked));
        }
        model.event_names = event_names;
        model.window_names = annotation_names.windows;
        model.curve_names = annotation_names.curves;
        model.add_clips(clips);
        Ok(Model(Arc::new(model)))
    }

    /// The poses and the root motion of `clip`.
    fn bake_clip(
        &self,
        clip: &ClipBuilder,
        model: &ModelData,
        baker: &mut Baker,
    ) -> Result<BakedClip> {
        clip.check(&model.skeleton)?;
        let mut source = clip.clone();
        self.following_morphs
            .iter()
            .for_each(|pair| source.copy_morph(*pair));
        let root = root_extraction::extract(&mut source, &model.skeleton, model.ground)?;
        let keys = match source.baked_keys.take() {
            Some(mut keys) => {
                baker.samples.add(keys.times.len())?;
                keys.measurements.radius =
                    keys.radius(&model.skeleton, &model.layout.order, &model.extent)?;
                keys
            }
            None => baker.bake(&source)?,
        };
        let mut baked = model.packer().pack(&keys);
        baked.root = root.or(source.baked_root);
        Ok(baked)
    }

    /// Returns a builder that rebuilds `model`. A clip is baked again only if its tracks are
    /// changed.
    pub(crate) fn of_model(model: &Model) -> Result<Self> {
        let data = &*model.0;
        let clip = |(handle, baked): (Clip, &BakedClip)| {
            let (info, keys) = (model.clip_info(handle)?, data.keys(baked));
            let curves = info.curves.iter().zip(baked.curves());
            Ok(ClipBuilder {
                name: info.name.into(),
                duration: Some(baked.duration),
                tracks: keys.to_tracks(),
                events: info
                    .events
                    .iter()
                    .map(|(name, time)| (name.to_string(), *time))
                    .collect(),
                windows: (info.windows.iter())
                    .map(|(name, start, end)| (name.to_string(), [*start, *end]))
                    .collect(),
                curves: curves
                    .map(|(name, curve)| (name.to_string(), (*curve.keys).clone()))
                    .collect(),
                root_motion: None,
                baked_keys: Some(keys),
                baked_root: baked.root.clone(),
            })
        };
        Ok(Self {
            skeleton: data.skeleton.clone(),
            meshes: data.meshes.to_vec(),
            clips: model
                .clips()
                .zip(&data.clips.items)
                .map(clip)
                .collect::<Result<_>>()?,
            warnings: data.warnings.clone(),
            avatar: (*data.avatar).clone(),
            rigid_joints: data.rigid_joints().collect(),
            known_radii: data.extent.radii.clone(),
            up_axis: data.up(),
            ..Self::new()
        })
    }
}

/// For each joint, how far its skin reaches in the joint's own space.
fn skin_radii(skeleton: &Skeleton, meshes: &[Mesh], known: &[f32]) -> Vec<f32> {
    let mut radii = known.to_vec();
    radii.resize(skeleton.joints.len(), 0.0);
    meshes
        .iter()
        .for_each(|mesh| mesh.widen_radii(skeleton, &mut radii));
    if Mesh::are_unmeasured(meshes) {
        // With no vertices to measure, take the flesh to be as thick as the bone is long.
        for (radius, joint) in radii.iter_mut().zip(&skeleton.joints).skip(known.len()) {
            if joint.parent.is_some() {
                *radius = radius.max(Vec3::from(joint.rest.translation).length() * 0.5);
            }
        }
    }
    radii
}

fn bake_events(clip: &ClipBuilder, event_names: &mut Table<()>) -> Result<Box<[ClipEvent]>> {
    let (mut events, length) = (Vec::new(), clip.length());
    for (name, seconds) in &clip.events {
        events.push(ClipEvent {
            time: time::ticks(*seconds).min(length),
            name: event_names.intern("event name", name, limits::EVENT_NAMES)?,
        });
    }
    events.sort_by_key(|event| event.time);
    Ok(events.into())
}

/// The names that a model's clips use.
#[derive(Debug, Default)]
struct AnnotationNames {
    windows: Table<()>,
    curves: Table<()>,
}

/// Bakes the windows and curves of a `clip` that has been checked. Returns `None` if it has
/// neither.
fn bake_annotations(
    clip: &ClipBuilder,
    names: &mut AnnotationNames,
) -> Result<Option<Box<Annotations>>> {
    let (mut windows, mut curves) = (Vec::new(), Vec::<ClipCurve>::new());
    for (name, span) in &clip.windows {
        let [start, length] = window_span(name, *span, clip.length())?;
        let name = names
            .windows
            .intern("window name", name, limits::WINDOW_NAMES)?;
        windows.push(ClipWindow {
            start,
            length,
            name,
        });
    }
    for (name, keys) in &clip.curves {
        let name = names
            .curves
            .intern("curve name", name, limits::CURVE_NAMES)?;
        curves.retain(|earlier| earlier.name != name);
        let keys = Arc::new(keys.clone());
        curves.push(ClipCurve { name, keys });
    }
    Ok(Annotations::of(windows, curves))
}
