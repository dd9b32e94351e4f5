//! Functions for trying out a minion, and the way to it.

use std::thread;
use std::time::{Duration, Instant};

use saltire_config::HashType;
use saltire_value::{Map, Value, list, map, python};

use super::config;
use crate::files::hash_of;
use crate::function::{Args, Arguments, Function, Kwargs};
use crate::grains::{SALT_VERSION, SALTIRE_VERSION};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        ping,
        echo,
        outputter,
        always_true,
        always_false,
        arg,
        arg_clean,
        arg_repr,
        arg_type,
        kwarg,
        sleep,
        rand_sleep,
        fib,
        collatz,
        random_hash,
        retcode,
        exception,
        raise_exception,
        assertion,
        cross_test,
        attempt,
        attr_call,
        conf_test,
        get_opts,
        opts_pkg,
        version,
        versions_information,
        versions_report,
    ]
}

/// Answers `True`, which shows that the minion is up. This is not an ICMP ping.
#[function(quick)]
fn ping() -> bool {
    true
}

/// Returns `text` as it arrived.
#[function(quick)]
fn echo(text: Value) -> Value {
    text
}

/// Returns `data` as it arrived, to show how an outputter prints it.
#[function(quick)]
fn outputter(data: Value) -> Value {
    data
}

/// Returns `True`.
#[function(quick, name = "true")]
fn always_true() -> bool {
    true
}

/// Returns `False`.
#[function(quick, name = "false")]
fn always_false() -> bool {
    false
}

/// Returns the arguments as they arrived, to show how a command line was read.
#[function(quick)]
fn arg(context: &Context, args: Args, kwargs: Kwargs) -> Map {
    map! { "args" => args.0, "kwargs" => context.with_job_keywords(kwargs) }
}

/// Returns the arguments without those that start with `__`, such as the job's details.
#[function(quick)]
fn arg_clean(args: Args, kwargs: Kwargs) -> Map {
    let mut keywords = kwargs.0;
    keywords.retain(|name, _| !python::str(name).starts_with("__"));
    map! { "args" => args.0, "kwargs" => keywords }
}

/// Returns the arguments as Python would write them.
#[function(quick)]
fn arg_repr(context: &Context, args: Args, kwargs: Kwargs) -> Map {
    map! { "args" => tuple_repr(&args.0), "kwargs" => python::repr(&context.with_job_keywords(kwargs).into()) }
}

fn tuple_repr(items: &[Value]) -> String {
    let comma = if items.len() == 1 { "," } else { "" };
    format!("({}{comma})", items.iter().map(python::repr).collect::<Vec<_>>().join(", "))
}

/// Returns the type that each argument has in Python.
#[function(quick)]
fn arg_type(context: &Context, args: Args, kwargs: Kwargs) -> Map {
    let class = |value: Value| format!("<class '{}'>", value.type_name());
    let keywords = context.with_job_keywords(kwargs).into_iter();
    map! {
        "args" => args.0.into_iter().map(class).collect::<Value>(),
        "kwargs" => keywords.map(|(name, value)| (name, class(value))).collect::<Map>(),
    }
}

/// Returns the keyword arguments as they arrived.
#[function(quick)]
fn kwarg(context: &Context, kwargs: Kwargs) -> Map {
    context.with_job_keywords(kwargs)
}

/// Waits for the whole seconds in `length`, and returns `True`.
#[function]
fn sleep(length: f64) -> Result<bool> {
    let duration = Duration::try_from_secs_f64(length.trunc().abs()).ok().filter(|_| length > -1.0);
    thread::sleep(duration.ok_or_else(|| value_error("sleep length must be non-negative"))?);
    Ok(true)
}

/// Waits for a random number of seconds, up to `max`, and returns `True`.
#[function]
fn rand_sleep(#[default(60)] max: i64) -> Result<bool> {
    sleep(random_up_to(max)? as f64)
}

/// Returns the hash of a random number up to `size`.
#[function(alias = "rand_str")]
fn random_hash(
    context: &Context,
    #[default(9_999_999_999_i64)] size: i64,
    hash_type: Option<String>,
) -> Result<String> {
    let hash_type = hash_type
        .map(|name| name.parse::<HashType>())
        .transpose()
        .map_err(Error::during("hash_type"))?;
    let number = random_up_to(size)?.to_string();
    let hash = hash_of(hash_type.unwrap_or(context.config.hash_type), number.as_bytes());
    Ok(hash.map_err(Error::during("Cannot hash a number"))?.hsum)
}

