//! Rewrites a regular expression from Python's syntax into fancy-regex's.
//!
//! The two look alike but differ silently (`$`, `\Z`, `\<`, `[[:alpha:]]`, `[a&&b]`, `{,3}`), so
//! nothing is passed through unread.

type Outcome<T = ()> = Result<T, &'static str>;

/// The translation, and the name, if any, of each capturing group.
pub(super) fn translate(
    pattern: &str,
    given: super::Flags,
) -> Result<(String, Vec<Option<String>>), String> {
    let flags = Flags {
        ascii: given.contains(super::Flags::ASCII),
        multiline: given.contains(super::Flags::MULTILINE),
        verbose: given.contains(super::Flags::VERBOSE),
    };
    let for_engine = [(super::Flags::IGNORECASE, "(?i)"), (super::Flags::DOTALL, "(?s)")];
    let out = for_engine.iter().filter(|(flag, _)| given.contains(*flag)).map(|(_, on)| *on);
    let mut translator =
        Translator { rest: pattern, out: out.collect(), flags, ..Translator::default() };
    while !translator.rest.is_empty() {
        let done = &pattern[..pattern.len() - translator.rest.len()];
        translator
            .element()
            .map_err(|cause| format!("{cause} at position {}", done.chars().count()))?;
    }
    if !translator.enclosing.is_empty() {
        return Err("missing )".into());
    }
    Ok((translator.out, translator.groups.iter().map(|name| name.map(String::from)).collect()))
}

/// The flags that are applied here. `i` and `s` are left to the engine.
#[derive(Clone, Copy, Default)]
struct Flags {
    ascii: bool,
    multiline: bool,
    verbose: bool,
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    flags: Flags,
    /// The flags to restore as each open group closes.
    enclosing: Vec<Flags>,
    /// The name, if any, of each capturing group so far.
    groups: Vec<Option<&'a str>>,
    started: bool,
    repeatable: bool,
}

enum Member {
    Character(char),
    Class(&'static str),
}

impl<'a> Translator<'a> {
    fn element(&mut self) -> Outcome {
        match self.next().ok_or("unexpected end")? {
            ' ' | '\t'..='\r' if self.flags.verbose => {}
            '#' if self.flags.verbose => {
                self.rest = self.until('\n').map_or("", |_| self.rest);
            }
            '\\' => self.escape()?,
            '[' => self.set()?,
            '(' => self.group()?,
            ')' => {
                self.flags = self.enclosing.pop().ok_or("unbalanced parenthesis")?;
                self.atom(")");
            }
            '.' => self.atom("."),
            '|' => self.mark("|"),
            '^' if self.flags.multiline => self.mark("(?m:^)"),
            '^' => self.mark(r"\A"),
            '$' if self.flags.multiline => self.mark("(?m:$)"),
            '$' => self.mark(r"(?=\n?\z)"),
            '*' => self.repeat("*")?,
            '+' => self.repeat("+")?,
            '?' => self.repeat("?")?,
            '{' if let Some(bounds) = self.bounds()? => self.repeat(&bounds)?,
            other => self.atom(&literal(other)),
        }
        Ok(())
    }

    fn atom(&mut self, text: &str) {
        self.mark(text);
        self.repeatable = true;
    }

    /// Writes something that a quantifier may not follow.
    fn mark(&mut self, text: &str) {
        self.out.push_str(text);
        (self.started, self.repeatable) = (true, false);
    }

    fn repeat(&mut self, quantifier: &str) -> Outcome {
        if !self.repeatable {
            return Err("nothing to repeat");
        }
        self.mark(quantifier);
        if let Some(manner) = ["?", "+"].into_iter().find(|manner| self.eat(manner)) {
            self.mark(manner);
        }
        Ok(())
    }

    /// Reads `m,n}` and its shorter forms. Any other `{` is plain text.
    fn bounds(&mut self) -> Outcome<Option<String>> {
        let after = self.rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
        let inside = &self.rest[..self.rest.len() - after.len()];
        let (low, high) = inside.split_once(',').unwrap_or((inside, inside));
        let Some(after) = after.strip_prefix('}') else { return Ok(None) };
        if inside.is_empty() || high.contains(',') {
            return Ok(None);
        }
        self.rest = after;
        let count = |digits: &str| digits.parse::<u32>().map_err(|_| "repeat count too large");
        let low = if low.is_empty() { 0 } else { count(low)? };
        if !high.is_empty() && count(high)? < low {
            return Err("min repeat greater than max repeat");
        }
        Ok(Some(format!("{{{low},{high}}}")))
    }

    fn group(&mut self) -> Outcome {
        let plain = ["?:", "?=", "?!", "?<=", "?<!", "?>"];
        if let Some(kind) = plain.into_iter().find(|kind| self.eat(kind)) {
            self.open(&format!("({kind}"));
        } else if self.eat("?#") {
            self.until(')').ok_or("unterminated comment")?;
        } else if self.eat("?P=") {
            let name = self.until(')').ok_or("unterminated name")?;
            self.atom(&format!(r"(?:\{})", self.group_named(name)?));
        } else if self.eat("?P<") {
            let name = self.until('>').ok_or("unterminated name")?;
            let is_identifier = name.starts_with(|c: char| !c.is_numeric())
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if !is_identifier || self.group_named(name).is_ok() {
                return Err("bad or repeated group name");
            }
            // The engine will not mix names with numbered references, so names become numbers.
            self.groups.push(Some(name));
            self.open("(");
        } else if self.eat("?(") {
            let name = self.until(')').ok_or("unterminated name")?;
            let number = name.parse().or_else(|_| self.group_named(name))?;
            self.open(&format!("(?({number})"));
        } else if self.eat("?") {
            self.inline_flags()?;
        } else {
            self.groups.push(None);
            self.open("(");
        }
        Ok(())
    }

