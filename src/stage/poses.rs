//! Reading poses.

use super::{Driver, Stage};
use crate::definition::Socket;
use crate::error::Result;
use crate::graph::Detail;
use crate::instances::Instance;
use crate::math::Mat3x4;
use crate::output::Pose;
use crate::pose::{OpList, joint_matrix};

impl Stage {
    /// What to draw for `instance` after the last frame. It is `None` out of view, and between a
    /// spawn and the next frame.
    #[inline]
    pub fn pose(&self, instance: Instance) -> Result<Option<Pose<'_>>> {
        let slot = self.instances.find(instance)?;
        Ok((self.output).pose(
            &self.instances,
            &self.visibility,
            &self.logic.timeline,
            slot,
        ))
    }

    /// Every instance that has a pose, by [`Instance::index`]. The others cost nothing.
    #[inline]
    pub fn poses(&self) -> impl Iterator<Item = (Instance, Pose<'_>)> {
        self.output.entries(&self.visibility).filter_map(|entry| {
            let output = &self.output.slots[entry].output;
            let definition = &self.instances.definition(output.kind.into()).0;
            Some((
                output.instance,
                Pose::of(definition, output, &self.logic.timeline)?,
            ))
        })
    }

    /// Where `socket` is now at full quality, in model space, whatever was drawn. It evaluates the
    /// pose on the calling thread, outside the budget, so it works on a frozen instance.
    pub fn exact_socket(&mut self, instance: Instance, socket: Socket) -> Result<Mat3x4> {
        self.driven_socket(instance, socket, None)
    }

    pub(crate) fn driven_socket(
        &mut self,
        instance: Instance,
        socket: Socket,
        driver: Option<&dyn Driver>,
    ) -> Result<Mat3x4> {
        let slot = self.instances.find(instance)?;
        let page = self.logic.page(slot);
        let (definition, record) = (&page.definition.0, page.record(slot.lane()));
        let (joint, offset) = definition.sockets.items[definition.socket_index(socket)?];
        let (ops, scratch) = self.requests.query_scratch(&page.definition);
        let mut ops = OpList::new(ops);
        record.emit(self.logic.timeline.now, Detail::FULL, &mut ops);
        record.emit_constraints(true, &mut ops);
        driver.inspect(|driver| driver.emit(instance.index(), true, &mut ops));
        Ok(joint_matrix(self.backend, &definition.rig, ops.finish(), joint, scratch) * offset)
    }
}
