//! Finding the parts of a humanoid: limbs by their names, the trunk by where the limbs meet.

use super::parts::*;
use crate::asset::ModelBuilder;
use crate::asset::matching::skinned;
use crate::asset::skeleton::Skeleton;
use crate::names::without_namespace;

/// Words that tell which tool made a joint, not what it is.
const NOISE: [&str; 16] = [
    "def",
    "mixamorig",
    "bip",
    "valve",
    "biped",
    "j",
    "c",
    "cc",
    "base",
    "b",
    "f",
    "bone",
    "jnt",
    "joint",
    "bind",
    "armature",
];

/// The names of each limb part, likeliest first. A name serves the first part that takes it:
/// `leg` is a shin beside an `upleg`, and `shoulder` is an upper arm where there is no other.
const LIMB_NAMES: [(usize, &[&str]); 8] = [
    (
        THIGH,
        &[
            "thigh",
            "upperleg",
            "upleg",
            "legupper",
            "thighbend",
            "leg",
            "hip",
        ],
    ),
    (
        SHIN,
        &["shin", "calf", "lowerleg", "leglower", "knee", "leg"],
    ),
    (FOOT, &["ankle", "foot"]),
    (TOE, &["toe", "toes", "ball", "foot"]),
    (
        UPPER_ARM,
        &[
            "upperarm",
            "uparm",
            "armupper",
            "arm",
            "shldr",
            "shldrbend",
            "shoulder",
        ],
    ),
    (SHOULDER, &["clavicle", "collar", "shoulder"]),
    (
        FOREARM,
        &["forearm", "lowerarm", "armlower", "forearmbend", "elbow"],
    ),
    (HAND, &["hand", "wrist"]),
];

/// A joint's name without its side, its number and its tool's prefixes.
struct Candidate {
    joint: usize,
    stem: String,
    side: Option<Part>,
    number: String,
}

impl Candidate {
    fn new(joint: usize, name: &str) -> Self {
        let (mut stem, mut side, mut number) = (String::new(), None, String::new());
        for word in words(without_namespace(name)) {
            match word.as_str() {
                "l" | "left" => side = Some(SIDES[0]),
                "r" | "right" => side = Some(SIDES[1]),
                _ if word.starts_with(|c: char| c.is_ascii_digit()) => number = word,
                _ if NOISE.contains(&word.as_str()) => {}
                _ => stem += &word,
            }
        }
        for (prefix, first) in ["left", "right"].into_iter().zip(SIDES) {
            if let Some(rest) = stem.strip_prefix(prefix) {
                (stem, side) = (rest.to_owned(), Some(first));
            }
        }
        Self {
            joint,
            stem,
            side,
            number,
        }
    }

    /// The finger that the joint belongs to.
    fn finger(&self) -> Option<usize> {
        if self.stem == "finger" {
            // Biped counts fingers from the thumb, then knuckles.
            return Some(self.number.chars().next()?.to_digit(5)? as usize);
        }
        let extras = ["hand", "finger", "proximal", "intermediate", "distal"];
        let stem = (extras.iter()).fold(self.stem.clone(), |stem, extra| stem.replace(extra, ""));
        let name = match stem.as_str() {
            "thumbmetacarpal" => "thumb",
            "mid" => "middle",
            "little" => "pinky",
            other => other,
        };
        FINGERS.iter().position(|finger| *finger == name)
    }
}

