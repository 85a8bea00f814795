//! What root motion takes out of a clip, and that the pose and the travel still add up to the clip.

use crate::reference::random_vector;
use crate::support::*;
use animstage::*;
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};

const HIPS: usize = 1;

/// A clip of a second, whose hips have the position and rotation that `at` gives for each time.
fn moving(name: &str, at: impl Fn(f32) -> (Vec3, Quat)) -> ClipBuilder {
    let times = (0..=30).map(|key| key as f32 / 30.0);
    let mut clip = ClipBuilder::new(name);
    clip.translation(HIPS, Keys::linear(times.clone().map(|t| (t, at(t).0))));
    clip.rotation(HIPS, Keys::linear(times.map(|t| (t, at(t).1))));
    clip
}

fn taking(mut clip: ClipBuilder, settings: RootMotionSettings) -> ClipBuilder {
    clip.root_motion_with(settings);
    clip
}

fn hips() -> RootMotionSettings {
    RootMotionSettings::new(HIPS)
}

fn body(armature: Transform, up: Vec3) -> ModelBuilder {
    let mut model = ModelBuilder::new();
    model.add_joint("armature", None, armature);
    model.add_joint("hips", Some(0), Transform::from_translation(up));
    model.add_skin("skin", [(HIPS, Mat3x4::IDENTITY)]);
    model.up_axis(up);
    model
}

fn upright(clips: impl IntoIterator<Item = ClipBuilder>) -> Model {
    baked(body(Transform::IDENTITY, Vec3::Y), clips)
}

/// Runs `frames`, and returns where they carry the instance.
fn travel(scene: &mut Scene, instance: Instance, frames: usize) -> Affine3A {
    let (up, mut place) = (scene.model.up_axis().into(), Affine3A::IDENTITY);
    for _ in 0..frames {
        scene.step(1.0 / 30.0);
        let motion = scene.stage.root_motion(instance).unwrap();
        let turn = Quat::from_axis_angle(up, motion.yaw);
        place *= Affine3A::from_rotation_translation(turn, motion.translation.into());
    }
    place
}

fn whole_play(model: &Model) -> RootMotion {
    let clip = model.clip_info(model.clips().next().unwrap());
    clip.unwrap().root_motion.unwrap()
}

#[test]
fn a_leaning_roll_or_cartwheel_turns_only_as_far_as_its_heading_does() {
    for axis in [Vec3::X, Vec3::Z, Vec3::new(0.6, 0.0, -0.8)] {
        for (lean, heading) in [(5.0_f32, 0.0_f32), (-5.0, 0.0), (20.0, 0.0), (5.0, 90.0)] {
            let lean = Quat::from_axis_angle(axis.cross(Vec3::Y), lean.to_radians());
            let roll = moving("roll", |t| {
                let tumble = Quat::from_axis_angle(axis, t * std::f32::consts::TAU);
                let turn = Quat::from_rotation_y(t * heading.to_radians());
                (Vec3::Y + Vec3::Z * t, turn * lean * tumble)
            });
            let yaw = whole_play(&upright([taking(roll, hips().yaw())])).yaw;
            assert_near(yaw.to_degrees(), heading, 0.01);
        }
    }
}

#[test]
fn height_is_taken_from_a_climb_only_when_asked_for() {
    let climb = moving("climb", |t| (Vec3::Y * (1.0 + 1.75 * t), Quat::IDENTITY));
    // Two and a half laps go by.
    for (settings, risen, drawn) in [(hips(), 0.0, 1.875), (hips().height(), 4.375, 1.0)] {
        let mut scene = Scene::of(&upright([taking(climb.clone(), settings)]), 1);
        let instance = scene.spawn_looping("climb", ORIGIN);
        let place = travel(&mut scene, instance, 75);
        assert_at(place.translation.into(), [0.0, risen, 0.0], 1e-4);
        let pose = scene.pose(instance).palette()[0];
        assert_at(pose.translation(), [0.0, drawn, 0.0], 1e-3);
    }
}

#[test]
fn walks_that_face_different_ways_go_straight_once_they_are_aligned() {
    let walk = |name, degrees: f32, offset: f32| {
        let facing = Quat::from_rotation_y(degrees.to_radians());
        let hips_turn = facing * Quat::from_rotation_y(offset);
        let clip = moving(name, |t| (Vec3::Y + facing * Vec3::Z * t, hips_turn));
        taking(clip, hips().align_heading(offset))
    };
    for offset in [0.0, 0.1] {
        let model = upright([walk("west", -90.0, offset), walk("ahead", 0.0, offset)]);
        let mut scene = Scene::of(&model, 1);
        let instance = scene.spawn_looping("west", ORIGIN);
        scene.play(instance, Play::looping(scene.clip("ahead")).fade(2.0));
        for _half in 0..2 {
            let place = travel(&mut scene, instance, 30);
            assert_at(place.translation.into(), [0.0, 0.0, 1.0], 1e-4);
            let ahead = scene.pose(instance).palette()[0].transform_point(Vec3::Z);
            assert_at(ahead, [offset.sin(), 1.0, offset.cos()], 1e-3);
        }
    }
}

