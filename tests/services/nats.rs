//! Syncing through JetStream.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::cluster::{Cluster, wait_for};
use crate::support::forge::Chain;
use crate::support::{Project, assert_lacks};

fn start_in_background(project: &Project, arguments: &str) -> Child {
    let mut command = project.command(arguments);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().unwrap()
}

/// Whether the store has begun to take in events, for which it makes a lock file.
fn is_receiving(project: &Project) -> bool {
    let files = project.files(".handoff/log");
    files.keys().any(|name| name.ends_with(".lock"))
}

#[test]
fn killing_the_leader_in_the_middle_of_a_sync_loses_nothing() {
    const EVENTS: u64 = 20_000;

    for while_receiving in [false, true] {
        let project = Project::new();
        let other = project.at("../other");
        let mut cluster = Cluster::start(&project, 3, "");
        let sync = format!("sync {}", cluster.url());

        let mut chain = Chain::new(1);
        let bodies = (0..EVENTS).map(|number| json!({"text": number.to_string()}));
        project.put(&chain.file(), chain.lines("memory.saved", "f", bodies));

        let mut running = if while_receiving {
            project.ok(&sync);
            start_in_background(&other, &sync)
        } else {
            start_in_background(&project, &sync)
        };
        let stream = wait_for("the sync to begin", || {
            let stream = cluster.stream()?;
            let has_begun = stream.messages > 500 && (!while_receiving || is_receiving(&other));
            has_begun.then_some(stream)
        });

        cluster.kill(stream.leader);
        assert!(
            while_receiving || stream.messages < EVENTS,
            "all was sent already"
        );
        assert!(
            running.try_wait().unwrap().is_none(),
            "the sync was over already"
        );
        project.ok("remember 'Writers are not held up'");
        assert!(running.wait().unwrap().success());

        project.ok(&sync);
        other.ok(&sync);
        assert_eq!(other.json("verify")["events"], EVENTS + 1);
        assert_eq!(project.ok("replay").out, other.ok("replay").out);
    }
}

#[test]
fn credentials_are_used_and_never_kept_and_a_large_event_gets_through() {
    let project = Project::new();
    let other = project.at("../other");
    let cluster = Cluster::start(&project, 1, "--user fleet --pass hunter2-x@/");
    let mut chain = Chain::new(1);
    let large = json!({"text": "long ".repeat(3 << 20)});
    project.put(&chain.file(), chain.line("memory.saved", "f", large));

    let wrong = cluster.url().replace("//", "//fleet:wrong-one@");
    project
        .run(&format!("sync {wrong}"))
        .exits(4)
        .omits("wrong-one");

    let right = cluster.url().replace("//", "//fleet:hunter2-x%40%2F@");
    project.ok(&format!("sync {right}/team")).omits("hunter2-x");
    project.ok("status").omits("hunter2-x");
    assert_lacks(&project.text_below(".handoff"), "hunter2-x");

    other
        .with_env("NATS_USER", "fleet")
        .with_env("NATS_PASSWORD", "hunter2-x@/")
        .ok(&format!("sync {}/team", cluster.url()))
        .prints("received 1");
    assert!(other.ok("log --json").out == project.ok("log --json").out);
}

#[test]
fn followers_get_each_others_events_and_duplicates_are_dropped() {
    let project = Project::new();
    let other = project.at("../other");
    let cluster = Cluster::start(&project, 1, "");
    let follow = format!("sync --follow {}", cluster.url());
    let followers = [&project, &other].map(|store| start_in_background(store, &follow));

    project.ok("write --task Live");
    wait_for("the handoff", || {
        (other.run("resume").code == 0).then_some(())
    });
    for mut follower in followers {
        follower.kill().unwrap();
        follower.wait().unwrap();
    }

    other.remove(".handoff/cache");
    other
        .ok(&format!("sync {}", cluster.url()))
        .prints("received 0 events, sent 0");
    assert_eq!(cluster.stream().unwrap().messages, 1);
}

#[test]
fn a_stream_that_has_lost_messages_is_sent_them_again() {
    let project = Project::new();
    let cluster = Cluster::start(&project, 1, "");
    let sync = format!("sync {}/billing", cluster.url());
    let mut chain = Chain::new(1);
    let in_parts = json!({"text": "long ".repeat(1 << 19)});
    project.put(&chain.file(), chain.line("memory.saved", "f", in_parts));
    project.ok(&sync).prints("sent 1");

    cluster.ask("STREAM.PURGE.handoff-billing");
    assert_eq!(cluster.stream().unwrap().messages, 0);
    project.ok(&sync).prints("sent 1");

    let other = project.at("../other");
    other.ok(&sync).prints("received 1");
    other.ok("remember Later");
    other.ok(&sync).prints("sent 1");
    project
        .ok(&sync)
        .quietly()
        .prints("received 1 event, sent 0");
}

#[test]
fn two_servers_that_limit_de_duplication_still_get_a_stream() {
    let project = Project::new();
    project.put(
        "../limits.conf",
        "jetstream { limits { duplicate_window: \"1m\" } }\n",
    );
    let cluster = Cluster::start(&project, 2, "-c ../limits.conf");
    let sync = format!("sync {}/team", cluster.url());

    project.ok("remember Something");
    project.ok(&sync);
    project.at("../other").ok(&sync).prints("received 1");
}
