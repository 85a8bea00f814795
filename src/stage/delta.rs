//! How one save differs from the one before it.
//!
//! A delta is a run of pieces. Each copies a range of the earlier save, and then adds bytes of its
//! own.

use super::Stage;
use super::save::Section;
use crate::bytes::{Reader, Sink, damaged, intact};
use crate::error::Result;
use std::collections::HashMap;
use std::ops::Range;

/// Saves are compared in blocks of this many bytes, which is about what starting a piece costs.
const BLOCK: usize = 16;

/// The body of a save, with its sections.
#[derive(Default)]
pub(super) struct Image {
    bytes: Vec<u8>,
    starts: Vec<(Section, usize)>,
}

impl Image {
    pub(super) fn take(&mut self, stage: &Stage) {
        self.bytes.clear();
        self.starts.clear();
        stage.write_sections(&mut self.bytes, |section, start| {
            self.starts.push((section, start))
        });
    }

    fn sections(&self) -> impl Iterator<Item = (Section, Range<usize>)> {
        let ends = self
            .starts
            .iter()
            .skip(1)
            .map(|(_, start)| *start)
            .chain([self.bytes.len()]);
        self.starts
            .iter()
            .zip(ends)
            .map(|((section, start), end)| (*section, *start..end))
    }

    /// Replaces `delta` with the delta that turns the `earlier` image into this image.
    pub(super) fn write_delta(&self, earlier: &Self, delta: &mut Vec<u8>) {
        let before: HashMap<_, _> = earlier.sections().collect();
        let (mut copied, mut added) = (0..0, 0..0);
        delta.clear();
        let mut end_piece = |copied: &Range<usize>, added: &Range<usize>| {
            delta.put(&[copied.start, copied.len()]);
            delta.blob(&self.bytes[added.clone()]);
        };
        for (section, range) in self.sections() {
            let old = before.get(&section).cloned().unwrap_or_default();
            for (at, block) in (0..)
                .step_by(BLOCK)
                .zip(self.bytes[range.clone()].chunks(BLOCK))
            {
                let (from, end) = (old.start + at, range.start + at + block.len());
                if at + block.len() > old.len() || earlier.bytes[from..][..block.len()] != *block {
                    added.end = end;
                    continue;
                }
                if !added.is_empty() || copied.end != from {
                    end_piece(&copied, &added);
                    copied.start = from;
                }
                copied.end = from + block.len();
                added = end..end;
            }
        }
        end_piece(&copied, &added);
    }
}

/// Replaces `into` with what `delta` makes of the `earlier` body.
pub(super) fn apply(earlier: &[u8], delta: &[u8], into: &mut Vec<u8>) -> Result<()> {
    let mut reader = Reader::new(delta);
    into.clear();
    while !reader.rest().is_empty() {
        let [start, len]: [usize; 2] = reader.get()?;
        let copied = earlier.get(start..).and_then(|rest| rest.get(..len));
        into.bytes(copied.ok_or_else(|| damaged("a frame copies what the one before it lacks"))?);
        into.bytes(reader.blob()?);
        intact(
            into.len() <= earlier.len() + delta.len(),
            "a frame copies the one before it twice",
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image(bytes: Vec<u8>) -> Image {
        let starts = vec![(Section::Start, 0)];
        Image { bytes, starts }
    }

    #[test]
    fn a_delta_rebuilds_the_later_image_and_holds_only_what_changed() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let earlier = image((0..rng.usize(1..2000)).map(|_| rng.u8(..)).collect());
            let mut bytes = earlier.bytes.clone();
            bytes[rng.usize(..earlier.bytes.len())] ^= 1;
            bytes.resize(rng.usize(..bytes.len() + BLOCK), 0);
            let (later, mut delta, mut rebuilt) = (image(bytes), Vec::new(), vec![7]);
            later.write_delta(&earlier, &mut delta);
            apply(&earlier.bytes, &delta, &mut rebuilt).unwrap();
            assert_eq!(rebuilt, later.bytes);
            assert!(delta.len() <= 6 * BLOCK, "{} bytes", delta.len());
        }
    }

    #[test]
    fn a_delta_cannot_copy_more_than_the_earlier_image_has() {
        let apply_copies = |lengths: &[usize]| {
            let mut delta = Vec::new();
            for len in lengths {
                delta.put(&[0, *len]);
                delta.blob(&[]);
            }
            apply(&[0; 100], &delta, &mut Vec::new()).map_err(|error| error.to_string())
        };
        assert_eq!(apply_copies(&[100]), Ok(()));
        assert!(apply_copies(&[101]).unwrap_err().contains("lacks"));
        assert!(apply_copies(&[100, 100]).unwrap_err().contains("twice"));
    }
}
