//! A ragdoll as a host describes it.

use crate::asset::CurveName;
use crate::error::{Result, require};
use crate::graph::bound_constraint::Bound;
use crate::graph::controls::{Controls, controls};
use crate::graph::{Graph, Parameter};
use crate::limits;
use crate::pose::{Bodies, Body, Modifier};

/// A constraint that turns joints to match the bodies of the host's physics. It does nothing until
/// [`Stage::set_ragdoll`](crate::Stage::set_ragdoll) gives it the bodies. A definition has at most
/// one ragdoll.
///
/// Only the first joint takes its body's position, and weights blend within each joint's parent. So
/// no bone changes its length, even if the bodies drift apart.
///
/// ```
/// # use animstage::Ragdoll;
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let joints = [model.joint("body")?, model.joint("head")?, model.joint("arm_left")?];
/// let limp = builder.add_parameter("limp", 1.0)?;
/// builder.add_ragdoll(Ragdoll::new(joints).mask(joints[1], 0.5).weight(limp))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ragdoll {
    joints: Vec<usize>,
    branches: Vec<(usize, f32)>,
    is_pinned: bool,
    controls: Controls,
}

impl Ragdoll {
    /// Takes the joints that have bodies, in the order that the host will give the bodies. The
    /// first joint must lie above all the others, as a pelvis does.
    pub fn new(joints: impl IntoIterator<Item = usize>) -> Self {
        Self {
            joints: joints.into_iter().collect(),
            branches: Vec::new(),
            is_pinned: false,
            controls: Controls::default(),
        }
    }

    /// Gives `joint` and its descendants this `weight`, from 0 to 1, down to joints that are given
    /// their own weight. All other joints have weight 1.
    pub fn mask(mut self, joint: usize, weight: f32) -> Self {
        self.branches.push((joint, weight));
        self
    }

    /// Makes the first joint take only its body's rotation, like the other joints, as for an arm
    /// that hangs limp. The first joint then need not lie above the others.
    pub fn pinned(mut self) -> Self {
        self.is_pinned = true;
        self
    }

    controls!(weights);
}

impl Graph {
    pub(crate) fn add_ragdoll(&mut self, ragdoll: &Ragdoll) -> Result<()> {
        let joints = &ragdoll.joints;
        require(
            self.ragdoll_joints().is_empty(),
            "a definition can have only one ragdoll",
        )?;
        require(!joints.is_empty(), "a ragdoll needs at least one joint")?;
        limits::check("joints in a ragdoll", joints.len(), limits::RAGDOLL_JOINTS)?;
        for (at, &joint) in joints.iter().enumerate() {
            let hangs_from_first = self.is_below(joint, joints[0])?;
            require(
                !joints[..at].contains(&joint),
                "a ragdoll lists a joint twice",
            )?;
            require(
                at == 0 || hangs_from_first || ragdoll.is_pinned,
                "a ragdoll's first joint must lie above the others, unless it is pinned",
            )?;
        }
        for &(joint, weight) in &ragdoll.branches {
            self.check_joint(joint)?;
            require(
                (0.0..=1.0).contains(&weight),
                "a mask's weight is not between 0 and 1",
            )?;
        }
        let (model, mut bodies) = (&self.model.0, Vec::<Body>::new());
        let mut parents_first: Vec<_> = joints.iter().copied().enumerate().collect();
        parents_first.sort_by_key(|(_, joint)| model.layout.place[*joint]);
        for (operand, joint) in parents_first {
            let given = |joint| ragdoll.branches.iter().rfind(|(given, _)| *given == joint);
            bodies.push(Body {
                joint,
                operand,
                above: (model.skeleton.lineage(joint))
                    .find_map(|above| bodies.iter().position(|body| body.joint == above)),
                weight: model
                    .skeleton
                    .lineage(joint)
                    .find_map(given)
                    .map_or(1.0, |(_, weight)| *weight),
            });
        }
        let bodies = Bodies {
            bodies,
            root: (!ragdoll.is_pinned).then_some(joints[0]),
        };
        self.push_modifier(Modifier::Ragdoll(bodies), ragdoll.controls, |modifier| {
            Bound::Ragdoll {
                modifier,
                joints: joints[..].into(),
            }
        })
    }
}
