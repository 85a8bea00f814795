//! Telling a faster strategy from noise.

use serde::Serialize;

/// A gap under this share of the frame is not worth choosing by.
const SMALLEST_GAP: f64 = 0.03;

#[derive(Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub load: &'static str,
    /// `None` if the fastest cannot be told from another.
    pub recommended: Option<&'static str>,
    /// The fastest, then those within the noise of it.
    pub fastest: Vec<&'static str>,
}

impl Verdict {
    /// From each strategy's frame time in each round. Rounds are compared pair by pair, since a
    /// machine's speed drifts more between rounds than within one.
    pub fn of(load: &'static str, mut rounds: Vec<(&'static str, &[f64])>) -> Self {
        rounds.sort_by(|a, b| mean(a.1).total_cmp(&mean(b.1)));
        let close = rounds
            .iter()
            .filter(|(_, times)| !is_slower(times, rounds[0].1));
        let fastest: Vec<_> = close.map(|(name, _)| *name).collect();
        Self {
            load,
            recommended: (fastest.len() == 1).then(|| fastest[0]),
            fastest,
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.recommended {
            Some(name) => write!(f, "load {}: {name} is recommended", self.load),
            None => write!(
                f,
                "load {}: {} are fastest, and the difference between them is within the noise",
                self.load,
                self.fastest.join(", ")
            ),
        }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Whether `times` exceed `best` by more than two and a half standard errors.
fn is_slower(times: &[f64], best: &[f64]) -> bool {
    let gaps: Vec<f64> = times
        .iter()
        .zip(best)
        .map(|(time, best)| (time / best).ln())
        .collect();
    let (gap, count) = (mean(&gaps), gaps.len() as f64);
    let variance = gaps.iter().map(|each| (each - gap).powi(2)).sum::<f64>() / (count - 1.0);
    gap > SMALLEST_GAP && gap > 2.5 * (variance / count).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_lead_is_recommended_through_drift() {
        let verdict = Verdict::of(
            "none",
            vec![
                ("slow", &[1.2, 2.4, 1.3, 2.3]),
                ("fast", &[1.0, 2.0, 1.1, 1.9]),
            ],
        );
        assert_eq!(verdict.recommended, Some("fast"));
    }

    #[test]
    fn a_lead_that_changes_hands_is_noise() {
        let verdict = Verdict::of(
            "none",
            vec![
                ("a", &[1.0, 1.5, 1.0, 1.4]),
                ("b", &[1.4, 1.0, 1.5, 1.3]),
                ("c", &[9.0; 4]),
            ],
        );
        assert_eq!(
            (verdict.recommended, verdict.fastest),
            (None, vec!["a", "b"])
        );
    }
}
