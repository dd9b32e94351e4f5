//! The functions that every template has.

use std::cell::Cell;
use std::rc::Rc;

use rand::seq::IndexedRandom;

use crate::args::Optional;
use crate::limits::{MAX_RANGE, check_text};
use crate::value::Range;
use crate::{Args, Dict, Environment, Object, Result, Session, Tuple, Value, python};

const FILLER_WORDS: [&str; 12] = [
    "lorem", "ipsum", "dolor", "sit", "amet", "elit", "sed", "tempor", "ut", "labore", "et",
    "magna",
];

pub(super) fn register(environment: &mut Environment) {
    let mut add = |name, function: fn(Args) -> Result<Value>| {
        environment.add_global(name, Value::function(move |_, args| function(args)));
    };
    add("range", range);

    add("namespace", |args| dict(args).map(Namespace).map(Value::object));
    add("cycler", cycler);
    add("joiner", joiner);
    add("lipsum", filler_text);
    environment.add_global("dict", Value::object(DictClass));
}

fn range(args: Args) -> Result<Value> {
    let ([first], [second, step]) = args.by_position("range")?;
    let (start, stop) = match second {
        Some(stop) => (first.to_int()?, stop.to_int()?),
        None => (0, first.to_int()?),
    };
    let range = Range { start, stop, step: step.map_or(Ok(1), |step| step.to_int())? };
    if range.step == 0 {
        fail!("range() arg 3 must not be zero");
    }
    if range.len() > MAX_RANGE {
        fail!(
            Limit,
            "Range too big. The sandbox blocks ranges larger than MAX_RANGE ({MAX_RANGE})."
        );
    }
    Ok(Value::object(range))
}

fn dict(args: Args) -> Result<Dict> {
    Dict::default().updated("dict", args)
}

struct DictClass;

impl Object for DictClass {
    fn type_name(&self) -> &'static str {
        "type"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok(python::attribute(&Value::Dict(Dict::default()), name).filter(|_| name == "fromkeys"))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(self: Rc<Self>, _: &Session, args: Args) -> Result<Value> {
        dict(args).map(Value::Dict)
    }
}

/// The one object whose attributes `set` can change.
pub(crate) struct Namespace(pub Dict);

impl Namespace {
    pub fn of(value: &Value) -> Result<&Dict> {
        let refusal = || error!(Runtime, "cannot assign attribute on non-namespace object");
        value.as_object::<Self>().map(|namespace| &namespace.0).ok_or_else(refusal)
    }
}

impl Object for Namespace {
    fn type_name(&self) -> &'static str {
        "jinja2.utils.Namespace"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok(self.0.get_str(name))
    }
}

struct Cycler {
    items: Tuple,
    position: Cell<usize>,
}

fn cycler(args: Args) -> Result<Value> {
    let items = args.only_positional("cycler")?;
    if items.is_empty() {
        fail!("at least one item has to be provided");
    }
    Ok(Value::object(Cycler { items: items.into(), position: Cell::new(0) }))
}

impl Object for Cycler {
    fn type_name(&self) -> &'static str {
        "jinja2.utils.Cycler"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok(Some(match name {
            "items" => Value::Tuple(self.items.clone()),
            "pos" => self.position.get().into(),
            "current" => self.items[self.position.get()].clone(),
            "next" => Value::function(move |_, args| {
                args.none("next")?;
                let next = (self.position.get() + 1) % self.items.len();
                Ok(self.items[self.position.replace(next)].clone())
            }),
            "reset" => Value::function(move |_, args| {
                args.none("reset")?;
                self.position.set(0);
                Ok(Value::None)
            }),
            _ => return Ok(None),
        }))
    }
}

fn joiner(args: Args) -> Result<Value> {
    let ([], [separator]) = args.bind("joiner", [], ["sep"])?;
    let outputs = Tuple::from(vec!["".into(), separator.unwrap_or_else(|| ", ".into())]);
    let was_used = Cell::new(false);
    Ok(Value::function(move |_, args| {
        args.none("joiner")?;
        Ok(outputs[usize::from(was_used.replace(true))].clone())
    }))
}

fn filler_text(args: Args) -> Result<Value> {
    let ([], [count, html, least, most]) = args.bind("lipsum", [], ["n", "html", "min", "max"])?;
    let size = |given: Option<Value>, default| {
        given.index_or(default).map(|size| usize::try_from(size).unwrap_or(0))
    };
    let (count, lengths) = (size(count, 5)?, size(least, 20)?..size(most, 100)?);
    if lengths.is_empty() {
        fail!("lipsum() needs a min that is less than its max");
    }
    // No word and its space take more than eight bytes, and neither does a paragraph's markup.
    check_text(count.saturating_mul(lengths.end + 1).saturating_mul(8))?;
    let paragraph = |_| {
        let words = (1..rand::random_range(lengths.clone()))
            .filter_map(|_| FILLER_WORDS.choose(&mut rand::rng()));
        words.fold("Lorem".to_owned(), |text, word| text + " " + word) + "."
    };
    let paragraphs = (0..count).map(paragraph);
    Ok(if html.flag_or(true)? {
        Value::Markup(
            Vec::from_iter(paragraphs.map(|text| format!("<p>{text}</p>"))).join("\n").into(),
        )
    } else {
        Vec::from_iter(paragraphs).join("\n\n").into()
    })
}
