//! What the GPU makes of the stage's poses, against skinning on the CPU.

use super::pipelines::{self, BUFFERS};
use super::*;
use crate::controls::{BudgetKind, Controls};
use crate::drawing::Composer;
use crate::source::Source;
use crate::tests::{gpu, shared_file};
use crate::threads::{Strategy, Threads};
use crate::world::{World, affine};
use animstage::{Mesh, Model, Pose};
use glam::{Affine3A, Vec3};

const SIDE: u32 = 256;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Float;

/// Writes each vertex that the renderer's own `skinned` gives to a pixel of its own.
const PROBE: &str = "
struct Probe { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) position: vec3f }

@vertex fn probe_vertex(vertex: Vertex, placed: Placed) -> Probe {
    let pixel = (vec2f(vec2u(vertex.index % 256u, vertex.index / 256u)) + 0.5) / 128.0 - 1.0;
    return Probe(vec4f(pixel.x, -pixel.y, 0.5, 1.0), skinned(vertex, placed).position);
}

@fragment fn probe_fragment(probe: Probe) -> @location(0) vec4f {
    return vec4f(probe.position, 1.0);
}";

fn cpu_vertices(model: &Model, mesh: &Mesh, pose: Pose, placed: Affine3A) -> Vec<Vec3> {
    let morphs = model.morphs().iter().zip(pose.morph_weights());
    let weights: Vec<_> = morphs
        .filter(|(morph, _)| morph.joint == mesh.joint)
        .map(|(_, weight)| *weight)
        .collect();
    let palette: Vec<_> = pose.matrices().collect();
    let vertex = |at: usize| {
        let mut point = Vec3::from(mesh.positions[at]);
        for (target, weight) in mesh.targets.iter().zip(&weights) {
            point += target
                .positions
                .get(at)
                .map_or(Vec3::ZERO, |offset| Vec3::from(*offset) * *weight);
        }
        let by = |joint: u16| {
            affine(palette[mesh.palette_start + usize::from(joint)]).transform_point3(point)
        };
        placed.transform_point3(match mesh.skin {
            None => by(0),
            Some(_) => (0..4)
                .map(|slot| by(mesh.skin_joints[at][slot]) * mesh.skin_weights[at][slot])
                .sum(),
        })
    };
    (0..mesh.positions.len()).map(vertex).collect()
}

struct Bench {
    renderer: Renderer,
    probe: wgpu::RenderPipeline,
    world: World,
    controls: Controls,
    lens: Lens,
}

impl Bench {
    fn new(source: &Source, instances: usize, shares_poses: bool) -> Self {
        Self::with(source, instances, |controls| {
            controls.population.shares_poses = shares_poses
        })
    }

