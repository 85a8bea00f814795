//! The scene of `example/engine.cpp` through the Rust API, on one thread. It writes the same trace.
//!
//! `reference DEFINITION TRACE`

use animstage::jobs::Inline;
use animstage::{Budget, Definition, EventKind, Instance, Play, Stage, Trigger, View};
use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;

const ROBOTS: usize = 96;
const FRAMES: usize = 120;

fn position(robot: usize, frame: usize) -> [f32; 3] {
    let (column, row) = ((robot % 8) as f32, (robot / 8) as f32);
    [column * 4.0 - 14.0, 0.0, frame as f32 / 32.0 - row * 8.0]
}

fn trace(stage: &Stage, frame: usize, to: &mut impl Write) -> std::io::Result<()> {
    for event in stage.events() {
        let (kind, handle) = match event.kind {
            EventKind::Clip { clip, name } => (0, clip.to_bits() ^ name.to_bits()),
            EventKind::Entered(state) => (1, state.to_bits()),
            EventKind::Exited(state) => (2, state.to_bits()),
            EventKind::Finished(layer) => (3, layer.to_bits()),
            other => panic!("the trace has no line for {other:?}"),
        };
        let (index, time, weight) = (event.instance.index(), event.time, event.weight);
        writeln!(
            to,
            "{frame} event {index} {kind} {handle:x} {time:.9} {weight:.9}"
        )?;
    }
    for (instance, pose) in stage.poses() {
        write!(to, "{frame} pose {}", instance.index())?;
        for number in pose.palette().iter().flat_map(|matrix| matrix.to_columns()) {
            write!(to, " {:x}", number.to_bits())?;
        }
        writeln!(to)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, definition, path] = &arguments[..] else {
        return Err("usage: reference DEFINITION TRACE".into());
    };
    let definition = Definition::load(definition)?;
    let speed = definition.parameter::<f32>("speed")?;
    let greet = definition.parameter::<Trigger>("greet")?;
    let run = definition.model().clip("run")?;
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(Budget::Unlimited);
    let kind = stage.add_kind(&definition, ROBOTS)?;
    let spawned = (0..ROBOTS).map(|robot| stage.spawn(kind, position(robot, 0)));
    let mut robots: Vec<Instance> = spawned.collect::<Result<_, _>>()?;

    let mut file = BufWriter::new(File::create(path)?);
    for frame in 0..FRAMES {
        let chosen = frame * 7 % ROBOTS;
        match frame % 3 {
            0 => stage.fire(robots[chosen], greet)?,
            1 => stage.play(
                robots[chosen],
                Play::once(run).speed(1.5).age(0.125).fade(0.25),
            )?,
            _ => {
                stage.despawn(robots[chosen])?;
                robots[chosen] = stage.spawn(kind, position(chosen, frame))?;
            }
        }
        let numbered = || robots.iter().copied().zip(0..);
        stage.set_positions(numbered().map(|(robot, at)| (robot, position(at, frame))))?;
        let speeds = numbered().map(|(robot, at)| (robot, ((at + frame / 40) % 5) as f32));
        stage.set_all(speed, speeds)?;
        let eye = [frame as f32 / 8.0, 2.0, 6.0];
        let view = View::perspective(eye, [0.0, 0.0, -1.0], [0.0, 1.0, 0.0], 1.0, 1.5);
        stage.set_views(&[view])?;
        stage.update(1.0 / 60.0)?;
        trace(&stage, frame, &mut file)?;
    }
    Ok(file.flush()?)
}
