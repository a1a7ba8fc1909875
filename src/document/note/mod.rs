//! Reads a note that anyone may have written, in any form.
//!
//! A wrong guess is worse than none. So a field is filled only on good evidence, and all the rest
//! stays in sections, under its own headings and in its own order.

mod dating;
mod entries;
mod labels;
mod lists;
mod marks;
mod passages;
mod standing;
mod structured;
mod task;
mod title;
mod tree;
mod words;
mod work;

use indexmap::IndexSet;

use super::dialect::Dialect;
use super::front_matter::{self, Entry, Value};
use super::items::{self, bare};
use super::meanings::{Meaning, Meanings, read_status, says_nothing};
use super::parsed::{Document, VALUE_CHARS};
use crate::model::handoff::{Field, Status};
use tree::Section;
use words::{Words, is_numbered};
use work::Work;

pub use lists::is_surely_a_path;
pub use passages::{Chapter, cautions, chapters};
pub use structured::{of_json, of_yaml};
pub use title::is_generic as is_generic_title;

/// The keys of front matter that name the work where no task is given, the best first.
const NAMING_KEYS: [&str; 5] = [
    "phase_name",
    "milestone_name",
    "current_phase_name",
    "phase",
    "milestone",
];
/// A longer status that is none of ours is prose, and stays in the text.
const STATUS_WORDS: usize = 3;

pub fn read(markdown: &str, meanings: &Meanings) -> Document {
    let (entries, body) = front_matter::split(markdown);
    let mut sections = labels::sections_and_labels(body, meanings);
    let mut document = Document {
        is_note: true,
        ..Document::default()
    };

    let mut unknown_entries = document.take_front_matter(&entries, meanings);

    // Beside GSD's `total_tasks`, a `task` says how far the work has got and not what it is.
    if text_of(&entries, "total_tasks").is_some()
        && text_of(&entries, "phase").is_some()
        && let Some(position) = document.handoff.task.take()
    {
        unknown_entries.push(format!("task: {position}"));
    }
    document.time = document.time.max(dating::stated_time(&sections));
    document.find_task(&entries, &mut sections);
    document.take_values(&mut sections);

    let as_written = sections.clone();
    let work = take_work(&mut sections, meanings);
    document.find_status(&entries, &as_written, &work);
    document.take_lists(&mut sections, &work);
    document.suggest_the_first_step(&work);

    document.keep_the_rest(&sections, &as_written, meanings);
    if !work.repeated_steps.is_empty() {
        let list = format!("- {}", work.repeated_steps.join("\n- "));
        document.add_section("Steps as also written", list);
    }
    if !unknown_entries.is_empty() {
        document.add_section("Front matter", unknown_entries.join("\n"));
    }
    document
}

/// Takes what is done, under way and next out of the sections. If the note has a title such as "Next
/// session" and no section of next steps, the numbered headings below that title are the steps.
fn take_work(sections: &mut [Section], meanings: &Meanings) -> Work {
    let next = Some(Meaning::List(Field::NextSteps));
    let has_steps = sections.iter().any(|section| section.meaning == next);
    let title = sections.iter().position(|it| it.means(Meaning::Title));

    if let Some(title) = title
        && !has_steps
        && meanings.of_heading(&sections[title].heading) == next
    {
        let is_a_step = |section: &Section| {
            let only_sorts = Words::make_up(&[Words::Groups], &section.heading);
            section.parent == Some(title) && (is_numbered(&section.heading) || only_sorts)
        };
        for section in sections.iter_mut().filter(|it| is_a_step(it)) {
            if matches!(section.meaning, None | Some(Meaning::Checklist)) {
                section.meaning = next;
                section.is_group = true;
            }
        }
    }
    Work::take_from(sections, meanings)
}

