//! A character that walks in a circle about its home, and now and then stops or gestures.

use super::species::Species;
use super::variant::Parameters;
use animstage::{Instance, Result, Stage, Transform};
use fastrand::Rng;
use glam::{Quat, Vec3};
use std::f32::consts::{FRAC_PI_2, TAU};

#[derive(Clone, Copy, Debug)]
pub(super) struct Walker {
    pub(super) instance: Instance,
    /// Its place among the town's kinds.
    pub(super) kind: usize,
    parameters: Parameters,
    home: Vec3,
    radius: f32,
    /// Radians about y from +z, as seen from its home.
    angle: f32,
    /// It is 1 for a character that turns left, and −1 for one that turns right.
    turn: f32,
    /// Its speed over the ground while it moves, in m/s.
    speed: f32,
    is_moving: bool,
}

impl Walker {
    /// Starts a newly spawned `instance` at its own pace and phase.
    pub(super) fn begin(
        stage: &mut Stage,
        instance: Instance,
        kind: usize,
        species: &Species,
        parameters: Parameters,
        home: Vec3,
        rng: &mut Rng,
    ) -> Result<Self> {
        // Half of the characters walk, and the rest blend in some of the run.
        let pace = (1.4 * rng.f32() - 0.7).max(0.0);
        let walker = Self {
            instance,
            kind,
            parameters,
            home: home.with_y(species.altitude * (0.8 + 0.4 * rng.f32())),
            radius: 1.0 + pace + 0.8 * rng.f32(),
            angle: TAU * rng.f32(),
            turn: if rng.bool() { 1.0 } else { -1.0 },
            speed: species.walk_speed + pace * (species.run_speed - species.walk_speed),
            is_moving: true,
        };
        stage.set(instance, parameters.pace, pace)?;
        stage.jump(instance, None, 60.0 * rng.f32())?;
        stage.set_position(instance, walker.position())?;
        Ok(walker)
    }

    fn position(&self) -> Vec3 {
        let (sin, cos) = self.angle.sin_cos();
        self.home + Vec3::new(sin, 0.0, cos) * self.radius
    }

    pub(super) fn transform(&self) -> Transform {
        let heading = Quat::from_rotation_y(self.angle + self.turn * FRAC_PI_2);
        Transform::new(self.position(), heading, Vec3::ONE)
    }

    /// Moves the character on by `step` seconds, and returns its new position unless it stands.
    pub(super) fn walk(&mut self, step: f32) -> Option<(Instance, Vec3)> {
        self.is_moving.then(|| {
            self.angle = (self.angle + self.turn * self.speed * step / self.radius) % TAU;
            (self.instance, self.position())
        })
    }

    /// Has the character do something else.
    pub(super) fn direct(&mut self, stage: &mut Stage, rng: &mut Rng) -> Result<()> {
        if self.is_moving && rng.bool() {
            return stage.fire(self.instance, self.parameters.gesture);
        }
        self.is_moving = !self.is_moving;
        stage.set(self.instance, self.parameters.moving, self.is_moving)
    }
}
