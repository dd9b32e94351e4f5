//! Syncing a tree's custom modules before a state run.

use saltire_state::Matches;
use saltire_value::{Value, map, python};

use super::request::{Request, split_names};
use super::session::Session;
use crate::function::Arguments;
use crate::{Context, Error, Result};

/// For the argument `sync_mods`.
pub(super) fn sync(job: &Context, kinds: &Value, request: &Request) -> Result<()> {
    let kinds = match kinds {
        Value::Bool(all) => all.then(|| "all".to_owned()).into_iter().collect(),
        named => split_names(named),
    };
    for kind in kinds {
        let keyword = map! { "saltenv" => request.options.get("saltenv").cloned() };
        match job.call(&format!("saltutil.sync_{kind}"), Arguments { positional: vec![], keyword })
        {
            Err(Error::Unknown(_)) => {
                tracing::warn!("In 'sync_mods', '{kind}' is no kind of module")
            }
            synced => drop(synced?),
        }
    }
    Ok(())
}

/// A highstate syncs from the environments that match. New grains may mean another pillar.
pub(super) fn autoload(session: &Session, matches: &Matches) -> Result<()> {
    const SYNC: &str = "saltutil.sync_all";
    let (job, context) = (session.job, &session.context);
    if !context.config.autoload_dynamic_modules || context.functions.get(SYNC).is_err() {
        return Ok(());
    }
    let keyword = map! { "saltenv" => matches.keys().collect::<Value>(), "refresh" => false };
    let synced = context.call(SYNC, Arguments { positional: vec![], keyword })?;
    if synced.get("grains").is_some_and(Value::is_truthy) {
        job.refresh_grains()?;
        context.set_grains(job.grains()?);
        let pillar = job.fresh_pillar(&session.request.pillar_query(job))?;
        if let Some(errors) =
            pillar.get(saltire_render::pillar::ERRORS).filter(|_| !session.request.force)
        {
            let errors = python::str(errors);
            return Err(Error::Execution(format!(
                "With the new grains, the pillar fails: {errors}"
            )));
        }
        context.set_pillar(pillar);
    }
    Ok(())
}
