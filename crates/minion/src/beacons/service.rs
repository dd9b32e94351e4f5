//! Fires with the state of each service, or only when that changes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use saltire_modules::Context;
use saltire_modules::function::Arguments;
use saltire_value::{Map, Value, map, python};

use super::settings::{Settings, seconds};
use super::{Beacon, Result};

struct Services(Vec<Service>);

#[derive(Default)]
struct Service {
    name: String,
    only_changes: bool,
    at_startup: bool,
    delay: Duration,
    only_if_running_is: Option<bool>,
    /// A file that the service removes when it stops in good order.
    leftover: Option<PathBuf>,
    last: Option<Value>,
    /// When it changed, if that has not been fired yet.
    changed: Option<Instant>,
}

pub fn new(settings: &mut Settings) -> Result<Box<dyn Beacon>> {
    let listed =
        settings.take("services").ok_or("Configuration for service beacon requires services.")?;
    let listed = listed
        .into_map()
        .ok_or("Services configuration item for service beacon must be a dictionary.")?;
    let mut services = Vec::new();
    for (name, options) in listed {
        let mut options = options
            .into_map()
            .ok_or("Configuration for service beacon must be a list of dictionaries.")?;
        let leftover = options.remove("uncleanshutdown").filter(Value::is_truthy);
        services.push(Service {
            name: python::str(&name),
            only_changes: options.remove("onchangeonly").is_some_and(|on| on.is_truthy()),
            at_startup: options.remove("emitatstartup").is_none_or(|on| on.is_truthy()),
            delay: seconds("delay", options.remove("delay"))?,
            only_if_running_is: options.remove("is_running_state").and_then(|it| it.as_bool()),
            leftover: leftover.map(|path| python::str(&path).into()),
            ..Service::default()
        });
        settings.warn_unused(options.keys().cloned());
    }
    Ok(Box::new(Services(services)))
}

impl Service {
    fn is_due(&mut self, running: &Value, now: Instant) -> bool {
        let last = self.last.replace(running.clone());
        if last.map_or(self.at_startup, |last| last != *running) {
            self.changed = Some(now);
        }
        let has_settled = self.changed.take_if(|changed| now - *changed >= self.delay).is_some();
        (has_settled || !self.only_changes)
            && self.only_if_running_is.is_none_or(|wanted| running.as_bool() == Some(wanted))
    }

    fn look(&mut self, context: &Context) -> Result<Option<Map>> {
        let arguments = Arguments { positional: vec![(&self.name).into()], ..Arguments::default() };
        let running = context.call("service.status", arguments);
        let running = running.map_err(|error| format!("{}: {error}", self.name))?;
        if !self.is_due(&running, Instant::now()) {
            return Ok(None);
        }
        let leftover = self.leftover.as_ref().filter(|_| !running.is_truthy());
        let mut state = map! { "running" => running };
        state.extend(leftover.map(|path| ("uncleanshutdown".into(), path.exists().into())));
        Ok(Some(map! { &self.name => state, "service_name" => &self.name, "tag" => &self.name }))
    }
}

impl Beacon for Services {
    /// One that cannot be asked does not hide the others.
    fn look(&mut self, context: &Context, found: &mut Vec<Map>) -> Result<()> {
        let looks = self.0.iter_mut().map(|it| it.look(context).map(|data| found.extend(data)));
        looks.fold(Ok(()), Result::and)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it fires, for a look each second.
    fn fired(mut service: Service) -> Vec<u8> {
        let (start, states) = (Instant::now(), [true, false, true, false, false, false, false]);
        service.only_changes = true;
        let look = |(second, running): (u64, bool)| {
            service.is_due(&running.into(), start + Duration::from_secs(second)).into()
        };
        (0..).zip(states).map(look).collect()
    }

    #[test]
    fn a_service_fires_for_each_change_that_is_asked_for() {
        let plain = Service::default;
        assert_eq!(fired(plain()), [0, 1, 1, 1, 0, 0, 0]);
        assert_eq!(fired(Service { at_startup: true, ..plain() }), [1, 1, 1, 1, 0, 0, 0]);
        assert_eq!(
            fired(Service { delay: Duration::from_secs(2), ..plain() }),
            [0, 0, 0, 0, 0, 1, 0]
        );
        assert_eq!(
            fired(Service { only_if_running_is: Some(false), ..plain() }),
            [0, 1, 0, 1, 0, 0, 0]
        );
    }
}
