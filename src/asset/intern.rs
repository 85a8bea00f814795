//! One copy of equal values, whichever file or builder they came from.

use std::hash::Hash;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use weak_table::WeakHashSet;

/// Hands out the same `Arc` for equal values, so that a frame compares only addresses. An interner
/// keeps no value alive.
pub(crate) struct Interner<T>(Mutex<Weak<Table<T>>>);

type Table<T> = Mutex<WeakHashSet<Weak<T>>>;

/// A value's reference to its interner's table. The table is freed with the last value, so a host's
/// leak checker finds nothing.
pub(crate) struct TableRef<T>(Option<Arc<Table<T>>>);

impl<T> TableRef<T> {
    pub(crate) const NONE: Self = Self(None);
}

impl<T> std::fmt::Debug for TableRef<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("TableRef")
    }
}

/// Returns a number above all earlier numbers. Unlike an address, it orders values the same way on
/// every run.
pub(crate) fn serial() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl<T: Eq + Hash> Interner<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Weak::new()))
    }

    /// Returns the shared copy of `value`. `table_ref` selects the field that keeps the table
    /// alive.
    pub(crate) fn intern(&self, mut value: T, table_ref: fn(&mut T) -> &mut TableRef<T>) -> Arc<T> {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let table = current.upgrade().unwrap_or_default();
        *current = Arc::downgrade(&table);
        table_ref(&mut value).0 = Some(Arc::clone(&table));
        let mut known = table.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(&value).unwrap_or_else(|| {
            let shared = Arc::new(value);
            known.insert(Arc::clone(&shared));
            shared
        })
    }
}
