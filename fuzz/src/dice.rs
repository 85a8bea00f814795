//! The fuzzer's bytes as arguments.

use animstage::{Transform, View};

const ODD_NUMBERS: [f32; 16] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::MAX,
    f32::MIN,
    1e-40,
    1e-20,
    1e-9,
    1e-3,
    60.0,
    100.0,
    -100.0,
    86_400.0,
    1e9,
    1e15,
    -1e15,
];

pub(crate) struct Dice<'a>(pub(crate) &'a [u8]);

impl Dice<'_> {
    pub(crate) fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub(crate) fn below(&mut self, count: usize) -> usize {
        usize::from(self.byte()) % count
    }

    pub(crate) fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    pub(crate) fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())]
    }

    pub(crate) fn maybe<T: Copy>(&mut self, among: &[T]) -> Option<T> {
        among.get(self.below(among.len() + 1)).copied()
    }

    /// Mostly from −1 to 4.
    pub(crate) fn number(&mut self) -> f32 {
        match self.byte() {
            byte @ 0..192 => f32::from(byte) / 48.0,
            byte @ 192..240 => f32::from(byte - 191) / -48.0,
            byte => ODD_NUMBERS[usize::from(byte - 240)],
        }
    }

    pub(crate) fn numbers<const N: usize>(&mut self) -> [f32; N] {
        std::array::from_fn(|_| self.number())
    }

    pub(crate) fn transform(&mut self) -> Transform {
        Transform::new(self.numbers(), self.numbers(), self.numbers())
    }

    pub(crate) fn view(&mut self) -> View {
        let (eye, forward, up) = (self.numbers(), self.numbers(), [0.0, 1.0, 0.0]);
        let view = match self.below(3) {
            0 => View::perspective(eye, forward, up, self.number(), self.number()),
            1 => View::orthographic(eye, forward, up, self.number(), self.number()),
            _ => View::from_matrix(self.numbers()),
        };
        match self.below(6) {
            0 => view.far(self.number()),
            1 => view.widen(self.number()),
            2 => view.weight(self.number()),
            3 => view.ground(self.number()),
            _ => view,
        }
    }
}
