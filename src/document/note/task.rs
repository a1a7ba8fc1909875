//! What a note's task is.

use super::title::specific_part;
use super::tree::Section;
use super::words::Words;
use crate::document::dates::date_in;
use crate::document::dialect::Dialect;
use crate::document::items::{self, ListItem};
use crate::document::meanings::Meaning;
use crate::document::parsed::{VALUE_CHARS, is_position_in_a_plan};
use crate::model::handoff::Field;
use crate::text::excerpt;

/// A labelled line shorter than this is a fact about the note, and not its task.
const DETAIL_BYTES: usize = 60;

/// The task that the note states: as its goal, as the `name` in its front matter, as its title or as
/// its focus. A section that says no more than that is emptied.
pub fn take_stated(sections: &mut [Section], name: Option<&str>) -> Option<String> {
    let is_goal = |section: &Section| section.means(Meaning::Task) && !section.is_group;

    // Of a list of goals, no one is the task.
    let is_one_goal = |section: &Section| {
        let items = items_of(section);
        is_goal(section) && (items.len() == 1 || items.first().is_some_and(|it| !it.is_bullet))
    };
    take_from(sections, is_one_goal)
        .or_else(|| name.map(|name| excerpt(name, VALUE_CHARS)))
        .or_else(|| of_title(sections))
        .or_else(|| start_of(sections, |it| Words::Focus.are_in(&it.heading)))
        .or_else(|| take_from(sections, is_goal))
}

/// For a note that states none, the best of its own words to know it by.
pub fn suggested(sections: &[Section]) -> Option<String> {
    let session = sections.iter().find(|it| it.is_session && it.is_present());
    let of_session = session.and_then(|section| specific_part(&section.heading));
    if let Some(task) = of_session {
        return Some(task.to_owned());
    }

    let is_opening = |it: &Section| it.heading.is_empty() || it.means(Meaning::Title);
    start_of(sections, |it| Words::About.are_in(&it.heading))
        .or_else(|| start_of(sections, is_opening))
        .or_else(|| start_of(sections, |it| it.means(Meaning::State)))
        .or_else(|| start_of(sections, |it| it.means(Meaning::Status)))
        .or_else(|| start_of(sections, |it| it.means(Meaning::List(Field::InProgress))))
        .or_else(|| first_piece_of_work(sections))
}

fn items_of(section: &Section) -> Vec<ListItem> {
    items::prose_items(&section.text, Dialect::Free)
}

/// The item as a task, unless it is code, a comment, a date or the like.
fn as_task(item: &ListItem) -> Option<String> {
    if item.text.starts_with(['<', '>', '#', '(']) || item.text.starts_with("```") {
        return None;
    }

    let line = item.text.lines().next()?.replace("**", "");
    let line = line.trim().trim_end_matches([':', '：']);
    if is_position_in_a_plan(line)
        || Words::NothingLeft.are_at_start_of(line)
        || specific_part(line).is_none()
    {
        return None;
    }
    Some(excerpt(first_sentences(line), VALUE_CHARS))
}

/// As many whole sentences as fit, or else all of it.
fn first_sentences(line: &str) -> &str {
    let Some((limit, _)) = line.char_indices().nth(VALUE_CHARS) else {
        return line;
    };

    let start = &line[..limit];
    let end = start.rfind(". ").or_else(|| start.rfind('。'));
    &line[..end.unwrap_or(line.len())]
}

fn take_from(sections: &mut [Section], is_wanted: impl Fn(&Section) -> bool) -> Option<String> {
    for section in sections.iter_mut().filter(|section| is_wanted(section)) {
        let items = items_of(section);
        let Some(task) = items.iter().find_map(as_task) else {
            continue;
        };

        if items.len() == 1 && items[0].text == task {
            section.text.clear();
        }
        return Some(task);
    }
    None
}

fn of_title(sections: &[Section]) -> Option<String> {
    let title = sections.iter().find(|it| it.means(Meaning::Title))?;
    Some(excerpt(specific_part(&title.heading)?, VALUE_CHARS))
}

/// The first line of the first such section, or else its first subheading.
fn start_of(sections: &[Section], is_wanted: impl Fn(&Section) -> bool) -> Option<String> {
    for (index, section) in sections.iter().enumerate() {
        if !section.is_present() || section.is_group || !is_wanted(section) {
            continue;
        }

        let items = items_of(section);
        let first = items.iter().filter(|it| !is_a_detail(it)).find_map(as_task);
        if first.is_some() {
            return first;
        }

        if let Some(inner) = sections.get(index + 1)
            && inner.is_group
        {
            return specific_part(&inner.heading).map(str::to_owned);
        }
    }
    None
}

/// Whether it is a short fact such as "**Branch:** main", or only leads in to what follows.
fn is_a_detail(item: &ListItem) -> bool {
    let is_labelled = item.text.contains(":**") || item.text.contains("**:");
    let leads_in = !item.is_bullet && item.text.ends_with([':', '：']);
    let dates_it = item.text.len() < 2 * DETAIL_BYTES && date_in(&item.text).is_some();
    let is_short = item.text.lines().count() == 1 && item.text.len() < DETAIL_BYTES;
    leads_in || dates_it || (is_labelled && is_short)
}

/// The first subheading of what was accomplished.
fn first_piece_of_work(sections: &[Section]) -> Option<String> {
    let is_it = |it: &&Section| it.is_group && it.means(Meaning::List(Field::Accomplished));
    let heading = &sections.iter().find(is_it)?.heading;
    specific_part(heading).map(str::to_owned)
}
