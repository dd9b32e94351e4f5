//! What a state file's declarations use.

use saltire_modules::files::{check_serializer, check_source};
use saltire_state::{Chunk, function_of_slot, is_global_argument, unsupported_arguments};
use saltire_value::yaml::{Located, Shape};
use saltire_value::{Value, map};

use crate::catalogue::{self, Found};
use crate::declarations::{self, Argument, Declaration, label, one_or_many, text};
use crate::files::{File, Reading};
use crate::finding::{Ruling, Spot};
use crate::skeleton::{HOLE, Skeleton};
use crate::{Checker, Kind, Verdict};

/// Whether some YAML is known to be states. That of a macro or an imported file may be other data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    Sure,
    Doubtful,
}

impl Checker<'_> {
    pub fn states(
        &mut self,
        file: &File,
        skeleton: &Skeleton,
        certainty: Certainty,
        reading: &mut Reading,
    ) {
        let mut all: Vec<_> = skeleton.documents.iter().flat_map(declarations::read).collect();
        if certainty == Certainty::Sure {
            self.blind_spots(file, skeleton);
        } else {
            all.retain(|declaration| self.may_be_a_state(file, declaration));
        }
        for declaration in &all {
            let spot = file.at(declaration.line);
            if let Some((kind, function)) = reaction(declaration) {
                self.function(spot, kind, function);
            } else if declaration.function.is_none() && !declaration.module.contains(HOLE) {
                self.extension_of_a_state(spot, declaration);
            } else {
                let found = self.function(spot, Kind::State, &declaration.full_name());
                let rivals = if skeleton.has_branches { &all[..] } else { &[] };
                self.arguments(spot, declaration, &found, rivals);
                if found.ruling.verdict == Verdict::Native {
                    self.functions_called(spot, declaration);
                    self.sources(file, declaration, &found, reading);
                }
            }
        }
    }

    fn blind_spots(&mut self, file: &File, skeleton: &Skeleton) {
        let is_text = |document: &&Located| document.as_str().is_some();
        let texts = skeleton.documents.iter().filter(is_text).map(|document| &document.line);
        for line in skeleton.faults.iter().chain(texts) {
            let ruling = Verdict::Undecided.because("this is not YAML until it is rendered");
            self.note(file.at(*line), Kind::State, "*", ruling);
        }
        for line in &skeleton.gaps {
            let ruling = Verdict::Undecided.because("a template writes states or arguments here");
            self.note(file.at(*line), Kind::State, "*", ruling);
        }
    }

    /// Only a function that exists shows that doubtful YAML is a state.
    fn may_be_a_state(&mut self, file: &File, declaration: &Declaration) -> bool {
        let name = declaration.full_name();
        let verdict = self.catalogue.function(Kind::State, &name).ruling.verdict;
        let has_its_shape = declaration.function.is_some() && !declaration.arguments.is_empty();
        if verdict == Verdict::Unsupported && has_its_shape {
            let ruling = Verdict::Undecided.because("unsupported, if this is a state and not data");
            self.note(file.at(declaration.line), Kind::State, &name, ruling);
        }
        verdict <= Verdict::Python
    }

    fn extension_of_a_state(&mut self, spot: Spot, declaration: &Declaration) {
        for Argument { name, line, .. } in &declaration.arguments {
            let ruling = if is_global_argument(name) {
                Verdict::Native.into()
            } else {
                Verdict::Undecided.because("its function is declared elsewhere")
            };
            self.note_argument(spot.on(*line), declaration.module, name, ruling);
        }
    }

    /// `rivals` are the declarations of all the file's variants.
    fn arguments(
        &mut self,
        spot: Spot,
        declaration: &Declaration,
        found: &Found,
        rivals: &[Declaration],
    ) {
        let has_state = |name: &str| self.catalogue.has(Kind::State, name);
        let refused = unsupported_arguments(&chunk_of(declaration), has_state);
        let runs_functions = declaration.module == "module";
        for argument in &declaration.arguments {
            let (name, spot) = (argument.name.as_str(), spot.on(argument.line));
            self.functions_within(spot, argument);
            let is_the_runners = is_global_argument(name) || matches!(name, "name" | "names");
            let ruling = if refused.contains(&name) {
                Some(Verdict::Unsupported.because("Saltire refuses it"))
            } else if is_the_runners {
                Some(Verdict::Native.into())
            } else if runs_functions && name.contains('.') {
                None
            } else {
                found.argument(name, argument.is_set())
            };
            let Some(mut ruling) = ruling else { continue };
            let is_rival = |other: &Declaration| {
                other.full_name() != found.name
                    && other.argument(name).is_some_and(|it| it.line == argument.line)
            };
            if ruling.verdict == Verdict::Unsupported && rivals.iter().any(is_rival) {
                ruling = Verdict::Undecided.because("unsupported, if it goes with this function");
            } else if ruling.verdict == Verdict::Native {
                ruling = value_fault(declaration, argument).unwrap_or(ruling);
            }
            self.note_argument(spot, &found.name, name, ruling);
        }
    }

    /// Those of conditions and of slots.
    fn functions_within(&mut self, spot: Spot, argument: &Argument) {
        if matches!(argument.name.as_str(), "onlyif" | "unless") {
            for condition in one_or_many(argument.value) {
                let Some(name) = condition.get("fun") else { continue };
                let found = self.function(spot.on(name.line), Kind::Function, &text(name));
                let is_its_own =
                    |it: &Argument| !matches!(&*it.name, "fun" | "args" | "get_return");
                self.keywords(spot, &found, Argument::all_in(condition).filter(is_its_own));
            }
        }
        self.slots(spot, argument.value);
    }

    fn slots(&mut self, spot: Spot, value: &Located) {
        if let Some(name) = value.as_str().and_then(function_of_slot) {
            self.function(spot.on(value.line), Kind::Function, name);
        }
        let inner = value.items().iter().chain(value.entries().iter().map(|(_, value)| value));
        inner.for_each(|value| self.slots(spot, value));
    }

    pub fn keywords<'a>(
        &mut self,
        spot: Spot,
        found: &Found,
        keywords: impl Iterator<Item = Argument<'a>>,
    ) {
        keywords.for_each(|it| self.argument(spot.on(it.line), found, &it.name, it.is_set()));
    }

    /// For the states whose work is to call or to set up something else.
    fn functions_called(&mut self, spot: Spot, declaration: &Declaration) {
        let given = |name| declaration.argument(name).map(|it| vec![(text(it.value), it.line)]);
        let (kind, names) = match (declaration.module, declaration.function.unwrap_or_default()) {
            ("module", _) => return self.module_run(spot, declaration),
            ("salt", "function") => (Kind::Function, declaration.names()),
            ("salt", "runner") => (Kind::Runner, declaration.names()),
            ("salt", "wheel") => (Kind::Wheel, declaration.names()),
            ("schedule", "present") => (Kind::Function, given("function").unwrap_or_default()),
            ("beacon", "present") => {
                (Kind::Beacon, given("beacon_module").unwrap_or_else(|| declaration.names()))
            }
            _ => return,
        };
        names.iter().for_each(|(name, line)| _ = self.function(spot.on(*line), kind, name));
    }

    fn module_run(&mut self, spot: Spot, declaration: &Declaration) {
        let has_unknown = declaration.argument(&HOLE.to_string()).is_some();
        if !chunk_of(declaration).calls_by_name()
            || has_unknown && declaration.argument("name").is_none()
        {
            for call in declaration.arguments.iter().filter(|it| it.name.contains('.')) {
                let name = call.name.split(':').next().unwrap_or_default();
                let found = self.function(spot.on(call.line), Kind::Function, name);
                self.keywords(spot, &found, call.value.items().iter().flat_map(Argument::all_in));
            }
            return;
        }
        for (name, line) in declaration.names() {
            let is_slot = function_of_slot(&name).is_some();
            let name = if is_slot { HOLE.to_string() } else { name };
            let found = self.function(spot.on(line), Kind::Function, &name);
            // It passes on only those that the function lists, and the dict `kwargs`.
            for argument in &declaration.arguments {
                let name = argument.name.strip_prefix("m_").unwrap_or(&argument.name);
                if name == "kwargs" {
                    self.keywords(spot, &found, Argument::all_in(argument.value));
                } else if argument.name != "name" && found.parameter(name).is_some() {
                    self.argument(spot.on(argument.line), &found, name, argument.is_set());
                }
            }
        }
    }

    /// Notes the renderer that `template` names, and has the templates read.
    fn sources(
        &mut self,
        file: &File,
        declaration: &Declaration,
        found: &Found,
        reading: &mut Reading,
    ) {
        let given = declaration.argument("template");
        let default = found.parameter("template").and_then(|it| it.default.clone());
        let engine = given.map(|it| it.value.to_value()).or(default).filter(Value::is_truthy);
        let Some(engine) = engine.as_ref().map(saltire_value::python::str) else { return };
        if let Some(given) = given {
            self.note(file.at(given.line), Kind::Renderer, &engine, catalogue::engine(&engine));
        }
        if engine != "jinja" {
            return;
        }
        let mut sources =
            ["source", "sources"].into_iter().filter_map(|it| declaration.argument(it));
        let urls = match sources.next() {
            Some(source) => one_or_many(source.value).iter().map(url_of).collect(),
            None if declaration.full_name().ends_with("script") => declaration.names(),
            None => return self.inline_template(file, declaration),
        };
        let missing: Vec<_> =
            urls.iter().filter(|(url, _)| !reading.add_source(file, url)).collect();
        // Of several, the first that exists is used.
        let has_one = missing.len() < urls.len();
        for (url, line) in missing.into_iter().filter(|(url, _)| !has_one || url.contains(HOLE)) {
            self.unseen_template(file.at(*line), url);
        }
    }

    fn inline_template(&mut self, file: &File, declaration: &Declaration) {
        for Argument { name, line, value } in &declaration.arguments {
            let has_tags = || ["{{", "{%"].iter().any(|tag| text(value).contains(tag));
            let is_elsewhere = matches!(name.as_str(), "contents_pillar" | "contents_grains");
            if is_elsewhere || name == "contents" && has_tags() {
                let ruling = Verdict::Undecided.because("its value is a template in turn");
                self.note(file.at(*line), Kind::Template, name, ruling);
            }
        }
    }
}

