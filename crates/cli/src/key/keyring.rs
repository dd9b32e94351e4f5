//! The two ways to the keys: their folders, or the master's wheel for a user of `external_auth`.

use saltire_client::Client;
use saltire_master::keys::{Change, Changes, KeyAdmin, KeyState, Selection, listing};
use saltire_protocol::local::{Family, Run};
use saltire_value::{Map, from_value, map};

use crate::flags::Failure;

pub enum Keyring<'a> {
    Folders(KeyAdmin<'a>),
    Wheel(Client),
}

impl Keyring<'_> {
    pub fn list(&self, states: &[KeyState]) -> Result<Selection, Failure> {
        match self {
            Self::Folders(keys) => Ok(keys.list(states)?),
            Self::Wheel(client) => selection(wheel(client, "key.list_all", Map::new())?, states),
        }
    }

    pub fn select(&self, states: &[KeyState], globs: &str) -> Result<Selection, Failure> {
        match self {
            Self::Folders(keys) => Ok(keys.select(states, globs)?),
            Self::Wheel(client) => {
                selection(wheel(client, "key.name_match", map! { "match" => globs })?, states)
            }
        }
    }

    pub fn texts(&self, globs: &str) -> Result<Map, Failure> {
        match self {
            Self::Folders(keys) => Ok(keys.texts(globs)?),
            Self::Wheel(client) => wheel(client, "key.print", map! { "match" => globs }),
        }
    }

    pub fn fingerprints(&self, globs: &str, hash_type: &str) -> Result<Map, Failure> {
        match self {
            Self::Folders(keys) => Ok(keys.fingerprints(globs, hash_type)?),
            Self::Wheel(client) => {
                wheel(client, "key.finger", map! { "match" => globs, "hash_type" => hash_type })
            }
        }
    }

    pub fn change(&self, change: Change, selection: &Selection) -> Result<Changes, Failure> {
        let client = match self {
            Self::Folders(keys) => return Ok(keys.change(change, selection)),
            Self::Wheel(client) => client,
        };
        let (function, mut keywords) = match change {
            Change::Accept => {
                ("key.accept_dict", map! { "include_rejected" => true, "include_denied" => true })
            }
            Change::Reject => {
                ("key.reject_dict", map! { "include_accepted" => true, "include_denied" => true })
            }
            Change::Delete => ("key.delete_dict", Map::new()),
        };
        keywords.insert("match", listing(selection));
        wheel(client, function, keywords)?;
        let ids = selection.iter().flat_map(|(_, ids)| ids).cloned().collect();
        Ok(Changes { ids, faults: Vec::new() })
    }

    /// For what the wheel is not asked to do.
    pub fn folders(&self) -> Result<&KeyAdmin<'_>, Failure> {
        let Self::Folders(keys) = self else {
            return Err(Failure::usage("That cannot be done with --auth or a token"));
        };
        Ok(keys)
    }
}

fn wheel(client: &Client, function: &str, keywords: Map) -> Result<Map, Failure> {
    let run = Run {
        family: Family::Wheel,
        fun: function.into(),
        positional: Vec::new(),
        keywords,
        wait: true,
    };
    let ran = client.run(run, |_| ())?.transpose().map_err(Failure::new)?;
    Ok(ran.and_then(|ran| ran.value.into_map()).unwrap_or_default())
}

fn selection(mut listing: Map, states: &[KeyState]) -> Result<Selection, Failure> {
    let listed = states.iter().filter_map(|state| Some((*state, listing.remove(state.folder())?)));
    listed.map(|(state, ids)| Ok((state, from_value(ids)?))).collect()
}
