//! Spawning, attaching and despawning instances.

use super::Stage;
use super::placement::check_position;
use crate::definition::Socket;
use crate::error::Result;
use crate::instances::{Instance, Kind, Mount, Slot};

impl Stage {
    /// Adds an instance at `position`, in the default state of each layer. The instance has no pose
    /// until an [`Self::update`] finds it in view.
    pub fn spawn(&mut self, kind: Kind, position: impl Into<[f32; 3]>) -> Result<Instance> {
        let (kind, position) = (
            self.instances.find_kind(kind)?,
            check_position(position.into())?,
        );
        let instance = loop {
            match self.instances.spawn(kind) {
                Some(instance) => break instance,
                None => self.grow(kind)?,
            }
        };
        self.start_instance(kind, instance, position);
        Ok(instance)
    }

    /// Tells every module of an instance that has just got its slot.
    pub(super) fn start_instance(&mut self, kind: usize, instance: Instance, position: glam::Vec3) {
        let definition = &self.instances.definition(kind).0;
        self.logic.spawn(instance);
        self.visibility.spawn(instance.slot, position);
        self.lod.spawn(kind);
        (self.schedule).spawn(
            instance.slot,
            definition.rig.entries,
            definition.graph.layers.items.len(),
        );
    }

    /// Removes an instance. Its children are detached, and live on. The events that end its open
    /// windows and running actions come with the next frame.
    pub fn despawn(&mut self, instance: Instance) -> Result<()> {
        self.instances.find(instance)?;
        self.remove_instance(instance);
        Ok(())
    }

    pub(super) fn remove_instance(&mut self, instance: Instance) {
        let slot = instance.slot;
        while let Some(child) = { self.instances.children(slot).next() } {
            self.detach(child);
        }
        self.detach(slot);
        if let Some(entry) = self.visibility.despawn(slot) {
            self.lod.entries.swap_remove(entry);
            self.schedule.swap_remove(slot, entry);
            self.output.swap_remove(entry);
        }
        self.lod.despawn(self.instances.kind_of(slot));
        self.logic.despawn(instance);
        self.instances.despawn(slot);
    }

    /// Attaches `child` to `parent`, so that the child is seen and posed on exactly the frames that
    /// the parent is, as a weapon in a hand should be. `None` detaches the child. The host still
    /// places the child; to have the stage do that, use [`Self::attach_to_socket`].
    ///
    /// The budget prices the two together. While the child is attached, its own significance and
    /// tier are ignored, but it can still be hidden or exempt.
    pub fn attach(&mut self, child: Instance, parent: Option<Instance>) -> Result<()> {
        let child = self.instances.find(child)?;
        match parent {
            Some(parent) => self.mount(child, self.instances.find(parent)?, Mount::Free),
            None => {
                self.detach(child);
                Ok(())
            }
        }
    }

    /// As [`Self::attach`], but `child` rides on a `socket` of `parent`, and each of the child's
    /// poses [says where the socket is](crate::Pose::attachment). An exempt rider makes its parent
    /// exempt. A rider that is detached takes its parent's position.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 2)?;
    /// # let (hero, lamp) = (stage.spawn(kind, [0.0; 3])?, stage.spawn(kind, [0.0; 3])?);
    /// let hand = robot.socket("tool")?;
    /// stage.attach_to_socket(lamp, hero, hand)?;
    /// stage.update(0.1)?;
    /// if let (Some(hero), Some(lamp)) = (stage.pose(hero)?, stage.pose(lamp)?) {
    ///     assert_eq!(lamp.attachment(), Some(hero.socket(hand)?));
    /// }
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn attach_to_socket(
        &mut self,
        child: Instance,
        parent: Instance,
        socket: Socket,
    ) -> Result<()> {
        let (child, parent) = (self.instances.find(child)?, self.instances.find(parent)?);
        let definition = &self.instances.definition(self.instances.kind_of(parent)).0;
        self.mount(
            child,
            parent,
            Mount::Socket(definition.socket_index(socket)? as u16),
        )
    }

    fn mount(&mut self, child: Slot, parent: Slot, mount: Mount) -> Result<()> {
        if self.instances.parent(child) != Some(parent) || self.instances.mount(child) != mount {
            self.instances.check_attachment(child, parent)?;
            self.detach(child);
            self.link(child, parent, mount);
        }
        Ok(())
    }

    /// Attaches a `child` that has no parent. The caller has checked that the attachment is valid.
    pub(super) fn link(&mut self, child: Slot, parent: Slot, mount: Mount) {
        self.instances.attach(child, parent, mount);
        self.visibility
            .note_attachment(&self.instances, child, true);
        self.restart_pose(child);
    }

    pub(super) fn detach(&mut self, child: Slot) {
        if self.instances.parent(child).is_none() {
            return;
        }
        let placed =
            std::iter::successors(Some(child), |slot| self.instances.carrier(*slot)).last();
        self.visibility
            .set_position(child, self.visibility.position(placed.unwrap_or(child)));
        self.visibility
            .note_attachment(&self.instances, child, false);
        self.instances.detach(child);
        self.restart_pose(child);
    }

    /// Makes the instance's next pose required, with no motion from its last pose.
    pub(super) fn restart_pose(&mut self, slot: Slot) {
        self.visibility.entry(slot).inspect(|entry| {
            self.visibility.reconsider(slot);
            self.schedule.restart(*entry);
            self.output.lend_history(*entry, false);
        });
    }

    /// Whether `instance` is alive on this stage.
    pub fn contains(&self, instance: Instance) -> bool {
        self.instances.find(instance).is_ok()
    }

    /// The kind that `instance` was spawned as.
    pub fn kind(&self, instance: Instance) -> Result<Kind> {
        let slot = self.instances.find(instance)?;
        Ok(self.instances.kind_handle(self.instances.kind_of(slot)))
    }
}
