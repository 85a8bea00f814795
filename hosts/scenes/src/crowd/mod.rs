//! A crowd in front of and behind a camera that sways and dollies.

mod cast;

pub use cast::Cast;

use crate::Checkpoint;
use crate::{Scene, Settings, across, event_name};
use animstage::{Capacity, Definition, FrameReport, Instance, Kind, Result, Stage, View};
use cast::Role;
use fastrand::Rng;
use glam::{Quat, Vec3};
use std::f32::consts::PI;
use std::mem::discriminant;

/// The camera's vertical field of view, in radians.
pub const FIELD_OF_VIEW: f32 = 50.0 * PI / 180.0;
const ASPECT: f32 = 16.0 / 9.0;

/// Angles from straight ahead: about the edge of the view, and what stays inside it as it sways.
const EDGE: f32 = 0.70;
const ALWAYS_SEEN: f32 = 0.50;
const SWAY: f32 = 0.10;

/// In metres, for a model as tall as a person; others are scaled to that.
const HEIGHT: f32 = 2.0;
const NEAREST: f32 = 8.0;
const AREA_EACH: f32 = 2.5;

const SECONDS_BETWEEN_CHANGES: f64 = 5.0;
const PRIVATE_POSES: usize = 500;

/// One of a crowd.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its handle.
    pub instance: Instance,
    /// Where it stands.
    pub position: [f32; 3],
    /// Radians about y.
    pub heading: f32,
}

/// The crowd scene.
#[derive(Debug)]
pub struct Crowd {
    stage: Stage,
    definition: Definition,
    kind: Kind,
    role: Role,
    settings: Settings,
    members: Vec<Member>,
    rng: Rng,
    changes_due: f64,
    facing: f32,
}

impl Crowd {
    /// Fills `stage` with a crowd of `cast`.
    pub fn new(mut stage: Stage, cast: &Cast, settings: &Settings) -> Result<Self> {
        let definition = definition(cast, settings)?;
        let count = settings.instances;
        let in_front = if settings.visible < 1.0 {
            (settings.visible * 1.25).min(1.0)
        } else {
            1.0
        };
        let front_count = (count as f32 * in_front).round() as usize;
        let poses = if settings.share_poses {
            front_count.min(4096 + front_count / 4)
        } else {
            front_count
        };
        let kind = stage.add_kind(&definition, Capacity::new(count).poses(poses))?;
        stage.set_tiers(kind, &settings.tiers_of(&definition)?)?;

        let mut rng = Rng::with_seed(settings.seed);
        let mut places: Vec<usize> = (0..count).collect();
        rng.shuffle(&mut places);
        let front_spread = if settings.visible < 1.0 {
            EDGE * in_front / settings.visible
        } else {
            ALWAYS_SEEN
        };
        let scale = HEIGHT / definition.model().size();
        // Those behind stand clear of the camera, however far their clips reach.
        let behind = NEAREST.max(definition.model().radius() * scale * 2.0 + 2.0);
        let mut members = Vec::with_capacity(count);
        for place in places {
            let (spread, middle, nearest, rank) = match place.checked_sub(front_count) {
                None => (front_spread, 0.0, NEAREST, place),
                Some(rank) => (ALWAYS_SEEN, PI, behind, rank),
            };
            let distance = (nearest * nearest + rank as f32 * AREA_EACH / spread).sqrt();
            let direction = Quat::from_rotation_y(middle + spread * across(rank)) * Vec3::NEG_Z;
            let position = (direction * distance).to_array();
            let instance = stage.spawn(kind, position)?;
            stage.set_scale(instance, scale)?;
            cast.role.begin(&mut stage, instance, &mut rng)?;
            let heading = rng.f32() * 2.0 * PI;
            stage.set_rotation(instance, Quat::from_rotation_y(heading))?;
            members.push(Member {
                instance,
                position,
                heading,
            });
        }
        Ok(Self {
            stage,
            definition,
            kind,
            role: cast.role.clone(),
            settings: settings.clone(),
            members,
            rng,
            changes_due: 0.0,
            facing: 0.0,
        })
    }

