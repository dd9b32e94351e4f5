//! `include`, `import` and `from`.

use std::rc::Rc;

use super::{Runner, render};
use crate::environment::Variables;
use crate::limits::{Deep, push_text};
use crate::syntax::ast::{Name, Source, Variable};
use crate::{Object, Result, Template, Value};

/// An imported template.
pub(crate) struct Module {
    name: Name,
    exports: Deep<Variables>,
    output: Rc<str>,
}

impl Object for Module {
    fn type_name(&self) -> &'static str {
        "jinja2.environment.TemplateModule"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok(self.exports.get(name).cloned())
    }

    fn text(&self) -> Option<Rc<str>> {
        Some(self.output.clone())
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<TemplateModule '{}'>", self.name))
    }
}

impl Runner<'_> {
    fn find(&self, name: &Value) -> Result<Option<Rc<Template>>> {
        let refusal = || error!("a template's name must be a string, not {}", name.type_name());
        self.session.find(name.defined()?.as_str().ok_or_else(refusal)?, &self.site.template)
    }

    pub fn template(&self, name: &Value) -> Result<Rc<Template>> {
        self.find(name)?.ok_or_else(|| error!(NotFound, "{}", name.as_str().unwrap_or_default()))
    }

    /// The template of that name, or the first that exists of a list of names.
    fn select(&self, names: &Value) -> Result<Rc<Template>> {
        if names.as_str().is_some() || names.is_undefined() {
            return self.template(names);
        }
        if !names.is_true()? {
            fail!(NotFound, "Tried to select from an empty list of templates.");
        }
        let mut tried = Vec::new();
        for name in names.to_vec()? {
            match name.defined() {
                Ok(_) if let Some(template) = self.find(&name)? => return Ok(template),
                Ok(_) => tried.push(name.to_text()?),
                Err(error) => tried.push(error.message().into()),
            }
        }
        fail!(NotFound, "none of the templates given were found: {}", tried.join(", "))
    }

    pub fn include(&self, source: &Source, ignore_missing: bool, out: &mut String) -> Result<()> {
        let template = match self.select(&self.evaluate(&source.name)?) {
            Err(error) if ignore_missing && error.kind() == crate::ErrorKind::NotFound => {
                return Ok(());
            }
            found => found?,
        };
        match &source.locals {
            Some(locals) => {
                render(self.session, &template, self.site.visible(locals), out).map(drop)
            }
            None => push_text(out, &self.shared_module(&template)?.output),
        }
    }

    fn module(&self, template: &Rc<Template>, variables: Variables) -> Result<Rc<Module>> {
        let mut output = String::new();
        let exports = Deep(render(self.session, template, variables, &mut output)?.exports());
        Ok(Rc::new(Module { name: template.name.clone(), exports, output: output.into() }))
    }

    /// Without context, a template runs only once.
    fn shared_module(&self, template: &Rc<Template>) -> Result<Rc<Module>> {
        let key = Rc::as_ptr(template).addr();
        if let Some(module) = self.session.modules.borrow().get(&key) {
            return Ok(module.clone());
        }
        let globals = self.session.globals.borrow().clone();
        let module = self.module(template, globals)?;
        self.session.modules.borrow_mut().insert(key, module.clone());
        Ok(module)
    }

    pub fn import(
        &self,
        source: &Source,
        names: &[(Option<Name>, Variable)],
        is_top: bool,
        line: usize,
    ) -> Result<()> {
        let template = self.template(&self.evaluate(&source.name)?)?;
        let module = match &source.locals {
            Some(locals) => self.module(&template, self.site.visible(locals))?,
            None => self.shared_module(&template)?,
        };
        for (export, variable) in names {
            let value = match export {
                None => Value::Object(module.clone()),
                Some(name) if let Some(value) = module.exports.get(name) => value.clone(),
                Some(name) => self.session.undefined(format!(
                    "the template '{}' (imported on line {line} in '{}') does not export the \
                     requested name '{name}'",
                    module.name, self.site.template
                )),
            };
            if is_top {
                self.site.context.set(&variable.name, value.clone(), false);
            }
            self.site.frame.set(variable.slot.index, Some(value));
        }
        Ok(())
    }
}
