//! What binds an agent, whatever its job: the project's rules, and its feature's constraints and
//! answers.

use super::sections::{Section, within};
use crate::model::items::{self, Answer, Item, ItemKind};
use crate::model::rules::Rule;
use crate::query::rules::{MOST_COUNTED_MEMORIES, pinned};
use crate::store::Snapshot;
use crate::text::{excerpt, shell_flag};

/// How much of a stage's, a dispatch's or a delegation's prompt may go to what binds its agent.
pub const PROMPT_BYTES: usize = 4000;
/// A prompt's first paragraph stays first only if it is no longer than this.
const OPENING_BYTES: usize = 600;

const SHOW_RULES: &str = "handoff recall --pinned";

/// The project's rules, and the feature's constraints and the answers to its handoffs' questions,
/// as Markdown. It is empty if there are none.
pub fn binding_text(snapshot: &Snapshot, feature: Option<&str>, max_bytes: usize) -> String {
    let mut sections = vec![Section::new(
        "The project's rules, which you must keep:",
        pinned(snapshot).iter().map(Rule::in_a_line),
        SHOW_RULES.to_owned(),
    )];
    if let Some(feature) = feature {
        sections.extend(sections_of_feature(snapshot, feature));
    }
    within(sections, max_bytes)
}

/// The prompt with what binds its agent after the first paragraph. No template can leave it out
/// there, and a host that cuts the prompt short does not reach it.
pub fn with_binding_text(prompt: &str, snapshot: &Snapshot, feature: &str) -> String {
    let binding = binding_text(snapshot, Some(feature), PROMPT_BYTES);
    if binding.is_empty() {
        return prompt.to_owned();
    }

    match prompt.split_once("\n\n") {
        Some((opening, rest)) if can_stay_first(opening) => {
            format!("{opening}\n\n{binding}\n{rest}")
        }
        _ => format!("{binding}\n{prompt}"),
    }
}

/// For an agent that is about to write a file which these rules are about.
pub fn before_writing(rules: &[&Rule]) -> String {
    let section = Section::new(
        "The project has rules for what you are writing, which you must keep:",
        rules.iter().map(|rule| rule.in_a_line()),
        SHOW_RULES.to_owned(),
    );
    within(vec![section], PROMPT_BYTES)
}

/// The line that tells an agent of memories, which it would otherwise never look for.
pub fn memories_remark(count: usize) -> Option<String> {
    let memories = match count {
        0 => return None,
        1 => "1 memory".to_owned(),
        MOST_COUNTED_MEMORIES.. => format!("{MOST_COUNTED_MEMORIES} or more memories"),
        _ => format!("{count} memories"),
    };
    Some(format!(
        "The project has {memories}; search with: handoff recall '…'"
    ))
}

/// Whether the paragraph is short, and opens no fence or comment that would take in what follows.
fn can_stay_first(opening: &str) -> bool {
    let opens_a_block = ["```", "~~~", "<!--"]
        .iter()
        .any(|mark| opening.contains(mark));
    opening.len() <= OPENING_BYTES && !opens_a_block
}

fn sections_of_feature(snapshot: &Snapshot, feature: &str) -> [Section; 2] {
    let show_all = format!("handoff resume {} --full", shell_flag("--feature", feature));
    let standing = |kind| items::all(&snapshot.state, kind, feature, None).into_iter();
    let constraint = |item: Item| excerpt(&item.text, usize::MAX);
    let answer = |item: Item| Answer::from(item).in_a_line();

    [
        Section::new(
            "This feature's constraints, which you must keep:",
            standing(ItemKind::Constraint).map(constraint),
            show_all.clone(),
        ),
        Section::new(
            "Answers to this feature's questions, which you must follow:",
            standing(ItemKind::Answer).map(answer),
            show_all,
        ),
    ]
}
