//! The versioned and checksummed envelope around all stored data.

use super::{Reader, Sink};
use crate::error::{Error, ErrorKind, Result};
use xxhash_rust::xxh3::xxh3_64;

/// What an envelope holds. An envelope consists of four letters that name the content, the version
/// in two bytes, the length of the body in six bytes, the body, and the XXH3 hash of all that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Stage,
    Instance,
    Units,
    /// One part of a recording, which is a run of envelopes.
    Recording,
    Baked,
}

const VERSION: u16 = 1;

pub(crate) const HEADER_BYTES: usize = 12;

const CHECKSUM_BYTES: usize = 8;

impl Content {
    const ALL: [Self; 5] = [
        Self::Stage,
        Self::Instance,
        Self::Units,
        Self::Recording,
        Self::Baked,
    ];

    fn letters(self) -> &'static [u8; 4] {
        [b"ASst", b"ASin", b"ASun", b"ASre", b"ASbk"][self as usize]
    }

    fn name(self) -> &'static str {
        [
            "a save of a stage",
            "a save of one instance",
            "a save of units",
            "a recording",
            "a baked file",
        ][self as usize]
    }

    /// The content whose four letters `bytes` begin with, if any.
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|content| bytes.starts_with(content.letters()))
    }

    /// Replaces the contents of `into` with an envelope, whose body `write` appends.
    pub(crate) fn seal(self, into: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        into.clear();
        into.bytes(self.letters());
        into.put(&0_u64);
        write(into);
        let word = u64::from(VERSION) | ((into.len() - HEADER_BYTES) as u64) << 16;
        into[4..HEADER_BYTES].copy_from_slice(&word.to_le_bytes());
        into.put(&xxh3_64(into));
    }

    fn refusal(self, cause: impl std::fmt::Display) -> Error {
        Error::new(
            ErrorKind::Malformed,
            format!("cannot read {}: {cause}", self.name()),
        )
    }

    /// The length of the whole envelope that `bytes` begin, or `None` if they end within its
    /// header.
    pub(crate) fn length(self, bytes: &[u8]) -> Result<Option<u64>> {
        if !self.letters().starts_with(&bytes[..bytes.len().min(4)]) {
            return Err(match Self::of(bytes) {
                Some(other) => self.refusal(format_args!("the data is {}", other.name())),
                None => self.refusal("the data does not begin as one does"),
            });
        }
        let Some(word) = bytes.get(4..HEADER_BYTES) else {
            return Ok(None);
        };
        let word: u64 = Reader::new(word).get()?;
        match word as u16 {
            VERSION => Ok(Some((word >> 16) + (HEADER_BYTES + CHECKSUM_BYTES) as u64)),
            version => Err(self.refusal(format_args!(
                "its format is version {version}, and this library reads version {VERSION}{}",
                if version > VERSION {
                    "; a newer release wrote it"
                } else {
                    ""
                }
            ))),
        }
    }

    /// Checks an envelope, and returns its body.
    pub(crate) fn open(self, bytes: &[u8]) -> Result<&[u8]> {
        let found = bytes.len() as u64;
        match self.length(bytes)? {
            None => Err(self.refusal(format_args!("it is cut short, at {found} bytes"))),
            Some(length) if found < length => Err(self.refusal(format_args!(
                "it is cut short, at {found} of {length} bytes"
            ))),
            Some(length) if found > length => {
                Err(self.refusal(format_args!("{} more bytes follow it", found - length)))
            }
            Some(_) => {
                let (sealed, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
                match xxh3_64(sealed).to_le_bytes() == checksum {
                    true => Ok(&sealed[HEADER_BYTES..]),
                    false => Err(self.refusal("it is damaged, for its checksum does not match")),
                }
            }
        }
    }
}
