//! Counting cores, and choosing the cores that threads are pinned to.

use core_affinity::CoreId;

/// Whether the system can bind a thread to a core. Apple's take a hint about caches at most.
pub(crate) const CAN_PIN: bool = !cfg!(any(target_vendor = "apple", target_family = "wasm"));

/// How many threads can run at once, within the affinity mask and the cgroup's quota.
///
/// On Windows it counts one processor group, so it is at most 64. In WebAssembly it is 1.
pub fn usable_cores() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // The standard library ignores the mask on Windows. It is empty if the process spans several
    // groups.
    match cfg!(windows).then(allowed_cores) {
        Some(allowed) if !allowed.is_empty() => cores.min(allowed.len()),
        _ => cores,
    }
}

fn allowed_cores() -> Vec<CoreId> {
    core_affinity::get_core_ids().unwrap_or_default()
}

/// The cores to pin to, in the order in which to hand them out.
pub(crate) fn pinning_order() -> Vec<CoreId> {
    match CAN_PIN {
        true => physical_cores_first(allowed_cores(), &sibling_masks()),
        false => Vec::new(),
    }
}

/// Puts one logical core of every physical core before any physical core's second logical core.
/// `siblings` has a mask for each physical core.
fn physical_cores_first(mut cores: Vec<CoreId>, siblings: &[usize]) -> Vec<CoreId> {
    let bit = |core: &CoreId| 1_usize.checked_shl(core.id as u32).unwrap_or(0);
    let allowed = cores.iter().fold(0, |all, core| all | bit(core));
    cores.sort_by_key(|core| {
        let own = siblings.iter().find(|mask| *mask & bit(core) != 0);
        own.map_or(0, |mask| (mask & allowed & (bit(core) - 1)).count_ones())
    });
    cores
}

/// Windows gives the logical cores of one physical core neighbouring numbers.
#[cfg(windows)]
fn sibling_masks() -> Vec<usize> {
    use windows_sys::Win32::System::SystemInformation::{
        GetLogicalProcessorInformation, RelationProcessorCore,
        SYSTEM_LOGICAL_PROCESSOR_INFORMATION as Record,
    };

    let mut bytes = 0;
    // SAFETY: with a length of 0, the call writes only the length that it needs.
    unsafe { GetLogicalProcessorInformation(std::ptr::null_mut(), &mut bytes) };
    let mut records = vec![Record::default(); (bytes as usize).div_ceil(size_of::<Record>())];
    // SAFETY: the records take at least `bytes`.
    if unsafe { GetLogicalProcessorInformation(records.as_mut_ptr(), &mut bytes) } == 0 {
        return Vec::new();
    }
    (records.iter())
        .filter(|record| record.Relationship == RelationProcessorCore)
        .map(|record| record.ProcessorMask)
        .collect()
}

/// Other systems keep their own order, which on Linux usually has the physical cores first.
#[cfg(not(windows))]
fn sibling_masks() -> Vec<usize> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn siblings_come_after_all_physical_cores() {
        let order = |ids: &[usize]| -> Vec<usize> {
            let cores = ids.iter().map(|&id| CoreId { id }).collect();
            let sorted = physical_cores_first(cores, &[0b11, 0b1100, 0b1_0000]);
            sorted.iter().map(|core| core.id).collect()
        };
        assert_eq!(order(&[0, 1, 2, 3, 4]), [0, 2, 4, 1, 3]);
        assert_eq!(order(&[1, 2, 3, 4, 200]), [1, 2, 4, 200, 3]);
    }

    #[cfg(windows)]
    #[test]
    fn every_allowed_core_belongs_to_one_physical_core() {
        let siblings = sibling_masks();
        for core in allowed_cores() {
            let owners = siblings.iter().filter(|mask| *mask >> core.id & 1 == 1);
            assert_eq!(owners.count(), 1, "{core:?} in {siblings:x?}");
        }
    }
}
