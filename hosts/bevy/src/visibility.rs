//! What the stage is told of cameras, places and visibility.
//!
//! Bevy's global transforms and inherited visibility are a frame old at this point, so both are
//! worked out from the hierarchy.

use crate::{Animstage, OnStage};
use animstage::View;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::ecs::system::SystemParam;
use bevy::log::warn_once;
use bevy::math::Affine3A;
use bevy::prelude::*;

/// Views that count beside those of the active 3D cameras, such as a light's
/// [shadow view](View::shadow).
#[derive(Resource, Clone, Debug, Default)]
pub struct ExtraViews(pub Vec<View>);

#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    parts: Query<'w, 's, (&'static Transform, Option<&'static Visibility>), Allow<Disabled>>,
}

/// Where an entity is in the world, and whether it is hidden.
struct Location {
    matrix: Affine3A,
    /// Kept apart from the matrix, from which a scale of zero would erase it.
    rotation: Quat,
    is_hidden: bool,
}

impl Hierarchy<'_, '_> {
    fn locate(&self, entity: Entity) -> Location {
        let (mut matrix, mut rotation) = (Affine3A::IDENTITY, Quat::IDENTITY);
        let mut visibility = Visibility::Inherited;
        let line = std::iter::once(entity).chain(self.parents.iter_ancestors(entity));
        for (transform, own) in line.map_while(|entity| self.parts.get(entity).ok()) {
            matrix = transform.compute_affine() * matrix;
            rotation = transform.rotation * rotation;
            if visibility == Visibility::Inherited {
                visibility = own.copied().unwrap_or(Visibility::Visible);
            }
        }
        Location {
            matrix,
            rotation,
            is_hidden: visibility == Visibility::Hidden,
        }
    }

    fn place(&self, entity: Entity, on_stage: &OnStage, is_disabled: bool, stage: &mut Animstage) {
        let (instance, location) = (on_stage.instance, self.locate(entity));
        let matrix = location.matrix;
        let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
        let scale = Vec3::from(axes.map(Vec3A::length)).max_element();
        let rotation = location.rotation * on_stage.entity_from_model.rotation;
        let placed = (stage.set_position(instance, matrix.translation))
            .and(stage.set_rotation(instance, rotation))
            .and(stage.set_scale(instance, scale.clamp(1e-9, 1e9)))
            .and(stage.set_hidden([(instance, location.is_hidden || is_disabled)]));
        if let Err(cause) = placed {
            warn_once!("{entity} keeps its last place on the stage: {cause}");
        }
    }
}

pub(crate) fn set_views(
    cameras: Query<(Entity, &Camera, &Projection), With<Camera3d>>,
    hierarchy: Hierarchy,
    extra: Res<ExtraViews>,
    mut stage: ResMut<Animstage>,
    mut views: Local<Vec<View>>,
) {
    views.clear();
    for (entity, _, projection) in cameras.iter().filter(|(_, camera, _)| camera.is_active) {
        let view_from_world = hierarchy.locate(entity).matrix.inverse();
        let clip_from_world = projection.get_clip_from_view() * view_from_world;
        views.push(View::from_matrix(clip_from_world.to_cols_array()));
    }
    views.extend(&extra.0);
    if let Err(cause) = stage.set_views(&views) {
        warn_once!("the stage keeps its last views: {cause}");
    }
}

pub(crate) fn place_instances(
    cast: Query<(Entity, &OnStage, Has<Disabled>)>,
    hierarchy: Hierarchy,
    mut stage: ResMut<Animstage>,
) {
    for (entity, on_stage, is_disabled) in &cast {
        hierarchy.place(entity, on_stage, is_disabled, &mut stage);
    }
}

pub(crate) fn place_one(
    In(entity): In<Entity>,
    cast: Query<(&OnStage, Has<Disabled>)>,
    hierarchy: Hierarchy,
    mut stage: ResMut<Animstage>,
) {
    if let Ok((on_stage, is_disabled)) = cast.get(entity) {
        hierarchy.place(entity, on_stage, is_disabled, &mut stage);
    }
}
