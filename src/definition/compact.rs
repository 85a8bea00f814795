//! Refusing a compact palette to a model that shears, mirrors or scales unevenly.

use crate::asset::Model;
use crate::asset::layout::Layout;
use crate::error::{Error, Result};
use crate::math::lanes::{LANES, Row};
use crate::pose::distortion;
use glam::Vec3;

/// How far from uniform the scales above a palette entry may be, all together. Exporters round, so
/// few files are exactly uniform. It is a fifth of the pose error limit.
const MOST_DISTORTION: f32 = 1e-4;

/// The scales that one joint takes in one clip.
#[derive(Clone, Copy, Default)]
struct ScaleRange {
    largest: f32,
    /// The farthest that a number is from the mean of its scale, or from 0 if that is negative.
    gap: f32,
    is_negative: bool,
}

/// The worst of one joint's scales.
#[derive(Clone, Copy, Default)]
struct Flaw<'a> {
    distortion: f32,
    is_negative: bool,
    /// `None` is the rest pose.
    clip: Option<&'a str>,
}

/// Checks that every entry of the model's palette is a similarity in every clip.
pub(super) fn check(model: &Model) -> Result<()> {
    let (data, layout) = (&*model.0, &*model.0.layout);
    let mut flaws = vec![Flaw::default(); layout.order.len()];
    let mut ranges = vec![ScaleRange::default(); layout.groups * LANES];
    for group in 0..layout.groups {
        include(
            &mut ranges,
            group,
            &layout.rest[layout.vector_row(group * 2 + 1)..],
        );
    }
    keep_worst(&mut flaws, &mut ranges, layout, None);
    for (clip, name) in data.clips.items.iter().zip(data.clips.names()) {
        clip.for_each_scale(layout, |group, rows| include(&mut ranges, group, rows));
        keep_worst(&mut flaws, &mut ranges, layout, Some(name));
    }

    let mut inherited = vec![0.0; flaws.len()];
    for &joint in &layout.order {
        let above = layout.parents[joint].map_or(0.0, |parent| inherited[parent]);
        inherited[joint] = above + flaws[joint].distortion;
    }
    for &(joint, offset) in &data.palette {
        let own = distortion(offset);
        if own + inherited[joint] <= MOST_DISTORTION {
            continue;
        }
        let by_distortion =
            |a: &usize, b: &usize| flaws[*a].distortion.total_cmp(&flaws[*b].distortion);
        let worst = data
            .skeleton
            .lineage(joint)
            .max_by(by_distortion)
            .unwrap_or(joint);
        let name = |joint: usize| format!("joint {joint} {:?}", data.skeleton.joints[joint].name);
        let Flaw {
            is_negative, clip, ..
        } = flaws[worst];
        let cause = if own > flaws[worst].distortion {
            format!(
                "the inverse bind matrix of {} shears, mirrors or scales unevenly",
                name(joint)
            )
        } else {
            let flaw = if is_negative {
                "a negative"
            } else {
                "an uneven"
            };
            let place = clip.map_or("at rest".into(), |clip| format!("in clip {clip:?}"));
            format!("{} has {flaw} scale {place}", name(worst))
        };
        return Err(Error::invalid(format!(
            "{cause}, which a compact palette cannot hold; use a palette of matrices"
        )));
    }
    Ok(())
}

/// Widens the ranges of one `group` by the scales in three `rows`.
fn include(ranges: &mut [ScaleRange], group: usize, rows: &[Row]) {
    for (lane, range) in ranges[group * LANES..][..LANES].iter_mut().enumerate() {
        let scale = Vec3::from_array(std::array::from_fn(|axis| rows[axis].0[lane]));
        let gap = (scale - (scale.element_sum() / 3.0).max(0.0))
            .abs()
            .max_element();
        range.largest = range.largest.max(scale.abs().max_element());
        if gap > range.gap {
            range.gap = gap;
            range.is_negative = scale.min_element() < 0.0;
        }
    }
}

/// Moves the `ranges` of `clip` into `flaws`, where they are worse.
fn keep_worst<'a>(
    flaws: &mut [Flaw<'a>],
    ranges: &mut [ScaleRange],
    layout: &Layout,
    clip: Option<&'a str>,
) {
    for (joint, range) in layout.order.iter().zip(ranges) {
        let range = std::mem::take(range);
        let distortion = range.gap / range.largest.max(f32::MIN_POSITIVE);
        if distortion > flaws[*joint].distortion {
            flaws[*joint] = Flaw {
                distortion,
                is_negative: range.is_negative,
                clip,
            };
        }
    }
}
