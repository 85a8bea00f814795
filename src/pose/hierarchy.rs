//! From local poses to palettes, with poses of one skeleton across the lanes.
//!
//! The walk over the joints is the same for every lane width and palette format. A [`Form`] gives
//! it the arithmetic.

use super::Upcoming;
use super::program::{Output, Program, Step};
use crate::asset::layout::{Layout, Vectors};
use crate::math::lanes::{LANES, Row, unrolled};
use crate::math::{MOST_LANES, Quats, Sources, Targets, Width};

/// With fewer poses than this, the lone kernel is faster.
pub(crate) const SMALLEST_BATCH: usize = 3;

/// The vectors of scratch for one group: ten numbers for each joint.
const TRANSPOSED_VECTORS: usize = 10 * LANES;

/// The most vectors that a [`Form`] keeps for a joint.
const LARGEST_SLOT: usize = 12;

/// A finished local pose.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) rows: &'a [Row],
    pub(super) vectors: Vectors,
}

impl<'a> Source<'a> {
    /// The three rows of `vector`, from the rest pose if this pose does not hold them.
    #[inline(always)]
    pub(super) fn vector(self, layout: &'a Layout, vector: usize) -> &'a [Row] {
        let is_held = self.vectors.contains(vector);
        let rows = if is_held { self.rows } else { &layout.rest };
        &rows[layout.vector_row(vector)..][..3]
    }
}

/// Poses of one skeleton, and where their palettes go.
pub(super) struct Batch<'a> {
    pub(super) poses: &'a [Source<'a>],
    pub(super) palettes: Targets<'a>,
    pub(super) upcoming: &'a mut Upcoming,
}

/// One joint within its parent, with a pose in each lane.
pub(super) struct Local<V> {
    /// The rotation, which need not be normalized.
    pub(super) rotation: Quats<V>,
    /// What [`Form::factor`] gave for the joint.
    pub(super) factor: V,
    pub(super) translation: [V; 3],
    /// The scale, or `None` if it is 1 in every lane.
    pub(super) scale: Option<[V; 3]>,
}

/// How a joint's transform in model space is kept, composed and written.
pub(super) trait Form<const N: usize> {
    /// The numbers of the transform that changes nothing.
    const IDENTITY: [f32; N];
    /// The size of one entry of a palette.
    const ENTRY_BYTES: usize;

    /// The part of a step that needs a division. It is computed a step ahead, or each joint would
    /// wait for its own division.
    fn factor<W: Width>(
        width: W,
        rotation: Quats<W::Vector>,
        scale: Option<[W::Vector; 3]>,
    ) -> W::Vector;

    /// Sets slot `own` to slot `parent` times `local`.
    fn step<W: Width>(
        width: W,
        local: Local<W::Vector>,
        slots: &mut [[W::Stored; N]],
        parent: usize,
        own: usize,
    );

    /// Writes `joint` times the offset of `output` to each palette.
    fn write<W: Width>(width: W, joint: &[W::Stored; N], output: &Output, palettes: &mut Targets);
}

/// The rows of scratch that [`run`] takes at any width, with one spare row for alignment.
pub(super) fn scratch_rows(program: &Program) -> usize {
    (TRANSPOSED_VECTORS + program.slots * LARGEST_SLOT) * MOST_LANES / LANES + 1
}

