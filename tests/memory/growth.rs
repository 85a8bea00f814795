//! Memory grows in step with what is on the stage, and comes back when that is gone.

use crate::allocator::{MIB, Usage, held, measure};
use crate::dimensions;
use crate::support::*;
use animstage::*;

fn runner() -> Definition {
    Definition::new(&dot([timer("run", 1.0, &[("step", 0.5)])]))
}

/// Adds a kind with a model of its own, and fills it.
fn load(stage: &mut Stage, count: usize) -> (Kind, Vec<Instance>) {
    populate(stage, &runner(), count)
}

fn unload(stage: &mut Stage, (kind, instances): (Kind, Vec<Instance>)) {
    for instance in instances {
        stage.despawn(instance).unwrap();
    }
    stage.remove_kind(kind).unwrap();
}

#[test]
fn adding_kinds_allocates_in_proportion() {
    let definition = runner();
    let usage_of = |kinds: isize| {
        let mut stage = empty_stage();
        measure(|| (0..kinds).for_each(|_| _ = stage.add_kind(&definition, 2).unwrap())).1
    };
    let few = usage_of(200);
    for factor in [10, 20] {
        // Buffers that double can be twice as large as they need to be.
        let many = usage_of(200 * factor);
        assert!(
            many.allocations <= 2 * factor * few.allocations,
            "{many:?} {few:?}"
        );
        assert!(
            (0..=few.requested).contains(&(many.requested / (2 * factor))),
            "{many:?} {few:?}"
        );
        assert!(many.held / (2 * factor) <= few.held, "{many:?} {few:?}");
    }
}

#[test]
fn ten_times_the_kinds_clips_joints_states_or_attachments_take_at_most_ten_times_the_memory() {
    // The tables of shared clips belong to the whole process, so other tests can make one load pay
    // for resizing them. The median of three loads leaves that out.
    let usage_of = |size| {
        let loads = [(); 3].map(|()| measure(|| dimensions::load(size).unwrap()).1);
        let measures: [fn(Usage) -> isize; 3] =
            [|it| it.held, |it| it.allocations, |it| it.requested];
        measures.map(|measure| {
            let mut values = loads.map(measure);
            values.sort_unstable();
            values[1]
        })
    };
    let usual = usage_of(dimensions::USUAL);
    for ((name, triple), (_, tenfold)) in dimensions::scaled(3)
        .into_iter()
        .zip(dimensions::scaled(10))
    {
        let (triple, tenfold) = (usage_of(triple), usage_of(tenfold));
        println!("{name}: {usual:?}, {triple:?}, {tenfold:?}");
        assert!(tenfold[0] > usual[0], "{name}");
        for ((usual, triple), tenfold) in usual.into_iter().zip(triple).zip(tenfold) {
            // Lists that double, and names with more digits, may add a tenth.
            assert!(tenfold <= usual.saturating_mul(11), "{name}");
            // The rest of the scene could hide a square, so the increments are compared too. Their
            // ratio is 4.5 for linear growth, and 12.4 for a square. A thousandth of the scene is noise.
            assert!(
                (tenfold - usual) / 8 <= triple - usual + usual / 1000,
                "{name}"
            );
        }
    }
}

#[test]
fn kinds_that_came_and_went_in_turn_leave_nothing_behind() -> Result<()> {
    for has_reader in [false, true] {
        let start = held();
        let mut stage = empty_stage();
        let mut reader = has_reader.then(|| stage.snapshots());
        load(&mut stage, 1);
        let mut after = |levels: usize| -> Result<_> {
            for _ in 0..levels {
                let level = load(&mut stage, 100);
                stage.update(FRAME)?;
                if let Some(reader) = &mut reader {
                    assert_eq!(reader.latest().poses().count(), 101);
                }
                unload(&mut stage, level);
            }
            Ok((stage.update(FRAME)?, held() - start))
        };
        // Snapshots can hold the last few levels, so a stage with a reader is measured later.
        let (first, first_bytes) = after(if has_reader { 4 } else { 1 })?;
        let (last, last_bytes) = after(2000)?;
        assert!(
            last_bytes <= first_bytes * 3 / 2,
            "{last_bytes} against {first_bytes}"
        );
        assert_eq!(last.evaluated, 1);
        assert!(
            last.visited <= 2 && last.arena_bytes <= 2 * first.arena_bytes,
            "{last:?}"
        );
    }
    Ok(())
}

#[test]
fn shrinking_gives_back_what_kinds_needed_together() -> Result<()> {
    let start = held();
    let mut stage = empty_stage();
    let levels: Vec<_> = (0..2000).map(|_| load(&mut stage, 100)).collect();
    load(&mut stage, 1);
    stage.update(FRAME)?;
    let peak = held() - start;
    levels
        .into_iter()
        .for_each(|level| unload(&mut stage, level));
    stage.shrink_to_fit();
    let left = held() - start;
    assert!(left < peak / 20, "{left} of {peak}");
    let report = stage.update(FRAME)?;
    assert!(report.evaluated == 1 && report.visited <= 2, "{report:?}");
    Ok(())
}

#[test]
fn shrinking_gives_back_the_room_of_scattered_despawns() -> Result<()> {
    let model = baked(skeleton(&[(None, ORIGIN); 20]), [timer("run", 1.0, &[])]);
    let start = held();
    let mut scene = Scene::of(&model, 200_000);
    let mut all: Vec<_> = (0..200_000).map(|_| scene.spawn()).collect();
    scene.step(FRAME);
    let peak = held() - start;
    fastrand::Rng::with_seed(1).shuffle(&mut all);
    all.drain(2000..)
        .try_for_each(|it| scene.stage.despawn(it))?;
    scene.stage.shrink_to_fit();
    // The survivors keep their indices, so what is stored by index cannot be given back.
    let left = held() - start;
    assert!(left < peak / 3, "{left} of {peak}");
    assert_eq!(scene.step(FRAME).evaluated, 2000);
    Ok(())
}

