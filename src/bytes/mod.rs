//! Writing and reading stored data: little-endian fields, within a versioned and checksummed
//! envelope.

mod envelope;

pub(crate) use envelope::{Content, HEADER_BYTES};

use crate::error::{Error, ErrorKind, Result};
use crate::names::Key;
use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};
use std::ops::Range;
use xxhash_rust::xxh3::Xxh3Default;

/// The error for data whose checksum holds, but which the library could not have written.
#[cold]
pub(crate) fn damaged(cause: &str) -> Error {
    Error::new(
        ErrorKind::Malformed,
        format!("the data is damaged: {cause}"),
    )
}

#[inline(always)]
pub(crate) fn intact(condition: bool, cause: &str) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(damaged(cause))
    }
}

/// Where fields go: into memory, or into a hash.
pub(crate) trait Sink: Sized {
    fn bytes(&mut self, bytes: &[u8]);

    #[inline(always)]
    fn put(&mut self, value: &impl Field) {
        value.write(self);
    }

    #[inline]
    fn count(&mut self, count: usize) {
        self.put(&(count as u32));
    }

    /// Writes a count of bytes, and then the bytes.
    #[inline]
    fn blob(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.bytes(bytes);
    }

    /// Writes a count of fields, and then the fields. The result reads back as a `Vec`.
    fn list<T: Field>(&mut self, items: &[T]) {
        self.count(items.len());
        items.iter().for_each(|item| self.put(item));
    }
}

impl Sink for Vec<u8> {
    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// A sink that keeps only a hash.
#[derive(Default)]
pub(crate) struct Digest(Xxh3Default);

impl Digest {
    pub(crate) fn of(write: impl FnOnce(&mut Self)) -> u64 {
        let mut digest = Self::default();
        write(&mut digest);
        digest.0.digest()
    }
}

impl Sink for Digest {
    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }
}

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    /// A float of a greater magnitude is refused, as a NaN always is.
    pub(crate) largest: f64,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            at: 0,
            largest: f64::INFINITY,
        }
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    pub(crate) fn position(&self) -> usize {
        self.at
    }

    /// Passes over `len` bytes, and returns where they are.
    #[inline]
    pub(crate) fn skip(&mut self, len: usize) -> Result<Range<usize>> {
        intact(
            len <= self.bytes.len() - self.at,
            "a part runs past the end",
        )?;
        self.at += len;
        Ok(self.at - len..self.at)
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        Ok(&self.bytes[self.skip(len)?])
    }

    #[inline]
    pub(crate) fn pod<T: Pod>(&mut self) -> Result<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    #[inline]
    pub(crate) fn get<T: Field>(&mut self) -> Result<T> {
        T::read(self)
    }

    /// Reads the count of a list. Each item takes at least a byte, so a count above the remaining
    /// bytes is refused, and cannot ask for undue memory or time.
    #[inline]
    pub(crate) fn count(&mut self) -> Result<usize> {
        let count = self.get::<u32>()? as usize;
        intact(count <= self.rest().len(), "a list is longer than the data")?;
        Ok(count)
    }

    /// Reads a list. If it has more than `limit` items, it is refused before they are read. `what`
    /// names the items in the error.
    pub(crate) fn at_most<T: Field>(&mut self, what: &str, limit: usize) -> Result<Vec<T>> {
        crate::limits::check(what, self.clone().count()?, limit)?;
        self.get()
    }

    pub(crate) fn blob(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }

    pub(crate) fn finish(&self) -> Result<()> {
        intact(self.rest().is_empty(), "it goes on after its last part")
    }
}

/// A value of a stored format. How it is written must never change within a version of that format.
pub(crate) trait Field: Sized {
    fn write(&self, sink: &mut impl Sink);
    fn read(reader: &mut Reader) -> Result<Self>;
}

macro_rules! numbers {
    ($($type:ty),* => |$value:ident, $reader:ident| $is_valid:expr) => {$(
        impl Field for $type {
            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                sink.bytes(&self.to_le_bytes());
            }

            #[inline(always)]
            fn read($reader: &mut Reader) -> Result<Self> {
                let $value = Self::from_le_bytes($reader.pod()?);
                intact($is_valid, "a number is out of range")?;
                Ok($value)
            }
        }
    )*};
}

