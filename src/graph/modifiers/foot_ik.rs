//! Foot IK as a host describes it.

use super::require_sizes;
use crate::asset::CurveName;
use crate::error::{Result, require};
use crate::graph::bound_constraint::{Bound, FootInputs};
use crate::graph::controls::{Controls, controls};
use crate::graph::{Graph, Parameter};
use crate::limits;
use crate::pose::{Feet, Leg, Modifier};
use glam::Vec3;

/// One leg of a [`FootIk`], and the ground under it.
#[derive(Clone, Copy, Debug)]
pub struct Foot {
    joints: [usize; 3],
    point: Parameter<[f32; 3]>,
    normal: Parameter<[f32; 3]>,
    toe: Option<usize>,
    planted: Option<CurveName>,
}

impl Foot {
    /// Takes a hip, a knee and an ankle, and the `point` and `normal` of the ground under them, as
    /// a ray cast gives them. A zero normal means that there is no ground, and leaves the foot as
    /// animated.
    pub fn new(
        joints: [usize; 3],
        point: Parameter<[f32; 3]>,
        normal: Parameter<[f32; 3]>,
    ) -> Self {
        Self {
            joints,
            point,
            normal,
            toe: None,
            planted: None,
        }
    }

    /// Holds this joint on the ground instead of the ankle, so that the heel can lift while the
    /// foot is locked.
    pub fn toe(mut self, joint: usize) -> Self {
        self.toe = Some(joint);
        self
    }

    /// Locks the foot while `curve` is above 0.5. By default the foot locks while it is low and
    /// nearly still.
    pub fn planted(mut self, curve: CurveName) -> Self {
        self.planted = Some(curve);
        self
    }
}

/// A constraint that puts feet on uneven ground, lowers the pelvis until they reach it, and holds a
/// planted foot where it is in the world.
///
/// Clips are taken to stand on the level plane through the model's origin, as the rest pose does.
/// Lengths are in model units, and their defaults are fractions of the first leg's length.
///
/// ```
/// # use animstage::{Foot, FootIk};
/// # let model = animstage::Model::load("examples/hero.glb")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let point = builder.add_parameter("ground", [0.0; 3])?;
/// let normal = builder.add_parameter("slope", [0.0; 3])?;
/// let leg = [model.joint("thigh.L")?, model.joint("shin.L")?, model.joint("foot.L")?];
/// builder.add_foot_ik(FootIk::new(model.joint("hips")?, [Foot::new(leg, point, normal)]).in_world())?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FootIk {
    pelvis: usize,
    feet: Vec<Foot>,
    highest_step: Option<f32>,
    lock_height: Option<f32>,
    longest_drift: Option<f32>,
    steepest_tilt: f32,
    controls: Controls,
}

impl FootIk {
    /// Up to eight `feet`, whose legs lie below `pelvis`.
    pub fn new(pelvis: usize, feet: impl IntoIterator<Item = Foot>) -> Self {
        Self {
            pelvis,
            feet: feet.into_iter().collect(),
            highest_step: None,
            lock_height: None,
            longest_drift: None,
            steepest_tilt: std::f32::consts::FRAC_PI_4,
            controls: Controls::default(),
        }
    }

    /// The most that a foot is raised or lowered, or the pelvis lowered; 0.6 of a leg by default.
    pub fn highest_step(mut self, length: f32) -> Self {
        self.highest_step = Some(length);
        self
    }

    /// A foot can lock while its clip lifts it less than this; 0.03 of a leg by default.
    pub fn lock_height(mut self, length: f32) -> Self {
        self.lock_height = Some(length);
        self
    }

    /// A locked foot is dragged along once it is this far from where its clip has it; 0.25 of a leg
    /// by default. At 0, feet do not lock.
    pub fn longest_drift(mut self, length: f32) -> Self {
        self.longest_drift = Some(length);
        self
    }

    /// The most that a foot tilts with the ground; 45° by default.
    pub fn steepest_tilt(mut self, radians: f32) -> Self {
        self.steepest_tilt = radians;
        self
    }

    controls!(weights);
    controls!(space);
}

impl Graph {
    pub(crate) fn add_foot_ik(&mut self, ik: &FootIk) -> Result<()> {
        require(!ik.feet.is_empty(), "foot IK needs at least one foot")?;
        limits::check("feet", ik.feet.len(), limits::FEET)?;
        let sizes = [
            ik.highest_step,
            ik.lock_height,
            ik.longest_drift,
            Some(ik.steepest_tilt),
        ];
        require_sizes(
            sizes.into_iter().flatten(),
            "a length or an angle of foot IK is negative or not finite",
        )?;
        let model = &self.model.0;
        let at_rest = |joint: usize| Vec3::from(model.rest_matrix(Some(joint)).translation);
        let (mut legs, mut inputs) = (Vec::new(), Vec::new());
        for foot in &ik.feet {
            let [hip, _, ankle] = foot.joints;
            self.check_limb(foot.joints)?;
            require(
                self.is_below(hip, ik.pelvis)?,
                "a leg must lie below the pelvis",
            )?;
            let contact = foot.toe.unwrap_or(ankle);
            require(
                foot.toe.is_none() || self.is_below(contact, ankle)?,
                "a toe must lie below its ankle",
            )?;
            legs.push(Leg {
                limb: self.limbs.len() + legs.len(),
                contact,
                contact_height: at_rest(contact).dot(model.up()),
            });
            inputs.push(FootInputs {
                point: self.word(foot.point)?,
                normal: self.word(foot.normal)?,
                planted: foot
                    .planted
                    .map(|curve| model.curve_index(curve))
                    .transpose()?,
            });
        }
        let [hip, knee, ankle] = ik.feet[0].joints.map(at_rest);
        let length = hip.distance(knee) + knee.distance(ankle);
        let feet = Feet {
            pelvis: ik.pelvis,
            feet: legs,
            up: model.up(),
            highest_step: ik.highest_step.unwrap_or(0.6 * length),
            lock_height: ik.lock_height.unwrap_or(0.03 * length),
            longest_drift: ik.longest_drift.unwrap_or(0.25 * length),
            steepest_tilt: ik.steepest_tilt,
        };
        self.push_modifier(Modifier::Feet(feet), ik.controls, |modifier| Bound::Feet {
            modifier,
            feet: inputs.into(),
        })?;
        self.limbs.extend(ik.feet.iter().map(|foot| foot.joints));
        Ok(())
    }
}
