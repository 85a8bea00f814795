//! What an order to a whole army costs under the default budget, paced at 60 Hz.
//!
//! Every unit is infantry, and all start or stop on the same tick. State changes cannot be put off,
//! so this finds the army for which they alone fill the budget.

use animstage::Stage;
use animstage::units::{UnitDefinition, UnitSnapshot, Units};
use animstage_profiling::Percentiles;
use animstage_scenes::Pacer;
use anyhow::Result;

const FRAMES_PER_TICK: u32 = 6;
const TICKS_PER_ORDER: u32 = 5;
const WARM_UP_TICKS: u32 = 20;
const TICKS: u32 = 170;

fn main() -> Result<()> {
    let soldier = UnitDefinition::load(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../examples/sentry.toml"
    ))?;
    println!("units  an order's frame, p50 ms  of those over  of other frames over");
    for count in [500, 2000, 5000] {
        let mut units = Units::new(Stage::new(), 10.0)?;
        let kind = units.add_kind(&soldier, count)?;
        let at = |z: f32| UnitSnapshot::at([0.0, 0.0, z], 0.0);
        let army = (0..count as u64)
            .map(|entity| units.bind(kind, entity, 0, &at(0.0)))
            .collect::<Result<Vec<_>, _>>()?;
        let (mut pacer, mut z) = (Pacer::default(), 0.0);
        let (mut order_ms, mut frames, mut over) = (Vec::new(), [0.0; 2], [0.0; 2]);
        for tick in 1..=TICKS {
            z += 0.13 * (tick / TICKS_PER_ORDER % 2) as f32;
            for frame in 1..=FRAMES_PER_TICK {
                pacer.wait();
                if frame == 1 {
                    units.sync(tick, army.iter().map(|unit| (*unit, at(z))))?;
                }
                let report = units
                    .update(f64::from(tick - 1) + f64::from(frame) / f64::from(FRAMES_PER_TICK))?;
                if tick > WARM_UP_TICKS {
                    let is_order = frame == 1 && tick % TICKS_PER_ORDER == 0;
                    order_ms.extend(is_order.then_some(report.cpu.as_secs_f64() * 1e3));
                    frames[usize::from(is_order)] += 1.0;
                    over[usize::from(is_order)] += f64::from(report.overrun.is_some());
                }
            }
        }
        let [others, orders] = [0, 1].map(|sort| over[sort] / frames[sort] * 100.0);
        println!(
            "{count:5} {:25.2} {orders:13.0}% {others:20.1}%",
            Percentiles::of(&mut order_ms).p50
        );
    }
    Ok(())
}
