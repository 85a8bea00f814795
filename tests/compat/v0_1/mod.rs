//! Written against 0.1, with definition format 1.

mod builders;
mod files;
mod jobs;
mod regression;

fn file(name: &str) -> String {
    format!("{}/tests/compat/v0_1/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_at(found: [f32; 3], wanted: [f32; 3]) {
    let is_near = found
        .iter()
        .zip(wanted)
        .all(|(found, wanted)| (found - wanted).abs() < 0.003);
    assert!(is_near, "{found:?} is not {wanted:?}");
}
