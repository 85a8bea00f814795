use super::*;
use animstage::jobs::Inline;
use animstage::{Budget, ErrorKind};
use std::collections::HashSet;
use std::sync::Arc;

fn town(instances: usize, kinds: usize, visible: f32) -> Result<Town> {
    let mut stage = Stage::with_executor(Arc::new(Inline));
    stage.set_budget(Budget::Unlimited);
    let mut settings = Settings::new(instances);
    settings.kinds = kinds;
    settings.visible = visible;
    Town::new(stage, &settings)
}

fn members(town: &Town) -> impl Iterator<Item = Member> {
    (0..town.member_count()).filter_map(|place| town.member(place))
}

#[test]
fn kinds_have_their_own_models_on_eight_skeletons() -> Result<()> {
    let town = town(60, 30, 1.0)?;
    let mut skeletons = HashSet::new();
    let mut meshes = HashSet::new();
    let mut skin_counts = HashSet::new();
    for (kind, _) in town.kinds() {
        let model = town.stage.definition(kind)?.model();
        skeletons.insert(format!("{:?}", model.joints()));
        meshes.insert(format!("{:?}", model.meshes()[0].colors.last()));
        skin_counts.insert(model.skins().len());
    }
    assert_eq!(skeletons.len(), 8);
    assert_eq!(meshes.len(), 32, "only a sword and a flag share a colour");
    assert_eq!(skin_counts, HashSet::from([1, 2]));
    Ok(())
}

#[test]
fn districts_are_replaced_and_the_population_stays() -> Result<()> {
    let mut town = town(48, 16, 1.0)?;
    let first: Vec<Kind> = town.kinds().map(|(kind, _)| kind).collect();
    let count = town.member_count();
    let mut footsteps = 0;
    for _ in 0..600 {
        assert_eq!(town.frame()?.registered as usize, count);
        town.for_each_event(&mut |_, name| footsteps += usize::from(name == "footstep_left"));
    }
    let refusals = (first.iter()).filter_map(|kind| town.stage.definition(*kind).err());
    let refusals: Vec<_> = refusals.map(|error| error.kind()).collect();
    assert_eq!(refusals, [ErrorKind::BadHandle; 12], "six districts of two");
    assert_eq!(town.kinds().len(), first.len());
    assert!(footsteps > 200, "{footsteps}");
    let kinds: Vec<Kind> = town.kinds().map(|(kind, _)| kind).collect();
    for member in members(&town) {
        assert_eq!(town.stage.kind(member.instance)?, kinds[member.kind]);
    }
    Ok(())
}

#[test]
fn items_ride_on_a_socket_of_their_carriers() -> Result<()> {
    let mut town = town(40, 10, 1.0)?;
    assert!(town.member_count() > 50);
    for _ in 0..200 {
        town.frame()?;
        for member in members(&town) {
            let pose = |instance| town.stage.pose(instance).map(|pose| pose.expect("in view"));
            let attachment = pose(member.instance)?.attachment();
            assert_eq!(attachment.is_some(), member.carrier.is_some());
            let Some((carrier, attachment)) = member.carrier.zip(attachment) else {
                continue;
            };
            let definition = town.stage.definition(town.stage.kind(carrier)?)?;
            let mut nearest = f32::INFINITY;
            for (socket, _) in definition.sockets() {
                let place = glam::Vec3::from(pose(carrier)?.socket(socket)?.translation());
                nearest = nearest.min(place.distance(attachment.translation().into()));
            }
            assert!(nearest < 1e-4, "{nearest} m from any socket");
        }
    }
    Ok(())
}

#[test]
fn about_the_asked_fraction_is_in_view() -> Result<()> {
    for (visible, tolerance) in [(0.0, 0.0), (0.25, 0.1), (0.5, 0.1), (1.0, 0.0)] {
        let mut town = town(300, 8, visible)?;
        let mut seen = 0;
        for _ in 0..40 {
            town.stream()?;
            town.prepare(1.0)?;
            town.update(1.0)?;
            seen += town.stage.poses().count();
        }
        let fraction = seen as f32 / (40 * town.member_count()) as f32;
        assert!((fraction - visible).abs() <= tolerance, "{fraction}");
    }
    Ok(())
}

#[test]
fn odd_sizes_run() -> Result<()> {
    for (instances, kinds, expected) in [(0, 100, 0), (1, 100, 1), (5, 0, 1), (3, 9, 3)] {
        let mut town = town(instances, kinds, 1.0)?;
        for _ in 0..300 {
            town.frame()?;
        }
        let characters = members(&town).filter(|member| member.carrier.is_none());
        assert_eq!(characters.count(), instances);
        assert_eq!(town.kinds().len(), Item::ALL.len() + expected);
    }
    assert!(town(usize::MAX, 100, 1.0).is_err());
    Ok(())
}
