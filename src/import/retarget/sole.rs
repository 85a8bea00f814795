//! The outline of a foot, from the mesh: a boot reaches well past its last joint.

use super::figure::{Figure, JointPoint};
use super::parts::{FOOT, Part, TOE};
use crate::asset::Mesh;
use glam::{DVec3, Vec3, dvec3};
use std::f64::consts::TAU;

/// The outermost vertices of the foot and the toe of `side`, moved up or down together so that the
/// lowest is on the ground at rest. The list is empty if no mesh has vertices there.
pub(super) fn outline(figure: &Figure, meshes: &[Mesh], side: Part) -> Vec<JointPoint> {
    let around = (0..16).map(|step| libm::sincos(TAU * f64::from(step) / 16.0));
    let directions: Vec<DVec3> = (around.map(|(y, z)| dvec3(0.0, y, z)))
        .chain([dvec3(1.0, -1.0, 0.0), dvec3(-1.0, -1.0, 0.0)])
        .map(|direction| figure.frame * direction)
        .collect();
    let parts = [TOE, FOOT].map(|limb| figure.mapping[side + limb]);
    // For each joint of the foot, which of `parts` carries it, and its matrix at rest.
    let carried: Vec<_> = (0..figure.skeleton.joints.len())
        .map(|joint| {
            let mut near = figure.skeleton.lineage(joint).take(4);
            let part = near.find_map(|j| parts.iter().position(|part| *part == Some(j)))?;
            Some((part, figure.matrix(&figure.rest, joint)))
        })
        .collect();

    let mut farthest = parts.map(|_| vec![None::<DVec3>; directions.len()]);
    for mesh in meshes
        .iter()
        .filter(|mesh| mesh.check(&figure.skeleton).is_ok())
    {
        for (joint, local) in (0..mesh.positions.len()).map(|at| vertex(figure, mesh, at)) {
            let Some((part, matrix)) = carried[joint] else {
                continue;
            };
            let place = matrix.transform_point3(Vec3::from(local).as_dvec3());
            for (best, direction) in farthest[part].iter_mut().zip(&directions) {
                if best.is_none_or(|best| (place - best).dot(*direction) > 0.0) {
                    *best = Some(place);
                }
            }
        }
    }
    let heights = farthest
        .iter()
        .flatten()
        .flatten()
        .map(|place| figure.height(*place));
    let drop = figure.up() * heights.fold(f64::INFINITY, f64::min);
    let points = parts.into_iter().zip(farthest).flat_map(|(joint, places)| {
        (places.into_iter()).filter_map(move |place| Some(figure.point(joint?, place? - drop)))
    });
    points.collect()
}

/// The joint that moves a vertex most, and the vertex in that joint's space.
fn vertex(figure: &Figure, mesh: &Mesh, at: usize) -> (usize, [f32; 3]) {
    let Some(skin) = mesh.skin else {
        return (mesh.joint, mesh.positions[at]);
    };
    let heaviest = glam::Vec4::from(mesh.skin_weights[at]).max_position();
    let place = usize::from(mesh.skin_joints[at][heaviest]);
    let (joint, inverse_bind) = figure.skeleton.skins[skin].joints[place];
    (joint, inverse_bind.transform_point(mesh.positions[at]))
}
