//! Layers. Each layer has its own state machine, and lies over the layers before it.

use super::parameter::{Parameter, Word};
use super::transition::TransitionData;
use super::{Graph, MOST_LAYERS, NONE};
use crate::asset::Clip;
use crate::error::{Error, Result, require};
use crate::names::handle;
use crate::pose::Op;
use crate::time::{self, Ticks};

handle! {
    /// A layer of a definition. Every definition has a first layer, called `base`.
    Layer
}

/// The pose that the clips of an additive layer or pair are a difference from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reference {
    /// Each clip's own first frame.
    FirstFrame,
    /// The skeleton's rest pose.
    Rest,
    /// A clip at a time in seconds.
    Clip(Clip, f32),
}

/// How a layer combines with the layers under it. By default it replaces the whole pose.
///
/// ```
/// # use animstage::{LayerSettings, StateSettings};
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let right_arm = LayerSettings::default().mask(model.joint("arm_right")?, 1.0);
/// let layer = builder.add_layer("arm", right_arm)?;
/// builder.add_state("wave", StateSettings::looping(model.clip("wave")?).layer(layer))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct LayerSettings {
    additive: Option<Reference>,
    branches: Vec<(usize, f32)>,
    weight: Option<Parameter<f32>>,
}

impl LayerSettings {
    /// Adds the layer's difference from `reference` to the pose, instead of replacing the pose.
    pub fn additive(mut self, reference: Reference) -> Self {
        self.additive = Some(reference);
        self
    }

    /// Gives `joint` and its descendants this `weight`, from 0 to 1, down to joints that are given
    /// their own weight. Once a layer has a mask, the joints outside every masked branch have
    /// weight 0.
    pub fn mask(mut self, joint: usize, weight: f32) -> Self {
        self.branches.push((joint, weight));
        self
    }

    /// Weighs the whole layer by a parameter, clamped to 0 to 1.
    pub fn weight(mut self, parameter: Parameter<f32>) -> Self {
        self.weight = Some(parameter);
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Combine {
    Override,
    AddToFirstFrame,
    AddTo { clip: u16, time: Ticks },
}

#[derive(Clone, Debug)]
pub(crate) struct LayerData {
    pub(super) combine: Combine,
    pub(super) weight: Option<Word<f32>>,
    pub(super) default_state: u16,
    pub(super) from_any_state: Vec<TransitionData>,
}

impl LayerData {
    pub(super) fn base() -> Self {
        Self {
            combine: Combine::Override,
            weight: None,
            default_state: NONE,
            from_any_state: Vec::new(),
        }
    }

    #[inline(always)]
    pub(super) fn weight(&self, words: &[u32]) -> f32 {
        self.weight
            .map_or(1.0, |word| word.read(words).clamp(0.0, 1.0))
    }
}

impl Graph {
    pub(crate) fn add_layer(&mut self, name: &str, settings: &LayerSettings) -> Result<Layer> {
        crate::limits::check("layers", self.layers.items.len() + 1, MOST_LAYERS)?;
        let weight = settings
            .weight
            .map(|weight| self.steering_word(weight))
            .transpose()?;
        let (combine, model) = (self.combine(settings.additive)?, &self.model.0);
        let joints = &model.skeleton.joints;
        let mut given = vec![None; joints.len()];
        for &(joint, weight) in &settings.branches {
            require(joint < joints.len(), "a mask's joint does not exist")?;
            require(
                (0.0..=1.0).contains(&weight),
                "a mask's weight is not between 0 and 1",
            )?;
            given[joint] = Some(weight);
        }
        let mut weights = vec![f32::from(settings.branches.is_empty()); joints.len()];
        for &joint in &model.layout.order {
            weights[joint] = given[joint].unwrap_or(weights[joints[joint].parent.unwrap_or(joint)]);
        }
        let key = self.layers.insert(
            "layer",
            0,
            name,
            LayerData {
                combine,
                weight,
                ..LayerData::base()
            },
        )?;
        self.masks.push(weights);
        Ok(Layer(key))
    }

    /// Resolves the `reference` of an additive layer or pair. `None` gives an override.
    pub(super) fn combine(&self, reference: Option<Reference>) -> Result<Combine> {
        Ok(match reference {
            None => Combine::Override,
            Some(Reference::FirstFrame) => Combine::AddToFirstFrame,
            Some(Reference::Rest) => Combine::AddTo {
                clip: Op::REST,
                time: 0,
            },
            Some(Reference::Clip(clip, seconds)) => Combine::AddTo {
                clip: self.model.0.clip_index(clip)? as u16,
                time: time::checked_ticks(seconds)?,
            },
        })
    }

    /// The track of the actions over `layer`, if it allows them.
    #[inline(always)]
    pub(super) fn action_track(&self, layer: usize) -> Option<usize> {
        let number = self
            .action_layers
            .iter()
            .position(|own| usize::from(*own) == layer)?;
        Some(self.layers.items.len() + number)
    }

    /// The layer that `track` belongs to, either as the layer's own track or as its action track.
    #[inline(always)]
    pub(super) fn layer_of(&self, track: usize) -> usize {
        match track.checked_sub(self.layers.items.len()) {
            Some(number) => self.action_layers[number].into(),
            None => track,
        }
    }

    pub(crate) fn layer_index(&self, layer: Layer) -> Result<usize> {
        self.layers
            .resolve(layer.0)
            .ok_or_else(|| Error::bad_handle("the definition has no such layer"))
    }
}
