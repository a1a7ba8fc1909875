//! Hooks after many sessions, and with no cache.

use handoff_ledger::{HookAgent, Moment, Options};
use serde_json::json;

use super::{EVENTS, handoffs, long_ledger};
use crate::hooks::hook;
use crate::support::{assert_contains, assert_lacks};
use crate::trails::host::Session;
use crate::trails::set_up;

const SESSIONS: &str = ".handoff/state/sessions";

#[test]
fn the_records_of_earlier_sessions_do_not_pile_up() {
    let project = set_up();
    project.ok("write --task T");
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": "a.txt"}});
    hook(&project, "PreToolUse", write);

    let own = project.files(SESSIONS);
    for (path, bytes) in &own {
        let extension = path
            .rsplit('/')
            .next()
            .unwrap()
            .trim_start_matches(char::is_alphanumeric);
        for number in 0..1000 {
            project.put(&format!("{SESSIONS}/{number:016x}{extension}"), bytes);
        }
    }
    hook(
        &project,
        "SessionStart",
        json!({"session_id": "s2", "source": "startup"}),
    );

    assert!(!own.is_empty());
    assert!(project.files(SESSIONS).len() < 600);
}

#[test]
fn a_start_that_is_late_for_want_of_a_cache_has_the_last_handoff_and_the_cause() {
    let (project, mut chain) = long_ledger();
    project.append(&chain.file(), &handoffs(&mut chain, 1, &["mailer"]));
    project.remove(".handoff/cache");

    let ledger = Options::new().open(&project.root).unwrap();
    let late = ledger.late_answer(&Moment::Start, &HookAgent::default());

    assert_contains(&late.cause, "cache is being rebuilt");
    let brief = late.brief.unwrap();
    assert_contains(&brief, &format!("Start on step {}", EVENTS + 1));
    assert_lacks(&brief, "Rework the queue");
}

#[test]
fn a_late_start_gives_no_handoff_that_was_taken_back_or_closed() {
    for taking_back in ["undo", "feature close risky", "feature abandon risky"] {
        let (project, _) = long_ledger();
        project.ok("write --feature risky --task Risky --next-steps 'Drop the table'");
        project.ok(taking_back);
        project.remove(".handoff/cache");

        let ledger = Options::new().open(&project.root).unwrap();
        let late = ledger.late_answer(&Moment::Start, &HookAgent::default());

        let brief = late.brief.unwrap();
        assert_lacks(&brief, "Drop the table");
        assert_contains(&brief, "Rework the queue");
    }
}

#[test]
fn a_session_keeps_its_record_however_many_subagents_work_meanwhile() {
    let project = set_up();
    let mut session = Session::start(&project, "s1");
    session.ask("Add a script").edit("a.txt");
    let its_files = project.files(SESSIONS);

    for number in 0..150 {
        project.put(&format!("{SESSIONS}/{number:016x}"), "{}");
    }
    Session::start(&project, "s2");

    assert!(its_files.keys().all(|path| project.path(path).exists()));
}
