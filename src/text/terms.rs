//! Cuts text in any script into the terms that a search matches.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// More terms than this add nothing to a query but its cost.
const QUERY_TERMS: usize = 64;

/// Scripts that put no space between words, or attach particles to them.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..)
}

/// Runs of letters of one sort, in lower case and without accents.
fn runs(text: &str) -> Vec<Vec<char>> {
    let plain: Vec<_> = text
        .nfkd()
        .filter(|c| !('\u{300}'..='\u{36f}').contains(c))
        .nfc()
        .flat_map(char::to_lowercase)
        .collect();
    let words = plain.split(|c| !c.is_alphanumeric() && !is_combining_mark(*c));
    words
        .flat_map(|word| word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)))
        .map(<[char]>::to_vec)
        .collect()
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
            terms.extend(run.chunks(1).chain(run.windows(2)).map(String::from_iter));
        } else {
            terms.push(String::from_iter(run));
        }
    }
    terms.join(" ")
}

/// The terms to look for, each with whether a longer word that starts so matches too.
pub fn wanted(query: &str) -> Vec<(String, bool)> {
    let mut terms = indexmap::IndexSet::new();
    for run in runs(query) {
        if is_unspaced(run[0]) {
            terms.extend(
                run.windows(run.len().min(2))
                    .map(|pair| (String::from_iter(pair), false)),
            );
            continue;
        }
        terms.insert((String::from_iter(&run), false));
        // SQLite stems English only. Elsewhere, dropping the last letters finds most other endings.
        let ending = if run.iter().all(char::is_ascii) {
            0
        } else {
            run.len().saturating_sub(4).min(2)
        };
        terms.extend(
            (run.len() >= 4).then(|| (String::from_iter(&run[..run.len() - ending]), true)),
        );
    }
    terms.into_iter().take(QUERY_TERMS).collect()
}

/// The terms that a text must all hold to match, each with whether a longer word that starts so will do.
pub fn required(query: &str) -> Vec<(String, bool)> {
    let terms = runs(query)
        .into_iter()
        .flat_map(|run| match is_unspaced(run[0]) {
            true => run
                .windows(run.len().min(2))
                .map(|pair| (String::from_iter(pair), false))
                .collect(),
            false => vec![(String::from_iter(&run), !run.iter().all(char::is_ascii))],
        });
    terms.take(QUERY_TERMS).collect()
}

/// About `max_chars` of the text, from a little before the first wanted term.
pub fn around(text: &str, query: &str, max_chars: usize) -> String {
    let lower: String = text
        .chars()
        .map(|c| c.to_lowercase().next().unwrap_or(c))
        .collect();
    let found = wanted(query)
        .into_iter()
        .filter_map(|(term, _)| lower.find(&term))
        .min()
        .unwrap_or(0);
    let start = lower[..found].chars().count().saturating_sub(max_chars / 4);
    let rest: String = text.chars().skip(start).collect();
    format!(
        "{}{}",
        if start > 0 { "…" } else { "" },
        super::excerpt(&rest, max_chars)
    )
}
