//! The orbit and top-down cameras.

use animstage::View;
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Quat, Vec2, Vec3};
use std::f32::consts::FRAC_PI_2;

const FIELD_OF_VIEW: f32 = 45.0_f32.to_radians();

/// A camera that looks at `target`. Angles are in radians.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub target: Vec3,
    pub distance: f32,
    /// At 0 it looks along −z.
    pub yaw: f32,
    /// Downwards, in orbit.
    pub pitch: f32,
    pub is_top_down: bool,
}

/// A camera as it is on one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub eye: Vec3,
    pub forward: Vec3,
    up: Vec3,
    aspect: f32,
    /// The distance to what it looks at.
    pub focus: f32,
}

impl Camera {
    pub fn orbit(target: Vec3, distance: f32, yaw: f32, pitch: f32) -> Self {
        Self {
            target,
            distance,
            yaw,
            pitch,
            is_top_down: false,
        }
    }

    pub fn lens(&self, aspect: f32) -> Lens {
        // The eye stays above the ground.
        let lowest = ((0.1 - self.target.y) / self.distance)
            .clamp(-1.0, 1.0)
            .asin();
        let pitch = if self.is_top_down {
            FRAC_PI_2
        } else {
            self.pitch.max(lowest)
        };
        let rotation = Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-pitch);
        let forward = rotation * Vec3::NEG_Z;
        Lens {
            eye: self.target - forward * self.distance,
            forward,
            up: rotation * Vec3::Y,
            aspect,
            focus: self.distance,
        }
    }

    /// Turns by a drag, in heights of the picture.
    pub fn turn(&mut self, drag: Vec2) {
        self.yaw -= 3.0 * drag.x;
        if !self.is_top_down {
            self.pitch = (self.pitch + 3.0 * drag.y).clamp(-0.3, FRAC_PI_2);
        }
    }

    /// Has the ground follow a drag, in heights of the picture.
    pub fn pan(&mut self, drag: Vec2) {
        let way = drag * self.distance * 2.0 * (FIELD_OF_VIEW / 2.0).tan();
        self.target -= Quat::from_rotation_y(self.yaw) * Vec3::new(way.x, 0.0, way.y);
    }

    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance / factor).clamp(0.5, 5000.0);
    }
}

impl Lens {
    /// What is added to `forward` to reach the picture's right edge, and its top edge.
    pub fn edges(&self) -> [Vec3; 2] {
        [self.forward.cross(self.up) * self.aspect, self.up]
            .map(|edge| edge * (FIELD_OF_VIEW / 2.0).tan())
    }

    pub fn to_clip(self) -> Mat4 {
        directx::perspective_infinite_reverse(FIELD_OF_VIEW, self.aspect, 0.05)
            * view::look_to_mat4(self.eye, self.forward, self.up)
    }

    /// The distance at which things fade into the horizon.
    pub fn haze(&self) -> f32 {
        110.0 + 5.0 * self.focus
    }

    /// The same camera, for the stage.
    pub fn view(&self) -> View {
        View::perspective(self.eye, self.forward, self.up, FIELD_OF_VIEW, self.aspect)
    }
}
