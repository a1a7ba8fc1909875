//! Splits source text far enough that what stands in a comment or a string is not taken for a
//! dependency.

/// A raw string in Rust with more `#` than this around it is not recognised.
const RAW_STRING_HASHES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Python,
    Rust,
    /// JavaScript, Go, and JSON with comments.
    Backticks,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// A string, without its quotes.
    Text(&'a str),
    /// Any other character. Only Python's line ends are among them.
    Mark(char),
}

pub fn tokenize(mut text: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        if let Some((content, rest)) = split_string(text, syntax) {
            tokens.push(Token::Text(content));
            text = rest;
        } else if let Some(rest) = skip_comment_or_escape(text, syntax) {
            text = rest;
        } else if is_word_char(first) {
            let length = text.find(|c| !is_word_char(c)).unwrap_or(text.len());
            tokens.push(Token::Word(&text[..length]));
            text = &text[length..];
        } else {
            let ends_a_statement = syntax == Syntax::Python && first == '\n';
            if ends_a_statement || !first.is_whitespace() {
                tokens.push(Token::Mark(first));
            }
            text = &text[first.len_utf8()..];
        }
    }
    tokens
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The text after the comment or the escaped character that it opens with.
fn skip_comment_or_escape(text: &str, syntax: Syntax) -> Option<&str> {
    let line_comment = if syntax == Syntax::Python { "#" } else { "//" };
    if text.starts_with(line_comment) {
        let line_end = text.find('\n').unwrap_or(text.len());
        return Some(&text[line_end..]);
    }
    if syntax != Syntax::Python && text.starts_with("/*") {
        return Some(text.split_once("*/").map_or("", |(_, rest)| rest));
    }

    // After a backslash, a line end ends no statement, and the quote in /\"/ opens no string.
    let mut escaped = text.strip_prefix('\\')?.chars();
    escaped.next();
    Some(escaped.as_str())
}

/// How a string is opened and closed.
struct Quotes {
    opening_length: usize,
    closing: String,
    spans_lines: bool,
    has_escapes: bool,
}

impl Quotes {
    /// The quotes of the string that the text opens with, if it opens with one.
    fn at_start_of(text: &str, syntax: Syntax) -> Option<Self> {
        match (text.as_bytes(), syntax) {
            ([b'r', ..], Syntax::Rust) => Self::of_raw_string(&text[1..]),
            ([b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..], Syntax::Python) => {
                Some(Self::spanning_lines(&text[..3]))
            }
            // In Rust a lone quote begins a lifetime, but '"' and '\n' are characters.
            ([b'\'', b'\\', ..] | [b'\'', _, b'\'', ..], Syntax::Rust) => {
                Some(Self::on_one_line("'"))
            }
            ([b'\'', ..], Syntax::Python | Syntax::Backticks) => Some(Self::on_one_line("'")),
            ([b'"', ..], Syntax::Rust) => Some(Self::spanning_lines("\"")),
            ([b'"', ..], _) => Some(Self::on_one_line("\"")),
            ([b'`', ..], Syntax::Backticks) => Some(Self::spanning_lines("`")),
            _ => None,
        }
    }

    fn on_one_line(quote: &str) -> Self {
        Self {
            opening_length: quote.len(),
            closing: quote.to_owned(),
            spans_lines: false,
            has_escapes: true,
        }
    }

    fn spanning_lines(quote: &str) -> Self {
        Self {
            spans_lines: true,
            ..Self::on_one_line(quote)
        }
    }

    /// The quotes of `r#"…"#`, given the text after its `r`.
    fn of_raw_string(text: &str) -> Option<Self> {
        let hashes = text
            .bytes()
            .take(RAW_STRING_HASHES)
            .take_while(|byte| *byte == b'#')
            .count();
        let (hashes, rest) = text.split_at(hashes);
        if !rest.starts_with('"') {
            return None;
        }

        Some(Self {
            opening_length: "r".len() + hashes.len() + "\"".len(),
            closing: format!("\"{hashes}"),
            spans_lines: true,
            has_escapes: false,
        })
    }

    /// Where the string closes, in the text after its opening.
    fn find_closing(&self, text: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            if byte == b'\n' && !self.spans_lines {
                return None;
            }
            if bytes[at..].starts_with(self.closing.as_bytes()) {
                return Some(at);
            }

            let is_escape = self.has_escapes && byte == b'\\';
            at += if is_escape { 2 } else { 1 };
        }
        None
    }
}

/// The content of the string that the text opens with, and the text after that string.
fn split_string(text: &str, syntax: Syntax) -> Option<(&str, &str)> {
    let quotes = Quotes::at_start_of(text, syntax)?;
    let rest = &text[quotes.opening_length..];

    match quotes.find_closing(rest) {
        Some(end) => Some((&rest[..end], &rest[end + quotes.closing.len()..])),
        // A string that may span lines and is never closed takes the rest of the file.
        None if quotes.spans_lines => {
            let end = rest.len().saturating_sub(quotes.closing.len());
            Some((rest.get(..end).unwrap_or_default(), ""))
        }
        // A quote that its line does not close opens no string.
        None => None,
    }
}
