//! All that instances of one kind share: a model with its graph, sockets, outputs and tiers.

mod added_clips;
mod builder;
mod compact;
mod shared_poses;
mod signature;
pub(crate) mod tiers;

pub use builder::DefinitionBuilder;
pub(crate) use shared_poses::{SharedPose, SharedPoses};
pub use tiers::{Tier, Tiers};

use crate::asset::Model;
use crate::error::{Error, Result};
use crate::graph::{
    Action, Blend, Graph, Layer, Parameter, ParameterType, ParameterValue, Section, State,
};
use crate::math::{Mat3x4, Quad};
use crate::names::{Table, handle};
use crate::pose::{PaletteFormat, Rig};
use std::sync::Arc;

handle! {
    /// A place on a skeleton where things attach.
    Socket
}

/// A model with its graph, sockets and tiers. A definition holds no runtime state and never
/// changes, and its clones share the same data.
///
/// ```
/// let robot = animstage::Definition::load("examples/robot.toml")?;
/// let speed = robot.parameter::<f32>("speed")?;
/// assert!(robot.state("moves").is_err());
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Definition(pub(crate) Arc<DefinitionData>);

/// What a shader finds at a pose's [offset](crate::Pose::offset). The palette comes first. The
/// offsets here are in bytes from the palette's start, and each is a multiple of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoseLayout {
    /// What the palette's entries are.
    pub format: PaletteFormat,
    /// The offset of the sockets: a [`Mat3x4`] for each of [`Definition::sockets`], in that order.
    pub sockets: usize,
    /// The offset of the joint matrices, if the definition keeps them: a [`Mat3x4`] for each joint.
    pub joint_matrices: Option<usize>,
    /// The offset of the morph weights: an `f32` for each morph.
    pub morph_weights: usize,
    /// The offset of the [`Bounds`](crate::Bounds), if the definition keeps them.
    pub bounds: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct DefinitionData {
    pub(crate) graph: Graph,
    pub(crate) sockets: Table<(usize, Mat3x4)>,
    pub(crate) tiers: Tiers,
    pub(crate) rig: Rig,
    pub(crate) shared: Option<SharedPoses>,
    /// The most operations in one pose request.
    pub(crate) most_ops: usize,
    /// Whether code above the stage, such as `units`, adds operations on single joints.
    pub(crate) is_driven: bool,
    pub(crate) signature: signature::Signature,
    settings: builder::PoseSettings,
    added_clips: Option<added_clips::AddedClips>,
}

impl Definition {
    /// A definition with no states, whose instances play what [`Stage::play`](crate::Stage::play)
    /// asks for.
    pub fn new(model: &Model) -> Self {
        let builder = Self::builder(model);
        Self(Arc::new(builder.unshared(builder.graph.clone(), None)))
    }

    /// Starts a definition of `model`.
    pub fn builder(model: &Model) -> DefinitionBuilder {
        DefinitionBuilder::new(model)
    }

    /// The tier table that kinds of this definition start with.
    pub fn tiers(&self) -> &Tiers {
        &self.0.tiers
    }

    /// The model that the definition animates.
    pub fn model(&self) -> &Model {
        &self.0.graph.model
    }

    /// Where each output lies within a pose.
    pub fn pose_layout(&self) -> PoseLayout {
        let rig = &self.0.rig;
        let start = |quads: &std::ops::Range<usize>| quads.start * size_of::<Quad>();
        let if_kept = |quads: &std::ops::Range<usize>| (!quads.is_empty()).then(|| start(quads));
        PoseLayout {
            format: rig.format,
            sockets: start(&rig.sockets),
            joint_matrices: if_kept(&rig.joint_matrices),
            morph_weights: start(&rig.morphs),
            bounds: if_kept(&rig.bounds),
        }
    }

