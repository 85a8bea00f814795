//! Clips that are baked once, for every model of a skeleton.

use super::clip::BakedClip;
use super::clip_keys::{KeyedTrack, Values};
use super::matching::{match_joints, match_morphs, skinned};
use super::warnings::{quoted, warn};
use super::{Channel, Model, ModelData};
use crate::error::{Error, ErrorKind, Result, require};
use crate::limits;
use crate::names::Table;
use glam::Vec3;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

/// The fraction by which two bones' lengths may differ and still count as the same skeleton's.
const LENGTH_SLACK: f32 = 0.02;

/// Baked clips that serve every model of their skeleton. The clips are in memory once, however many
/// models use them.
///
/// Give a set to a model with [`Model::with_clips`], or to a running kind with
/// [`Stage::add_clips`](crate::Stage::add_clips). A clone is the same set.
///
/// ```
/// use animstage::{ClipSet, Model, ModelBuilder};
///
/// let moves = ClipSet::new(&Model::load("examples/robot.gltf")?);
/// let mut body = ModelBuilder::load("examples/robot.gltf")?;
/// body.clips_mut().clear();
/// let robot = body.build()?.with_clips(&moves)?;
/// robot.clip("walk")?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ClipSet(Arc<ModelData>);

impl ClipSet {
    /// Takes all clips of `model`. The set does not keep the model's meshes.
    pub fn new(model: &Model) -> Self {
        let meshes = Arc::default();
        Self(Arc::new(ModelData {
            meshes,
            ..(*model.0).clone()
        }))
    }

    /// The names of the clips.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.clips.names()
    }
}

impl PartialEq for ClipSet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for ClipSet {}

impl Model {
    /// Returns this model with the clips of `set` after its own clips. Nothing is baked, and the
    /// meshes are shared.
    ///
    /// Joints and morphs are matched by name. It is an error if a bone that the clips move is
    /// missing, if the bones have other lengths or parents, or if the model has a clip of the same
    /// name.
    pub fn with_clips(&self, set: &ClipSet) -> Result<Self> {
        let (from, mut model) = (&*set.0, (*self.0).clone());
        limits::check(
            "clips",
            model.clips.items.len() + from.clips.items.len(),
            limits::CLIPS,
        )?;
        let taken: HashSet<&str> = self
            .0
            .clips
            .names()
            .filter(|name| !name.is_empty())
            .collect();
        if let Some(name) = set.names().find(|name| taken.contains(name)) {
            return Err(Error::invalid(format!(
                "the model already has a clip named {}",
                quoted(name)
            )));
        }
        let (binding, mut clips) = (Binding::new(from, &self.0)?, Vec::new());
        for (name, clip) in set.names().zip(&from.clips.items) {
            let in_clip = |error: Error| error.within(format_args!("clip {}", quoted(name)));
            let mut clip = binding.bind(clip, &mut model.warnings).map_err(in_clip)?;
            renumber_names(&mut clip, from, &mut model)?;
            clips.push((name, clip));
        }
        model.add_clips(clips);
        Ok(Self(Arc::new(model)))
    }
}

/// Where a set's joints and morphs are in one model.
struct Binding<'a> {
    from: &'a ModelData,
    to: &'a ModelData,
    joints: Vec<Option<usize>>,
    morphs: Vec<Option<usize>>,
    /// Constant tracks for the set's rest pose, where it differs from the model's. A clip gets each
    /// of these tracks unless it has its own track for that channel.
    rest_tracks: Vec<KeyedTrack>,
    /// Whether the set's clips suit the model as they are.
    is_identity: bool,
}

