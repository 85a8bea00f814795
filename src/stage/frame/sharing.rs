//! Which instances are too significant to share a pose.

use super::Frame;

use crate::math::lanes::LANES;
use crate::stage::kind::KindData;
use crate::stage::page::{Address, Marks, slots};

/// The floor moves little from frame to frame, so it is first sought above this share of the last.
pub(super) const FLOOR_SLACK: f32 = 0.9;

/// The significance at and below which an instance may share.
#[derive(Debug, Default)]
pub(super) struct Floor {
    pub(super) significance: f32,
    /// Of those exactly at the floor, the ones from this address on may share.
    pub(super) first_tied: u32,
    keep_private: usize,
    /// Significance above the inverted address, so that no two are equal.
    candidates: Vec<u64>,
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
        let found = found.or_else(|| self.search(frame, |marks| marks.wanted));
        (self.significance, self.first_tied) = found.map_or((-1.0, 0), |key| {
            (f32::from_bits((key >> 32) as u32), !(key as u32))
        });
    }

    fn search(&mut self, frame: &Frame, among: impl Fn(&Marks) -> u64) -> Option<u64> {
        self.candidates.clear();
        let mut floor = 0;
        for page in frame.pages {
            let sight = page.sight.borrow();
            for (stretch, marks) in sight.marks.iter().enumerate() {
                for slot in slots(stretch, among(marks)) {
                    if self.candidates.len() == self.candidates.capacity() {
                        floor = self.keep_highest().unwrap_or(floor);
                    }
                    let significance = sight.ranks[slot / LANES].significance.0[slot % LANES];
                    let key = u64::from(significance.abs().to_bits()) << 32
                        | u64::from(!Address::new(page.index, slot).0);
                    self.candidates.extend((key > floor).then_some(key));
                }
            }
        }
        self.keep_highest()
    }

    /// Cuts the candidates down to the private ones and the next, and returns that one.
    fn keep_highest(&mut self) -> Option<u64> {
        if self.candidates.len() <= self.keep_private {
            return None;
        }
        let floor = *self
            .candidates
            .select_nth_unstable_by(self.keep_private, |a, b| b.cmp(a))
            .1;
        self.candidates.truncate(self.keep_private + 1);
        Some(floor)
    }
}
