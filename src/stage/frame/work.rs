//! The frame's pose work: tasks, in runs of one page, in bands of urgency.

use super::{Frame, LentPage};
use crate::lod::MOST_TIERS;
use crate::math::lanes::{LANES, prefetch};
use crate::stage::page::{Canvas, Drawn, Logic, STRETCH, slots};
use animstage_jobs::Worker;
use atomic_refcell::AtomicRefCell;

/// Tasks in a run, the least that a worker can steal: a few batches.
pub(super) fn run_len(naive: bool) -> usize {
    if naive { 1 } else { 32 }
}

/// In the order that they run. Each ends before the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Band {
    /// Exempt instances and first poses, which no clock stops.
    Required,
    /// Private poses that were put off, and frozen ones whose turn it is.
    Overdue,
    /// The others, by significance.
    Greater,
    Lesser,
    /// Each is posed if its parent was.
    Attached,
}

impl Band {
    pub(super) const COUNT: usize = 5;

    pub(super) fn is_optional(self) -> bool {
        !matches!(self, Self::Required | Self::Attached)
    }
}

/// One instance to pose.
pub(super) struct Task<'f> {
    pub(super) canvas: &'f mut Canvas,
    pub(super) slot: u16,
    /// Past the table's rows for full quality.
    pub(super) tier: u8,
    /// Whether there is no pose to go on from.
    pub(super) first: bool,
    /// Whether to use the history, and if so whether it is time to evaluate again.
    pub(super) interpolated: bool,
    pub(super) on_beat: bool,
}

pub(super) struct Run<'f> {
    pub(super) tasks: AtomicRefCell<&'f mut [Option<Task<'f>>]>,
    band: usize,
    pub(super) reduced: bool,
    pub(super) cost: f32,
    /// For the worker before it to prefetch.
    pub(super) first_buffers: [usize; LANES],
}

/// The addresses that the first batch of `tasks` will write to, as far as they are known.
#[inline]
pub(super) fn first_buffers(tasks: &[Option<Task>]) -> [usize; LANES] {
    // A prefetch of address 0 would walk the page tables every time.
    let mut addresses = [tasks.as_ptr().addr(); LANES];
    for (address, task) in addresses.iter_mut().zip(tasks.iter().flatten()) {
        if let Drawn::Private(buffer) = &task.canvas.picture.drawn {
            *address = buffer.as_ptr().addr();
        }
    }
    addresses
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'f> {
    pub(super) page: &'f LentPage<'f>,
    pub(super) run: &'f Run<'f>,
    /// The expected nanoseconds of the band up to and with this run.
    pub(super) cost_so_far: u64,
}

/// The most arena memory that the lists of a frame take.
pub(super) fn arena_bytes(instances: usize, poses: usize, pages: usize, run_len: usize) -> usize {
    let runs = poses / run_len + pages * LISTS;
    poses * size_of::<Option<Task>>()
        + (instances / STRETCH + pages) * size_of::<Choice>()
        + pages * (align_of::<Run>() + size_of::<&[Run]>())
        + runs * (size_of::<Run>() + size_of::<Entry>())
}

/// What was decided for one stretch, as a bit for each slot.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    pub(super) bands: [u64; Band::COUNT],
    /// The bits of each slot's tier, lowest first. All three set stands for full quality.
    pub(super) tier_bits: [u64; 3],
    pub(super) reduced: u64,
    pub(super) first: u64,
    pub(super) interpolated: u64,
    pub(super) on_beat: u64,
    /// Needs a place among the shared poses, or a new one.
    pub(super) to_share: u64,
}

const _: () = assert!(MOST_TIERS == 0b111);

impl Choice {
    #[inline(always)]
    pub(super) fn tier(&self, slot: usize) -> u8 {
        let ([low, middle, high], at) = (self.tier_bits, slot % STRETCH);
        (low >> at & 1 | (middle >> at & 1) << 1 | (high >> at & 1) << 2) as u8
    }

    #[inline(always)]
    fn chosen(&self) -> u64 {
        self.bands.iter().fold(0, |all, band| all | band)
    }
}

/// A batch has one band and one level of joint detail, so a page has a list for each pair.
const LISTS: usize = Band::COUNT * 2;

