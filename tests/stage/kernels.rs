//! The kernels against the `f64` reference, and against themselves in other batches and pools.

use crate::reference::*;
use crate::support::*;
use animstage::*;
use fastrand::Rng;

fn random_rig(seed: u64, most_joints: usize) -> (Rng, Rig, Vec<SourceClip>) {
    let mut rng = Rng::with_seed(seed);
    let joints = rng.usize(1..=most_joints);
    let rig = Rig::random(&mut rng, joints);
    let clips = [0.4, 1.0, 1.7].map(|seconds| rig.random_clip(&mut rng, seconds, 0.8, true));
    (rng, rig, clips.into())
}

/// The largest error at random times, in groups of 1 to 17 instances. The widest batch holds 16.
fn error_of(
    rng: &mut Rng,
    rig: &Rig,
    clips: &[SourceClip],
    definition: &Definition,
    set: InstructionSet,
) -> f64 {
    let mut scene = Scene::new(definition, 17);
    scene.stage.set_instruction_set(set).unwrap();
    assert_eq!(scene.stage.instruction_set(), set);
    let (mut error, mut all) = (PoseError::default(), Vec::new());
    for _ in 0..17 {
        all.push(scene.spawn());
        let start = |instance: &Instance| {
            let clip = rng.usize(..clips.len());
            let age = rng.f32() * clips[clip].seconds * 1.05;
            let handle = scene.model.clips().nth(clip).unwrap();
            scene.play(*instance, Play::once(handle).age(age));
            rig.sample(&clips[clip], age.into())
        };
        let wanted: Vec<_> = all.iter().map(start).collect();
        scene.step(0.0);
        for (instance, wanted) in all.iter().zip(&wanted) {
            error.add(rig, wanted, &scene.pose(*instance));
        }
    }
    error.largest()
}

#[test]
fn random_rigs_match_the_reference_on_every_instruction_set() {
    for seed in 0..24 {
        let (mut rng, rig, clips) = random_rig(seed, 40);
        let mut builder = Definition::builder(&rig.builder(&clips).build().unwrap());
        if seed % 2 == 0 {
            builder.keep_joint_matrices();
        }
        let definition = builder.build().unwrap();
        for set in InstructionSet::available() {
            let error = error_of(&mut rng, &rig, &clips, &definition, set);
            assert!(error <= ERROR_LIMIT, "seed {seed}, {}: {error}", set.name());
        }
    }
}

#[test]
fn the_tolerance_trades_memory_for_error() {
    for seed in 100..104 {
        let (mut rng, rig, clips) = random_rig(seed, 16);
        let bytes = [4e-5, 4e-4, 1e-2].map(|tolerance| {
            let model = rig.builder(&clips).tolerance(tolerance).build().unwrap();
            let definition = Definition::builder(&model)
                .keep_joint_matrices()
                .build()
                .unwrap();
            let set = InstructionSet::available().next().unwrap();
            let error = error_of(&mut rng, &rig, &clips, &definition, set);
            // The same margin as between the default tolerance and the error limit.
            assert!(
                error <= f64::from(tolerance) * 1.25,
                "seed {seed}: {error} at {tolerance}"
            );
            model.clip_bytes()
        });
        assert!(bytes[0] > bytes[1] && bytes[1] > bytes[2], "{bytes:?}");
    }
}

#[test]
fn a_pose_has_the_same_bits_alone_and_in_any_batch() {
    for seed in 200..206 {
        let (mut rng, rig, clips) = random_rig(seed, 30);
        let model = rig.builder(&clips).build().unwrap();
        let handles: Vec<_> = model.clips().collect();
        for set in InstructionSet::available() {
            let mut pose_among = |count: usize| {
                let mut scene = Scene::of(&model, count);
                scene.stage.set_instruction_set(set).unwrap();
                let all: Vec<_> = (0..count).map(|_| scene.spawn()).collect();
                for instance in &all {
                    scene.play(
                        *instance,
                        Play::looping(handles[rng.usize(..3)]).age(rng.f32()),
                    );
                }
                let watched = all[rng.usize(..count)];
                scene.play(watched, Play::looping(handles[1]).age(0.3));
                scene.play(watched, Play::looping(handles[2]).fade(0.5));
                scene.step(0.21);
                (
                    bits(scene.pose(watched).palette()),
                    scene.pose(watched).morph_weights().to_vec(),
                )
            };
            let alone = pose_among(1);
            for count in 2..20 {
                assert!(
                    pose_among(count) == alone,
                    "seed {seed}, {} among {count}",
                    set.name()
                );
            }
        }
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn palettes_and_events_are_the_same_for_any_worker_count() {
    let mut rng = Rng::with_seed(7);
    let rig = Rig::random(&mut rng, 20);
    let clips = [0.4, 1.0, 1.7].map(|seconds| rig.random_clip(&mut rng, seconds, 0.5, false));
    let mut model = rig.builder(&clips);
    for clip in model.clips_mut() {
        clip.event("left", 0.1).event("right", 0.3);
    }
    let definition = mix_of_three(&model.build().unwrap()).build().unwrap();
    let mut runs = [1, 2, 8].map(|workers| {
        let mut scene = Scene::new(&definition, 3500);
        scene.stage.set_executor(executor(workers));
        (scene, Rng::with_seed(8), Vec::new(), 0)
    });
    let (mut frame, mut events, mut interpolated) = (0, 0, 0);
    // A busy machine can keep helpers out of many frames, so go on until they have been in some.
    while frame < 30 || runs[1..].iter().any(|(.., helped)| *helped < 5) {
        assert!(frame < 2000, "no helper ever entered a frame");
        let outputs = runs.each_mut().map(|(scene, rng, all, helped)| {
            while all.len() < 3500 {
                let position = [between(rng, -60.0, 60.0), 0.0, between(rng, -150.0, 10.0)];
                all.push(scene.stage.spawn(scene.kind, position).unwrap());
            }
            for _ in 0..100 {
                let clip = scene.model.clips().nth(rng.usize(..3)).unwrap();
                scene.play(
                    all[rng.usize(..3500)],
                    Play::looping(clip).age(rng.f32()).fade(0.3),
                );
            }
            scene
                .stage
                .despawn(all.swap_remove(rng.usize(..3500)))
                .unwrap();
            scene
                .stage
                .set_views(&[camera([(frame % 40) as f32, 2.0, 0.0])])
                .unwrap();
            let report = scene.step(FRAME);
            *helped += usize::from(report.helpers > 0);
            interpolated += report.interpolated;
            let poses = scene
                .stage
                .poses()
                .map(|(instance, pose)| (instance.index(), bits(pose.palette())));
            let fired = scene
                .stage
                .events()
                .iter()
                .map(|e| (e.instance.index(), e.kind, e.time, e.weight));
            (poses.collect::<Vec<_>>(), fired.collect::<Vec<_>>())
        });
        assert!(
            outputs[0] == outputs[1] && outputs[0] == outputs[2],
            "frame {frame}"
        );
        assert!(outputs[0].1.is_sorted_by_key(|event| (event.0, event.2)));
        events += outputs[0].1.len();
        frame += 1;
    }
    assert!(
        events > 1000 && interpolated > 1000,
        "{events} events, {interpolated} interpolated"
    );
}
