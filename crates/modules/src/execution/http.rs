//! The `http` module: asking a web server, as templates do.

use std::borrow::Cow;
use std::io::Write;
use std::time::{Duration, Instant};
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_config::MinionConfig;
use saltire_value::{Map, Value, json, map, python, yaml};
use ureq::http::request::Builder;
use ureq::http::{HeaderMap, Request, header};

use crate::files::{Http, replace};
use crate::function::{Arguments, Function, Kwargs, Parameters, any_number};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![query, wait_for_successful_query]
}

/// Arguments on which Salt acts, and we do not.
pub(crate) const REFUSED: &str = "auth cert cookies cookie_jar persist_session session_cookie_jar \
    data_render data_renderer header_render header_renderer template_dict headers_out decode_out \
    stream streaming_callback header_callback handle formdata formdata_fieldname formdata_filename";

#[derive(Parameters)]
struct Asking {
    #[default("GET")]
    method: String,
    params: Option<Map>,
    data: Option<Value>,
    data_file: Option<String>,
    header_dict: Option<Map>,
    header_list: Option<Value>,
    header_file: Option<String>,
    username: Option<String>,
    password: Option<String>,
    agent: Option<String>,
}

#[derive(Parameters)]
struct Connecting {
    verify_ssl: Option<bool>,
    ca_bundle: Option<String>,
    opts: Option<Map>,
    backend: Option<String>,
    #[default(false)]
    test: bool,
    test_url: Option<String>,
}

#[derive(Parameters)]
struct Showing {
    #[default(false)]
    decode: bool,
    #[default("auto")]
    decode_type: String,
    #[default(false)]
    status: bool,
    #[default(false)]
    headers: bool,
    #[default(false)]
    text: bool,
    text_out: Option<String>,
    #[default(true)]
    decode_body: bool,
    #[default(true)]
    raise_error: bool,
}

/// Asks for `url`, and returns a dict with the answer's `body`, or with an `error`.
///
/// `status`, `headers` and `text` add those entries. `decode` adds `dict`, from JSON or YAML. A dict
/// as `data` is sent as a form. With `raise_error=False`, no status is an error. `opts` can set
/// `http_connect_timeout` and `http_request_timeout`. With `test=True`, only `test_url` is asked for.
///
///     salt '*' http.query http://127.0.0.1:8500/v1/status/leader decode=True
#[function(refuses = REFUSED, may_refuse = "backend opts")]
fn query(
    context: &Context,
    url: String,
    asking: Asking,
    showing: Showing,
    connecting: Connecting,
    mut kwargs: Kwargs,
) -> Result<Map> {
    // It keeps values out of Salt's log. Ours has no query and no data.
    kwargs.0.remove("hide_fields");
    kwargs.warn_unused();
    let config = connecting.config(&context.config)?;
    let (url, mut shown) = match (connecting.test, connecting.test_url) {
        (false, _) => (url, Map::new()),
        (true, Some(test_url)) => (test_url, map! { "test" => true }),
        (true, None) => return Ok(Map::new()),
    };
    let url = match asking.params.as_ref().filter(|params| !params.is_empty()) {
        Some(params) => {
            format!("{url}{}{}", if url.contains('?') { '&' } else { '?' }, form(params))
        }
        None => url,
    };
    let http =
        Http { config: &config, url: &url, verify_ssl: connecting.verify_ssl != Some(false) };
    let answer = match asking.body()? {
        None => http.attempt(asking.request()?, ())?,
        Some(body) => http.attempt(asking.request()?, body)?,
    };
    let answer = match answer {
        Ok(answer) => answer,
        Err(cause) => {
            shown.extend(showing.status.then(|| ("status".into(), 0.into())));
            shown.insert("error", cause);
            return Ok(shown);
        }
    };
    let (status, headers) = (answer.response.status(), answer.response.headers().clone());
    let (fault, mut body) = (answer.describe_status(), Vec::new());
    answer.copy_to(&mut body)?;
    shown.extend(if status.is_success() || !showing.raise_error {
        showing.show(status.as_u16(), &headers, body)?
    } else {
        map! { "status" => status.as_u16(), "error" => fault, "body" => showing.content(body) }
    });
    Ok(shown)
}

