//! Tier tables: how often, and in what detail, an instance is posed.

use crate::bytes::{fields, variants};
use crate::error::{Result, require};
use crate::graph::Detail;

/// The most rows in a table. The tier after the last row is for instances out of view.
pub(crate) const MOST_TIERS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rate {
    Every(u32),
    /// The rates at the previous row's camera height and at this row's camera height.
    Hertz(f32, f32),
    Held,
}

/// One row of a tier table: a rate and a level of detail, and the conditions under which they
/// apply.
///
/// A row fits an instance if any of its conditions holds. The last row takes all remaining
/// instances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tier {
    pub(crate) rate: Rate,
    pub(crate) interpolated: bool,
    pub(crate) detail: Detail,
    pub(crate) reduced_joints: bool,
    pub(crate) shared: bool,
    pub(crate) significance: f32,
    pub(crate) distance: f32,
    pub(crate) camera_height: f32,
    pub(crate) crowd: u32,
}

variants!(Rate { 0 => Every(frames), 1 => Hertz(low, high), 2 => Held });
fields!(Detail {
    layers,
    blends,
    ik,
    settled
});
fields!(Tier {
    rate,
    interpolated,
    detail,
    reduced_joints,
    shared,
    significance,
    distance,
    camera_height,
    crowd
});

impl Tier {
    fn new(rate: Rate) -> Self {
        Self {
            rate,
            interpolated: false,
            detail: Detail {
                settled: rate == Rate::Held,
                ..Detail::FULL
            },
            reduced_joints: false,
            shared: false,
            significance: f32::INFINITY,
            distance: f32::NEG_INFINITY,
            camera_height: f32::NEG_INFINITY,
            crowd: 0,
        }
    }

    /// Poses an instance on every `frames`-th frame, and holds the pose in between.
    pub fn every(frames: u32) -> Self {
        Self::new(Rate::Every(frames))
    }

    /// Poses an instance `rate` times a second, whatever the frame rate, and holds the pose in
    /// between.
    pub fn hertz(rate: f32) -> Self {
        Self::new(Rate::Hertz(rate, rate))
    }

    /// As [`Self::hertz`], at a rate that goes from `low_camera` to `high_camera` as the camera
    /// climbs from the previous row's [height](Self::camera_below) to this row's height.
    pub fn hertz_by_height(low_camera: f32, high_camera: f32) -> Self {
        Self::new(Rate::Hertz(low_camera, high_camera))
    }

    /// Holds one pose, which is replaced when the state changes. A one-shot shows its end.
    pub fn held() -> Self {
        Self::new(Rate::Held)
    }

    /// Interpolates between evaluations. A pose of one or two clips is evaluated instead, since
    /// that costs no more.
    pub fn interpolated(mut self) -> Self {
        self.interpolated = true;
        self
    }

    /// Leaves out IK and aiming.
    pub fn without_ik(mut self) -> Self {
        self.detail.ik = false;
        self
    }

    /// Leaves out the layers above the base.
    pub fn without_layers(mut self) -> Self {
        self.detail.layers = false;
        self
    }

    /// Draws only the heaviest clip of a blend space.
    pub fn without_blends(mut self) -> Self {
        self.detail.blends = false;
        self
    }

    /// Leaves the definition's [minor joints](crate::DefinitionBuilder::minor_joint) at rest.
    pub fn without_minor_joints(mut self) -> Self {
        self.reduced_joints = true;
        self
    }

    /// Uses [shared poses](crate::DefinitionBuilder::share_poses), if the definition has them.
    pub fn shared(mut self) -> Self {
        self.shared = true;
        self
    }

    /// Fits an instance of at least this significance, which is the fraction of the screen's height
    /// that the instance covers.
    pub fn from_significance(mut self, significance: f32) -> Self {
        self.significance = significance;
        self
    }

    /// Fits an instance within `distance` of a camera that sees it.
    pub fn within(mut self, distance: f32) -> Self {
        self.distance = distance;
        self
    }

    /// Fits all instances while the first view is less than `height` above the ground.
    pub fn camera_below(mut self, height: f32) -> Self {
        self.camera_height = height;
        self
    }

    /// Fits all instances while fewer than `instances` were in view on the previous frame.
    pub fn fewer_in_view_than(mut self, instances: u32) -> Self {
        self.crowd = instances;
        self
    }
}

/// A tier table. An instance in view gets the first row that fits. An instance out of view is
/// frozen, and its tier is the number of rows.
///
/// ```
/// # use animstage::{Tier, Tiers};
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// let tiers = Tiers::new([
///     Tier::every(1).within(10.0),
///     Tier::every(2).interpolated().without_ik().within(40.0),
///     Tier::hertz(10.0).without_layers(),
/// ])?;
/// stage.set_tiers(kind, &tiers)?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tiers {
    rows: Vec<Tier>,
}

impl Tiers {
    /// A table of one to seven rows, best first.
    pub fn new(rows: impl IntoIterator<Item = Tier>) -> Result<Self> {
        let rows: Vec<_> = rows.into_iter().collect();
        require(
            (1..=MOST_TIERS).contains(&rows.len()),
            "a tier table needs one to seven rows",
        )?;
        for row in &rows {
            let has_rate = match row.rate {
                Rate::Every(frames) => (1..=1024).contains(&frames),
                Rate::Hertz(low, high) => [low, high]
                    .iter()
                    .all(|rate| (0.01..=1000.0).contains(rate)),
                Rate::Held => true,
            };
            require(
                has_rate,
                "a tier's rate is not 1 to 1,024 frames, or 0.01 to 1,000 Hz",
            )?;
            let conditions = [row.significance, row.distance, row.camera_height];
            require(
                !conditions.iter().any(|x| x.is_nan()),
                "a tier's condition is not a number",
            )?;
        }
        Ok(Self { rows })
    }

    /// The default table, for a camera among the characters. An instance that covers a tenth of the
    /// screen's height, or is within 8 units, is posed on every frame. From a twenty-fifth of the
    /// screen it is posed on every 2nd frame and interpolated, and below that on every 4th.
    pub fn action() -> Self {
        let near = Tier::every(1).from_significance(0.1).within(8.0);
        let middle = Tier::every(2).interpolated().from_significance(0.04);
        Self {
            rows: vec![near, middle, Tier::every(4)],
        }
    }

    /// A table for a camera above a battle. Instances are posed on every frame while the camera is
    /// under 30 units, or fewer than 80 are in view. From there up to 60 units, the rate falls from
    /// 30 to 15 Hz, with no blends or IK. Above that, each instance holds one pose.
    pub fn rts() -> Self {
        let close = Tier::every(1).camera_below(30.0).fewer_in_view_than(80);
        let middle = Tier::hertz_by_height(30.0, 15.0)
            .without_blends()
            .without_ik()
            .camera_below(60.0);
        Self {
            rows: vec![close, middle, Tier::held().without_blends().without_ik()],
        }
    }

    /// Every instance in view asks for full quality, and only the budget demotes.
    pub fn off() -> Self {
        Self {
            rows: vec![Tier::every(1)],
        }
    }

    /// The rows, to build another table from.
    pub fn rows(&self) -> &[Tier] {
        &self.rows
    }
}

impl Default for Tiers {
    fn default() -> Self {
        Self::action()
    }
}
