//! The standard workloads against the write floor, and the kernels on each instruction set.

use animstage::InstructionSet;
use animstage_benches::{Act, Characters, Rival, StageRival, WriteFloor, is_wanted, race};
use anyhow::Result;
use std::time::Duration;

/// Counts only the frame's pose jobs.
struct Kernels(StageRival);

impl Rival for Kernels {
    fn frame(&mut self) -> Duration {
        self.0.frame();
        self.0
            .stage()
            .job_times()
            .filter(|(name, _)| name.starts_with("pose"))
            .map(|(_, time)| time)
            .sum()
    }
}

fn main() -> Result<()> {
    let characters = Characters::load()?;
    println!("{:<36} ns/matrix  x floor", "whole stage and host calls");
    for workload in characters.standard()? {
        let ours = race(
            &mut [
                &mut WriteFloor::new(&workload),
                &mut StageRival::new(&workload)?,
            ],
            workload.paced,
            2.0,
        )[1];
        println!(
            "{:<36} {:9.2} {:8.1}",
            workload.name,
            ours.nanoseconds / workload.matrices() as f64,
            ours.ratio
        );
    }
    for act in [Act::Loop, Act::Blend]
        .into_iter()
        .filter(|_| is_wanted("kernels"))
    {
        let workload = characters.rigs(64, act, false)?;
        let mut rivals = Vec::new();
        for set in InstructionSet::available() {
            let mut rival = StageRival::new(&workload)?;
            rival.stage().set_instruction_set(set)?;
            rivals.push(Kernels(rival));
        }
        let standings = race(
            &mut rivals
                .iter_mut()
                .map(|rival| rival as &mut dyn Rival)
                .collect::<Vec<_>>(),
            false,
            1.0,
        );
        for (set, standing) in InstructionSet::available().zip(standings) {
            println!(
                "kernels, {}, {}: {:.2} ns/matrix",
                workload.name,
                set.name(),
                standing.nanoseconds / workload.matrices() as f64
            );
        }
    }
    Ok(())
}
