//! Writes any text into Markdown so that it cannot change the document's structure, and reads it
//! back.
//!
//! Agents read views raw, so as little as possible is touched: a backslash where a line would open
//! a block, and a numeric reference such as `&#13;` for what cannot stand as it is.

use std::fmt::Write;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{json, printable};

/// The characters that can open a block at the start of a line.
const OPENERS: &str = "-+*_=~`>#<|:[";
/// The characters that make a number at the start of a line into a list item.
const NUMBER_ENDS: &str = ".)";
/// No character's numeric reference has more digits than this.
const REFERENCE_DIGITS: usize = 8;

/// What becomes of the line feeds in a text.
#[derive(Clone, Copy, PartialEq)]
enum LineFeeds {
    Kept,
    Referenced,
}

/// The text of a list item, to follow `- `.
pub fn item(text: &str) -> String {
    let text = with_references(text, LineFeeds::Kept, |_, _| false);

    let mut written = String::with_capacity(text.len());
    for (number, line) in text.split('\n').enumerate() {
        let is_continuation = number > 0;
        if is_continuation {
            written.push_str(if line.is_empty() { "\n" } else { "\n  " });
        }

        // Old readers take any line that starts with a hyphen for an item.
        let needs_backslash =
            |content: &str| opens_block(content) || (is_continuation && content.starts_with('-'));
        written.push_str(&escape_line(line, needs_backslash));
    }
    written
}

/// As [`item`], for a prompt. The lines after the first are indented into the item, where their own
/// lists and code can stand as they are.
pub fn nested(text: &str) -> String {
    const MARGIN: &str = "   ";

    let Some((first, rest)) = text.split_once('\n') else {
        return item(text);
    };
    if opens_block(first) {
        return item(text);
    }

    let mut written = item(first);
    for line in escape_structure(&printable(rest)).split('\n') {
        written.push('\n');
        if !line.is_empty() {
            written.push_str(MARGIN);
            written.push_str(line);
        }
    }
    written
}

/// Free text under a heading. Its lists, tables and closed fences stay as they are.
pub fn prose(text: &str) -> String {
    escape_structure(&with_references(text, LineFeeds::Kept, |_, _| false))
}

/// As [`prose`], for a prompt. Nothing reads a prompt back, so the text in fences is left exactly
/// as it is.
pub fn text(text: &str) -> String {
    escape_structure(&printable(text.trim_matches('\n')))
}

/// Escapes the lines that would start a new section, or hide the next one.
fn escape_structure(text: &str) -> String {
    let may_have_fences = text.contains("```") || text.contains("~~~");
    let fences = if may_have_fences {
        fenced_ranges(text)
    } else {
        Vec::new()
    };

    let lightly_escaped = escape_lines_outside(&fences, text, breaks_out_of_prose);
    if fences.is_empty() || stays_in_its_section(&lightly_escaped) {
        return lightly_escaped;
    }

    // A fence that is never closed would swallow the rest of the document, so no block may open.
    escape_lines_outside(&[], text, opens_block)
}

fn escape_lines_outside(
    fences: &[Range<usize>],
    text: &str,
    needs_backslash: fn(&str) -> bool,
) -> String {
    let mut lines = Vec::new();
    let mut line_start = 0;
    for line in text.split('\n') {
        let is_code = is_fenced(fences, line_start);
        lines.push(escape_line(line, |content| {
            !is_code && needs_backslash(content)
        }));
        line_start += line.len() + 1;
    }
    lines.join("\n")
}

/// Whether a line would be read as HTML, one of our placeholders, a heading or a rule.
fn breaks_out_of_prose(content: &str) -> bool {
    content.starts_with('<')
        || content.starts_with("*(")
        || (content.starts_with(['#', '=']) && opens_block(content))
        || is_rule(content)
}

/// The text on one line, as for a heading.
pub fn line(text: &str) -> String {
    with_references(text, LineFeeds::Referenced, |c, rest| {
        let closes_a_heading = c == '#' && rest.is_empty();
        let opens_a_comment = c == '<' && rest.starts_with('!');
        closes_a_heading || opens_a_comment
    })
}

/// One line inside a fence.
pub fn code_line(text: &str) -> String {
    with_references(text, LineFeeds::Referenced, |c, rest| {
        c == '`' && rest.starts_with("``")
    })
}

/// A table cell.
pub fn cell(text: &str) -> String {
    // A lone dash is how our tables show an empty cell.
    let looks_empty = text == "—";
    let referenced = with_references(text, LineFeeds::Referenced, |c, rest| {
        looks_empty || (c == '\\' && rest.starts_with('|'))
    });
    referenced.replace('|', "\\|")
}

/// A YAML string that is also safe from readers that search for `---` or a heading.
pub fn yaml(text: &str) -> String {
    json::to_line(&text)
        .replace("## ", "#\\u0023 ")
        .replace("---", "-\\u002d-")
}

/// Undoes [`item`] or [`prose`].
pub fn unescape(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(unescape_line).collect();
    unreference(&lines.join("\n"))
}

fn unescape_line(line: &str) -> String {
    match backslash_position(line) {
        Some(at) => [&line[..at], &line[at + 1..]].concat(),
        None => line.to_owned(),
    }
}

