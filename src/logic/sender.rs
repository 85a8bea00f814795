//! Setting parameters from other threads.

use super::Logic;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Parameter, ParameterValue, RawValue, Trigger};
use crate::instances::{Instance, Instances};
use crossbeam_queue::ArrayQueue;
use std::sync::Arc;

pub(super) type Mailbox = ArrayQueue<(Instance, RawValue)>;

/// Sets parameters from any thread, without a lock or an allocation. The values are applied at the
/// start of the next frame, in the order they were sent.
///
/// The stage cannot return an error to the sender. It counts the values that it refuses, such as a
/// value for a despawned instance, in [`FrameReport::refused`](crate::FrameReport::refused).
///
/// ```
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// let (sender, speed) = (stage.sender(1024)?, robot.parameter("speed")?);
/// std::thread::spawn(move || sender.set(instance, speed, 3.0)).join().unwrap()?;
/// stage.update(0.1)?;
/// assert_eq!(stage.get(instance, speed)?, 3.0);
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sender(Arc<Mailbox>);

impl Sender {
    /// Sends a value. This fails if the value is not finite, or if the queue is full.
    pub fn set<T: ParameterValue>(
        &self,
        instance: Instance,
        parameter: Parameter<T>,
        value: T,
    ) -> Result<()> {
        let full = |_| {
            Error::new(
                ErrorKind::Limit,
                "the sender's queue is full until the next frame",
            )
        };
        self.0
            .push((instance, RawValue::new(parameter, value)?))
            .map_err(full)
    }

    /// Sends a trigger.
    pub fn fire(&self, instance: Instance, trigger: Parameter<Trigger>) -> Result<()> {
        self.set(instance, trigger, Trigger(true))
    }
}

impl Logic {
    pub(crate) fn sender(&mut self, capacity: usize) -> Result<Sender> {
        crate::limits::check("queued values", capacity, 4 << 20)?;
        self.mailboxes
            .retain(|mailbox| Arc::strong_count(mailbox) > 1 || !mailbox.is_empty());
        let mailbox = Arc::new(Mailbox::new(capacity.max(1)));
        self.mailboxes.push(Arc::clone(&mailbox));
        Ok(Sender(mailbox))
    }

    /// Applies the values sent so far, and returns how many were refused.
    pub(crate) fn apply_mail(&mut self, instances: &Instances) -> u32 {
        let (mailboxes, mut refused) = (std::mem::take(&mut self.mailboxes), 0);
        for mailbox in &mailboxes {
            // What is sent from now on is for the next frame.
            for (instance, value) in std::iter::from_fn(|| mailbox.pop()).take(mailbox.len()) {
                let applied = instances
                    .find(instance)
                    .and_then(|slot| self.set(slot, &value));
                refused += u32::from(applied.is_err());
            }
        }
        self.mailboxes = mailboxes;
        refused
    }
}
