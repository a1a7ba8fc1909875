//! Cuts a brief down to its budget.
//!
//! Every part gets the same allowance, the largest with which the brief fits, so one huge note
//! cannot crowd out a short list. Essential parts are cut only once all the others are gone, and
//! rules last of all.

use std::rc::Rc;

use serde::Serialize;

use super::note::NoteText;
use crate::error::Result;
use crate::model::handoff::Field;
use crate::text::{excerpt, printable};

/// Less of an item than this says nothing.
const SHORTEST_EXCERPT: usize = 40;
/// However small the allowance is, these are not shortened to fewer bytes.
const TITLE_BYTES: usize = 80;
const TASK_BYTES: usize = 120;
/// An item of up to this length is never shortened merely to leave room for the others.
const SHORT_ITEM_BYTES: usize = 160;
/// What an item costs beyond its text.
const ITEM_OVERHEAD: usize = 3;

/// Rules are cut rather than leave each essential part less than this.
const LEAST_ESSENTIAL_BYTES: usize = 600;

/// How many cut parts are named; the rest are counted.
const NAMED_OMISSIONS: usize = 16;
/// How much of a section's title names it among them.
const OMITTED_TITLE_CHARS: usize = 30;
/// However many sections a document has, no more than this many share the budget.
const SECTIONS: usize = 12;

/// The key of every part that is one of a document's own sections.
pub const SECTION_KEY: &str = "section";
/// The allowance with which nothing is cut.
const UNLIMITED: usize = usize::MAX;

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
    priority: Priority,
    /// True if there are earlier items that were not even loaded.
    #[serde(skip)]
    has_earlier: bool,
    /// How many items are shown in a brief with a budget, however much room it has.
    #[serde(skip)]
    most_items: usize,
    /// An imported note, which has its own way of being cut. What is kept becomes the one item.
    #[serde(skip)]
    note: Option<Rc<NoteText>>,
}

/// The items of a part that fit its allowance.
struct KeptItems {
    items: Vec<String>,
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

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    fn is_next_steps(&self) -> bool {
        self.key == Field::NextSteps.key()
    }

    fn items_within(&self, allowance: usize, most_items: usize) -> KeptItems {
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
    fn whole_omission(&self) -> String {
        let total = self.items.len();
        if matches!(self.style, Style::Prose) || self.has_earlier {
            return self.name();
        }
        format!("{total} of {total} {}", self.name())
    }

    /// What is missing from this part if it is shown with only these items.
    fn omission(&self, kept: &KeptItems) -> Option<String> {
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
fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }

    let end = text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", text[..end].trim_end())
}

/// How many bytes each part may take.
#[derive(Clone, Copy)]
struct Allowance {
    binding: usize,
    essential: usize,
    other: usize,
    /// Whether not even the lists that have a most number of items are cut.
    is_full: bool,
}

impl Allowance {
    const FULL: Self = Self {
        is_full: true,
        ..Self::UNLIMITED
    };

    const UNLIMITED: Self = Self::of(UNLIMITED, UNLIMITED, UNLIMITED);

    const fn of(binding: usize, essential: usize, other: usize) -> Self {
        Self {
            binding,
            essential,
            other,
            is_full: false,
        }
    }

    /// `sections_so_far` counts the document's own sections up to and including this part.
    fn for_part(self, part: &Part, sections_so_far: usize) -> usize {
        match part.priority {
            Priority::Binding => return self.binding,
            Priority::Essential => return self.essential,
            Priority::Normal | Priority::FirstToGo => {}
        }

        let is_surplus = part.priority == Priority::FirstToGo
            || (part.key == SECTION_KEY && sections_so_far > SECTIONS);
        if is_surplus && self.other != UNLIMITED {
            return 0;
        }
        self.other
    }
}

/// A brief's content after cutting.
pub struct Cut {
    pub task: String,
    pub parts: Vec<Part>,
    pub omitted: Vec<String>,
}

impl Cut {
    /// With nothing left out.
    pub fn whole(task: &str, parts: &[Part]) -> Self {
        Self::new(task, parts, Allowance::FULL)
    }

    fn new(task: &str, parts: &[Part], allowance: Allowance) -> Self {
        let task_allowance = (allowance.essential / 2).max(TASK_BYTES);
        let mut cut = Self {
            task: shorten(task, task_allowance),
            parts: Vec::new(),
            omitted: Vec::new(),
        };
        if task.len() > task_allowance {
            cut.omitted.push("part of the task".to_owned());
        }

        let mut sections_so_far = 0;
        for part in parts {
            if let Some(note) = &part.note {
                cut.add_note(part, note, allowance);
                continue;
            }

            if part.key == SECTION_KEY {
                sections_so_far += 1;
            }
            let most_items = if allowance.is_full {
                usize::MAX
            } else {
                part.most_items
            };
            cut.add(part, allowance.for_part(part, sections_so_far), most_items);
        }

        if cut.omitted.len() > NAMED_OMISSIONS {
            let unnamed = cut.omitted.len() - NAMED_OMISSIONS;
            cut.omitted.truncate(NAMED_OMISSIONS);
            cut.omitted.push(format!("{unnamed} more parts"));
        }
        cut
    }