/// Undoes [`line`] or [`code_line`].
pub fn unreference(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('&') {
        let (c, after) = split_reference(after).unwrap_or(('&', after));
        plain.push_str(before);
        plain.push(c);
        rest = after;
    }
    plain + rest
}

/// The character that `#123;` at the start of the text stands for, and the text after it.
fn split_reference(text: &str) -> Option<(char, &str)> {
    let text = text.strip_prefix('#')?;
    let digit_count = text
        .bytes()
        .take(REFERENCE_DIGITS)
        .take_while(u8::is_ascii_digit)
        .count();
    let (digits, rest) = text.split_at(digit_count);

    let rest = rest.strip_prefix(';')?;
    let c = char::from_u32(digits.parse().ok()?)?;
    Some((c, rest))
}

/// Writes a numeric reference for each character that can never stand as it is, and for those
/// that `also` picks. `also` is given a character and the text after it.
fn with_references(text: &str, line_feeds: LineFeeds, also: impl Fn(char, &str) -> bool) -> String {
    let mut written = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let needs_reference = match c {
            // Readers trim the text, so space at either end would be lost.
            _ if c.is_whitespace() && (at == 0 || rest.is_empty()) => true,
            '\n' => line_feeds == LineFeeds::Referenced,
            '\t' => false,
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => true,
            '&' => split_reference(rest).is_some(),
            // Seven of these would pass for a merge conflict.
            '<' if rest.starts_with("<<<<<<") => true,
            // Old readers find a heading by its text anywhere in the file.
            '#' if text[..at].ends_with('#') && rest.starts_with(' ') => true,
            _ => c.is_control() || also(c, rest),
        };

        if needs_reference {
            let _ = write!(written, "&#{};", u32::from(c));
        } else {
            written.push(c);
        }
    }
    written
}

/// The place in a line that decides whether it opens a block: past its indent and any number.
struct MarkPosition {
    at: usize,
    follows_number: bool,
}

impl MarkPosition {
    fn in_line(line: &str) -> Self {
        let content = line.trim_start();
        let digits = content.bytes().take_while(u8::is_ascii_digit).count();
        Self {
            at: line.len() - content.len() + digits,
            follows_number: digits > 0,
        }
    }
}

/// Where the line has a backslash that [`escape_line`] could have put there.
fn backslash_position(line: &str) -> Option<usize> {
    let mark = MarkPosition::in_line(line);
    let escaped = line[mark.at..].strip_prefix('\\')?.chars().next()?;

    let marks = if mark.follows_number {
        NUMBER_ENDS
    } else {
        OPENERS
    };
    marks.contains(escaped).then_some(mark.at)
}

/// Puts a backslash before the line's first mark if `needs_backslash`, which is given the line
/// without its indent, says so.
fn escape_line(line: &str, needs_backslash: impl Fn(&str) -> bool) -> String {
    // The writer's own backslash at that place would be taken for ours when it is read back.
    if let Some(at) = backslash_position(line) {
        return format!("{}&#92;{}", &line[..at], &line[at + 1..]);
    }
    if !needs_backslash(line.trim_start()) {
        return line.to_owned();
    }

    let (before, from_mark) = line.split_at(MarkPosition::in_line(line).at);
    format!("{before}\\{from_mark}")
}

fn is_rule(content: &str) -> bool {
    content.starts_with(['-', '*', '_']) && content.chars().all(|c| "-*_ \t".contains(c))
}

/// Whether a line, given without its indent, would be read as anything but a paragraph's text.
fn opens_block(content: &str) -> bool {
    let position = MarkPosition::in_line(content);
    let mut chars = content[position.at..].chars();
    let Some(mark) = chars.next() else {
        return false;
    };

    let stands_alone = chars.next().is_none_or(char::is_whitespace);
    if position.follows_number {
        return NUMBER_ENDS.contains(mark) && stands_alone;
    }

    match mark {
        '-' | '*' | '+' | '_' => {
            let underlines_a_table_head = content.chars().all(|c| "-|: \t".contains(c));
            stands_alone || is_rule(content) || underlines_a_table_head
        }
        '#' => {
            let title = content.trim_start_matches('#');
            title.is_empty() || title.starts_with(char::is_whitespace)
        }
        '`' | '~' => content.starts_with("```") || content.starts_with("~~~"),
        '[' => {
            let may_define_a_link = content.contains("]:") || !content.contains(']');
            let is_check_box = content.get(2..3) == Some("]");
            may_define_a_link || is_check_box
        }
        ':' => content.starts_with(":-"),
        _ => OPENERS.contains(mark),
    }
}

/// Where the text's fenced code blocks are, in order.
fn fenced_ranges(text: &str) -> Vec<Range<usize>> {
    let mut fences = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event {
            fences.push(range);
        }
    }
    fences
}

/// Whether a position lies in one of the fences, which must be in order.
pub fn is_fenced(fences: &[Range<usize>], at: usize) -> bool {
    let next = fences.partition_point(|fence| fence.end <= at);
    fences.get(next).is_some_and(|fence| fence.start <= at)
}

/// Whether the text holds no heading, and a heading after it is still read as one.
fn stays_in_its_section(text: &str) -> bool {
    let document = format!("{text}\n\n## next");
    let first_heading = Parser::new(&document)
        .into_offset_iter()
        .find(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    first_heading.is_some_and(|(_, range)| range.start > text.len())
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