/// Repeats `http.query` until it gives no error, for at most `wait_for` seconds.
///
/// `request_interval` is the seconds between two tries.
#[function(refuses = REFUSED, may_refuse = "backend opts")]
fn wait_for_successful_query(
    context: &Context,
    url: String,
    #[default(300)] wait_for: f64,
    mut kwargs: Kwargs,
) -> Result<Value> {
    let patience = Patience::new(wait_for, &mut kwargs)?;
    let arguments = Arguments { positional: vec![url.into()], keyword: kwargs.0 };
    patience
        .repeat(|| context.call("http.query", arguments.clone()), |it| it.get("error").is_none())
}

/// For how long, and how often, a request is repeated.
pub(crate) struct Patience {
    limit: Duration,
    interval: Duration,
}

impl Patience {
    /// Salt does not pause at all, and so floods a server that is trying to start.
    const INTERVAL: f64 = 0.1;

    pub(crate) fn new(wait_for: f64, kwargs: &mut Kwargs) -> Result<Self> {
        let interval = kwargs.take::<Option<f64>>("request_interval")?.unwrap_or(Self::INTERVAL);
        Ok(Self {
            limit: seconds("wait_for", wait_for)?,
            interval: seconds("request_interval", interval)?,
        })
    }

    /// Gives the last outcome. A mistake in the arguments is not tried again.
    pub(crate) fn repeat<T>(
        &self,
        attempt: impl Fn() -> Result<T>,
        is_good: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let start = Instant::now();
        loop {
            let outcome = attempt();
            let is_final =
                outcome.as_ref().map_or_else(|it| !matches!(it, Error::Execution(_)), &is_good);
            match self.limit.checked_sub(start.elapsed()).filter(|_| !is_final) {
                Some(left) => thread::sleep(self.interval.min(left)),
                None => return outcome,
            }
        }
    }
}

fn seconds(name: &str, number: f64) -> Result<Duration> {
    // Far longer than anyone means, and safe to add to any clock.
    let duration = Duration::try_from_secs_f64(number.clamp(f64::MIN, u32::MAX.into()));
    duration.map_err(|_| Error::Invocation(format!("'{name}' cannot be {number} seconds")))
}

impl Connecting {
    fn config<'a>(&self, usual: &'a MinionConfig) -> Result<Cow<'a, MinionConfig>> {
        if let Some(backend) = self.backend.as_ref().filter(|backend| *backend != "tornado") {
            return Err(Error::unsupported(&format!("backend={backend}")));
        }
        let (mut config, mut opts) =
            (Cow::Borrowed(usual), Kwargs(self.opts.clone().unwrap_or_default()));
        let mut timeout =
            |name| opts.take::<Option<f64>>(name)?.map(|it| seconds(name, it)).transpose();
        if let Some(limit) = timeout("http_connect_timeout")? {
            config.to_mut().http_connect_timeout = Some(limit).filter(|it| !it.is_zero());
        }
        if let Some(limit) = timeout("http_request_timeout")? {
            config.to_mut().http_request_timeout = Some(limit).filter(|it| !it.is_zero());
        }
        if let Some(bundle) = &self.ca_bundle {
            config.to_mut().ca_bundle = Some(bundle.clone());
        }
        let other = opts.0.keys().next().map(python::str);
        other.map_or(Ok(config), |name| Err(Error::unsupported(&format!("opts:{name}"))))
    }
}

fn read(path: &str) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::on(path.as_ref()))
}

impl Asking {
    fn body(&self) -> Result<Option<Vec<u8>>> {
        let encode = |data: &Value| match data {
            Value::Map(fields) => form(fields).into(),
            data => data.as_bytes().map_or_else(|| python::str(data).into(), Vec::from),
        };
        Ok(self.data_file.as_deref().map(read).transpose()?.or(self.data.as_ref().map(encode)))
    }

