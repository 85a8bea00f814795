//! Testing spheres against the cameras, eight at a time.
//!
//! Significance is the fraction of the screen's height that an instance takes, times the view's
//! weight, in the view where that is greatest.

use super::View;
use crate::instances::{BLOCK, Block, load_part, parts_with, prefetch_entries, store_part};
use crate::math::lanes::{LANES, splat};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x8, mask32x8, prelude::*};
use glam::Vec4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Spheres {
    x: [f32; BLOCK],
    y: [f32; BLOCK],
    z: [f32; BLOCK],
    radius: [f32; BLOCK],
}

impl Spheres {
    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, sphere: Vec4) {
        self.x[lane] = sphere.x;
        self.y[lane] = sphere.y;
        self.z[lane] = sphere.z;
        self.radius[lane] = sphere.w;
    }

    #[inline(always)]
    fn centers<S: Simd>(&self, simd: S, part: usize) -> [f32x8<S>; 3] {
        [
            load_part(simd, &self.x, part),
            load_part(simd, &self.y, part),
            load_part(simd, &self.z, part),
        ]
    }

    #[inline(always)]
    fn seen_by<S: Simd>(&self, simd: S, view: &View, part: usize) -> mask32x8<S> {
        let centers = self.centers(simd, part);
        let depth = height_over(view.depth, centers);
        let mut inside = depth.min(-depth + view.far);
        for side in view.sides {
            inside = inside.min(height_over(side, centers));
        }
        (load_part(simd, &self.radius, part) + inside).simd_ge(-view.margin)
    }
}

#[inline(always)]
fn height_over<S: Simd>(plane: Vec4, [x, y, z]: [f32x8<S>; 3]) -> f32x8<S> {
    x.mul_add(plane.x, y.mul_add(plane.y, z.mul_add(plane.z, plane.w)))
}

/// The instances that have a pose, because they are in view or exempt.
pub(crate) type InViewBlock<'a> = Block<&'a InViewColumns, &'a InViewFlags>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct InViewColumns {
    pub(super) spheres: Spheres,
    pub(super) size: [f32; BLOCK],
    pub(crate) significance: [f32; BLOCK],
    /// The distance to the nearest camera that sees the instance.
    pub(crate) distance: [f32; BLOCK],
    pub(crate) slot: [u32; BLOCK],
    /// This and the next two columns are the host's hints. A negative significance or tier means
    /// that the host gave none.
    pub(super) bias: [f32; BLOCK],
    pub(super) given_significance: [f32; BLOCK],
    pub(crate) forced_tier: [f32; BLOCK],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct InViewFlags {
    /// The cameras do not decide whether the instance is in view.
    pub(super) pinned: u64,
    /// The instance's hints are not the defaults.
    pub(crate) hinted: u64,
    pub(crate) exempt: u64,
    /// The instance is posed with its parent. This is never set for an exempt instance.
    pub(crate) child: u64,
    /// The instance has children.
    pub(crate) parent: u64,
    /// The instance rides on its parent.
    pub(crate) rider: u64,
    /// The instance shows a shared pose and is far from needing a private pose. It is scored, and
    /// given a tier, only on its segment's turn.
    pub(crate) resting: u64,
    /// No camera saw the instance on this frame, and it is not pinned.
    pub(super) leaving: u64,
}

/// The instances that are out of view, and moved or were seen a short while ago.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct WatchedColumns {
    pub(super) spheres: Spheres,
    pub(super) slot: [u32; BLOCK],
    /// The frame from which the instance may fall asleep.
    pub(super) sleeps_at: [u32; BLOCK],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WatchedFlags {
    /// A camera saw the instance on this frame.
    pub(super) entering: u64,
    /// The instance has stood still for long enough to fall asleep.
    pub(super) still: u64,
}

impl InViewColumns {
    /// Prefetches what scoring the `entries` reads and writes.
    #[inline(always)]
    pub(super) fn prefetch(&self, entries: u64) {
        let InViewColumns {
            spheres,
            size,
            significance,
            distance,
            ..
        } = self;
        for column in [
            &spheres.x,
            &spheres.y,
            &spheres.z,
            &spheres.radius,
            size,
            significance,
            distance,
        ] {
            prefetch_entries(column, entries);
        }
    }
}

/// Scores the `entries` of a block. With no views, as on a server, every instance has significance
/// 1.
#[inline(always)]
pub(super) fn score<S: Simd>(
    simd: S,
    views: &[View],
    block: Block<&mut InViewColumns, &mut InViewFlags>,
    entries: u64,
) {
    let (columns, mut seen_by_any) = (block.columns, 0);
    for part in parts_with(entries) {
        let (mut significance, mut distance) = match views {
            [] => (splat(simd, 1.0), splat(simd, 0.0)),
            _ => (splat(simd, 0.0), splat(simd, f32::MAX)),
        };
        let size = load_part(simd, &columns.size, part);
        for view in views {
            let seen = columns.spheres.seen_by(simd, view, part);
            let mut here = size * (view.zoom * view.weight);
            if let Some(eye) = view.eye {
                let [x, y, z] = columns.spheres.centers(simd, part);
                let (dx, dy, dz) = (x - eye.x, y - eye.y, z - eye.z);
                let gap = dx.mul_add(dx, dy.mul_add(dy, dz * dz)).sqrt();
                if view.perspective {
                    here /= gap.max(size * (1.0 / 16.0));
                }
                distance = seen.select(distance.min(gap * (1.0 / view.weight)), distance);
            }
            significance = seen.select(significance.max(here), significance);
            seen_by_any |= seen.to_bitmask() << (part * LANES);
        }
        if block.flags.hinted != 0 {
            let given = load_part(simd, &columns.given_significance, part);
            let is_given = given.simd_ge(0.0);
            significance =
                is_given.select(given, significance) * load_part(simd, &columns.bias, part);
            distance = is_given.select(splat(simd, f32::MAX), distance);
        }
        store_part(&mut columns.significance, part, significance);
        store_part(&mut columns.distance, part, distance);
    }
    if !views.is_empty() {
        block.flags.leaving = entries & !(seen_by_any | block.flags.pinned);
    }
}

/// Finds which `entries` of a block have come into view, and which may fall asleep on `frame`.
#[inline(always)]
pub(super) fn watch<S: Simd>(
    simd: S,
    views: &[View],
    frame: u32,
    block: Block<&mut WatchedColumns, &mut WatchedFlags>,
    entries: u64,
) {
    let (mut seen, mut still) = (if views.is_empty() { u64::MAX } else { 0 }, 0);
    for part in parts_with(entries) {
        for view in views {
            seen |= block.columns.spheres.seen_by(simd, view, part).to_bitmask() << (part * LANES);
        }
        let sleeps_at = fearless_simd::u32x8::load_array_ref(
            simd,
            &block.columns.sleeps_at.as_chunks().0[part],
        );
        still |= (sleeps_at - frame).cast_signed().simd_le(0).to_bitmask() << (part * LANES);
    }
    *block.flags = WatchedFlags {
        entering: seen & entries,
        still: still & entries & !seen,
    };
}
