//! The battle's machines and plants, made of boxes. They face +z and have no skin.

use animstage::{Mesh, ModelBuilder, Transform};
use glam::{Quat, Vec3};

const OLIVE: [f32; 4] = [0.16, 0.22, 0.08, 1.0];
const STEEL: [f32; 4] = [0.2, 0.22, 0.26, 1.0];
const SOOT: [f32; 4] = [0.03, 0.03, 0.03, 1.0];
const STONE: [f32; 4] = [0.45, 0.42, 0.36, 1.0];
const SAND: [f32; 4] = [0.62, 0.42, 0.12, 1.0];
const WOOD: [f32; 4] = [0.25, 0.13, 0.05, 1.0];
const LEAF: [f32; 4] = [0.06, 0.3, 0.05, 1.0];
const RED: [f32; 4] = [0.6, 0.06, 0.04, 1.0];

/// A middle and a size. One that is off the middle in x is mirrored to the other side.
type Block = ([f32; 3], [f32; 3]);

#[derive(Default)]
struct Kit(ModelBuilder);

impl Kit {
    fn joint(&mut self, name: &str, parent: Option<usize>, place: [f32; 3]) -> usize {
        self.0
            .add_joint(name, parent, Transform::from_translation(place))
    }

    /// A joint with a mesh of the same name.
    fn part(
        &mut self,
        name: &str,
        parent: Option<usize>,
        place: [f32; 3],
        color: [f32; 4],
        blocks: &[Block],
    ) -> usize {
        let joint = self.joint(name, parent, place);
        self.mesh(name, joint, color, blocks);
        joint
    }

    fn mesh(&mut self, name: &str, joint: usize, color: [f32; 4], blocks: &[Block]) {
        let mut mesh = Mesh::default();
        (mesh.name, mesh.joint, mesh.base_color) = (name.into(), joint, color);
        for &([x, y, z], size) in blocks {
            add_box(&mut mesh, Vec3::new(x, y, z), size.into(), Quat::IDENTITY);
            if x != 0.0 {
                add_box(&mut mesh, Vec3::new(-x, y, z), size.into(), Quat::IDENTITY);
            }
        }
        self.0.add_mesh(mesh);
    }

    /// A wheel at `offset` to each side, of crossed boxes whose ends make a rim of twelve sides.
    fn wheels(&mut self, name: &str, joint: usize, offset: f32, radius: f32) {
        let mut mesh = Mesh::default();
        (mesh.name, mesh.joint, mesh.base_color) = (name.into(), joint, [1.0; 4]);
        let step = std::f32::consts::PI / 6.0;
        for (spoke, x) in (0..6).flat_map(|spoke| [(spoke, offset), (spoke, -offset)]) {
            // One stands out, so that the wheel is seen to turn.
            let (width, color) = if spoke == 0 {
                (0.44, STONE)
            } else {
                (0.4, SOOT)
            };
            let size = Vec3::new(width, 2.0 * radius, 2.0 * radius * (step / 2.0).tan());
            add_box(
                &mut mesh,
                Vec3::X * x,
                size,
                Quat::from_rotation_x(step * spoke as f32),
            );
            mesh.colors.resize(mesh.positions.len(), color);
        }
        self.0.add_mesh(mesh);
    }
}

fn add_box(mesh: &mut Mesh, middle: Vec3, size: Vec3, turn: Quat) {
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let (normal, across) = (Vec3::AXES[axis] * sign, Vec3::AXES[(axis + 1) % 3]);
        let first = mesh.positions.len() as u32;
        for [u, v] in [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
            let corner = normal + across * u + normal.cross(across) * v;
            mesh.positions
                .push((middle + turn * (corner * size / 2.0)).into());
            mesh.normals.push((turn * normal).into());
        }
        mesh.indices
            .extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
}

