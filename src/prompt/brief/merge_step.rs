//! Recognises a next step that a merge has made needless.

/// The words of which a step that only asks for the merge is made.
const MERGE_VOCABULARY: &str = "a an the this it its our and then to into in on for of with once \
    when after if is are has been up get wait open create raise submit send file make request ask \
    push rebase squash merge merged land pr mr pull branch feature changes draft mark ready as \
    review reviewed approval approved ci checks pass passes green origin github gitlab gh git";
const TRUNK_WORDS: [&str; 4] = ["main", "master", "trunk", "develop"];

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
