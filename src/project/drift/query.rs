//! What a handoff's grep pattern or symbol asks to be found.

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

pub struct Query {
    /// Texts that count as a hit. A valid regex is also looked for as it stands.
    pub texts: Vec<String>,
    pub regex: Option<(String, RegexMatcher)>,
    whole_word: bool,
}

pub fn matcher_builder() -> RegexMatcherBuilder {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).crlf(true).size_limit(4 << 20);
    builder
}

/// The hint's first line; if that opens with code in backticks, the code.
fn bare(hint: &str) -> &str {
    let line = hint
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    line.strip_prefix('`')
        .and_then(|rest| rest.split_once('`'))
        .map(|(code, _)| code)
        .filter(|code| !code.is_empty())
        .unwrap_or(line)
}

impl Query {
    pub fn pattern(hint: &str) -> Self {
        let text = bare(hint);
        let regex = (regex::escape(text) != text)
            .then(|| matcher_builder().build(text).ok())
            .flatten();
        Self {
            texts: vec![text.to_owned()],
            regex: regex.map(|regex| (text.to_owned(), regex)),
            whole_word: false,
        }
    }

    pub fn symbol(hint: &str) -> Self {
        let text = [" — ", " – ", " - ", " (", ": "]
            .iter()
            .fold(bare(hint).trim(), |text, mark| {
                text.split(mark).next().unwrap_or(text)
            });
        let name = text
            .split('(')
            .next()
            .filter(|name| !name.is_empty())
            .unwrap_or(text);
        // `Queue::push` is written so where it is called, if at all.
        let member = name
            .rsplit([':', '.', '#'])
            .next()
            .filter(|member| member.len() > 2 && member.len() < name.len());
        Self {
            texts: [name]
                .into_iter()
                .chain(member)
                .map(str::to_owned)
                .collect(),
            regex: None,
            whole_word: true,
        }
    }

    pub fn matches(&self, line: &[u8]) -> bool {
        let is_word = |byte: Option<&u8>| {
            self.whole_word
                && byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let holds = |text: &[u8]| {
            let joins_on = |at: usize| {
                (is_word(text.first()) && is_word(line[..at].last()))
                    || (is_word(text.last()) && is_word(line.get(at + text.len())))
            };
            memchr::memmem::find_iter(line, text).any(|at| !joins_on(at))
        };
        self.texts.iter().any(|text| holds(text.as_bytes()))
            || self.regex.as_ref().is_some_and(|(_, regex)| {
                regex.is_match(line.strip_suffix(b"\n").unwrap_or(line)) == Ok(true)
            })
    }
}
