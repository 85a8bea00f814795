//! Where each part of a record lies. A part that the graph has no use for takes no room.

use super::Graph;
use super::record_parts::{Fader, Header, Playhead, RagdollState, RunningAction, Warp};
use crate::bytes::fields;
use crate::math::Transform;
use crate::time::Ticks;
use std::ops::Range;

/// The most motions that an upper layer's track mixes while fading. Every other track mixes up to
/// [`MOST_PLAYHEADS`].
const UPPER_PLAYHEADS: usize = 3;
pub(super) const MOST_PLAYHEADS: usize = 4;

/// Records are counted in cells of this type.
type Cell = u64;

pub(super) const fn cells<T>(count: usize) -> usize {
    (count * size_of::<T>()).div_ceil(size_of::<Cell>())
}

/// A run of cells after a record's playheads.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Part {
    start: u32,
    len: u32,
}

impl Part {
    #[inline(always)]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    #[inline(always)]
    pub(super) fn is_present(self) -> bool {
        self.len > 0
    }
}

/// A record is a [`Header`], words, a [`Fader`] for each track, the playheads, and then the parts.
/// Saves hold records as they are, so a change to any of those needs a new version of the format.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RecordLayout {
    /// The words are the parameters, the last transitions, and what each playhead holds of its
    /// inputs.
    pub(super) word_cells: u32,
    pub(super) history_word: u32,
    pub(super) first_held_word: u32,
    pub(super) held_words: u32,
    pub(super) layers: u32,
    pub(super) tracks: u32,
    pub(super) playheads: u32,
    /// The longest list of operations that one playhead emits.
    playhead_ops: u32,
    pub(super) has_additives: bool,
    /// For each track, the position of the clock that unsynced members follow. The next part holds
    /// each track's mask of open windows.
    pub(super) free_clocks: Part,
    pub(super) windows: Part,
    /// The running action of each action track.
    pub(super) actions: Part,
    pub(super) warp: Part,
    /// The instance's rotation in the world.
    pub(super) rotation: Part,
    pub(super) ragdoll: Part,
    pub(super) bodies: Part,
    /// How many morphs the host overrides. The next part holds the weight of each morph.
    pub(super) morph_count: Part,
    pub(super) morphs: Part,
    part_cells: u32,
}

/// All that decides where the parts of a record lie. Saves hold it, so it is a part of their
/// format.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Sizes {
    pub(super) parameter_words: usize,
    pub(super) held_words: usize,
    pub(super) layers: usize,
    pub(super) action_tracks: usize,
    pub(super) bodies: usize,
    pub(super) morphs: usize,
    has_transitions: bool,
    has_free_clocks: bool,
    has_windows: bool,
    has_rotation: bool,
}

fields!(Sizes {
    parameter_words,
    held_words,
    layers,
    action_tracks,
    bodies,
    morphs,
    has_transitions,
    has_free_clocks,
    has_windows,
    has_rotation
});

impl Sizes {
    pub(super) fn of(graph: &Graph) -> Self {
        let (model, playables) = (&graph.model.0, &graph.playables);
        let has_windows = !model.window_names.items.is_empty();
        Self {
            parameter_words: graph.defaults.len(),
            held_words: playables
                .iter()
                .map(|it| it.tree.held_words)
                .max()
                .unwrap_or(0),
            layers: graph.layers.items.len(),
            action_tracks: graph.action_layers.len(),
            bodies: graph.ragdoll_joints().len(),
            morphs: model.skeleton.morphs.len(),
            has_transitions: graph.transitions > 0,
            has_free_clocks: (playables.iter().flat_map(|it| &it.members))
                .any(|it| !it.synced && it.duration > 0),
            has_windows,
            has_rotation: has_windows || graph.needs.world,
        }
    }
}

impl RecordLayout {
    pub(super) fn of(graph: &Graph) -> Self {
        let trees = || graph.playables.iter().map(|playable| &playable.tree);
        Self {
            playhead_ops: trees().map(|tree| tree.most_ops()).fold(3, usize::max) as u32,
            has_additives: trees().any(|tree| !tree.additives.is_empty()),
            ..Self::new(Sizes::of(graph))
        }
    }

