//! Splits source text far enough that an import in a comment or a string is not taken for one.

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

fn past(text: &str, end: &str) -> usize {
    text.find(end).map_or(text.len(), |at| at + end.len())
}

/// The length of a string's content and its closing quote. One that its line ends first is no string.
fn string_length(text: &str, quote: &str, spans_lines: bool, escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() && (spans_lines || bytes[at] != b'\n') {
        if bytes[at..].starts_with(quote.as_bytes()) {
            return Some(at + quote.len());
        }
        at += 1 + usize::from(escapes && bytes[at] == b'\\');
    }
    None
}

/// The string that the text opens with, and its whole length.
fn string(text: &str, syntax: Syntax) -> Option<(&str, usize)> {
    let raw = text
        .strip_prefix('r')
        .filter(|_| syntax == Syntax::Rust)
        .map(|rest| {
            rest.bytes()
                .take(16)
                .take_while(|byte| *byte == b'#')
                .count()
        });
    let (opening, closing, spans_lines) = match (raw, text.as_bytes(), syntax) {
        (Some(hashes), ..) if text[1 + hashes..].starts_with('"') => {
            (hashes + 2, format!("\"{}", "#".repeat(hashes)), true)
        }
        (_, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..], Syntax::Python) => {
            (3, text[..3].to_owned(), true)
        }
        // A lifetime is no string, but '"' is.
        (_, [b'\'', b'\\', ..] | [b'\'', _, b'\'', ..], _)
        | (_, [b'\'', ..], Syntax::Python | Syntax::Backticks) => (1, "'".to_owned(), false),
        (_, [b'"', ..], _) => (1, "\"".to_owned(), syntax == Syntax::Rust),
        (_, [b'`', ..], Syntax::Backticks) => (1, "`".to_owned(), true),
        _ => return None,
    };
    let length = string_length(&text[opening..], &closing, spans_lines, raw.is_none());
    let length = length.or(spans_lines.then(|| text.len() - opening))?;
    Some((
        text.get(opening..(opening + length).saturating_sub(closing.len()))
            .unwrap_or_default(),
        opening + length,
    ))
}

pub fn tokens(mut text: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let (mut tokens, is_python) = (Vec::new(), syntax == Syntax::Python);
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    while let Some(first) = text.chars().next() {
        let (token, length) = match string(text, syntax) {
            Some((content, length)) => (Some(Token::Text(content)), length),
            None if text.starts_with(if is_python { "#" } else { "//" }) => {
                (None, text.find('\n').unwrap_or(text.len()))
            }
            None if !is_python && text.starts_with("/*") => (None, past(text, "*/")),
            None if is_python && text.starts_with("\\\n") => (None, 2),
            None if is_word(first) => {
                let length = text.find(|c| !is_word(c)).unwrap_or(text.len());
                (Some(Token::Word(&text[..length])), length)
            }
            // In a regex such as /\"/ the quote opens nothing.
            None if first == '\\' => (None, 1 + text[1..].chars().next().map_or(0, char::len_utf8)),
            None => (
                (!first.is_whitespace() || (is_python && first == '\n'))
                    .then_some(Token::Mark(first)),
                first.len_utf8(),
            ),
        };
        tokens.extend(token);
        text = &text[length..];
    }
    tokens
}
