//! Curves that repeat or run on past their keys. ufbx evaluates those, but bakes no keys there.

use crate::error::Result;
use crate::import::file::Allowance;
use std::collections::HashMap;
use ufbx::ExtrapolationMode::{Constant, Slope};

/// A repeating curve may jump where it starts again, so there is a key this many seconds to each
/// side.
const JUMP: f64 = 1e-3;

/// Finds the extra key times of each element that an extrapolated curve moves: `rate` times a
/// second throughout the `take`, and at each repeat.
pub(super) fn extrapolated_times(
    scene: &ufbx::Scene,
    take: &ufbx::AnimStack,
    rate: f64,
    allowance: &mut Allowance,
) -> Result<HashMap<u32, Vec<f64>>> {
    let (begin, end, mut all) = (
        take.time_begin,
        take.time_end,
        HashMap::<u32, Vec<f64>>::new(),
    );
    let mut steps = |origin: f64, step: f64| {
        let (first, last) = (
            ((begin - origin) / step).ceil(),
            ((end - origin) / step).floor(),
        );
        let count = (last - first + 1.0) as usize;
        allowance
            .spend(count, 4 * size_of::<f64>())
            .map(|()| (0..count).map(move |at| origin + (first + at as f64) * step))
    };
    for property in take.layers.into_iter().flat_map(|layer| &layer.anim_props) {
        for curve in property
            .anim_value
            .curves
            .iter()
            .flatten()
            .filter(|curve| curve.max_time > curve.min_time)
        {
            let sides = [
                (curve.pre_extrapolation.mode, begin < curve.min_time),
                (curve.post_extrapolation.mode, curve.max_time < end),
            ];
            let modes = sides.map(|(mode, is_reached)| if is_reached { mode } else { Constant });
            if modes == [Constant; 2] {
                continue;
            }
            let times = all.entry(property.element.element_id).or_default();
            times.extend(steps(begin, 1.0 / rate)?.chain([end]));
            if modes.iter().any(|mode| ![Constant, Slope].contains(mode)) {
                times.extend(
                    steps(curve.min_time, curve.max_time - curve.min_time)?
                        .flat_map(|time| [time - JUMP, time, time + JUMP]),
                );
            }
        }
    }
    // A node's scale may have been moved into a helper, and into the translations of its children.
    for node in &scene.nodes {
        let parent = node
            .parent
            .as_ref()
            .filter(|parent| parent.scale_helper.is_some());
        if let Some(times) = parent
            .and_then(|parent| all.get(&parent.element.element_id))
            .cloned()
        {
            allowance.spend(times.len(), size_of::<f64>())?;
            all.entry(node.element.element_id)
                .or_default()
                .extend(times);
        }
    }
    Ok(all)
}