    /// Swaps the definition under the running crowd; see [`Stage::reload`]. If it gains its first
    /// state or loses its last, the members start afresh as new instances.
    pub fn reload(&mut self, cast: &Cast) -> Result<()> {
        let definition = definition(cast, &self.settings)?;
        self.stage.reload(self.kind, &definition)?;
        self.stage
            .set_tiers(self.kind, &self.settings.tiers_of(&definition)?)?;
        if discriminant(&self.role) != discriminant(&cast.role) {
            for member in &mut self.members {
                self.stage.despawn(member.instance)?;
                member.instance = self.stage.spawn(self.kind, member.position)?;
                cast.role
                    .begin(&mut self.stage, member.instance, &mut self.rng)?;
            }
        }
        (self.definition, self.role) = (definition, cast.role.clone());
        let scale = self.scale();
        self.members.iter().try_for_each(|member| {
            self.stage
                .set_rotation(member.instance, Quat::from_rotation_y(member.heading))?;
            self.stage.set_scale(member.instance, scale)
        })
    }

    /// The instances.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Their kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How much larger than their model they are drawn.
    pub fn scale(&self) -> f32 {
        HEIGHT / self.definition.model().size()
    }

    /// The camera's position and direction.
    pub fn camera(&self) -> ([f32; 3], [f32; 3]) {
        let wave =
            |seconds: f64| (self.stage.time() / seconds * std::f64::consts::TAU).sin() as f32;
        let eye = Vec3::new(0.0, 3.5, wave(13.0));
        let forward =
            Quat::from_rotation_y(self.facing + SWAY * wave(9.0)) * Vec3::new(0.0, -0.17, -1.0);
        (eye.into(), forward.into())
    }

    /// Cuts to a camera that faces the other way.
    pub fn turn_round(&mut self) {
        self.facing = PI - self.facing;
        self.stage.camera_cut();
    }
}

fn definition(cast: &Cast, settings: &Settings) -> Result<Definition> {
    let mut builder = cast.builder.clone();
    if settings.share_poses {
        builder.share_poses(PRIVATE_POSES);
    }
    settings.build(&builder)
}

impl Scene for Crowd {
    fn stage(&self) -> &Stage {
        &self.stage
    }

    fn stage_mut(&mut self) -> &mut Stage {
        &mut self.stage
    }

    fn prepare(&mut self, step: f64) -> Result<()> {
        let (eye, forward) = self.camera();
        self.stage.set_views(&[View::perspective(
            eye,
            forward,
            Vec3::Y,
            FIELD_OF_VIEW,
            ASPECT,
        )])?;
        if let Role::Person(person) = self.role {
            self.changes_due += self.members.len() as f64 * step / SECONDS_BETWEEN_CHANGES;
            while self.changes_due >= 1.0 {
                self.changes_due -= 1.0;
                let member = self.members[self.rng.usize(..self.members.len())];
                person.direct(&mut self.stage, member.instance, &mut self.rng)?;
            }
        }
        Ok(())
    }

    fn update(&mut self, step: f64) -> Result<FrameReport> {
        self.stage.update(step)
    }

    fn save(&self, into: &mut Checkpoint) {
        self.stage.save(&mut into.saved);
        *into.host() = (self.rng.get_seed(), self.changes_due);
    }

    fn restore(&mut self, from: &mut Checkpoint) -> Result<()> {
        let (seed, changes_due) = *from.host();
        (self.rng, self.changes_due) = (Rng::with_seed(seed), changes_due);
        self.stage.restore(&from.saved)
    }

    fn loaded_kinds(&self) -> Vec<Kind> {
        vec![self.kind]
    }

    fn for_each_event(&self, visit: &mut dyn FnMut(u64, &str)) {
        for event in self.stage.events() {
            let name = event_name(&self.definition, event.kind);
            visit(event.instance.index() as u64, name);
        }
    }
}
