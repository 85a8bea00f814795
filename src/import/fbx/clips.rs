//! FBX takes, which become clips. ufbx flattens a take's layers and curves into linear keys.

use super::extrapolation::extrapolated_times;
use super::morphs::{self, Shapes};
use super::{allocator, quaternion, refusal, vector};
use crate::asset::curve::{Curve, Interpolation};
use crate::asset::warnings::{quoted, warn};
use crate::asset::{Channel, ClipBuilder, ModelBuilder};
use crate::error::{Error, Result};
use crate::import::cut::cut_at_zero;
use crate::import::file::Allowance;
use crate::limits;
use crate::time::{self, Ticks};
use std::collections::{HashMap, HashSet};

/// Curves that are not straight get at least this many keys a second, on the file's own frames and
/// between them.
const LEAST_RATE: f64 = 48.0;

pub(super) fn add_clips(
    scene: &ufbx::Scene,
    channels: &HashMap<u32, Shapes>,
    memory: usize,
    allowance: &mut Allowance,
    builder: &mut ModelBuilder,
) -> Result<()> {
    limits::check("takes", scene.anim_stacks.len(), limits::CLIPS)?;
    let frame_rate = Some(scene.settings.frames_per_second)
        .filter(|rate| (1.0..=1000.0).contains(rate))
        .unwrap_or(30.0);
    let rate = frame_rate * (LEAST_RATE / frame_rate).ceil();
    for (index, take) in scene.anim_stacks.iter().enumerate() {
        // ufbx's own `trim_start_time` gives wrong keys below a scale helper, so times are moved
        // here.
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(memory),
            result_allocator: allocator(memory),
            resample_rate: rate,
            max_keyframe_segments: 1 << 16,
            ..Default::default()
        };
        let place = format!("take {index} {}", quoted(&take.element.name));
        let mut skip = |property: &str| {
            let message = format_args!(
                "{place}: the animation of {} was left out",
                quoted(property)
            );
            warn(&mut builder.warnings, message);
        };
        let read = || {
            let length = time::signed_ticks(take.time_end - take.time_begin)?;
            let baked = ufbx::bake_anim(scene, &take.anim, options)
                .map_err(|error| refusal(&error, memory))?;
            let mut reader = TakeReader {
                scene,
                take,
                extra_times: extrapolated_times(scene, take, rate, allowance)?,
                clip: ClipBuilder::new(&*take.element.name),
                allowance,
            };
            // A take that states no range lasts as long as its keys.
            reader.clip.duration = Some(length).filter(|length| *length > 0);
            reader
                .read(&baked, channels, &mut skip)
                .map(|()| reader.clip)
        };
        let clip = read().map_err(|error: Error| error.within(&place))?;
        builder.clips.push(clip);
    }
    Ok(())
}

struct TakeReader<'a> {
    scene: &'a ufbx::Scene,
    take: &'a ufbx::AnimStack,
    /// For each element, the times that need keys in addition to the keys that ufbx gives.
    extra_times: HashMap<u32, Vec<f64>>,
    clip: ClipBuilder,
    allowance: &'a mut Allowance,
}

