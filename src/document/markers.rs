//! Finds all that may open a section: headings, banners, XML-style tags and `Label:` lines.
//!
//! pulldown-cmark says where the headings and the code are. The other kinds are no Markdown, and
//! are looked for only in what it leaves.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::dialect::Dialect;
use crate::text::escape::is_fenced;

pub const DEEPEST_HEADING: usize = 6;
/// Tags and labels sit below every heading. A label sits deeper still by its indent.
const TAG_LEVEL: usize = DEEPEST_HEADING + 1;
pub const LABEL_LEVEL: usize = TAG_LEVEL + 1;
/// The level of `==== Title ====`.
const BANNER_LEVEL: usize = 2;

/// Anything longer than these is a sentence.
const LABEL_CHARS: usize = 48;
const UNDERLINED_HEADING_CHARS: usize = 80;

/// These tags format text, and open no section.
const HTML_TAGS: [&str; 18] = [
    "a", "b", "br", "code", "details", "div", "hr", "i", "img", "li", "ol", "p", "pre", "script",
    "span", "table", "td", "ul",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Heading,
    OpeningTag,
    ClosingTag,
    Label(Label),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Label {
    pub is_bulleted: bool,
    /// Whether some text follows it on its line.
    pub has_value: bool,
}

#[derive(Debug, Clone)]
pub struct Marker {
    /// The marker itself. A label's value comes after it.
    pub span: Range<usize>,
    pub level: usize,
    pub title: String,
    pub kind: Kind,
}

/// The text's markers in order. In one of our own views, only Markdown's headings count.
pub fn find(text: &str, dialect: Dialect) -> Vec<Marker> {
    if dialect == Dialect::Stamped {
        return without_overlaps(Markdown::parse(text, &[]).headings);
    }

    let mut others = Vec::new();
    for (at, line) in lines(text) {
        if let Some(tags) = tags(at, line) {
            others.extend(tags);
        } else if let Some(banner) = banner(at, line) {
            others.push(banner);
        }
    }
    let markdown = Markdown::parse(text, &others);

    others.extend(lines(text).filter_map(|(at, line)| label(at, line)));
    others.retain(|marker| !is_fenced(&markdown.fences, marker.span.end - 1));

    let mut markers = markdown.headings;
    markers.extend(others);
    without_overlaps(markers)
}

/// The text above the first of the markers.
pub fn text_before<'a>(text: &'a str, markers: &[Marker]) -> &'a str {
    let end = markers.first().map_or(text.len(), |first| first.span.start);
    &text[..end]
}

/// Each marker with the text between it and the next.
pub fn with_bodies<'a>(
    text: &'a str,
    markers: &'a [Marker],
) -> impl Iterator<Item = (&'a Marker, &'a str)> {
    markers.iter().enumerate().map(move |(index, marker)| {
        let up_to_next = text_before(text, &markers[index + 1..]);
        (marker, &up_to_next[marker.span.end..])
    })
}

/// Sorts the markers, and drops each that starts inside the one before it. Of two that start at
/// the same place, the one listed first stays.
fn without_overlaps(mut markers: Vec<Marker>) -> Vec<Marker> {
    markers.sort_by_key(|marker| marker.span.start);
    markers.dedup_by(|marker, before| marker.span.start < before.span.end);
    markers
}

/// Each line with the position at which it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next_start = 0;
    text.split('\n').map(move |line| {
        let start = next_start;
        next_start += line.len() + 1;
        (start, line)
    })
}

/// What the Markdown parser finds in a text.
#[derive(Default)]
struct Markdown {
    /// The headings that are not inside a list or a quotation.
    headings: Vec<Marker>,
    fences: Vec<Range<usize>>,
}

