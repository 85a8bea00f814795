//! The joints that move one vertex.

/// The four heaviest joints that a vertex has been given, heaviest first.
#[derive(Clone, Copy, Default)]
pub(super) struct Influences([(u16, f32); 4]);

impl Influences {
    /// Adds a joint if it is among the four heaviest. A joint with no weight is left out, since its
    /// number may be invalid.
    pub(super) fn add(&mut self, joint: u16, weight: f32) {
        if let Some(place) = self.0.iter().position(|(_, own)| weight > *own) {
            self.0[place..].rotate_right(1);
            self.0[place] = (joint, weight);
        }
    }

    /// The joints with weights that sum to 1, or `None` if the vertex has no weights.
    pub(super) fn normalized(&self) -> Option<([u16; 4], [f32; 4])> {
        let total: f32 = self.0.iter().map(|(_, weight)| weight).sum();
        (total > 0.0).then(|| {
            (
                self.0.map(|(joint, _)| joint),
                self.0.map(|(_, weight)| weight / total),
            )
        })
    }
}
