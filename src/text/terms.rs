//! Cuts text in any script into the terms that a search matches.

use indexmap::IndexSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::excerpt;

/// More terms than this add nothing to a query but its cost.
const QUERY_TERMS: usize = 64;
/// A shorter prefix would match too many words.
const SHORTEST_PREFIX: usize = 4;
/// How many letters at the end of a word are taken to be its grammatical ending.
const ENDING_LETTERS: usize = 2;

/// Whether the character's script puts no space between words, or attaches particles to them.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{e00}'..='\u{eff}' // Thai and Lao
            | '\u{1000}'..='\u{109f}' // Burmese
            | '\u{1780}'..='\u{17ff}' // Khmer
            | '\u{3040}'..='\u{9fff}' // Japanese and Chinese
            | '\u{ac00}'..='\u{d7af}' // Korean
            | '\u{f900}'..='\u{faff}' // Rarer Chinese characters
            | '\u{20000}'..
    )
}

/// The text's characters in lower case and without accents.
pub fn folded_chars(text: &str) -> impl Iterator<Item = char> {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    text.nfkd()
        .filter(move |c| !is_accent(c))
        .nfc()
        .flat_map(char::to_lowercase)
}

/// The text's folded words, each cut again where it changes to or from an unspaced script.
/// None of them is empty.
fn runs(text: &str) -> Vec<Vec<char>> {
    let folded: Vec<_> = folded_chars(text).collect();
    folded
        .split(|c| !c.is_alphanumeric() && !is_combining_mark(*c))
        .flat_map(|word| word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)))
        .map(<[char]>::to_vec)
        .collect()
}

/// Each pair of neighbours in a run, or its only character.
fn pairs(run: &[char]) -> impl Iterator<Item = String> {
    run.windows(run.len().min(2)).map(String::from_iter)
}

/// The text's terms with spaces between. Unspaced scripts give each character and each pair.
pub fn indexed(text: &str) -> String {
    if text.is_ascii() {
        // The index's own tokenizer cuts such text in the same way.
        return text.to_owned();
    }

    let mut terms = Vec::new();
    for run in runs(text) {
        if is_unspaced(run[0]) {
            terms.extend(run.iter().map(char::to_string));
            terms.extend(run.windows(2).map(String::from_iter));
        } else {
            terms.push(String::from_iter(run));
        }
    }
    terms.join(" ")
}

/// The terms to look for, each with whether a longer word that starts so matches too.
pub fn wanted(query: &str) -> Vec<(String, bool)> {
    let mut terms = IndexSet::new();
    for run in runs(query) {
        if is_unspaced(run[0]) {
            terms.extend(pairs(&run).map(|pair| (pair, false)));
            continue;
        }

        terms.insert((String::from_iter(&run), false));
        if run.len() >= SHORTEST_PREFIX {
            terms.insert((String::from_iter(stem(&run)), true));
        }
    }
    terms.into_iter().take(QUERY_TERMS).collect()
}

/// The start that a word of at least [`SHORTEST_PREFIX`] letters shares with its other forms.
fn stem(word: &[char]) -> &[char] {
    // SQLite stems English only. Elsewhere, dropping the last letters finds most other endings.
    if word.iter().all(char::is_ascii) {
        return word;
    }

    &word[..(word.len() - ENDING_LETTERS).max(SHORTEST_PREFIX)]
}

/// The terms that a text must all hold to match, each with whether a longer word that starts so
/// will do.
pub fn required(query: &str) -> Vec<(String, bool)> {
    let mut terms = Vec::new();
    for run in runs(query) {
        if is_unspaced(run[0]) {
            terms.extend(pairs(&run).map(|pair| (pair, false)));
        } else {
            let is_prefix = !run.iter().all(char::is_ascii);
            terms.push((String::from_iter(run), is_prefix));
        }
    }

    terms.truncate(QUERY_TERMS);
    terms
}

/// Each of the [`required`] terms as the index takes it. Quoted, and made of letters and digits
/// only, none can pass for the index's own syntax.
pub fn required_phrases(query: &str) -> Vec<String> {
    let mut phrases = Vec::new();
    for (term, is_prefix) in required(query) {
        let wildcard = if is_prefix { "*" } else { "" };
        phrases.push(format!("\"{term}\"{wildcard}"));
    }
    phrases
}

/// About `max_chars` of the text, from a little before the first wanted term.
pub fn around(text: &str, query: &str, max_chars: usize) -> String {
    // Each character gives exactly one, so that a count of characters holds for the text too.
    let lower: String = text
        .chars()
        .map(|c| c.to_lowercase().next().unwrap_or(c))
        .collect();
    let first_hit = wanted(query)
        .into_iter()
        .filter_map(|(term, _)| lower.find(&term))
        .min()
        .unwrap_or(0);

    let chars_before_hit = lower[..first_hit].chars().count();
    let skipped = chars_before_hit.saturating_sub(max_chars / 4);
    let rest: String = text.chars().skip(skipped).collect();
    let ellipsis = if skipped > 0 { "…" } else { "" };
    format!("{ellipsis}{}", excerpt(&rest, max_chars))
}
