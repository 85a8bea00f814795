//! Entities that follow sockets.

use crate::matrices::{affine, decompose};
use crate::{Animstage, OnStage};
use animstage::Socket;
use bevy::prelude::*;

/// Keeps this entity at a socket of its parent, which must be [`Animated`](crate::Animated). The plugin
/// writes its `Transform`, so give an offset to a child of it, or to the socket.
///
/// While the parent has no pose, the entity stays where it last was within the parent.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility)]
pub struct AtSocket {
    name: String,
    socket: Option<Socket>,
    is_reported: bool,
}

impl AtSocket {
    /// Follows the socket that the parent's definition calls `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            socket: None,
            is_reported: false,
        }
    }
}

pub(crate) fn follow(
    mut riders: Query<(Entity, &mut AtSocket, &ChildOf, &mut Transform)>,
    cast: Query<&OnStage>,
    stage: Res<Animstage>,
) {
    for (entity, mut at, child_of, mut transform) in &mut riders {
        let Ok(on_stage) = cast.get(child_of.parent()) else {
            continue;
        };
        let Ok(Some(pose)) = stage.pose(on_stage.instance) else {
            continue;
        };
        // A handle outlasts reloads, so the name is looked up only until it is found.
        let known = at.socket.and_then(|socket| pose.socket(socket).ok());
        let matrix = known.map(Ok).unwrap_or_else(|| {
            let socket = on_stage.definition.socket(&at.name)?;
            at.socket = Some(socket);
            at.is_reported = false;
            pose.socket(socket)
        });
        match matrix {
            Ok(matrix) => {
                let matrix = on_stage.entity_from_model.compute_affine() * affine(&matrix);
                transform.set_if_neq(decompose(matrix));
            }
            Err(cause) if !at.is_reported => {
                at.is_reported = true;
                error!("{entity} follows no socket: {cause}");
            }
            Err(_) => {}
        }
    }
}
