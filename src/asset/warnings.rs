//! The list of what was skipped or repaired. Its length is bounded, whatever a file holds.

use crate::limits;
use std::fmt::Display;

const LONGEST: usize = 600;

/// Adds `message`, unless the list already has it or is full.
pub(crate) fn warn(warnings: &mut Vec<String>, message: impl Display) {
    if warnings.len() < limits::WARNINGS {
        let message = shortened(&message.to_string(), LONGEST);
        if !warnings.contains(&message) {
            warnings.push(message);
        }
    } else if warnings.len() == limits::WARNINGS {
        warnings.push("further warnings were left out".into());
    }
}

/// `text` from a file, quoted for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text, 100))
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
