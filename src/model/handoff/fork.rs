//! Two handoffs that were written apart, and what each has ended since they parted.

use super::carried::last_said;
use super::{Field, HandoffWritten, RecordedHandoff};

/// The items of open work that `ender` has ended, and that `carrier` merely carries along. `base` is
/// the last handoff that both descend from.
///
/// An item that the carrier's side has said again since is new work, and is not among them.
pub fn ended_apart(
    base: &RecordedHandoff,
    ender: &RecordedHandoff,
    carrier: &RecordedHandoff,
) -> HandoffWritten {
    let said_in_base = last_said(&[base]);
    let carried = carrier.carried();

    let mut ended = HandoffWritten::default();
    for field in Field::OPEN_WORK {
        for item in carried.iter().filter(|item| item.field == field.key()) {
            let said = said_in_base.get(&(item.field, item.text.trim()));
            if said.is_some_and(|said| said.time == item.said.time) {
                ended.list_mut(field).push(item.text.clone());
            }
        }
    }

    ended.remove_all(&ender.body);
    ended
}
