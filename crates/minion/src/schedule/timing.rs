//! When an entry is due.

use std::hash::{DefaultHasher, Hash, Hasher};

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use saltire_modules::function::FromArgument;
use saltire_value::{Map, Value, python};

use super::moment::{ISO_FORMAT, Moment};

/// Each unit of an interval, with its length in seconds.
pub const UNITS: [(&str, i64); 4] =
    [("seconds", 1), ("minutes", 60), ("hours", 3600), ("days", 86_400)];
const LONGEST_SPLAY: i64 = 366 * 86_400;

#[derive(Clone, Debug)]
pub enum Timing {
    /// In time that passes, whatever the clock says.
    Interval(SignedDuration),
    /// `when` and `once`. An entry that only `schedule.run_job` starts has none.
    Moments(Vec<Moment>),
    Cron(Box<Cron>),
}

impl Timing {
    /// `whens` gives names to times.
    pub fn read(entry: &Map, whens: &Map) -> Result<Self, String> {
        let unit = UNITS.iter().map(|(unit, _)| *unit).find(|unit| entry.contains_key(*unit));
        let others = ["when", "once", "cron"].into_iter().filter(|key| entry.contains_key(*key));
        let (key, value) = match unit.into_iter().chain(others).collect::<Vec<_>>()[..] {
            [] => return Ok(Self::Moments(Vec::new())),
            [key] => (key, &entry[key]),
            [one, other, ..] => return Err(format!("`{one}` and `{other}` cannot go together")),
        };
        let timing = match key {
            "when" => read_when(value, whens).map(Self::Moments),
            "once" => {
                let format = entry.get_str("once_fmt").unwrap_or(ISO_FORMAT);
                Moment::formatted(&python::str(value), format).map(|it| Self::Moments(vec![it]))
            }
            "cron" => read_cron(&python::str(value)).map(|cron| Self::Cron(cron.into())),
            _ => return read_interval(entry).map(Self::Interval),
        };
        timing.map_err(|cause| format!("`{key}`: {cause}"))
    }

    /// The first due time after `after` that the calendar gives.
    pub fn next(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Interval(_) => None,
            Self::Moments(moments) => moments.iter().filter_map(|it| it.next(after, zone)).min(),
            Self::Cron(cron) => {
                let second = Timestamp::from_second(after.as_second()).ok()?;
                let next =
                    cron.find_next_occurrence(&second.to_zoned_datetime(zone.clone()), false);
                next.ok().map(|next| next.timestamp()).filter(|next| *next > after)
            }
        }
    }
}

pub fn read_when(when: &Value, whens: &Map) -> Result<Vec<Moment>, String> {
    let items = when.one_or_many();
    items.iter().map(|item| Moment::read(whens.get(item).unwrap_or(item))).collect()
}

fn read_interval(entry: &Map) -> Result<SignedDuration, String> {
    let mut seconds = 0_i64;
    for (unit, length) in UNITS {
        let Some(count) = entry.get(unit) else { continue };
        let count = whole_number(count).map_err(|cause| format!("`{unit}`: {cause}"))?;
        seconds = seconds.saturating_add(count.saturating_mul(length));
    }
    match seconds {
        0 => Err("the interval must be a second or more".into()),
        _ => Ok(SignedDuration::from_secs(seconds)),
    }
}

/// As in Salt, a fraction is dropped.
pub fn whole_number(value: &Value) -> Result<i64, String> {
    let number = f64::from_argument(value.clone()).ok().filter(|number| *number >= 0.0);
    let refusal = || format!("{} is not a number, 0 or more", python::repr(value));
    number.map(|number| number as i64).ok_or_else(refusal)
}

fn read_cron(text: &str) -> Result<Cron, String> {
    let mut fields: Vec<_> = text.split_whitespace().collect();
    // What runs every hour also runs in an hour that repeats. What names its hours runs once.
    let is_hourly = fields.get(1) == Some(&"*") || fields == ["@hourly"];
    let rule = if is_hourly { FixedTimeRule::SingleValue } else { FixedTimeRule::All };
    // Salt's sixth field is the seconds, which `croner` wants first.
    if let Some(fields) = fields.get_mut(..6) {
        fields.rotate_right(1);
    }
    let parser = CronParser::builder().sloppy_ranges(true).fixed_time_rule(rule).build();
    let cron = parser.parse(&fields.join(" ")).map_err(|cause| format!("'{text}': {cause}"))?;
    match cron.find_next_occurrence(&jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0), true) {
        Ok(_) => Ok(cron),
        Err(_) => Err(format!("'{text}' matches no date")),
    }
}

/// How many seconds after its due time a job may start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Splay {
    least: i64,
    most: i64,
}

impl Splay {
    pub fn read(value: &Value) -> Result<Self, String> {
        let limit = |key| whole_number(value.get(key).ok_or("it needs a `start` and an `end`")?);
        let (least, most) = match value {
            none if !none.is_truthy() => (0, 0),
            Value::Map(_) => (limit("start")?, limit("end")?),
            most => whole_number(most).map(|most| (most.min(1), most))?,
        };
        match most {
            _ if most < least => Err("`end` must not be less than `start`".into()),
            ..=LONGEST_SPLAY => Ok(Self { least, most }),
            _ => Err("it must be a year or less".into()),
        }
    }

    /// The same for the same `lot`, so that a restart does not draw again.
    pub fn draw(self, lot: impl Hash) -> SignedDuration {
        let mut hasher = DefaultHasher::new();
        lot.hash(&mut hasher);
        let extra = hasher.finish().cast_signed().rem_euclid(self.most - self.least + 1);
        SignedDuration::from_secs(self.least + extra)
    }

    pub fn longest(self) -> SignedDuration {
        SignedDuration::from_secs(self.most)
    }
}
