//! The one error type of the library.

use std::borrow::Cow;
use std::fmt;

/// The result of a call that can refuse its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A refused call changes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    // Borrowed for the errors of per-frame calls, which must not allocate.
    message: Cow<'static, str>,
}

/// The class of an [`Error`], for code that reacts to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read.
    Io,
    /// A file is truncated or malformed.
    Malformed,
    /// A value is not finite, is out of range, or does not fit the others.
    Invalid,
    /// Nothing has this name.
    NotFound,
    /// Several things have this name.
    Ambiguous,
    /// The handle is stale, or belongs to something else.
    BadHandle,
    /// The input is past a documented limit.
    Limit,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    pub(crate) fn invalid(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn bad_handle(message: &'static str) -> Self {
        Self::new(ErrorKind::BadHandle, message)
    }

    /// Puts the place where the error arose in front of its cause.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Refuses with `message` unless `condition` holds.
pub(crate) fn require(condition: bool, message: &'static str) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(Error::invalid(message))
    }
}
