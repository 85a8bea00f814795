//! The limits on a definition that is built in code.

use crate::support::*;
use crate::{chain, names, play, reaches, spans};
use animstage::*;

/// Checks a limit on what `add` puts into a definition of a long chain that loops one clip.
#[track_caller]
fn holds(limit: usize, add: impl Fn(&mut DefinitionBuilder, Clip, usize) -> Result<()>) {
    let model = baked(chain(130), [timer("run", 1.0, &[("step", 0.5)])]);
    let clip = model.clip("run").unwrap();
    reaches(limit, |count| {
        let mut builder = Definition::builder(&model);
        add(&mut builder, clip, count)?;
        if builder.build()?.states().next().is_none() {
            builder.add_state("run", StateSettings::looping(clip))?;
        }
        play(&builder.build()?)
    });
}

fn point(builder: &mut DefinitionBuilder) -> Result<Parameter<[f32; 3]>> {
    builder.add_parameter("point", [0.0, 1.0, 0.0])
}

#[test]
fn parameters() {
    holds(4096, |builder, _, count| {
        names(count).try_for_each(|name| builder.add_parameter(&name, 1.0).map(drop))
    });
}

#[test]
fn blends() {
    holds(4096, |builder, clip, count| {
        let mirror = || BlendSpace::mirror(clip);
        names(count).try_for_each(|name| builder.add_blend(&name, mirror()).map(drop))
    });
}

#[test]
fn states() {
    holds(4096, |builder, clip, count| {
        let looping = || StateSettings::looping(clip);
        names(count).try_for_each(|name| builder.add_state(&name, looping()).map(drop))
    });
}

#[test]
fn sockets() {
    holds(4096, |builder, _, count| {
        let offset = Transform::IDENTITY;
        names(count).try_for_each(|name| builder.add_socket(&name, 129, offset).map(drop))
    });
}

#[test]
fn constraints() {
    holds(4096, |builder, _, count| {
        let angle = builder.add_parameter("angle", 0.001)?;
        let turn = |at| Constraint::rotate(at % 130, [0.0, 0.0, 1.0], angle);
        (0..count).try_for_each(|at| builder.add_constraint(turn(at)))
    });
}

#[test]
fn transitions_and_their_conditions() {
    let add = |builder: &mut DefinitionBuilder, clip, transitions: usize, conditions: usize| {
        let flag = builder.add_parameter("flag", false)?;
        let from = builder.add_state("from", StateSettings::looping(clip))?;
        let to = builder.add_state("to", StateSettings::looping(clip))?;
        let wait = |transition: Transition, _| transition.when_bool(flag, true);
        let transition = || (0..conditions).fold(Transition::new(from, to), wait);
        (0..transitions).try_for_each(|_| builder.add_transition(transition()))
    };
    holds(16_384, |builder, clip, count| add(builder, clip, count, 64));
    holds(64, |builder, clip, count| add(builder, clip, 1, count));
}

#[test]
fn clips_in_a_blend() {
    holds(256, |builder, clip, count| {
        let x = builder.add_parameter("x", 100.5)?;
        let line = BlendSpace::line(x, (0..count).map(|at| (at as f32, clip)));
        let blend = builder.add_blend("line", line)?;
        let state = builder.add_state("line", StateSettings::looping(blend));
        state.map(drop)
    });
}

#[test]
fn sections_of_an_action() {
    holds(256, |builder, clip, count| {
        let sections = names(count).map(|name| SectionSettings::new(name, clip));
        let action = builder.add_action("long", sections, ActionOptions::new());
        action.map(drop)
    });
}

#[test]
fn the_depth_of_blends() {
    holds(8, |builder, clip, depth| {
        let mut motion = Motion::from(clip);
        for name in names(depth) {
            motion = builder.add_blend(&name, BlendSpace::mirror(motion))?.into();
        }
        let state = builder.add_state("deep", StateSettings::looping(motion));
        state.map(drop)
    });
}

#[test]
fn the_depth_of_state_machines() {
    holds(8, |builder, clip, depth| {
        let mut machine = builder.add_state("outermost", StateSettings::machine())?;
        for name in names(depth - 1) {
            machine = builder.add_state(&name, StateSettings::machine().within(machine))?;
        }
        let state = builder.add_state("deep", StateSettings::looping(clip).within(machine));
        state.map(drop)
    });
}

#[test]
fn feet() {
    holds(8, |builder, _, count| {
        let point = point(builder)?;
        let foot = |at: usize| Foot::new([1, 2, 3].map(|joint| 3 * at + joint), point, point);
        builder.add_foot_ik(FootIk::new(0, (0..count).map(foot)))
    });
}

#[test]
fn joints_of_a_ragdoll_an_aim_and_a_spring() {
    holds(128, |builder, _, count| {
        builder.add_ragdoll(Ragdoll::new(0..count))
    });
    holds(64, |builder, _, count| {
        let (joints, target) = ((0..count).map(|joint| (joint, 1.0)), point(builder)?);
        builder.add_aim(Aim::new(joints, [0.0, 0.0, 1.0], target))
    });
    holds(64, |builder, _, count| {
        builder.add_spring(Spring::new(1..=count))
    });
}

#[test]
fn colliders_of_a_spring() {
    holds(32, |builder, _, count| {
        let collide = |spring: Spring, _| spring.collider(Collider::sphere(0, ORIGIN, 0.02));
        builder.add_spring((0..count).fold(Spring::new(1..65), collide))
    });
}

#[test]
fn inputs_of_an_operation() {
    holds(64, |builder, _, count| {
        let point = point(builder)?;
        let operation = (0..count).fold(Operation::new("host"), |it, _| it.input(point));
        builder.add_operation(operation)?;
        let code = move |pose: &mut PoseEditor| assert_eq!(pose.input_count(), count);
        builder.set_operation("host", code)
    });
}

#[test]
fn layers() {
    holds(32, |builder, clip, count| {
        // The base layer counts too.
        names(count - 1).try_for_each(|name| {
            let layer = builder.add_layer(&name, LayerSettings::default())?;
            builder.add_state(&name, StateSettings::looping(clip).layer(layer))?;
            builder.allow_actions(layer)
        })
    });
}

#[test]
fn rows_in_a_tier_table() {
    spans(7, 8, "seven", |count| {
        let mut builder = Definition::builder(&dot([]));
        let row = |at: usize| Tier::every(at as u32 + 1).within(at as f32 + 1.0);
        let rows = (0..count - 1).map(row).chain([Tier::held()]);
        play(&builder.tiers(Tiers::new(rows)?).build()?)
    });
}

#[test]
#[ignore = "slow, so .ci/endurance runs it"]
fn shared_poses() {
    // Thirty poses a second of 1,024 matrices fill 256 MiB in 182 s.
    spans(180.0, 184.0, "268435456", |seconds| {
        let model = baked(chain(1024), [timer("run", seconds, &[])]);
        play(&Definition::builder(&model).share_poses(0).build()?)
    });
}
