//! The packet filter.

use saltire_value::{Map, Value, map};

use super::{Report, State};
use crate::execution::iptables::{Firewall, required, rule};
use crate::function::{Function, Kwargs, Parameters};
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![append, insert, delete, chain_present, chain_absent, set_policy, flush]
}

#[derive(Parameters)]
struct Subject {
    name: String,
    #[default("filter")]
    table: String,
    #[default("ipv4")]
    family: String,
}

/// Salt files every change of this module under `locale`.
fn changed(name: &str, comment: String) -> Report {
    Report::success(comment).with_changes(map! { "locale" => name })
}

/// The argument `save`: the file that it names, if it is not just `True`.
struct Save(Option<String>);

impl Save {
    fn take(keywords: &mut Kwargs) -> Option<Self> {
        let given = keywords.0.remove("save").filter(Value::is_truthy)?;
        Some(Self(given.as_str().map(str::to_owned)))
    }

    /// Has `tell` reword a report once the rules are saved. A failure keeps its changes.
    fn follow(
        &self,
        firewall: Firewall,
        report: Report,
        tell: impl FnOnce(String) -> String,
    ) -> Report {
        match firewall.save(self.0.as_deref()) {
            Ok(receipt) => Report { comment: tell(receipt), ..report },
            Err(cause) => Report::failure(format!("{}\nFailed to save: {cause}", report.comment))
                .with_changes(report.changes),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Append,
    Insert,
    Delete,
}

struct Rule<'a> {
    state: &'a State,
    firewall: Firewall<'a>,
    verb: Verb,
    subject: Subject,
    chain: String,
    position: Option<i64>,
    save: Option<Save>,
    words: String,
    /// The whole command line.
    shown: String,
}

impl<'a> Rule<'a> {
    fn new(state: &'a State, verb: Verb, subject: Subject, mut keywords: Kwargs) -> Result<Self> {
        let firewall = Firewall::new(state, &subject.family)?;
        let chain = required("Chain", &keywords.take("chain")?)?.to_owned();
        let position: Option<i64> = keywords.take("position")?;
        let save = Save::take(&mut keywords);
        let words = rule::build(keywords.0)?;
        let place = position.map(|position| position.to_string());
        if verb == Verb::Insert {
            required("Position", &place)?;
        }
        if verb != Verb::Delete || position.is_none() {
            required("Rule", &Some(words.clone()))?;
        }
        let command = ["A", "I", "D"][verb as usize];
        let shown =
            firewall.show(&subject.table, command, &chain, &place.unwrap_or_default(), &words);
        let shown = shown.trim_end().to_owned();
        Ok(Self { state, firewall, verb, subject, chain, position, save, words, shown })
    }

    fn is_there(&self) -> Result<bool> {
        self.firewall.has_rule(&self.subject.table, &self.chain, &self.words)
    }

    fn conclude(&self, comment: String, done: &str) -> Report {
        let Self { subject: Subject { name, family, .. }, shown, .. } = self;
        let report = changed(name, comment);
        let Some(save) = &self.save else { return report };
        save.follow(self.firewall, report, |receipt| {
            format!("{done} and saved iptables rule {name} for {family}\n{shown}\n{receipt}")
        })
    }

    fn add(&self) -> Result<Report> {
        let Self { subject: Subject { name, table, family }, chain, words, shown, .. } = self;
        let (detail, attempted) = match self.verb {
            Verb::Append => (format!("({shown}) for {family}"), format!("{shown} for {family}")),
            _ => (format!("for {family} ({shown})"), shown.clone()),
        };
        if self.is_there()? {
            return self.keep(format!("iptables rule for {name} already set {detail}"));
        }
        if self.state.test {
            return Ok(Report::pending(format!(
                "iptables rule for {name} needs to be set {detail}"
            )));
        }
        let complaint = match self.position.filter(|_| self.verb == Verb::Insert) {
            Some(position) => self.firewall.insert(table, chain, position, words)?,
            None => self.firewall.change(table, "-A", chain, words)?,
        };
        Ok(match complaint {
            Some(_) => Report::failure(format!(
                "Failed to set iptables rule for {name}.\nAttempted rule was {attempted}"
            )),
            None => self
                .conclude(format!("Set iptables rule for {name} to: {shown} for {family}"), "Set"),
        })
    }

