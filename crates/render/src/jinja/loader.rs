//! Finding and compiling templates.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use saltire_jinja::{Environment, Error, ErrorKind, Loader, Options, Result, Session, Template};

use super::variables::{folder_of, or_dot};
use crate::Tree;

/// Reads each file once, and compiles each text once.
pub(super) struct Library {
    pub environment: Rc<Environment>,
    tree: Rc<dyn Tree>,
    /// By the name that errors give them.
    texts: RefCell<HashMap<String, Rc<str>>>,
    templates: RefCell<HashMap<(String, Options), Compiled>>,
}

struct Compiled {
    text: String,
    template: Rc<Template>,
}

impl Library {
    pub fn new(environment: Environment, tree: Rc<dyn Tree>) -> Self {
        let (texts, templates) = Default::default();
        Self { environment: Rc::new(environment), tree, texts, templates }
    }

    pub fn compile(&self, name: &str, text: &str, options: &Options) -> Result<Rc<Template>> {
        let key = (name.to_owned(), options.clone());
        if let Some(known) = self.templates.borrow().get(&key).filter(|known| known.text == text) {
            return Ok(Rc::clone(&known.template));
        }
        let template = self.environment.compile(name, text, options)?;
        let compiled = Compiled { text: text.to_owned(), template: Rc::clone(&template) };
        self.templates.borrow_mut().insert(key, compiled);
        Ok(template)
    }

    fn read(&self, name: &str, saltenv: &str, path: &str) -> Result<Option<Rc<str>>, String> {
        if let Some(text) = self.texts.borrow().get(name) {
            return Ok(Some(Rc::clone(text)));
        }
        let Some(file) = self.tree.read(saltenv, path)? else { return Ok(None) };
        let text = Rc::from(file.text(name).map_err(|error| error.0)?);
        self.texts.borrow_mut().insert(name.to_owned(), Rc::clone(&text));
        Ok(Some(text))
    }
}

/// What one template imports.
pub(super) struct Imports {
    library: Rc<Library>,
    saltenv: String,
    options: Options,
    /// The path of the last file that was not there.
    missed: RefCell<Option<String>>,
}

impl Imports {
    pub fn new(library: &Rc<Library>, saltenv: &str, options: Options) -> Self {
        let (library, saltenv) = (Rc::clone(library), saltenv.to_owned());
        Self { library, saltenv, options, missed: RefCell::default() }
    }

    pub fn text_of(&self, name: &str) -> Option<Rc<str>> {
        self.library.texts.borrow().get(name).cloned()
    }

    /// Where the last missing file was looked for.
    pub fn missed(&self) -> Option<String> {
        self.missed.borrow().as_ref().map(|path| self.library.tree.describe(&self.saltenv, path))
    }
}

impl Loader for Imports {
    /// As in Salt, `./a` means the same file for the rest of a session once it has been loaded.
    fn resolve(&self, name: &str, _importer: &str) -> Result<String> {
        Ok(name.to_owned())
    }

    /// As in Salt, `./a` starts from the global `tpldir`, which every other import moves.
    fn load(&self, session: &Session, written: &str) -> Result<Option<Rc<Template>>> {
        self.missed.take();
        let (folder, path) = if matches!(written.split('/').next(), Some("." | "..")) {
            let Some(folder) = session.global("tpldir") else { return Ok(None) };
            let folder = folder.to_text()?;
            let Some(path) = descend(&folder, written) else { return Ok(None) };
            (folder, path)
        } else {
            (folder_of(written).into(), written.to_owned())
        };
        session.set_global("tplfile", written.into());
        session.set_global("tpldir", or_dot(&folder).into());
        session.set_global("tpldot", folder.replace('/', ".").into());

        let name = self.library.tree.describe(&self.saltenv, &path);
        let text = self.library.read(&name, &self.saltenv, &path);
        let Some(text) = text.map_err(|cause| Error::new(ErrorKind::Python, cause))? else {
            self.missed.replace(Some(path));
            return Ok(None);
        };
        self.library.compile(&name, &text, &self.options).map(Some)
    }
}

/// `path` as seen from `folder`, unless it leaves the tree.
fn descend(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