    fn open(&mut self, opening: &str) {
        self.enclosing.push(self.flags);
        self.mark(opening);
    }

    fn group_named(&self, name: &str) -> Outcome<usize> {
        let index = self.groups.iter().position(|group| *group == Some(name));
        index.map(|index| index + 1).ok_or("unknown group name")
    }

    fn inline_flags(&mut self) -> Outcome {
        let (mut flags, mut on, mut any) = (self.flags, true, false);
        let mut for_engine = String::new();
        loop {
            match self.next().ok_or("unterminated flags")? {
                'a' if on => flags.ascii = true,
                'u' if on => flags.ascii = false,
                'm' => flags.multiline = on,
                'x' => flags.verbose = on,
                flag @ ('i' | 's') => {
                    for_engine += &format!("(?{}{flag})", if on { "" } else { "-" });
                }
                '-' if on => on = false,
                ':' => break self.open("(?:"),
                ')' if self.started => return Err("global flags not at the start"),
                ')' if on && any => break,
                _ => return Err("unknown extension"),
            }
            any = true;
        }
        self.flags = flags;
        self.out.push_str(&for_engine);
        Ok(())
    }

    fn escape(&mut self) -> Outcome {
        const ASCII_EDGE: &str =
            "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))";
        let is_octal = matches!(self.rest.as_bytes(), [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..]);
        match self.next().ok_or("bad escape")? {
            'A' => self.mark(r"\A"),
            'Z' => self.mark(r"\z"),
            'b' if self.flags.ascii => self.mark(ASCII_EDGE),
            'B' if self.flags.ascii => self.mark(&format!("(?!{ASCII_EDGE})")),
            'b' => self.mark(r"\b"),
            'B' => self.mark(r"\B"),
            first @ '1'..='9' if !is_octal => {
                let (number, _) = self.digits(10, 1, u32::from(first) - u32::from('0'));
                if number as usize > self.groups.len() {
                    return Err("invalid group reference");
                }
                self.atom(&format!(r"(?:\{number})"));
            }
            other => match self.escaped_member(other)? {
                Member::Character(character) => self.atom(&literal(character)),
                Member::Class(class) => self.atom(class),
            },
        }
        Ok(())
    }

    /// The escapes that mean the same inside a set and outside.
    fn escaped_member(&mut self, letter: char) -> Outcome<Member> {
        let use_ascii = self.flags.ascii;
        let class = |unicode, ascii| Ok(Member::Class(if use_ascii { ascii } else { unicode }));
        let code = match letter {
            'd' => return class(r"\d", "[0-9]"),
            'D' => return class(r"\D", "[^0-9]"),
            's' => return class(r"[\s\x1c-\x1f]", r"[\x09-\x0d\x20]"),
            'S' => return class(r"[^\s\x1c-\x1f]", r"[^\x09-\x0d\x20]"),
            'w' => return class(r"\w", "[0-9A-Za-z_]"),
            'W' => return class(r"\W", "[^0-9A-Za-z_]"),
            'a' => 0x07,
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0a,
            'v' => 0x0b,
            'f' => 0x0c,
            'r' => 0x0d,
            'x' => self.hexadecimal(2)?,
            'u' => self.hexadecimal(4)?,
            'U' => self.hexadecimal(8)?,
            '0'..='7' => match self.digits(8, 2, u32::from(letter) - u32::from('0')) {
                (code @ ..=0o377, _) => code,
                _ => return Err("octal escape out of range"),
            },
            'N' => return Err(r"\N{name} is not supported"),
            _ if letter.is_ascii_alphanumeric() => return Err("bad escape"),
            _ => letter.into(),
        };
        char::from_u32(code).map(Member::Character).ok_or("bad escape")
    }

    fn set(&mut self) -> Outcome {
        let mut set = String::from(if self.eat("^") { "[^" } else { "[" });
        loop {
            let low = self.member()?;
            if !self.rest.starts_with("-]") && self.eat("-") {
                match (low, self.member()?) {
                    (Member::Character(low), Member::Character(high)) if low <= high => {
                        set += &format!("{}-{}", literal(low), literal(high));
                    }
                    _ => return Err("bad character range"),
                }
            } else {
                match low {
                    Member::Character(character) => set += &literal(character),
                    Member::Class(class) => set += class,
                }
            }
            if self.eat("]") {
                self.atom(&(set + "]"));
                return Ok(());
            }
        }
    }

    fn member(&mut self) -> Outcome<Member> {
        match self.next().ok_or("unterminated character set")? {
            '\\' => self.next().ok_or("bad escape").and_then(|letter| self.escaped_member(letter)),
            plain => Ok(Member::Character(plain)),
        }
    }

    fn hexadecimal(&mut self, length: usize) -> Outcome<u32> {
        let (code, read) = self.digits(16, length, 0);
        if read == length { Ok(code) } else { Err("incomplete escape") }
    }

    /// Appends at most `limit` digits to `number`, and says how many there were.
    fn digits(&mut self, radix: u32, limit: usize, number: u32) -> (u32, usize) {
        let digits = self.rest.chars().take(limit).map_while(|digit| digit.to_digit(radix));
        let (number, read) =
            digits.fold((number, 0), |(number, read), digit| (number * radix + digit, read + 1));
        self.rest = &self.rest[read..];
        (number, read)
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end)?;
        Some(taken)
    }
}

fn literal(character: char) -> String {
    if character.is_alphanumeric() {
        character.into()
    } else {
        format!(r"\x{{{:x}}}", u32::from(character))
    }
}
