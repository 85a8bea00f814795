//! Steering actions and warps through entity commands.

use crate::{Animstage, OnStage, visibility};
use animstage::{Action, ActionOptions, Definition, Instance, Stage};
use bevy::prelude::*;

/// Entity commands for an entity that is [`OnStage`], which take names where the stage takes handles.
///
/// A command that fails, as for an unknown name, changes nothing and goes to Bevy's error handler with
/// the severity `Error`, which the default handler logs.
///
/// The trait is sealed, so that later releases can add commands.
pub trait AnimstageCommands: sealed::Sealed {
    /// Plays the action or else the clip called `name`, unless an action of a higher priority runs.
    fn play_action(&mut self, name: impl Into<String>, options: ActionOptions) -> &mut Self;

    /// Fades out the action or the clip called `name`, if it runs.
    fn stop_action(&mut self, name: impl Into<String>) -> &mut Self;

    /// Chooses the section that follows the present one, if `action` runs.
    fn set_next_section(
        &mut self,
        action: impl Into<String>,
        section: impl Into<String>,
    ) -> &mut Self;

    /// Bends the root motion in `window` so that it ends at `position` in the world, and with the
    /// heading of `rotation` if that is given.
    fn warp(
        &mut self,
        window: impl Into<String>,
        position: Vec3,
        rotation: Option<Quat>,
    ) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy::prelude::EntityCommands<'_> {}
}

impl AnimstageCommands for EntityCommands<'_> {
    fn play_action(&mut self, name: impl Into<String>, options: ActionOptions) -> &mut Self {
        let name = name.into();
        queue(self, "play_action", move |stage, instance, definition| {
            let action = action_or_clip(definition, &name)?;
            stage.play_action(instance, action, options).map(drop)
        })
    }

    fn stop_action(&mut self, name: impl Into<String>) -> &mut Self {
        let name = name.into();
        queue(self, "stop_action", move |stage, instance, definition| {
            let action = action_or_clip(definition, &name)?;
            stage.stop_action(instance, action, None).map(drop)
        })
    }

    fn set_next_section(
        &mut self,
        action: impl Into<String>,
        section: impl Into<String>,
    ) -> &mut Self {
        let (action, section) = (action.into(), section.into());
        queue(
            self,
            "set_next_section",
            move |stage, instance, definition| {
                let action = definition.action(&action)?;
                let section = definition.section(action, &section)?;
                (stage.set_next_section(instance, action, Some(section))).map(drop)
            },
        )
    }

    fn warp(
        &mut self,
        window: impl Into<String>,
        position: Vec3,
        rotation: Option<Quat>,
    ) -> &mut Self {
        let (entity, window) = (self.id(), window.into());
        // A warp starts from the instance's place, and the game may have moved the entity in this frame.
        (self.commands()).run_system_cached_with(visibility::place_one, entity);
        queue(self, "warp", move |stage, instance, definition| {
            let window = definition.model().window(&window)?;
            stage.warp(instance, window, position, rotation.map(Quat::to_array))
        })
    }
}

fn action_or_clip(definition: &Definition, name: &str) -> animstage::Result<Action> {
    let clip = || definition.model().clip(name).map(Action::from);
    (definition.action(name)).or_else(|no_action| clip().map_err(|_| no_action))
}

fn queue<'a, 'w>(
    commands: &'a mut EntityCommands<'w>,
    command: &'static str,
    call: impl FnOnce(&mut Stage, Instance, &Definition) -> animstage::Result<()> + Send + 'static,
) -> &'a mut EntityCommands<'w> {
    let entity = commands.id();
    commands.commands().queue(move |world: &mut World| {
        run(world, entity, call)
            .map_err(|cause| BevyError::error(format!("`{command}` failed for {entity}: {cause}")))
    });
    commands
}

fn run(
    world: &mut World,
    entity: Entity,
    call: impl FnOnce(&mut Stage, Instance, &Definition) -> animstage::Result<()>,
) -> Result<(), Box<dyn std::error::Error>> {
    let on_stage = world.get::<OnStage>(entity);
    let instance = on_stage.ok_or("it is not `OnStage`")?.instance;
    let mut stage = world.resource_mut::<Animstage>();
    if stage.owners.entity(instance) != Some(entity) {
        return Err("a restore has taken its instance away".into());
    }
    // The kind's definition also has the clips that the game added to it.
    let definition = stage.definition(stage.kind(instance)?)?.clone();
    Ok(call(&mut stage, instance, &definition)?)
}
