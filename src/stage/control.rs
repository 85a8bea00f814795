//! Steering an instance's logic, and reading it back. All of it is exact at every tier.

use super::events::Event;
use super::page::{Logic, Stride};
use super::rig::Kernels;
use super::sight::for_all;
use super::{Instance, Socket, Stage};
use crate::asset::{Clip, RootMotion};
use crate::error::Result;
use crate::graph::{
    Detail, Graph, Layer, Parameter, ParameterValue, Play, Playback, RawValue, Record, RecordMut,
    Trigger,
};
use crate::math::Mat3x4;
use crate::pose::{OpList, Posed};
use crate::time::Timeline;

impl Logic {
    /// The root motion of the last step. A record that needed no advancing still implies it.
    fn stride(&self, graph: &Graph, slot: usize, timeline: &Timeline, frame: u64) -> RootMotion {
        match self.strides.get(slot) {
            None => RootMotion::default(),
            Some(stride) if stride.frame == frame as u32 => stride.motion,
            Some(_) => self
                .record(graph, slot)
                .root_delta(timeline.previous, timeline.now)
                .to_public(),
        }
    }

    /// Stores the root motion of the last step, before a command changes what implies it.
    #[inline]
    pub(super) fn keep_stride(
        &mut self,
        graph: &Graph,
        slot: usize,
        timeline: &Timeline,
        frame: u64,
    ) {
        if graph.has_root_motion {
            self.strides[slot] = Stride {
                frame: frame as u32,
                motion: self.stride(graph, slot, timeline, frame),
            };
        }
    }

    #[inline]
    pub(super) fn set(&mut self, graph: &Graph, slot: usize, value: &RawValue) -> Result<()> {
        if self.record_mut(graph, slot).set(value)? {
            self.wake(slot);
        }
        Ok(())
    }
}

fn layer_index(graph: &Graph, layer: Option<Layer>) -> Result<usize> {
    layer.map_or(Ok(0), |layer| graph.layer_index(layer))
}

impl Stage {
    /// Starts a clip, blend or state. Its first events come with the next [`Self::update`].
    pub fn play(&mut self, instance: Instance, play: Play) -> Result<()> {
        let now = self.timeline.now;
        self.command(instance, |_, record, _| record.play(play, now))
    }

    /// Multiplies the speed of all that the instance plays: 0 pauses, and below 0 reverses. Fades
    /// keep their length.
    pub fn set_speed(&mut self, instance: Instance, speed: f32) -> Result<()> {
        let now = self.timeline.now;
        self.command(instance, |_, record, _| record.set_speed(speed, now))
    }

    /// Moves what `layer` plays (`None` for the base layer) to `seconds`, firing nothing on the way.
    pub fn jump(&mut self, instance: Instance, layer: Option<Layer>, seconds: f32) -> Result<()> {
        let now = self.timeline.now;
        self.command(instance, |graph, record, _| {
            record.seek(layer_index(graph, layer)?, seconds, now, None)
        })
    }

    /// As [`Self::jump`], but the events on the way come with the next [`Self::update`].
    pub fn scrub(&mut self, instance: Instance, layer: Option<Layer>, seconds: f32) -> Result<()> {
        let now = self.timeline.now;
        self.command(instance, |graph, record, pending| {
            let mut fire = |occurrence| pending.push(Event::new(graph, instance, occurrence));
            record.seek(layer_index(graph, layer)?, seconds, now, Some(&mut fire))
        })
    }

    /// Sets a parameter. Transitions see it at the start of the next step.
    #[inline]
    pub fn set<T: ParameterValue>(
        &mut self,
        instance: Instance,
        parameter: Parameter<T>,
        value: T,
    ) -> Result<()> {
        let value = RawValue::new(parameter, value)?;
        let graph = &self.kinds[self.page(instance)?.kind].definition.0.graph;
        let (logic, slot) = (
            &mut self.pages[instance.address.page()].logic,
            instance.address.slot(),
        );
        logic.keep_stride(graph, slot, &self.timeline, self.frame);
        logic.set(graph, slot, &value)
    }

