//! The tutorial's game. Run it in a folder that has `knight.toml` and `Knight.glb`.

use animstage::*;
use std::time::Duration;

const STEP: f32 = 1.0 / 60.0;
const CROWD: usize = 2000;

struct Game {
    stage: Stage,
    hero: Instance,
    position: [f32; 3],
    speed: Parameter<f32>,
    chop: Action,
    hit: WindowName,
    sword: Socket,
    footsteps: usize,
    hits: usize,
}

fn load() -> Result<Game> {
    let knight = Definition::load("knight.toml")?;
    let (speed, moving) = (knight.parameter("speed")?, knight.state("move")?);

    let mut stage = Stage::new();
    stage.set_budget(Budget::Cpu(Duration::from_millis(1)));
    let kind = stage.add_kind(&knight, CROWD + 1)?;

    // An exempt instance is posed on every frame, whatever the budget.
    let hero = stage.spawn(kind, [0.0; 3])?;
    stage.set_exempt(hero, true)?;

    for number in 0..CROWD {
        let (column, row) = ((number % 40) as f32, (number / 40) as f32);
        let walker = stage.spawn(kind, [2.0 * column - 39.0, 0.0, 2.0 * row])?;
        stage.set(walker, speed, 1.0)?;
        // Each walker starts at another age, so that the crowd is out of step.
        stage.play(walker, Play::state(moving).age(0.37 * number as f32))?;
    }

    Ok(Game {
        stage,
        hero,
        position: [0.0; 3],
        speed,
        chop: knight.action("chop")?,
        hit: knight.model().window("hit")?,
        sword: knight.socket("sword")?,
        footsteps: 0,
        hits: 0,
    })
}

fn update(game: &mut Game, speed: f32, attack: bool) -> Result<FrameReport> {
    let (stage, hero) = (&mut game.stage, game.hero);
    game.position[2] += speed * STEP;
    stage.set_position(hero, game.position)?;
    stage.set(hero, game.speed, speed)?;
    if attack {
        stage.play_action(hero, game.chop, ActionOptions::new())?;
    }

    let eye = [0.0, 3.0, game.position[2] - 6.0];
    let (forward, up) = ([0.0, -0.2, 1.0], [0.0, 1.0, 0.0]);
    stage.set_views(&[View::perspective(eye, forward, up, 1.0, 16.0 / 9.0)])?;
    stage.update(STEP.into())
}

fn handle_events(game: &mut Game) -> Result<()> {
    while let Some(event) = game.stage.next_event() {
        match event.kind {
            EventKind::Clip { .. } => game.footsteps += 1,
            EventKind::WindowBegan(window, _) if window == game.hit => {
                let sword = game.stage.exact_socket(event.instance, game.sword)?;
                let (time, place) = (event.time, sword.translation());
                println!("A blow at {time:.2} s, with the hand at {place:.2?}");
                game.hits += 1;
            }
            _ => {}
        }
    }
    Ok(())
}

fn upload(stage: &Stage, gpu_buffer: &mut Vec<u8>) -> usize {
    let palettes = stage.palettes();
    let ranges = if palettes.byte_len() > gpu_buffer.len() {
        *gpu_buffer = vec![0; palettes.byte_len()];
        palettes.all()
    } else {
        palettes.changes().collect()
    };
    for range in &ranges {
        let bytes = range.bytes.expect("`update` keeps every pose in the stage");
        gpu_buffer[range.offset..][..range.len].copy_from_slice(bytes);
    }
    ranges.iter().map(|range| range.len).sum()
}

/// A renderer draws each of these instances with the palette at that byte of its buffer.
fn draw_list(stage: &Stage) -> Vec<(Instance, usize)> {
    let poses = stage.poses();
    poses.map(|(it, pose)| (it, pose.offset())).collect()
}

/// Plays for six seconds, and returns the number of blows and the number of footsteps.
pub fn play() -> Result<(usize, usize)> {
    let (mut game, mut gpu_buffer) = (load()?, Vec::new());
    for frame in 1..=360 {
        let speed = (frame as f32 * STEP).min(3.0);
        let report = update(&mut game, speed, frame % 120 == 30)?;
        handle_events(&mut game)?;
        let kilobytes = upload(&game.stage, &mut gpu_buffer) / 1000;
        let drawn = draw_list(&game.stage).len();
        if frame % 60 == 0 {
            let (posed, time) = (report.evaluated, report.cpu);
            println!("{drawn} drawn, {posed} posed in {time:.2?}, {kilobytes} KB uploaded");
        }
    }
    Ok((game.hits, game.footsteps))
}

fn main() -> Result<()> {
    let (hits, footsteps) = play()?;
    println!("{hits} blows and {footsteps} footsteps");
    Ok(())
}
