//! Rendering a source, or a state's own text, as a template.

use std::fs;
use std::path::{Path, PathBuf};

use saltire_render::{File, Source as Template};
use saltire_value::Map;

use super::{Client, diff, redact};
use crate::{Error, Result};

impl Client<'_> {
    /// The content of `local`, a copy of `url`, as a template. A binary file is none, and stays as it is.
    pub(crate) fn render(
        &self,
        url: &str,
        local: &Path,
        engine: &str,
        variables: &Map,
    ) -> Result<Vec<u8>> {
        let content = fs::read(local).map_err(Error::on(local))?;
        if let Err(cause) = str::from_utf8(&content) {
            return if diff::is_binary(&content[..content.len().min(2048)]) {
                Ok(content)
            } else {
                Err(Error::Execution(format!("The template {} is not UTF-8: {cause}", redact(url))))
            };
        }
        let path = self.locate(url).map_or_else(|| redact(url), |source| source.rel().to_owned());
        let file = File { local: local.to_owned(), content };
        self.render_file(&path, &file, engine, variables).map(String::into_bytes)
    }

    /// Renders text that is in no file. `name` stands for it in errors.
    pub(crate) fn render_str(
        &self,
        name: &str,
        text: String,
        engine: &str,
        variables: &Map,
    ) -> Result<String> {
        let file = File { local: PathBuf::new(), content: text.into_bytes() };
        self.render_file(name, &file, engine, variables)
    }

    fn render_file(
        &self,
        path: &str,
        file: &File,
        engine: &str,
        variables: &Map,
    ) -> Result<String> {
        let template = Template { saltenv: &self.saltenv, path, file };
        let rendered = self.context.renderer()?.render_text(engine, &template, variables);
        rendered.map_err(|error| Error::Execution(error.to_string()))
    }
}
