//! Steering an instance's logic, and reading it back. These calls are exact at every tier.

use super::Stage;
use super::placement::{check_position, check_rotation, for_all};
use crate::asset::{Clip, CurveName, RootMotion, WindowName};
use crate::error::Result;
use crate::graph::{
    Description, Graph, Layer, Parameter, ParameterValue, Play, Playback, RawValue, Record, Trigger,
};
use crate::instances::Instance;
use crate::logic::{Event, Sender};

pub(super) fn layer_index(graph: &Graph, layer: Option<Layer>) -> Result<usize> {
    layer.map_or(Ok(0), |layer| graph.layer_index(layer))
}

impl Stage {
    /// Starts a clip, blend or state. Its first events come with the next [`Self::update`].
    pub fn play(&mut self, instance: Instance, play: Play) -> Result<()> {
        self.instances.find(instance)?;
        self.logic
            .command(instance, |record, now, _| record.play(play, now))
    }

    /// Multiplies the speed of everything that the instance plays. A speed of 0 pauses, and a
    /// negative speed reverses. Fades keep their length.
    pub fn set_speed(&mut self, instance: Instance, speed: f32) -> Result<()> {
        self.instances.find(instance)?;
        self.logic
            .command(instance, |record, now, _| record.set_speed(speed, now))
    }

    /// Slows or stops all of the instance's time, as for hit-stop: its clips, fades, actions and
    /// springs. `scale` goes from 0 to 100, and is 1 at first. Events keep their times on the
    /// stage's clock.
    pub fn set_time_scale(&mut self, instance: Instance, scale: f32) -> Result<()> {
        self.instances.find(instance)?;
        self.logic
            .command(instance, |record, now, _| record.set_time_scale(scale, now))
    }

