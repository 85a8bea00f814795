//! What all units of one kind share, read from a definition file's `[unit]` table.

mod looks;
mod parts;
mod states;

pub(super) use looks::{ALIVE, Death, FIRST_DEATH_LOOK, Showing};
pub(super) use parts::{Chassis, Hinge, Parts, Pivot, Recoil, Weapon};
pub(super) use states::{Gait, Idle, Walker};

use crate::asset::Stored;
use crate::error::Result;
use crate::import::definition::{BAKED_NAME, Fields, Node, load, read, read_baked};
use crate::names::{self, Table};
use crate::{Definition, DefinitionBuilder, EventName, Layer, ModelBuilder, State, Tiers};
use glam::Vec3;
use std::path::Path;
use std::sync::Arc;

/// A [`Definition`] together with the settings that make it a unit. It holds no runtime state, and
/// clones share their data.
///
/// ```
/// let sentry = animstage::units::UnitDefinition::load("examples/sentry.toml")?;
/// let muzzle_flash = sentry.cue("muzzle")?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct UnitDefinition(pub(super) Arc<UnitData>);

#[derive(Debug)]
pub(super) enum Sort {
    Infantry(Walker),
    Vehicle,
    Building {
        scaffold_at: f32,
    },
    Aircraft {
        most_bank: f32,
        most_pitch: f32,
        wobble: f32,
    },
    Organic(Plant),
}

#[derive(Debug)]
pub(super) struct Plant {
    pub(super) last_stage: u8,
    pub(super) grow_seconds: f32,
    pub(super) seed_scale: f32,
    pub(super) pulse: f32,
}

#[derive(Debug)]
pub(super) struct UnitData {
    pub(super) definition: Definition,
    pub(super) sort: Sort,
    /// The heading of the model as it was authored.
    pub(super) facing: f32,
    /// Seconds of a fade between states.
    pub(super) fade: f32,
    /// The state that a unit returns to when it stops working. Infantry does not use it.
    pub(super) rest: Option<State>,
    pub(super) attack_layer: Option<Layer>,
    pub(super) parts: Parts,
    /// The modules, each with the numbers of its weapons.
    pub(super) modules: Table<Vec<usize>>,
    /// When each mesh is visible.
    pub(super) showings: Vec<Showing>,
    pub(super) death: Death,
    pub(super) cues: Table<()>,
    warnings: Vec<String>,
}

/// The cues that every unit has, at the start of its table of names.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stock {
    Damaged,
    Started,
    Stopped,
    Died,
    Done,
    Built,
    Planted,
    Mature,
}

const STOCK_NAMES: [&str; 8] = [
    "damaged", "started", "stopped", "died", "done", "built", "planted", "mature",
];

