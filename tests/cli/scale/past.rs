//! A look at the recent past starts from the cache, and shows what the log alone would.

use serde_json::json;

use super::{
    FILL_CACHE, assert_reads_little_of, assert_same_without_the_cache, handoffs, long_ledger,
};
use crate::support::Project;
use crate::support::forge::Chain;

#[test]
fn the_recent_past_costs_what_has_happened_since() {
    let (project, chain) = long_ledger();
    let recent = project.ok("log -n 20 --json").json_lines();
    let hash = recent[0]["hash"].as_str().unwrap();
    let time = recent[0]["time"].as_str().unwrap();

    for command in [
        format!("--at {hash} status"),
        format!("--at {time} resume"),
        format!("diff {hash}"),
    ] {
        assert_reads_little_of(&chain.file(), &project, &command);
    }
}

/// Each round has cells that are made, changed and removed, and ends with a save of the cache.
fn play_a_round(project: &Project, round: usize) {
    let feature = format!("--feature f{}", round % 3);
    let flags = format!("--decisions 'Choice {round}' --open-questions 'Is {round} right?'");
    let written = project.record(&format!("write {feature} --task Work {flags}"));
    project.ok(&format!("remember 'Fact {round}'"));

    match round % 4 {
        0 => project.ok(&format!("undo {written}")),
        1 => project.ok(&format!("write {feature} --update --status completed")),
        2 => project.ok(&format!(
            "progress append --plan-id f2 --step s{round} --status done"
        )),
        _ => project.ok(&format!("index add-output f0 Mapper out/{round}.json")),
    };

    // Events from a clock that is ahead, so that they follow everything so far.
    let mut ahead = Chain::new(100 + round as u64);
    ahead.clock = project.events().last().unwrap()["clock"].as_u64().unwrap() - 999_999;
    let filler = (0..70)
        .map(|number| json!({"status": "in_progress", "task": format!("Filler {round}.{number}")}));
    let mut lines = String::new();
    for body in filler {
        lines += &ahead.line("handoff.written", "filler", body);
        ahead.clock -= 999_999;
    }
    project.put(&ahead.file(), lines).ok(FILL_CACHE);
}

#[test]
fn the_past_is_the_same_with_the_cache_and_without() {
    let project = Project::with_git();
    project.ok("index create f0");
    let mut late = Chain::new(1);

    for round in 0..9 {
        play_a_round(&project, round);
        if round == 2 {
            project.ok("redact --text 'Choice 1' --reason private");
        }
        if round == 4 {
            project.put(&late.file(), handoffs(&mut late, 3, &["f0", "f1"]));
        }
    }

    let events = project.events();
    let mut commands = Vec::new();
    for (event, later) in events.iter().zip(&events[90..]).rev().step_by(67) {
        let hash = event["hash"].as_str().unwrap();
        let later = later["hash"].as_str().unwrap();
        for query in ["status", "resume --feature f0", "log -n 100", "recall"] {
            commands.push(format!("--at {later} --json {query}"));
        }
        commands.push(format!("diff {hash} {later} --json"));
    }
    assert_same_without_the_cache(&project, &commands);
}
