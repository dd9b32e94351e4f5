//! `file.serialize`: a file whose content is data.

use std::path::Path;

use saltire_value::merge::{self, Lists, equal_in_python};
use saltire_value::{Map, Value, list, map, python};

use super::named;
use crate::error::fail;
use crate::execution::lookup;
use crate::files::encoding::Encoding;
use crate::files::serializers::Serializer;
use crate::function::{Kwargs, Parameters, any_number};
use crate::states::file::arguments::{REFUSED, finish};
use crate::states::file::managed::Placement;
use crate::states::{Report, State};
use crate::{Result, function};

#[derive(Parameters)]
struct Data {
    dataset: Option<Value>,
    dataset_pillar: Option<Value>,
}

#[derive(Parameters)]
struct Form {
    #[default(false)]
    merge_if_exists: bool,
    encoding: Option<String>,
    #[default("strict")]
    encoding_errors: String,
    serializer: Option<Value>,
    serializer_opts: Option<Value>,
    deserializer_opts: Option<Value>,
}

/// Writes `dataset`, or what the pillar has at `dataset_pillar`, to a file, as `file.managed` would.
///
/// `serializer` is `yaml`, `json`, `configparser`, `keyvalue`, `msgpack` or `python`, and
/// `serializer_opts` lists its options, such as `indent` and `sort_keys`. With `merge_if_exists`, the
/// data is merged into what the file holds; the file's comments and layout are not kept.
#[function(refuses = REFUSED)]
fn serialize(
    state: &State,
    name: String,
    data: Data,
    placement: Placement,
    form: Form,
    mut kwargs: Kwargs,
) -> Result<Report> {
    let formatter = kwargs.take::<Option<Value>>("formatter")?;
    finish(kwargs);
    named(state, &name, |path| {
        if !placement.create && !Path::new(path).is_file() {
            let comment = format!("File {path} is not present and is not set for creation");
            return Ok(Report::success(comment));
        }
        let names =
            [&form.serializer, &formatter].map(|name| name.as_ref().filter(|it| it.is_truthy()));
        let name = match names {
            [Some(_), Some(_)] => return fail("Only one of serializer and formatter are allowed"),
            [one, other] => one.or(other).map_or("yaml".into(), python::str),
        };
        let dataset = data.resolve(state)?;
        let report = form.write(state, path, Serializer::named(&name)?, dataset, placement)?;
        if !form.merge_if_exists && form.deserializer_opts.as_ref().is_some_and(Value::is_truthy) {
            let warning =
                "The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.";
            return Ok(report.with("warnings", list![warning]));
        }
        Ok(report)
    })
}

impl Data {
    fn resolve(self, state: &State) -> Result<Value> {
        let dataset = match (self.dataset, self.dataset_pillar.filter(Value::is_truthy)) {
            (Some(dataset), Some(_)) if dataset.is_truthy() => {
                return fail("Only one of 'dataset' and 'dataset_pillar' is permitted");
            }
            (_, Some(key)) => match lookup::at(&*state.pillar()?, &key, ":") {
                Some(found) => found.clone(),
                None => return fail(format!("Pillar {} does not exist", python::str(&key))),
            },
            (dataset, None) => dataset.unwrap_or_default(),
        };
        if dataset.is_null() {
            return fail("Neither 'dataset' nor 'dataset_pillar' was defined");
        }
        Ok(dataset)
    }
}

impl Form {
    fn write(
        &self,
        state: &State,
        path: &str,
        serializer: Serializer,
        dataset: Value,
        placement: Placement,
    ) -> Result<Report> {
        let shows_changes = placement.show_changes;
        let in_order = format!("The file {path} is in the correct state");
        let (dataset, diff) = match (self.existing(Path::new(path), serializer)?, dataset) {
            (Value::Null, dataset) => (dataset, None),
            (Value::Map(old), Value::Map(new)) => {
                let mut merged = old.clone();
                merge::update(&mut merged, new, Lists::Replace);
                let diff = differences(&old, &merged);
                (merged.into(), Some(diff))
            }
            _ => return fail("merge_if_exists needs a dict, in the file and as the dataset"),
        };
        // A file that holds the data already keeps its layout, but gets its owner and its mode.
        let is_current = diff.as_ref().is_some_and(|diff| diff.is_empty());
        let content = if is_current { None } else { Some(self.content(serializer, &dataset)?) };
        let mut report = placement.manage(state, path, content)?;
        match report.result {
            None => report.comment = format!("Dataset will be serialized and stored into {path}"),
            Some(true) if (is_current || state.test) && report.changes.is_empty() => {
                report.comment = in_order
            }
            Some(true) => {}
            Some(false) => return Ok(report),
        }
        if let Some(diff) = diff.filter(|_| shows_changes && !is_current) {
            report.changes.insert("diff", diff);
        } else if report.result.is_none() && !shows_changes {
            report.changes.insert("diff", "<show_changes=False>");
        }
        Ok(report)
    }

    fn encoding(&self) -> Result<Option<Encoding>> {
        self.encoding.as_deref().filter(|name| !name.is_empty()).map(Encoding::named).transpose()
    }

    fn content(&self, serializer: Serializer, dataset: &Value) -> Result<Vec<u8>> {
        let (options, encoding) = (options(&self.serializer_opts)?, self.encoding()?);
        match (serializer.write(dataset, options, encoding.is_some())?, encoding) {
            (Value::Str(text), Some(encoding)) => encoding.encode(&text, &self.encoding_errors),
            (content, _) => Ok(content.as_bytes().unwrap_or_default().to_vec()),
        }
    }

    /// The data to merge into, or `None`.
    fn existing(&self, path: &Path, serializer: Serializer) -> Result<Value> {
        if !self.merge_if_exists || !path.is_file() {
            return Ok(Value::Null);
        }
        let content = crate::files::edit::Document::content(path)?;
        let encoding = self.encoding()?.map_or_else(|| Encoding::named("utf-8"), Ok)?;
        let options = options(&self.deserializer_opts)?;
        serializer.read(&content, encoding, options)
    }
}

/// Salt takes options as a list of dicts with one entry each.
fn options(given: &Option<Value>) -> Result<Kwargs> {
    let mut options = Map::new();
    for entry in any_number(given.as_ref()) {
        let Some(entry) = entry.as_map() else {
            return fail(format!("The option {} needs a value", python::repr(entry)));
        };
        options.extend(entry.clone());
    }
    Ok(Kwargs(options))
}

/// The old and the new value of each key that is new or has changed, at any depth.
fn differences(old: &Map, new: &Map) -> Map {
    let difference = |(key, value): (&Value, &Value)| {
        let difference = match (old.get(key), value) {
            (Some(held), _) if equal_in_python(held, value) => return None,
            (Some(Value::Map(held)), Value::Map(value)) => differences(held, value),
            (held, _) => {
                map! { "new" => value.clone(), "old" => held.cloned().unwrap_or("<_null_>".into()) }
            }
        };
        Some((key.clone(), difference))
    };
    new.iter().filter_map(difference).collect()
}