    /// A rule that is in force may yet have to be saved.
    fn keep(&self, comment: String) -> Result<Report> {
        let Self { subject: Subject { name, family, .. }, firewall, shown, .. } = self;
        Ok(match &self.save {
            Some(save) if !firewall.is_saved(save.0.as_deref())? => {
                if self.state.test {
                    return Ok(Report::pending(format!("{comment}\nThe rules need to be saved")));
                }
                save.follow(*firewall, Report::success(&comment), |receipt| {
                    format!(
                        "{comment}\nSaved iptables rule {name} for {family}\n{shown}\n{receipt}"
                    )
                })
            }
            _ => Report::success(comment),
        })
    }

    /// A position counts only if no rule is described, since another may have come to be there.
    fn remove(&self) -> Result<Report> {
        let Self { subject: Subject { name, table, family }, chain, words, shown, .. } = self;
        let position = self.position.filter(|_| words.is_empty());
        let about = |what| format!("iptables rule for {name} {what} for {family} ({shown})");
        if position.is_none() && !self.is_there()? {
            return Ok(Report::success(about("already absent")));
        }
        if self.state.test {
            return Ok(Report::pending(about("needs to be deleted")));
        }
        let which = position.map_or_else(|| words.clone(), |position| position.to_string());
        Ok(match self.firewall.change(table, "-D", chain, &which)? {
            Some(_) => Report::failure(format!(
                "Failed to delete iptables rule for {name}.\nAttempted rule was {shown}"
            )),
            None => self.conclude(format!("Delete iptables rule for {name} {shown}"), "Deleted"),
        })
    }