numbers!(u8, i8, u16, u32, i32, u64, i64 => |value, reader| true);
numbers!(f32, f64 => |value, reader| Into::<f64>::into(value).abs() <= reader.largest);

/// Makes a struct a [`Field`] that is stored as the listed fields, in that order.
macro_rules! fields {
    ($type:ty { $($field:tt),* $(,)? }) => {
        impl $crate::bytes::Field for $type {
            #[inline]
            fn write(&self, sink: &mut impl $crate::bytes::Sink) {
                $(sink.put(&self.$field);)*
            }

            #[inline]
            fn read(reader: &mut $crate::bytes::Reader) -> $crate::error::Result<Self> {
                Ok(Self { $($field: reader.get()?),* })
            }
        }
    };
}
pub(crate) use fields;

/// Makes an enum a [`Field`] that is stored as a variant's number, and then the variant's fields.
macro_rules! variants {
    ($type:ty { $($tag:literal => $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl $crate::bytes::Field for $type {
            fn write(&self, sink: &mut impl $crate::bytes::Sink) {
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        sink.put(&u8::to_le($tag));
                        $($(sink.put($item);)*)?
                        $($(sink.put($field);)*)?
                    }
                )*}
            }

            fn read(reader: &mut $crate::bytes::Reader) -> $crate::error::Result<Self> {
                match reader.get::<u8>()? {
                    $($tag => {
                        $($(let $item = reader.get()?;)*)?
                        $($(let $field = reader.get()?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    _ => Err($crate::bytes::damaged("a value is of no known sort")),
                }
            }
        }
    };
}
pub(crate) use variants;

/// Makes a type a [`Field`] that is stored as another.
macro_rules! stored_as {
    ($($type:ty as $other:ty: $to:expr, $from:expr;)*) => {$(
        impl Field for $type {
            #[inline]
            fn write(&self, sink: &mut impl Sink) {
                sink.put(&($to)(*self));
            }

            #[inline]
            fn read(reader: &mut Reader) -> Result<Self> {
                reader.get::<$other>().map($from)
            }
        }
    )*};
}

stored_as! {
    bool as u8: u8::from, |byte| byte != 0;
    usize as u32: |number| number as u32, |number| number as usize;
    Key as u64: |key: Key| key.0, Key;
    Vec2 as [f32; 2]: <[f32; 2]>::from, Vec2::from;
    Vec3 as [f32; 3]: <[f32; 3]>::from, Vec3::from;
    Vec4 as [f32; 4]: <[f32; 4]>::from, Vec4::from;
    std::time::Duration as u64: |time: std::time::Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX), std::time::Duration::from_nanos;
}

impl<T: Field + Copy + Default, const N: usize> Field for [T; N] {
    #[inline]
    fn write(&self, sink: &mut impl Sink) {
        self.iter().for_each(|item| sink.put(item));
    }

    #[inline]
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = reader.get()?;
        }
        Ok(items)
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn write(&self, sink: &mut impl Sink) {
        sink.put(&self.0);
        sink.put(&self.1);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        Ok((reader.get()?, reader.get()?))
    }
}

impl<T: Field> Field for Option<T> {
    fn write(&self, sink: &mut impl Sink) {
        sink.put(&self.is_some());
        self.iter().for_each(|value| sink.put(value));
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        reader.get::<bool>()?.then(|| reader.get()).transpose()
    }
}

impl<T: Field> Field for Vec<T> {
    fn write(&self, sink: &mut impl Sink) {
        sink.list(self);
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        (0..reader.count()?).map(|_| reader.get()).collect()
    }
}

impl Field for String {
    fn write(&self, sink: &mut impl Sink) {
        sink.blob(self.as_bytes());
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        String::from_utf8(reader.blob()?.into()).map_err(|_| damaged("a name is not UTF-8"))
    }
}
