//! Bevy's clips from a glTF file, without `bevy_gltf` and the renderer that it brings.

use anyhow::{Context, Result, bail};
use bevy_animation::animation_curves::{AnimatableCurve, AnimatableKeyframeCurve, AnimatedField};
use bevy_animation::gltf_curves::SteppedKeyframeCurve;
use bevy_animation::{AnimationClip, AnimationTargetId, VariableCurve, animated_field};
use bevy_math::{Quat, Vec3};
use bevy_transform::components::Transform;
use gltf::animation::Interpolation;
use gltf::animation::util::ReadOutputs;
use std::path::Path;

/// What ties a clip's curves to the joint called `name`.
pub fn target(name: &str) -> AnimationTargetId {
    AnimationTargetId::from_iter([name])
}

/// The clips called `names`, from a file whose one buffer lies beside it.
pub fn load(path: &Path, names: &[String]) -> Result<Vec<AnimationClip>> {
    let file = gltf::Gltf::open(path)?;
    let Some(gltf::buffer::Source::Uri(uri)) = file.buffers().next().map(|buffer| buffer.source())
    else {
        bail!("{} has no buffer beside it", path.display());
    };
    let bytes = std::fs::read(path.with_file_name(uri))?;
    let named = |name: &String| {
        let animation = file
            .animations()
            .find(|animation| animation.name() == Some(name));
        clip(
            &animation.with_context(|| format!("no clip is called {name}"))?,
            &bytes,
        )
    };
    names.iter().map(named).collect()
}

fn clip(animation: &gltf::Animation, bytes: &[u8]) -> Result<AnimationClip> {
    let mut clip = AnimationClip::default();
    for channel in animation.channels() {
        let reader = channel.reader(|_| Some(bytes));
        let times = reader.read_inputs().context("a channel has no times")?;
        macro_rules! curve {
            ($field:ident, $values:expr) => {{
                let (field, keys) = (animated_field!(Transform::$field), times.zip($values));
                match channel.sampler().interpolation() {
                    Interpolation::Linear => VariableCurve::new(AnimatableCurve::new(
                        field,
                        AnimatableKeyframeCurve::new(keys)?,
                    )),
                    Interpolation::Step => VariableCurve::new(AnimatableCurve::new(
                        field,
                        SteppedKeyframeCurve::new(keys)?,
                    )),
                    Interpolation::CubicSpline => bail!("cubic channels are not converted"),
                }
            }};
        }
        let curve = match reader.read_outputs().context("a channel has no values")? {
            ReadOutputs::Translations(values) => curve!(translation, values.map(Vec3::from)),
            ReadOutputs::Rotations(values) => {
                curve!(rotation, values.into_f32().map(Quat::from_array))
            }
            ReadOutputs::Scales(values) => curve!(scale, values.map(Vec3::from)),
            ReadOutputs::MorphTargetWeights(_) => bail!("morph channels are not converted"),
        };
        let node = channel.target().node();
        clip.add_variable_curve_to_target(
            target(node.name().context("a joint has no name")?),
            curve,
        );
    }
    Ok(clip)
}
