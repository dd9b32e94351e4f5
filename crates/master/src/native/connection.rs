//! One native connection, from its hello to its end. A daemon's becomes a link when it subscribes.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use saltire_modules::files::FileServer;
use saltire_protocol::job::check_sendable;
use saltire_protocol::native::{Daemon, Hello, LinkKeys, ToMaster, ToMinion};
use saltire_protocol::request::Request;
use saltire_transport::Error;
use saltire_transport::sealed::{Receiver, Sender};
use saltire_transport::zmtp::Connection;
use saltire_value::{Map, Value, map};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use super::{Link, Role};
use crate::authenticated::{Authenticated, Claimant};
use crate::daemon::Master;
use crate::jobs::FromBeneath;
use crate::lobby::Seat;
use crate::requests::Failure;
use crate::{audit, presence, requests};

/// How long a linked daemon has to show that it lives, when another claims its id.
const PROBE_TIME: Duration = Duration::from_secs(2);
/// How long the master works on one request, and a daemon has to subscribe once it has its pillar.
const REQUEST_TIME: Duration = Duration::from_secs(60);
const MAX_REQUESTS: usize = 64;

pub async fn serve(
    master: &Arc<Master>,
    connection: Connection,
    claimant: Claimant,
    keys: LinkKeys,
    address: SocketAddr,
    seat: Seat,
) -> Result<(), Error> {
    let Connection { reader, mut writer } = connection;
    let mut receiver = Receiver::new(reader, keys.to_master);
    let replies = Sender::new(keys.to_minion, false);
    let (minion, hello) = claimant.hello(&mut receiver).await?;
    drop(seat);
    let welcome = ToMinion::Welcome {
        publish_port: master.config.publish_port,
        clock: Timestamp::now(),
        wants_pillar: matches!(hello, Hello::Daemon(_)) && !master.pillars.held.has(minion.id()),
    };

    let role = if matches!(hello, Hello::Syndic(_)) { Role::Syndic } else { Role::Minion };
    if role == Role::Syndic && !master.may_be_syndic(minion.id()) {
        audit::refusal(
            minion.id(),
            "link as a syndic",
            "see `order_masters` and `syndics`",
            address,
        );
        replies.send(&ToMinion::NoSyndic);
        return replies.flush(&mut writer).await;
    }
    let (Hello::Daemon(Daemon { instance, journal, grains })
    | Hello::Syndic(Daemon { instance, journal, grains })) = hello
    else {
        replies.send(&welcome);
        return Err(tokio::select! {
            error = replies.drain(&mut writer) => error,
            error = listen(master, &minion, receiver, &replies, None) => error,
        });
    };
    let link = Arc::new(Link {
        role,
        minion: minion.clone(),
        address,
        since: Timestamp::now(),
        greeted: std::time::Instant::now(),
        instance,
        journal,
        replies: replies.clone(),
        orders: Sender::new(keys.orders, true),
        heard: watch::Sender::new(Instant::now()),
        closing: watch::Sender::new(None),
    });
    // Before the welcome, so that a clone cannot so much as replace the cached grains.
    if !make_way(master, &link).await {
        return replies.flush(&mut writer).await;
    }
    let mut parting =
        Parting { master, link: &link, topic: &keys.topic, cause: "the master failed".into() };
    let subscription = master.links.expect(keys.topic.clone());
    replies.send(&welcome);
    let mut closing = link.closing.subscribe();
    parting.cause = tokio::select! {
        error = replies.drain(&mut writer) => describe(&error),
        error = listen(master, &minion, receiver, &replies, Some(&link)) => describe(&error),
        cause = subscribe(master, &link, grains, subscription) => cause,
        Ok(cause) = async { closing.wait_for(Option::is_some).await.map(|cause| *cause) } => cause.unwrap_or_default().into(),
    };
    Ok(())
}

fn describe(error: &Error) -> String {
    match error {
        Error::Closed => "it closed the connection".into(),
        other => other.to_string(),
    }
}

/// However a link's task ends, the minion is then known to be away.
struct Parting<'a> {
    master: &'a Master,
    link: &'a Arc<Link>,
    topic: &'a [u8],
    cause: String,
}

impl Drop for Parting<'_> {
    fn drop(&mut self) {
        let Self { master, link, topic, cause } = self;
        link.close("it has ended");
        master.links.stop_expecting(topic);
        if master.links_of(link.role).remove(link, cause.clone()) {
            tracing::info!("Lost the link to {}: {cause}", link.minion.id());
        }
        master.jobs.link_changed(link.minion.id());
    }
}

/// Closes the minion's present link if it is dead. A newcomer that is not let in is told why.
async fn make_way(master: &Master, newcomer: &Link) -> bool {
    let id = newcomer.minion.id();
    let Some(present) = master.links_of(newcomer.role).get(id) else {
        let is_full = newcomer.role == Role::Minion && presence::is_full_without(master, id);
        if is_full {
            newcomer.replies.send(&ToMinion::Full);
        }
        return !is_full;
    };
    // Even the same instance is probed: a machine that is cloned while it runs keeps its memory.
    if !present.minion.is_still_accepted(master) || !present.answers_within(PROBE_TIME).await {
        present.close("it connected again");
        return true;
    }
    let (linked, refused) = (present.address.to_string(), newcomer.address.to_string());
    tracing::warn!(
        "Two running minions have the id {id}. The one at {linked} keeps it; the one at {refused} gets no jobs"
    );
    master.bus.fire(
        format_args!("saltire/duplicate/{id}"),
        || map! { "id" => id, "linked" => &linked, "refused" => refused, "same_instance" => present.instance == newcomer.instance },
    );
    newcomer.replies.send(&ToMinion::Duplicate {
        address: linked,
        same_journal: present.journal == newcomer.journal,
    });
    false
}

