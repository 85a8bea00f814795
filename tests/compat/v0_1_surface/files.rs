//! The keys of the definition format that the files in `v0_1` leave out.

use animstage::units::{UnitDefinition, UnitSnapshot, Units};
use animstage::{
    ClipBuilder, DefinitionBuilder, Keys, Mesh, ModelBuilder, Result, Stage, Tiers, Transform,
};

/// A body on two legs, with a morph, the meshes `a` to `d`, and the clips `nod` and `hop`.
fn puppet(_: &str) -> Result<ModelBuilder, Box<dyn std::error::Error>> {
    let mut model = ModelBuilder::new();
    let at = |x, y| Transform::from_translation([x, y, 0.0]);
    let root = model.add_joint("root", None, Transform::IDENTITY);
    let body = model.add_joint("body", Some(root), at(0.0, 1.0));
    model.add_joint("left", Some(body), at(0.25, -0.5));
    model.add_joint("right", Some(body), at(-0.25, -0.5));
    model.add_morph("smile", body, 0.0);
    for name in ["a", "b", "c", "d"] {
        let mut mesh = Mesh::default();
        mesh.name = name.into();
        mesh.positions = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        mesh.indices = vec![0, 1, 2];
        model.add_mesh(mesh);
    }
    for name in ["nod", "hop"] {
        let mut clip = ClipBuilder::new(name);
        let keys = [(0.0, [0.0, 1.0, 0.0]), (1.0, [0.0, 1.5, 0.0])];
        clip.translation(body, Keys::linear(keys));
        model.add_clip(clip);
    }
    Ok(model)
}

#[test]
fn imports_morph_tracks_and_constraints_mean_what_they_meant() -> Result<()> {
    let text = include_bytes!("puppet.toml");
    let definition = DefinitionBuilder::from_toml("puppet.toml", text, puppet)?.build()?;
    let model = definition.model();
    let names = (model.clips()).map(|clip| model.clip_info(clip).map(|info| info.name));
    assert_eq!(
        names.collect::<Result<Vec<_>>>()?,
        ["nod", "leap", "hop", "grin"]
    );
    assert_eq!(definition.tiers(), &Tiers::off());

    let mut stage = Stage::new();
    let kind = stage.add_kind(&definition, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    let grip = Transform::from_translation([3.0, 2.0, 1.0]);
    stage.set(instance, definition.parameter("grip")?, grip)?;
    stage.update(0.5)?;
    let pose = stage
        .pose(instance)?
        .expect("with no views, all is in view");
    let left = pose.socket(definition.socket("left")?)?;
    let right = pose.socket(definition.socket("right")?)?;
    let found = [
        pose.morph_weights()[0],
        left.translation()[1],
        left.rows[0][0],
        right.translation()[0],
    ];
    for (found, wanted) in found.into_iter().zip([0.5, 0.75, 6.0, 3.0]) {
        assert!((found - wanted).abs() < 0.003, "{found} is not {wanted}");
    }

    stage.set(instance, definition.parameter("count")?, 2)?;
    stage.update(0.1)?;
    let state = stage.playback(instance, None)?.state;
    assert_eq!(state, Some(definition.state("nodding")?));
    Ok(())
}

#[test]
fn units_show_the_meshes_and_wheels_that_their_files_list() -> Result<()> {
    for (text, build_progress, meshes, wheels) in [
        (include_str!("buggy.toml"), 1.0, &[0, 1][..], 2),
        (include_str!("hut.toml"), 0.0, &[0], 0),
        (include_str!("hut.toml"), 1.0, &[2, 3], 0),
        (include_str!("fern.toml"), 1.0, &[0], 0),
        (include_str!("scout.toml"), 1.0, &[0, 1, 2, 3], 0),
    ] {
        let definition = UnitDefinition::from_toml("unit.toml", text.as_bytes(), puppet)?;
        let mut units = Units::new(Stage::new(), 10.0)?;
        let kind = units.add_kind(&definition, 1)?;
        let mut snapshot = UnitSnapshot::at([0.0; 3], 0.0);
        snapshot.build_progress = build_progress;
        snapshot.growth_stage = 0;
        let unit = units.bind(kind, 1, 0, &snapshot)?;
        units.update(0.0)?;
        let appearance = units.appearance(unit)?;
        assert_eq!(appearance.meshes().collect::<Vec<_>>(), meshes, "{text}");
        assert_eq!(appearance.wheel_angles().count(), wheels, "{text}");
    }
    Ok(())
}
