//! Who is in a crowd, and what they do.

use crate::character::{self, RUN_SPEED, WALK_SPEED};
use animstage::{
    BlendSpace, Clip, Definition, DefinitionBuilder, Instance, LayerSettings, Model, Motion,
    Parameter, Play, Result, Stage, StateSettings, Transform, Transition, Trigger,
};
use fastrand::Rng;

/// The definition of a crowd's instances, and how they are directed.
#[derive(Clone, Debug)]
pub struct Cast {
    pub(super) builder: DefinitionBuilder,
    pub(super) role: Role,
}

#[derive(Clone, Debug)]
pub(super) enum Role {
    Person(Person),
    /// Each loops one of these motions, and sets the weight if there is one.
    Looping(Vec<Motion>, Option<Parameter<f32>>),
    /// The definition's own state machine runs.
    Undirected,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Person {
    pace: Parameter<f32>,
    moving: Parameter<bool>,
    dead: Parameter<bool>,
    attack: Parameter<Trigger>,
}

impl Cast {
    /// The built-in character, with a state machine, a locomotion blend synced by its footsteps,
    /// and an upper-body layer. Its parameters are `pace`, `moving`, `dead` and `attack`.
    pub fn built_in() -> Result<Self> {
        let model = character::model().build()?;
        let mut builder = Definition::builder(&model);
        let person = Person {
            pace: builder.add_parameter("pace", WALK_SPEED)?,
            moving: builder.add_parameter("moving", true)?,
            dead: builder.add_parameter("dead", false)?,
            attack: builder.add_parameter("attack", Trigger(false))?,
        };
        let gaits = [
            (WALK_SPEED, model.clip("walk")?),
            (RUN_SPEED, model.clip("run")?),
        ];
        let footsteps = [
            model.event("footstep_left")?,
            model.event("footstep_right")?,
        ];
        let gait = builder.add_blend(
            "gait",
            BlendSpace::line(person.pace, gaits).markers(footsteps),
        )?;
        let moving = builder.add_state("move", StateSettings::looping(gait))?;
        let idle = builder.add_state("idle", StateSettings::looping(model.clip("idle")?))?;
        let death = builder.add_state("death", StateSettings::once(model.clip("death")?))?;

        let upper_body = LayerSettings::default()
            .mask(model.joint("spine")?, 0.5)
            .mask(model.joint("chest")?, 1.0);
        let upper_body = builder.add_layer("upper_body", upper_body)?;
        let at_ease = builder.add_state(
            "at_ease",
            StateSettings::looping(Motion::Nothing).layer(upper_body),
        )?;
        let attack = builder.add_state(
            "attack",
            StateSettings::once(model.clip("attack")?).layer(upper_body),
        )?;

        for transition in [
            Transition::from_any(death)
                .when_bool(person.dead, true)
                .inertialize(0.2),
            Transition::new(death, idle)
                .when_bool(person.dead, false)
                .exit_at(1.0)
                .fade(0.6),
            Transition::new(idle, moving)
                .when_bool(person.moving, true)
                .fade(0.25),
            Transition::new(moving, idle)
                .when_bool(person.moving, false)
                .fade(0.25),
            Transition::from_any(at_ease)
                .when_bool(person.dead, true)
                .fade(0.1),
            Transition::new(at_ease, attack).on(person.attack).fade(0.1),
            Transition::new(attack, at_ease).exit_at(0.8).fade(0.16),
        ] {
            builder.add_transition(transition)?;
        }
        builder.add_socket("muzzle", model.joint("muzzle")?, Transform::IDENTITY)?;
        builder.minor_joints_under(0.05)?;
        Ok(Self {
            builder,
            role: Role::Person(person),
        })
    }

    /// Instances that run the state machine of `builder`; with no states, each loops one of the clips.
    pub fn of(builder: DefinitionBuilder) -> Result<Self> {
        let role = match builder.build()?.states().next() {
            Some(_) => Role::Undirected,
            None => Role::Looping(builder.model().clips().map(Motion::from).collect(), None),
        };
        Ok(Self { builder, role })
    }

    /// Instances that all loop `first`, or each its own blend of `first` and `second`.
    pub fn looping(model: &Model, first: Clip, second: Option<Clip>) -> Result<Self> {
        let mut builder = Definition::builder(model);
        let Some(second) = second else {
            return Ok(Self {
                builder,
                role: Role::Looping(vec![first.into()], None),
            });
        };
        let weight = builder.add_parameter("weight", 0.5)?;
        let blend = builder.add_blend(
            "blend",
            BlendSpace::line(weight, [(0.0, first), (1.0, second)]),
        )?;
        Ok(Self {
            builder,
            role: Role::Looping(vec![blend.into()], Some(weight)),
        })
    }

    /// The definition so far, to read or add to.
    pub fn builder(&mut self) -> &mut DefinitionBuilder {
        &mut self.builder
    }
}

impl Role {
    /// Gives a new instance its part, at its own phase.
    pub(super) fn begin(&self, stage: &mut Stage, instance: Instance, rng: &mut Rng) -> Result<()> {
        let age = rng.f32() * 60.0;
        match self {
            Self::Person(person) => {
                person.choose_pace(stage, instance, rng)?;
                stage.jump(instance, None, age)
            }
            Self::Looping(motions, weight) => {
                if let Some(weight) = weight {
                    stage.set(instance, *weight, 0.05 + 0.9 * rng.f32())?;
                }
                rng.choice(motions).map_or(Ok(()), |motion| {
                    stage.play(instance, Play::looping(*motion).age(age))
                })
            }
            Self::Undirected => stage.jump(instance, None, age / 60.0),
        }
    }
}

impl Person {
    fn choose_pace(self, stage: &mut Stage, instance: Instance, rng: &mut Rng) -> Result<()> {
        // Past either end the blend plays one clip, so about a third walk and a third run.
        stage.set(
            instance,
            self.pace,
            WALK_SPEED + (RUN_SPEED - WALK_SPEED) * (rng.f32() * 3.0 - 1.0),
        )
    }

    /// Has an instance do something else.
    pub(super) fn direct(self, stage: &mut Stage, instance: Instance, rng: &mut Rng) -> Result<()> {
        if stage.get(instance, self.dead)? {
            return stage.set(instance, self.dead, false);
        }
        if !stage.get(instance, self.moving)? {
            if !stage.playback(instance, None)?.fading {
                self.choose_pace(stage, instance, rng)?;
            }
            return stage.set(instance, self.moving, true);
        }
        match rng.u32(0..20) {
            0 => stage.set(instance, self.dead, true),
            1..10 => stage.fire(instance, self.attack),
            _ => stage.set(instance, self.moving, false),
        }
    }
}
