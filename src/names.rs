//! Turning names into handles, once, at load.

use crate::error::{Error, ErrorKind, Result};
use std::collections::HashMap;

#[cfg(test)]
thread_local! {
    /// How many names this thread has read in scans, which tests take as a measure of work.
    pub(crate) static SCANNED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Counts one name towards `SCANNED` in a test, and does nothing otherwise.
fn count_scanned(_: &&str) {
    #[cfg(test)]
    SCANNED.set(SCANNED.get() + 1);
}

/// The index of the one entry of `names` that equals `wanted`. `what` is the noun for messages.
pub(crate) fn find<'a>(
    what: &str,
    wanted: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize> {
    let mut matches = names
        .clone()
        .inspect(count_scanned)
        .enumerate()
        .filter(|(_, name)| *name == wanted);
    match (matches.next(), matches.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some((first, _)), Some((second, _))) => Err(Error::new(
            ErrorKind::Ambiguous,
            format!("the name {wanted:?} is ambiguous: {what}s {first} and {second} both have it"),
        )),
        _ => {
            let hint = nearest(wanted, names)
                .map(|name| format!("; the nearest is {name:?}"))
                .unwrap_or_default();
            let message = format!("no {what} is named {wanted:?}{hint}");
            Err(Error::new(ErrorKind::NotFound, message))
        }
    }
}

/// The entry of `names` that is most like `wanted`. Namespaces only break ties.
pub(crate) fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing is quadratic in the length, and a file may hold a name of any length.
    let fold = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    let (whole, bare) = (fold(wanted), fold(without_namespace(wanted)));
    let likeness = |name: &str| {
        [(&bare, without_namespace(name)), (&whole, name)]
            .map(|(wanted, name)| strsim::jaro_winkler(wanted, &fold(name)))
    };
    names
        .map(|name| (likeness(name), name))
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, name)| name)
}

/// `name` without what a tool put in front of it, as in `Armature|mixamorig:Hips`.
pub(crate) fn without_namespace(name: &str) -> &str {
    name.rsplit([':', '|']).next().unwrap_or(name)
}

/// FNV-1a over `bytes`, continuing from `seed`.
pub(crate) fn hash(seed: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(seed ^ 0xcbf2_9ce4_8422_2325, step)
}

/// What every named handle is: 48 bits of the name's hash above the index it had when it was made.
///
/// The index makes resolving one comparison. The hash lets a handle outlive a reload that moves
/// its entry, and exposes a handle that belongs elsewhere.
/// It is packed so that an event, which holds two, has no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(C, packed(2))]
pub(crate) struct Key(pub(crate) u64);

impl Key {
    pub(crate) fn index(self) -> usize {
        usize::from(self.0 as u16)
    }

    pub(crate) fn same_name(self, other: Key) -> bool {
        self.name_hash() == other.name_hash()
    }

    fn name_hash(self) -> u64 {
        self.0 >> 16
    }

    /// The key of the entry at `index`. `twins` is how many earlier entries have the same name.
    fn new(scope: u64, name: &str, twins: usize, index: usize) -> Self {
        let hash = hash(hash(scope, name.as_bytes()), &(twins as u64).to_le_bytes());
        Self(hash << 16 | index as u64)
    }
}

/// Named things of one sort, addressed by index inside the library and by [`Key`] outside.
#[derive(Clone, Debug)]
pub(crate) struct Table<T> {
    keys: Vec<Key>,
    names: Vec<String>,
    pub(crate) items: Vec<T>,
    /// The index for each name's hash. It resolves a handle that has lost its index, as happens in
    /// `to_bits`.
    by_name_hash: HashMap<u64, u16>,
    /// The scope of the entries.
    scope: u64,
    /// Whether any two entries have the same name.
    has_twins: bool,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            names: Vec::new(),
            items: Vec::new(),
            by_name_hash: HashMap::new(),
            scope: 0,
            has_twins: false,
        }
    }
}

impl<T> Table<T> {
    /// Adds `entries`, whose names may repeat. Their keys differ from the keys of entries with the
    /// same names in another `scope`. All entries of one table must have the same scope.
    pub(crate) fn extend<'a>(
        &mut self,
        scope: u64,
        entries: impl IntoIterator<Item = (&'a str, T)>,
    ) {
        let mut twins = HashMap::<String, usize>::new();
        self.names()
            .for_each(|name| *twins.entry(name.into()).or_default() += 1);
        for (name, item) in entries {
            let count = twins.entry(name.into()).or_default();
            self.push_twin(scope, name, *count, item);
            *count += 1;
        }
    }

    /// Adds an entry. `twins` is how many entries have its name already.
    fn push_twin(&mut self, scope: u64, name: &str, twins: usize, item: T) -> Key {
        let key = Key::new(scope, name, twins, self.keys.len());
        (self.by_name_hash.entry(key.name_hash())).or_insert(key.index() as u16);
        self.scope = scope;
        self.has_twins |= twins > 0;
        self.keys.push(key);
        self.names.push(name.to_owned());
        self.items.push(item);
        key
    }

