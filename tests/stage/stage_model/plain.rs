//! A stage written as plainly as possible: it keeps lists, and works everything out on every frame.

use crate::support::FRAME;
use animstage::{ErrorKind, Instance, Kind};
use glam::DVec3;
use std::collections::{BTreeMap, BTreeSet};

/// A clip that moves joint 0 along x. Its times are in frames.
pub struct Script {
    pub name: &'static str,
    pub frames: u32,
    pub loops: bool,
    pub events: &'static [(&'static str, u32)],
}

/// The last clip is long enough for an instance to fall asleep before its event.
pub static SCRIPTS: [Script; 4] = [
    Script {
        name: "idle",
        frames: 45,
        loops: true,
        events: &[],
    },
    Script {
        name: "walk",
        frames: 30,
        loops: true,
        events: &[("left", 0), ("right", 12)],
    },
    Script {
        name: "wave",
        frames: 20,
        loops: false,
        events: &[("hello", 10)],
    },
    Script {
        name: "doze",
        frames: 200,
        loops: true,
        events: &[("snore", 150)],
    },
];

/// The height of each socket over joint 0.
pub const SOCKETS: [(&str, f32); 2] = [("hand", 1.0), ("head", 2.0)];

pub struct PlainKind {
    pub handle: Kind,
    /// The index of the kind's definition among the test's definitions.
    pub definition: usize,
    /// The factor on how far the clips move joint 0.
    pub reach: f32,
    pub radius: f32,
}

pub struct PlainInstance {
    pub kind: Kind,
    pub position: [f32; 3],
    pub hidden: bool,
    pub exempt: bool,
    pub parent: Option<Instance>,
    /// The socket of its parent that it rides on, in [`SOCKETS`].
    pub socket: Option<usize>,
    pub script: Option<&'static Script>,
    pub frames_played: u32,
}

impl PlainInstance {
    pub fn new(kind: Kind, position: [f32; 3]) -> Self {
        Self {
            kind,
            position,
            hidden: false,
            exempt: false,
            parent: None,
            socket: None,
            script: None,
            frames_played: 0,
        }
    }
}

/// A level camera with 90° between opposite sides.
#[derive(Clone, Copy)]
pub struct Camera {
    pub eye: DVec3,
    pub yaw: f64,
    pub far: f64,
}

impl Camera {
    pub fn forward(&self) -> DVec3 {
        DVec3::new(self.yaw.sin(), 0.0, -self.yaw.cos())
    }

    /// How far `point` is inside the nearest plane of the frustum. It is negative outside.
    fn depth_inside(&self, point: DVec3) -> f64 {
        let offset = point - self.eye;
        let ahead = offset.dot(self.forward());
        let aside = offset
            .dot(self.forward().cross(DVec3::Y))
            .abs()
            .max(offset.y.abs());
        ahead
            .min(self.far - ahead)
            .min((ahead - aside) / 2.0_f64.sqrt())
    }
}

/// What is drawn for an instance. Its matrices only translate.
#[derive(Clone, Copy, Debug)]
pub struct PlainPose {
    pub x: f32,
    pub attachment: Option<[f32; 3]>,
}

#[derive(Default)]
pub struct PlainStage {
    pub kinds: Vec<PlainKind>,
    pub instances: BTreeMap<Instance, PlainInstance>,
    pub cameras: Vec<Camera>,
}

impl PlainStage {
    pub fn kind(&self, handle: Kind) -> Result<usize, ErrorKind> {
        let place = self.kinds.iter().position(|kind| kind.handle == handle);
        place.ok_or(ErrorKind::BadHandle)
    }

    pub fn instance(&mut self, handle: Instance) -> Result<&mut PlainInstance, ErrorKind> {
        self.instances.get_mut(&handle).ok_or(ErrorKind::BadHandle)
    }

    pub fn remove_kind(&mut self, handle: Kind) -> Result<(), ErrorKind> {
        let place = self.kind(handle)?;
        if self.instances.values().any(|it| it.kind == handle) {
            return Err(ErrorKind::Invalid);
        }
        self.kinds.remove(place);
        Ok(())
    }

    pub fn despawn(&mut self, handle: Instance) -> Result<(), ErrorKind> {
        self.instance(handle)?;
        let children = self
            .instances
            .iter()
            .filter(|(_, it)| it.parent == Some(handle));
        for child in children.map(|(child, _)| *child).collect::<Vec<_>>() {
            self.attach(child, None, None)?;
        }
        self.instances.remove(&handle);
        Ok(())
    }

