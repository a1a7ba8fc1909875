//! What a session is told when no handoff is its own to carry on.

use super::brief::feature_line;
use super::rules::{PROMPT_BYTES, binding_text, memories_remark};
use crate::event::Timestamp;
use crate::model::feature::{self, Feature};
use crate::model::handoff::{self, FeatureSummary};
use crate::operation::Context;
use crate::query::ready::next_few;
use crate::query::rules::memory_count;
use crate::text::{escape, printable, shell_flag};

const LISTED_FEATURES: usize = 10;

pub fn text(cx: &Context) -> String {
    let open = feature::open(cx.state, None, LISTED_FEATURES + 1);
    let mut text = if open.is_empty() {
        nothing_is_open(cx)
    } else {
        other_features(cx, open)
    };

    let session = cx.caller.session_flag();
    text += &format!("handoff write{session} --task '…' --accomplished '…' --next-steps '…'\n");
    if let Some(remark) = memories_remark(memory_count(cx.snapshot)) {
        text += &format!("{remark}\n");
    }

    let ready = next_few(cx);
    if !ready.is_empty() {
        text += &format!(
            "\nReady in the backlog; take the first with: handoff ready --claim{session}\n"
        );
    }
    for ticket in ready {
        text += &format!("- {}\n", escape::line(&ticket.in_a_line()));
    }

    let rules = binding_text(cx.snapshot, None, PROMPT_BYTES);
    if !rules.is_empty() {
        text += &format!("\n{rules}");
    }
    printable(&text).into_owned()
}

fn nothing_is_open(cx: &Context) -> String {
    let closed_handoff = handoff::for_view(cx.state, &cx.branch);
    let note = cx.project.plainest_note();

    let none = match (closed_handoff, note) {
        (Some(_), _) => "open handoff".to_owned(),
        (None, None) => "handoff yet".to_owned(),
        (None, Some(note)) => {
            format!("handoff yet, but there is a note in {note}, which `handoff import` takes in")
        }
    };
    format!("There is no {none}. Record one when you have decisions or next steps to pass on:\n")
}

fn other_features(cx: &Context, open: Vec<Feature>) -> String {
    let session = cx.caller.session_flag();
    let worktrees = cx.project.worktrees_by_branch();
    let has_more = open.len() > LISTED_FEATURES;

    let mut text =
        "No handoff belongs to this branch or session. Other features are open:\n".to_owned();
    for feature in open.into_iter().take(LISTED_FEATURES) {
        let summary = FeatureSummary::from(feature);
        let mut line = feature_line(&summary, Timestamp::now());
        if let Some(top) = summary.branch.as_ref().and_then(|it| worktrees.get(it)) {
            line += &format!(", in the worktree {}", top.display());
        }

        let flag = shell_flag("--feature", &summary.feature);
        text += &format!(
            "- {}: handoff resume {flag}{session}\n",
            escape::line(&line)
        );
    }
    if has_more {
        text += "- and more: handoff feature list\n";
    }

    text + "Resume one only if your work continues it. For new work, record a handoff before you \
            stop:\n"
}
