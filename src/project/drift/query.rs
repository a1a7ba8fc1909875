//! What a handoff's grep pattern or symbol asks to be found.

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use super::symbol::{Member, is_prose};
use crate::model::handoff::HandoffWritten;
use crate::project::Project;

/// The most memory that a compiled pattern may take.
const REGEX_BYTES: usize = 4 << 20;
/// What may stand between a symbol and a remark about it.
const REMARK_SEPARATORS: [&str; 5] = [" — ", " – ", " - ", " (", ": "];
/// A shorter member would be found nearly anywhere, unless its owner is known.
const SHORTEST_MEMBER: usize = 3;

pub struct Query {
    /// What a matching line holds. A valid regex is also looked for as it stands.
    text: String,
    regex: Option<Pattern>,
    is_symbol: bool,
    /// For a qualified symbol, this decides which of the matching lines count.
    member: Option<Member>,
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
            text: text.to_owned(),
            regex: Pattern::compile(text),
            is_symbol: false,
            member: None,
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

        // The definition of `Queue::push` says only `push`.
        let member = Member::parse(name)
            .filter(|member| member.has_owner() || member.name.len() >= SHORTEST_MEMBER);

        Self {
            text: member.as_ref().map_or(name, |it| &it.name).to_owned(),
            regex: None,
            is_symbol: true,
            member: member.filter(Member::has_owner),
        }
    }

    /// Lets a function that belongs to no type match too. If a symbol's qualifier never fitted the
    /// code, it may have been only a manner of speaking.
    pub fn accept_free_function(&mut self) {
        if let Some(member) = &mut self.member {
            member.accepts_free_function = true;
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_regex(&self) -> bool {
        self.regex.is_some()
    }

    pub fn member(&self) -> Option<&Member> {
        self.member.as_ref()
    }

    /// Whether a match in this file counts.
    pub fn applies_to(&self, path: &str) -> bool {
        !self.is_symbol || !is_prose(path)
    }

    pub fn matches_file(&self, path: &str, text: &str) -> bool {
        match &self.member {
            Some(member) => !member.lines_in(path, text).is_empty(),
            None => text.lines().any(|line| self.matches(line.as_bytes())),
        }
    }

    pub fn matches(&self, line: &[u8]) -> bool {
        if self.finds(self.text.as_bytes(), line) {
            return true;
        }

        let line = line.strip_suffix(b"\n").unwrap_or(line);
        self.regex
            .as_ref()
            .is_some_and(|regex| regex.matcher.is_match(line) == Ok(true))
    }

    fn finds(&self, text: &[u8], line: &[u8]) -> bool {
        memchr::memmem::find_iter(line, text)
            .any(|at| !self.is_symbol || !is_inside_a_word(text, line, at))
    }
}

/// One matcher for the lines that any of the queries may match.
pub fn matcher_for_any(queries: &[&Query]) -> Option<RegexMatcher> {
    let texts = queries.iter().map(|query| regex::escape(&query.text));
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

/// A hit in one of these files proves nothing: they hold the hints because they hold the handoff.
pub fn files_that_quote(project: &Project, body: &HandoffWritten) -> Vec<String> {
    let mut paths = project.view_places();
    if let Some(source) = &body.source {
        paths.push(source.path.clone());
    }
    paths.extend(body.md_path.clone());
    paths.extend(body.jsonl_path.clone());
    paths
}
