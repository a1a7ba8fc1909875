//! What a title says of the task, apart from what kind of document this is.

use super::words::Words;
use crate::document::dates::without_date;

const SEPARATORS: [&str; 9] = [": ", " — ", " – ", " - ", "：", " | ", " · ", " : ", "—"];
const GENERIC: [Words; 2] = [Words::Kinds, Words::Fillers];

/// Whether it says only what kind of document this is, and when it was written.
pub fn is_generic(title: &str) -> bool {
    let words = without_date(title);
    let names_a_kind = Words::Kinds.are_in(&words) || !words.contains(char::is_alphabetic);
    names_a_kind && Words::make_up(&GENERIC, &words)
}

/// The title without "Handoff:", a date and the like; `None` if that leaves nothing.
pub fn specific_part(title: &str) -> Option<&str> {
    let mut title = without_ornaments(title);

    loop {
        let shorter = without_generic_start(title).or_else(|| without_generic_end(title));
        match shorter {
            Some(shorter) => title = without_ornaments(shorter),
            None => break,
        }
    }

    let is_specific = !Words::make_up(&GENERIC, &without_date(title));
    is_specific.then_some(title)
}

fn without_ornaments(title: &str) -> &str {
    let is_emoji = |c: char| matches!(c, '\u{2190}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..);
    let title = title.trim_matches(|c: char| c.is_whitespace() || c == '*' || is_emoji(c));

    match title.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        Some(inner) if !inner.contains('(') => inner,
        _ => title,
    }
}

/// A part such as "(later)" beside a date is no more specific than the date.
fn says_nothing(part: &str) -> bool {
    let words = without_date(part);
    is_generic(part) || (words.len() < part.len() && Words::make_up(&GENERIC, &words))
}

fn without_generic_start(title: &str) -> Option<&str> {
    let splits = SEPARATORS.iter().filter_map(|it| title.split_once(it));
    if let Some((start, rest)) = splits.min_by_key(|(start, _)| start.len())
        && says_nothing(start)
    {
        return Some(rest);
    }

    // As in "2026-03-14 (the export)".
    let (start, bracketed) = title.split_at(title.find(" (")?);
    (bracketed.ends_with(')') && says_nothing(start)).then_some(bracketed)
}

fn without_generic_end(title: &str) -> Option<&str> {
    let splits = SEPARATORS.iter().filter_map(|it| title.rsplit_once(it));
    if let Some((rest, end)) = splits.min_by_key(|(_, end)| end.len())
        && says_nothing(end)
    {
        return Some(rest);
    }

    // As in "Invoices project handoff". "Fix the session" is about one, so only the rarer kinds count.
    let is_about_the_work = |end: &str| {
        ["session", "status", "progress", "context"]
            .iter()
            .any(|word| end.trim().eq_ignore_ascii_case(word))
    };
    let mut spaces = title.match_indices(' ').map(|(at, _)| at);
    let start_of_end = spaces.find(|at| is_generic(&title[*at..]))?;
    let (rest, end) = title.split_at(start_of_end);

    let names_a_kind = Words::Kinds.are_in(end) && !is_about_the_work(end);
    let has_an_article = end.to_lowercase().starts_with(" the ");
    (names_a_kind && !has_an_article).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_about_the_work_is_left() {
        for (title, task) in [
            ("Handoff: Export invoices", Some("Export invoices")),
            ("Session Handoff — 2026-03-14 — Export", Some("Export")),
            ("🚀 Invoices - Session Progress Report", Some("Invoices")),
            ("Handoff — 2026-03-14 (請求書の出力)", Some("請求書の出力")),
            ("记账工具 项目交接文档", Some("记账工具")),
            ("Fix: the totals", Some("Fix: the totals")),
            ("Expire the session", Some("Expire the session")),
            ("Project Handoff Notes (March 14, 2026)", None),
            ("项目交接文档", None),
            ("NEXT_SESSION.md", None),
        ] {
            assert_eq!(specific_part(title), task, "{title}");
        }
    }
}
