//! From a clip's keys to the rows that sampling reads, and back.

use super::Channel;
use super::clip::{BakedClip, Frames, PackedFrames, Tables};
use super::clip_keys::{ClipKeys, KeyedTrack, Values};
use super::layout::{Layout, Vectors};
use crate::math::bit_fields::{BitFields, READ_BYTES, WINDOW_BYTES, window};
use crate::math::lanes::{LANES, Row};
use std::ops::Range;

/// What a clip is packed for: a skeleton, and its model's morph weights at rest.
#[derive(Clone, Copy)]
pub(super) struct Packer<'a> {
    pub(super) layout: &'a Layout,
    pub(super) rest_morphs: &'a [Row],
}

/// The values of each lane of one row that changes.
type ChangingLanes<'a> = [Option<&'a Values>; LANES];

impl Packer<'_> {
    /// The rest pose, with morph weights if the clip `has_morphs`.
    fn rest(&self, has_morphs: bool) -> Vec<Row> {
        [
            &self.layout.rest[..],
            if has_morphs { self.rest_morphs } else { &[] },
        ]
        .concat()
    }

    /// The `used` rows, as the runs that change together: each group's rotations, and then single
    /// rows.
    fn runs<'r>(&self, used: &'r [usize]) -> impl Iterator<Item = Range<usize>> + use<'r> {
        let rotations = (0..self.layout.groups).map(|group| group * 4..group * 4 + 4);
        rotations.chain(
            used[self.layout.groups * 4..]
                .iter()
                .map(|row| *row..row + 1),
        )
    }

    /// A clip with no events and no root motion.
    pub(super) fn pack(&self, keys: &ClipKeys) -> BakedClip {
        let layout = self.layout;
        let has_morphs = keys
            .tracks
            .iter()
            .any(|track| track.channel == Channel::Morph);
        let (mut base, mut vectors) = (self.rest(has_morphs), Vectors::default());
        let mut changing: Vec<ChangingLanes> = vec![[None; LANES]; base.len()];
        for track in &keys.tracks {
            if matches!(track.channel, Channel::Translation | Channel::Scale) {
                vectors |= Vectors::only(layout.vector(track.channel, track.target));
            }
            let (first, _, lane) = layout.address(track.channel, track.target);
            for (row, values) in (first..).zip(&track.components) {
                base[row].0[lane] = match values {
                    Values::Constant(value) | Values::Quantized { base: value, .. } => *value,
                    Values::Floats(_) => 0.0,
                };
                changing[row][lane] = Some(values).filter(|values| !values.is_constant());
            }
        }
        let used: Vec<usize> = layout.used_rows(vectors, base.len()).collect();
        let (mut changes, mut stored) = (Vec::new(), Vec::new());
        for rows in self.runs(&used) {
            let any_changes = changing[rows.clone()]
                .as_flattened()
                .iter()
                .any(Option::is_some);
            changes.push(u8::from(any_changes));
            stored.extend(rows.filter(|_| any_changes));
        }
        let rows: Vec<ChangingLanes> = stored.iter().map(|row| changing[*row]).collect();
        let is_float = |values: &Option<&Values>| matches!(values, Some(Values::Floats(_)));
        let (bits, floats, steps);
        let frames = if rows.as_flattened().iter().any(is_float) {
            floats = float_frames(&rows, keys.times.len());
            steps = rows
                .iter()
                .map(|lanes| Row(lanes.map(|it| f32::from(it.is_some()))))
                .collect();
            for (row, lanes) in stored.iter().zip(&rows) {
                (0..LANES)
                    .filter(|lane| lanes[*lane].is_some())
                    .for_each(|lane| base[*row].0[lane] = 0.0);
            }
            Frames::Float(&floats)
        } else {
            (bits, steps) = BitFrames::new(&rows, keys.times.len());
            Frames::Packed(bits.view())
        };
        let tables = Tables {
            times: &keys.times,
            changes: &changes,
            base: &used.iter().map(|row| base[*row]).collect::<Vec<_>>(),
            steps: &steps,
            frames,
        };
        let rotation_rows = stored.partition_point(|row| *row < layout.groups * 4);
        let mut clip = BakedClip::new(&tables, &keys.speeds, vectors, rotation_rows);
        clip.has_morphs = has_morphs;
        clip.measurements = keys.measurements;
        clip
    }

    /// Recovers the keys that `clip` was packed from, without any track that is at rest. `morphs`
    /// is the number of the model's morphs.
    pub(super) fn unpack(&self, clip: &BakedClip, morphs: usize) -> ClipKeys {
        let (layout, tables, rest) = (self.layout, clip.tables(), self.rest(clip.has_morphs));
        let used: Vec<usize> = layout.used_rows(clip.vectors, rest.len()).collect();
        let mut base = rest.clone();
        used.iter()
            .zip(tables.base)
            .for_each(|(row, own)| base[*row] = *own);
        let mut place_in_frame = vec![None; rest.len()];
        let changing = self
            .runs(&used)
            .zip(tables.changes)
            .filter(|(_, changes)| **changes != 0);
        for (place, row) in changing.flat_map(|(rows, _)| rows).enumerate() {
            place_in_frame[row] = Some(place);
        }
        let track = |(channel, target): (Channel, usize)| {
            let (first, count, lane) = layout.address(channel, target);
            let values = |row: usize| {
                let base = base[row].0[lane];
                (place_in_frame[row].and_then(|place| read_lane(&tables, place, lane, base)))
                    .unwrap_or(Values::Constant(base))
            };
            let components: Vec<_> = (first..first + count).map(values).collect();
            let is_at_rest = (components.iter().zip(&rest[first..]))
                .all(|(values, rest)| *values == Values::Constant(rest.0[lane]));
            (!is_at_rest).then_some(KeyedTrack {
                channel,
                target,
                components,
            })
        };
        let of_joints =
            (0..layout.order.len()).flat_map(|joint| Channel::OF_JOINTS.map(|it| (it, joint)));
        let of_morphs = (0..morphs)
            .filter(|_| clip.has_morphs)
            .map(|morph| (Channel::Morph, morph));
        let mut tracks: Vec<_> = of_joints.chain(of_morphs).filter_map(track).collect();
        tracks.sort_by_key(|track| (track.target, track.channel));
        ClipKeys {
            times: tables.times.to_vec(),
            tracks,
            speeds: clip
                .joint_speeds()
                .map_or(Vec::new(), |speeds| speeds.table.to_vec()),
            measurements: clip.measurements,
        }
    }
}

