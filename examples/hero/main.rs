//! Plays `hero.toml` over hills: the hero walks, fights, leaps to a mark, is knocked down and gets up.
//!
//! `cargo run --example hero`

mod physics;

use animstage::{ActionOptions, Definition, EventKind, Instance, JointState, Result, Stage};
use glam::{Quat, Vec3};
use physics::{Bodies, ground};

const STEP: f32 = 1.0 / 60.0;
const WALKING_SPEED: f32 = 1.35;

struct Game {
    stage: Stage,
    definition: Definition,
    hero: Instance,
    position: Vec3,
    rotation: Quat,
    speed: f32,
    ragdoll: Option<Bodies>,
    hits: usize,
}

impl Game {
    fn new() -> Result<Self> {
        let definition =
            Definition::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hero.toml"))?;
        let mut stage = Stage::new();
        let (kind, (position, _)) = (stage.add_kind(&definition, 1)?, ground(Vec3::ZERO));
        let hero = stage.spawn(kind, position)?;
        // A player's character is posed on every frame, whatever the budget.
        stage.set_exempt(hero, true)?;
        Ok(Self {
            stage,
            definition,
            hero,
            position,
            rotation: Quat::IDENTITY,
            speed: 0.0,
            ragdoll: None,
            hits: 0,
        })
    }

    fn play(&mut self, seconds: f32, speed: f32) -> Result<()> {
        self.speed = speed;
        self.stage
            .set(self.hero, self.definition.parameter("speed")?, speed)?;
        (0..(seconds / STEP) as usize).try_for_each(|_| self.frame())
    }

    fn frame(&mut self) -> Result<()> {
        self.stage.begin_update(STEP.into())?;
        // The game moves the hero and casts its rays between the phases, with this frame's pose.
        let motion = self.stage.root_motion(self.hero)?;
        let travel = Vec3::from(motion.translation) + Vec3::Z * self.speed * STEP;
        (self.position, _) = ground(self.position + self.rotation * travel);
        self.rotation *= Quat::from_rotation_y(motion.yaw);
        self.stage.set_position(self.hero, self.position)?;
        self.stage.set_rotation(self.hero, self.rotation)?;
        for side in ["left", "right"] {
            let (point, normal) = ground(self.socket(&format!("foot_{side}"))?);
            for (name, value) in [("ground", point), ("normal", normal)] {
                let parameter = self.definition.parameter(&format!("{name}_{side}"))?;
                self.stage.set(self.hero, parameter, value.to_array())?;
            }
        }
        if let Some(bodies) = &mut self.ragdoll {
            bodies.step(STEP);
            self.stage.set_ragdoll(self.hero, &bodies.transforms())?;
        }
        self.stage.finish_update()?;
        self.hear_events()
    }

    fn hear_events(&mut self) -> Result<()> {
        let model = self.definition.model();
        while let Some(event) = self.stage.next_event() {
            match event.kind {
                EventKind::WindowBegan(window, _) if window == model.window("hit")? => {
                    self.hits += 1;
                    println!("{:5.2} s  hit {}", event.time, self.hits);
                }
                // This player presses the button in time for every blow.
                EventKind::WindowBegan(window, _) if window == model.window("follow_up")? => {
                    let (combo, layer) = (
                        self.definition.action("combo")?,
                        self.definition.layer("upper_body")?,
                    );
                    let current = self
                        .stage
                        .action_playback(self.hero, Some(layer))?
                        .and_then(|it| it.section);
                    let sections = self.definition.sections(combo).map(|(section, _)| section);
                    let next = sections
                        .skip_while(|section| Some(*section) != current)
                        .nth(1);
                    self.stage.set_next_section(self.hero, combo, next)?;
                }
                EventKind::ActionFinished(action) => {
                    let name = self.definition.action_name(action).unwrap_or_default();
                    println!("{:5.2} s  {name} finished", event.time);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn act(&mut self, name: &str, options: ActionOptions) -> Result<()> {
        self.stage
            .play_action(self.hero, self.definition.action(name)?, options)
            .map(drop)
    }

    /// Where a socket is in the world.
    fn socket(&self, name: &str) -> Result<Vec3> {
        let pose = self
            .stage
            .pose(self.hero)?
            .expect("an exempt instance has a pose");
        let socket = pose.socket(self.definition.socket(name)?)?;
        Ok(self.position + self.rotation * Vec3::from(socket.translation()))
    }

    /// How far a socket is above the ground.
    fn height(&self, name: &str) -> Result<f32> {
        let point = self.socket(name)?;
        Ok(point.y - ground(point).0.y)
    }

    /// Starts the bodies where the joints are and as they move, and shoves the upper ones backwards.
    fn knock_down(&mut self) -> Result<()> {
        let joints = self.definition.ragdoll_joints();
        let mut states = vec![JointState::default(); joints.len()];
        self.stage.exact_joints(self.hero, joints, &mut states)?;
        for state in &mut states {
            let (place, rotation) = (
                Vec3::from(state.transform.translation),
                Quat::from_array(state.transform.rotation),
            );
            let velocity = Vec3::from(state.velocity) + Vec3::Z * (self.speed - 2.5 * place.y);
            state.transform.translation = (self.position + self.rotation * place).into();
            state.transform.rotation = (self.rotation * rotation).into();
            state.velocity = (self.rotation * velocity).into();
        }
        self.ragdoll = Some(Bodies::new(&states));
        Ok(())
    }

    /// Moves the hero to where its body lies, and fades from there into a clip that starts on the ground.
    fn get_up(&mut self) -> Result<()> {
        self.ragdoll = None;
        self.position = self
            .socket("foot_left")?
            .midpoint(self.socket("foot_right")?);
        self.act("get_up", ActionOptions::new())?;
        self.stage.release_ragdoll(self.hero, 0.4)
    }
}

fn main() -> Result<()> {
    let mut game = Game::new()?;
    game.play(3.0, WALKING_SPEED)?;
    let upper_body = game.definition.layer("upper_body")?;
    game.act("combo", ActionOptions::new().layer(upper_body))?;
    game.play(0.7, WALKING_SPEED)?;
    print!("\n{}\n", game.stage.describe(game.hero)?);
    game.play(1.5, WALKING_SPEED)?;
    assert_eq!(game.hits, 3);

    let (mark, _) = ground(game.position + Vec3::new(0.5, 0.0, 3.0));
    game.act("leap", ActionOptions::new())?;
    game.stage.warp(
        game.hero,
        game.definition.model().window("flight")?,
        mark,
        None,
    )?;
    game.play(2.0, 0.0)?;
    let [miss, left, right] = [
        game.position.distance(mark),
        game.height("foot_left")?,
        game.height("foot_right")?,
    ];
    println!(
        "landed {miss:.3} m from the mark, with toes {left:.3} and {right:.3} m above the slope"
    );
    assert!(miss < 0.05 && (left - right).abs() < 0.01);

    game.knock_down()?;
    game.play(2.0, 0.0)?;
    let lying = game.height("head")?;
    game.get_up()?;
    game.play(3.0, 0.0)?;
    let standing = game.height("head")?;
    println!("its head lay {lying:.2} m above the ground, and is now at {standing:.2} m");
    assert!(lying < 0.4 && standing > 1.3);
    Ok(())
}

#[test]
fn the_hero_plays_to_the_end() -> Result<()> {
    main()
}
