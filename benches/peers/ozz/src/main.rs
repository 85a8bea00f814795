//! animstage against ozz-animation-rs, whose instances share their scratch buffers.

use animstage_benches::Workload;
use animstage_scenes::STEP;
use anyhow::{Context, Result};
use glam::Mat4;
use ozz_animation_rs::{
    Animation, BlendingJobRc, BlendingLayer, LocalToModelJobRef, OzzRcBuf, SamplingContext,
    SamplingJobRef, Skeleton, SoaTransform, ozz_rc_buf,
};
use peer_contest::{Peer, clip_names, lap_seconds, weights};
use std::path::Path;
use std::rc::Rc;

struct Instance {
    phase: f32,
    phase_per_step: f32,
    /// Each clip's weight and key cursors.
    clips: Vec<(f32, SamplingContext)>,
}

struct Ozz {
    skeleton: Rc<Skeleton>,
    clips: Vec<Animation>,
    /// Each matrix of a palette, as a joint and its inverse bind matrix.
    skin: Vec<(usize, Mat4)>,
    instances: Vec<Instance>,
    sampled: [OzzRcBuf<SoaTransform>; 2],
    blend: BlendingJobRc,
    blended: OzzRcBuf<SoaTransform>,
    joint_matrices: Vec<Mat4>,
    palettes: Vec<Mat4>,
}

impl Ozz {
    fn new(workload: &Workload) -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/data/ozz");
        let skeleton = Skeleton::from_path(folder.join("skeleton.ozz"))
            .context("reading skeleton.ozz from the shared data")?;
        let skeleton = Rc::new(skeleton);
        let load = |name: &String| {
            Animation::from_path(folder.join(format!("{name}.ozz")))
                .with_context(|| format!("reading {name}.ozz"))
        };
        let clips: Vec<_> = clip_names(workload)?
            .iter()
            .map(load)
            .collect::<Result<_>>()?;
        let durations: Vec<_> = clips.iter().map(Animation::duration).collect();

        let model = &workload.characters[0].model;
        let mut skin = Vec::new();
        for (joint, inverse_bind) in &model.skins()[0].joints {
            let name = &model.joints()[*joint].name;
            let joint = skeleton
                .joint_by_name(name)
                .with_context(|| format!("skeleton.ozz has no joint {name}"))?;
            skin.push((
                joint as usize,
                Mat4::from_cols_array(&inverse_bind.to_columns()),
            ));
        }

        let instances = workload.actors.iter().map(|actor| {
            let lap = lap_seconds(actor, &durations);
            let contexts = clips.iter().map(SamplingContext::from_animation);
            Instance {
                phase: (actor.age / lap).fract(),
                phase_per_step: STEP as f32 / lap,
                clips: weights(actor).into_iter().zip(contexts).collect(),
            }
        });

        let buffer = || ozz_rc_buf(skeleton.joint_rest_poses().to_vec());
        let (sampled, blended) = ([buffer(), buffer()], buffer());
        let mut blend = BlendingJobRc::default();
        blend.set_skeleton(skeleton.clone());
        blend
            .layers_mut()
            .extend(sampled.clone().map(BlendingLayer::new));
        blend.set_output(blended.clone());
        Ok(Self {
            instances: instances.collect(),
            joint_matrices: vec![Mat4::IDENTITY; skeleton.num_joints()],
            palettes: vec![Mat4::IDENTITY; workload.matrices()],
            skeleton,
            clips,
            skin,
            sampled,
            blend,
            blended,
        })
    }
}

impl Peer for Ozz {
    fn step(&mut self) -> Result<()> {
        let palettes = self.palettes.chunks_exact_mut(self.skin.len());
        for (instance, palette) in self.instances.iter_mut().zip(palettes) {
            instance.phase = (instance.phase + instance.phase_per_step).fract();
            for (at, (weight, context)) in instance.clips.iter_mut().enumerate() {
                let mut sampled = self.sampled[at].borrow_mut();
                let mut sample = SamplingJobRef::default();
                sample.set_animation(&self.clips[at]);
                sample.set_context(context);
                sample.set_output(&mut sampled[..]);
                sample.set_ratio(instance.phase);
                sample.run()?;
                self.blend.layers_mut()[at].weight = *weight;
            }
            let locals = if instance.clips.len() == 1 {
                self.sampled[0].borrow()
            } else {
                self.blend.run()?;
                self.blended.borrow()
            };
            let mut hierarchy = LocalToModelJobRef::default();
            hierarchy.set_skeleton(&*self.skeleton);
            hierarchy.set_input(&locals[..]);
            hierarchy.set_output(&mut self.joint_matrices[..]);
            hierarchy.run()?;
            for (matrix, (joint, inverse_bind)) in palette.iter_mut().zip(&self.skin) {
                *matrix = self.joint_matrices[*joint] * *inverse_bind;
            }
        }
        std::hint::black_box(&mut self.palettes);
        Ok(())
    }

    fn palettes(&self) -> impl Iterator<Item = [f32; 16]> {
        self.palettes.iter().map(Mat4::to_cols_array)
    }
}

fn main() -> Result<()> {
    peer_contest::run("ozz-animation-rs", Ozz::new)
}