    /// Adds an entry, refusing a name that is taken or a table that is full.
    pub(crate) fn insert(&mut self, what: &str, scope: u64, name: &str, item: T) -> Result<Key> {
        crate::limits::check(&format!("{what}s"), self.keys.len() + 1, 4096)?;
        if self.position(name).is_some() {
            return Err(Error::invalid(format!("two {what}s are named {name:?}")));
        }
        Ok(self.push_twin(scope, name, 0, item))
    }

    /// The index of the first entry that is called `name`.
    fn position(&self, name: &str) -> Option<usize> {
        let index = self.resolve_by_name_hash(Key::new(self.scope, name, 0, 0))?;
        if self.names[index] == name {
            return Some(index);
        }
        // Another name has the same hash.
        self.names().position(|known| known == name)
    }

    #[inline]
    pub(crate) fn resolve(&self, key: Key) -> Option<usize> {
        if self.keys.get(key.index()) == Some(&key) {
            return Some(key.index());
        }
        self.resolve_by_name_hash(key)
    }

    /// The slow path of [`Self::resolve`]. It stays out of line, since a handle that Rust code
    /// looked up has the right index.
    #[inline(never)]
    fn resolve_by_name_hash(&self, key: Key) -> Option<usize> {
        self.by_name_hash.get(&key.name_hash()).map(|&at| at.into())
    }

    pub(crate) fn find(&self, what: &str, name: &str) -> Result<Key> {
        let index = match self.position(name) {
            Some(index) if !self.has_twins => index,
            // Only a scan can name a twin, or suggest the nearest name.
            _ => find(what, name, self.names())?,
        };
        Ok(self.keys[index])
    }

    pub(crate) fn key(&self, index: usize) -> Key {
        self.keys[index]
    }

    pub(crate) fn keys(&self) -> impl ExactSizeIterator<Item = Key> + Clone {
        self.keys.iter().copied()
    }

    pub(crate) fn name(&self, key: Key) -> Option<&str> {
        self.resolve(key).map(|index| self.names[index].as_str())
    }

    pub(crate) fn name_at(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// The index here of the entry that has `index` in `other`.
    pub(crate) fn counterpart<U>(&self, other: &Table<U>, index: usize) -> Option<usize> {
        self.resolve(*other.keys.get(index)?)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().map(String::as_str).inspect(count_scanned)
    }
}

impl Table<()> {
    /// The index of `name`, which is added if it is new and there are fewer than `limit`.
    pub(crate) fn intern(&mut self, what: &str, name: &str, limit: usize) -> Result<u16> {
        if self.position(name).is_none() {
            crate::limits::check(&format!("{what}s"), self.keys.len() + 1, limit)?;
        }
        Ok(self.key_or_insert(name).index() as u16)
    }

    /// The key of `name`, which is added if it is new.
    pub(crate) fn key_or_insert(&mut self, name: &str) -> Key {
        match self.position(name) {
            Some(index) => self.keys[index],
            None => self.push_twin(0, name, 0, ()),
        }
    }
}

/// Declares a public handle around a [`Key`].
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name(pub(crate) $crate::names::Key);

        impl $name {
            /// The handle as a number, to pass through another language. Equal handles give equal
            /// numbers, also across a reload.
            pub fn to_bits(self) -> u64 {
                self.0.0 >> 16 << 16
            }

            /// Undoes [`Self::to_bits`]. Any other number gives a handle that every call refuses.
            pub fn from_bits(bits: u64) -> Self {
                Self($crate::names::Key(bits))
            }
        }

        // Handles from before and after a reload are equal when they name the same thing.
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0.same_name(other.0)
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                state.write_u64(self.0.0 >> 16);
            }
        }
    };
}
pub(crate) use handle;

#[cfg(test)]
mod tests {
    use super::*;

    fn table(names: &[&str]) -> Table<()> {
        let mut table = Table::default();
        table.extend(7, names.iter().map(|name| (*name, ())));
        table
    }

    #[test]
    fn a_handle_with_no_index_is_resolved_without_a_scan() {
        let mut table = table(&["idle", "walk", "run", "walk"]);
        // With the keys gone, a scan would find nothing.
        let keys = std::mem::take(&mut table.keys);
        for (index, key) in keys.iter().enumerate() {
            assert_eq!(table.resolve(Key(key.name_hash() << 16)), Some(index));
        }
        assert_eq!(table.resolve(Key::new(7, "swim", 0, 0)), None);
    }

    #[test]
    fn names_with_the_same_hash_are_told_apart() {
        let mut table = table(&["idle", "walk"]);
        for name in ["walk", "swim"] {
            (table.by_name_hash).insert(Key::new(7, name, 0, 0).name_hash(), 0);
        }
        assert_eq!(table.position("walk"), Some(1));
        assert_eq!(table.position("swim"), None);
    }

    #[test]
    fn a_name_is_found_without_a_scan_unless_it_may_have_a_twin() {
        let mut unique = table(&["idle", "walk", "run"]);
        // A scan would now call the name ambiguous.
        unique.names[0] = "run".into();
        assert_eq!(unique.find("clip", "run").unwrap().index(), 2);

        let twins = table(&["walk", "run", "walk"]);
        let error = twins.find("clip", "walk").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Ambiguous);
        assert_eq!(twins.find("clip", "run").unwrap().index(), 1);
    }
}
