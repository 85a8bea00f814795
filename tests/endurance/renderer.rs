//! A render thread's copy of the poses, which it keeps from the snapshots' changes alone.

use animstage::{Instance, Mat3x4, Pose, SnapshotReader};
use std::collections::BTreeMap;

pub struct Renderer {
    reader: SnapshotReader,
    /// The key is an instance's index, since the changes do not list an instance whose index was taken over.
    drawn: BTreeMap<usize, (Instance, Mat3x4)>,
    frame: u64,
    /// How many poses of all snapshots were attached to a socket.
    pub riders: usize,
}

impl Renderer {
    pub fn new(reader: SnapshotReader) -> Self {
        Self {
            reader,
            drawn: BTreeMap::new(),
            frame: 0,
            riders: 0,
        }
    }

    /// Applies the newest snapshot's changes, and checks that the copy then equals its poses.
    pub fn draw(&mut self) {
        let snapshot = self.reader.latest();
        assert!(snapshot.frame() >= self.frame);
        self.frame = snapshot.frame();
        for (instance, pose) in snapshot.changes() {
            match pose {
                Some(pose) => self
                    .drawn
                    .insert(instance.index(), (instance, matrix(&pose))),
                None => self.drawn.remove(&instance.index()),
            };
        }
        assert_eq!(self.drawn.len(), snapshot.poses().count());
        for (instance, pose) in snapshot.poses() {
            let (drawn, wanted) = (self.drawn[&instance.index()], (instance, matrix(&pose)));
            assert_eq!(drawn, wanted, "in snapshot {}", self.frame);
        }
        let attachments = snapshot.poses().filter_map(|(_, pose)| pose.attachment());
        self.riders += attachments.count();
    }
}

fn matrix(pose: &Pose) -> Mat3x4 {
    let palette = pose.palette();
    let (body, hand) = (palette[0].translation(), palette[1].translation());
    assert_eq!(body, hand, "a pose is torn");
    palette[0]
}
