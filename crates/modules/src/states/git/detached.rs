//! `git.detached`.

use saltire_value::Value;

use super::goal::Goal;
use super::target::{Target, name_in};
use super::{Journal, after, is_id};
use crate::error::fail;
use crate::execution::cmd::operand;
use crate::execution::git::{StateLogin, redact};
use crate::function::{Named, Parameters};
use crate::states::{Report, State};
use crate::{Result, function};

#[derive(Parameters)]
struct Options {
    #[default("origin")]
    remote: String,
    #[default(false)]
    force_clone: bool,
    #[default(false)]
    force_checkout: bool,
    #[default(true)]
    fetch_remote: bool,
    #[default(false)]
    hard_reset: bool,
    #[default(false)]
    submodules: bool,
}

struct Detached<'a> {
    target: Target<'a>,
    rev: String,
    options: Options,
}

/// Makes `target` a clone of the repository `name`, with the commit of `rev` checked out on no
/// branch. `hard_reset` first discards uncommitted changes. With `fetch_remote: False`, `rev` must
/// be in the clone already. The other arguments are those of `git.latest`.
#[function]
fn detached(
    state: &State,
    name: String,
    rev: Value,
    target: String,
    login: Named<StateLogin>,
    options: Options,
) -> Result<Report> {
    let rev = name_in("rev", &rev)?;
    operand("remote", &options.remote)?;
    if !target.starts_with('/') {
        return fail(format!("Target '{target}' is not an absolute path"));
    }
    let detached = Detached { target: Target::new(state, &name, &target, login)?, rev, options };
    Journal::keep(|journal| detached.run(journal))
}

impl Detached<'_> {
    fn run(&self, journal: &mut Journal) -> Result<Report> {
        let Self { target, rev, options } = self;
        let is_new = !target.has(".git");
        if is_new && let Some(foreseen) = self.clone_anew(journal)? {
            return Ok(foreseen);
        }
        let head = if is_new { None } else { target.git.commit("HEAD")? };
        let held = if is_id(rev) { target.git.commit(rev)? } else { None };
        if held.is_none()
            && let Some(foreseen) = self.refresh(head.as_deref(), journal)?
        {
            return Ok(foreseen);
        }
        let (commit, shown) = self.resolve()?;
        if options.hard_reset {
            if !target.is_dry {
                target.reset_to("HEAD")?;
                journal.note("Repository was reset to HEAD before checking out revision");
            } else if target.git.has_changes()? {
                let comment = format!("Hard reset to HEAD would be performed on {}", target.path);
                return Ok(Report::pending(comment));
            }
        }
        let is_there = head.as_ref() == Some(&commit);
        if !is_there && target.is_dry {
            journal.moved("HEAD", head, &shown);
            let comment = format!("Commit ID {shown} would be checked out at {}", target.path);
            return Ok(Report::pending(comment));
        } else if !is_there {
            target.check_out(options.force_checkout, &[&commit])?;
            journal.moved("HEAD", head, commit);
            journal.note(format!("Commit ID {shown} was checked out at {}", target.path));
        }
        if options.submodules && !target.is_dry {
            target.update_submodules()?;
            journal.note("Submodules were updated");
        }
        if is_there {
            journal.note("Already checked out at correct revision");
        }
        Ok(Report::success(journal.story()))
    }

    fn clone_anew(&self, journal: &mut Journal) -> Result<Option<Report>> {
        let Self { target, rev, options } = self;
        // A clone with nothing checked out would pass for a finished one, and a folder is not
        // emptied for a remote that is out of reach.
        if (options.force_clone || !target.is_dry)
            && Goal::find(rev, &options.remote, &target.remote_refs()?).is_none()
        {
            return fail(format!("Revision '{rev}' does not exist"));
        }
        if let Some(foreseen) = target.clear(options.force_clone, journal)? {
            journal.changes.clear();
            return Ok(Some(foreseen));
        }
        target.clone_with(&["--no-checkout", "--origin", &options.remote])?;
        journal.note(format!("{} cloned to {}", target.url, target.path));
        Ok(None)
    }

    /// Points the remote at `name`, and fetches it. A dry run ends here if that would matter.
    fn refresh(&self, head: Option<&str>, journal: &mut Journal) -> Result<Option<Report>> {
        let Self { target, rev, options } = self;
        let (Target { git, url, address, .. }, remote) = (target, &options.remote);
        let old = git.remote_url(remote)?;
        if old.as_ref() != Some(address) {
            if target.is_dry {
                return Ok(Some(Report::pending(format!("Remote {remote} would be set to {url}"))));
            }
            git.set_remote(remote, address)?;
            let old = redact(old.as_deref().unwrap_or("None"));
            journal.note(format!("Remote {remote} updated from '{old}' to '{url}'"));
        }
        if options.fetch_remote && target.is_dry {
            let goal = Goal::find(rev, remote, &target.remote_refs()?);
            let is_current = goal.is_some_and(|goal| goal.is(head))
                && self.find()?.is_some_and(|commit| Some(&*commit) == head);
            let comment = format!("Repository remote {remote} would be fetched");
            return Ok((!is_current).then(|| Report::pending(comment)));
        } else if options.fetch_remote {
            let heads = format!("refs/heads/*:refs/remotes/{remote}/*");
            let news = git.fetch(true, &[remote, &heads, "+refs/tags/*:refs/tags/*"]);
            if !news.map_err(after("Fetch failed:\n\n"))?.is_empty() {
                journal.note(format!("Remote {remote} was fetched, resulting in updated refs"));
            }
        }
        Ok(None)
    }

    /// The commit that the clone has for `rev`.
    fn find(&self) -> Result<Option<String>> {
        let (rev, remote) = (&self.rev, &self.options.remote);
        let names = [format!("refs/remotes/{remote}/{rev}"), format!("refs/tags/{rev}")];
        let names = names.iter().chain(is_id(rev).then_some(rev));
        names.map(|name| self.target.git.commit(name)).find_map(Result::transpose).transpose()
    }

    /// That commit, and how a comment names it.
    fn resolve(&self) -> Result<(String, String)> {
        let Some(commit) = self.find()? else {
            return fail(format!("Revision '{}' does not exist", self.rev));
        };
        let given = Some(self.rev.to_lowercase()).filter(|rev| commit.starts_with(rev));
        Ok((commit.clone(), given.unwrap_or(commit)))
    }
}
