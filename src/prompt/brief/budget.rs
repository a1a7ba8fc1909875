//! Cuts a brief down to its budget.
//!
//! Every part gets the same allowance, the largest with which the brief fits, so one huge note
//! cannot crowd out a short list. Essential parts are cut only once all the others are gone.

use serde::Serialize;

use crate::error::Result;
use crate::text::excerpt;

/// Less of an item than this says nothing.
const SHORTEST_EXCERPT: usize = 40;
/// What an item costs beyond its text.
const ITEM_OVERHEAD: usize = 3;
/// How many cut parts are named; the rest are counted.
const NAMED_OMISSIONS: usize = 16;
/// However many sections a document has, no more than this many share the budget.
const SECTIONS: usize = 12;

/// Which end of a list survives a cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    First,
    Last,
}

#[derive(Clone, Serialize)]
pub struct Part {
    key: &'static str,
    title: String,
    style: &'static str,
    items: Vec<String>,
    #[serde(skip)]
    keep: Keep,
    #[serde(skip)]
    essential: bool,
    /// Left out as soon as anything must be.
    #[serde(skip)]
    first_to_go: bool,
    /// Earlier items exist that were not even loaded.
    #[serde(skip)]
    more: bool,
}

impl Part {
    pub fn list(key: &'static str, title: &str, items: Vec<String>, keep: Keep) -> Option<Self> {
        (!items.is_empty()).then(|| Self {
            items,
            keep,
            style: "list",
            ..Self::prose(key, title, "")
        })
    }

    pub fn prose(key: &'static str, title: &str, text: &str) -> Self {
        let items = if text.is_empty() {
            Vec::new()
        } else {
            vec![text.to_owned()]
        };
        Self {
            key,
            title: title.to_owned(),
            style: "prose",
            items,
            keep: Keep::First,
            essential: false,
            first_to_go: false,
            more: false,
        }
    }

    pub fn styled(self, style: &'static str) -> Self {
        Self { style, ..self }
    }

    pub fn essential(self) -> Self {
        Self {
            essential: true,
            ..self
        }
    }

    pub fn first_to_go(self, first_to_go: bool) -> Self {
        Self {
            first_to_go,
            ..self
        }
    }

    pub fn with_more(self, more: bool) -> Self {
        Self { more, ..self }
    }

    /// The items that fit `allowance`, and whether one of them was shortened.
    fn within(&self, mut allowance: usize) -> (Vec<String>, bool) {
        // One long item leaves room for those after it.
        let longest = if self.items.len() > 1 {
            (allowance / 2).max(SHORTEST_EXCERPT * 4)
        } else {
            allowance
        };
        let (mut kept, mut shortened) = (Vec::new(), false);
        let count = self.items.len();
        for item in (0..count).map(|index| {
            &self.items[if self.keep == Keep::First {
                index
            } else {
                count - 1 - index
            }]
        }) {
            let room = allowance.saturating_sub(ITEM_OVERHEAD).min(longest);
            if item.len() > room
                && (room < SHORTEST_EXCERPT || (item.len() <= longest && !kept.is_empty()))
            {
                break;
            }
            shortened |= item.len() > room;
            kept.push(shorten(item, room));
            allowance -= item.len().min(room) + ITEM_OVERHEAD.min(allowance);
        }
        if self.keep == Keep::Last {
            kept.reverse();
        }
        (kept, shortened)
    }
}

fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!(
        "{}…",
        text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))].trim_end()
    )
}

/// A brief's content after cutting.
pub struct Cut {
    pub task: String,
    pub parts: Vec<Part>,
    pub omitted: Vec<String>,
}

