//! The comment that warns people off a managed file.

use saltire_jinja::wrap;

use crate::function::Parameters;
use crate::{Error, Result, function};

const TITLE: &str = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT";
const TEXT: &str = "The contents of this file are managed by Salt. Any changes to this file may be \
                    overwritten automatically and without warning.";
const MAX_WIDTH: usize = 10_000;

#[derive(Parameters)]
pub(super) struct Design {
    #[default(72)]
    width: i64,
    #[default("#")]
    commentchar: String,
    #[default("#")]
    borderchar: String,
    blockstart: Option<String>,
    blockend: Option<String>,
    title: Option<String>,
    text: Option<String>,
    #[default(false)]
    newline: bool,
}

/// A boxed comment that says that a file is managed, or else `title` and `text`.
///
/// `blockstart` and `blockend` are lines to put around it, and `newline=True` ends it with one.
///
///     {{ salt['slsutil.banner'](commentchar='//', borderchar='-') }}
#[function(quick)]
pub(super) fn banner(design: Design) -> Result<String> {
    let length = |text: &str| text.chars().count();
    let (mark, width) = (&design.commentchar, usize::try_from(design.width).unwrap_or(0));
    let (left, right) = (mark.trim_end(), mark.trim());
    let inside = width.saturating_sub(length(left) + length(right));
    let refusal = |size| Error::Invocation(format!("Width is too {size} to render banner"));
    let room = match inside.saturating_sub(2) {
        0 => return Err(refusal("small")),
        MAX_WIDTH.. => return Err(refusal("large")),
        room => room,
    };
    let stroke: String = design.borderchar.chars().take(1).collect();
    let border = format!("{mark}{}{right}", stroke.repeat(inside));
    let spacer = format!("{mark}{}{mark}", " ".repeat(width.saturating_sub(2 * length(mark))));
    let boxed = |line: String| format!("{left} {line:room$} {right}");
    let centred = |line: String| {
        // Python's `center` puts an odd space on the left if the width is odd too.
        let spare = room.saturating_sub(length(&line));
        boxed(" ".repeat(spare / 2 + (spare & room & 1)) + &line)
    };

    let mut lines = Vec::from_iter(design.blockstart.clone());
    lines.extend([border.clone(), spacer.clone()]);
    lines
        .extend(paragraph(design.title.as_deref().unwrap_or(TITLE), room).into_iter().map(centred));
    lines.push(spacer);
    lines.extend(paragraph(design.text.as_deref().unwrap_or(TEXT), room).into_iter().map(boxed));
    lines.push(border);
    lines.extend(design.blockend.clone());
    Ok(lines.join("\n") + if design.newline { "\n" } else { "" })
}

/// Breaks text into lines. Its own breaks count as spaces, and its tabs stop at every eighth column.
fn paragraph(text: &str, width: usize) -> Vec<String> {
    let (mut flat, mut column) = (String::new(), 0);
    for character in text.chars() {
        let count = if character == '\t' { 8 - column % 8 } else { 1 };
        let shown = if matches!(character, '\t'..='\r') { ' ' } else { character };
        flat.extend(std::iter::repeat_n(shown, count));
        column = if matches!(character, '\n' | '\r') { 0 } else { column + count };
    }
    wrap(&flat, width)
}
