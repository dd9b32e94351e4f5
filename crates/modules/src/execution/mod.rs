mod test;

use crate::Context;
use crate::function::Registry;

/// Every execution function that does not belong to a daemon.
pub fn builtin() -> Registry<Context> {
    Registry::default().with("test", test::functions())
}
