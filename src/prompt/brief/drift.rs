//! What the brief says of the check against the working tree.

use crate::model::drift::{Drift, FileState, Search};
use crate::model::feature::FeatureState;
use crate::text::{counted, excerpt};

/// The words of which a step that only asks for the merge is made.
const MERGE_VOCABULARY: &str = "a an the this it its our and then to into in on for of with once \
    when after if is are has been up get wait open create raise submit send file make request ask \
    push rebase squash merge merged land pr mr pull branch feature changes draft mark ready as \
    review reviewed approval approved ci checks pass passes green origin github gitlab gh git";
const TRUNK_WORDS: [&str; 4] = ["main", "master", "trunk", "develop"];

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

/// Whether a step asks for nothing but getting the branch merged, as "Open the PR and merge it"
/// does. Any other word may be other work, as in "Merge the two parsers", and keeps the step.
pub fn asks_for_the_merge(step: &str) -> bool {
    let step = step.to_lowercase().replace("squash-", "squash ");
    let mut words: Vec<_> = step
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.chars().all(|c| c.is_ascii_digit()))
        .collect();

    // In "merge NAME into main", the name is the branch's.
    let names_the_branch = |words: &[&str]| match words {
        ["merge", _, "into" | "to", trunk] => TRUNK_WORDS.contains(trunk),
        _ => false,
    };
    if let Some(start) = words.windows(4).position(names_the_branch) {
        words.remove(start + 1);
    }

    let is_known = |word: &&str| {
        TRUNK_WORDS.contains(word) || MERGE_VOCABULARY.split(' ').any(|known| known == *word)
    };
    let is_about_merging = |word: &&str| ["merge", "merged", "land", "pr", "mr"].contains(word);
    words.iter().all(is_known)
        && (words.iter().any(is_about_merging) || step.contains("pull request"))
        && !step.starts_with("after")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_asks_for_the_merge_only_if_it_asks_for_nothing_else() {
        for step in [
            "Open the PR and merge it",
            "Merge PR #12 once CI is green.",
            "Push the branch, then open a pull request",
            "Squash-merge `feat/retry` into main",
            "Get it reviewed and merged",
        ] {
            assert!(asks_for_the_merge(step), "{step}");
        }

        for step in [
            "Merge the two parsers",
            "Merge the PR and deploy to staging",
            "After the merge, push to GitHub",
            "Open a PR for the docs",
            "Merge config into settings",
            "Review the changes",
            "合并解析器",
            "",
        ] {
            assert!(!asks_for_the_merge(step), "{step}");
        }
    }
}
