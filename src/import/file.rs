//! Reading files within the limits.

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use std::borrow::Cow;
use std::io;
use std::path::Path;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
use super::node_files as system;

/// Returns the bytes of a file that the imported file names.
pub(super) type Resolver<'a> = &'a mut dyn FnMut(&str) -> io::Result<Vec<u8>>;

/// How many bytes a file may decode to. Spent bytes are never returned, so this bounds time as well
/// as memory.
pub(super) struct Allowance {
    pub(super) bytes_read: usize,
    bytes_spent: usize,
}

impl Allowance {
    pub(super) fn new(bytes_read: usize) -> Self {
        Self {
            bytes_read,
            bytes_spent: 0,
        }
    }

    /// Accounts for `count` things of `size` bytes before they are made.
    pub(super) fn spend(&mut self, count: usize, size: usize) -> Result<()> {
        let allowance = (self
            .bytes_read
            .saturating_mul(limits::DECODED_BYTES_PER_BYTE))
        .saturating_add(limits::DECODED_BYTES_BASE)
        .min(limits::DECODED_BYTES);
        let spent = count.saturating_mul(size).saturating_add(self.bytes_spent);
        if spent > allowance {
            let (megabytes, read) = (allowance >> 20, self.bytes_read);
            let message = format!(
                "the data decodes to more than {megabytes} MiB, the limit for {read} bytes of input"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.bytes_spent = spent;
        Ok(())
    }
}

pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    read_start(path, limits::FILE_BYTES)
}

/// Reads at most the first `most` bytes of a file.
pub(crate) fn read_start(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    // Check before opening the file, since a pipe would block and a device might never end.
    let Some(length) = system::regular_file_length(path)? else {
        return Err(io::Error::other("it is not a regular file"));
    };
    let limit = limits::FILE_BYTES as u64;
    if length > limit {
        let message = format!("{length} bytes are more than the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    system::read_at_most(path, most.min(length as usize))
}

/// The standard library's counterpart of `node_files`.
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod system {
    use std::io::{self, Read};
    use std::path::Path;

    pub(super) fn regular_file_length(path: &Path) -> io::Result<Option<u64>> {
        let metadata = std::fs::metadata(path)?;
        Ok(metadata.is_file().then_some(metadata.len()))
    }

    pub(super) fn read_at_most(path: &Path, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        std::fs::File::open(path)?
            .take(length as u64)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

pub(crate) fn io_error(error: io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::FileTooLarge => ErrorKind::Limit,
        _ => ErrorKind::Io,
    };
    Error::new(kind, error.to_string())
}

pub(super) fn malformed(message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::Malformed, message)
}

/// `path` with forward slashes and no needless dots, unless it is absolute or a URL.
pub(super) fn relative_path(path: &str) -> Result<String> {
    // Refuse a colon anywhere, since `./C:/x` is a drive once its dot is gone.
    if path.starts_with(['/', '\\']) || path.contains([':', '\0']) {
        let message = "only relative paths are read, not URLs or absolute paths";
        return Err(malformed(message));
    }
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

/// Fails unless `bytes` begin with the signature of an image format that hosts are promised.
pub(super) fn check_image(bytes: &[u8]) -> Result<()> {
    let signatures: [&[u8]; 4] = [b"\x89PNG", b"\xff\xd8\xff", b"RIFF", b"\xabKTX"];
    if !signatures.iter().any(|start| bytes.starts_with(start)) {
        return Err(malformed("it is not PNG, JPEG, WebP or KTX2"));
    }
    Ok(())
}

/// Refuses the stub that Git leaves in place of a file when LFS is not installed.
pub(super) fn refuse_lfs_pointer(bytes: &[u8], format: &str) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(malformed(format!(
            "it is a Git LFS pointer, not the {format} file itself"
        )));
    }
    Ok(())
}
