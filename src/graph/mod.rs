//! State machines, blends and constraints.
//!
//! A [`Graph`] is shared and never changes. What changes is a record per instance. *Advancing* a
//! record moves its clocks and states and finds events; it never reads a pose. *Emitting* it lists
//! the pose operations for one moment; it never changes the record.

mod action;
mod action_play;
mod added_clips;
mod adopt;
mod advance;
mod blend;
mod blend_space;
mod bound_constraint;
mod check;
mod clock;
mod command;
mod constraint;
mod controls;
mod curves;
mod describe;
mod easing;
mod emit;
mod emit_constraints;
mod event_cursor;
mod events;
mod fade;
mod fingerprint;
mod graphviz;
mod inherit;
mod inputs;
mod joint_motion;
mod layer;
mod leader;
mod machine;
mod mirror;
mod mix;
mod modifiers;
mod motion;
mod next_transition;
mod outline;
mod overrides;
mod parameter;
mod playable;
mod record;
mod record_layout;
mod record_parts;
mod root_motion;
mod site;
mod state;
mod sync;
mod time_scale;
mod transition;
mod tree;
mod uniform_scale;
mod warnings;
mod warp;
mod window;

pub use action::{Action, ActionOptions, Section, SectionSettings};
pub use action_play::ActionPlayback;
pub(crate) use adopt::Translation;
pub(crate) use advance::Outcome;
pub use blend::BlendSpace;

pub(crate) use command::Effect;
pub use command::{Play, Playback};
pub use constraint::Constraint;
pub use describe::{Description, LayerDescription, NodeDescription, TransitionDescription};
pub use easing::Easing;
pub(crate) use emit::Detail;
pub(crate) use emit_constraints::Phase;
pub(crate) use event_cursor::EventCursor;
pub(crate) use events::{RawEvent, RawEventKind};
pub(crate) use joint_motion::JointMotion;
pub use layer::{Layer, LayerSettings, Reference};
pub use machine::StateSettings;
pub use modifiers::{Aim, Collider, Foot, FootIk, Operation, Ragdoll, Spring};
pub use motion::{Blend, Motion};
pub(crate) use outline::Outline;
pub(crate) use parameter::RawValue;
pub use parameter::{Parameter, ParameterType, ParameterValue, Trigger};
pub(crate) use playable::Playable;
pub(crate) use record::{Record, RecordMut};
pub(crate) use site::Site;
pub use state::State;
pub use transition::{Comparison, Interruption, Transition};

use crate::asset::Model;
use crate::names::Table;
use crate::pose::Modifier;

/// Stands for no state, or no motion, in a record.
const NONE: u16 = u16::MAX;

const MOST_LAYERS: usize = 32;

/// The fastest that a clip plays, forwards or backwards.
const TOP_SPEED: f32 = 100.0;

/// The logic of a definition. A record of the graph has a *track* of playheads for each layer,
/// followed by an action track for each layer that allows actions.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub(crate) model: Model,
    layout: record_layout::RecordLayout,
    pub(crate) parameters: Table<parameter::Slot>,
    /// The words that a new instance's parameters start as.
    defaults: Vec<u32>,
    /// Every clip, by its own index, and then the blends and the parts of clips.
    pub(crate) playables: Vec<Playable>,
    pub(crate) blends: Table<blend::BlendData>,
    pub(crate) layers: Table<layer::LayerData>,
    /// For each layer, a weight for each joint.
    pub(crate) masks: Vec<Vec<f32>>,
    /// The layer of each action track.
    action_layers: Vec<u8>,
    pub(crate) actions: Table<action::ActionData>,
    pub(crate) states: Table<machine::StateData>,
    /// How many transitions the states and layers hold.
    transitions: usize,
    pub(crate) constraints: Vec<bound_constraint::BoundConstraint>,
    /// The root, middle and tip of each limb that IK moves.
    pub(crate) limbs: Vec<[usize; 3]>,
    pub(crate) modifiers: Vec<Modifier>,
    mirror: Box<mirror::Mirror>,
    pub(crate) has_root_motion: bool,
    pub(crate) needs: bound_constraint::Needs,
}