fn random_up_to(most: i64) -> Result<i64> {
    (most >= 0)
        .then(|| rand::random_range(0..=most))
        .ok_or_else(|| value_error("the range is empty"))
}

/// Returns the Fibonacci number `num`, and the seconds that it took to work out.
#[function]
fn fib(num: i64) -> Result<Value> {
    const DIGITS: usize = 18;
    const BASE: u64 = 10_u64.pow(DIGITS as u32);
    if num < 0 {
        return Err(value_error("Negative number is not allowed!"));
    }
    let start = Instant::now();
    // Groups of digits, the lowest first.
    let (mut current, mut next) = (vec![0_u64], vec![1]);
    for _ in 0..num {
        current.resize(next.len(), 0);
        let mut carry = 0;
        for (group, other) in current.iter_mut().zip(&next) {
            let sum = *group + other + carry;
            (*group, carry) = (sum % BASE, sum / BASE);
        }
        current.extend((carry > 0).then_some(carry));
        std::mem::swap(&mut current, &mut next);
    }
    let digits: String = current.iter().rev().map(|group| format!("{group:0DIGITS$}")).collect();
    // Salt sends large integers as their digits too.
    let number = digits.parse().map_or_else(|_| digits.trim_start_matches('0').into(), Value::Int);
    Ok(list![number, start.elapsed().as_secs_f64()])
}

/// Returns the Collatz sequence from `start`, and the seconds that it took to work out.
#[function]
fn collatz(start: i64) -> Result<Value> {
    if start < 1 {
        return Err(value_error("the sequence never ends from below 1"));
    }
    let began = Instant::now();
    let mut steps = Vec::new();
    if start > 1 {
        steps.push(Value::from(start));
    }
    let mut even = i128::from(start);
    if start > 1 && start % 2 == 1 {
        even = even * 3 + 1;
        steps.push(even.into());
    }
    // From the first halving on, Salt's numbers are floats.
    let mut number = even as f64 / 2.0;
    while number > 1.0 {
        steps.push(number.into());
        number = if number % 2.0 == 0.0 { number / 2.0 } else { number * 3.0 + 1.0 };
    }
    Ok(list![steps, began.elapsed().as_secs_f64()])
}

fn value_error(message: &str) -> Error {
    Error::Exception(format!("ValueError: {message}"))
}

/// Returns `True`, and gives the job the return code `code`.
#[function(quick)]
fn retcode(context: &Context, #[default(42)] code: i64) -> Result<bool> {
    context.set_retcode(code.try_into().map_err(Error::during("'code'"))?);
    Ok(true)
}

/// Fails, as a function does that meets something unexpected.
#[function(quick)]
fn exception(#[default("Test Exception")] message: Value) -> Result<Value> {
    Err(Error::Exception(format!("Exception: {}", python::str(&message))))
}

/// Fails as if with the Python exception `name`. Returns `False` if that is no exception's name.
///
///     salt '*' test.raise_exception salt.exceptions.CommandExecutionError 'disk full'
#[function(quick)]
fn raise_exception(name: String, args: Args, kwargs: Kwargs) -> Result<bool> {
    let mut given = kwargs;
    let message = match args.0.as_slice() {
        [] => given.0.remove("message").as_ref().map(python::str).unwrap_or_default(),
        [message] => python::str(message),
        several => tuple_repr(several),
    };
    given.warn_unused();
    Err(match name.as_str() {
        "TypeError" => Error::Signature(message),
        "salt.exceptions.CommandExecutionError" => Error::Execution(message),
        "salt.exceptions.SaltInvocationError" | "salt.exceptions.SaltClientError" => {
            Error::Invocation(message)
        }
        _ if name.ends_with("Error") || name.ends_with("Exception") => {
            Error::Exception(format!("{name}: {message}"))
        }
        _ => return Ok(false),
    })
}

/// Fails unless `assertion` is true.
#[function(quick)]
fn assertion(assertion: bool) -> Result<()> {
    if assertion { Ok(()) } else { Err(Error::Exception("AssertionError".to_owned())) }
}

/// Calls the function `func` with the list `args`, as one function calls another.
#[function]
fn cross_test(context: &Context, func: String, args: Option<Value>) -> Result<Value> {
    let positional = match args {
        Some(Value::List(args)) => args,
        Some(other) => {
            return Err(Error::Invocation(format!(
                "'args' must be a list, not {}",
                other.type_name()
            )));
        }
        None => Vec::new(),
    };
    context.call(&func, Arguments { positional, keyword: Map::new() })
}

