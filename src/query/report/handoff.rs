//! A handoff as the report shows it, cut to a size that keeps the page small.

use serde::Serialize;

use crate::model::handoff::{Field, FieldKind, Handoff};
use crate::model::items::Answer;
use crate::text::{excerpt, printable};

/// How many items of a list are shown, and how many sections.
const MOST_ITEMS: usize = 20;
/// The characters that the items of a list share, and the fewest that any item gets.
const LIST_CHARS: usize = 1200;
const ITEM_CHARS: usize = 300;
const TITLE_CHARS: usize = 80;
const TASK_CHARS: usize = 300;
const STATUS_CHARS: usize = 40;
/// The most characters of a name or a path.
pub const NAME_CHARS: usize = 200;

#[derive(Serialize)]
pub struct ShownHandoff {
    hash: String,
    task: String,
    status: String,
    actor: String,
    time: String,
    parts: Vec<Part>,
}

/// A title and its items. The page reads it as a pair.
#[derive(Serialize)]
struct Part(String, Vec<String>);

impl Part {
    /// The part, unless it has nothing to show.
    fn new(title: &str, items: &[String]) -> Option<Self> {
        if items.iter().all(String::is_empty) {
            return None;
        }

        let chars = ITEM_CHARS.max(LIST_CHARS / items.len());
        let first = items.iter().take(MOST_ITEMS);
        let mut shown: Vec<_> = first.map(|item| shortened(item, chars)).collect();
        if items.len() > MOST_ITEMS {
            shown.push(format!("and {} more", items.len() - MOST_ITEMS));
        }
        Some(Self(shortened(title, TITLE_CHARS), shown))
    }

    fn prose(title: &str, text: &String) -> Option<Self> {
        Self::new(title, std::slice::from_ref(text))
    }
}

impl ShownHandoff {
    pub fn new(handoff: &Handoff) -> Self {
        let mut parts = Vec::new();
        for field in shown_fields() {
            parts.extend(Part::new(field.title(), handoff.list(field)));
        }
        let answers: Vec<_> = handoff.answers.iter().map(Answer::in_a_line).collect();
        parts.extend(Part::new("Answers", &answers));
        parts.extend(Part::prose("Notes", &handoff.notes));
        for section in handoff.sections.iter().take(MOST_ITEMS) {
            parts.extend(Part::prose(&section.heading, &section.text));
        }

        Self {
            hash: handoff.hash.short(),
            task: shortened(&handoff.task, TASK_CHARS),
            status: shortened(&handoff.status, STATUS_CHARS),
            actor: shortened(&handoff.actor, NAME_CHARS),
            time: handoff.timestamp.clone(),
            parts,
        }
    }
}

/// The lists that the report shows, in its order: what is still to do, the other prose, and files.
fn shown_fields() -> Vec<Field> {
    const FIRST: [Field; 4] = [
        Field::NextSteps,
        Field::Blockers,
        Field::OpenQuestions,
        Field::InProgress,
    ];

    let mut prose = FIRST.to_vec();
    let mut files = Vec::new();
    for &field in Field::ALL {
        if FIRST.contains(&field) {
            continue;
        }
        match field.kind() {
            FieldKind::Prose | FieldKind::Standing(_) | FieldKind::Check => prose.push(field),
            FieldKind::Path if field != Field::KeyDirs => files.push(field),
            // Folders and patterns help an agent to search, and tell a reader little.
            FieldKind::Path | FieldKind::Code => {}
        }
    }
    [prose, files].concat()
}

/// The text made printable. It keeps its line breaks unless it has to be cut.
pub fn shortened(text: &str, max_chars: usize) -> String {
    if text.chars().count() <= max_chars {
        return printable(text).into_owned();
    }
    printable(&excerpt(text, max_chars)).into_owned()
}
