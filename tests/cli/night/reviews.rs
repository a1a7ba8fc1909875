//! Who may approve what, and who is credited.

use super::{
    assert_nothing_was_pushed, clone_of, on, pending, pushed, reach_the_gate, run, started,
    with_settings,
};
use crate::support::assert_contains;

#[test]
fn a_gates_own_edit_is_never_approved_by_running_it_again() {
    for edit in ["echo 'a = 2' > src/a.py", "echo new > src/new.py"] {
        let project = pending();
        let meddling = on(&project, "qa_gate", edit);

        run(&meddling, "--feature F").exits(1);
        run(&meddling, "").exits(1).says("a gate's own edit");
        run(&project, "").exits(1).says("a gate's own edit");
        assert_nothing_was_pushed(&project);

        project.git("checkout src");
        project.git("clean -fq src");
        run(&project, "").exits(0);
        assert_eq!(pushed(&project, "src/a.py"), "a = 1\n");
    }
}

#[test]
fn a_rejection_keeps_the_whole_verdict() {
    let project = started();
    reach_the_gate(&project);
    let verdict = r#"{"verdict": "rejected", "findings": [{"line": 7, "fault": "Off by one"}]}"#;
    project.put("work/F/qa.json", verdict);
    project.run("stage finish qa_gate").exits(1);

    project.remove("work/F/qa.json");

    let rejection = project.events().pop().unwrap();
    assert_eq!(rejection["body"]["text"], verdict);
}

#[test]
fn approving_ones_own_work_is_flagged() {
    let project = started().with_env("HANDOFF_ACTOR", "ann");
    project.put("src/a.py", "a = 2\n");
    reach_the_gate(&project);

    project
        .ok("stage finish qa_gate")
        .says("the actor ann did the work");
    project
        .ok("why work/F/build.md")
        .prints("by the actor or session that did the work");
}

#[test]
fn separate_duties_refuse_it_by_actor_and_by_session() {
    let project = with_settings("separate_duties: true");
    project.ok("feature start F");
    project.ok("stage start build --actor ann --session-id s1");
    project.put("work/F/build.md", "Built.\n");
    project.ok("stage finish build --actor ann --session-id s1");
    project.ok("stage start qa_gate");
    project.put("work/F/qa.json", r#"{"verdict": "approved"}"#);

    for (who, cause) in [
        ("--actor ann", "the actor ann did the work"),
        ("--actor bob --session-id s1", "the session s1 did the work"),
        ("", "nobody is named"),
    ] {
        let finish = format!("stage finish qa_gate {who}");
        project.run(&finish).exits(1).says(cause);
    }
    project
        .ok("stage finish qa_gate --actor bob")
        .omits("did the work");
}

#[test]
fn a_pulled_commit_belongs_to_its_author() {
    let project = started();
    let colleague = clone_of(&project, "colleague").with_env("GIT_AUTHOR_NAME", "Colleague");
    colleague.put("src/b.py", "b = 2\n").commit("Raise b");
    colleague.git("push -q");

    let build = "git pull -q; echo 'a = 2' > src/a.py";
    run(&on(&project, "build", build), "").exits(0);

    project.ok("why src/a.py").prints("coder");
    let pulled = project.run("why src/b.py").omits("by coder");
    assert_contains(&(pulled.out + &pulled.err), "as Colleague committed it");
}

#[test]
fn a_linked_worktree_and_the_report_make_no_approval_stale() {
    let project = started();
    reach_the_gate(&project);
    project.ok("stage finish qa_gate");

    project.git("worktree add -q trees/side -b side");
    project.ok("report -o report.html");
    assert_eq!(project.json("stage list")[1]["state"], "approved");

    project.put("other.html", "<p>Ours</p>");
    assert_eq!(project.json("stage list")[1]["state"], "stale");
}
