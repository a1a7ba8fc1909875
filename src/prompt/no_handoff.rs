//! What a session is told when no handoff is its own to carry on.

use super::brief::feature_line;
use crate::event::Timestamp;
use crate::model::{feature, handoff};
use crate::operation::Context;
use crate::text::{escape, printable, shell_flag};

const LISTED_FEATURES: usize = 10;

pub fn text(cx: &Context) -> String {
    let session = cx.caller.session_flag();
    let write = format!("handoff write{session} --task '…' --accomplished '…' --next-steps '…'");

    let open = feature::open(cx.state, None, LISTED_FEATURES + 1);
    if open.is_empty() {
        let has_any = handoff::for_view(cx.state, &cx.branch).is_some();
        let none = if has_any { "open handoff" } else { "handoff yet" };
        return format!(
            "There is no {none}. Before you stop after real work, record one for the next \
             agent:\n{write}\n"
        );
    }

    let mut text =
        "No handoff belongs to this session's work. Other features are open:\n".to_owned();
    for feature in open.iter().take(LISTED_FEATURES) {
        let line = feature_line(&feature.clone().into(), Timestamp::now());
        let flag = shell_flag("--feature", &feature.name);
        text += &format!("- {}: handoff resume {flag}{session}\n", escape::line(&line));
    }
    if open.len() > LISTED_FEATURES {
        text += "- and more: handoff feature list\n";
    }

    text += &format!(
        "Resume one only if your work continues it. For new work, record a handoff before you \
         stop:\n{write}\n"
    );
    printable(&text).into_owned()
}
