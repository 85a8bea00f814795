//! Giving each track as few bits as its error in model space allows.
//!
//! Rotations are rounded from the root down, and each makes up for the rounding of its ancestors,
//! so errors do not add up along a limb. Every track starts with a coarse step. A joint that is
//! then too far off in any frame gets a finer step, and if that does not help, so do more and more
//! of its ancestors.

use super::error_metric::ErrorMetric;
use crate::asset::clip_keys::{KeyedTrack, Values};
use crate::asset::layout::Layout;
use crate::asset::skeleton::SourcePose;
use crate::asset::{Channel, Track};
use crate::math::lanes::{LANES, Row};
use glam::{DQuat, DVec4};

/// The most steps of a grid. The number is even, so that the middle of a range is a key too.
const MOST_STEPS: f64 = 65_534.0;

/// A track's first step, as a fraction of the tolerance.
const FIRST_STEP: f64 = 0.45;

/// A clip with no more keys than this keeps 16 bits for each, since fewer would save next to
/// nothing.
const FEW_KEYS: usize = 1024;

/// After this many passes, every track gets 16 bits.
const MOST_PASSES: usize = 16;

/// The evenly spaced values that one component can take.
#[derive(Clone, Copy, Default)]
struct Grid {
    base: f32,
    step: f32,
    last_key: f64,
}

impl Grid {
    /// A grid that has both ends of a range, and steps no longer than `step` if 16 bits allow that.
    fn new([low, high]: [f32; 2], step: f64) -> Self {
        let range = f64::from(high) - f64::from(low);
        let last_key = (range / step).ceil().min(MOST_STEPS);
        // A step is stored divided by up to 128, and must not lose bits to that.
        if range <= step / 4.0 || range / last_key < 1e-35 {
            let base = low.midpoint(high);
            return Self {
                base,
                ..Self::default()
            };
        }
        Self {
            base: low,
            step: (range / last_key) as f32,
            last_key,
        }
    }
}

/// A track that is being quantized.
struct Draft {
    channel: Channel,
    target: usize,
    /// The lowest and the highest value of each component.
    ranges: Vec<[f32; 2]>,
    /// The step to try. Zero asks for 16 bits.
    step: f64,
    grids: Vec<Grid>,
    keys: Vec<Vec<u16>>,
}

impl Draft {
    fn start_pass(&mut self) {
        self.grids = self
            .ranges
            .iter()
            .map(|range| Grid::new(*range, self.step))
            .collect();
        self.keys = vec![Vec::new(); self.ranges.len()];
    }

    fn changes(&self) -> bool {
        self.ranges.iter().any(|[low, high]| low != high)
    }

    /// Adds the nearest keys to `wanted`, and returns their value.
    fn push(&mut self, wanted: DVec4) -> DVec4 {
        let mut value = DVec4::ZERO;
        for (at, (grid, keys)) in self.grids.iter().zip(&mut self.keys).enumerate() {
            let steps = (wanted[at] - f64::from(grid.base)) / f64::from(grid.step);
            let key = (steps + 0.5).min(grid.last_key) as u16;
            keys.push(key);
            value[at] = (f32::from(key) * grid.step + grid.base).into();
        }
        value
    }

    fn quantized(&self) -> KeyedTrack {
        let values = |(grid, keys): (&Grid, &Vec<u16>)| match keys.iter().all(|key| *key == 0) {
            true => Values::Constant(grid.base),
            false => Values::Quantized {
                base: grid.base,
                step: grid.step,
                keys: keys.clone(),
            },
        };
        KeyedTrack {
            channel: self.channel,
            target: self.target,
            components: self.grids.iter().zip(&self.keys).map(values).collect(),
        }
    }
}

/// Each joint's and each morph's worst error, as a multiple of its allowance.
struct Excess {
    joints: Vec<f64>,
    morphs: Vec<f64>,
}

impl Excess {
    fn is_none(&self) -> bool {
        self.joints
            .iter()
            .chain(&self.morphs)
            .all(|excess| *excess <= 1.0)
    }
}

pub(super) struct Quantizer<'a> {
    layout: &'a Layout,
    metric: &'a ErrorMetric<'a>,
    frames: Vec<Vec<Row>>,
    /// The error that each frame may have.
    allowances: Vec<f64>,
    drafts: Vec<Draft>,
    /// Whether a rotation makes up for the rounding above it.
    compensates: bool,
}

