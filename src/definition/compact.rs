//! Refusing a compact palette to a model that shears, mirrors or scales unevenly.

use crate::asset::{Channel, Model};
use crate::error::{Error, Result};
use crate::pose::distortion;
use glam::Vec3;

/// The most distortion that the scales above a palette entry may add up to. Exporters round, so few
/// files are exactly uniform. The value is a fifth of the pose error limit.
const MOST_DISTORTION: f32 = 1e-4;

/// Scale keys have 16 bits over their range, so equal scales may differ by this fraction of the
/// largest scale.
const KEY_STEP: f32 = 1.0 / 65_535.0;

/// The worst of one joint's scales.
#[derive(Clone, Copy, Default)]
struct Flaw<'a> {
    distortion: f32,
    is_negative: bool,
    /// The clip that has the scale, or `None` for the rest pose.
    clip: Option<&'a str>,
}

/// Checks that every entry of the model's palette is a similarity in every clip.
pub(super) fn check(model: &Model) -> Result<()> {
    let (data, layout) = (&*model.0, &*model.0.layout);
    let mut flaws = vec![Flaw::default(); layout.order.len()];
    for (joint, flaw) in flaws.iter_mut().enumerate() {
        let (first, _, lane) = layout.address(Channel::Scale, joint);
        flaw.include(
            Vec3::from_array(std::array::from_fn(|axis| {
                layout.rest[first + axis].0[lane]
            })),
            0.0,
            None,
        );
    }
    for (clip, name) in data.clips.items.iter().zip(data.clips.names()) {
        let keys = data.keys(clip);
        for track in keys
            .tracks
            .iter()
            .filter(|track| track.channel == Channel::Scale)
        {
            let scales = (0..keys.times.len()).map(|frame| Vec3::from_slice(&track.at(frame)));
            let largest = scales
                .clone()
                .map(|scale| scale.abs().max_element())
                .fold(0.0, f32::max);
            scales.for_each(|scale| {
                flaws[track.target].include(scale, largest * KEY_STEP, Some(name))
            });
        }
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

impl<'a> Flaw<'a> {
    /// Keeps a `scale` of `clip` if it is the worst so far. Its numbers may be off by `noise`. A
    /// scale is judged relative to its own size, since a child's scale or an additive layer can
    /// make a tiny scale large again.
    fn include(&mut self, scale: Vec3, noise: f32, clip: Option<&'a str>) {
        let uniform = (scale.element_sum() / 3.0).max(0.0);
        let gap = (scale - uniform).abs().max_element() - noise;
        let distortion = gap / scale.abs().max_element().max(f32::MIN_POSITIVE);
        if distortion > self.distortion {
            *self = Self {
                distortion,
                is_negative: scale.min_element() < 0.0,
                clip,
            };
        }
    }
}