    /// By their names in lower case, so that a later one replaces an earlier.
    fn headers(&self) -> Result<Map> {
        let lines: Vec<_> = match &self.header_file {
            Some(path) => String::from_utf8_lossy(&read(path)?).lines().map(Into::into).collect(),
            None => any_number(self.header_list.as_ref()).iter().map(python::str).collect(),
        };
        let named = self.header_dict.iter().flatten();
        let named = named.map(|(name, value)| (python::str(name), python::str(value)));
        let listed = lines.iter().filter_map(|line| line.split_once(':'));
        let listed = listed.map(|(name, value)| (name.trim().into(), value.trim().into()));
        let agent = self.agent.clone().map(|agent| (header::USER_AGENT.to_string(), agent));
        Ok(named
            .chain(listed)
            .chain(agent)
            .map(|(name, value)| (name.to_lowercase(), value))
            .collect())
    }

    fn request(&self) -> Result<Builder> {
        let mut request = Request::builder().method(self.method.as_str());
        let headers = self.headers()?;
        for (name, value) in &headers {
            request = request.header(python::str(name), python::str(value));
        }
        if self.method == "POST" && !headers.contains_key(header::CONTENT_TYPE.as_str()) {
            request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        }
        if let Some(user) = &self.username {
            let pair = format!("{user}:{}", self.password.as_deref().unwrap_or_default());
            request = request
                .header(header::AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(pair)));
        }
        Ok(request)
    }
}

impl Showing {
    fn content(&self, body: Vec<u8>) -> Value {
        if self.decode_body { Value::text_or_bytes(body) } else { Value::Bytes(body) }
    }

    fn show(mut self, status: u16, headers: &HeaderMap, body: Vec<u8>) -> Result<Map> {
        if let Some(path) = self.text_out.as_ref().map(AsRef::as_ref) {
            replace(path, None, |file| file.write_all(&body).map_err(Error::on(path)))?;
        }
        let body = self.content(body);
        let mut shown = map! { "body" => body.clone() };
        if self.status {
            shown.insert("status", u32::from(status));
        }
        if self.headers {
            let text = |value: &[u8]| Value::text_or_bytes(value.to_vec());
            let all = headers
                .iter()
                .map(|(name, value)| (capitalised(name.as_str()), text(value.as_bytes())));
            shown.insert("headers", all.collect::<Map>());
        }
        if self.decode {
            let declared = headers
                .get(header::CONTENT_TYPE)
                .and_then(|kind| kind.to_str().ok())
                .unwrap_or("json");
            let format = match &*self.decode_type {
                "auto" => ["xml", "json", "yaml"]
                    .into_iter()
                    .find(|it| declared.contains(it))
                    .unwrap_or("plain"),
                named => named,
            };
            let text = String::from_utf8_lossy(body.as_bytes().unwrap_or_default());
            match format {
                "json" => {
                    _ = shown.insert(
                        "dict",
                        json::load(&text).map_err(Error::during("The answer is not JSON"))?,
                    )
                }
                "yaml" => {
                    _ = shown.insert(
                        "dict",
                        yaml::load(&text).map_err(Error::during("The answer is not YAML"))?,
                    )
                }
                "plain" => self.text = true,
                other => return Err(Error::unsupported(&format!("decode_type={other}"))),
            }
        }
        if self.text {
            shown.insert("text", body);
        }
        Ok(shown)
    }
}

/// `content-type` as `Content-Type`.
fn capitalised(name: &str) -> String {
    let before = ['-'].into_iter().chain(name.chars());
    name.chars()
        .zip(before)
        .map(|(own, before)| if before == '-' { own.to_ascii_uppercase() } else { own })
        .collect()
}

fn form(fields: &Map) -> String {
    let escape = |value: &Value| -> String {
        let escape = |byte: u8| match byte {
            b' ' => "+".to_owned(),
            _ if byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte) => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02X}"),
        };
        python::str(value).bytes().map(escape).collect()
    };
    let pairs = fields.iter().map(|(name, value)| format!("{}={}", escape(name), escape(value)));
    pairs.collect::<Vec<_>>().join("&")
}
