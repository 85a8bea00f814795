//! Animates Bevy's glTF scenes under a CPU budget.
//!
//! Add the [`AnimstagePlugin`], and put [`Animated`] on an entity with a `WorldAssetRoot`. Once its
//! files have loaded it gets [`OnStage`], whose instance the [`Animstage`] resource steers. Add
//! [`Jointless`] to draw it without an entity for each joint.

/// Compiles the guide's code as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding-bevy.md")]
struct Guide;

mod animated;
mod binding;
mod commands;
mod definition;
pub mod diagnostics;
mod entrance;
mod events;
mod files;
mod frame;
mod jointless;
mod kinds;
mod matrices;
mod owners;
mod pool;
mod resource;
mod root_motion;
mod save;
mod scene_imports;
mod sockets;
mod visibility;

pub use animated::{Animated, OnStage};
pub use animstage;
pub use commands::AnimstageCommands;
pub use definition::DefinitionAsset;
pub use events::{ActionEnded, AnimstageEvent, WindowBegan, WindowEnded};
pub use frame::BetweenPhases;
pub use jointless::{Jointless, Skins};
pub use resource::Animstage;
pub use root_motion::{ApplyRootMotion, RootDelta};
pub use save::Save;
pub use sockets::AtSocket;
pub use visibility::ExtraViews;

use bevy::app::AnimationSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

/// Runs an [`Animstage`] on every frame. Add it after Bevy's own plugins.
#[derive(Clone, Debug, Default)]
pub struct AnimstagePlugin;

/// The plugin's frame. It runs in `PostUpdate`, within Bevy's `AnimationSystems`, and holds
/// [`BetweenPhases`].
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnimstageSystems;

impl Plugin for AnimstagePlugin {
    fn build(&self, app: &mut App) {
        let first = (
            scene_imports::keep_up,
            kinds::keep_up,
            entrance::dismiss,
            entrance::admit,
            entrance::despawn_orphans,
            binding::bind,
            (jointless::flatten::respawn, jointless::flatten::flatten),
            kinds::add_locals,
            visibility::set_views,
            visibility::place_instances,
            frame::begin,
            root_motion::apply,
            events::send,
        );
        let second = (
            (visibility::place_instances, frame::finish)
                .chain()
                .run_if(frame::is_between_phases),
            binding::write_poses,
            jointless::rig::write_poses,
            sockets::follow,
            diagnostics::measure,
        );
        let first = first.chain().in_set(AnimstageSystems).before(BetweenPhases);
        let second = second.chain().in_set(AnimstageSystems).after(BetweenPhases);
        let between = BetweenPhases
            .in_set(AnimstageSystems)
            .run_if(frame::note_systems_between);
        let shear = jointless::rig::restore_shear
            .after(TransformSystems::Propagate)
            .before(VisibilitySystems::CalculateBounds);
        let bounds = (
            jointless::bounds::fit_skins,
            jointless::bounds::fit_morphed_parts,
        )
            .chain()
            .after(AnimstageSystems)
            .before(VisibilitySystems::CalculateBounds);
        let place = AnimstageSystems
            .in_set(AnimationSystems)
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate);
        app.init_asset::<DefinitionAsset>()
            .register_asset_loader(definition::Loader)
            .insert_resource(Animstage::new())
            .init_resource::<ExtraViews>()
            .init_resource::<frame::HasSystemsBetween>()
            .init_resource::<kinds::Kinds>()
            .init_resource::<scene_imports::SceneImports>()
            .add_message::<AnimstageEvent>()
            .add_observer(entrance::leave)
            .add_observer(entrance::unveil)
            .add_observer(binding::forget)
            .configure_sets(PostUpdate, place)
            .configure_sets(PostUpdate, between)
            .add_systems(PostUpdate, (first, second, bounds, shear));
        diagnostics::register(app);
    }

    fn finish(&self, app: &mut App) {
        jointless::render::connect(app);
    }
}
