//! The record of who did what, and from where. It is logged as `salt.audit`, whatever the log's level.
//!
//! No argument is ever recorded, as any may be a secret.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use saltire_transport::lock;

/// Anyone can be refused, and must not fill the disk that way.
const REFUSALS_PER_SPELL: usize = 1000;
const SPELL: Duration = Duration::from_secs(60);
/// In characters. The rest of a longer part is left out.
const LONGEST_PART: usize = 500;

pub fn deed(who: impl Display, what: impl Display, from: impl Display) {
    let (who, what) = (clip(who), clip(what));
    tracing::info!(target: "saltire_audit", "{who} {what} (from {from})");
}

pub fn refusal(who: impl Display, what: impl Display, why: impl Display, from: impl Display) {
    static TALLY: Mutex<Option<(Instant, usize)>> = Mutex::new(None);
    let mut tally = lock(&TALLY);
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
