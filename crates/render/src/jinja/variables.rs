//! The variables that tell a template where it is.

use saltire_value::{Map, map};

/// `tpldir`, `slspath` and their kin, for the file at `local` that is rendered as `sls`.
pub fn places(sls: &str, local: Option<&str>) -> Map {
    let slashed = sls.replace('.', "/");
    let stem = slashed.trim_end_matches('/');
    let Some(local) = local else { return spellings(stem) };
    let file = if sls.is_empty() {
        local.rsplit('/').next().map(str::to_owned)
    } else {
        [format!("{stem}.sls"), format!("{stem}/init.sls")].into_iter().find(|f| local.ends_with(f))
    };
    let Some(file) = file else {
        return map! { "tplpath" => local, "tplfile" => sls, "tpldir" => or_dot(folder_of(sls)) };
    };
    let folder = folder_of(&file);
    let mut places = map! {
        "tplpath" => local,
        "tplfile" => file.as_str(),
        "tpldir" => or_dot(folder),
        "tpldot" => folder.replace('/', "."),
    };
    places.extend(spellings(folder));
    places
}

fn spellings(folder: &str) -> Map {
    let separators =
        [("slspath", "/"), ("slsdotpath", "."), ("slscolonpath", ":"), ("sls_path", "_")];
    separators.into_iter().map(|(name, separator)| (name, folder.replace('/', separator))).collect()
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').unwrap_or_default().0
}

pub(super) fn or_dot(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}
