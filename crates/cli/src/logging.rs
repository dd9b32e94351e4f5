//! Sends `tracing` events to the console and to the log, as Salt's log options ask.

mod format;
mod sink;

use std::fmt::{self, Write as _};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock, RwLockReadGuard};

use saltire_config::{CommonConfig, LogLevel, Place, Warning};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Metadata, Subscriber, span};

use format::{Layout, Record};
use sink::Sink;

/// Sets up logging for this process, or changes it.
///
/// `log_file` is the configuration's, except for `salt-key`. If it cannot be opened, that costs a
/// warning, and the console still works.
pub fn init(config: &CommonConfig, log_file: &Path) {
    static LOGGER: LazyLock<Arc<Logger>> = LazyLock::new(Arc::default);
    let (settings, faults) = Settings::new(config, log_file);
    *LOGGER.0.write().unwrap_or_else(PoisonError::into_inner) = settings;
    if tracing::subscriber::set_global_default(Arc::clone(&LOGGER)).is_err() {
        tracing::callsite::rebuild_interest_cache();
    }
    faults.iter().for_each(|fault| tracing::warn!("{fault}"));
}

/// Fails if the log could not be opened.
pub fn check(config: &CommonConfig) -> std::io::Result<()> {
    if config.log_level_logfile.unwrap_or(config.log_level) == LogLevel::Quiet {
        return Ok(());
    }
    let log = &config.log_file;
    Sink::open(log, &config.user).map(drop).map_err(saltire_config::disk::at(log))
}

/// For a daemon as it starts, and for the doctor. On every command these would be noise.
pub fn warn_of_options(config: &CommonConfig) {
    log_warnings(config, |warning| warning.harmless);
}

/// For `salt-call`, whose warnings cron would mail. Only a fault of a whole file or folder is one.
pub fn note_options(config: &CommonConfig) {
    log_warnings(config, |warning| warning.harmless || matches!(warning.place, Place::Line(..)));
}

fn log_warnings(config: &CommonConfig, is_note: fn(&Warning) -> bool) {
    for warning in &config.warnings {
        if is_note(warning) {
            tracing::info!(target: "saltire_config", "{warning}");
        } else {
            tracing::warn!(target: "saltire_config", "{warning}");
        }
    }
}

/// Salt's formats have no place for spans, so only events are enabled.
#[derive(Default)]
struct Logger(RwLock<Settings>);

#[derive(Default)]
struct Settings {
    outputs: Vec<Output>,
    granular: Vec<(String, LevelFilter)>,
}

struct Output {
    level: LevelFilter,
    /// The level for the audit record, which a log has even if it has nothing else at `info`.
    audit_level: LevelFilter,
    layout: Layout,
    sink: Mutex<Sink>,
}

impl Logger {
    fn settings(&self) -> RwLockReadGuard<'_, Settings> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Settings {
    fn new(config: &CommonConfig, log_file: &Path) -> (Self, Vec<String>) {
        let (mut outputs, mut warnings) = (Vec::new(), Vec::new());
        let mut add = |level, sink, layout: Layout| {
            let (level, is_log) = (filter(level), !matches!(sink, Sink::Console | Sink::Journal));
            let audit_level = if is_log { LevelFilter::INFO } else { level };
            let layout = if config.log_json { Layout::Json } else { layout };
            outputs.push(Output { level, audit_level, layout, sink: Mutex::new(sink) });
        };
        let layout = Layout::new(&config.log_fmt_console, &config.log_datefmt, &mut warnings);
        add(config.log_level, Sink::of_stderr(), layout);

        let level = config.log_level_logfile.unwrap_or(config.log_level);
        if level != LogLevel::Quiet {
            let (line, date) = (&config.log_fmt_logfile, &config.log_datefmt_logfile);
            match Sink::open(log_file, &config.user) {
                Ok(sink) => add(level, sink, Layout::new(line, date, &mut warnings)),
                Err(error) => {
                    warnings.push(format!("Cannot open the log {}: {error}", log_file.display()));
                }
            }
        }
        let granular = config.log_granular_levels.iter();
        let granular = granular.map(|(name, level)| (name.clone(), filter(*level))).collect();
        (Self { outputs, granular }, warnings)
    }

    /// The level of the longest name in `log_granular_levels` that covers `name`.
    fn granular_level(&self, name: &str) -> LevelFilter {
        let covering = self.granular.iter().filter(|(part, _)| {
            name.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        covering.max_by_key(|(part, _)| part.len()).map_or(LevelFilter::TRACE, |(_, level)| *level)
    }
}

impl Output {
    fn takes(&self, metadata: &Metadata) -> bool {
        let is_audit = metadata.target() == "saltire_audit";
        *metadata.level() <= if is_audit { self.audit_level } else { self.level }
    }
}

fn filter(level: LogLevel) -> LevelFilter {
    match level {
        LogLevel::All | LogLevel::Garbage | LogLevel::Trace => LevelFilter::TRACE,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Profile | LogLevel::Info => LevelFilter::INFO,
        LogLevel::Warning => LevelFilter::WARN,
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Critical | LogLevel::Quiet => LevelFilter::OFF,
    }
}

/// `saltire_master::keys` is logged as `salt.master.keys`, which existing filters understand.
fn logger_name(metadata: &Metadata) -> String {
    metadata.target().replacen("saltire_", "salt.", 1).replace("::", ".")
}

impl Subscriber for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        !metadata.is_span()
            && self.settings().outputs.iter().any(|output| output.takes(metadata))
            && *metadata.level() <= self.settings().granular_level(&logger_name(metadata))
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        self.settings().outputs.iter().map(|output| output.level.max(output.audit_level)).max()
    }