    fn apply(&self) -> Result<Report> {
        if self.verb == Verb::Delete { self.remove() } else { self.add() }
    }
}

fn manage(state: &State, verb: Verb, subject: Subject, mut keywords: Kwargs) -> Result<Report> {
    let Some(listed) = keywords.0.remove("rules") else {
        return Rule::new(state, verb, subject, keywords)?.apply();
    };
    keywords.warn_unused();
    let misshapen = || Error::Invocation("'rules' must be a list of dicts".to_owned());
    let rule = |given: &Value| {
        let mut keywords = Kwargs(given.as_map().ok_or_else(misshapen)?.clone());
        let subject = Subject {
            name: keywords.take("name")?,
            table: keywords.take::<Option<_>>("table")?.unwrap_or_else(|| "filter".to_owned()),
            family: keywords.take::<Option<_>>("family")?.unwrap_or_else(|| "ipv4".to_owned()),
        };
        Rule::new(state, verb, subject, keywords)
    };
    apply_all(listed.as_list().ok_or_else(misshapen)?.iter().map(rule).collect::<Result<_>>()?)
}

/// Saves only once all the rules are in.
fn apply_all(mut rules: Vec<Rule>) -> Result<Report> {
    let saves: Vec<_> = rules
        .iter_mut()
        .filter_map(|rule| Some((rule.firewall, rule.save.take().filter(|_| !rule.state.test)?)))
        .collect();
    let reports: Vec<_> =
        rules.iter().map(|rule| Report::settle(rule.apply())).collect::<Result<_>>()?;
    let has = |result| reports.iter().any(|report| report.result == result);
    let result = [Some(false), None].into_iter().find(|result| has(*result)).unwrap_or(Some(true));
    let comments: Vec<_> = reports.iter().map(|report| report.comment.as_str()).collect();
    let names: Value = reports.iter().filter_map(|it| it.changes.get("locale").cloned()).collect();
    let changes = if names.is_truthy() {
        map! { "locale" => names }
    } else {
        Map::new()
    };
    let report = Report::new(result, comments.join("\n")).with_changes(changes);
    Ok(saves.into_iter().fold(report, |report, (firewall, save)| {
        let comment = report.comment.clone();
        save.follow(firewall, report, |_| comment)
    }))
}

/// Makes sure that `chain` has a rule, which is added at its end. Other keywords describe the rule,
/// as they do for `iptables.build_rule`. `save` is `True` to keep it over a boot, or names the file
/// for that. `rules` is a list of such sets of arguments, each with a `name`.
#[function]
fn append(state: &State, subject: Subject, kwargs: Kwargs) -> Result<Report> {
    manage(state, Verb::Append, subject, kwargs)
}

/// As `iptables.append`, but a rule that is missing is added at `position`.
#[function]
fn insert(state: &State, subject: Subject, kwargs: Kwargs) -> Result<Report> {
    manage(state, Verb::Insert, subject, kwargs)
}

/// Makes sure that `chain` lacks a rule, described as for `iptables.append`. With a `position` and no
/// description, it removes whichever is there, at every run.
#[function]
fn delete(state: &State, subject: Subject, kwargs: Kwargs) -> Result<Report> {
    manage(state, Verb::Delete, subject, kwargs)
}

/// Makes sure that the chain `name` exists.
#[function]
fn chain_present(state: &State, subject: Subject) -> Result<Report> {
    let Subject { name, table, family } = &subject;
    let (firewall, chain) =
        (Firewall::new(state, family)?, format!("{name} chain in {table} table"));
    Ok(if firewall.table(table)?.chain(table, name).is_some() {
        Report::success(format!(
            "iptables {name} chain is already exist in {table} table for {family}"
        ))
    } else if state.test {
        Report::pending(format!("iptables {chain} needs to be set for {family}"))
    } else if let Some(cause) = firewall.change(table, "-N", name, "")? {
        Report::failure(format!("Failed to create {chain}: {cause} for {family}"))
    } else {
        changed(name, format!("iptables {chain} create success for {family}"))
    })
}

/// Makes sure that the chain `name` does not exist. Its rules go with it.
#[function]
fn chain_absent(state: &State, subject: Subject) -> Result<Report> {
    let Subject { name, table, family } = &subject;
    let (firewall, chain) =
        (Firewall::new(state, family)?, format!("{name} chain in {table} table"));
    let listing = firewall.table(table)?;
    Ok(if listing.chain(table, name).is_none() {
        Report::success(format!(
            "iptables {name} chain is already absent in {table} table for {family}"
        ))
    } else if state.test {
        Report::pending(format!("iptables {chain} needs to be removed {family}"))
    } else if listing.is_in_use(table, name) {
        // Emptied, it would let through what it was there to stop.
        Report::failure(format!("Failed to delete {chain}: it is in use for {family}"))
    } else if let Some(cause) = firewall.change(table, "-F", name, "")? {
        Report::failure(format!("Failed to flush {chain}: {cause} for {family}"))
    } else if let Some(cause) = firewall.change(table, "-X", name, "")? {
        Report::failure(format!("Failed to delete {chain}: {cause} for {family}"))
    } else {
        changed(name, format!("iptables {chain} delete success for {family}"))
    })
}

/// Gives a built-in `chain` its `policy`. `save` is as for `iptables.append`.
#[function]
fn set_policy(state: &State, subject: Subject, mut kwargs: Kwargs) -> Result<Report> {
    let Subject { name, table, family } = &subject;
    let (chain, policy) = (kwargs.take("chain")?, kwargs.take("policy")?);
    let (chain, policy) = (required("Chain", &chain)?, required("Policy", &policy)?);
    let (firewall, save) = (Firewall::new(state, family)?, Save::take(&mut kwargs));
    kwargs.warn_unused();
    let about = format!("iptables default policy for chain {chain} on table {table} for {family}");
    if firewall.listing()?.chain(table, chain).is_some_and(|chain| chain.policy == policy) {
        return Ok(Report::success(format!("{about} already set to {policy}")));
    }
    if state.test {
        return Ok(Report::pending(format!("{about} needs to be set to {policy}")));
    }
    if firewall.change(table, "-P", chain, policy)?.is_some() {
        return Ok(Report::failure("Failed to set iptables default policy"));
    }
    let what = format!("default policy for {chain} to {policy} family {family}");
    let report = changed(name, format!("Set {what}"));
    let Some(save) = save else { return Ok(report) };
    Ok(save.follow(firewall, report, |_| format!("Set and saved {what}")))
}

/// Empties `chain`, or all of the table's, at every run.
#[function]
fn flush(state: &State, subject: Subject, mut kwargs: Kwargs) -> Result<Report> {
    let Subject { name, table, family } = &subject;
    let firewall = Firewall::new(state, family)?;
    let chain = kwargs.take::<Option<String>>("chain")?.unwrap_or_default();
    kwargs.warn_unused();
    Ok(if state.test {
        Report::pending(format!(
            "iptables rules in {name} table {table} chain {family} family needs to be flushed"
        ))
    } else if firewall.change(table, "-F", &chain, "")?.is_some() {
        Report::failure("Failed to flush iptables rules")
    } else {
        changed(
            name,
            format!("Flush iptables rules in {table} table {chain} chain {family} family"),
        )
    })
}
