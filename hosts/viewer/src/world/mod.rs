//! A running scene. Its instances are numbered by place, and a place outlives a unit that dies
//! or a district that is unloaded.

mod audition;
mod effects;
mod kind;
mod log;

pub use audition::Audition;
pub use kind::{KindInfo, affine};

use crate::camera::{Camera, Lens};
use crate::controls::{Population, Tuning};
use crate::render::{Mapped, Placed, Prop};
use crate::source::Source;
use crate::threads::Threads;
use animstage::jobs::Inline;
use animstage::units::Appearance;
use animstage::{Clip, Instance, InstanceReport, PaletteFormat, Stage, Tiers, Transform};
use animstage_scenes::crowd::{Cast, Crowd};
use animstage_scenes::rts::Battle;
use animstage_scenes::town::{Member, Town};
use animstage_scenes::{Scene, Settings};
use anyhow::Result;
use effects::Effects;
use glam::{Quat, Vec3};
use log::{Happening, Log};
use std::sync::Arc;

enum Host {
    Crowd(Box<Crowd>),
    Battle(Box<Battle>),
    Town(Box<Town>),
}

pub struct World {
    host: Host,
    pub kinds: Vec<KindInfo>,
    pub population: Population,
    pub audition: Option<Audition>,
    /// Whether the poses are out of date, even if no time passes.
    pub is_stale: bool,
    /// The rows of the longest tier table.
    pub tiers: usize,
    log: Log,
    effects: Effects,
}

impl World {
    pub fn new(source: &Source, population: Population) -> Result<Self> {
        let (stage, mut settings) = (
            Stage::with_executor(Arc::new(Inline)),
            Settings::new(population.instances),
        );
        settings.share_poses = population.shares_poses;
        settings.palette = population.is_compact.then_some(PaletteFormat::Compact);
        settings.keep_bounds = population.keeps_bounds;
        let (host, kinds) = match source {
            Source::Crowd { cast, path, .. } => {
                let crowd = Crowd::new(stage, cast, &settings)?;
                let name = path
                    .as_ref()
                    .and_then(|path| path.file_stem())
                    .unwrap_or("character".as_ref());
                let kind = KindInfo::new(crowd.stage(), crowd.kind(), &name.to_string_lossy())?;
                (Host::Crowd(Box::new(crowd)), vec![kind])
            }
            Source::Battle => {
                let battle = Battle::new(stage, &settings)?;
                let kinds = battle
                    .kinds()
                    .map(|(kind, name)| KindInfo::new(battle.stage(), kind, name));
                let kinds = kinds.collect::<Result<_>>()?;
                (Host::Battle(Box::new(battle)), kinds)
            }
            Source::Town => {
                let town = Town::new(stage, &settings)?;
                let kinds = town
                    .kinds()
                    .map(|(kind, name)| KindInfo::new(town.stage(), kind, name));
                let kinds = kinds.collect::<Result<_>>()?;
                (Host::Town(Box::new(town)), kinds)
            }
        };
        let (log, effects) = Default::default();
        let mut world = Self {
            host,
            kinds,
            population,
            audition: None,
            is_stale: true,
            tiers: 0,
            log,
            effects,
        };
        world.stand_on_ground()?;
        Ok(world)
    }

    /// Swaps a crowd's definition. States, parameters and an audition carry over where they can.
    pub fn reload(&mut self, cast: &Cast) -> Result<()> {
        let clip = self
            .audition
            .as_ref()
            .map(|audition| (audition.instance, audition.clip));
        self.end_audition()?;
        if let Host::Crowd(crowd) = &mut self.host {
            crowd.reload(cast)?;
            self.kinds = vec![KindInfo::new(
                crowd.stage(),
                crowd.kind(),
                &self.kinds[0].name,
            )?];
        }
        if let Some((instance, clip)) =
            clip.filter(|(_, clip)| self.kinds[0].definition.model().clip_info(*clip).is_ok())
            && self.stage().contains(instance)
        {
            self.begin_audition(instance, clip)?;
        }
        self.stand_on_ground()
    }

    fn stand_on_ground(&mut self) -> Result<()> {
        if let Host::Crowd(_) = self.host {
            let place = |place| (self.instance(place), self.transform(place).translation);
            let positions: Vec<_> = self.places().map(place).collect();
            self.stage_mut().set_positions(positions)?;
        }
        Ok(())
    }

