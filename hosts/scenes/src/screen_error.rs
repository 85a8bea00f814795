//! What tiers and a budget cost the picture: how far drawn joints are from their exact places.

use crate::Scene;
use animstage::Result;
use hdrhistogram::Histogram;

/// Errors are in the pixels of a screen with this many lines.
pub const LINES: f64 = 1080.0;

/// The histogram counts whole numbers, so it keeps errors in these parts of a pixel.
const UNITS_PER_PIXEL: f64 = 10_000.0;

/// The errors of all joints measured so far, in pixels.
#[derive(Clone, Debug)]
pub struct ScreenError {
    histogram: Histogram<u64>,
    sum: f64,
    max: f64,
}

impl Default for ScreenError {
    fn default() -> Self {
        Self {
            histogram: Histogram::new_with_max(u32::MAX.into(), 3)
                .expect("three digits and this range are allowed"),
            sum: 0.0,
            max: 0.0,
        }
    }
}

impl ScreenError {
    /// Adds the joints of one in `every` of the poses that `scene` draws now.
    pub fn measure(&mut self, scene: &dyn Scene, every: usize) -> Result<()> {
        for (instance, _) in scene.stage().poses().step_by(every.max(1)) {
            self.add(&scene.joint_errors(instance)?);
        }
        Ok(())
    }

    /// Adds `errors` that are fractions of the screen's height.
    pub fn add(&mut self, errors: &[f32]) {
        for error in errors {
            let pixels = f64::from(*error) * LINES;
            self.sum += pixels;
            self.max = self.max.max(pixels);
            (self.histogram).saturating_record((pixels * UNITS_PER_PIXEL).round() as u64);
        }
    }

    /// The mean; 0 if no joint was measured.
    pub fn mean(&self) -> f64 {
        self.sum / self.histogram.len().max(1) as f64
    }

    /// The error that 95% of the joints do not exceed, to three digits.
    pub fn p95(&self) -> f64 {
        (self.histogram.value_at_quantile(0.95) as f64 / UNITS_PER_PIXEL).min(self.max)
    }

    /// The largest error.
    pub fn max(&self) -> f64 {
        self.max
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_summed_up_in_pixels() {
        let mut error = ScreenError::default();
        assert_eq!([error.mean(), error.p95(), error.max()], [0.0; 3]);
        error.add(&Vec::from_iter(
            (1..=200).map(|pixels| pixels as f32 / 1080.0),
        ));
        for (found, wanted) in [
            (error.mean(), 100.5),
            (error.p95(), 190.0),
            (error.max(), 200.0),
        ] {
            assert!((found - wanted).abs() < 0.2, "{found} is not {wanted}");
        }
    }
}
