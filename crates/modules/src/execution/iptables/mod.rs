//! The packet filter, through `iptables` and `ip6tables`.

mod firewall;
mod listing;
pub(crate) mod rule;

use saltire_value::{Map, Value, python};

pub(crate) use self::firewall::Firewall;
use crate::function::{Function, Kwargs, Parameters};
use crate::system::{Tool, words};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        version,
        build_rule,
        get_rules,
        get_saved_rules,
        get_policy,
        get_saved_policy,
        set_policy,
        save,
        check,
        check_chain,
        new_chain,
        delete_chain,
        append,
        insert,
        delete,
        flush,
    ]
}

#[derive(Parameters)]
struct Place {
    #[default("filter")]
    table: String,
    chain: Option<String>,
}

#[derive(Parameters)]
struct Family {
    #[default("ipv4")]
    family: String,
}

impl Place {
    fn names(&self) -> Result<(&str, &str)> {
        Ok((&self.table, required("Chain", &self.chain)?))
    }
}

impl Family {
    fn on<'a>(&self, context: &'a Context) -> Result<Firewall<'a>> {
        Firewall::new(context, &self.family)
    }
}

pub(crate) fn required<'a>(what: &str, given: &'a Option<String>) -> Result<&'a str> {
    let missing = || Error::Invocation(format!("Error: {what} needs to be specified"));
    given.as_deref().filter(|given| !given.is_empty()).ok_or_else(missing)
}

/// The version of `iptables`.
#[function]
fn version(context: &Context, family: Family) -> Result<Option<String>> {
    let program = Tool::new(context, family.on(context)?.program());
    let answer = program.words(&["--version"]).ask()?.checked()?;
    Ok(words(&answer).get(1).map(|word| (*word).to_owned()))
}

/// The rule that the keywords describe, such as `match=state connstate=NEW dport=22 jump=ACCEPT`. A
/// value that starts with `!` or `not` is negated. With `full`, it is a whole command line, for which
/// `command` is `A`, `I` or the like.
#[function]
fn build_rule(
    context: &Context,
    place: Place,
    command: Option<String>,
    #[default("")] position: Value,
    full: Option<bool>,
    family: Family,
    kwargs: Kwargs,
) -> Result<String> {
    let rule = rule::build(kwargs.0)?;
    if full != Some(true) {
        return Ok(rule);
    }
    let ((table, chain), command) = (place.names()?, required("Command", &command)?);
    Ok(family.on(context)?.show(table, command, chain, &python::str(&position), &rule))
}

/// The rules in force, by table and chain.
#[function]
fn get_rules(context: &Context, family: Family) -> Result<Map> {
    Ok(family.on(context)?.listing()?.describe())
}

/// The rules that are loaded at boot, or those in `conf_file`.
#[function]
fn get_saved_rules(context: &Context, conf_file: Option<String>, family: Family) -> Result<Map> {
    Ok(family.on(context)?.saved(conf_file.as_deref())?.describe())
}

/// The policy of a chain.
#[function]
fn get_policy(context: &Context, place: Place, family: Family) -> Result<Option<String>> {
    let (table, chain) = place.names()?;
    Ok(family.on(context)?.listing()?.chain(table, chain).map(|chain| chain.policy.clone()))
}

/// The policy that a chain gets at boot, or has in `conf_file`.
#[function]
fn get_saved_policy(
    context: &Context,
    place: Place,
    conf_file: Option<String>,
    family: Family,
) -> Result<Option<String>> {
    let (table, chain) = place.names()?;
    let saved = family.on(context)?.saved(conf_file.as_deref())?;
    Ok(saved.chain(table, chain).map(|chain| chain.policy.clone()))
}

/// Sets the policy of a chain. The result is empty, or says why it failed.
#[function]
fn set_policy(
    context: &Context,
    place: Place,
    policy: Option<String>,
    family: Family,
) -> Result<String> {
    let ((table, chain), policy) = (place.names()?, required("Policy", &policy)?);
    Ok(family.on(context)?.change(table, "-P", chain, policy)?.unwrap_or_default())
}

