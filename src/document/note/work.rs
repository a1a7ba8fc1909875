//! What a note says is done, under way and next.

use std::collections::HashSet;

use super::entries::{Entry, Form, entries};
use super::marks::{Mark, mark_of, status_in};
use super::tree::Section;
use super::words::{Words, is_numbered};
use crate::document::dialect::Dialect;
use crate::document::items;
use crate::document::meanings::{Meaning, Meanings};
use crate::model::handoff::Field;

const NEXT: Meaning = Meaning::List(Field::NextSteps);
const ACCOMPLISHED: Meaning = Meaning::List(Field::Accomplished);
const IN_PROGRESS: Meaning = Meaning::List(Field::InProgress);

/// How plainly the note says that a step comes soon. The plainest go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    First,
    Next,
    /// Under a heading such as "For the next session", which may hold anything.
    Vague,
    Remaining,
    /// Only by its own mark.
    Marked,
}

#[derive(Default)]
pub struct Work {
    pub accomplished: Vec<String>,
    pub in_progress: Vec<String>,
    pub next_steps: Vec<String>,
    /// Steps that say one of those again, with some detail in brackets.
    pub repeated_steps: Vec<String>,
    /// The steps in the note's own order.
    steps: Vec<(Urgency, String)>,
    /// True if something is in progress. What stands under a heading such as "Current focus" does not
    /// count, since that is often left standing after the work is done.
    is_under_way: bool,
    /// True if a list of next steps or a checklist has entries, and none of them is left to do.
    pub has_a_finished_list: bool,
    /// True if a section on what is next holds something that could not be taken for a step.
    pub has_unclear_steps: bool,
}

impl Work {
    /// Takes the items out of the sections. What is no item stays in its section.
    pub fn take_from(sections: &mut [Section], meanings: &Meanings) -> Self {
        let mut work = Self::default();
        let urgencies = urgencies(sections, meanings);

        let has_plain_steps = sections
            .iter()
            .zip(&urgencies)
            .any(|(section, urgency)| section.means(NEXT) && *urgency <= Urgency::Next);
        for (index, urgency) in urgencies.into_iter().enumerate() {
            let is_passed_over = urgency == Urgency::Vague && has_plain_steps;
            if sections[index].is_present() && !is_passed_over {
                work.take_section(sections, index, urgency);
            }
        }

        work.settle_steps();
        work
    }

    /// Puts the most urgent step first, and takes out those that only say an earlier one again.
    fn settle_steps(&mut self) {
        self.steps.sort_by_key(|(urgency, _)| *urgency);

        let mut told = HashSet::new();
        for (_, step) in &self.steps {
            let before_its_details = step.split(" (").next().unwrap_or(step);
            if told.contains(step.as_str()) {
                continue;
            }

            if told.contains(before_its_details) {
                self.repeated_steps.push(step.clone());
            } else {
                self.next_steps.push(step.clone());
            }
            told.insert(step.as_str());
        }
    }

    pub fn is_left(&self) -> bool {
        !self.steps.is_empty() || self.is_under_way
    }

    fn take_section(&mut self, sections: &mut [Section], index: usize, urgency: Urgency) {
        let section = &sections[index];
        let is_about_work = matches!(
            section.meaning,
            Some(NEXT | ACCOMPLISHED | IN_PROGRESS | Meaning::Checklist)
        );
        let may_hold_boxes = matches!(
            section.meaning,
            None | Some(Meaning::Title | Meaning::State | Meaning::Status | Meaning::Task)
        );
        if !is_about_work && !may_hold_boxes {
            return;
        }

        let entries = entries(&section.text);
        let mark = mark_of_section(sections, index);
        let has_boxes = entries.iter().any(|entry| entry.has_box);
        if is_about_work && !has_boxes && is_one_item(section, &entries, mark, urgency) {
            return self.take_whole(&mut sections[index], mark, urgency);
        }

        let has_a_list = entries.iter().any(|entry| entry.form == Form::Listed);
        let opens_with_a_list = entries.first().is_some_and(|it| it.form == Form::Listed);
        let is_mixed = urgency == Urgency::Vague && !opens_with_a_list;
        let topic = topic_of(section);

        let mut left = Vec::new();
        for entry in &entries {
            let is_an_item = match entry.form {
                _ if entry.is_withheld => false,
                Form::Listed if is_mixed => entry.is_numbered || entry.has_box,
                Form::Listed => is_about_work || entry.has_box,
                Form::Prose => is_about_work && !has_a_list && urgency != Urgency::Vague,
                Form::LeadIn | Form::Code | Form::NothingLeft => false,
            };
            let own_mark = entry.mark.or(mark);
            let text = format!("{topic}{}", entry.text);

            let is_taken = is_an_item && self.take_item(section, &text, own_mark, urgency);
            if !is_taken {
                self.note_untaken(section, entry, own_mark, has_a_list);
                left.push(entry);
            }
        }

        if left.len() < entries.len() {
            let lines: Vec<_> = left.iter().map(|entry| entry.as_written()).collect();
            sections[index].text = lines.join("\n");
        }
    }

