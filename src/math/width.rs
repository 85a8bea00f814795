//! What a kernel needs to be written once for any number of lanes.

use super::Quad;
use super::bit_fields::{BitFields, window};
use super::lanes::{LANES, Row, transpose_halves, transpose_rows, unrolled};
use bytemuck::Pod;
use fearless_simd::{f32x8, prelude::*, u32x8};
use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The lanes of the widest instruction set.
pub(crate) const MOST_LANES: usize = 16;

/// A float in each lane. The methods that speak of bits treat each as an unsigned integer.
pub(crate) trait Vector:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// `self × factor + term`.
    fn times_plus(self, factor: Self, term: Self) -> Self;
    /// `self × factor − term`.
    fn times_minus(self, factor: Self, term: Self) -> Self;
    fn at_least(self, other: Self) -> Self;
    fn square_root(self) -> Self;
    /// A vector of the same instruction set with `value` in every lane.
    fn constant(self, value: f32) -> Self;
    fn and_bits(self, mask: u32) -> Self;
    fn xor_bits(self, other: Self) -> Self;
    fn add_bits(self, term: u32) -> Self;
    fn shift_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    /// Gives each row of eight lanes the sum of all the vector's rows.
    fn sum_of_rows(self) -> Self;

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.and_bits(!(1 << 31))
    }

    /// Negates the lanes in which `sign` is negative.
    #[inline(always)]
    fn times_sign_of(self, sign: Self) -> Self {
        self.xor_bits(sign.and_bits(1 << 31))
    }
}

/// Proof of an instruction set whose vectors have [`Self::LANES`] lanes, a multiple of eight.
pub(crate) trait Width: Copy {
    const LANES: usize;
    type Vector: Vector;
    /// A vector in memory.
    type Stored: Pod;
    /// The same instruction set at eight lanes.
    type Narrow: Simd;

    fn narrow(self) -> Self::Narrow;
    fn splat(self, value: f32) -> Self::Vector;
    fn load(self, stored: &Self::Stored) -> Self::Vector;
    fn store(self, value: Self::Vector, stored: &mut Self::Stored);
    /// The first rows of `fields` as floats, from each of two `frames`. `windows` says at which
    /// byte of a frame each row starts.
    fn unpack(self, fields: &[BitFields], windows: &[u32], frames: [&[u8]; 2])
    -> [Self::Vector; 2];
    /// Puts number `n` of one `row` of every source into `columns[n]`, with a source in each lane.
    fn gather(self, sources: &Sources, row: usize, columns: &mut [Self::Stored; LANES]);
    /// Writes each lane's numbers to `N` quads of the lane's target, from `index` on. The writes to
    /// one target follow each other, since a core commits stores to one cache line faster.
    fn scatter<const N: usize>(
        self,
        quads: [[Self::Vector; 4]; N],
        targets: &mut Targets,
        index: usize,
    );
}

/// A slice of rows for each lane. One comparison checks an index for all of them.
pub(crate) struct Sources<'a> {
    starts: [*const Row; MOST_LANES],
    len: usize,
    borrow: PhantomData<&'a [Row]>,
}

impl<'a> Sources<'a> {
    /// The lanes past the last of `slices` repeat the first.
    #[inline(always)]
    pub(crate) fn new(mut slices: impl Iterator<Item = &'a [Row]>) -> Self {
        let first = slices.next().unwrap_or_default();
        let (mut starts, mut len) = ([first.as_ptr(); MOST_LANES], first.len());
        for (start, slice) in starts[1..].iter_mut().zip(slices) {
            *start = slice.as_ptr();
            len = len.min(slice.len());
        }
        let borrow = PhantomData;
        Self {
            starts,
            len,
            borrow,
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn row(&self, lane: usize, row: usize) -> &'a Row {
        assert!(row < self.len);
        // SAFETY: every start is that of a slice that is borrowed for `'a` and has `len` rows.
        unsafe { &*self.starts[lane].add(row) }
    }
}

/// A slice to write to for each lane. One comparison checks an index for all of them.
pub(crate) struct Targets<'a> {
    starts: [*mut Quad; MOST_LANES],
    len: usize,
    borrow: PhantomData<&'a mut [Quad]>,
}

