//! What the brief says of the check against the working tree.

use crate::model::drift::{Drift, FileState, Search};
use crate::text::{counted, excerpt};

/// The text as a code span, in which nothing is escaped.
fn code(text: &str) -> String {
    let text = if text.contains('\n') {
        excerpt(text, usize::MAX)
    } else {
        text.to_owned()
    };
    if text.contains('`') {
        format!("`` {text} ``")
    } else {
        format!("`{text}`")
    }
}

/// All that is no longer as the handoff says.
pub fn warnings(drift: &Drift) -> Vec<String> {
    let files = drift
        .files
        .iter()
        .filter(|file| file.is_drift())
        .map(|file| format!("{}: {}", file.path, file.outcome()));
    let lost = drift
        .patterns
        .iter()
        .chain(&drift.symbols)
        .filter(|search| search.is_lost())
        .map(with_hits);
    let cut = drift
        .cut_short
        .then(|| "The check was cut short, so there may be more.".to_owned());
    drift
        .history()
        .into_iter()
        .chain(cut)
        .chain(files)
        .chain(lost)
        .collect()
}

fn with_hits(search: &Search) -> String {
    format!("{}: {}", code(&search.query), search.outcome())
}

/// The hints that are not among the warnings.
pub fn found(searches: &[Search]) -> Vec<String> {
    searches
        .iter()
        .filter(|search| !search.is_lost())
        .map(with_hits)
        .collect()
}

pub fn reassurance(drift: &Drift) -> Option<String> {
    let unchanged = drift
        .files
        .iter()
        .filter(|file| file.state == FileState::Unchanged)
        .count();
    (unchanged > 0).then(|| {
        format!(
            "Checked just now: {unchanged} of {} unchanged.",
            counted(drift.files.len(), "hinted path")
        )
    })
}
