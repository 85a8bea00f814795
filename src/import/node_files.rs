//! Reading files from WebAssembly, where the standard library cannot. This works in Node, and fails
//! in a browser.

use std::io;
use std::path::Path;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type FileSystem;
    type Stats;
    type Exception;

    // An `import` of the module would keep the program from loading in a browser.
    #[wasm_bindgen(catch, js_namespace = process, js_name = getBuiltinModule)]
    fn builtin_module(name: &str) -> Result<FileSystem, Exception>;

    #[wasm_bindgen(catch, method, js_name = statSync)]
    fn stat(this: &FileSystem, path: &str) -> Result<Stats, Exception>;

    #[wasm_bindgen(catch, method, js_name = readFileSync)]
    fn read(this: &FileSystem, path: &str) -> Result<Vec<u8>, Exception>;

    #[wasm_bindgen(method, js_name = isFile)]
    fn is_file(this: &Stats) -> bool;

    #[wasm_bindgen(method, getter)]
    fn size(this: &Stats) -> f64;

    #[wasm_bindgen(method, getter)]
    fn code(this: &Exception) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn message(this: &Exception) -> String;
}

impl From<Exception> for io::Error {
    fn from(exception: Exception) -> Self {
        let kind = match exception.code().as_deref() {
            Some("ENOENT") => io::ErrorKind::NotFound,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, exception.message())
    }
}

/// Returns at most the first `most` bytes of a file.
pub(crate) fn read_start(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let missing = "only Node 20.16 or later has files; elsewhere, pass the file's bytes";
    let files = builtin_module("node:fs")
        .map_err(|_| io::Error::new(io::ErrorKind::Unsupported, missing))?;
    let path = path.to_string_lossy();
    let stats = files.stat(&path)?;
    super::file::check_readable(stats.is_file(), stats.size() as u64)?;
    let mut bytes = files.read(&path)?;
    bytes.truncate(most);
    Ok(bytes)
}
