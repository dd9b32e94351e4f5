//! What both the functions and the states do with a repository.

use saltire_value::{Map, Value, map, python};

use super::run::Git;
use super::url::with_login;
use crate::Result;
use crate::execution::cmd::operand;
use crate::execution::push_under;
use crate::function::Parameters;

/// Commits by the full names of their refs, in the remote's order.
pub(crate) type Refs = indexmap::IndexMap<String, String>;

pub(super) fn refs(listing: &str) -> Refs {
    let lines = listing.lines().filter_map(|line| line.split_once(char::is_whitespace));
    lines.map(|(commit, name)| (name.trim().to_owned(), commit.to_owned())).collect()
}

#[derive(Parameters)]
pub(crate) struct Layout {
    pub(crate) template: Option<String>,
    pub(crate) separate_git_dir: Option<String>,
    shared: Option<Value>,
}

impl Git<'_> {
    /// `url` with `https_user` and `https_pass` in it.
    pub(crate) fn address(&self, url: &str) -> Result<String> {
        with_login(operand("url", url)?, self.https_user.as_deref(), self.https_pass.as_deref())
    }

    pub(crate) fn remote_refs(&self, address: &str) -> Result<Refs> {
        Ok(refs(&self.reach(&["ls-remote", address])?))
    }

    /// The refs under `folder`, such as `refs/tags/`, by the rest of their names.
    pub(crate) fn local_refs(&self, folder: &str) -> Result<Refs> {
        let all =
            refs(&self.run(&["for-each-ref", "--format=%(objectname) %(refname)", folder])?);
        let within = |(name, id): (String, _)| Some((name.strip_prefix(folder)?.to_owned(), id));
        Ok(all.into_iter().filter_map(within).collect())
    }

    /// The commit that `rev` stands for, if the repository has it.
    pub(crate) fn commit(&self, rev: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{rev}^{{commit}}")])
    }

    /// It is `HEAD` if that is detached, and `None` before the first commit.
    pub(crate) fn current_branch(&self) -> Result<Option<String>> {
        let name = self.ask(&["rev-parse", "--symbolic-full-name", "HEAD", "--"])?;
        let name = name.as_deref().and_then(|name| name.lines().next());
        Ok(name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()))
    }

    /// The branch that `branch` tracks, such as `origin/main`.
    pub(crate) fn upstream(&self, branch: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--abbrev-ref", &format!("{branch}@{{upstream}}")])
    }

    /// Whether a tracked file differs from `HEAD`.
    pub(crate) fn has_changes(&self) -> Result<bool> {
        let words = ["diff", "--quiet", "HEAD", "--"];
        Ok(self.with_option("ignore_retcode").attempt(&words)?.retcode == 1)
    }

    /// As it is stored, before any `insteadOf` applies.
    pub(crate) fn remote_url(&self, remote: &str) -> Result<Option<String>> {
        self.ask(&["config", "--get", &format!("remote.{remote}.url")])
    }

    /// The remote keeps its branches, and those that track them go on doing so.
    pub(crate) fn set_remote(&self, remote: &str, address: &str) -> Result<()> {
        let verb = if self.remote_url(remote)?.is_some() { "set-url" } else { "add" };
        self.run(&["remote", verb, operand("remote", remote)?, address])?;
        self.ask(&["config", "--unset-all", &format!("remote.{remote}.pushurl")]).map(drop)
    }

    /// Returns the refs that are new or have moved forward.
    pub(crate) fn fetch(&self, force: bool, operands: &[&str]) -> Result<Map> {
        let start: &[_] = if force { &["fetch", "--force"] } else { &["fetch"] };
        let output = self.merging_output().reach(&self.line(start, operands))?;
        let mut news = Map::new();
        for line in output.lines() {
            let Some((summary, _)) = line.trim_start_matches([' ', '*']).rsplit_once("->") else {
                continue;
            };
            let new = [("[new branch]", "new branches"), ("[new tag]", "new tags")];
            let new =
                new.into_iter().find_map(|(mark, key)| Some((key, summary.strip_prefix(mark)?)));
            if let Some((key, name)) = new {
                push_under(&mut news, key, name.trim());
            } else if let Some((range, name)) = summary.split_once(' ')
                && let Some((old, new)) = range.split_once("..")
                && let Value::Map(updated) =
                    news.entry("updated branches".into()).or_insert(Map::new().into())
            {
                updated.insert(name.trim(), map! { "old" => old, "new" => new });
            }
        }
        Ok(news)
    }

    pub(crate) fn init(&self, path: &str, bare: bool, layout: &Layout) -> Result<String> {
        let shared = layout.shared.as_ref().map(|shared| match shared {
            Value::Int(digits) => format!("0{digits}"),
            other => python::str(other).to_lowercase(),
        });
        let settings = [
            ("template", &layout.template),
            ("separate-git-dir", &layout.separate_git_dir),
            ("shared", &shared),
        ];
        let option = |(name, value): (_, &Option<_>)| Some(format!("--{name}={}", value.as_ref()?));
        let options: Vec<_> = settings.into_iter().filter_map(option).collect();
        let mut start = vec!["init"];
        start
            .extend(bare.then_some("--bare").into_iter().chain(options.iter().map(String::as_str)));
        self.run(&self.line(&start, &[&self.path(path).to_string_lossy()]))
    }
}
