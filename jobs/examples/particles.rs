//! A particle fountain on the job graph, with no animation in it.
//!
//! `cargo run --release -p animstage-jobs --example particles [FRAMES]`. With `--features tracy`
//! a Tracy profiler on this machine can watch it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use animstage_jobs::{Chunk, Graph, Jobs, NodeId, Pool, Scheduler, Worker};
use animstage_profiling::{Percentiles, frame_mark, plot};

const BLOCKS: usize = 200;
const BLOCK_SIZE: usize = 1000;
const STEP: f32 = 1.0 / 60.0;

struct Particle {
    height: f32,
    speed: f32,
}

struct Fountain {
    integrate: NodeId,
    measure: NodeId,
    /// An item is a block. Only one job has it at a time, so the locks are never contended.
    blocks: Vec<Mutex<Vec<Particle>>>,
    above_one_metre: AtomicUsize,
}

impl<'f> Jobs<'f> for Fountain {
    fn items(&self, _: NodeId) -> usize {
        self.blocks.len()
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, _: &Worker<'f>) {
        let blocks = chunk.map(|block| self.blocks[block].lock().unwrap());
        if node == self.integrate {
            blocks.for_each(|mut block| block.iter_mut().for_each(Particle::fall));
        } else if node == self.measure {
            let high = blocks.map(|block| {
                block
                    .iter()
                    .filter(|particle| particle.height > 1.0)
                    .count()
            });
            self.above_one_metre.fetch_add(high.sum(), Relaxed);
        } else {
            plot!("above one metre", self.above_one_metre.load(Relaxed) as f64);
        }
    }
}

impl Particle {
    fn fall(&mut self) {
        self.speed -= 9.81 * STEP;
        self.height += self.speed * STEP;
        if self.height < 0.0 {
            (self.height, self.speed) = (0.0, -self.speed);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frames: usize = std::env::args()
        .nth(1)
        .map_or(Ok(120), |frames| frames.parse())?;
    #[cfg(feature = "tracy")]
    animstage_profiling::start_tracy()?;

    let mut graph = Graph::builder();
    let integrate = graph.parallel("integrate", &[]);
    let measure = graph.parallel("measure", &[integrate]);
    graph.on_caller("publish", &[measure]);
    let pool = Pool::new();
    let mut scheduler = Scheduler::new(graph.build(), pool.workers(), 0);

    let launch = |index| Particle {
        height: 0.0,
        speed: 10.0 * index as f32 / BLOCK_SIZE as f32,
    };
    let mut fountain = Fountain {
        integrate,
        measure,
        blocks: (0..BLOCKS)
            .map(|_| Mutex::new((0..BLOCK_SIZE).map(launch).collect()))
            .collect(),
        above_one_metre: AtomicUsize::new(0),
    };

    let mut micros = Vec::with_capacity(frames);
    for _ in 0..frames {
        *fountain.above_one_metre.get_mut() = 0;
        let report = scheduler.run(&pool, usize::MAX, &fountain);
        micros.push(report.wall.as_secs_f64() * 1e6);
        plot!("steals", report.steals as f64);
        frame_mark();
        std::thread::sleep(Duration::from_secs_f32(STEP).saturating_sub(report.wall));
    }

    let Percentiles { p50, p99, .. } = Percentiles::of(&mut micros);
    println!(
        "{frames} frames on {} workers: p50 {p50:.0} µs, p99 {p99:.0} µs",
        pool.workers()
    );
    println!(
        "{} particles are above one metre",
        fountain.above_one_metre.into_inner()
    );
    for node in scheduler.graph().nodes() {
        println!(
            "{:>10}: {:?}",
            scheduler.graph().name(node),
            scheduler.node_time(node)
        );
    }
    Ok(())
}
