//! `git.latest` on a checkout that exists: a survey, then either the forecast or the work.

mod forecast;
mod work;

use super::goal::{Goal, Kind};
use super::latest::{Latest, Reset};
use super::{Journal, short};
use crate::Result;
use crate::error::fail;
use crate::execution::git::{Git, Refs};
use crate::states::Report;

/// How the branch gets to the goal.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    FastForward,
    HardReset,
    /// The goal has yet to be fetched.
    Unknown,
}

/// A change of branch.
#[derive(Clone, Copy)]
enum Switch<'a> {
    ToNew(&'a str),
    ToExisting(&'a str),
}

/// The checkout as it was found.
struct Update<'a> {
    latest: &'a Latest<'a>,
    git: &'a Git<'a>,
    goal: &'a Goal,
    head: Option<String>,
    branch: Option<String>,
    switch: Option<Switch<'a>>,
    /// Where `HEAD` is after the switch.
    base: Option<String>,
    tags: Refs,
    is_dirty: bool,
}

pub(super) fn run(latest: &Latest, goal: &Goal, journal: &mut Journal) -> Result<Report> {
    let git = &latest.target.git;
    let branches = git.local_refs("refs/heads/")?;
    let (head, branch) = (git.commit("HEAD")?, git.current_branch()?);
    let other = latest.branch.as_deref().filter(|wanted| Some(*wanted) != branch.as_deref());
    let (switch, base) = match other.map(|name| (name, branches.get(name))) {
        None => (None, head.clone()),
        Some((name, None)) => (Some(Switch::ToNew(name)), Some(goal.commit.clone())),
        Some((name, commit)) => (Some(Switch::ToExisting(name)), commit.cloned()),
    };
    let (tags, is_dirty) = (git.local_refs("refs/tags/")?, git.has_changes()?);
    Update { latest, git, goal, head, branch, switch, base, tags, is_dirty }.run(journal)
}

