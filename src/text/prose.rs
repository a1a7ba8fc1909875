//! Notices prose that strays from the project's language, and file contents pasted into it.

use std::ops::RangeInclusive;

/// Fewer letters than this say nothing of a language.
const ENOUGH_LETTERS: usize = 16;
const PASTED_LINES: usize = 12;

type Script = &'static [RangeInclusive<char>];

const LATIN: Script = &['A'..='\u{24f}', '\u{1e00}'..='\u{1eff}'];
const CYRILLIC: Script = &['\u{400}'..='\u{52f}'];
const ARABIC: Script = &['\u{600}'..='\u{77f}'];
const LANGUAGES: &[(&str, &str, Script)] = &[
    ("en", "English", LATIN),
    ("es", "Spanish", LATIN),
    ("pt", "Portuguese", LATIN),
    ("de", "German", LATIN),
    ("fr", "French", LATIN),
    ("it", "Italian", LATIN),
    ("nl", "Dutch", LATIN),
    ("pl", "Polish", LATIN),
    ("tr", "Turkish", LATIN),
    ("vi", "Vietnamese", LATIN),
    ("ru", "Russian", CYRILLIC),
    ("uk", "Ukrainian", CYRILLIC),
    ("bg", "Bulgarian", CYRILLIC),
    ("ar", "Arabic", ARABIC),
    ("fa", "Persian", ARABIC),
    ("zh", "Chinese", &['\u{3400}'..='\u{9fff}']),
    ("ja", "Japanese", &['\u{3040}'..='\u{9fff}']),
    ("ko", "Korean", &['\u{ac00}'..='\u{d7af}']),
    ("el", "Greek", &['\u{370}'..='\u{3ff}']),
    ("he", "Hebrew", &['\u{590}'..='\u{5ff}']),
    ("hi", "Hindi", &['\u{900}'..='\u{97f}']),
    ("th", "Thai", &['\u{e00}'..='\u{e7f}']),
];

fn known(language: &str) -> Option<&'static (&'static str, &'static str, Script)> {
    let primary = language.split(['-', '_']).next()?;
    LANGUAGES.iter().find(|(code, name, _)| {
        code.eq_ignore_ascii_case(primary) || name.eq_ignore_ascii_case(primary)
    })
}

/// The language as a prompt names it: `Russian (ru)`.
pub fn language_name(language: &str) -> String {
    let named = known(language).filter(|(_, name, _)| !name.eq_ignore_ascii_case(language));
    named.map_or_else(
        || language.to_owned(),
        |(_, name, _)| format!("{name} ({language})"),
    )
}

/// What the writer of these texts should be told.
pub fn warnings<'a>(
    language: Option<&str>,
    texts: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    let texts: Vec<_> = texts.collect();
    let pasted = texts.iter().find(|text| looks_pasted(text)).map(|text| {
        format!(
            "\"{}\" looks like pasted file contents, which go stale; record the path and the conclusion",
            super::excerpt(text, 40)
        )
    });
    let strayed = language
        .and_then(known)
        .filter(|(.., script)| !is_in_script(&texts, script))
        .map(|(code, name, _)| {
            format!(
                "the project's language is {name} ({code}), but this prose is in another script"
            )
        });
    pasted.into_iter().chain(strayed).collect()
}

fn looks_pasted(text: &str) -> bool {
    let mut fenced = false;
    let code = text.lines().filter(|line| {
        fenced ^= line.trim_start().starts_with("```");
        let is_indented =
            line.starts_with(['\t', ' ']) && !line.trim_start().starts_with(['-', '*']);
        fenced || is_indented || line.trim_end().ends_with([';', '{', '}', ')'])
    });
    code.count() >= PASTED_LINES
}

/// Identifiers and paths stay as they are in any language, so only plain words count.
fn is_in_script(texts: &[&String], script: Script) -> bool {
    let words = texts
        .iter()
        .flat_map(|text| text.split('`').step_by(2))
        .flat_map(str::split_whitespace);
    let words = words.map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    let plain = words
        .filter(|word| !word.is_ascii() || word.chars().skip(1).all(|c| c.is_ascii_lowercase()));
    let (ours, others): (Vec<_>, Vec<_>) = plain
        .flat_map(str::chars)
        .filter(|c| c.is_alphabetic())
        .partition(|c| script.iter().any(|range| range.contains(c)));
    others.len() < ENOUGH_LETTERS || ours.len() * 3 >= others.len()
}
