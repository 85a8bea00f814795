//! Random steps, speeds, budgets, cameras and pools against a model that ticks every instance.

use crate::reference::between;
use crate::support::*;
use animstage::*;
use fastrand::Rng;

/// The model counts quarters of a millisecond, so that speeds in quarters are exact.
const UNITS: i64 = 4000;

struct Track {
    length: i64,
    /// In order, at distinct times.
    marks: Vec<i64>,
}

#[derive(Clone, Copy)]
struct Ticker {
    clip: usize,
    position: i64,
    quarters: i64,
    looping: bool,
    starting: bool,
}

impl Ticker {
    /// Walks the step one unit at a time, and lists the marks met: `None` for the end of a one-shot.
    fn tick(&mut self, track: &Track, milliseconds: i64) -> Vec<Option<usize>> {
        let mut met = Vec::new();
        let mark_at = |position: i64| track.marks.binary_search(&position).ok().map(Some);
        let (direction, end) = if self.quarters < 0 {
            (-1, 0)
        } else {
            (1, track.length)
        };
        if std::mem::take(&mut self.starting) {
            if self.looping && self.position == end {
                self.position = track.length - end;
            }
            met.extend(mark_at(self.position));
            met.extend((!self.looping && self.position == end).then_some(None));
        }
        for _ in 0..milliseconds * self.quarters.abs() {
            if self.position == end {
                if !self.looping {
                    break;
                }
                self.position = track.length - end;
            }
            self.position += direction;
            met.extend(mark_at(self.position));
            if self.position == end {
                met.push(if self.looping {
                    mark_at(track.length - end).flatten()
                } else {
                    None
                });
                met.pop_if(|mark| self.looping && mark.is_none());
            }
        }
        met
    }
}

fn random_tracks(rng: &mut Rng) -> (Vec<Track>, Model) {
    let mut tracks = Vec::new();
    for _ in 0..5 {
        let length = rng.i64(20..900) * 4;
        let mut marks: Vec<_> = (0..rng.usize(..4))
            .map(|_| rng.i64(0..length / 4) * 4)
            .collect();
        marks.extend([0, length].into_iter().filter(|_| rng.bool()));
        marks.sort();
        marks.dedup();
        tracks.push(Track { length, marks });
    }
    let clip = |(index, track): (usize, &Track)| {
        let mut clip = timer(
            &format!("clip {index}"),
            track.length as f32 / UNITS as f32,
            &[],
        );
        for (mark, time) in track.marks.iter().enumerate() {
            clip.event(mark.to_string(), *time as f32 / UNITS as f32);
        }
        clip
    };
    let model = dot(tracks.iter().enumerate().map(clip));
    (tracks, model)
}

#[test]
fn events_and_progress_match_a_model_that_ticks_everything() {
    let pools = [1, 2, 8].map(executor);
    let (mut fired, mut demoted) = (0, 0);
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let (tracks, model) = random_tracks(&mut rng);
        let clips: Vec<_> = model.clips().collect();
        let count = if seed < 2 { 1200 } else { 60 };
        let mut scene = Scene::of(&model, count);
        let clock = scene.inject_cost(10);
        let mut all: Vec<(Instance, Option<Ticker>)> =
            (0..count).map(|_| (scene.spawn(), None)).collect();
        for frame in 0..120 {
            if frame % 10 == 0 {
                scene.stage.set_executor(pools[rng.usize(..3)].clone());
                scene.budget([0, 2, 6, 100][rng.usize(..4)] * count as u64);
                scene
                    .stage
                    .set_views(&[camera([between(&mut rng, -40.0, 40.0), 2.0, 0.0])])
                    .unwrap();
            }
            for (instance, ticker) in &mut all {
                let quarters = [-12, -4, -1, 0, 1, 2, 4, 4, 6, 20][rng.usize(..10)];
                match (rng.u8(..60), &mut *ticker) {
                    (0..3, _) | (_, None) => {
                        scene.stage.despawn(*instance).unwrap();
                        let position = [
                            between(&mut rng, -40.0, 40.0),
                            0.0,
                            between(&mut rng, -60.0, 10.0),
                        ];
                        *instance = scene.stage.spawn(scene.kind, position).unwrap();
                        let (clip, looping) = (rng.usize(..5), rng.bool());
                        scene
                            .stage
                            .set_speed(*instance, quarters as f32 / 4.0)
                            .unwrap();
                        scene.play(
                            *instance,
                            if looping {
                                Play::looping(clips[clip])
                            } else {
                                Play::once(clips[clip])
                            },
                        );
                        let position = if quarters < 0 { tracks[clip].length } else { 0 };
                        *ticker = Some(Ticker {
                            clip,
                            position,
                            quarters,
                            looping,
                            starting: true,
                        });
                    }
                    (3..7, Some(ticker)) => {
                        scene
                            .stage
                            .set_speed(*instance, quarters as f32 / 4.0)
                            .unwrap();
                        ticker.quarters = quarters;
                    }
                    (7, Some(ticker)) => {
                        ticker.position = rng.i64(0..=tracks[ticker.clip].length / 4) * 4;
                        scene
                            .stage
                            .jump(*instance, None, ticker.position as f32 / UNITS as f32)
                            .unwrap();
                    }
                    (8, _) => scene.hide(*instance, rng.bool()),
                    _ => {}
                }
            }
            let milliseconds = [0, 1, 16, 16, 17, 33, 100, rng.i64(0..900)][rng.usize(..8)];
            let report = scene.step(milliseconds as f64 / 1000.0);
            clock.take_posed();
            demoted += report.demoted;
            for (instance, ticker) in &mut all {
                let ticker = ticker.as_mut().unwrap();
                let track = &tracks[ticker.clip];
                let mut found = Vec::new();
                while scene
                    .stage
                    .events()
                    .first()
                    .is_some_and(|event| event.instance == *instance)
                {
                    found.push(match scene.stage.next_event().unwrap().kind {
                        EventKind::Clip { name, .. } => {
                            model.event_name(name).unwrap().parse().ok()
                        }
                        _ => None,
                    });
                }
                assert_eq!(
                    found,
                    ticker.tick(track, milliseconds),
                    "seed {seed}, frame {frame}"
                );
                fired += found.len();
                let position = if ticker.looping {
                    ticker.position % track.length
                } else {
                    ticker.position
                };
                assert_near(
                    scene.playback(*instance).progress,
                    position as f64 / track.length as f64,
                    1e-6,
                );
                if let Some(pose) = scene
                    .stage
                    .pose(*instance)
                    .unwrap()
                    .filter(|pose| pose.age() == 0.0 && pose.changed())
                {
                    assert_near(x_of(&pose), position as f64 / UNITS as f64, 1e-3);
                }
            }
            assert_eq!(scene.stage.events(), []);
        }
    }
    assert!(
        fired > 10_000 && demoted > 10_000,
        "{fired} events, {demoted} demotions"
    );
}
