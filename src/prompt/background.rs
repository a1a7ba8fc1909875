//! The end of a stage's or a dispatch's prompt: what is known of its feature so far.

use super::brief::check_in_words;
use super::sections::{Section, within};
use crate::event::Timestamp;
use crate::model::items::{Answer, Item};
use crate::query::background::{Background, DispatchResult, Rejection};
use crate::text::{excerpt, listed, printable, shell_flag};

const BACKGROUND_BYTES: usize = 8000;
const NOTES_CHARS: usize = 300;

/// The prompt, followed by the background. No template can leave that out.
pub fn with_background(prompt: String, background: &Background) -> String {
    let text = within(sections(background), BACKGROUND_BYTES);
    if text.is_empty() {
        return prompt;
    }
    format!("{}\n\n{}", prompt.trim_end(), printable(&text))
}

fn sections(background: &Background) -> Vec<Section> {
    let feature = shell_flag("--feature", &background.feature);
    let resume = format!("handoff resume {feature} --full");
    let log = |kind: &str| format!("handoff log {feature} --type {kind}");

    let in_a_line = |item: &Item| excerpt(&item.with_reason(), usize::MAX);
    let answer = |item: &Item| Answer::from(item.clone()).in_a_line();
    let checks = background.checks.iter().rev();

    vec![
        Section::new(
            "Why the work was sent back:",
            background.rejections.iter().flat_map(points_of),
            log("stage.rejected"),
        ),
        Section::new(
            "Answers to what stages asked, which you must follow:",
            background.answers.iter().map(answer),
            log("question.answered"),
        ),
        Section::new(
            "The files that this feature has changed, which you are to judge:",
            background.changed_files.iter().cloned(),
            "git status".to_owned(),
        ),
        Section::new(
            "Its dispatches:",
            background.dispatches.iter().map(dispatch_in_words),
            format!("handoff dispatch list {feature}"),
        ),
        Section::new(
            "Decisions so far:",
            background.decisions.iter().map(in_a_line),
            resume.clone(),
        ),
        Section::new(
            "What was tried, and did not work:",
            background.dead_ends.iter().map(in_a_line),
            resume,
        ),
        Section::new(
            "Checks that were run:",
            checks.map(|check| check_in_words(check, Timestamp::now())),
            log("check.ran"),
        ),
    ]
}

fn points_of(rejection: &Rejection) -> Vec<String> {
    let body = &rejection.body;
    let mut points = Vec::new();

    if let Some(reason) = &body.reason {
        points.push(format!("{}: {reason}", body.stage));
    }
    if !body.touched.is_empty() {
        points.push(format!(
            "{} changed while {} ran, which it may not. Undo that, or check it and make it your own.",
            listed(&body.touched),
            body.stage
        ));
    }
    for check in &rejection.failed_checks {
        if !check.output.is_empty() {
            let command = &check.command;
            points.push(format!(
                "The end of what `{command}` printed:\n{}",
                check.output
            ));
        }
    }
    points
}

fn dispatch_in_words(result: &DispatchResult) -> String {
    let summary = &result.summary;
    let state = summary.state.as_str();
    let mut text = format!(
        "{} by {}, {state}: {}",
        summary.id, summary.agent, summary.task
    );

    if let Some(verdict) = &summary.verdict {
        text += &format!("; verdict: {verdict}");
    }
    if let Some(notes) = &result.notes {
        text += &format!(" ({})", excerpt(notes, NOTES_CHARS));
    }

    if let Some(returned) = &result.returned {
        let lists = [
            ("changed", &returned.changed),
            ("must not have changed", &returned.violations),
            ("changed meanwhile by nobody known", &returned.unattributed),
        ];
        for (label, files) in lists {
            if !files.is_empty() {
                text += &format!("; {label}: {}", listed(files));
            }
        }
    }
    text
}
