//! Plays a definition file for two seconds, and prints its events and where its sockets end up.
//!
//! `cargo run --example definition_file [FILE]`

use animstage::{Definition, EventKind, Stage};
use std::process::ExitCode;

fn play(path: &str) -> animstage::Result<()> {
    let definition = Definition::load(path)?;
    let mut stage = Stage::new();
    let kind = stage.add_kind(&definition, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    for _ in 0..120 {
        stage.update(1.0 / 60.0)?;
        for event in stage.events() {
            let name = match event.kind {
                EventKind::Clip { name, .. } => definition.model().event_name(name),
                EventKind::Entered(state) => definition.state_name(state),
                _ => continue,
            };
            println!("{:.3} s: {}", event.time, name.unwrap_or_default());
        }
    }
    for (socket, name) in definition.sockets() {
        let place = stage.exact_socket(instance, socket)?.translation();
        println!("socket {name}: {place:.3?}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let robot = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/robot.toml");
    match play(&std::env::args().nth(1).unwrap_or(robot.into())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
