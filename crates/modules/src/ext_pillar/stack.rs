//! `stack`: YAML files that are merged in turn, each a template that sees what the earlier ones gave.

use std::mem;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_render::{Renderer, Source};
use saltire_value::merge::equal_in_python;
use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{Map, Value, python, yaml};

use super::Request;
use crate::error::fail;
use crate::files::{ANY_ENVIRONMENT, leads_down, normalize};
use crate::function::{Args, Function, Kwargs, one_or_many};
use crate::{Error, Result, function, functions};

/// The key under which a dictionary, or the first item of a list, says how it is merged.
const STRATEGY: &str = "__";

pub(super) fn functions() -> Vec<Function<Request>> {
    functions![stack]
}

/// What the files that each configuration file lists give.
///
/// A keyword such as `grains:role` maps that grain's values to more configuration files.
#[function]
fn stack(request: &Request, args: Args, kwargs: Kwargs) -> Result<Map> {
    let mut paths: Vec<_> = args.0.iter().map(python::str).collect();
    for (selector, choices) in &kwargs.0 {
        paths.extend(chosen(request, &python::str(selector), choices)?);
    }
    let mut stack = Map::new();
    for path in paths {
        Configuration::new(request, &path)?.add_to(&mut stack)?;
    }
    Ok(stack)
}

fn chosen(request: &Request, selector: &str, choices: &Value) -> Result<Vec<String>> {
    let (context, config) = (&request.context, &request.context.config);
    let (data, path) = match selector.split_once(':') {
        Some(("pillar", path)) => (context.pillar()?, path),
        Some(("grains", path)) => (context.grains()?, path),
        Some(("opts", path)) => (Arc::new(config.raw.clone()), path),
        _ => return fail(format!("'{selector}' does not start with pillar:, grains: or opts:")),
    };
    let Value::Map(choices) = choices else {
        return fail(format!("'{selector}' must map values to configuration files"));
    };
    let environment = config.pillarenv.as_deref().or(config.saltenv.as_deref()).unwrap_or("base");
    let value = traverse::get(&data, path, DEFAULT_DELIMITER).unwrap_or(&Value::Null);
    if matches!(value, Value::List(_) | Value::Map(_)) {
        return fail(format!("'{selector}' is a {}, which chooses nothing", value.type_name()));
    }
    let any = choices.get(ANY_ENVIRONMENT).filter(|_| value.as_str() == Some(environment));
    let Some(paths) = choices.get(value).or(any) else { return Ok(Vec::new()) };
    let paths = one_or_many(paths).iter().map(python::str);
    // A minion chooses the environment's name, and not every environment need have a stack.
    let fill = |path: String| match path.replace(ANY_ENVIRONMENT, environment) {
        same if same == path => Some(same),
        filled => (leads_down(environment) && Path::new(&filled).is_file()).then_some(filled),
    };
    Ok(paths.filter_map(fill).collect())
}

/// A file that lists the files of a stack, which lie in its folder or below.
struct Configuration<'a> {
    request: &'a Request,
    path: &'a str,
    folder: &'a Path,
    renderer: Rc<Renderer>,
}

impl<'a> Configuration<'a> {
    fn new(request: &'a Request, path: &'a str) -> Result<Self> {
        let Some(folder) = Path::new(path).parent().filter(|_| Path::new(path).is_file()) else {
            return fail(format!("there is no file {path}"));
        };
        let mut config = MinionConfig::clone(&request.context.config);
        config.common.pillar_roots = [("base".to_owned(), vec![folder.to_owned()])].into();
        let renderer = request.context.pillar_renderer_for(Arc::new(config))?;
        Ok(Self { request, path, folder, renderer })
    }

