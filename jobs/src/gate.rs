//! Lets helpers into a frame while it runs, and keeps the caller there until they have left.
//!
//! The gate is all that a ticket owns. The frame lives on the caller's stack and is reached only
//! between `enter` and `leave`. `docs/scheduler.md` argues why no wake-up is lost.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use crossbeam_utils::CachePadded;

use crate::sync::{
    AtomicBool, AtomicUsize, Condvar, Mutex, Patience, UnsafeCell, fence, lock, wait,
};

const OPEN: usize = 1;
const ONE_HELPER: usize = 2;

#[cfg(not(loom))]
thread_local!(static INSIDE: Cell<*const Gate> = const { Cell::new(ptr::null()) });
#[cfg(loom)]
loom::thread_local!(static INSIDE: Cell<*const Gate> = Cell::new(ptr::null()));

/// A frame, as a helper sees it.
pub(crate) trait Help: Sync {
    /// Works while there is work. Never blocks and never unwinds.
    fn help(&self);
}

pub(crate) struct Gate {
    /// `OPEN`, plus `ONE_HELPER` for each helper inside.
    state: AtomicUsize,
    frame: UnsafeCell<Option<*const dyn Help>>,
    /// Tickets that an executor holds and has neither run nor dropped.
    unclaimed: CachePadded<AtomicUsize>,
    caller_parked: AtomicBool,
    parking: Mutex<()>,
    wake: Condvar,
}

// SAFETY: `frame` points to something `Sync`. It is written only while the gate is shut and
// empty, and read only by helpers inside.
unsafe impl Sync for Gate {}
// SAFETY: as above; nothing in the gate belongs to one thread.
unsafe impl Send for Gate {}

impl Gate {
    pub fn new() -> Self {
        let gate = Self {
            state: AtomicUsize::new(0),
            frame: UnsafeCell::new(None),
            unclaimed: CachePadded::new(AtomicUsize::new(0)),
            caller_parked: AtomicBool::new(false),
            parking: Mutex::new(()),
            wake: Condvar::new(),
        };
        // On some platforms these allocate at first use.
        drop(lock(&gate.parking));
        gate.wake.notify_one();
        gate
    }

    /// Admits helpers to `frame` while `work` runs, then waits until they have all left.
    ///
    /// # Safety
    /// Only one call at a time may be under way on a gate.
    pub unsafe fn open_during(&self, frame: &dyn Help, patience: Patience, work: impl FnOnce()) {
        struct Join<'a>(&'a Gate, Patience);
        impl Drop for Join<'_> {
            fn drop(&mut self) {
                let Self(gate, patience) = *self;
                if gate.state.fetch_and(!OPEN, AcqRel) != OPEN {
                    gate.wait_until(patience, || gate.state.load(Acquire) == 0);
                }
            }
        }

        // SAFETY: this erases only the lifetime. `Join` keeps us here, even when unwinding, until
        // no helper can use the pointer.
        let frame = unsafe { std::mem::transmute::<&dyn Help, *const (dyn Help + 'static)>(frame) };
        // SAFETY: the previous call left the gate shut and empty, so nobody reads the cell.
        self.frame.with_mut(|cell| unsafe { *cell = Some(frame) });
        self.state.store(OPEN, Release);
        let _join = Join(self, patience);
        self.mark_inside(work);
    }

    /// Helps the frame that is running, if there is one.
    pub fn visit(&self) {
        // A ticket run inline, or from within a job, would bring no new thread.
        if INSIDE.with(|inside| ptr::eq(inside.get(), self)) {
            return;
        }
        // Pairs with the fence before `reserve_ticket`: a ticket still counted there as unclaimed
        // sees the gate open.
        fence(SeqCst);
        let admit = |state| (state & OPEN != 0).then_some(state + ONE_HELPER);
        if self.state.fetch_update(Acquire, Relaxed, admit).is_err() {
            return;
        }
        // SAFETY: we are inside, so the caller neither writes the cell nor ends the frame.
        let frame = self
            .frame
            .with(|cell| unsafe { &*(*cell).expect("an open gate has a frame") });
        self.mark_inside(|| frame.help());
        if self.state.fetch_sub(ONE_HELPER, Release) == ONE_HELPER {
            self.wake_caller();
        }
    }

    fn mark_inside(&self, work: impl FnOnce()) {
        let outer = INSIDE.with(|inside| inside.replace(self));
        work();
        INSIDE.with(|inside| inside.set(outer));
    }

    pub fn unclaimed(&self) -> usize {
        self.unclaimed.load(Relaxed)
    }

    /// Counts a new ticket, unless `wanted` are unclaimed already.
    pub fn reserve_ticket(&self, wanted: usize) -> bool {
        let one_more = |unclaimed| (unclaimed < wanted).then_some(unclaimed + 1);
        self.unclaimed
            .fetch_update(Relaxed, Relaxed, one_more)
            .is_ok()
    }

    /// Uncounts a reserved ticket that is about to run, or that will never run.
    pub fn claim_ticket(&self) {
        self.unclaimed.fetch_sub(1, Relaxed);
    }

    /// Blocks the caller until `ready`. Whoever makes it true must call `wake_caller` afterwards.
    pub fn wait_until(&self, patience: Patience, ready: impl Fn() -> bool) {
        if patience.poll(&ready) {
            return;
        }
        let mut guard = lock(&self.parking);
        self.caller_parked.store(true, Relaxed);
        fence(SeqCst);
        while !ready() {
            guard = wait(&self.wake, guard);
        }
        self.caller_parked.store(false, Relaxed);
    }

    /// Makes a parked caller check its condition again. This includes a `SeqCst` fence.
    pub fn wake_caller(&self) {
        fence(SeqCst);
        if self.caller_parked.load(Relaxed) {
            // Once we have had the lock, the caller is past its check: waiting, or gone.
            drop(lock(&self.parking));
            self.wake.notify_one();
        }
    }
}
