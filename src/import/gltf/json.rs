//! JSON values in types that forgive what exporters write.

use crate::import::file::malformed;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::ops::Deref;

/// An index, count or offset. `3.0` is as good as `3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Index(pub(super) usize);

/// The entry of a list of `what`s that the file refers to.
pub(super) fn entry<'a, T>(list: &'a [T], what: &str, Index(index): Index) -> crate::Result<&'a T> {
    (list.get(index)).ok_or_else(|| malformed(format!("{what} {index} does not exist")))
}

impl<'de> Deserialize<'de> for Index {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        if number < 0.0 || number.fract() != 0.0 {
            let message = format!("{number} is not an index or a count");
            return Err(D::Error::custom(message));
        }
        Ok(Self(number as usize))
    }
}

/// A value for which `null` means the default.
#[derive(Debug, Default)]
pub(super) struct Nullable<T>(T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

impl<T> Deref for Nullable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A value that animation can do without: anything of the wrong shape means the default.
#[derive(Debug, Default)]
pub(super) struct Lenient<T>(T);

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(serde_json::from_str(text).unwrap_or_default()))
    }
}

impl<T> Deref for Lenient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A keyword. A value that is not a string is kept as its JSON text, which matches no keyword.
#[derive(Debug)]
pub(super) struct Word(pub(super) String);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(
            serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        ))
    }
}

/// Declares JSON objects whose every member may be absent.
macro_rules! objects {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub(super) struct $name {
            $($(#[$attribute])* pub(super) $field: $type,)*
        }
    )*};
}
pub(super) use objects;