    fn add_to(&self, stack: &mut Map) -> Result<()> {
        let listing = self.render(Path::new(self.path), stack)?;
        let patterns: Vec<_> = match yaml::load(&listing) {
            Ok(Value::List(items)) => items.iter().map(python::str).collect(),
            _ => listing.lines().map(str::to_owned).collect(),
        };
        for pattern in patterns.iter().filter(|pattern| !pattern.trim().is_empty()) {
            let found = saltire_config::glob(self.folder, Path::new(pattern));
            let mut paths = found.map_err(Error::during(pattern))?;
            paths.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
            for path in paths {
                let name = path.display();
                let data = yaml::load(&self.render(&path, stack)?)
                    .map_err(|error| self.request.conceal(format!("{name} is not YAML"), error))?;
                match data {
                    Value::Map(data) => merge_map(stack, data).map_err(Error::during(name))?,
                    nothing if !nothing.is_truthy() => {}
                    _ => return fail(format!("{name} does not render to a dictionary")),
                }
            }
        }
        Ok(())
    }

    fn render(&self, local: &Path, stack: &mut Map) -> Result<String> {
        let (name, inside) = (local.display(), normalize(local));
        let Ok(path) = inside.strip_prefix(normalize(self.folder)).map(Path::to_string_lossy)
        else {
            return fail(format!("{name} is outside the folder of {}", self.path));
        };
        let file = self.renderer.tree.read("base", &path).map_err(Error::Execution)?;
        let Some(file) = &file else { return fail(format!("{name} is not a regular file")) };
        let source = Source { saltenv: "base", path: &path, file };
        let rendered = self.renderer.render_in_stack(&source, self.path, stack);
        rendered.map_err(|cause| self.request.conceal(format!("rendering {name} failed"), cause))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    MergeFirst,
    MergeLast,
    Overwrite,
    Remove,
}

impl Strategy {
    fn named(name: Option<Value>) -> Result<Self> {
        match name.as_ref().map(python::str).as_deref() {
            Some("merge-first") => Ok(Self::MergeFirst),
            Some("merge-last") | None => Ok(Self::MergeLast),
            Some("overwrite") => Ok(Self::Overwrite),
            Some("remove") => Ok(Self::Remove),
            Some(other) => fail(format!(
                "the strategy '{other}' is none of merge-first, merge-last, overwrite and remove"
            )),
        }
    }
}

fn merge_map(stack: &mut Map, mut new: Map) -> Result<()> {
    let strategy = Strategy::named(new.remove(STRATEGY))?;
    if strategy == Strategy::Overwrite {
        stack.clear();
    }
    for (key, mut value) in new {
        match stack.get_mut(&key) {
            _ if strategy == Strategy::Remove => drop(stack.shift_remove(&key)),
            None => drop(stack.insert(key, without_strategies(value))),
            Some(old) => {
                if strategy == Strategy::MergeFirst {
                    value = mem::replace(old, without_strategies(value));
                }
                match (old, value) {
                    (Value::Map(old), Value::Map(value)) => merge_map(old, value)?,
                    (Value::List(old), Value::List(value)) => merge_list(old, value)?,
                    (old, value) => *old = without_strategies(value),
                }
            }
        }
    }
    Ok(())
}

fn merge_list(stack: &mut Vec<Value>, mut new: Vec<Value>) -> Result<()> {
    match Strategy::named(take_strategy(&mut new))? {
        Strategy::MergeFirst => drop(stack.splice(..0, new)),
        Strategy::MergeLast => stack.extend(new),
        Strategy::Overwrite => *stack = new,
        Strategy::Remove => stack.retain(|item| !new.iter().any(|it| equal_in_python(it, item))),
    }
    Ok(())
}

fn take_strategy(items: &mut Vec<Value>) -> Option<Value> {
    let strategy = items.first()?.get(STRATEGY)?.clone();
    items.remove(0);
    Some(strategy)
}

/// As in Salt, what is inside a list's items stays.
fn without_strategies(mut value: Value) -> Value {
    match &mut value {
        Value::Map(map) => {
            map.remove(STRATEGY);
            map.values_mut().for_each(|item| *item = without_strategies(mem::take(item)));
        }
        Value::List(items) => drop(take_strategy(items)),
        _ => {}
    }
    value
}
