//! Events that minions fire on the master's bus.

use std::sync::LazyLock;

use saltire_protocol::MinionId;
use saltire_protocol::request::MinionEvent;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map};

use super::Failure;
use crate::authenticated::Authenticated;
use crate::daemon::Master;

/// Listeners take these for the master's own word.
static RESERVED: LazyLock<[Glob; 14]> = LazyLock::new(|| {
    [
        // A bare jid.
        "[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]*",
        "key",
        "salt/auth",
        "salt/key",
        "salt/job/*/new",
        "salt/job/*/publish",
        "salt/job/*/ret/*",
        "salt/job/*/return",
        "salt/cloud/*",
        "salt/cluster/*",
        "salt/presence/*",
        "salt/run/*",
        "salt/wheel/*",
        "saltire/*",
    ]
    .map(Glob::new)
});

pub fn fire(master: &Master, minion: &Authenticated, event: MinionEvent) -> Result<(), Failure> {
    let MinionEvent { tag, events, pretag, rest } = event;
    let Some(events) = events else {
        let tag = tag.ok_or_else(|| Failure::bad("the event has no tag"))?;
        let mut load =
            map! { "id" => (), "tag" => &tag, "cmd" => "_minion_event", "pretag" => pretag };
        load.extend(rest);
        attribute(&mut load, minion.id());
        return fire_one(master, minion, &tag, load);
    };
    let fired = events.into_iter().map(|mut event| {
        let tag = event.get_str("tag").ok_or_else(|| Failure::bad("an event has no tag"))?;
        let tag =
            pretag.as_ref().map_or_else(|| tag.to_owned(), |pretag| format!("{pretag}/{tag}"));
        let mut data = event.remove("data").and_then(Value::into_map).unwrap_or(event);
        // Clients read any event about a job as the word of the minion that it names.
        if tag.starts_with("salt/job/") {
            attribute(&mut data, minion.id());
        }
        fire_one(master, minion, &tag, data)
    });
    // One bad event does not hold back the others.
    fired.fold(Ok(()), Result::and)
}

/// Names the true sender. Salt 3008's client would believe a `resource_id` over the `id`.
pub fn attribute(data: &mut Map, sender: &MinionId) {
    data.insert("id", sender);
    data.remove("resource_id");
}

fn fire_one(master: &Master, sender: &Authenticated, tag: &str, data: Map) -> Result<(), Failure> {
    let refuse = |why| Err(Failure::refuse(sender, "fire an event", why, ""));
    // Clients take what is under a syndic's prefix for the word of the master beneath it.
    if let Some(rest) = tag.strip_prefix("syndic/")
        && !(rest.split('/').next() == Some(sender.id().as_str())
            && master.may_be_syndic(sender.id()))
    {
        return refuse(format!("only that syndic may fire {tag:?}"));
    }
    if RESERVED.iter().any(|reserved| reserved.matches(tag)) {
        return refuse(format!("only the master may fire {tag:?}"));
    }
    master.bus.fire(tag, || data);
    Ok(())
}
