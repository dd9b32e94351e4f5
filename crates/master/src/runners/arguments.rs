//! Arguments that several runners and orchestration steps take.

use std::time::Duration;

use saltire_modules::function::FromArgument;
use saltire_modules::{Error, Result};
use saltire_target::Target;
use saltire_value::{Value, from_value};

#[derive(Clone, Copy)]
pub(crate) struct Seconds(pub Duration);

impl FromArgument for Seconds {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        Duration::try_from_secs_f64(f64::from_argument(value)?)
            .map(Self)
            .map_err(|_| "a number of seconds")
    }
}

pub(crate) fn target(expression: Value, kind: &str) -> Result<Target> {
    let unknown = |_| Error::Invocation(format!("'{kind}' is not a kind of target"));
    Ok(Target::new(from_value(kind).map_err(unknown)?, expression))
}
