//! The agenda, in virtual time.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use saltire_value::{Map, msgpack, yaml};

use super::moment::Moment;
use super::{Agenda, Now, Records};

/// Clocks go from 02:00 to 03:00 on 2030-03-10, and from 02:00 to 01:00 on 2030-11-03.
fn zone() -> TimeZone {
    TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap()
}

fn local(text: &str) -> Timestamp {
    let text = if text.starts_with("20") { text.into() } else { format!("2030-{text}") };
    zone().to_ambiguous_timestamp(text.parse::<DateTime>().unwrap()).compatible().unwrap()
}

struct Host {
    schedule: Map,
    agenda: Agenda,
    now: Now,
    disk: Vec<u8>,
    running: usize,
    /// The local time of each run, and its function unless that is `f`.
    runs: Vec<String>,
}

impl Host {
    /// With one entry, which has these keys. 2030-01-07 is a Monday.
    fn new(start: &str, keys: &str) -> Self {
        Self::with(start, &format!("job: {{function: f, {keys}}}"))
    }

    fn with(start: &str, schedule: &str) -> Self {
        let mut host = Self {
            schedule: yaml::load(schedule).unwrap().into_map().unwrap(),
            agenda: Agenda::new(Records::new(0)),
            now: Now { time: local(start), zone: zone(), uptime: Duration::ZERO },
            disk: msgpack::serialize(&Records::new(7)).unwrap(),
            running: 0,
            runs: Vec::new(),
        };
        host.restart_at(start);
        host
    }

    fn restart_at(&mut self, time: &str) -> &mut Self {
        self.agenda = Agenda::new(msgpack::deserialize(&self.disk).unwrap());
        self.now.time = local(time);
        let whens = yaml::load("tea: 4pm").unwrap().into_map().unwrap();
        self.agenda.plan(&self.schedule, &whens, &self.now);
        self.look()
    }

    fn step_to(&mut self, time: &str) -> &mut Self {
        self.now.time = local(time);
        self.look()
    }

    /// A minute at a time.
    fn live_to(&mut self, time: &str) -> &mut Self {
        let end = local(time);
        while self.now.time < end {
            self.now.time += SignedDuration::from_mins(1);
            self.now.uptime += Duration::from_secs(60);
            self.look();
        }
        self
    }

    fn look(&mut self) -> &mut Self {
        for run in self.agenda.due(&self.now, |_| self.running) {
            let time = zone().to_datetime(self.now.time).strftime("%m-%d %H:%M").to_string();
            let fun = run.command.names().join("+");
            self.runs.push(if fun == "f" { time } else { format!("{time} {fun}") });
        }
        if let Some(records) = self.agenda.unsaved() {
            self.disk = msgpack::serialize(&records).unwrap();
        }
        self
    }

    /// Checks the runs since the last check.
    #[track_caller]
    fn ran(&mut self, expected: &str) -> &mut Self {
        assert_eq!(std::mem::take(&mut self.runs).join(", "), expected);
        self
    }
}

#[test]
fn each_timing_is_due_when_it_says() {
    for (keys, expected) in [
        ("days: 1, hours: 6", "01-07 12:00, 01-08 18:00"),
        ("days: 1, run_on_start: false", "01-08 12:00, 01-09 12:00"),
        ("when: 5:00pm", "01-07 17:00, 01-08 17:00"),
        ("when: [Tuesday 9am, tea]", "01-07 16:00, 01-08 09:00, 01-08 16:00"),
        ("when: ['2030-01-07 11:00', '2030-01-08 11:00']", "01-08 11:00"),
        ("once: '2030-01-08T01:02:00'", "01-08 01:02"),
        ("once: 08.01.2030, once_fmt: '%d.%m.%Y'", "01-08 00:00"),
        ("cron: '15 3 * * tue', run_on_start: true", "01-07 12:00, 01-08 03:15"),
        ("cron: '15 3 * * * 30'", "01-08 03:16, 01-09 03:16"),
        ("cron: '@daily'", "01-08 00:00, 01-09 00:00"),
        ("when: 5pm, enabled: false", ""),
        ("days: 1, dry_run: true", ""),
        ("args: []", ""),
    ] {
        Host::new("01-07 12:00", keys).live_to("01-09 12:00").ran(expected);
    }
}

#[test]
fn every_limit_holds_even_at_the_start() {
    let pause = "skip_during_range: {start: 12:30pm, end: 2:30pm}";
    for (keys, expected) in [
        ("hours: 1, after: 2:30pm", "01-07 15:00"),
        ("hours: 1, until: '2030-01-07 13:30'", "01-07 12:00, 01-07 13:00"),
        ("hours: 9, range: {start: 1:10pm, end: 2pm}, until: 9pm", "01-07 13:10"),
        ("hours: 9, range: {start: 9am, end: 2pm, invert: true}", "01-07 14:01"),
        ("cron: '0 * * * *', range: {start: 1:10pm, end: 2:10pm}", "01-07 14:00"),
        ("cron: '0 14 * * *', range: {start: Friday 9am, end: Tuesday 9am}", "01-07 14:00"),
        ("cron: '0 14 * * *', range: {start: Tuesday 9am, end: Friday 9am}", ""),
        (&format!("hours: 1, {pause}"), "01-07 12:00, 01-07 15:00"),
        (&format!("when: 1pm, {pause}, run_after_skip_range: true"), "01-07 14:31"),
        (
            "when: [1pm, 2pm], skip_explicit: [{time: '2030-01-07T14:00:00'}], \
             run_explicit: [{time: '2030-01-07T14:20:00'}]",
            "01-07 13:00, 01-07 14:20",
        ),
    ] {
        Host::new("01-07 12:00", keys).live_to("01-07 15:00").ran(expected);
    }
}

