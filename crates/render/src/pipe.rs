//! Renderer pipes, such as `jinja|yaml`.

use saltire_value::{Map, Value, json, yaml};

use crate::jinja::Request;
use crate::{Document, Error, Renderer, Result, Source, excerpt};

/// The names that a pipe may hold.
pub const RENDERERS: [&str; 5] = ["gpg", "jinja", "json", "py", "yaml"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Gpg,
    Jinja,
    Json,
    Py,
    Yaml,
}

impl Step {
    fn parse(written: &str) -> Result<Self, String> {
        let (name, argument) = written.trim().split_once(' ').unwrap_or((written.trim(), ""));
        let (step, argument) = match (name, argument.trim()) {
            ("jinja", "" | "-s") => return Ok(Self::Jinja),
            ("jinja", option) => return Err(format!("Unknown renderer option: {option}")),
            ("gpg", argument) => (Self::Gpg, argument),
            ("json", argument) => (Self::Json, argument),
            ("py", argument) => (Self::Py, argument),
            ("yaml", argument) => (Self::Yaml, argument),
            _ => {
                let known = RENDERERS.join(", ");
                return Err(format!("Saltire does not have the renderer '{name}', only {known}"));
            }
        };
        // `-o` once asked for the order of keys to be kept, as it now always is.
        if !matches!(argument, "" | "-o") {
            tracing::warn!("The renderer '{name}' has no use for '{argument}', here or in Salt");
        }
        Ok(step)
    }
}

/// A file's pipe, as a tool that does not run it sees it.
pub struct Pipe {
    /// The renderers' names.
    pub steps: Vec<String>,
    /// Why it cannot be run.
    pub fault: Option<String>,
    /// Whether the file names none of its own.
    pub is_default: bool,
}

impl Pipe {
    pub fn of(text: &str, default: &str) -> Self {
        let (own, name) = (shebang(text), |step: &str| step.split_whitespace().take(1).collect());
        let pipe = own.unwrap_or(default);
        let steps = split(pipe).into_iter().map(name).collect();
        Self { steps, fault: parse(pipe).err(), is_default: own.is_none() }
    }
}

fn split(pipe: &str) -> Vec<&str> {
    match pipe.split_once('_') {
        Some((format, engine)) if !pipe.contains(['|', ' ']) => vec![engine, format],
        _ => pipe.split('|').collect(),
    }
}

fn parse(pipe: &str) -> Result<Vec<Step>, String> {
    let steps = split(pipe).into_iter().map(Step::parse).collect::<Result<Vec<_>, _>>()?;
    let mut after_text = steps.iter().skip_while(|step| !matches!(step, Step::Json | Step::Yaml));
    if after_text.next().is_some() && after_text.any(|step| *step != Step::Gpg) {
        return Err(format!("In the pipe '{pipe}', only gpg can read what yaml or json returns"));
    }
    Ok(steps)
}

/// The pipe that the first line names. `#!/bin/sh` is not one.
pub fn shebang(text: &str) -> Option<&str> {
    let first = text.split(['\n', '\r']).next()?;
    first.strip_prefix("#!").filter(|pipe| !pipe.starts_with('/')).map(str::trim_end)
}

