//! Runs a compiled template.

mod blocks;
mod expression;
mod frame;
mod imports;
mod loops;
mod macros;
mod statement;

use std::rc::Rc;

pub(crate) use frame::Captured;
use frame::{Context, Frame};
pub(crate) use imports::Module;

use crate::environment::Variables;
use crate::{Result, Session, Template};

/// Where code runs. Macros and loops keep a copy, to come back to.
#[derive(Clone)]
struct Site {
    frame: Rc<Frame>,
    context: Rc<Context>,
    /// The name of the template that the code is in.
    template: Rc<str>,
    /// The template that it has extended, and on which line.
    parent: Option<(Rc<Template>, usize)>,
}

struct Runner<'a> {
    session: &'a Session,
    site: Site,
}

/// How a statement ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

pub(crate) fn render(
    session: &Session,
    template: &Rc<Template>,
    variables: Variables,
    out: &mut String,
) -> Result<Rc<Context>> {
    let context = Rc::new(Context::new(template.name.clone(), variables));
    session.with_autoescape(false, || run_root(session, template, &context, out))?;
    Ok(context)
}

fn run_root(
    session: &Session,
    template: &Template,
    context: &Rc<Context>,
    out: &mut String,
) -> Result<()> {
    session.nested(|| {
        // A parent's blocks were added when it was extended.
        if context.blocks.borrow().is_empty() {
            context.add_blocks(template);
        }
        let mut runner = Runner::start(session, context, &template.name, &template.root);
        runner.scope(&template.root.scope, out)?;
        let Some((parent, line)) = runner.site.parent else { return Ok(()) };
        run_root(session, &parent, context, out).map_err(|error| error.at(&template.name, line))
    })
}
