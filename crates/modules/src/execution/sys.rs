//! What this minion can run, from the functions' own declarations.

use std::collections::BTreeSet;

use saltire_render::RENDERERS;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use crate::function::{Args, Function, Kwargs, ParameterKind, Registry};
use crate::{Context, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        doc,
        state_doc,
        argspec,
        state_argspec,
        list_functions,
        list_modules,
        list_state_functions,
        list_runner_functions,
        list_state_modules,
        list_runners,
        list_returners,
        list_returner_functions,
        list_renderers,
        reload_modules
    ]
}

/// The help of every function, or of those named by module, by full name or by glob.
///
///     salt '*' sys.doc cmd.run 'grains.set*'
#[function(quick)]
fn doc(context: &Context, args: Args) -> Map {
    help(&context.functions, args)
}

/// `sys.doc` for state functions.
#[function(quick)]
fn state_doc(context: &Context, args: Args) -> Map {
    help(context.states(), args)
}

fn help<C>(registry: &Registry<C>, args: Args) -> Map {
    let globs = |name: String| match name.as_str() {
        _ if name.contains('*') => vec![name],
        "" => vec!["*".to_owned()],
        _ => vec![format!("{}.*", name.strip_suffix('.').unwrap_or(&name)), name],
    };
    names_or_all(args).into_iter().flat_map(globs).flat_map(|glob| registry.help(&glob)).collect()
}

/// The parameters and defaults of the functions named by module, by full name or by glob.
#[function(quick)]
fn argspec(context: &Context, #[default("")] module: String) -> Map {
    signatures(&context.functions, module)
}

/// `sys.argspec` for state functions.
#[function(quick)]
fn state_argspec(context: &Context, #[default("")] module: String) -> Map {
    signatures(context.states(), module)
}

fn signatures<C>(registry: &Registry<C>, module: String) -> Map {
    let describe = |function: &Function<C>| {
        let parameters = (function.parameters)();
        let of_kind = |kind| parameters.iter().filter(move |parameter| parameter.kind == kind);
        let names = of_kind(ParameterKind::Named).map(|parameter| parameter.name).collect();
        let defaults =
            parameters.iter().filter_map(|parameter| parameter.default.clone()).collect();
        let if_any = |list: Value| Some(list).filter(Value::is_truthy);
        map! {
            "args" => if_any(names),
            "defaults" => if_any(defaults),
            "varargs" => of_kind(ParameterKind::Args).next().map(|_| true),
            "kwargs" => of_kind(ParameterKind::Kwargs).next().map(|_| true),
        }
    };
    let functions = registry.matching(&function_glob(module));
    functions.map(|(name, function)| (name, describe(function))).collect()
}

/// The names of all functions, or of those named by module, by full name or by glob.
#[function(quick)]
fn list_functions(context: &Context, args: Args, kwargs: Kwargs) -> Value {
    function_names(&context.functions, args, kwargs)
}

/// `sys.list_functions` for state functions.
#[function(quick)]
fn list_state_functions(context: &Context, args: Args, kwargs: Kwargs) -> Value {
    function_names(context.states(), args, kwargs)
}

fn function_names<C>(registry: &Registry<C>, args: Args, kwargs: Kwargs) -> Value {
    kwargs.warn_unused();
    let globs = names_or_all(args).into_iter().map(function_glob);
    let names: BTreeSet<_> =
        globs.flat_map(|glob| registry.matching(&glob)).map(|(name, _)| name).collect();
    names.into_iter().collect()
}

/// The names of all modules, or of those named exactly or by a glob for their functions.
#[function(quick)]
fn list_modules(context: &Context, args: Args) -> Value {
    module_names(&context.functions, args)
}

/// `sys.list_modules` for state functions.
#[function(quick)]
fn list_state_modules(context: &Context, args: Args) -> Value {
    module_names(context.states(), args)
}

fn module_names<C>(registry: &Registry<C>, args: Args) -> Value {
    let mut modules = BTreeSet::new();
    for wanted in names_or_all(args) {
        let glob = wanted.contains('*').then(|| Glob::new(&wanted));
        for (name, _) in registry.iter() {
            let module = name.split('.').next().unwrap_or(name);
            if glob.as_ref().map_or(module == wanted, |glob| glob.matches(name)) {
                modules.insert(module);
            }
        }
    }
    modules.into_iter().collect()
}

/// The renderers that a pipe may name: all, or those that match any of the globs.
#[function(quick)]
fn list_renderers(args: Args) -> Value {
    let globs: Vec<_> = names_or_all(args).iter().map(|glob| Glob::new(glob)).collect();
    RENDERERS.into_iter().filter(|name| globs.iter().any(|glob| glob.matches(name))).collect()
}

/// Returns `True`. Saltire's functions are compiled in, so they are always up to date.
#[function(quick)]
fn reload_modules() -> bool {
    true
}

fn names_or_all(Args(names): Args) -> Vec<String> {
    if names.is_empty() { vec!["*".to_owned()] } else { names.iter().map(python::str).collect() }
}

fn function_glob(name: String) -> String {
    if name.contains(['*', '.']) { name } else { format!("{name}.*") }
}

/// Declares the lists of the kinds of plug-in of which a minion has none, whatever is asked for.
macro_rules! empty_lists {
    ($($(#[$help:meta])* $name:ident)*) => {$(
        $(#[$help])*
        #[function(quick)]
        fn $name(_names: Args) -> Vec<Value> {
            Vec::new()
        }
    )*};
}

empty_lists! {
    /// The runner modules that this minion has: none. `salt-run -d` shows the master's.
    list_runners
    /// The runner functions that this minion has: none. `salt-run -d` shows the master's.
    list_runner_functions
    /// The returners that this minion has: none.
    list_returners
    /// The returner functions that this minion has: none.
    list_returner_functions
}