    /// The name and type of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, ParameterType)> {
        let table = &self.0.graph.parameters;
        table.names().zip(table.items.iter().map(|slot| slot.holds))
    }

    /// The blends with their names.
    pub fn blends(&self) -> impl Iterator<Item = (Blend, &str)> {
        let table = &self.0.graph.blends;
        table.keys().map(Blend).zip(table.names())
    }

    /// The layers with their names, lowest first.
    pub fn layers(&self) -> impl Iterator<Item = (Layer, &str)> {
        self.0
            .graph
            .layers
            .keys()
            .map(Layer)
            .zip(self.0.graph.layers.names())
    }

    /// The states with their names.
    pub fn states(&self) -> impl Iterator<Item = (State, &str)> {
        self.0
            .graph
            .states
            .keys()
            .map(State)
            .zip(self.0.graph.states.names())
    }

    /// The sockets with their names.
    pub fn sockets(&self) -> impl Iterator<Item = (Socket, &str)> {
        self.0
            .sockets
            .keys()
            .map(Socket)
            .zip(self.0.sockets.names())
    }

    /// The name of `state`, if it is one of this definition's.
    pub fn state_name(&self, state: State) -> Option<&str> {
        self.0.graph.states.name(state.0)
    }

    /// The [machine](crate::StateSettings::machine) that `state` is directly within.
    pub fn machine_of(&self, state: State) -> Option<State> {
        self.0.graph.machine_of(state)
    }

    /// The actions with their names.
    pub fn actions(&self) -> impl Iterator<Item = (Action, &str)> {
        let table = &self.0.graph.actions;
        table.keys().map(Action).zip(table.names())
    }

    /// The name of `action`, or of the clip or the blend that it is.
    pub fn action_name(&self, action: Action) -> Option<&str> {
        self.0.graph.action_name(action)
    }

    /// The sections of `action` with their names. A clip or a blend has none.
    pub fn sections(&self, action: Action) -> impl Iterator<Item = (Section, &str)> {
        self.0.graph.sections(action)
    }

    /// The joints of the [ragdoll](crate::Ragdoll), in the order of its bodies. The list is empty
    /// if the definition has no ragdoll.
    pub fn ragdoll_joints(&self) -> &[usize] {
        self.0.graph.ragdoll_joints()
    }

    /// Lists probable mistakes: each state that no transition reaches, and each operation with no
    /// code.
    pub fn warnings(&self) -> Vec<String> {
        self.0.graph.warnings()
    }

    /// The states, transitions, blends and actions in Graphviz's DOT language. A state that no
    /// transition reaches is red.
    pub fn to_graphviz(&self) -> String {
        self.0.graph.to_graphviz()
    }
}

/// Gives a type the lookups by name, over the data that `$data` reaches from `self`.
macro_rules! lookups {
    ($type:ty, |$this:ident| $data:expr) => {
        impl $type {
            /// The parameter called `name`, which must hold a `T`.
            pub fn parameter<T: ParameterValue>(&$this, name: &str) -> Result<Parameter<T>> {
                $data.graph.find_parameter(name)
            }

            /// The blend called `name`.
            pub fn blend(&$this, name: &str) -> Result<Blend> {
                $data.graph.blends.find("blend", name).map(Blend)
            }

            /// The layer called `name`. The first is called `base`.
            pub fn layer(&$this, name: &str) -> Result<Layer> {
                $data.graph.layers.find("layer", name).map(Layer)
            }

            /// The state called `name`.
            pub fn state(&$this, name: &str) -> Result<State> {
                $data.graph.states.find("state", name).map(State)
            }

            /// The action called `name`. To play a clip or a blend as an action, convert its handle
            /// instead.
            pub fn action(&$this, name: &str) -> Result<Action> {
                $data.graph.actions.find("action", name).map(Action)
            }

            /// The section of `action` that is called `name`.
            pub fn section(&$this, action: Action, name: &str) -> Result<Section> {
                let (sections, names): (Vec<_>, Vec<_>) = $data.graph.sections(action).unzip();
                Ok(sections[crate::names::find("section", name, names.into_iter())?])
            }

            /// The socket called `name`.
            pub fn socket(&$this, name: &str) -> Result<Socket> {
                $data.sockets.find("socket", name).map(Socket)
            }
        }
    };
}

lookups!(Definition, |self| self.0);
lookups!(DefinitionBuilder, |self| self);

impl DefinitionData {
    pub(crate) fn socket_index(&self, socket: Socket) -> Result<usize> {
        self.sockets
            .resolve(socket.0)
            .ok_or_else(|| Error::bad_handle("the definition has no such socket"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::tests::model;

    #[test]
    fn a_handle_finds_its_name_in_a_definition_that_numbers_it_otherwise() {
        let with_states = |names: &[&str]| {
            let mut builder = Definition::builder(&model());
            let settings = crate::StateSettings::looping(builder.model().clip("run").unwrap());
            for name in names {
                builder.add_state(name, settings).unwrap();
            }
            builder.build().unwrap()
        };
        let (old, new) = (
            with_states(&["walk", "jump"]),
            with_states(&["jump", "swim"]),
        );
        assert_eq!(new.state_name(old.state("jump").unwrap()), Some("jump"));
        assert_eq!(new.state_name(old.state("walk").unwrap()), None);
    }
}
