//! The Unix socket on which `salt` and its kin talk to the master.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nix::unistd::Uid;
use saltire_config::{disk, host};
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::job::JobReturn;
use saltire_protocol::local::{
    self, Call, KEEPALIVE, Matched, Publish, Reply, Request, SyndicRequest,
};
use saltire_target::Target;
use saltire_transport::retry_accept;
use saltire_value::msgpack;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::block_in_place;
use tokio::time::timeout;

use crate::access::Operator;
use crate::daemon::Master;
use crate::jobs::{self, Following, Submission};
use crate::{audit, errand, maintenance, presence, targeting};

/// For each account but root and the master's own: its connections, and the size of a request.
const GUEST_CONNECTIONS: usize = 128;
const GUEST_REQUEST: usize = 1 << 20;
const REQUEST_TIME: Duration = Duration::from_secs(60);

/// Unbounded, but a request has at most one reply for each minion.
type Replies = mpsc::UnboundedSender<Reply>;

/// Lets every account reach the socket if an option gives others than root a say, and else nobody.
pub fn set_permissions(master: &Master) -> io::Result<()> {
    let (folder, has_guests) =
        (&master.config.sock_dir, master.current().access.users.has_guests());
    let set = |path, mode| {
        fs::set_permissions(path, Permissions::from_mode(mode)).map_err(disk::at(path))
    };
    let mode = folder.metadata().map_err(disk::at(folder))?.permissions().mode();
    if has_guests && mode & 0o011 != 0o011 {
        set(folder, mode | 0o011)?;
    }
    set(&folder.join(local::SOCKET), if has_guests { 0o666 } else { 0o600 })
}

pub async fn serve(master: Arc<Master>, listener: UnixListener) {
    let mut guests: HashMap<Uid, Arc<Semaphore>> = HashMap::new();
    loop {
        let ((stream, _), master) = (retry_accept(|| listener.accept()).await, Arc::clone(&master));
        let Ok(caller) = stream.peer_cred() else { continue };
        let uid = Uid::from_raw(caller.uid());
        let from = format!("uid {uid}, process {}", caller.pid().unwrap_or(0));
        let is_guest = !uid.is_root() && uid != Uid::effective();
        let places = is_guest
            .then(|| guests.entry(uid).or_insert_with(|| Semaphore::new(GUEST_CONNECTIONS).into()));
        let Ok(place) = places.map(|places| Arc::clone(places).try_acquire_owned()).transpose()
        else {
            let why = format_args!("it has {GUEST_CONNECTIONS} connections already");
            audit::local_refusal("A command", "connect", why, from);
            continue;
        };
        tokio::spawn(async move {
            let limit = if place.is_some() { GUEST_REQUEST } else { MAX_MESSAGE };
            if let Err(error) = converse(&master, stream, uid, from, limit).await {
                tracing::debug!("A local command went away: {error}");
            }
        });
    }
}

