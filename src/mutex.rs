//! The mutex of whatever a frame locks.
//!
//! On Apple's systems the standard library's mutex allocates when it is first locked, and a frame
//! makes new mutexes. So `parking_lot` is used there.

#[cfg(not(target_vendor = "apple"))]
use std::sync::PoisonError;

#[cfg(target_vendor = "apple")]
pub(crate) use parking_lot::{Mutex, MutexGuard};
#[cfg(not(target_vendor = "apple"))]
pub(crate) use std::sync::{Mutex, MutexGuard};

/// Locks `mutex`, even after a panic under it, since the stage finishes such a frame.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let guard = mutex.lock();
    #[cfg(not(target_vendor = "apple"))]
    let guard = guard.unwrap_or_else(PoisonError::into_inner);
    guard
}

/// As [`lock`], for a mutex that no other thread can reach.
#[inline]
pub(crate) fn exclusive<T>(mutex: &mut Mutex<T>) -> &mut T {
    let value = mutex.get_mut();
    #[cfg(not(target_vendor = "apple"))]
    let value = value.unwrap_or_else(PoisonError::into_inner);
    value
}
