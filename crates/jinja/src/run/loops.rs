//! `for`, and its `loop` variable.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::{Flow, Runner, Site};
use crate::limits::{Deep, check_items};
use crate::syntax::ast::{Condition, Loop, Target};
use crate::value::Undefined;
use crate::{Args, Items, Object, Result, Session, Value};

impl Runner<'_> {
    pub fn for_loop(&mut self, node: &Rc<Loop>, out: &mut String) -> Result<Flow> {
        let source = self.evaluate(&node.items)?;
        if !node.is_recursive {
            return self.turns(node, &source, None, out);
        }
        Recursion { node: node.clone(), site: self.site.clone(), depth: 0 }.run(
            self.session,
            &source,
            out,
        )
    }

    fn turns(
        &mut self,
        node: &Rc<Loop>,
        source: &Value,
        recursion: Option<Recursion>,
        out: &mut String,
    ) -> Result<Flow> {
        let state = Rc::new(LoopState {
            rest: Deep(RefCell::new(Rest {
                source: Some(self.items(node, source)?),
                ..Rest::default()
            })),
            sized: Deep(Some(source.clone()).filter(|_| node.condition.is_none())),
            length: Cell::new(None),
            recent: Deep::default(),
            index: Cell::new(0),
            recursion,
            is_strict: !self.session.options.allow_undefined,
        });
        let finished_a_turn = self.within(&node.body, |runner| {
            let mut finished_a_turn = false;
            while let Some(item) = state.advance()? {
                runner.session.step()?;
                runner.assign(&node.target, item, false)?;
                if let Some(index) = node.state {
                    runner.site.frame.set(index, Some(Value::Object(state.clone())));
                }
                match runner.scope(&node.body, out)? {
                    Flow::Next => finished_a_turn = true,
                    Flow::Continue => {}
                    Flow::Break => break,
                }
            }
            Ok(finished_a_turn)
        })?;
        if finished_a_turn {
            return Ok(Flow::Next);
        }
        self.within(&node.otherwise, |runner| runner.body(&node.otherwise.body, out))
    }

    /// The items that pass the loop's condition, which is tested only as each one is needed.
    fn items(&self, node: &Rc<Loop>, source: &Value) -> Result<Items> {
        let items = source.iterate()?;
        let Some(condition) = &node.condition else { return Ok(items) };
        self.enter(&condition.scope);
        let (node, site, session) = (node.clone(), self.site.clone(), self.session.this.clone());
        Ok(Box::new(items.filter_map(move |item| {
            let session = session.upgrade()?;
            let (runner, condition) =
                (Runner { session: &session, site: site.clone() }, node.condition.as_ref()?);
            let admitted = item.and_then(|item| runner.admit(condition, item));
            admitted
                .map_err(|error| error.at(&site.template, condition.test.line).unwound())
                .transpose()
        })))
    }

    fn admit(&self, condition: &Condition, item: Value) -> Result<Option<Value>> {
        self.session.step()?;
        self.assign(&condition.target, item, false)?;
        Ok(self.holds(&condition.test)?.then(|| self.repack(&condition.target)))
    }

    fn repack(&self, target: &Target) -> Value {
        match target {
            Target::Variable(variable) | Target::Namespace(variable, _) => self.read(variable),
            Target::Tuple(parts) => {
                Value::tuple(parts.iter().map(|part| self.repack(part)).collect())
            }
        }
    }
}

/// One level of a recursive loop.
#[derive(Clone)]
struct Recursion {
    node: Rc<Loop>,
    site: Site,
    depth: usize,
}

impl Recursion {
    fn run(self, session: &Session, source: &Value, out: &mut String) -> Result<Flow> {
        let mut runner = Runner { session, site: self.site.inner(self.node.frame_size) };
        session.nested(|| runner.turns(&self.node.clone(), source, Some(self), out))
    }
}

#[derive(Default)]
struct Rest {
    /// Items that were taken early, to tell what is to come.
    ahead: VecDeque<Value>,
    source: Option<Items>,
}

#[derive(Default)]
struct Recent {
    previous: Option<Value>,
    current: Option<Value>,
    /// The arguments of the last `loop.changed`.
    watched: Option<Value>,
}