impl Renderer {
    /// Runs a file through the pipe on its `#!` line, or else through `default`.
    ///
    /// The data is text if the pipe ends in a template.
    pub fn render_pipe(
        &self,
        default: &str,
        source: &Source,
        sls: &str,
        variables: &Map,
    ) -> Result<Document> {
        let (name, written) = (self.name_of(source), self.text_of(source)?);
        let mut text = written.to_owned();
        if text.trim().is_empty() {
            return Ok(Document { data: Map::new().into(), text, lines: Vec::new() });
        }
        let steps = parse(shebang(written).unwrap_or(default))
            .map_err(|cause| Error(format!("{cause}\n  in {name}, line 1")))?;
        let mut all = Map::from_iter([("sls", sls)]);
        all.extend(variables.clone());
        let local = source.file.local.to_string_lossy();
        let decrypt = |data| {
            self.functions.decrypt(data).map_err(|cause| Error(format!("{cause}\n  in {name}")))
        };
        let mut steps = steps.into_iter().peekable();
        while let Some(step) = steps.next() {
            let input = Input { name: &name, written, text: &text };
            let (data, lines) = match step {
                Step::Json => (input.json()?, Vec::new()),
                Step::Yaml => input.yaml()?,
                // As in Salt, it runs the file as it was written, whatever came before in the pipe.
                Step::Py => match self.run_python(source, &all)? {
                    Value::Str(made) if steps.peek().is_some() => {
                        text = made;
                        continue;
                    }
                    data if steps.clone().all(|step| step == Step::Gpg) => (data, Vec::new()),
                    _ => {
                        return Err(Error(format!(
                            "The next renderer needs text from run()\n  in {name}"
                        )));
                    }
                },
                Step::Gpg if steps.peek().is_none() => (decrypt(text.as_str().into())?, Vec::new()),
                Step::Gpg => {
                    let Value::Str(plain) = decrypt(text.into())? else {
                        return Err(Error(format!("What gpg decrypted is not text\n  in {name}")));
                    };
                    text = plain;
                    continue;
                }
                Step::Jinja => {
                    let (saltenv, local) = (source.saltenv, Some(&*local));
                    let request = Request { name: &name, text: &text, saltenv, local };
                    text = self.jinja().render(&request, &all)?;
                    continue;
                }
            };
            let data = steps.try_fold(data, |data, _gpg| decrypt(data))?;
            return Ok(Document { data, text, lines });
        }
        if written.contains("\r\n") && !text.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        Ok(Document { data: text.as_str().into(), text, lines: Vec::new() })
    }
}

/// What the last step of a pipe reads.
struct Input<'a> {
    name: &'a str,
    /// The file, before any template ran.
    written: &'a str,
    text: &'a str,
}

impl Input<'_> {
    fn yaml(&self) -> Result<(Value, Vec<(Value, usize)>)> {
        let (data, lines) = yaml::load_with_lines(self.text).map_err(|error| {
            let is_tab = error.cause.contains("cannot start any token")
                && self.line(error.line).chars().nth(error.column.saturating_sub(1)) == Some('\t');
            let hint = if is_tab { "\n  That is a tab, and YAML indents with spaces." } else { "" };
            Error(format!("{}{}{hint}", error.cause, self.place(error.line)))
        })?;
        Ok((if data.is_truthy() { data } else { Map::new().into() }, lines))
    }

    fn json(&self) -> Result<Value> {
        let (skipped, text) = match self.text.strip_prefix("#!") {
            Some(rest) => (1, rest.split_once('\n').unwrap_or_default().1),
            None => (0, self.text),
        };
        if text.trim().is_empty() {
            return Ok(Map::new().into());
        }
        json::load(text).map_err(|error| {
            Error(format!("Invalid JSON: {}{}", error.cause, self.place(error.line + skipped)))
        })
    }

    fn line(&self, number: usize) -> &str {
        self.text.lines().nth(number.saturating_sub(1)).unwrap_or_default()
    }

    fn place(&self, line: usize) -> String {
        let Self { name, written, text } = self;
        let shown = excerpt::around(text, line);
        if written.lines().eq(text.lines()) {
            return format!("\n  in {name}, line {line}{shown}");
        }
        match self.written_line(line) {
            Some(at) => format!("\n  in {name}, line {at}, which renders to line {line}{shown}"),
            None => format!("\n  in {name}, line {line} of what it renders to{shown}"),
        }
    }

    /// The line of the file that a rendered line came from, if only one could have made it.
    fn written_line(&self, rendered: usize) -> Option<usize> {
        let rendered = self.line(rendered);
        let mut sources = (1..).zip(self.written.lines()).filter(|(_, line)| makes(line, rendered));
        sources.next().filter(|_| sources.next().is_none()).map(|(number, _)| number)
    }
}

/// Whether the text around a line's `{{ ... }}` is that around the middle of `rendered`.
fn makes(line: &str, rendered: &str) -> bool {
    let before = line.split_once("{{").map(|(before, _)| before);
    match before.zip(line.rsplit_once("}}")) {
        Some((before, (_, after))) if before.trim().len() + after.trim().len() > 0 => {
            rendered.strip_prefix(before).is_some_and(|rest| rest.ends_with(after))
        }
        _ => line == rendered && !line.trim().is_empty(),
    }
}
