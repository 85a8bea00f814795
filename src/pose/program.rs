//! The hierarchy of one skeleton and the matrices wanted of it, planned once as a list of steps.

use super::{PaletteFormat, compact_offset};
use crate::asset::ModelData;
use crate::asset::intern::{Interner, TableRef, serial};
use crate::asset::layout::Layout;
use crate::math::Mat3x4;
use crate::math::lanes::LANES;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The steps and outputs of one group of joints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Group {
    pub(super) index: u16,
    pub(super) steps: u16,
    pub(super) outputs: u32,
}

/// One joint: its matrix is its parent's times its own local transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub(super) lane: u8,
    pub(super) scaled_at_rest: bool,
    /// The parent's place plus one, or 0 for a joint with no parent.
    pub(super) parent: u16,
    /// A batch keeps its matrices in a few reused slots, so that they stay in the nearest cache.
    /// Slot 0 holds the identity, for joints with no parent.
    pub(super) parent_slot: u16,
    pub(super) slot: u16,
}

/// What an output's offset does, so that a kernel can skip the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    General,
    /// The offset only translates, as with an axis-aligned bind pose.
    Shift,
    Identity,
}

/// One entry of a pose buffer: a joint's matrix times an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Output {
    /// The bits of the matrix's rows, or in a compact program of a similarity.
    offset: [[u32; 4]; 3],
    pub(super) shape: Shape,
    pub(super) slot: u16,
    /// The joint's place plus one.
    pub(super) joint: u16,
    pub(super) index: u32,
}

impl Output {
    #[inline(always)]
    pub(super) fn offset(&self) -> &[[f32; 4]; 3] {
        bytemuck::cast_ref(&self.offset)
    }
}

/// Definitions with an equal skeleton, skin and sockets share one program.
#[derive(Debug)]
pub(crate) struct Program {
    pub(super) layout: Arc<Layout>,
    pub(super) format: PaletteFormat,
    pub(super) groups: Vec<Group>,
    pub(super) steps: Vec<Step>,
    pub(super) outputs: Vec<Output>,
    pub(super) slots: usize,
    serial: u32,
    table: TableRef<Self>,
}

impl Program {
    /// Plans `outputs`, each a joint's matrix times an offset. A joint that is `at_rest` takes no
    /// step, and its outputs hang on the nearest ancestor that takes a step. All descendants of
    /// such a joint must be at rest too.
    pub(super) fn new(
        model: &ModelData,
        format: PaletteFormat,
        outputs: &[(usize, Mat3x4)],
        at_rest: &[bool],
    ) -> Arc<Self> {
        static PROGRAMS: Interner<Program> = Interner::new();
        let layout = &model.layout;
        let mut needed = vec![false; at_rest.len()];
        outputs.iter().for_each(|(joint, _)| needed[*joint] = true);
        let mut stepped = vec![false; at_rest.len()];
        let mut children = vec![0_usize; at_rest.len()];
        for &joint in layout.order.iter().rev() {
            let parent = layout.parents[joint];
            stepped[joint] = needed[joint] && (!at_rest[joint] || parent.is_none());
            if let Some(parent) = parent {
                needed[parent] |= needed[joint];
                children[parent] += usize::from(stepped[joint]);
            }
        }
        let mut hung = hang_outputs(model, format, outputs, &stepped);

        let mut program = Self {
            layout: Arc::clone(layout),
            format,
            groups: Vec::new(),
            steps: Vec::new(),
            outputs: Vec::new(),
            slots: 1,
            serial: serial(),
            table: TableRef::NONE,
        };
        let (mut slot_of, mut free) = (vec![0; at_rest.len()], Vec::new());
        for (index, members) in layout.order.chunks(LANES).enumerate() {
            let scale = &layout.rest[layout.vector_row(index * 2 + 1)..][..3];
            let (first_step, first_output) = (program.steps.len(), program.outputs.len());
            // The group's outputs are written after all of its steps, so slots are freed only then.
            let mut finished = Vec::new();
            for (lane, &joint) in members
                .iter()
                .enumerate()
                .filter(|(_, joint)| stepped[**joint])
            {
                let parent = layout.parents[joint];
                if let Some(parent) = parent {
                    children[parent] -= 1;
                    finished.extend((children[parent] == 0).then_some(slot_of[parent]));
                }
                let slot = free.pop().unwrap_or_else(|| {
                    program.slots += 1;
                    program.slots as u16 - 1
                });
                slot_of[joint] = slot;
                finished.extend((children[joint] == 0).then_some(slot));
                program.steps.push(Step {
                    lane: lane as u8,
                    scaled_at_rest: scale.iter().any(|row| row.0[lane] != 1.0),
                    parent: parent.map_or(0, |parent| layout.place[parent] as u16 + 1),
                    parent_slot: parent.map_or(0, |parent| slot_of[parent]),
                    slot,
                });
                let own = hung[joint]
                    .drain(..)
                    .map(|output| Output { slot, ..output });
                program.outputs.extend(own);
            }
            free.append(&mut finished);
            if program.steps.len() > first_step {
                program.groups.push(Group {
                    index: index as u16,
                    steps: (program.steps.len() - first_step) as u16,
                    outputs: (program.outputs.len() - first_output) as u32,
                });
            }
        }
        PROGRAMS.intern(program, |program| &mut program.table)
    }

    /// How many groups of rotations the steps read.
    pub(super) fn groups_read(&self) -> usize {
        self.groups
            .last()
            .map_or(0, |last| usize::from(last.index) + 1)
    }

    /// A sort key. Its first part is equal for the programs of one skeleton, so they sort together.
    pub(crate) fn order(&self) -> (u32, u32) {
        (self.layout.serial, self.serial)
    }

    fn identity(&self) -> (u32, PaletteFormat, &[Group], &[Step], &[Output]) {
        (
            self.layout.serial,
            self.format,
            &self.groups,
            &self.steps,
            &self.outputs,
        )
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// For each joint that takes a step, the outputs that it writes.
fn hang_outputs(
    model: &ModelData,
    format: PaletteFormat,
    outputs: &[(usize, Mat3x4)],
    stepped: &[bool],
) -> Vec<Vec<Output>> {
    let rest = model.skeleton.rest_pose();
    let mut carriers: Vec<_> = (0..stepped.len())
        .map(|joint| (joint, glam::DAffine3::IDENTITY))
        .collect();
    for &joint in model.layout.order.iter().filter(|joint| !stepped[**joint]) {
        if let Some(parent) = model.layout.parents[joint] {
            carriers[joint] = (carriers[parent].0, carriers[parent].1 * rest.local(joint));
        }
    }
    let mut hung: Vec<Vec<Output>> = stepped.iter().map(|_| Vec::new()).collect();
    for (index, (joint, offset)) in outputs.iter().enumerate() {
        let (carrier, path) = carriers[*joint];
        let offset = Mat3x4::from_precise(path * offset.to_precise());
        hung[carrier].push(Output {
            offset: bytemuck::cast(match format {
                PaletteFormat::Matrix => offset.rows,
                PaletteFormat::Compact => compact_offset::pack_offset(offset),
            }),
            shape: match offset.to_affine().matrix3 == glam::Mat3A::IDENTITY {
                true if offset == Mat3x4::IDENTITY => Shape::Identity,
                true => Shape::Shift,
                false => Shape::General,
            },
            slot: 0,
            joint: model.layout.place[carrier] as u16 + 1,
            index: index as u32,
        });
    }
    hung
}