impl<'a> Binding<'a> {
    fn new(from: &'a ModelData, to: &'a ModelData) -> Result<Self> {
        let is_same_skeleton = Arc::ptr_eq(&from.layout, &to.layout)
            && from.skeleton.fingerprint() == to.skeleton.fingerprint();
        let joints = match is_same_skeleton {
            // This also pairs the joints that have no names.
            true => (0..from.skeleton.joints.len()).map(Some).collect(),
            false => match_joints(&from.skeleton, &to.skeleton),
        };
        let morphs = match_morphs(&from.skeleton, &to.skeleton, &joints);
        let is_identity = is_same_skeleton
            && from.extent == to.extent
            && from.rest_morphs == to.rest_morphs
            && morphs
                .iter()
                .enumerate()
                .all(|(morph, found)| *found == Some(morph));
        let mut binding = Self {
            from,
            to,
            joints,
            morphs,
            rest_tracks: Vec::new(),
            is_identity,
        };
        if !is_same_skeleton {
            let bones = binding.bones();
            binding.check_skeletons(&bones)?;
            binding.rest_tracks = binding.rest_tracks(&bones);
        }
        Ok(binding)
    }

    /// Pairs the set's joints with the model's joints of the same names, keeping only the model's
    /// bones: the joints in its skins, and their ancestors.
    fn bones(&self) -> Vec<(usize, usize)> {
        let mut is_bone = skinned(&self.to.skeleton);
        if self.to.skeleton.skins.is_empty() {
            is_bone.fill(true);
        }
        for &joint in self.to.layout.order.iter().rev() {
            self.to.layout.parents[joint].inspect(|parent| is_bone[*parent] |= is_bone[joint]);
        }
        let pairs = self
            .joints
            .iter()
            .enumerate()
            .filter_map(|(joint, found)| Some((joint, (*found)?)));
        pairs.filter(|(_, own)| is_bone[*own]).collect()
    }

    /// Refuses a set that was made for another skeleton. A file of clips may rest in any pose, so
    /// only the lengths and the parents of `bones` are compared.
    fn check_skeletons(&self, bones: &[(usize, usize)]) -> Result<()> {
        let (from, to) = (self.from, self.to);
        let length = |model: &ModelData, joint: usize| {
            Vec3::from(model.skeleton.joints[joint].rest.translation).length()
        };
        let differs = |&&(joint, own): &&(usize, usize)| {
            let (a, b) = (length(from, joint), length(to, own));
            (a - b).abs() > LENGTH_SLACK * a.max(b) + f32::EPSILON
        };
        // The hips may rest anywhere, and so may a few controls.
        if bones.iter().filter(differs).count() > 1 + bones.len() / 5
            && let Some((joint, _)) = bones.iter().rfind(differs)
        {
            return Err(self.refusal(
                ErrorKind::Invalid,
                *joint,
                "has another length in this model",
            ));
        }
        let hangs_alike = |&&(joint, own): &&(usize, usize)| {
            let parents = [from.layout.parents[joint], to.layout.parents[own]];
            parents[0].map(|parent| self.joints[parent]) == parents[1].map(Some) || {
                let (a, b) = (from.rest_matrix(parents[0]), to.rest_matrix(parents[1]));
                a.matrix3
                    .abs_diff_eq(b.matrix3, LENGTH_SLACK * a.x_axis.length())
                    && a.translation
                        .abs_diff_eq(b.translation, LENGTH_SLACK * to.size)
            }
        };
        match bones.iter().find(|pair| !hangs_alike(pair)) {
            Some((joint, _)) => Err(self.refusal(
                ErrorKind::Invalid,
                *joint,
                "hangs from another joint in this model",
            )),
            None => Ok(()),
        }
    }

    fn rest_tracks(&self, bones: &[(usize, usize)]) -> Vec<KeyedTrack> {
        let [own, other] = [self.from, self.to].map(|model| model.skeleton.rest_pose());
        let track = |(channel, (joint, target)): (Channel, (usize, usize))| {
            let value = own.get(channel, joint);
            let components = value
                .to_array()
                .map(|number| Values::Constant(number as f32));
            (!value.abs_diff_eq(other.get(channel, target), 1e-5 * value.length())).then(|| {
                KeyedTrack {
                    channel,
                    target,
                    components: components[..channel.components()].into(),
                }
            })
        };
        bones
            .iter()
            .flat_map(|pair| Channel::OF_JOINTS.map(|channel| (channel, *pair)))
            .filter_map(track)
            .collect()
    }

