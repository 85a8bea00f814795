//! Which meshes show when, and how a unit dies.
//!
//! A *look* is a number below 32: a phase of construction, a stage of growth, or a stage of death.

use super::{DURATION, Reader, Sort, number};
use crate::error::Result;
use crate::import::definition::{Fields, Node};
use crate::names::{self, Table};
use crate::{Clip, EventName, Model};

/// The look of a finished building, and of a living unit that has no phases.
pub(crate) const ALIVE: u8 = 2;
pub(crate) const FIRST_DEATH_LOOK: u8 = 16;

/// When one mesh is visible.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Showing {
    /// A bit for each look.
    pub(crate) looks: u32,
    /// A bit for each module that has the mesh, if any does.
    pub(crate) modules: u32,
}

#[derive(Debug)]
pub(crate) struct DeathStage {
    /// Seconds after the death.
    pub(crate) at: f32,
    pub(crate) cue: Option<EventName>,
    /// The fraction of its height that the unit sinks to.
    pub(crate) height: f32,
    /// Whether the stage has meshes of its own.
    pub(crate) swaps: bool,
}

#[derive(Debug)]
pub(crate) struct Death {
    pub(crate) clips: Vec<Clip>,
    pub(crate) stages: Vec<DeathStage>,
    /// The radians by which the unit tips over.
    pub(crate) tip_angle: f32,
    pub(crate) tip_seconds: f32,
    /// The seconds from the death until the unit lies still.
    pub(crate) dying: f32,
    /// The shortest and the longest time for which the remains lie before they fade.
    pub(crate) remains: [f32; 2],
    pub(crate) fade: f32,
}

/// Calls `mark` for every mesh that has one of the names or numbers in `list`.
fn for_meshes(model: &Model, list: Node, mut mark: impl FnMut(usize)) -> Result<()> {
    let names = model.meshes().iter().map(|mesh| mesh.name.as_str());
    for item in list.items() {
        let is_named = |name: &str| item.is_text() && item.text() == Ok(name);
        let found: Vec<_> = names
            .clone()
            .enumerate()
            .filter(|(_, name)| is_named(name))
            .collect();
        found.iter().for_each(|(index, _)| mark(*index));
        if found.is_empty() {
            mark(item.index("mesh", names.clone())?);
        }
    }
    Ok(())
}

/// The looks of the meshes that phases of construction or stages of growth list.
pub(super) fn living(model: &Model, unit: &Fields, sort: &Sort) -> Result<Vec<Showing>> {
    let mut showings = vec![Showing::default(); model.meshes().len()];
    let mut lists = ["foundation", "scaffold", "finished"]
        .map(|key| unit.get(key))
        .to_vec();
    if let (Sort::Organic(plant), Some(stages)) = (sort, unit.get("stage_meshes")) {
        lists = stages.items().into_iter().map(Some).collect();
        if lists.len() != usize::from(plant.last_stage) + 1 {
            return Err(stages.error(format_args!(
                "{} stages need as many lists of meshes",
                plant.last_stage + 1
            )));
        }
    }
    for (look, list) in lists.into_iter().enumerate() {
        if let Some(list) = list {
            for_meshes(model, list, |mesh| showings[mesh].looks |= 1 << look)?;
        }
    }
    Ok(showings)
}

pub(super) fn modules(
    model: &Model,
    unit: &Fields,
    weapons: &[&str],
    showings: &mut [Showing],
) -> Result<Table<Vec<usize>>> {
    let mut modules = Table::default();
    for (index, node) in unit.entries("modules")?.into_iter().enumerate() {
        node.at(crate::limits::check("modules", index + 1, 32))?;
        let fields = node.fields(&["meshes", "weapons"])?;
        for list in fields.items("meshes") {
            for_meshes(model, list, |mesh| showings[mesh].modules |= 1 << index)?;
        }
        let weapon =
            |node: Node| node.named(|name| names::find("weapon", name, weapons.iter().copied()));
        let enabled = fields.read("weapons", |list| list.each(weapon))?;
        node.at(modules.insert("module", 0, node.key, enabled.unwrap_or_default()))?;
    }
    Ok(modules)
}

