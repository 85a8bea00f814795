//! Clips placed on a line or a plane, and their weights at a point.

use super::Graph;
use super::motion::{Member, Mix, Playable};
use super::parameter::{Parameter, Word};
use crate::asset::{Clip, EventName};
use crate::error::{Error, Result, require};
use crate::names::handle;
use crate::time::Ticks;
use glam::DVec2;

handle! {
    /// A blend space of a definition.
    Blend
}

/// Clips placed along one or two float parameters.
///
/// The clips are synced: they share one phase, and a cycle takes the weighted mean of their
/// lengths. Events come from the heaviest clip alone, so a footstep fires once.
///
/// ```
/// # use animstage::{BlendSpace, StateSettings};
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let speed = builder.add_parameter("speed", 1.3)?;
/// let gaits = [(1.3, model.clip("walk")?), (4.0, model.clip("run")?)];
/// let gait = builder.add_blend("gait", BlendSpace::line(speed, gaits))?;
/// builder.add_state("move", StateSettings::looping(gait))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlendSpace {
    axes: (Parameter<f32>, Option<Parameter<f32>>),
    clips: Vec<([f32; 2], Clip)>,
    unsynced: Vec<Clip>,
    markers: Vec<EventName>,
}

impl BlendSpace {
    /// Clips at values of `parameter`. The two around its value blend; past an end, that clip plays.
    pub fn line(parameter: Parameter<f32>, clips: impl IntoIterator<Item = (f32, Clip)>) -> Self {
        let mut clips: Vec<_> = clips
            .into_iter()
            .map(|(x, clip)| ([x, 0.0], clip))
            .collect();
        clips.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        Self {
            axes: (parameter, None),
            ..Self::plane(parameter, parameter, clips)
        }
    }

    /// Clips at points of a plane. The three of the Delaunay triangle around (`x`, `y`) blend; a
    /// point outside them all takes the nearest point on their outline.
    pub fn plane(
        x: Parameter<f32>,
        y: Parameter<f32>,
        clips: impl IntoIterator<Item = ([f32; 2], Clip)>,
    ) -> Self {
        Self {
            axes: (x, Some(y)),
            clips: clips.into_iter().collect(),
            unsynced: Vec::new(),
            markers: Vec::new(),
        }
    }

    /// Lets `clip` loop at its own pace, as an idle beside a walk should.
    pub fn unsynced(mut self, clip: Clip) -> Self {
        self.unsynced.push(clip);
        self
    }

    /// Syncs by these events, such as footsteps, in place of phase. Every synced clip must have
    /// them in the same cyclic order.
    pub fn markers(mut self, names: impl IntoIterator<Item = EventName>) -> Self {
        self.markers.extend(names);
        self
    }
}

#[derive(Clone, Debug)]
pub(super) enum Space {
    Point,
    Line { axis: Word<f32>, stops: Vec<f32> },
    Plane(Box<Plane>),
}

#[derive(Clone, Debug)]
pub(super) struct Plane {
    axes: [Word<f32>; 2],
    points: Vec<DVec2>,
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
    pub(super) fn mix(&self, words: &[u32]) -> Mix {
        match self {
            Self::Point => Mix::only(0),
            Self::Line { axis, stops } => {
                let x = axis.read(words);
                let next = stops[1..stops.len() - 1]
                    .iter()
                    .filter(|stop| **stop <= x)
                    .count()
                    + 1;
                let t = ((x - stops[next - 1]) / (stops[next] - stops[next - 1])).clamp(0.0, 1.0);
                Mix::of([(next as u16 - 1, 1.0 - t), (next as u16, t)])
            }
            Self::Plane(plane) => plane.mix(words),
        }
    }
}