fn text_of<'a>(entries: &'a [Entry], key: &str) -> Option<&'a str> {
    match &entries.iter().find(|entry| entry.key == key)?.value {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

impl Document {
    fn find_task(&mut self, entries: &[Entry], sections: &mut [Section]) {
        if self.handoff.task.is_some() {
            return;
        }

        // GSD fills in `milestone_name: milestone` where it knows none.
        let is_a_name = |name: &&str| {
            name.chars().filter(|c| c.is_alphabetic()).count() > 1 && !NAMING_KEYS.contains(name)
        };
        let mut names = NAMING_KEYS.iter().filter_map(|key| text_of(entries, key));
        let name = names
            .find(is_a_name)
            .map(|it| it.trim_start_matches(['#', ' ']));

        self.handoff.task = task::take_stated(sections, name);
        if self.handoff.task.is_none() {
            self.handoff.suggested_task = task::suggested(sections);
        }
    }

    /// Where nothing else says what the work is, what is to be done does.
    fn suggest_the_first_step(&mut self, work: &Work) {
        let first_line = work.next_steps.first().and_then(|step| step.lines().next());
        if let (None, Some(line)) = (&self.handoff.suggested_task, first_line) {
            self.handoff.suggested_task = Some(line.replace("**", ""));
        }
    }

    /// Takes the status, the branch and the like, where a section holds that and no more.
    fn take_values(&mut self, sections: &mut [Section]) {
        for section in sections.iter_mut().filter(|it| it.is_present()) {
            let Some(meaning) = section.meaning.filter(|it| it.is_one_value()) else {
                continue;
            };
            let text = items::prose(&section.text, Dialect::Free);
            let text = items::after_list_marker(&text).unwrap_or(&text);

            let is_a_value = !text.contains('\n') && text.chars().count() <= VALUE_CHARS;
            if is_a_value && self.try_take_value(meaning, bare(text)) {
                section.text.clear();
            }
        }
    }

    fn find_status(&mut self, entries: &[Entry], sections: &[Section], work: &Work) {
        let written = self.written_status.take();
        let mut status = standing::status_of(written.as_deref(), sections, work);
        if status.is_none() && !work.is_left() && counts_all_as_completed(entries) {
            status = Some(Status::Done);
        }
        if text_of(entries, structured::WAITS_FOR).is_some() {
            status = Some(Status::Blocked);
        }
        self.handoff.status = status.map(|status| status.as_str().to_owned());

        let Some(written) = written else {
            return;
        };
        let reading = read_status(&written);
        let is_told = reading.is_some_and(|it| !it.says_more && Some(it.status) == status);

        if status.is_none() && written.split_whitespace().count() <= STATUS_WORDS {
            self.handoff.status = Some(written);
        } else if !is_told {
            self.written_status = Some(written);
        }
    }

    fn take_lists(&mut self, sections: &mut [Section], work: &Work) {
        for section in sections.iter_mut().filter(|it| it.is_present()) {
            match section.meaning {
                // A heading with no items still says that its list is empty.
                Some(Meaning::List(
                    field @ (Field::Accomplished | Field::InProgress | Field::NextSteps),
                )) => {
                    self.list(field);
                }
                Some(Meaning::List(field)) => {
                    let items = lists::take_items(section, field);
                    self.list(field).extend(items);
                }
                Some(Meaning::Notes) => {
                    let text = items::prose(&std::mem::take(&mut section.text), Dialect::Free);
                    self.add_notes(if says_nothing(&text) { "" } else { &text });
                }
                _ => {}
            }
        }

        for (field, items) in [
            (Field::Accomplished, work.accomplished.clone()),
            (Field::InProgress, work.in_progress.clone()),
            (Field::NextSteps, work.next_steps.clone()),
        ] {
            if !items.is_empty() {
                self.list(field).extend(items);
            }
        }
    }

    /// Keeps what no field has taken. Of a section that is used up, a heading that said more than its
    /// meaning is listed.
    fn keep_the_rest(&mut self, sections: &[Section], as_written: &[Section], meanings: &Meanings) {
        let mut wordy = IndexSet::new();

        for (section, before) in sections.iter().zip(as_written) {
            let heading = &section.heading;
            let text = items::prose(&section.text, Dialect::Free);
            let is_a_list = matches!(section.meaning, Some(Meaning::List(_)));
            let is_used_up = text.is_empty() || (is_a_list && says_nothing(&text));

            if !is_used_up {
                self.add_section(heading, text);
            } else if heading.is_empty() || self.stands_for(section, meanings) {
                continue;
            } else if section.meaning.is_some() || before.text != section.text {
                wordy.insert(heading.clone());
            } else {
                self.add_section(heading, String::new());
            }
        }

        if let Some(written) = self.written_status.take() {
            self.add_section("Status as written", written);
        }
        self.list_lost_headings(wordy);
    }

    /// Whether the fields say all that this heading does.
    fn stands_for(&self, section: &Section, meanings: &Meanings) -> bool {
        if section.meaning == Some(Meaning::Title) {
            let task = self.handoff.task.as_deref();
            return title::specific_part(&section.heading).is_none_or(|it| Some(it) == task);
        }
        section.is_present() && !section.is_group && !meanings.says_more(&section.heading)
    }
}

/// GSD's state file counts the phases of a milestone.
fn counts_all_as_completed(entries: &[Entry]) -> bool {
    let Some(progress) = entries.iter().find(|entry| entry.key == "progress") else {
        return false;
    };
    let count = |key: &str| {
        let (_, rest) = progress.source.split_once(key)?;
        rest.lines().next()?.trim().parse::<u32>().ok()
    };

    match count("total_phases:") {
        None | Some(0) => false,
        total => total == count("completed_phases:"),
    }
}
