//! Notices prose that strays from the project's language, and file contents pasted into it.

use std::ops::RangeInclusive;

use super::excerpt;

/// Fewer letters than this say nothing of a language.
const ENOUGH_LETTERS: usize = 16;
/// Prose may hold this many letters of other scripts for each letter of its own.
const FOREIGN_LETTERS_ALLOWED: usize = 3;
/// A text with this many lines of code looks like a pasted file.
const PASTED_LINES: usize = 12;
/// How much of such a text the warning quotes.
const QUOTED_CHARS: usize = 40;

type Script = &'static [RangeInclusive<char>];

struct Language {
    code: &'static str,
    name: &'static str,
    script: Script,
}

const LATIN: Script = &['A'..='\u{24f}', '\u{1e00}'..='\u{1eff}'];
const CYRILLIC: Script = &['\u{400}'..='\u{52f}'];
const ARABIC: Script = &['\u{600}'..='\u{77f}'];

const LANGUAGES: &[Language] = &[
    Language::new("en", "English", LATIN),
    Language::new("es", "Spanish", LATIN),
    Language::new("pt", "Portuguese", LATIN),
    Language::new("de", "German", LATIN),
    Language::new("fr", "French", LATIN),
    Language::new("it", "Italian", LATIN),
    Language::new("nl", "Dutch", LATIN),
    Language::new("pl", "Polish", LATIN),
    Language::new("tr", "Turkish", LATIN),
    Language::new("vi", "Vietnamese", LATIN),
    Language::new("ru", "Russian", CYRILLIC),
    Language::new("uk", "Ukrainian", CYRILLIC),
    Language::new("bg", "Bulgarian", CYRILLIC),
    Language::new("ar", "Arabic", ARABIC),
    Language::new("fa", "Persian", ARABIC),
    Language::new("zh", "Chinese", &['\u{3400}'..='\u{9fff}']),
    Language::new("ja", "Japanese", &['\u{3040}'..='\u{9fff}']),
    Language::new("ko", "Korean", &['\u{ac00}'..='\u{d7af}']),
    Language::new("el", "Greek", &['\u{370}'..='\u{3ff}']),
    Language::new("he", "Hebrew", &['\u{590}'..='\u{5ff}']),
    Language::new("hi", "Hindi", &['\u{900}'..='\u{97f}']),
    Language::new("th", "Thai", &['\u{e00}'..='\u{e7f}']),
];

impl Language {
    const fn new(code: &'static str, name: &'static str, script: Script) -> Self {
        Self { code, name, script }
    }

    /// Finds a language by its name, its code, or a tag such as `pt-BR`.
    fn find(written: &str) -> Option<&'static Self> {
        let primary = written.split(['-', '_']).next()?;
        LANGUAGES.iter().find(|language| {
            language.code.eq_ignore_ascii_case(primary)
                || language.name.eq_ignore_ascii_case(primary)
        })
    }
}

/// The language as a prompt names it: `Russian (ru)`.
pub fn language_name(language: &str) -> String {
    match Language::find(language) {
        Some(known) if !known.name.eq_ignore_ascii_case(language) => {
            format!("{} ({language})", known.name)
        }
        _ => language.to_owned(),
    }
}

/// What the writer of these texts should be told.
pub fn warnings<'a>(
    language: Option<&str>,
    texts: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    let texts: Vec<_> = texts.collect();
    let mut warnings = Vec::new();

    if let Some(pasted) = texts.iter().find(|text| looks_pasted(text)) {
        warnings.push(format!(
            "\"{}\" looks like pasted file contents, which go stale; \
             record the path and the conclusion",
            excerpt(pasted, QUOTED_CHARS)
        ));
    }

    if let Some(language) = language.and_then(Language::find)
        && !is_in_script(&texts, language.script)
    {
        warnings.push(format!(
            "the project's language is {} ({}), but this prose is in another script",
            language.name, language.code
        ));
    }
    warnings
}

fn looks_pasted(text: &str) -> bool {
    let mut in_fence = false;
    let mut code_lines = 0;

    for line in text.lines() {
        let content = line.trim();
        if content.starts_with("```") {
            in_fence = !in_fence;
        }

        let is_indented = line.starts_with(['\t', ' ']) && !content.starts_with(['-', '*']);
        if in_fence || is_indented || content.ends_with([';', '{', '}', ')']) {
            code_lines += 1;
        }
    }
    code_lines >= PASTED_LINES
}

fn is_in_script(texts: &[&String], script: Script) -> bool {
    let letters = texts
        .iter()
        .flat_map(|text| plain_words(text))
        .flat_map(str::chars)
        .filter(|c| c.is_alphabetic());

    let mut own = 0;
    let mut foreign = 0;
    for letter in letters {
        if script.iter().any(|range| range.contains(&letter)) {
            own += 1;
        } else {
            foreign += 1;
        }
    }
    foreign < ENOUGH_LETTERS || foreign <= own * FOREIGN_LETTERS_ALLOWED
}

/// The text's words without its code, identifiers and paths, which are the same in any language.
fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    let outside_backticks = text.split('`').step_by(2);
    outside_backticks
        .flat_map(str::split_whitespace)
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()))
        .filter(|word| !word.is_ascii() || word.chars().skip(1).all(|c| c.is_ascii_lowercase()))
}
