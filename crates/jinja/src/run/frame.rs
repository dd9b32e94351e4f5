//! Where variables live.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::{Rc, Weak};

use super::Site;
use crate::environment::Variables;
use crate::limits::Deep;
use crate::syntax::ast::{Block, Name, Slot, Variable};
use crate::{Template, Value};

/// The variables of one call of a routine.
pub(super) struct Frame {
    slots: Deep<RefCell<Vec<Option<Value>>>>,
    outer: Option<Rc<Self>>,
    is_captured: Cell<bool>,
}

impl Frame {
    pub fn new(size: usize, outer: Option<Rc<Self>>) -> Rc<Self> {
        let slots = Deep(RefCell::new(vec![None; size]));
        Rc::new(Self { slots, outer, is_captured: Cell::new(false) })
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.outer.as_deref())
    }

    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.outwards().nth(slot.up)?.slots.borrow()[slot.index].clone()
    }

    pub fn set(&self, index: usize, value: Option<Value>) {
        self.slots.borrow_mut()[index] = value;
    }
}

/// What a template shares with its parents and its blocks.
pub(crate) struct Context {
    pub(super) name: Name,
    given: Deep<Variables>,
    /// What the top level has set.
    own: Deep<RefCell<Variables>>,
    exported: RefCell<HashSet<Name>>,
    /// Each block's definitions, the most derived first.
    pub(super) blocks: RefCell<HashMap<Name, Vec<Rc<Block>>>>,
}

impl Context {
    pub(super) fn new(name: Name, given: Variables) -> Self {
        let (own, exported, blocks) = Default::default();
        Self { name, given: Deep(given), own, exported, blocks }
    }

    pub(super) fn get(&self, name: &str) -> Option<Value> {
        self.own.borrow().get(name).or_else(|| self.given.get(name)).cloned()
    }

    pub(super) fn set(&self, name: &Name, value: Value, is_exported: bool) {
        self.own.borrow_mut().insert(name.clone(), value);
        if is_exported && !name.starts_with('_') {
            self.exported.borrow_mut().insert(name.clone());
        } else {
            self.exported.borrow_mut().remove(name);
        }
    }

    pub(super) fn exports(&self) -> Variables {
        let exported = self.exported.borrow();
        exported.iter().filter_map(|name| Some((name.clone(), self.get(name)?))).collect()
    }

    pub(super) fn add_blocks(&self, template: &Template) {
        for block in &template.blocks {
            self.blocks.borrow_mut().entry(block.name.clone()).or_default().push(block.clone());
        }
    }
}

impl Site {
    /// Everything that is visible here, for another template or block to start from.
    pub fn visible(&self, locals: &[Variable]) -> Variables {
        let mut all = self.context.given.clone();
        all.extend(
            self.context.own.borrow().iter().map(|(name, value)| (name.clone(), value.clone())),
        );
        let local =
            |variable: &Variable| Some((variable.name.clone(), self.frame.get(variable.slot)?));
        all.extend(locals.iter().filter_map(local));
        all
    }

    /// The same place, with a new frame inside this one.
    pub fn inner(&self, frame_size: usize) -> Self {
        Self { frame: Frame::new(frame_size, Some(self.frame.clone())), ..self.clone() }
    }
}

/// A macro holds the frame that holds it. This empties such frames when the session ends.
#[derive(Default)]
pub(crate) struct Captured(RefCell<Vec<(Weak<Frame>, Weak<Context>)>>);

impl Captured {
    pub(super) fn add(&self, site: &Site) {
        if !site.frame.is_captured.replace(true) {
            self.0.borrow_mut().push((Rc::downgrade(&site.frame), Rc::downgrade(&site.context)));
        }
    }
}

impl Drop for Captured {
    fn drop(&mut self) {
        for (frame, context) in self.0.take() {
            if let Some(frame) = frame.upgrade() {
                frame.outwards().for_each(|frame| frame.slots.borrow_mut().fill(None));
            }
            if let Some(context) = context.upgrade() {
                context.own.take();
            }
        }
    }
}