#[test]
fn keys_of_the_whole_schedule_apply_to_each_entry() {
    let job = "job: {function: [a, b], when: [1pm, 3pm], splay: null}";
    for (wide, expected) in [
        ("enabled: false", ""),
        ("splay: {start: 120, end: 120}", "01-07 13:02 a+b, 01-07 15:02 a+b"),
        ("skip_during_range: {start: 2pm, end: 4pm}", "01-07 13:00 a+b"),
        (
            "skip_during_range: {start: 2pm, end: 4pm}\nskip_function: g",
            "01-07 13:00 a+b, 01-07 15:00 g",
        ),
    ] {
        Host::with("01-07 12:00", &format!("{job}\n{wide}")).live_to("01-07 16:00").ran(expected);
    }
}

#[test]
fn a_turn_is_skipped_while_maxrunning_are_running() {
    for (keys, expected) in
        [("", ""), ("maxrunning: 2", "01-07 13:00"), ("jid_include: no", "01-07 13:00")]
    {
        let mut host = Host::new("01-07 12:00", &format!("when: 1pm, {keys}"));
        host.running = 1;
        host.live_to("01-07 13:05").running = 0;
        host.live_to("01-07 14:00").ran(expected);
    }
}

#[test]
fn a_splay_stays_in_its_bounds_and_is_not_drawn_again_by_a_restart() {
    let keys = "cron: '0 * * * *', splay: {start: 600, end: 3000}";
    let mut steady = Host::new("01-07 00:55", keys);
    let runs = steady.live_to("01-07 10:55").runs.clone();
    let minutes: Vec<_> = runs.iter().map(|run| &run[9..]).collect();
    assert_eq!(minutes.len(), 10);
    assert!(minutes.iter().all(|it| ("10"..="50").contains(it)), "{minutes:?}");
    assert!(minutes.iter().any(|it| *it != minutes[0]));

    let mut restless = Host::new("01-07 00:55", keys);
    for hour in 1..=10 {
        let time = format!("01-07 {hour:02}:05");
        restless.live_to(&time).restart_at(&time);
    }
    restless.live_to("01-07 10:55").ran(&runs.join(", "));
}

#[test]
fn a_restart_repeats_nothing_and_makes_up_for_a_short_absence_once() {
    let mut host = Host::new("01-07 12:30", "cron: '0 13-17 * * *'");
    host.live_to("01-07 13:00").restart_at("01-07 13:00").ran("01-07 13:00");
    host.restart_at("01-07 16:10").restart_at("01-07 16:11").ran("01-07 16:10");
    host.restart_at("01-07 21:00").ran("");
    assert_eq!(host.agenda.statuses(&host.now)["job"].skipped.as_ref().unwrap().1, "missed");

    let mut host = Host::new("01-07 12:00", "hours: 2, run_on_start: false");
    host.restart_at("01-07 13:00").live_to("01-07 14:30").ran("01-07 14:00");
    host.restart_at("01-09 09:10").live_to("01-09 12:00").ran("01-09 09:10, 01-09 11:10");
}

#[test]
fn a_time_that_is_changed_while_the_daemon_is_down_is_not_owed() {
    let mut host = Host::new("01-07 12:00", "when: 9pm");
    host.schedule = Host::new("01-07 12:00", "when: 1pm").schedule;
    host.restart_at("01-07 14:00").live_to("01-08 14:00").ran("01-08 13:00");
}

#[test]
fn a_step_of_the_clock_neither_repeats_nor_loses_a_due_time() {
    let mut host = Host::new("01-07 12:30", "cron: '0 * * * *'");
    host.live_to("01-07 14:10").ran("01-07 13:00, 01-07 14:00");
    host.step_to("01-07 12:50").live_to("01-07 13:30").restart_at("01-07 13:30");
    host.live_to("01-07 15:10").ran("01-07 15:00");
    host.step_to("01-07 16:20").live_to("01-07 17:00").ran("01-07 16:20, 01-07 17:00");
}

#[test]
fn an_interval_is_time_that_passes() {
    let mut host = Host::new("01-07 12:00", "hours: 1, run_on_start: false");
    host.live_to("01-07 12:30").step_to("01-07 08:00").live_to("01-07 08:40").ran("01-07 08:30");
    host.step_to("2040-06-01 00:00").live_to("2040-06-01 00:55").ran("06-01 00:50");
    host.restart_at("01-07 10:00").live_to("01-07 11:30").ran("01-07 11:00");
}

