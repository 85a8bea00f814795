//! Which instances are too significant to share a pose.

use super::Frame;

use crate::math::lanes::LANES;
use crate::stage::kind::KindData;
use crate::stage::page::{Marks, slots};

/// The floor moves little from frame to frame, so it is first sought above this share of the last.
pub(super) const FLOOR_SLACK: f32 = 0.9;

/// The significance at and below which an instance may share.
#[derive(Debug, Default)]
pub(super) struct Floor {
    pub(super) significance: f32,
    keep_private: usize,
    candidates: Vec<f32>,
}

impl Floor {
    pub(super) fn reserve(&mut self, kinds: &[KindData], instances: usize) {
        let libraries = kinds
            .iter()
            .filter_map(|kind| kind.definition.0.shared.as_ref());
        self.keep_private = libraries
            .map(|library| library.keep_private)
            .max()
            .unwrap_or(0)
            .min(instances);
        self.candidates.clear();
        self.candidates.reserve(4 * self.keep_private + 64);
    }

    /// Finds the highest significance outside the `keep_private` highest.
    pub(super) fn update(&mut self, frame: &Frame) {
        if self.keep_private == 0 {
            self.significance = f32::MAX;
            return;
        }
        let found = self.search(frame, |marks| marks.prominent);
        self.significance = found
            .or_else(|| self.search(frame, |marks| marks.wanted))
            .unwrap_or(-1.0);
    }

    fn search(&mut self, frame: &Frame, among: impl Fn(&Marks) -> u64) -> Option<f32> {
        self.candidates.clear();
        let mut floor = -1.0;
        for page in frame.pages {
            let sight = page.sight.borrow();
            for (stretch, marks) in sight.marks.iter().enumerate() {
                for slot in slots(stretch, among(marks)) {
                    if self.candidates.len() == self.candidates.capacity() {
                        floor = self.keep_highest().unwrap_or(floor);
                    }
                    let significance = sight.ranks[slot / LANES].significance.0[slot % LANES];
                    self.candidates
                        .extend((significance > floor).then_some(significance));
                }
            }
        }
        self.keep_highest()
    }

    /// Cuts the candidates down to the private ones and the next, and returns that one.
    fn keep_highest(&mut self) -> Option<f32> {
        if self.candidates.len() <= self.keep_private {
            return None;
        }
        let floor = *self
            .candidates
            .select_nth_unstable_by(self.keep_private, |a, b| b.total_cmp(a))
            .1;
        self.candidates.truncate(self.keep_private + 1);
        Some(floor)
    }
}
