//! All that instances of one kind share.

use super::rig::{Outputs, Rig};
use super::shared_poses::Library;
use crate::asset::Model;
use crate::error::{Error, Result, require};
use crate::graph::{
    Blend, BlendSpace, Constraint, Graph, Layer, LayerSettings, Parameter, ParameterType,
    ParameterValue, State, StateSettings, Transition,
};
use crate::lod::Tiers;
use crate::math::{Mat3x4, Transform};
use crate::names::{Table, handle};
use std::sync::Arc;

handle! {
    /// A place on a skeleton where things attach.
    Socket
}

/// A model with its graph, sockets and tiers. It holds no runtime state, never changes, and clones
/// share it.
///
/// ```
/// let robot = animstage::Definition::load("examples/robot.toml")?;
/// let speed = robot.parameter::<f32>("speed")?;
/// assert!(robot.state("moves").is_err());
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Definition(pub(crate) Arc<DefinitionData>);

#[derive(Debug)]
pub(crate) struct DefinitionData {
    pub(crate) graph: Graph,
    pub(crate) sockets: Table<(usize, Mat3x4)>,
    pub(crate) tiers: Tiers,
    pub(crate) rig: Rig,
    pub(crate) shared: Option<Library>,
}

/// Assembles a [`Definition`].
///
/// ```
/// # use animstage::*;
/// # let mut model = ModelBuilder::new();
/// # model.add_joint("body", None, Transform::IDENTITY);
/// # model.add_clip(ClipBuilder::new("idle")).add_clip(ClipBuilder::new("jump"));
/// # let model = model.build()?;
/// let mut builder = Definition::builder(&model);
/// let leap = builder.add_parameter("leap", Trigger(false))?;
/// let idle = builder.add_state("idle", StateSettings::looping(model.clip("idle")?))?;
/// let jump = builder.add_state("jump", StateSettings::once(model.clip("jump")?))?;
/// builder.add_transition(Transition::new(idle, jump).on(leap).fade(0.1))?;
/// builder.add_transition(Transition::new(jump, idle).exit_at(1.0).fade(0.2))?;
/// let definition = builder.build()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DefinitionBuilder {
    pub(crate) graph: Graph,
    sockets: Table<(usize, Mat3x4)>,
    tiers: Tiers,
    minor: Vec<bool>,
    outputs: Outputs,
    private_poses: Option<usize>,
}

impl DefinitionBuilder {
    /// The model that the definition animates.
    pub fn model(&self) -> &Model {
        &self.graph.model
    }

    /// Adds a parameter, which new instances start with at `default`.
    pub fn add_parameter<T: ParameterValue>(
        &mut self,
        name: &str,
        default: T,
    ) -> Result<Parameter<T>> {
        self.graph.add_parameter(name, default)
    }

    /// Adds a blend space, for states to play.
    pub fn add_blend(&mut self, name: &str, space: BlendSpace) -> Result<Blend> {
        self.graph.add_blend(name, &space)
    }

    /// Adds a layer over those that are there.
    pub fn add_layer(&mut self, name: &str, settings: LayerSettings) -> Result<Layer> {
        self.graph.add_layer(name, &settings)
    }

    /// Adds a state. The first of each layer is its default.
    pub fn add_state(&mut self, name: &str, settings: StateSettings) -> Result<State> {
        self.graph.add_state(name, settings)
    }

    /// Makes `state` the one that its layer starts in.
    pub fn default_state(&mut self, state: State) -> Result<()> {
        self.graph.set_default_state(state)
    }

    /// Adds a transition.
    pub fn add_transition(&mut self, transition: Transition) -> Result<()> {
        self.graph.add_transition(&transition)
    }

    /// Adds a constraint, applied after those that are there.
    pub fn add_constraint(&mut self, constraint: Constraint) -> Result<()> {
        self.graph.add_constraint(constraint)
    }

    /// Adds a socket at `offset` within `joint`.
    pub fn add_socket(&mut self, name: &str, joint: usize, offset: Transform) -> Result<Socket> {
        require(joint < self.minor.len(), "a socket's joint does not exist")?;
        let socket = (joint, offset.checked()?.to_matrix());
        self.sockets.insert("socket", 0, name, socket).map(Socket)
    }

    /// Sets the tier table, [`Tiers::action`] by default.
    pub fn tiers(&mut self, tiers: Tiers) -> &mut Self {
        self.tiers = tiers;
        self
    }

