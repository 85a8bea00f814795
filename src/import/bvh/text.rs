//! The words of a BVH file.

use crate::asset::warnings::quoted;
use crate::error::{Error, Result};
use crate::import::file::malformed;
use std::fmt::Display;

/// A place in a file's text.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
}

/// Whether `character` separates words. Some tools end a file with zeros, or with DOS's end-of-file
/// mark.
pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() || ['\0', '\u{1a}', '\u{feff}'].contains(&character)
}

/// Parses a number. A BVH file has no lists, so a comma can only be a decimal comma.
pub(super) fn parse_number(word: &str) -> Option<f64> {
    let number: f64 = word
        .parse()
        .or_else(|_| word.replacen(',', ".", 1).parse())
        .ok()?;
    (number.abs() <= f32::MAX.into()).then_some(number)
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, rest: text }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }

    /// The next word or brace, or nothing at the end. A colon only separates words.
    pub(super) fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches(|it| is_space(it) || it == ':');
        let end = self
            .rest
            .find(|it| is_space(it) || "{}:".contains(it))
            .unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end.max(1).min(self.rest.len()));
        self.rest = rest;
        word
    }

    /// Passes over the lines that start with `#`, which some tools put at the top.
    pub(super) fn skip_comments(&mut self) {
        while let Some(comment) = self.rest.trim_start_matches(is_space).strip_prefix('#') {
            self.rest = comment.trim_start_matches(|it| !['\n', '\r'].contains(&it));
        }
    }

    /// Passes over `keyword`, in any letter case, if it comes next.
    pub(super) fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let is_next = ahead.word().eq_ignore_ascii_case(keyword);
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub(super) fn expect(&mut self, keyword: &str) -> Result<()> {
        let word = self.word();
        word.eq_ignore_ascii_case(keyword)
            .then_some(())
            .ok_or_else(|| self.expected(keyword, word))
    }

    pub(super) fn number(&mut self, what: &str) -> Result<f64> {
        let word = self.word();
        parse_number(word).ok_or_else(|| self.expected(what, word))
    }

    pub(super) fn count(&mut self, what: &str) -> Result<usize> {
        let word = self.word();
        let count = parse_number(word).filter(|count| *count >= 0.0 && count.fract() == 0.0);
        count
            .map(|count| count as usize)
            .ok_or_else(|| self.expected(what, word))
    }

    /// Reads the name before the next opening brace, and skips the brace. Runs of white space
    /// become single spaces.
    pub(super) fn name(&mut self) -> Result<String> {
        self.rest = self.rest.trim_start_matches(is_space);
        let (name, rest) = self
            .rest
            .split_at(self.rest.find(['{', '\n', '\r']).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.expect("{")?;
        Ok(Vec::from_iter(name.split(is_space).filter(|word| !word.is_empty())).join(" "))
    }

    pub(super) fn expected(&self, what: &str, found: &str) -> Error {
        match found {
            "" => malformed(format!("the file ends where {what} should be")),
            _ => self.error_at(
                found,
                format_args!("expected {what}, but found {}", quoted(found)),
            ),
        }
    }

    /// An error on the line of `piece`, which is a slice of the text.
    pub(super) fn error_at(&self, piece: &str, cause: impl Display) -> Error {
        let before = &self.text[..piece.as_ptr().addr() - self.text.as_ptr().addr()];
        let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        malformed(format!("line {line}: {cause}"))
    }
}
