//! Jobs on their way down, and news of them on its way up. A failure ends the link, and the next
//! one takes up where this left off.

use std::convert::Infallible;
use std::time::Duration;

use saltire_minion::LinkError;
use saltire_minion::uplink::{Session, Uplink};
use saltire_protocol::delivery::relay::{News, Relay, Wanted};
use saltire_protocol::local::{Reply, SyndicRequest};
use saltire_protocol::native::ToMaster;
use saltire_protocol::request::Request;
use saltire_value::{Map, Value, map, to_value};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::Syndic;
use super::local::unexpected;

/// A master that is away for less has only been slower to connect than another.
const GRACE: Duration = Duration::from_secs(1);

impl Syndic {
    pub(super) async fn pass_down(
        &self,
        uplink: &Uplink,
        session: &Session,
        mut orders: mpsc::UnboundedReceiver<Relay>,
    ) -> Result<(), LinkError> {
        while let Some(relay) = orders.recv().await {
            let (ticket, jid, upstream) =
                (relay.ticket, relay.job.jid.clone(), uplink.name.clone());
            match self.local.ask(SyndicRequest::Relay { upstream, relay }).await? {
                Reply::Account(account) => {
                    send(uplink, session, vec![News::Job { ticket, jid, account }]).await?
                }
                Reply::Done => {}
                other => return Err(unexpected(&other)),
            }
        }
        Ok(())
    }

    pub(super) async fn pass_up(
        &self,
        uplink: &Uplink,
        session: &Session,
    ) -> Result<Infallible, LinkError> {
        let mut linked = self.linked.subscribe();
        let (mut settles, mut is_settled) = (Instant::now() + GRACE, false);
        loop {
            let wanted = self.wanted_by(uplink, is_settled);
            let fetched = tokio::select! {
                biased;
                _ = linked.changed() => {
                    (settles, is_settled) = (Instant::now() + GRACE, false);
                    continue;
                }
                () = sleep_until(settles), if !is_settled => {
                    is_settled = true;
                    continue;
                }
                fetched = self.local.ask(SyndicRequest::Fetch(wanted)) => fetched?,
            };
            let Reply::News(batch) = fetched else { return Err(unexpected(&fetched)) };
            let (receipts, news) = batch.into_iter().unzip();
            send(uplink, session, news).await?;
            self.local.ask(SyndicRequest::Delivered(receipts)).await?;
        }
    }

    /// Once it is clear who is there, one master also takes what the absent ones cannot.
    fn wanted_by(&self, uplink: &Uplink, is_settled: bool) -> Vec<Wanted> {
        let mut wanted = vec![Wanted::For(uplink.name.clone())];
        if is_settled && self.preferred() == Some(uplink.number) {
            let linked = self.linked.borrow();
            let away = self.masters.all().iter().filter(|it| !linked.contains(&it.number));
            wanted.extend(away.map(|it| Wanted::CopiesOf(it.name.clone())).chain([Wanted::Strays]));
        }
        wanted
    }
}

/// Returns once the master has the news. A Salt master is told only of results.
async fn send(uplink: &Uplink, session: &Session, news: Vec<News>) -> Result<(), LinkError> {
    if let Session::Native(native) = session {
        return native.ask(|id| ToMaster::News { id, news }).await.map(drop);
    }
    let load: Vec<_> =
        news.into_iter().filter_map(|news| salts_load(&uplink.config.id, news)).collect();
    if !load.is_empty() {
        uplink.request(&Request::SyndicReturn { load }).await?;
    }
    Ok(())
}

fn salts_load(syndic: &str, news: News) -> Option<Map> {
    let News::Result { minion, result } = news else { return None };
    let mut fields = to_value(&result).ok().and_then(Value::into_map)?;
    // Salt would believe these over the key that they stand under.
    for claim in ["id", "resource_id", "sig"] {
        fields.remove(claim);
    }
    Some(map! { "id" => syndic, "jid" => &result.jid, "return" => map! { &minion => fields } })
}
