//! The unsealed commands of Salt's own clients, such as `salt.client.LocalClient` and `salt-api`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use saltire_protocol::crypto::Secret;
use saltire_protocol::job::Command;
use saltire_protocol::local::{Family, Proof, Run};
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_value::{Map, Value, args, from_value, map};
use serde::Deserialize;
use tokio::task::block_in_place;

use super::client_files::write_load;
use crate::access::tokens::{self, Token};
use crate::access::{Denial, Operator, groups_of};
use crate::daemon::Master;
use crate::jobs::Submission;
use crate::{audit, errand};

/// The options in `kwargs` that travel on to the minions.
const FORWARDED: [&str; 6] =
    ["metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts", "master_id"];

/// What a wheel call has beside its function's own keywords.
const WHEEL_FIELDS: [&str; 12] = [
    "cmd",
    "fun",
    "client",
    "eauth",
    "username",
    "password",
    "token",
    "key",
    "user",
    "print_event",
    "full_return",
    "timeout",
];

/// An error under the name of the exception that Salt's client is to raise.
struct Fault(&'static str, String);

impl From<Denial> for Fault {
    fn from(denial: Denial) -> Self {
        let is_known = matches!(denial, Denial::Forbidden(_));
        Self(if is_known { "AuthorizationError" } else { "AuthenticationError" }, denial.into())
    }
}

fn invalid(why: impl ToString) -> Fault {
    Fault("SaltInvocationError", why.to_string())
}

#[derive(Deserialize)]
struct Publish {
    #[serde(flatten)]
    command: Command,
    #[serde(flatten)]
    target: Target,
    jid: Option<String>,
    #[serde(default)]
    ret: Value,
    #[serde(default)]
    kwargs: Map,
    /// The client's timeout, in seconds.
    to: Option<f64>,
}

pub async fn answer(master: &Arc<Master>, load: Map, peer: SocketAddr, is_local: bool) -> Value {
    let from = peer.to_string();
    let answer = match load.get_str("cmd").unwrap_or_default() {
        // Anyone may have a little echoed, to test the path.
        "ping" => Ok(load.into()),
        command @ ("publish" | "runner" | "wheel" | "mk_token" | "get_token") if !is_local => {
            let why = "that is taken only from the master's own host";
            audit::refusal("A client", format_args!("ask for {command:?}"), why, from);
            Err(Denial::Stranger(why.into()).into())
        }
        "publish" => publish(master, load, from).await,
        "runner" => runner(master, load, from).await,
        "wheel" => wheel(master, load, from).await,
        "mk_token" => Ok(make_token(master, &load, from).await.unwrap_or_else(|| "".into())),
        "get_token" => Ok(get_token(master, &load, from).await.unwrap_or_default().into()),
        command => {
            audit::refusal(
                "A peer",
                format_args!("ask for {command:?}"),
                "it has not signed in",
                from,
            );
            Ok(Map::new().into())
        }
    };
    answer.unwrap_or_else(|Fault(name, message)| {
        map! { "error" => map! { "name" => name, "message" => message } }.into()
    })
}

fn proof_in(fields: &Map) -> Option<Proof> {
    let text = |name| fields.get_str(name).filter(|text| !text.is_empty());
    text("token").map(|token| Proof::Token(Secret::new(token))).or_else(|| {
        Some(Proof::Password {
            backend: text("eauth")?.into(),
            username: text("username").unwrap_or_default().into(),
            password: Secret::new(text("password").unwrap_or_default()),
        })
    })
}

/// A proof among `credentials` counts for more than the key in `load`: `salt-api` sends both.
async fn identify(
    master: &Master,
    load: &Map,
    credentials: &Map,
    from: String,
) -> Result<Operator, Denial> {
    if ["token", "eauth"].iter().any(|name| credentials.get(*name).is_some_and(Value::is_truthy)) {
        let proof = proof_in(credentials).unwrap_or(Proof::Token(Secret::new("")));
        return Operator::by_proof(master, &proof, from).await;
    }
    let key = load.get("key").and_then(Value::as_bytes).unwrap_or_default();
    let user = load.get_str("user").map(str::to_owned);
    Ok(Operator::by_key_file(master, key, from)?.on_behalf_of(master, user))
}

async fn publish(master: &Arc<Master>, load: Map, from: String) -> Result<Value, Fault> {
    let kwargs = load.get("kwargs").and_then(Value::as_map).cloned().unwrap_or_default();
    let operator = identify(master, &load, &kwargs, from).await?;
    let Publish { command, mut target, jid, ret, kwargs, to } =
        from_value(load).map_err(invalid)?;
    target.delimiter = kwargs.get_str("delimiter").filter(|it| *it != ":").map(str::to_owned);
    let mut options = map! { "ret" => ret };
    let forwarded = FORWARDED.iter().filter_map(|name| Some((*name, kwargs.get(*name)?)));
    options.extend(
        forwarded.filter(|(_, it)| !it.is_null()).map(|(name, it)| (name.into(), it.clone())),
    );
    operator.may_set(&options)?;
    let jid = jid.filter(|jid| !jid.is_empty()).map(|jid| jid.parse::<Jid>());
    let timeout = seconds(to).unwrap_or(master.config.timeout);
    let submission = Submission {
        options,
        jid: jid.transpose().map_err(invalid)?,
        ..operator.submit(master, command, target, timeout).await?
    };
    let published = crate::jobs::publish(master, submission).await;
    let (matched, job) = published.map_err(|why| Fault("PublishError", why))?;
    let ids = |ids: &[MinionId]| ids.iter().collect::<Value>();
    let load = match job {
        None => {
            map! { "jid" => (), "minions" => ids(&[]), "error" => "Master could not resolve minions for target" }
        }
        Some(following) => {
            let job = &following.job;
            if let Err(error) = write_load(&master.config.cachedir, job, &ids(&matched.minions)) {
                tracing::error!("Salt's client will not wait for job {}: {error}", job.jid);
            }
            tokio::spawn(wake_client(Arc::clone(master)));
            map! { "jid" => &job.jid, "minions" => ids(&matched.minions), "missing" => ids(&matched.missing) }
        }
    };
    Ok(map! { "enc" => "clear", "load" => load }.into())
}

/// The client waits for the runner's `ret` event.
async fn runner(master: &Arc<Master>, load: Map, from: String) -> Result<Value, Fault> {
    let operator = identify(master, &load, &load, from).await?;
    let arguments = load.get("kwarg").and_then(Value::as_map).cloned().unwrap_or_default();
    let (jid, _) =
        errand::start_for(master, &operator, run(Family::Runner, &load, arguments)).await?;
    tokio::spawn(wake_client(Arc::clone(master)));
    Ok(map! { "tag" => format!("salt/run/{jid}"), "jid" => &jid }.into())
}

async fn wheel(master: &Arc<Master>, load: Map, from: String) -> Result<Value, Fault> {
    let operator = identify(master, &load, &load, from).await?;
    let mut arguments = load.clone();
    arguments.retain(|name, _| !name.as_str().is_some_and(|name| WHEEL_FIELDS.contains(&name)));
    let run = run(Family::Wheel, &load, arguments);
    let fun = format!("wheel.{}", run.fun);
    let (jid, end) = errand::start_for(master, &operator, run).await?;
    let (success, value) =
        end.await.map_or_else(|why| (false, why.into()), |ran| (ran.retcode == 0, ran.value));
    let tag = format!("salt/wheel/{jid}");
    let data = map! {
        "fun" => fun,
        "jid" => &jid,
        "tag" => &tag,
        "user" => operator.name(),
        "return" => value,
        "success" => success,
    };
    Ok(map! { "tag" => tag, "data" => data }.into())
}

/// `arguments` has `arg` and `kwarg`, and perhaps more keywords beside those.
fn run(family: Family, load: &Map, mut arguments: Map) -> Run {
    let arg = arguments.remove("arg").and_then(|arg| Some(arg.as_list()?.to_vec()));
    let args::Arguments { positional, mut keywords } = args::split(arg.unwrap_or_default());
    keywords.extend(arguments.remove("kwarg").and_then(Value::into_map).unwrap_or_default());
    keywords.extend(arguments);
    let fun = load.get_str("fun").unwrap_or_default().into();
    Run { family, fun, positional, keywords, wait: family == Family::Wheel }
}

async fn make_token(master: &Master, load: &Map, from: String) -> Option<Value> {
    let operator = Operator::by_proof(master, &proof_in(load)?, from).await.ok()?;
    let life = seconds(load.get("token_expire").and_then(Value::as_number));
    let (secret, token) =
        operator.make_token(master, life).inspect_err(|why| tracing::error!("{why}")).ok()?;
    Some(describe(&secret, &token).into())
}

async fn get_token(master: &Master, load: &Map, from: String) -> Option<Map> {
    let secret = Secret::new(load.get_str("token")?);
    Operator::by_proof(master, &Proof::Token(secret.clone()), from).await.ok()?;
    Some(describe(&secret, &block_in_place(|| tokens::look_up(&master.config, &secret))?))
}

fn describe(secret: &Secret, Token { backend, name, start, expiry, .. }: &Token) -> Map {
    let number = |time: &Timestamp| time.as_duration().as_secs_f64();
    let mut fields = map! {
        "start" => number(start),
        "expire" => number(expiry),
        "name" => name,
        "eauth" => backend,
        "token" => secret.expose(),
    };
    let groups = (backend == "pam").then(|| block_in_place(|| groups_of(name))).flatten();
    fields.extend(groups.map(|groups| ("groups".into(), groups.into())));
    fields
}

fn seconds(count: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(count?).ok().filter(|it| !it.is_zero())
}

/// Salt 3007's client overlooks the events that come before it first looks, until another comes.
/// A result that is as quick as ours would be shown only at the timeout.
async fn wake_client(master: Arc<Master>) {
    for milliseconds in [20, 100, 500, 2000] {
        tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        master.bus.fire("saltire/wake", Map::new);
    }
}
