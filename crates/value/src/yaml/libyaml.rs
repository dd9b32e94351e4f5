//! A safe face on libyaml's parser, which is the one that Salt uses.

#![allow(unsafe_code)]

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use super::{Error, Place};

pub(super) enum Event {
    StreamStart,
    StreamEnd,
    DocumentStart,
    DocumentEnd,
    Alias(String),
    /// `implicit` says that the text decides the type, as it does when unquoted and untagged.
    Scalar {
        properties: Properties,
        text: String,
        implicit: bool,
    },
    SequenceStart(Properties),
    MappingStart(Properties),
    CollectionEnd,
}

pub(super) struct Properties {
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub(super) struct Parser<'text> {
    /// Not a `Box`: the parser points into itself, so it has no unique owner and must not move.
    state: NonNull<MaybeUninit<unsafe_libyaml::yaml_parser_t>>,
    text: &'text str,
}

impl<'text> Parser<'text> {
    pub fn new(text: &'text str) -> Self {
        let parser = Self { state: Box::leak(Box::new_uninit()).into(), text };
        // SAFETY: the state is allocated, and `text` outlives it. Initialising cannot fail, as
        // this libyaml aborts when memory runs out.
        unsafe {
            let _ = unsafe_libyaml::yaml_parser_initialize(parser.raw());
            unsafe_libyaml::yaml_parser_set_input_string(
                parser.raw(),
                text.as_ptr(),
                text.len() as u64,
            );
        }
        parser
    }

    pub fn next_event(&mut self) -> Result<(Event, Place), Error> {
        let mut slot = MaybeUninit::<unsafe_libyaml::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised. On success it has filled `slot`, whose strings are
        // copied before they are freed.
        unsafe {
            if !unsafe_libyaml::yaml_parser_parse(self.raw(), slot.as_mut_ptr()).ok {
                return Err(self.error());
            }
            let raw = slot.assume_init_mut();
            let event = (copy_event(raw), place(raw.start_mark));
            unsafe_libyaml::yaml_event_delete(raw);
            Ok(event)
        }
    }

    fn raw(&self) -> *mut unsafe_libyaml::yaml_parser_t {
        self.state.as_ptr().cast()
    }

    fn error(&self) -> Error {
        // SAFETY: the parser is initialised, and its messages are null or static C strings.
        let (parser, problem, context) = unsafe {
            let parser = &**self.raw();
            (parser, copy_text(parser.problem.cast()), copy_text(parser.context.cast()))
        };
        let problem = problem.unwrap_or_default();
        if parser.error == unsafe_libyaml::YAML_READER_ERROR {
            let end = self.text.floor_char_boundary(parser.problem_offset as usize);
            return Error::after(&self.text[..end], problem);
        }
        let (at, start) = (place(parser.problem_mark), place(parser.context_mark));
        match context {
            Some(context) if start.line != at.line => {
                at.error(format!("{problem} ({context} that starts on line {})", start.line))
            }
            _ => at.error(problem),
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` initialised the state and leaked its box; nothing uses either after this.
        unsafe {
            unsafe_libyaml::yaml_parser_delete(self.raw());
            drop(Box::from_raw(self.state.as_ptr()));
        }
    }
}

/// # Safety
/// `event` must come from the parser, and not have been deleted.
unsafe fn copy_event(event: &unsafe_libyaml::yaml_event_t) -> Event {
    // SAFETY: `type_` names the live member of the union, whose pointers the parser made.
    unsafe {
        let data = &event.data;
        let properties = |anchor: *mut u8, tag: *mut u8| Properties {
            anchor: copy_text(anchor),
            tag: copy_text(tag),
        };
        match event.type_ {
            unsafe_libyaml::YAML_STREAM_START_EVENT => Event::StreamStart,
            unsafe_libyaml::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
            unsafe_libyaml::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
            unsafe_libyaml::YAML_ALIAS_EVENT => {
                Event::Alias(copy_text(data.alias.anchor).unwrap_or_default())
            }
            unsafe_libyaml::YAML_SCALAR_EVENT => {
                let bytes = slice::from_raw_parts(data.scalar.value, data.scalar.length as usize);
                Event::Scalar {
                    properties: properties(data.scalar.anchor, data.scalar.tag),
                    text: String::from_utf8_lossy(bytes).into_owned(),
                    implicit: data.scalar.plain_implicit,
                }
            }
            unsafe_libyaml::YAML_SEQUENCE_START_EVENT => Event::SequenceStart(properties(
                data.sequence_start.anchor,
                data.sequence_start.tag,
            )),
            unsafe_libyaml::YAML_MAPPING_START_EVENT => {
                Event::MappingStart(properties(data.mapping_start.anchor, data.mapping_start.tag))
            }
            unsafe_libyaml::YAML_SEQUENCE_END_EVENT | unsafe_libyaml::YAML_MAPPING_END_EVENT => {
                Event::CollectionEnd
            }
            _ => Event::StreamEnd,
        }
    }
}

/// # Safety
/// `text` must be null, or point to a C string.
unsafe fn copy_text(text: *const u8) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}

fn place(mark: unsafe_libyaml::yaml_mark_t) -> Place {
    Place { line: mark.line as usize + 1, column: mark.column as usize + 1 }
}