    pub fn stage(&self) -> &Stage {
        match &self.host {
            Host::Crowd(crowd) => crowd.stage(),
            Host::Battle(battle) => battle.stage(),
            Host::Town(town) => town.stage(),
        }
    }

    pub fn scene(&mut self) -> &mut dyn Scene {
        match &mut self.host {
            Host::Crowd(crowd) => &mut **crowd,
            Host::Battle(battle) => &mut **battle,
            Host::Town(town) => &mut **town,
        }
    }

    pub fn stage_mut(&mut self) -> &mut Stage {
        self.is_stale = true;
        self.scene().stage_mut()
    }

    pub fn tune(&mut self, tuning: &Tuning) -> Result<()> {
        self.tiers = 0;
        for at in 0..self.kinds.len() {
            let mut rows = tuning
                .tiers(self.kinds[at].definition.tiers())?
                .rows()
                .to_vec();
            if self.population.shares_poses && rows.len() > 1 {
                let last = rows.pop().map(animstage::Tier::shared);
                rows.extend(last);
            }
            self.tiers = self.tiers.max(rows.len());
            let kind = self.kinds[at].kind;
            self.stage_mut().set_tiers(kind, &Tiers::new(rows)?)?;
        }
        self.stage_mut().set_budget(tuning.budget());
        self.stage_mut().set_preview(tuning.is_preview);
        Ok(())
    }

    /// Lets the scene load and unload kinds. Returns the places among [`Self::kinds`] that changed.
    pub fn stream(&mut self) -> Result<Vec<usize>> {
        self.scene().stream()?;
        let mut replaced = Vec::new();
        if let Host::Town(town) = &self.host {
            for (at, (kind, name)) in town.kinds().enumerate() {
                if self.kinds[at].kind != kind {
                    self.kinds[at] = KindInfo::new(town.stage(), kind, name)?;
                    replaced.push(at);
                }
            }
        }
        Ok(replaced)
    }

    /// Runs one frame of `step` seconds, as `lens` sees it. Its poses go to `target`, if there is one.
    pub fn advance(
        &mut self,
        step: f64,
        lens: &Lens,
        threads: &Threads,
        target: Option<Mapped>,
    ) -> Result<()> {
        // The stage places a unit by the middle of its last tick.
        let margin = if self.is_battle() { 1.0 } else { 0.0 };
        let scene = self.scene();
        scene.prepare(step)?;
        scene.stage_mut().set_views(&[lens.view().widen(margin)])?;
        threads.run(|| match (target, &mut self.host) {
            (None, _) => self.scene().update(step),
            (Some(target), Host::Battle(battle)) => battle.update_into(target),
            (Some(target), _) => self.scene().stage_mut().update_into(step, target),
        })?;
        match &self.host {
            Host::Crowd(crowd) => self.log.push_events(crowd.stage()),
            Host::Town(town) => self.log.push_events(town.stage()),
            Host::Battle(battle) => {
                self.effects.hear(battle.units());
                for cue in battle.units().cues() {
                    self.log.push(
                        cue.unit.instance(),
                        battle.stage().time(),
                        Happening::Cue(cue.name),
                    );
                }
            }
        }
        // The town may have despawned the instance.
        let audition = self.audition.take();
        self.audition = audition.filter(|audition| self.stage().contains(audition.instance));
        self.is_stale = false;
        Ok(())
    }

    pub fn begin_audition(&mut self, instance: Instance, clip: Clip) -> Result<()> {
        self.end_audition()?;
        self.audition = Some(Audition::begin(self.stage_mut(), instance, clip)?);
        Ok(())
    }

    pub fn end_audition(&mut self) -> Result<()> {
        Ok(self
            .audition
            .take()
            .map_or(Ok(()), |audition| audition.end(self.stage_mut()))?)
    }

    pub fn is_battle(&self) -> bool {
        matches!(self.host, Host::Battle(_))
    }

    pub fn is_town(&self) -> bool {
        matches!(self.host, Host::Town(_))
    }

    pub fn places(&self) -> std::ops::Range<usize> {
        match &self.host {
            Host::Town(town) => 0..town.member_count(),
            Host::Crowd(_) | Host::Battle(_) => 0..self.population.instances,
        }
    }

    pub fn instance(&self, place: usize) -> Instance {
        match &self.host {
            Host::Crowd(crowd) => crowd.members()[place].instance,
            Host::Battle(battle) => battle
                .member(place)
                .expect("every place has a unit")
                .instance(),
            Host::Town(town) => member(town, place).instance,
        }
    }

