//! The `match` module: whether a target would select this minion.

use std::sync::Arc;

use saltire_target::{Candidate, Matcher, Target, TargetKind};
use saltire_value::traverse::DEFAULT_DELIMITER;
use saltire_value::{Map, Value, python};

use super::lookup;
use crate::function::{Args, Function};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        glob,
        pcre,
        list,
        compound,
        grain,
        grain_pcre,
        pillar,
        pillar_pcre,
        ipcidr,
        filter_by,
        search_by,
        ifelse
    ]
}

/// Whether the minion's id, or `minion_id`, matches the glob `tgt`.
#[function]
fn glob(context: &Context, tgt: Value, minion_id: Option<String>) -> Result<bool> {
    is_match(context, &Target::new(TargetKind::Glob, tgt), minion_id.as_deref())
}

/// Whether the minion's id, or `minion_id`, starts with the regular expression `tgt`.
#[function]
fn pcre(context: &Context, tgt: Value, minion_id: Option<String>) -> Result<bool> {
    is_match(context, &Target::new(TargetKind::Pcre, tgt), minion_id.as_deref())
}

/// Whether the minion's id, or `minion_id`, is in `tgt`: a list, or ids with commas between them.
#[function]
fn list(context: &Context, tgt: Value, minion_id: Option<String>) -> Result<bool> {
    is_match(context, &Target::new(TargetKind::List, tgt), minion_id.as_deref())
}

/// Whether the minion matches the compound target `tgt`, under its own id or `minion_id`.
///
///     salt '*' match.compound 'web* and not G@os:Debian'
#[function]
fn compound(context: &Context, tgt: Value, minion_id: Option<String>) -> Result<bool> {
    is_match(context, &Target::new(TargetKind::Compound, tgt), minion_id.as_deref())
}

/// Whether the grains match `tgt`: a path, and after it a glob.
#[function]
fn grain(
    context: &Context,
    tgt: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<bool> {
    data_matches(context, TargetKind::Grain, tgt, delimiter)
}

/// Whether the grains match `tgt`: a path, and after it a regular expression.
#[function]
fn grain_pcre(
    context: &Context,
    tgt: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<bool> {
    data_matches(context, TargetKind::GrainPcre, tgt, delimiter)
}

/// Whether the pillar matches `tgt`: a path, and after it a glob.
#[function]
fn pillar(
    context: &Context,
    tgt: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<bool> {
    data_matches(context, TargetKind::Pillar, tgt, delimiter)
}

/// Whether the pillar matches `tgt`: a path, and after it a regular expression.
#[function]
fn pillar_pcre(
    context: &Context,
    tgt: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<bool> {
    data_matches(context, TargetKind::PillarPcre, tgt, delimiter)
}

/// Whether the minion has the address `tgt`, or one in the subnet `tgt`.
#[function]
fn ipcidr(context: &Context, tgt: Value) -> Result<bool> {
    is_match(context, &Target::new(TargetKind::Ipcidr, tgt), None)
}

/// The first entry of `lookup` whose key is a target that matches, with `merge` merged over it;
/// or else the entry `default`.
#[function]
fn filter_by(
    context: &Context,
    lookup: Map,
    #[default("compound")] tgt_type: String,
    minion_id: Option<String>,
    merge: Option<Value>,
    #[default(false)] merge_lists: bool,
    #[default("default")] default: Value,
) -> Result<Value> {
    let kind = target_kind(&tgt_type)?;
    for (tgt, entry) in &lookup {
        if is_match(context, &Target::new(kind, tgt.clone()), minion_id.as_deref())? {
            return lookup::overlay(entry.clone(), merge, lookup::lists(merge_lists));
        }
    }
    Ok(lookup.get(&default).cloned().into())
}

/// The keys of `lookup`, once for each target in their lists that matches; or `None`.
#[function]
fn search_by(
    context: &Context,
    lookup: Map,
    #[default("compound")] tgt_type: String,
    minion_id: Option<String>,
) -> Result<Option<Vec<Value>>> {
    let kind = target_kind(&tgt_type)?;
    let mut keys = Vec::new();
    for (key, targets) in &lookup {
        let not_a_list =
            || Error::Invocation(format!("'{}' needs a list of targets", python::str(key)));
        for tgt in targets.as_list().ok_or_else(not_a_list)? {
            if is_match(context, &Target::new(kind, tgt.clone()), minion_id.as_deref())? {
                keys.push(key.clone());
            }
        }
    }
    Ok((!keys.is_empty()).then_some(keys))
}

/// Takes targets or flags, each followed by a value, and then a last value. Returns the value of
/// the first that matches or is true, or else the last.
#[function]
fn ifelse(
    context: &Context,
    args: Args,
    #[default("compound")] tgt_type: String,
    minion_id: Option<String>,
    merge: Option<Value>,
    #[default(false)] merge_lists: bool,
) -> Result<Value> {
    let (cases, [otherwise]) = args.0.as_chunks() else {
        return Err(lookup::salt_exception(
            "The ifelse function must have an odd number of arguments!",
        ));
    };
    let kind = target_kind(&tgt_type)?;
    for [condition, value] in cases {
        let matches =
            || is_match(context, &Target::new(kind, condition.clone()), minion_id.as_deref());
        if condition.as_bool().map_or_else(matches, Ok)? {
            return lookup::overlay(value.clone(), merge, lookup::lists(merge_lists));
        }
    }
    Ok(otherwise.clone())
}

/// The target that the arguments `tgt` and `tgt_type` name.
pub fn target(tgt: Value, tgt_type: &str) -> Result<Target> {
    Ok(Target::new(target_kind(tgt_type)?, tgt))
}

fn target_kind(name: &str) -> Result<TargetKind> {
    saltire_value::from_value(name)
        .map_err(|cause| Error::Invocation(format!("'tgt_type': {cause}")))
}

fn data_matches(
    context: &Context,
    kind: TargetKind,
    expression: Value,
    delimiter: String,
) -> Result<bool> {
    is_match(context, &Target { expression, kind, delimiter: Some(delimiter) }, None)
}

/// As in Salt, a target that makes no sense is logged, and matches nothing.
pub(super) fn is_match(context: &Context, target: &Target, id: Option<&str>) -> Result<bool> {
    let matcher = Matcher::new(target, &context.config.nodegroups);
    let Ok(matcher) = matcher.inspect_err(|error| tracing::error!("{error}")) else {
        return Ok(false);
    };
    let (grains, pillar) = if matcher.needs_data() {
        (context.grains()?, context.pillar()?)
    } else {
        (Arc::default(), Arc::default())
    };
    let id = id.filter(|id| !id.is_empty()).unwrap_or(&context.config.id);
    Ok(matcher.matches(&Candidate { id, grains: &grains, pillar: &pillar }))
}
