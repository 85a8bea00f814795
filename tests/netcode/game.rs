//! A host that makes every sort of call at random. It uses no function whose bits depend on the platform.

use crate::duelist;
use animstage::jobs::Inline;
use animstage::*;
use fastrand::Rng;
use std::sync::{Arc, LazyLock};

pub const STEP: f64 = 1.0 / 60.0;

/// The hero, and the duelist.
pub static DEFINITIONS: LazyLock<[Definition; 2]> = LazyLock::new(|| {
    [
        Definition::load("examples/hero.toml").unwrap(),
        duelist::definition(duelist::TEXT),
    ]
});

pub fn empty_stage() -> Stage {
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(Budget::Unlimited);
    stage
}

pub fn saved(stage: &Stage) -> Vec<u8> {
    let mut bytes = Vec::new();
    stage.save(&mut bytes);
    bytes
}

/// What a host saves beside its stage.
#[derive(Clone)]
pub struct Host {
    rng: Rng,
    /// Each instance, with the index of its definition in [`DEFINITIONS`].
    pub cast: Vec<(Instance, usize)>,
}

pub struct Game {
    pub stage: Stage,
    pub kinds: [Kind; 2],
    pub host: Host,
}

impl Game {
    /// Each kind starts with room for `capacity` instances.
    pub fn new(seed: u64, capacity: usize) -> Self {
        let mut stage = empty_stage();
        let kinds = DEFINITIONS
            .each_ref()
            .map(|definition| stage.add_kind(definition, capacity).unwrap());
        Self {
            stage,
            kinds,
            host: Host {
                rng: Rng::with_seed(seed),
                cast: Vec::new(),
            },
        }
    }

    /// A game that has run the given number of `frames`.
    pub fn after(seed: u64, frames: usize) -> Self {
        let mut game = Self::new(seed, 4);
        (0..frames).for_each(|_| game.frame(false));
        game
    }

    /// Makes some calls, and returns the step to take.
    pub fn prepare(&mut self) -> f64 {
        (0..3).for_each(|_| self.call().unwrap());
        [STEP, STEP, 1.0 / 144.0, 0.0, self.host.rng.f64() / 7.0][self.host.rng.u32(..5) as usize]
    }

    pub fn frame(&mut self, is_posed: bool) {
        let step = self.prepare();
        match is_posed {
            true => _ = self.stage.update(step).unwrap(),
            false => self.stage.advance(step).unwrap(),
        }
    }