/// Hands each chosen canvas of a page to a task, and cuts the tasks into runs.
#[inline(always)]
pub(super) fn list_runs<'f>(
    choices: &[Choice],
    canvases: &'f mut [Canvas],
    logic: &Logic,
    run_len: usize,
    worker: &Worker<'f>,
) -> &'f [Run<'f>] {
    let mut counts = [0; LISTS];
    for (stretch, choice) in choices
        .iter()
        .enumerate()
        .filter(|(_, choice)| choice.chosen() != 0)
    {
        for (band, members) in choice.bands.into_iter().enumerate() {
            counts[band * 2] += (members & !choice.reduced).count_ones() as usize;
            counts[band * 2 + 1] += (members & choice.reduced).count_ones() as usize;
        }
        slots(stretch, choice.chosen()).for_each(|slot| prefetch(&raw const canvases[slot].cost));
    }
    let (mut next, mut total, mut runs) = ([0; LISTS], 0, 0);
    for (next, count) in next.iter_mut().zip(counts).filter(|(_, count)| *count > 0) {
        (*next, total, runs) = (total, total + count, runs + count.div_ceil(run_len));
    }
    let mut tasks = worker.alloc_slice(total, |_| None);
    let (mut canvases, mut next_slot) = (canvases.iter_mut(), 0);
    for (stretch, choice) in choices.iter().enumerate() {
        let [_, overdue, greater, lesser, attached] = choice.bands;
        for slot in slots(stretch, choice.chosen()) {
            let Some(canvas) = canvases.nth(slot - std::mem::replace(&mut next_slot, slot + 1))
            else {
                break;
            };
            let bit = |mask: u64| (mask >> (slot % STRETCH) & 1) as usize;
            let band = bit(overdue | lesser) + 2 * bit(greater | lesser) + 4 * bit(attached);
            let place = &mut next[band * 2 + bit(choice.reduced)];
            tasks[*place] = Some(Task {
                canvas,
                slot: slot as u16,
                tier: choice.tier(slot),
                first: bit(choice.first) == 1,
                interpolated: bit(choice.interpolated) == 1,
                on_beat: bit(choice.on_beat) == 1,
            });
            *place += 1;
        }
    }
    let mut list = 0;
    worker.alloc_slice(runs, |_| {
        while counts[list] == 0 {
            list += 1;
        }
        let own;
        (own, tasks) = std::mem::take(&mut tasks).split_at_mut(counts[list].min(run_len));
        counts[list] -= own.len();
        // The worker fetches the later batches' records while it poses this one.
        own.iter()
            .take(LANES)
            .flatten()
            .for_each(|task| logic.prefetch(task.slot.into()));
        Run {
            cost: own
                .iter()
                .flatten()
                .map(|task| task.canvas.cost.average)
                .sum(),
            first_buffers: first_buffers(own),
            tasks: AtomicRefCell::new(own),
            band: list / 2,
            reduced: list % 2 == 1,
        }
    })
}

impl<'f> Frame<'f> {
    /// Strings the pages' runs together by band, with running costs for the scheduler to cut at.
    pub(super) fn plan_chunks(&self, worker: &Worker<'f>) {
        let runs =
            &*worker.alloc_slice(self.pages.len(), |page| *self.pages[page].runs.borrow_mut());
        let all = || {
            self.pages.iter().zip(runs).flat_map(|(page, runs)| {
                runs.iter().map(move |run| Entry {
                    page,
                    run,
                    cost_so_far: 0,
                })
            })
        };
        let mut counts = [0; Band::COUNT];
        all().for_each(|entry| counts[entry.run.band] += 1);
        for (band, entries) in self
            .bands
            .borrow_mut()
            .iter_mut()
            .enumerate()
            .filter(|(band, _)| counts[*band] > 0)
        {
            let mut own = all().filter(|entry| entry.run.band == band);
            let listed = worker.alloc_slice(counts[band], |_| {
                own.next().expect("the runs were just counted")
            });
            if band == Band::Overdue as usize {
                // The end of the band is what gets put off, so it must not always be the same.
                listed.rotate_left(
                    (self.number.wrapping_mul(40_503) % 65_536) as usize * counts[band] / 65_536,
                );
            }
            let mut cost = 0;
            for entry in listed.iter_mut() {
                cost += entry.run.cost as u64 + 1;
                entry.cost_so_far = cost;
            }
            *entries = listed;
        }
    }
}
