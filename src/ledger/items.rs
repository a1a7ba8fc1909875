//! Answering questions and ending standing items.

use super::Ledger;
use super::views::View;
use super::work::{Receipt, Work};
use crate::error::Result;
use crate::model::items::{self, Held};
use crate::model::{Draft, role};

impl Ledger {
    /// Answers the open question with this id. The answer reaches the asker's next brief.
    pub fn answer(&self, id: &str, text: &str) -> Result<Receipt> {
        self.change(|work| work.settle_item(id, |held| items::decide_answer(held, text)))
    }

    /// Ends the item with this id. Its event stays in the ledger.
    pub fn forget(&self, id: &str) -> Result<Receipt> {
        self.change(|work| work.settle_item(id, |held| Ok(items::decide_forget(held))))
    }
}

impl Work<'_> {
    fn settle_item(
        &mut self,
        id: &str,
        decide: impl Fn(&Held) -> Result<Draft>,
    ) -> Result<Receipt> {
        let held = self.ask(|snapshot| items::resolve(&snapshot.state, id))?;
        let draft = decide(&held)?;
        match (&held.item.feature, &held.item.role) {
            (Some(feature), Some(asker)) => {
                let mark = self.ask(|snapshot| Ok(role::find(&snapshot.state, feature, asker)))?;
                mark.map_or(Ok(()), |mark| self.will_change(View::of_role(mark)))?;
            }
            (Some(feature), None) => self.standing_items_changed(feature)?,
            (None, _) => {}
        }
        self.conclude(draft)
    }
}
