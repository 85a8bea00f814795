//! How a blend reads its parameters: live, or from the copy that a playhead holds.

/// The parameters as one playhead sees them.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) words: &'a [u32],
    /// The first of the words that the playhead holds.
    pub(super) held: usize,
    /// Whether the playhead reads the live parameters instead of the values that it holds.
    pub(super) is_live: bool,
}

impl<'a> Inputs<'a> {
    /// The inputs of a playhead that is not in a record yet.
    pub(super) fn live(words: &'a [u32]) -> Self {
        Self {
            words,
            held: 0,
            is_live: true,
        }
    }
}

/// A float that a blend reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) word: u32,
    /// The float's index among the words that a playhead holds.
    pub(super) held: u32,
}

impl Axis {
    #[inline(always)]
    pub(super) fn read(self, inputs: Inputs) -> f32 {
        let held = inputs.held + self.held as usize;
        f32::from_bits(
            inputs.words[if inputs.is_live {
                self.word as usize
            } else {
                held
            }],
        )
    }
}
