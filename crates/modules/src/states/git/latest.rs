//! `git.latest`: its arguments, new clones, and bare repositories.

use saltire_value::pattern::Glob;
use saltire_value::{Map, Value};

use super::goal::{Goal, Kind};
use super::target::{Target, name_in};
use super::{Journal, after, update};
use crate::error::fail;
use crate::execution::cmd::operand;
use crate::execution::git::{Refs, StateLogin, redact};
use crate::function::{Named, Parameters};
use crate::states::{Report, State};
use crate::{Result, function};

#[derive(Parameters)]
pub(super) struct Options {
    #[default(true)]
    pub(super) update_head: bool,
    #[default(false)]
    pub(super) force_checkout: bool,
    #[default(false)]
    force_clone: bool,
    #[default(false)]
    force_fetch: bool,
    #[default(false)]
    force_reset: Value,
    #[default(false)]
    pub(super) submodules: bool,
    #[default(false)]
    bare: bool,
    #[default(false)]
    mirror: bool,
    #[default("origin")]
    pub(super) remote: String,
    #[default(true)]
    fetch_tags: bool,
    #[default(true)]
    pub(super) sync_tags: bool,
    pub(super) depth: Option<i64>,
    #[default("*")]
    refspec_branch: String,
    #[default("*")]
    refspec_tag: String,
}

/// When local commits and changes may be thrown away.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reset {
    Never,
    OnRemoteChanges,
    Always,
}

/// One run of the state.
pub(super) struct Latest<'a> {
    pub(super) target: Target<'a>,
    pub(super) rev: String,
    pub(super) branch: Option<String>,
    pub(super) reset: Reset,
    pub(super) options: Options,
    /// The remote's.
    pub(super) refs: Refs,
}

/// Makes `target` a clone of the repository `name`, at the remote's `rev`: a branch, a tag or a
/// commit's id. `branch` names the local branch; without it, the current one is moved.
///
/// Only a fast-forward is made, and uncommitted changes stop it, but for these:
///
///     force_reset       True to discard local commits and changes; 'remote-changes' to do so only
///                       when there is something to update to
///     force_checkout    discard changes that are in the way of another `branch`
///     force_fetch       take a branch whose history the remote has rewritten
///     force_clone       empty a `target` that is not a repository
///
/// `sync_tags` deletes the tags that the remote lacks. `identity` is an SSH key or a list of them,
/// each a path or a `salt://` URL. `https_user` and `https_pass` become part of the remote's URL.
///
///     https://git.example.com/site.git:
///       git.latest:
///         - target: /srv/site
///         - rev: stable
///         - user: deploy
#[function]
fn latest(
    state: &State,
    name: String,
    target: String,
    #[default("HEAD")] rev: Value,
    branch: Option<Value>,
    login: Named<StateLogin>,
    mut options: Options,
) -> Result<Report> {
    if operand("remote", &options.remote)?.is_empty() {
        return fail("'remote' argument is required");
    } else if target.is_empty() {
        return fail("'target' argument is required");
    }
    let rev = name_in("rev", &rev)?;
    let reset = match &options.force_reset {
        Value::Bool(true) | Value::Int(1) => Reset::Always,
        Value::Bool(false) | Value::Int(0) => Reset::Never,
        Value::Str(word) if word == "remote-changes" => Reset::OnRemoteChanges,
        _ => return fail("'force_reset' must be one of True, False, or 'remote-changes'"),
    };
    if !target.starts_with('/') {
        return fail(format!("target '{target}' is not an absolute path"));
    }
    let branch = branch.map(|branch| name_in("branch", &branch)).transpose()?;
    let target = Target::new(state, &name, &target, login)?;
    options.bare |= options.mirror;
    if options.bare && rev != "HEAD" {
        return fail("'rev' is not compatible with the 'mirror' and 'bare' arguments");
    }
    let latest = Latest { refs: target.remote_refs()?, target, rev, branch, reset, options };
    Journal::keep(|journal| latest.run(journal))
}

