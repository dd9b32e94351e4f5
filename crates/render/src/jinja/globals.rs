//! `odict` and `show_full_context`.

use saltire_jinja::{Args, Dict, Environment, Result, Session, Value};

pub(super) fn install(environment: &mut Environment) {
    let odict = Value::function(|_, args| Dict::ordered().updated("odict", args).map(Value::Dict));
    environment.add_global("odict", odict);
    environment.add_global("show_full_context", Value::function(show_full_context));
}

/// What the template was given. Whatever is not data is shown by its `repr`.
fn show_full_context(session: &Session, args: Args) -> Result<Value> {
    args.none("show_full_context")?;
    let mut names = session.global_names();
    names.sort();
    let entry = |name: String| {
        let value = match session.global(&name).unwrap_or_default() {
            object @ Value::Object(_) => object.repr()?.into(),
            data => data.deep_copy()?,
        };
        Ok((name.into(), value))
    };
    names.into_iter().map(entry).collect::<Result<_>>().map(Value::Dict)
}
