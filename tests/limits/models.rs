//! The limits on a model and its clips.

use crate::support::*;
use crate::{chain, names, play, reaches, spans};
use animstage::*;

/// Plays the model's last clip, from a baked file too.
fn build_and_play(mut source: ModelBuilder) -> Result<()> {
    if source.clips_mut().is_empty() {
        source.add_clip(timer("run", 1.0, &[]));
    }
    let built = source.build()?;
    for model in [&Model::from_baked(&Bake::new(&built).to_bytes()?)?, &built] {
        let mut builder = Definition::builder(model);
        let clip = model.clips().last().unwrap();
        builder.add_state("last", StateSettings::looping(clip))?;
        play(&builder.build()?)?;
    }
    Ok(())
}

fn with_clip(edit: impl FnOnce(&mut ClipBuilder)) -> Result<()> {
    let (mut source, mut clip) = (chain(1), timer("run", 1.0, &[]));
    edit(&mut clip);
    source.add_clip(clip);
    build_and_play(source)
}

/// A clip with `keys` keys that no straight line fits, a thirtieth of a second apart.
fn zigzag(keys: usize) -> ClipBuilder {
    let mut clip = ClipBuilder::new("zigzag");
    let key = |at: usize| (at as f32 / 30.0, [(at % 2) as f32, 0.0, 0.0]);
    clip.translation(0, Keys::linear((0..keys).map(key)));
    clip
}

#[test]
fn joints() {
    reaches(16_384, |count| build_and_play(chain(count)));
}

#[test]
fn morphs() {
    reaches(16_384, |count| {
        let mut source = chain(1);
        names(count).for_each(|name| _ = source.add_morph(name, 0, 0.5));
        build_and_play(source)
    });
}

#[test]
fn clips() {
    reaches(16_384, |count| {
        let mut source = chain(1);
        let clips = names(count).map(|name| timer(&name, 1.0, &[]));
        source.clips_mut().extend(clips);
        build_and_play(source)
    });
}

#[test]
fn matrices_in_a_palette() {
    reaches(65_536, |count| {
        let mut source = chain(1);
        source.add_skin("more", vec![(0, Mat3x4::IDENTITY); count - 1]);
        build_and_play(source)
    });
}

#[test]
#[ignore = "slow, so .ci/endurance runs it"]
fn frames_times_joints() {
    spans(16_383, 16_385, "16777216", |frames| {
        let mut source = chain(1024);
        source.add_clip(zigzag(frames));
        build_and_play(source)
    });
}

#[test]
#[ignore = "slow, so .ci/endurance runs it"]
fn keys_that_are_copied() {
    let mut library = chain(1);
    library.add_clip(zigzag(16_384));
    spans(1024, 1025, "16777216", |copies| {
        let mut source = chain(1);
        (0..copies).try_for_each(|_| source.add_clips_by_name(&library).map(drop))
    });
}

#[test]
fn the_tolerance() {
    for (within, past) in [(1e-5, 0.9e-5), (0.1, 0.11)] {
        spans(within, past, "1e-5 and 0.1", |tolerance| {
            let mut source = chain(3);
            source.tolerance(tolerance);
            build_and_play(source)
        });
    }
}

#[test]
fn the_length_of_a_clip() {
    reaches(86_400, |seconds| {
        with_clip(|clip| *clip = timer("run", seconds as f32, &[]))
    });
}

#[test]
fn names_of_events_windows_and_curves() {
    reaches(4096, |count| {
        with_clip(|clip| names(count).for_each(|name| _ = clip.event(name, 0.1)))
    });
    reaches(64, |count| {
        with_clip(|clip| names(count).for_each(|name| _ = clip.window(name, 0.1, 0.5)))
    });
    let keys = || Keys::linear([(0.0, 0.0), (1.0, 1.0)]);
    reaches(256, |count| {
        with_clip(|clip| names(count).for_each(|name| _ = clip.curve(name, keys())))
    });
}