impl<'a> Targets<'a> {
    /// The lanes past the last of `slices` repeat the first.
    #[inline(always)]
    pub(crate) fn new(mut slices: impl Iterator<Item = &'a mut [Quad]>) -> Self {
        let first = slices.next().unwrap_or_default();
        let mut len = first.len();
        let mut starts = [first.as_mut_ptr(); MOST_LANES];
        for (start, slice) in starts[1..].iter_mut().zip(slices) {
            len = len.min(slice.len());
            *start = slice.as_mut_ptr();
        }
        let borrow = PhantomData;
        Self {
            starts,
            len,
            borrow,
        }
    }

    /// The `N` quads from `index` on of each lane's slice.
    #[inline(always)]
    pub(super) fn at<const N: usize>(&mut self, index: usize) -> TargetQuads<'_, N> {
        assert!(index <= self.len && N <= self.len - index);
        let starts = &self.starts;
        TargetQuads { starts, index }
    }
}

pub(super) struct TargetQuads<'a, const N: usize> {
    starts: &'a [*mut Quad; MOST_LANES],
    index: usize,
}

impl<const N: usize> TargetQuads<'_, N> {
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn set(&mut self, lane: usize, quads: [[f32; 4]; N]) {
        let start = self.starts[lane];
        for (at, numbers) in quads.into_iter().enumerate() {
            // SAFETY: `Targets::at` checked the range, and borrows the slices mutably. Lanes may
            // share a slice, so this makes no reference.
            unsafe { start.add(self.index + at).write(Quad(numbers)) }
        }
    }
}

impl<S: Simd> Vector for f32x8<S> {
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    #[inline(always)]
    fn times_minus(self, factor: Self, term: Self) -> Self {
        self.mul_sub(factor, term)
    }

    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn square_root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn and_bits(self, mask: u32) -> Self {
        (self.bitcast::<u32x8<S>>() & mask).bitcast()
    }

    #[inline(always)]
    fn xor_bits(self, other: Self) -> Self {
        (self.bitcast::<u32x8<S>>() ^ other.bitcast::<u32x8<S>>()).bitcast()
    }

    #[inline(always)]
    fn add_bits(self, term: u32) -> Self {
        (self.bitcast::<u32x8<S>>() + term).bitcast()
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        (self.bitcast::<u32x8<S>>() << bits).bitcast()
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        (self.bitcast::<u32x8<S>>() >> bits).bitcast()
    }

    #[inline(always)]
    fn sum_of_rows(self) -> Self {
        self
    }
}

impl<S: Simd> Width for S {
    const LANES: usize = LANES;
    type Vector = f32x8<S>;
    type Stored = Row;
    type Narrow = S;

    #[inline(always)]
    fn narrow(self) -> S {
        self
    }

    #[inline(always)]
    fn splat(self, value: f32) -> f32x8<S> {
        f32x8::splat(self, value)
    }

    #[inline(always)]
    fn load(self, stored: &Row) -> f32x8<S> {
        stored.load(self)
    }

    #[inline(always)]
    fn store(self, value: f32x8<S>, stored: &mut Row) {
        stored.store(value);
    }

    #[inline(always)]
    fn unpack(self, fields: &[BitFields], windows: &[u32], frames: [&[u8]; 2]) -> [f32x8<S>; 2] {
        fields[0].unpack(
            self,
            unrolled!(at in [0, 1] => window(frames[at], windows[0])),
        )
    }

    #[inline(always)]
    fn gather(self, sources: &Sources, row: usize, columns: &mut [Row; LANES]) {
        let rows = unrolled!(lane in [0, 1, 2, 3, 4, 5, 6, 7] => sources.row(lane, row));
        transpose_rows(self, rows, columns);
    }

    #[inline(always)]
    fn scatter<const N: usize>(
        self,
        mut quads: [[f32x8<S>; 4]; N],
        targets: &mut Targets,
        index: usize,
    ) {
        let mut targets = targets.at::<N>(index);
        for numbers in &mut quads {
            *numbers = transpose_halves(self, *numbers);
        }
        unrolled!(lane in [0, 1, 2, 3] => {
            let (mut low, mut high) = ([[0.0; 4]; N], [[0.0; 4]; N]);
            for at in 0..N {
                let halves = self.split_f32x8(quads[at][lane]);
                low[at] = halves.0.to_array();
                high[at] = halves.1.to_array();
            }
            targets.set(lane, low);
            targets.set(lane + 4, high);
        });
    }
}
