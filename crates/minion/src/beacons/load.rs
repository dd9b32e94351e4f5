//! Fires while a load average is outside its range, or only as it leaves it.

use std::cmp::Ordering;

use saltire_modules::Context;
use saltire_modules::function::Arguments;
use saltire_value::{Map, Value};

use super::settings::{Settings, number};
use super::{Beacon, Result};

const SPANS: [&str; 3] = ["1m", "5m", "15m"];

struct Load {
    /// The lowest and the highest for each span that has a range.
    ranges: [Option<[f64; 2]>; 3],
    only_changes: bool,
    at_startup: bool,
    /// Whether each average was below its range, in it or above it.
    last: Option<[Ordering; 3]>,
}

pub fn new(settings: &mut Settings) -> Result<Box<dyn Beacon>> {
    let mut switch = |key, default| {
        let on = settings.take(key).map_or(Some(default), |value| value.as_bool());
        on.ok_or_else(|| format!("Configuration for load beacon option {key} must be a boolean."))
    };
    let (at_startup, only_changes) =
        (switch("emitatstartup", true)?, switch("onchangeonly", false)?);
    let averages =
        settings.take("averages").ok_or("Averages configuration is required for load beacon.")?;
    let mut averages = averages.into_map().unwrap_or_default();
    let [one, five, fifteen] = SPANS.map(|span| averages.remove(span).map(range).transpose());
    let ranges = [one?, five?, fifteen?];
    if ranges == [None; 3] {
        return Err(
            "Averages configuration for load beacon must contain 1m, 5m or 15m items.".into()
        );
    }
    settings.warn_unused(averages.keys().cloned());
    Ok(Box::new(Load { ranges, only_changes, at_startup, last: None }))
}

fn range(bounds: Value) -> Result<[f64; 2]> {
    let fault = |start| {
        format!("{start} for load beacon: 1m, 5m and 15m items must be a list of two items.")
    };
    let [low, high] = bounds.as_list().ok_or_else(|| fault("Averages configuration"))? else {
        return Err(fault("Configuration"));
    };
    let bounds = number(low).zip(number(high)).map(Into::into);
    bounds.ok_or_else(|| "The bounds of a load average must be numbers.".into())
}

impl Load {
    fn is_due(&mut self, averages: [f64; 3]) -> bool {
        let now = std::array::from_fn(|span| match self.ranges[span] {
            Some([low, _]) if averages[span] < low => Ordering::Less,
            Some([_, high]) if averages[span] > high => Ordering::Greater,
            _ => Ordering::Equal,
        });
        let before = match self.last.replace(now) {
            Some(last) if self.only_changes => last,
            None if self.only_changes && !self.at_startup => now,
            _ => [Ordering::Equal; 3],
        };
        now.into_iter().zip(before).any(|(now, before)| now.is_ne() && now != before)
    }
}

impl Beacon for Load {
    fn look(&mut self, context: &Context, found: &mut Vec<Map>) -> Result<()> {
        let load =
            context.call("status.loadavg", Arguments::default()).map_err(|it| it.to_string())?;
        let averages = ["1-min", "5-min", "15-min"]
            .map(|span| load.get(span).and_then(number).unwrap_or_default());
        found.extend(self.is_due(averages).then(|| SPANS.into_iter().zip(averages).collect()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn load_fires_while_out_of_range_or_only_on_leaving_it() {
        let fired = |only_changes, at_startup| {
            let ranges = [Some([1.0, 2.0]), None, None];
            let mut load = Load { ranges, only_changes, at_startup, last: None };
            [3.0, 3.0, 2.0, 2.5, 0.5, 0.5].map(|now| u8::from(load.is_due([now, 9.0, 9.0])))
        };
        assert_eq!(fired(false, false), [1, 1, 0, 1, 1, 1]);
        assert_eq!(fired(true, true), [1, 0, 0, 1, 1, 0]);
        assert_eq!(fired(true, false), [0, 0, 0, 1, 1, 0]);
    }
}