#[test]
fn a_model_with_z_up_travels_along_y_and_turns_about_z() {
    let stroll = moving("stroll", |t| {
        (Vec3::new(0.0, -2.0 * t, 1.0 + t), Quat::from_rotation_z(t))
    });
    let stroll = taking(stroll, hips().yaw());
    let motion = whole_play(&baked(body(Transform::IDENTITY, Vec3::Z), [stroll]));
    assert_at(motion.translation, [0.0, -2.0, 0.0], 1e-5);
    assert_near(motion.yaw, 1.0, 1e-5);
}

#[test]
fn the_travel_and_the_pose_add_up_to_the_clip_on_any_armature() {
    let mut rng = Rng::with_seed(1);
    for case in 0..48 {
        let mut vector = || random_vector(&mut rng) * 2.0;
        let up = [Vec3::Y, Vec3::Z, Vec3::NEG_Y, vector().normalize()][case % 4];
        let scale = [[1.0; 3], [0.5; 3], [-1.0, 1.0, 1.0]][case % 3];
        let armature = Transform::new(vector(), Quat::from_scaled_axis(vector()), scale);
        let (start, way, spin) = (vector(), vector(), vector() * 6.0);
        let source = moving("source", |t| {
            (start + way * t, Quat::from_scaled_axis(spin * t))
        });
        let settings = [hips(), hips().yaw(), hips().height(), hips().yaw().height()];
        let mut taken = taking(source.clone(), settings[case / 12]);
        taken.rename("taken");
        let mut scene = Scene::of(&baked(body(armature, up), [source, taken]), 2);
        let [source, taken] = ["source", "taken"].map(|clip| scene.spawn_looping(clip, ORIGIN));
        let place = travel(&mut scene, taken, 25);
        for point in Vec3::AXES {
            let [wanted, in_place] =
                [source, taken].map(|it| scene.pose(it).palette()[0].transform_point(point));
            assert_at(place.transform_point3(in_place.into()).into(), wanted, 5e-3);
        }
    }
}

fn from_file(lines: &str) -> Result<RootMotion> {
    let text = format!("format = 1\nmodel.file = 'body'\n{lines}");
    let facing = Quat::from_rotation_z(1.0);
    let models = |_: &str| {
        let mut model = body(Transform::IDENTITY, Vec3::Y);
        let leap = moving("leap", |t| (facing * Vec3::new(2.0, 0.0, 3.0) * t, facing));
        model.add_clip(leap);
        Ok(model)
    };
    let builder = DefinitionBuilder::from_toml("body.toml", text.as_bytes(), models)?;
    Ok(whole_play(builder.model()))
}

#[test]
fn a_definition_file_gives_the_same_options() -> Result<()> {
    let aligned = "model.up = 'Z'\n[clips.leap]\nroot_motion = 'hips'\nroot_align_heading = true\n";
    assert_at(from_file(aligned)?.translation, [2.0, 0.0, 0.0], 1e-5);
    let all = format!("{aligned}root_height = true\nroot_offset_degrees = 90");
    assert_at(from_file(&all)?.translation, [0.0, 2.0, 3.0], 1e-5);
    for (lines, message) in [
        (
            "model.up = [0, 0, 0]",
            "body.toml:3: the up axis has no length",
        ),
        (
            "clips.leap.root_height = true",
            "body.toml:3: \"root_motion\" is missing from leap",
        ),
        (
            "[clips.leap]\nroot_motion = 'hips'\nroot_offset_degrees = 5",
            "body.toml:5: an offset needs `root_align_heading = true`",
        ),
    ] {
        assert_eq!(from_file(lines).unwrap_err().to_string(), message);
    }
    Ok(())
}

#[test]
fn an_axis_or_an_offset_that_is_not_finite_is_refused() {
    let mut model = body(Transform::IDENTITY, Vec3::Y);
    let cause = |model: &ModelBuilder| model.build().unwrap_err().to_string();
    assert!(cause(model.clone().up_axis([f32::NAN; 3])).contains("up axis"));
    let settings = hips().align_heading(f32::INFINITY);
    model.add_clip(taking(ClipBuilder::new("spin"), settings));
    assert!(cause(&model).contains("offset is not finite"));
}
