//! Text that a host puts before the model, which must be short enough for that.

use crate::error::Result;
use crate::ledger::Ledger;
use crate::model::role::RoleContext;
use crate::prompt;

/// Hosts cut injected text at 10,000 bytes.
pub const INJECTED_BYTES: usize = 9800;

/// The text in at most `bytes`. One that is cut ends with the command that shows all of it.
pub fn cut(mut text: String, bytes: usize, show_all: &str) -> String {
    if text.len() <= bytes {
        return text;
    }

    let ending = format!("…\nSee all: {show_all}\n");
    text.truncate(text.floor_char_boundary(bytes.saturating_sub(ending.len())));
    text + &ending
}

impl Ledger {
    pub(super) fn role_text(&self, context: &RoleContext, bytes: usize) -> Result<String> {
        let show = prompt::role::command("show", context) + &self.session_flag();
        Ok(cut(self.role_prompt(context)?, bytes, &show))
    }
}
