//! The blend weights that a blend space gives its children.

/// The members that have weight, by index. The weights sum to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mix {
    terms: [(u16, f32); 3],
    count: usize,
}

impl Mix {
    #[inline(always)]
    pub(crate) fn only(member: u16) -> Self {
        Self {
            terms: [(member, 1.0); 3],
            count: 1,
        }
    }

    /// Leaves out the terms with no weight.
    #[inline(always)]
    pub(crate) fn of<const N: usize>(terms: [(u16, f32); N]) -> Self {
        let mut mix = Self {
            count: 0,
            ..Self::only(0)
        };
        for term in terms {
            mix.terms[mix.count] = term;
            mix.count += usize::from(term.1 > 0.0);
        }
        mix
    }

    #[inline(always)]
    pub(crate) fn terms(&self) -> &[(u16, f32)] {
        &self.terms[..self.count]
    }

    /// The heaviest member.
    #[inline(always)]
    pub(crate) fn heaviest(&self) -> u16 {
        let heavier =
            |best: (u16, f32), term: &(u16, f32)| if term.1 > best.1 { *term } else { best };
        self.terms().iter().fold((0, 0.0), heavier).0
    }
}
