//! Checking what a web server answers.

use saltire_value::pattern::python_regex;
use saltire_value::{Map, Value, python};

use super::{Report, State};
use crate::execution::http::{Patience, REFUSED};
use crate::function::{Arguments, Function, Kwargs, Parameters, one_or_many};
use crate::{Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![query, wait_for_successful_query]
}

#[derive(Parameters)]
struct Expectation {
    r#match: Option<Value>,
    #[default("string")]
    match_type: String,
    status: Option<Value>,
    #[default("string")]
    status_type: String,
}

/// Asks for the URL `name`, and fails unless the answer holds the text `match` and has the `status`.
///
/// One of the two is needed. `match_type` is `string` or `pcre`; `status_type` may also be `list`.
/// With `wait_for`, a request that fails is repeated for that many seconds. Other arguments are those
/// of the function `http.query`. A dry run asks nothing, unless it is given a `test_url`.
#[function(refuses = REFUSED, may_refuse = "backend opts")]
fn query(
    state: &State,
    name: String,
    expectation: Expectation,
    wait_for: Option<f64>,
    kwargs: Kwargs,
) -> Result<Report> {
    let wait_for = wait_for.filter(|seconds| *seconds > 0.0 && !state.test);
    let function = if wait_for.is_some() { "http.wait_for_successful_query" } else { "http.query" };
    let kwargs = kwargs.with("wait_for", wait_for);
    Report::settle(expectation.try_on(state, function, &name, kwargs.0)).map(with_data)
}

/// Repeats `http.query` until it succeeds, for at most `wait_for` seconds.
///
/// `request_interval` is the seconds between two tries.
#[function(refuses = REFUSED, may_refuse = "backend opts")]
fn wait_for_successful_query(
    state: &State,
    name: String,
    #[default(300)] wait_for: f64,
    expectation: Expectation,
    mut kwargs: Kwargs,
) -> Result<Report> {
    let patience = Patience::new(wait_for, &mut kwargs)?;
    let attempt = || expectation.try_on(state, "http.query", &name, kwargs.0.clone());
    let outcome = patience.repeat(attempt, |report| report.result != Some(false));
    Report::settle(outcome).map(with_data)
}

/// Salt's result always has this entry.
fn with_data(report: Report) -> Report {
    if report.extra.contains_key("data") { report } else { report.with("data", Map::new()) }
}

/// Whether something was found, and a sentence that says so.
type Finding = (bool, String);

fn finding(what: String, is_found: bool) -> Finding {
    (is_found, format!("{what} was {}found.", if is_found { "" } else { "not " }))
}

fn search(pattern: &str, text: &str) -> Result<bool> {
    let regex = python_regex(pattern).map_err(|error| Error::Invocation(error.to_string()))?;
    Ok(regex.search(text)?)
}

impl Expectation {
    fn try_on(&self, state: &State, function: &str, url: &str, mut keyword: Map) -> Result<Report> {
        // A mistake in what is expected must show before a request has had its effect.
        if self.findings(&Value::Null)?.is_empty() {
            let cause = " Either match text (match) or a status code (status) is required.";
            return Err(Error::Invocation(cause.into()));
        }
        let test_url = keyword.get("test_url").map(python::str);
        for (flag, is_set) in [("text", true), ("status", true), ("test", state.test)] {
            if is_set {
                keyword.insert(flag, true);
            }
        }
        let answer = state.call(function, Arguments { positional: vec![url.into()], keyword })?;
        let (found, sentences): (Vec<_>, Vec<_>) = self.findings(&answer)?.into_iter().unzip();
        let comment = sentences.join(" ");
        let report = if state.test {
            let note = test_url.map(|url| format!(", TEST URL WAS: {url}")).unwrap_or_default();
            Report::pending(format!("{comment} (TEST MODE{note})"))
        } else {
            Report::new(Some(!found.contains(&false)), comment)
        };
        Ok(report.with("data", answer))
    }

    fn findings(&self, answer: &Value) -> Result<Vec<Finding>> {
        let part = |name| answer.get(name).map(python::str).unwrap_or_default();
        let text = self.r#match.as_ref().map(|it| self.find_text(&python::str(it), &part("text")));
        let status = self.status.as_ref().map(|it| self.find_status(it, &part("status")));
        text.into_iter().chain(status).collect()
    }

    fn find_text(&self, wanted: &str, text: &str) -> Result<Finding> {
        match self.match_type.as_str() {
            "string" => Ok(finding(format!("Match text \"{wanted}\""), text.contains(wanted))),
            "pcre" => Ok(finding(format!("Match pattern \"{wanted}\""), search(wanted, text)?)),
            other => Err(Error::Invocation(format!(
                "'match_type' must be string or pcre, not '{other}'"
            ))),
        }
    }

    fn find_status(&self, wanted: &Value, status: &str) -> Result<Finding> {
        let shown = python::str(wanted);
        match self.status_type.as_str() {
            "string" => Ok(finding(format!("Status {shown}"), shown == status)),
            "pcre" => Ok(finding(format!("Status pattern \"{shown}\""), search(&shown, status)?)),
            "list" if one_or_many(wanted).iter().any(|one| python::str(one) == status) => {
                Ok(finding(format!("Status {status}"), true))
            }
            "list" => Ok((false, format!("Statuses {shown} were not found."))),
            other => Err(Error::Invocation(format!(
                "'status_type' must be string, pcre or list, not '{other}'"
            ))),
        }
    }
}
