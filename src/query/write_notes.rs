//! What the writer of a handoff is told: above all, whatever that handoff ends or leaves out.

use crate::event::Timestamp;
use crate::model::dispatch::{self, closing::Standing};
use crate::model::handoff::{
    Decided, Earlier, Field, HandoffWritten, NewHandoff, RecordedHandoff, Status, left_out,
    paragraphs,
};
use crate::model::{feature, items, ticket};
use crate::operation::Context;
use crate::text::{counted, excerpt, shell_flag};

/// How many items a note names before it only counts them.
const NAMED_ITEMS: usize = 10;
const ITEM_CHARS: usize = 220;
/// How many open features are named to someone who starts another.
const NAMED_FEATURES: usize = 5;

pub fn tell_the_writer(
    cx: &Context,
    new: &NewHandoff,
    decided: &Decided,
    earlier: Option<&Earlier>,
) {
    note_if_gates_keep_it_open(cx, decided);
    note_unsettled_dispatches(cx, decided);
    note_list(cx, "moved to Accomplished", &decided.ended.done);
    note_list(cx, "dropped", &decided.ended.dropped);
    note_list(cx, "replaced", &decided.ended.replaced);

    let Some(earlier) = earlier else {
        note_open_features(cx, decided);
        return;
    };
    for other in earlier.heads() {
        if earlier.unseen.contains(&other.event.hash()) {
            note_second_writer(cx, new, decided, other);
        }
    }

    if new.appends() {
        note_ended_by_others(cx, decided, earlier);
    } else {
        note_left_out_of_others(cx, decided, earlier);
        note_left_out(cx, new, decided, earlier);
    }
    if new.keeps_earlier() {
        note_steps_that_stay(cx, new, decided);
    }
}

fn note_if_gates_keep_it_open(cx: &Context, decided: &Decided) {
    if decided.body.status == Status::Done.as_str()
        && let Some(ticket) = ticket::find(cx.state, &decided.feature)
        && ticket.completed.is_none()
    {
        let why = if cx.project.has_workflow() {
            "it closes only through its gates"
        } else {
            "it is in the backlog, where it closes with"
        };
        cx.note(format!(
            "feature `{}` stays open, as {why}: `{}`",
            ticket.feature,
            ticket.command("close")
        ));
    }
}

/// A handoff is never refused for these, as closing a feature is, since its words would be lost.
fn note_unsettled_dispatches(cx: &Context, decided: &Decided) {
    if decided.body.status != Status::Done.as_str() {
        return;
    }

    let mut faults = Vec::new();
    for record in dispatch::of_feature(cx.state, &decided.feature) {
        let not_merged = Vec::new();
        faults.extend(Standing { record, not_merged }.fault());
    }
    note_list(cx, "the handoff is done, but", &faults);
}

fn note_second_writer(cx: &Context, new: &NewHandoff, decided: &Decided, other: &RecordedHandoff) {
    let hash = other.event.hash();
    let outcome = if new.appends() || decided.body.follows.contains(&hash) {
        "this one keeps its work"
    } else {
        "the brief shows both until the next handoff, and --add would join them"
    };

    cx.note(format!(
        "another session wrote this feature {}, since this one last saw it \
         (`handoff show {}`); {outcome}",
        other.event.header().time.age(Timestamp::now()),
        hash.short()
    ));
}

fn note_ended_by_others(cx: &Context, decided: &Decided, earlier: &Earlier) {
    let lost = left_out(decided, &earlier.ended_by_others());
    let items: Vec<_> = lost.items().cloned().collect();

    let heading = "a handoff that was written apart had ended these, so they are left out";
    note_list(cx, heading, &items);
}

