//! The traits that a host can implement since this release. The compiler does the checking.

use animstage::{PoseEditor, PoseOperation, PoseTarget};

struct Nothing;

// A host's memory needs just these three methods.
impl PoseTarget for Nothing {
    fn byte_len(&self) -> usize {
        0
    }

    fn split_at(self, _: usize) -> (Self, Self) {
        (Nothing, Nothing)
    }

    fn write(&mut self, _: usize, _: &[u8]) {}
}

// A host's operation needs just this method.
impl PoseOperation for Nothing {
    fn apply(&self, _: &mut PoseEditor<'_>) {}
}

const _: fn(&mut [u8]) = |bytes| {
    fn target(target: impl PoseTarget) -> impl Send {
        target
    }
    fn operation(operation: impl PoseOperation) -> impl Send + Sync + 'static {
        operation
    }
    fn closure(code: impl Fn(&mut PoseEditor<'_>) + Send + Sync + 'static) {
        operation(code);
    }
    target(bytes);
    target(Nothing);
    operation(Nothing);
    closure(|_| {});
};