struct LoopState {
    rest: Deep<RefCell<Rest>>,
    recent: Deep<RefCell<Recent>>,
    /// What is looped over, if every item of it counts.
    sized: Deep<Option<Value>>,
    length: Cell<Option<usize>>,
    /// Counts from one.
    index: Cell<usize>,
    recursion: Option<Recursion>,
    is_strict: bool,
}

impl LoopState {
    /// Reads up to `wanted` items ahead, and returns how many are there.
    fn look_ahead(&self, wanted: usize) -> Result<usize> {
        let Ok(mut rest) = self.rest.try_borrow_mut() else { fail!("generator already executing") };
        while rest.ahead.len() < wanted {
            match rest.source.as_mut().and_then(Iterator::next) {
                Some(item) => rest.ahead.push_back(item?),
                None => {
                    rest.source = None;
                    break;
                }
            }
            check_items(rest.ahead.len())?;
        }
        Ok(rest.ahead.len())
    }

    fn advance(&self) -> Result<Option<Value>> {
        self.look_ahead(1)?;
        let Some(item) = self.rest.borrow_mut().ahead.pop_front() else { return Ok(None) };
        let mut recent = self.recent.borrow_mut();
        recent.previous = recent.current.replace(item.clone());
        self.index.set(self.index.get() + 1);
        Ok(Some(item))
    }

    /// The number of turns, as it stood when it was first asked for.
    fn total(&self) -> Result<usize> {
        let known = self.length.get().or_else(|| self.sized.as_ref()?.length().ok());
        let total = known
            .map_or_else(|| self.look_ahead(usize::MAX).map(|rest| self.index.get() + rest), Ok)?;
        self.length.set(Some(total));
        Ok(total)
    }

    fn neighbour(&self, item: Option<Value>, which: &str) -> Value {
        item.unwrap_or_else(|| {
            Undefined::value(format!("there is no {which} item"), self.is_strict)
        })
    }

    fn cycle(&self, args: Args) -> Result<Value> {
        let choices = args.only_positional("cycle")?;
        let index = (self.index.get() - 1).checked_rem(choices.len());
        index
            .map(|index| choices[index].clone())
            .ok_or_else(|| error!("no items for cycling given"))
    }

    fn changed(&self, args: Args) -> Result<Value> {
        let now = Value::tuple(args.only_positional("changed")?);
        let before = self.recent.borrow_mut().watched.replace(now.clone());
        Ok(Value::Bool(!before.map_or(Ok(false), |before| before.equals(&now))?))
    }
}

impl Object for LoopState {
    fn type_name(&self) -> &'static str {
        "jinja2.runtime.LoopContext"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        let (index, depth) =
            (self.index.get(), self.recursion.as_ref().map_or(0, |level| level.depth));
        Ok(Some(match name {
            "index" => index.into(),
            "index0" => (index - 1).into(),
            "revindex" => Value::Int(self.total()? as i128 - index as i128 + 1),
            "revindex0" => Value::Int(self.total()? as i128 - index as i128),
            "length" => self.total()?.into(),
            "first" => (index == 1).into(),
            "last" => (self.look_ahead(1)? == 0).into(),
            "depth" => (depth + 1).into(),
            "depth0" => depth.into(),
            "previtem" => self.neighbour(self.recent.borrow().previous.clone(), "previous"),
            "nextitem" => {
                self.look_ahead(1)?;
                self.neighbour(self.rest.borrow().ahead.front().cloned(), "next")
            }
            "cycle" => Value::function(move |_, args| self.cycle(args)),
            "changed" => Value::function(move |_, args| self.changed(args)),
            _ => return Ok(None),
        }))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(self: Rc<Self>, session: &Session, args: Args) -> Result<Value> {
        let ([source], []) = args.bind("loop", ["iterable"], [])?;
        let Some(level) = &self.recursion else {
            fail!("The loop must have the 'recursive' marker to be called recursively.");
        };
        let mut out = String::new();
        Recursion { depth: level.depth + 1, ..level.clone() }.run(session, &source, &mut out)?;
        Ok(session.rendered(out))
    }

    fn length(&self) -> Result<Option<usize>> {
        self.total().map(Some)
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<LoopContext {}/{}>", self.index.get(), self.total()?))
    }
}
