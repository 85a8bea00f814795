//! The hierarchy in quaternions, for compact palettes.
//!
//! A *similarity* rotates, scales uniformly and translates. Its quaternion's squared length is its
//! scale, so multiplying quaternions also multiplies scales.

use super::hierarchy::{Form, Local};
use super::program::{Output, Shape};
use crate::math::lanes::unrolled;
use crate::math::{CompactTransform, Quats, Targets, Vector, Width, compact};

/// A joint is a quaternion and a translation.
pub(super) struct Similarities;

impl Form<7> for Similarities {
    const IDENTITY: [f32; 7] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];
    const ENTRY_BYTES: usize = size_of::<CompactTransform>();

    #[inline(always)]
    fn factor<W: Width>(
        width: W,
        rotation: Quats<W::Vector>,
        scale: Option<[W::Vector; 3]>,
    ) -> W::Vector {
        let scale = match scale {
            // Rounding, or interpolating past the end of a history, may take a scale below zero.
            Some([x, y, z]) => ((x + y + z) * width.splat(1.0 / 3.0)).at_least(width.splat(0.0)),
            None => width.splat(1.0),
        };
        (scale / rotation.safe_length_squared()).square_root()
    }

    #[inline(always)]
    fn step<W: Width>(
        width: W,
        local: Local<W::Vector>,
        slots: &mut [[W::Stored; 7]],
        parent: usize,
        own: usize,
    ) {
        let (above, origin) = load(width, &slots[parent]);
        let [x, y, z, w] = above.times(local.rotation.scaled(local.factor)).0;
        let [a, b, c] = above.transform(local.translation, origin);
        for (stored, number) in slots[own].iter_mut().zip([x, y, z, w, a, b, c]) {
            width.store(number, stored);
        }
    }

    #[inline(always)]
    fn write<W: Width>(width: W, joint: &[W::Stored; 7], output: &Output, palettes: &mut Targets) {
        let ((mut rotation, mut translation), [turn, shift, _]) =
            (load(width, joint), output.offset());
        if output.shape != Shape::Identity {
            let shift = unrolled!(at in [0, 1, 2] => width.splat(shift[at]));
            translation = rotation.transform(shift, translation);
        }
        if output.shape == Shape::General {
            rotation = rotation.times(Quats(
                unrolled!(at in [0, 1, 2, 3] => width.splat(turn[at])),
            ));
        }
        let words = compact::encode(rotation, translation);
        width.scatter([words], palettes, output.index as usize);
    }
}

#[inline(always)]
fn load<W: Width>(width: W, joint: &[W::Stored; 7]) -> (Quats<W::Vector>, [W::Vector; 3]) {
    (
        Quats(unrolled!(at in [0, 1, 2, 3] => width.load(&joint[at]))),
        unrolled!(at in [4, 5, 6] => width.load(&joint[at])),
    )
}
