//! What this minion can run, from the functions' own declarations.

use std::collections::BTreeSet;

use saltire_render::RENDERERS;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use crate::function::{Args, Callable, Function, Kwargs, ParameterKind, Registry};
use crate::states::State;
use crate::{Context, function, functions, returners};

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

/// The functions of one kind, from anywhere.
struct Catalogue<'a, C> {
    context: &'a Context,
    built_in: &'a Registry<C>,
    kind: &'static str,
}

fn executions(context: &Context) -> Catalogue<'_, Context> {
    Catalogue { context, built_in: &context.functions, kind: "modules" }
}

fn states(context: &Context) -> Catalogue<'_, State> {
    Catalogue { context, built_in: context.states(), kind: "states" }
}

impl<C> Catalogue<'_, C> {
    fn names(&self, glob: &str) -> BTreeSet<String> {
        self.context.python().names(self.context, self.kind, glob)
    }

    fn describe(&self, glob: &str, description: impl Fn(&Callable<C>) -> Value) -> Map {
        let python = self.context.python();
        let describe = |name: String| {
            let function = self.built_in.resolve(&python, self.context, self.kind, &name).ok()?;
            Some((name, description(&function)))
        };
        self.names(glob).into_iter().filter_map(describe).collect()
    }

    fn help(&self, args: Args) -> Map {
        let globs = |name: String| match name.as_str() {
            _ if name.contains('*') => vec![name],
            "" => vec!["*".to_owned()],
            _ if name.trim_end_matches('.').contains('.') => vec![name],
            _ => vec![format!("{}.*", name.trim_end_matches('.'))],
        };
        let help = |function: &Callable<C>| {
            let origin = match function {
                Callable::Python(function) => &function.origin,
                _ if self.context.config.installed_salt.is_some() => "Built into Saltire.",
                _ => return function.help().into(),
            };
            format!("{}\n\n{origin}", function.help().trim_end()).trim_start_matches('\n').into()
        };
        let globs = names_or_all(args).into_iter().flat_map(globs);
        globs.flat_map(|glob| self.describe(&glob, help)).collect()
    }

    fn signatures(&self, module: String) -> Map {
        self.describe(&function_glob(module), |function| {
            let parameters = function.parameters();
            let of_kind = |kind| parameters.iter().filter(move |parameter| parameter.kind == kind);
            let names = of_kind(ParameterKind::Named).map(|parameter| parameter.name).collect();
            let defaults =
                parameters.iter().filter_map(|parameter| parameter.default.clone()).collect();
            let if_any = |list: Value| Some(list).filter(Value::is_truthy);
            let signature = map! {
                "args" => if_any(names),
                "defaults" => if_any(defaults),
                "varargs" => of_kind(ParameterKind::Args).next().map(|_| true),
                "kwargs" => of_kind(ParameterKind::Kwargs).next().map(|_| true),
            };
            signature.into()
        })
    }

    fn function_names(&self, args: Args, kwargs: Kwargs) -> Value {
        kwargs.warn_unused();
        let globs = names_or_all(args).into_iter().map(function_glob);
        let names: BTreeSet<_> = globs.flat_map(|glob| self.names(&glob)).collect();
        names.into_iter().collect()
    }

    fn module_names(&self, args: Args) -> Value {
        let glob = |name: String| if name.contains('*') { name } else { format!("{name}.*") };
        let names = names_or_all(args).into_iter().flat_map(|name| self.names(&glob(name)));
        let modules: BTreeSet<_> =
            names.filter_map(|name| Some(name.split_once('.')?.0.to_owned())).collect();
        modules.into_iter().collect()
    }
}

/// The help of every function, or of those named by module, by full name or by glob.
///
/// That of a function in Python ends by saying where it comes from.
///
///     salt '*' sys.doc cmd.run 'grains.set*'
#[function(quick)]
fn doc(context: &Context, args: Args) -> Map {
    executions(context).help(args)
}

/// `sys.doc` for state functions.
#[function(quick)]
fn state_doc(context: &Context, args: Args) -> Map {
    states(context).help(args)
}

/// The parameters and defaults of the functions named by module, by full name or by glob.
#[function(quick)]
fn argspec(context: &Context, #[default("")] module: String) -> Map {
    executions(context).signatures(module)
}

/// `sys.argspec` for state functions.
#[function(quick)]
fn state_argspec(context: &Context, #[default("")] module: String) -> Map {
    states(context).signatures(module)
}

/// The names of all functions, or of those named by module, by full name or by glob.
#[function(quick)]
fn list_functions(context: &Context, args: Args, kwargs: Kwargs) -> Value {
    executions(context).function_names(args, kwargs)
}

/// `sys.list_functions` for state functions.
#[function(quick)]
fn list_state_functions(context: &Context, args: Args, kwargs: Kwargs) -> Value {
    states(context).function_names(args, kwargs)
}

/// The names of all modules, or of those named exactly or by a glob for their functions.
#[function(quick)]
fn list_modules(context: &Context, args: Args) -> Value {
    executions(context).module_names(args)
}

/// `sys.list_modules` for state functions.
#[function(quick)]
fn list_state_modules(context: &Context, args: Args) -> Value {
    states(context).module_names(args)
}

/// `sys.list_modules` for the site's own returners.
#[function]
fn list_returners(context: &Context, args: Args) -> Value {
    Catalogue::<()> { context, built_in: &Registry::default(), kind: returners::KIND }
        .module_names(args)
}

/// `sys.list_functions` for the site's own returners.
#[function]
fn list_returner_functions(context: &Context, args: Args, kwargs: Kwargs) -> Value {
    Catalogue::<()> { context, built_in: &Registry::default(), kind: returners::KIND }
        .function_names(args, kwargs)
}

/// The renderers that a pipe may name: all, or those that match any of the globs.
#[function(quick)]
fn list_renderers(args: Args) -> Value {
    let globs: Vec<_> = names_or_all(args).iter().map(|glob| Glob::new(glob)).collect();
    RENDERERS.into_iter().filter(|name| globs.iter().any(|glob| glob.matches(name))).collect()
}

/// Has this job load Python modules afresh, as each new job does.
#[function(quick)]
fn reload_modules(context: &Context) -> bool {
    context.python().reload();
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
}
