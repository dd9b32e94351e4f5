//! The `retry` argument.

use std::thread;
use std::time::Duration;

use saltire_value::{Value, python};

use super::result::StateResult;

pub(super) struct Retry {
    until: bool,
    attempts: u32,
    /// In seconds, as is `splay`.
    interval: u32,
    splay: u32,
}

impl From<&Value> for Retry {
    fn from(given: &Value) -> Self {
        if !matches!(given, Value::Map(_) | Value::Bool(_)) {
            tracing::warn!("retry is neither a flag nor a dictionary, so its defaults apply");
        }
        let count =
            |value: &Value| value.as_int().map(|count| count.clamp(0, u32::MAX.into()) as u32);
        let attempts = if *given == false.into() { 0 } else { 2 };
        Self {
            until: setting(given, "until", Value::as_bool).unwrap_or(true),
            attempts: setting(given, "attempts", count).unwrap_or(attempts),
            interval: setting(given, "interval", count).unwrap_or(30),
            splay: setting(given, "splay", count).unwrap_or(0),
        }
    }
}

fn setting<T>(given: &Value, key: &str, read: fn(&Value) -> Option<T>) -> Option<T> {
    let value = given.get(key)?;
    read(value).or_else(|| {
        tracing::warn!("retry's '{key}' cannot be {}, so its default applies", python::repr(value));
        None
    })
}

impl Retry {
    pub(super) fn announce(&self, mut result: StateResult) -> StateResult {
        let Self { attempts, interval, splay, until } = self;
        result.comment += &format!(
            "  The state would be retried every {interval} seconds (with a splay of up to {splay} \
             seconds) a maximum of {attempts} times or until a result of {} is returned",
            python::str(&(*until).into())
        );
        result
    }

    pub(super) fn repeat(&self, attempt: impl Fn() -> StateResult) -> StateResult {
        let mut result = attempt();
        let (start_time, mut spent, mut history) =
            (result.start_time, Duration::ZERO, String::new());
        let mut calls = 1;
        while result.outcome != Some(self.until) && calls < self.attempts as usize {
            history += &format!(
                "Attempt {calls}: Returned a result of \"{}\", with the following comment: \"{}\"\n",
                python::str(&result.outcome.into()),
                result.comment
            );
            let seconds = u64::from(self.interval) + u64::from(rand::random_range(0..=self.splay));
            tracing::info!("The state will be run again in {seconds} seconds");
            let pause = Duration::from_secs(seconds);
            thread::sleep(pause);
            spent += result.duration + pause;
            result = attempt();
            calls += 1;
        }
        let (comment, duration) = (history + &result.comment, spent + result.duration);
        StateResult { start_time, duration, comment, calls, ..result }
    }
}
