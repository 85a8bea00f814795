//! Finds the public models that tests read. Other suites use this too.

use std::path::{Path, PathBuf};

/// The path of `file` in the shared data. Without the data a test is skipped, except in CI.
pub fn shared(file: &str) -> Option<PathBuf> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    // In WebAssembly the standard library sees no files, so the data must be there.
    if cfg!(not(target_family = "wasm")) && !data.exists() {
        assert!(std::env::var_os("CI").is_none(), "CI needs ../shared/data");
        eprintln!("skipped: ../shared/data does not exist");
        return None;
    }
    Some(data.join(file))
}
