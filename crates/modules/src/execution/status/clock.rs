//! The time of day, and the time since boot.

use jiff::civil::DateTime;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use saltire_value::{Map, map};

pub fn uptime(now: Timestamp, seconds: u32) -> Result<Map, jiff::Error> {
    let boot = now.checked_sub(SignedDuration::from_secs(seconds.into()))?;
    let precision = if boot.subsec_microsecond() == 0 { 0 } else { 6 };
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    Ok(map! {
        "seconds" => seconds,
        "since_iso" => format!("{:.precision$}", Offset::UTC.to_datetime(boot)),
        "since_t" => boot.as_second(),
        "days" => hours / 24,
        "time" => format!("{}:{}", hours % 24, minutes % 60),
    })
}

/// Python's `strftime` for a local time that does not know its zone.
pub fn strftime(format: &str, time: DateTime, epoch_seconds: i64) -> Result<String, jiff::Error> {
    let mut translated = String::new();
    let mut rest = format;
    while let Some((text, after)) = rest.split_once('%') {
        let (directive, after) = after.split_at_checked(1).unwrap_or(("", after));
        translated += text;
        translated += &match directive {
            "f" => "%6f".to_owned(),
            "s" => epoch_seconds.to_string(),
            "z" | "Z" => String::new(),
            _ => format!("%{directive}"),
        };
        rest = after;
    }
    let config = Config::new().custom(PosixCustom::new()).lenient(true);
    BrokenDownTime::from(time).to_string_with_config(&config, translated + rest)
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn uptime_pads_neither_hours_nor_minutes() {
        let now = "2026-01-03T10:00:00.25Z".parse().unwrap();
        let expected = map! {
            "seconds" => 90_125,
            "since_iso" => "2026-01-02T08:57:55.250000",
            "since_t" => 1_767_344_275,
            "days" => 1,
            "time" => "1:2",
        };
        assert_eq!(uptime(now, 90_125).unwrap(), expected);
    }

    #[test]
    fn formats_mean_what_they_mean_in_python() {
        let time = date(2026, 1, 3).at(15, 4, 5, 1_000);
        for (format, expected) in [
            ("%A, %d. %B %Y %I:%M%p", "Saturday, 03. January 2026 03:04PM"),
            ("%c|%x|%X", "Sat Jan  3 15:04:05 2026|01/03/26|15:04:05"),
            ("%s.%f%z%Z", "7.000001"),
            ("%-d %%f %é 100%", "3 %f %é 100%"),
        ] {
            assert_eq!(strftime(format, time, 7).unwrap(), expected);
        }
    }
}