/// Calls the function `module` with the other keywords. If that fails, returns `None`, or with
/// `return_try_exception=True` the error's text.
#[function(name = "try")]
fn attempt(
    context: &Context,
    module: String,
    #[default(false)] return_try_exception: bool,
    kwargs: Kwargs,
) -> Value {
    let result = context.delegate(&module, Arguments { positional: Vec::new(), keyword: kwargs.0 });
    result.unwrap_or_else(|error| return_try_exception.then(|| error.to_string()).into())
}

/// Calls `grains.items`, as one function calls another.
#[function(quick)]
fn attr_call(context: &Context) -> Result<Value> {
    context.call("grains.items", Arguments::default())
}

/// Returns the setting `test.foo`, to show that settings reach functions.
#[function(quick)]
fn conf_test(context: &Context) -> Result<Option<Value>> {
    config::lookup(context, "test.foo")
}

/// Returns the minion's options.
#[function(quick)]
fn get_opts(context: &Context) -> Map {
    context.config.raw.clone()
}

/// Returns the minion's options, with all its grains under `grains`.
#[function(quick)]
fn opts_pkg(context: &Context) -> Result<Map> {
    let mut options = get_opts(context);
    options.insert("grains", Map::clone(&*context.grains()?));
    Ok(options)
}

/// Returns the release of Salt whose behaviour this minion has.
#[function(quick)]
fn version() -> &'static str {
    SALT_VERSION
}

/// Returns the versions of Salt's behaviour, of Saltire and of the system, as a dict.
#[function(quick)]
fn versions_information(context: &Context) -> Result<Map> {
    let grains = context.grains()?;
    let words = |names: &[&str]| {
        names.iter().filter_map(|name| grains.get_str(name)).collect::<Vec<_>>().join(" ")
    };
    Ok(map! {
        "Salt Version" => map! { "Salt" => SALT_VERSION, "Saltire" => SALTIRE_VERSION },
        "System Versions" => map! {
            "machine" => words(&["cpuarch"]),
            "release" => words(&["kernelrelease"]),
            "system" => words(&["kernel"]),
            "version" => words(&["osfullname", "osrelease", "oscodename"]),
        },
    })
}

/// Returns what `test.versions_information` does, as text.
#[function(quick, alias = "versions")]
fn versions_report(context: &Context) -> Result<String> {
    let mut lines = Vec::new();
    for (heading, versions) in versions_information(context)? {
        lines.push(format!("{}:", python::str(&heading)));
        let versions = versions.into_map().unwrap_or_default().into_iter();
        lines.extend(versions.map(|(name, version)| {
            format!("{:>14}: {}", python::str(&name), python::str(&version))
        }));
        lines.push(" ".to_owned());
    }
    Ok(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Minion;

    fn answer(result: Result<Value>) -> Value {
        result.unwrap().as_list().unwrap()[0].clone()
    }

    #[test]
    fn fibonacci_numbers_do_not_overflow() {
        assert_eq!([0, 1, 2, 10].map(|num| answer(fib(num))), [0, 1, 1, 55].map(Value::from));
        assert_eq!(answer(fib(200)), "280571172992510140037611932413038677189525".into());
    }

    #[test]
    fn a_collatz_sequence_is_salts_and_always_ends() {
        assert_eq!(answer(collatz(5)), list![5, 16, 8.0, 4.0, 2.0]);
        assert_eq!([1, 2].map(|start| answer(collatz(start))), [list![], list![2]]);
        assert!(collatz(0).is_err());
    }

    #[test]
    fn calls_cannot_nest_without_bound() {
        let nested = (0..90).fold(list!["test.ping"], |inner, _| list!["test.cross_test", inner]);
        assert!(Minion::new("").failure("test.cross_test", nested).contains("RecursionError"));
    }

    #[test]
    fn try_passes_on_the_job_and_so_its_limits() {
        let minion = Minion::new("cmd_blacklist_glob: ['*']");
        assert_eq!(minion.value("test.try", list!["test.echo", "text=hi"]), "hi".into());
        let error = minion.value("test.try", list!["cmd.run", true, "cmd=id"]);
        assert_eq!(error, "The shell command \"id\" is not permitted".into());
    }
}
