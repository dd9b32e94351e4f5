//! How a job went, over all its minions.

use saltire_protocol::MinionId;
use saltire_protocol::job::Answer;

const RULE: &str = "-------------------------------------------";

#[derive(Default)]
pub struct Tally {
    returned: usize,
    failed: Vec<MinionId>,
    not_connected: Vec<MinionId>,
    not_responding: Vec<MinionId>,
    worst: u8,
}

impl Tally {
    pub fn count(&mut self, Answer { minion, result }: &Answer) {
        match result {
            Ok(result) => {
                self.returned += 1;
                if result.code() != 0 {
                    self.failed.push(minion.clone());
                    // The system keeps only eight bits, so 256 would read as success.
                    self.worst = self.worst.max(u8::try_from(result.code()).unwrap_or(1));
                }
            }
            Err(verdict) => {
                self.count_silence(minion, verdict.absence().is_some());
            }
        }
    }

    pub fn count_silence(&mut self, minion: &MinionId, is_away: bool) {
        self.worst = self.worst.max(1);
        let group = if is_away { &mut self.not_connected } else { &mut self.not_responding };
        group.push(minion.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.returned + self.not_connected.len() + self.not_responding.len() == 0
    }

    /// The highest return code, as an exit code. A minion that did not answer counts as 1.
    pub fn worst(&self) -> u8 {
        self.worst
    }

    pub fn summary(&self, with_names: bool) -> String {
        let silent = self.not_connected.len() + self.not_responding.len();
        let mut lines = vec![
            format!("\n\n{RULE}\nSummary\n{RULE}"),
            format!("# of minions targeted: {}", self.returned + silent),
            format!("# of minions returned: {}", self.returned),
            format!("# of minions that did not return: {silent}"),
            format!("# of minions with errors: {}", self.failed.len()),
        ];
        let groups = [
            ("not connected", &self.not_connected),
            ("not responding", &self.not_responding),
            ("with failures", &self.failed),
        ];
        for (label, minions) in groups {
            if with_names && !minions.is_empty() {
                lines.push(format!("Minions {label}: {}", names(minions)));
            }
        }
        lines.push(RULE.to_owned());
        lines.join("\n")
    }
}

pub fn names<'a>(minions: impl IntoIterator<Item = &'a MinionId>) -> String {
    minions.into_iter().map(MinionId::as_str).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use saltire_protocol::job::Return;

    use super::*;

    fn worst(codes: &[i64]) -> u8 {
        let mut tally = Tally::default();
        for code in codes {
            let result = Ok(Return { retcode: (*code).into(), ..Return::failure("") });
            tally.count(&Answer { minion: "web".parse().unwrap(), result });
        }
        tally.worst()
    }

    #[test]
    fn no_failure_becomes_a_zero_exit_code() {
        assert_eq!(worst(&[0, 0]), 0);
        assert_eq!(worst(&[2, 7, 0]), 7);
        assert_eq!(worst(&[256]), 1);
        assert_eq!(worst(&[-9]), 1);
    }
}
