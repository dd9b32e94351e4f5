//! The copies of the remotes of the external pillar `git`.

use saltire_config::git::PillarRemote;
use saltire_modules::function::Function;
use saltire_modules::git::{self, Use};
use saltire_modules::{Result, function, functions};
use saltire_value::Map;

use super::{Context, failed};

pub fn functions() -> Vec<Function<Context>> {
    functions![update]
}

/// Fetches the remotes now, and says of each whether it changed. It fails if one cannot be fetched.
///
/// `branch` and `repo`, which is a URL or a `name`, pick some of them.
#[function]
fn update(context: &Context, branch: Option<String>, repo: Option<String>) -> Result<Map> {
    let config = &context.config;
    let remotes = config.git.pillars.iter().flat_map(|(_, group)| group);
    let is_picked = |it: &PillarRemote| {
        branch.as_ref().is_none_or(|branch| *branch == it.branch)
            && repo.as_ref().is_none_or(|repo| it.remote.is_called(repo))
    };
    let picked: Vec<_> =
        remotes.zip(Use::Pillar.mirrors(config)).filter(|it| is_picked(it.0)).collect();
    if picked.is_empty() {
        return Err(failed(match branch.or(repo) {
            Some(_) => "Specified git branch/repo not found in ext_pillar config",
            None => "No git_pillar remotes are configured",
        }));
    }
    let mirrors = git::distinct(picked.iter().map(|(_, mirror)| mirror.clone()).collect());
    let changes = super::fileserver::fetch(&mirrors)?;
    let results = picked.iter().map(|(options, mirror)| {
        let has_changed =
            mirrors.iter().zip(&changes).any(|(it, has)| *has && it.shares_copy_with(mirror));
        (format!("{} {}", options.branch, mirror.url()), has_changed)
    });
    Ok(results.collect())
}
