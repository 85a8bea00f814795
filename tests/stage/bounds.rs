//! A pose's bounds hold its skinned vertices, and little more.

use crate::reference::random_vector;
use crate::support::*;
use animstage::*;
use fastrand::Rng;
use glam::Vec3;

const JOINTS: usize = 6;

/// A bending chain with a tube of vertices, a morph that is played past 0 and 1, and a rigid hat.
fn worm(rng: &mut Rng) -> Model {
    let (mut model, mut tube, mut clip) = (
        ModelBuilder::new(),
        Mesh::default(),
        ClipBuilder::new("bend"),
    );
    let mut around = |size: f32| random_vector(rng) * size;
    let mut bulge = MorphTarget::default();
    for joint in 0..JOINTS {
        model.add_joint(
            format!("{joint}"),
            joint.checked_sub(1),
            Transform::from_translation(Vec3::Y),
        );
        let keys = [0.0, 1.0].map(|time| (time, turn(around(1.0).normalize(), 70.0)));
        clip.rotation(joint, Keys::linear(keys));
        for step in 0..50 {
            let along = step as f32 / 50.0;
            tube.positions
                .push((Vec3::Y * (joint as f32 + 1.0 + along) + around(0.3)).into());
            let next = (joint + 1).min(JOINTS - 1);
            tube.skin_joints.push([joint as u16, next as u16, 0, 0]);
            let lean = (along - 0.8).max(0.0);
            tube.skin_weights.push([1.0 - lean, lean, 0.0, 0.0]);
            bulge.positions.push(around(0.2).into());
        }
    }
    let bind =
        |joint: usize| Transform::from_translation(-Vec3::Y * (joint + 1) as f32).to_matrix();
    tube.skin = Some(model.add_skin("skin", (0..JOINTS).map(|joint| (joint, bind(joint)))));
    tube.targets.push(bulge);
    model.add_morph("bulge", 0, 0.0);
    clip.morph(0, Keys::linear([(0.0, -2.0), (1.0, 2.0)]));
    let mut hat = Mesh::default();
    hat.joint = JOINTS - 1;
    hat.positions = (0..20)
        .map(|_| (Vec3::Y * 2.0 + around(0.5)).into())
        .collect();
    model.add_mesh(tube);
    model.add_mesh(hat);
    baked(model, [clip])
}

fn vertices(model: &Model, pose: Pose) -> Vec<Vec3> {
    let (palette, mut all): (Vec<_>, _) = (pose.matrices().collect(), Vec::new());
    for mesh in model.meshes() {
        for (at, position) in mesh.positions.iter().enumerate() {
            let morphs = mesh.targets.iter().zip(pose.morph_weights());
            let offset: Vec3 = morphs
                .map(|(it, weight)| Vec3::from(it.positions[at]) * *weight)
                .sum();
            let by = |entry: u16| {
                let matrix = palette[mesh.palette_start + usize::from(entry)];
                Vec3::from(matrix.transform_point(Vec3::from(*position) + offset))
            };
            all.push(match mesh.skin {
                Some(_) => (0..4)
                    .map(|it| by(mesh.skin_joints[at][it]) * mesh.skin_weights[at][it])
                    .sum(),
                None => by(0),
            });
        }
    }
    all
}

#[test]
fn bounds_hold_every_vertex_of_private_and_shared_poses() -> Result<()> {
    for (seed, format) in (0..6).zip([PaletteFormat::Matrix, PaletteFormat::Compact].repeat(3)) {
        let mut builder = Definition::builder(&worm(&mut Rng::with_seed(seed)));
        builder.keep_bounds().palette_format(format).share_poses(10);
        let mut scene = Scene::built(&builder, 20).tiers([Tier::every(1).shared()]);
        for at in 0..20 {
            let instance = scene.spawn();
            scene.play(
                instance,
                Play::looping(scene.clip("bend")).age(at as f32 * 0.35),
            );
        }
        assert_eq!(scene.step(FRAME).shared, 10);
        for (_, pose) in scene.stage.poses() {
            let (bounds, points) = (pose.bounds().unwrap(), vertices(&scene.model, pose));
            let [low, high] =
                [Vec3::min, Vec3::max].map(|end| points.iter().copied().reduce(end).unwrap());
            for slack in [low - Vec3::from(bounds.min), Vec3::from(bounds.max) - high] {
                assert!(
                    slack.min_element() > -1e-4 && slack.max_element() < 0.6,
                    "{slack}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn bounds_are_opt_in_and_follow_the_joints_of_a_model_without_meshes() {
    let model = baked(
        skeleton(&[(None, ORIGIN), (Some(0), [0.0, 2.0, 0.0])]),
        [ramp("run", 1.0, 0.0, 8.0)],
    );
    let bounds = |builder: &DefinitionBuilder| {
        let mut scene = Scene::built(builder, 1);
        let instance = scene.spawn_looping("run", ORIGIN);
        scene.step(0.5);
        scene.pose(instance).bounds()
    };
    assert_eq!(bounds(&Definition::builder(&model)), None);
    let found = bounds(Definition::builder(&model).keep_bounds()).unwrap();
    assert_at(found.min, [3.0, 0.0, -1.0], 1e-3);
    assert_at(found.max, [5.0, 3.0, 1.0], 1e-3);
}

#[test]
fn a_morph_widens_the_bounds_only_where_it_moves_vertices() {
    let (mut model, mut mesh) = (skeleton(&[(None, ORIGIN)]), Mesh::default());
    let (mut stretch, mut clip) = (MorphTarget::default(), ClipBuilder::new("stretch"));
    mesh.positions = vec![ORIGIN, [1.0; 3]];
    stretch.positions = vec![ORIGIN, [0.0, 4.0, 0.0]];
    mesh.targets.push(stretch);
    model.add_morph("stretch", 0, 0.0);
    model.add_mesh(mesh);
    clip.morph(0, Keys::linear([(0.0, 0.0), (1.0, 1.0)]));
    let mut scene = Scene::built(Definition::builder(&baked(model, [clip])).keep_bounds(), 1);
    let instance = scene.spawn_looping("stretch", ORIGIN);
    scene.step(0.5);
    let found = scene.pose(instance).bounds().unwrap();
    assert_at(found.min, ORIGIN, 1e-3);
    assert_at(found.max, [1.0, 3.0, 1.0], 1e-3);
}
