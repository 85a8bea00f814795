//! The nodes of a blend, and the weights that they give their children.

use super::Motion;
use super::blend_space::Space;
use super::clock::NEVER;
use super::inputs::{Axis, Inputs};
use super::layer::Combine;
use super::parameter::Word;
use crate::asset::Clip;
use crate::asset::annotations::ClipWindow;
use crate::time::Ticks;

/// A node that plays one of its children, and fades when that changes.
///
/// A playhead holds the chosen child, the time of the choice, and each child's weight at that time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub(super) word: Word<i32>,
    pub(super) held: usize,
    pub(super) children: usize,
    pub(super) fade: Ticks,
}

impl Choice {
    const FIRST_WEIGHT: usize = 3;

    pub(super) fn held_words(&self) -> usize {
        Self::FIRST_WEIGHT + self.children
    }

    fn asked(&self, words: &[u32]) -> usize {
        self.word.read(words).clamp(0, self.children as i32 - 1) as usize
    }

    /// The time of the last choice. Here and below, `held` is the words that a playhead holds.
    fn start(&self, held: &[u32]) -> Ticks {
        bytemuck::cast([held[self.held + 1], held[self.held + 2]])
    }

    fn set_start(&self, held: &mut [u32], start: Ticks) {
        held[self.held + 1..][..2].copy_from_slice(&bytemuck::cast::<_, [u32; 2]>(start));
    }

    fn weight(&self, held: &[u32], child: usize, time: Ticks) -> f32 {
        let (elapsed, goal) = (
            time - self.start(held),
            f32::from(held[self.held] as usize == child),
        );
        if elapsed >= self.fade {
            return goal;
        }
        let from = f32::from_bits(held[self.held + Self::FIRST_WEIGHT + child]);
        from + (goal - from) * (elapsed.max(0) as f32 / self.fade.max(1) as f32)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Mixer {
    /// A member of the playable.
    Clip(u16),
    Space(Space),
    Choice(Choice),
    /// Plays the first child at full weight, and adds the second child at this weight.
    Additive(Option<Axis>),
    /// Passes its child through. The members below carry the mirroring themselves.
    Mirror,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) motion: Motion,
    pub(super) mixer: Mixer,
    pub(super) children: Vec<Node>,
}

impl Node {
    pub(super) fn clip(clip: Clip, member: u16) -> Self {
        Self {
            motion: clip.into(),
            mixer: Mixer::Clip(member),
            children: Vec::new(),
        }
    }

    /// Calls `visit` with this node and each descendant that has weight, and with their depths and
    /// weights.
    pub(super) fn walk(
        &self,
        inputs: Inputs,
        time: Option<Ticks>,
        (depth, weight): (usize, f32),
        visit: &mut impl FnMut(&Self, usize, f32),
    ) {
        visit(self, depth, weight);
        let mut descend = |child: usize, fraction: f32| {
            if fraction > 0.0 {
                self.children[child].walk(inputs, time, (depth + 1, weight * fraction), visit);
            }
        };
        match (&self.mixer, time) {
            (Mixer::Clip(_), _) => {}
            (Mixer::Mirror, _) => descend(0, 1.0),
            (Mixer::Space(space), _) => {
                (space.mix(inputs).terms().iter())
                    .for_each(|&(child, weight)| descend(child.into(), weight));
            }
            (Mixer::Choice(choice), Some(time)) => {
                let held = &inputs.words[inputs.held..];
                (0..choice.children)
                    .for_each(|child| descend(child, choice.weight(held, child, time)));
            }
            (Mixer::Choice(choice), None) if inputs.is_live => {
                descend(choice.asked(inputs.words), 1.0)
            }
            (Mixer::Choice(choice), None) => {
                descend(inputs.words[inputs.held + choice.held] as usize, 1.0)
            }
            (Mixer::Additive(axis), _) => {
                descend(0, 1.0);
                descend(1, axis.map_or(1.0, |axis| axis.read(inputs).min(1.0)));
            }
        }
    }

    /// The most clips that have weight at once.
    fn most_terms(&self) -> usize {
        let at_once = match &self.mixer {
            Mixer::Clip(_) => return 1,
            Mixer::Space(Space::Line { .. }) => 2,
            Mixer::Space(_) => 3,
            _ => usize::MAX,
        };
        let mut terms: Vec<_> = self.children.iter().map(Self::most_terms).collect();
        terms.sort_unstable();
        terms.iter().rev().take(at_once).sum()
    }
}

/// What an additive pair's additive side is a difference from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Additive {
    pub(super) combine: Combine,
    pub(super) mirrored: bool,
}

