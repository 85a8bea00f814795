//! Evaluating joints on demand, at full quality, on the calling thread.

use super::Driver;
use super::frame::Requests;
use crate::definition::{Definition, Socket};
use crate::error::{Result, require};
use crate::graph::{Detail, Phase, Record, Site};
use crate::math::{Backend, Mat3x4, Transform};
use crate::pose::{OpList, joint_matrix, joint_transforms};
use crate::time::{self, TICKS_PER_SECOND, Ticks};
use glam::{Quat, Vec3};

/// Velocities are measured over this time.
const INSTANT: Ticks = TICKS_PER_SECOND / 240;

/// Where a joint is and how it moves, in model space; see
/// [`Stage::exact_joints`](crate::Stage::exact_joints).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// The joint's transform, with any shear left out.
    pub transform: Transform,
    /// The velocity in units per second. It leaves out the instance's own movement, including root
    /// motion, which the host must add.
    pub velocity: [f32; 3],
    /// The axis that the joint turns about, times its speed in radians per second.
    pub angular_velocity: [f32; 3],
}

/// All that one instance's pose is made from.
pub(super) struct Subject<'a> {
    pub(super) record: Record<'a>,
    pub(super) site: Site,
    /// The driver of the instance's driven joints, and the instance's index.
    pub(super) driver: Option<(&'a dyn Driver, usize)>,
}

impl Subject<'_> {
    /// Lists the operations of the pose at full quality.
    pub(super) fn emit(&self, time: Ticks, ops: &mut OpList) {
        self.record.emit(time, Detail::FULL, ops);
        self.record
            .emit_constraints(time, || self.site, true, Phase::Whole, ops);
        self.driver
            .inspect(|(driver, index)| driver.emit(*index, true, ops));
    }
}

pub(super) struct Query<'a> {
    pub(super) requests: &'a mut Requests,
    pub(super) backend: Backend,
    pub(super) definition: &'a Definition,
    pub(super) subject: Subject<'a>,
    pub(super) now: Ticks,
}

impl Query<'_> {
    pub(super) fn socket(&mut self, socket: Socket) -> Result<Mat3x4> {
        let definition = &self.definition.0;
        let (joint, offset) = definition.sockets.items[definition.socket_index(socket)?];
        let (ops, scratch) = self.requests.query_scratch(self.definition);
        let mut ops = OpList::new(ops);
        self.subject.emit(self.now, &mut ops);
        Ok(joint_matrix(self.backend, &definition.rig, ops.finish(), joint, scratch) * offset)
    }

    pub(super) fn joints(&mut self, joints: &[usize], states: &mut [JointState]) -> Result<()> {
        let (now, count) = (self.now, self.definition.model().joints().len());
        require(
            joints.iter().all(|joint| *joint < count),
            "the model has no such joint",
        )?;
        require(
            joints.len() == states.len(),
            "there must be one state for each joint",
        )?;
        // Measure forwards if the clip has just jumped, since a jump is not a velocity.
        let offset = if self.subject.record.jumps_between([now - INSTANT, now]) {
            INSTANT
        } else {
            -INSTANT
        };
        let mut evaluate = |time: Ticks, visit: &mut dyn FnMut(usize, Transform)| {
            let (ops, scratch) = self.requests.query_scratch(self.definition);
            let mut ops = OpList::new(ops);
            self.subject.emit(time, &mut ops);
            joint_transforms(
                self.backend,
                &self.definition.0.rig,
                ops.finish(),
                joints,
                scratch,
                visit,
            );
        };
        evaluate(now, &mut |at, transform| states[at].transform = transform);
        let seconds = time::seconds(offset) as f32;
        evaluate(now + offset, &mut |at, other| {
            let (own, state) = (states[at].transform, &mut states[at]);
            let turn = Quat::from_array(other.rotation) * Quat::from_array(own.rotation).inverse();
            state.velocity =
                ((Vec3::from(other.translation) - Vec3::from(own.translation)) / seconds).into();
            state.angular_velocity = (turn.xyz() * (2.0 * turn.w.signum() / seconds)).into();
        });
        Ok(())
    }
}
