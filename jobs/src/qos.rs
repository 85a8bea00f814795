//! The quality-of-service class, by which Apple's systems choose between performance and efficiency
//! cores.

/// A thread's class. A new thread starts in the default class, which is below that of a game's main
/// thread.
#[derive(Clone, Copy)]
pub(crate) struct QosClass {
    #[cfg(target_vendor = "apple")]
    class: libc::qos_class_t,
}

#[cfg(target_vendor = "apple")]
impl QosClass {
    pub fn of_this_thread() -> Self {
        let (mut class, mut offset) = (libc::qos_class_t::QOS_CLASS_UNSPECIFIED, 0);
        // SAFETY: the thread is alive, and both pointers are to locals. A failure leaves them as
        // they are.
        unsafe { libc::pthread_get_qos_class_np(libc::pthread_self(), &mut class, &mut offset) };
        Self { class }
    }

    /// Puts this thread in the class. If the system refuses, the thread keeps its own.
    pub fn adopt(self) {
        // SAFETY: the call takes no pointer, and changes only how this thread is scheduled.
        unsafe { libc::pthread_set_qos_class_self_np(self.class, 0) };
    }
}

/// Other systems have no such classes.
#[cfg(not(target_vendor = "apple"))]
impl QosClass {
    pub fn of_this_thread() -> Self {
        Self {}
    }

    pub fn adopt(self) {}
}
