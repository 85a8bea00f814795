//! State machines, blends and constraints.
//!
//! A [`Graph`] is shared and never changes. What changes is a record per instance. *Advancing* a
//! record moves its clocks and states and finds events; it never reads a pose. *Emitting* it lists
//! the pose operations for one moment; it never changes the record.

mod advance;
mod blend_space;
mod clock;
mod command;
mod constraint;
mod emit;
mod event_cursor;
mod fade;
mod layer;
mod machine;
mod motion;
mod parameter;
mod record;
mod root_motion;

pub(crate) use advance::{Happening, Occurrence};
pub use blend_space::{Blend, BlendSpace};
pub use command::{Play, Playback};
pub use constraint::Constraint;
pub(crate) use emit::Detail;
pub(crate) use event_cursor::EventCursor;
pub use layer::{Layer, LayerSettings, Reference};
pub use machine::{Comparison, Motion, State, StateSettings, Transition};
pub(crate) use motion::Playable;
pub(crate) use parameter::RawValue;
pub use parameter::{Parameter, ParameterType, ParameterValue, Trigger};
pub(crate) use record::{Record, RecordMut};

use crate::asset::Model;
use crate::names::Table;

/// Stands for no state, or no motion, in a record.
const NONE: u16 = u16::MAX;

const MOST_LAYERS: usize = 32;

/// The fastest that a clip plays, forwards or backwards.
const TOP_SPEED: f32 = 100.0;

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub(crate) model: Model,
    pub(crate) parameters: Table<parameter::Slot>,
    /// The words that a new instance's parameters start as.
    defaults: Vec<u32>,
    /// Every clip, by its own index, then every blend.
    pub(crate) playables: Vec<Playable>,
    /// Each blend's index among the playables.
    pub(crate) blends: Table<u16>,
    pub(crate) layers: Table<layer::LayerData>,
    /// For each layer, a weight for each joint.
    pub(crate) masks: Vec<Vec<f32>>,
    pub(crate) states: Table<machine::StateData>,
    /// How many the states and layers hold.
    transitions: usize,
    pub(crate) constraints: Vec<constraint::BoundConstraint>,
    pub(crate) has_root_motion: bool,
}

impl Graph {
    /// A graph that has the base layer and can play each clip of `model`.
    pub(crate) fn new(model: &Model) -> Self {
        let clips = &model.0.clips.items;
        let mut graph = Self {
            model: model.clone(),
            parameters: Table::default(),
            defaults: Vec::new(),
            playables: (0..clips.len())
                .map(|clip| Playable::clip(&model.0, clip))
                .collect(),
            blends: Table::default(),
            layers: Table::default(),
            masks: vec![vec![1.0; model.joints().len()]],
            states: Table::default(),
            transitions: 0,
            constraints: Vec::new(),
            has_root_motion: clips.iter().any(|clip| clip.root.is_some()),
        };
        graph.layers.push(0, "base", layer::LayerData::base());
        graph
    }
}
