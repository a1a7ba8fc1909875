//! Cuts a brief down to its budget.
//!
//! Every part gets the same allowance, the largest with which the brief fits, so one huge note
//! cannot crowd out a short list. Essential parts are cut only once all the others are gone, and
//! rules last of all.

mod part;

use super::note::NoteText;
use crate::error::Result;
use crate::text::{excerpt, printable};
pub use part::{Keep, Part, Priority, SECTION_KEY, Style};
use part::{OMITTED_TITLE_CHARS, shorten};

/// However small the allowance is, these are not shortened to fewer bytes.
const TITLE_BYTES: usize = 80;
const TASK_BYTES: usize = 120;

/// Rules are cut rather than leave each essential part less than this.
const LEAST_ESSENTIAL_BYTES: usize = 600;

/// How many cut parts are named; the rest are counted.
const NAMED_OMISSIONS: usize = 16;
/// However many sections a document has, no more than this many share the budget.
const MOST_SECTIONS: usize = 12;

/// The allowance with which nothing is cut.
const UNLIMITED: usize = usize::MAX;

/// How many bytes each part may take.
#[derive(Clone, Copy)]
struct Allowance {
    binding: usize,
    essential: usize,
    other: usize,
    /// Whether even the lists that limit their number of items are shown whole.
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
            || (part.key == SECTION_KEY && sections_so_far > MOST_SECTIONS);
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
            let mut shown = part.clone();
            shown.items = vec![kept.text];
            self.parts.push(shown);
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
        self.parts
            .push(part.cut_to(kept, allowance.max(TITLE_BYTES)));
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

    // Each way of cutting goes deeper than the one before it: first the other parts shrink, then
    // the essential ones, and last the rules.
    let ways: [&dyn Fn(usize) -> Allowance; 3] = [
        &|other| Allowance::of(ample, ample, other),
        &|essential| Allowance::of(ample, LEAST_ESSENTIAL_BYTES + essential, 0),
        &|binding| Allowance::of(binding, binding.min(LEAST_ESSENTIAL_BYTES), 0),
    ];
    for allowance_for in ways {
        let fitted = largest_fitting(ample, |size| render_if_it_fits(allowance_for(size)))?;
        let Some(fitted) = fitted else {
            continue;
        };

        let cut = Cut::new(task, parts, allowance_for(fitted.allowance));
        let keeps_the_steps = steps.is_empty() || cut.parts.iter().any(Part::is_next_steps);
        if keeps_the_steps {
            return Ok(fitted.text);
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
