//! Where each number of a local pose lives.
//!
//! A pose is a run of [`Row`]s with eight joints, a *group*, across each row. Rotations come first,
//! four rows a group. Then each group has two *vectors* of three rows: its translations and its
//! scales. Morph weights come last.
//!
//! The layout depends on the joints alone, so models with equal skeletons share a layout, whatever
//! their clips, skins and morphs.

use super::Channel;
use super::intern::{Interner, TableRef, serial};
use super::skeleton::{Skeleton, SourcePose};
use crate::math::lanes::{LANES, Row};
use crate::math::set_bits;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A scale this near to 1 is an exporter's rounding.
const UNIT_SCALE_NOISE: f64 = 1e-6;

/// A set of a layout's vectors. Most translations and scales never leave rest, so a clip stores,
/// and a pose holds, only the vectors in its set. Vectors that are 64 apart use the same bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Vectors(u64);

impl Vectors {
    pub(crate) const ALL: Self = Self(u64::MAX);

    #[inline(always)]
    pub(crate) fn only(vector: usize) -> Self {
        Self(1 << (vector % 64))
    }

    #[inline(always)]
    pub(crate) fn contains(self, vector: usize) -> bool {
        self.0 >> (vector % 64) & 1 == 1
    }
}

impl std::ops::BitOrAssign for Vectors {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Debug)]
pub(crate) struct Layout {
    /// The joint in each lane of each group, with parents before their children.
    pub(crate) order: Vec<usize>,
    /// The inverse of `order`: each joint's place.
    pub(crate) place: Vec<usize>,
    /// The parent of each joint.
    pub(crate) parents: Vec<Option<usize>>,
    pub(crate) groups: usize,
    /// The rest pose, without morph weights.
    pub(crate) rest: Vec<Row>,
    pub(crate) serial: u32,
    table: TableRef<Self>,
}

impl Layout {
    /// The layout of `skeleton`, shared with every model of the same hierarchy and rest pose.
    pub(crate) fn of(skeleton: &Skeleton, parents_first: &[usize]) -> Arc<Self> {
        static LAYOUTS: Interner<Layout> = Interner::new();
        let parents: Vec<_> = skeleton.joints.iter().map(|joint| joint.parent).collect();
        let mut children = vec![0_usize; parents.len()];
        parents
            .iter()
            .flatten()
            .for_each(|parent| children[*parent] += 1);
        // Sort by the number of forks above a joint. Fingers and faces lie behind the most forks,
        // so they fill groups that most clips hold still. Chains stay together, so that
        // neighbouring matrices are written one after another.
        let mut forks_above = vec![0; parents.len()];
        for &joint in parents_first {
            if let Some(parent) = parents[joint] {
                forks_above[joint] = forks_above[parent] + usize::from(children[parent] > 1);
            }
        }
        // Leaves at the top are the nodes of meshes, cameras and lights, which seldom move at all.
        let is_top_leaf = |joint: usize| {
            children[joint] == 0 && parents[joint].is_none_or(|parent| parents[parent].is_none())
        };
        let mut order = parents_first.to_vec();
        order.sort_by_key(|&joint| (is_top_leaf(joint), forks_above[joint]));
        let mut place = vec![0; order.len()];
        for (at, joint) in order.iter().enumerate() {
            place[*joint] = at;
        }
        let mut layout = Self {
            groups: order.len().div_ceil(LANES),
            order,
            place,
            parents,
            rest: Vec::new(),
            serial: serial(),
            table: TableRef::NONE,
        };
        layout.rest = layout.pack(&skeleton.rest_pose());
        layout.rest.truncate(layout.morph_row());
        LAYOUTS.intern(layout, |layout| &mut layout.table)
    }

    /// The vector that holds the translation or the scale of `joint`.
    #[inline(always)]
    pub(crate) fn vector(&self, channel: Channel, joint: usize) -> usize {
        self.place[joint] / LANES * 2 + usize::from(channel == Channel::Scale)
    }

    /// The first of a vector's three rows.
    #[inline(always)]
    pub(crate) fn vector_row(&self, vector: usize) -> usize {
        self.groups * 4 + vector * 3
    }

    /// The members of `set`, lowest first.
    #[inline(always)]
    pub(crate) fn vectors(&self, set: Vectors) -> impl Iterator<Item = usize> + use<> {
        let count = self.groups * 2;
        let (mut first, mut bits) = (0, set_bits(set.0));
        std::iter::from_fn(move || {
            let bit = bits.next().or_else(|| {
                first += 64;
                bits = set_bits(set.0);
                bits.next()
            })?;
            (first + bit < count).then_some(first + bit)
        })
    }