async fn converse(
    master: &Arc<Master>,
    mut stream: UnixStream,
    caller: Uid,
    from: String,
    limit: usize,
) -> io::Result<()> {
    let body = timeout(REQUEST_TIME, read_request(&mut stream, limit)).await??;
    // The caller gave up while the master was frozen, and has told its user so.
    if saltire_transport::is_closed(&stream) {
        return Ok(());
    }

    let (replies, mut outgoing) = mpsc::unbounded_channel();
    let work = async move {
        let outcome = async {
            let Call { proof, request } = msgpack::deserialize(&body?)
                .map_err(|error| format!("the request makes no sense to this release: {error}"))?;
            let operator = match &proof {
                Some(proof) => {
                    // To name another user is no way round the blacklist.
                    if let Request::Publish { publish, .. } = &request {
                        jobs::check_blacklist(
                            master,
                            &host::user_name(caller),
                            &publish.command,
                            &from,
                        )?;
                    }
                    Operator::by_proof(master, proof, from).await?
                }
                None => Operator::by_account(master, caller, from)?,
            };
            answer(master, request, operator, &replies).await
        };
        replies.send(outcome.await.unwrap_or_else(Reply::Refused)).ok();
        Ok(())
    };
    let write = async {
        let mut batch = Vec::new();
        loop {
            match timeout(KEEPALIVE, outgoing.recv_many(&mut batch, 256)).await {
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

/// One that is over the limit is read and not kept, so that its sender gets to hear why.
async fn read_request(
    stream: &mut UnixStream,
    limit: usize,
) -> io::Result<Result<Vec<u8>, String>> {
    let length = stream.read_u32().await?;
    let (mut request, mut body) = (stream.take(length.into()), Vec::new());
    if length as usize > limit {
        tokio::io::copy(&mut request, &mut tokio::io::sink()).await?;
        return Ok(Err(format!("the request is {length} bytes long, and the limit is {limit}")));
    }
    request.read_to_end(&mut body).await?;
    Ok(Ok(body))
}

/// The last reply. Any before it go to `replies`.
async fn answer(
    master: &Arc<Master>,
    request: Request,
    operator: Operator,
    replies: &Replies,
) -> Result<Reply, String> {
    match request {
        Request::Publish { publish: request, token } => {
            publish(master, request, token, operator, replies).await?
        }
        Request::Follow { jid, timeout } => {
            let following = master.jobs.follow(jid).await?;
            operator.may_follow(&following.job)?;
            give_answers(master, following, timeout, replies).await;
        }
        Request::Match(target) => {
            return matching(master, &operator, target).await.map(Reply::Matched);
        }
        Request::Presence(target) => {
            let Matched { minions, missing } = matching(master, &operator, target).await?;
            let minions = minions.into_iter().map(|minion| presence::of(master, minion)).collect();
            return Ok(Reply::Presence { minions, missing });
        }
        Request::Run(run) => {
            let waits = run.wait;
            let (jid, end) = errand::start_for(master, &operator, run).await?;
            replies.send(Reply::Started(jid)).ok();
            if waits {
                return Ok(Reply::Ran(end.await));
            }
        }
        Request::MakeToken => {
            return Ok(Reply::Value(operator.make_token(master, None)?.0.expose().into()));
        }
        other => return answer_trusted(master, other, &operator).await,
    }
    Ok(Reply::Done)
}

/// Whatever [`answer`] does not name is for root and the master's own user alone.
async fn answer_trusted(
    master: &Arc<Master>,
    request: Request,
    operator: &Operator,
) -> Result<Reply, String> {
    operator.must_be_trusted("manage the master")?;
    match request {
        Request::Cancel { jid, timeout } => {
            operator.record(format_args!("cancels job {jid}"));
            let following = master.jobs.cancel(jid).await?;
            return Ok(Reply::States(jobs::settle(master, following, timeout).await));
        }
        Request::Syndic(request) => return serve_syndic(master, request).await,
        Request::Store(result) => store(master, result).await?,
        Request::Reactor(request) => {
            return block_in_place(|| master.reactor.answer(request)).map(Reply::Value);
        }
        Request::CacheChanged(minions) => maintenance::cache_changed(master, minions).await,
        Request::KeysChanged { rotate } => {
            maintenance::keys_changed(master, rotate).await.map_err(|error| error.to_string())?;
        }
        _ => return Err("the request is out of place".into()),
    }
    Ok(Reply::Done)
}

async fn matching(
    master: &Arc<Master>,
    operator: &Operator,
    target: Target,
) -> Result<Matched, String> {
    let mut matched = targeting::resolve(master, target).await?.matched;
    block_in_place(|| matched.minions.retain(|minion| operator.may_see(master, minion)));
    Ok(matched)
}

async fn give_answers(master: &Arc<Master>, job: Following, timeout: Duration, replies: &Replies) {
    jobs::see_through(master, job, timeout, |answer| _ = replies.send(Reply::Answer(answer))).await;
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
    operator: Operator,
    replies: &Replies,
) -> Result<(), String> {
    let Publish { command, target, sudo_user, options, timeout, deliver_within, wait } = request;
    let operator = operator.on_behalf_of(master, sudo_user);
    operator.may_set(&options)?;
    let submission = Submission {
        options,
        // No other user's job is found by it.
        token: Some(format!("{token}\n{}", operator.name())),
        holds: deliver_within.is_some(),
        ..operator.submit(master, command, target, deliver_within.unwrap_or(timeout)).await?
    };
    let (matched, following) = jobs::publish(master, submission).await?;
    replies
        .send(Reply::Published { jid: following.as_ref().map(|it| it.job.jid.clone()), matched })
        .ok();
    if let Some(following) = following.filter(|_| wait) {
        give_answers(master, following, timeout, replies).await;
    }
    Ok(())
}
