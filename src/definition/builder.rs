//! Assembling a definition.

use super::{Definition, DefinitionData, SharedPoses, Socket, Tiers};
use crate::asset::skeleton::largest_scale;
use crate::asset::{Model, ModelData};
use crate::error::{Result, require};
use crate::graph::{
    Action, ActionOptions, Aim, Blend, BlendSpace, Constraint, FootIk, Graph, Layer, LayerSettings,
    Operation, Parameter, ParameterValue, Ragdoll, SectionSettings, Spring, State, StateSettings,
    Transition,
};
use crate::limits;
use crate::math::portable;
use crate::math::{Mat3x4, Transform, orthonormal};
use crate::names::Table;
use crate::pose::{Outputs, PaletteFormat, PoseOperation, Rig, RigSettings};
use glam::{Affine3A, Mat3A, Vec3};
use std::sync::Arc;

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
    pub(super) sockets: Table<(usize, Mat3x4)>,
    pub(super) tiers: Tiers,
    pub(super) settings: PoseSettings,
    /// Whether the springs that came with the model are still to be added.
    pub(super) adds_model_springs: bool,
}

/// What a definition's poses are planned from, beside its graph and its sockets.
#[derive(Clone, Debug, Default)]
pub(crate) struct PoseSettings {
    minor: Vec<usize>,
    /// The joint of each operation that code above the stage, such as `units`, may add.
    driven: Vec<usize>,
    outputs: Outputs,
    private_poses: Option<usize>,
}

