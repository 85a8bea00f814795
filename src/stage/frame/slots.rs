//! The changes to pose slots that need no pose work: shared poses, histories and stillness.

use crate::budget::Schedule;
use crate::instances::BLOCK;
use crate::lod::Lod;
use crate::logic::Logic;
use crate::math::{assign_bits, prefetch, prefetch_whole, set_bits};
use crate::output::Output;
use arrayvec::ArrayVec;

/// Applies the selection to the pose slots: points sharing instances at their shared poses, and
/// lends histories to interpolated instances. Returns how many instances keep a still pose.
pub(super) fn prepare_slots(
    logic: &mut Logic,
    lod: &mut Lod,
    schedule: &mut Schedule,
    output: &mut Output,
) -> u32 {
    let mut sharers = ArrayVec::<usize, { 2 * BLOCK }>::new();
    let blocks = schedule.entries.blocks();
    for at in 0..blocks {
        for lane in set_bits(schedule.entries.block_mut(at).flags.to_share) {
            prefetch(&raw const output.slots[at * BLOCK + lane]);
            prefetch_whole(&lod.entries.block_mut(at).flags.treatment);
            sharers.push(at * BLOCK + lane);
        }
        if sharers.len() >= BLOCK || at + 1 == blocks {
            share_poses(&sharers, logic, lod, schedule, output);
            sharers.clear();
        }
    }
    let mut still = 0;
    for at in 0..blocks {
        let flags = schedule.entries.block_mut(at).flags;
        flags.finish_sharing();
        still += flags.skipped.count_ones();
        for lane in set_bits(flags.woken) {
            output.slots[at * BLOCK + lane].output.wake(&logic.timeline);
        }
        for lane in set_bits(flags.wants_history ^ flags.has_history) {
            let has_one =
                output.lend_history(at * BLOCK + lane, flags.wants_history >> lane & 1 == 1);
            assign_bits(&mut flags.has_history, 1 << lane, has_one);
        }
    }
    still
}

fn share_poses(
    entries: &[usize],
    logic: &mut Logic,
    lod: &mut Lod,
    schedule: &mut Schedule,
    output: &mut Output,
) {
    // Each pass follows one pointer for all entries, so that their cache misses overlap.
    let slots = entries
        .iter()
        .map(|entry| output.slots[*entry].output.instance.slot);
    slots.clone().for_each(|slot| logic.prefetch_page(slot));
    slots.for_each(|slot| logic.own_page(slot).prefetch_for_pose(slot.lane()));
    let timeline = logic.timeline;
    for &entry in entries {
        let slot = output.slots[entry].output.instance.slot;
        let page = logic.own_page(slot);
        if let Some(poses) = &page.definition.0.shared {
            let (block, lane) = lod.entries.entry_mut(entry);
            let (record, detail) = (page.record(slot.lane()), block.flags.treatment.detail(lane));
            let place = poses.find(&page.definition.0, &record, timeline.now, detail);
            if schedule.is_demoted(entry) {
                schedule.set_motion(entry, record.joint_motion(timeline.now, detail));
            }
            let continues = schedule.entries.entry_mut(entry).0.flags.first >> lane & 1 == 0;
            output.clear(entry);
            (output.slots[entry].output).share(place, &output.memory, &timeline, continues);
        }
    }
}
