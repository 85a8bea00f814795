//! From the bytes of a `.gltf` or `.glb` file to its parsed JSON and its binary chunk.

use super::schema::{Asset, Document, Header};
use crate::asset::warnings::{quoted, warn};
use crate::error::Result;
use crate::import::file::malformed;
use crate::import::file::refuse_lfs_pointer;
use crate::limits;
use std::borrow::Cow;

pub(super) fn parse<'a>(
    bytes: &'a [u8],
    warnings: &mut Vec<String>,
) -> Result<(Document, Option<&'a [u8]>)> {
    let (json, binary) = match bytes.starts_with(b"glTF") {
        true => split_glb(bytes)?,
        false => (bytes, None),
    };
    let text = decode_text(json, warnings);
    let text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\0', ' ', '\r', '\n']);
    refuse_lfs_pointer(text.as_bytes(), "glTF")?;
    if !text.trim_start().starts_with('{') {
        return Err(malformed(match text {
            "" => "the file is empty",

            _ => "it is not a glTF file: it starts with neither JSON nor a GLB header",
        }));
    }
    let text = screen(text)?;
    match serde_json::from_str::<Document>(&text) {
        Ok(document) => check_version(&document.asset).map(|()| (document, binary)),
        Err(error) if error.is_eof() => Err(malformed(format!("the JSON is truncated: {error}"))),
        Err(error) => {
            if let Ok(header) = serde_json::from_str::<Header>(&text) {
                check_version(&header.asset)?;
            }
            Err(malformed(format!("the JSON is malformed: {error}")))
        }
    }
}

fn check_version(asset: &Asset) -> Result<()> {
    match &asset.version {
        Some(version) if version.split('.').next() != Some("2") => Err(malformed(format!(
            "it is glTF version {}, and only version 2 is supported",
            quoted(version)
        ))),
        _ => Ok(()),
    }
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = || malformed(format!("the file is truncated at {} bytes", bytes.len()));
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk);
        word.map(|word| u32::from_le_bytes(*word) as usize)
            .ok_or_else(truncated)
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        let message = format!("it is GLB version {version}, and only version 2 is supported");
        return Err(malformed(message));
    }
    // Some exporters count padding that they do not write.
    if length > bytes.len() + 3 {
        let message = format!(
            "the file is truncated: it has {} of {length} bytes",
            bytes.len()
        );
        return Err(malformed(message));
    }
    let (mut json, mut binary, mut at) = (None, None, 12);
    while binary.is_none() && at + 8 <= length.min(bytes.len()) {
        let chunk = bytes[at + 8..].get(..word(at)?).ok_or_else(truncated)?;
        match &bytes[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    let json = json.ok_or_else(|| malformed("the GLB file has no JSON chunk"))?;
    Ok((json, binary))
}

fn decode_text<'a>(bytes: &'a [u8], warnings: &mut Vec<String>) -> Cow<'a, str> {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => match str::from_utf8(bytes) {
            Ok(text) => return text.into(),
            Err(_) => {
                warn(
                    warnings,
                    "the JSON is not UTF-8: some characters were replaced",
                );
                // Replace each bad byte with a single byte, so that the text does not grow.
                let mut text = String::with_capacity(bytes.len());
                for chunk in bytes.utf8_chunks() {
                    text.push_str(chunk.valid());
                    text.extend(chunk.invalid().iter().map(|_| '?'));
                }
                return text.into();
            }
        },
    };
    let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
    char::decode_utf16(units)
        .map(|unit| unit.unwrap_or('?'))
        .collect()
}

/// Checks the JSON against the limits before anything is built from it. Also turns `NaN` and
/// `Infinity` into strings, since some exporters write them, mostly in bounds that are never read.
fn screen(text: &str) -> Result<Cow<'_, str>> {
    let (mut depth, mut containers, mut values) = (0_usize, 0, 0);
    let (mut repaired, mut copied) = (String::new(), 0);
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        match bytes[at] {
            b'"' => {
                at += 1;
                while at < bytes.len() && bytes[at] != b'"' {
                    at += 1 + usize::from(bytes[at] == b'\\');
                }
            }
            b'{' | b'[' => {
                depth += 1;
                containers += 1;
                limits::check("levels of nesting", depth, limits::JSON_DEPTH)?;
                limits::check(
                    "JSON objects and arrays",
                    containers,
                    limits::JSON_CONTAINERS,
                )?;
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            b'N' | b'I' | b'-' => {
                let words = ["NaN", "Infinity", "-Infinity"];
                if let Some(word) = words.iter().find(|word| text[at..].starts_with(**word)) {
                    repaired.extend([&text[copied..at], "\"", word, "\""]);
                    copied = at + word.len();
                    at = copied - 1;
                    values += 1;
                }
            }
            _ => {}
        }
        limits::check("JSON values", values, limits::JSON_VALUES)?;
        at += 1;
    }
    Ok(match copied {
        0 => text.into(),
        _ => (repaired + &text[copied..]).into(),
    })
}
