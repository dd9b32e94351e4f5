//! Fetching `http://` and `https://` sources.

use std::fs;
use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_config::MinionConfig;
use ureq::config::RedirectAuthHeaders;
use ureq::http::request::Builder;
use ureq::http::{Method, Request, Response, StatusCode, header};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, AsSendBody, Body, Proxy, ProxyProtocol};

use super::url::{Url, redact};
use crate::error::{os_error, with_errno};
use crate::{Error, Result};

static SYSTEM_ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs();
    found.errors.iter().for_each(|error| tracing::warn!("Cannot read a trusted root: {error}"));
    found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into()
});

pub(crate) struct Http<'a> {
    pub(crate) config: &'a MinionConfig,
    pub(crate) url: &'a str,
    pub(crate) verify_ssl: bool,
}

/// An answer whose body is yet to be read.
pub(crate) struct Answer<'a> {
    http: &'a Http<'a>,
    pub(crate) response: Response<Body>,
}

impl Http<'_> {
    pub(super) fn exists(&self) -> bool {
        let answer = self.send(Method::HEAD, None);
        answer.inspect_err(|error| tracing::debug!("{error}")).is_ok()
    }

    /// `None` if the file is still the one that `etag` came with.
    pub(super) fn get(&self, etag: Option<&str>) -> Result<Option<Answer<'_>>> {
        let answer = self.send(Method::GET, etag)?;
        Ok(Some(answer).filter(|answer| answer.response.status() != StatusCode::NOT_MODIFIED))
    }

    fn send(&self, method: Method, etag: Option<&str>) -> Result<Answer<'_>> {
        let mut request = Request::builder().method(method);
        if let Some(etag) = etag {
            request = request.header(header::IF_NONE_MATCH, etag);
        }
        let answer = self.ask(request, ())?;
        let status = answer.response.status();
        if status.is_success() || (status == StatusCode::NOT_MODIFIED && etag.is_some()) {
            return Ok(answer);
        }
        Err(self.failed(answer.describe_status()))
    }

    /// Any answer will do, whatever its status.
    pub(crate) fn ask(&self, request: Builder, body: impl AsSendBody) -> Result<Answer<'_>> {
        self.attempt(request, body)?.map_err(|cause| self.failed(cause))
    }

    /// The same, with the bare cause if no answer came. The outer error is one in the options.
    pub(crate) fn attempt(
        &self,
        request: Builder,
        body: impl AsSendBody,
    ) -> Result<Result<Answer<'_>, String>> {
        let url = Url::parse(self.url);
        let query = url.query.map(|query| format!("?{query}")).unwrap_or_default();
        let target = format!("{}://{}{}{query}", url.scheme, url.host, url.path);
        let mut request = request.uri(target.replace(' ', "%20"));
        if let Some(credentials) = url.credentials {
            let colon = if credentials.contains(':') { "" } else { ":" };
            let encoded = BASE64_STANDARD.encode(format!("{credentials}{colon}"));
            request = request.header(header::AUTHORIZATION, format!("Basic {encoded}"));
        }
        let request = request.body(body).map_err(|error| self.failed(error))?;
        let response = self.agent(&url)?.run(request).map_err(|error| match error {
            ureq::Error::Io(error) => with_errno(&error),
            // Its text would quote the URL.
            ureq::Error::BadUri(_) => "malformed URL".to_owned(),
            other => other.to_string(),
        });
        Ok(response.map(|response| Answer { http: self, response }))
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        let shown = redact(self.url);
        Error::Execution(format!("Error: {cause} reading {}", Url::parse(&shown).path))
    }

    fn agent(&self, url: &Url) -> Result<Agent> {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider)
            .root_certs(self.roots()?)
            .disable_verification(!self.verify_ssl);
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .https_only(self.verify_ssl && url.scheme.eq_ignore_ascii_case("https"))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .user_agent(concat!("Saltire/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(self.config.http_connect_timeout)
            .timeout_global(self.config.http_request_timeout)
            .proxy(self.proxy(url)?)
            .tls_config(tls.build());
        Ok(config.build().new_agent())
    }

    fn roots(&self) -> Result<RootCerts> {
        let Some(bundle) = &self.config.ca_bundle else { return Ok(SYSTEM_ROOTS.clone()) };
        let pem = fs::read(bundle).map_err(|error| {
            Error::Execution(format!("ca_bundle: {}", os_error(&error, bundle)))
        })?;
        let certificates = parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        Ok(certificates.into())
    }

    /// As in Salt, only the options count, and `http_proxy` in the environment does not.
    fn proxy(&self, url: &Url) -> Result<Option<Proxy>> {
        let config = self.config;
        let is_exempt =
            config.no_proxy.iter().any(|host| host.eq_ignore_ascii_case(url.host_name()));
        let (Some(host), Some(port), false) = (&config.proxy_host, config.proxy_port, is_exempt)
        else {
            return Ok(None);
        };
        let mut proxy = Proxy::builder(ProxyProtocol::Http).host(host).port(port);
        if let (Some(user), Some(password)) = (&config.proxy_username, &config.proxy_password) {
            proxy = proxy.username(user).password(password);
        }
        proxy.build().map(Some).map_err(Error::during("proxy_host"))
    }
}

impl Answer<'_> {
    pub(crate) fn describe_status(&self) -> String {
        let status = self.response.status();
        format!("HTTP {}: {}", status.as_u16(), status.canonical_reason().unwrap_or("Unknown"))
    }

    pub(super) fn etag(&self) -> Option<String> {
        self.response.headers().get(header::ETAG)?.to_str().ok().map(str::to_owned)
    }

    pub(crate) fn copy_to(self, out: &mut dyn Write) -> Result<()> {
        let limit = self.http.config.http_max_body as u64;
        let mut body = self.response.into_body().into_with_config().limit(limit).reader();
        io::copy(&mut body, out).map(drop).map_err(|error| self.http.failed(with_errno(&error)))
    }
}
