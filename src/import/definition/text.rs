//! A definition file's bytes as text, however an editor saved them.

use crate::error::{Error, ErrorKind, Result};
use crate::limits;

pub(super) const MOST_BYTES: usize = 4 << 20;

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark. Lines keep their numbers.
pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    limits::check("bytes", bytes.len(), MOST_BYTES).map_err(|error| error.within(name))?;
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => std::str::from_utf8(bytes)
            .map(str::to_owned)
            .map_err(|error| String::from_utf8_lossy(&bytes[..error.valid_up_to()]).into_owned()),
    };
    let text = text.map_err(|readable| {
        let line = readable.matches('\n').count() + 1;
        let message =
            format!("{name}:{line}: the text is neither UTF-8 nor UTF-16; save it as UTF-8");
        Error::new(ErrorKind::Malformed, message)
    })?;
    let text = text.trim_start_matches('\u{feff}');
    Ok(forward_slashes(
        &text.replace("\r\n", "\n").replace('\r', "\n"),
    ))
}

/// The text, or the part of it before the first fault.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) => text.push(character),
            Err(_) => return Err(text),
        }
    }
    if rest.is_empty() { Ok(text) } else { Err(text) }
}

/// Turns the backslashes of each `file = "…"` into slashes. Otherwise TOML would refuse
/// `models\knight.glb`, and read the `\t` of `models\tank.glb` as a tab. A `\u` with four hex
/// digits stays an escape.
fn forward_slashes(text: &str) -> String {
    let mut fixed = String::with_capacity(text.len());
    let mut in_path = false;
    for piece in text.split_inclusive(['"', '\n']) {
        if !in_path {
            fixed.push_str(piece);
            let key = (piece.strip_suffix('"')).and_then(|rest| rest.trim_end().strip_suffix('='));
            let word = key.and_then(|key| key.trim_end().rsplit([' ', '\t', '{', ',', '.']).next());
            in_path = word.is_some_and(|word| word.eq_ignore_ascii_case("file"));
            continue;
        }
        in_path = false;
        for (at, part) in piece.replace("\\\\", "/").split('\\').enumerate() {
            let digits = part.strip_prefix('u').and_then(|rest| rest.get(..4));
            if at > 0 {
                let is_escape =
                    digits.is_some_and(|hex| hex.bytes().all(|x| x.is_ascii_hexdigit()));
                fixed.push(if is_escape { '\\' } else { '/' });
            }
            fixed.push_str(part);
        }
    }
    fixed
}
