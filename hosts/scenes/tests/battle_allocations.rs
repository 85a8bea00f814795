//! A battle allocates nothing, on any thread, through deaths, replacements and every tier.

use animstage::Stage;
use animstage_profiling::{CountingAllocator, allocations};
use animstage_scenes::rts::Battle;
use animstage_scenes::{Scene, Settings};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_battle_allocates_nothing() -> animstage::Result<()> {
    let mut battle = Battle::new(Stage::new(), &Settings::new(600))?;
    for _ in 0..120 {
        battle.frame()?;
    }
    let (before, mut last_entity) = (allocations(), 0);
    assert!(before > 0);
    for frame in 0..1200 {
        battle.set_camera_height([None, Some(20.0), Some(80.0)][frame / 100 % 3]);
        battle.prepare(1.0 / 24.0)?;
        battle.update(1.0 / 24.0)?;
        battle.for_each_event(&mut |entity, _| last_entity = last_entity.max(entity));
        for view in battle.units().appearances() {
            std::hint::black_box((
                view.transform(),
                view.shader_values(),
                view.meshes().count(),
            ));
        }
    }
    assert_eq!(allocations() - before, 0);
    assert!(last_entity >= 600, "no unit was replaced");
    Ok(())
}
