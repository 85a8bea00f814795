//! Where each number of a local pose lives.
//!
//! A pose is a run of [`Row`]s with eight joints, a *group*, across each row. Rotations come
//! first, four rows a group. Then come the rows that clips change and that blend linearly:
//! translations, scales and morph weights. Together these are the *sampled* rows. The translations
//! and scales that no clip changes come last, and usually nothing reads or writes them.

use super::skeleton::{Skeleton, SourcePose};
use super::{Channel, ClipBuilder};
use crate::math::Transform;
use crate::math::lanes::{LANES, Row};

/// What a row that is not a rotation holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinearRow {
    pub(crate) channel: Channel,
    /// A group of joints, or of morphs.
    pub(crate) group: usize,
}

#[derive(Debug)]
pub(crate) struct Layout {
    /// The joint in each lane of each group, with parents before their children.
    pub(crate) order: Vec<usize>,
    /// The inverse of `order`.
    pub(crate) place: Vec<usize>,
    pub(crate) groups: usize,
    /// For each joint, whether any clip changes its translation, rotation and scale.
    pub(crate) changed: Vec<[bool; 3]>,
    /// The first of three rows, by group.
    pub(crate) translation_row: Vec<usize>,
    pub(crate) scale_row: Vec<usize>,
    pub(crate) morph_row: usize,
    /// The sampled rows that follow the rotations.
    pub(crate) linear: Vec<LinearRow>,
    pub(crate) rest: Vec<Row>,
}

impl Layout {
    pub(crate) fn new(skeleton: &Skeleton, parents_first: &[usize], clips: &[ClipBuilder]) -> Self {
        let joints = skeleton.joints.len();
        let mut changed = vec![[false; 3]; joints];
        let mut busyness = vec![0_usize; joints];
        for track in clips.iter().flat_map(|clip| &clip.tracks) {
            if track.channel != Channel::Morph {
                changed[track.target][track.channel as usize] = true;
                busyness[track.target] += usize::from(track.curve.times.len() > 1);
            }
        }
        // Joints that often move go together, so that the others fill groups that cost nothing.
        for &joint in parents_first.iter().rev() {
            if let Some(parent) = skeleton.joints[joint].parent {
                busyness[parent] = busyness[parent].max(busyness[joint]);
            }
        }
        let mut order = parents_first.to_vec();
        order.sort_by_key(|joint| std::cmp::Reverse(busyness[*joint]));
        let mut place = vec![0; joints];
        for (at, joint) in order.iter().enumerate() {
            place[*joint] = at;
        }
        let groups = joints.div_ceil(LANES);
        let mut layout = Self {
            order,
            place,
            groups,
            changed,
            translation_row: vec![0; groups],
            scale_row: vec![0; groups],
            morph_row: 0,
            linear: Vec::new(),
            rest: Vec::new(),
        };
        layout.assign_rows(skeleton.morphs.len());
        layout.rest = layout.pack(
            &skeleton.rest_pose(),
            groups * 10 + skeleton.morphs.len().div_ceil(LANES),
        );
        layout
    }

    fn assign_rows(&mut self, morphs: usize) {
        self.morph_row = self.groups * 4;
        let channel = Channel::Morph;
        (self.linear).extend((0..morphs.div_ceil(LANES)).map(|group| LinearRow { channel, group }));
        let mut next = self.sampled_rows();
        for sampled in [true, false] {
            for (group, joints) in self.order.chunks(LANES).enumerate() {
                for (channel, rows) in [
                    (Channel::Translation, &mut self.translation_row),
                    (Channel::Scale, &mut self.scale_row),
                ] {
                    if joints.iter().any(|j| self.changed[*j][channel as usize]) == sampled {
                        rows[group] = next;
                        next += 3;
                        if sampled {
                            self.linear.extend([LinearRow { channel, group }; 3]);
                        }
                    }
                }
            }
        }
    }

    pub(crate) fn sampled_rows(&self) -> usize {
        self.groups * 4 + self.linear.len()
    }

    /// The first row, the number of rows and the lane of one joint's channel or of one morph.
    #[inline]
    pub(crate) fn address(&self, channel: Channel, target: usize) -> (usize, usize, usize) {
        if channel == Channel::Morph {
            return (self.morph_row + target / LANES, 1, target % LANES);
        }
        let (group, lane) = (self.place[target] / LANES, self.place[target] % LANES);
        match channel {
            Channel::Rotation => (group * 4, 4, lane),
            Channel::Translation => (self.translation_row[group], 3, lane),
            _ => (self.scale_row[group], 3, lane),
        }
    }

    /// The first `rows` rows of `pose`.
    pub(crate) fn pack(&self, pose: &SourcePose, rows: usize) -> Vec<Row> {
        let mut packed = vec![Row::default(); rows];
        // Lanes past the last joint hold a rotation too, so that no kernel divides by zero.
        for group in 0..self.groups {
            packed[group * 4 + 3] = Row([1.0; LANES]);
        }
        let parts = [Channel::Translation, Channel::Rotation, Channel::Scale];
        let joints = (0..pose.joints.len()).flat_map(|joint| parts.map(|part| (part, joint)));
        for (channel, target) in joints.chain((0..pose.morphs.len()).map(|m| (Channel::Morph, m))) {
            let (first, count, lane) = self.address(channel, target);
            let value = pose.get(channel, target);
            for part in (0..count).filter(|part| first + part < rows) {
                packed[first + part].0[lane] = value[part] as f32;
            }
        }
        packed
    }

    #[inline]
    pub(crate) fn read<const N: usize>(
        &self,
        pose: &[Row],
        channel: Channel,
        joint: usize,
    ) -> [f32; N] {
        let (first, _, lane) = self.address(channel, joint);
        std::array::from_fn(|part| pose[first + part].0[lane])
    }

    #[inline]
    pub(crate) fn write(&self, pose: &mut [Row], channel: Channel, target: usize, value: &[f32]) {
        let (first, _, lane) = self.address(channel, target);
        for (row, number) in pose[first..].iter_mut().zip(value) {
            row.0[lane] = *number;
        }
    }

    /// The local transform of `joint` in a pose that has all of its rows.
    #[inline]
    pub(crate) fn local(&self, pose: &[Row], joint: usize) -> Transform {
        let rotation = glam::Vec4::from(self.read::<4>(pose, Channel::Rotation, joint));
        Transform {
            translation: self.read(pose, Channel::Translation, joint),
            rotation: rotation.normalize_or(glam::Vec4::W).to_array(),
            scale: self.read(pose, Channel::Scale, joint),
        }
    }
}
