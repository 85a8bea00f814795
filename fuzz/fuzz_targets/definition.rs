//! A definition file, read as a plain definition and as a unit.
#![no_main]

use animstage::DefinitionBuilder;
use animstage::units::UnitDefinition;
use animstage_fuzz::{exercise, mutate};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::tokens(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let models = |path: &str| {
        assert!(
            !path.starts_with('/') && !path.contains([':', '\\']),
            "{path} is not relative"
        );
        Ok(exercise::robot())
    };
    if let Ok(unit) = UnitDefinition::from_toml("file.toml", data, models) {
        return exercise::unit(&unit).expect("what loads must play");
    }
    match DefinitionBuilder::from_toml("file.toml", data, models).map(|builder| builder.build()) {
        Ok(Ok(definition)) => exercise::definition(&definition).expect("what loads must play"),
        Ok(Err(_)) => {}
        Err(error) => assert!(error.to_string().starts_with("file.toml"), "{error}"),
    }
});
