//! One copy of equal values, whichever file or builder they came from.

use std::hash::Hash;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use weak_table::WeakHashSet;

/// Hands out the same `Arc` for equal values, so that a frame compares only addresses. It keeps no
/// value alive.
pub(crate) struct Interner<T>(LazyLock<Mutex<WeakHashSet<Weak<T>>>>);

/// A number above all that came before it. Unlike an address, it orders values alike on every run.
pub(crate) fn serial() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl<T: Eq + Hash> Interner<T> {
    pub(crate) const fn new() -> Self {
        Self(LazyLock::new(|| Mutex::new(WeakHashSet::new())))
    }

    pub(crate) fn intern(&self, value: T) -> Arc<T> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(&value).unwrap_or_else(|| {
            let shared = Arc::new(value);
            known.insert(Arc::clone(&shared));
            shared
        })
    }
}
