//! Blend shapes.
//!
//! An FBX channel has one weight, and may pass through several shapes on its way to the last. Each
//! shape becomes a morph, whose weight peaks when the channel's weight is at that shape.

use crate::asset::ModelBuilder;
use crate::error::Result;
use crate::limits;
use std::collections::HashMap;

/// The channels of `mesh`, in the order of its morphs.
pub(super) fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers
        .into_iter()
        .flat_map(|deformer| &deformer.channels)
}

/// The element of the channel called `name`, if `element` is a mesh with such a channel or is that
/// mesh's node.
pub(super) fn channel_named(scene: &ufbx::Scene, element: u32, name: &str) -> Option<u32> {
    let element = &scene.elements[element as usize];
    let mesh = ufbx::as_mesh(element).or_else(|| ufbx::as_node(element)?.mesh.as_deref())?;
    channels(mesh)
        .find(|channel| channel.element.name == name)
        .map(|channel| channel.element.element_id)
}

/// The morphs of one channel.
pub(super) struct Shapes {
    /// The channel's weights at which a shape shows in full, lowest first, each with that shape's
    /// index in the channel. The weight 0 has no shape.
    stops: Vec<(f64, Option<usize>)>,
    /// The number of the first morph, for each node that has the channel.
    pub(super) first_morphs: Vec<usize>,
}

impl Shapes {
    fn new(channel: &ufbx::BlendChannel) -> Self {
        let shapes = channel
            .keyframes
            .iter()
            .enumerate()
            .map(|(at, key)| (key.target_weight, Some(at)));
        let mut stops: Vec<_> = [(0.0, None)].into_iter().chain(shapes).collect();
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            stops,
            first_morphs: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.stops.len() - 1
    }

    /// The channel's weights at which the shapes' weights change their slope.
    pub(super) fn corners(&self) -> impl Iterator<Item = f64> {
        self.stops
            .get(1..self.len())
            .unwrap_or_default()
            .iter()
            .map(|(weight, _)| *weight)
    }

    /// The weight of one `shape` when the channel has `weight`. Past its ends, a channel goes on in
    /// a straight line.
    pub(super) fn weight(&self, shape: usize, weight: f64) -> f32 {
        let next = self
            .stops
            .partition_point(|(stop, _)| *stop <= weight)
            .clamp(1, self.len());
        let [(from, earlier), (to, later)] = [self.stops[next - 1], self.stops[next]];
        let t = if to > from {
            (weight - from) / (to - from)
        } else {
            1.0
        };
        match Some(shape) {
            own if own == later => t as f32,
            own if own == earlier => (1.0 - t) as f32,
            _ => 0.0,
        }
    }
}

/// Adds the morphs, and returns the shapes of each channel by its element's number.
pub(super) fn add_morphs(
    scene: &ufbx::Scene,
    builder: &mut ModelBuilder,
) -> Result<HashMap<u32, Shapes>> {
    let mut all = HashMap::new();
    for (node, mesh) in scene
        .nodes
        .iter()
        .filter_map(|node| Some((node, node.mesh.as_ref()?)))
    {
        for channel in channels(mesh).filter(|channel| !channel.keyframes.is_empty()) {
            let first = builder.skeleton.morphs.len();
            limits::check("morphs", first + channel.keyframes.len(), limits::MORPHS)?;
            let shapes = all
                .entry(channel.element.element_id)
                .or_insert_with(|| Shapes::new(channel));
            shapes.first_morphs.push(first);
            // Maya puts the deformer's name in front of the channel's.
            let name = &*channel.element.name;
            let deformers = mesh.blend_deformers.iter();
            let name = deformers
                .filter_map(|it| name.strip_prefix(&*it.element.name)?.strip_prefix('.'))
                .next()
                .unwrap_or(name);
            for (at, key) in channel.keyframes.iter().enumerate() {
                let name = match at + 1 == shapes.len() {
                    true => name.to_owned(),
                    false => format!("{name} at {:.0}%", key.target_weight * 100.0),
                };
                builder.add_morph(name, super::joint(node), shapes.weight(at, channel.weight));
            }
        }
    }
    Ok(all)
}
