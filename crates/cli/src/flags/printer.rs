use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Once;

use saltire_config::CommonConfig;
use saltire_output::{Outputter, StateDisplay, Style};
use saltire_value::{Map, Value};

use super::{Failure, OutputFlags, states};

/// Where a command's results go, and in what form.
pub struct Printer {
    /// From `--out` or the configuration. It wins over the one that a result asks for.
    chosen: Option<Outputter>,
    style: Style,
    file: Option<(PathBuf, File)>,
    fallback_warning: Once,
}

impl Printer {
    /// Make it before doing any work, so that a result is never left with nowhere to go.
    pub fn new(flags: &OutputFlags, config: &CommonConfig) -> Result<Self, Failure> {
        // To Salt, `highstate` is no choice at all: each result still gets the one it asks for.
        let name = flags.output.as_deref().or(config.output.as_deref());
        let chosen = name.filter(|name| *name != "highstate").map(Outputter::from_name);
        let chosen = chosen.transpose().map_err(Failure::usage)?;

        let terminal = flags.output_file.is_none() && io::stdout().is_terminal();
        let style = Style {
            color: flags.force_color || (terminal && config.color && !flags.no_color),
            indent: flags.output_indent.or(config.output_indent).into(),
            strip_colors: config.strip_colors,
            terminal,
            states: states::display(flags, config)?,
        };

        let open = |path: PathBuf| {
            let keep = flags.output_file_append;
            match File::options().create(true).write(true).append(keep).truncate(!keep).open(&path)
            {
                Ok(file) => Ok((path, file)),
                Err(error) => Err(Failure::usage(format!("{}: {error}", path.display()))),
            }
        };
        let file = flags.output_file.clone().map(open).transpose()?;
        Ok(Self { chosen, style, file, fallback_warning: Once::new() })
    }

    /// A job's keywords `terse` and `exclude` replace the options for `--state-output=filter`.
    pub fn filter_states_by(&mut self, keywords: &Map) {
        let StateDisplay { terse, exclude, .. } = &mut self.style.states;
        for (keyword, results) in [("terse", terse), ("exclude", exclude)] {
            if let Some(listed) = keywords.get(keyword) {
                *results = states::results(listed);
            }
        }
    }

    /// Prints a result. `preferred` is the outputter that it asks for; a `retcode` makes it red.
    pub fn print(
        &self,
        data: &Value,
        preferred: Option<&str>,
        retcode: i64,
    ) -> Result<(), Failure> {
        self.write(&self.outputter(preferred).render(data, retcode, &self.style))
    }

    /// Prints a result that is text already.
    pub fn write(&self, text: &str) -> Result<(), Failure> {
        let Some((path, file)) = &self.file else { return write_stdout(text) };
        let written = { file }.write_all(text.as_bytes());
        written.map_err(|error| Failure::new(format!("{}: {error}", path.display())))
    }

    /// Prints words for a person, as they are. They go to stderr if stdout is for JSON.
    pub fn say(&self, words: impl Display) -> Result<(), Failure> {
        if self.chosen == Some(Outputter::Json) && self.file.is_none() {
            io::stderr().write_all(words.to_string().as_bytes()).ok();
            return Ok(());
        }
        write_stdout(&words.to_string())
    }

    /// [`Self::say`], and a newline.
    pub fn line(&self, words: impl Display) -> Result<(), Failure> {
        self.say(format_args!("{words}\n"))
    }

    pub fn is_json(&self) -> bool {
        self.chosen == Some(Outputter::Json)
    }

    pub fn style(&self) -> &Style {
        &self.style
    }

    fn outputter(&self, preferred: Option<&str>) -> Outputter {
        self.chosen.unwrap_or_else(|| {
            Outputter::from_name(preferred.unwrap_or_default()).unwrap_or_else(|unavailable| {
                self.fallback_warning.call_once(|| {
                    tracing::warn!("Results are shown nested, as {unavailable}");
                });
                Outputter::Nested
            })
        })
    }
}

pub(super) fn write_stdout(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as `head` does. The work goes on, and sets the exit code.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| Failure::new(format!("Cannot write to stdout: {error}"))),
    }
}

/// Writes a line on stderr. Unlike `eprintln!`, it does not panic if that is closed.
pub fn warn(message: impl Display) {
    io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}
