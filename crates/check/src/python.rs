//! What Python source defines, imports and calls, going by its text alone.

use std::collections::BTreeSet;

use crate::skeleton::HOLE;

#[derive(Default)]
pub(crate) struct Source {
    /// The names that it asks for in place of its file's, and those that it asks for as well.
    virtual_names: Vec<String>,
    aliases: Vec<String>,
    /// What it defines or assigns outside its functions and classes.
    names: BTreeSet<String>,
    /// The modules that it imports, each with its line and the names that it takes from there.
    pub imports: Vec<(usize, String, Vec<String>)>,
    /// Such as `__salt__["cmd.run"]`: the line, the dictionary and the key.
    pub lookups: Vec<(usize, &'static str, String)>,
}

const DICTIONARIES: [&str; 3] = ["__salt__", "__states__", "__runners__"];

impl Source {
    pub fn read(text: &str) -> Self {
        let mut source = Self::default();
        // The function or class that a statement is in, and its indentation.
        let mut within: Option<(usize, String)> = None;
        for Statement { indent, tokens } in statements(text) {
            within.take_if(|(outer, _)| indent <= *outer);
            source.find_lookups(&tokens);
            let line = tokens.first().map_or(1, |(line, _)| *line);
            let tokens: Vec<_> = tokens.into_iter().map(|(_, token)| token).collect();
            source.find_imports(line, &tokens);
            match (&within, &tokens[..]) {
                (Some((_, function)), [Token::Word("return"), Token::Text(name)]) => {
                    source
                        .virtual_names
                        .extend((function == "__virtual__").then(|| (*name).to_owned()));
                }
                (None, [Token::Word("def" | "class"), Token::Word(name), ..])
                | (None, [Token::Word("async"), _, Token::Word(name), ..]) => {
                    source.names.insert((*name).to_owned());
                    within = Some((indent, (*name).to_owned()));
                }
                (None, [Token::Word(name), Token::Sign('=' | ':'), value @ ..]) => {
                    source.assign(name, value);
                }
                _ => {}
            }
        }
        source
    }

    /// The full names of its functions, if its file is called `stem`.
    pub fn functions(&self, stem: &str) -> Vec<String> {
        let is_renamed = self.names.contains("__virtual__") && !self.virtual_names.is_empty();
        let mut modules =
            if is_renamed { self.virtual_names.clone() } else { vec![stem.to_owned()] };
        modules.extend(self.aliases.iter().cloned());
        let public = self.names.iter().filter(|name| !name.starts_with('_'));
        public.flat_map(|name| modules.iter().map(move |it| format!("{it}.{name}"))).collect()
    }

    fn assign(&mut self, name: &str, value: &[Token]) {
        let texts = value.iter().filter_map(|token| match token {
            Token::Text(text) => Some((*text).to_owned()),
            _ => None,
        });
        match name {
            "__virtualname__" => self.virtual_names.extend(texts),
            "__virtual_aliases__" => self.aliases.extend(texts),
            "__func_alias__" => self.names.extend(texts.skip(1).step_by(2)),
            _ => _ = self.names.insert(name.to_owned()),
        }
    }

    fn find_imports(&mut self, line: usize, tokens: &[Token]) {
        match tokens {
            [Token::Word("import"), list @ ..] => {
                self.imports.extend(listed(list).into_iter().map(|it| (line, it, Vec::new())));
            }
            [Token::Word("from"), Token::Word(module), Token::Word("import"), list @ ..] => {
                self.imports.push((line, (*module).to_owned(), listed(list)));
            }
            _ => {}
        }
    }

    fn find_lookups(&mut self, tokens: &[(usize, Token)]) {
        for (at, (line, token)) in tokens.iter().enumerate() {
            let Some(dictionary) = DICTIONARIES.into_iter().find(|it| *token == Token::Word(it))
            else {
                continue;
            };
            let key = match tokens[at + 1..] {
                [(_, Token::Sign('[')), (_, Token::Text(key)), (_, Token::Sign(']')), ..]
                    if !key.contains('{') =>
                {
                    key.to_owned()
                }
                [(_, Token::Sign('[')), ..] => HOLE.to_string(),
                _ => continue,
            };
            self.lookups.push((*line, dictionary, key));
        }
    }
}

/// The `a` and the `c` of `a as b, c`.
fn listed(tokens: &[Token]) -> Vec<String> {
    let entries = tokens.split(|token| *token == Token::Sign(','));
    entries.filter_map(|entry| entry.iter().find_map(Token::word)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    /// A name, with any dots in it, or a number.
    Word(&'a str),
    /// What stands between quotes.
    Text(&'a str),
    Sign(char),
}

impl Token<'_> {
    fn word(&self) -> Option<String> {
        if let Self::Word(word) = self { Some((*word).to_owned()) } else { None }
    }
}

/// A logical line. Each token has the number of its physical one.
#[derive(Default)]
struct Statement<'a> {
    indent: usize,
    tokens: Vec<(usize, Token<'a>)>,
}

fn statements(mut rest: &str) -> Vec<Statement<'_>> {
    let (mut all, mut current) = (Vec::new(), Statement::default());
    let (mut line, mut depth) = (1, 0_usize);
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '\n' if depth == 0 => {
                all.extend(Some(std::mem::take(&mut current)).filter(|it| !it.tokens.is_empty()));
                (None, 1)
            }
            '#' => (None, rest.find('\n').unwrap_or(rest.len())),
            '\\' => (None, rest.find('\n').map_or(rest.len(), |end| end + 1)),
            '"' | '\'' => {
                let (text, length) = quoted(rest);
                (Some(Token::Text(text)), length)
            }
            _ if first.is_whitespace() => {
                current.indent += usize::from(current.tokens.is_empty());
                (None, first.len_utf8())
            }
            _ if is_in_word(first) => {
                let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
                let is_prefix = length <= 2 && rest[length..].starts_with(['"', '\'']);
                ((!is_prefix).then(|| Token::Word(&rest[..length])), length)
            }
            _ => {
                depth += usize::from("([{".contains(first));
                depth = depth.saturating_sub(usize::from(")]}".contains(first)));
                (Some(Token::Sign(first)), first.len_utf8())
            }
        };
        current.tokens.extend(token.map(|token| (line, token)));
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    all.extend(Some(current).filter(|it| !it.tokens.is_empty()));
    all
}

/// What the string at the start of `text` holds, and its length with its quotes.
fn quoted(text: &str) -> (&str, usize) {
    let is_long = text.starts_with("\"\"\"") || text.starts_with("'''");
    let (quote, inside) = text.split_at(if is_long { 3 } else { 1 });
    let mut characters = inside.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if inside[at..].starts_with(quote) {
            return (&inside[..at], at + 2 * quote.len());
        }
    }
    (inside, text.len())
}
