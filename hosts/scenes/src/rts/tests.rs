use super::*;
use animstage::jobs::{Inline, Pool};
use animstage::units::UnitSnapshot;
use animstage::{Budget, Tiers};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

fn battle(settings: &Settings, budget: Budget) -> Battle {
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(budget);
    Battle::new(stage, settings).unwrap()
}

#[test]
fn cues_are_the_same_for_every_budget_view_and_pool() {
    let cues = |mut battle: Battle| {
        let mut cues = Vec::new();
        for frame in 0..1200 {
            battle.prepare(1.0 / 24.0).unwrap();
            assert!(!battle.update(1.0 / 24.0).unwrap().grew);
            battle.for_each_event(&mut |entity, name| cues.push((frame, entity, name.to_owned())));
        }
        cues
    };
    let settings = Settings::new(400);
    let expected = cues(battle(&settings, Budget::Unlimited));
    let names: BTreeSet<_> = expected.iter().map(|cue| cue.2.as_str()).collect();
    for name in [
        "muzzle",
        "cannon",
        "flak",
        "footstep_left",
        "body_fall",
        "explosion",
        "built",
        "planted",
        "mature",
        "done",
    ] {
        assert!(names.contains(name), "no {name} among {names:?}");
    }
    let mut starved = battle(&settings, Budget::Cpu(Duration::from_micros(20)));
    starved.stage_mut().set_executor(Arc::new(Pool::new()));
    let mut high = battle(&settings, Budget::Unlimited);
    high.set_camera_height(Some(80.0));
    let mut near = settings.clone();
    (near.tiers, near.share_poses) = (Some(Tiers::off()), true);
    for other in [
        starved,
        high,
        battle(&near, Budget::Cpu(Duration::from_micros(200))),
    ] {
        assert!(cues(other) == expected);
    }
}

#[test]
fn the_share_in_view_is_exact_at_both_ends_and_at_the_middle_tier() {
    for (visible, count) in [(0.0, 0), (1.0, 1000)] {
        let mut settings = Settings::new(1000);
        settings.visible = visible;
        let mut battle = battle(&settings, Budget::Unlimited);
        assert!(
            battle
                .definitions()
                .all(|definition| definition.warnings().is_empty())
        );
        for frame in 0..200 {
            battle.prepare(0.25).unwrap();
            let report = battle.update(0.25).unwrap();
            assert_eq!(
                (report.visible, battle.units().appearances().count()),
                (count, count as usize)
            );
            assert!(frame == 0 || report.tiers[1] >= count / 2);
        }
    }
}

#[test]
fn a_planted_foot_slides_under_a_twentieth_of_the_ground_speed() -> Result<()> {
    let text = [FILES[0].2, "[outputs]\njoint_matrices = true"].concat();
    let soldier =
        UnitDefinition::from_toml(
            "soldier",
            text.as_bytes(),
            |_| Ok(crate::character::model()),
        )?;
    let toe = soldier.definition().model().joint("toe.L")?;
    for speed in [0.6, 1.35, 2.0, 3.0, 5.0] {
        let mut units = Units::new(Stage::with_executor(Arc::new(Inline)), TICK_RATE)?;
        units.stage_mut().set_budget(Budget::Unlimited);
        let kind = units.add_kind(&soldier, 1)?;
        let at = |tick: u32| {
            UnitSnapshot::at(
                vec3(0.6, 0.0, 0.8) * speed * tick as f32 / TICK_RATE,
                0.6_f32.atan2(0.8),
            )
        };
        let unit = units.bind(kind, 3, 0, &at(0))?;
        let mut path = Vec::new();
        for frame in 1..=360_u32 {
            units.sync(frame.div_ceil(6), [(unit, at(frame.div_ceil(6)))])?;
            assert_eq!(units.update(f64::from(frame) / 6.0)?.tiers[0], 1);
            let view = units.appearance(unit)?;
            let joints = view.pose().and_then(|pose| pose.joint_matrices()).unwrap();
            path.push(Vec3::from(
                (view.transform().to_matrix() * joints[toe]).translation(),
            ));
        }
        // The toe joint rests 2 cm above the ground.
        let planted = path[30..]
            .windows(2)
            .filter(|pair| pair.iter().all(|toe| toe.y < 0.0215));
        let slides: Vec<_> = planted
            .map(|pair| (pair[1] - pair[0]).with_y(0.0).length() * 60.0)
            .collect();
        let mean = slides.iter().sum::<f32>() / slides.len() as f32;
        assert!(
            slides.len() > 30 && mean < 0.05 * speed,
            "{mean} m/s at {speed} over {} frames",
            slides.len()
        );
    }
    Ok(())
}