impl Markdown {
    /// Parses the text as if the `hidden` markers were blank lines. A tag would otherwise open an
    /// HTML block, which hides the Markdown inside it.
    fn parse(text: &str, hidden: &[Marker]) -> Self {
        let mut visible = text.as_bytes().to_vec();
        for marker in hidden {
            visible[marker.span.clone()].fill(b'\n');
        }
        let visible = String::from_utf8_lossy(&visible);

        let mut found = Self::default();
        let mut depth = 0;
        for (event, span) in Parser::new(&visible).into_offset_iter() {
            match &event {
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    found.headings.extend(heading(text, span, *level as usize));
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => found.fences.push(span),
                _ => {}
            }

            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        found
    }
}

fn heading(text: &str, span: Range<usize>, level: usize) -> Option<Marker> {
    let source = text[span.clone()].trim();
    let title = match source.rsplit_once('\n') {
        Some((above, _underline)) => underlined_title(above, level)?,
        None => title_after_hashes(source),
    };

    Some(Marker {
        span,
        level,
        title: title.to_owned(),
        kind: Kind::Heading,
    })
}

/// The title in `## Title` or `## Title ##`.
fn title_after_hashes(line: &str) -> &str {
    let title = line.trim_start_matches('#').trim();

    // Closing marks count only after a space, so that "C#" keeps its own.
    let unclosed = title.trim_end_matches('#').strip_suffix(' ');
    unclosed.unwrap_or(title).trim_end()
}

/// The title above an underline, unless it is a paragraph that happens to stand above a rule.
fn underlined_title(above: &str, level: usize) -> Option<&str> {
    let title = above.trim_start_matches('=').trim();
    let is_underlined_with_hyphens = level == 2;

    let is_paragraph = title.contains('\n')
        || title.chars().count() > UNDERLINED_HEADING_CHARS
        || title.ends_with('.')
        || (is_underlined_with_hyphens && title.contains(": "));
    if is_paragraph { None } else { Some(title) }
}

/// `==== Title ====`, or `##Title` with its space forgotten.
fn banner(at: usize, line: &str) -> Option<Marker> {
    let after_hashes = line.trim_start_matches('#');
    let hashes = line.len() - after_hashes.len();

    let (title, level) = if hashes >= 2 && after_hashes.starts_with(char::is_alphabetic) {
        (after_hashes.trim(), hashes.min(DEEPEST_HEADING))
    } else {
        (framed_title(line)?, BANNER_LEVEL)
    };
    if !title.contains(char::is_alphabetic) {
        return None;
    }

    Some(Marker {
        span: at..at + line.len(),
        level,
        title: title.to_owned(),
        kind: Kind::Heading,
    })
}

/// What stands between two or more strokes at each end of the line.
fn framed_title(line: &str) -> Option<&str> {
    const STROKES: [char; 5] = ['=', '-', '━', '═', '─'];

    let inner = line.trim_end();
    let inner = inner.strip_prefix(STROKES)?.strip_prefix(STROKES)?;
    let inner = inner.strip_suffix(STROKES)?.strip_suffix(STROKES)?;
    Some(inner.trim_matches(STROKES).trim())
}

/// A tag alone on its line, or a pair around the whole of it.
fn tags(at: usize, line: &str) -> Option<Vec<Marker>> {
    let content = line.trim();
    let (tag, rest) = content.strip_prefix('<')?.split_once('>')?;
    let (name, kind) = match tag.strip_prefix('/') {
        Some(name) => (name, Kind::ClosingTag),
        None => (tag, Kind::OpeningTag),
    };
    if !is_section_tag(name) {
        return None;
    }

    let marker = |span, kind| Marker {
        span,
        level: TAG_LEVEL,
        title: name.to_owned(),
        kind,
    };
    let start = at + line.len() - line.trim_start().len();
    let end = start + content.len();
    let first = marker(start..end - rest.len(), kind);
    if rest.is_empty() {
        return Some(vec![first]);
    }

    let closing = format!("</{name}>");
    if !rest.ends_with(&closing) {
        return None;
    }
    Some(vec![
        first,
        marker(end - closing.len()..end, Kind::ClosingTag),
    ])
}

fn is_section_tag(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
        && !HTML_TAGS.contains(&name)
}

/// `Label:`, `**Label:** value`, `- Label: value`, or a line that is all bold.
fn label(at: usize, line: &str) -> Option<Marker> {
    let content = line.trim_start();
    let after_bullet = ["- ", "* ", "+ "]
        .iter()
        .find_map(|bullet| content.strip_prefix(bullet));
    let is_bulleted = after_bullet.is_some();

    let (title, value) = split_label(after_bullet.unwrap_or(content).trim_start())?;
    // The colon in `https://`, `C:\` or `Queue::push` ends no label.
    if !is_label_title(title) || value.starts_with(['/', '\\', ':']) {
        return None;
    }

    let value = value.trim_start();
    let indent = line.len() - content.len();
    Some(Marker {
        span: at..at + line.len() - value.len(),
        level: LABEL_LEVEL + indent + usize::from(is_bulleted),
        title: title.to_owned(),
        kind: Kind::Label(Label {
            is_bulleted,
            has_value: !value.is_empty(),
        }),
    })
}

/// A label's title without its emphasis, and the rest of the line.
fn split_label(text: &str) -> Option<(&str, &str)> {
    const EMPHASIS: [char; 2] = ['*', '_'];

    let (title, mut value) = match all_bold(text) {
        Some(title) => (title, ""),
        None => text.split_once([':', '：'])?,
    };
    // In `**Label:** value` the emphasis closes after the colon.
    if title.starts_with(EMPHASIS) && !title.ends_with(EMPHASIS) {
        value = value.trim_start_matches(EMPHASIS);
    }
    Some((title.trim_matches(EMPHASIS).trim(), value))
}

/// The words of a text that is one stretch of bold, with no colon in it.
fn all_bold(text: &str) -> Option<&str> {
    let inner = text.trim_end().strip_prefix("**")?.strip_suffix("**")?;
    if inner.contains(['*', ':']) {
        return None;
    }
    Some(inner)
}

fn is_label_title(title: &str) -> bool {
    title.chars().count() <= LABEL_CHARS
        && title.contains(char::is_alphabetic)
        && !title.contains(['`', '[', '#', '|', '<', '>', '"'])
        && !title.starts_with(|c: char| c.is_ascii_digit())
}