/// The words of `name` in lower case, split at punctuation, capitals and digits.
fn words(name: &str) -> Vec<String> {
    let characters: Vec<char> = name.chars().take(128).collect();
    let mut words = vec![String::new()];
    for (at, &character) in characters.iter().enumerate() {
        let before = characters[at.saturating_sub(1)];
        let lower_follows = characters
            .get(at + 1)
            .is_some_and(|next| next.is_lowercase());
        if !before.is_alphanumeric()
            || before.is_ascii_digit() != character.is_ascii_digit()
            || character.is_uppercase() && (before.is_lowercase() || lower_follows)
        {
            words.push(String::new());
        }
        if let (Some(word), true) = (words.last_mut(), character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether each joint may be a bone. In a model with a skin, a node that only carries a mesh is not
/// a bone.
pub(super) fn bones(model: &ModelBuilder) -> Vec<bool> {
    let skinned = skinned(&model.skeleton);
    let mut bones = vec![true; skinned.len()];
    for mesh in model
        .meshes
        .iter()
        .filter(|_| !model.skeleton.skins.is_empty())
    {
        if let Some(is_bone) = bones.get_mut(mesh.joint) {
            *is_bone = skinned[mesh.joint];
        }
    }
    bones
}

pub(super) fn mapping(model: &ModelBuilder) -> Mapping {
    let mut mapping = [None; COUNT];
    let mut skeleton = model.skeleton.clone();
    // Retargeting reports what is wrong with such a skeleton.
    let Ok(order) = skeleton.check() else {
        return mapping;
    };
    if !model.avatar.humanoid.is_empty() {
        for (name, joint) in &model.avatar.humanoid {
            NAMES
                .iter()
                .position(|part| part == name)
                .inspect(|part| mapping[*part] = Some(*joint));
        }
        mapping[ROOT] = mapping[HIPS].and_then(|hips| skeleton.joints[hips].parent);
        return one_part_each(mapping);
    }
    let (bones, skinned) = (bones(model), skinned(&skeleton));
    let mut candidates: Vec<_> = (order.iter().filter(|joint| bones[**joint]))
        .map(|&joint| Candidate::new(joint, &skeleton.joints[joint].name))
        .collect();
    // Prefer skinned joints. Among them parents stay first, so a bone wins over its twist segments.
    candidates.sort_by_key(|candidate| !skinned[candidate.joint]);

    let mut taken = Vec::new();
    let mut take = |side: Option<Part>, names: &[&'static str]| {
        let free = names.iter().filter(|name| !taken.contains(&(side, **name)));
        let found = free.filter_map(|name| {
            let candidate = (candidates.iter()).find(|c| c.side == side && c.stem == *name)?;
            Some((*name, candidate.joint))
        });
        let (name, joint) = found.min_by_key(|(_, joint)| !skinned[*joint])?;
        taken.push((side, name));
        Some(joint)
    };
    mapping[HIPS] = take(None, &["hips", "pelvis", "hip"]);
    mapping[SPINE] = take(None, &["spine", "abdomen"]);
    mapping[CHEST] = take(None, &["upperchest", "chest", "torso"]);
    mapping[NECK] = take(None, &["neck", "necktwist", "necklower"]);
    mapping[HEAD] = take(None, &["head"]);
    let root = take(None, &["root"]);
    for side in SIDES {
        for (limb, names) in LIMB_NAMES {
            mapping[side + limb] = take(Some(side), names);
        }
        let mut knuckles = [0; FINGERS.len()];
        for candidate in candidates.iter().filter(|c| c.side == Some(side)) {
            if let Some(which) = candidate.finger().filter(|which| knuckles[*which] < 3) {
                mapping[side + finger(which, knuckles[which])] = Some(candidate.joint);
                knuckles[which] += 1;
            }
        }
    }
    map_trunk(&skeleton, &candidates, &mut mapping);
    if let Some(hips) = mapping[HIPS] {
        let above = || skeleton.lineage(hips).skip(1);
        mapping[ROOT] = above()
            .find(|joint| Some(*joint) == root)
            .or(above().next());
    }
    one_part_each(mapping)
}

/// Leaves a joint that has several parts with only the last part.
fn one_part_each(mut mapping: Mapping) -> Mapping {
    for part in 0..COUNT {
        if mapping[part + 1..].contains(&mapping[part]) {
            mapping[part] = None;
        }
    }
    mapping
}

/// Corrects the hips and the back, whose names mean different joints in every naming scheme.
fn map_trunk(skeleton: &Skeleton, candidates: &[Candidate], mapping: &mut Mapping) {
    let meeting = |a: Option<usize>, b: Option<usize>| {
        let [a, b] = [a?, b?].map(|joint| skeleton.lineage(joint).collect::<Vec<_>>());
        let shared = a
            .iter()
            .rev()
            .zip(b.iter().rev())
            .take_while(|(a, b)| a == b);
        shared.last().map(|(joint, _)| *joint)
    };
    let [legs, arms] =
        [THIGH, UPPER_ARM].map(|limb| meeting(mapping[SIDES[0] + limb], mapping[SIDES[1] + limb]));
    let Some(fork) = meeting(legs, arms) else {
        mapping[HIPS] = mapping[HIPS].or(legs);
        return;
    };
    if Some(fork) == arms && mapping[HIPS].is_some() && mapping[CHEST].is_some() {
        // The limbs do not hang from the trunk, so only the names can be used.
        return;
    }
    let hips = skeleton
        .lineage(fork)
        .find(|joint| Some(*joint) == mapping[HIPS])
        .unwrap_or(fork);
    let top = arms.unwrap_or(fork);
    let back: Vec<usize> = (skeleton.lineage(top).take_while(|joint| *joint != hips))
        .filter(|joint| Some(*joint) != mapping[NECK])
        .collect();
    mapping[HIPS] = Some(hips);
    mapping[CHEST] = back.first().copied();
    mapping[MID_SPINE] = (back.len() > 2).then(|| back[back.len() / 2]);
    mapping[SPINE] = (back.len() > 1).then(|| back[back.len() - 1]);
    if mapping[HEAD].is_none() {
        // Rigify names its neck and head as further segments of the spine.
        let mut above = Vec::new();
        for candidate in candidates
            .iter()
            .filter(|candidate| candidate.stem == "spine")
        {
            if skeleton.joints[candidate.joint].parent == Some(*above.last().unwrap_or(&top)) {
                above.push(candidate.joint);
            }
        }
        mapping[HEAD] = above.pop();
        mapping[NECK] = mapping[NECK].or(above.first().copied());
    }
}