#[test]
fn a_model_is_freed_with_its_last_user() -> Result<()> {
    let mut stage = empty_stage();
    let mut reader = stage.snapshots();
    let start = held();
    // The long names make both the skeleton and the skin stand out in the count of bytes.
    let name = || "x".repeat(8 * MIB as usize);
    let mut source = ModelBuilder::new();
    let joint = source.add_joint(name(), None, Transform::IDENTITY);
    source.add_skin(name(), [(joint, Mat3x4::IDENTITY)]);
    let definition = Definition::new(&baked(source, [timer("run", 1.0, &[])]));
    let [first, second] = [(); 2].map(|()| populate(&mut stage, &definition, 1));
    drop(definition);
    let mut held_after_frames = |stage: &mut Stage| {
        for _ in 0..5 {
            stage.update(FRAME).unwrap();
            reader.latest();
        }
        held() - start
    };
    held_after_frames(&mut stage);
    unload(&mut stage, first);
    assert!(held_after_frames(&mut stage) >= 16 * MIB);
    unload(&mut stage, second);
    // Snapshots were the last users. A frame may leave the freeing to a call that can allocate.
    held_after_frames(&mut stage);
    stage.shrink_to_fit();
    assert!(held() - start < 4 * MIB, "{}", held() - start);
    Ok(())
}

#[test]
fn removing_a_kind_frees_its_model_and_poses_at_once() -> Result<()> {
    let mut stage = empty_stage();
    let start = held();
    let mut source = skeleton(&[(None, ORIGIN)]);
    source.add_skin("x".repeat(8 * MIB as usize), [(0, Mat3x4::IDENTITY); 2000]);
    let definition = Definition::new(&baked(source, [timer("run", 1.0, &[])]));
    let (kind, instances) = populate(&mut stage, &definition, 100);
    drop(definition);
    stage.update(FRAME)?;
    assert!(held() - start > 16 * MIB);
    unload(&mut stage, (kind, instances));
    assert!(held() - start < 4 * MIB, "{}", held() - start);
    Ok(())
}

#[test]
fn removing_a_kind_frees_its_poses_after_they_have_moved() -> Result<()> {
    let mut source = skeleton(&[(None, ORIGIN)]);
    source.add_skin("skin", [(0, Mat3x4::IDENTITY); 2000]);
    let large = Definition::new(&baked(source, [timer("run", 1.0, &[])]));
    for has_reader in [false, true] {
        let mut scene = Scene::new(&runner(), 1);
        scene.spawn_looping("run", ORIGIN);
        let (stage, start) = (&mut scene.stage, held());
        let (kind, instances) = populate(stage, &large, 200);
        let _reader = has_reader.then(|| stage.snapshots());
        stage.shrink_to_fit();
        assert!(held() - start > 16 * MIB);
        unload(stage, (kind, instances));
        assert!(held() - start < 4 * MIB, "{}", held() - start);
    }
    Ok(())
}

#[test]
fn reserving_one_at_a_time_fills_pages_and_keeps_the_instances() -> Result<()> {
    let mut scene = Scene::new(&runner(), 1);
    let first = scene.spawn_looping("run", ORIGIN);
    for count in 2..=200 {
        scene.step(0.001);
        scene.stage.reserve(scene.kind, count)?;
        assert_eq!(scene.spawn_looping("run", ORIGIN).index(), count - 1);
    }
    assert_near(scene.x(first), 0.199, 1e-3);
    Ok(())
}

#[test]
fn reserving_keeps_the_pose_memory_that_frames_grew() -> Result<()> {
    let mut scene = Scene::new(&runner(), 1);
    let crowd: Vec<_> = (0..1000)
        .map(|_| scene.spawn_looping("run", ORIGIN))
        .collect();
    for hidden in [false, true] {
        crowd
            .iter()
            .for_each(|instance| scene.hide(*instance, hidden));
        scene.run(2, FRAME);
    }
    scene.stage.reserve(scene.kind, 1)?;
    crowd
        .iter()
        .for_each(|instance| scene.hide(*instance, false));
    let (report, usage) = measure(|| scene.step(FRAME));
    assert_eq!((report.evaluated, usage.allocations), (1000, 0));
    Ok(())
}

#[test]
fn a_dropped_reader_keeps_nothing() {
    let remains = |with_reader: bool| {
        let (before, mut stage) = (held(), empty_stage());
        let level = load(&mut stage, 5000);
        let mut reader = with_reader.then(|| stage.snapshots());
        stage.update(FRAME).unwrap();
        assert!(reader.iter_mut().all(|reader| reader.latest().frame() == 1));
        drop(reader);
        unload(&mut stage, level);
        stage.shrink_to_fit();
        held() - before
    };
    assert!(remains(true) - remains(false) < 4096);
}

#[test]
fn units_bind_without_allocating_beside_instances_that_are_not_units() -> Result<()> {
    let sentry = units::UnitDefinition::load("examples/sentry.toml")?;
    let mut units = units::Units::new(empty_stage(), 10.0)?;
    let (first, second) = (units.add_kind(&sentry, 1)?, units.add_kind(&sentry, 1)?);
    units.stage_mut().add_kind(&runner(), 5000)?;
    let snapshot = units::UnitSnapshot::at(ORIGIN, 0.0);
    let (unit, usage) = measure(|| units.bind(second, 7, 0, &snapshot));
    assert_eq!(usage.allocations, 0);
    for _ in 0..100 {
        units.stage_mut().spawn(second, ORIGIN)?;
    }
    units.remove_kind(first)?;
    units.unbind(unit?)
}
