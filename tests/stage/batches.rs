//! Kinds of an equal skeleton are posed in the same batches, and a batch does not affect its poses.

use crate::reference::random_vector;
use crate::support::*;
use animstage::*;
use fastrand::Rng;

const JOINTS: usize = 11;
const KINDS: u64 = 18;

fn rotation(rng: &mut Rng) -> [f32; 4] {
    turn(random_vector(rng).normalize(), 170.0 * rng.f32())
}

/// Animates some channels of some joints, so that clips differ in what they leave at rest.
fn clip(name: &str, morphs: usize, is_compact: bool, rng: &mut Rng) -> ClipBuilder {
    let mut clip = ClipBuilder::new(name);
    let seconds = 0.3 + rng.f32();
    let times = [0.0, seconds / 2.0, seconds];
    let (moves, scales, steps) = (rng.bool(), rng.u8(..4) == 0, rng.u8(..4) == 0);
    for joint in 0..JOINTS {
        if joint == 0 || rng.bool() {
            let keys = times.map(|time| (time, rotation(rng)));
            clip.rotation(
                joint,
                if steps {
                    Keys::step(keys)
                } else {
                    Keys::linear(keys)
                },
            );
        }
        if moves && rng.bool() {
            clip.translation(
                joint,
                Keys::linear(times.map(|time| (time, random_vector(rng)))),
            );
        }
        if scales && rng.bool() {
            let scale = |[x, y, z]: [f32; 3]| if is_compact { [x; 3] } else { [x, y, z] };
            let keys = times.map(|time| (time, scale((1.0 + random_vector(rng) / 2.0).into())));
            clip.scale(joint, Keys::linear(keys));
        }
    }
    for morph in 0..morphs {
        clip.morph(morph, Keys::linear(times.map(|time| (time, rng.f32()))));
    }
    clip
}

/// Every seed gives the same skeleton, with its own skins, morphs, clips, sockets and outputs.
fn definition(seed: u64) -> Result<Definition> {
    let (mut model, rng) = (ModelBuilder::new(), &mut Rng::with_seed(seed));
    for joint in 0..JOINTS {
        let rest = Transform::from_translation([0.1, 0.3, 0.0]);
        model.add_joint(
            format!("joint {joint}"),
            joint.checked_sub(1).map(|it| it / 2),
            rest,
        );
    }
    let offset = |rng: &mut Rng| Transform::new(random_vector(rng), rotation(rng), [1.0; 3]);
    for skin in 0..1 + seed % 2 {
        let joints =
            (0..rng.usize(1..=JOINTS)).map(|_| (rng.usize(..JOINTS), offset(rng).to_matrix()));
        model.add_skin(format!("skin {skin}"), joints);
    }
    let morphs = [0, 2, 9][seed as usize % 3];
    for morph in 0..morphs {
        model.add_morph(format!("morph {morph}"), 0, rng.f32());
    }
    let is_compact = seed >= KINDS * 2 / 3;
    let model = baked(
        model,
        ["a", "b", "c"].map(|name| clip(name, morphs, is_compact, rng)),
    );
    let mut builder = mix_of_three(&model);
    builder.add_layer(
        "upper",
        LayerSettings::default().mask(rng.usize(1..JOINTS), 0.7),
    )?;
    for socket in 0..seed % 4 {
        builder.add_socket(
            &format!("socket {socket}"),
            rng.usize(..JOINTS),
            offset(rng),
        )?;
    }
    if seed.is_multiple_of(5) {
        builder.keep_joint_matrices().keep_local_transforms();
    }
    if is_compact {
        builder.palette_format(PaletteFormat::Compact);
    }
    builder.tiers(Tiers::off()).build()
}

/// Spawns an instance that plays a blend, a clip, a fade or an upper layer, by its `role`.
fn spawn(stage: &mut Stage, kind: Kind, role: usize) -> Result<Instance> {
    let definition = stage.definition(kind)?.clone();
    let clip = |name| definition.model().clip(name).map(Play::looping);
    let instance = stage.spawn(kind, ORIGIN)?;
    if role > 0 {
        stage.play(instance, clip("a")?.age(role as f32))?;
    }
    match role {
        2 => stage.play(instance, clip("b")?.fade(0.5))?,
        3 => stage.play(instance, clip("c")?.layer(definition.layer("upper")?))?,
        _ => {}
    }
    Ok(instance)
}

/// The bits of every output of a pose.
fn outputs(stage: &Stage, instance: Instance) -> Result<Vec<u32>> {
    let pose = stage.pose(instance)?.unwrap();
    let mut outputs = bits(pose.palette());
    outputs.extend(pose.compact_palette().iter().flat_map(|entry| entry.words));
    outputs.extend(pose.morph_weights().iter().map(|weight| weight.to_bits()));
    outputs.extend(bits(pose.joint_matrices().unwrap_or_default()));
    outputs.extend(bytemuck::cast_slice::<_, u32>(
        pose.local_transforms().unwrap_or_default(),
    ));
    for (socket, _) in stage.definition(stage.kind(instance)?)?.sockets() {
        outputs.extend(bits(&[pose.socket(socket)?]));
    }
    Ok(outputs)
}

#[test]
fn a_pose_has_the_same_bits_alone_and_among_other_kinds() -> Result<()> {
    let definitions = (0..KINDS).map(definition).collect::<Result<Vec<_>>>()?;
    for set in InstructionSet::available() {
        for roles in [0..1, 1..2, 0..4] {
            let mut together = empty_stage();
            together.set_instruction_set(set)?;
            let mut cast = Vec::new();
            for definition in &definitions {
                let kind = together.add_kind(definition, 4)?;
                for role in roles.clone() {
                    let mut alone = empty_stage();
                    alone.set_instruction_set(set)?;
                    let own_kind = alone.add_kind(definition, 1)?;
                    let twin = spawn(&mut alone, own_kind, role)?;
                    cast.push((spawn(&mut together, kind, role)?, alone, twin));
                }
            }
            for frame in 0..8 {
                together.update(0.11)?;
                for (at, (instance, alone, twin)) in cast.iter_mut().enumerate() {
                    alone.update(0.11)?;
                    assert_eq!(
                        outputs(&together, *instance)?,
                        outputs(alone, *twin)?,
                        "{set:?}, roles {roles:?}, frame {frame}, instance {at}"
                    );
                }
            }
        }
    }
    Ok(())
}
