//! Whether a job keeps within the rules of whoever asks for it.

use std::sync::Arc;

use saltire_protocol::job::Command;
use saltire_protocol::local::Matched;
use saltire_target::{Target, TargetKind};
use saltire_value::{Value, args, python};

use super::Rule;
use crate::daemon::Master;
use crate::targeting;

/// The target to publish to, if each of the command's functions is allowed. `denial` starts the
/// error, as in "`peer` does not let web1".
pub async fn authorise_job(
    master: &Arc<Master>,
    rules: &[&Rule],
    denial: &str,
    command: &Command,
    target: Target,
) -> Result<Target, String> {
    let mut checked: Option<Matched> = None;
    if command.calls().is_empty() {
        return Err(format!("{denial} publish a job without a function"));
    }
    for (function, arg) in command.calls() {
        // As the minions will read them, so that no other spelling gets round a limit.
        let arguments = args::split(arg.iter().cloned());
        let rules: Vec<_> = rules.iter().filter(|it| it.allows_job(function, &arguments)).collect();
        if rules.is_empty() {
            return Err(format!("{denial} publish this call of {function:?}"));
        }
        let Some(bounds) = rules.iter().map(|it| it.bounds()).collect::<Option<Vec<_>>>() else {
            continue;
        };
        // A refusal would tell of the pillars of minions that are out of bounds.
        check_for_guessing(&target)?;
        let mut matched = match checked.take() {
            Some(matched) => matched,
            None => targeting::resolve(master, target.clone()).await?.matched,
        };
        let has = |bound, minion: &_| master.known().matches(bound, minion) == Some(true);
        let covers = |bound: &_| matched.minions.iter().all(|it| has(*bound, it));
        let Some(bound) = tokio::task::block_in_place(|| bounds.into_iter().find(covers)) else {
            return Err(format!("{denial} publish {function:?} to all of that target"));
        };
        // A listed id that has no key here is a slip to report, or is beneath a syndic.
        matched.missing.retain(|it| has(bound, it));
        checked = Some(matched);
    }
    // Salt minions and syndics match for themselves, so they are told only whom the rules were checked for.
    Ok(checked.map_or(target, |it| Target::list(&[it.minions, it.missing].concat())))
}

/// Fails for a target with which someone could spell out a pillar, a letter at a time.
pub fn check_for_guessing(target: &Target) -> Result<(), String> {
    let has_wildcard = |text: &str| text.contains(['*', '?', '[']);
    let guesses = |word: &str| {
        let mut letters = word.chars();
        let letter = letters.next();
        // A delimiter may stand between the letter and the `@`.
        let is_typed = letters.take(2).any(|it| it == '@');
        is_typed && (letter == Some('J') || letter == Some('I') && has_wildcard(word))
    };
    let is_guess = match (target.kind, &target.expression) {
        (TargetKind::PillarPcre, _) => true,
        (TargetKind::Pillar, Value::Str(text)) => has_wildcard(text),
        (TargetKind::Compound, Value::Str(text)) => text.split(python::is_space).any(guesses),
        (TargetKind::Compound, Value::List(words)) => {
            words.iter().any(|it| guesses(&python::str(it)))
        }
        _ => false,
    };
    if is_guess {
        return Err("pillars may be matched only exactly, and not by a pattern".into());
    }
    Ok(())
}
