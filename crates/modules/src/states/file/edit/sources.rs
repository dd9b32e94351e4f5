//! The sources that an edit takes its text from.

use saltire_value::{Map, Value, python};

use crate::files::{Origin, Verification, redact};
use crate::function::{Parameters, any_number};
use crate::states::State;
use crate::{Error, Result};

#[derive(Parameters)]
pub(super) struct Sources {
    source: Option<String>,
    source_hash: Option<String>,
    #[default("jinja")]
    template: Option<String>,
    sources: Option<Value>,
    source_hashes: Option<Value>,
    defaults: Option<Map>,
    context: Option<Map>,
}

impl Sources {
    /// Each source, with its hash if it has one.
    pub(super) fn listed(&self) -> Result<Vec<(String, Option<String>)>> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let (source, hash) = (given(&self.source), given(&self.source_hash));
        let (sources, hashes) =
            (any_number(self.sources.as_ref()), any_number(self.source_hashes.as_ref()));
        let both = |names| Err(Error::Invocation(format!("{names} are mutually exclusive")));
        if source.is_some() && !sources.is_empty() {
            return both("source and sources");
        }
        if hash.is_some() && !hashes.is_empty() {
            return both("source_hash and source_hashes");
        }
        let hashes = hashes.iter().map(|hash| hash.is_truthy().then(|| python::str(hash)));
        let several = sources.iter().map(python::str).zip(hashes.chain(std::iter::repeat(None)));
        Ok(source.map(|source| (source, hash)).into_iter().chain(several).collect())
    }

    /// The rendered text of each source.
    pub(super) fn texts(&self, state: &State) -> Result<Vec<String>> {
        let client = state.client();
        let mut variables = self.defaults.clone().unwrap_or_default();
        variables.extend(self.context.clone().unwrap_or_default());
        let read = |(url, hash): (String, Option<String>)| {
            let shown = redact(&url);
            let is_on_web = Origin::of(&url) == Origin::Web;
            if !is_on_web && hash.is_some() {
                tracing::warn!("source_hash is only used with 'http', 'https' or 'ftp'");
            }
            if !is_on_web && client.cache(&url)?.is_none_or(|path| !path.is_file()) {
                return Err(Error::Execution(format!("Failed to load template file {shown}")));
            }
            let hash = hash.filter(|_| is_on_web);
            let trust = Verification { skip_verify: hash.is_none(), ..Verification::by_hash(hash) };
            let engine = self.template.as_deref().filter(|engine| !engine.is_empty());
            match String::from_utf8(client.read(&url, &trust, engine, &variables)?) {
                Ok(text) if text.is_empty() => Err(Error::Execution(format!(
                    "Failed to read rendered template file {shown}: it is empty"
                ))),
                text => text.map_err(Error::during(format!("The source {shown} is not UTF-8"))),
            }
        };
        self.listed()?.into_iter().map(read).collect()
    }
}