impl TakeReader<'_> {
    /// Adds the take's tracks to the clip. `skip` is given the name of each property that changes
    /// but is neither a transform nor a weight.
    fn read(
        &mut self,
        baked: &ufbx::BakedAnim,
        channels: &HashMap<u32, Shapes>,
        mut skip: impl FnMut(&str),
    ) -> Result<()> {
        let (scene, anim) = (self.scene, &self.take.anim);
        let padded = |value: ufbx::Vec3| glam::Vec3::from(vector(value)).extend(0.0).to_array();
        for node in &baked.nodes {
            let joint = node.typed_id as usize;
            let exact = |time: f64| ufbx::evaluate_transform(anim, &scene.nodes[joint], time);
            let keys = node
                .translation_keys
                .iter()
                .map(|key| (key.time, padded(key.value)));
            self.add(
                Channel::Translation,
                joint,
                self.completed(node.element_id, keys, |time| {
                    padded(exact(time).translation)
                }),
            )?;
            let keys = node
                .rotation_keys
                .iter()
                .map(|key| (key.time, quaternion(key.value)));
            self.add(
                Channel::Rotation,
                joint,
                self.completed(node.element_id, keys, |time| {
                    quaternion(exact(time).rotation)
                }),
            )?;
            let keys = node
                .scale_keys
                .iter()
                .map(|key| (key.time, padded(key.value)));
            self.add(
                Channel::Scale,
                joint,
                self.completed(node.element_id, keys, |time| padded(exact(time).scale)),
            )?;
        }
        let moves = |element: &&ufbx::BakedElement| {
            element
                .props
                .iter()
                .any(|property| !property.constant_value)
        };
        let animated: HashSet<u32> = baked
            .elements
            .iter()
            .filter(moves)
            .map(|element| element.element_id)
            .collect();
        for element in &baked.elements {
            for property in &element.props {
                // Older files animate a property of the mesh that has the channel's name. Blender
                // writes both.
                let of_mesh = morphs::channel_named(scene, element.element_id, &property.name);
                let channel =
                    of_mesh.or((property.name == "DeformPercent").then_some(element.element_id));
                let Some(shapes) = channel.and_then(|channel| channels.get(&channel)) else {
                    (!property.constant_value).then(|| skip(&property.name));
                    continue;
                };
                if of_mesh.is_some_and(|channel| animated.contains(&channel)) {
                    continue;
                }
                let exact = |time: f64| {
                    ufbx::evaluate_prop(
                        anim,
                        &scene.elements[element.element_id as usize],
                        &property.name,
                        time,
                    )
                    .value_vec4
                    .x
                };
                let keys = property.keys.iter().map(|key| (key.time, key.value.x));
                self.add_weights(shapes, self.completed(element.element_id, keys, exact))?;
            }
        }
        Ok(())
    }

    /// Returns the `keys` of an element, with any extra times added. If times are added, every key
    /// takes its value from `exact`.
    fn completed<T>(
        &self,
        element: u32,
        keys: impl Iterator<Item = (f64, T)>,
        exact: impl Fn(f64) -> T,
    ) -> Vec<(f64, T)> {
        let Some(extra) = self.extra_times.get(&element) else {
            return keys.collect();
        };
        let mut times: Vec<f64> = keys
            .map(|(time, _)| time)
            .chain(extra.iter().copied())
            .collect();
        times.sort_by(f64::total_cmp);
        times.dedup_by(|a, b| *a - *b < 1e-6);
        times.into_iter().map(|time| (time, exact(time))).collect()
    }

    fn add_weights(&mut self, shapes: &Shapes, percents: Vec<(f64, f64)>) -> Result<()> {
        self.allowance
            .spend(percents.len(), shapes.len() * size_of::<[f64; 2]>())?;
        let mut weights = Vec::<(f64, f64)>::new();
        for (time, weight) in percents
            .into_iter()
            .map(|(time, percent)| (time, percent / 100.0))
        {
            if let Some(&(start, before)) = weights.last() {
                // The shapes' weights are linear only between corners, so each corner that the
                // channel passes gets a key.
                let first = weights.len();
                let passed = shapes
                    .corners()
                    .filter(|corner| before.min(weight) < *corner && *corner < before.max(weight));
                weights.extend(passed.map(|corner| {
                    (
                        start + (time - start) * (corner - before) / (weight - before),
                        corner,
                    )
                }));
                weights[first..].sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            weights.push((time, weight));
        }
        for first in &shapes.first_morphs {
            for shape in 0..shapes.len() {
                let keys = weights
                    .iter()
                    .map(|&(time, weight)| (time, [shapes.weight(shape, weight), 0.0, 0.0, 0.0]));
                self.add(Channel::Morph, first + shape, keys.collect())?;
            }
        }
        Ok(())
    }

    fn add(&mut self, channel: Channel, target: usize, keys: Vec<(f64, [f32; 4])>) -> Result<()> {
        self.allowance
            .spend(keys.len(), size_of::<(Ticks, [f32; 4])>())?;
        let keys = keys.into_iter().map(|(seconds, value)| {
            Ok((time::signed_ticks(seconds - self.take.time_begin)?, value))
        });
        let (times, values): (Vec<_>, _) = keys.collect::<Result<_>>()?;
        let Some(&start) = times.first() else {
            return Ok(());
        };
        let mut curve = Curve {
            interpolation: Interpolation::Linear,
            times,
            values,
        };
        if start < 0 {
            cut_at_zero(&mut curve, channel == Channel::Rotation);
        }
        curve.check(channel == Channel::Rotation)?;
        self.clip.track(channel, target, curve);
        Ok(())
    }
}
