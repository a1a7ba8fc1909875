//! An event that belongs before others is folded in once.

use super::{assert_reads_little_of, assert_same_without_the_cache, handoffs, long_ledger};
use crate::support::Project;
use crate::support::forge::Chain;

#[test]
fn one_late_event_is_paid_for_by_one_command() {
    for first_command in ["status", "remember 'A fact'"] {
        let (project, chain) = long_ledger();
        let mut late = Chain::new(2);
        project.put(&late.file(), handoffs(&mut late, 1, &["queue"]));

        project.ok(first_command);

        assert_reads_little_of(&chain.file(), &project, "status");
        assert_reads_little_of(&chain.file(), &project, "write --feature other --task T");
        assert_same_without_the_cache(&project, &["resume --feature queue --json".to_owned()]);
    }
}

#[test]
fn lines_out_of_order_give_the_same_state() {
    let text = handoffs(&mut Chain::new(1), 1200, &["queue", "mailer", "search"]);
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let in_order = Project::new();
    in_order.put(".handoff/log/received.jsonl", &text);

    // Neighbours, lines far apart, and the first with the last.
    for (one, other) in [(100, 101), (300, 900), (0, 1199)] {
        lines.swap(one, other);
    }
    let disordered = Project::new();
    disordered.put(".handoff/log/received.jsonl", lines.concat());

    for query in [
        "resume --feature queue",
        "resume --feature search",
        "replay",
    ] {
        let query = format!("{query} --json");
        assert_eq!(
            disordered.ok(&query).timeless(),
            in_order.ok(&query).timeless()
        );
    }
}
