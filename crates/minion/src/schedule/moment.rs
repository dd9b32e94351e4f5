//! The ways that people write a time in a schedule.

use jiff::Timestamp;
use jiff::civil::{Date, Time, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use saltire_value::{Value, python};

pub const ISO_FORMAT: &str = "%Y-%m-%dT%H:%M:%S";

/// Tried in this order, once commas are gone. As in Salt, a month comes before its day.
const DATES: [&str; 9] = [
    "%Y-%m-%d", "%m/%d/%Y", "%Y/%m/%d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y %b %d",
    "%Y %B %d",
];
const DAYS_OF_THE_YEAR: [&str; 4] = ["%b %d", "%B %d", "%d %b", "%d %B"];

/// A time of day, on one date or on many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    days: Days,
    time: Time,
    /// Without one, the time is local.
    offset: Option<Offset>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Days {
    All,
    Weekly(Weekday),
    Yearly { month: i8, day: i8 },
    One(Date),
}

impl Moment {
    pub fn read(value: &Value) -> Result<Self, String> {
        // YAML reads 17:00 as a number in base 60.
        let hint = if value.as_int().is_some() { ", in quotes" } else { "" };
        value.as_str().and_then(Self::parse).ok_or_else(|| {
            format!(
                "{} is not a time such as '5:00pm', 'Monday 17:00' or '2030-01-31 17:00'{hint}",
                python::repr(value)
            )
        })
    }

    /// One date and time, in a format of `strptime`.
    pub fn formatted(text: &str, format: &str) -> Result<Self, String> {
        let read = || {
            let fields = BrokenDownTime::parse(format, text).ok()?;
            let time = if fields.hour().is_some() { fields.to_time().ok()? } else { Time::MIN };
            Some(Self { days: Days::One(fields.to_date().ok()?), time, offset: fields.offset() })
        };
        read().ok_or_else(|| format!("'{text}' is not a date in the format '{format}'"))
    }

    fn parse(text: &str) -> Option<Self> {
        let mut text = text.to_ascii_lowercase().replace(',', " ");
        if text.get(..10).is_some_and(|it| it.parse::<Date>().is_ok())
            && text.get(10..11) == Some("t")
        {
            text.replace_range(10..11, " ");
        }
        let text = text.replace(" am", "am").replace(" pm", "pm");
        let (mut weekday, mut time, mut offset, mut rest) = (None, None, None, Vec::new());
        for word in text.split_whitespace().filter(|word| *word != "at") {
            let (clock, zone) = word.split_at(word.find(['+', '-', 'z']).unwrap_or(word.len()));
            if let Some(day) = read_weekday(word).filter(|_| weekday.is_none()) {
                weekday = Some(day);
            } else if let Some(read) = read_time(clock).filter(|_| time.is_none()) {
                time = Some(read);
                offset = if zone.is_empty() { None } else { Some(read_offset(zone)?) };
            } else if let Some(read) = read_offset(word).filter(|_| time.is_some()) {
                offset = Some(read);
            } else {
                rest.push(word);
            }
        }
        let days = match (rest.is_empty(), weekday) {
            (true, Some(weekday)) => Days::Weekly(weekday),
            (true, None) => time.map(|_| Days::All)?,
            (false, _) => read_date(&rest.join(" "))?,
        };
        Some(Self { days, time: time.unwrap_or(Time::MIN), offset })
    }

    /// Its first occurrence after `after`.
    pub fn next(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        if let Days::One(date) = self.days {
            return self.on(date, zone).filter(|time| *time > after);
        }
        // A time that daylight saving skips may be moved from yesterday into today.
        let dates = self.dates_from(self.zone(zone).to_datetime(after).date().yesterday().ok()?);
        dates.filter_map(|date| self.on(date, zone)).find(|time| *time > after)
    }

    /// What it means today, as a limit: Salt takes what is left out from today's date.
    pub fn as_of(&self, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let today = self.zone(zone).to_datetime(now).date();
        let date = match self.days {
            Days::One(date) => date,
            Days::Yearly { .. } => self.dates_from(today.first_of_year()).next()?,
            Days::All | Days::Weekly(_) => self.dates_from(today).next()?,
        };
        self.on(date, zone)
    }

    fn dates_from(&self, first: Date) -> impl Iterator<Item = Date> {
        std::iter::successors(Some(first), |date| date.tomorrow().ok()).filter(|date| {
            match self.days {
                Days::All => true,
                Days::Weekly(weekday) => date.weekday() == weekday,
                Days::Yearly { month, day } => (date.month(), date.day()) == (month, day),
                Days::One(only) => *date == only,
            }
        })
    }

    /// A time that happens twice is the first of them, and one that is skipped moves on by the gap.
    fn on(&self, date: Date, zone: &TimeZone) -> Option<Timestamp> {
        self.zone(zone).to_ambiguous_timestamp(date.to_datetime(self.time)).compatible().ok()
    }

    fn zone(&self, local: &TimeZone) -> TimeZone {
        self.offset.map_or_else(|| local.clone(), TimeZone::fixed)
    }
}

/// The time from a `start` to an `end`.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    start: Moment,
    end: Moment,
}

impl Window {
    pub fn read(value: &Value) -> Result<Self, String> {
        let limit = |key| Moment::read(value.get(key).ok_or("it needs a `start` and an `end`")?);
        let (start, end) = (limit("start")?, limit("end")?);
        let is_backwards = start.offset == end.offset
            && match (start.days, end.days) {
                (Days::All, Days::All) => end.time <= start.time,
                (Days::One(first), Days::One(last)) => (last, end.time) <= (first, start.time),
                _ => false,
            };
        if is_backwards {
            Err("`end` must be after `start`".into())
        } else {
            Ok(Self { start, end })
        }
    }

    pub fn contains(&self, now: Timestamp, zone: &TimeZone) -> bool {
        let Self { start, end } = self;
        match (start.days, end.days) {
            // It is open if it will close before it opens again.
            (Days::Weekly(_), Days::Weekly(_)) | (Days::Yearly { .. }, Days::Yearly { .. }) => {
                end.next(now, zone) < start.next(now, zone)
            }
            _ => (start.as_of(now, zone)..=end.as_of(now, zone)).contains(&Some(now)),
        }
    }
}

fn read_weekday(word: &str) -> Option<Weekday> {
    ["%A", "%a"].iter().find_map(|format| BrokenDownTime::parse(format, word).ok()?.weekday())
}

fn read_time(word: &str) -> Option<Time> {
    let formats = ["%H:%M", "%H:%M:%S%.f", "%I%p", "%I:%M%p", "%I:%M:%S%p"];
    formats.iter().find_map(|format| Time::strptime(format, word).ok())
}

fn read_offset(word: &str) -> Option<Offset> {
    if ["z", "utc", "gmt"].contains(&word) {
        return Some(Offset::UTC);
    }
    ["%:z", "%z"].iter().find_map(|format| BrokenDownTime::parse(format, word).ok()?.offset())
}

fn read_date(text: &str) -> Option<Days> {
    // Two digits are no year: `01/02/03` could be any of three dates.
    let mut dates = DATES.iter().filter_map(|format| Date::strptime(format, text).ok());
    dates.find(|date| date.year() >= 1000).map(Days::One).or_else(|| {
        let in_leap_year = |format| Date::strptime(format!("{format} %Y"), format!("{text} 2000"));
        let date = DAYS_OF_THE_YEAR.iter().find_map(|format| in_leap_year(format).ok())?;
        Some(Days::Yearly { month: date.month(), day: date.day() })
    })
}