impl<'a> Quantizer<'a> {
    /// `frames` hold the values of `tracks`, as the `layout` packs a pose.
    pub(super) fn new(
        layout: &'a Layout,
        metric: &'a ErrorMetric<'a>,
        tracks: &[Track],
        mut frames: Vec<Vec<Row>>,
        allowances: Vec<f64>,
    ) -> Self {
        keep_hemispheres(layout.groups, &mut frames);
        let draft = |track: &Track| {
            let (first, count, lane) = layout.address(track.channel, track.target);
            let range = |row: usize| {
                // Processors disagree on which zero is the lower, so adding zero makes each
                // positive.
                let values = frames.iter().map(|frame| frame[row].0[lane] + 0.0);
                values.fold([f32::MAX, f32::MIN], |[low, high], value| {
                    [low.min(value), high.max(value)]
                })
            };
            let ranges: Vec<_> = (first..first + count).map(range).collect();
            let is_at_rest = track.channel != Channel::Morph
                && (ranges.iter().zip(&layout.rest[first..]))
                    .all(|(range, rest)| *range == [rest.0[lane]; 2]);
            (!is_at_rest).then(|| Draft {
                channel: track.channel,
                target: track.target,
                ranges,
                step: 0.0,
                grids: Vec::new(),
                keys: Vec::new(),
            })
        };
        let drafts = tracks.iter().filter_map(draft).collect();
        Self {
            layout,
            metric,
            frames,
            allowances,
            drafts,
            compensates: false,
        }
    }

    /// Searches for keys of few bits that keep every frame within its allowance. Returns `None` if
    /// the clip is too small to gain from them, or if the search fails.
    pub(super) fn coarse(&mut self, tolerance: f64) -> Option<Vec<KeyedTrack>> {
        let changing = self
            .drafts
            .iter()
            .flat_map(|draft| &draft.ranges)
            .filter(|[low, high]| low != high);
        if changing.count() * self.frames.len() <= FEW_KEYS {
            return None;
        }
        for draft in &mut self.drafts {
            draft.step = match draft.channel {
                Channel::Rotation => tolerance * FIRST_STEP,
                Channel::Translation => {
                    tolerance * FIRST_STEP * self.metric.local_size(draft.target)
                }
                Channel::Morph => tolerance,
                // A child's scale or an additive layer can make a tiny scale large again.
                Channel::Scale => {
                    let sizes = draft
                        .ranges
                        .as_flattened()
                        .iter()
                        .map(|end| f64::from(end.abs()));
                    sizes.fold(0.0, f64::max) / (2.0 * MOST_STEPS)
                }
            };
        }
        self.compensates = true;
        let mut failures = vec![0; self.layout.order.len()];
        for _ in 0..MOST_PASSES {
            let excess = self.pass();
            if excess.is_none() {
                return Some(self.drafts.iter().map(Draft::quantized).collect());
            }
            self.refine(&excess, &mut failures);
        }
        None
    }

    /// Keys of 16 bits, or floats if those leave a frame outside its allowance.
    pub(super) fn fine(&mut self) -> Vec<KeyedTrack> {
        self.drafts.iter_mut().for_each(|draft| draft.step = 0.0);
        self.compensates = false;
        if self.pass().is_none() {
            return self.drafts.iter().map(Draft::quantized).collect();
        }
        let floats = |draft: &Draft| {
            let (first, _, lane) = self.layout.address(draft.channel, draft.target);
            let values = |(row, [low, high]): (usize, &[f32; 2])| match low == high {
                true => Values::Constant(*low),
                false => {
                    Values::Floats(self.frames.iter().map(|frame| frame[row].0[lane]).collect())
                }
            };
            KeyedTrack {
                channel: draft.channel,
                target: draft.target,
                components: (first..).zip(&draft.ranges).map(values).collect(),
            }
        };
        self.drafts.iter().map(floats).collect()
    }

