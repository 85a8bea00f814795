//! A `.glb`, or a `.gltf` followed by a NUL and the bytes of every file that it names.
#![no_main]

use animstage::ModelBuilder;
use animstage_fuzz::{exercise, mutate};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::tokens(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (file, others) = match data.iter().position(|byte| *byte == 0) {
        Some(end) if data.starts_with(b"{") => (&data[..end], &data[end + 1..]),
        _ => (data, &[][..]),
    };
    let loaded = ModelBuilder::from_gltf(file, |path| {
        assert!(
            !path.starts_with('/') && !path.contains([':', '\\']),
            "{path} is not relative"
        );
        Ok(others.to_vec())
    });
    if let Ok(model) = loaded.and_then(|builder| builder.build()) {
        exercise::model(&model).expect("what loads must play");
    }
});
