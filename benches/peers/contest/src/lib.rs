//! Checks that a peer computes the palettes that we do, then races the two.

use animstage_benches::{Act, Actor, Characters, Rival, StageRival, Workload, is_wanted, race};
use anyhow::{Result, ensure};

const SECONDS_PER_CASE: f64 = 3.0;
/// The frames that `StageRival::new` runs for a workload without fades.
const SET_UP_FRAMES: usize = 2;
const CHECKED_FRAMES: usize = 3;
/// In any element of a palette. Peers compress and interpolate in their own ways.
const LARGEST_DIFFERENCE: f32 = 0.05;

/// Another library, set up for a workload of benchmark rigs.
pub trait Peer {
    /// Advances every instance by a step, then samples, blends and writes its palette.
    fn step(&mut self) -> Result<()>;

    /// Every instance's palette, end to end, as column-major matrices.
    fn palettes(&self) -> impl Iterator<Item = [f32; 16]>;
}

/// The weights of the clips that `actor` plays, in the order of its clips.
pub fn weights(actor: &Actor) -> Vec<f32> {
    match actor.act {
        Act::Blend => vec![1.0 - actor.weight, actor.weight],
        _ => vec![1.0],
    }
}

/// The seconds that a lap takes when clips of these `durations` are kept in phase.
pub fn lap_seconds(actor: &Actor, durations: &[f32]) -> f32 {
    weights(actor)
        .iter()
        .zip(durations)
        .map(|(weight, duration)| weight * duration)
        .sum()
}

/// The names of the two clips that all of the workload's instances draw on.
pub fn clip_names(workload: &Workload) -> Result<Vec<String>> {
    let model = &workload.characters[0].model;
    let clips: Vec<_> = model.clips().collect();
    let name = |clip: &usize| Ok(model.clip_info(clips[*clip])?.name.to_owned());
    workload.actors[0].clips.iter().map(name).collect()
}

/// Prints a row for each case that the command line asks for.
pub fn run<P: Peer>(name: &str, set_up: impl Fn(&Workload) -> Result<P>) -> Result<()> {
    let characters = Characters::load()?;
    println!("| One thread | animstage, ns per joint | {name} | Ratio | Largest difference |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for count in [500, 10_000] {
        for act in [Act::Loop, Act::Blend] {
            let workload = characters.rigs(count, act, false)?;
            if !is_wanted(&workload.name) {
                continue;
            }
            let (mut ours, mut peer) = (StageRival::new(&workload)?, set_up(&workload)?);
            let difference = check(&mut ours, &mut peer)?;
            let mut theirs = || peer.step().expect("the same step worked in the check");
            let standings = race(
                &mut [&mut ours, &mut theirs],
                workload.paced,
                SECONDS_PER_CASE,
            );
            let per_joint = |side: usize| standings[side].nanoseconds / workload.matrices() as f64;
            println!(
                "| {} | {:.1} | {:.1} | {:.2} | {difference:.4} |",
                workload.name,
                per_joint(0),
                per_joint(1),
                standings[1].ratio
            );
        }
    }
    Ok(())
}

/// Steps both sides to the same moment, and returns the largest difference between their palettes.
fn check(ours: &mut StageRival, peer: &mut impl Peer) -> Result<f32> {
    (0..SET_UP_FRAMES + CHECKED_FRAMES).try_for_each(|_| peer.step())?;
    for _ in 0..CHECKED_FRAMES {
        ours.frame();
    }
    let mut poses: Vec<_> = ours.stage().poses().collect();
    poses.sort_by_key(|(instance, _)| instance.index());
    let wanted: Vec<_> = poses
        .iter()
        .flat_map(|(_, pose)| pose.matrices())
        .flat_map(|matrix| matrix.to_columns())
        .collect();
    let found: Vec<_> = peer.palettes().flatten().collect();
    ensure!(
        found.len() == wanted.len(),
        "the peer wrote {} numbers, not {}",
        found.len(),
        wanted.len()
    );
    let differences = wanted
        .iter()
        .zip(found)
        .map(|(wanted, found)| (wanted - found).abs());
    // Unlike `f32::max`, this order keeps a NaN.
    let largest = differences.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    ensure!(
        largest <= LARGEST_DIFFERENCE,
        "the peer's palettes differ from ours by {largest}"
    );
    Ok(largest)
}
