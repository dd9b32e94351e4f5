//! Macros, and the bodies of `call` tags.

use std::rc::Rc;

use super::{Runner, Site};
use crate::syntax::ast::{Expr, Expression, Macro};
use crate::{Args, Object, Result, Session, Value};

impl Runner<'_> {
    pub fn close_over(&self, definition: &Rc<Macro>) -> Value {
        Value::object(Closure { definition: definition.clone(), site: self.site.clone() })
    }

    pub fn call_with_caller(&self, call: &Expression, caller: &Rc<Macro>) -> Result<Value> {
        let Expr::Call(callee, arguments) = &*call.kind else { return self.evaluate(call) };
        let (callee, mut args) = (self.evaluate(callee)?, self.arguments(arguments)?);
        args.named.push(("caller".into(), self.close_over(caller)));
        callee.call(self.session, args)
    }
}

struct Closure {
    definition: Rc<Macro>,
    site: Site,
}

impl Closure {
    fn quoted_name(&self) -> String {
        self.definition.name.as_ref().map_or("None".into(), |name| format!("'{name}'"))
    }

    /// Puts the arguments that were given in the new frame.
    fn bind(&self, runner: &Runner, mut args: Args) -> Result<()> {
        let (Macro { parameters, routine, .. }, frame) = (&*self.definition, &runner.site.frame);
        let mut positional = std::mem::take(&mut args.positional).into_iter();
        for (variable, _) in parameters {
            frame.set(
                variable.slot.index,
                positional.next().or_else(|| args.take_named(&variable.name)),
            );
        }
        if let Some(index) = routine.implicit("caller") {
            let caller = args.take_named("caller").filter(|caller| !caller.is_none());
            frame.set(
                index,
                Some(caller.unwrap_or_else(|| runner.session.undefined("No caller defined"))),
            );
        }
        match (routine.implicit("kwargs"), args.named.first()) {
            (Some(index), _) => {
                frame.set(index, Some(Value::Dict(args.named.into_iter().collect())))
            }
            (None, None) => {}
            _ if args.named.iter().any(|(name, _)| &**name == "caller") => fail!(
                "macro {} was invoked with two values for the special caller argument. This is \
                 most likely a bug.",
                self.quoted_name()
            ),
            (None, Some((name, _))) => {
                fail!("macro {} takes no keyword argument '{name}'", self.quoted_name())
            }
        }
        match routine.implicit("varargs") {
            Some(index) => frame.set(index, Some(Value::tuple(positional.collect()))),
            None if positional.len() == 0 => {}
            None => {
                fail!(
                    "macro {} takes not more than {} argument(s)",
                    self.quoted_name(),
                    parameters.len()
                )
            }
        }
        Ok(())
    }

    fn run(&self, runner: &mut Runner) -> Result<String> {
        let Macro { parameters, routine, line, .. } = &*self.definition;
        runner.enter(&routine.scope);
        for (variable, default) in parameters {
            if runner.site.frame.get(variable.slot).is_some() {
                continue;
            }
            let value = match default {
                Some(default) => {
                    runner.evaluate(default).map_err(|e| e.at(&self.site.template, *line))?
                }
                None => runner
                    .session
                    .undefined(format!("parameter '{}' was not provided", variable.name)),
            };
            runner.site.frame.set(variable.slot.index, Some(value));
        }
        let mut out = String::new();
        runner.body(&routine.scope.body, &mut out)?;
        Ok(out)
    }
}

impl Object for Closure {
    fn type_name(&self) -> &'static str {
        "jinja2.runtime.Macro"
    }

    fn attribute(self: Rc<Self>, attribute: &str) -> Result<Option<Value>> {
        let Macro { name, parameters, routine, .. } = &*self.definition;
        Ok(Some(match attribute {
            "name" => name.clone().map_or(Value::None, Value::Str),
            "arguments" => {
                Value::tuple(parameters.iter().map(|p| Value::Str(p.0.name.clone())).collect())
            }
            "catch_kwargs" => routine.implicit("kwargs").is_some().into(),
            "catch_varargs" => routine.implicit("varargs").is_some().into(),
            "caller" => routine.implicit("caller").is_some().into(),
            _ => return Ok(None),
        }))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(self: Rc<Self>, session: &Session, args: Args) -> Result<Value> {
        let mut runner =
            Runner { session, site: self.site.inner(self.definition.routine.frame_size) };
        self.bind(&runner, args)?;
        Ok(session.rendered(session.nested(|| self.run(&mut runner))?))
    }

    fn repr(&self) -> Result<String> {
        let is_named = self.definition.name.is_some();
        Ok(format!("<Macro {}>", if is_named { self.quoted_name() } else { "anonymous".into() }))
    }
}
