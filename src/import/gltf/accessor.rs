//! Typed arrays: strided, quantized, sparse or all zero.

use super::json::Index;
use super::json::entry;
use super::schema::{Accessor, SparsePart};
use super::store::Store;
use crate::asset::warnings::quoted;
use crate::error::Result;
use crate::import::file::malformed;

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
}

impl Component {
    fn new(Index(code): Index) -> Result<Self> {
        use Component::*;
        let known = code
            .checked_sub(5120)
            .and_then(|at| [I8, U8, I16, U16, I32, U32, F32].get(at).copied());
        known.ok_or_else(|| malformed(format!("{code} is not a component type")))
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }

    /// The number that starts `bytes`, scaled to at most 1 if `normalized`.
    fn read(self, bytes: &[u8], normalized: bool) -> f64 {
        let two = || [bytes[0], bytes[1]];
        let four = || [bytes[0], bytes[1], bytes[2], bytes[3]];
        let (number, largest): (f64, f64) = match self {
            Self::I8 => ((bytes[0] as i8).into(), i8::MAX.into()),
            Self::U8 => (bytes[0].into(), u8::MAX.into()),
            Self::I16 => (i16::from_le_bytes(two()).into(), i16::MAX.into()),
            Self::U16 => (u16::from_le_bytes(two()).into(), u16::MAX.into()),
            Self::I32 => (i32::from_le_bytes(four()).into(), i32::MAX.into()),
            Self::U32 => (u32::from_le_bytes(four()).into(), u32::MAX.into()),
            Self::F32 => return f32::from_le_bytes(four()).into(),
        };
        if normalized {
            (number / largest).max(-1.0)
        } else {
            number
        }
    }
}

/// What the integers of an accessor stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Integers {
    /// The integers are fractions if the file says that they are normalized.
    AsDeclared,
    /// The integers are always fractions, since rotations, colours and weights can mean nothing
    /// else.
    Fractions,
    /// The integers are never fractions.
    Whole,
}

impl<'a> Store<'a, '_> {
    fn accessor(&self, index: Index) -> Result<&'a Accessor> {
        let accessor = entry(&self.document.accessors, "accessor", index)?.as_ref();
        accessor.ok_or_else(|| malformed(format!("accessor {} has a malformed member", index.0)))
    }

    /// Whether an accessor has any data. The accessors of a Draco mesh have none.
    pub(super) fn is_stored(&self, index: Index) -> Result<bool> {
        let accessor = self.accessor(index)?;
        Ok(accessor.buffer_view.is_some() || accessor.sparse.is_some())
    }

    /// How many numbers each element of an accessor has.
    pub(super) fn width(&self, index: Index) -> Result<usize> {
        match self.accessor(index)?.shape.as_str() {
            "SCALAR" => Ok(1),
            "VEC2" => Ok(2),
            "VEC3" => Ok(3),
            "VEC4" => Ok(4),
            "MAT4" => Ok(16),
            other => Err(malformed(format!(
                "accessor {} has the type {}",
                index.0,
                quoted(other)
            ))),
        }
    }

    /// The elements of an accessor that must have `N` finite numbers in each.
    pub(super) fn floats<const N: usize>(
        &mut self,
        index: Index,
        integers: Integers,
    ) -> Result<Vec<[f32; N]>> {
        let elements = self.elements(index, integers, |number| number as f32)?;
        match (elements.iter())
            .position(|element: &[f32; N]| !element.iter().all(|x| x.is_finite()))
        {
            Some(at) => Err(malformed(format!(
                "accessor {}: element {at} is not finite",
                index.0
            ))),
            None => Ok(elements),
        }
    }

    /// The elements of an accessor that must have `N` numbers in each.
    pub(super) fn elements<T: Copy + Default, const N: usize>(
        &mut self,
        index: Index,
        integers: Integers,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let (accessor, width) = (self.accessor(index)?, self.width(index)?);
        let elements = match width == N {
            true => self.decode(accessor, integers, convert),
            false => Err(malformed(format!(
                "it has {width} numbers per element, not {N}"
            ))),
        };
        elements.map_err(|error| error.within(format_args!("accessor {}", index.0)))
    }

    fn decode<T: Copy + Default, const N: usize>(
        &mut self,
        accessor: &Accessor,
        integers: Integers,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let component = Component::new(accessor.component_type)?;
        let count = accessor
            .count
            .ok_or_else(|| malformed("it has no count"))?
            .0;
        let normalized = match integers {
            Integers::AsDeclared => *accessor.normalized,
            other => other == Integers::Fractions,
        };
        let size = component.size() * N;
        let element = |bytes: &[u8]| -> [T; N] {
            std::array::from_fn(|at| {
                convert(component.read(&bytes[at * component.size()..], normalized))
            })
        };

        let mut elements = match accessor.buffer_view {
            Some(view) => {
                let bytes = self.view(view)?;
                let stride = match self.document.buffer_views[view.0].byte_stride.0 {
                    0 => size,
                    stride => stride,
                };
                let stored = strided(&bytes, *accessor.byte_offset, count, size, stride)?;
                self.spend(count, size_of::<[T; N]>())?;
                stored.map(element).collect()
            }
            None => {
                self.spend(count, size_of::<[T; N]>())?;
                vec![[T::default(); N]; count]
            }
        };
        if let Some(sparse) = &accessor.sparse {
            let mut view = |part: &SparsePart| {
                self.view(
                    (part.buffer_view).ok_or_else(|| malformed("its sparse data is missing"))?,
                )
            };
            let (places, values) = (view(&sparse.indices)?, view(&sparse.values)?);
            let (place, changes) = (
                Component::new(sparse.indices.component_type)?,
                sparse.count.0,
            );
            if changes > count {
                return Err(malformed("it has more sparse elements than elements"));
            }
            let offsets = (*sparse.indices.byte_offset, *sparse.values.byte_offset);
            let places = strided(&places, offsets.0, changes, place.size(), place.size())?;
            for (at, value) in places.zip(strided(&values, offsets.1, changes, size, size)?) {
                let at = place.read(at, false);
                let slot = elements.get_mut(at as usize).filter(|_| at >= 0.0);
                *slot.ok_or_else(|| malformed("a sparse index is out of range"))? = element(value);
            }
        }
        Ok(elements)
    }
}

/// `count` slices of `size` bytes that start `stride` apart.
fn strided(
    bytes: &[u8],
    Index(offset): Index,
    count: usize,
    size: usize,
    stride: usize,
) -> Result<impl Iterator<Item = &[u8]>> {
    if stride < size {
        return Err(malformed("its stride is less than the size of an element"));
    }
    let last = count.saturating_sub(1).saturating_mul(stride);
    if count > 0 && last.saturating_add(offset).saturating_add(size) > bytes.len() {
        let message = format!("its {count} elements run past the end of their buffer view");
        return Err(malformed(message));
    }
    Ok((0..count).map(move |at| &bytes[offset + at * stride..][..size]))
}