    fn event(&self, event: &Event) {
        let mut message = Message::default();
        event.record(&mut message);
        let metadata = event.metadata();
        let record = Record::new(metadata, logger_name(metadata), &message.0);
        for output in self.settings().outputs.iter().filter(|output| output.takes(metadata)) {
            let line = output.layout.render(&record);
            let mut sink = output.sink.lock().unwrap_or_else(PoisonError::into_inner);
            // There is nowhere to report that a report failed.
            sink.write(*metadata.level(), &line).ok();
        }
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

/// An event's message, then its other fields as `name=value`.
#[derive(Default)]
struct Message(String);

impl Visit for Message {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let written = match field.name() {
            "message" => write!(self.0, "{value:?}"),
            name => write!(self.0, " {name}={value:?}"),
        };
        // Only a value's own formatting can fail, and what it wrote until then is kept.
        written.ok();
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::net::UnixDatagram;

    use saltire_config::MasterConfig;
    use saltire_value::{Map, map};
    use tempfile::{TempDir, tempdir};

    use super::*;

    /// Runs `emit` under a logger with these options, and gives the warnings from setting it up.
    fn logging(root: &TempDir, options: Map, emit: impl FnOnce()) -> Vec<String> {
        let mut overrides = map! {
            "root_dir" => root.path().to_str(),
            "log_level" => "quiet",
            "log_level_logfile" => "info",
            "log_fmt_logfile" => "%(message)s",
        };
        overrides.extend(options);
        let config = MasterConfig::load(root.path(), overrides).unwrap();
        let (settings, warnings) = Settings::new(&config, &config.log_file);
        tracing::subscriber::with_default(Logger(settings.into()), emit);
        warnings
    }

    fn logged(options: Map, emit: impl FnOnce()) -> String {
        let root = tempdir().unwrap();
        assert_eq!(logging(&root, options, emit), [""; 0]);
        fs::read_to_string(root.path().join("var/log/salt/master")).unwrap()
    }

    #[test]
    fn fields_are_padded_and_cut_as_in_python() {
        let layout =
            "[%(levelname)-8s] %(levelno)04d %(name)14.11s %(bracketlevel)s 5%% %(message)s";
        let line = logged(map! { "log_fmt_logfile" => layout }, || {
            tracing::warn!(target: "saltire_master::keys", port = 1, "up");
        });
        assert_eq!(line, "[WARNING ] 0030    salt.master [WARNING ] 5% up port=1\n");
    }

    #[test]
    fn the_time_follows_the_date_format() {
        let layout = "%(asctime)s,%(msecs)03d";
        let line = logged(map! { "log_fmt_logfile" => layout }, || tracing::info!("up"));
        assert_eq!(line.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00 00:00:00,000\n");
    }

    #[test]
    fn a_peer_cannot_forge_a_line_or_drive_the_terminal() {
        let line = logged(map! {}, || tracing::info!("{}", "é\n[ERROR] \x1b[2J\u{9b}\r"));
        assert_eq!(line, "é\\n[ERROR] \\u{1b}[2J\\u{9b}\\r\n");
    }

    #[test]
    fn a_json_line_is_one_object_with_the_whole_message() {
        let line = logged(
            map! { "log_json" => true },
            || tracing::warn!(target: "saltire_master", "a \"b\"\n  c"),
        );
        let mut record = saltire_value::json::load(&line).unwrap().into_map().unwrap();
        record.remove("time").unwrap().as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        let pid = std::process::id();
        assert_eq!(
            record,
            map! { "level" => "warning", "logger" => "salt.master", "pid" => pid, "message" => "a \"b\"\n  c" }
        );
        assert_eq!(line.lines().count(), 1);
    }

    #[test]
    fn the_longest_granular_name_decides() {
        let levels = map! { "salt" => "error", "salt.minion" => "debug" };
        let lines = logged(map! { "log_granular_levels" => levels }, || {
            tracing::warn!(target: "saltire_master", "hushed");
            tracing::warn!(target: "saltire_minions", "hushed too");
            tracing::info!(target: "saltire_minion::jobs", "heard");
            tracing::debug!(target: "saltire_minion::jobs", "below the log's own level");
        });
        assert_eq!(lines, "heard\n");
    }

    #[test]
    fn the_log_is_private_and_follows_rotation() {
        let root = tempdir().unwrap();
        let (log, old) = (root.path().join("var/log/salt/master"), root.path().join("old"));
        logging(&root, map! {}, || {
            tracing::info!("before");
            fs::rename(&log, &old).unwrap();
            tracing::info!("after");
        });
        assert_eq!(fs::read_to_string(old).unwrap(), "before\n");
        assert_eq!(fs::read_to_string(&log).unwrap(), "after\n");
        assert_eq!(log.metadata().unwrap().permissions().mode() & 0o137, 0);
    }

    #[test]
    fn what_cannot_be_done_is_a_warning() {
        let root = tempdir().unwrap();
        let options = map! { "log_file" => root.path().to_str(), "log_fmt_console" => "%(x)s" };
        let warnings = logging(&root, options, || tracing::error!("unheard"));
        assert!(warnings[0].contains("%(x)"), "{warnings:?}");
        assert!(warnings[1].starts_with("Cannot open the log /"), "{warnings:?}");
    }

    #[test]
    fn syslog_is_told_the_facility_and_the_severity() {
        let root = tempdir().unwrap();
        let path = root.path().join("log");
        let syslog = UnixDatagram::bind(&path).unwrap();
        let address = format!("file://{}/LOG_DAEMON", path.display());
        logging(&root, map! { "log_file" => address }, || tracing::warn!("up"));
        let mut datagram = [0; 32];
        let length = syslog.recv(&mut datagram).unwrap();
        assert_eq!(&datagram[..length], b"<28>up\0");
    }
}
