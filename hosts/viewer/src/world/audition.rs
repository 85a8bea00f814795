//! One instance playing a clip that the user picked.

use animstage::{Clip, Instance, Motion, Play, Result, Stage};

pub struct Audition {
    pub instance: Instance,
    pub clip: Clip,
    pub is_playing: bool,
    /// What gives each layer back to the scene.
    resumes: Vec<Play>,
}

impl Audition {
    /// Plays `clip` alone and at full quality.
    pub fn begin(stage: &mut Stage, instance: Instance, clip: Clip) -> Result<Self> {
        let definition = stage.definition(stage.kind(instance)?)?.clone();
        let mut resumes = Vec::new();
        for (layer, _) in definition.layers() {
            let before = stage.playback(instance, Some(layer))?;
            resumes.push(
                before
                    .state
                    .map_or(Play::looping(before.motion).layer(layer), Play::state),
            );
            stage.play(instance, Play::looping(Motion::Nothing).layer(layer))?;
        }
        stage.play(instance, Play::looping(clip))?;
        stage.set_exempt(instance, true)?;
        Ok(Self {
            instance,
            clip,
            is_playing: true,
            resumes,
        })
    }

    pub fn set_playing(&mut self, stage: &mut Stage, is_playing: bool) -> Result<()> {
        self.is_playing = is_playing;
        stage.set_speed(self.instance, is_playing.into())
    }

    pub fn end(mut self, stage: &mut Stage) -> Result<()> {
        self.set_playing(stage, true)?;
        stage.set_exempt(self.instance, false)?;
        self.resumes
            .iter()
            .try_for_each(|play| stage.play(self.instance, *play))
    }
}
