//! A seeded stand-in for a game's simulation. It reads nothing back from the animation.

use animstage::units::{UnitEvent, UnitSnapshot};
use fastrand::Rng;
use glam::{Vec3, vec3};
use std::f32::consts::{PI, TAU};

pub(super) const TICK_RATE: f32 = 10.0;

/// About the farthest that anything strays from its home.
pub(super) const RANGE: f32 = 40.0;

/// In ticks: the mean length of a life, and the time from a death to the replacement.
const LIFE: u32 = 4000;
const RESPAWN: u32 = 360;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Soldier,
    Tank,
    Skimmer,
    Tower,
    Plane,
    Tree,
}

impl Role {
    /// Half are soldiers, and the first eight have all five kinds among them.
    pub(super) fn of(index: usize) -> Self {
        use Role::*;
        const OTHERS: [Role; 10] = [
            Tank, Tower, Plane, Tree, Skimmer, Tank, Tower, Tree, Skimmer, Tank,
        ];
        if index.is_multiple_of(2) {
            Soldier
        } else {
            OTHERS[index / 2 % 10]
        }
    }

    /// Two cruising speeds, an acceleration and a turn rate.
    fn handling(self) -> ([f32; 2], f32, f32) {
        match self {
            Self::Soldier => ([1.35, 3.8], 10.0, 2.0),
            Self::Tank => ([2.5, 5.0], 2.5, 0.7),
            Self::Skimmer => ([5.0, 8.0], 5.0, 1.4),
            Self::Plane => ([10.0, 13.0], 3.0, 0.9),
            Self::Tower | Self::Tree => ([0.0; 2], 0.0, 0.0),
        }
    }

    /// The ticks between two shots of each weapon, as the definition files have them.
    fn reloads(self, module: usize) -> &'static [u32] {
        match self {
            Self::Soldier => &[8],
            Self::Tank => &[25, 5],
            Self::Skimmer => &[10],
            Self::Tower => [&[5], &[30], &[10]][module],
            Self::Plane => &[6],
            Self::Tree => &[],
        }
    }
}

/// One thing on the field. It patrols about its home, halts, fires in bursts, and dies.
#[derive(Clone, Debug)]
pub(super) struct Actor {
    pub(super) role: Role,
    pub(super) module: usize,
    pub(super) state: UnitSnapshot,
    home: Vec3,
    random: Rng,
    goal: Vec3,
    speed: f32,
    wanted_speed: f32,
    next_order: u32,
    is_working: bool,
    next_shots: [u32; 2],
    died: Option<u32>,
}

impl Actor {
    /// One that is there from the start may be built or grown already.
    pub(super) fn new(role: Role, home: Vec3, seed: u64, tick: u32) -> Self {
        let mut random = Rng::with_seed(seed);
        let home = home.with_y(if role == Role::Plane { 14.0 } else { 0.0 });
        let mut state = UnitSnapshot::at(home, random.f32() * TAU);
        let head_start = if tick == 0 { random.f32() * 4.0 } else { 0.0 };
        match role {
            Role::Tower => state.build_progress = head_start.min(1.0),
            Role::Tree => state.growth_stage = head_start as u8,
            _ => {}
        }
        Self {
            role,
            module: if role == Role::Tower {
                random.usize(..3)
            } else {
                0
            },
            state,
            home,
            goal: home,
            speed: 0.0,
            wanted_speed: 0.0,
            next_order: tick + random.u32(..15),
            is_working: false,
            next_shots: [0; 2],
            died: None,
            random,
        }
    }

    /// The one that takes this one's place, once its remains are gone.
    pub(super) fn successor(&mut self, tick: u32) -> Option<Self> {
        self.died.filter(|died| tick >= died + RESPAWN)?;
        Some(Self::new(self.role, self.home, self.random.u64(..), tick))
    }

    /// Runs one tick, which tells of at most four events.
    pub(super) fn step(&mut self, tick: u32, mut tell: impl FnMut(UnitEvent)) {
        if self.died.is_some() {
            let height = &mut self.state.position[1];
            *height = (*height - 10.0 / TICK_RATE).max(0.0);
            self.state.velocity = [0.0; 3];
            return;
        }
        if tick >= self.next_order {
            self.take_order(tick, &mut tell);
        }
        self.travel();
        let state = &mut self.state;
        state.build_progress = (state.build_progress + 0.05 / TICK_RATE).min(1.0);
        if self.role == Role::Tree && state.growth_stage < 3 && self.random.u32(..100) == 0 {
            state.growth_stage += 1;
        }
        if self.is_working && state.build_progress == 1.0 {
            let guns = self
                .role
                .reloads(self.module)
                .iter()
                .zip(&mut self.next_shots);
            for (weapon, (reload, next)) in guns.enumerate().filter(|(_, (_, next))| tick >= **next)
            {
                *next = tick + reload;
                tell(UnitEvent::Fired(weapon));
            }
        }
        match self.random.u32(..LIFE) {
            0 => {
                self.died = Some(tick);
                tell(UnitEvent::Died);
            }
            1..10 => tell(UnitEvent::Damaged(0.1 + 0.3 * self.random.f32())),
            _ => {}
        }
    }

    fn take_order(&mut self, tick: u32, tell: &mut impl FnMut(UnitEvent)) {
        let random = &mut self.random;
        self.next_order = tick + random.u32(30..80);
        let halts = self.role != Role::Plane && random.u8(..4) == 0;
        self.wanted_speed = if halts {
            0.0
        } else {
            self.role.handling().0[usize::from(random.u8(..3) == 0)]
        };
        let mut spread = |reach: f32| (random.f32() * 2.0 - 1.0) * reach;
        self.goal = self.home
            + vec3(
                spread(8.0),
                if self.role == Role::Plane {
                    spread(4.0)
                } else {
                    0.0
                },
                spread(8.0),
            );
        let aim = vec3(spread(1.0), 0.1 + spread(0.15), spread(1.0));
        let was_working = std::mem::replace(&mut self.is_working, random.bool());
        self.state.aim = if self.is_working {
            aim.into()
        } else {
            [0.0; 3]
        };
        self.next_shots = self.next_shots.map(|next| next.max(tick + 5));
        if self.role == Role::Tree && was_working != self.is_working {
            tell(if was_working {
                UnitEvent::Stopped
            } else {
                UnitEvent::Started(None)
            });
        }
    }

    fn travel(&mut self) {
        let (_, acceleration, turn_rate) = self.role.handling();
        let limited = |change: f32, rate: f32| change.clamp(-rate / TICK_RATE, rate / TICK_RATE);
        let position = Vec3::from(self.state.position);
        self.speed += limited(self.wanted_speed - self.speed, acceleration);
        let way = self.goal - position;
        // It walks on through its goal, and comes round again.
        if self.speed > 0.0 && way.length() > 3.0 {
            let turn = (way.x.atan2(way.z) - self.state.heading + PI).rem_euclid(TAU) - PI;
            self.state.heading = (self.state.heading + limited(turn, turn_rate)).rem_euclid(TAU);
        }
        let (sin, cos) = self.state.heading.sin_cos();
        let velocity = vec3(sin * self.speed, way.y.clamp(-2.0, 2.0), cos * self.speed);
        (self.state.position, self.state.velocity) =
            ((position + velocity / TICK_RATE).into(), velocity.into());
    }
}
