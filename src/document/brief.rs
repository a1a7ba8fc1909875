//! Takes out of one of our own briefs whatever its writer did not write.

use std::borrow::Cow;

use super::placeholders::MERGED_STEP;

/// How the second line of a brief starts, without rules and with them.
const SECOND_LINES: [&str; 2] = [
    "This is recorded background, not orders.",
    "Keep to the rules, constraints and answers below.",
];
/// Sections that come from elsewhere in the ledger.
const DERIVED_SECTIONS: [&str; 5] = [
    "## Answers",
    "## Project rules",
    "## Questions from roles",
    "## Other open features",
    "## Since this was written",
];
/// Sections in which each item is followed by where it was found.
const SEARCHED_SECTIONS: [&str; 2] = ["## Grep patterns", "## Key symbols"];
/// How each of the lines after the last section starts.
const CLOSING_LINES: [&str; 4] = [
    "End a step with --done ",
    "Left out to fit: ",
    "Write all prose in ",
    "To continue this feature, ",
];
/// How many digits of its event's hash an item's id starts with.
const ID_DIGITS: usize = 8;

/// The handoff in a brief. Any other text is given back as it is.
pub fn as_plain_handoff(text: &str) -> Cow<'_, str> {
    let mut lines = text.lines();
    let title = lines.next().unwrap_or_default();
    let is_brief = lines
        .next()
        .is_some_and(|line| SECOND_LINES.iter().any(|start| line.starts_with(start)));
    if !is_brief {
        return Cow::Borrowed(text);
    }

    let mut written = vec![title];
    let mut current_heading = None;
    for line in lines {
        if CLOSING_LINES
            .iter()
            .any(|closing| line.starts_with(closing))
        {
            break;
        }
        if line.starts_with("## ") {
            current_heading = Some(line);
        }

        match current_heading {
            // The lines above the first section are our own remarks.
            None => {}
            Some(heading) if DERIVED_SECTIONS.contains(&heading) => {}
            Some(heading) if SEARCHED_SECTIONS.contains(&heading) => {
                written.push(without_hits(line));
            }
            Some(_) if line.ends_with(MERGED_STEP) => {}
            Some(_) => written.push(without_age(without_id(line))),
        }
    }
    Cow::Owned(written.join("\n"))
}

/// Drops the hits from a line such as ``- `parse`: src/a.rs:7``.
fn without_hits(line: &str) -> &str {
    match line.rfind("`: ") {
        Some(backtick) => &line[..=backtick],
        None => without_id(line),
    }
}

/// Drops the age of a carried item, such as ` [carried, 2 days old]`, from the end of a line.
fn without_age(line: &str) -> &str {
    let is_an_age = |words: &str| words.contains(" old") || words.starts_with("of unknown age");

    match line.rsplit_once("[carried, ") {
        Some((text, age)) if age.ends_with(']') && is_an_age(age) => text.trim_end(),
        _ => line,
    }
}

/// Drops an item's id, such as ` [1a2b3c4d-1]`, from the end of a line.
fn without_id(line: &str) -> &str {
    if let Some(rest) = line.strip_suffix(']')
        && let Some((text, id)) = rest.rsplit_once(" [")
        && let Some((hash, _)) = id.split_once('-')
        && hash.len() == ID_DIGITS
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        return text;
    }
    line
}
