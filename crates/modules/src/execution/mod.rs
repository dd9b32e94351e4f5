mod disk;
mod network;
mod status;
mod test;

use crate::Context;
use crate::function::Registry;

/// Every execution function that does not belong to a daemon.
pub fn builtin() -> Registry<Context> {
    Registry::default()
        .with("disk", disk::functions())
        .with("network", network::functions())
        .with("status", status::functions())
        .with("test", test::functions())
}
