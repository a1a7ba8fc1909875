//! The order of the backlog, and what blocks a ticket.

use serde_json::json;

use super::{blocked, ready_ids, with_tickets};
use crate::support::{assert_contains, assert_fields};

#[test]
fn the_most_urgent_and_then_the_oldest_comes_first() {
    let project = with_tickets(&["z", "y --priority 4", "x", "w --priority 0"]);
    assert_eq!(ready_ids(&project), "w z x y");

    project.ok("feature edit y --priority 1");
    assert_eq!(ready_ids(&project), "w y z x");

    project.run("feature edit y --priority 5").exits(2);
    project.ok("ready -n 2").omits("z").prints("ready --all");
}

#[test]
fn a_to_do_waits_until_its_prerequisites_are_closed() {
    let project = with_tickets(&["a", "b", "c --title Third --after a b --priority 1"]);
    let expected = json!({"title": "Third", "priority": 1, "waits_for": ["a", "b"]});
    assert_fields(&blocked(&project, "c"), expected);
    project.run("feature start c").exits(1).says("waits for");

    project.ok("feature close a");
    assert_eq!(blocked(&project, "c")["waits_for"], json!(["b"]));

    project.ok("feature start b");
    project.ok("feature close b");
    assert_eq!(ready_ids(&project), "c");
}

#[test]
fn an_abandoned_prerequisite_blocks_and_says_so() {
    let project = with_tickets(&["a", "b --after a"]);
    project.ok("feature abandon a");

    assert_contains(&blocked(&project, "b")["reason"].to_string(), "abandoned");

    project.ok("feature edit b --after");
    assert_eq!(ready_ids(&project), "b");
}

#[test]
fn a_parent_waits_for_its_parts_which_wait_for_its_prerequisites() {
    let project = with_tickets(&["first", "epic --after first", "part --parent epic"]);
    assert_eq!(ready_ids(&project), "first");

    project.ok("feature close first");
    assert_eq!(ready_ids(&project), "part");

    project.ok("feature close part");
    assert_eq!(ready_ids(&project), "epic");
}

#[test]
fn a_cycle_and_an_unknown_id_are_refused() {
    let project = with_tickets(&["a", "b --after a", "c --after b", "part --parent a"]);

    for edit in [
        "a --after c",
        "a --after a",
        "a --parent part",
        "part --after c",
    ] {
        project
            .run(&format!("feature edit {edit}"))
            .exits(1)
            .says("cycle");
    }
    project.run("feature new d --after e").exits(1).says("`e`");
    assert_eq!(project.events().len(), 4);
}

#[test]
fn a_cycle_that_a_sync_makes_is_reported() {
    let here = with_tickets(&["a", "b"]);
    let there = here.at("../there");
    there.git("init -q");
    let sync = "sync --dir ../shared --yes";
    here.ok(sync);
    there.ok(sync);

    here.ok("feature edit a --after b");
    there.ok("feature edit b --after a");
    there.ok(sync);
    here.ok(sync);

    here.ok("status").prints("cycle");
    assert_contains(&blocked(&here, "a")["reason"].to_string(), "cycle");

    here.ok("feature edit a --after");
    here.ok("status").omits("cycle");
    assert_eq!(ready_ids(&here), "a");
}

#[test]
fn the_status_and_the_brief_give_the_next_few() {
    let project = with_tickets(&["a --title Alpha --description 'In full'", "b", "c", "delta"]);
    project
        .ok("resume --feature a")
        .prints("Alpha")
        .prints("In full");

    project.ok("write --task Other");
    for command in ["status", "resume"] {
        project.ok(command).prints("Alpha").omits("delta");
    }
}