    /// Rounds every frame with the present steps.
    fn pass(&mut self) -> Excess {
        self.drafts.iter_mut().for_each(Draft::start_pass);
        let (layout, rest) = (self.layout, self.metric.rest());
        let mut rotations = vec![None; layout.order.len()];
        for (at, draft) in self
            .drafts
            .iter()
            .enumerate()
            .filter(|(_, it)| it.channel == Channel::Rotation)
        {
            rotations[draft.target] = Some(at);
        }
        let mut excess = Excess {
            joints: vec![0.0; rest.joints.len()],
            morphs: vec![0.0; rest.morphs.len()],
        };
        // For each joint, the rotation that its children must add to cancel its rounding error.
        let mut corrections = vec![DQuat::IDENTITY; layout.order.len()];
        for (rows, allowance) in self.frames.iter().zip(&self.allowances) {
            let (mut exact, mut rounded) = (rest.clone(), rest.clone());
            for draft in &mut self.drafts {
                let value = read(layout, rows, draft);
                if draft.channel == Channel::Rotation {
                    exact.set(draft.channel, draft.target, value.normalize());
                } else {
                    exact.set(draft.channel, draft.target, value);
                    rounded.set(draft.channel, draft.target, draft.push(value));
                }
            }
            for &joint in &layout.order {
                let above =
                    layout.parents[joint].map_or(DQuat::IDENTITY, |parent| corrections[parent]);
                let wanted = above * exact.rotation(joint);
                if let Some(draft) = rotations[joint].map(|at| &mut self.drafts[at]) {
                    rounded.set(
                        Channel::Rotation,
                        joint,
                        draft.push(wanted.into()).normalize(),
                    );
                }
                corrections[joint] = match self.compensates && has_uniform_scale(&exact, joint) {
                    true => rounded.rotation(joint).conjugate() * wanted,
                    false => DQuat::IDENTITY,
                };
            }
            let reference = self.metric.reference_of(exact);
            self.metric
                .each_error(&rounded, &reference, |channel, target, error| {
                    let worst = match channel {
                        Channel::Morph => &mut excess.morphs[target],
                        _ => &mut excess.joints[target],
                    };
                    *worst = worst.max(error / allowance);
                });
        }
        excess
    }

    /// Shortens the steps that `excess` is blamed on. `failures` counts the passes that each joint
    /// has failed.
    fn refine(&mut self, excess: &Excess, failures: &mut [u32]) {
        let layout = self.layout;
        let factor = |excess: f64| {
            if excess > 1.0 {
                (0.95 / excess).clamp(0.25, 0.85)
            } else {
                1.0
            }
        };
        // For each joint, the nearest joint at or above it whose tracks change.
        let mut movers = vec![None; layout.order.len()];
        for draft in self
            .drafts
            .iter()
            .filter(|it| it.channel != Channel::Morph && it.changes())
        {
            movers[draft.target] = Some(draft.target);
        }
        for &joint in &layout.order {
            movers[joint] =
                movers[joint].or(layout.parents[joint].and_then(|parent| movers[parent]));
        }
        let mut factors = vec![1.0_f64; layout.order.len()];
        for (joint, &excess) in excess
            .joints
            .iter()
            .enumerate()
            .filter(|(_, excess)| **excess > 1.0)
        {
            let blamed =
                std::iter::successors(movers[joint], |mover| movers[layout.parents[*mover]?]);
            for mover in blamed.take(1 << (failures[joint] / 2)) {
                factors[mover] = factors[mover].min(factor(excess));
            }
            failures[joint] += 1;
        }
        for draft in &mut self.drafts {
            draft.step *= match draft.channel {
                Channel::Morph => factor(excess.morphs[draft.target]),
                _ => factors[draft.target],
            };
        }
    }
}

fn read(layout: &Layout, rows: &[Row], draft: &Draft) -> DVec4 {
    let (first, count, lane) = layout.address(draft.channel, draft.target);
    DVec4::from_array(std::array::from_fn(|at| {
        if at < count {
            rows[first + at].0[lane].into()
        } else {
            0.0
        }
    }))
}

/// Whether the joint's scale is uniform. Any other scale would distort a correction that passes
/// through the joint.
fn has_uniform_scale(pose: &SourcePose, joint: usize) -> bool {
    let scale = pose.get(Channel::Scale, joint).truncate();
    scale.max_element() - scale.min_element() <= 0.01 * scale.x.abs()
}

/// Negates each rotation that is more than a half turn from the previous frame's, so that sampling
/// needs no test of signs.
fn keep_hemispheres(groups: usize, frames: &mut [Vec<Row>]) {
    for index in 1..frames.len() {
        let (before, after) = frames.split_at_mut(index);
        let previous = before[index - 1].as_chunks::<4>().0;
        for (from, to) in previous
            .iter()
            .zip(after[0].as_chunks_mut::<4>().0)
            .take(groups)
        {
            for lane in 0..LANES {
                let product =
                    |part: usize| f64::from(from[part].0[lane]) * f64::from(to[part].0[lane]);
                if (0..4).map(product).sum::<f64>() < 0.0 {
                    to.iter_mut().for_each(|row| row.0[lane] = -row.0[lane]);
                }
            }
        }
    }
}