    /// The first row of morph weights.
    #[inline(always)]
    pub(crate) fn morph_row(&self) -> usize {
        self.groups * 10
    }

    /// The rows that a pose of `rows` rows uses, if it holds only the vectors in `set`.
    pub(crate) fn used_rows(
        &self,
        set: Vectors,
        rows: usize,
    ) -> impl Iterator<Item = usize> + use<'_> {
        let vectors = self.vectors(set).map(|vector| self.vector_row(vector));
        (0..self.groups * 4)
            .chain(vectors.flat_map(|first| first..first + 3))
            .chain(self.morph_row()..rows)
    }

    /// The first row, the number of rows and the lane of one joint's channel or of one morph.
    #[inline]
    pub(crate) fn address(&self, channel: Channel, target: usize) -> (usize, usize, usize) {
        let (first, place) = match channel {
            Channel::Morph => (self.morph_row() + target / LANES, target),
            Channel::Rotation => (self.place[target] / LANES * 4, self.place[target]),
            _ => (
                self.vector_row(self.vector(channel, target)),
                self.place[target],
            ),
        };
        (first, channel.components(), place % LANES)
    }

    /// All rows of `pose`.
    pub(crate) fn pack(&self, pose: &SourcePose) -> Vec<Row> {
        let mut packed = vec![Row::default(); self.morph_row() + pose.morphs.len().div_ceil(LANES)];
        // Lanes past the last joint hold a rotation too, so that no kernel divides by zero.
        for group in 0..self.groups {
            packed[group * 4 + 3] = Row([1.0; LANES]);
        }
        let joints =
            (0..pose.joints.len()).flat_map(|joint| Channel::OF_JOINTS.map(|part| (part, joint)));
        for (channel, target) in joints.chain((0..pose.morphs.len()).map(|m| (Channel::Morph, m))) {
            let (first, count, lane) = self.address(channel, target);
            for (part, value) in pose.get(channel, target).to_array()[..count]
                .iter()
                .enumerate()
            {
                let is_unit = channel == Channel::Scale && (value - 1.0).abs() < UNIT_SCALE_NOISE;
                packed[first + part].0[lane] = if is_unit { 1.0 } else { *value as f32 };
            }
        }
        packed
    }

    fn identity(&self) -> (&[Option<usize>], &[u32]) {
        (&self.parents, bytemuck::cast_slice(&self.rest))
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Layout {}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::{ClipBuilder, Keys, Model, ModelBuilder};
    use crate::math::Transform;

    fn chain(joints: usize, bone: f32, moved: Option<usize>) -> Model {
        let mut builder = ModelBuilder::new();
        for joint in 0..joints {
            let rest = Transform::from_translation([0.0, bone, 0.0]);
            builder.add_joint(format!("{joint} {moved:?}"), joint.checked_sub(1), rest);
        }
        if let Some(joint) = moved {
            let mut clip = ClipBuilder::new("slide");
            clip.translation(joint, Keys::linear([(0.0, [0.0; 3]), (1.0, [1.0; 3])]));
            builder.add_clip(clip).add_morph("smile", 0, 0.5);
        }
        builder.build().unwrap()
    }

    #[test]
    fn equal_skeletons_share_a_layout_whatever_their_names_clips_and_morphs() {
        let [bare, animated, taller] =
            [(1.0, None), (1.0, Some(17)), (2.0, None)].map(|(bone, moved)| chain(20, bone, moved));
        assert!(Arc::ptr_eq(&bare.0.layout, &animated.0.layout));
        assert!(!Arc::ptr_eq(&bare.0.layout, &taller.0.layout));
    }

    #[test]
    fn a_layout_is_freed_with_its_last_model() {
        let layout = Arc::downgrade(&chain(3, 0.123, None).0.layout);
        assert!(layout.upgrade().is_none());
    }

    #[test]
    fn vectors_past_the_64th_share_bits() {
        let layout = &chain(600, 1.0, None).0.layout;
        let mut set = Vectors::only(70);
        set |= Vectors::only(30);
        assert_eq!(
            layout.vectors(set).collect::<Vec<_>>(),
            [6, 30, 70, 94, 134]
        );
        assert_eq!(layout.vectors(Vectors::default()).count(), 0);
    }
}
