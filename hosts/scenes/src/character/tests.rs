use super::rig::{HEEL, Side};
use super::*;
use animstage::Mesh;
use glam::Vec3;

impl<'a> Motion<'a> {
    /// The pose that playback gives at `frame`, which need not be whole.
    fn at(&self, frame: f32) -> Pose<'a> {
        let key = (frame as usize).min(self.poses.len() - 2);
        let (mut pose, next, t) = (
            self.poses[key].clone(),
            &self.poses[key + 1],
            frame - key as f32,
        );
        pose.hips = pose.hips.lerp(next.hips, t);
        for (rotation, next) in pose.rotations.iter_mut().zip(&next.rotations) {
            *rotation = rotation.slerp(*next, t);
        }
        pose
    }
}

fn skinned(rig: &Rig, mesh: &Mesh, pose: &Pose) -> Vec<Vec3> {
    let joints: Vec<_> = (0..rig.joints.len())
        .map(|joint| pose.in_model(joint))
        .collect();
    let vertex = |at: usize| {
        let moved = |(joint, weight): (u16, f32)| {
            let (place, rotation) = joints[usize::from(joint)];
            let local = Vec3::from(mesh.positions[at]) - rig.joints[usize::from(joint)].place;
            (place + rotation * local) * weight
        };
        mesh.skin_joints[at]
            .into_iter()
            .zip(mesh.skin_weights[at])
            .map(moved)
            .sum()
    };
    (0..mesh.positions.len()).map(vertex).collect()
}

#[test]
fn the_model_builds_with_its_events() {
    let model = model().build().unwrap();
    assert!(model.joints().len() >= 50);
    let heights = model.meshes()[0]
        .positions
        .iter()
        .map(|position| position[1]);
    assert_eq!(heights.fold(0.0, f32::max), 1.8);
    let events = |clip| model.clip_info(model.clip(clip).unwrap()).unwrap().events;
    for walk in ["walk", "walk_turn_left", "walk_turn_right"] {
        assert_eq!(
            events(walk),
            [("footstep_left", 0.0), ("footstep_right", 0.5)]
        );
    }
    assert_eq!(events("run").len(), 2);
    assert_eq!(events("attack"), [("shot", 0.3)]);
    assert_eq!(events("death"), [("body_fall", 1.0)]);
}

#[test]
fn a_planted_foot_keeps_to_the_ground_between_keys_too() {
    let rig = Rig::new();
    for (gait, turning) in [
        (gait::WALK, 0.0),
        (gait::WALK, 1.0),
        (gait::WALK, -1.0),
        (gait::RUN, 0.0),
    ] {
        let motion = gait.motion(&rig, "", turning);
        let frames = (motion.poses.len() - 1) as f32;
        let stance = frames * gait.stance;
        for (side, strike) in Side::BOTH.into_iter().zip([0.0, frames / 2.0]) {
            // The heel and the toe joint over the ground, as the body passes at the gait's speed.
            let contacts = |since: f32| {
                let pose = motion.at((strike + since) % frames);
                let travel = Vec3::Z * gait.speed * since / FRAMES_PER_SECOND;
                let (ankle, rotation) = pose.in_model(rig.joint(&side.name("foot")));
                let toe = pose.in_model(rig.joint(&side.name("toe"))).0;
                [ankle + rotation * HEEL + travel, toe + travel]
            };
            let flat = stance / 4.0;
            let planted = [contacts(0.0)[0].with_y(0.0), contacts(flat)[1].with_y(0.02)];
            let slides = (0..=100).map(|step| {
                let since = stance * step as f32 / 100.0;
                let point = usize::from(since > flat);
                contacts(since)[point].distance(planted[point])
            });
            let share = slides.fold(0.0, f32::max) / (gait.speed * stance / FRAMES_PER_SECOND);
            assert!(
                share < 0.02,
                "a foot slides {share} of its way at {} m/s",
                gait.speed
            );
        }
    }
}

#[test]
fn loops_have_no_seam() {
    let rig = Rig::new();
    for motion in motions(&rig).iter().filter(|motion| motion.name != "death") {
        let last = motion.poses.len() - 1;
        for joint in 0..rig.joints.len() {
            let place = |frame: usize| motion.poses[frame].in_model(joint).0;
            let what = format!("{} in {}", rig.joints[joint].name, motion.name);
            assert!(place(0).distance(place(last)) < 1e-4, "{what} jumps");
            let jolt =
                |before, at, after| (place(before) + place(after) - 2.0 * place(at)).length();
            let inside = (1..last)
                .map(|at| jolt(at - 1, at, at + 1))
                .fold(0.0, f32::max);
            assert!(jolt(last - 1, 0, 1) <= 1.5 * inside + 1e-4, "{what} jolts");
        }
    }
}

#[test]
fn the_shot_goes_straight_ahead() {
    let rig = Rig::new();
    let attack = actions::attack(&rig);
    let pose = attack.at(attack.events[0].1 * FRAMES_PER_SECOND);
    let barrel = pose.in_model(rig.joint("muzzle")).1 * Vec3::NEG_X;
    assert!(
        barrel.angle_between(Vec3::Z) < 1_f32.to_radians(),
        "{barrel}"
    );
}

#[test]
fn the_body_stays_above_the_ground_and_dies_on_it() {
    let rig = Rig::new();
    let mesh = body::mesh(&rig);
    for motion in motions(&rig) {
        for (frame, pose) in motion.poses.iter().enumerate() {
            let lowest = skinned(&rig, &mesh, pose)
                .into_iter()
                .fold(Vec3::MAX, Vec3::min)
                .y;
            assert!(
                lowest > -0.015,
                "{} sinks to {lowest} in frame {frame}",
                motion.name
            );
        }
    }
    let dead = skinned(&rig, &mesh, actions::death(&rig).poses.last().unwrap());
    assert!(dead.iter().all(|vertex| vertex.y < 0.35));
}