impl DefinitionBuilder {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            graph: Graph::new(model),
            sockets: Table::default(),
            tiers: Tiers::default(),
            settings: PoseSettings::default(),
            adds_model_springs: true,
        }
    }

    /// Makes room in each pose request for one more operation on `joint`.
    pub(crate) fn drive_joint(&mut self, joint: usize) -> Result<()> {
        limits::check("moving parts", self.settings.driven.len() + 1, 4096)?;
        self.settings.driven.push(joint);
        Ok(())
    }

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

    /// Adds a blend, for states, actions and other blends to play.
    pub fn add_blend(&mut self, name: &str, space: BlendSpace) -> Result<Blend> {
        self.graph.add_blend(name, &space)
    }

    /// Says which axis of model space goes from one side to the other, for
    /// [mirrored blends](BlendSpace::mirror): x by default.
    ///
    /// Joints, morphs, events, windows and curves are paired by their names, such as `hand.L` and
    /// `hand.R`, or `LeftFoot` and `RightFoot`. A joint is mirrored only if its opposite hangs from
    /// the opposite parent.
    pub fn mirror_axis(&mut self, axis: impl Into<[f32; 3]>) -> Result<()> {
        self.graph.set_mirror_axis(axis.into().into())
    }

    /// Pairs two joints for mirroring, whatever their names say.
    pub fn mirror_pair(&mut self, left: usize, right: usize) -> Result<()> {
        self.graph.add_mirror_pair([left, right])
    }

    /// Adds an action of one or more `sections`, and [allows actions](Self::allow_actions) on its
    /// layer.
    pub fn add_action(
        &mut self,
        name: &str,
        sections: impl IntoIterator<Item = SectionSettings>,
        options: ActionOptions,
    ) -> Result<Action> {
        self.graph
            .add_action(name, &Vec::from_iter(sections), options)
    }

    /// Gives every instance room to [play an action](crate::Stage::play_action) over `layer`.
    pub fn allow_actions(&mut self, layer: Layer) -> Result<()> {
        self.graph.allow_actions(layer)
    }

    /// Adds a layer over the existing layers.
    pub fn add_layer(&mut self, name: &str, settings: LayerSettings) -> Result<Layer> {
        self.graph.add_layer(name, &settings)
    }

    /// Adds a state. The first state of each layer, and of each machine, is its default.
    pub fn add_state(&mut self, name: &str, settings: StateSettings) -> Result<State> {
        self.graph.add_state(name, settings)
    }

    /// Makes `state` the default state of its layer, or of the machine that holds it.
    pub fn default_state(&mut self, state: State) -> Result<()> {
        self.graph.set_default_state(state)
    }

    /// Adds a transition.
    pub fn add_transition(&mut self, transition: Transition) -> Result<()> {
        self.graph.add_transition(&transition)
    }

    /// Adds a constraint, which is applied after the existing constraints.
    pub fn add_constraint(&mut self, constraint: Constraint) -> Result<()> {
        self.graph.add_constraint(constraint)
    }

    /// Adds an aim as a constraint.
    pub fn add_aim(&mut self, aim: Aim) -> Result<()> {
        self.graph.add_aim(aim)
    }

    /// Adds foot IK as a constraint.
    pub fn add_foot_ik(&mut self, foot_ik: FootIk) -> Result<()> {
        self.graph.add_foot_ik(&foot_ik)
    }

    /// Adds the ragdoll as a constraint.
    pub fn add_ragdoll(&mut self, ragdoll: Ragdoll) -> Result<()> {
        self.graph.add_ragdoll(&ragdoll)
    }

    /// Adds a spring chain as a constraint.
    pub fn add_spring(&mut self, spring: Spring) -> Result<()> {
        self.graph.add_spring(spring)
    }

    /// Leaves out the springs that came with the model, such as a VRM file's. By default those
    /// springs swing after all other constraints.
    pub fn without_model_springs(&mut self) -> &mut Self {
        self.adds_model_springs = false;
        self
    }

    /// Adds an operation of the host's own as a constraint.
    pub fn add_operation(&mut self, operation: Operation) -> Result<()> {
        self.graph.add_operation(operation)
    }

    /// Gives the operation called `name` its `code`.
    pub fn set_operation(&mut self, name: &str, code: impl PoseOperation) -> Result<()> {
        self.graph.set_operation(name, Arc::new(code))
    }

    /// As [`Self::add_socket`], but undoes the scale and the mirroring that `joint` has at rest.
    /// `offset` is then in model units, and an attached instance keeps its size, even on an
    /// armature scaled by 0.01.
    pub fn add_unscaled_socket(
        &mut self,
        name: &str,
        joint: usize,
        offset: Transform,
    ) -> Result<Socket> {
        let model = &self.graph.model.0;
        require(
            joint < model.skeleton.joints.len(),
            "a socket's joint does not exist",
        )?;
        let scales = model
            .skeleton
            .lineage(joint)
            .map(|joint| model.skeleton.joints[joint].rest.scale);
        let mirroring =
            Mat3A::from_diagonal(scales.map(|scale| Vec3::from(scale).signum()).product());
        let axes = model.rest_matrix(Some(joint)).matrix3;
        let undo =
            Affine3A::from_mat3((portable::inverse(axes) * orthonormal(axes) * mirroring).into());
        require(undo.is_finite(), "a socket's joint has no size at rest")?;
        let socket = (
            joint,
            Mat3x4::from_affine(undo * offset.checked()?.to_affine()),
        );
        self.sockets.insert("socket", 0, name, socket).map(Socket)
    }

    /// Adds a socket at `offset` within `joint`.
    pub fn add_socket(&mut self, name: &str, joint: usize, offset: Transform) -> Result<Socket> {
        require(
            joint < self.model().joints().len(),
            "a socket's joint does not exist",
        )?;
        let socket = (joint, offset.checked()?.to_matrix());
        self.sockets.insert("socket", 0, name, socket).map(Socket)
    }

    /// Sets the tier table, [`Tiers::action`] by default.
    pub fn tiers(&mut self, tiers: Tiers) -> &mut Self {
        self.tiers = tiers;
        self
    }

    /// Lets [some tiers](crate::Tier::without_minor_joints) leave `joint` and its descendants at
    /// rest within their parents. Joints that carry a socket or a constraint stay exact all the
    /// same.
    pub fn minor_joint(&mut self, joint: usize) -> Result<()> {
        require(
            joint < self.model().joints().len(),
            "a minor joint does not exist",
        )?;
        self.settings.minor.push(joint);
        Ok(())
    }

    /// Marks every small branch as [minor](Self::minor_joint). A joint is marked if its skin and
    /// its descendants' skin stay within `fraction` of the model's size from it. A fraction of 0.07
    /// selects a person's fingers.
    pub fn minor_joints_under(&mut self, fraction: f32) -> Result<()> {
        require(
            (0.0..=1.0).contains(&fraction),
            "the size of minor joints is not between 0 and 1",
        )?;
        let model = &self.graph.model.0;
        let reaches = reaches(model);
        let is_minor = |joint: &usize| reaches[*joint] < fraction * model.size;
        self.settings
            .minor
            .extend((0..reaches.len()).filter(is_minor));
        Ok(())
    }

    /// Bakes 30 palettes per second of every clip and blend, for far instances to share. Instances
    /// in a [shared tier](crate::Tier::shared) use these poses, and so do instances that the budget
    /// would freeze. The `keep_private` most significant instances of the stage get private poses.
    /// A shared pose shows the base layer with no constraints, so an instance with an override, a
    /// ragdoll, a set morph or an action over its base layer never shares. Far instances that share
    /// are ranked only every 4th frame, so a change in their significance or visibility may be seen
    /// three frames late.
    pub fn share_poses(&mut self, keep_private: usize) -> &mut Self {
        self.settings.private_poses = Some(keep_private);
        self
    }

    /// Also outputs every [joint's matrix](crate::Pose::joint_matrices).
    pub fn keep_joint_matrices(&mut self) -> &mut Self {
        self.settings.outputs.joint_matrices = true;
        self
    }

    /// Also outputs every joint's [local transform](crate::Pose::local_transforms).
    pub fn keep_local_transforms(&mut self) -> &mut Self {
        self.settings.outputs.local_transforms = true;
        self
    }

    /// Also keeps the [palette of the frame before](crate::Pose::previous_palette).
    pub fn keep_previous_palette(&mut self) -> &mut Self {
        self.settings.outputs.previous_palette = true;
        self
    }

    /// Also outputs the [bounds](crate::Pose::bounds) of each pose.
    pub fn keep_bounds(&mut self) -> &mut Self {
        self.settings.outputs.bounds = true;
        self
    }

    /// Sets what a palette's entries are: matrices by default.
    ///
    /// With [`PaletteFormat::Compact`], [`Self::build`] refuses a model or a constraint that
    /// shears, mirrors or scales unevenly, and the stage refuses a parameter's value that would.
    pub fn palette_format(&mut self, format: PaletteFormat) -> &mut Self {
        self.settings.outputs.format = format;
        self
    }

    /// Plans the hierarchy and bakes the shared poses. The builder stays as it is.
    pub fn build(&self) -> Result<Definition> {
        self.data(None).map(|data| Definition(Arc::new(data)))
    }

    /// Builds the definition. With a `base` rig, the limbs bend as they do there.
    pub(super) fn data(&self, base: Option<&Rig>) -> Result<DefinitionData> {
        self.graph.check_machines()?;
        let graph = self.check_format()?.unwrap_or_else(|| self.graph.clone());
        let mut data = self.unshared(graph, base);
        data.shared = (self.settings.private_poses)
            .map(|keep| SharedPoses::bake(&data, keep))
            .transpose()?;
        Ok(data)
    }

    /// Refuses what the palette's format cannot hold. Returns the graph to use instead of the
    /// builder's, if the format limits the values of parameters.
    pub(crate) fn check_format(&self) -> Result<Option<Graph>> {
        if self.settings.outputs.format == PaletteFormat::Matrix {
            return Ok(None);
        }
        super::compact::check(self.model())?;
        let mut graph = self.graph.clone();
        graph.require_uniform_scales()?;
        Ok(Some(graph))
    }

    /// Builds the definition with no shared poses, using `graph` instead of the builder's own
    /// graph.
    pub(super) fn unshared(&self, mut graph: Graph, base: Option<&Rig>) -> DefinitionData {
        if self.adds_model_springs {
            graph.add_model_springs();
        }
        let (graph, sides) = (graph.finished(), self.graph.sides());
        let constrained = [&graph.constrained_joints()[..], &self.settings.driven].concat();
        let settings = RigSettings {
            masks: &self.graph.masks,
            sockets: &self.sockets.items,
            minor: &self.settings.minor,
            constrained: &constrained,
            // Surveying the limbs samples every clip, which is wasted if `base` has them.
            limbs: if base.is_some() { &[] } else { &graph.limbs },
            modifiers: &graph.modifiers,
            sides: sides.as_ref(),
            outputs: self.settings.outputs,
        };
        let mut rig = Rig::new(self.model(), &settings);
        if let Some(base) = base {
            rig.keep_limbs_of(base);
        }
        DefinitionData {
            rig,
            sockets: self.sockets.clone(),
            tiers: self.tiers.clone(),
            shared: None,
            settings: self.settings.clone(),
            added_clips: None,
            signature: super::signature::Signature::new(&graph, self.sockets.names()),
            // An interpolated request may list its layers twice, and use its history three times.
            most_ops: 2 * graph.most_ops()
                + 3
                + graph.most_constraint_ops()
                + self.settings.driven.len(),
            graph,
            is_driven: !self.settings.driven.is_empty(),
        }
    }
}

/// For each joint, how far its skin and its descendants' skin extend from it at rest.
fn reaches(model: &ModelData) -> Vec<f32> {
    let matrices = model
        .skeleton
        .matrices(&model.layout.order, &model.skeleton.rest_pose());
    let own = |(matrix, radius): (_, &f32)| largest_scale(matrix) as f32 * radius;
    let mut reaches: Vec<f32> = matrices.iter().zip(&model.extent.radii).map(own).collect();
    for &joint in model.layout.order.iter().rev() {
        if let Some(parent) = model.skeleton.joints[joint].parent {
            let bone = matrices[joint]
                .translation
                .distance(matrices[parent].translation) as f32;
            reaches[parent] = reaches[parent].max(bone + reaches[joint]);
        }
    }
    reaches
}
