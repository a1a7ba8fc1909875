//! `handoff answer` and `handoff forget`

use super::app::{App, Outcome};
use super::arguments::Text;

#[derive(clap::Args)]
pub struct AnswerArgs {
    /// The question's id, such as 5f0c2a91-q1, from `resume` or `status`
    id: Text,
    /// The answer
    text: Text,
}

#[derive(clap::Args)]
pub struct ForgetArgs {
    /// The item's id, such as 5f0c2a91-d1, from `resume`
    id: Text,
}

pub fn answer(args: AnswerArgs, app: &mut App) -> Outcome {
    let receipt = app.ledger.answer(&args.id, &args.text)?;
    app.receipt("Answer recorded", &receipt)
}

pub fn forget(args: ForgetArgs, app: &mut App) -> Outcome {
    let receipt = app.ledger.forget(&args.id)?;
    app.receipt(&format!("Ended {}", &*args.id), &receipt)
}
