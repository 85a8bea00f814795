//! Actions through commands, and their windows and ends through observers.

use crate::game::Game;
use bevy::ecs::error::FallbackErrorHandler;
use bevy::prelude::*;
use bevy_animstage::animstage::{ActionOptions, EventKind};
use bevy_animstage::{
    ActionEnded, AnimstageCommands, AnimstageEvent, Jointless, WindowBegan, WindowEnded,
};
use std::cell::RefCell;

#[derive(Resource, Default)]
struct Heard(Vec<String>);

/// A hero in a game that notes its windows and the ends of its actions.
fn listen(test: &str) -> (Game, Entity) {
    let mut game = Game::with_hero(test);
    let hero = game.hero(Jointless);
    game.init_resource::<Heard>()
        .add_observer(move |began: On<WindowBegan>, mut heard: ResMut<Heard>| {
            assert_eq!(began.entity, hero);
            heard.0.push(format!("open {}", began.name));
        })
        .add_observer(move |ended: On<WindowEnded>, mut heard: ResMut<Heard>| {
            assert_eq!(ended.entity, hero);
            heard.0.push(format!("close {}", ended.name));
        })
        .add_observer(move |ended: On<ActionEnded>, mut heard: ResMut<Heard>| {
            assert_eq!(ended.entity, hero);
            let verb = if ended.interrupted {
                "interrupt"
            } else {
                "finish"
            };
            heard.0.push(format!("{verb} {}", ended.name));
        });
    (game, hero)
}

fn heard_within(game: &mut Game, tenths_of_a_second: usize) -> Vec<String> {
    game.steps(tenths_of_a_second, 100);
    std::mem::take(&mut game.world_mut().resource_mut::<Heard>().0)
}

fn play(game: &mut Game, hero: Entity, name: &str) {
    game.command(hero, |hero| {
        _ = hero.play_action(name, ActionOptions::new())
    });
}

#[test]
fn an_action_tells_of_its_windows_and_its_end() {
    let (mut game, hero) = listen("action_events");
    play(&mut game, hero, "uppercut");
    assert_eq!(
        heard_within(&mut game, 20),
        ["open hit", "close hit", "finish uppercut"]
    );

    play(&mut game, hero, "leap");
    assert_eq!(heard_within(&mut game, 4), ["open flight"]);
    game.command(hero, |hero| _ = hero.stop_action("leap"));
    assert_eq!(
        heard_within(&mut game, 20),
        ["close flight", "interrupt leap"]
    );

    play(&mut game, hero, "leap");
    assert_eq!(heard_within(&mut game, 4), ["open flight"]);
    game.world_mut().despawn(hero);
    assert_eq!(
        heard_within(&mut game, 2),
        ["close flight", "interrupt leap"]
    );
}

#[test]
fn an_observer_can_choose_the_next_section() {
    #[derive(Resource, Default)]
    struct Sections(usize);

    let (mut game, hero) = listen("next_section");
    game.init_resource::<Sections>();
    let follow_up = |began: On<WindowBegan>, sections: Res<Sections>, mut commands: Commands| {
        if began.name == "follow_up" {
            let next = ["second", "third"][sections.0 - 1];
            commands
                .entity(began.entity)
                .set_next_section("combo", next);
        }
    };
    let count = |heard: On<AnimstageEvent>, mut sections: ResMut<Sections>| {
        sections.0 += usize::from(matches!(
            heard.event().event.kind,
            EventKind::SectionEntered(..)
        ));
    };
    game.world_mut()
        .entity_mut(hero)
        .observe(follow_up)
        .observe(count);
    play(&mut game, hero, "combo");
    let heard = heard_within(&mut game, 40);
    assert_eq!(heard.iter().filter(|it| *it == "open hit").count(), 3);
    assert_eq!(heard.last().unwrap(), "finish combo");
}

#[test]
fn a_command_that_fails_names_its_cause() {
    thread_local!(static CAUSES: RefCell<Vec<String>> = RefCell::default());

    let (mut game, hero) = listen("failed_command");
    game.insert_resource(FallbackErrorHandler(|error, _| {
        CAUSES.with_borrow_mut(|causes| causes.push(error.to_string()));
    }));
    let stranger = game.world_mut().spawn_empty().id();
    play(&mut game, hero, "leep");
    play(&mut game, stranger, "leap");
    game.command(hero, |hero| _ = hero.warp("flight", Vec3::NAN, None));
    let causes = CAUSES.take();
    assert_eq!(causes.len(), 3);
    for (cause, words) in causes.iter().zip(["\"leep\"", "not `OnStage`", "position"]) {
        assert!(cause.contains(words), "{cause}");
    }
    assert!(heard_within(&mut game, 20).is_empty());
}
