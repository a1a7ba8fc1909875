//! Turns another tool's JSON or YAML into the Markdown that says the same.

use serde_json::{Map, Value};

use crate::document::front_matter::{self, Entry};
use crate::document::items::indent;
use crate::document::meanings::{Meaning, Meanings};
use crate::document::wording::in_words;
use crate::text::names::camel_case_spaced;

/// A longer value is prose, and gets a heading.
const SHORT_VALUE_BYTES: usize = 80;

/// The key of the front matter that says what the work cannot go on without.
pub const WAITS_FOR: &str = "waits for";

/// A note as it is put together: short facts at the top, and a section for each other member.
#[derive(Default)]
struct Markdown {
    facts: Vec<String>,
    sections: String,
}

impl Markdown {
    fn add_text(&mut self, key: &str, text: &str, meanings: &Meanings) {
        let is_content = meanings
            .of_exact(&spaced(key))
            .is_some_and(Meaning::is_content);
        if is_content || text.len() > SHORT_VALUE_BYTES || text.contains('\n') {
            self.add_section(key, text);
        } else if !text.is_empty() {
            self.facts.push(format!("{key}: {text}\n"));
        }
    }

    fn add_section(&mut self, key: &str, text: &str) {
        if !text.is_empty() {
            self.sections += &format!("\n## {}\n{text}\n", heading_for(key));
        }
    }

    fn into_text(self) -> String {
        if self.facts.is_empty() {
            return self.sections;
        }
        format!("---\n{}---\n{}", self.facts.concat(), self.sections)
    }
}

fn spaced(key: &str) -> String {
    camel_case_spaced(key).replace(['_', '-'], " ")
}

/// `next_action` as "Next action".
pub fn heading_for(key: &str) -> String {
    let words = spaced(key).to_lowercase();
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

fn bullet(text: &str) -> String {
    format!("- {}", text.replace('\n', "\n  "))
}

pub fn of_json(object: &Map<String, Value>, meanings: &Meanings) -> String {
    let mut markdown = Markdown::default();

    // GSD marks what only a person can do, and whether the work waits for that.
    let actions = object
        .get("human_actions_pending")
        .and_then(Value::as_array);
    if actions.is_some_and(|all| all.iter().any(|action| action["blocking"] == true)) {
        markdown.add_text(WAITS_FOR, "a person", meanings);
    }

    for (key, value) in object {
        let lines: Vec<_> = match value {
            Value::Array(items) => items.iter().map(|item| bullet(&in_words(item))).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(name, value)| bullet(&format!("{}: {}", spaced(name), in_words(value))))
                .collect(),
            single => {
                markdown.add_text(key, &in_words(single), meanings);
                continue;
            }
        };
        markdown.add_section(key, &lines.join("\n"));
    }
    markdown.into_text()
}

/// Agents write YAML that no parser takes, so it is read one entry at a time. `None` if the text is
/// not a list of entries at all.
pub fn of_yaml(text: &str, meanings: &Meanings) -> Option<String> {
    let (mut entries, body) = front_matter::split(text);

    // A second document's marker would end the entries early, and so would a comment that looks
    // like a heading.
    let lines: Vec<_> = body
        .lines()
        .filter(|line| line.trim_end() != "---")
        .map(with_one_hash)
        .collect();
    let as_front_matter = format!("---\n{}\n---\n", lines.join("\n"));
    if body.contains(char::is_alphanumeric) {
        let (more, _) = front_matter::split(&as_front_matter);
        if more.iter().all(|entry| entry.key.is_empty()) {
            return None;
        }
        entries.extend(more);
    }

    let mut markdown = Markdown::default();
    for entry in entries {
        add_entry(&mut markdown, entry, meanings);
    }
    Some(markdown.into_text())
}

/// Turns `## comment` into `# comment`. Any other line stays as it is.
fn with_one_hash(line: &str) -> &str {
    let hashes = line.len() - line.trim_start_matches('#').len();
    &line[hashes.saturating_sub(1)..]
}

fn add_entry(markdown: &mut Markdown, entry: Entry, meanings: &Meanings) {
    let key = entry.key.as_str();

    match entry.value {
        _ if key.is_empty() => markdown.facts.push(format!("{}\n", entry.source)),
        // In Continuous-Claude's handoffs, this is what the next session should do first.
        front_matter::Value::Text(text) if key == "now" => {
            markdown.add_section("do this first", &text);
        }
        front_matter::Value::Text(text) => markdown.add_text(key, &text, meanings),
        front_matter::Value::List(items) => {
            let bullets: Vec<_> = items.iter().map(|item| bullet(item)).collect();
            markdown.add_section(key, &bullets.join("\n"));
        }
        front_matter::Value::Nested => markdown.add_section(key, &nested_as_list(&entry.source)),
    }
}

/// The lines below an entry's key as a list, with an item for each of the outermost.
fn nested_as_list(source: &str) -> String {
    let after_key = source.split_once(':').map_or("", |(_, rest)| rest);
    let lines: Vec<_> = after_key
        .lines()
        .filter(|it| !it.trim().is_empty())
        .collect();
    let margin = lines.iter().map(|line| indent(line)).min().unwrap_or(0);

    let mut list = Vec::new();
    for line in lines {
        let content = line.trim();
        let content = content.strip_prefix("- ").unwrap_or(content);
        let Some(text) = pair_in_words(content) else {
            continue;
        };

        let is_outermost = indent(line) == margin;
        let is_an_item = line.trim_start().starts_with("- ") || text.contains(": ");
        list.push(match (is_outermost, is_an_item) {
            (true, _) => format!("- {text}"),
            (false, true) => format!("  - {text}"),
            (false, false) => format!("  {text}"),
        });
    }
    list.join("\n")
}

/// A line such as `size: "64 MiB"` without YAML's own marks; `None` if its value is an empty list.
fn pair_in_words(content: &str) -> Option<String> {
    let (key, value) = match content.split_once(": ") {
        Some(pair) if !content.starts_with(['"', '\'']) => pair,
        _ => return Some(front_matter::unquoted(content).to_owned()),
    };

    let value = match value.trim() {
        "[]" | "{}" => return None,
        "|" | "|-" | ">" | ">-" => "",
        value => value,
    };
    let listed = value.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let value = front_matter::unquoted(listed.unwrap_or(value));

    if key == "task" {
        return Some(value.to_owned());
    }
    Some(format!("{key}: {value}"))
}
