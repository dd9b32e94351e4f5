//! Reading and writing the files under `file_roots` and `pillar_roots`.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use saltire_config::{FileRoots, disk};
use saltire_modules::files::leads_down;
use saltire_modules::function::Function;
use saltire_modules::{Error, Result, function, functions};
use saltire_value::{Map, Value, list, map};

use crate::runners::{Context, failed};

/// Declares a module of functions over the option of its name.
macro_rules! module {
    ($option:ident) => {
        pub mod $option {
            use super::*;

            pub fn functions() -> Vec<Function<Context>> {
                functions![find, read, list_env, list_roots, write]
            }

            /// Lists the roots' files at `path`, each as `txt` or `bin`.
            #[function]
            fn find(
                context: &Context,
                path: String,
                #[default("base")] saltenv: String,
            ) -> Result<Vec<Map>> {
                let kind = |text: Option<String>| text.map_or("bin", |_| "txt");
                let found = texts(&context.config.$option, &saltenv, &path)?.into_iter();
                Ok(found.map(|(file, text)| map! { file => kind(text) }).collect())
            }

            /// The text of each of the roots' files at `path`.
            #[function]
            fn read(
                context: &Context,
                path: String,
                #[default("base")] saltenv: String,
            ) -> Result<Vec<Map>> {
                let found = texts(&context.config.$option, &saltenv, &path)?.into_iter();
                Ok(found.filter_map(|(file, text)| Some(map! { file => text? })).collect())
            }

            /// The tree under each root of an environment.
            #[function]
            fn list_env(context: &Context, #[default("base")] saltenv: String) -> Result<Map> {
                let roots = context.config.$option.get(&saltenv).into_iter().flatten();
                roots.map(|root| Ok((shown(root), tree(root).map_err(failed)?))).collect()
            }

            /// The trees of all environments.
            #[function]
            fn list_roots(context: &Context) -> Result<Map> {
                let names = context.config.$option.keys();
                names.map(|name| Ok((name, list![list_env(context, name.clone())?]))).collect()
            }

            /// Writes the text `data` to `path`, under the environment's root with the number `index`.
            #[function]
            fn write(
                context: &Context,
                data: String,
                path: String,
                #[default("base")] saltenv: String,
                #[default(0)] index: i64,
            ) -> Result<String> {
                write_under(&context.config.$option, &saltenv, index, &path, &data)
            }
        }
    };
}

module!(file_roots);
module!(pillar_roots);

fn shown(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Refuses a path that leaves the root, by its own steps or through a link.
fn under(root: &Path, path: &str) -> Result<PathBuf> {
    let file = root.join(path);
    let real = |path: &Path| path.ancestors().find_map(|known| known.canonicalize().ok());
    let is_inside = real(&file).zip(real(root)).is_some_and(|(it, root)| it.starts_with(root));
    if leads_down(path) && is_inside {
        Ok(file)
    } else {
        Err(Error::Invocation(format!("Invalid path: {path}")))
    }
}

/// Each file at `path`, with its content if that is text.
fn texts(roots: &FileRoots, saltenv: &str, path: &str) -> Result<Vec<(String, Option<String>)>> {
    let mut found = Vec::new();
    for root in roots.get(saltenv).into_iter().flatten() {
        let file = under(root, path)?;
        if file.is_file() {
            let content = fs::read(&file).map_err(Error::during(file.display()))?;
            let text = String::from_utf8(content).ok().filter(|text| !text.contains('\0'));
            found.push((shown(&file), text));
        }
    }
    Ok(found)
}

fn tree(folder: &Path) -> io::Result<Map> {
    let mut names = disk::names(folder)?;
    names.sort();
    let entry = |name: String| {
        let path = folder.join(&name);
        let content: Value = match (path.is_dir(), path.is_symlink()) {
            (false, _) => "f".into(),
            (true, true) => Map::new().into(),
            (true, false) => tree(&path)?.into(),
        };
        Ok((name, content))
    };
    names.into_iter().map(entry).collect()
}

fn write_under(
    roots: &FileRoots,
    saltenv: &str,
    index: i64,
    path: &str,
    data: &str,
) -> Result<String> {
    let roots = roots.get(saltenv);
    let roots =
        roots.ok_or_else(|| failed(format!("Named environment {saltenv} is not present")))?;
    let root = usize::try_from(index).ok().and_then(|index| roots.get(index)).ok_or_else(|| {
        failed(format!("Specified index {index} in environment {saltenv} is not present"))
    })?;
    let file = under(root, path)?;
    let target = file.canonicalize().unwrap_or_else(|_| file.clone());
    let mode = fs::metadata(&target).map_or(0o644, |known| known.permissions().mode() & 0o777);
    disk::make_folder(target.parent().unwrap_or(root), 0o755).map_err(failed)?;
    disk::write(&target, data.as_bytes(), mode).map_err(failed)?;
    Ok(format!("Wrote data to file {}", file.display()))
}