fn cut(task: &str, parts: &[Part], essential_allowance: usize, other_allowance: usize) -> Cut {
    let task_allowance = (essential_allowance / 2).max(SHORTEST_EXCERPT * 3);
    let mut cut = Cut {
        task: shorten(task, task_allowance),
        parts: Vec::new(),
        omitted: Vec::new(),
    };
    cut.omitted
        .extend((task.len() > task_allowance).then(|| "part of the task".to_owned()));
    let mut sections = 0;
    for part in parts {
        sections += usize::from(part.key == "section");
        let crowded = (part.first_to_go || (part.key == "section" && sections > SECTIONS))
            && other_allowance < usize::MAX;
        let allowance = if part.essential {
            essential_allowance
        } else if crowded {
            0
        } else {
            other_allowance
        };
        let (items, shortened) = part.within(allowance);
        let name = || {
            if part.key == "section" {
                format!("\"{}\"", excerpt(&part.title, 30))
            } else {
                part.title.to_lowercase()
            }
        };
        let shown = !items.is_empty() || (part.items.is_empty() && allowance > part.title.len());
        cut.omitted.extend(match part.items.len() - items.len() {
            _ if !shown => Some(name()),
            _ if part.more => Some(format!("earlier {}", name())),
            0 => shortened.then(|| format!("part of {}", name())),
            dropped => Some(format!("{dropped} of {} {}", part.items.len(), name())),
        });
        if shown {
            let title = shorten(&part.title, allowance.max(SHORTEST_EXCERPT * 2));
            cut.parts.push(Part {
                items,
                title,
                ..*part
            });
        }
    }
    if let Some(unnamed) = cut
        .omitted
        .len()
        .checked_sub(NAMED_OMISSIONS)
        .filter(|unnamed| *unnamed > 0)
    {
        cut.omitted
            .splice(NAMED_OMISSIONS.., [format!("{unnamed} more parts")]);
    }
    cut
}

/// Renders as much as fits in `max_bytes`.
pub fn fit(
    task: &str,
    parts: &[Part],
    max_bytes: Option<usize>,
    full_command: &str,
    render: impl Fn(Cut) -> Result<String>,
) -> Result<String> {
    let Some(max_bytes) = max_bytes else {
        return render(cut(task, parts, usize::MAX, usize::MAX));
    };
    let fitting =
        |essential, other| {
            Ok(Some(render(cut(task, parts, essential, other))?)
                .filter(|text| text.len() <= max_bytes))
        };
    let plain_bytes: usize = parts
        .iter()
        .flat_map(|part| &part.items)
        .map(String::len)
        .sum();
    if plain_bytes <= max_bytes
        && let Some(whole) = fitting(usize::MAX, usize::MAX)?
    {
        return Ok(whole);
    }
    let ample = max_bytes.saturating_mul(2);
    if let Some(text) = largest(ample, |other| fitting(ample, other))? {
        return Ok(text);
    }
    // In very little room, the next steps matter more than the template's own lines.
    let steps = parts
        .iter()
        .find(|part| part.key == "next_steps")
        .map_or(&[][..], |part| &part.items);
    let shows_a_step = |essential| {
        steps.is_empty()
            || cut(task, parts, essential, 0)
                .parts
                .iter()
                .any(|part| part.key == "next_steps")
    };
    let framed = largest(ample, |essential| {
        Ok(fitting(essential, 0)?.map(|text| (text, essential)))
    })?;
    Ok(match framed {
        Some((text, essential)) if shows_a_step(essential) => text,
        _ => unframed(task, steps, max_bytes, full_command),
    })
}

fn unframed(task: &str, steps: &[String], max_bytes: usize, full_command: &str) -> String {
    let ending = format!("\nLeft out to fit: the rest. See all: {full_command}\n");
    let steps: String = steps
        .iter()
        .take(max_bytes / 8)
        .map(|step| format!("\nNext: {}", excerpt(step, max_bytes)))
        .collect();
    let start = format!("# Handoff: {}{steps}", excerpt(task, max_bytes / 3));
    let text = shorten(
        &crate::text::printable(&start),
        max_bytes.saturating_sub(ending.len()),
    ) + &ending;
    text[..text.floor_char_boundary(max_bytes)].to_owned()
}

/// The text for the largest allowance that fits, to within a sixteenth.
fn largest<T>(most: usize, fitting: impl Fn(usize) -> Result<Option<T>>) -> Result<Option<T>> {
    let Some(mut best) = fitting(0)? else {
        return Ok(None);
    };
    let (mut low, mut high) = (0, most);
    while high - low > (low / 16).max(8) {
        let middle = low + (high - low) / 2;
        match fitting(middle)? {
            Some(text) => (best, low) = (text, middle),
            None => high = middle,
        }
    }
    Ok(Some(best))
}
