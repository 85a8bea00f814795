//! How a call ends: its status, its message, and the guard that stops panics.

use animstage::ErrorKind;
use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::{self, Display, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `ANIMSTAGE_OK`, or why a call was refused. Later releases may add reasons.
pub type AnimstageStatus = u32;
/// The call did its work.
pub const ANIMSTAGE_OK: AnimstageStatus = 0;
/// A pointer that is needed is null.
pub const ANIMSTAGE_NULL_POINTER: AnimstageStatus = 1;
/// A value is not finite, is out of range, or does not fit the others.
pub const ANIMSTAGE_INVALID: AnimstageStatus = 2;
/// A handle is stale, or belongs to something else.
pub const ANIMSTAGE_BAD_HANDLE: AnimstageStatus = 3;
/// A buffer has too little room. The call's `count` says how much it needs.
pub const ANIMSTAGE_SHORT_BUFFER: AnimstageStatus = 4;
/// Nothing has this name.
pub const ANIMSTAGE_NOT_FOUND: AnimstageStatus = 5;
/// Several things have this name.
pub const ANIMSTAGE_AMBIGUOUS: AnimstageStatus = 6;
/// A file could not be read.
pub const ANIMSTAGE_IO: AnimstageStatus = 7;
/// A file is truncated or malformed.
pub const ANIMSTAGE_MALFORMED: AnimstageStatus = 8;
/// The input is past a documented limit.
pub const ANIMSTAGE_LIMIT: AnimstageStatus = 9;
/// The instance is out of view, or has not had its first frame.
pub const ANIMSTAGE_NO_POSE: AnimstageStatus = 10;
/// The library has a bug. Destroy the object that the call was changing.
pub const ANIMSTAGE_PANIC: AnimstageStatus = 11;

const MESSAGE_BYTES: usize = 2048;

thread_local! {
    // Of a fixed size, so that an error in a frame allocates nothing.
    static MESSAGE: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// A status whose message has been stored.
#[derive(Debug)]
pub(crate) struct Failure(AnimstageStatus);

impl Failure {
    #[cold]
    pub(crate) fn new(status: AnimstageStatus, message: impl Display) -> Self {
        let mut line = Line {
            bytes: [0; MESSAGE_BYTES],
            len: 0,
        };
        // It fails only when the line is full, and what fits is kept.
        let _ = write!(line, "{message}");
        MESSAGE.set(line.bytes);
        Self(status)
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(ANIMSTAGE_INVALID, message)
    }

    /// For a number that is none of the constants that `name` can be.
    pub(crate) fn unknown(name: &str, value: u32) -> Self {
        Self::invalid(format_args!("{value} is not a known value of `{name}`"))
    }
}

impl From<animstage::Error> for Failure {
    fn from(error: animstage::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Io => ANIMSTAGE_IO,
            ErrorKind::Malformed => ANIMSTAGE_MALFORMED,
            ErrorKind::NotFound => ANIMSTAGE_NOT_FOUND,
            ErrorKind::Ambiguous => ANIMSTAGE_AMBIGUOUS,
            ErrorKind::BadHandle => ANIMSTAGE_BAD_HANDLE,
            ErrorKind::Limit => ANIMSTAGE_LIMIT,
            _ => ANIMSTAGE_INVALID,
        };
        Self::new(status, error)
    }
}

/// Text that always leaves room for its terminator.
struct Line {
    bytes: [u8; MESSAGE_BYTES],
    len: usize,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(MESSAGE_BYTES - 1 - self.len);
        self.bytes[self.len..][..fits].copy_from_slice(&text.as_bytes()[..fits]);
        self.len += fits;
        (fits == text.len()).then_some(()).ok_or(fmt::Error)
    }
}

/// Runs the body of a call.
#[inline]
pub(crate) fn guard<T>(body: impl FnOnce() -> Result<T>) -> AnimstageStatus {
    match catch_unwind(AssertUnwindSafe(|| body().map(drop))) {
        Ok(Ok(())) => ANIMSTAGE_OK,
        Ok(Err(failure)) => failure.0,
        Err(panic) => {
            let cause = (panic.downcast_ref::<String>().map(String::as_str))
                .or(panic.downcast_ref::<&str>().copied())
                .unwrap_or("no cause was given");
            Failure::new(ANIMSTAGE_PANIC, format_args!("animstage panicked: {cause}")).0
        }
    }
}

/// Why this thread's last failed call failed. It is never null, and the next failure replaces it.
#[unsafe(no_mangle)]
pub extern "C" fn animstage_last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast_const().cast())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ffi::CStr;

    fn message() -> String {
        // SAFETY: the buffer is this thread's, and ends in a zero.
        let text = unsafe { CStr::from_ptr(animstage_last_error()) };
        text.to_str().unwrap().to_owned()
    }

    #[test]
    fn a_panic_becomes_a_status_with_its_cause() {
        let status = guard::<()>(|| panic!("joint {} is lost", std::hint::black_box(7)));
        assert_eq!(status, ANIMSTAGE_PANIC);
        assert_eq!(message(), "animstage panicked: joint 7 is lost");
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        guard::<()>(|| Err(Failure::invalid("é".repeat(MESSAGE_BYTES))));
        assert_eq!(message(), "é".repeat(MESSAGE_BYTES / 2 - 1));
    }
}
