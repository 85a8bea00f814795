//! A scene that uses most of the definition format, with its events and poses pinned.

use super::file;
use animstage::{Budget, Definition, EventKind, Result, Stage};

/// In metres: the baking tolerance may be spent differently by a later release.
const SLACK: f32 = 0.004;

/// A line for each event, and for each instance twice a second.
fn play() -> Result<Vec<String>> {
    let crane = Definition::load(file("crane.toml"))?;
    let mut stage = Stage::new();
    stage.set_budget(Budget::Unlimited);
    let kind = stage.add_kind(&crane, 2)?;
    let cranes = [
        stage.spawn(kind, [0.0; 3])?,
        stage.spawn(kind, [5.0, 0.0, 0.0])?,
    ];
    let ([first, second], mut travelled, mut lines) = (cranes, [0.0; 2], Vec::new());
    for frame in 1..=180 {
        match frame {
            1 => stage.set(second, crane.parameter("speed")?, 3.0)?,
            20 | 50 => stage.fire(first, crane.parameter("drop")?)?,
            55 | 80 => stage.set(second, crane.parameter("stalled")?, frame == 55)?,
            85 => stage.set(second, crane.parameter("gear")?, 2)?,
            100 => stage.set(second, crane.parameter("side")?, 0.5)?,
            110 => stage.set(first, crane.parameter("reach")?, 0.75)?,
            130 => stage.set_speed(first, -1.5)?,
            _ => {}
        }
        stage.update(1.0 / 60.0)?;
        for event in stage.events() {
            let (verb, name) = match event.kind {
                EventKind::Clip { name, .. } => ("fires", crane.model().event_name(name)),
                EventKind::Entered(state) => ("enters", crane.state_name(state)),
                EventKind::Exited(state) => ("exits", crane.state_name(state)),
                EventKind::Finished(_) => ("finishes", Some("one-shot")),
                _ => continue,
            };
            let (who, name) = (usize::from(event.instance == second), name.unwrap_or("?"));
            lines.push(format!(
                "{frame} crane{who} {verb} {name} weight {:.3}",
                event.weight
            ));
        }
        for (who, instance) in cranes.into_iter().enumerate() {
            travelled[who] += stage.root_motion(instance)?.translation[2];
            if frame % 30 == 0 {
                let pose = stage.pose(instance)?.expect("with no view, all are seen");
                let mut line = format!("{frame} crane{who} travelled {:.3}", travelled[who]);
                let sockets = [
                    pose.socket(crane.socket("hook")?)?,
                    pose.socket(crane.socket("lamp")?)?,
                ];
                for (name, matrix) in [
                    ("boom", pose.palette()[2]),
                    ("hook", sockets[0]),
                    ("lamp", sockets[1]),
                ] {
                    let [x, y, z] = matrix.translation();
                    line += &format!(" {name} {x:.3} {y:.3} {z:.3}");
                }
                lines.push(line);
            }
        }
    }
    Ok(lines)
}

#[test]
fn events_and_poses_are_as_released() -> Result<()> {
    let (lines, pinned) = (play()?, include_str!("regression.txt"));
    println!("{}", lines.join("\n"));
    let agree = |(found, pinned): (&str, &str)| match (found.parse::<f32>(), pinned.parse::<f32>())
    {
        (Ok(found), Ok(pinned)) => (found - pinned).abs() <= SLACK,
        _ => found == pinned,
    };
    for (found, pinned) in lines.iter().zip(pinned.lines()) {
        assert!(
            found.split(' ').zip(pinned.split(' ')).all(agree),
            "{found}\nwas\n{pinned}"
        );
    }
    assert_eq!(lines.len(), pinned.lines().count());
    Ok(())
}
