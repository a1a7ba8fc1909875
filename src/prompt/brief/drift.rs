//! What the brief says of the check against the working tree.

use crate::model::drift::{Drift, FileState, Search};
use crate::model::feature::FeatureState;
use crate::text::{counted, excerpt};

/// All that is no longer as the handoff says.
pub fn warnings(drift: &Drift, state: FeatureState) -> Vec<String> {
    let mut warnings = drift.history();
    if drift.merged
        && state == FeatureState::Open
        && let Some(merge) = warnings.first_mut()
    {
        merge.push_str(" If that finished the feature: handoff feature close --merged");
    }
    if drift.cut_short {
        warnings.push("The check was cut short, so there may be more.".to_owned());
    }

    for file in &drift.files {
        if file.is_drift() {
            warnings.push(format!("{}: {}", file.path, file.outcome()));
        }
    }
    for search in drift.patterns.iter().chain(&drift.symbols) {
        if search.is_lost() {
            warnings.push(with_hits(search));
        }
    }
    warnings
}

/// The hints that are not among the warnings.
pub fn found(searches: &[Search]) -> Vec<String> {
    searches
        .iter()
        .filter(|search| !search.is_lost())
        .map(with_hits)
        .collect()
}

/// A line that says how many of the hinted paths are unchanged, if any is.
pub fn reassurance(drift: &Drift) -> Option<String> {
    let unchanged = drift
        .files
        .iter()
        .filter(|file| file.state == FileState::Unchanged)
        .count();
    if unchanged == 0 {
        return None;
    }

    let all = counted(drift.files.len(), "hinted path");
    Some(format!("Checked just now: {unchanged} of {all} unchanged."))
}

fn with_hits(search: &Search) -> String {
    format!("{}: {}", code_span(&search.query), search.outcome())
}

/// The text as a code span, in which nothing is escaped.
fn code_span(text: &str) -> String {
    let one_line = if text.contains('\n') {
        excerpt(text, usize::MAX)
    } else {
        text.to_owned()
    };

    if one_line.contains('`') {
        format!("`` {one_line} ``")
    } else {
        format!("`{one_line}`")
    }
}