impl Reader {
    /// Reads the `death` table. Also gives the default looks to the meshes that no list names.
    pub(super) fn death(
        &mut self,
        unit: &Fields,
        sort: &Sort,
        showings: &mut [Showing],
    ) -> Result<Death> {
        let known = [
            "clip",
            "stages",
            "wreck",
            "tip_degrees",
            "tip_seconds",
            "remains",
            "fade",
        ];
        let fields = unit
            .read("death", |node| node.fields(&known))?
            .unwrap_or_else(|| unit.node.no_fields());
        let (usual_tip, usual_stages): (f32, &[_]) = match sort {
            Sort::Infantry(_) => (0.0, &[]),
            Sort::Vehicle | Sort::Aircraft { .. } => (20.0, &[(0.6, "explosion", 1.0)]),
            Sort::Building { .. } => (
                0.0,
                &[
                    (0.0, "collapse", 0.7),
                    (0.8, "collapse", 0.4),
                    (1.6, "debris", 0.15),
                ],
            ),
            Sort::Organic(_) => (85.0, &[]),
        };
        let (mut stages, mut meshes) = (Vec::<DeathStage>::new(), Vec::new());
        for node in fields.items("stages") {
            let stage = node.fields(&["at", "cue", "height", "meshes"])?;
            node.at(crate::limits::check(
                "stages of death",
                stages.len() + 1,
                15,
            ))?;
            stages.push(DeathStage {
                at: stage
                    .need("at")?
                    .within(stages.last().map_or(0.0, |last| last.at), DURATION[1])?,
                cue: stage.read("cue", Node::text)?.map(|name| self.cue(name)),
                height: number(&stage, "height", 1.0, [0.001, 1.0])?,
                swaps: false,
            });
            meshes.extend(stage.get("meshes").map(|list| (stages.len() - 1, list)));
        }
        if fields.get("stages").is_none() {
            stages.extend(usual_stages.iter().map(|&(at, cue, height)| DeathStage {
                at,
                cue: Some(self.cue(cue)),
                height,
                swaps: false,
            }));
        }
        let clips = fields
            .read("clip", |list| list.each(|clip| self.clip(clip)))?
            .unwrap_or_default();
        if clips.is_empty() && matches!(sort, Sort::Infantry(_)) {
            return Err(fields
                .node
                .error("infantry needs a death clip, as in `death.clip = \"death\"`"));
        }
        let tip = number(
            &fields,
            "tip_degrees",
            if clips.is_empty() { usual_tip } else { 0.0 },
            [0.0, 180.0],
        )?;
        let tip_angle = tip.to_radians();
        let tip_seconds = number(&fields, "tip_seconds", 0.6, DURATION)?;
        let ends = clips
            .iter()
            .map(|clip| clip.1)
            .chain(stages.iter().map(|stage| stage.at));
        let dying = ends.fold(if tip_angle > 0.0 { tip_seconds } else { 0.0 }, f32::max);
        if let Some(wreck) = fields.get("wreck") {
            if stages.is_empty() {
                stages.push(DeathStage {
                    at: dying,
                    cue: None,
                    height: 1.0,
                    swaps: true,
                });
            }
            let last = stages.len() - 1;
            stages[last].height = 1.0;
            meshes.push((last, wreck));
        }
        for (stage, list) in meshes {
            stages[stage].swaps = true;
            let look = usize::from(FIRST_DEATH_LOOK) + stage;
            for_meshes(self.builder.model(), list, |mesh| {
                showings[mesh].looks |= 1 << look
            })?;
        }
        let usual = if matches!(sort, Sort::Organic(_)) {
            (1 << FIRST_DEATH_LOOK) - 1
        } else {
            1 << ALIVE
        };
        showings
            .iter_mut()
            .filter(|showing| showing.looks == 0)
            .for_each(|showing| showing.looks = usual);
        let remains = fields.read("remains", |node| {
            match node.each(|time| time.within(0.0, DURATION[1]))?[..] {
                [time] => Ok([time; 2]),
                [low, high] if low <= high => Ok([low, high]),
                _ => {
                    Err(node.error("remains lie for one time, or between a shortest and a longest"))
                }
            }
        })?;
        Ok(Death {
            clips: clips.into_iter().map(|clip| clip.0).collect(),
            stages,
            tip_angle,
            tip_seconds,
            dying,
            remains: remains.unwrap_or([20.0, 30.0]),
            fade: number(&fields, "fade", 2.0, DURATION)?,
        })
    }
}
