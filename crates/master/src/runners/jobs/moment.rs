//! The ways that people write a time when they search for jobs.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use saltire_modules::function::FromArgument;
use saltire_value::Value;

/// Tried in this order, once commas are gone. As in Salt, a month comes before its day.
const DATES: [&str; 10] = [
    "%Y-%m-%d", "%Y %b %d", "%Y %B %d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%m/%d/%Y",
    "%Y/%m/%d", "%Y%m%d",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// A point in time. Without an offset it is in UTC, as job ids are.
#[derive(Clone, Copy)]
pub struct Moment(pub Timestamp);

impl FromArgument for Moment {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        let moment = String::from_argument(value).ok().and_then(|text| parse(&text, today));
        moment.map(Self).ok_or("a time such as '2025-03-16 19:00' or '2025, Mar 16 19:00'")
    }
}

fn parse(text: &str, today: Date) -> Option<Timestamp> {
    if let Ok(exact) = text.parse() {
        return Some(exact);
    }
    if let Ok(iso) = text.parse() {
        return Offset::UTC.to_timestamp(iso).ok();
    }
    let words: Vec<_> = text.split([',', ' ']).filter(|word| !word.is_empty()).collect();
    let clock = words.iter().position(|word| word.contains(':')).unwrap_or(words.len());
    let (date, time) = words.split_at(clock);
    let date = match date.join(" ").as_str() {
        "" if !time.is_empty() => today,
        date => DATES.iter().find_map(|format| Date::strptime(format, date).ok())?,
    };
    let time = match time.join(" ").as_str() {
        "" => Time::midnight(),
        time => TIMES.iter().find_map(|format| Time::strptime(format, time).ok())?,
    };
    Offset::UTC.to_timestamp(date.to_datetime(time)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_read_and_others_are_refused() {
        let read = |text| parse(text, jiff::civil::date(2025, 3, 16)).map(|time| time.to_string());
        for text in [
            "2025, Mar 16 19:00",
            "2025, Mar 16 19:00:00.000000",
            "2025-03-16 19:00",
            "2025-03-16T21:00:00+02:00",
            "March 16, 2025 7:00 PM",
            "16 Mar 2025 19:00",
            "03/16/2025 19:00",
            "2025/03/16 19:00",
            "19:00",
        ] {
            assert_eq!(read(text).as_deref(), Some("2025-03-16T19:00:00Z"), "{text}");
        }
        assert_eq!(read("20250316").as_deref(), Some("2025-03-16T00:00:00Z"));
        for text in ["", "yesterday", "2025, Mar 32", "25:00"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
