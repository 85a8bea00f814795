//! Definitions made from scenes' own glTF files.
//!
//! They do not go through an asset loader: a second asset at the file's path would clash with its
//! `.meta` file, and keep Bevy from reloading the scene.

use crate::DefinitionAsset;
use crate::files::Files;
use animstage::Definition;
use bevy::asset::{AssetPath, AssetServerMode};
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use std::collections::HashMap;

#[derive(Resource, Default)]
pub(crate) struct SceneImports(HashMap<AssetId<WorldAsset>, Import>);

pub(crate) struct Import {
    pub(crate) asset: Handle<DefinitionAsset>,
    task: Option<Task<Result<DefinitionAsset, String>>>,
}

impl Import {
    pub(crate) fn is_running(&self) -> bool {
        self.task.is_some()
    }

    fn start(&mut self, scene: AssetId<WorldAsset>, server: &AssetServer) {
        let path = (server.get_path(scene)).map(|path| path.without_label().into_owned());
        let server = server.clone();
        self.task = Some(AsyncComputeTaskPool::get().spawn(async move {
            let path = path.ok_or("it has no file; give it `Animated::definition`")?;
            (import(&path, &server).await).map_err(|error| format!("{path}: {error}"))
        }));
    }
}

impl SceneImports {
    /// The import of `scene`, which the first call starts.
    pub(crate) fn of(
        &mut self,
        scene: AssetId<WorldAsset>,
        server: &AssetServer,
        assets: &Assets<DefinitionAsset>,
    ) -> &Import {
        self.0.entry(scene).or_insert_with(|| {
            let mut import = Import {
                asset: assets.reserve_handle(),
                task: None,
            };
            import.start(scene, server);
            import
        })
    }
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

async fn import(
    path: &AssetPath<'static>,
    server: &AssetServer,
) -> Result<DefinitionAsset, Failure> {
    let mut files = Files::default();
    loop {
        let model = files.model(path);
        let Some(wanted) = files.take_wanted() else {
            return Ok(DefinitionAsset::new(Definition::builder(&model?.build()?))?);
        };
        for file in wanted {
            let bytes = read(&file, server).await;
            files.insert(file, bytes);
        }
    }
}

async fn read(path: &AssetPath<'static>, server: &AssetServer) -> Result<Vec<u8>, Failure> {
    let source = server.get_source(path.source())?;
    let reader = match server.mode() {
        AssetServerMode::Unprocessed => source.reader(),
        AssetServerMode::Processed => source.processed_reader()?,
    };
    let mut bytes = Vec::new();
    (reader.read(path.path()).await?)
        .read_to_end(&mut bytes)
        .await?;
    Ok(bytes)
}

/// Follows the scenes as they are reloaded and dropped, and publishes the imports that are done.
pub(crate) fn keep_up(
    mut imports: ResMut<SceneImports>,
    mut changes: MessageReader<AssetEvent<WorldAsset>>,
    mut assets: ResMut<Assets<DefinitionAsset>>,
    server: Res<AssetServer>,
) -> Result {
    for change in changes.read() {
        match *change {
            AssetEvent::Unused { id } => drop(imports.0.remove(&id)),
            AssetEvent::Modified { id } | AssetEvent::Added { id } => {
                let is_new = change.is_added(id);
                // A scene that was broken at first is added, not modified, once it is mended.
                if let Some(import) = imports.0.get_mut(&id)
                    && !(is_new && (import.is_running() || assets.contains(&import.asset)))
                {
                    import.start(id, &server);
                }
            }
            _ => {}
        }
    }
    for import in imports.0.values_mut() {
        let Some(result) = import.task.as_mut().and_then(check_ready) else {
            continue;
        };
        import.task = None;
        match result {
            Ok(definition) => assets.insert(&import.asset, definition)?,
            Err(cause) => error!("cannot animate a scene: {cause}"),
        }
    }
    Ok(())
}
