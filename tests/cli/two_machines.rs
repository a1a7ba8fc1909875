//! What one machine ends stays ended, though the other writes the feature before it has synced.

use serde_json::json;

use crate::support::{Project, assert_fields, field_of_each};

const SYNC: &str = "sync --yes --dir ../drive";

/// Two machines that have the same handoff.
fn pair() -> (Project, Project) {
    let ours = Project::new();
    ours.ok(
        "write --feature f --task Invoices --next-steps 'Add header' 'Email them' \
         --blockers 'No SMTP login' --open-questions 'Which currency?'",
    );
    ours.put("../theirs/README", "");
    let theirs = ours.at("../theirs");

    sync(&ours, &theirs);
    (ours, theirs)
}

fn sync(ours: &Project, theirs: &Project) {
    for project in [ours, theirs, ours] {
        project.ok(SYNC);
    }
}

#[test]
fn a_question_that_was_answered_elsewhere_is_not_asked_again_by_being_carried() {
    let (ours, theirs) = pair();
    let question = field_of_each(&theirs.json("resume")["items"], "id").remove(0);
    theirs.ok(&format!("answer {question} Euros"));
    ours.ok("write --feature f --add --next-steps 'Write docs'");
    ours.ok("write --feature f --add --next-steps Release");

    sync(&ours, &theirs);

    let resumed = ours.json("resume");
    assert_eq!(field_of_each(&resumed["answers"], "question").len(), 1);
    assert_fields(&resumed, json!({"open_questions": []}));

    ours.ok("write --feature f --add --open-questions 'Which currency?'");
    ours.ok("write --feature f --add --notes 'It may have changed'");
    let asked_anew = json!({"open_questions": ["Which currency?"]});
    assert_fields(&ours.json("resume"), asked_anew);
}

#[test]
fn what_was_dropped_elsewhere_is_shown_as_that_and_stays_dropped() {
    for joining in ["--add --notes Joined", "--update --notes Joined"] {
        let (ours, theirs) = pair();
        theirs.ok("write --feature f --drop Email SMTP currency");
        theirs.ok("write --feature f --add --notes 'We print them instead'");
        ours.ok("write --feature f --add --next-steps 'Write docs'");
        ours.ok("write --feature f --add --next-steps Release");
        sync(&ours, &theirs);

        ours.ok("resume")
            .prints("Dropped: Email them")
            .prints("Dropped: No SMTP login")
            .prints("Dropped: Which currency?");
        ours.ok(&format!("write --feature f {joining}"))
            .says("Email them");

        let expected = json!({
            "next_steps": ["Add header", "Write docs", "Release"],
            "blockers": [],
            "open_questions": [],
        });
        assert_fields(&ours.json("resume"), expected);
    }
}

#[test]
fn what_was_dropped_here_some_handoffs_ago_does_not_come_back_from_there() {
    let (ours, theirs) = pair();
    theirs.ok("write --feature f --add --next-steps 'Write docs'");
    ours.ok("write --feature f --drop Email");
    ours.ok("write --feature f --add --notes 'We print them instead'");
    sync(&ours, &theirs);

    ours.ok("resume").omits("Email them");
    ours.ok("write --feature f --add --notes Joined");

    let expected = json!({"next_steps": ["Add header", "Write docs"]});
    assert_fields(&ours.json("resume"), expected);
}

#[test]
fn a_step_that_was_said_again_outlives_a_drop_elsewhere() {
    let (ours, theirs) = pair();
    theirs.ok("write --feature f --drop Email");
    ours.ok("write --feature f --add --next-steps 'Email them'");
    ours.ok("write --feature f --add --notes 'The customer insists'");
    sync(&ours, &theirs);

    ours.ok("resume").omits("Dropped");
    ours.ok("write --feature f --add --notes Joined");

    let expected = json!({"next_steps": ["Add header", "Email them"]});
    assert_fields(&ours.json("resume"), expected);
}
