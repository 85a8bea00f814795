//! The summary of a series of measurements.

/// The mean and the nearest-rank percentiles of some samples, in the samples' unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Percentiles {
    /// The arithmetic mean.
    pub mean: f64,
    /// The median: the lower of the two middle samples when their number is even.
    pub p50: f64,
    /// The smallest sample that 95% of the samples do not exceed.
    pub p95: f64,
    /// The smallest sample that 99% of the samples do not exceed.
    pub p99: f64,
    /// The largest sample.
    pub max: f64,
}

impl Percentiles {
    /// Sorts `samples` in place and summarizes them. No samples give all zeros.
    pub fn of(samples: &mut [f64]) -> Self {
        if samples.is_empty() {
            return Self::default();
        }
        samples.sort_unstable_by(f64::total_cmp);
        let percentile = |percent: usize| samples[(samples.len() * percent).div_ceil(100) - 1];
        Self {
            mean: samples.iter().sum::<f64>() / samples.len() as f64,
            p50: percentile(50),
            p95: percentile(95),
            p99: percentile(99),
            max: percentile(100),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Percentiles;

    fn summary(samples: &mut [f64]) -> [f64; 5] {
        let of = Percentiles::of(samples);
        [of.mean, of.p50, of.p95, of.p99, of.max]
    }

    #[test]
    fn ranks_are_nearest() {
        let mut samples: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(summary(&mut samples), [100.5, 100.0, 190.0, 198.0, 200.0]);
        assert_eq!(summary(&mut [9.0, 1.0, 2.0]), [4.0, 2.0, 9.0, 9.0, 9.0]);
    }

    #[test]
    fn one_sample_or_none() {
        assert_eq!(summary(&mut [7.0]), [7.0; 5]);
        assert_eq!(summary(&mut []), [0.0; 5]);
    }
}