impl Graph {
    /// A graph that has the base layer and can play each clip of `model`.
    pub(crate) fn new(model: &Model) -> Self {
        let clips = &model.0.clips.items;
        let mut graph = Self {
            model: model.clone(),
            layout: Default::default(),
            parameters: Table::default(),
            defaults: Vec::new(),
            playables: (0..clips.len())
                .map(|clip| Playable::clip(&model.0, clip, None))
                .collect(),
            blends: Table::default(),
            layers: Table::default(),
            masks: vec![vec![1.0; model.joints().len()]],
            action_layers: Vec::new(),
            actions: Table::default(),
            states: Table::default(),
            transitions: 0,
            constraints: Vec::new(),
            limbs: Vec::new(),
            modifiers: Vec::new(),
            mirror: Box::default(),
            has_root_motion: has_root_motion(model),
            needs: Default::default(),
        };
        graph.layers.extend(0, [("base", layer::LayerData::base())]);
        graph.finished()
    }

    /// Whether an instance can have a window open or an action running.
    pub(crate) fn has_open_ends(&self) -> bool {
        self.layout.windows.is_present() || !self.action_layers.is_empty()
    }

    /// The graph with its records laid out for all that has been added to it.
    pub(crate) fn finished(mut self) -> Self {
        self.layout = record_layout::RecordLayout::of(&self);
        self
    }
}

/// Whether a clip of `model` can move an instance. A window counts, since it can be warped to a
/// target even if its clip stays in place.
fn has_root_motion(model: &Model) -> bool {
    (model.0.clips.items.iter()).any(|clip| clip.root.is_some() || !clip.windows().is_empty())
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::asset::{ClipBuilder, Keys, ModelBuilder};
    use crate::math::{Mat3x4, Transform};
    use crate::time::{Ticks, ticks};

    /// A model of one joint and one clip. The clip lasts a second, has an event at its middle, and
    /// sets the joint's x to the time.
    pub(crate) fn model() -> Model {
        let (mut model, mut clip) = (ModelBuilder::new(), ClipBuilder::new("run"));
        model.add_joint("body", None, Transform::IDENTITY);
        model.add_skin("skin", [(0, Mat3x4::IDENTITY)]);
        let keys = Keys::linear([(0.0, [0.0; 3]), (1.0, [1.0, 0.0, 0.0])]);
        clip.translation(0, keys).event("step", 0.5);
        model.add_clip(clip).build().unwrap()
    }

    /// Loops the clip at `speed` for six seconds, divided into `steps`, and returns the times of
    /// its events.
    fn event_times(speed: f32, steps: Ticks) -> Vec<Ticks> {
        let graph = Graph::new(&model());
        let mut memory = vec![0; graph.record_len()];
        let (mut record, mut times) = (graph.record_mut(&mut memory), Vec::new());
        record.reset(0);
        let play = Play::looping(graph.model.clip("run").unwrap());
        record.play(play.speed(speed), 0).unwrap();
        let mut fire = |event: RawEvent| {
            if matches!(event.what, RawEventKind::Clip { .. }) {
                times.push(event.time);
            }
        };
        for step in 0..steps {
            let [from, to] = [step, step + 1].map(|step| ticks(6.0) * step / steps);
            let mut outcome = record.advance(from, to, &mut fire);
            outcome.cursor.advance(&graph, to, &mut fire);
        }
        times
    }

    #[test]
    fn events_keep_their_times_however_the_steps_fall() {
        for steps in [1, 7, 360] {
            assert_eq!(event_times(0.5, steps), [1.0, 3.0, 5.0].map(ticks));
            assert_eq!(event_times(-0.5, steps), [1.0, 3.0, 5.0].map(ticks));
            assert_eq!(event_times(2.0, steps).len(), 12);
        }
    }
}
