//! Running a job's function, and turning whatever happens into a result.

use std::panic::{AssertUnwindSafe, catch_unwind};

use saltire_value::{Map, Value};

use super::{Context, Frame, Outcome};
use crate::function::{Arguments, Callable};
use crate::{Error, Result};

impl Context {
    /// Runs one function of a published job. `arg` is as it came over the wire.
    pub fn run(&self, name: &str, arg: Vec<Value>) -> Outcome {
        self.run_with(name, Arguments::from_job(arg))
    }

    pub fn run_with(&self, name: &str, arguments: Arguments) -> Outcome {
        let outcome = self.check_blackout(name).and_then(|()| self.try_run_with(name, arguments));
        outcome.unwrap_or_else(|error| Outcome::failure(self.explain(name, &error)))
    }

    /// Runs a function as `salt-call` does, which words errors in its own way and heeds no blackout.
    pub fn try_run(&self, name: &str, arg: Vec<Value>) -> Result<Outcome> {
        self.try_run_with(name, Arguments::from_job(arg))
    }

    pub fn try_run_with(&self, name: &str, arguments: Arguments) -> Result<Outcome> {
        let function = match self.function(name) {
            Err(unknown @ Error::Unknown(_)) => return self.suggest(name, unknown),
            found => found?,
        };
        self.retcode.set(0);
        self.frame.set(Frame { depth: 0, direct: true });
        let call = AssertUnwindSafe(|| self.invoke(&function, arguments));
        let value = match catch_unwind(call) {
            Ok(Err(unknown @ (Error::Unknown(_) | Error::Unavailable(_)))) => {
                Err(Error::Exception(unknown.to_string()))
            }
            Ok(result) => result,
            Err(panic) => Err(Error::panicked(&*panic)),
        }?;
        let retcode = match self.retcode.get() {
            0 => i32::from(reports_failure(&value)),
            retcode => retcode,
        };
        Ok(Outcome { value, retcode, success: retcode == 0, outputter: function.outputter() })
    }

    /// The start of a name, such as a module's, gets the help of all that it could mean.
    fn suggest(&self, name: &str, unknown: Error) -> Result<Outcome> {
        let (python, glob) = (self.python(), format!("{name}*"));
        let mut help = self.functions.help(&glob);
        let own = python.list(self, "modules").into_iter().filter(|it| it.name.starts_with(name));
        help.extend(
            own.map(|function| (function.name.as_str().into(), function.help.as_str().into())),
        );
        if help.is_empty() {
            return Err(unknown);
        }
        help.insert(name, unknown.to_string());
        Ok(Outcome::failure(help))
    }

    fn explain(&self, name: &str, error: &Error) -> String {
        let message = match error {
            Error::Unknown(_) | Error::Unavailable(_) => error.to_string(),
            Error::Signature(_) => {
                let function = self.function(name);
                let help = function.as_ref().map_or("", Callable::help);
                format!("Passed invalid arguments to {name}: {error}\n{help}")
            }
            Error::Invocation(_) => format!("ERROR executing '{name}': {error}"),
            Error::Execution(_) => format!("ERROR: {error}"),
            Error::Exception(_) => format!("The minion function caused an exception: {error}"),
        };
        tracing::error!("'{name}' failed: {error}");
        message
    }

    fn check_blackout(&self, name: &str) -> Result<()> {
        let forbids = |settings: &Map| {
            let allowed = settings.get("minion_blackout_whitelist").and_then(Value::as_list);
            settings.get("minion_blackout").is_some_and(Value::is_truthy)
                && !allowed.is_some_and(|allowed| allowed.contains(&name.into()))
        };
        if name != "saltutil.refresh_pillar"
            && (forbids(&*self.pillar()?) || forbids(&*self.grains()?))
        {
            return Err(Error::Invocation(
                "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to \
                 resume operations. Only saltutil.refresh_pillar allowed in blackout mode."
                    .to_owned(),
            ));
        }
        Ok(())
    }
}