    fn with(source: &Source, instances: usize, change: impl FnOnce(&mut Controls)) -> Self {
        let (mut renderer, mut controls) =
            (Renderer::new(gpu()), Controls::new(instances, instances));
        controls.tuning.budget_kind = BudgetKind::Unlimited;
        change(&mut controls);
        let mut world = World::new(source, controls.population).unwrap();
        world.tune(&controls.tuning).unwrap();
        assert_eq!(renderer.load(&world.kinds), [""; 0]);
        let (module, layouts) = (
            pipelines::shader(gpu(), &(pipelines::scene() + PROBE)),
            &renderer.pipelines,
        );
        let probe = gpu()
            .device()
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(&pipelines::layout(
                    gpu(),
                    &[
                        &layouts.lens_layout,
                        &layouts.poses_layout,
                        &layouts.part_layout,
                    ],
                )),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some("probe_vertex"),
                    compilation_options: Default::default(),
                    buffers: &BUFFERS,
                },
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::PointList,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some("probe_fragment"),
                    compilation_options: Default::default(),
                    targets: &[Some(FORMAT.into())],
                }),
                multiview_mask: None,
                cache: None,
            });
        Self {
            renderer,
            probe,
            lens: world.first_camera().lens(1.5),
            world,
            controls,
        }
    }

    /// Runs `frames`, and returns the places in the order that they are drawn.
    fn run(&mut self, frames: usize) -> Vec<usize> {
        let threads = Threads::new(Strategy::Inline, 1).unwrap();
        for _ in 0..frames {
            let replaced = self.world.stream().unwrap();
            self.renderer.replace(&self.world.kinds, &replaced);
            self.renderer.reserve_poses(self.world.stage());
            let run_frame = self.renderer.update_poses(|mapped| {
                let target = self.controls.tuning.maps_poses.then_some(mapped);
                self.world
                    .advance(animstage_scenes::STEP, &self.lens, &threads, target)?;
                Ok(self.world.stage())
            });
            run_frame.unwrap();
        }
        let composer = Composer {
            world: &self.world,
            controls: &self.controls,
            lens: &self.lens,
            frozen: None,
            selected: None,
        };
        let (mut drawing, _) = composer.compose(self.controls.most_drawn);
        drawing.figures.sort_by_key(Figure::batch);
        let places = drawing
            .figures
            .iter()
            .map(|figure| crate::drawing::place(figure.placed.id))
            .collect();
        self.renderer.upload(drawing);
        places
    }

    /// Runs 30 frames and draws the last.
    fn picture(&mut self) -> Vec<[u8; 4]> {
        self.run(30);
        gpu()
            .read(self.renderer.draw(&self.lens, [300, 200]))
            .unwrap()
    }

    /// Checks every vertex of about `count` of the figures.
    fn compare(&self, places: &[usize], count: usize) {
        assert!(!places.is_empty());
        for (figure, &place) in (0..).zip(places).step_by(places.len().div_ceil(count)) {
            let (world, kind) = (&self.world, self.world.kind(place));
            // What is still being built is flattened on purpose.
            if world
                .unit(place)
                .is_some_and(|unit| unit.shader_values().build_blend < 1.0)
            {
                continue;
            }
            let (model, pose) = (
                world.kinds[kind].definition.model(),
                world.stage().pose(world.instance(place)).unwrap().unwrap(),
            );
            for (at, mesh) in model.meshes().iter().enumerate() {
                let expected = cpu_vertices(
                    model,
                    mesh,
                    pose,
                    affine(world.transform(place).to_matrix()),
                );
                let found = self.gpu_vertices(kind, at, figure, expected.len());
                let wrong = expected
                    .iter()
                    .zip(&found)
                    .find(|(expected, found)| !expected.abs_diff_eq(**found, 2e-4));
                assert_eq!(wrong, None, "mesh {:?} of place {place}", mesh.name);
            }
        }
    }

    fn gpu_vertices(&self, kind: usize, mesh: usize, figure: u32, count: usize) -> Vec<Vec3> {
        let (target, mut encoder) = (gpu().target([SIDE; 2], FORMAT, 1), gpu().encoder());
        let mut pass = begin_pass(&mut encoder, &target, None, None, wgpu::Color::TRANSPARENT);
        let model = &self.renderer.models[kind];
        let part = model.meshes[mesh].as_ref().unwrap();
        self.renderer.bind(&mut pass, &self.lens, Mat4::IDENTITY);
        pass.set_pipeline(&self.probe);
        pass.set_bind_group(1, &self.renderer.poses.group, &[]);
        pass.set_bind_group(2, &part.group, &[]);
        pass.set_vertex_buffer(0, part.vertices.slice(..));
        pass.draw(0..count as u32, figure..figure + 1);
        drop(pass);
        gpu().queue().submit([encoder.finish()]);
        gpu().read::<[f32; 4]>(&target).unwrap()[..count]
            .iter()
            .map(|pixel| Vec3::from_slice(pixel))
            .collect()
    }
}

#[test]
fn a_crowd_matches_the_cpu_though_only_changes_are_uploaded() {
    for shares_poses in [false, true] {
        let mut bench = Bench::new(&Source::built_in().unwrap(), 2500, shares_poses);
        bench.run(20);
        for _ in 0..5 {
            let places = bench.run(1);
            let pose_bytes = bench.renderer.models[0].pose_bytes;
            let uploaded = bench.renderer.uploaded().bytes / pose_bytes;
            let report = bench.world.stage().report();
            assert_eq!(report.shared > 0, shares_poses);
            assert!(
                uploaded > 0 && uploaded < places.len() * 3 / 4,
                "{uploaded} of {}",
                places.len()
            );
            bench.compare(&places, 12);
        }
        let places = bench.run(3);
        bench.compare(&places, 12);
    }
}

