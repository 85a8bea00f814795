//! What a URI in a file may name: its own data, or a relative path.

use crate::error::Result;
use crate::import::file::malformed;
use crate::import::file::relative_path;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use percent_encoding::percent_decode_str;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// The longest path that common file systems take.
const LONGEST_PATH: usize = 4096;

pub(super) fn is_data(uri: &str) -> bool {
    (uri.get(..5)).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// The bytes in a `data:` URI.
pub(super) fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let (header, payload) =
        (uri.split_once(',')).ok_or_else(|| malformed("its data URI has no comma"))?;
    let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
    if !header.to_ascii_lowercase().ends_with(";base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    (BASE64.decode(bytes)).map_err(|error| malformed(format!("its base64 is damaged: {error}")))
}

/// Returns the decoded path of `uri`. If the literal path differs, it is returned too, since some
/// exporters do not escape percent signs.
pub(super) fn relative_paths(uri: &str) -> Result<(String, Option<String>)> {
    if uri.len() > LONGEST_PATH {
        return Err(malformed("the path is too long"));
    }
    let literal = relative_path(uri)?;
    match percent_decode_str(uri).decode_utf8() {
        Ok(decoded) if decoded != uri => Ok((relative_path(&decoded)?, Some(literal))),
        _ => Ok((literal, None)),
    }
}
