//! Sets of small numbers, as bits.

/// The positions of the set bits of `word`, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// Sets or clears the `bits` of `word`.
#[inline(always)]
pub(crate) fn assign_bits(word: &mut u64, bits: u64, on: bool) {
    *word = if on { *word | bits } else { *word & !bits };
}

/// A set of numbers that is walked in order. The time of a walk depends on the number of members,
/// and hardly on their range.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
}

impl BitSet {
    /// Makes room for exactly the numbers below `64 × words`. The set must hold no larger number.
    pub(crate) fn resize(&mut self, words: usize) {
        self.words.resize(words, 0);
        self.summary.resize(words.div_ceil(64), 0);
        if self.words.capacity() > 4 * words {
            self.words.shrink_to_fit();
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, number: usize) {
        self.words[number / 64] |= 1 << (number % 64);
        self.summary[number / 4096] |= 1 << (number / 64 % 64);
    }

    #[inline]
    pub(crate) fn remove(&mut self, number: usize) {
        let word = &mut self.words[number / 64];
        *word &= !(1 << (number % 64));
        if *word == 0 {
            self.summary[number / 4096] &= !(1 << (number / 64 % 64));
        }
    }

    /// The lowest member that is at least `from`.
    #[inline]
    pub(crate) fn next(&self, from: usize) -> Option<usize> {
        let here = self.words.get(from / 64)? >> (from % 64);
        if here != 0 {
            return Some(from + here.trailing_zeros() as usize);
        }
        let mut at = from / 4096;
        let mut words = self.summary[at] & !1 << (from / 64 % 64);
        while words == 0 {
            at += 1;
            words = *self.summary.get(at)?;
        }
        let word = at * 64 + words.trailing_zeros() as usize;
        Some(word * 64 + self.words[word].trailing_zeros() as usize)
    }

    /// The members, lowest first.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        let spread = |at: usize, word: u64| set_bits(word).map(move |bit| at * 64 + bit);
        (self.summary.iter().enumerate())
            .flat_map(move |(at, words)| spread(at, *words))
            .flat_map(move |word| spread(word, self.words[word]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn a_bit_set_agrees_with_a_tree_set() {
        let (mut set, mut plain) = (BitSet::default(), BTreeSet::new());
        let mut rng = fastrand::Rng::with_seed(1);
        set.resize(200);
        for _ in 0..2000 {
            let number = rng.usize(..200 * 64);
            assert_eq!(set.next(number), plain.range(number..).next().copied());
            match set.next(number).filter(|_| rng.bool()) {
                Some(member) => (set.remove(member), plain.remove(&member)),
                None => (set.insert(number), plain.insert(number)),
            };
            assert!(set.iter().eq(plain.iter().copied()));
        }
    }
}
