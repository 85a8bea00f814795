//! The viewer's state, and one frame of it from top to bottom.

use crate::camera::Lens;
use crate::controls::{Controls, Population, Tuning};
use crate::drawing::Composer;
use crate::gpu::Gpu;
use crate::history::History;
use crate::panel::{self, Request, Table};
use crate::picture::Picture;
use crate::source::{Source, Watch};
use crate::threads::Threads;
use crate::world::World;
use anyhow::Result;
use eframe::egui;
use std::path::Path;

/// In seconds: between two looks at the table, the timeline and the file; and the longest frame.
const GLANCE: f64 = 0.4;
const LONGEST_FRAME: f32 = 0.1;

pub struct Viewer {
    pub source: Source,
    pub world: World,
    pub controls: Controls,
    pub picture: Picture,
    pub threads: Threads,
    pub history: History,
    pub table: Table,
    pub selected: Option<usize>,
    /// The last thing that failed, until a file loads or the user dismisses it.
    pub error: Option<String>,
    /// What the renderer cannot draw.
    pub notices: Vec<String>,
    watch: Option<Watch>,
    /// The file that last failed to open.
    refused: Option<Watch>,
    /// What the stage was last given.
    tuning: Tuning,
    stage_lens: Lens,
    next_glance: f64,
}

impl Viewer {
    pub fn new(gpu: &Gpu, source: Source, instances: usize) -> Result<Self> {
        let controls = Controls::new(instances, if gpu.is_software() { 2000 } else { 30_000 });
        let world = World::new(&source, controls.population)?;
        let picture = Picture::new(gpu, world.first_camera());
        let mut viewer = Self {
            threads: Threads::new(controls.strategy, controls.workers)?,
            history: History::default(),
            table: Table::default(),
            selected: (instances == 1).then_some(0),
            error: None,
            notices: Vec::new(),
            watch: source.path().map(Watch::new),
            refused: None,
            tuning: controls.tuning.clone(),
            stage_lens: picture.lens(),
            next_glance: 0.0,
            source,
            world,
            controls,
            picture,
        };
        viewer.adopt_world()?;
        Ok(viewer)
    }

    /// Lays out the window, and runs and draws a frame that is `elapsed` seconds after the last.
    pub fn show(&mut self, ui: &mut egui::Ui, elapsed: f64) {
        let now = ui.input(|input| input.time);
        if now >= self.next_glance {
            self.next_glance = now + GLANCE;
            let outcome = self.history.take_sample(self.world.scene());
            self.report(outcome);
            self.table.refresh(&self.world);
            let outcome = self.reload_if_saved();
            self.report(outcome);
        }
        let dropped = ui.input(|input| {
            input
                .raw
                .dropped_files
                .last()
                .map(|file| file.path().to_owned())
        });
        if let Some(path) = dropped {
            let outcome = self.open(&path);
            self.report(outcome);
        }
        let outcome = panel::show(ui, self).and_then(|request| self.obey(ui, request));
        self.report(outcome);
        let outcome = egui::CentralPanel::no_frame()
            .show(ui, |ui| self.run_and_draw(ui, elapsed))
            .inner;
        self.report(outcome);
    }

    fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.error = Some(format!("{error:#}"));
        }
    }

    fn run_and_draw(&mut self, ui: &mut egui::Ui, elapsed: f64) -> Result<()> {
        let response = self.picture.steer(ui);
        let (lens, controls) = (self.picture.lens(), &mut self.controls);
        let step = match (std::mem::take(&mut controls.wants_step), controls.is_paused) {
            (true, _) => animstage_scenes::STEP,
            (false, true) => 0.0,
            (false, false) => elapsed * controls.speed,
        };
        // While nothing changes, a paused frame's figures stay to be read.
        if step > 0.0 || self.world.is_stale || !controls.freezes_camera && lens != self.stage_lens
        {
            self.advance(step)?;
        }
        let composer = Composer {
            world: &self.world,
            controls: &self.controls,
            lens: &lens,
            frozen: Some(&self.stage_lens).filter(|_| self.controls.freezes_camera),
            selected: self.selected,
        };
        let (drawing, left_out) = composer.compose(self.controls.most_drawn);
        let wanted = drawing.figures.len() + left_out;
        let painted = self.picture.paint(ui, response.rect, drawing);
        let drawn = *painted.as_ref().unwrap_or(&0);
        panel::captions(ui, response.rect, self, [drawn, wanted - drawn]);
        painted?;
        if response.clicked() {
            let picked = self.picture.pick(&response)?;
            self.select(picked)?;
        }
        Ok(())
    }

    /// Runs one frame of the stage.
    pub fn advance(&mut self, step: f64) -> Result<()> {
        if !self.controls.freezes_camera {
            self.stage_lens = self.picture.lens();
        }
        let replaced = self.world.stream()?;
        if !replaced.is_empty() {
            self.picture.renderer.replace(&self.world.kinds, &replaced);
            self.world.tune(&self.tuning)?;
        }
        self.picture.free_the_cores()?;
        self.picture.renderer.reserve_poses(self.world.stage());
        self.picture.renderer.update_poses(|mapped| {
            let target = self.tuning.maps_poses.then_some(mapped);
            self.world
                .advance(step, &self.stage_lens, &self.threads, target)?;
            Ok(self.world.stage())
        })?;
        self.history.record(self.world.stage());
        Ok(())
    }

    pub fn select(&mut self, place: Option<usize>) -> Result<()> {
        let place = place.or((self.world.places().len() == 1).then_some(0));
        self.table.seeks_selected = true;
        if std::mem::replace(&mut self.selected, place) != place {
            self.world.end_audition()?;
        }
        Ok(())
    }

    /// Passes on what changed in the panel.
    fn obey(&mut self, ui: &egui::Ui, request: Option<Request>) -> Result<()> {
        match request {
            Some(Request::Crowd) => self.replace(Source::built_in()?)?,
            Some(Request::Battle) => self.replace(Source::Battle)?,
            Some(Request::Town) => self.replace(Source::Town)?,
            None => {}
        }
        let controls = &mut self.controls;
        if controls.tuning != self.tuning {
            self.tuning = controls.tuning.clone();
            self.world.tune(&self.tuning)?;
        }
        // Starting threads and building a scene wait for the end of a drag.
        if ui.input(|input| input.pointer.any_down()) {
            return Ok(());
        }
        let running = (self.threads.strategy, self.threads.workers);
        if (controls.strategy, controls.workers) != running {
            let threads = Threads::new(controls.strategy, controls.workers);
            self.threads =
                threads.inspect_err(|_| (controls.strategy, controls.workers) = running)?;
            self.threads.serve(self.world.stage_mut());
        }
        if controls.population != self.world.population {
            let world = World::new(&self.source, controls.population);
            let world = world.inspect_err(|_| controls.population = self.world.population)?;
            let is_new_scene = [&world, &self.world]
                .iter()
                .any(|world| world.places().len() == 1);
            self.enter(world, is_new_scene)?;
        }
        Ok(())
    }

    /// A file with a mistake leaves the scene running, and opens once it is mended.
    pub fn open(&mut self, path: &Path) -> Result<()> {
        self.refused = Some(Watch::new(path));
        self.replace(Source::load(path)?)
    }

    fn replace(&mut self, source: Source) -> Result<()> {
        let world = World::new(
            &source,
            Population {
                instances: source.instances(),
                ..self.controls.population
            },
        )?;
        (self.watch, self.refused) = (source.path().map(Watch::new), None);
        (self.source, self.error, self.history) = (source, None, History::default());
        self.enter(world, true)
    }

    fn reload_if_saved(&mut self) -> Result<()> {
        self.refused
            .take_if(|refused| Some(&*refused.path) == self.source.path());
        let saved = (self.watch.iter_mut().chain(&mut self.refused))
            .find_map(|watch| watch.was_saved().then_some(&watch.path));
        let Some(path) = saved else { return Ok(()) };
        let source = Source::load(path)?;
        match &source {
            Source::Crowd { cast, .. } if source.path() == self.source.path() => {
                self.world.reload(cast)?
            }
            _ => return self.replace(source),
        }
        (self.source, self.error) = (source, None);
        self.adopt_world()
    }

    fn enter(&mut self, world: World, resets_camera: bool) -> Result<()> {
        if resets_camera {
            (self.picture.camera, self.controls.freezes_camera) = (world.first_camera(), false);
        }
        (self.controls.population, self.world) = (world.population, world);
        self.select(None)?;
        self.adopt_world()
    }

    fn adopt_world(&mut self) -> Result<()> {
        self.notices = self.picture.renderer.load(&self.world.kinds);
        self.threads.serve(self.world.stage_mut());
        self.table.refresh(&self.world);
        self.world.tune(&self.tuning)
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let elapsed = ui.input(|input| input.stable_dt).min(LONGEST_FRAME);
        self.show(ui, elapsed.into());
        let wait = if self.controls.is_paused { GLANCE } else { 0.0 };
        ui.ctx().request_repaint_after_secs(wait as f32);
    }
}