#[test]
fn a_clock_that_was_far_ahead_does_not_stop_the_schedule() {
    for correct in [Host::step_to, Host::restart_at] {
        let mut host = Host::new("01-07 12:30", "cron: '0 * * * *'");
        host.live_to("01-07 13:50").ran("01-07 13:00");
        host.step_to("2040-06-01 00:30")
            .live_to("2040-06-01 01:00")
            .ran("06-01 00:30, 06-01 01:00");
        correct(&mut host, "01-07 14:20").live_to("01-07 15:00").ran("01-07 14:20, 01-07 15:00");

        let mut host = Host::new("01-07 12:00", "once: '2030-01-07T13:00:00'");
        host.step_to("2040-06-01 00:30").ran("");
        correct(&mut host, "01-07 12:10").live_to("01-07 14:00").ran("01-07 13:00");
    }
}

#[test]
fn daylight_saving_neither_repeats_nor_loses_a_time_of_day() {
    for (keys, expected) in [("when: 2:30am", "03-10 03:30"), ("cron: '30 2 * * *'", "03-10 03:00")]
    {
        Host::new("03-10 00:00", keys).live_to("03-10 06:00").ran(expected);
    }
    for (keys, expected) in [
        ("when: 1:30am", "11-03 01:30"),
        ("once: '2030-11-03T01:30:00'", "11-03 01:30"),
        ("cron: '*/30 1 * * *'", "11-03 01:00, 11-03 01:30"),
        ("cron: '30 * * * *'", "11-03 00:30, 11-03 01:30, 11-03 01:30, 11-03 02:30"),
        ("hours: 2", "11-03 00:00, 11-03 01:00, 11-03 03:00"),
    ] {
        Host::new("11-03 00:00", keys).live_to("11-03 03:00").ran(expected);
    }
}

#[test]
fn a_bad_entry_has_its_cause_and_the_others_run() {
    for (keys, cause) in [
        ("seconds: 5, cron: '* * * * *'", "`seconds` and `cron` cannot go together"),
        ("seconds: 0", "the interval must be"),
        ("minutes: soon", "`minutes`: 'soon' is not a number"),
        ("when: 17:00", "`when`: 1020 is not a time"),
        ("cron: '61 * * * *'", "`cron`: '61 * * * *'"),
        ("cron: '0 0 30 2 *'", "`cron`: '0 0 30 2 *' matches no date"),
        ("once: tomorrow", "`once`: 'tomorrow' is not a date"),
        ("splay: {start: 9, end: 1}", "`splay`: `end` must not"),
        ("range: {start: 10pm, end: 6am}", "`range`: `end` must be after"),
        ("args: a", "`args`: it must be a list"),
        ("returner: 5", "`returner`: it must be a name or a list"),
    ] {
        let schedule = format!(
            "bad: {{function: g, {keys}}}\nworse: 3\ngood: {{function: f, days: 9.0e+99}}\n\
             __mine_interval: {{function: mine.update, minutes: 1}}"
        );
        let mut host = Host::with("01-07 12:00", &schedule);
        host.live_to("01-07 12:05").ran("01-07 12:00");
        let fault = host.agenda.statuses(&host.now).remove("bad").unwrap().fault.unwrap();
        assert!(fault.starts_with(cause), "{fault}");
    }
}

#[test]
fn the_usual_spellings_of_a_time_are_read_and_others_are_refused() {
    let next = |text: &str| Moment::read(&text.into()).ok()?.next(local("01-07 12:00"), &zone());
    for text in [
        "5pm",
        "5:00 PM",
        "17:00",
        "17:00:00",
        "Monday 5:00pm",
        "5pm mon",
        "Monday at 17:00",
        "2030-01-07T17:00:00",
        "2030-01-07 17:00",
        "2030-01-07T22:00:00Z",
        "22:00 UTC",
        "2030-01-07T23:00:00+01:00",
        "1/7/2030 5pm",
        "Jan 7 5pm",
        "Mon, 7 January 2030 17:00",
    ] {
        assert_eq!(next(text), Some(local("01-07 17:00")), "{text}");
    }
    assert_eq!(next("Tuesday"), Some(local("01-08 00:00")));
    assert_eq!(next("Feb 29"), Some(local("2032-02-29 00:00")));
    for text in ["", "noon", "25:00", "13pm", "5pm 6pm", "5pm EST", "01/02/03", "Feb 30", "é5:00é"]
    {
        assert!(Moment::read(&text.into()).is_err(), "{text}");
    }
}

#[test]
fn a_nap_ends_when_something_is_due() {
    let mut host = Host::new("01-07 12:00:00.7", "seconds: 1");
    assert_eq!(host.agenda.nap(&host.now), Duration::from_millis(300));
    host.now.time = local("01-07 12:00:01.1");
    assert_eq!(host.agenda.nap(&host.now), Duration::from_millis(600));
}