/// Writes the rules in force to the file that is loaded at boot, or to `filename`. Lines that match
/// a pattern of the setting `iptables.save_filters` are left out.
#[function]
fn save(context: &Context, filename: Option<String>, family: Family) -> Result<String> {
    family.on(context)?.save(filename.as_deref())
}

/// Whether a chain has a `rule`, which is written as `iptables` takes it.
#[function]
fn check(context: &Context, place: Place, rule: Option<String>, family: Family) -> Result<bool> {
    let (table, chain) = place.names()?;
    let retcode = family.on(context)?.check(table, chain, required("Rule", &rule)?)?.retcode;
    context.set_retcode(retcode);
    Ok(retcode == 0)
}

/// Whether a chain exists.
#[function]
fn check_chain(context: &Context, place: Place, family: Family) -> Result<bool> {
    let (table, chain) = place.names()?;
    Ok(family.on(context)?.table(table)?.chain(table, chain).is_some())
}

/// Makes a chain. The result is `True`, or says why it failed.
#[function]
fn new_chain(context: &Context, place: Place, family: Family) -> Result<Value> {
    let (table, chain) = place.names()?;
    Ok(family.on(context)?.change(table, "-N", chain, "")?.map_or(true.into(), Value::from))
}

/// Removes a chain that is empty and unused. The result is `True`, or says why it failed.
#[function]
fn delete_chain(context: &Context, place: Place, family: Family) -> Result<Value> {
    let (table, chain) = place.names()?;
    Ok(family.on(context)?.change(table, "-X", chain, "")?.map_or(true.into(), Value::from))
}

/// Adds a `rule` at the end of a chain, unless the chain has it, and says whether it did.
#[function]
fn append(context: &Context, place: Place, rule: Option<String>, family: Family) -> Result<bool> {
    let (firewall, (table, chain)) = (family.on(context)?, place.names()?);
    let rule = required("Rule", &rule)?;
    Ok(!firewall.has_rule(table, chain, rule)?
        && firewall.change(table, "-A", chain, rule)?.is_none())
}

/// Adds a `rule` at a `position`, which counts from the end if it is negative. The result is empty,
/// or says why it failed. It is `False` if the chain has the rule already.
#[function]
fn insert(
    context: &Context,
    place: Place,
    position: i64,
    rule: Option<String>,
    family: Family,
) -> Result<Value> {
    let (firewall, (table, chain)) = (family.on(context)?, place.names()?);
    let rule = required("Rule", &rule)?;
    if firewall.has_rule(table, chain, rule)? {
        return Ok(false.into());
    }
    Ok(firewall.insert(table, chain, position, rule)?.unwrap_or_default().into())
}

/// Removes a `rule`, or the one at a `position`. The result is empty, or says why it failed.
#[function]
fn delete(
    context: &Context,
    table: String,
    chain: Option<String>,
    position: Option<i64>,
    rule: Option<String>,
    family: Family,
) -> Result<String> {
    if position.is_some() && rule.is_some() {
        let message = "Error: Only specify a position or a rule, not both";
        return Err(Error::Invocation(message.to_owned()));
    }
    let which = rule.or(position.map(|position| position.to_string()));
    let (chain, which) = (required("Chain", &chain)?, required("Rule", &which)?);
    Ok(family.on(context)?.change(&table, "-D", chain, which)?.unwrap_or_default())
}

/// Empties a chain, or all of a table's. The result is empty, or says why it failed.
#[function]
fn flush(context: &Context, place: Place, family: Family) -> Result<String> {
    let chain = place.chain.unwrap_or_default();
    Ok(family.on(context)?.change(&place.table, "-F", &chain, "")?.unwrap_or_default())
}
