//! What the tier tables ask for. The fit and the selection both call this, so the tier that is
//! priced is the tier that runs.

use super::{Lod, LodBlock, LodColumns, LodFlags, Moment, Treatment};
use crate::definition::Tier;
use crate::definition::tiers::{MOST_TIERS, Rate};
use crate::instances::{BLOCK, Block, load_part, parts_with, store_part};
use crate::math::lanes::{LANES, splat};
use crate::visibility::InViewBlock;
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

/// An instance keeps its tier until it is this far past the tier's condition.
const TIER_MARGIN: f32 = 1.1;

/// What some entries of one block ask for.
#[repr(C, align(64))]
pub(crate) struct Demand {
    /// The evaluations per frame that each entry's tier asks for.
    pub(crate) rate: [f32; BLOCK],
    tier: [f32; BLOCK],
    pub(crate) treatment: Treatment,
}

impl Demand {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            rate: [0.0; BLOCK],
            tier: [0.0; BLOCK],
            treatment: Treatment::default(),
        }
    }

    /// Stores this demand in `block`. The demand covers the whole of each part that holds any of
    /// the `entries`.
    #[inline(always)]
    pub(crate) fn commit(&self, block: Block<&mut LodColumns, &mut LodFlags>, entries: u64) {
        for part in parts_with(entries) {
            block.columns.tier.as_chunks_mut::<LANES>().0[part] = self.tier.as_chunks().0[part];
        }
        block.flags.treatment = self.treatment;
        block.flags.altered = 0;
        block.flags.redirected = 0;
        block.flags.restarted = 0;
        block.flags.retargeted = 0;
        block.flags.reshaped = 0;
    }
}

impl Lod {
    /// Finds the `demand` of the `entries` of one block. The block's other entries keep their
    /// treatment.
    #[inline(always)]
    pub(crate) fn demand<S: Simd>(
        &self,
        simd: S,
        moment: &Moment,
        seen: &InViewBlock,
        block: &LodBlock,
        entries: u64,
        demand: &mut Demand,
    ) {
        demand.treatment = block.flags.treatment;
        let words: &mut [u64; size_of::<Treatment>() / 8] =
            bytemuck::cast_mut(&mut demand.treatment);
        words.iter_mut().for_each(|word| *word &= !entries);
        let mut left = entries;
        while left != 0 {
            let (table, members) = match self.tables.only() {
                Some(table) => (table, left),
                None => first_table(simd, block, left),
            };
            look_up(
                simd,
                self.tables.rows(table),
                moment,
                seen,
                block,
                members,
                demand,
            );
            left &= !members;
        }
        let (flags, treatment) = (&block.flags, &mut demand.treatment);
        let barred = seen.flags.exempt
            | seen.flags.child
            | seen.flags.parent
            | treatment.held
            | flags.overridden;
        let threshold = self.sharing.threshold;
        treatment.may_share |= threshold.admits(simd, seen, entries & flags.can_share & !barred);
        treatment.may_rest |=
            threshold
                .with_slack()
                .admits(simd, seen, entries & treatment.may_share);
        treatment.wants_shared &=
            treatment.may_share & !(flags.fading | flags.layered & !treatment.without_layers);
    }

    /// The frames between two evaluations that the tier of `entry` asks for.
    pub(crate) fn interval(&self, moment: &Moment, entry: usize) -> f32 {
        let table = self.entries.read(entry / BLOCK).columns.table[entry % BLOCK];
        rates(self.tables.rows(table), moment)[self.tier(entry, entry)].recip()
    }
}

/// Returns the table of the first of `entries`, and a mask of all `entries` that have that table.
#[inline(always)]
fn first_table<S: Simd>(simd: S, block: &LodBlock, entries: u64) -> (u32, u64) {
    let (table, mut members) = (block.columns.table[entries.trailing_zeros() as usize], 0);
    for part in parts_with(entries) {
        let tables = u32x8::load_array_ref(simd, &block.columns.table.as_chunks().0[part]);
        members |= tables.simd_eq(table).to_bitmask() << (part * LANES);
    }
    (table, members & entries)
}

/// Adds to `demand` the `entries` that have the table of these `rows`.
#[inline(always)]
fn look_up<S: Simd>(
    simd: S,
    rows: &[Tier],
    moment: &Moment,
    seen: &InViewBlock,
    block: &LodBlock,
    entries: u64,
    demand: &mut Demand,
) {
    let (rates, mut members) = (rates(rows, moment), [0; MOST_TIERS]);
    for part in parts_with(entries) {
        let lanes = |word: u64| word >> (part * LANES) & 0xff;
        let before = match moment.camera_cut {
            true => splat(simd, f32::MAX),
            false => load_part(simd, &block.columns.tier, part),
        };
        let mut tier = choose(simd, rows, moment, seen, part, before);
        let mut may_lift = lanes(block.flags.fading & entries);
        if lanes(seen.flags.hinted) != 0 {
            let forced = load_part(simd, &seen.columns.forced_tier, part);
            tier = forced
                .simd_ge(0.0)
                .select(forced.min((rows.len() - 1) as f32), tier);
            may_lift &= !forced.simd_ge(0.0).to_bitmask();
        }
        if lanes(seen.flags.exempt) != 0 {
            tier = mask32x8::from_bitmask(simd, lanes(seen.flags.exempt))
                .select(splat(simd, 0.0), tier);
        }
        let mut running = tier;
        if may_lift != 0 {
            for row in (0..rows.len()).filter(|row| *row == 0 || rows[*row].rate == Rate::Held) {
                may_lift &= !tier.simd_eq(row as f32).to_bitmask();
            }
            running = mask32x8::from_bitmask(simd, may_lift).select(tier - 1.0, tier);
            demand.treatment.lifted |= may_lift << (part * LANES);
        }
        let mut rate = splat(simd, 0.0);
        for (row, members) in members[..rows.len()].iter_mut().enumerate() {
            let is_member = running.simd_eq(row as f32);
            rate = is_member.select(splat(simd, rates[row]), rate);
            *members |= is_member.to_bitmask() << (part * LANES);
        }
        if lanes(entries) != 0xff {
            let is_own = mask32x8::from_bitmask(simd, lanes(entries));
            tier = is_own.select(tier, load_part(simd, &demand.tier, part));
            rate = is_own.select(rate, load_part(simd, &demand.rate, part));
        }
        store_part(&mut demand.tier, part, tier);
        store_part(&mut demand.rate, part, rate);
    }
    for (row, tier) in rows.iter().enumerate() {
        let members = members[row] & entries & !seen.flags.child;
        spread(&mut demand.treatment.row, row, members);
        demand.treatment.add(tier, members & !seen.flags.exempt);
    }
    spread(&mut demand.treatment.rows, rows.len(), entries);
}