    fn add_note(&mut self, part: &Part, note: &NoteText, allowance: Allowance) {
        let kept = note.within(allowance.binding, allowance.other);

        for heading in kept.cut_headings {
            let heading = excerpt(&heading, OMITTED_TITLE_CHARS);
            self.omitted.push(format!("from \"{heading}\""));
        }
        if !kept.text.is_empty() {
            self.parts.push(Part {
                items: vec![kept.text],
                ..part.clone()
            });
        }
    }

    fn add(&mut self, part: &Part, allowance: usize, most_items: usize) {
        let kept = part.items_within(allowance, most_items);

        // A section may be a heading with nothing under it, and is then shown if that fits.
        let is_shown = if part.is_empty() {
            allowance > part.title.len()
        } else {
            !kept.items.is_empty()
        };
        if !is_shown {
            self.omitted.push(part.whole_omission());
            return;
        }

        self.omitted.extend(part.omission(&kept));
        self.parts.push(Part {
            title: shorten(&part.title, allowance.max(TITLE_BYTES)),
            items: kept.items,
            note: None,
            ..*part
        });
    }
}

/// Renders as much as fits in `max_bytes`. `full_command` is the one that shows all of it.
pub fn fit(
    task: &str,
    parts: &[Part],
    max_bytes: Option<usize>,
    full_command: &str,
    render: impl Fn(Cut) -> Result<String>,
) -> Result<String> {
    let Some(max_bytes) = max_bytes else {
        return render(Cut::whole(task, parts));
    };
    let render_if_it_fits = |allowance| {
        let text = render(Cut::new(task, parts, allowance))?;
        Ok((text.len() <= max_bytes).then_some(text))
    };

    // A brief whose items alone are too long is not worth rendering whole.
    let item_bytes: usize = parts
        .iter()
        .flat_map(|part| &part.items)
        .map(String::len)
        .sum();
    if item_bytes <= max_bytes
        && let Some(whole) = render_if_it_fits(Allowance::UNLIMITED)?
    {
        return Ok(whole);
    }

    // One item may take half of an allowance, so this one cuts nothing that could fit.
    let ample = max_bytes.saturating_mul(2);
    let steps = match parts.iter().find(|part| part.is_next_steps()) {
        Some(part) => part.items.as_slice(),
        None => &[],
    };

    // Each way of cutting goes deeper than the one before it.
    let ways: [&dyn Fn(usize) -> Allowance; 3] = [
        &|other| Allowance::of(ample, ample, other),
        &|essential| Allowance::of(ample, LEAST_ESSENTIAL_BYTES + essential, 0),
        &|binding| Allowance::of(binding, binding.min(LEAST_ESSENTIAL_BYTES), 0),
    ];
    for allowance_for in ways {
        let fitted = largest_fitting(ample, |size| render_if_it_fits(allowance_for(size)))?;
        if let Some(fitted) = fitted {
            let cut = Cut::new(task, parts, allowance_for(fitted.allowance));
            if steps.is_empty() || cut.parts.iter().any(Part::is_next_steps) {
                return Ok(fitted.text);
            }
        }
    }

    // In very little room, the next steps matter more than the template's own lines.
    Ok(without_template(task, steps, max_bytes, full_command))
}

fn without_template(task: &str, steps: &[String], max_bytes: usize, full_command: &str) -> String {
    // No more steps than this could fit, even if each were one letter.
    let most_steps = max_bytes / "\nNext: x".len();

    let mut start = format!("# Handoff: {}", excerpt(task, max_bytes / 3));
    for step in steps.iter().take(most_steps) {
        start.push_str("\nNext: ");
        start.push_str(&excerpt(step, max_bytes));
    }

    let ending = format!("\nLeft out to fit: the rest. See all: {full_command}\n");
    let mut text = shorten(&printable(&start), max_bytes.saturating_sub(ending.len()));
    text.push_str(&ending);
    text.truncate(text.floor_char_boundary(max_bytes));
    text
}

struct Fitted {
    allowance: usize,
    text: String,
}

/// Bisects for the largest allowance up to `most` with which the brief fits.
fn largest_fitting(
    most: usize,
    render_if_it_fits: impl Fn(usize) -> Result<Option<String>>,
) -> Result<Option<Fitted>> {
    let Some(text) = render_if_it_fits(0)? else {
        return Ok(None);
    };
    let mut best = Fitted { allowance: 0, text };
    let mut too_large = most;

    // Each try is a whole rendering, so the search stops within a sixteenth or eight bytes.
    while too_large - best.allowance > (best.allowance / 16).max(8) {
        let allowance = best.allowance + (too_large - best.allowance) / 2;
        match render_if_it_fits(allowance)? {
            Some(text) => best = Fitted { allowance, text },
            None => too_large = allowance,
        }
    }
    Ok(Some(best))
}
