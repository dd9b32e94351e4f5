//! A site's own external pillars, from `_pillar`.

use saltire_render::pillar;
use saltire_value::{Map, Value};

use super::{Compilation, arguments, dictionary};
use crate::Result;
use crate::error::fail;

impl Compilation<'_> {
    /// What the site's external pillar `name` gives, if it has one.
    pub(super) fn read_sites(
        &mut self,
        name: &str,
        written: &Value,
        overrides: &Map,
    ) -> Result<Option<Map>> {
        let context = &**self.context;
        let python = context.python();
        let Some(function) = python.find(context, "pillar", &format!("{name}.ext_pillar"))? else {
            return Ok(None);
        };
        let mut given = self.pillar.clone();
        pillar::merge(&context.config, &mut given, overrides.clone());
        let mut arguments = arguments(written.clone());
        arguments.positional.insert(0, Value::from(context.config.id.as_str()));
        arguments.positional.insert(1, Value::Map(given.clone()));

        // The child adds the pillar that the function was given, which it may have changed.
        let reply = python.call(context, &function, arguments.into())?;
        let Some([data, Value::Map(left)]) = reply.as_list() else {
            return fail("Python did not give the pillar back");
        };
        if *left != given {
            self.pillar = left.clone();
        }
        dictionary(data.clone()).map(Some)
    }
}