#[test]
fn poses_stay_right_as_figures_come_and_go() {
    let mut bench = Bench::new(&Source::built_in().unwrap(), 300, false);
    for (yaw, most_drawn) in [(0.0, 20), (0.7, 20), (-0.7, 300), (0.0, 50), (0.3, 300)] {
        let camera = crate::camera::Camera {
            yaw,
            ..bench.world.first_camera()
        };
        (bench.lens, bench.controls.most_drawn) = (camera.lens(1.0), most_drawn);
        let places = bench.run(1);
        bench.compare(&places, 10);
    }
}

#[test]
fn the_battles_rigid_parts_match_the_cpu() {
    let mut bench = Bench::new(&Source::Battle, 200, false);
    let places = bench.run(200);
    let kinds: std::collections::HashSet<_> = places
        .iter()
        .map(|place| bench.world.kind(*place))
        .collect();
    assert_eq!(kinds.len(), bench.world.kinds.len());
    bench.compare(&places, 40);
}

#[test]
fn the_town_matches_the_cpu_as_districts_come_and_go() {
    let mut bench = Bench::new(&Source::Town, 16, false);
    let first = bench.world.kinds[3].kind;
    for frames in [1, 95, 1] {
        let places = bench.run(frames);
        let items: Vec<_> = places.iter().filter(|place| **place >= 16).collect();
        assert!(!items.is_empty());
        for place in items {
            let height = bench.world.transform(*place).translation[1];
            assert!((0.3..2.0).contains(&height), "an item is at {height} m");
        }
        bench.compare(&places, 12);
    }
    assert_ne!(bench.world.kinds[3].kind, first);
}

#[test]
fn imported_skins_and_morphs_match_the_cpu() {
    for (file, has_morphs) in [
        ("khronos/Fox/glTF-Binary/Fox.glb", false),
        ("characters/robot-expressive/RobotExpressive.glb", false),
        (
            "khronos/AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb",
            true,
        ),
        (
            "khronos/MorphStressTest/glTF-Binary/MorphStressTest.glb",
            true,
        ),
    ] {
        let Some(path) = shared_file(file) else {
            return;
        };
        let mut bench = Bench::new(&Source::load(&path).unwrap(), 4, false);
        let places = bench.run(25);
        let mut weights = bench
            .world
            .stage()
            .poses()
            .flat_map(|(_, pose)| pose.morph_weights());
        assert!(!has_morphs || weights.any(|weight| *weight > 0.1), "{file}");
        bench.compare(&places, 4);
    }
}

/// The fraction of the pixels that differ visibly.
fn difference(one: &[[u8; 4]], other: &[[u8; 4]]) -> f32 {
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|at| a[at].abs_diff(b[at]) > 8);
    one.iter().zip(other).filter(differs).count() as f32 / one.len() as f32
}

#[test]
fn every_way_to_output_poses_draws_the_same_picture() {
    let sources = [
        (Source::built_in().unwrap(), 60),
        (Source::Battle, 100),
        (Source::Town, 12),
    ];
    for (source, instances) in &sources {
        let bench = |is_compact, maps_poses, keeps_bounds| {
            Bench::with(source, *instances, |controls| {
                controls.population.is_compact = is_compact;
                controls.population.keeps_bounds = keeps_bounds;
                controls.tuning.maps_poses = maps_poses;
                controls.sockets = true;
            })
        };
        let mut plain = bench(false, false, false);
        let (matrices, later) = (plain.picture(), plain.picture());
        let motion = difference(&matrices, &later);
        assert!(motion > 0.002, "the scene hardly moves: {motion}");
        assert!(bench(false, true, true).picture() == matrices);

        let mut compact = bench(true, false, false);
        let picture = compact.picture();
        let error = difference(&picture, &matrices);
        assert!(error < motion / 20.0, "{error} against {motion}");
        assert!(bench(true, true, false).picture() == picture);
        let places = compact.run(1);
        compact.compare(&places, 4);
    }
}

#[test]
fn bounds_cull_figures_that_leave_no_mark_on_the_picture() {
    let [(all, whole), (fewer, culled)] = [false, true].map(|keeps_bounds| {
        let source = Source::built_in().unwrap();
        let mut bench = Bench::with(&source, 400, |it| it.population.keeps_bounds = keeps_bounds);
        bench.lens = bench.world.close_up(30).lens(1.5);
        (bench.run(1).len(), bench.picture())
    });
    assert!(fewer < all, "{fewer} of {all}");
    assert!(whole == culled);
}
