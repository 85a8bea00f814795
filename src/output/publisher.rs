//! The stage's end of the snapshots: the triple buffer, and the room in its frames.

use super::change_list::Placed;
use super::published::{Entry, Frame, Listing};
use super::snapshot::SnapshotReader;
use crate::instances::Sizing;
use std::sync::Arc;

/// Spare lists of equal capacity. The stage can reach only one frame at a time. So when the
/// capacity changes it allocates the lists of all frames, and swaps each list in when its frame
/// comes round.
struct Spares<T> {
    lists: Vec<Vec<T>>,
    capacity: usize,
}

impl<T> Spares<T> {
    const EMPTY: Self = Self {
        lists: Vec::new(),
        capacity: 0,
    };

    fn reserve(&mut self, lists: usize, needed: usize, sizing: &mut Sizing) {
        if let Some(capacity) = sizing.resize(self.capacity, needed, lists * size_of::<T>()) {
            self.capacity = capacity;
            self.lists = std::iter::repeat_with(|| Vec::with_capacity(capacity))
                .take(lists)
                .collect();
        }
    }

    /// Gives `list` the present capacity.
    fn renew(&mut self, list: &mut Vec<T>) {
        if list.capacity() != self.capacity
            && list.len() <= self.capacity
            && let Some(mut spare) = self.lists.pop()
        {
            spare.append(list);
            *list = spare;
        }
    }
}

pub(super) struct Publisher {
    input: triple_buffer::Input<Frame>,
    entries: Spares<Entry>,
    indexes: Spares<Listing>,
    changes: Spares<Placed>,
    reader: Arc<()>,
}

impl Publisher {
    pub(super) fn new() -> (Self, SnapshotReader) {
        let (input, output) = triple_buffer::triple_buffer(&Frame::default());
        let reader = Arc::new(());
        let publisher = Self {
            reader: reader.clone(),
            input,
            entries: Spares::EMPTY,
            indexes: Spares::EMPTY,
            changes: Spares::EMPTY,
        };
        (publisher, SnapshotReader::new(output, reader))
    }

    pub(super) fn has_reader(&self) -> bool {
        Arc::strong_count(&self.reader) > 1
    }

    /// The frame to fill next. It keeps at most `in_view` of its old entries, and its other lists are empty.
    pub(super) fn next_frame(&mut self, in_view: usize) -> &mut Frame {
        let frame = self.input.input_buffer_mut();
        frame.entries.truncate(in_view);
        frame.index.clear();
        self.entries.renew(&mut frame.entries);
        self.indexes.renew(&mut frame.index);
        self.changes.renew(frame.changes.reset());
        frame
    }

    /// Hands the frame that was filled to the reader.
    pub(super) fn publish(&mut self) {
        self.input.publish();
    }

    pub(super) fn reserve(&mut self, in_view: usize, sizing: &mut Sizing) {
        self.entries.reserve(3, in_view, sizing);
        self.indexes.reserve(4, in_view, sizing);
        self.changes.reserve(3, in_view, sizing);
    }
}