impl Latest<'_> {
    fn run(&self, journal: &mut Journal) -> Result<Report> {
        let Self { target, rev, options, .. } = self;
        let goal = Goal::find(rev, &options.remote, &self.refs).filter(|_| !options.bare);
        let is_named = |goal: &Goal| matches!(goal.kind, Kind::Branch(_) | Kind::Tag);
        if options.depth.is_some() && !goal.as_ref().is_some_and(is_named) {
            return fail(
                "When 'depth' is used, 'rev' must be set to the name of a branch or tag on the \
                 remote repository",
            );
        } else if goal.is_none() && rev != "HEAD" {
            return fail(format!("No revision matching '{rev}' exists in the remote repository"));
        }
        if !target.has(if options.bare { "refs" } else { ".git" }) {
            return self.clone_anew(goal.as_ref(), journal);
        }
        match goal {
            Some(goal) => update::run(self, &goal, journal),
            None if options.bare => self.update_bare(journal),
            None if target.git.commit("HEAD")?.is_some() => fail(
                "Remote repository is empty, cannot update from a non-empty to an empty repository",
            ),
            None => Ok(self.up_to_date(journal)),
        }
    }

    fn clone_anew(&self, goal: Option<&Goal>, journal: &mut Journal) -> Result<Report> {
        let Self { target, options, .. } = self;
        if let Some(foreseen) = target.clear(options.force_clone, journal)? {
            journal.changes.insert("new", target.arrow());
            return Ok(foreseen);
        }
        let (mut words, manner) = match (options.mirror, options.bare) {
            (true, _) => (vec!["--mirror"], " as mirror"),
            (false, true) => (vec!["--bare"], " as bare repository"),
            (false, false) => (Vec::new(), ""),
        };
        if options.remote != "origin" {
            words.extend(["--origin", &options.remote]);
        }
        let depth = options.depth.map(|depth| depth.to_string());
        words.extend(depth.iter().flat_map(|depth| ["--depth", depth, "--branch", &self.rev]));
        target.clone_with(&words)?;
        journal.changes.insert("new", target.arrow());
        journal.note(format!("{} cloned to {}{manner}", target.url, target.path));
        if let Some(goal) = goal {
            self.position_clone(goal, journal)?;
        }
        if let Some(commit) = target.git.commit("HEAD")? {
            journal.moved("revision", (), commit);
        }
        Ok(Report::success(journal.story()))
    }

    fn position_clone(&self, goal: &Goal, journal: &mut Journal) -> Result<()> {
        let (target, git) = (&self.target, &self.target.git);
        if let Some(branch) = &self.branch
            && !git.local_refs("refs/heads/")?.contains_key(branch)
        {
            target.check_out(false, &["-b", branch, goal.start()])?;
            let start = &goal.place;
            journal
                .note(format!("Branch '{branch}' checked out, with {start} as a starting point"));
        }
        let Some(branch) = git.current_branch()? else {
            return fail(format!(
                "Remote HEAD refers to a ref that does not exist. This can happen when the default \
                 branch on the remote repository is renamed or deleted. {WORKAROUND}"
            ));
        };
        if !goal.is(git.commit("HEAD")?.as_deref()) {
            target.reset_to(&goal.commit)?;
            journal.note(format!("Repository was reset to {}", goal.place));
        }
        if let Some(tracking) = goal.tracking(git.upstream(&branch)?.as_deref()) {
            tracking.apply(git, journal)?;
        }
        if self.options.submodules { target.update_submodules() } else { Ok(()) }
    }

    fn update_bare(&self, journal: &mut Journal) -> Result<Report> {
        let Target { git, path, is_dry, .. } = &self.target;
        let (remote, old) = (&self.options.remote, git.commit("HEAD")?);
        self.point_remote(journal)?;
        if *is_dry {
            let (held, glob) = (git.local_refs("refs/")?, Glob::new(&self.options.refspec_branch));
            let is_held = |name: &str, commit| {
                let copies = [format!("heads/{name}"), format!("remotes/{remote}/{name}")];
                copies.iter().any(|copy| held.get(copy) == Some(commit))
            };
            let mut heads = self.remote_names("refs/heads/").filter(|(name, _)| glob.matches(name));
            if heads.all(|(name, commit)| is_held(name, commit))
                && self.missing_tags(&git.local_refs("refs/tags/")?).is_empty()
            {
                return Ok(self.up_to_date(journal));
            }
            journal.note(format!("Bare repository at {path} would be fetched"));
            return Ok(Report::pending(journal.story()));
        }
        let outcome = if self.fetch()?.is_empty() { "" } else { ", resulting in updated refs" };
        journal.note(format!("Bare repository at {path} was fetched{outcome}"));
        self.conclude(old, journal)
    }

    /// The remote's refs in `folder`, by the rest of their names.
    pub(super) fn remote_names(&self, folder: &str) -> impl Iterator<Item = (&str, &String)> {
        let refs = self.refs.iter().filter(|(name, _)| !name.ends_with("^{}"));
        refs.filter_map(move |(name, commit)| Some((name.strip_prefix(folder)?, commit)))
    }

    /// The tags that a fetch would bring.
    pub(super) fn missing_tags(&self, held: &Refs) -> Vec<&str> {
        let glob = Glob::new(&self.options.refspec_tag);
        let tags = self.remote_names("refs/tags/").map(|(name, _)| name);
        tags.filter(|tag| self.options.fetch_tags && glob.matches(tag) && !held.contains_key(*tag))
            .collect()
    }

    /// Gives the remote its URL, and says whether it had another.
    pub(super) fn point_remote(&self, journal: &mut Journal) -> Result<bool> {
        let (Target { git, address, url, is_dry, .. }, remote) =
            (&self.target, &self.options.remote);
        let old = git.remote_url(remote)?;
        if old.as_ref() == Some(address) {
            return Ok(false);
        } else if !is_dry {
            git.set_remote(remote, address)?;
        }
        let (tense, new) = (if *is_dry { "would be " } else { "" }, redact(address));
        match old.as_deref().map(redact) {
            Some(old) => {
                journal.note(format!("Remote '{remote}' {tense}changed from {old} to {new}"))
            }
            None => {
                journal.note(format!("Remote '{remote}' {tense}set to {new}"));
                journal.changes.insert("new", format!("{url} => {remote}"));
            }
        }
        Ok(true)
    }

    pub(super) fn fetch(&self) -> Result<Map> {
        let Options { remote, refspec_branch: heads, refspec_tag: tags, .. } = &self.options;
        let heads = format!("refs/heads/{heads}:refs/remotes/{remote}/{heads}");
        let operands = [remote.as_str(), &heads, &format!("+refs/tags/{tags}:refs/tags/{tags}")];
        let operands = if self.options.fetch_tags { &operands } else { &operands[..1] };
        self.target.git.fetch(self.options.force_fetch, operands).map_err(after(
            "Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to \
             not being able to fast-forward. Output of the fetch command follows:\n\n",
        ))
    }

    /// The report of a real run, which found `HEAD` at `old`.
    pub(super) fn conclude(&self, old: Option<String>, journal: &mut Journal) -> Result<Report> {
        let new = self.target.git.commit("HEAD")?;
        if new == old {
            return Ok(self.up_to_date(journal));
        }
        journal.moved("revision", old, new);
        Ok(Report::success(journal.story()))
    }

    pub(super) fn up_to_date(&self, journal: &Journal) -> Report {
        let mut comment = format!("Repository {} is up-to-date", self.target.path);
        if !journal.notes.is_empty() {
            let tense = if self.target.is_dry { "that would be " } else { "" };
            comment += &format!("\n\nChanges {tense}made: {}", journal.story());
        }
        Report::success(comment)
    }
}

pub(super) const WORKAROUND: &str = "If you are unable to fix the remote repository, you can work \
    around this by setting the 'branch' argument (which will ensure that the named branch is \
    created if it does not already exist).";
