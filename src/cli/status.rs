//! `handoff status`

use handoff_ledger::Timestamp;

use super::app::{App, Outcome, counted, one_line};

pub fn run(app: &mut App) -> Outcome {
    let overview = app.ledger.status(app.globals.feature.as_deref())?;
    app.result(&overview, |app| {
        app.line(format!("Project  {}", overview.root))?;
        app.line(format!("Store    {}", overview.store))?;
        overview.spare.iter().try_for_each(|spare| app.line(format!("Spare    {spare}")))?;
        overview.branch.iter().try_for_each(|branch| app.line(format!("Branch   {branch}")))?;
        app.line(match overview.updated {
            Some(time) => {
                format!("Ledger   {}, the last {}", counted(overview.events, "event"), time.age(Timestamp::now()))
            }
            None => "Ledger   empty; start it with `handoff write --task \"…\"`".to_owned(),
        })?;
        for remote in &overview.unsynced {
            app.line(format!("Sync     {}: {} to send", remote.remote, counted(remote.events, "event")))?;
        }
        for clash in &overview.clashes {
            app.line(format!("Clash    {}: {} (event {})", clash.feature, clash.message, clash.hash.short()))?;
        }
        if !overview.open_features.is_empty() {
            app.line("\nOpen features")?;
            app.table(
                overview
                    .open_features
                    .iter()
                    .map(|feature| [vec![String::new()], super::feature::row(feature)].concat()),
            )?;
        }
        if !overview.open_questions.is_empty() {
            app.line("\nOpen questions (handoff answer ID TEXT)")?;
        }
        for question in &overview.open_questions {
            let asker: Vec<_> = question.feature.iter().chain(&question.role).map(String::as_str).collect();
            app.line(format!("  {}  {}: {}", question.id, asker.join(", "), one_line(&question.text)))?;
        }
        if overview.truncated {
            app.line("\nMore is open: see `handoff feature list`, and `handoff status --feature NAME`.")?;
        }
        Ok(())
    })
}
