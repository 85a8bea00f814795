//! Every public item of releases 0.1.0 and 0.1.1. Never edit these: if one fails to compile or to pass,
//! the change has broken users.

use bevy::asset::Asset;
use bevy::ecs::component::{Immutable, Mutable};
use bevy::ecs::entity::MapEntities;
use bevy::ecs::system::{ReadOnlySystemParam, SystemParam};
use bevy::prelude::*;
use bevy_animstage::animstage::{
    self, ActionOptions, Definition, DefinitionBuilder, Dropped, Instance, Stage, View,
};
use bevy_animstage::{
    ActionEnded, Animated, Animstage, AnimstageCommands, AnimstageEvent, AnimstagePlugin,
    AnimstageSystems, ApplyRootMotion, AtSocket, BetweenPhases, DefinitionAsset, ExtraViews,
    Jointless, OnStage, RootDelta, Save, Skins, WindowBegan, WindowEnded, diagnostics,
};
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::DerefMut;

/// Compiles only if the type has the bounds.
macro_rules! implements {
    ($subject:ty: $($bounds:tt)+) => {
        const _: fn() = {
            fn check<T: $($bounds)+>() {}
            check::<$subject>
        };
    };
}

// Release 0.1.0.
implements!(AnimstagePlugin: Plugin + Clone + Debug + Default);
implements!(AnimstageSystems: SystemSet + Clone + Debug + Eq + Hash);
implements!(Animstage: Resource + Debug + DerefMut<Target = Stage>);
implements!(Animated: Component<Mutability = Immutable> + Clone + Debug + Default);
implements!(OnStage: Component + Debug);
implements!(DefinitionAsset: Asset + Clone + Debug);
implements!(ExtraViews: Resource + Clone + Debug + Default);
implements!(AnimstageEvent: Message + EntityEvent + Copy + Debug + PartialEq);

const _: (AnimstagePlugin, AnimstageSystems) = (AnimstagePlugin, AnimstageSystems);
const _: fn(Vec<View>) -> ExtraViews = ExtraViews;
const _: fn(ExtraViews) -> Vec<View> = |views| views.0;
const _: fn(&'static str) -> Animated = Animated::clip;
const _: fn(String) -> Animated = Animated::clip;
const _: fn(Handle<DefinitionAsset>) -> Animated = Animated::definition;
const _: fn(Animated, f32) -> Animated = Animated::age;
const _: fn(&OnStage) -> Instance = OnStage::instance;
const _: fn(&OnStage) -> &Definition = OnStage::definition;
const _: fn(DefinitionBuilder) -> animstage::Result<DefinitionAsset> = DefinitionAsset::new;
const _: fn(&DefinitionAsset) -> &Definition = DefinitionAsset::definition;
const _: fn(AnimstageEvent) -> (Entity, animstage::Event) = |it| (it.entity, it.event);

// Release 0.1.1.
implements!(BetweenPhases: SystemSet + Clone + Debug + Eq + Hash);
implements!(Jointless: Component + Copy + Debug + Default);
implements!(ApplyRootMotion: Component + Copy + Debug + Default);
implements!(RootDelta: Component<Mutability = Mutable> + Copy + Debug + Default + PartialEq);
implements!(AtSocket: Component + Clone + Debug);
implements!(Save: MapEntities + Clone + Debug + Default + Send + Sync);
implements!(Skins<'static, 'static>: SystemParam + ReadOnlySystemParam);
implements!(WindowBegan: EntityEvent + Clone + Debug + Eq);
implements!(WindowEnded: EntityEvent + Clone + Debug + Eq);
implements!(ActionEnded: EntityEvent + Clone + Debug + Eq);
implements!(EntityCommands<'static>: AnimstageCommands);

const _: (BetweenPhases, Jointless, ApplyRootMotion) = (BetweenPhases, Jointless, ApplyRootMotion);
const _: fn(&'static str) -> AtSocket = AtSocket::new;
const _: fn(String) -> AtSocket = AtSocket::new;
const _: fn(RootDelta) -> (Vec3, Quat) = |it| (it.translation, it.rotation);
const _: fn(WindowBegan) -> (Entity, String) = |it| (it.entity, it.name);
const _: fn(WindowEnded) -> (Entity, String) = |it| (it.entity, it.name);
const _: fn(ActionEnded) -> (Entity, String, bool) = |it| (it.entity, it.name, it.interrupted);
const _: fn(&Save) -> &[u8] = Save::bytes;
const _: fn(&Animstage, &mut Save) = Animstage::save;
const _: fn(&mut Animstage, &Save) -> animstage::Result<()> = Animstage::restore;
const _: fn(&mut Animstage, &Save) -> animstage::Result<Vec<Dropped>> = Animstage::restore_by_name;
const _: fn(&Skins, &mut [Mat4], &mut dyn FnMut(Entity) -> Option<usize>) =
    |skins, buffer, start| skins.write(buffer, start);
const _: for<'a, 'w> fn(&'a mut EntityCommands<'w>, ActionOptions) -> &'a mut EntityCommands<'w> =
    |entity, options| {
        entity
            .play_action("name", options)
            .stop_action(String::new())
            .set_next_section("action", String::new())
            .warp("window", Vec3::ZERO, None::<Quat>)
    };

#[test]
fn the_diagnostics_keep_their_paths() {
    for (path, text) in [
        (diagnostics::CPU, "animstage/cpu"),
        (diagnostics::WALL, "animstage/wall"),
        (diagnostics::OVER_BUDGET, "animstage/over_budget"),
        (diagnostics::REGISTERED, "animstage/registered"),
        (diagnostics::VISIBLE, "animstage/visible"),
        (diagnostics::EVALUATED, "animstage/evaluated"),
        (diagnostics::DEMOTED, "animstage/demoted"),
    ] {
        assert_eq!(path.as_str(), text);
    }
}

#[test]
fn components_bring_what_they_require() {
    let mut world = World::new();
    let mover = world.spawn(ApplyRootMotion);
    assert!(mover.contains::<RootDelta>() && mover.contains::<Transform>());
    let item = world.spawn(AtSocket::new("hand"));
    assert!(item.contains::<Transform>() && item.contains::<Visibility>());
}