/// Writes the outputs of `program` for each pose of `batch`.
#[inline(always)]
pub(super) fn run<W: Width, F: Form<N>, const N: usize>(
    width: W,
    program: &Program,
    batch: &mut Batch,
    scratch: &mut [Row],
) {
    let layout = &*program.layout;
    let unaligned = scratch.as_ptr().addr() % size_of::<W::Stored>() / size_of::<Row>();
    let vectors = TRANSPOSED_VECTORS + program.slots * N;
    let scratch = &mut scratch[unaligned..][..vectors * W::LANES / LANES];
    let (transposed, slots) =
        bytemuck::cast_slice_mut::<_, W::Stored>(scratch).split_at_mut(TRANSPOSED_VECTORS);
    let transposed = transposed.as_chunks_mut::<LANES>().0;
    let slots = slots.as_chunks_mut::<N>().0;
    for (stored, number) in slots[0].iter_mut().zip(F::IDENTITY) {
        width.store(width.splat(number), stored);
    }
    let mut held = Vectors::default();
    for pose in batch.poses {
        held |= pose.vectors;
    }
    let rotations = Sources::new(batch.poses.iter().map(|pose| pose.rows));
    let (mut steps, mut outputs) = (program.steps.as_slice(), program.outputs.as_slice());
    // A third of the next batch's memory is prefetched in the steps, and a third in the outputs.
    let lines = (W::LANES * F::ENTRY_BYTES).div_ceil(3 * 64);
    for group in &program.groups {
        let index = usize::from(group.index);
        for (part, joints) in transposed[..4].iter_mut().enumerate() {
            width.gather(&rotations, index * 4 + part, joints);
        }
        for (vector, first) in [(index * 2, 4), (index * 2 + 1, 7)] {
            if held.contains(vector) {
                let rows = Sources::new(batch.poses.iter().map(|pose| pose.vector(layout, vector)));
                for (part, joints) in transposed[first..first + 3].iter_mut().enumerate() {
                    width.gather(&rows, part, joints);
                }
            }
        }
        let joints = Joints {
            width,
            numbers: transposed,
            rest: &layout.rest[layout.vector_row(index * 2)..][..6],
            is_held: [held.contains(index * 2), held.contains(index * 2 + 1)],
        };
        let own;
        (own, steps) = steps.split_at(group.steps.into());
        let mut factor = joints.factor::<F, N>(&own[0]);
        for (at, step) in own.iter().enumerate() {
            let joint = usize::from(step.lane) % LANES;
            let next = match own.get(at + 1) {
                Some(next) => joints.factor::<F, N>(next),
                None => factor,
            };
            let local = Local {
                rotation: joints.rotation(joint),
                factor: std::mem::replace(&mut factor, next),
                translation: joints.vector(0, joint),
                scale: joints.scale(joint, step.scaled_at_rest),
            };
            F::step(
                width,
                local,
                slots,
                step.parent_slot.into(),
                step.slot.into(),
            );
            batch.upcoming.fetch(lines);
        }
        let own;
        (own, outputs) = outputs.split_at(group.outputs as usize);
        for output in own {
            let joint = &slots[usize::from(output.slot)];
            F::write(width, joint, output, &mut batch.palettes);
            batch.upcoming.fetch(lines);
        }
    }
}

/// The local transforms of one group's joints.
struct Joints<'a, W: Width> {
    width: W,
    /// By number, then by joint: four of rotation, three of translation and three of scale.
    numbers: &'a [[W::Stored; LANES]],
    /// The translations and scales at rest.
    rest: &'a [Row],
    /// Whether any pose holds the group's translations, and its scales.
    is_held: [bool; 2],
}

impl<W: Width> Joints<'_, W> {
    #[inline(always)]
    fn rotation(&self, joint: usize) -> Quats<W::Vector> {
        Quats(unrolled!(at in [0, 1, 2, 3] => self.width.load(&self.numbers[at][joint])))
    }

    #[inline(always)]
    fn factor<F: Form<N>, const N: usize>(&self, step: &Step) -> W::Vector {
        let joint = usize::from(step.lane) % LANES;
        let scale = self.scale(joint, step.scaled_at_rest);
        F::factor(self.width, self.rotation(joint), scale)
    }

    /// The joint's translation for `vector` 0, and its scale for 1.
    #[inline(always)]
    fn vector(&self, vector: usize, joint: usize) -> [W::Vector; 3] {
        let (width, first) = (self.width, vector * 3);
        match self.is_held[vector] {
            true => unrolled!(at in [0, 1, 2] => width.load(&self.numbers[4 + first + at][joint])),
            false => unrolled!(at in [0, 1, 2] => width.splat(self.rest[first + at].0[joint])),
        }
    }

    #[inline(always)]
    fn scale(&self, joint: usize, scaled_at_rest: bool) -> Option<[W::Vector; 3]> {
        match self.is_held[1] || scaled_at_rest {
            true => Some(self.vector(1, joint)),
            false => None,
        }
    }
}
