//! Answering questions and ending standing items.

use crate::error::Result;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::items;

impl Ledger {
    /// Answers the open question with this id. The answer reaches the asker's next brief.
    pub fn answer(&self, id: &str, text: &str) -> Result<Receipt> {
        self.record(&Inputs::everyday(), |cx| {
            let question = items::resolve(cx.state, id)?;
            items::decide_answer(&question, text)
        })
    }

    /// Ends the item with this id. Its event stays in the ledger.
    pub fn forget(&self, id: &str) -> Result<Receipt> {
        self.record(&Inputs::everyday(), |cx| {
            let item = items::resolve(cx.state, id)?;
            Ok(items::decide_forget(&item))
        })
    }
}
