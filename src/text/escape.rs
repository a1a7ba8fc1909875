//! Writes any text into Markdown so that it cannot change the document's structure, and reads it back.
//!
//! Agents read views raw, so as little as possible is touched: a backslash where a line would open
//! a block, and a numeric reference such as `&#13;` for what cannot stand as it is.

use std::fmt::Write;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::text::json;

/// The characters that can open a block at the start of a line.
const OPENERS: &str = "-+*_=~`>#<|:[";

/// The text of a list item, to follow `- `.
pub fn item(text: &str) -> String {
    let text = with_references(text, true, |_, _| false);
    let lines = text.split('\n').enumerate().map(|(number, line)| {
        let indent = if number == 0 || line.is_empty() {
            ""
        } else {
            "  "
        };
        // Old readers take any line that starts with a hyphen for an item.
        format!(
            "{indent}{}",
            guarded(line, |rest| opens_block(rest)
                || (number > 0 && rest.starts_with('-')))
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Free text under a heading. Its lists, tables and closed fences stay as they are.
pub fn prose(text: &str) -> String {
    disarmed(with_references(text, true, |_, _| false))
}

/// As [`prose`], for a prompt. Nothing reads that back, so the text in fences is left exactly as it is.
pub fn text(text: &str) -> String {
    disarmed(crate::text::printable(text.trim_matches('\n')).into_owned())
}

fn disarmed(text: String) -> String {
    let escaped = |fences: &[Range<usize>], opens: fn(&str) -> bool| {
        let mut start = 0;
        let lines = text.split('\n').map(|line| {
            let fenced = fences
                .get(fences.partition_point(|fence| fence.end <= start))
                .is_some_and(|fence| fence.start <= start);
            start += line.len() + 1;
            guarded(line, |rest| !fenced && opens(rest))
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    let fences = if text.contains("```") || text.contains("~~~") {
        fenced_ranges(&text)
    } else {
        Vec::new()
    };
    let light = escaped(&fences, |rest| {
        rest.starts_with('<')
            || rest.starts_with("*(")
            || rest.starts_with(['#', '=']) && opens_block(rest)
            || is_rule(rest)
    });
    if fences.is_empty() || keeps_to_itself(&light) {
        light
    } else {
        escaped(&[], opens_block)
    }
}

/// The text on one line, as for a heading.
pub fn line(text: &str) -> String {
    with_references(text, false, |c, rest| {
        c == '#' && rest.is_empty() || c == '<' && rest.starts_with('!')
    })
}

/// One line inside a fence.
pub fn code_line(text: &str) -> String {
    with_references(text, false, |c, rest| c == '`' && rest.starts_with("``"))
}

/// A table cell.
pub fn cell(text: &str) -> String {
    with_references(text, false, |c, rest| {
        (c == '\\' && rest.starts_with('|')) || text == "—"
    })
    .replace('|', "\\|")
}

/// A YAML string that is also safe from readers that search for `---` or a heading.
pub fn yaml(text: &str) -> String {
    json::to_line(&text)
        .replace("## ", "#\\u0023 ")
        .replace("---", "-\\u002d-")
}

/// Undoes [`item`] or [`prose`].
pub fn unescape(text: &str) -> String {
    let lines = text.split('\n').map(|line| match guard_position(line) {
        Some(at) => [&line[..at], &line[at + 1..]].concat(),
        None => line.to_owned(),
    });
    unreference(&lines.collect::<Vec<_>>().join("\n"))
}

/// Undoes [`line`] or [`code_line`].
pub fn unreference(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('&') {
        let (c, length) = reference(after).unwrap_or(('&', 0));
        plain.push_str(before);
        plain.push(c);
        rest = &after[length..];
    }
    plain + rest
}

/// The character and length of `#123;` at the start of the text.
fn reference(text: &str) -> Option<(char, usize)> {
    let digits = text
        .strip_prefix('#')?
        .bytes()
        .take(8)
        .take_while(u8::is_ascii_digit)
        .count();
    text[1 + digits..]
        .starts_with(';')
        .then_some((char::from_u32(text[1..=digits].parse().ok()?)?, digits + 2))
}

fn with_references(text: &str, multiline: bool, also: impl Fn(char, &str) -> bool) -> String {
    let mut written = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let referenced = match c {
            _ if c.is_whitespace() && (at == 0 || rest.is_empty()) => true,
            '\n' => !multiline,
            '\t' => false,
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => true,
            '&' => reference(rest).is_some(),
            // It would pass for a merge conflict.
            '<' if rest.starts_with("<<<<<<") => true,
            // Old readers find a heading by its text anywhere in the file.
            '#' if text[..at].ends_with('#') && rest.starts_with(' ') => true,
            _ => c.is_control() || also(c, rest),
        };
        if referenced {
            let _ = write!(written, "&#{};", u32::from(c));
        } else {
            written.push(c);
        }
    }
    written
}

/// Where the line's first mark stands, past its indent and any number.
fn mark_position(line: &str) -> (usize, bool) {
    let rest = line.trim_start();
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    (line.len() - rest.len() + digits, digits > 0)
}

/// Where the backslash is that [`guarded`] would have put.
fn guard_position(line: &str) -> Option<usize> {
    let (at, numbered) = mark_position(line);
    let next = line[at..].strip_prefix('\\')?.chars().next()?;
    (if numbered { ".)" } else { OPENERS })
        .contains(next)
        .then_some(at)
}

fn guarded(line: &str, opens: impl Fn(&str) -> bool) -> String {
    if let Some(at) = guard_position(line) {
        return format!("{}&#92;{}", &line[..at], &line[at + 1..]);
    }
    if !opens(line.trim_start()) {
        return line.to_owned();
    }
    let (at, _) = mark_position(line);
    format!("{}\\{}", &line[..at], &line[at..])
}

fn is_rule(rest: &str) -> bool {
    rest.starts_with(['-', '*', '_']) && rest.chars().all(|c| "-*_ \t".contains(c))
}

fn opens_block(rest: &str) -> bool {
    let (at, numbered) = mark_position(rest);
    let mut marks = rest[at..].chars();
    let Some(mark) = marks.next() else {
        return false;
    };
    let spaced = marks.next().is_none_or(char::is_whitespace);
    match mark {
        '.' | ')' if numbered => spaced,
        _ if numbered => false,
        '-' | '*' | '+' | '_' => {
            spaced || is_rule(rest) || rest.chars().all(|c| "-|: \t".contains(c))
        }
        '#' => rest
            .trim_start_matches('#')
            .chars()
            .next()
            .is_none_or(char::is_whitespace),
        '`' | '~' => rest.starts_with("```") || rest.starts_with("~~~"),
        '[' => rest.contains("]:") || rest.get(2..3) == Some("]") || !rest.contains(']'),
        ':' => rest.starts_with(":-"),
        _ => OPENERS.contains(mark),
    }
}

pub fn fenced_ranges(text: &str) -> Vec<Range<usize>> {
    let events = Parser::new(text).into_offset_iter();
    events
        .filter(|(event, _)| {
            matches!(
                event,
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
            )
        })
        .map(|(_, range)| range)
        .collect()
}

/// Whether the text holds no heading, and leaves the one after it standing.
fn keeps_to_itself(text: &str) -> bool {
    let document = format!("{text}\n\n## next");
    let mut headings = Parser::new(&document)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    headings
        .next()
        .is_some_and(|(_, range)| range.start > text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "`src/a.rs` — why",
            "-> Result<T, E>",
            "--force flag added",
            "**Bold** a|b & C#",
            "2.5x faster",
            r"\\server\share",
        ] {
            assert_eq!(item(text), text);
        }
        let notes = "Steps:\n- one\n  - two\n\n```sh\n# comment\nmake\n```";
        assert_eq!(prose(notes), notes);
    }

    #[test]
    fn structure_in_text_is_disarmed() {
        assert_eq!(
            item("- a\n## Notes\n-b\n1. c"),
            "\\- a\n  #&#35; Notes\n  \\-b\n  1\\. c"
        );
        assert_eq!(prose("```\nunclosed"), "\\```\nunclosed");
        assert_eq!(cell("a|b\nc"), "a\\|b&#10;c");
    }
}
