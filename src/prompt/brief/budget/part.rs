//! One section of a brief, and what is left of it within an allowance.

use std::rc::Rc;

use serde::Serialize;

use crate::model::handoff::Field;
use crate::prompt::brief::note::NoteText;
use crate::text::excerpt;

/// Less of an item than this says nothing.
const SHORTEST_EXCERPT: usize = 40;
/// An item of up to this length is never shortened merely to leave room for the others.
const SHORT_ITEM_BYTES: usize = 160;
/// What an item costs beyond its text.
const ITEM_OVERHEAD: usize = 3;
/// How much of a section's title names it among the omissions.
pub(super) const OMITTED_TITLE_CHARS: usize = 30;

/// The key of every part that is one of a document's own sections.
pub const SECTION_KEY: &str = "section";

/// Which end of a list survives a cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    First,
    Last,
    /// The first item, and then the last ones.
    Ends,
}

/// How the template lays out a part's items.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    List,
    Steps,
    Code,
    Prose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// The part holds what the agent must keep to.
    Binding,
    Essential,
    Normal,
    /// The part is left out as soon as anything must be.
    FirstToGo,
}

/// One section of a brief.
#[derive(Clone, Serialize)]
pub struct Part {
    pub key: &'static str,
    pub title: String,
    pub style: Style,
    pub items: Vec<String>,
    #[serde(skip)]
    keep: Keep,
    #[serde(skip)]
    pub(super) priority: Priority,
    /// True if there are earlier items that were not even loaded.
    #[serde(skip)]
    has_earlier: bool,
    /// How many items are shown in a brief with a budget, however much room it has.
    #[serde(skip)]
    pub(super) most_items: usize,
    /// An imported note, which has its own way of being cut. What is kept becomes the one item.
    #[serde(skip)]
    pub(super) note: Option<Rc<NoteText>>,
}

/// The items of a part that fit its allowance.
pub(super) struct KeptItems {
    pub(super) items: Vec<String>,
    is_any_shortened: bool,
}

impl Part {
    pub fn list(key: &'static str, title: &str, items: Vec<String>) -> Self {
        Self {
            key,
            title: title.to_owned(),
            style: Style::List,
            items,
            keep: Keep::First,
            priority: Priority::Normal,
            has_earlier: false,
            most_items: usize::MAX,
            note: None,
        }
    }

    pub fn note(title: &str, note: NoteText) -> Self {
        Self {
            note: Some(Rc::new(note)),
            ..Self::prose("note", title, "")
        }
    }

    pub fn prose(key: &'static str, title: &str, text: &str) -> Self {
        let mut items = Vec::new();
        if !text.is_empty() {
            items.push(text.to_owned());
        }
        Self::list(key, title, items).styled(Style::Prose)
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    pub fn keeping(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }

    pub fn with_priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    pub fn essential(self) -> Self {
        self.with_priority(Priority::Essential)
    }

    pub fn binding(self) -> Self {
        self.with_priority(Priority::Binding)
    }

    pub fn is_binding(&self) -> bool {
        self.priority == Priority::Binding
    }

    pub fn at_most(self, most_items: usize) -> Self {
        Self { most_items, ..self }
    }

    pub fn with_earlier_left_out(self) -> Self {
        Self {
            has_earlier: true,
            ..self
        }
    }

    /// The part as it is shown, with only these items and a title of at most this many bytes.
    pub(super) fn cut_to(&self, kept: KeptItems, title_bytes: usize) -> Self {
        Self {
            title: shorten(&self.title, title_bytes),
            items: kept.items,
            note: None,
            ..*self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn is_next_steps(&self) -> bool {
        self.key == Field::NextSteps.key()
    }

    pub(super) fn items_within(&self, allowance: usize, most_items: usize) -> KeptItems {
        // One long item leaves room for those after it.
        let longest = if self.items.len() > 1 {
            (allowance / 2).max(SHORT_ITEM_BYTES)
        } else {
            allowance
        };

        match self.keep {
            Keep::First => take_within(self.items.iter().take(most_items), allowance, longest),
            Keep::Last => {
                let newest = self.items.iter().rev().take(most_items);
                let mut kept = take_within(newest, allowance, longest);
                kept.items.reverse();
                kept
            }
            Keep::Ends => {
                let (first, rest) = self.items.split_at(self.items.len().min(1));
                let wanted = first.iter().chain(rest.iter().rev()).take(most_items);
                let mut kept = take_within(wanted, allowance, longest);
                if let Some((_, newest)) = kept.items.split_first_mut() {
                    newest.reverse();
                }
                kept
            }
        }
    }

    /// What the list of omissions calls this part.
    fn name(&self) -> String {
        if self.key == SECTION_KEY {
            format!("\"{}\"", excerpt(&self.title, OMITTED_TITLE_CHARS))
        } else {
            // What follows a comma only says how the part is ordered, or how old it is.
            let title = self.title.split(", ").next().unwrap_or_default();
            title.replace("Observed: ", "").to_lowercase()
        }
    }

    /// What is missing if none of this part is shown.
    pub(super) fn whole_omission(&self) -> String {
        let total = self.items.len();
        if matches!(self.style, Style::Prose) || self.has_earlier {
            return self.name();
        }
        format!("{total} of {total} {}", self.name())
    }

    /// What is missing from this part if it is shown with only these items.
    pub(super) fn omission(&self, kept: &KeptItems) -> Option<String> {
        let total = self.items.len();
        let dropped = total - kept.items.len();

        if self.has_earlier {
            Some(format!("earlier {}", self.name()))
        } else if dropped > 0 {
            Some(format!("{dropped} of {total} {}", self.name()))
        } else if kept.is_any_shortened {
            Some(format!("part of {}", self.name()))
        } else {
            None
        }
    }
}

/// Takes items until the allowance is used up, shortening any that is over `longest`.
fn take_within<'a>(
    items: impl Iterator<Item = &'a String>,
    mut allowance: usize,
    longest: usize,
) -> KeptItems {
    let mut kept = KeptItems {
        items: Vec::new(),
        is_any_shortened: false,
    };

    for item in items {
        let room = allowance.saturating_sub(ITEM_OVERHEAD).min(longest);
        if item.len() > room {
            // An item of ordinary length is shown whole or not at all, unless it is the first.
            let may_be_shortened = item.len() > longest || kept.items.is_empty();
            if !may_be_shortened || room < SHORTEST_EXCERPT {
                break;
            }
            kept.is_any_shortened = true;
        }

        kept.items.push(shorten(item, room));
        allowance = allowance.saturating_sub(item.len().min(room) + ITEM_OVERHEAD);
    }
    kept
}

/// The text, cut with an ellipsis if it is over `bytes` long.
pub(super) fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }

    let end = text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", text[..end].trim_end())
}