    /// Moves what `layer` plays (`None` for the base layer) to `seconds`, firing nothing on the
    /// way.
    pub fn jump(&mut self, instance: Instance, layer: Option<Layer>, seconds: f32) -> Result<()> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, now, _| {
            record.seek(layer_index(record.graph, layer)?, seconds, now, None)
        })
    }

    /// As [`Self::jump`], but the events on the way come with the next [`Self::update`].
    pub fn scrub(&mut self, instance: Instance, layer: Option<Layer>, seconds: f32) -> Result<()> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, now, fire| {
            record.seek(layer_index(record.graph, layer)?, seconds, now, Some(fire))
        })
    }

    /// Sets a parameter. Transitions see the new value at the start of the next step.
    #[inline]
    pub fn set<T: ParameterValue>(
        &mut self,
        instance: Instance,
        parameter: Parameter<T>,
        value: T,
    ) -> Result<()> {
        let value = RawValue::new(parameter, value)?;
        self.logic.set(self.instances.find(instance)?, &value)
    }

    /// Sets one parameter on many instances. It applies all valid entries, and returns the error of
    /// the first invalid entry.
    pub fn set_all<T: ParameterValue>(
        &mut self,
        parameter: Parameter<T>,
        values: impl IntoIterator<Item = (Instance, T)>,
    ) -> Result<()> {
        for_all(values, |(instance, value)| {
            self.set(instance, parameter, value)
        })
    }

    /// Sets a trigger, which stays set until a transition consumes it.
    pub fn fire(&mut self, instance: Instance, trigger: Parameter<Trigger>) -> Result<()> {
        self.set(instance, trigger, Trigger(true))
    }

    /// The value of a parameter.
    pub fn get<T: ParameterValue>(&self, instance: Instance, parameter: Parameter<T>) -> Result<T> {
        self.read(instance, |record| {
            Ok(record.graph.word(parameter)?.read(record.words))
        })
    }

    /// What `layer` plays, and how far it has got; `None` is the base layer.
    pub fn playback(&self, instance: Instance, layer: Option<Layer>) -> Result<Playback> {
        self.read(instance, |record| {
            Ok(record.playback(layer_index(record.graph, layer)?, self.logic.timeline.now))
        })
    }

    /// Calls `visit` with each clip that `layer` and its actions mix now, and its weight.
    pub fn for_each_clip(
        &self,
        instance: Instance,
        layer: Option<Layer>,
        visit: impl FnMut(Clip, f32),
    ) -> Result<()> {
        self.read(instance, |record| {
            record.for_each_clip(
                layer_index(record.graph, layer)?,
                self.logic.timeline.now,
                visit,
            );
            Ok(())
        })
    }

    /// Calls `visit` with each window that was open on any layer at the end of the last step. Such
    /// a window has fired its begin event, but not yet its end event.
    pub fn for_each_open_window(
        &self,
        instance: Instance,
        visit: impl FnMut(WindowName),
    ) -> Result<()> {
        self.read(instance, |record| {
            record.windows().for_each(visit);
            Ok(())
        })
    }

    /// Whether `window` was open on any layer at the end of the last step.
    pub fn is_window_open(&self, instance: Instance, window: WindowName) -> Result<bool> {
        self.read(instance, |record| record.is_window_open(window))
    }

    /// The value of `curve` now, blended by the weights of the clips. On the base layer, a clip
    /// that lacks the curve counts as 0. On any other layer, such a clip lets the value of the
    /// layers beneath show through.
    pub fn curve(&self, instance: Instance, curve: CurveName) -> Result<f32> {
        self.read(instance, |record| {
            record.curve(curve, self.logic.timeline.now)
        })
    }

    /// Describes what the instance plays, and why. This allocates, and is meant for tools.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// stage.update(0.1)?;
    /// let description = stage.describe(instance)?;
    /// assert_eq!(description.transitions[0].condition, "speed > 0.1");
    /// println!("{description}");
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn describe(&self, instance: Instance) -> Result<Description> {
        self.read(instance, |record| {
            Ok(record.describe(self.logic.timeline.now))
        })
    }

    /// Bends root motion while `window` is next open, so that the instance is at the world-space
    /// `position` when the window ends. If `rotation` is given, the instance also ends with its
    /// heading.
    ///
    /// The stage starts from the instance's present place, and assumes that the host applies all
    /// root motion from here on. Call this again if the target moves, or if anything else moves the
    /// instance. The warp ends with the window, or with [`Self::cancel_warp`].
    pub fn warp(
        &mut self,
        instance: Instance,
        window: WindowName,
        position: impl Into<[f32; 3]>,
        rotation: Option<[f32; 4]>,
    ) -> Result<()> {
        let site = self.visibility.site(self.instances.find(instance)?);
        let (position, rotation) = (
            check_position(position.into())?,
            rotation.map(check_rotation).transpose()?,
        );
        self.logic.command(instance, |record, _, _| {
            record.set_warp(window, site, position, rotation)
        })
    }

    /// Forgets the target of [`Self::warp`].
    pub fn cancel_warp(&mut self, instance: Instance) -> Result<()> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, _, _| {
            record.cancel_warp();
            Ok(())
        })
    }

    /// How far the base layer's clips and the actions carried the instance in the last step.
    pub fn root_motion(&self, instance: Instance) -> Result<RootMotion> {
        Ok(self.logic.root_motion(self.instances.find(instance)?))
    }

    pub(super) fn read<T>(
        &self,
        instance: Instance,
        read: impl FnOnce(Record) -> Result<T>,
    ) -> Result<T> {
        let slot = self.instances.find(instance)?;
        read(self.logic.page(slot).record(slot.lane()))
    }

    /// Makes a sender, for setting parameters from other threads. The sender and its clones can
    /// together queue `capacity` values between two frames.
    pub fn sender(&mut self, capacity: usize) -> Result<Sender> {
        self.logic.sender(capacity)
    }

    /// The events of the last step that [`Self::next_event`] has not taken. The next
    /// [`Self::update`] replaces them.
    ///
    /// Events that the host's calls caused, such as a scrub's, come first, in the order of the
    /// calls. The other events are sorted by [`Instance::index`], then by time. Within one tick,
    /// the events that playback reached come first, then each layer's exit and entry, then the
    /// events at the start of the new motions.
    pub fn events(&self) -> &[Event] {
        self.logic.events()
    }

    /// Removes and returns the first of [`Self::events`]. The result does not borrow the stage, so
    /// the host may spawn, despawn and play while it works through the events.
    ///
    /// ```
    /// # use animstage::EventKind;
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// stage.update(1.0)?;
    /// while let Some(event) = stage.next_event() {
    ///     if matches!(event.kind, EventKind::Finished(_)) && stage.contains(event.instance) {
    ///         stage.despawn(event.instance)?;
    ///     }
    /// }
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn next_event(&mut self) -> Option<Event> {
        self.logic.next_event()
    }
}
