//! Posing the rig in an animator's terms. Angles are in degrees.

use super::rig::{ANKLE_HEIGHT, BALL, FINGERS, HEEL, Rig, Side};
use glam::{EulerRot, Mat3, Quat, Vec3};

/// A rotation that bows forward by `pitch`, turns left by `yaw` and leans left by `lean`.
pub(super) fn turn(pitch: f32, yaw: f32, lean: f32) -> Quat {
    let [pitch, yaw, lean] = [pitch, yaw, lean].map(f32::to_radians);
    Quat::from_euler(EulerRot::YXZ, yaw, pitch, -lean)
}

#[derive(Clone, Copy)]
pub(super) struct Arm {
    /// Forward from hanging straight down.
    pub(super) swing: f32,
    /// Away from the body's side.
    pub(super) spread: f32,
    pub(super) elbow: f32,
    /// From an open hand at 0 to a fist at 1.
    pub(super) grip: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Foot {
    /// The point of the sole under the ankle, were the foot flat.
    pub(super) place: Vec3,
    /// Above 0 the foot rolls up onto its ball, below 0 back onto its heel.
    pub(super) roll: f32,
    /// How much of the roll the toes undo: at 1 they stay flat on the ground.
    pub(super) toe_bend: f32,
    /// To the left.
    pub(super) yaw: f32,
}

#[derive(Clone)]
pub(super) struct Pose<'a> {
    rig: &'a Rig,
    pub(super) hips: Vec3,
    /// Each within its parent.
    pub(super) rotations: Vec<Quat>,
}

impl<'a> Pose<'a> {
    /// The rest pose with the hips moved by `shift` and turned by `rotation`.
    pub(super) fn new(rig: &'a Rig, shift: Vec3, rotation: Quat) -> Self {
        let hips = rig.offset(rig.joint("hips")) + shift;
        let rotations = vec![Quat::IDENTITY; rig.joints.len()];
        let mut pose = Self {
            rig,
            hips,
            rotations,
        };
        pose.rotate("hips", rotation);
        pose
    }

    /// The place and the rotation of `joint` in model space.
    pub(super) fn in_model(&self, joint: usize) -> (Vec3, Quat) {
        let (origin, turned) = self.above(joint);
        let is_hips = self.rig.joints[joint].name == "hips";
        let offset = if is_hips {
            self.hips
        } else {
            self.rig.offset(joint)
        };
        (origin + turned * offset, turned * self.rotations[joint])
    }

    fn above(&self, joint: usize) -> (Vec3, Quat) {
        let parent = self.rig.joints[joint].parent;
        parent.map_or((Vec3::ZERO, Quat::IDENTITY), |parent| self.in_model(parent))
    }

    /// Turns a joint further, about its parent's axes.
    pub(super) fn rotate(&mut self, name: &str, rotation: Quat) {
        let own = &mut self.rotations[self.rig.joint(name)];
        *own = rotation * *own;
    }

    /// Turns a joint `weight` of the way to `rotation` in model space.
    pub(super) fn orient(&mut self, name: &str, rotation: Quat, weight: f32) {
        let joint = self.rig.joint(name);
        let local = self.above(joint).1.inverse() * rotation;
        self.rotations[joint] = self.rotations[joint].slerp(local, weight).normalize();
    }

    /// Shares a turn between the two joints of the back.
    pub(super) fn bend_back(&mut self, pitch: f32, yaw: f32, lean: f32) {
        for joint in ["spine", "chest"] {
            self.rotate(joint, turn(pitch / 2.0, yaw / 2.0, lean / 2.0));
        }
    }

    /// Gives the head a rotation in model space, with the neck's help.
    pub(super) fn face(&mut self, rotation: Quat) {
        self.orient("neck", rotation, 0.45);
        self.orient("head", rotation, 1.0);
    }

    pub(super) fn arm(&mut self, side: Side, arm: Arm) {
        let sign = side.sign();
        let mut set =
            |part: &str, rotation| self.rotations[self.rig.joint(&side.name(part))] = rotation;
        set("shoulder", turn(0.0, -sign * arm.swing * 0.12, sign * 4.0));
        set(
            "upper_arm",
            turn(-arm.swing, 0.0, sign * (86.0 - arm.spread)),
        );
        set("forearm", turn(0.0, -sign * arm.elbow, 0.0));
        set("hand", turn(0.0, -sign * arm.elbow * 0.08, sign * 5.0));
        for (order, (finger, ..)) in FINGERS.into_iter().enumerate() {
            for knuckle in 1..=3 {
                let curl = match finger {
                    "thumb" => turn(arm.grip * 30.0, sign * arm.grip * 18.0, 0.0),
                    _ => turn(0.0, 0.0, sign * arm.grip * (70.0 + 3.0 * order as f32)),
                };
                set(&format!("{finger}.0{knuckle}"), curl);
            }
        }
    }

    /// Bends a leg so that its foot is where `foot` says, with the knee over the toes.
    pub(super) fn leg(&mut self, side: Side, foot: Foot) {
        let [thigh, shin, ankle] = ["thigh", "shin", "foot"].map(|part| side.name(part));
        let (heading, rotation) = (turn(0.0, foot.yaw, 0.0), turn(foot.roll, foot.yaw, 0.0));
        let pivot = if foot.roll > 0.0 { BALL } else { HEEL };
        let target = foot.place + Vec3::Y * ANKLE_HEIGHT + heading * pivot - rotation * pivot;

        let [upper, lower] =
            [&shin, &ankle].map(|end| self.rig.offset(self.rig.joint(end)).length());
        let reach = target - self.in_model(self.rig.joint(&thigh)).0;
        let distance = reach.length().min((upper + lower) * 0.998);
        let along = reach.normalize();
        let hinge = (heading * Vec3::X)
            .reject_from_normalized(along)
            .normalize();
        let straight = Quat::from_mat3(&Mat3::from_cols(hinge, -along, along.cross(hinge)));
        let angle = |near: f32, far: f32| {
            ((near * near + distance * distance - far * far) / (2.0 * near * distance)).acos()
        };
        self.orient(
            &thigh,
            straight * Quat::from_rotation_x(-angle(upper, lower)),
            1.0,
        );
        self.orient(
            &shin,
            straight * Quat::from_rotation_x(angle(lower, upper)),
            1.0,
        );
        self.orient(&ankle, rotation, 1.0);
        self.rotations[self.rig.joint(&side.name("toe"))] =
            turn(-foot.roll.max(0.0) * foot.toe_bend, 0.0, 0.0);
    }
}
