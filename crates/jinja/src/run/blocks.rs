//! Inheritance: `extends`, `block`, `self` and `super`.

use std::rc::Rc;

use super::{Context, Runner};
use crate::syntax::ast::{Block, BlockTag, Expression, Name};
use crate::value::Undefined;
use crate::{Args, Object, Result, Session, Value};

impl Runner<'_> {
    pub fn extend(&mut self, name: &Expression) -> Result<()> {
        if self.site.parent.is_some() {
            fail!(Runtime, "extended multiple times");
        }
        let parent = self.template(&self.evaluate(name)?)?;
        self.site.context.add_blocks(&parent);
        self.site.parent = Some((parent, name.line));
        Ok(())
    }

    pub fn block(&self, tag: &BlockTag, out: &mut String) -> Result<()> {
        if tag.is_guarded && self.site.parent.is_some() {
            return Ok(());
        }
        let mut context = self.site.context.clone();
        if let Some(locals) = &tag.locals {
            let scoped = Context::new(context.name.clone(), self.site.visible(locals));
            scoped.blocks.replace(context.blocks.borrow().clone());
            context = Rc::new(scoped);
        }
        if tag.is_required && Reference::find(&context, &tag.name, 1).is_none() {
            fail!(Runtime, "Required block '{}' not found", tag.name);
        }
        Reference::find(&context, &tag.name, 0).map_or(Ok(()), |block| block.run(self.session, out))
    }
}

/// One definition of a block, `depth` parents up from the most derived.
struct Reference {
    context: Rc<Context>,
    block: Rc<Block>,
    depth: usize,
}

impl Reference {
    fn find(context: &Rc<Context>, name: &str, depth: usize) -> Option<Self> {
        let block = context.blocks.borrow().get(name)?.get(depth)?.clone();
        Some(Self { context: context.clone(), block, depth })
    }

    fn parent(&self) -> Value {
        let name: &Name = &self.block.name;
        let missing =
            || Undefined::value(format!("there is no parent block called '{name}'."), true);
        Self::find(&self.context, name, self.depth + 1).map_or_else(missing, Value::object)
    }

    fn run(&self, session: &Session, out: &mut String) -> Result<()> {
        let Block { template, routine, .. } = &*self.block;
        let mut runner = Runner::start(session, &self.context, template, routine);
        if let Some(index) = routine.implicit("super") {
            runner.site.frame.set(index, Some(self.parent()));
        }
        session.nested(|| runner.scope(&routine.scope, out)).map(drop)
    }
}

impl Object for Reference {
    fn type_name(&self) -> &'static str {
        "jinja2.runtime.BlockReference"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok((name == "super").then(|| self.parent()))
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(self: Rc<Self>, session: &Session, args: Args) -> Result<Value> {
        args.none(&self.block.name)?;
        let mut out = String::new();
        self.run(session, &mut out)?;
        Ok(session.rendered(out))
    }
}

/// `self`.
pub(super) struct Blocks(pub Rc<Context>);

impl Object for Blocks {
    fn type_name(&self) -> &'static str {
        "jinja2.runtime.TemplateReference"
    }

    fn item(&self, key: &Value) -> Result<Option<Value>> {
        Ok(key.as_str().and_then(|name| Reference::find(&self.0, name, 0)).map(Value::object))
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<TemplateReference '{}'>", self.0.name))
    }
}
