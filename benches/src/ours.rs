//! Our side of a comparison, and the floor under any side.

use crate::{Act, Rival, Workload};
use animstage::jobs::Inline;
use animstage::{
    BlendSpace, Budget, Clip, Definition, Instance, LayerSettings, Play, Stage, Tiers, View,
};
use animstage_scenes::STEP;
use anyhow::{Result, ensure};
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

const FRAMES_PER_FADE: usize = 60;

/// The whole stage on one thread, with its host's calls: it sets the view and every position,
/// restarts fades, drains the events and fetches every palette.
#[derive(Debug)]
pub struct StageRival {
    stage: Stage,
    places: Vec<(Instance, [f32; 3])>,
    fading: Vec<(Instance, [Clip; 2])>,
    frame: usize,
}

impl StageRival {
    /// Sets up `workload`, and checks that every instance is evaluated.
    pub fn new(workload: &Workload) -> Result<Self> {
        let mut stage = Stage::with_executor(Arc::new(Inline));
        stage.set_budget(Budget::Unlimited);
        let (mut places, mut fading) = (Vec::new(), Vec::new());
        for (index, character) in workload.characters.iter().enumerate() {
            let actors: Vec<_> = workload
                .actors
                .iter()
                .filter(|actor| actor.character == index)
                .collect();
            let all_clips: Vec<_> = character.model.clips().collect();
            let clips_of = |clips: [usize; 2]| clips.map(|clip| all_clips[clip]);
            let mut builder = Definition::builder(&character.model);
            builder.palette_format(workload.format);
            let weight = builder.add_parameter("weight", 0.0)?;
            if let Some(actor) = actors.iter().find(|actor| actor.act == Act::Blend) {
                builder.add_blend(
                    "blend",
                    BlendSpace::line(weight, [0.0, 1.0].into_iter().zip(clips_of(actor.clips))),
                )?;
            }
            if actors.iter().any(|actor| actor.act == Act::Layer) {
                builder.add_layer(
                    "masked",
                    LayerSettings::default().mask(character.mask_root(), 1.0),
                )?;
            }
            let kind = stage.add_kind(&builder.tiers(Tiers::off()).build()?, actors.len())?;
            for actor in actors {
                let place = [
                    (places.len() % 100) as f32 - 50.0,
                    0.0,
                    -100.0 - (places.len() / 100) as f32,
                ];
                let (instance, clips) = (stage.spawn(kind, place)?, clips_of(actor.clips));
                places.push((instance, place));
                stage.play(instance, Play::looping(clips[0]).age(actor.age))?;
                match actor.act {
                    Act::Loop => {}
                    Act::Blend => {
                        stage.set(instance, weight, actor.weight)?;
                        stage.play(
                            instance,
                            Play::looping(builder.blend("blend")?).age(actor.age),
                        )?;
                    }
                    Act::Fade => fading.push((instance, clips)),
                    Act::Layer => stage.play(
                        instance,
                        Play::looping(clips[1])
                            .age(actor.age)
                            .layer(builder.layer("masked")?),
                    )?,
                }
            }
        }
        let mut rival = Self {
            stage,
            places,
            fading,
            frame: 0,
        };
        (0..if rival.fading.is_empty() {
            2
        } else {
            FRAMES_PER_FADE
        })
            .try_for_each(|_| rival.step())?;
        ensure!(
            rival.stage.report().evaluated as usize == workload.actors.len(),
            "not every instance was evaluated"
        );
        Ok(rival)
    }

    /// The stage, for its reports and settings.
    pub fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }

    fn step(&mut self) -> animstage::Result<()> {
        let stage = &mut self.stage;
        stage.set_views(&[View::perspective(
            [0.0, 2.0, 0.0],
            [0.0, 0.0, -1.0],
            [0.0, 1.0, 0.0],
            1.0,
            1.8,
        )])?;
        stage.set_positions(self.places.iter().copied())?;
        let target = (self.frame / FRAMES_PER_FADE + 1) % 2;
        for (instance, clips) in self
            .fading
            .iter()
            .skip(self.frame % FRAMES_PER_FADE)
            .step_by(FRAMES_PER_FADE)
        {
            stage.play(*instance, Play::looping(clips[target]).fade(1.0))?;
        }
        stage.update(STEP)?;
        while let Some(event) = stage.next_event() {
            black_box(event);
        }
        stage.poses().for_each(|(instance, pose)| {
            black_box((instance, pose.palette(), pose.compact_palette()));
        });
        self.frame += 1;
        Ok(())
    }
}

impl Rival for StageRival {
    fn frame(&mut self) -> Duration {
        let start = Instant::now();
        self.step()
            .expect("the same calls worked when the workload was set up");
        start.elapsed()
    }
}

/// Only writing a frame's palettes, front to back.
#[derive(Debug)]
pub struct WriteFloor(Vec<u128>);

impl WriteFloor {
    /// For as many bytes of palettes as `workload` has.
    pub fn new(workload: &Workload) -> Self {
        Self(vec![
            0;
            workload.matrices() * workload.format.entry_bytes()
                / size_of::<u128>()
        ])
    }
}

impl Rival for WriteFloor {
    fn frame(&mut self) -> Duration {
        let start = Instant::now();
        self.0.fill(black_box(1));
        black_box(&mut self.0);
        start.elapsed()
    }
}