    /// Notes what an entry that was not taken for a step says of whether the work is finished.
    fn note_untaken(
        &mut self,
        section: &Section,
        entry: &Entry,
        mark: Option<Mark>,
        has_a_list: bool,
    ) {
        if !section.means(NEXT) {
            return;
        }

        if entry.form == Form::NothingLeft || mark == Some(Mark::Deferred) {
            self.has_a_finished_list = true;
        } else if entry.form == Form::Listed || (!has_a_list && entry.form != Form::LeadIn) {
            self.has_unclear_steps = true;
        }
    }

    /// Takes a section as one item: its heading if that is an item's, and its text as the detail.
    fn take_whole(&mut self, section: &mut Section, mark: Option<Mark>, urgency: Urgency) {
        let mut item = items::prose(&section.text, Dialect::Free);
        if section.is_group || section.means(Meaning::Checklist) {
            item = format!("{}\n{item}", without_number(&section.heading));
        }

        if self.take_item(section, item.trim_end(), mark, urgency) {
            section.text.clear();
            if section.is_group {
                section.heading.clear();
            }
        }
    }

    /// An item's own mark outranks its heading. Gives false if neither says where it belongs.
    fn take_item(
        &mut self,
        section: &Section,
        text: &str,
        mark: Option<Mark>,
        urgency: Urgency,
    ) -> bool {
        let text = text.to_owned();

        match (mark, section.meaning) {
            (Some(Mark::Deferred), _) => return false,
            (Some(Mark::Done), meaning) => {
                self.has_a_finished_list |= matches!(meaning, Some(NEXT | Meaning::Checklist));
                self.accomplished.push(text);
            }
            (Some(Mark::UnderWay), Some(ACCOMPLISHED)) | (_, Some(IN_PROGRESS)) => {
                self.is_under_way |= !Words::Focus.are_in(&section.heading);
                self.in_progress.push(text);
            }
            (Some(Mark::Open | Mark::UnderWay), _) | (None, Some(NEXT)) => {
                self.steps.push((urgency, text));
            }
            (None, Some(ACCOMPLISHED)) => self.accomplished.push(text),
            (None, _) => return false,
        }
        true
    }
}

/// What goes before each item below a subheading such as "Billing", without which it may mean little.
fn topic_of(section: &Section) -> String {
    let names_a_topic = section.is_group
        && !section.means(Meaning::Checklist)
        && !is_numbered(&section.heading)
        && !Words::Groups.are_in(&section.heading);
    if !names_a_topic {
        return String::new();
    }
    format!("{}: ", section.heading.trim_end_matches([':', '：']))
}

/// For each section, how soon a step in it comes.
fn urgencies(sections: &[Section], meanings: &Meanings) -> Vec<Urgency> {
    let mut all: Vec<Urgency> = Vec::new();

    for section in sections {
        let heading = &section.heading;
        let urgency = match section.parent {
            _ if !section.means(NEXT) => Urgency::Marked,
            Some(parent) if section.is_group => all[parent],
            _ if Words::First.are_in(heading) => Urgency::First,
            _ if Words::Remaining.are_in(heading) => Urgency::Remaining,
            _ if is_vague(heading) => Urgency::Vague,
            _ if Words::Steps.are_in(heading) => Urgency::Next,
            _ if meanings.of_exact(heading).is_some() => Urgency::Next,
            _ => Urgency::Remaining,
        };
        all.push(urgency);
    }
    all
}

/// "Next steps for the next agent" is plain enough.
fn is_vague(heading: &str) -> bool {
    Words::Vague.are_in(heading) && !Words::Steps.are_in(heading)
}

/// What a subheading says of itself, or a `Status:` line below it, or a subheading above it.
fn mark_of_section(sections: &[Section], index: usize) -> Option<Mark> {
    let section = &sections[index];
    if !section.is_group && !section.means(Meaning::Checklist) {
        // As in "Next steps (all done)".
        let is_all_done = section.means(NEXT) && mark_of(&section.heading) == Some(Mark::Done);
        return is_all_done.then_some(Mark::Done);
    }

    let status_of = |line: &str| {
        let (label, value) = line.split_once([':', '：'])?;
        if !Words::Status.are_all_of(label) {
            return None;
        }
        status_in(value)
    };
    let own = section.text.lines().find_map(status_of);
    let own = own.or_else(|| mark_of(&section.heading));

    match section.parent {
        Some(parent) if own.is_none() && section.is_group => mark_of_section(sections, parent),
        _ => own,
    }
}

/// Whether the section is one item with its details, and no list of items.
fn is_one_item(section: &Section, entries: &[Entry], mark: Option<Mark>, urgency: Urgency) -> bool {
    let has_own_marks = entries.iter().any(|entry| entry.mark.is_some());
    if section.means(Meaning::Checklist) {
        return mark.is_some() && is_numbered(&section.heading);
    }

    if !section.is_group {
        let is_prose = entries.first().is_some_and(|it| it.form == Form::Prose);
        return urgency == Urgency::First && is_prose && !has_own_marks;
    }
    if is_numbered(&section.heading) {
        return !has_own_marks || mark.is_some();
    }

    let only_sorts = Words::Groups.are_in(&section.heading) && !entries.is_empty();
    let is_a_plain_list = entries.first().is_some_and(|it| it.form != Form::Prose);
    !only_sorts && !is_a_plain_list && !has_own_marks && !entries.is_empty()
}

/// The heading without the `1.` that it was numbered with, since a brief numbers steps anew.
fn without_number(heading: &str) -> &str {
    items::after_list_marker(heading).unwrap_or(heading)
}
