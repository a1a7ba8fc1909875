//! What a handoff's grep pattern or symbol asks to be found.

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

/// The most memory that a compiled pattern may take.
const REGEX_BYTES: usize = 4 << 20;
/// What may stand between a symbol and a remark about it.
const REMARK_SEPARATORS: [&str; 5] = [" — ", " – ", " - ", " (", ": "];
/// A shorter member of a type would be found nearly anywhere.
const SHORTEST_MEMBER: usize = 3;

pub struct Query {
    /// Texts that count as a hit. A valid regex is also looked for as it stands.
    texts: Vec<String>,
    regex: Option<Pattern>,
    whole_word: bool,
}

struct Pattern {
    source: String,
    matcher: RegexMatcher,
}

impl Pattern {
    /// `None` if the text is no valid regex, or means the same as a regex and as plain text.
    fn compile(text: &str) -> Option<Self> {
        if regex::escape(text) == text {
            return None;
        }

        Some(Self {
            source: text.to_owned(),
            matcher: matcher_builder().build(text).ok()?,
        })
    }
}

impl Query {
    pub fn pattern(hint: &str) -> Self {
        let text = wanted_text(hint);
        Self {
            texts: vec![text.to_owned()],
            regex: Pattern::compile(text),
            whole_word: false,
        }
    }

    pub fn symbol(hint: &str) -> Self {
        let mut text = wanted_text(hint).trim();
        for separator in REMARK_SEPARATORS {
            if let Some((before, _remark)) = text.split_once(separator) {
                text = before;
            }
        }
        let name = match text.split_once('(') {
            Some((name, _arguments)) if !name.is_empty() => name,
            _ => text,
        };

        // The definition of `Queue::push` says only `push`, and so do most calls.
        let mut texts = vec![name.to_owned()];
        if let Some((_, member)) = name.rsplit_once([':', '.', '#'])
            && member.len() >= SHORTEST_MEMBER
        {
            texts.push(member.to_owned());
        }

        Self {
            texts,
            regex: None,
            whole_word: true,
        }
    }

    pub fn matches(&self, line: &[u8]) -> bool {
        if self
            .texts
            .iter()
            .any(|text| self.finds(text.as_bytes(), line))
        {
            return true;
        }

        let line = line.strip_suffix(b"\n").unwrap_or(line);
        self.regex
            .as_ref()
            .is_some_and(|regex| regex.matcher.is_match(line) == Ok(true))
    }

    fn finds(&self, text: &[u8], line: &[u8]) -> bool {
        memchr::memmem::find_iter(line, text)
            .any(|at| !self.whole_word || !is_inside_a_word(text, line, at))
    }
}

/// One matcher for the lines that any of the queries may match.
pub fn matcher_for_any(queries: &[&Query]) -> Option<RegexMatcher> {
    let texts = queries
        .iter()
        .flat_map(|query| &query.texts)
        .map(|text| regex::escape(text));
    let regexes = queries
        .iter()
        .filter_map(|query| query.regex.as_ref())
        .map(|regex| regex.source.clone());
    let patterns: Vec<_> = texts.chain(regexes).collect();

    // Patterns that are each valid can still clash, and then every line is looked at.
    let builder = matcher_builder();
    builder
        .build_many(&patterns)
        .or_else(|_| builder.build(""))
        .ok()
}

fn matcher_builder() -> RegexMatcherBuilder {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).crlf(true).size_limit(REGEX_BYTES);
    builder
}

/// The hint's first line; if that opens with code in backticks, the code.
fn wanted_text(hint: &str) -> &str {
    let line = hint
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();

    if let Some(rest) = line.strip_prefix('`')
        && let Some((code, _)) = rest.split_once('`')
        && !code.is_empty()
    {
        return code;
    }
    line
}

/// Whether `text`, found at `at` in the line, is only a part of a longer identifier.
fn is_inside_a_word(text: &[u8], line: &[u8], at: usize) -> bool {
    let is_word_byte =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');

    let continues_a_word = is_word_byte(text.first()) && is_word_byte(line[..at].last());
    let is_continued = is_word_byte(text.last()) && is_word_byte(line.get(at + text.len()));
    continues_a_word || is_continued
}
