//! Two-bone IK on a limb that its clip takes through straight.

use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

/// A leg below an `armature`. Its knee goes from 20° to `last_degrees`, and leans sideways by `splay`.
fn leg(armature: Transform, last_degrees: f32, splay: f32) -> Model {
    let mut model = ModelBuilder::new();
    model.add_joint("armature", None, armature);
    for (parent, height) in [1.0, -0.5, -0.5].into_iter().enumerate() {
        let rest = Transform::from_translation(Vec3::Y * height);
        model.add_joint("", Some(parent), rest);
    }
    model.add_skin("skin", (1..4).map(|joint| (joint, Mat3x4::IDENTITY)));
    let knee = |degrees: f32| {
        Quat::from_rotation_x(degrees.to_radians()) * Quat::from_rotation_z(splay.to_radians())
    };
    let mut clip = ClipBuilder::new("stretch");
    let keys = [
        (0.0, knee(20.0)),
        (0.5, knee(20.0)),
        (1.0, knee(last_degrees)),
    ];
    clip.rotation(2, Keys::linear(keys));
    baked(model, [clip])
}

#[test]
fn a_knee_that_passes_through_straight_does_not_twist_the_thigh() -> Result<()> {
    let scales = [[1.0; 3], [0.01; 3], [2.0, 1.0, 0.5], [-1.0, 1.0, 1.0]];
    let knees = [(-2.0, 0.0, 1e-3), (-12.0, 0.0, 1e-3), (-2.0, 1.0, 0.05)];
    for (scale, (last_degrees, splay, within)) in scales
        .into_iter()
        .flat_map(|scale| knees.map(|knee| (scale, knee)))
    {
        let armature = Transform::new([0.0; 3], turn(Vec3::Y, 30.0), scale);
        let in_model = |point: [f32; 3]| armature.to_matrix().transform_point(point);
        for has_pole in [true, false] {
            let mut builder = Definition::builder(&leg(armature, last_degrees, splay));
            let foot = in_model([0.0, 0.2, 0.1]);
            let target = builder.add_parameter("target", foot)?;
            let pole = builder.add_parameter("pole", in_model([0.0, 0.5, 1.0]))?;
            let ik = Constraint::two_bone_ik([1, 2, 3], target, has_pole.then_some(pole));
            builder.add_constraint(ik)?;
            let mut scene = Scene::built(builder.keep_local_transforms(), 1);
            let (instance, mut first) = (scene.spawn_looping("stretch", ORIGIN), None);
            for _ in 0..59 {
                scene.step(1.0 / 60.0);
                let pose = scene.pose(instance);
                assert_at(pose.palette()[2].translation(), foot, 1e-3 * scale[1]);
                let thigh = Quat::from_array(pose.local_transforms().unwrap()[1].rotation);
                let first = *first.get_or_insert(thigh);
                for axis in Vec3::AXES {
                    assert_at((thigh * axis).into(), (first * axis).into(), within);
                }
            }
        }
    }
    Ok(())
}
