//! `str()`, `repr()` and HTML escaping.

use std::fmt;
use std::rc::Rc;

use saltire_value::python::{self, Shape};
use saltire_value::{Map, Value as Data};

use super::{Value, View};
use crate::Result;
use crate::limits::{Walk, check_text, push_text};
use crate::stock::Namespace;

/// Python's `repr(text)`.
pub(crate) fn quoted(text: &str) -> String {
    python::repr(&text.into())
}

fn pair_as_tuple((key, item): (Value, Value)) -> Value {
    Value::tuple(vec![key, item])
}

/// The value as `pprint` sees it.
fn shape(value: &Value, walk: &mut Walk) -> Result<Shape> {
    let (open, items, close) = match value {
        Value::Str(_) | Value::Bytes(_) => return value.to_data().map(Shape::Scalar),
        Value::List(list) => ("[", list.to_vec(), "]"),
        Value::Tuple(items) => ("(", items.to_vec(), if items.len() == 1 { ",)" } else { ")" }),
        Value::Dict(dict) if !dict.is_ordered() => return dict_shape(&dict.pairs(), walk),
        Value::Dict(dict) if value.is_true()? => {
            ("OrderedDict([", dict.pairs().into_iter().map(pair_as_tuple).collect(), "])")
        }
        _ => return value.repr().map(Shape::Word),
    };
    walk.enter(items.len(), |walk| {
        let items = items.iter().map(|item| shape(item, walk)).collect::<Result<_>>()?;
        Ok(Shape::Items(open, items, close))
    })
}

fn dict_shape(pairs: &[(Value, Value)], walk: &mut Walk) -> Result<Shape> {
    let keys = pairs.iter().map(|(key, _)| Ok((key.to_data()?, Data::Null)));
    let keys = keys.collect::<Result<Map>>()?;
    let order = Shape::order(&keys).into_iter().filter_map(|(key, _)| keys.get_index_of(key));
    walk.enter(pairs.len(), |walk| {
        let entry = |at: usize| Ok((pairs[at].0.repr()?, shape(&pairs[at].1, walk)?));
        order.map(entry).collect::<Result<_>>().map(Shape::Dict)
    })
}

impl Value {
    /// Python's `pprint.pformat(value)`.
    pub fn pretty(&self) -> Result<String> {
        // This bounds the size.
        self.repr()?;
        Ok(shape(self, &mut Walk::default())?.lay_out(1))
    }

    /// Python's `str(value)`.
    pub fn to_text(&self) -> Result<Rc<str>> {
        match self.usable()? {
            Self::Str(text) | Self::Markup(text) => Ok(text.clone()),
            Self::Undefined(_) => Ok("".into()),
            Self::Object(object) if let Some(text) = object.text() => Ok(text),
            _ => self.repr().map(Rc::from),
        }
    }

    /// Python's `repr(value)`.
    pub fn repr(&self) -> Result<String> {
        self.print(None)
    }

    /// The `repr`, in which `quote` may write any string that is the value of a dict's entry.
    pub fn repr_quoting(&self, quote: Quote) -> Result<String> {
        self.print(Some(quote))
    }

    fn print(&self, quote: Option<Quote>) -> Result<String> {
        let mut printer = Printer { out: String::new(), open: Vec::new(), open_dicts: 0, quote };
        printer.value(self, &mut Walk::default())?;
        Ok(printer.out)
    }

    /// Text, which is still markup if it was.
    pub(crate) fn to_string_value(&self) -> Result<Self> {
        Ok(self.like(self.to_text()?))
    }