impl Update<'_> {
    fn is_there(&self) -> bool {
        self.goal.is(self.head.as_deref())
    }

    /// Whether `update_head: False` keeps `HEAD` from the goal.
    fn is_held_back(&self) -> bool {
        !self.latest.options.update_head && !self.is_there() && self.switch.is_none()
    }

    fn short_head(&self) -> &str {
        self.head.as_deref().map_or("None", short)
    }

    fn run(&self, journal: &mut Journal) -> Result<Report> {
        let Latest { target, reset, .. } = self.latest;
        if self.is_dirty && self.is_there() {
            if *reset != Reset::Always {
                return Ok(Report::success(format!(
                    "Repository {} is up-to-date, but with uncommitted changes. Set 'force_reset' \
                     to True to purge uncommitted changes.",
                    target.path
                )));
            } else if target.is_dry {
                journal.changes.insert("forced update", true);
                return Ok(Report::pending(format!(
                    "{} is up-to-date, but with uncommitted changes. Since 'force_reset' is set to \
                     True, these local changes would be reset. To only reset when there are \
                     changes in the remote repository, set 'force_reset' to 'remote-changes'.",
                    target.path
                )));
            }
        }
        let has_goal = self.has_goal()?;
        if has_goal && self.is_held_back() {
            return Ok(self.held_back());
        }
        let way = match (self.is_dirty && *reset != Reset::OnRemoteChanges, has_goal) {
            (true, _) => Move::HardReset,
            (false, true) => self.way()?,
            (false, false) => Move::Unknown,
        };
        self.check_allowed(way)?;
        let tracked = match self.switch {
            Some(Switch::ToExisting(name)) => Some(name),
            _ => self.branch.as_deref(),
        };
        let upstream = tracked.map(|branch| self.git.upstream(branch)).transpose()?.flatten();
        let tracking = self.goal.tracking(upstream.as_deref());
        let has_new_remote = self.latest.point_remote(journal)?;
        if target.is_dry {
            return Ok(self.foresee(way, has_goal, has_new_remote, tracking, journal));
        }
        self.apply(way, has_goal, tracking, journal)
    }

    /// Whether the goal is here already, under the name that the remote has for it.
    fn has_goal(&self) -> Result<bool> {
        let (goal, rev) = (self.goal, &self.latest.rev);
        let name = match &goal.kind {
            Kind::Head | Kind::Id => goal.commit.clone(),
            Kind::Branch(upstream) => format!("refs/remotes/{upstream}"),
            Kind::Tag => format!("refs/tags/{rev}"),
        };
        let held = self.git.commit(&name)?;
        if let Some(held) = held.as_deref().filter(|held| !goal.is(Some(held)))
            && goal.kind == Kind::Tag
            && self.latest.reset == Reset::Never
            && self.git.commit(&goal.commit)?.is_some()
        {
            return fail(format!(
                "'{rev}' is a tag, but the remote SHA1 for this tag ({}) doesn't match the local \
                 SHA1 ({}). Set 'force_reset' to True to force this update.",
                short(&goal.commit),
                short(held)
            ));
        }
        Ok(goal.is(held.as_deref()))
    }

    fn way(&self) -> Result<Move> {
        let Some(base) = &self.base else { return Ok(Move::FastForward) };
        let is_ancestor =
            self.git.ask(&["merge-base", "--is-ancestor", base, &self.goal.commit])?;
        Ok(is_ancestor.map_or(Move::HardReset, |_| Move::FastForward))
    }

    /// Fails if work would be lost that the arguments do not give up.
    fn check_allowed(&self, way: Move) -> Result<()> {
        if way == Move::HardReset && self.latest.reset == Reset::Never {
            return fail(self.not_fast_forward());
        } else if self.switch.is_some() && self.is_dirty && !self.latest.options.force_checkout {
            return fail(format!(
                "Local branch '{}' has uncommitted changes. Set 'force_checkout' to True to \
                 discard them and proceed.",
                self.branch.as_deref().unwrap_or("None")
            ));
        }
        Ok(())
    }

    fn not_fast_forward(&self) -> String {
        let (old, new) = (self.base.as_deref().map_or("None", short), short(&self.goal.commit));
        let from = if self.is_dirty && old != new { format!("from {old} ") } else { String::new() };
        let switch = self.switch.map(|(Switch::ToNew(name) | Switch::ToExisting(name))| {
            format!(" (after checking out local branch '{name}')")
        });
        let obstacle = if self.is_dirty {
            "there are uncommitted changes. Set 'force_reset' to True (or 'remote-changes') to \
             force this update and discard these changes"
        } else {
            "this is not a fast-forward merge. Set 'force_reset' to True to force this update"
        };
        let (switch, advice) = (switch.unwrap_or_default(), self.advice().unwrap_or_default());
        format!("Repository would be updated {from}to {new}{switch}, but {obstacle}.{advice}")
    }

    /// How the argument `branch` might make a reset needless.
    fn advice(&self) -> Option<String> {
        let (rev, local) = (&self.latest.rev, self.branch.as_deref().unwrap_or("None"));
        if self.latest.branch.is_some() {
            return None;
        } else if self.goal.kind != Kind::Head {
            return (rev != local).then(|| {
                format!(
                    " The desired rev ({rev}) differs from the name of the local branch ({local}), \
                     if the desired rev is a branch name then a forced update could possibly be \
                     avoided by setting the 'branch' argument to '{rev}' instead."
                )
            });
        }
        let mut heads = self.latest.remote_names("refs/heads/");
        let (default, _) = heads.find(|(_, commit)| **commit == self.goal.commit)?;
        (default != local).then(|| {
            format!(
                " The default remote branch ({default}) differs from the local branch ({local}). \
                 This could be caused by changing the default remote branch, or if the local \
                 branch was manually changed. Rather than forcing an update, it may be advisable \
                 to set the 'branch' argument to '{default}' instead. To ensure that this state \
                 follows the '{default}' branch instead of the remote HEAD, set the 'rev' argument \
                 to '{default}'."
            )
        })
    }

    fn held_back(&self) -> Report {
        let place = match self.goal.kind {
            Kind::Head => format!("Remote head ({})", short(&self.goal.commit)),
            _ => self.goal.place.clone(),
        };
        Report::success(format!(
            "{place} is already present and local HEAD ({}) does not match, but \
             update_head=False. HEAD has not been updated locally.",
            self.short_head()
        ))
    }

    /// The tags to fetch. For their sake alone, a shallow clone is not given their histories.
    fn new_tags(&self, has_goal: bool) -> Vec<&str> {
        let is_spared = has_goal && self.latest.options.depth.is_some();
        if is_spared { Vec::new() } else { self.latest.missing_tags(&self.tags) }
    }

    /// The tags to delete.
    fn stale_tags(&self) -> Vec<&str> {
        let is_stale = |tag: &&str| !self.latest.refs.contains_key(&format!("refs/tags/{tag}"));
        let tags = self.tags.keys().map(String::as_str);
        tags.filter(|_| self.latest.options.sync_tags).filter(is_stale).collect()
    }

    fn note_stale_tags(&self, tense: &str, journal: &mut Journal) {
        let stale = self.stale_tags();
        if !stale.is_empty() {
            let names = stale.join(", ");
            journal.note(format!(
                "The following tags {tense} removed from the local checkout: {names}"
            ));
            journal.changes.insert("deleted_tags", stale);
        }
    }
}
