//! The functions that name or reach another repository.

use saltire_value::{Map, Value};

use super::repository::refs;
use super::run::{Git, Login, Plain, WithKey, WithLogin};
use super::url::{redact, with_login};
use super::{if_given, with_flags};
use crate::error::fail;
use crate::execution::cmd::operand;
use crate::files::{Permissions, make_folders};
use crate::function::{Items, Named, Parameters};
use crate::{Context, Error, Result, function};

/// Clones `url` into `cwd`, or into the folder `name` in there.
///
/// Here and wherever a remote is reached, `identity` is an SSH key or a list of them to try, each a
/// path or a `salt://` URL. `https_user` and `https_pass` become part of the remote's URL.
#[function]
fn clone(
    context: &Context,
    cwd: String,
    url: Option<String>,
    name: Option<String>,
    given: Named<WithLogin>,
) -> Result<bool> {
    let url = url.filter(|url| !url.is_empty());
    let url = url.ok_or_else(|| Error::Invocation("Missing 'url' argument".to_owned()))?;
    let git = Git::new(context, given)?;
    let (address, folder) = (git.address(&url)?, git.path(&cwd));
    let (git, dest) = match name {
        Some(name) => {
            make_folders(&folder, &Permissions::default())?;
            (git.at(&cwd), name)
        }
        None => (git, folder.to_string_lossy().into_owned()),
    };
    git.reach(&git.line(&["clone"], &["--", &address, &dest])).map(|_| true)
}

/// Fetches from a remote, and returns the `new branches`, `new tags` and `updated branches`.
#[function]
fn fetch(
    context: &Context,
    cwd: String,
    remote: Option<String>,
    #[default(false)] force: bool,
    refspecs: Items,
    given: Named<WithKey>,
) -> Result<Map> {
    let mut operands = if_given("remote", &remote)?;
    for refspec in &refspecs.0 {
        operands.push(operand("refspecs", refspec)?);
    }
    Git::open(context, &cwd, given)?.fetch(force, &operands)
}

/// Returns the refs of a remote, which is a URL or a remote of the repository `cwd`.
#[function]
fn ls_remote(
    context: &Context,
    cwd: Option<String>,
    #[default("origin")] remote: String,
    r#ref: Option<String>,
    given: Named<WithLogin>,
) -> Result<Map> {
    let git = Git::new(context, given)?;
    let git = cwd.map(|cwd| git.at(&cwd)).unwrap_or(git);
    let address = git.address(&remote)?;
    let end = [vec![address.as_str()], if_given("ref", &r#ref)?].concat();
    Ok(refs(&git.reach(&git.line(&["ls-remote"], &end))?).into_iter().collect())
}

/// Returns the refs at `url`. `heads`, `tags` and the pattern `filter` narrow them down.
#[function]
fn remote_refs(
    context: &Context,
    url: String,
    #[default(false)] heads: bool,
    #[default(false)] tags: bool,
    given: Named<Login>,
    filter: Option<String>,
) -> Result<Map> {
    let git = Git::new(context, given)?;
    let address = git.address(&url)?;
    let start = with_flags(&["ls-remote"], &[("--heads", heads), ("--tags", tags)]);
    let words = [start, vec![&address], if_given("filter", &filter)?].concat();
    Ok(refs(&git.reach(&words)?).into_iter().collect())
}

/// Runs `git pull` with `opts`.
#[function]
fn pull(context: &Context, cwd: String, given: Named<WithKey>) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.reach(&git.line(&["pull"], &[]))
}

/// Pushes a ref to a remote.
#[function]
fn push(
    context: &Context,
    cwd: String,
    remote: Option<String>,
    r#ref: Option<String>,
    given: Named<WithKey>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.reach(
        &git.line(&["push"], &[if_given("remote", &remote)?, if_given("ref", &r#ref)?].concat()),
    )
}

/// Runs `git submodule` with a `command`, such as `update`.
#[function]
fn submodule(
    context: &Context,
    cwd: String,
    command: String,
    given: Named<WithKey>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.reach(&git.line(&["submodule", operand("command", &command)?], &[]))
}

fn listed(git: &Git, redact_auth: bool) -> Result<Map> {
    let mut remotes = Map::new();
    for line in git.run(&["remote", "--verbose"])?.lines() {
        let Some((name, rest)) = line.split_once('\t') else { continue };
        for action in ["fetch", "push"] {
            if let Some((url, _)) = rest.rsplit_once(&format!(" ({action})"))
                && let Value::Map(urls) = remotes.entry(name.into()).or_insert(Map::new().into())
            {
                urls.insert(action, if redact_auth { redact(url) } else { url.to_owned() });
            }
        }
    }
    Ok(remotes)
}

fn one(git: &Git, cwd: &str, remote: &str, redact_auth: bool) -> Result<Value> {
    let missing =
        || fail(format!("Remote '{remote}' not present in git checkout located at {cwd}"));
    listed(git, redact_auth)?.remove(remote).map_or_else(missing, Ok)
}

/// Returns each remote's URLs for `fetch` and `push`, without passwords unless `redact_auth=False`.
#[function]
fn remotes(
    context: &Context,
    cwd: String,
    given: Named<Plain>,
    #[default(true)] redact_auth: bool,
) -> Result<Map> {
    listed(&Git::open(context, &cwd, given)?, redact_auth)
}

/// The same, for one remote.
#[function]
fn remote_get(
    context: &Context,
    cwd: String,
    #[default("origin")] remote: String,
    given: Named<Plain>,
    #[default(true)] redact_auth: bool,
) -> Result<Value> {
    one(&Git::open(context, &cwd, given)?, &cwd, &remote, redact_auth)
}

#[derive(Parameters)]
struct Urls {
    https_user: Option<String>,
    https_pass: Option<String>,
    push_url: Option<String>,
    push_https_user: Option<String>,
    push_https_pass: Option<String>,
}

/// Adds a remote, or gives it other URLs, and returns them.
#[function]
fn remote_set(
    context: &Context,
    cwd: String,
    url: String,
    #[default("origin")] remote: String,
    given: Named<Plain>,
    urls: Urls,
) -> Result<Value> {
    let git = Git::open(context, &cwd, given)?;
    let address = |url: &str, user: &Option<String>, password: &Option<String>| {
        with_login(operand("url", url)?, user.as_deref(), password.as_deref())
    };
    let push = urls.push_url.as_deref();
    let push =
        push.map(|url| address(url, &urls.push_https_user, &urls.push_https_pass)).transpose()?;
    git.set_remote(&remote, &address(&url, &urls.https_user, &urls.https_pass)?)?;
    if let Some(push) = push {
        git.run(&["remote", "set-url", "--push", &remote, &push])?;
    }
    one(&git, &cwd, &remote, true)
}
