//! Adding clips to a running kind, and taking them out again.

use super::Stage;
use crate::asset::ClipSet;
use crate::error::{Result, require};
use crate::instances::Kind;
use crate::output::PoseSource;

impl Stage {
    /// Adds the clips of `set` to `kind`, as [`Model::with_clips`](crate::Model::with_clips) does.
    /// Whatever plays goes on, and handles stay valid. Find the new clips in the model of
    /// [`Self::definition`].
    ///
    /// Instances keep their private poses, but an instance with a shared pose has no pose until the
    /// next frame. The call allocates, and bakes the kind's shared poses again. A
    /// [reload](Self::reload) keeps the set.
    ///
    /// ```
    /// # use animstage::*;
    /// # let robot = Definition::load("examples/robot.toml")?;
    /// # let mut stage = Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// # let mut file = ModelBuilder::load("examples/robot.gltf")?;
    /// # file.clips_mut().truncate(1);
    /// # file.clips_mut()[0].rename("slash");
    /// let sword = ClipSet::new(&file.build()?);
    /// stage.add_clips(kind, &sword)?;
    /// let slash = stage.definition(kind)?.model().clip("slash")?;
    /// stage.play(instance, Play::once(slash))?;
    /// stage.remove_clips(kind, &sword)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn add_clips(&mut self, kind: Kind, set: &ClipSet) -> Result<()> {
        let sets = self.definition(kind)?.clip_sets();
        require(
            !sets.contains(set),
            "the kind already has this set of clips",
        )?;
        self.set_clip_sets(kind, sets.iter().chain([set]).cloned().collect())
    }

    /// Undoes [`Self::add_clips`]. An action that plays one of the set's clips is interrupted, and
    /// a layer that plays such a clip goes back to its default state. Everything else keeps
    /// playing.
    pub fn remove_clips(&mut self, kind: Kind, set: &ClipSet) -> Result<()> {
        let sets = self.definition(kind)?.clip_sets();
        require(
            sets.contains(set),
            "this set of clips was not added to the kind",
        )?;
        self.set_clip_sets(
            kind,
            sets.iter().filter(|own| *own != set).cloned().collect(),
        )
    }

    fn set_clip_sets(&mut self, kind: Kind, sets: Vec<ClipSet>) -> Result<()> {
        let kind = self.instances.find_kind(kind)?;
        let old = self.instances.definition(kind).clone();
        let definition = old.with_clip_sets(sets)?;
        self.check_reload(kind, &definition)?;
        let keeps_histories = definition.0.rig.has_histories_like(&old.0.rig);
        for entry in self
            .instances
            .slots_of(kind)
            .filter_map(|slot| self.visibility.entry(slot))
        {
            let slot = &self.output.slots[entry];
            if matches!(slot.output.source, PoseSource::Shared(_)) {
                self.output.clear(entry);
                self.schedule.restart(entry);
            } else if slot.history.is_some() && !keeps_histories {
                self.output.lend_history(entry, false);
                self.schedule.restart(entry);
            }
        }
        let frame = self.logic.timeline.frame + 1;
        self.output
            .memory
            .swap_definition(kind, &definition, keeps_histories, frame);
        self.swap_definition(kind, &definition, &self.lod.tiers(kind).clone());
        Ok(())
    }
}