    pub fn attach(
        &mut self,
        child: Instance,
        parent: Option<Instance>,
        socket: Option<usize>,
    ) -> Result<(), ErrorKind> {
        self.instance(child)?;
        let mut above = parent;
        while let Some(ancestor) = above {
            if ancestor == child {
                return Err(ErrorKind::Invalid);
            }
            above = self.instance(ancestor)?.parent;
        }
        // A detached rider takes the position of the instance at the root of its chain of sockets.
        let mut placed = &self.instances[&child];
        let is_change = (placed.parent, placed.socket) != (parent, socket);
        while let Some(carrier) = placed.socket.and(placed.parent).filter(|_| is_change) {
            placed = &self.instances[&carrier];
        }
        let position = placed.position;
        let child = self.instance(child)?;
        child.position = position;
        child.parent = parent;
        child.socket = socket;
        Ok(())
    }

    /// Moves every instance on by a frame, and returns the events in their documented order.
    pub fn step(&mut self) -> Vec<(Instance, &'static str)> {
        let mut events = Vec::new();
        for (handle, instance) in &mut self.instances {
            let Some(script) = instance.script else {
                continue;
            };
            instance.frames_played += 1;
            let played = instance.frames_played;
            let now = if script.loops {
                played % script.frames
            } else {
                played
            };
            for (name, frame) in script.events {
                if *frame == now || *frame == 0 && played == 1 {
                    events.push((*handle, *name));
                }
            }
            if !script.loops && played == script.frames {
                events.push((*handle, "finished"));
            }
        }
        events.sort_by_key(|(instance, _)| instance.index());
        events
    }

    /// The pose of every instance that is seen. Rounding decides for an instance that just touches
    /// a frustum, so `decide` is asked about those.
    pub fn poses(&self, decide: impl Fn(Instance) -> bool) -> BTreeMap<Instance, PlainPose> {
        let mut exempt = BTreeSet::new();
        for (handle, _) in self.instances.iter().filter(|(_, it)| it.exempt) {
            let carrier = |rider: &Instance| {
                self.instances[rider]
                    .socket
                    .and(self.instances[rider].parent)
            };
            exempt.extend(std::iter::successors(Some(*handle), carrier));
        }
        let is_seen = |mut handle: Instance| loop {
            let instance = &self.instances[&handle];
            match instance.parent {
                _ if exempt.contains(&handle) => return true,
                _ if instance.hidden => return false,
                Some(parent) => handle = parent,
                None => return self.is_in_view(instance).unwrap_or_else(|| decide(handle)),
            }
        };
        let pose = |handle| PlainPose {
            x: self.x(handle),
            attachment: self.attachment(handle),
        };
        let seen = self
            .instances
            .keys()
            .copied()
            .filter(|handle| is_seen(*handle));
        seen.map(|handle| (handle, pose(handle))).collect()
    }

    fn kind_of(&self, instance: &PlainInstance) -> &PlainKind {
        &self.kinds[self.kind(instance.kind).unwrap()]
    }

    fn is_in_view(&self, instance: &PlainInstance) -> Option<bool> {
        let point = DVec3::from(instance.position.map(f64::from));
        let depths = self.cameras.iter().map(|camera| camera.depth_inside(point));
        let overlap =
            depths.reduce(f64::max).unwrap_or(f64::MAX) + f64::from(self.kind_of(instance).radius);
        (overlap.abs() > 0.01).then_some(overlap > 0.0)
    }

    fn x(&self, handle: Instance) -> f32 {
        let instance = &self.instances[&handle];
        let Some(script) = instance.script else {
            return 0.0;
        };
        let played = instance.frames_played;
        let frame = if script.loops {
            played % script.frames
        } else {
            played.min(script.frames)
        };
        script.x_at(frame, self.kind_of(instance).reach)
    }

    fn attachment(&self, handle: Instance) -> Option<[f32; 3]> {
        let instance = &self.instances[&handle];
        let (parent, socket) = (instance.parent?, instance.socket?);
        let [x, y, z] = self.attachment(parent).unwrap_or_default();
        Some([x + self.x(parent), y + SOCKETS[socket].1, z])
    }
}

impl Script {
    /// The clip goes out and comes back, so that both ends of a lap have the same pose.
    pub fn x_at(&self, frame: u32, reach: f32) -> f32 {
        reach * frame.min(2 * (self.frames - frame)) as f32 / self.frames as f32
    }
}

pub fn seconds(frames: u32) -> f32 {
    (f64::from(frames) * FRAME) as f32
}
