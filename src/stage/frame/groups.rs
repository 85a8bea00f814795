//! The counting sort that puts the tasks in order: by band, then by skeleton and skin.

use super::pass::Pass;
use super::scratch::ScratchSize;
use super::task::{HistoryUse, Task};
use crate::budget::{Band, Measurement, Schedule};
use crate::definition::Definition;
use crate::graph::JointMotion;
use crate::instances::{BLOCK, Block, Sizing, Slot};
use crate::lod::Lod;
use crate::math::set_bits;
use crate::output::PoseSlot;
use crate::visibility::InView;

/// The tasks of one kind at one level of joint detail.
#[derive(Clone, Copy, Default)]
struct Group {
    /// Groups run in this order, which puts equal skeletons, and within them equal skins, together.
    order: (u32, u32),
    scratch: ScratchSize,
    /// For each band, first the group's count of tasks, and later the index where its next task
    /// goes. All are zero while the group is unused.
    places: [u32; Band::COUNT],
    skeleton: u16,
}

#[derive(Default)]
pub(super) struct Groups {
    /// Two groups for each kind: with all joints, and without the minor joints.
    all: Vec<Group>,
    /// The groups that have tasks on this frame.
    used: Vec<u32>,
}

impl Groups {
    pub(super) fn add_kind(&mut self, kind: usize, definition: &Definition, scratch: ScratchSize) {
        self.all
            .resize(self.all.len().max(2 * kind + 2), Group::default());
        for (group, program) in self.all[2 * kind..]
            .iter_mut()
            .zip(&definition.0.rig.programs)
        {
            *group = Group {
                order: program.order(),
                scratch,
                ..Group::default()
            };
        }
    }

    pub(super) fn reserve(&mut self, kinds: usize, sizing: &mut Sizing) {
        self.all.truncate(2 * kinds);
        sizing.list(&mut self.all, 2 * kinds);
        sizing.list(&mut self.used, 2 * kinds);
    }

    pub(super) fn count(&mut self, lod: &mut Lod, schedule: &mut Schedule, pass: Pass) {
        for number in self.used.drain(..) {
            self.all
                .get_mut(number as usize)
                .into_iter()
                .for_each(|group| group.places = [0; Band::COUNT]);
        }
        for at in 0..schedule.entries.blocks() {
            let detail = lod.entries.block_mut(at);
            let flags = schedule.entries.block_mut(at).flags;
            let bands = if pass == Pass::Second {
                [flags.unfinished, 0, 0, 0, 0]
            } else {
                flags.bands
            };
            for (band, mut lanes) in bands.into_iter().enumerate() {
                while lanes != 0 {
                    // Neighbours are often of one group, and are then counted in one step.
                    let (number, before) =
                        (detail.view().group(lanes.trailing_zeros() as usize), lanes);
                    while lanes != 0
                        && detail.view().group(lanes.trailing_zeros() as usize) == number
                    {
                        lanes &= lanes - 1;
                    }
                    let places = &mut self.all[number].places;
                    if *places == [0; Band::COUNT] {
                        self.used.push(number as u32);
                    }
                    places[band] += (before ^ lanes).count_ones();
                }
            }
        }
    }

    /// Turns each group's counts into indices of the task list. Returns the number of tasks in each
    /// band, and the scratch size that they need.
    pub(super) fn assign_places(&mut self) -> ([usize; Band::COUNT], ScratchSize) {
        let groups = &mut self.all;
        self.used
            .sort_unstable_by_key(|number| (groups[*number as usize].order, *number));
        let (mut skeleton, mut scratch, mut mixes_programs) = (0, ScratchSize::default(), false);
        let mut last = self
            .used
            .first()
            .map(|first| groups[*first as usize].order)
            .unwrap_or_default();
        for &number in &self.used {
            let group = &mut groups[number as usize];
            skeleton += u16::from(group.order.0 != last.0);
            mixes_programs |= group.order.0 == last.0 && group.order != last;
            last = group.order;
            group.skeleton = skeleton;
            scratch = scratch.at_least(group.scratch);
        }
        if !mixes_programs {
            scratch.mixed_batch_rows = 0;
        }
        let mut next = 0;
        let lengths = std::array::from_fn(|band| {
            let start = next;
            for &number in &self.used {
                next += std::mem::replace(&mut groups[number as usize].places[band], next);
            }
            (next - start) as usize
        });
        (lengths, scratch)
    }

    pub(super) fn fill<'f>(
        &mut self,
        tasks: &mut [Task<'f>],
        in_view: &mut InView,
        lod: &mut Lod,
        schedule: &mut Schedule,
        slots: &'f mut [PoseSlot],
        pass: Pass,
    ) {
        let is_second = pass == Pass::Second;
        for (at, slots) in slots.chunks_mut(BLOCK).enumerate() {
            let (seen, detail) = (in_view.block_mut(at), lod.entries.block_mut(at));
            let Block { columns, flags } = schedule.entries.block_mut(at);
            let (mut slots, mut next_lane) = (slots.iter_mut(), 0);
            for lane in set_bits(if is_second {
                flags.unfinished
            } else {
                flags.due()
            }) {
                let has = |word: u64| word >> lane & 1 == 1;
                let number = detail.view().group(lane);
                let group = &mut self.all[number];
                let place = &mut group.places[if is_second { 0 } else { flags.band(lane) }];
                tasks[*place as usize] = Task {
                    pose: slots.nth(lane - std::mem::replace(&mut next_lane, lane + 1)),
                    entry: (at * BLOCK + lane) as u32,
                    slot: Slot(seen.columns.slot[lane]),
                    price: columns.average[lane] + columns.children[lane],
                    children: columns.children[lane],
                    measurement: Measurement::default(),
                    motion: (has(flags.needs_motion) && !is_second).then(JointMotion::default),
                    skeleton: group.skeleton,
                    detail: detail.flags.treatment.detail(lane),
                    reduced: number % 2 == 1,
                    is_unfinished: false,
                    history: match has(flags.interpolated) && !is_second {
                        false if has(flags.first) => HistoryUse::Start,
                        false => HistoryUse::Ignore,
                        true if has(flags.has_turn) => HistoryUse::Renew,
                        true => HistoryUse::Interpolate,
                    },
                };
                *place += 1;
            }
        }
    }
}
