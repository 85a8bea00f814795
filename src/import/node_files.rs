//! Reading files from WebAssembly, where the standard library cannot. This works in Node, and fails
//! in a browser.

use std::io::{self, Read};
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

    #[wasm_bindgen(catch, method, js_name = openSync)]
    fn open(this: &FileSystem, path: &str, flags: &str) -> Result<i32, Exception>;

    #[wasm_bindgen(catch, method, js_name = readSync)]
    fn read(this: &FileSystem, descriptor: i32, buffer: &mut [u8]) -> Result<u32, Exception>;

    #[wasm_bindgen(catch, method, js_name = closeSync)]
    fn close(this: &FileSystem, descriptor: i32) -> Result<(), Exception>;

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

fn file_system() -> io::Result<FileSystem> {
    let missing = "only Node 20.16 or later has files; elsewhere, pass the file's bytes";
    builtin_module("node:fs").map_err(|_| io::Error::new(io::ErrorKind::Unsupported, missing))
}

/// A file that is open for reading.
struct File {
    system: FileSystem,
    descriptor: i32,
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.system.read(self.descriptor, buffer)? as usize)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        _ = self.system.close(self.descriptor);
    }
}

/// The length of the file at `path`, or `None` if it is not a regular file.
pub(super) fn regular_file_length(path: &Path) -> io::Result<Option<u64>> {
    let stats = file_system()?.stat(&path.to_string_lossy())?;
    Ok(stats.is_file().then(|| stats.size() as u64))
}

/// Reads at most the first `length` bytes of a file.
pub(super) fn read_at_most(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    let system = file_system()?;
    let descriptor = system.open(&path.to_string_lossy(), "r")?;
    let mut bytes = Vec::with_capacity(length);
    File { system, descriptor }
        .take(length as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
