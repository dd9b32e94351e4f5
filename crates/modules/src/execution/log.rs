//! Writing to the minion's log, which helps in debugging a template.

use saltire_value::{Value, python};

use crate::function::Function;
use crate::{Context, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![debug, info, warning, error, critical, exception]
}

macro_rules! levels {
    ($($(#[$help:meta])* $name:ident => $log:ident)*) => {$(
        $(#[$help])*
        #[function(quick)]
        fn $name(message: Value) -> bool {
            tracing::$log!("{}", python::str(&message));
            true
        }
    )*};
}

levels! {
    /// Logs `message` at the level `debug`.
    debug => debug
    /// Logs `message` at the level `info`.
    info => info
    /// Logs `message` at the level `warning`.
    warning => warn
    /// Logs `message` at the level `error`.
    error => error
    /// Logs `message` at the level `error`, which is Saltire's highest.
    critical => error
    /// Logs `message` at the level `error`.
    exception => error
}