    /// Repacks `clip` for the model's layout.
    fn bind(&self, clip: &BakedClip, warnings: &mut Vec<String>) -> Result<BakedClip> {
        let (from, to) = (self.from, self.to);
        require(
            clip.root.is_none() || from.up().abs_diff_eq(to.up(), 1e-5),
            "its root motion is for another up axis",
        )?;
        if self.is_identity {
            return Ok(clip.clone());
        }
        let mut keys = from.keys(clip);
        for track in &keys.tracks {
            self.check_target(track.channel, track.target, warnings)?;
        }
        keys.renumber(&self.joints, &self.morphs);
        let own: BTreeSet<_> = keys
            .tracks
            .iter()
            .map(|track| (track.target, track.channel))
            .collect();
        keys.tracks.extend(
            self.rest_tracks
                .iter()
                .filter(|track| !own.contains(&(track.target, track.channel)))
                .cloned(),
        );
        keys.measurements.radius = keys.radius(&to.skeleton, &to.layout.order, &to.extent)?;
        let mut bound = to.packer().pack(&keys);
        bound.events = clip.events.clone();
        bound.root = clip.root.clone();
        bound.annotations = clip.annotations.clone();
        Ok(bound)
    }

    fn check_target(
        &self,
        channel: Channel,
        target: usize,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let skeleton = &self.from.skeleton;
        let (what, name) = match channel {
            Channel::Morph if self.morphs[target].is_none() => {
                ("morph", &skeleton.morphs[target].name)
            }
            Channel::Morph => return Ok(()),
            _ if self.joints[target].is_some() => return Ok(()),
            _ => ("joint", &skeleton.joints[target].name),
        };
        // If the set's file has no palette, any of its joints may be only a control.
        let carries_skin =
            !self.from.palette.is_empty() && self.from.extent.joints.binary_search(&target).is_ok();
        if channel != Channel::Morph
            && (carries_skin || self.joints.iter().flatten().nth(1).is_none())
        {
            return Err(self.refusal(ErrorKind::NotFound, target, "is not in this model"));
        }
        warn(
            warnings,
            format_args!(
                "the added clips move {what} {}, which matches nothing here",
                quoted(name)
            ),
        );
        Ok(())
    }

    fn refusal(&self, kind: ErrorKind, joint: usize, cause: &str) -> Error {
        let name = quoted(&self.from.skeleton.joints[joint].name);
        Error::new(
            kind,
            format!(
                "joint {name} {cause}; clips of another skeleton must be added by name or retargeted"
            ),
        )
    }
}

/// Adds the names of the events, windows and curves of `clip` to those of its new model.
fn renumber_names(clip: &mut BakedClip, from: &ModelData, to: &mut ModelData) -> Result<()> {
    let renumber =
        |name: &mut u16, from: &Table<()>, to: &mut Table<()>, what: &str, limit: usize| {
            to.intern(what, from.name_at((*name).into()), limit)
                .map(|number| *name = number)
        };
    for event in &mut clip.events {
        renumber(
            &mut event.name,
            &from.event_names,
            &mut to.event_names,
            "event name",
            limits::EVENT_NAMES,
        )?;
    }
    let Some(annotations) = &mut clip.annotations else {
        return Ok(());
    };
    for window in &mut annotations.windows {
        renumber(
            &mut window.name,
            &from.window_names,
            &mut to.window_names,
            "window name",
            limits::WINDOW_NAMES,
        )?;
    }
    for curve in &mut annotations.curves {
        renumber(
            &mut curve.name,
            &from.curve_names,
            &mut to.curve_names,
            "curve name",
            limits::CURVE_NAMES,
        )?;
    }
    Ok(())
}
