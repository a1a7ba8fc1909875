//! `handoff answer` and `handoff forget`

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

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
    app.receipt(&format!("Ended {}", args.id), &receipt)
}
