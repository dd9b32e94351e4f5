/// Why a text is not JSON, or not YAML. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

impl SyntaxError {
    /// A fault that comes just after the text `before`.
    pub(crate) fn after(before: &str, cause: impl Into<String>) -> Self {
        Self {
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&character| character != '\n').count() + 1,
            cause: cause.into(),
        }
    }
}
