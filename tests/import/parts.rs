//! Characters that are put together from several files.

use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

const VERTICES: [[f32; 3]; 2] = [[0.1, 0.3, 0.05], [0.0, 1.7, 0.1]];

/// A vertex on the left shin and one on the head, skinned as `export` writes it, and a feather on a bone of its own.
fn armour(export: Export) -> ModelBuilder {
    let mut part = without_clips(export.humanoid());
    let (metre, axes) = (
        export.units * export.armature_scale,
        if export.turns_bones {
            export.turn
        } else {
            Quat::IDENTITY
        },
    );
    let mut plates = Mesh::default();
    plates.joint = part.add_joint("plates", None, Transform::IDENTITY);
    plates.skin = Some(0);
    plates.positions = VERTICES.map(|it| (Vec3::from(it) * metre).into()).into();
    plates.skin_joints = vec![[4, 0, 0, 0], [2, 0, 0, 0]];
    plates.skin_weights = vec![[1.0, 0.0, 0.0, 0.0]; 2];
    part.add_morph("smile", plates.joint, 0.0);
    part.add_morph("dent", plates.joint, 0.25);
    let mut feather = Mesh::default();
    feather.joint = part.add_joint(
        "feather",
        Some(3),
        Transform::from_translation(axes.inverse() * Vec3::Y * 0.1 * export.units),
    );
    feather.positions = vec![(axes.inverse() * Vec3::Z * 0.1 * export.units).into()];
    part.add_mesh(plates).add_mesh(feather);
    part
}

fn body() -> ModelBuilder {
    let mut body = Export::PLAIN.humanoid();
    let smile = body.add_morph("smile", 3, 0.0);
    body.clips_mut()[0].morph(smile, Keys::linear([(0.0, 0.0), (1.0, 1.0)]));
    body
}

fn exports() -> [Export; 3] {
    let turned = Export {
        turn: Quat::from_rotation_x(1.5),
        turns_bones: true,
        ..Export::PLAIN
    };
    [
        Export::PLAIN,
        Export {
            units: 100.0,
            ..Export::PLAIN
        },
        turned,
    ]
}

#[track_caller]
fn assert_follows(meshes: &[Mesh], palette: &[Mat3x4], body: &[Mat3x4]) {
    let found = meshes.iter().flat_map(|mesh| skinned(mesh, palette));
    let wanted = [
        body[4].transform_point(VERTICES[0]),
        body[2].transform_point(VERTICES[1]),
        body[2].transform_point(VERTICES[1]),
    ];
    assert_eq!(found.clone().count(), 3);
    found.zip(wanted).for_each(|(found, wanted)| {
        assert!(
            found.abs_diff_eq(wanted.into(), 1e-4),
            "{found} for {wanted:?}"
        )
    });
}

#[test]
fn a_part_that_is_added_to_a_model_is_drawn_by_its_one_pose() {
    for export in exports() {
        let mut knight = body();
        assert_eq!(knight.add_part(&armour(export)), Ok(0..2));
        let model = knight.build().unwrap();
        assert_eq!(
            (model.joints().len(), model.skins().len(), model.warnings()),
            (14, 2, &[][..])
        );
        let mut solo = Solo::new(&model);
        let pose = solo.at(0, 1.0);
        assert_follows(model.meshes(), pose.palette(), pose.palette());
        assert_eq!(pose.morph_weights(), [1.0, 1.0, 0.25]);
    }
}

#[test]
fn parts_are_swapped_on_a_running_instance() {
    for format in [PaletteFormat::Matrix, PaletteFormat::Compact] {
        let mut solo = Solo::of(
            &Definition::builder(&body().build().unwrap())
                .palette_format(format)
                .build()
                .unwrap(),
        );
        for (export, time) in exports().into_iter().zip([0.2, 0.5, 1.0]) {
            let part = Part::new(&solo.definition, &armour(export).build().unwrap()).unwrap();
            let pose = solo.at(0, time);
            let palette = Vec::from_iter(part.matrices(&pose).unwrap());
            assert_follows(
                part.model().meshes(),
                &palette,
                &Vec::from_iter(pose.matrices()),
            );
            assert_eq!(
                Vec::from_iter(part.morph_weights(&pose).unwrap()),
                [pose.morph_weights()[0], 0.25]
            );
            assert_error(
                part.matrices(&Solo::new(part.model()).step(0.0)).map(drop),
                "not of the body",
            );
        }
    }
}

#[test]
fn a_definition_file_lists_parts() {
    let text = b"format = 1\nmodel.file = 'body'\n[[parts]]\nfile = 'armour'";
    let open = |file: &str| {
        Ok(if file == "body" {
            body()
        } else {
            armour(Export::PLAIN)
        })
    };
    assert_eq!(
        DefinitionBuilder::from_toml("knight.toml", text, open)
            .unwrap()
            .model()
            .meshes()
            .len(),
        2
    );
    let stranger = |file: &str| {
        Ok(if file == "body" {
            body()
        } else {
            ModelBuilder::load("examples/robot.gltf")?
        })
    };
    assert_error(
        DefinitionBuilder::from_toml("knight.toml", text, stranger),
        "knight.toml:4: no joint that carries the part",
    );
}

/// A rigid helmet of radius 0.5, on a head at the given `height`.
fn helmet(height: f32) -> Model {
    let (mut part, mut mesh) = (ModelBuilder::new(), Mesh::default());
    let head = part.add_joint(
        "Head",
        None,
        Transform::from_translation([0.0, height, 0.0]),
    );
    mesh.joint = part.add_joint("helmet", Some(head), Transform::IDENTITY);
    mesh.positions = vec![[0.0, 0.5, 0.0]];
    part.add_mesh(mesh).build().unwrap()
}

#[test]
fn a_helmet_keeps_its_size_on_any_head_and_without_its_mesh() {
    for height in [1.6, 1.45, 0.5] {
        let bytes = Bake::new(&helmet(height))
            .without_meshes()
            .to_bytes()
            .unwrap();
        let mut knight = body();
        knight
            .add_part(
                &Importer::new()
                    .read("", &bytes, |_| unreachable!())
                    .unwrap(),
            )
            .unwrap();
        let knight = knight.build().unwrap();
        assert_eq!(
            (knight.palette_len(), has_warning(&knight, "another pose")),
            (12, height != 1.6)
        );
        assert!((knight.radius() - 2.1).abs() < 1e-3);

        let mut solo = Solo::new(&body().build().unwrap());
        let part = Part::new(&solo.definition, &Model::from_baked(&bytes).unwrap()).unwrap();
        let palette = Vec::from_iter(part.matrices(&solo.step(0.0)).unwrap());
        assert!((palette[0].transform_point([0.0, 0.5, 0.0])[1] - 2.1).abs() < 1e-5);
    }
}