    /// Lays out a record. The fields that describe pose operations are left empty.
    pub(super) fn new(sizes: Sizes) -> Self {
        let Sizes {
            parameter_words,
            layers,
            bodies,
            morphs,
            has_windows,
            ..
        } = sizes;
        let tracks = layers + sizes.action_tracks;
        let mut end = 0;
        let mut part = |is_wanted: bool, cells: usize| {
            let (start, len) = (end, (usize::from(is_wanted) * cells) as u32);
            end += len;
            Part { start, len }
        };
        let mut layout = Self {
            word_cells: 0,
            history_word: parameter_words as u32,
            first_held_word: (parameter_words + usize::from(sizes.has_transitions)) as u32,
            held_words: sizes.held_words as u32,
            layers: layers as u32,
            tracks: tracks as u32,
            playheads: 0,
            playhead_ops: 0,
            has_additives: false,
            free_clocks: part(sizes.has_free_clocks, cells::<Ticks>(tracks)),
            windows: part(has_windows, cells::<u64>(tracks)),
            actions: part(true, cells::<RunningAction>(tracks - layers)),
            warp: part(has_windows, cells::<Warp>(1)),
            rotation: part(sizes.has_rotation, cells::<[f32; 4]>(1)),
            ragdoll: part(bodies > 0, cells::<RagdollState>(1)),
            bodies: part(true, cells::<Transform>(bodies)),
            morph_count: part(morphs > 0, cells::<u64>(1)),
            morphs: part(true, cells::<f32>(morphs)),
            part_cells: end,
        };
        layout.playheads = layout.playhead_range(tracks - 1).end as u32;
        let words = layout.first_held_word + layout.playheads * layout.held_words;
        layout.word_cells = cells::<u32>(words as usize) as u32;
        layout
    }

    /// Where a track's playheads are among all of a record's.
    #[inline(always)]
    pub(super) fn playhead_range(&self, track: usize) -> Range<usize> {
        let upper_before = track.min(self.layers as usize).saturating_sub(1);
        let start = track * MOST_PLAYHEADS - upper_before * (MOST_PLAYHEADS - UPPER_PLAYHEADS);
        let is_upper = (1..self.layers as usize).contains(&track);
        start
            ..start
                + if is_upper {
                    UPPER_PLAYHEADS
                } else {
                    MOST_PLAYHEADS
                }
    }

    /// The words that playhead `at` holds.
    #[inline(always)]
    pub(super) fn held(&self, at: usize) -> Range<usize> {
        let start = self.first_held_word as usize + at * self.held_words as usize;
        start..start + self.held_words as usize
    }

    /// The cells of a whole record.
    pub(super) fn len(&self) -> usize {
        self.cells_before(self.playheads as usize) + self.part_cells as usize
    }

    /// The cells before playhead `at`.
    fn cells_before(&self, at: usize) -> usize {
        cells::<Header>(1)
            + self.word_cells as usize
            + cells::<Fader>(self.tracks as usize)
            + cells::<Playhead>(at)
    }
}

impl Graph {
    /// The size of a record, in `u64`s.
    pub(crate) fn record_len(&self) -> usize {
        self.layout.len()
    }

    /// How much of a record, from its start, is read when no layer fades.
    pub(crate) fn busy_record_len(&self) -> usize {
        let last = self.layout.playhead_range(self.layout.tracks as usize - 1);
        self.layout.cells_before(last.start + 1)
    }

    /// How much of a record is read for a pose when no layer fades and no upper layer plays.
    pub(crate) fn steady_record_len(&self) -> usize {
        self.layout.cells_before(1)
    }

    /// The most pose operations that the layers of a record emit.
    pub(crate) fn most_ops(&self) -> usize {
        // Each playhead has a ghost, and an additive layer lists all of them again for its
        // reference.
        (self.layout.playheads * 4 * self.layout.playhead_ops + 2 * self.layout.layers) as usize
    }
}
