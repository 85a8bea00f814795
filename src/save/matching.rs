//! Matching the kinds of a save with the kinds of a stage.
//!
//! Kinds have no names, and their numbers depend on the order in which they were added and removed.
//! So kinds are matched by their definitions' signatures, and kinds with equal signatures pair off
//! in order.

use super::{Index, SavedKind};
use crate::error::{Error, ErrorKind, Result};
use crate::graph::Outline;
use crate::instances::Instances;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// How well a kind matches a saved kind. A greater value is a better match.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_look: bool,
    differing_names: Reverse<usize>,
    kind: Reverse<usize>,
}

fn outline_of(instances: &Instances, kind: usize) -> Outline {
    let definition = &instances.definition(kind).0;
    Outline::of(&definition.graph, definition.sockets.names())
}

impl Index {
    /// Matches each saved kind with a kind of the same logic. This allocates only if the kinds'
    /// slots have changed since the save.
    pub(crate) fn match_kinds(&mut self, instances: &Instances) {
        let signature = |kind: usize| &instances.definition(kind).0.signature;
        self.is_matched.clear();
        self.is_matched.resize(instances.kind_limit(), false);
        for at in 0..self.kinds.len() {
            let saved = &self.kinds[at];
            let owner = self
                .pages_of(saved)
                .next()
                .and_then(|(page, _)| instances.owner(page));
            let is_same = |kind: &usize| {
                !self.is_matched[*kind]
                    && [signature(*kind).logic, signature(*kind).look] == [saved.logic, saved.look]
            };
            self.pair(at, owner.filter(is_same));
        }
        for minds_look in [true, false] {
            if self.kinds.iter().all(|saved| saved.kind.is_some()) {
                return;
            }
            let mut spare = HashMap::<_, Vec<_>>::new();
            for kind in instances
                .kinds()
                .filter(|kind| !self.is_matched[*kind])
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
            {
                spare
                    .entry((
                        signature(kind).logic,
                        minds_look.then_some(signature(kind).look),
                    ))
                    .or_default()
                    .push(kind);
            }
            for at in 0..self.kinds.len() {
                if let SavedKind {
                    logic,
                    look,
                    kind: None,
                    ..
                } = self.kinds[at]
                {
                    self.pair(
                        at,
                        spare
                            .get_mut(&(logic, minds_look.then_some(look)))
                            .and_then(Vec::pop),
                    );
                }
            }
        }
    }

    fn pair(&mut self, saved: usize, kind: Option<usize>) {
        self.kinds[saved].kind = kind;
        kind.inspect(|kind| self.is_matched[*kind] = true);
    }

    /// The likeness to `saved` of each unmatched kind that has the same look or most of its
    /// `names`.
    fn candidates<'a>(
        &'a self,
        saved: &'a SavedKind,
        names: &'a HashSet<String>,
        instances: &'a Instances,
    ) -> impl Iterator<Item = Likeness> + 'a {
        let unmatched = instances.kinds().filter(|kind| !self.is_matched[*kind]);
        unmatched.filter_map(move |kind| {
            let own: Vec<_> = outline_of(instances, kind).names().collect();
            let in_common = own.iter().filter(|name| names.contains(*name)).count();
            let has_look = instances.definition(kind).0.signature.look == saved.look;
            (has_look || 2 * in_common > names.len()).then_some(Likeness {
                has_look,
                differing_names: Reverse((own.len() + names.len()).saturating_sub(2 * in_common)),
                kind: Reverse(kind),
            })
        })
    }

    /// Matches each remaining saved kind with a kind that has its look or most of its names. The
    /// most alike pairs go first, so that a kind which a patch removed does not take the place of a
    /// kind which the patch changed.
    pub(super) fn match_by_names(&mut self, body: &[u8], instances: &Instances) -> Result<()> {
        let mut pairs = Vec::new();
        for (at, saved) in self
            .kinds
            .iter()
            .enumerate()
            .filter(|(_, saved)| saved.kind.is_none())
        {
            let names = saved.outline(body)?.names().collect();
            pairs.extend(
                self.candidates(saved, &names, instances)
                    .map(|likeness| (likeness, saved.live > 0, Reverse(at))),
            );
        }
        pairs.sort_unstable();
        for (
            Likeness {
                kind: Reverse(kind),
                ..
            },
            _,
            Reverse(at),
        ) in pairs.into_iter().rev()
        {
            if self.kinds[at].kind.is_none() && !self.is_matched[kind] {
                self.pair(at, Some(kind));
            }
        }
        Ok(())
    }

    /// The error for a `saved` kind that has no match, which says how the nearest kind differs.
    pub(crate) fn mismatch(&self, saved: &SavedKind, body: &[u8], instances: &Instances) -> Error {
        let outline = match saved.outline(body) {
            Ok(outline) => outline,
            Err(error) => return error,
        };
        let names = outline.names().collect();
        let cause = match self
            .candidates(saved, &names, instances)
            .max()
            .map(|likeness| outline_of(instances, likeness.kind.0))
        {
            None => format!(
                "the stage has no kind like the one with {}",
                sample(&outline)
            ),
            Some(nearest) => {
                let own: HashSet<_> = nearest.names().collect();
                let lost = outline
                    .names()
                    .find(|name| !own.contains(name))
                    .map(|name| format!("lacks its {name}"));
                let change = lost.or_else(|| {
                    nearest
                        .names()
                        .find(|name| !names.contains(name))
                        .map(|name| format!("has a new {name}"))
                });
                format!(
                    "the nearest to the kind with {} {}",
                    sample(&outline),
                    change
                        .as_deref()
                        .unwrap_or(match nearest.has_layout_of(&outline) {
                            true => "has other times, transitions or settings",
                            false => "keeps other state, as a ragdoll, a constraint in world space or a wider blend does",
                        })
                )
            }
        };
        Error::new(
            ErrorKind::NotFound,
            format!("the save is for other definitions: {cause}"),
        )
    }
}

/// A few names to know a kind by.
pub(crate) fn sample(outline: &Outline) -> String {
    let names: Vec<_> = outline.names().take(3).collect();
    if names.is_empty() {
        "no names".into()
    } else {
        names.join(", ").replace(char::is_control, " ")
    }
}
