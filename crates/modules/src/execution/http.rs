//! The `http` module: asking a web server, as templates do.

use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_value::{Map, Value, json, map, python, yaml};
use ureq::http::request::Builder;
use ureq::http::{HeaderMap, Request, header};

use crate::files::Http;
use crate::function::{Function, Kwargs, Parameters};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![query]
}

#[derive(Parameters)]
struct Asking {
    #[default("GET")]
    method: String,
    params: Option<Map>,
    data: Option<Value>,
    header_dict: Option<Map>,
    username: Option<String>,
    password: Option<String>,
    #[default(true)]
    verify_ssl: bool,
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
}

/// Asks for `url`, and returns a dict with the answer's `body`, or with an `error`.
///
/// `status`, `headers` and `text` add those entries. `decode` adds `dict`, from JSON or YAML. A dict
/// as `data` is sent as a form.
///
///     salt '*' http.query http://127.0.0.1:8500/v1/status/leader decode=True
#[function]
fn query(
    context: &Context,
    url: String,
    asking: Asking,
    showing: Showing,
    kwargs: Kwargs,
) -> Result<Map> {
    if let Some(name) = kwargs.0.keys().next() {
        return Err(Error::unsupported(&python::str(name)));
    }
    let url = match &asking.params {
        Some(params) => {
            format!("{url}{}{}", if url.contains('?') { '&' } else { '?' }, form(params))
        }
        None => url,
    };
    let http = Http { config: &context.config, url: &url, verify_ssl: asking.verify_ssl };
    let answer = match &asking.data {
        None => http.ask(asking.request(), ()),
        Some(Value::Map(fields)) => http.ask(asking.request(), form(fields)),
        Some(data) => http.ask(
            asking.request(),
            data.as_bytes().map_or_else(|| python::str(data).into(), Vec::from),
        ),
    };
    let answer = match answer {
        Ok(answer) => answer,
        Err(error) => {
            let status = showing.status.then(|| ("status".into(), 0.into()));
            return Ok(status.into_iter().chain(map! { "error" => error.to_string() }).collect());
        }
    };
    let (status, headers) = (answer.response.status(), answer.response.headers().clone());
    let (fault, mut body) = (answer.describe_status(), Vec::new());
    answer.copy_to(&mut body)?;
    let body = Value::text_or_bytes(body);
    if !status.is_success() {
        return Ok(
            map! { "status" => u32::from(status.as_u16()), "error" => fault, "body" => body },
        );
    }
    showing.show(status.as_u16(), &headers, body)
}

impl Asking {
    fn request(&self) -> Builder {
        let mut request = Request::builder().method(self.method.as_str());
        for (name, value) in self.header_dict.iter().flatten() {
            request = request.header(python::str(name), python::str(value));
        }
        let has_type =
            request.headers_ref().is_some_and(|all| all.contains_key(header::CONTENT_TYPE));
        if self.method == "POST" && !has_type {
            request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        }
        if let Some(user) = &self.username {
            let pair = format!("{user}:{}", self.password.as_deref().unwrap_or_default());
            request = request
                .header(header::AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(pair)));
        }
        request
    }
}

impl Showing {
    fn show(mut self, status: u16, headers: &HeaderMap, body: Value) -> Result<Map> {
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
            let text = python::str(&body);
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