    fn call(&mut self) -> Result<()> {
        let (stage, Host { rng, cast }) = (&mut self.stage, &mut self.host);
        let point = [(); 3].map(|()| rng.f32() * 6.0 - 3.0);
        if cast.len() < 3 || cast.len() < 12 && rng.u8(..60) == 0 {
            let which = usize::from(rng.bool());
            cast.push((stage.spawn(self.kinds[which], point)?, which));
        }
        let (at, (other, _)) = (
            rng.u32(..cast.len() as u32) as usize,
            cast[rng.u32(..cast.len() as u32) as usize],
        );
        let (one, definition) = (cast[at].0, &DEFINITIONS[cast[at].1]);
        let (model, fraction, fade) = (
            definition.model(),
            rng.f32(),
            [0.0, 0.3, 0.6][rng.u32(..3) as usize],
        );
        let rotation = [0.0, fraction, 0.0, 1.0 - fraction];
        let (action, _) = pick(rng, definition.actions());
        let (section, _) = pick(rng, definition.sections(action));
        let ((layer, _), clip) = (pick(rng, definition.layers()), pick(rng, model.clips()));
        match rng.u8(..36) {
            0 if rng.u8(..2) == 0 => stage.despawn(cast.swap_remove(at).0)?,
            1..=10 => match pick(rng, definition.parameters()) {
                (name, ParameterType::Float) => stage.set(
                    one,
                    definition.parameter(name)?,
                    (fraction * 5.0 - 1.0).max(0.0),
                )?,
                (name, ParameterType::Int) => {
                    stage.set(one, definition.parameter(name)?, rng.i32(0..3))?
                }
                (name, ParameterType::Bool) => {
                    stage.set(one, definition.parameter(name)?, rng.bool())?
                }
                (name, ParameterType::Vector) => {
                    stage.set(one, definition.parameter(name)?, point)?
                }
                (name, ParameterType::Trigger) => stage.fire(one, definition.parameter(name)?)?,
                (name, _) => stage.set(
                    one,
                    definition.parameter(name)?,
                    Transform::new(point, rotation, [1.0; 3]),
                )?,
            },
            11 | 12 => {
                _ = stage.play_action(
                    one,
                    action,
                    ActionOptions::new().layer(layer).fade_in(fade),
                )?
            }
            13 => {
                _ = stage.play_action(
                    one,
                    clip,
                    ActionOptions::new()
                        .layer(layer)
                        .speed(fraction * 4.0 - 2.0)
                        .looping(rng.bool()),
                )?
            }
            14 => _ = stage.stop_action(one, action, Some(fade))?,
            15 => _ = stage.jump_to_section(one, action, section)?,
            16 => _ = stage.set_next_section(one, action, Some(section))?,
            17 | 18 => stage.play(
                one,
                Play::state(pick(rng, definition.states()).0)
                    .age(fraction)
                    .fade(fade),
            )?,
            19 | 20 => stage.play(
                one,
                Play::state(pick(rng, definition.states()).0).inertialize(fade),
            )?,
            21 => stage.play(one, Play::looping(clip).layer(layer).fade(fade).synced())?,
            22 => {
                stage.set_time_scale(one, [0.0, fraction, 1.0, 1.0, 1.7][rng.u32(..5) as usize])?
            }
            23 => stage.set_speed(one, [1.0, 1.0, fraction, -fraction][rng.u32(..4) as usize])?,
            24 => stage.scrub(one, Some(layer), fraction)?,
            25 => stage.set_morph(one, 0, rng.bool().then_some(fraction))?,
            26 => stage.set_ragdoll(
                one,
                &vec![Transform::new(point, rotation, [1.0; 3]); definition.ragdoll_joints().len()],
            )?,
            27 | 28 => stage.release_ragdoll(one, fade)?,
            29 => stage.warp(
                one,
                model.window("hit")?,
                point,
                rng.bool().then_some(rotation),
            )?,
            30 => stage
                .set_position(one, point)
                .and(stage.set_rotation(one, rotation))?,
            31 => stage
                .teleport(one, point)
                .and(stage.set_scale(one, 0.5 + fraction))?,
            // An attachment that would make a cycle is refused.
            32 => _ = stage.attach_to_socket(other, one, pick(rng, definition.sockets()).0),
            33 => _ = stage.attach(one, (rng.u8(..4) == 0).then_some(other)),
            34 => stage
                .set_hidden([(one, rng.u8(..4) == 0)])
                .and(stage.set_exempt(one, rng.u8(..4) == 0))?,
            _ => stage.cancel_warp(one)?,
        }
        Ok(())
    }

    /// The bits of all that the last step gave, and of the joints as they are found on demand.
    pub fn outcome(&mut self) -> Vec<u64> {
        let mut bits = vec![self.stage.digest()];
        for event in self.stage.events() {
            bits.extend([
                event.instance.index() as u64,
                event.time.to_bits(),
                event.weight.to_bits().into(),
            ]);
        }
        for &(instance, which) in &self.host.cast {
            let (motion, definition) = (
                self.stage.root_motion(instance).unwrap(),
                &DEFINITIONS[which],
            );
            let socket = self
                .stage
                .exact_socket(instance, definition.sockets().last().unwrap().0)
                .unwrap();
            let mut states = vec![JointState::default(); definition.ragdoll_joints().len()];
            self.stage
                .exact_joints(instance, definition.ragdoll_joints(), &mut states)
                .unwrap();
            let joints = states.iter().flat_map(|it| {
                it.transform
                    .rotation
                    .into_iter()
                    .chain(it.transform.translation)
                    .chain(it.velocity)
            });
            let numbers = motion
                .translation
                .into_iter()
                .chain([motion.yaw])
                .chain(socket.rows.into_iter().flatten())
                .chain(joints);
            bits.extend(numbers.map(|number| u64::from(number.to_bits())));
        }
        bits
    }
}

fn pick<T>(rng: &mut Rng, items: impl Iterator<Item = T>) -> T {
    let mut items: Vec<_> = items.collect();
    items.swap_remove(rng.u32(..items.len() as u32) as usize)
}
