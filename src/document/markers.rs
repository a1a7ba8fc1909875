//! Finds all that may open a section: headings, banners, XML-style tags and `Label:` lines.
//!
//! pulldown-cmark says where the headings and the code are. The other kinds are no Markdown, and
//! are looked for only in what it leaves.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Tags and labels sit below every heading.
const TAG_LEVEL: usize = 7;
pub const LABEL_LEVEL: usize = 8;
const LABEL_CHARS: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Heading,
    OpeningTag,
    ClosingTag,
    Label { bulleted: bool, has_value: bool },
}

#[derive(Debug, Clone)]
pub struct Marker {
    /// The marker itself. A label's value comes after it.
    pub span: Range<usize>,
    pub level: usize,
    pub title: String,
    pub kind: Kind,
}

/// The text's markers in order. With `headings_only`, Markdown's own are all that count.
pub fn find(text: &str, headings_only: bool) -> Vec<Marker> {
    let mut found = if headings_only {
        Vec::new()
    } else {
        lines(text)
            .flat_map(|(at, line)| tags(at, line).or_else(|| banner(at, line)))
            .flatten()
            .collect()
    };
    // A tag would open an HTML block, which hides the Markdown inside it.
    let mut markdown = text.as_bytes().to_vec();
    found
        .iter()
        .for_each(|marker: &Marker| markdown[marker.span.clone()].fill(b'\n'));
    let (headings, fences) = headings_and_fences(text, &String::from_utf8_lossy(&markdown));
    if !headings_only {
        found.extend(lines(text).filter_map(|(at, line)| label(at, line)));
    }
    let is_code = |at: usize| {
        fences
            .get(fences.partition_point(|fence| fence.end <= at))
            .is_some_and(|fence| fence.start <= at)
    };
    let mut markers = headings;
    markers.extend(
        found
            .into_iter()
            .filter(|marker| !is_code(marker.span.end - 1)),
    );
    markers.sort_by_key(|marker| marker.span.start);
    let mut end = 0;
    markers.retain(|marker| {
        marker.span.start >= end
            && std::mem::replace(&mut end, marker.span.end) <= marker.span.start
    });
    markers
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split('\n').scan(0, |at, line| {
        Some((std::mem::replace(at, *at + line.len() + 1), line))
    })
}

fn headings_and_fences(text: &str, markdown: &str) -> (Vec<Marker>, Vec<Range<usize>>) {
    let (mut headings, mut fences, mut depth) = (Vec::new(), Vec::new(), 0);
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                match tag {
                    Tag::Heading { level, .. } if depth == 0 => {
                        headings.extend(heading(&text[span.clone()], span, level as usize))
                    }
                    Tag::CodeBlock(CodeBlockKind::Fenced(_)) => fences.push(span),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    (headings, fences)
}

fn heading(source: &str, span: Range<usize>, level: usize) -> Option<Marker> {
    let source = source.trim();
    let title = match source.rsplit_once('\n') {
        None => {
            let title = source.trim_start_matches('#').trim();
            title
                .trim_end_matches('#')
                .strip_suffix(' ')
                .unwrap_or(title)
                .trim_end()
        }
        Some((above, _)) => {
            // A paragraph that happens to stand above a rule is no heading.
            let title = above.trim_start_matches('=').trim();
            let is_sentence = title.contains('\n')
                || title.chars().count() > 80
                || title.ends_with('.')
                || (level == 2 && title.contains(": "));
            Some(title).filter(|_| !is_sentence)?
        }
    };
    Some(Marker {
        span,
        level,
        title: title.to_owned(),
        kind: Kind::Heading,
    })
}

/// `==== Title ====`, or `##Title` with its space forgotten.
fn banner(at: usize, line: &str) -> Option<Vec<Marker>> {
    let marks = |c| "=-━═─".contains(c);
    let title = line.trim().trim_matches(marks).trim();
    let framed = line.chars().take(2).filter(|c| marks(*c)).count() == 2
        && line.trim_end().chars().rev().take(2).all(marks);
    let unspaced = line
        .strip_prefix("##")
        .map(|rest| rest.trim_start_matches('#'))
        .filter(|rest| rest.starts_with(char::is_alphabetic));
    let (title, level) = unspaced
        .map(|title| (title.trim(), line.len() - title.len()))
        .or(framed.then_some((title, 2)))?;
    let marker = Marker {
        span: at..at + line.len(),
        level: level.min(6),
        title: title.to_owned(),
        kind: Kind::Heading,
    };
    title.contains(char::is_alphabetic).then(|| vec![marker])
}

/// A tag alone on its line, or a pair around the whole of it.
fn tags(at: usize, line: &str) -> Option<Vec<Marker>> {
    const HTML: [&str; 18] = [
        "a", "b", "br", "code", "details", "div", "hr", "i", "img", "li", "ol", "p", "pre",
        "script", "span", "table", "td", "ul",
    ];
    let (start, line) = (at + line.len() - line.trim_start().len(), line.trim());
    let (tag, rest) = line.strip_prefix('<')?.split_once('>')?;
    let name = tag.strip_prefix('/').unwrap_or(tag);
    if !name.starts_with(char::is_alphabetic)
        || !name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
        || HTML.contains(&name)
    {
        return None;
    }
    let marker = |span, kind| Marker {
        span,
        level: TAG_LEVEL,
        title: name.to_owned(),
        kind,
    };
    let first = marker(
        start..start + tag.len() + 2,
        if name == tag {
            Kind::OpeningTag
        } else {
            Kind::ClosingTag
        },
    );
    let closing = format!("</{name}>");
    match rest {
        "" => Some(vec![first]),
        _ => rest.ends_with(&closing).then(|| {
            vec![
                first,
                marker(
                    start + line.len() - closing.len()..start + line.len(),
                    Kind::ClosingTag,
                ),
            ]
        }),
    }
}

/// `Label:`, `**Label:** value`, `- Label: value`, or a line that is all bold.
fn label(at: usize, line: &str) -> Option<Marker> {
    let content = line.trim_start();
    let after_bullet = ["- ", "* ", "+ "]
        .iter()
        .find_map(|bullet| content.strip_prefix(bullet));
    let (bulleted, rest) = (
        after_bullet.is_some(),
        after_bullet.unwrap_or(content).trim_start(),
    );
    let all_bold = rest
        .trim_end()
        .strip_prefix("**")
        .and_then(|rest| rest.strip_suffix("**"))
        .filter(|title| !title.contains(['*', ':']));
    let (title, value) = all_bold
        .map(|title| (title, ""))
        .or_else(|| rest.split_once([':', '：']))?;
    let emphasis = |c| c == '*' || c == '_';
    let value = if title.starts_with(emphasis) && !title.ends_with(emphasis) {
        value.trim_start_matches(emphasis)
    } else {
        value
    };
    let title = title.trim_matches(emphasis).trim();
    let is_label = title.chars().count() <= LABEL_CHARS
        && title.contains(char::is_alphabetic)
        && !title.contains(['`', '[', '#', '|', '<', '>', '"'])
        && !title.starts_with(|c: char| c.is_ascii_digit())
        && !value.starts_with(['/', '\\', ':']);
    let value = value.trim_start();
    let level = LABEL_LEVEL + (line.len() - content.len()) + usize::from(bulleted);
    let kind = Kind::Label {
        bulleted,
        has_value: !value.is_empty(),
    };
    is_label.then(|| Marker {
        span: at..at + line.len() - value.len(),
        level,
        title: title.to_owned(),
        kind,
    })
}
