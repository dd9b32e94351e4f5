//! What `rev` comes to in the remote repository.

use super::{Journal, is_id, short};
use crate::Result;
use crate::execution::git::{Git, Refs};

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Head,
    /// With the name under which a checkout has it, such as `origin/main`.
    Branch(String),
    Tag,
    Id,
}

pub(super) struct Goal {
    pub(super) kind: Kind,
    /// Perhaps only its start, for [`Kind::Id`].
    pub(super) commit: String,
    /// As a comment names it.
    pub(super) place: String,
}

impl Goal {
    pub(super) fn find(rev: &str, remote: &str, refs: &Refs) -> Option<Self> {
        let named = |kind, label: &str, commit: &String| {
            Some(Self {
                place: format!("{label} ({})", short(commit)),
                commit: commit.clone(),
                kind,
            })
        };
        let tag = |end| refs.get(&format!("refs/tags/{rev}{end}"));
        if rev == "HEAD" {
            named(Kind::Head, "remote HEAD", refs.get(rev)?)
        } else if let Some(commit) = refs.get(&format!("refs/heads/{rev}")) {
            let upstream = format!("{remote}/{rev}");
            named(Kind::Branch(upstream.clone()), &upstream, commit)
        } else if let Some(commit) = tag("^{}").or_else(|| tag("")) {
            named(Kind::Tag, rev, commit)
        } else {
            let commit = is_id(rev).then(|| rev.to_lowercase())?;
            Some(Self { kind: Kind::Id, place: short(&commit).to_owned(), commit })
        }
    }

    pub(super) fn is(&self, commit: Option<&str>) -> bool {
        commit.is_some_and(|commit| commit.starts_with(&self.commit))
    }

    /// What a new branch starts from. From a remote's branch, git has it track that.
    pub(super) fn start(&self) -> &str {
        match &self.kind {
            Kind::Branch(upstream) => upstream,
            _ => &self.commit,
        }
    }

    /// What a branch that now tracks `upstream` needs.
    pub(super) fn tracking(&self, upstream: Option<&str>) -> Option<Tracking<'_>> {
        match (&self.kind, upstream) {
            (Kind::Branch(wanted), None) => Some(Tracking::Set(wanted)),
            (Kind::Branch(wanted), Some(old)) if old != wanted => Some(Tracking::Update(wanted)),
            (Kind::Tag | Kind::Id, Some(_)) => Some(Tracking::Unset),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Tracking<'a> {
    Set(&'a str),
    Update(&'a str),
    Unset,
}

impl Tracking<'_> {
    /// `tense` is `was` or `would be`.
    pub(super) fn describe(self, tense: &str) -> String {
        match self {
            Self::Set(upstream) => format!("Tracking branch {tense} set to {upstream}"),
            Self::Update(upstream) => format!("Tracking branch {tense} updated to {upstream}"),
            Self::Unset => format!("Tracking branch {tense} unset"),
        }
    }

    pub(super) fn apply(self, git: &Git, journal: &mut Journal) -> Result<()> {
        match self {
            Self::Set(upstream) | Self::Update(upstream) => {
                git.run(&["branch", "--set-upstream-to", upstream])
            }
            Self::Unset => git.run(&["branch", "--unset-upstream"]),
        }?;
        journal.note(self.describe("was"));
        Ok(())
    }
}
