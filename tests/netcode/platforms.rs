//! The bits of a long scripted run, which every instruction set, processor and build must give.
//!
//! `.ci/platforms` runs this on the other platforms. If the logic changes on purpose, take the new numbers from any one platform.

use crate::game::*;
use crate::units;
use animstage::{Bake, InstructionSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

#[test]
fn a_long_run_has_the_same_digests_events_root_motion_and_exact_joints_everywhere() {
    for set in InstructionSet::available() {
        let (mut game, mut digests, mut outcomes) =
            (Game::new(2026, 4), Xxh3Default::new(), Xxh3Default::new());
        game.stage.set_instruction_set(set).unwrap();
        game.stage.set_exact_mode(true);
        for frame in 0..10_000 {
            game.frame(frame % 10 == 0);
            digests.update(&game.stage.digest().to_le_bytes());
            if frame % 10 == 0 {
                game.outcome()
                    .iter()
                    .for_each(|bits| outcomes.update(&bits.to_le_bytes()));
            }
        }
        let found = [digests.digest(), outcomes.digest()];
        println!("{}: {found:016x?}", set.name());
        assert_eq!(
            found,
            [0x3812_3b31_0d3e_cdf3, 0x3cdc_1968_5d1c_30eb],
            "{}",
            set.name()
        );
    }
}

#[test]
fn a_save_has_the_same_bytes_everywhere() {
    // Each stage of a process gives out other handles, so the game starts from a save, which fixes them.
    let mut game = Game::new(2026, 4);
    let start = include_bytes!("../compat/stored_1/stage.save");
    game.stage.restore(start).unwrap();
    (0..1000).for_each(|_| game.frame(false));
    let hash = xxh3_64(&saved(&game.stage));
    println!("save: {hash:016x}");
    assert_eq!(hash, 0x103a_df99_dac7_9988);
}

#[test]
fn a_battle_has_the_same_digest_everywhere() {
    let ((mut units, kinds), mut all, mut digests) =
        (units::army(10.0, 4), Vec::new(), Xxh3Default::new());
    for tick in 1..1000 {
        units::simulate(&mut units, &kinds, &mut all, tick);
        digests.update(&units.digest().to_le_bytes());
    }
    println!("units: {:016x}", digests.digest());
    assert_eq!(digests.digest(), 0xf019_d621_8943_1f53);
}

/// A baked file ends in the hash of all its bytes. A new version of the compressor may change them too.
#[test]
fn the_hero_bakes_to_the_same_bytes_everywhere() {
    let bytes = Bake::load("examples/hero.toml")
        .unwrap()
        .to_bytes()
        .unwrap();
    let hash = u64::from_le_bytes(*bytes.last_chunk().unwrap());
    assert_eq!(hash, 0x4c3f_8d74_748c_15eb);
}
