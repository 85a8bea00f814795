//! Pose operations that a host supplies.

use super::Op;
use super::call::{Call, Panic};
use super::local_pose::LocalPose;
use super::ops::operand;
use crate::asset::Channel;
use crate::math::{Mat3x4, Transform};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// A host's own change to a pose; see [`Operation`](crate::Operation). Any closure that takes a
/// `&mut PoseEditor` implements this trait.
pub trait PoseOperation: Send + Sync + 'static {
    /// Changes `pose`. This runs on any worker, for many instances at once, and only for instances
    /// that are posed. If it panics, its changes are undone, the frame is finished, and then the
    /// panic resumes.
    fn apply(&self, pose: &mut PoseEditor<'_>);
}

impl<F: Fn(&mut PoseEditor<'_>) + Send + Sync + 'static> PoseOperation for F {
    fn apply(&self, pose: &mut PoseEditor<'_>) {
        self(pose);
    }
}

/// The pose that a [`PoseOperation`] changes, and the values of its inputs.
///
/// Its methods panic if there is no such joint, morph or input.
pub struct PoseEditor<'a> {
    pose: LocalPose<'a>,
    inputs: &'a [Op],
    morphs: usize,
}

impl PoseEditor<'_> {
    /// The transform of `joint` within its parent.
    pub fn local(&self, joint: usize) -> Transform {
        self.pose.local(joint)
    }

    /// Sets the transform of `joint` within its parent. A transform that is not finite is ignored.
    pub fn set_local(&mut self, joint: usize, transform: Transform) {
        if let Ok(transform) = transform.checked() {
            self.pose
                .write(Channel::Translation, joint, &transform.translation);
            self.pose
                .write(Channel::Rotation, joint, &transform.rotation);
            self.pose.write(Channel::Scale, joint, &transform.scale);
        }
    }

    /// The matrix of `joint` in model space, with the changes so far.
    pub fn matrix(&self, joint: usize) -> Mat3x4 {
        Mat3x4::from_affine(self.pose.matrix(Some(joint), None))
    }

    /// The weight of `morph`.
    pub fn morph(&self, morph: usize) -> f32 {
        assert!(morph < self.morphs, "the model has no morph {morph}");
        self.pose.read::<1>(Channel::Morph, morph)[0]
    }

    /// Sets the weight of `morph`. A weight that is not finite is ignored.
    pub fn set_morph(&mut self, morph: usize, weight: f32) {
        assert!(morph < self.morphs, "the model has no morph {morph}");
        self.pose.set(Channel::Morph, morph, &[weight]);
    }

    /// How many inputs the definition gives the operation.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// The value of input number `input`, which is a float or a curve. An int or a bool is
    /// converted.
    ///
    /// Inputs do not carry their types, so reading an input as another type gives a meaningless
    /// value.
    pub fn input_float(&self, input: usize) -> f32 {
        operand(self.inputs, input)
    }

    /// The value of an input that is a vector.
    pub fn input_vector(&self, input: usize) -> [f32; 3] {
        operand(self.inputs, input)
    }

    /// The value of an input that is a transform.
    pub fn input_transform(&self, input: usize) -> Transform {
        operand(self.inputs, input)
    }
}

impl std::fmt::Debug for PoseEditor<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("PoseEditor").finish_non_exhaustive()
    }
}

/// A host's operation, as a modifier. Its operands are its inputs.
pub(crate) struct HostOperation {
    pub(crate) name: String,
    pub(crate) inputs: usize,
    /// A definition stays safe to unwind through, since a panic's changes are undone.
    pub(crate) code: Option<AssertUnwindSafe<Arc<dyn PoseOperation>>>,
}

impl Clone for HostOperation {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            inputs: self.inputs,
            code: self
                .code
                .as_ref()
                .map(|code| AssertUnwindSafe(Arc::clone(code))),
        }
    }
}

impl std::fmt::Debug for HostOperation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_tuple("HostOperation")
            .field(&self.name)
            .finish()
    }
}

impl HostOperation {
    pub(super) fn apply(&self, pose: &mut LocalPose, call: Call) -> Result<(), Panic> {
        let Some(code) = &self.code else {
            return Ok(());
        };
        call.spare.copy_from_slice(pose.rows);
        let mut editor = PoseEditor {
            pose: pose.reborrow(),
            inputs: &call.operands[..self.inputs],
            morphs: call.model.morphs().len(),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| code.apply(&mut editor)));
        if outcome.is_err() {
            pose.rows.copy_from_slice(call.spare);
        } else if call.weight < 1.0 {
            let (before, undone) = (pose.with_rows(call.spare), 1.0 - call.weight);
            for joint in 0..pose.layout.order.len() {
                pose.replace(joint, before.local(joint), undone);
            }
            for morph in 0..call.model.morphs().len() {
                pose.morph(morph, before.read::<1>(Channel::Morph, morph)[0], undone);
            }
        }
        outcome
    }
}
