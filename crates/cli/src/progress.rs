//! The line at the bottom of a terminal that shows how far a command has come.

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use saltire_output::Style;

static SHOWN: OnceLock<WeakProgressBar> = OnceLock::new();

thread_local! {
    static IS_ASIDE: Cell<bool> = const { Cell::new(false) };
}

/// Whether a call of `function` is worth following, and someone is there to see it.
pub fn suits(function: &str) -> bool {
    function.starts_with("state.") && io::stderr().is_terminal()
}

/// Draws on stderr, if that is a terminal, until it is dropped.
pub struct Line(ProgressBar);

impl Line {
    pub fn new(length: usize, template: &str) -> Self {
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar =
            ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(250));
        SHOWN.get_or_init(|| bar.downgrade());
        Self(bar)
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    pub fn caption(&self) -> Caption {
        Caption(self.0.downgrade())
    }
}

pub struct Caption(WeakProgressBar);

impl Caption {
    /// `text` may be a minion's. Says whether the line is still there.
    pub fn set(&self, text: &str) -> bool {
        let text = Style { terminal: true, ..Style::default() }.clean_line(text);
        self.0.upgrade().map(|bar| bar.set_message(text)).is_some()
    }
}

/// Takes the line away while `write` puts something else on the terminal.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    // The bar's lock is held meanwhile, so a log line from within `write` must not ask for it.
    let Some(bar) = SHOWN.get().and_then(WeakProgressBar::upgrade).filter(|_| !IS_ASIDE.get())
    else {
        return write();
    };
    IS_ASIDE.set(true);
    let result = bar.suspend(write);
    IS_ASIDE.set(false);
    result
}
