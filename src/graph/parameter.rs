//! Typed inputs of a graph. An instance keeps them as a few 32-bit words.

use super::Graph;
use crate::error::{Error, Result, require};
use crate::math::Transform;
use crate::names::Key;
use std::marker::PhantomData;

/// An input of a definition, holding a `T`. It fits every definition that has a parameter of the
/// same name and type, so it outlives reloads.
#[derive(Debug)]
pub struct Parameter<T> {
    pub(crate) key: Key,
    value: PhantomData<fn(T)>,
}

impl<T> Parameter<T> {
    /// The handle as a number, to pass through another language.
    pub fn to_bits(self) -> u64 {
        self.key.0
    }

    /// Undoes [`Self::to_bits`]. Any other number, or another `T`, gives a handle that every call
    /// refuses.
    pub fn from_bits(bits: u64) -> Self {
        Self {
            key: Key(bits),
            value: PhantomData,
        }
    }
}

impl<T: ParameterValue> Parameter<T> {
    /// The parameter's key, and the type that it must hold.
    pub(super) fn untyped(self) -> (Key, ParameterType) {
        (self.key, T::TYPE)
    }
}

impl<T> Clone for Parameter<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Parameter<T> {}

/// A parameter that stays set until a transition uses it up. `Trigger(false)` clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trigger(pub bool);

/// What a [`Parameter`] can hold: `f32`, `i32`, `bool`, [`Trigger`], `[f32; 3]` or [`Transform`].
pub trait ParameterValue: sealed::Words + Copy {}

/// Which [`ParameterValue`] a parameter holds. It displays as its name in a definition file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParameterType {
    /// `f32`
    Float,
    /// `i32`
    Int,
    /// `bool`
    Bool,
    /// [`Trigger`]
    Trigger,
    /// `[f32; 3]`
    Vector,
    /// [`Transform`]
    Transform,
}

impl std::fmt::Display for ParameterType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Float => "float",
            Self::Int => "int",
            Self::Bool => "bool",
            Self::Trigger => "trigger",
            Self::Vector => "vector",
            Self::Transform => "transform",
        })
    }
}

mod sealed {
    pub trait Words: Sized {
        const TYPE: super::ParameterType;
        const COUNT: usize;
        fn encode(self, words: &mut [u32]) -> crate::Result<()>;
        fn decode(words: &[u32]) -> Self;
    }
}

macro_rules! parameter_value {
    ($type:ty, $name:ident, $count:literal, |$value:ident| $encode:expr, |$words:ident| $decode:expr) => {
        impl ParameterValue for $type {}

        impl sealed::Words for $type {
            const TYPE: ParameterType = ParameterType::$name;
            const COUNT: usize = $count;

            #[inline]
            fn encode(self, words: &mut [u32]) -> Result<()> {
                let $value = self;
                words[..$count].copy_from_slice(&bytemuck::cast::<_, [u32; $count]>($encode));
                Ok(())
            }

            #[inline]
            fn decode($words: &[u32]) -> Self {
                $decode
            }
        }
    };
}

fn finite<const N: usize>(numbers: [f32; N]) -> Result<[f32; N]> {
    require(
        numbers.iter().all(|x| x.is_finite()),
        "a parameter's value is not finite",
    )?;
    Ok(numbers)
}

fn cast<T: bytemuck::Pod>(words: &[u32]) -> T {
    *bytemuck::from_bytes(bytemuck::cast_slice(&words[..size_of::<T>() / 4]))
}

parameter_value!(f32, Float, 1, |value| finite([value])?, |words| cast(words));
parameter_value!(i32, Int, 1, |value| value, |words| cast(words));
parameter_value!(bool, Bool, 1, |value| u32::from(value), |words| words[0]
    != 0);
parameter_value!(Trigger, Trigger, 1, |value| u32::from(value.0), |words| {
    Trigger(words[0] != 0)
});
parameter_value!([f32; 3], Vector, 3, |value| finite(value)?, |words| cast(
    words
));
parameter_value!(
    Transform,
    Transform,
    10,
    |value| value.checked()?,
    |words| cast(words)
);

/// A checked value with its parameter, of any type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawValue {
    key: Key,
    holds: ParameterType,
    words: [u32; 10],
}

impl RawValue {
    #[inline]
    pub(crate) fn new<T: ParameterValue>(parameter: Parameter<T>, value: T) -> Result<Self> {
        let mut words = [0; 10];
        value.encode(&mut words)?;
        Ok(Self {
            key: parameter.key,
            holds: T::TYPE,
            words,
        })
    }

    #[inline]
    pub(super) fn resolve<'a>(&'a self, graph: &'a Graph) -> Result<(&'a Slot, &'a [u32])> {
        let slot = &graph.parameters.items[graph.parameter_index(self.key, self.holds)?];
        if slot.is_checked {
            graph.check_scaling(slot, &self.words)?;
        }
        Ok((slot, &self.words[..slot.count]))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub(crate) holds: ParameterType,
    pub(super) word: usize,
    pub(super) count: usize,
    /// Whether clocks or transitions depend on the parameter, and not only the pose.
    pub(super) steers: bool,
    /// Whether its values must pass [`Graph::check_scaling`].
    pub(super) is_checked: bool,
}

/// Where a parameter of type `T` lives in a record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<T>(pub(super) usize, PhantomData<T>);

impl<T: ParameterValue> Word<T> {
    /// Reads a value from the start of the words that it is given.
    pub(super) const FIRST: Self = Self(0, PhantomData);

    #[inline(always)]
    pub(crate) fn read(self, words: &[u32]) -> T {
        T::decode(&words[self.0..])
    }
}

impl Graph {
    pub(crate) fn add_parameter<T: ParameterValue>(
        &mut self,
        name: &str,
        default: T,
    ) -> Result<Parameter<T>> {
        let mut words = [0; 10];
        default.encode(&mut words)?;
        let slot = Slot {
            holds: T::TYPE,
            word: self.defaults.len(),
            count: T::COUNT,
            steers: false,
            is_checked: false,
        };
        let key = self.parameters.insert("parameter", 0, name, slot)?;
        self.defaults.extend(&words[..T::COUNT]);
        Ok(Parameter::from_bits(key.0))
    }

    pub(crate) fn find_parameter<T: ParameterValue>(&self, name: &str) -> Result<Parameter<T>> {
        let key = self.parameters.find("parameter", name)?;
        match self.parameters.items[key.index()].holds {
            found if found == T::TYPE => Ok(Parameter::from_bits(key.0)),
            found => Err(Error::invalid(format!(
                "parameter {name:?} is of type {found}, not {}",
                T::TYPE
            ))),
        }
    }

    #[inline]
    pub(super) fn parameter_index(&self, key: Key, holds: ParameterType) -> Result<usize> {
        (self.parameters.resolve(key))
            .filter(|index| self.parameters.items[*index].holds == holds)
            .ok_or_else(|| Error::bad_handle("the definition has no such parameter"))
    }

    pub(crate) fn word<T: ParameterValue>(&self, parameter: Parameter<T>) -> Result<Word<T>> {
        let index = self.parameter_index(parameter.key, T::TYPE)?;
        Ok(Word(self.parameters.items[index].word, PhantomData))
    }

    /// As [`Self::word`], for a parameter that clocks or transitions will depend on.
    pub(super) fn steering_word<T: ParameterValue>(
        &mut self,
        parameter: Parameter<T>,
    ) -> Result<Word<T>> {
        let index = self.parameter_index(parameter.key, T::TYPE)?;
        self.parameters.items[index].steers = true;
        self.word(parameter)
    }
}