impl Outcome {
    fn failure(value: impl Into<Value>) -> Self {
        Self { value: value.into(), retcode: 1, success: false, outputter: Some("nested") }
    }
}

fn reports_failure(value: &Value) -> bool {
    ["result", "success"].iter().filter_map(|key| value.get(key)).any(|flag| !flag.is_truthy())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use saltire_value::{list, map};

    use super::*;
    use crate::testing::Minion;
    use crate::{builtin, function, functions};

    #[test]
    fn each_kind_of_error_has_salts_wording() {
        let minion = Minion::new("");
        let raise = |kind| list![kind, "why"];
        for (name, arg, start) in [
            ("no.such", list![], "'no.such' is not available."),
            ("test.ping", list![1], "Passed invalid arguments to test.ping: ping() takes 0 "),
            ("test.ping", list!["a=1"], "ERROR executing 'test.ping': The following keyword"),
            ("test.raise_exception", raise("salt.exceptions.CommandExecutionError"), "ERROR: why"),
            (
                "test.exception",
                list!["why"],
                "The minion function caused an exception: Exception: why",
            ),
            (
                "test.cross_test",
                list!["no.such"],
                "The minion function caused an exception: 'no.such'",
            ),
        ] {
            let Outcome { value, retcode, success, outputter } = minion.run(name, arg);
            assert!(value.as_str().unwrap().starts_with(start), "{value:?}");
            assert_eq!((retcode, success, outputter), (1, false, Some("nested")));
        }
    }

    #[test]
    fn a_dict_can_report_failure_and_a_retcode_does_not_linger() {
        let minion = Minion::new("");
        assert_eq!(minion.run("test.retcode", list![7]).retcode, 7);
        for (result, retcode) in [
            (map! { "result" => true }, 0),
            (map! { "result" => () }, 1),
            (map! { "result" => true, "success" => 0 }, 1),
        ] {
            let outcome = minion.run("test.echo", list![result]);
            assert_eq!((outcome.retcode, outcome.success), (retcode, retcode == 0));
        }
    }

    #[test]
    fn a_modules_name_gets_its_help() {
        let outcome = Minion::new("").run("event", list![]);
        let names: Value = outcome.value.as_map().unwrap().keys().cloned().collect();
        assert_eq!(
            (names, outcome.retcode),
            (list!["event.fire", "event.fire_master", "event.send", "event"], 1)
        );
    }

    #[test]
    fn only_the_jobs_own_function_sees_the_job() {
        let minion = Minion::new("");
        assert_eq!(minion.value("test.cross_test", list!["test.kwarg"]), map! {}.into());
        assert_eq!(minion.value("test.kwarg", list![]), map! { "__pub_jid" => "1" }.into());
    }

    #[test]
    fn a_panic_is_a_failed_result() {
        /// Panics.
        #[function]
        fn crash() -> bool {
            panic!("oh no")
        }
        let mut minion = Minion::new("");
        let Context { config, services, .. } = &*minion.context;
        let functions = Arc::new(builtin().with("bug", functions![crash]));
        minion.context = Context::new(
            Arc::clone(config),
            functions,
            services.clone(),
            map! {},
            Some(Arc::default()),
        );
        assert!(minion.failure("bug.crash", list![]).ends_with("which is a bug: oh no"));
    }

    #[test]
    fn a_blackout_stops_published_jobs_that_are_not_allowed() {
        let settings = "{minion_blackout: true, minion_blackout_whitelist: [test.true]}";
        for minion in
            [Minion::with_pillar("", settings), Minion::new(&format!("grains: {settings}"))]
        {
            assert!(minion.failure("test.ping", list![]).contains("blackout mode"));
            assert!(minion.run("test.true", list![]).success);
            assert!(minion.context.try_run("test.ping", Vec::new()).unwrap().success);
        }
    }
}
