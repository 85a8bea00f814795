//! Playing actions over an instance's layers.

use super::Stage;
use super::control::layer_index;
use crate::error::Result;
use crate::graph::{Action, ActionOptions, ActionPlayback, Layer, Section};
use crate::instances::Instance;

impl Stage {
    /// Plays an action, a clip or a blend over a layer that
    /// [allows actions](crate::DefinitionBuilder::allow_actions). The layer's states keep running
    /// beneath it.
    ///
    /// The new action interrupts the layer's running action. If the running action has a higher
    /// priority, the call returns `false` and changes nothing. Each action that starts ends with
    /// exactly one event, either [finished](crate::EventKind::ActionFinished) or
    /// [interrupted](crate::EventKind::ActionInterrupted).
    ///
    /// ```
    /// # use animstage::{ActionOptions, EventKind};
    /// # let hero = animstage::Definition::load("examples/hero.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&hero, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// let combo = hero.action("combo")?;
    /// stage.play_action(instance, combo, ActionOptions::new().speed(1.2))?;
    /// stage.set_next_section(instance, combo, Some(hero.section(combo, "second")?))?;
    /// stage.update(5.0)?;
    /// assert!(stage.events().iter().any(|event| event.kind == EventKind::ActionFinished(combo)));
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn play_action(
        &mut self,
        instance: Instance,
        action: impl Into<Action>,
        options: ActionOptions,
    ) -> Result<bool> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, now, fire| {
            record.play_action(action.into(), options, now, fire)
        })
    }

    /// Interrupts `action` and fades it out over `fade` seconds, or with `None` over the action's
    /// own fade-out time. Returns whether the action was running.
    pub fn stop_action(
        &mut self,
        instance: Instance,
        action: impl Into<Action>,
        fade: Option<f32>,
    ) -> Result<bool> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, now, fire| {
            record.stop_action(action.into(), fade, now, fire)
        })
    }

    /// Fades `action` to the start of `section` now. Returns whether the action was running.
    pub fn jump_to_section(
        &mut self,
        instance: Instance,
        action: impl Into<Action>,
        section: Section,
    ) -> Result<bool> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, now, fire| {
            record.jump_to_section(action.into(), section, now, fire)
        })
    }

    /// Sets the section that follows the present section of `action`. Pass the same section to loop
    /// it, or `None` to end the action. If the action is already fading out, it jumps to the
    /// section. Returns whether the action was running.
    pub fn set_next_section(
        &mut self,
        instance: Instance,
        action: impl Into<Action>,
        section: Option<Section>,
    ) -> Result<bool> {
        self.instances.find(instance)?;
        self.logic.command(instance, |record, now, _| {
            record.set_next_section(action.into(), section, now)
        })
    }

    /// The action that runs over `layer`; `None` is the base layer.
    pub fn action_playback(
        &self,
        instance: Instance,
        layer: Option<Layer>,
    ) -> Result<Option<ActionPlayback>> {
        self.read(instance, |record| {
            Ok(record.action_playback(layer_index(record.graph, layer)?, self.logic.timeline.now))
        })
    }
}
