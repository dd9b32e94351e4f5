//! The host's default routes.

use std::net::IpAddr;
use std::ops::ControlFlow;

use nix::libc;

use super::interfaces::Family;
use super::netlink::{self, Row};
use crate::{Error, Result};

const RTA_NH_ID: u16 = 30;

pub struct DefaultRoute {
    /// `None` unless the route is plainly "default via" one address.
    pub gateway: Option<IpAddr>,
}

/// The first default route of the main table.
pub fn default_route(family: Family) -> Result<Option<DefaultRoute>> {
    let mut found = None;
    netlink::dump(libc::RTM_GETROUTE, family.raw(), |row: Row<12>| {
        let [row_family, prefix, source_prefix, tos, table, _, _, kind, ..] = row.header;
        // With IPv6 switched off, the kernel answers with the routes of every family.
        if u16::from(row_family) != family.raw().as_raw()
            || (prefix, table, kind) != (0, libc::RT_TABLE_MAIN, libc::RTN_UNICAST)
        {
            return ControlFlow::Continue(());
        }
        let plain = source_prefix == 0 && tos == 0 && row.attribute(RTA_NH_ID).is_none();
        found = Some(DefaultRoute { gateway: row.ip(libc::RTA_GATEWAY).filter(|_| plain) });
        ControlFlow::Break(())
    })
    .map_err(Error::during("Unable to list the routes"))?;
    Ok(found)
}