/// The model that a definition file calls `name`.
pub(super) fn model(name: &str) -> Option<ModelBuilder> {
    let (mut kit, origin) = (Kit::default(), [0.0; 3]);
    match name {
        "character" => return Some(crate::character::model()),
        "tank" => {
            let root = kit.joint("root", None, origin);
            kit.mesh(
                "wreck",
                root,
                SOOT,
                &[
                    ([0.0, 0.4, 0.0], [2.4, 0.8, 3.8]),
                    ([0.0, 1.0, -0.9], [1.2, 0.4, 1.3]),
                ],
            );
            for (axle, z) in [("front_axle", 1.3), ("rear_axle", -1.3)] {
                let joint = kit.joint(axle, Some(root), [0.0, 0.45, z]);
                kit.wheels(axle, joint, 1.2, 0.45);
            }
            let hull = kit.part(
                "hull",
                Some(root),
                [0.0, 0.85, 0.0],
                OLIVE,
                &[
                    (origin, [2.0, 0.8, 4.0]),
                    ([1.2, 0.15, 0.0], [0.5, 0.1, 3.8]),
                ],
            );
            let turret = kit.part(
                "turret",
                Some(hull),
                [0.0, 0.4, -0.2],
                OLIVE,
                &[([0.0, 0.3, 0.0], [1.5, 0.6, 1.8])],
            );
            kit.part(
                "barrel",
                Some(turret),
                [0.0, 0.3, 0.8],
                STEEL,
                &[([0.0, 0.0, 1.2], [0.18, 0.18, 2.4])],
            );
            kit.part(
                "cupola",
                Some(turret),
                [0.35, 0.6, -0.3],
                STEEL,
                &[
                    ([0.0, 0.1, 0.0], [0.45, 0.2, 0.45]),
                    ([0.0, 0.15, 0.45], [0.07, 0.07, 0.7]),
                ],
            );
        }
        "skimmer" => {
            let root = kit.joint("root", None, origin);
            kit.mesh("wreck", root, SOOT, &[([0.0, 0.2, 0.0], [1.8, 0.4, 2.6])]);
            let hull = kit.part(
                "hull",
                Some(root),
                [0.0, 0.8, 0.0],
                STEEL,
                &[
                    (origin, [1.4, 0.4, 3.0]),
                    ([0.95, -0.1, -0.4], [0.5, 0.3, 1.8]),
                ],
            );
            kit.part(
                "turret",
                Some(hull),
                [0.0, 0.2, 0.0],
                RED,
                &[
                    ([0.0, 0.2, 0.0], [0.7, 0.4, 0.8]),
                    ([0.0, 0.2, 0.85], [0.1, 0.1, 0.9]),
                ],
            );
        }
        "tower" => {
            let slab = kit.part(
                "slab",
                None,
                origin,
                STONE,
                &[([0.0, 0.1, 0.0], [4.0, 0.2, 4.0])],
            );
            kit.mesh(
                "scaffold",
                slab,
                WOOD,
                &[
                    ([1.5, 2.0, 1.5], [0.2, 4.0, 0.2]),
                    ([1.5, 2.0, -1.5], [0.2, 4.0, 0.2]),
                    ([0.0, 2.5, 0.0], [3.3, 0.1, 3.3]),
                ],
            );
            kit.mesh(
                "walls",
                slab,
                STONE,
                &[
                    ([0.0, 2.0, 0.0], [2.8, 3.6, 2.8]),
                    ([0.0, 3.9, 0.0], [3.4, 0.3, 3.4]),
                ],
            );
            kit.mesh(
                "debris",
                slab,
                SOOT,
                &[
                    ([0.8, 0.45, 0.5], [1.2, 0.5, 1.6]),
                    ([0.0, 0.6, -0.8], [1.8, 0.8, 1.2]),
                ],
            );
            let turret = kit.part(
                "turret",
                Some(slab),
                [0.0, 4.05, 0.0],
                STEEL,
                &[([0.0, 0.3, 0.0], [1.0, 0.6, 1.0])],
            );
            let mount = kit.joint("mount", Some(turret), [0.0, 0.7, 0.0]);
            kit.mesh(
                "machine_gun",
                mount,
                STEEL,
                &[([0.0, 0.0, 0.6], [0.14, 0.14, 1.8])],
            );
            kit.mesh("rocket", mount, RED, &[([0.4, 0.0, 0.6], [0.6, 0.5, 1.8])]);
            kit.mesh(
                "flak",
                mount,
                OLIVE,
                &[([0.25, 0.0, 0.5], [0.16, 0.16, 2.0])],
            );
        }
        "plane" => {
            let blocks = [
                (origin, [0.7, 0.7, 4.4]),
                ([0.0, 0.0, 0.4], [6.0, 0.12, 1.2]),
                ([0.0, 0.1, -1.9], [2.2, 0.1, 0.6]),
                ([0.0, 0.7, -1.9], [0.1, 0.9, 0.6]),
            ];
            let body = kit.part("body", None, origin, SAND, &blocks);
            kit.mesh(
                "wreck",
                body,
                SOOT,
                &[
                    ([0.0, 0.3, 0.0], [0.8, 0.6, 3.0]),
                    ([1.8, 0.1, 0.6], [1.6, 0.15, 1.1]),
                ],
            );
        }
        "tree" => {
            let trunk = kit.part(
                "trunk",
                None,
                origin,
                WOOD,
                &[([0.0, 1.2, 0.0], [0.4, 2.4, 0.4])],
            );
            kit.mesh(
                "crown",
                trunk,
                LEAF,
                &[
                    ([0.0, 3.0, 0.0], [2.4, 1.4, 2.4]),
                    ([0.0, 4.1, 0.0], [1.4, 0.8, 1.4]),
                ],
            );
            kit.mesh(
                "fruit",
                trunk,
                RED,
                &[([0.7, 2.7, 1.25], [0.3; 3]), ([1.25, 3.2, -0.4], [0.3; 3])],
            );
        }
        _ => return None,
    }
    Some(kit.0)
}