    /// Its place among [`Self::kinds`].
    pub fn kind(&self, place: usize) -> usize {
        if let Host::Town(town) = &self.host {
            return member(town, place).kind;
        }
        let kind = self.stage().kind(self.instance(place));
        self.kinds
            .iter()
            .position(|info| Ok(info.kind) == kind)
            .unwrap_or(0)
    }

    pub fn report(&self, place: usize) -> InstanceReport {
        self.stage()
            .instance_report(self.instance(place))
            .expect("every place has an instance")
    }

    pub fn unit(&self, place: usize) -> Option<Appearance<'_>> {
        let Host::Battle(battle) = &self.host else {
            return None;
        };
        battle.units().appearance(battle.member(place)?).ok()
    }

    pub fn transform(&self, place: usize) -> Transform {
        if let Host::Town(town) = &self.host {
            return world_transform(town, place);
        }
        let Host::Crowd(crowd) = &self.host else {
            return self
                .unit(place)
                .map_or(Transform::IDENTITY, |unit| unit.transform());
        };
        let (member, scale) = (crowd.members()[place], crowd.scale());
        let position = Vec3::from(member.position) + Vec3::Y * self.kinds[0].lift() * scale;
        Transform::new(
            position,
            Quat::from_rotation_y(member.heading),
            Vec3::splat(scale),
        )
    }

    /// The middle and the radius of a sphere about an instance at rest.
    pub fn sphere(&self, place: usize) -> (Vec3, f32) {
        let ([low, high], transform) = (
            self.kinds[self.kind(place)].rest.bounds,
            self.transform(place),
        );
        let middle = transform.to_matrix().transform_point(low.midpoint(high));
        (
            middle.into(),
            (0.5 * low.distance(high) * transform.scale[0]).max(0.5),
        )
    }

    /// Looks at the front of one instance.
    pub fn close_up(&self, place: usize) -> Camera {
        let ((middle, radius), forward) = (
            self.sphere(place),
            Quat::from_array(self.transform(place).rotation) * Vec3::Z,
        );
        Camera::orbit(middle, 3.3 * radius, forward.x.atan2(forward.z) + 0.6, 0.2)
    }

    pub fn first_camera(&self) -> Camera {
        let count = self.population.instances as f32;
        if self.population.instances == 1 && !self.is_town() {
            return self.close_up(0);
        }
        // The crowd and the battle are wedges that deepen with the root of their count.
        match &self.host {
            Host::Town(town) => {
                let target = Vec3::new(0.0, 0.0, 0.4 * town.radius());
                Camera::orbit(target, 8.0 + 0.8 * town.radius(), 0.0, 0.4)
            }
            Host::Crowd(_) => Camera::orbit(
                Vec3::new(0.0, 1.0, -9.0 - count.sqrt().min(13.0)),
                13.0,
                0.0,
                0.3,
            ),
            Host::Battle(_) => {
                let ahead = 95.0 + (4.0 * count.sqrt()).min(70.0);
                Camera::orbit(Vec3::new(0.0, 0.0, ahead), 50.0, std::f32::consts::PI, 0.62)
            }
        }
    }

    /// Newest first, each with its time.
    pub fn events(&self, place: usize) -> impl Iterator<Item = (f64, String)> {
        self.log
            .of(self.instance(place))
            .filter_map(move |(time, what)| match (what, &self.host) {
                (Happening::Cue(name), Host::Battle(battle)) => {
                    Some((time, battle.units().cue_name(name)?.into()))
                }
                (Happening::Event(event), _) => Some((
                    time,
                    log::describe(event, &self.kinds[self.kind(place)].definition)?,
                )),
                (Happening::Cue(_), _) => None,
            })
    }

    pub fn draw_effects(&self, props: &mut Vec<(Prop, Placed)>) {
        if let Host::Battle(battle) = &self.host {
            self.effects.draw(battle.units(), props);
        }
    }
}

fn member(town: &Town, place: usize) -> Member {
    town.member(place).expect("every place has a member")
}

/// A character's own transform, or for an item its carrier's times its attachment.
fn world_transform(town: &Town, place: usize) -> Transform {
    let member = member(town, place);
    let pose = town.stage().pose(member.instance).ok().flatten();
    let Some(attachment) = pose.and_then(|pose| pose.attachment()) else {
        return member.transform;
    };
    let (scale, rotation, translation) =
        affine(member.transform.to_matrix() * attachment).to_scale_rotation_translation();
    Transform::new(translation, rotation, scale)
}