    /// The text with HTML's special characters escaped, unless it is markup.
    pub(crate) fn escaped(&self) -> Result<Rc<str>> {
        let text = self.to_text()?;
        if self.is_markup() || self.as_object::<crate::run::Module>().is_some() {
            return Ok(text);
        }
        let mut out = String::with_capacity(text.len());
        for character in text.chars() {
            match character {
                '&' => out.push_str("&amp;"),
                '<' => out.push_str("&lt;"),
                '>' => out.push_str("&gt;"),
                '"' => out.push_str("&#34;"),
                '\'' => out.push_str("&#39;"),
                _ => out.push(character),
            }
        }
        check_text(out.len())?;
        Ok(out.into())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repr().unwrap_or_else(|error| format!("<{error}>")))
    }
}

type Quote = fn(&str) -> Option<String>;

struct Printer {
    /// With it, ordered dicts print as plain ones.
    quote: Option<Quote>,
    out: String,
    open: Vec<Option<usize>>,
    open_dicts: usize,
}

impl Printer {
    fn value(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        let item = Self::value;
        let text = match value {
            Value::None => "None".into(),
            Value::Undefined(_) => "Undefined".into(),
            Value::Bool(flag) => python::repr(&Data::Bool(*flag)),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => python::float_repr(*number),
            Value::Str(text) => quoted(text),
            Value::Markup(text) => format!("Markup({})", quoted(text)),
            Value::Bytes(bytes) => python::repr(&Data::Bytes(bytes.to_vec())),
            Value::List(list) => return self.items(value, ["[", "]"], &list.to_vec(), walk, item),
            Value::Tuple(items) => {
                let close = if items.len() == 1 { ",)" } else { ")" };
                return self.items(value, ["(", close], items, walk, item);
            }
            Value::Dict(dict) if dict.is_ordered() && self.quote.is_none() => {
                let pairs = Vec::from_iter(dict.pairs().into_iter().map(pair_as_tuple));
                let ends =
                    if pairs.is_empty() { ["OrderedDict(", ")"] } else { ["OrderedDict([", "])"] };
                return self.items(value, ends, &pairs, walk, item);
            }
            Value::Dict(dict) => {
                // Salt prints with `str` the values of a dict that lies in nothing but dicts.
                let uses_str = self.quote.is_some() && self.open.len() == self.open_dicts;
                self.open_dicts += 1;
                let printed =
                    self.items(value, ["{", "}"], &dict.pairs(), walk, |this, pair, walk| {
                        this.value(&pair.0, walk)?;
                        this.out.push_str(": ");
                        match pair.1.as_str().and_then(|text| this.quote?(text)) {
                            Some(text) => push_text(&mut this.out, &text),
                            None if uses_str
                                && matches!(pair.1, Value::Undefined(_) | Value::Object(_)) =>
                            {
                                push_text(&mut this.out, &pair.1.to_text()?)
                            }
                            None => this.value(&pair.1, walk),
                        }
                    });
                self.open_dicts -= 1;
                return printed;
            }
            _ if value.as_object::<View>().is_some() => {
                let open = format!("{}([", value.type_name());
                return self.items(value, [&open, "])"], &value.to_vec()?, walk, item);
            }
            _ if let Some(Namespace(dict)) = value.as_object() => {
                self.out.push_str("<Namespace ");
                self.value(&Value::Dict(dict.clone()), walk)?;
                ">".into()
            }
            Value::Object(object) => object.repr()?,
        };
        push_text(&mut self.out, &text)
    }

    fn items<T>(
        &mut self,
        container: &Value,
        [open, close]: [&str; 2],
        items: &[T],
        walk: &mut Walk,
        print: impl Fn(&mut Self, &T, &mut Walk) -> Result<()>,
    ) -> Result<()> {
        self.out.push_str(open);
        if self.open.contains(&container.identity()) {
            self.out.push_str("...");
            return push_text(&mut self.out, close.trim_start_matches(','));
        }
        self.open.push(container.identity());
        walk.enter(items.len(), |walk| {
            items.iter().enumerate().try_for_each(|(index, item)| {
                self.out.push_str(if index == 0 { "" } else { ", " });
                print(self, item, walk)
            })
        })?;
        self.open.pop();
        push_text(&mut self.out, close)
    }
}
