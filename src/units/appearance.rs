//! What to draw for a unit. All but the pose is derived when it is asked for, and exact at every
//! tier.

use super::definition::{ALIVE, FIRST_DEATH_LOOK, Plant, Sort};
use super::motion::{Clock, mix, wrap};
use super::unit_table::{Archetype, Body, Chance, Damage, EventState, Growth};
use super::{Unit, UnitDefinition, Units};
use crate::error::Result;
use crate::math::portable;
use crate::{Instance, Mat3x4, Pose, Socket, Transform};
use glam::Vec3;

/// Durations in seconds: of a flash of damage, of the ramp when work starts or stops, of one pulse,
/// and of one stage of a collapse.
const FLASH: f32 = 0.3;
const WORK_RAMP: f32 = 0.3;
const PULSE: f32 = 1.5;
const SINK: f32 = 0.4;

/// One unit, at the moment of the last [`Units::update`].
#[derive(Clone, Copy, Debug)]
pub struct Appearance<'a> {
    unit: Unit,
    entity: u64,
    archetype: &'a Archetype,
    row: usize,
    clock: Clock,
    pose: Option<Pose<'a>>,
}

/// Numbers for a unit's materials, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShaderValues {
    /// The opacity, which is 1 until the remains fade.
    pub opacity: f32,
    /// The fraction of health that was just lost. It dies away over 0.3 s.
    pub damage: f32,
    /// How far a building's construction has got.
    pub build_progress: f32,
    /// How far a building is through its foundation or its scaffold; 1 when finished.
    pub build_blend: f32,
    /// How far an organic unit has grown. It is 1 for other units.
    pub growth: f32,
    /// A value that rises and falls between the events [`Started`](super::UnitEvent::Started) and
    /// [`Stopped`](super::UnitEvent::Stopped).
    pub pulse: f32,
}