/// The parts of a playable that posing a flat motion does not read.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub(super) root: Node,
    pub(super) axes: Vec<Axis>,
    pub(super) choices: Vec<Choice>,
    pub(super) additives: Vec<Additive>,
    /// How many words a playhead holds for the axes and the choices.
    pub(super) held_words: usize,
    /// Each member's windows, on the clock that the member follows. Trailing members with no
    /// windows may be left out.
    pub(super) windows: Vec<Vec<ClipWindow>>,
}

impl Tree {
    pub(super) fn new(root: Node) -> Self {
        let (axes, choices, additives, held_words, windows) = Default::default();
        Self {
            root,
            axes,
            choices,
            additives,
            held_words,
            windows,
        }
    }

    pub(super) fn windows(&self, member: usize) -> &[ClipWindow] {
        self.windows.get(member).map_or(&[], |windows| windows)
    }

    /// The most operations in one sum of its clips, with the references of its additive pairs.
    pub(super) fn most_ops(&self) -> usize {
        self.root.most_terms() + self.additives.len()
    }

    #[inline(never)]
    pub(super) fn for_each_term(
        &self,
        inputs: Inputs,
        time: Option<Ticks>,
        visit: &mut dyn FnMut(u16, f32),
    ) {
        self.root
            .walk(inputs, time, (0, 1.0), &mut |node, _, weight| {
                if let Mixer::Clip(member) = node.mixer {
                    visit(member, weight);
                }
            });
    }

    /// Copies the `parameters` that the tree reads to the words that a playhead has `held`. A
    /// choice that has changed begins its fade, unless the playhead `is_new`. Returns whether a
    /// choice changed with no fade.
    #[inline]
    pub(super) fn hold(
        &self,
        parameters: &[u32],
        held: &mut [u32],
        now: Ticks,
        is_new: bool,
    ) -> bool {
        for axis in &self.axes {
            held[axis.held as usize] = parameters[axis.word as usize];
        }
        let mut has_jumped = false;
        for choice in &self.choices {
            let asked = choice.asked(parameters);
            if is_new || asked != held[choice.held] as usize {
                for child in 0..choice.children {
                    let weight = if is_new {
                        f32::from(child == asked)
                    } else {
                        choice.weight(held, child, now)
                    };
                    held[choice.held + Choice::FIRST_WEIGHT + child] = weight.to_bits();
                }
                held[choice.held] = asked as u32;
                choice.set_start(held, if is_new { now - choice.fade } else { now });
                has_jumped |= choice.fade == 0;
            }
        }
        has_jumped
    }

    /// When, after `now`, the first fade of a choice ends.
    #[inline]
    pub(super) fn next_fade_end(&self, held: &[u32], now: Ticks) -> Ticks {
        let ends = self
            .choices
            .iter()
            .map(|choice| choice.start(held) + choice.fade);
        ends.filter(|end| *end > now).fold(NEVER, Ticks::min)
    }

    pub(super) fn shift_choices(&self, held: &mut [u32], shift: Ticks) {
        for choice in &self.choices {
            choice.set_start(held, choice.start(held) + shift);
        }
    }

    /// Whether the words that a playhead has `held` are valid for this tree.
    pub(super) fn could_hold(&self, held: &[u32], is_time: impl Fn(Ticks) -> bool) -> bool {
        let could_choose = |choice: &Choice| {
            let weights = &held[choice.held + Choice::FIRST_WEIGHT..][..choice.children];
            (held[choice.held] as usize) < choice.children
                && is_time(choice.start(held))
                && weights
                    .iter()
                    .all(|bits| f32::from_bits(*bits).abs() <= 2.0)
        };
        self.axes
            .iter()
            .all(|axis| f32::from_bits(held[axis.held as usize]).is_finite())
            && self.choices.iter().all(could_choose)
    }

    /// Whether the words that a playhead holds for this tree serve for `other` too.
    pub(super) fn holds_like(&self, other: &Self) -> bool {
        let shape = |choice: &Choice| (choice.held, choice.children);
        self.held_words == other.held_words
            && self
                .choices
                .iter()
                .map(shape)
                .eq(other.choices.iter().map(shape))
    }
}
