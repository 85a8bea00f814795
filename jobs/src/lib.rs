//! A job graph on a work-stealing scheduler.