fn ease(fraction: f32) -> f32 {
    let fraction = fraction.clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

impl Growth {
    pub(super) fn fraction(&self, plant: &Plant, clock: Clock) -> f32 {
        let to = f32::from(self.stage) / f32::from(plant.last_stage);
        mix(
            [self.from, to.min(1.0)],
            ease(clock.since(self.since.into()) / plant.grow_seconds),
        )
    }
}

impl<'a> Appearance<'a> {
    /// The unit's handle.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The entity number that the unit was bound with.
    pub fn entity(&self) -> u64 {
        self.entity
    }

    /// The unit's definition.
    pub fn definition(&self) -> &'a UnitDefinition {
        &self.archetype.definition
    }

    /// The unit's palette and sockets in model space, or `None` while it is out of view.
    pub fn pose(&self) -> Option<Pose<'a>> {
        self.pose
    }

    /// The transform from model space to the world, with bank, wobble, growth, tipping and
    /// collapse.
    pub fn transform(&self) -> Transform {
        let (data, body, fraction) = (self.archetype.data(), self.body(), self.fraction());
        let (mut rotation, mut scale) = (
            portable::turn(Vec3::Y, wrap(body.path.heading(fraction))),
            Vec3::ONE,
        );
        match &data.sort {
            Sort::Aircraft { wobble, .. } => {
                let (lean, phase) = (body.path.lean(self.clock), body.chance(Chance::Phase));
                let wobble = wobble * (1.0 - ease(self.dead_for().unwrap_or(0.0)));
                let sway = |period| wobble * libm::sinf(self.clock.cycle(period, phase));
                rotation *= portable::turn(Vec3::X, sway(3.7) * 0.5 - lean.x)
                    * portable::turn(Vec3::Z, sway(2.3) - lean.y);
            }
            Sort::Organic(plant) => {
                let growth = self.event_state().growth.fraction(plant, self.clock);
                scale *= mix([plant.seed_scale, 1.0], growth) * (1.0 + plant.pulse * self.pulse());
            }
            _ => {}
        }
        if let Some(seconds) = self.dead_for() {
            let (mut tip, mut height) = (
                data.death.tip_angle * ease(seconds / data.death.tip_seconds),
                1.0,
            );
            for stage in data
                .death
                .stages
                .iter()
                .take_while(|stage| stage.at <= seconds)
            {
                // Meshes that are swapped in were modelled as they lie.
                if stage.swaps {
                    tip = 0.0;
                    height = 1.0;
                }
                height = mix([height, stage.height], ease((seconds - stage.at) / SINK));
            }
            rotation *= portable::turn(Vec3::Z, tip.copysign(body.chance(Chance::Side) - 0.5));
            scale.y *= height;
        }
        if data.facing != 0.0 {
            rotation *= portable::turn(Vec3::Y, -data.facing);
        }
        Transform::new(
            body.path.positions[0].lerp(body.path.positions[1], fraction),
            rotation,
            scale,
        )
    }

    /// The meshes to draw, as indices into [`Model::meshes`](crate::Model::meshes).
    pub fn meshes(&self) -> impl Iterator<Item = usize> + use<'a> {
        let (look, module) = (1 << self.look(), 1 << self.event_state().module);
        let showings = self.archetype.data().showings.iter().enumerate();
        showings
            .filter(move |(_, mesh)| {
                mesh.looks & look != 0 && (mesh.modules == 0 || mesh.modules & module != 0)
            })
            .map(|(index, _)| index)
    }

    /// The numbers for the unit's materials.
    pub fn shader_values(&self) -> ShaderValues {
        let (data, event_state) = (self.archetype.data(), self.event_state());
        let faded = |seconds: f32| (seconds - data.lying(self.body())) / data.death.fade;
        let flash = |Damage { tick, fraction }| {
            fraction * (1.0 - ease(self.clock.since(tick.into()) / FLASH))
        };
        ShaderValues {
            opacity: 1.0 - self.dead_for().map_or(0.0, faded).clamp(0.0, 1.0),
            damage: event_state.damaged.map_or(0.0, flash),
            build_progress: mix(self.body().path.builds, self.fraction()),
            build_blend: self.construction().1,
            growth: match &data.sort {
                Sort::Organic(plant) => event_state.growth.fraction(plant, self.clock),
                _ => 1.0,
            },
            pulse: self.pulse(),
        }
    }

    /// How far each wheel has rolled since the unit was bound, in radians, in the file's order.
    pub fn wheel_angles(&self) -> impl Iterator<Item = f64> + use<'a> {
        let (path, fraction) = (&self.body().path, self.fraction());
        let wheels = self.archetype.data().parts.wheels.iter();
        wheels.map(move |wheel| path.distance(fraction, wheel.offset) / f64::from(wheel.radius))
    }

    /// How far to scroll each track's texture, from 0 to 1.
    pub fn track_offsets(&self) -> impl Iterator<Item = f32> + use<'a> {
        let (path, fraction) = (&self.body().path, self.fraction());
        let tracks = self.archetype.data().parts.tracks.iter();
        tracks.map(move |track| {
            (path.distance(fraction, track.offset) / f64::from(track.length)).rem_euclid(1.0) as f32
        })
    }

    /// Each turret's yaw relative to what carries it, from −π to π.
    pub fn turret_angles(&self) -> impl Iterator<Item = f32> + use<'a> {
        let (hinges, now) = (self.archetype.data().parts.hinges.iter(), self.clock.now);
        (hinges.zip(self.archetype.swings(self.row)))
            .filter(|(hinge, _)| !hinge.is_pitch)
            .map(move |(_, swing)| wrap(swing.angle(now)))
    }

    fn body(&self) -> &'a Body {
        &self.archetype.bodies[self.row]
    }

    fn event_state(&self) -> &'a EventState {
        &self.archetype.event_states[self.row]
    }

    fn fraction(&self) -> f32 {
        self.body().path.fraction(self.clock.now)
    }

    fn dead_for(&self) -> Option<f32> {
        let died = self.body().is_dead.then(|| self.event_state().died)??;
        Some(self.clock.since(died.into()))
    }

    fn pulse(&self) -> f32 {
        let work = self.event_state().working;
        let Some(since) = work.since else { return 0.0 };
        let ramp = ease(self.clock.since(since.into()) / WORK_RAMP);
        let wave =
            0.5 - 0.5 * libm::cosf(self.clock.cycle(PULSE, self.body().chance(Chance::Phase)));
        wave * if work.is_on { ramp } else { 1.0 - ramp }
            * (1.0 - ease(self.dead_for().unwrap_or(0.0) / WORK_RAMP))
    }

    /// The phase of construction as a look, and how far through it the unit is.
    fn construction(&self) -> (u8, f32) {
        let progress = mix(self.body().path.builds, self.fraction());
        match self.archetype.data().sort {
            Sort::Building { scaffold_at } if progress < scaffold_at => (0, progress / scaffold_at),
            Sort::Building { scaffold_at } if progress < 1.0 => {
                (1, (progress - scaffold_at) / (1.0 - scaffold_at))
            }
            _ => (ALIVE, 1.0),
        }
    }

    fn look(&self) -> u8 {
        let data = self.archetype.data();
        let swapped = |seconds| {
            data.death
                .stages
                .iter()
                .rposition(|stage| stage.swaps && stage.at <= seconds)
        };
        match (self.dead_for().and_then(swapped), &data.sort) {
            (Some(stage), _) => FIRST_DEATH_LOOK + stage as u8,
            (None, Sort::Organic(plant)) => self.event_state().growth.stage.min(plant.last_stage),
            (None, _) => self.construction().0,
        }
    }
}

impl Units {
    /// The appearance of one unit, whether or not it is in view.
    pub fn appearance(&self, unit: Unit) -> Result<Appearance<'_>> {
        self.appearance_with(unit, self.stage.pose(unit.0)?)
    }

    /// Every unit that has a pose to draw.
    pub fn appearances(&self) -> impl Iterator<Item = Appearance<'_>> {
        (self.stage.poses())
            .filter_map(|(instance, pose)| self.appearance_with(Unit(instance), Some(pose)).ok())
    }

    /// Where `socket` is in the world now, at full quality, whatever was drawn. It poses the unit
    /// on the calling thread, outside the budget.
    pub fn socket(&mut self, unit: Unit, socket: Socket) -> Result<Mat3x4> {
        let placed = self.appearance(unit)?.transform().to_matrix();
        Ok(placed
            * self
                .stage
                .driven_socket(unit.0, socket, Some(&self.table))?)
    }

    /// As [`Stage::joint_errors`](crate::Stage::joint_errors), with the turrets, wheels and other
    /// parts of a unit where they should be. `instance` may be any instance of the stage.
    pub fn joint_errors(&self, instance: Instance) -> Result<Vec<f32>> {
        self.stage.driven_joint_errors(instance, Some(&self.table))
    }

    fn appearance_with<'a>(&'a self, unit: Unit, pose: Option<Pose<'a>>) -> Result<Appearance<'a>> {
        let (table, (archetype, row)) = (&self.table, self.table.find(unit)?);
        let entity = table.entities[unit.0.index()];
        Ok(Appearance {
            unit,
            entity,
            archetype: &table.archetypes[archetype],
            row,
            clock: table.clock,
            pose,
        })
    }
}
