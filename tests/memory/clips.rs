//! What clips take.

use crate::allocator::measure;
use animstage::*;

#[test]
fn a_hundred_models_hold_the_benchmark_rigs_clips_once() {
    let rig = "gltf/characters/quaternius-ual/AnimationLibrary_Godot_Standard.gltf";
    let Some(path) = crate::shared_data::shared(rig) else {
        return;
    };
    let mut file = ModelBuilder::load(path).unwrap();
    let rig = file.build().unwrap();
    let (set, baked) = (
        ClipSet::new(&rig),
        Bake::new(&rig).without_meshes().to_bytes().unwrap(),
    );
    file.clips_mut().clear();
    // Each body has a mesh of its own, and every second body also has a morph.
    let body = |number: usize| {
        let (mut body, mut hat) = (file.clone(), Mesh::default());
        hat.positions.push([0.0, number as f32, 0.0]);
        (0..number % 2).for_each(|_| _ = body.add_morph("smile", 0, 0.5));
        body.add_mesh(hat).build().unwrap()
    };
    let bodies: Vec<_> = (0..100).map(body).collect();
    let (models, sharing) =
        measure(|| Vec::from_iter(bodies.iter().map(|body| body.with_clips(&set).unwrap())));
    let (_copies, loading) =
        measure(|| Vec::from_iter((0..100).map(|_| Model::from_baked(&baked).unwrap())));
    println!(
        "{} bytes of clips; each model adds {}, and each load {}",
        rig.clip_bytes(),
        sharing.held / 100,
        loading.held / 100
    );
    assert!(
        models
            .iter()
            .all(|model| model.clip_bytes() == rig.clip_bytes())
    );
    assert!(sharing.held.max(loading.held) / 100 < rig.clip_bytes() as isize / 12);
}

#[test]
fn ten_times_the_clips_ask_about_ten_times_as_much_of_the_allocator() {
    let [few, many] = [1600, 16_000].map(|count| {
        let (mut model, mut clip) = (ModelBuilder::new(), ClipBuilder::new(""));
        clip.translation(
            model.add_joint("box", None, Transform::IDENTITY),
            Keys::linear([(0.0, [0.0; 3]), (1.0, [1.0; 3])]),
        );
        *model.clips_mut() = vec![clip; count];
        measure(|| model.build().unwrap()).1
    });
    assert!(
        many.allocations < few.allocations * 11 && many.requested < few.requested * 11,
        "{few:?} {many:?}"
    );
}
