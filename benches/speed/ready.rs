//! What is ready, in a long backlog and in a short one.

use serde_json::json;

use crate::support::Project;
use crate::timing::compare_sizes;

/// A backlog in which every third ticket waits for the one before it.
fn backlog(size: usize) -> Project {
    let mut lines = String::new();
    for number in 0..size {
        let mut issue = json!({
            "id": format!("t{number}"),
            "title": format!("Handle case {number} of the export"),
            "description": "Rows with a comma in a name shift every column. ".repeat(4),
            "priority": number % 5,
        });
        if number % 3 == 2 {
            issue["dependencies"] = json!([{"depends_on_id": format!("t{}", number - 1)}]);
        }
        lines += &format!("{issue}\n");
    }

    let project = Project::with_git();
    project.put(".beads/issues.jsonl", lines).ok("import");
    project
}

pub fn run() {
    const SHORT: &str = "the same with 100";

    let long = backlog(10_000);
    let short = backlog(100);

    for query in ["ready", "ready -n 10"] {
        for project in [&long, &short] {
            assert!(project.json(query)["ready"][9].is_object());
        }

        let name = format!("`{query}` with 10,000 tickets");
        compare_sizes(query, (&name, &long), (SHORT, &short));
    }
}