impl Plane {
    fn new(axes: [Word<f32>; 2], points: Vec<DVec2>) -> Self {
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

    fn mix(&self, words: &[u32]) -> Mix {
        let point = DVec2::from(self.axes.map(|axis| f64::from(axis.read(words))));
        for corners in &self.triangles {
            let [a, b, c] = corners.map(|corner| self.points[corner] - point);
            let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
            let shares = areas.map(|area| area / areas.iter().sum::<f64>());
            if shares.iter().all(|share| (-1e-9..=1.1).contains(share)) {
                return Mix::of([0, 1, 2].map(|at| (corners[at] as u16, shares[at] as f32)));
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

impl Graph {
    pub(crate) fn add_blend(&mut self, name: &str, blend: &BlendSpace) -> Result<Blend> {
        require(!blend.clips.is_empty(), "a blend needs at least one clip")?;
        crate::limits::check("clips in a blend", blend.clips.len(), 256)?;
        let model = self.model.clone();
        let mut members = Vec::new();
        for (index, (point, clip)) in blend.clips.iter().enumerate() {
            require(
                point.iter().all(|x| x.abs() <= 1e12),
                "a clip's place in a blend is not finite or is past 1e12",
            )?;
            require(
                blend.clips[..index].iter().all(|(other, _)| other != point),
                "two clips of a blend are at the same place",
            )?;
            let mut member = Member::new(&model.0, model.0.clip_index(*clip)?, true);
            member.synced = member.duration > 0 && !blend.unsynced.contains(clip);
            members.push(member);
        }
        let cycle = members
            .iter()
            .filter(|m| m.synced)
            .map(|m| m.duration)
            .max()
            .unwrap_or(0);
        if !blend.markers.is_empty() {
            self.warp_to_markers(&mut members, cycle, &blend.markers)?;
        }
        members
            .iter_mut()
            .filter(|m| m.synced)
            .for_each(|m| m.place_events(cycle));
        let points = blend.clips.iter().map(|(point, _)| *point);
        let axis = self.steering_word(blend.axes.0)?;
        let space = match blend.axes.1 {
            _ if members.len() == 1 => Space::Point,
            None => Space::Line {
                axis,
                stops: points.map(|point| point[0]).collect(),
            },
            Some(y) => {
                let points = points.map(|point| point.map(f64::from).into()).collect();
                Space::Plane(Box::new(Plane::new([axis, self.steering_word(y)?], points)))
            }
        };
        let key = self
            .blends
            .insert("blend", 0, name, self.playables.len() as u16)?;
        self.playables.push(Playable {
            cycle,
            members,
            space,
        });
        Ok(Blend(key))
    }

    /// Lines every synced member's markers up with those of the first.
    fn warp_to_markers(
        &self,
        members: &mut [Member],
        cycle: Ticks,
        markers: &[EventName],
    ) -> Result<()> {
        let model = &self.model.0;
        let is_marker =
            |name: u16| markers.contains(&EventName(model.event_names.key(name.into())));
        let mut pattern: Vec<(u16, Ticks)> = Vec::new();
        for member in members.iter_mut().filter(|member| member.synced) {
            let own: Vec<_> = member
                .events
                .iter()
                .filter(|event| is_marker(event.name))
                .collect();
            if pattern.is_empty() {
                let scale = cycle as f64 / member.duration as f64;
                pattern.extend(
                    own.iter()
                        .map(|event| (event.name, (event.time as f64 * scale) as Ticks)),
                );
            }
            let count = pattern.len();
            let agrees = |shift: &usize| {
                own.len() == count
                    && (0..count).all(|at| own[(at + shift) % count].name == pattern[at].0)
            };
            let lap = |index: usize| (index / count) as Ticks;
            let warp = (0..count).find(agrees).map(|shift| {
                let point = |at: usize| {
                    [
                        pattern[at % count].1 + lap(at) * cycle,
                        own[(at + shift) % count].time + lap(at + shift) * member.duration,
                    ]
                };
                (0..=count).map(point).collect::<Vec<_>>()
            });
            let apart = |warp: &Vec<[Ticks; 2]>| {
                warp.windows(2)
                    .all(|w| w[0][0] < w[1][0] && w[0][1] < w[1][1])
            };
            member.warp = warp.filter(apart).ok_or_else(|| {
                let name = model.clips.name(model.clips.key(member.clip.into())).unwrap_or_default();
                Error::invalid(format!("clip {name:?} does not have the blend's markers, at distinct times and in the order of the other clips"))
            })?;
        }
        Ok(())
    }
}
