//! The argument `template`, which `archive`, `cmd` and `cp` functions share.

use std::path::Path;
use std::sync::Arc;

use saltire_value::{Map, python};

use crate::context::PillarQuery;
use crate::files::Client;
use crate::function::Kwargs;
use crate::pillar::ERRORS;
use crate::{Context, Error, Result};

pub(super) struct Templating {
    engine: String,
    variables: Map,
}

impl Templating {
    pub(super) fn with_engine(engine: String) -> Self {
        Self { engine, variables: Map::new() }
    }

    /// Takes out `template`, and the `pillar` and `pillarenv` that it is to be rendered with.
    pub(super) fn take(context: &Context, given: &mut Kwargs) -> Result<Option<Self>> {
        let Some(engine) = given.0.remove("template").filter(|engine| engine.is_truthy()) else {
            return Ok(None);
        };
        let engine = python::str(&engine);
        let mut variables = Map::new();
        let (overrides, pillarenv): (Option<Map>, Option<String>) =
            (given.take("pillar")?, given.take("pillarenv")?);
        if overrides.is_some() || pillarenv.is_some() {
            let usual = PillarQuery::configured(&context.config);
            let (overrides, pillarenv) =
                (overrides.unwrap_or_default(), pillarenv.or(usual.pillarenv));
            let pillar = context.fresh_pillar(&PillarQuery { overrides, pillarenv, ..usual })?;
            if let Some(errors) = pillar.get(ERRORS) {
                let errors = python::str(errors);
                return Err(Error::Execution(format!("The pillar failed to render: {errors}")));
            }
            variables.insert("pillar", Arc::unwrap_or_clone(pillar));
        }
        Ok(Some(Self { engine, variables }))
    }

    /// Makes a variable of each keyword, and then of each entry of the keyword `context`.
    pub(super) fn with_variables(mut self, mut given: Kwargs) -> Result<Self> {
        let entries: Option<Map> = given.take("context")?;
        self.variables.extend(given.0.into_iter().chain(entries.unwrap_or_default()));
        Ok(self)
    }

    /// Renders the argument that is called `name`.
    pub(super) fn argument(&self, client: &Client, name: &str, text: String) -> Result<String> {
        if self.engine != "jinja" {
            let message =
                format!("Attempted to render file paths with unavailable engine {}", self.engine);
            return Err(Error::Execution(message));
        }
        client.render_str(&format!("<{name}>"), text, &self.engine, &self.variables)
    }

    /// Renders `local`, a copy of `url`.
    pub(super) fn file(&self, client: &Client, url: &str, local: &Path) -> Result<Vec<u8>> {
        client.render(url, local, &self.engine, &self.variables)
    }
}