/// Names what this handoff drops from others that the writer may not have seen: this branch's, if
/// the feature went on elsewhere, and any that were written apart.
fn note_left_out_of_others(cx: &Context, decided: &Decided, earlier: &Earlier) {
    if let Some(here) = &earlier.left_here {
        let heading = "the feature went on in another branch, and these next steps from this one \
                       are left out";
        note_list(cx, heading, &left_out(decided, &here.body).next_steps);
    }

    for other in &earlier.apart {
        let hash = other.event.hash();
        if !decided.body.follows.contains(&hash) {
            continue;
        }

        let mut lost = left_out(decided, &other.body);
        lost.open_questions
            .retain(|question| !items::is_settled(cx.state, &decided.feature, question));
        let heading = format!(
            "handoff {} was written apart, and these of its items are left out",
            hash.short()
        );
        note_list(
            cx,
            &heading,
            &[lost.next_steps, lost.open_questions].concat(),
        );
    }
}

fn note_left_out(cx: &Context, new: &NewHandoff, decided: &Decided, earlier: &Earlier) {
    let lost = left_out(decided, &earlier.kept(cx.state));

    // A fresh handoff is meant to leave the old one's report behind, but not its open work.
    let is_named = |field: &Field| {
        new.update
            || matches!(
                field,
                Field::NextSteps | Field::OpenQuestions | Field::Blockers
            )
    };
    let mut lists = Vec::new();
    for field in Field::passed_on().filter(is_named) {
        lists.push((plural_name(field), lost.list(field).clone()));
    }
    let notes = paragraphs(&lost.notes).map(str::to_owned);
    lists.push(("notes".to_owned(), notes.collect()));
    let headings = lost.sections.iter().map(|section| section.heading.clone());
    lists.push(("sections".to_owned(), headings.collect()));
    lists.retain(|(_, items)| !items.is_empty());

    for (name, items) in &lists {
        note_list(cx, &format!("these earlier {name} are left out"), items);
    }
    if !lists.is_empty() {
        cx.note(format!(
            "--add keeps what is there; `handoff undo{}` takes this handoff back",
            cx.caller.session_flag()
        ));
    }
}

fn plural_name(field: Field) -> String {
    match field {
        Field::Accomplished => "accomplished items".to_owned(),
        Field::InProgress => "items in progress".to_owned(),
        Field::Verification => "checks".to_owned(),
        _ => field.title().to_lowercase(),
    }
}

/// A step that is finished and still listed would mislead the next agent.
fn note_steps_that_stay(cx: &Context, new: &NewHandoff, decided: &Decided) {
    let kept = kept_steps(new, &decided.body);
    if kept.is_empty() {
        return;
    }

    if new.status.as_deref() == Some(Status::Done.as_str()) {
        note_list(
            cx,
            "the handoff is done, with these next steps undone",
            &kept,
        );
    } else if new.appends() && !new.given(Field::Accomplished).is_empty() && !new.ends_items() {
        cx.note(format!(
            "kept {}; end any that is finished with --done",
            counted(kept.len(), "earlier next step")
        ));
    }
}

fn kept_steps(new: &NewHandoff, body: &HandoffWritten) -> Vec<String> {
    let mut kept = body.clone();
    kept.remove_items(Field::NextSteps, new.given(Field::NextSteps));
    kept.next_steps
}

fn note_open_features(cx: &Context, decided: &Decided) {
    let open = feature::open(cx.state, Some(&cx.branch), NAMED_FEATURES);
    let flags: Vec<_> = open
        .iter()
        .map(|feature| shell_flag("--feature", &feature.name))
        .collect();

    let heading = format!(
        "started feature `{}` beside open ones; to continue one of them, give",
        decided.feature
    );
    note_list(cx, &heading, &flags);
}

/// Says nothing if there are no items.
pub fn note_list(cx: &Context, heading: &str, items: &[String]) {
    if items.is_empty() {
        return;
    }

    let mut note = format!("{heading}:");
    for item in items.iter().take(NAMED_ITEMS) {
        note += &format!("\n  {}", excerpt(item, ITEM_CHARS));
    }
    if items.len() > NAMED_ITEMS {
        let more = items.len() - NAMED_ITEMS;
        note += &format!("\n  and {more} more, in the handoffs that `handoff log` lists");
    }
    cx.note(note);
}
