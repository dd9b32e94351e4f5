//! How output should look, and where it is going.

use std::fmt::Display;

use crate::StateDisplay;

/// The default is Salt's for a pipe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Style {
    pub color: bool,
    pub indent: Indent,
    /// Salt's `strip_colors`. Without it, the colours in a result reach the terminal.
    pub strip_colors: bool,
    /// Output goes to a terminal, so no control character in a result may pass.
    pub terminal: bool,
    pub states: StateDisplay,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            color: false,
            indent: Indent::Usual,
            strip_colors: true,
            terminal: false,
            states: StateDisplay::default(),
        }
    }
}

/// `--out-indent`, which the json, yaml and pprint outputters heed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Indent {
    #[default]
    Usual,
    Spaces(u16),
    /// A negative number: JSON on one line, and YAML in flow layout.
    Compact,
}

impl From<Option<i64>> for Indent {
    fn from(spaces: Option<i64>) -> Self {
        match spaces {
            None => Self::Usual,
            Some(..0) => Self::Compact,
            Some(spaces) => Self::Spaces(spaces.try_into().unwrap_or(u16::MAX)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Color {
    Red,
    Green,
    Blue,
    Magenta,
    Cyan,
    LightRed,
    LightGreen,
    LightYellow,
    LightBlue,
    LightMagenta,
}

impl Color {
    fn code(self) -> &'static str {
        match self {
            Self::Red => "31",
            Self::Green => "32",
            Self::Blue => "34",
            Self::Magenta => "35",
            Self::Cyan => "36",
            Self::LightRed => "1;31",
            Self::LightGreen => "1;32",
            Self::LightYellow => "1;33",
            Self::LightBlue => "1;34",
            Self::LightMagenta => "1;35",
        }
    }
}

impl Style {
    /// `text` in one of Salt's colours, if colour is on.
    pub(crate) fn paint(&self, color: Color, text: impl Display) -> String {
        let (on, off) = self.escapes(color);
        format!("{on}{text}{off}")
    }

    /// What starts a colour, and what ends it.
    pub(crate) fn escapes(&self, color: Color) -> (String, &'static str) {
        if self.color {
            (format!("\x1b[0;{}m", color.code()), "\x1b[0;0m")
        } else {
            Default::default()
        }
    }
}
