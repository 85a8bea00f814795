//! The hierarchy and the frames of a BVH file, as they are written.

use super::text::{Cursor, is_space, parse_number};
use crate::asset::Channel;
use crate::error::Result;
use crate::import::file::{malformed, refuse_lfs_pointer};
use crate::limits;
use glam::DVec3;

pub(super) struct Node {
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) offset: DVec3,
    /// The channel and the axis that each of the node's numbers in a frame sets.
    pub(super) channels: Vec<(Channel, usize)>,
    /// Where the node's numbers start in a frame.
    pub(super) first_column: usize,
}

pub(super) struct File {
    /// The nodes, with parents before their children.
    pub(super) nodes: Vec<Node>,
    pub(super) frames: usize,
    pub(super) frame_seconds: f64,
    columns: usize,
    numbers: Vec<f32>,
}

impl File {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let cursor = &mut Cursor::new(text);
        refuse_lfs_pointer(text.as_bytes(), "BVH")?;
        cursor.skip_comments();
        cursor.expect("HIERARCHY")?;
        let (nodes, columns) = hierarchy(cursor)?;
        cursor.expect("Frames")?;
        let frames = cursor.count("the number of frames")?;
        if !cursor.accept("FrameTime") {
            cursor
                .expect("Frame")
                .and_then(|()| cursor.expect("Time"))?;
        }
        let frame_seconds = cursor.number("the time of a frame")?;
        if frames > 1 && frame_seconds < 1e-6 {
            return Err(malformed(format!(
                "its Frame Time is {frame_seconds}, and must be at least a microsecond"
            )));
        }
        // A count that the text has no room for is a mistake in the file, which `numbers` reports.
        if frames.saturating_mul(columns) <= cursor.rest().len() {
            limits::check(
                "samples (frames × joints)",
                frames.saturating_mul(nodes.len()),
                limits::BAKED_SAMPLES,
            )?;
        }
        let numbers = numbers(cursor, frames, columns)?;
        Ok(Self {
            nodes,
            frames,
            frame_seconds,
            columns,
            numbers,
        })
    }

    /// The numbers of one node's channels in a frame.
    pub(super) fn values(&self, node: &Node, frame: usize) -> &[f32] {
        &self.numbers[frame * self.columns + node.first_column..][..node.channels.len()]
    }
}

/// Reads up to and past `MOTION`. Returns the nodes, and how many numbers a frame has.
fn hierarchy(cursor: &mut Cursor) -> Result<(Vec<Node>, usize)> {
    let (mut nodes, mut open, mut columns) = (Vec::<Node>::new(), None::<usize>, 0);
    loop {
        let word = cursor.word();
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        let is_end_site = open.is_some() && (is("End") || is("EndSite"));
        match open {
            _ if is("ROOT") || is("JOINT") || is_end_site => {
                limits::check("joints", nodes.len() + 1, limits::JOINTS)?;
                let mut name = cursor.name()?;
                if let Some(parent) = open.filter(|_| is_end_site) {
                    name = nodes[parent]
                        .name
                        .chars()
                        .take(256)
                        .chain("_End".chars())
                        .collect();
                }
                let parent = open.replace(nodes.len());
                nodes.push(Node {
                    name,
                    parent,
                    offset: DVec3::ZERO,
                    channels: Vec::new(),
                    first_column: 0,
                });
            }
            Some(node) if is("OFFSET") => {
                for axis in 0..3 {
                    nodes[node].offset[axis] = cursor.number("a number of an OFFSET")?;
                }
            }
            Some(node) if is("CHANNELS") && nodes[node].channels.is_empty() => {
                nodes[node].channels = channels(cursor)?;
                nodes[node].first_column = columns;
                columns += nodes[node].channels.len();
            }
            Some(node) if is("}") => open = nodes[node].parent,
            Some(_) => return Err(cursor.expected("OFFSET, CHANNELS, JOINT, End Site or }", word)),
            None if is("MOTION") && !nodes.is_empty() => return Ok((nodes, columns)),
            None => {
                return Err(cursor.expected(if nodes.is_empty() { "ROOT" } else { "MOTION" }, word));
            }
        }
    }
}

fn channels(cursor: &mut Cursor) -> Result<Vec<(Channel, usize)>> {
    let count = cursor.count("the number of channels")?;
    limits::check("channels of a joint", count, 9)?;
    let channel = |word: &str| {
        let word = word.to_ascii_lowercase();
        let (axis, sort) = word.split_at_checked(1)?;
        let sort = ["position", "rotation", "scale"]
            .iter()
            .position(|known| *known == sort)?;
        Some((Channel::OF_JOINTS[sort], "xyz".find(axis)?))
    };
    let next = |_| {
        let word = cursor.word();
        channel(word).ok_or_else(|| {
            cursor.expected(&format!("one of {count} channels, such as Xrotation"), word)
        })
    };
    (0..count).map(next).collect()
}

/// Reads the rest of the file. A frame may run over several lines.
fn numbers(cursor: &Cursor, frames: usize, columns: usize) -> Result<Vec<f32>> {
    let words = |text| str::split(text, is_space).filter(|word| !word.is_empty());
    let (wanted, mut numbers) = (frames.saturating_mul(columns), Vec::new());
    let mut rest = words(cursor.rest());
    for word in rest.by_ref().take(wanted) {
        numbers.push(parse_number(word).ok_or_else(|| cursor.expected("a number", word))? as f32);
    }
    let found = numbers.len() + rest.count();
    if found == wanted {
        return Ok(numbers);
    }
    let mut lines = cursor
        .rest()
        .split(['\n', '\r'])
        .map(|line| (line, words(line).count()))
        .filter(|(_, count)| *count > 0);
    // If no line holds a whole frame, the frames may be wrapped, and then no single line is wrong.
    let is_wrapped = columns > 0
        && found.is_multiple_of(columns)
        && lines.clone().all(|(_, count)| count < columns)
        && lines.clone().count() != frames;
    let whole = found / columns.max(1);
    match lines.find(|(_, count)| *count != columns).filter(|_| !is_wrapped) {
        Some((line, count)) => Err(cursor.error_at(
            line,
            format_args!("a frame has {count} numbers, but the hierarchy has {columns} channels; the header says Frames: {frames}, and the data fills {whole}"),
        )),
        None => Err(malformed(format!("the header says Frames: {frames}, but the data has {whole} frames"))),
    }
}
