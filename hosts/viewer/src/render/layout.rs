//! How a vertex names a matrix of its pose: the first row, with flags for how to read it.

use animstage::{Definition, Mat3x4, PaletteFormat, PoseLayout};

/// The flags that `scene.wgsl` knows.
const COMPACT: u32 = 1 << 31;
const UNSCALED: u32 = 1 << 30;

/// The shader reads poses in rows of this many bytes.
pub const ROW_BYTES: usize = 16;

pub struct Layout(PoseLayout);

impl Layout {
    pub fn new(definition: &Definition) -> Self {
        Self(definition.pose_layout())
    }

    pub fn palette(&self, entry: usize) -> u32 {
        let is_compact = self.0.format == PaletteFormat::Compact;
        row(entry * self.0.format.entry_bytes()) | if is_compact { COMPACT } else { 0 }
    }

    /// `None` if the definition does not keep the joints' matrices.
    pub fn joint(&self, joint: usize) -> Option<u32> {
        Some(row(self.0.joint_matrices? + joint * size_of::<Mat3x4>()))
    }

    /// Joints are often scaled by 100 or 0.01, which a socket's axes should not be.
    pub fn socket(&self, socket: usize) -> u32 {
        row(self.0.sockets + socket * size_of::<Mat3x4>()) | UNSCALED
    }

    /// Counted in numbers from the start of a pose.
    pub fn weight(&self, morph: usize) -> u32 {
        (self.0.morph_weights / size_of::<f32>() + morph) as u32
    }

    /// The bytes of a pose up to the last that the shader reads, if it has so many `morphs`.
    pub fn drawn_bytes(&self, morphs: usize) -> usize {
        self.weight(morphs) as usize * size_of::<f32>()
    }
}

fn row(bytes: usize) -> u32 {
    (bytes / ROW_BYTES) as u32
}