    /// Lets [some tiers](crate::Tier::without_minor_joints) leave `joint` and all below it at rest
    /// within their parents. Joints that carry a socket or a constraint stay exact all the same.
    pub fn minor_joint(&mut self, joint: usize) -> Result<()> {
        *(self.minor.get_mut(joint))
            .ok_or_else(|| Error::invalid("a minor joint does not exist"))? = true;
        Ok(())
    }

    /// Makes a [minor joint](Self::minor_joint) of each whose skin, with that of the joints below
    /// it, stays within `share` of the model's size from it. At 0.07 that is a person's fingers.
    pub fn minor_joints_under(&mut self, share: f32) -> Result<()> {
        require(
            (0.0..=1.0).contains(&share),
            "the size of minor joints is not between 0 and 1",
        )?;
        let model = &self.graph.model.0;
        for (minor, reach) in self.minor.iter_mut().zip(super::rig::reaches(model)) {
            *minor |= reach < share * model.size;
        }
        Ok(())
    }

    /// Bakes palettes of every clip and blend at 30 a second, for far instances to share. Those in
    /// a [shared tier](crate::Tier::shared) use them, as do those that the budget would freeze; the
    /// `keep_private` most significant instances of the stage get private poses. A shared pose shows
    /// the base layer with no constraints. Far sharers are ranked only every 4th frame, so their
    /// significance and their leaving the view may be three frames late.
    pub fn share_poses(&mut self, keep_private: usize) -> &mut Self {
        self.private_poses = Some(keep_private);
        self
    }

    /// Also outputs every [joint's matrix](crate::Pose::joint_matrices).
    pub fn keep_joint_matrices(&mut self) -> &mut Self {
        self.outputs.joint_matrices = true;
        self
    }

    /// Also outputs every joint's [local transform](crate::Pose::local_transforms).
    pub fn keep_local_transforms(&mut self) -> &mut Self {
        self.outputs.local_transforms = true;
        self
    }

    /// Also keeps the [palette of the frame before](crate::Pose::previous_palette).
    pub fn keep_previous_palette(&mut self) -> &mut Self {
        self.outputs.previous_palette = true;
        self
    }

    /// Plans the hierarchy and bakes the shared poses. The builder stays as it is.
    pub fn build(&self) -> Result<Definition> {
        let mut data = self.unshared();
        data.shared = self
            .private_poses
            .map(|keep| Library::bake(&data, keep))
            .transpose()?;
        Ok(Definition(Arc::new(data)))
    }

    fn unshared(&self) -> DefinitionData {
        DefinitionData {
            rig: Rig::new(&self.graph, &self.sockets.items, &self.minor, self.outputs),
            graph: self.graph.clone(),
            sockets: self.sockets.clone(),
            tiers: self.tiers.clone(),
            shared: None,
        }
    }
}

impl Definition {
    /// A definition with no states, whose instances play what [`Stage::play`](crate::Stage::play)
    /// asks for.
    pub fn new(model: &Model) -> Self {
        Self(Arc::new(Self::builder(model).unshared()))
    }

    /// Starts a definition of `model`.
    pub fn builder(model: &Model) -> DefinitionBuilder {
        DefinitionBuilder {
            graph: Graph::new(model),
            sockets: Table::default(),
            tiers: Tiers::default(),
            minor: vec![false; model.joints().len()],
            outputs: Outputs::default(),
            private_poses: None,
        }
    }

    /// The tier table that kinds of this definition start with.
    pub fn tiers(&self) -> &Tiers {
        &self.0.tiers
    }

    /// The model that the definition animates.
    pub fn model(&self) -> &Model {
        &self.0.graph.model
    }

    /// The name and type of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, ParameterType)> {
        let table = &self.0.graph.parameters;
        table.names().zip(table.items.iter().map(|slot| slot.holds))
    }

    /// The blend spaces with their names.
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
}

/// Gives a type the lookups by name, over the data that `$data` reaches from `self`.
macro_rules! lookups {
    ($type:ty, |$this:ident| $data:expr) => {
        impl $type {
            /// The parameter called `name`, which must hold a `T`.
            pub fn parameter<T: ParameterValue>(&$this, name: &str) -> Result<Parameter<T>> {
                $data.graph.find_parameter(name)
            }

            /// The blend space called `name`.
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
    pub(super) fn socket_index(&self, socket: Socket) -> Result<usize> {
        self.sockets
            .resolve(socket.0)
            .ok_or_else(|| Error::bad_handle("the definition has no such socket"))
    }
}
