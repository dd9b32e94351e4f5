//! The Unix socket on which `salt` and its kin talk to the master.

use std::io;
use std::sync::{Arc, OnceLock};

use nix::unistd::{Uid, User};
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::job::JobReturn;
use saltire_protocol::local::{self, KEEPALIVE, Matched, Publish, Reply, Request, SyndicRequest};
use saltire_transport::retry_accept;
use saltire_value::msgpack;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio::task::block_in_place;

use crate::daemon::Master;
use crate::jobs::{self, Submission};
use crate::{maintenance, presence, targeting};

/// Unbounded, but a request has at most one reply for each minion.
type Replies = mpsc::UnboundedSender<Reply>;

pub fn user_name(uid: Uid) -> String {
    User::from_uid(uid).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name)
}

pub async fn serve(master: Arc<Master>, listener: UnixListener) {
    loop {
        let ((stream, _), master) = (retry_accept(|| listener.accept()).await, Arc::clone(&master));
        tokio::spawn(async move {
            if let Err(error) = converse(&master, stream).await {
                tracing::debug!("A local command went away: {error}");
            }
        });
    }
}

async fn converse(master: &Arc<Master>, mut stream: UnixStream) -> io::Result<()> {
    let caller = Uid::from_raw(stream.peer_cred()?.uid());
    let length = stream.read_u32().await? as usize;
    let mut body = Vec::new();
    (&mut stream).take(length.min(MAX_MESSAGE) as u64).read_to_end(&mut body).await?;
    // The caller gave up while the master was frozen, and has told its user so.
    if saltire_transport::is_closed(&stream) {
        return Ok(());
    }

    let (replies, mut outgoing) = mpsc::unbounded_channel();
    let work = async move {
        let outcome = match msgpack::deserialize(&body) {
            _ if !caller.is_root() && caller != Uid::effective() => {
                Err("only root and the master's user may ask".into())
            }
            _ if length > MAX_MESSAGE => {
                Err(format!("the request is {length} bytes long, and the limit is {MAX_MESSAGE}"))
            }
            Ok(request) => answer(master, request, caller, &replies).await,
            Err(error) => Err(format!("the request makes no sense to this release: {error}")),
        };
        replies.send(outcome.unwrap_or_else(Reply::Refused)).ok();
        Ok(())
    };
    let write = async {
        let mut batch = Vec::new();
        loop {
            match tokio::time::timeout(KEEPALIVE, outgoing.recv_many(&mut batch, 256)).await {
                Ok(0) => return io::Result::Ok(()),
                Ok(_) => {}
                Err(_) => batch.push(Reply::Waiting),
            }
            let frames =
                batch.drain(..).map(|reply| local::frame(&reply)).collect::<Result<Vec<_>, _>>();
            stream.write_all(&frames.map_err(io::Error::other)?.concat()).await?;
        }
    };
    tokio::try_join!(work, write).map(drop)
}

/// The last reply. Any before it go to `replies`.
async fn answer(
    master: &Arc<Master>,
    request: Request,
    caller: Uid,
    replies: &Replies,
) -> Result<Reply, String> {
    match request {
        Request::Publish { publish: request, token } => {
            publish(master, request, token, caller, replies).await?
        }
        Request::Follow { jid, timeout } => {
            let following = master.jobs.follow(jid).await?;
            jobs::see_through(master, following, timeout, |answer| {
                _ = replies.send(Reply::Answer(answer))
            })
            .await;
        }
        Request::Cancel { jid, timeout } => {
            tracing::info!("User {} cancels job {jid}", user_name(caller));
            let following = master.jobs.cancel(jid).await?;
            return Ok(Reply::States(jobs::settle(master, following, timeout).await));
        }
        Request::Syndic(request) => return serve_syndic(master, request).await,
        Request::Match(target) => {
            return Ok(Reply::Matched(targeting::resolve(master, target).await?.matched));
        }
        Request::Presence(target) => {
            let Matched { minions, missing } = targeting::resolve(master, target).await?.matched;
            let minions = minions.into_iter().map(|minion| presence::of(master, minion)).collect();
            return Ok(Reply::Presence { minions, missing });
        }
        Request::Store(result) => store(master, result).await?,
        Request::Reactor(request) => {
            let reactor =
                master.reactor.as_ref().ok_or("no reactor runs, as `reactor` is unset")?;
            return tokio::task::block_in_place(|| reactor.answer(request)).map(Reply::Value);
        }
        Request::CacheChanged(minions) => maintenance::cache_changed(master, minions).await,
        Request::KeysChanged { rotate } => {
            maintenance::keys_changed(master, rotate).await.map_err(|error| error.to_string())?;
        }
    }
    Ok(Reply::Done)
}

async fn serve_syndic(master: &Arc<Master>, request: SyndicRequest) -> Result<Reply, String> {
    if master.config.syndic_master.is_empty() {
        return Err("it was started without `syndic_master`, and must be restarted".into());
    }
    Ok(match request {
        SyndicRequest::Attach { upstreams } => {
            Reply::Store(master.jobs.attach_syndic(upstreams).await?)
        }
        SyndicRequest::Relay { upstream, relay } => {
            jobs::relay(master, upstream, relay).await?.map_or(Reply::Done, Reply::Account)
        }
        SyndicRequest::Fetch(wanted) => Reply::News(master.jobs.news(wanted).await?),
        SyndicRequest::Delivered(receipts) => {
            master.jobs.delivered(receipts).await.map(|()| Reply::Done)?
        }
    })
}

async fn store(master: &Master, mut result: JobReturn) -> Result<(), String> {
    static ID: OnceLock<String> = OnceLock::new();
    let id = block_in_place(|| ID.get_or_init(|| master.config.resolve_id()));
    // A reactor that answers each job's result with a runner would never stop.
    let _muted = master.bus.mute(format!("salt/job/{}/ret/{id}", result.jid));
    let id = id.parse().map_err(|error| format!("the master's id: {error}"))?;
    result.details.insert(JobReturn::OWN, true);
    master.jobs.returned(id, result).await
}

async fn publish(
    master: &Arc<Master>,
    request: Publish,
    token: String,
    caller: Uid,
    replies: &Replies,
) -> Result<(), String> {
    let Publish { command, target, sudo_user, options, timeout, deliver_within, wait } = request;
    let user = sudo_user.unwrap_or_else(|| user_name(caller));
    let submission = Submission {
        options,
        token: Some(token),
        holds: deliver_within.is_some(),
        ..Submission::new(command, target, user, deliver_within.unwrap_or(timeout))
    };
    let (matched, following) = jobs::publish(master, submission).await?;
    replies
        .send(Reply::Published { jid: following.as_ref().map(|it| it.job.jid.clone()), matched })
        .ok();
    if let Some(following) = following.filter(|_| wait) {
        jobs::see_through(master, following, timeout, |answer| {
            _ = replies.send(Reply::Answer(answer))
        })
        .await;
    }
    Ok(())
}
