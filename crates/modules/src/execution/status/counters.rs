//! The kernel's tables under /proc, each turned from text into Salt's shape.

use saltire_value::{Map, Value, map};

use crate::system::words;

const CPU_COLUMNS: &[&str] =
    &["user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"];

const DISK_COLUMNS: &[&str] = &[
    "major",
    "minor",
    "device",
    "reads_issued",
    "reads_merged",
    "sectors_read",
    "ms_spent_reading",
    "writes_completed",
    "writes_merged",
    "sectors_written",
    "ms_spent_writing",
    "io_in_progress",
    "ms_spent_in_io",
    "weighted_ms_spent_in_io",
];

const DEVICE_COLUMNS: &[&str] = &[
    "rx_bytes",
    "rx_packets",
    "rx_errs",
    "rx_drop",
    "rx_fifo",
    "rx_frame",
    "rx_compressed",
    "rx_multicast",
    "tx_bytes",
    "tx_packets",
    "tx_errs",
    "tx_drop",
    "tx_fifo",
    "tx_colls",
    "tx_carrier",
    "tx_compressed",
];

/// Digits make an integer, any other number a float, and the rest stays text.
fn number(word: &str) -> Value {
    let integer = word.parse::<u64>().map(Value::from);
    integer.or_else(|_| word.parse::<f64>().map(Value::from)).unwrap_or_else(|_| word.into())
}

fn numbers(words: &[&str]) -> Value {
    words.iter().copied().map(number).collect()
}

fn row(columns: &[&str], words: &[&str]) -> Map {
    columns.iter().zip(words).map(|(column, word)| (*column, number(word))).collect()
}

fn sorted(mut row: Map) -> Map {
    row.sort_by(|one, _, other, _| one.as_str().cmp(&other.as_str()));
    row
}

/// One entry for each line that `entry` makes sense of.
fn table<'a>(text: &'a str, entry: impl Fn(&[&'a str]) -> Option<(&'a str, Value)>) -> Map {
    text.lines().filter_map(|line| entry(&words(line))).collect()
}

pub fn cpustats(text: &str) -> Map {
    table(text, |words| {
        let [name, first, rest @ ..] = words else { return None };
        let value = match *name {
            "cpu" => sorted(row(CPU_COLUMNS, words.get(1..)?)).into(),
            "intr" => map! { "total" => number(first), "irqs" => numbers(rest) }.into(),
            "softirq" => map! { "total" => number(first), "softirqs" => numbers(rest) }.into(),
            _ => number(first),
        };
        Some((name, value))
    })
}

pub fn meminfo(text: &str) -> Map {
    table(text, |words| {
        let (name, rest) = words.split_first()?;
        let entry: Map = ["value", "unit"].into_iter().zip(rest.iter().copied()).collect();
        Some((name.trim_end_matches(':'), entry.into()))
    })
}

/// Each processor overwrites the one before, so this describes the last.
pub fn cpuinfo<'a>(text: &'a str) -> Map {
    let field = |line: &'a str| {
        let mut parts = line.split(':').map(str::trim);
        let (name, value) = (parts.next()?, parts.next()?);
        Some((name, if name == "flags" { Value::from(words(value)) } else { value.into() }))
    };
    text.lines().filter_map(field).collect()
}

pub fn diskstats(text: &str) -> Map {
    table(text, |words| Some((words.get(2)?, row(DISK_COLUMNS, words).into())))
}

pub fn vmstats(text: &str) -> Map {
    table(text, |words| Some((words.first()?, number(words.get(1)?))))
}

/// Lines come in pairs: names, then values. Salt leaves out the last column of each.
pub fn netstats(text: &str) -> Map {
    let lines: Vec<_> = text.lines().map(words).collect();
    let mut tables = Map::new();
    for [names, values] in lines.as_chunks().0 {
        if let ([title, names @ .., _], [_, values @ ..]) = (&names[..], &values[..]) {
            tables.insert(title.trim_end_matches(':'), row(names, values));
        }
    }
    tables
}

pub fn netdev(text: &str) -> Map {
    let device = |(name, counters): (&str, &str)| {
        let mut entry = row(DEVICE_COLUMNS, &words(counters));
        entry.insert("iface", name.trim());
        (name.trim().to_owned(), sorted(entry))
    };
    text.lines().filter_map(|line| line.split_once(':')).map(device).collect()
}

#[cfg(test)]
mod tests {
    use saltire_value::list;

    use super::*;

    #[test]
    fn processor_time_is_named_in_total_and_bare_for_each_processor() {
        let stats = cpustats("cpu  1 2 3 4 5 6 7 8 0 0\ncpu0 9 2 3\nintr 10 0 10\nbtime 1700\n");
        let cpu = map! {
            "idle" => 4, "iowait" => 5, "irq" => 6, "nice" => 2,
            "softirq" => 7, "steal" => 8, "system" => 3, "user" => 1,
        };
        let intr = map! { "total" => 10, "irqs" => list![0, 10] };
        assert_eq!(stats, map! { "cpu" => cpu, "cpu0" => 9, "intr" => intr, "btime" => 1700 });
    }

    #[test]
    fn memory_figures_stay_text() {
        let expected = map! {
            "Active(anon)" => map! { "value" => "12", "unit" => "kB" },
            "HugePages_Free" => map! { "value" => "0" },
        };
        assert_eq!(meminfo("Active(anon):  12 kB\nHugePages_Free:  0\n"), expected);
    }

    #[test]
    fn netstats_drop_their_last_column_and_make_negatives_floats() {
        let stats = netstats("IpExt: In Limit Last\nIpExt: 1 -1 3\n");
        assert_eq!(stats, map! { "IpExt" => map! { "In" => 1, "Limit" => -1.0 } });
    }

    #[test]
    fn device_counters_take_the_kernels_column_order() {
        let devices = netdev("Inter-| Receive\n  eth0: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n");
        let counter = |name| devices["eth0"].get(name).and_then(Value::as_int).unwrap();
        assert_eq!(
            ["rx_bytes", "rx_multicast", "tx_bytes", "tx_carrier"].map(counter),
            [1, 8, 9, 15]
        );
    }
}
