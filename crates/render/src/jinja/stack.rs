//! Jinja as the external pillar `stack` sets it up: default options, and variables of its own.

use std::rc::Rc;

use saltire_jinja::{Args, Dict, Options, Session, Value};
use saltire_value::Map;

use super::{Failure, Imports, Jinja, Request};
use crate::{Error, Renderer, Result, Source};

impl Renderer {
    /// Renders the stack's configuration file at `cfg_path`, or a file that it lists.
    ///
    /// The template sees `stack`, and may change it.
    pub fn render_in_stack(
        &self,
        source: &Source,
        cfg_path: &str,
        stack: &mut Map,
    ) -> Result<String> {
        let Jinja { library, salt, .. } = self.jinja();
        let (name, text, saltenv) = (&self.name_of(source), self.text_of(source)?, source.saltenv);
        let options = Options { allow_undefined: true, ..Options::default() };
        let imports = Rc::new(Imports::new(library, saltenv, options.clone()));
        let environment = Rc::clone(&library.environment);
        let session = Session::new(environment, options.clone(), Rc::clone(&imports) as _);

        let (facts, helpers) = (salt.facts(), Dict::default());
        helpers.insert_str("traverse".into(), Value::function(traverse));
        helpers.insert_str("cfg_path".into(), cfg_path.into());
        for (name, value) in [
            ("__opts__", Value::Dict(facts.opts.clone())),
            ("__salt__", salt.variable()),
            ("__grains__", Value::Dict(facts.grains.clone())),
            ("__stack__", Value::Dict(helpers)),
            ("minion_id", self.config.id.as_str().into()),
            ("pillar", Value::Dict(facts.pillar.clone())),
            ("pillarenv", self.config.pillarenv.as_deref().map(Value::from).unwrap_or_default()),
        ] {
            session.set_global(name, value);
        }

        let shared = Value::Dict(Dict::from(&*stack));
        let local = source.file.local.to_string_lossy();
        let mut variables = vec![("stack", shared.clone())];
        variables.extend((local != cfg_path).then(|| ("ymlpath", Value::from(&*local))));
        let rendered = library.compile(name, text, &options).and_then(|template| {
            let output = session.render(&template, &variables)?;
            *stack = shared.to_data()?.into_map().unwrap_or_default();
            Ok(output)
        });
        rendered.map_err(|error| -> Error {
            let request = &Request { name, text, saltenv, local: None };
            Failure { error, request, header_lines: 0, imports: &imports, session: &session, salt }
                .explain()
        })
    }
}

fn traverse(session: &Session, args: Args) -> saltire_jinja::Result<Value> {
    let ([data, key], [default, delimiter]) =
        args.bind("traverse", ["data", "key"], ["default", "delimiter"])?;
    let positional = vec![key, default.unwrap_or_default(), delimiter.unwrap_or(":".into())];
    session.filter("traverse", data, Args { positional, ..Args::default() })
}