/// An empty one is filled in by a template on the lines below.
fn url_of(source: &Located) -> (String, usize) {
    let is_empty = matches!(source.shape, Shape::Scalar(Value::Null));
    (if is_empty { HOLE.to_string() } else { label(source) }, source.line)
}

/// What a declaration of a reactor file calls, such as `local.state.apply`.
fn reaction<'a>(declaration: &Declaration<'a>) -> Option<(Kind, &'a str)> {
    let kind = match declaration.module {
        "local" | "cmd" | "caller" => Kind::Function,
        "runner" => Kind::Runner,
        "wheel" => Kind::Wheel,
        _ => return None,
    };
    declaration.function.filter(|function| function.contains('.')).map(|function| (kind, function))
}

fn chunk_of(declaration: &Declaration) -> Chunk {
    let mut low = map! { "state" => declaration.module, "fun" => declaration.function };
    let arguments = declaration.arguments.iter().filter(|it| it.name != "names");
    low.extend(arguments.map(|it| (it.name.as_str().into(), it.value.to_value())));
    Chunk(low)
}

/// For the arguments whose value picks a part of Salt.
fn value_fault(declaration: &Declaration, argument: &Argument) -> Option<Ruling> {
    let check = match (declaration.module, argument.name.as_str()) {
        ("file" | "archive" | "cmd", "source" | "sources" | "source_hash") => check_source,
        ("file", "serializer" | "formatter") if text(argument.value).contains(HOLE) => {
            return Some(Ruling::worked_out());
        }
        ("file", "serializer" | "formatter") if argument.value.as_str().is_some() => {
            check_serializer
        }
        _ => return None,
    };
    let fault = one_or_many(argument.value).iter().find_map(|value| check(&label(value)).err())?;
    Some(Verdict::Unsupported.because(fault.to_string()))
}
