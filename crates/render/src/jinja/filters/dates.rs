//! `strftime`, and the ways of naming a moment that it reads.

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use saltire_jinja::{Args, Result, Session, Value, error, parse_float};

use super::{Filters, failure, string};

pub(super) const FILTERS: Filters = &[("strftime", format), ("date_format", format)];

const DAYS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%Y%m%d",
];

fn format(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [format]) = args.bind("strftime", [], ["format"])?;
    let moment = match value.defined()? {
        Value::None => Some(TimeZone::system().to_datetime(Timestamp::now())),
        _ if let Some(text) = value.as_str() => read(text.trim()),
        _ => value.as_float().and_then(local),
    };
    let moment = moment.ok_or_else(|| {
        error!("Unable to parse {value:?}: expected seconds since 1970, a date, or a phrase such as '3 days ago'")
    })?;
    write(moment, string(&format.unwrap_or_else(|| "%Y-%m-%d".into()))?).map(Value::from)
}

fn local(seconds: f64) -> Option<DateTime> {
    let whole = Some(seconds.floor()).filter(|whole| whole.is_finite())?;
    let fraction = ((seconds - whole) * 1e6).round_ties_even() as i64;
    let micros = (whole as i64).checked_mul(1_000_000)?.checked_add(fraction)?;
    Some(TimeZone::system().to_datetime(Timestamp::from_microsecond(micros).ok()?))
}

fn read(text: &str) -> Option<DateTime> {
    if let Some(seconds) = text.strip_prefix('@') {
        return Some(
            TimeZone::UTC.to_datetime(Timestamp::from_second(seconds.parse().ok()?).ok()?),
        );
    }
    // Salt takes runs of digits of the other lengths for times of day and for dates.
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if matches!(digits, 9..=11) || (digits == text.len() && digits < 4) {
        return local(parse_float(text)?);
    }
    written_date(text).or_else(|| relative(&text.to_lowercase()))
}

/// Salt drops the fraction of a second and the time zone.
fn written_date(text: &str) -> Option<DateTime> {
    let times = ["", " %H:%M", " %H:%M:%S%.f", "T%H:%M", "T%H:%M:%S%.f"];
    let formats = DAYS.iter().flat_map(|day| times.map(|time| format!("{day}{time}")));
    let mut formats =
        formats.flat_map(|format| ["", "Z", "%:z", " %z"].map(|zone| format.clone() + zone));
    let moment = formats.find_map(|format| {
        let moment = strtime::parse(format, text).ok()?.to_datetime().ok()?;
        (moment.year() >= 1000).then_some(moment)
    })?;
    moment.with().subsec_nanosecond(0).build().ok()
}

/// Salt counts these from the time in UTC, and lets a day that a month lacks run into the next.
fn relative(text: &str) -> Option<DateTime> {
    let now =
        TimeZone::UTC.to_datetime(Timestamp::now()).with().subsec_nanosecond(0).build().ok()?;
    let (count, unit) = match Vec::from_iter(text.split_whitespace())[..] {
        ["now"] => return Some(now),
        ["today" | "midnight"] => return Some(now.start_of_day()),
        ["tomorrow"] => return now.start_of_day().tomorrow().ok(),
        ["yesterday"] => return now.start_of_day().yesterday().ok(),
        ["noon"] => return Some(now.date().to_datetime(Time::constant(12, 0, 0, 0))),
        ["next", unit] => (1, unit),
        ["last", unit] => (-1, unit),
        [count, unit] => (count.parse().ok()?, unit),
        [count, unit, "ago"] => (count.parse::<i64>().ok()?.checked_neg()?, unit),
        _ => return None,
    };
    let span = match unit.strip_suffix('s').unwrap_or(unit) {
        "sec" | "second" => Span::new().try_seconds(count),
        "min" | "minute" => Span::new().try_minutes(count),
        "hour" => Span::new().try_hours(count),
        "day" => Span::new().try_days(count),
        "week" => Span::new().try_weeks(count),
        "month" => Span::new().try_months(count),
        "year" => Span::new().try_years(count),
        _ => return None,
    };
    let moved = now.first_of_month().checked_add(span.ok()?).ok()?;
    moved.checked_add(Span::new().days(now.day() - 1)).ok()
}

/// The C library's `strftime`, for a time that knows no zone.
fn write(moment: DateTime, mut format: &str) -> Result<String> {
    let mut out = String::new();
    while let Some((plain, rest)) = format.split_once('%') {
        let after_flags =
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-_^#".contains(c));
        let mut characters = after_flags.chars();
        let letter = characters.next();
        let directive = &format[plain.len()..format.len() - characters.as_str().len()];
        let known = |directive: &str| strtime::format(directive, moment).map_err(failure);
        out += plain;
        out += &match letter {
            Some('z' | 'Z') => String::new(),
            Some('f') => format!("{:06}", moment.subsec_nanosecond() / 1000),
            Some('s') => {
                TimeZone::system().to_timestamp(moment).map_err(failure)?.as_second().to_string()
            }
            Some('c') => known("%a %b %e %H:%M:%S %Y")?,
            Some('x') => known("%D")?,
            Some('X') => known("%T")?,
            Some('r') => known("%I:%M:%S %p")?,
            Some(letter) if "%aAbBCdDeFgGhHIjklmMnpPRStTuUVwWyY".contains(letter) => {
                known(directive)?
            }
            Some('E' | 'O') => {
                return Err(error!("the modifier '{directive}' is not supported"));
            }
            _ => directive.to_owned(),
        };
        format = characters.as_str();
    }
    Ok(out + format)
}
