//! Which of a calendar's due times have had their turn, whatever the clock does.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::shift;
use super::timing::Timing;

/// How late a due time may still be run. `cron` draws the line between a step and a repair here too.
pub const GRACE: SignedDuration = SignedDuration::from_hours(3);
const MOST_STRETCHES: usize = 32;

pub struct Calendar<'a> {
    pub timing: &'a Timing,
    pub zone: &'a TimeZone,
    /// When the job for a due time is to start.
    pub start: &'a dyn Fn(Timestamp) -> Timestamp,
    pub longest_splay: SignedDuration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Track {
    /// Only what is due after this is looked at.
    cursor: Timestamp,
    /// The first and last of each unbroken stretch of due times that were taken. One high-water
    /// mark would do, were it not that a clock that was once far ahead would stop the entry.
    spent: Vec<(Timestamp, Timestamp)>,
    /// Where the cursor was before it last leapt ahead, in case that was the clock's mistake.
    leapt_from: Option<Timestamp>,
}

#[derive(Default)]
pub struct Taken {
    /// The latest due time whose job should have started. It stands for the earlier ones too.
    pub due: Option<Timestamp>,
    /// The first of those that passed too long ago.
    pub missed: Option<Timestamp>,
}

impl Track {
    /// For a new calendar, to which nothing that has passed is owed.
    pub fn begin(&mut self, now: Timestamp) {
        (self.cursor, self.leapt_from) = (now, None);
        // Its due times may lie between those of the old one.
        self.spent.iter_mut().for_each(|(first, last)| *first = *last);
    }

    pub fn upcoming(&self, calendar: &Calendar) -> Option<Timestamp> {
        let mut after = self.cursor;
        loop {
            let due = calendar.timing.next(after, calendar.zone)?;
            match self.spent.iter().find(|(first, last)| (*first..=*last).contains(&due)) {
                Some((_, last)) => after = *last,
                None => return Some(due),
            }
        }
    }

    pub fn take(&mut self, calendar: &Calendar, now: Timestamp) -> Taken {
        if self.cursor > shift(now, GRACE) {
            self.cursor = self.leapt_from.take().unwrap_or(now);
        }
        self.cursor = self.cursor.min(now);

        let mut taken = Taken::default();
        let horizon = shift(now, -GRACE - calendar.longest_splay);
        if self.cursor < horizon {
            taken.missed = self.upcoming(calendar).filter(|due| *due <= horizon);
            self.leapt_from = Some(std::mem::replace(&mut self.cursor, horizon));
        }
        loop {
            match self.upcoming(calendar).filter(|due| *due <= now) {
                Some(due) if (calendar.start)(due) <= now => {
                    (self.cursor, taken.due) = (due, Some(due));
                }
                Some(_splayed) => break,
                None => {
                    self.cursor = now;
                    break;
                }
            }
        }
        if let Some(due) = taken.due {
            self.spend(calendar, due);
        }
        taken
    }

    fn spend(&mut self, calendar: &Calendar, due: Timestamp) {
        let leads_here = |last| calendar.timing.next(last, calendar.zone) == Some(due);
        let before = self.spent.iter().rposition(|(_, last)| leads_here(*last));
        let first = before.map_or(due, |index| self.spent.remove(index).0);
        self.spent.push((first, due));
        if self.spent.len() > MOST_STRETCHES {
            self.spent.remove(0);
        }
    }
}