/// Stores `value` for each of `members`, with one word for each of its three bits.
#[inline(always)]
fn spread(words: &mut [u64; 3], value: usize, members: u64) {
    for (bit, word) in words.iter_mut().enumerate() {
        *word |= members * (value >> bit & 1) as u64;
    }
}

/// The first row that fits each instance of a `part`. `before` holds their rows on the last frame,
/// for hysteresis.
#[inline(always)]
fn choose<S: Simd>(
    simd: S,
    rows: &[Tier],
    moment: &Moment,
    seen: &InViewBlock,
    part: usize,
    before: f32x8<S>,
) -> f32x8<S> {
    let mut chosen = splat(simd, (rows.len() - 1) as f32);
    for (row, tier) in rows[..rows.len() - 1].iter().enumerate().rev() {
        let row = splat(simd, row as f32);
        let margin = before
            .simd_le(row)
            .select(splat(simd, TIER_MARGIN), splat(simd, 1.0));
        let fits = (load_part(simd, &seen.columns.significance, part) * margin)
            .simd_ge(tier.significance)
            | load_part(simd, &seen.columns.distance, part).simd_le(margin * tier.distance);
        let fits_all = moment.camera_height < tier.camera_height || moment.in_view < tier.crowd;
        chosen = if fits_all {
            row
        } else {
            fits.select(row, chosen)
        };
    }
    chosen
}

/// The evaluations a frame that each row asks for.
#[inline(always)]
fn rates(rows: &[Tier], moment: &Moment) -> [f32; MOST_TIERS] {
    let (mut rates, mut height_before) = ([0.0; MOST_TIERS], 0.0_f32);
    for (rate, tier) in rates.iter_mut().zip(rows) {
        *rate = match tier.rate {
            Rate::Every(frames) => 1.0 / frames as f32,
            Rate::Hertz(low, high) => {
                let climb =
                    (moment.camera_height - height_before) / (tier.camera_height - height_before);
                let hertz = low + (high - low) * if climb > 0.0 { climb.min(1.0) } else { 0.0 };
                (hertz * moment.frame_seconds()).min(1.0)
            }
            Rate::Held => 0.0,
        };
        height_before = height_before.max(tier.camera_height);
    }
    rates
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::definition::Tiers;
    use crate::instances::tests::definition;
    use crate::logic::Activity;
    use crate::visibility::InView;

    #[test]
    fn each_entry_gets_its_own_table_and_a_fade_lifts_only_an_unforced_tier() {
        let (mut lod, mut in_view) = (Lod::default(), InView::default());
        let slow = Tiers::new([Tier::every(8).without_ik()]).unwrap();
        for (kind, tiers) in [Tiers::action(), slow, Tiers::action()].iter().enumerate() {
            lod.add_kind(kind, &definition(), tiers, 0);
        }
        let cases = [
            (0, false, -1.0),
            (1, false, -1.0),
            (2, true, -1.0),
            (0, true, 2.0),
            (1, true, -1.0),
        ];
        for (kind, fading, forced_tier) in cases {
            lod.push(
                kind,
                Activity {
                    fading,
                    ..Activity::default()
                },
            );
            let entry = in_view.push();
            let (block, lane) = in_view.entry_mut(entry);
            block.columns.distance[lane] = 100.0;
            block.columns.forced_tier[lane] = forced_tier;
            block.flags.hinted |= 1 << lane;
        }
        let (simd, mut demand) = (fearless_simd::Fallback::new(), Demand::new());
        let (seen, block) = (in_view.read(0), lod.entries.read(0));
        lod.demand(
            simd,
            &Moment::default(),
            &seen.view(),
            &block.view(),
            in_view.present(0),
            &mut demand,
        );
        assert_eq!(demand.rate[..5], [0.25, 0.125, 0.5, 0.25, 0.125]);
        assert_eq!(
            (demand.treatment.without_ik, demand.treatment.interpolated),
            (0b10010, 0b100)
        );
        let (mut by_tier, mut by_tier_count) = Default::default();
        demand
            .treatment
            .count(in_view.present(0), 0, &mut by_tier, &mut by_tier_count);
        assert_eq!(
            (&by_tier[..3], &by_tier_count[..4]),
            (&[2, 1, 2][..], &[0, 2, 0, 3][..])
        );
    }
}
