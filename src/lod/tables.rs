//! The tier tables in use. Kinds with equal tables share a single copy, so that a frame treats
//! their instances together.

use crate::definition::{Tier, Tiers};
use std::collections::HashMap;

struct Table {
    tiers: Tiers,
    /// How many kinds use the table.
    users: usize,
}

#[derive(Default)]
pub(super) struct Tables {
    tables: Vec<Table>,
    free: Vec<u32>,
    numbers: HashMap<String, u32>,
    only: Option<u32>,
}

/// The key of a table in the hash map. Its floats cannot be hashed, but its debug text is unique.
fn key(tiers: &Tiers) -> String {
    format!("{tiers:?}")
}

impl Tables {
    /// Adds a user of `tiers`, and returns the table's number.
    pub(super) fn add(&mut self, tiers: &Tiers) -> u32 {
        let number = *self.numbers.entry(key(tiers)).or_insert_with(|| {
            let number = self.free.pop().unwrap_or(self.tables.len() as u32);
            match self.tables.get_mut(number as usize) {
                Some(unused) => unused.tiers = tiers.clone(),
                None => self.tables.push(Table {
                    tiers: tiers.clone(),
                    users: 0,
                }),
            }
            number
        });
        self.tables[number as usize].users += 1;
        self.find_only();
        number
    }

    pub(super) fn remove(&mut self, number: u32) {
        let Table { tiers, users } = &mut self.tables[number as usize];
        *users -= 1;
        if *users == 0 {
            self.numbers.remove(&key(tiers));
            self.free.push(number);
            self.find_only();
        }
    }

    fn find_only(&mut self) {
        self.only = (self.numbers.len() == 1)
            .then(|| self.numbers.values().copied().next())
            .flatten();
    }

    /// The number of the table that all kinds use, if they all use the same. A frame then need not
    /// read each entry's table number.
    #[inline(always)]
    pub(super) fn only(&self) -> Option<u32> {
        self.only
    }

    #[inline(always)]
    pub(super) fn get(&self, number: u32) -> &Tiers {
        &self.tables[number as usize].tiers
    }

    #[inline(always)]
    pub(super) fn rows(&self, number: u32) -> &[Tier] {
        self.get(number).rows()
    }
}
