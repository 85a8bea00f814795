//! The values of a record's curves, blended as its pose is.

use super::layer::Combine;
use super::playable::Member;
use super::{Detail, Record};
use crate::asset::CurveName;
use crate::asset::annotations::ClipCurve;
use crate::error::Result;
use crate::limits;
use crate::time::Ticks;
use arrayvec::ArrayVec;

/// A value for each of the model's curve names.
pub(super) type CurveValues = ArrayVec<f32, { limits::CURVE_NAMES }>;

impl Record<'_> {
    pub(crate) fn curve(&self, name: CurveName, now: Ticks) -> Result<f32> {
        let (index, mut values) = (self.graph.model.0.curve_index(name)?, CurveValues::new());
        self.blend_curves(now, &mut values);
        Ok(values[index])
    }

    /// Fills the empty list `values` with the curves' values at a `time` of the stage. On the base
    /// layer, a clip that lacks a curve contributes 0. On an upper layer, such a clip lets the
    /// value beneath show through, as a mask would.
    pub(super) fn blend_curves(&self, time: Ticks, values: &mut CurveValues) {
        let (time, graph) = (self.own_time(time), self.graph);
        values.extend(graph.model.0.curve_names.items.iter().map(|()| 0.0));
        for layer in (0..graph.layers.items.len()).filter(|layer| self.plays(*layer)) {
            let (data, beneath) = (&graph.layers.items[layer], values.clone());
            let layer_weight = data.weight(self.words);
            self.for_each_weighted(layer, time, Detail::FULL, &mut |playhead, contribution| {
                self.for_each_sample(
                    playhead,
                    contribution,
                    Detail::FULL,
                    |member, time, weight| {
                        let pair = self.playable(&playhead).and_then(|playable| {
                            playable
                                .tree
                                .additives
                                .get(usize::from(member.group).checked_sub(1)?)
                        });
                        for curve in graph.model.0.clips.items[usize::from(member.clip)].curves() {
                            let name = graph.curve_name(curve.name, member.mirrored);
                            let from = self.reference(
                                pair.map_or(data.combine, |pair| pair.combine),
                                member,
                                curve,
                            );
                            values[name] += (curve.at(time) - from.unwrap_or(beneath[name]))
                                * weight
                                * layer_weight;
                        }
                    },
                );
            });
        }
    }

    /// The value that an additive `curve` is a difference from, or `None` if it is not additive.
    fn reference(&self, combine: Combine, member: &Member, curve: &ClipCurve) -> Option<f32> {
        match combine {
            Combine::Override => None,
            Combine::AddToFirstFrame => Some(curve.at(member.start)),
            Combine::AddTo { clip, time } => {
                let curves = self
                    .graph
                    .model
                    .0
                    .clips
                    .items
                    .get(usize::from(clip))
                    .map_or(&[][..], |clip| clip.curves());
                Some(
                    curves
                        .iter()
                        .find(|other| other.name == curve.name)
                        .map_or(0.0, |other| other.at(time)),
                )
            }
        }
    }
}
