//! The syntax of git's configuration files.

use std::iter::Peekable;
use std::str::Chars;

type Cursor<'a> = Peekable<Chars<'a>>;

/// One `key = value`. The section and the key are in lower case.
pub struct Setting {
    pub section: String,
    pub subsection: Option<String>,
    pub key: String,
    pub value: String,
}

/// A file's settings, in order. What is malformed is passed over.
pub fn settings(text: &str) -> Vec<Setting> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut cursor = text.chars().peekable();
    let mut settings = Vec::new();
    let mut section = String::new();
    let mut subsection = None;

    while let Some(&next) = cursor.peek() {
        if next.is_whitespace() {
            cursor.next();
        } else if next == '[' {
            cursor.next();
            section = read_name(&mut cursor);
            subsection = read_subsection(&mut cursor);
        } else if next.is_ascii_alphabetic() {
            settings.push(Setting {
                section: section.clone(),
                subsection: subsection.clone(),
                key: read_name(&mut cursor),
                value: read_value(&mut cursor),
            });
        } else {
            skip_line(&mut cursor);
        }
    }
    settings
}

/// Reads the name of a section or a key, and the spaces after it.
fn read_name(cursor: &mut Cursor) -> String {
    let mut name = String::new();
    while let Some(c) = cursor.next_if(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.')) {
        name.push(c.to_ascii_lowercase());
    }

    while cursor.next_if(|c| matches!(c, ' ' | '\t')).is_some() {}
    name
}

/// Reads the rest of a section's heading, which may hold a name in quotes.
fn read_subsection(cursor: &mut Cursor) -> Option<String> {
    if cursor.next() != Some('"') {
        return None;
    }

    let mut name = String::new();
    while let Some(c) = cursor.next() {
        match c {
            '"' | '\n' => break,
            '\\' => name.extend(cursor.next()),
            _ => name.push(c),
        }
    }
    cursor.next_if_eq(&']');
    Some(name)
}

/// Reads what follows a key, up to the end of its line, without quotes, escapes and comments.
fn read_value(cursor: &mut Cursor) -> String {
    cursor.next_if_eq(&'=');

    let mut value = String::new();
    let mut is_quoted = false;
    while let Some(c) = cursor.next() {
        match c {
            '\n' => break,
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => {
                skip_line(cursor);
                break;
            }
            '\\' => match cursor.next() {
                // The value goes on in the next line.
                Some('\n') | None => {}
                Some('n' | 't' | 'b') => value.push(' '),
                Some(escaped) => value.push(escaped),
            },
            _ => value.push(c),
        }
    }
    value.trim().to_owned()
}

fn skip_line(cursor: &mut Cursor) {
    cursor.find(|c| *c == '\n');
}
