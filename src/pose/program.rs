//! The hierarchy of one skeleton, planned once as a parents-first list of steps.

use crate::asset::{Channel, ModelData};
use crate::math::Mat3x4;
use crate::math::lanes::{LANES, Row};

/// A rest scale this near to 1 is an exporter's rounding.
const UNIT_SCALE_NOISE: f32 = 1e-6;

/// Where a group's translations or scales come from.
#[derive(Debug)]
pub(super) enum Source {
    /// The first of three rows of the pose.
    Pose(usize),
    Fixed([Row; 3]),
}

#[derive(Debug)]
pub(super) struct Group {
    pub(super) index: usize,
    pub(super) translation: Source,
    pub(super) scale: Source,
    pub(super) steps: Vec<Step>,
    /// How many of the program's outputs, in order, hang on these joints.
    pub(super) outputs: usize,
}

/// One joint: its matrix is its parent's times its own local transform.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) lane: u8,
    pub(super) scaled: bool,
    /// Matrices live in a few reused slots, so that they stay in the nearest cache. Slot 0
    /// holds the identity, for joints with no parent.
    pub(super) parent_slot: u16,
    pub(super) slot: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    General,
    /// The offset only translates, as a rigid part's or an axis-aligned bind pose's does.
    Shift,
}

#[derive(Debug)]
pub(super) struct Output {
    pub(super) offset: Mat3x4,
    pub(super) shape: Shape,
    pub(super) slot: u16,
    pub(super) index: usize,
}

#[derive(Debug)]
pub(crate) struct Program {
    pub(super) groups: Vec<Group>,
    pub(super) outputs: Vec<Output>,
    slots: usize,
    /// How many groups of rotations the steps read.
    pub(crate) groups_read: usize,
}

impl Program {
    /// Scratch for one group with instances across the lanes: ten numbers and a factor a joint.
    pub(super) const TURNED_ROWS: usize = 11 * LANES;

    /// Plans `outputs`, each a joint's matrix times an offset. `moved` says of each joint whether
    /// its translation, rotation and scale leave rest. A joint with nothing moved at or below it
    /// takes no step: its outputs hang on the nearest ancestor that does.
    pub(crate) fn new(model: &ModelData, outputs: &[(usize, Mat3x4)], moved: &[[bool; 3]]) -> Self {
        let (layout, joints) = (&model.layout, &model.skeleton.joints);
        let mut needed = vec![false; joints.len()];
        outputs.iter().for_each(|(joint, _)| needed[*joint] = true);
        let mut stepped = vec![false; joints.len()];
        let mut children = vec![0_usize; joints.len()];
        for &joint in layout.order.iter().rev() {
            let parent = joints[joint].parent;
            stepped[joint] |= needed[joint] && (moved[joint].contains(&true) || parent.is_none());
            if let Some(parent) = parent {
                needed[parent] |= needed[joint];
                stepped[parent] |= stepped[joint];
                children[parent] += usize::from(stepped[joint]);
            }
        }
        let mut hung = hang_outputs(model, outputs, &stepped);

        let mut program = Self {
            groups: Vec::new(),
            outputs: Vec::new(),
            slots: 1,
            groups_read: 0,
        };
        let (mut slot_of, mut free) = (vec![0; joints.len()], Vec::new());
        for (index, members) in layout.order.chunks(LANES).enumerate() {
            let [translation, scale] = [Channel::Translation, Channel::Scale].map(|channel| {
                let moves = members
                    .iter()
                    .any(|joint| stepped[*joint] && moved[*joint][channel as usize]);
                Self::source(model, channel, members[0], moves)
            });
            // The group's outputs are written after all of its steps, so slots are freed only then.
            let (mut steps, mut finished, first_output) =
                (Vec::new(), Vec::new(), program.outputs.len());
            for (lane, &joint) in members
                .iter()
                .enumerate()
                .filter(|(_, joint)| stepped[**joint])
            {
                let parent = joints[joint].parent;
                if let Some(parent) = parent {
                    children[parent] -= 1;
                    finished.extend((children[parent] == 0).then_some(slot_of[parent]));
                }
                slot_of[joint] = free.pop().unwrap_or_else(|| {
                    program.slots += 1;
                    program.slots as u16 - 1
                });
                finished.extend((children[joint] == 0).then_some(slot_of[joint]));
                steps.push(Step {
                    lane: lane as u8,
                    scaled: !matches!(&scale, Source::Fixed(rows) if rows.iter().all(|row| row.0[lane] == 1.0)),
                    parent_slot: parent.map_or(0, |parent| slot_of[parent]),
                    slot: slot_of[joint],

                });
                program
                    .outputs
                    .extend(hung[joint].drain(..).map(|output| Output {
                        slot: slot_of[joint],
                        ..output
                    }));
            }
            free.append(&mut finished);
            if !steps.is_empty() {
                program.groups.push(Group {
                    index,
                    translation,
                    scale,
                    steps,
                    outputs: program.outputs.len() - first_output,
                });
                program.groups_read = index + 1;
            }
        }
        program
    }

    fn source(model: &ModelData, channel: Channel, joint: usize, moves: bool) -> Source {
        let (first, ..) = model.layout.address(channel, joint);
        if moves {
            return Source::Pose(first);
        }
        let is_unit =
            |value: f32| channel == Channel::Scale && (value - 1.0).abs() < UNIT_SCALE_NOISE;
        Source::Fixed(std::array::from_fn(|part| {
            Row(model.layout.rest[first + part]
                .0
                .map(|value| if is_unit(value) { 1.0 } else { value }))
        }))
    }

    /// The rows of scratch that running the program takes.
    pub(crate) fn scratch_rows(&self) -> usize {
        Self::TURNED_ROWS + self.slots * 12
    }
}

/// For each joint that takes a step, the outputs that it writes.
fn hang_outputs(
    model: &ModelData,
    outputs: &[(usize, Mat3x4)],
    stepped: &[bool],
) -> Vec<Vec<Output>> {
    let rest = model.skeleton.rest_pose();
    let mut carriers: Vec<_> = (0..stepped.len())
        .map(|joint| (joint, glam::DAffine3::IDENTITY))
        .collect();
    for &joint in model.layout.order.iter().filter(|joint| !stepped[**joint]) {
        if let Some(parent) = model.skeleton.joints[joint].parent {
            carriers[joint] = (carriers[parent].0, carriers[parent].1 * rest.local(joint));
        }
    }
    let mut hung: Vec<Vec<Output>> = stepped.iter().map(|_| Vec::new()).collect();
    for (index, (joint, offset)) in outputs.iter().enumerate() {
        let (carrier, path) = carriers[*joint];
        let offset = Mat3x4::from_precise(path * offset.to_precise());
        let shifts = offset.to_affine().matrix3 == glam::Mat3A::IDENTITY;
        let shape = if shifts { Shape::Shift } else { Shape::General };
        hung[carrier].push(Output {
            offset,
            shape,
            slot: 0,
            index,
        });
    }
    hung
}