fn float_frames(rows: &[ChangingLanes], frames: usize) -> Vec<Row> {
    let frame = |frame: usize| {
        (rows.iter())
            .map(move |lanes| Row(lanes.map(|values| values.map_or(0.0, |it| it.at(frame)))))
    };
    (0..frames).flat_map(frame).collect()
}

/// The values of one lane of the row that has this `place` in a frame, unless the lane is constant.
fn read_lane(tables: &Tables, place: usize, lane: usize, base: f32) -> Option<Values> {
    let (frames, step) = (0..tables.times.len(), tables.steps[place].0[lane]);
    match tables.frames {
        Frames::Float(keys) => {
            let values = frames.map(|frame| keys[frame * tables.steps.len() + place].0[lane]);
            (step != 0.0).then(|| Values::Floats(values.collect()))
        }
        Frames::Packed(packed) => {
            let fields = &packed.fields[place];
            let shift = fields.shift(lane)?;
            let key = |frame| {
                (fields.read(lane, window(packed.frame(frame), packed.windows[place])) >> shift)
                    as u16
            };
            Some(Values::Quantized {
                base,
                step: step * (1 << shift) as f32,
                keys: frames.map(key).collect(),
            })
        }
    }
}

/// The owner of what [`PackedFrames`] borrows.
struct BitFrames {
    fields: Vec<BitFields>,
    windows: Vec<u32>,
    frame_bytes: usize,
    bytes: Vec<u8>,
}

impl BitFrames {
    /// Packs `rows`, and also returns their steps.
    fn new(rows: &[ChangingLanes], frames: usize) -> (Self, Vec<Row>) {
        let (mut fields, mut steps) = (
            vec![BitFields::default(); rows.len()],
            vec![Row::default(); rows.len()],
        );
        let (mut windows, mut columns, mut next_bit) = (Vec::new(), Vec::new(), 0_usize);
        for ((lanes, fields), steps) in rows.iter().zip(&mut fields).zip(&mut steps) {
            let lanes = lanes.map(|values| match values {
                Some(Values::Quantized { step, keys, .. }) => {
                    let all_bits = keys.iter().fold(0, |bits, key| bits | key);
                    Some((*step, keys, (u16::BITS - all_bits.leading_zeros()) as usize))
                }
                _ => None,
            });
            let row_bits: usize = lanes.iter().flatten().map(|(.., bits)| bits).sum();
            if next_bit % 8 + row_bits > WINDOW_BYTES * 8 {
                next_bit = next_bit.next_multiple_of(8);
            }
            let window = next_bit / 8;
            windows.push(window as u32);
            for (lane, column) in lanes.into_iter().enumerate() {
                if let Some((step, keys, bits @ 1..)) = column {
                    fields.set(lane, next_bit - window * 8, bits);
                    steps.0[lane] = step / (1 << (next_bit % 8)) as f32;
                    columns.push((next_bit, keys));
                    next_bit += bits;
                }
            }
        }
        let frame_bytes = next_bit.div_ceil(8);
        let mut bytes = vec![0; frames * frame_bytes + READ_BYTES];
        for (first_bit, keys) in columns {
            for (frame, key) in keys.iter().enumerate() {
                let word = &mut bytes[frame * frame_bytes + first_bit / 8..][..4];
                let before = u32::from_le_bytes(bytemuck::pod_read_unaligned(word));
                word.copy_from_slice(&(before | u32::from(*key) << (first_bit % 8)).to_le_bytes());
            }
        }
        (
            Self {
                fields,
                windows,
                frame_bytes,
                bytes,
            },
            steps,
        )
    }

    fn view(&self) -> PackedFrames<'_> {
        PackedFrames {
            fields: &self.fields,
            windows: &self.windows,
            frame_bytes: self.frame_bytes,
            bytes: &self.bytes,
        }
    }
}