/// Completes the link, and sends its orders. Returns why that ended.
async fn subscribe(
    master: &Arc<Master>,
    link: &Arc<Link>,
    grains: Map,
    subscription: oneshot::Receiver<Connection>,
) -> String {
    if link.role == Role::Minion {
        requests::take_grains(master, &link.minion, grains).await;
    }
    let patience = REQUEST_TIME.saturating_add(master.config.pillar_timeout);
    let Ok(Ok(Connection { mut reader, mut writer })) = timeout(patience, subscription).await
    else {
        return "it did not reach the publish port".into();
    };
    // Another daemon got in meanwhile. This one connects again, and the two are then compared.
    if !master.links_of(link.role).install(link) {
        return "another daemon has its id".into();
    }
    // A sweep for keys that have gone does not see a link that is half made.
    if !link.minion.is_still_accepted(master) {
        return "its key is no longer accepted".into();
    }
    tracing::info!("Linked with {} at {}", link.minion.id(), link.address);
    master.jobs.link_changed(link.minion.id());
    link.replies.send(&ToMinion::Linked);
    tokio::select! {
        error = link.orders.drain(&mut writer) => describe(&error),
        item = reader.next() => item.map_or_else(|error| describe(&error), |_| "it wrote to its subscription".into()),
    }
}

/// Takes a minion's messages until its connection ends.
async fn listen(
    master: &Arc<Master>,
    minion: &Authenticated,
    mut receiver: Receiver<ToMaster>,
    replies: &Sender<ToMinion>,
    link: Option<&Arc<Link>>,
) -> Error {
    let mut under_way = JoinSet::new();
    // A connection that is no link is one job's, which must not see two commits of a tree.
    let pinned = link.is_none().then(|| Arc::new(master.current().files.pinned()));
    loop {
        let message = match receiver.receive().await {
            Ok(message) => message,
            Err(error) => return error,
        };
        if !minion.is_still_accepted(master) {
            return std::io::Error::other("its key is no longer accepted").into();
        }
        link.inspect(|link| _ = link.heard.send_replace(Instant::now()));
        while under_way.try_join_next().is_some() {}
        match (message, link) {
            (ToMaster::Request { id, .. }, _) if under_way.len() >= MAX_REQUESTS => {
                let result = Err(format!("more than {MAX_REQUESTS} requests are under way"));
                replies.send(&ToMinion::Reply { id, result });
            }
            (ToMaster::Request { id, request }, _) => {
                under_way.spawn(reply(
                    Arc::clone(master),
                    pinned.clone().unwrap_or_else(|| Arc::clone(&master.current().files)),
                    minion.clone(),
                    replies.clone(),
                    id,
                    request,
                ));
            }
            (ToMaster::News { id, news }, Some(link)) if link.role == Role::Syndic => {
                let stored =
                    master.jobs.take_from_syndic(FromBeneath::News(Arc::clone(link), news)).await;
                replies.send(&ToMinion::Reply { id, result: stored.map(Into::into) });
            }
            (ToMaster::Report { ticket, report }, Some(link)) if link.role == Role::Minion => {
                master.jobs.reported(Arc::clone(link), ticket, report).await
            }
            (ToMaster::Alive, _) => {}
            _ => {
                return saltire_protocol::Error::Malformed("a message is out of place".into())
                    .into();
            }
        }
    }
}

async fn reply(
    master: Arc<Master>,
    files: Arc<FileServer>,
    minion: Authenticated,
    replies: Sender<ToMinion>,
    id: u64,
    request: Request,
) {
    replies.until_comfortable().await;
    // A pillar and a publish have limits of their own, and a runner is waited for until it ends.
    let limit = if request.is_slow() { Duration::MAX } else { REQUEST_TIME };
    let work = async move { requests::answer(&master, &files, &minion, request).await };
    replies.send(&ToMinion::Reply { id, result: outcome(work, limit).await });
}

/// The work has a task of its own, so that even a panic gets a reply.
async fn outcome(
    work: impl Future<Output = Result<Value, Failure>> + Send + 'static,
    limit: Duration,
) -> Result<Value, String> {
    match timeout(limit, JoinSet::from_iter([work]).join_next()).await {
        Ok(Some(Ok(Ok(value)))) => check_sendable(&value)
            .map(|()| value)
            .map_err(|why| format!("the reply cannot be sent: {why}")),
        Ok(Some(Ok(Err(failure)))) => Err(failure.to_string()),
        Ok(_) => Err("the request failed; see the master's log".into()),
        Err(_) => Err(format!("the request took more than {} s", limit.as_secs())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_request_that_panics_or_hangs_still_gets_its_reply() {
        let panicked = outcome(async { panic!("a bug") }, Duration::MAX).await;
        assert_eq!(panicked.unwrap_err(), "the request failed; see the master's log");
        let hung = outcome(std::future::pending(), Duration::ZERO).await;
        assert_eq!(hung.unwrap_err(), "the request took more than 0 s");
    }
}
