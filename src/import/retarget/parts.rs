//! The parts of a humanoid, which a joint of either rig can play.

use std::sync::LazyLock;

/// A part's number. Parts come after the part that they hang from.
pub(super) type Part = usize;

/// The joint that plays each part in one rig.
pub(super) type Mapping = [Option<usize>; COUNT];

pub(super) const ROOT: Part = 0;
pub(super) const HIPS: Part = 1;
pub(super) const SPINE: Part = 2;
pub(super) const MID_SPINE: Part = 3;
pub(super) const CHEST: Part = 4;
pub(super) const NECK: Part = 5;
pub(super) const HEAD: Part = 6;
/// The parts that may be the top of the trunk, highest first.
pub(super) const TOPS: [Part; 4] = [HEAD, NECK, CHEST, SPINE];
const CENTRAL: [&str; 7] = [
    "root",
    "hips",
    "spine",
    "mid_spine",
    "chest",
    "neck",
    "head",
];

// These indices count from the first part of a side.
pub(super) const THIGH: usize = 0;
pub(super) const SHIN: usize = 1;
pub(super) const FOOT: usize = 2;
pub(super) const TOE: usize = 3;
pub(super) const SHOULDER: usize = 4;
pub(super) const UPPER_ARM: usize = 5;
pub(super) const FOREARM: usize = 6;
pub(super) const HAND: usize = 7;
const LIMBS: [&str; 8] = [
    "thigh",
    "shin",
    "foot",
    "toe",
    "shoulder",
    "upper_arm",
    "forearm",
    "hand",
];
pub(super) const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "pinky"];
const PER_SIDE: usize = finger(FINGERS.len(), 0);

/// The first part of the left side and of the right.
pub(super) const SIDES: [Part; 2] = [CENTRAL.len(), CENTRAL.len() + PER_SIDE];
pub(super) const COUNT: usize = CENTRAL.len() + 2 * PER_SIDE;

pub(super) const fn finger(finger: usize, knuckle: usize) -> usize {
    LIMBS.len() + finger * 3 + knuckle
}

pub(super) static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut names = Vec::from(CENTRAL.map(String::from));
    for side in ['L', 'R'] {
        names.extend(LIMBS.map(|limb| format!("{limb}.{side}")));
        for finger in FINGERS {
            names.extend([1, 2, 3].map(|knuckle| format!("{finger}.0{knuckle}.{side}")));
        }
    }
    names
});

/// The first part of the side that `part` is on, and its place within that side.
pub(super) fn split(part: Part) -> Option<(Part, usize)> {
    let side = SIDES.into_iter().rfind(|side| *side <= part)?;
    Some((side, part - side))
}

/// The part that `part` hangs from.
pub(super) fn parent(part: Part) -> Option<Part> {
    match split(part) {
        Some((_, THIGH)) => Some(HIPS),
        Some((_, SHOULDER)) => Some(CHEST),
        Some((side, at)) if at > HAND && (at - finger(0, 0)).is_multiple_of(3) => Some(side + HAND),
        _ => part.checked_sub(1),
    }
}

/// Whether `part` takes the direction of the source's bone. The other parts keep their own posture
/// at rest, since the curve of a back or the slope of a foot belongs to the character.
pub(super) fn points(part: Part) -> bool {
    split(part).is_some_and(|(_, at)| ![FOOT, TOE, SHOULDER].contains(&at))
}

/// The part at the far end of the bone of `part`.
pub(super) fn next(part: Part) -> Option<Part> {
    match split(part)? {
        (side, HAND) => Some(side + finger(2, 0)),
        _ => Some(part + 1).filter(|next| *next < COUNT && parent(*next) == Some(part)),
    }
}
