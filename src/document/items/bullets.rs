//! The marks that open an item: bullets, numbers, check boxes and emoji.

use super::block_text::unindented;

/// The lines after an item's first lose at least this much of their indent, as under `- `.
const BULLET_MARGIN: usize = 2;

pub const TICKS: [char; 4] = ['✅', '✓', '✔', '☑'];

/// The number of an item that is written as `3.` or `3)`.
pub fn leading_number(source: &str) -> Option<usize> {
    let digits = source.trim_start().split(['.', ')']).next()?;
    digits.parse().ok()
}

/// A list item's text without its marker, and without the indent that goes with that.
pub fn bullet_content(source: &str) -> String {
    let content = after_list_marker(source.trim_start()).unwrap_or(source);
    let margin = (source.len() - content.len()).max(BULLET_MARGIN);

    let mut lines = content.trim_end().split('\n');
    let mut text = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        text.push('\n');
        text.push_str(unindented(line, margin));
    }
    text
}

/// The text after a Markdown bullet or number, if the line opens with one.
pub fn after_list_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_digits.len() < line.len() {
        after_digits.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+'])?
    };

    if !rest.is_empty() && !rest.starts_with(char::is_whitespace) {
        return None;
    }
    Some(rest.trim_start_matches([' ', '\t']))
}

/// Whether the check box that the text opens with is ticked, and the text after it.
pub fn split_check_box(text: &str) -> Option<(bool, &str)> {
    let (check_box, rest) = text.split_at_checked("[ ]".len())?;
    let rest = rest.strip_prefix([' ', '\t'])?;

    match check_box {
        "[ ]" => Some((false, rest)),
        "[x]" | "[X]" => Some((true, rest)),
        _ => None,
    }
}

/// Whether the text opens with a mark that says it is not done.
pub fn is_marked_undone(text: &str) -> bool {
    text.starts_with(['❌', '⬜', '☐', '✗', '✘', '🔲', '🚧', '⏳', '⛔', '🚫'])
}

/// The line without its bullet, even one that Markdown does not know, such as `•` or an emoji.
pub fn without_bullet(line: &str) -> &str {
    let rest = if let Some(rest) = after_list_marker(line) {
        rest
    } else if let Some(rest) = line.strip_prefix('-')
        && rest.starts_with(char::is_uppercase)
    {
        rest
    } else if is_marked_undone(line) {
        // This mark says something, so it stays.
        line
    } else {
        line.trim_start_matches(is_bullet_symbol)
    };

    match rest.trim_start() {
        "" => line,
        rest => rest,
    }
}

fn is_bullet_symbol(c: char) -> bool {
    matches!(
        c,
        '•' | '·' | '‣' | '–' | '—' | '・'
            | '\u{200d}' | '\u{fe0f}' // The invisible parts of an emoji
            | '\u{2190}'..='\u{2bff}' // Arrows, shapes and dingbats
            | '\u{1f300}'..='\u{1faff}' // Emoji
    )
}
