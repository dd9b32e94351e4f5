//! The record of who did what, and from where. It is logged as `salt.audit`, whatever the log's level.
//!
//! No argument is ever recorded, as any may be a secret.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use saltire_protocol::job::Job;
use saltire_transport::lock;
use saltire_value::python;

/// Anyone can be refused, and must not fill the disk that way.
const REFUSALS_PER_SPELL: usize = 1000;
const SPELL: Duration = Duration::from_secs(60);
/// In characters. The rest of a longer part is left out.
const LONGEST_PART: usize = 500;

static REFUSALS: AtomicU64 = AtomicU64::new(0);

pub fn refusals() -> u64 {
    REFUSALS.load(Ordering::Relaxed)
}

pub fn deed(who: impl Display, what: impl Display, from: impl Display) {
    let (who, what) = (clip(who), clip(what));
    tracing::info!(target: "saltire_audit", "{who} {what} (from {from})");
}

/// Each function is named, however many there are: no padding can hide one.
pub fn publish(job: &Job, minions: usize, from: &str) {
    let mut seen = HashSet::new();
    let names = job.command.names().into_iter().filter(|name| seen.insert(*name));
    let names: Vec<_> = names.map(clip).collect();
    let (user, jid, target) =
        (clip(&job.user), &job.jid, clip(python::repr(&job.target.expression)));
    tracing::info!(
        target: "saltire_audit",
        "User {user} published {names:?} to {minions} minions as job {jid}, for the target {target} (from {from})"
    );
}

pub fn refusal(who: impl Display, what: impl Display, why: impl Display, from: impl Display) {
    static TALLY: Tally = Mutex::new(None);
    refuse(&TALLY, &who, &what, &why, &from);
}

/// Of someone on this host. These are counted apart, so that no flood from outside hides them.
pub fn local_refusal(who: impl Display, what: impl Display, why: impl Display, from: impl Display) {
    static TALLY: Tally = Mutex::new(None);
    refuse(&TALLY, &who, &what, &why, &from);
}

/// When this spell began, and its refusals so far.
type Tally = Mutex<Option<(Instant, usize)>>;

fn refuse(
    tally: &Tally,
    who: &dyn Display,
    what: &dyn Display,
    why: &dyn Display,
    from: &dyn Display,
) {
    REFUSALS.fetch_add(1, Ordering::Relaxed);
    let mut tally = lock(tally);
    if let Some((_, count)) = tally.take_if(|(start, _)| start.elapsed() > SPELL)
        && let left_out @ 1.. = count.saturating_sub(REFUSALS_PER_SPELL)
    {
        tracing::warn!(target: "saltire_audit", "{left_out} more refusals were not logged");
    }
    let (_, count) = tally.get_or_insert((Instant::now(), 0));
    *count += 1;
    if *count <= REFUSALS_PER_SPELL {
        let (who, what, why) = (clip(who), clip(what), clip(why));
        tracing::warn!(target: "saltire_audit", "{who} may not {what}: {why} (from {from})");
    } else if *count == REFUSALS_PER_SPELL + 1 {
        tracing::warn!(target: "saltire_audit", "For the rest of this minute, refusals are only counted");
    }
}

fn clip(text: impl Display) -> String {
    text.to_string().chars().take(LONGEST_PART).collect()
}
