//! `plan-progress.md`: the handoff as Markdown.

use serde::Serialize;

use crate::document::Meanings;
use crate::document::placeholders::{NO_HINTS, NONE, UNTITLED};
use crate::document::stamp;
use crate::error::Result;
use crate::model::handoff::{Field, Handoff, Section};
use crate::model::items::Answer;
use crate::template::{Template, Templates};

const ANSWERS: &str = "Answers";

#[derive(Serialize)]
struct Variables<'a> {
    #[serde(flatten)]
    handoff: &'a Handoff,
    stamp: String,
    parts: Vec<Part<'a>>,
}

#[derive(Default, Serialize)]
struct Part<'a> {
    marks: &'static str,
    title: &'a str,
    style: &'static str,
    items: &'a [String],
    placeholder: &'static str,
    literal: bool,
    more: bool,
}

fn list<'a>(title: &'a str, items: &'a [String]) -> Part<'a> {
    Part {
        marks: "##",
        title,
        style: "list",
        items,
        placeholder: if items.is_empty() { NONE } else { "" },
        ..Part::default()
    }
}

fn prose<'a>(title: &'a str, text: &'a String) -> Part<'a> {
    Part {
        style: "prose",
        ..list(
            title,
            if text.is_empty() {
                &[]
            } else {
                std::slice::from_ref(text)
            },
        )
    }
}

pub fn render(templates: &Templates, meanings: &Meanings, handoff: &Handoff) -> Result<String> {
    let of = |title, field| Part {
        more: handoff.earlier_left_out.contains(&field),
        ..list(title, handoff.list(field))
    };
    let filled = |part: &Part| !part.items.is_empty();
    let hints = [
        of("Key Files", Field::KeyFiles),
        of("Key Directories", Field::KeyDirs),
        Part {
            style: "code",
            ..of("Grep Patterns", Field::GrepPatterns)
        },
        of("Key Symbols", Field::Symbols),
    ];
    let hints: Vec<_> = hints
        .into_iter()
        .filter(filled)
        .map(|part| Part {
            marks: "###",
            ..part
        })
        .collect();
    let answers: Vec<_> = handoff.answers.iter().map(Answer::in_a_line).collect();

    // Old readers need these seven, each with a body, and take the first heading of each name.
    let mut parts = vec![
        of("Accomplished", Field::Accomplished),
        of("In Progress", Field::InProgress),
        of("Next Steps", Field::NextSteps),
    ];
    parts.push(Part {
        placeholder: if hints.is_empty() { NO_HINTS } else { "" },
        ..list("Search Hints", &[])
    });
    parts.extend(hints);
    parts.extend([
        of("Open Questions", Field::OpenQuestions),
        of("Artifacts", Field::Artifacts),
        prose("Notes", &handoff.notes),
    ]);
    let added = [
        of("Blockers", Field::Blockers),
        of("Constraints", Field::Constraints),
        of("Decisions", Field::Decisions),
        of("Failed Approaches", Field::FailedApproaches),
        of("Verification", Field::Verification),
        list(ANSWERS, &answers),
    ];
    parts.extend(added.into_iter().filter(filled));
    parts.extend(handoff.sections.iter().map(|Section { heading, text }| {
        Part {
            literal: heading == UNTITLED
                || (!heading.is_empty()
                    && meanings
                        .of_heading(&crate::text::escape::line(heading))
                        .is_some_and(|meaning| meaning.is_part())),
            placeholder: "",
            ..prose(
                if heading.is_empty() {
                    UNTITLED
                } else {
                    heading
                },
                text,
            )
        }
    }));
    let variables = Variables {
        handoff,
        stamp: stamp::blank(handoff.hash),
        parts,
    };
    Ok(stamp::seal(
        templates.render(Template::PLAN_PROGRESS, &variables)?,
        handoff.hash,
    ))
}

/// Takes out of sections that were read back from a view the answers that we put there.
pub fn drop_rendered_answers(sections: &mut Vec<Section>, answers: &[Answer]) {
    let rendered: Vec<_> = answers
        .iter()
        .map(|answer| format!("- {}", answer.in_a_line()))
        .collect();
    sections.retain_mut(|section| {
        if section.heading != ANSWERS {
            return true;
        }
        section.text = section
            .text
            .lines()
            .filter(|line| !rendered.iter().any(|ours| ours == line))
            .collect::<Vec<_>>()
            .join("\n");
        !crate::text::is_blank(&section.text)
    });
}
