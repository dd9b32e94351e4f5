//! Interfaces, addresses, routes, and whether another host can be reached.

mod arithmetic;
mod interfaces;
mod reach;
mod tables;

use crate::function::Function;
use crate::system::{self, resolver};
use crate::{Context, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    let groups =
        [arithmetic::functions(), interfaces::functions(), reach::functions(), tables::functions()];
    [functions![get_fqdn, get_hostname], groups.concat()].concat()
}

/// Returns the host's name, as the kernel knows it.
#[function(quick)]
fn get_hostname() -> String {
    system::hostname()
}

/// Returns the fully qualified name of the address that the host's name resolves to.
#[function]
fn get_fqdn() -> String {
    resolver::qualify(&system::hostname())
}
