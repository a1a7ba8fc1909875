//! What is left of a feature's plan when a redaction has blanked its current handoff.

use std::collections::{BTreeSet, HashSet};

use super::handoff::current_handoff;
use super::undo::previous_handoff;
use crate::error::Result;
use crate::event::Hash;
use crate::model::handoff::RecordedHandoff;
use crate::operation::Context;
use crate::text::shell_flag;

/// For each feature whose current handoff is among the `redacted` events, where its last intact one is.
pub fn notes(cx: &Context, redacted: &HashSet<Hash>) -> Result<Vec<String>> {
    let entries = redacted.iter().filter_map(|hash| cx.snapshot.entry(*hash));
    let features: BTreeSet<_> = entries.map(|entry| entry.feature).collect();

    let mut notes = Vec::new();
    for feature in features {
        let Some(current) = current_handoff(cx.snapshot, &feature)? else {
            continue;
        };
        if !redacted.contains(&current.event.hash()) {
            continue;
        }

        if let Some(intact) = last_intact_before(cx, current)? {
            let flag = shell_flag("--feature", &feature);
            let hash = intact.event.hash().short();
            notes.push(format!(
                "the handoff of {feature} has lost its steps and open questions; for those of the \
                 last intact one, run `handoff resume {flag} --at {hash}`"
            ));
        }
    }
    Ok(notes)
}

fn last_intact_before(cx: &Context, mut later: RecordedHandoff) -> Result<Option<RecordedHandoff>> {
    while let Some(earlier) = previous_handoff(cx, later.event.feature(), later.event.order())? {
        if !cx.snapshot.is_redacted(earlier.event.hash()) {
            return Ok(Some(earlier));
        }
        later = earlier;
    }
    Ok(None)
}
