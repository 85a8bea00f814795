//! The values of a TOML file, each of which knows its line.

use crate::error::{Error, ErrorKind, Result};
use crate::math::Transform;
use crate::names;
use std::collections::HashMap;
use std::fmt::Display;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    file: &'a str,
    text: &'a str,
    offset: usize,
    pub(crate) key: &'a str,
    value: &'a DeValue<'a>,
}

/// A table whose keys are all known.
pub(crate) struct Fields<'a> {
    pub(crate) node: Node<'a>,
    entries: Vec<(&'static str, Node<'a>)>,
}

/// Parses `text` and hands its top table to `read`.
pub(super) fn parse<T>(file: &str, text: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<T> {
    let table = DeTable::parse(text).map_err(|error| {
        let line = line(text, error.span().map_or(0, |span| span.start));
        Error::new(
            ErrorKind::Malformed,
            format!("{file}:{line}: {}", error.message()),
        )
    })?;
    let value = &DeValue::Table(join_spellings(table.into_inner()));
    read(Node {
        file,
        text,
        offset: 0,
        key: "the file",
        value,
    })
}

/// Joins sections that differ only in letter case, such as `[states.idle]` and `[States.walk]`.
/// Sections that cannot be joined stay apart, and are later refused as given twice.
fn join_spellings(top: DeTable) -> DeTable {
    let mut joined = DeTable::new();
    let mut spellings = HashMap::new();
    for (key, mut value) in top {
        let first = spellings
            .entry(key.get_ref().to_ascii_lowercase())
            .or_insert_with(|| key.clone());
        match (joined.get_mut(first).map(Spanned::get_mut), value.get_mut()) {
            (Some(DeValue::Table(old)), DeValue::Table(new))
                if !new.keys().any(|name| old.contains_key(name)) =>
            {
                old.extend(std::mem::take(new));
            }
            (Some(DeValue::Array(old)), DeValue::Array(new)) => {
                std::mem::replace(new, DeArray::new())
                    .into_iter()
                    .for_each(|item| old.push(item));
                old.sort_by_key(|item| item.span().start);
            }
            _ => drop(joined.insert(key, value)),
        }
    }
    joined
}

fn line(text: &str, offset: usize) -> usize {
    text.bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count()
        + 1
}

/// Finds `word` among the `known` keywords. Keywords match in any letter case, and with `-` for
/// `_`.
fn keyword(what: &str, word: &str, known: &[&'static str]) -> Result<&'static str> {
    let folded = word.trim().to_ascii_lowercase().replace('-', "_");
    known
        .iter()
        .copied()
        .find(|known| *known == folded)
        .ok_or_else(|| {
            let nearest = names::nearest(word, known.iter().copied()).unwrap_or_default();
            let all = known.join(", ");
            let message =
                format!("unknown {what} {word:?}; the nearest is {nearest:?} (known here: {all})");
            Error::new(ErrorKind::NotFound, message)
        })
}

impl<'a> Node<'a> {
    /// The file and line.
    pub(crate) fn place(self) -> String {
        format!("{}:{}", self.file, line(self.text, self.offset))
    }

    /// Puts this value's file and line on an error.
    pub(crate) fn at<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.within(self.place()))
    }

    pub(crate) fn error(self, cause: impl Display) -> Error {
        Error::invalid(format!("{}: {cause}", self.place()))
    }

    fn expected(self, what: &str) -> Error {
        let hint = match self.value {
            DeValue::Table(_) => "; a name with a dot in it needs quotes",
            _ => "",
        };
        let (key, found) = (self.key, self.value.type_str());
        self.error(format_args!("{key:?} takes {what}, not this {found}{hint}"))
    }

    /// The whole text of the node's file.
    pub(crate) fn file_text(self) -> &'a str {
        self.text
    }

    pub(crate) fn is_table(self) -> bool {
        self.value.is_table()
    }

    pub(crate) fn is_list(self) -> bool {
        self.value.is_array()
    }

    pub(crate) fn is_text(self) -> bool {
        self.value.is_str()
    }

    pub(crate) fn is_false(self) -> bool {
        self.value.as_bool() == Some(false)
    }

    pub(crate) fn text(self) -> Result<&'a str> {
        self.value
            .as_str()
            .ok_or_else(|| self.expected("text in quotes"))
    }

    /// Looks this value up as a name with `find`, and puts the file and line on any error.
    pub(crate) fn named<T>(self, find: impl FnOnce(&'a str) -> Result<T>) -> Result<T> {
        self.at(find(self.text()?))
    }

    pub(crate) fn keyword(self, known: &[&'static str]) -> Result<&'static str> {
        self.named(|word| keyword(self.key, word, known))
    }

    pub(crate) fn flag(self) -> Result<bool> {
        self.value
            .as_bool()
            .ok_or_else(|| self.expected("true or false"))
    }

    fn wide_number(self) -> Option<f64> {
        match self.value {
            DeValue::Integer(x) => i64::from_str_radix(x.as_str(), x.radix())
                .ok()
                .map(|x| x as f64),
            DeValue::Float(x) => x.as_str().parse().ok(),
            _ => None,
        }
    }

    pub(crate) fn number(self) -> Result<f32> {
        let number = self.wide_number().map(|number| number as f32);
        number
            .filter(|x| x.is_finite())
            .ok_or_else(|| self.expected("a finite number"))
    }

    pub(crate) fn within(self, low: f32, high: f32) -> Result<f32> {
        let (key, number) = (self.key, self.number()?);
        if (low..=high).contains(&number) {
            return Ok(number);
        }
        Err(self.error(format_args!(
            "{key:?} is {number}, which is not between {low} and {high}"
        )))
    }

    pub(crate) fn whole<T: TryFrom<i64>>(self) -> Result<T> {
        let number = self.wide_number().filter(|x| x.fract() == 0.0);
        let number = number.ok_or_else(|| self.expected("a whole number"))?;
        T::try_from(number as i64)
            .map_err(|_| self.error(format_args!("{number} is out of range for {:?}", self.key)))
    }

    pub(crate) fn numbers<const N: usize>(self) -> Result<[f32; N]> {
        let numbers = self.each(Self::number)?;
        let (key, found) = (self.key, numbers.len());
        (numbers.try_into())
            .map_err(|_| self.error(format_args!("{key:?} takes {N} numbers, not {found}")))
    }

    /// Three numbers, or an axis such as `"-z"`.
    pub(crate) fn direction(self) -> Result<[f32; 3]> {
        let Some(text) = self.value.as_str() else {
            return self.numbers();
        };
        let (sign, axis) = text
            .strip_prefix('-')
            .map_or((1.0, text.trim_start_matches('+')), |axis| (-1.0, axis));
        let axis = self.at(keyword("axis", axis, &["x", "y", "z"]))?;
        Ok(["x", "y", "z"].map(|each| if each == axis { sign } else { 0.0 }))
    }

    /// Reads a name and returns its index among `names`. An item with no name can be given by its
    /// index instead.
    pub(crate) fn index<'n>(
        self,
        what: &str,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Result<usize> {
        if self.wide_number().is_none() {
            return self.named(|name| names::find(what, name, names));
        }
        let (index, count) = (self.whole()?, names.count());
        if index < count {
            return Ok(index);
        }
        Err(self.error(format_args!(
            "there is no {what} {index}: the {count} are numbered from 0"
        )))
    }

    pub(crate) fn joint(self, joints: &[crate::Joint]) -> Result<usize> {
        self.index("joint", joints.iter().map(|joint| joint.name.as_str()))
    }

    /// The items of a list. Any other value counts as a list of one item.
    pub(crate) fn items(self) -> Vec<Self> {
        let Some(items) = self.value.as_array() else {
            return vec![self];
        };
        let node = |item: &'a Spanned<_>| Self {
            offset: item.span().start,
            value: item.get_ref(),
            ..self
        };
        items.iter().map(node).collect()
    }

    pub(crate) fn each<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.items().into_iter().map(read).collect()
    }

    /// The entries of a table whose keys are the user's names, in the file's order.
    pub(crate) fn entries(self) -> Result<Vec<Self>> {
        let table = self
            .value
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        self.at(crate::limits::check("entries", table.len(), 4096))?;
        let mut entries: Vec<_> = (table.iter())
            .map(|(key, value)| Self {
                offset: key.span().start,
                key: key.get_ref(),
                value: value.get_ref(),
                ..self
            })
            .collect();
        entries.sort_by_key(|entry| entry.offset);
        Ok(entries)
    }

    /// A table whose keys are among `known`.
    pub(crate) fn fields(self, known: &[&'static str]) -> Result<Fields<'a>> {
        let mut fields = Fields {
            node: self,
            entries: Vec::new(),
        };
        for entry in self.entries()? {
            let key = entry.at(keyword("key", entry.key, known))?;
            if fields.get(key).is_some() {
                return Err(entry.error(format_args!("{key:?} is given twice")));
            }
            fields.entries.push((key, entry));
        }
        Ok(fields)
    }

    /// An empty table that stands in for a table that was left out of this node.
    pub(crate) fn no_fields(self) -> Fields<'a> {
        Fields {
            node: self,
            entries: Vec::new(),
        }
    }

    /// One entry of a table, before its other keys are checked.
    pub(crate) fn peek(self, key: &str) -> Result<Self> {
        let entry = self
            .entries()?
            .into_iter()
            .find(|entry| entry.key.eq_ignore_ascii_case(key));
        entry.ok_or_else(|| self.lacks(key))
    }

    fn lacks(self, key: &str) -> Error {
        self.error(format_args!("{key:?} is missing from {}", self.key))
    }
}

impl<'a> Fields<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries
            .iter()
            .find(|entry| entry.0 == key)
            .map(|entry| entry.1)
    }

    /// Each key that is given, in its known spelling, with its value.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, Node<'a>)> {
        self.entries.iter().copied()
    }

    pub(crate) fn need(&self, key: &str) -> Result<Node<'a>> {
        self.get(key).ok_or_else(|| self.node.lacks(key))
    }

    pub(crate) fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub(crate) fn flag(&self, key: &str, default: bool) -> Result<bool> {
        self.get(key).map_or(Ok(default), Node::flag)
    }

    pub(crate) fn items(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map_or_else(Vec::new, Node::items)
    }

    pub(crate) fn entries(&self, key: &str) -> Result<Vec<Node<'a>>> {
        self.get(key).map_or(Ok(Vec::new()), Node::entries)
    }

    /// The entry for whichever of `keys` is given, if any. It is an error to give two.
    pub(crate) fn one_of(&self, keys: &[&str]) -> Result<Option<(&'static str, Node<'a>)>> {
        let mut given = self.entries.iter().filter(|entry| keys.contains(&entry.0));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, node))) => Err(node.error(format_args!(
                "{first:?} and {second:?} cannot both be given"
            ))),
            (only, _) => Ok(only.copied()),
        }
    }

    /// Reads a transform from the keys `translation`, `rotation` and `scale`.
    pub(crate) fn transform(&self) -> Result<Transform> {
        let rest = Transform::IDENTITY;
        let transform = Transform {
            translation: self
                .read("translation", Node::numbers)?
                .unwrap_or(rest.translation),
            rotation: self
                .read("rotation", Node::numbers)?
                .unwrap_or(rest.rotation),
            scale: self.read("scale", Node::numbers)?.unwrap_or(rest.scale),
        };
        self.node.at(transform.checked())
    }
}
