//! Events into a tree of tagged nodes, in which an alias shares its anchor's node.

use std::collections::HashMap;
use std::rc::Rc;

use super::libyaml::{Event, Parser, Properties};
use super::scalar::Tag;
use super::{Error, Place};
use crate::{MAX_DEPTH, Value};

/// How much memory a document's aliases may stand for. Ten short lines can otherwise fill a host.
const MAX_ALIASED_MIB: usize = 64;

pub(super) struct Node {
    pub place: Place,
    pub tag: Tag,
    pub content: Content,
    /// Levels of lists and maps, and bytes of memory, once every alias within is expanded.
    height: usize,
    size: usize,
}

pub(super) enum Content {
    Scalar(String),
    Sequence(Vec<Rc<Node>>),
    /// Keys and values in turn.
    Mapping(Vec<Rc<Node>>),
}

impl Node {
    fn new(place: Place, tag: Tag, content: Content) -> Self {
        let (height, size) = match &content {
            Content::Scalar(text) => (0, text.len()),
            Content::Sequence(children) | Content::Mapping(children) => (
                1 + children.iter().map(|child| child.height).max().unwrap_or(0),
                children.iter().map(|child| child.size).sum(),
            ),
        };
        Self { place, tag, content, height, size: size + size_of::<Value>() }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text) => Some(text),
            _ => None,
        }
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        let found = match self.content {
            Content::Scalar(_) => "scalar",
            Content::Sequence(_) => "sequence",
            Content::Mapping(_) => "mapping",
        };
        self.place.error(format!("expected {expected}, but found {found}"))
    }
}

#[derive(PartialEq)]
pub(super) enum Radix {
    Decimal,
    Octal,
}

/// The root of the only document in `text`, if there is one.
pub(super) fn compose(text: &str, leading_zero: Radix) -> Result<Option<Rc<Node>>, Error> {
    let parser = Parser::new(text);
    let mut composer = Composer { parser, leading_zero, anchors: HashMap::new(), aliased: 0 };
    let mut root = None;
    loop {
        match composer.parser.next_event()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::DocumentStart, place) if root.is_some() => {
                return Err(place.error("expected a single document, but found another document"));
            }
            (Event::DocumentStart, _) => root = composer.next_node(0)?,
            _ => {}
        }
    }
}

struct Composer<'text> {
    parser: Parser<'text>,
    /// What an integer is that starts with a zero.
    leading_zero: Radix,
    /// `None` while the anchored node is still being read.
    anchors: HashMap<String, Option<Rc<Node>>>,
    aliased: usize,
}

impl Composer<'_> {
    /// The next node, which lies within `depth` lists and maps, or `None` where the innermost ends.
    fn next_node(&mut self, depth: usize) -> Result<Option<Rc<Node>>, Error> {
        let (event, place) = self.parser.next_event()?;
        let node = match event {
            Event::Alias(anchor) => self.follow(&anchor, place, depth),
            Event::Scalar { properties, mut text, implicit } => {
                let tag = if implicit { Tag::implied_by(&text) } else { Tag::Str };
                if tag == Tag::Int && self.leading_zero == Radix::Octal && text.starts_with('0') {
                    // After a sign, even Salt reads it so.
                    text.insert(0, '+');
                }
                self.define(properties, tag, place, |_| Ok(Content::Scalar(text)))
            }
            Event::SequenceStart(properties) => self.define(properties, Tag::Seq, place, |this| {
                this.children(place, depth + 1).map(Content::Sequence)
            }),
            Event::MappingStart(properties) => self.define(properties, Tag::Map, place, |this| {
                this.children(place, depth + 1).map(Content::Mapping)
            }),
            _ => return Ok(None),
        };
        node.map(Some)
    }

    fn children(&mut self, place: Place, depth: usize) -> Result<Vec<Rc<Node>>, Error> {
        check_depth(depth, place)?;
        std::iter::from_fn(|| self.next_node(depth).transpose()).collect()
    }

    fn define(
        &mut self,
        Properties { anchor, tag }: Properties,
        implied: Tag,
        place: Place,
        read_content: impl FnOnce(&mut Self) -> Result<Content, Error>,
    ) -> Result<Rc<Node>, Error> {
        if let Some(anchor) = &anchor
            && self.anchors.insert(anchor.clone(), None).is_some()
        {
            return Err(place.error(format!("found duplicate anchor '{anchor}'")));
        }
        let tag = tag.filter(|tag| tag != "!").map_or(implied, Tag::named);
        let node = Rc::new(Node::new(place, tag, read_content(self)?));
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, Some(node.clone()));
        }
        Ok(node)
    }

    fn follow(&mut self, anchor: &str, place: Place, depth: usize) -> Result<Rc<Node>, Error> {
        let node = match self.anchors.get(anchor) {
            Some(Some(node)) => node,
            Some(None) => return Err(place.error(format!("alias '{anchor}' contains itself"))),
            None => return Err(place.error(format!("found undefined alias '{anchor}'"))),
        };
        check_depth(depth + node.height, place)?;
        self.aliased += node.size;
        if self.aliased > MAX_ALIASED_MIB << 20 {
            return Err(place.error(format!("aliases expand to more than {MAX_ALIASED_MIB} MiB")));
        }
        Ok(node.clone())
    }
}

fn check_depth(depth: usize, place: Place) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(place.error(format!("lists and maps nest more than {MAX_DEPTH} levels deep")));
    }
    Ok(())
}
