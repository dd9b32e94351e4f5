//! Fires while the share of memory that is in use is at a threshold or above it.

use saltire_modules::Context;
use saltire_modules::function::Arguments;
use saltire_value::{Map, map};

use super::settings::{Settings, number, percentage, share};
use super::{Beacon, Result};

struct MemoryUsage {
    threshold: f64,
}

pub fn new(settings: &mut Settings) -> Result<Box<dyn Beacon>> {
    let percent =
        settings.take("percent").ok_or("Configuration for memusage beacon requires percent.")?;
    Ok(Box::new(MemoryUsage { threshold: percentage("percent", &percent)? }))
}

impl Beacon for MemoryUsage {
    fn look(&mut self, context: &Context, found: &mut Vec<Map>) -> Result<()> {
        let memory =
            context.call("status.meminfo", Arguments::default()).map_err(|it| it.to_string())?;
        let figure = |name| {
            let figure = memory.get(name).and_then(|figure| number(figure.get("value")?));
            figure.ok_or_else(|| format!("/proc/meminfo has no {name}"))
        };
        let total = figure("MemTotal")?;
        let usage = share(total - figure("MemAvailable")?, total);
        found.extend((usage >= self.threshold).then(|| map! { "memusage" => usage }));
        Ok(())
    }
}
