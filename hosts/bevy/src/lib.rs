//! Animates Bevy's glTF scenes under a CPU budget.
//!
//! Add the [`AnimstagePlugin`], and put [`Animated`] on an entity with a `WorldAssetRoot`. Once its
//! files have loaded it gets [`OnStage`], whose instance the [`Animstage`] resource steers.

/// Compiles the guide's code as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding-bevy.md")]
struct Guide;

mod animated;
mod binding;
mod definition;
pub mod diagnostics;
mod entrance;
mod files;
mod frame;
mod kinds;
mod pool;
mod scene_imports;
mod sight;

pub use animated::{Animated, OnStage};
pub use animstage;
pub use definition::DefinitionAsset;
pub use frame::{Animstage, AnimstageEvent};
pub use sight::ExtraViews;

use bevy::app::AnimationSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

/// Runs an [`Animstage`] on every frame. Add it after Bevy's own plugins.
#[derive(Clone, Debug, Default)]
pub struct AnimstagePlugin;

/// All of the plugin's systems. They run in `PostUpdate`, within Bevy's `AnimationSystems`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnimstageSystems;

impl Plugin for AnimstagePlugin {
    fn build(&self, app: &mut App) {
        let systems = (
            scene_imports::keep_up,
            kinds::keep_up,
            entrance::dismiss,
            entrance::admit,
            binding::bind,
            sight::set_views,
            sight::place_instances,
            frame::update,
            binding::write_poses,
            diagnostics::measure,
        );
        let place = AnimstageSystems
            .in_set(AnimationSystems)
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate);
        app.init_asset::<DefinitionAsset>()
            .register_asset_loader(definition::Loader)
            .insert_resource(Animstage::new())
            .init_resource::<ExtraViews>()
            .init_resource::<kinds::Kinds>()
            .init_resource::<scene_imports::SceneImports>()
            .add_message::<AnimstageEvent>()
            .add_observer(entrance::leave)
            .add_observer(entrance::unveil)
            .add_observer(binding::forget)
            .configure_sets(PostUpdate, place)
            .add_systems(PostUpdate, systems.chain().in_set(AnimstageSystems));
        diagnostics::register(app);
    }
}