impl UnitDefinition {
    /// Reads a definition file that has a `[unit]` table, and the model files that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), Self::finish)
    }

    /// As [`Self::load`], for tools: a definition file with no `[unit]` table gives `None`.
    pub fn load_if_unit(path: impl AsRef<Path>) -> Result<Option<Self>> {
        load(path.as_ref(), |top, builder| {
            top.read("unit", |_| Self::finish(top, builder))
        })
    }

    /// As [`Self::load`], from bytes; see [`DefinitionBuilder::from_toml`].
    pub fn from_toml(
        name: &str,
        bytes: &[u8],
        models: impl FnMut(&str) -> Result<ModelBuilder, Box<dyn std::error::Error>>,
    ) -> Result<Self> {
        read(name, bytes, models, Self::finish)
    }

    /// As [`Self::load`], from the bytes of a baked file.
    pub fn from_baked(bytes: &[u8]) -> Result<Self> {
        read_baked(BAKED_NAME, Stored::read(bytes)?, Self::finish)
    }

    /// The definition that the stage plays, with its model, states and sockets.
    pub fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// The handle that cues called `name` carry. Equal names give equal handles everywhere.
    pub fn cue(&self, name: &str) -> Result<EventName> {
        self.0.cues.find("cue", name).map(EventName)
    }

    /// The number of the module called `name`. Modules count from 0 in the file's order.
    pub fn module(&self, name: &str) -> Result<usize> {
        names::find("module", name, self.0.modules.names())
    }

    /// Warnings about things that loaded but may look wrong, each with its file and line.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    pub(crate) fn finish(top: &Fields, mut builder: DefinitionBuilder) -> Result<Self> {
        let node = top.need("unit")?;
        let kind = node
            .peek("kind")?
            .keyword(&["infantry", "vehicle", "building", "aircraft", "organic"])?;
        let own: &[&str] = match kind {
            "infantry" => &["idle", "move", "full_turn_degrees"],
            "vehicle" => &["wheels", "tracks", "chassis"],
            "building" => &["foundation", "scaffold", "finished", "scaffold_at"],
            "aircraft" => &["bank_degrees", "pitch_degrees", "wobble_degrees"],
            _ => &[
                "stages",
                "stage_meshes",
                "grow_seconds",
                "seed_scale",
                "pulse",
            ],
        };
        let common = [
            "kind",
            "forward",
            "fade",
            "tick_rate",
            "attack_mask",
            "weapons",
            "turrets",
            "modules",
            "death",
        ];
        let unit = node.fields(&[&common, own].concat())?;
        if top.get("lod").is_none_or(|lod| lod.peek("tiers").is_err()) {
            builder.tiers(Tiers::rts());
        }
        let forward = unit.read("forward", |node| {
            let level = Vec3::from(node.direction()?).with_y(0.0).try_normalize();
            level.ok_or_else(|| node.error("a unit's forward axis must lie along the ground"))
        })?;
        let states = &builder.graph.states;
        let rest = states
            .items
            .iter()
            .position(|state| state.layer == 0)
            .map(|index| State(states.key(index)));
        let mut reader = Reader {
            builder,
            forward: forward.unwrap_or(Vec3::Z),
            tick_seconds: 1.0 / number(&unit, "tick_rate", 10.0, [0.1, 1000.0])?,
            cues: Table::default(),
            attack_layer: None,
            warnings: Vec::new(),
        };
        let model = reader.builder.model().clone();
        for name in STOCK_NAMES.into_iter().chain(model.0.event_names.names()) {
            reader.cue(name);
        }
        let angle = |key, default| number(&unit, key, default, [0.0, 90.0]).map(f32::to_radians);
        let sort = match kind {
            "infantry" => Sort::Infantry(reader.walker(&unit)?),
            "vehicle" => Sort::Vehicle,
            "building" => Sort::Building {
                scaffold_at: number(&unit, "scaffold_at", 0.2, [0.01, 0.99])?,
            },
            "aircraft" => Sort::Aircraft {
                most_bank: angle("bank_degrees", 45.0)?,
                most_pitch: angle("pitch_degrees", 25.0)?,
                wobble: angle("wobble_degrees", 2.0)?,
            },
            _ => Sort::Organic(Plant {
                last_stage: number(&unit, "stages", 4.0, [2.0, 16.0])? as u8 - 1,
                grow_seconds: number(&unit, "grow_seconds", 1.0, DURATION)?,
                seed_scale: number(&unit, "seed_scale", 0.2, [0.001, 1.0])?,
                pulse: number(&unit, "pulse", 0.04, [0.0, 0.5])?,
            }),
        };
        let (parts, weapon_names) = reader.parts(&unit)?;
        let mut showings = looks::living(&model, &unit, &sort)?;
        let modules = looks::modules(&model, &unit, &weapon_names, &mut showings)?;
        let death = reader.death(&unit, &sort, &mut showings)?;
        Ok(Self(Arc::new(UnitData {
            definition: node.at(reader.builder.build())?,
            sort,
            facing: libm::atan2f(reader.forward.x, reader.forward.z),
            fade: number(&unit, "fade", 0.15, [0.0, 10.0])?,
            rest,
            attack_layer: reader.attack_layer,
            parts,
            modules,
            showings,
            death,
            cues: reader.cues,
            warnings: reader.warnings,
        })))
    }
}

/// The allowed ranges of a duration in seconds and of a length. Both are divided by, so neither may
/// be zero.
const DURATION: [f32; 2] = [0.001, 86_400.0];
const LENGTH: [f32; 2] = [1e-4, 1e6];

fn number(fields: &Fields, key: &str, default: f32, [low, high]: [f32; 2]) -> Result<f32> {
    fields
        .get(key)
        .map_or(Ok(default), |node| node.within(low, high))
}

fn needed(fields: &Fields, key: &str, [low, high]: [f32; 2]) -> Result<f32> {
    fields.need(key)?.within(low, high)
}

/// A definition that the `[unit]` table is being added to.
struct Reader {
    builder: DefinitionBuilder,
    forward: Vec3,
    tick_seconds: f32,
    cues: Table<()>,
    attack_layer: Option<Layer>,
    warnings: Vec<String>,
}

impl Reader {
    fn cue(&mut self, name: &str) -> EventName {
        EventName(self.cues.key_or_insert(name))
    }

    fn named_cue(&mut self, node: Option<Node>, default: &str) -> Result<EventName> {
        Ok(self.cue(node.map_or(Ok(default), Node::text)?))
    }
}
