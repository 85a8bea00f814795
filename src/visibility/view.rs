//! Cameras.

use crate::bytes::fields;
use crate::error::{Result, require};
use glam::{DMat3, DMat4, DVec3, DVec4, Vec3, Vec4};

/// A camera that characters matter to. Positions are in the host's world space, with y up.
///
/// ```
/// # use animstage::View;
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// let (ahead, down, up) = ([0.0, 0.0, -1.0], [0.0, -1.0, 0.0], [0.0, 1.0, 0.0]);
/// let camera = View::perspective([0.0, 2.0, 8.0], ahead, up, 1.0, 16.0 / 9.0).far(200.0);
/// let sun = View::orthographic([0.0, 50.0, 0.0], down, ahead, 40.0, 1.0).shadow();
/// stage.set_views(&[camera, sun])?;
/// assert_eq!(stage.update(0.1)?.visible, 1);
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The left, right, bottom and top planes, with unit normals that point inward.
    pub(super) sides: [Vec4; 4],
    /// The plane that gives a point's depth in front of the camera, or zero if that is unknown.
    pub(super) depth: Vec4,
    pub(super) far: f32,
    pub(super) margin: f32,
    pub(super) eye: Option<Vec3>,
    /// The fraction of the screen's height that one unit takes. In perspective, this holds at
    /// distance 1.
    pub(super) zoom: f32,
    pub(super) perspective: bool,
    pub(super) weight: f32,
    ground: f32,
}

fields!(View {
    sides,
    depth,
    far,
    margin,
    eye,
    zoom,
    perspective,
    weight,
    ground
});

impl View {
    /// A perspective camera at `eye`. `fov_y` is in radians, and `aspect` is width over height.
    pub fn perspective(
        eye: impl Into<[f32; 3]>,
        forward: impl Into<[f32; 3]>,
        up: impl Into<[f32; 3]>,
        fov_y: f32,
        aspect: f32,
    ) -> Self {
        let in_range = fov_y > 0.0 && fov_y < std::f32::consts::PI;
        let half_height = if in_range {
            (fov_y / 2.0).tan()
        } else {
            f32::NAN
        };
        Self::looking(
            [eye.into(), forward.into(), up.into()],
            half_height,
            aspect,
            true,
        )
    }

    /// An orthographic camera at `eye` that sees `height` units from bottom to top.
    pub fn orthographic(
        eye: impl Into<[f32; 3]>,
        forward: impl Into<[f32; 3]>,
        up: impl Into<[f32; 3]>,
        height: f32,
        aspect: f32,
    ) -> Self {
        Self::looking(
            [eye.into(), forward.into(), up.into()],
            height / 2.0,
            aspect,
            false,
        )
    }

    fn looking(frame: [[f32; 3]; 3], half_height: f32, aspect: f32, perspective: bool) -> Self {
        let [eye, forward, up] = frame.map(|vector| Vec3::from(vector).as_dvec3());
        let forward = forward.normalize();
        let right =
            (forward.cross(up).try_normalize()).unwrap_or_else(|| forward.any_orthonormal_vector());
        let along = |axis: DVec3| axis.extend(-axis.dot(eye));
        let positive = |size: f32| {
            if size > 0.0 {
                f64::from(size)
            } else {
                f64::NAN
            }
        };
        let x = along(right) / (positive(half_height) * positive(aspect));
        let y = along(right.cross(forward)) / positive(half_height);
        let w = if perspective {
            along(forward)
        } else {
            DVec4::W
        };
        Self {
            depth: along(forward).as_vec4(),
            eye: Some(eye.as_vec3()),
            ..Self::from_rows(x, y, w)
        }
    }

    /// A camera from a column-major matrix that takes world space to clip space, perspective or
    /// orthographic. The matrix's depth range is not read, so any convention works; see
    /// [`Self::far`].
    pub fn from_matrix(view_projection: [f32; 16]) -> Self {
        let matrix = DMat4::from_cols_array(&view_projection.map(f64::from));
        Self::from_rows(matrix.row(0), matrix.row(1), matrix.row(3))
    }

    fn from_rows(x: DVec4, y: DVec4, w: DVec4) -> Self {
        let unit = |plane: DVec4| (plane / plane.truncate().length()).as_vec4();
        let axis = w.truncate().try_normalize();
        let rows = DMat3::from_cols(x.truncate(), y.truncate(), w.truncate()).transpose();
        let zoom = match axis {
            Some(axis) => {
                y.truncate().reject_from_normalized(axis).length() / w.truncate().length()
            }
            None => y.truncate().length() / w.w.abs(),
        };
        Self {
            sides: [w + x, w - x, w + y, w - y].map(unit),
            depth: axis.map_or(Vec4::ZERO, |_| unit(w)),
            far: f32::INFINITY,
            margin: 0.0,
            eye: axis.map(|_| (rows.inverse() * -DVec3::new(x.w, y.w, w.w)).as_vec3()),
            zoom: (zoom / 2.0) as f32,
            perspective: axis.is_some(),
            weight: 1.0,
            ground: 0.0,
        }
    }

    /// Sets the far distance, past which the view sees nothing. It has no effect on a view that was
    /// made from an orthographic matrix.
    pub fn far(mut self, distance: f32) -> Self {
        self.far = distance;
        self
    }

    /// Widens the view, so that anything within `margin` units of the frustum counts as in view.
    pub fn widen(mut self, margin: f32) -> Self {
        self.margin = margin;
        self
    }

    /// Multiplies the significance that this view gives, and divides its distances.
    pub fn weight(mut self, weight: f32) -> Self {
        self.weight = weight;
        self
    }

    /// Makes this a shadow view, with a weight of a quarter.
    pub fn shadow(self) -> Self {
        self.weight(0.25)
    }

    /// Sets the y of the ground, 0 by default, for tiers that go by the camera's height.
    pub fn ground(mut self, y: f32) -> Self {
        self.ground = y;
        self
    }

    /// The camera's height above the ground. A view with no position counts as on the ground.
    pub(crate) fn height(&self) -> f32 {
        self.eye.map_or(0.0, |eye| eye.y - self.ground)
    }

    /// Whether the view may see a box of these `half_extents` about `center`, grown by `radius`.
    /// The test errs towards yes by more than any rounding, since a box that it rules out is not
    /// tested again.
    #[inline]
    pub(super) fn may_see(&self, center: Vec3, half_extents: Vec3, radius: f32) -> bool {
        let rounding = 1e-5 * (center.abs().element_sum() + half_extents.element_sum() + radius);
        let reaches = |plane: Vec4| {
            let normal = plane.truncate();
            let height = normal.dot(center) + normal.abs().dot(half_extents) + plane.w;
            height + radius + self.margin + rounding + 1e-5 * (plane.w.abs() + self.margin) >= 0.0
        };
        self.sides.into_iter().all(reaches)
            && reaches(self.depth)
            && reaches(Vec4::W.with_w(self.far) - self.depth)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let planes_hold = self.sides.iter().all(|side| side.is_finite()) && self.depth.is_finite();
        let has_shape = planes_hold
            && self.zoom.is_normal()
            && self.height().is_finite()
            && self.eye.is_none_or(Vec3::is_finite);
        require(
            has_shape,
            "a view is not finite, or has no direction or extent",
        )?;
        require(self.far > 0.0, "a view's far distance is not positive")?;
        require(
            (0.0..f32::INFINITY).contains(&self.margin),
            "a view's margin is negative or not finite",
        )?;
        require(
            self.weight > 0.0 && self.weight.is_finite(),
            "a view's weight is not positive and finite",
        )
    }
}
