//! Quantized keys in a baked file.
//!
//! Each key is stored as its difference from a guess that the keys before it give. The differences
//! are small, so their low and high bytes go to separate planes, which compress far better apart.

use crate::bytes::intact;
use crate::error::Result;

/// How a key is guessed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prediction {
    /// A key equals the previous key.
    Level,
    /// A key continues the straight line through the two previous keys.
    Slope,
}

/// The state of a [`Prediction`] along one list of keys. All its sums wrap.
struct Predictor {
    prediction: Prediction,
    last: Option<u16>,
    slope: u16,
}

impl Predictor {
    fn new(prediction: Prediction) -> Self {
        Self {
            prediction,
            last: None,
            slope: 0,
        }
    }

    fn guess(&self) -> u16 {
        self.last.unwrap_or(0).wrapping_add(self.slope)
    }

    fn learn(&mut self, key: u16) {
        if let (Some(last), Prediction::Slope) = (self.last.replace(key), self.prediction) {
            self.slope = key.wrapping_sub(last);
        }
    }
}

/// The differences of `keys` from their guesses, numbered 0, −1, 1, −2 and so on.
fn residuals(keys: &[u16], prediction: Prediction) -> impl Iterator<Item = u16> {
    let mut predictor = Predictor::new(prediction);
    keys.iter().map(move |&key| {
        let difference = key.wrapping_sub(predictor.guess()).cast_signed();
        predictor.learn(key);
        (difference << 1 ^ difference >> 15).cast_unsigned()
    })
}

#[derive(Default)]
pub(super) struct KeyWriter {
    planes: [Vec<u8>; 2],
}

impl KeyWriter {
    /// Adds `keys` under the prediction that suits them better, and returns that prediction.
    pub(super) fn write(&mut self, keys: &[u16]) -> Prediction {
        let bits = |prediction| {
            residuals(keys, prediction)
                .map(|it| u64::from(u16::BITS - it.leading_zeros()))
                .sum::<u64>()
        };
        let prediction = match bits(Prediction::Slope) < bits(Prediction::Level) {
            true => Prediction::Slope,
            false => Prediction::Level,
        };
        for [low, high] in residuals(keys, prediction).map(u16::to_le_bytes) {
            self.planes[0].push(low);
            self.planes[1].push(high);
        }
        prediction
    }

    pub(super) fn into_planes(self) -> [Vec<u8>; 2] {
        self.planes
    }
}

pub(super) struct KeyReader<'a> {
    planes: [&'a [u8]; 2],
}

impl<'a> KeyReader<'a> {
    pub(super) fn new(planes: [&'a [u8]; 2]) -> Result<Self> {
        intact(planes[0].len() == planes[1].len(), "some keys lack a byte")?;
        Ok(Self { planes })
    }

    pub(super) fn read(&mut self, count: usize, prediction: Prediction) -> Result<Vec<u16>> {
        intact(count <= self.planes[0].len(), "it has too few keys")?;
        let [(low, later_low), (high, later_high)] = self.planes.map(|plane| plane.split_at(count));
        self.planes = [later_low, later_high];
        let mut predictor = Predictor::new(prediction);
        let key = |(&low, &high): (&u8, &u8)| {
            let residual = u16::from_le_bytes([low, high]);
            let key = predictor
                .guess()
                .wrapping_add(residual >> 1 ^ (residual & 1).wrapping_neg());
            predictor.learn(key);
            key
        };
        Ok(low.iter().zip(high).map(key).collect())
    }

    pub(super) fn finish(&self) -> Result<()> {
        intact(self.planes[0].is_empty(), "it has keys that no clip uses")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_keys_come_back_and_a_ramp_leaves_no_residue() {
        let mut random = fastrand::Rng::with_seed(3);
        let noise: Vec<u16> = (0..500)
            .map(|_| random.u16(..))
            .chain([0, u16::MAX, 0])
            .collect();
        let ramp: Vec<u16> = (0..50).map(|at| 60_000 - at * 900).collect();
        let mut writer = KeyWriter::default();
        let predictions = [writer.write(&noise), writer.write(&ramp)];
        let [low, high] = writer.into_planes();
        assert!(low[noise.len() + 2..].iter().all(|byte| *byte == 0));
        let mut reader = KeyReader::new([&low, &high]).unwrap();
        assert_eq!(reader.read(noise.len(), predictions[0]).unwrap(), noise);
        assert_eq!(reader.read(ramp.len(), predictions[1]).unwrap(), ramp);
        assert!(reader.finish().is_ok() && reader.read(1, Prediction::Level).is_err());
    }
}
