//! Children placed on a line or a plane, and their weights at a point.

use super::inputs::{Axis, Inputs};
use super::mix::Mix;
use glam::DVec2;

#[derive(Clone, Debug)]
pub(super) enum Space {
    Point,
    Line { axis: Axis, stops: Vec<f32> },
    Plane(Box<Plane>),
}

#[derive(Clone, Debug)]
pub(super) struct Plane {
    axes: [Axis; 2],
    pub(super) points: Vec<DVec2>,
    triangles: Vec<[usize; 3]>,
    outline: Vec<[usize; 2]>,
}

impl Space {
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if let Self::Line { stops, .. } = self {
            crate::math::prefetch(stops.as_ptr());
        }
    }

    #[inline(always)]
    pub(super) fn mix(&self, inputs: Inputs) -> Mix {
        match self {
            Self::Point => Mix::only(0),
            Self::Line { axis, stops } => {
                let x = axis.read(inputs);
                let next = stops[1..stops.len() - 1]
                    .iter()
                    .filter(|stop| **stop <= x)
                    .count()
                    + 1;
                let t = ((x - stops[next - 1]) / (stops[next] - stops[next - 1])).clamp(0.0, 1.0);
                Mix::of([(next as u16 - 1, 1.0 - t), (next as u16, t)])
            }
            Self::Plane(plane) => plane.mix(inputs),
        }
    }
}

impl Plane {
    pub(super) fn new(axes: [Axis; 2], points: Vec<DVec2>) -> Self {
        let corners: Vec<_> = points
            .iter()
            .map(|p| delaunator::Point { x: p.x, y: p.y })
            .collect();
        let mesh = delaunator::triangulate(&corners);
        // Points on one line have no triangles, and their hull lists them in order along it.
        let edges = mesh
            .hull
            .len()
            .saturating_sub(usize::from(mesh.triangles.is_empty()));
        let outline = (0..edges).map(|at| [mesh.hull[at], mesh.hull[(at + 1) % mesh.hull.len()]]);
        Self {
            axes,
            points,
            triangles: mesh.triangles.as_chunks().0.to_vec(),
            outline: outline.collect(),
        }
    }

    fn mix(&self, inputs: Inputs) -> Mix {
        let point = DVec2::from(self.axes.map(|axis| f64::from(axis.read(inputs))));
        for corners in &self.triangles {
            let [a, b, c] = corners.map(|corner| self.points[corner] - point);
            let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
            let weights = areas.map(|area| area / areas.iter().sum::<f64>());
            if weights.iter().all(|weight| (-1e-9..=1.1).contains(weight)) {
                return Mix::of([0, 1, 2].map(|at| (corners[at] as u16, weights[at] as f32)));
            }
        }
        let mut nearest = (f64::INFINITY, Mix::only(0));
        for &[from, to] in &self.outline {
            let (start, along) = (self.points[from], self.points[to] - self.points[from]);
            let t = ((point - start).dot(along) / along.length_squared()).clamp(0.0, 1.0);
            let distance = point.distance_squared(start + along * t);
            if distance < nearest.0 {
                nearest = (
                    distance,
                    Mix::of([(from as u16, 1.0 - t as f32), (to as u16, t as f32)]),
                );
            }
        }
        nearest.1
    }
}
