//! Taking a ticket, and giving it back.

use std::thread;

use serde_json::json;

use super::{ready_ids, with_tickets};
use crate::support::Project;
use crate::trails::host::Session;

fn claim_until_none_is_left(project: &Project) -> Vec<String> {
    let mut claimed = Vec::new();
    loop {
        let run = project.run("ready --claim --json");
        if run.code != 0 {
            run.exits(1).says("no feature is ready");
            return claimed;
        }
        claimed.push(run.json()["id"].as_str().unwrap().to_owned());
    }
}

#[test]
fn sixteen_processes_get_each_of_a_hundred_tickets_exactly_once() {
    let project = with_tickets(&[]);
    let ids: Vec<_> = (100..200).map(|number| format!("t{number}")).collect();
    let tasks: Vec<_> = ids
        .iter()
        .map(|id| json!({"id": id, "title": id}))
        .collect();
    project.put("tasks.json", json!({"tasks": tasks}).to_string());
    project.ok("import tasks.json");

    let mut claimed = Vec::new();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..16)
            .map(|_| scope.spawn(|| claim_until_none_is_left(&project)))
            .collect();
        for worker in workers {
            claimed.extend(worker.join().unwrap());
        }
    });

    claimed.sort();
    assert_eq!(claimed, ids);
}

#[test]
fn a_claim_prints_the_brief_and_parking_gives_it_back() {
    let project = with_tickets(&["a --description 'Quote the commas'", "b"]);

    project.ok("ready --claim").prints("Quote the commas");
    assert_eq!(ready_ids(&project), "b");

    project.ok("feature park a --reason 'No time'");
    assert_eq!(ready_ids(&project), "a b");
    project.ok("ready").prints("parked: No time");
    project.run("feature park b").exits(1);
}

#[test]
fn a_claim_lasts_while_its_session_lives_and_then_comes_with_its_work() {
    let project = with_tickets(&["a"]);
    let mut holder = Session::start(&project, "s1");
    holder.ask("Take the next ticket, and add no dependency.");
    project.ok("ready --claim --session-id s1");
    holder.edit("src/export.py");

    assert_eq!(ready_ids(&project), "");
    project.run("feature start a --session-id s2").exits(1);

    holder.kill();
    let offered = &project.json("ready")["ready"][0];
    assert_eq!(offered["recovered"]["paths"], json!(["src/export.py"]));

    project
        .ok("ready --claim --session-id s2")
        .prints("add no dependency")
        .prints("src/export.py");
    assert_eq!(ready_ids(&project), "");
}

#[test]
fn a_claim_made_on_two_machines_is_named_as_a_clash() {
    let here = with_tickets(&["a"]);
    let there = here.at("../there");
    there.git("init -q");
    let sync = "sync --dir ../shared --yes";
    here.ok(sync);
    there.ok(sync);

    here.ok("ready --claim --actor ann");
    there.ok("ready --claim --actor bob");
    there.ok(sync);
    here.ok(sync);

    here.ok("status").prints("ann").prints("bob");
}
