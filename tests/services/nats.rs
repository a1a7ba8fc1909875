//! Syncing through JetStream.

use std::process::Stdio;

use serde_json::json;

use crate::cluster::{Cluster, wait_for};
use crate::support::Project;
use crate::support::forge::Chain;

#[test]
fn killing_the_leader_in_the_middle_of_a_sync_loses_nothing() {
    const EVENTS: u64 = 20_000;
    for reads in [false, true] {
        let (project, mut chain) = (Project::new(), Chain::new(1));
        let (mut cluster, other) = (Cluster::start(&project, 3, ""), project.at("../other"));
        project.put(
            &chain.file(),
            (0..EVENTS)
                .map(|number| chain.line("memory.saved", "f", json!({"text": number.to_string()})))
                .collect::<String>(),
        );
        let sync = format!("sync {}", cluster.url());
        reads.then(|| project.ok(&sync));
        let mut running = if reads { &other } else { &project }
            .command(&sync)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let has_begun = || {
            other
                .files(".handoff/log")
                .keys()
                .any(|name| name.ends_with(".lock"))
        };
        let (leader, held) = wait_for("the sync to begin", || {
            cluster
                .stream()
                .filter(|(_, held)| *held > 500 && (!reads || has_begun()))
        });
        cluster.kill(leader);
        assert!(
            (reads || held < EVENTS) && running.try_wait().unwrap().is_none(),
            "the sync was over already"
        );
        project.ok("remember 'Writers are not held up'");
        assert!(running.wait().unwrap().success());
        [&project, &other]
            .iter()
            .for_each(|store| drop(store.ok(&sync)));
        assert_eq!(other.json("verify")["events"], EVENTS + 1);
        assert_eq!(project.ok("replay").out, other.ok("replay").out);
    }
}

#[test]
fn credentials_are_used_and_never_kept_and_a_large_event_gets_through() {
    let project = Project::new();
    let (cluster, other) = (
        Cluster::start(&project, 1, "--user fleet --pass hunter2-x"),
        project.at("../other"),
    );
    let mut chain = Chain::new(1);
    project.put(
        &chain.file(),
        chain.line(
            "memory.saved",
            "f",
            json!({"text": "long ".repeat(3 << 20)}),
        ),
    );
    project
        .run(&format!(
            "sync {}",
            cluster.url().replace("//", "//fleet:wrong-one@")
        ))
        .exits(4)
        .omits("wrong-one");
    project
        .ok(&format!(
            "sync {}/team",
            cluster.url().replace("//", "//fleet:hunter2-x@")
        ))
        .omits("hunter2-x");
    project.ok("status").omits("hunter2-x");
    assert!(
        project
            .files(".handoff")
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("hunter2-x"))
    );
    other
        .with_env("NATS_USER", "fleet")
        .with_env("NATS_PASSWORD", "hunter2-x")
        .ok(&format!("sync {}/team", cluster.url()))
        .prints("received 1");
    assert!(other.ok("log --json").out == project.ok("log --json").out);
}

#[test]
fn followers_get_each_others_events_and_duplicates_are_dropped() {
    let project = Project::new();
    let (cluster, other) = (Cluster::start(&project, 1, ""), project.at("../other"));
    let follow = format!("sync --follow {}", cluster.url());
    let mut followers = [&project, &other].map(|store| {
        store
            .command(&follow)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    project.ok("write --task Live");
    wait_for("the handoff", || {
        (other.run("resume").code == 0).then_some(())
    });
    followers
        .iter_mut()
        .for_each(|follower| drop(follower.kill().and_then(|()| follower.wait())));
    other.remove(".handoff/cache");
    other
        .ok(&format!("sync {}", cluster.url()))
        .prints("received 0 events, sent 0");
    assert_eq!(cluster.stream().map(|(_, held)| held), Some(1));
}