    /// Sets one parameter on many instances. It applies all entries that are valid, and returns the
    /// error of the first that is not.
    pub fn set_all<T: ParameterValue>(
        &mut self,
        parameter: Parameter<T>,
        values: impl IntoIterator<Item = (Instance, T)>,
    ) -> Result<()> {
        for_all(values, |(instance, value)| {
            self.set(instance, parameter, value)
        })
    }

    /// Sets a trigger, until a transition uses it up.
    pub fn fire(&mut self, instance: Instance, trigger: Parameter<Trigger>) -> Result<()> {
        self.set(instance, trigger, Trigger(true))
    }

    /// The value of a parameter.
    pub fn get<T: ParameterValue>(&self, instance: Instance, parameter: Parameter<T>) -> Result<T> {
        let (graph, record) = self.record(instance)?;
        Ok(graph.word(parameter)?.read(record.words))
    }

    /// Where `layer` stands; `None` is the base layer.
    pub fn playback(&self, instance: Instance, layer: Option<Layer>) -> Result<Playback> {
        let (graph, record) = self.record(instance)?;
        Ok(record.playback(layer_index(graph, layer)?, self.timeline.now))
    }

    /// Calls `visit` with each clip that `layer` mixes now, and its weight.
    pub fn for_each_clip(
        &self,
        instance: Instance,
        layer: Option<Layer>,
        visit: impl FnMut(Clip, f32),
    ) -> Result<()> {
        let (graph, record) = self.record(instance)?;
        record.for_each_clip(layer_index(graph, layer)?, self.timeline.now, visit);
        Ok(())
    }

    /// How far the base layer's clips carried the instance in the last step.
    pub fn root_motion(&self, instance: Instance) -> Result<RootMotion> {
        let page = self.page(instance)?;
        let graph = &self.kinds[page.kind].definition.0.graph;
        Ok(page
            .logic
            .stride(graph, instance.address.slot(), &self.timeline, self.frame))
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
        driver: Option<&dyn super::Driver>,
    ) -> Result<Mat3x4> {
        self.page(instance)?;
        let page = &self.pages[instance.address.page()];
        let definition = &self.kinds[page.kind].definition.0;
        let (joint, offset) = definition.sockets.items[definition.socket_index(socket)?];
        let (graph, rig) = (&definition.graph, &definition.rig);
        let record = page.logic.record(graph, instance.address.slot());
        let kernels = Kernels {
            backend: self.backend,
            graph,
            rig,
            reduced: false,
        };
        let (pose, spare) = self.query_rows.split_at_mut(rig.pose_rows);
        let mut ops = OpList::new(&mut self.query_ops);
        record.emit(self.timeline.now, Detail::FULL, &mut ops);
        kernels.sample(ops.as_slice(), pose, spare);
        kernels.constrain(Some(&record), Detail::FULL, pose);
        let mut posed = match graph.constraints.is_empty() {
            true => Posed::new(&graph.model.0, pose),
            false => Posed::completed(&graph.model.0, pose),
        };
        if let Some(driver) = driver {
            driver.drive(instance.index(), true, &mut posed);
        }
        Ok(Mat3x4::from_affine(posed.matrix(Some(joint), None)) * offset)
    }

    fn record(&self, instance: Instance) -> Result<(&Graph, Record<'_>)> {
        let page = self.page(instance)?;
        let graph = &self.kinds[page.kind].definition.0.graph;
        Ok((graph, page.logic.record(graph, instance.address.slot())))
    }

    fn command(
        &mut self,
        instance: Instance,
        apply: impl FnOnce(&Graph, &mut RecordMut, &mut Vec<Event>) -> Result<()>,
    ) -> Result<()> {
        let graph = &self.kinds[self.page(instance)?.kind].definition.0.graph;
        let (logic, slot) = (
            &mut self.pages[instance.address.page()].logic,
            instance.address.slot(),
        );
        logic.keep_stride(graph, slot, &self.timeline, self.frame);
        apply(
            graph,
            &mut logic.record_mut(graph, slot),
            &mut self.events.pending,
        )?;
        logic.wake(slot);
        Ok(())
    }
}
