//! Finding one skeleton's joints and morphs in another, by their names.

use super::skeleton::Skeleton;
use crate::names::without_namespace;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Whether each joint is in a skin.
pub(crate) fn skinned(skeleton: &Skeleton) -> Vec<bool> {
    let mut skinned = vec![false; skeleton.joints.len()];
    for (joint, _) in skeleton.skins.iter().flat_map(|skin| &skin.joints) {
        if let Some(flag) = skinned.get_mut(*joint) {
            *flag = true;
        }
    }
    skinned
}

/// For each joint of `from`, finds the joint of the same name in `to`. Joints with equal names are
/// told apart by the parent's name, then by being in a skin.
pub(crate) fn match_joints<'a>(from: &'a Skeleton, to: &'a Skeleton) -> Vec<Option<usize>> {
    type Key<'a> = (&'a str, Option<&'a str>, bool);
    let keys = |skeleton: &'a Skeleton, simplify: fn(Key<'a>) -> Key<'a>| {
        let joints = skeleton.joints.iter().zip(skinned(skeleton));
        joints.map(move |(joint, skinned)| {
            let parent = joint.parent.and_then(|parent| skeleton.joints.get(parent));
            let key = (
                joint.name.as_str(),
                parent.map(|p| p.name.as_str()),
                skinned,
            );
            (!joint.name.is_empty()).then(|| simplify(key))
        })
    };
    let stages: [fn(Key<'a>) -> Key<'a>; 5] = [
        |key| key,
        |(name, parent, _)| (name, parent, false),
        |(name, _, skinned)| (name, None, skinned),
        |(name, ..)| (name, None, false),
        |(name, ..)| (without_namespace(name), None, false),
    ];
    let mut found = vec![None; from.joints.len()];
    for stage in stages {
        pair_up(keys(from, stage), keys(to, stage), &mut found);
    }
    found
}

/// For each morph of `from`, finds the morph of the same name on the matching joint of `to`, or
/// else on any joint.
pub(crate) fn match_morphs(
    from: &Skeleton,
    to: &Skeleton,
    joints: &[Option<usize>],
) -> Vec<Option<usize>> {
    let mut found = vec![None; from.morphs.len()];
    let (sources, targets) = (from.morphs.iter(), to.morphs.iter());
    pair_up(
        (sources.clone()).map(|morph| Some(((*joints.get(morph.joint)?)?, &morph.name))),
        (targets.clone()).map(|morph| Some((morph.joint, &morph.name))),
        &mut found,
    );
    pair_up(
        sources.map(|morph| Some(&morph.name).filter(|name| !name.is_empty())),
        targets.map(|morph| Some(&morph.name)),
        &mut found,
    );
    found
}

/// Pairs the unpaired sources and targets that have the same key, in order. A key is skipped unless
/// both sides have it equally often.
fn pair_up<K: Hash + Eq>(
    sources: impl Iterator<Item = Option<K>>,
    targets: impl Iterator<Item = Option<K>>,
    found: &mut [Option<usize>],
) {
    let taken: BTreeSet<usize> = found.iter().flatten().copied().collect();
    let mut groups: HashMap<K, [Vec<usize>; 2]> = HashMap::new();
    for (index, key) in sources.enumerate() {
        if let (Some(key), None) = (key, found[index]) {
            groups.entry(key).or_default()[0].push(index);
        }
    }
    for (index, key) in targets.enumerate() {
        if let (Some(key), false) = (key, taken.contains(&index)) {
            groups.entry(key).or_default()[1].push(index);
        }
    }
    for [sources, targets] in groups.into_values() {
        if sources.len() == targets.len() {
            for (source, target) in sources.into_iter().zip(targets) {
                found[source] = Some(target);
            }
        }
    }
}
