//! Storing frames: constant rows once, and the others in 16 bits over each lane's own range.

use crate::asset::clip::{BakedClip, Frames, Tables};
use crate::asset::layout::{Layout, Vectors};
use crate::math::lanes::{LANES, Row};
use crate::time::Ticks;

/// Encodes `frames`, in floats unless `close_enough` accepts every frame as 16 bits decode it.
pub(super) fn encode(
    layout: &Layout,
    times: &[Ticks],
    speeds: &[u16],
    mut frames: Vec<Vec<Row>>,
    close_enough: impl Fn(usize, &[Row]) -> bool,
) -> BakedClip {
    keep_hemispheres(layout.groups, &mut frames);
    let varies = |row: usize| frames.iter().any(|frame| frame[row] != frames[0][row]);
    let mut vectors = Vectors::default();
    for vector in 0..layout.groups * 2 {
        let rows = layout.vector_row(vector)..layout.vector_row(vector + 1);
        if (frames.iter()).any(|frame| frame[rows.clone()] != layout.rest[rows.clone()]) {
            vectors |= Vectors::only(vector);
        }
    }
    let used: Vec<usize> = layout.used_rows(vectors, frames[0].len()).collect();
    let rotations = (0..layout.groups).map(|group| group * 4..group * 4 + 4);
    let linear = used[layout.groups * 4..].iter().map(|row| *row..row + 1);
    let (mut changes, mut stored) = (Vec::new(), Vec::new());
    for rows in rotations.chain(linear) {
        let changing = rows.clone().any(varies);
        changes.push(u8::from(changing));
        stored.extend(rows.filter(|_| changing));
    }

    let mut base = frames[0].clone();
    let mut steps = vec![Row::default(); stored.len()];
    for (&row, step) in stored.iter().zip(&mut steps) {
        for lane in 0..LANES {
            let values = frames.iter().map(|frame| frame[row].0[lane]);
            let (low, high) = values.fold((f32::MAX, f32::MIN), |(l, h), v| (l.min(v), h.max(v)));
            base[row].0[lane] = low.midpoint(high);
            step.0[lane] = (high - low) / (2.0 * f32::from(i16::MAX));
        }
    }
    let mut keys = Vec::with_capacity(frames.len() * stored.len());
    let mut decoded = base.clone();
    let fits = frames.iter().enumerate().all(|(index, frame)| {
        for (&row, step) in stored.iter().zip(&steps) {
            let (value, middle, step) = (frame[row].0, base[row].0, step.0);
            // A lane with no range divides zero by zero, and the cast makes that key zero.
            let key: [i16; LANES] =
                std::array::from_fn(|l| ((value[l] - middle[l]) / step[l]).round() as i16);
            decoded[row].0 = std::array::from_fn(|l| f32::from(key[l]) * step[l] + middle[l]);
            keys.push(key);
        }
        stored.is_empty() || close_enough(index, &decoded)
    });
    let mut float_keys = Vec::new();
    if !fits {
        steps.fill(Row([1.0; LANES]));
        stored.iter().for_each(|row| base[*row] = Row::default());
        float_keys.extend(
            frames
                .iter()
                .flat_map(|frame| stored.iter().map(|row| frame[*row])),
        );
    }
    let tables = Tables {
        times,
        changes: &changes,
        base: &used.iter().map(|row| base[*row]).collect::<Vec<_>>(),
        steps: &steps,
        frames: if fits {
            Frames::Short(&keys)
        } else {
            Frames::Float(&float_keys)
        },
    };
    BakedClip::new(
        &tables,
        if stored.is_empty() { &[] } else { speeds },
        vectors,
        stored.partition_point(|row| *row < layout.groups * 4),
    )
}

/// Negates each rotation that is more than a half turn from the one before, so that sampling needs
/// no test of signs.
fn keep_hemispheres(groups: usize, frames: &mut [Vec<Row>]) {
    for index in 1..frames.len() {
        let (before, after) = frames.split_at_mut(index);
        let previous = before[index - 1].as_chunks::<4>().0;
        for (from, to) in previous
            .iter()
            .zip(after[0].as_chunks_mut::<4>().0)
            .take(groups)
        {
            for lane in 0..LANES {
                let product =
                    |part: usize| f64::from(from[part].0[lane]) * f64::from(to[part].0[lane]);
                if (0..4).map(product).sum::<f64>() < 0.0 {
                    to.iter_mut().for_each(|row| row.0[lane] = -row.0[lane]);
                }
            }
        }
    }
}
