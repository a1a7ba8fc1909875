//! Each limit is refused by name, and input just below it is taken, under caps on memory and
//! processor time.

use serde_json::json;

use crate::support::{Project, Run, VIEW, assert_contains};
use crate::workflow::WORKFLOW;

const MIB: usize = 1 << 20;

/// Work that grew with the square of these inputs would run into a cap.
fn capped(project: &Project, arguments: &str, stdin: impl AsRef<[u8]>) -> Run {
    capped_at(30, project, arguments, stdin.as_ref())
}

fn capped_at(cpu_seconds: u32, project: &Project, arguments: &str, stdin: &[u8]) -> Run {
    let script = format!("ulimit -d 400000; ulimit -t {cpu_seconds}; exec \"$0\" {arguments}");

    let mut shell = project.program("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_handoff")]);
    Run::of(&mut shell, stdin)
}

/// A file of a gibibyte that takes no room.
fn endless(project: &Project, path: &str) {
    project.put(path, "");

    let file = std::fs::File::options()
        .write(true)
        .open(project.path(path))
        .unwrap();
    file.set_len(1 << 30).unwrap();
}

#[test]
fn a_document_over_the_limit_is_refused_unread() {
    let project = Project::new();

    endless(&project, "huge.md");
    for command in [
        "write --from huge.md",
        "write --from /dev/zero",
        "role write r --feature f --from huge.md",
    ] {
        capped(&project, command, "").exits(1).says("1 MiB");
    }

    endless(&project, WORKFLOW);
    let run = capped(&project, "workflow check", "").exits(1);
    assert_contains(&(run.out + &run.err), "1 MiB");
}

#[test]
fn documents_of_any_shape_are_taken_just_below_the_limit() {
    for unit in [
        "- step\n",
        "## Part\nx\n",
        "word ",
        "`a",
        "[",
        "*a ",
        "> ",
        "| a | b |\n",
        "<a ",
        "\\",
    ] {
        let project = Project::new();
        let body = unit.repeat((MIB - 1000) / unit.len());
        let text = format!("## Task\nLarge\n## Next steps\n{body}");

        // A hundred thousand headings are the slowest, in an unoptimised build most of all.
        let run = capped_at(120, &project, "write --from -", text.as_bytes());

        assert_eq!(run.code, 0, "{unit}: {}", run.err);
        assert!(
            project.read(&project.log_file()).len() > body.len(),
            "{unit}"
        );
    }
}

#[test]
fn a_document_is_refused_one_byte_over_the_limit() {
    let project = Project::new();
    let handoff = json!({"task": "T", "notes": "word ".repeat(MIB / 5 - 200)}).to_string();
    let at_the_limit = handoff.clone() + &" ".repeat(MIB - handoff.len());

    capped(&project, "write --from -", &at_the_limit).exits(0);
    capped(&project, "write --from -", at_the_limit + " ")
        .exits(1)
        .says("1 MiB");

    assert!(capped(&project, "resume", "").exits(0).out.len() <= 9000);
}

#[test]
fn names_metadata_and_nesting_are_refused_just_over_their_limits() {
    let project = Project::new();

    let write = |bytes| {
        capped(
            &project,
            &format!("write --task T --feature {}", "n".repeat(bytes)),
            "",
        )
    };
    write(200).exits(0);
    write(201).exits(1).says("200 bytes");

    project.ok("index create f");
    let add = |metadata: String| {
        capped(
            &project,
            &format!("index add-output f a out.md '{metadata}'"),
            "",
        )
    };
    add(json!({"k": "v".repeat((16 << 10) - 8)}).to_string()).exits(0);
    add(json!({"k": "v".repeat((16 << 10) - 7)}).to_string())
        .exits(1)
        .says("16 KiB");

    let nested = |depth| format!("{}1{}", r#"{"k":"#.repeat(depth), "}".repeat(depth));
    add(nested(64)).exits(0);
    add(nested(65)).exits(1).says("64 levels");
    capped(&project, "write --from -", nested(100_000))
        .exits(1)
        .says("64 levels");
}

#[test]
fn an_endless_line_chunk_or_payload_is_never_held() {
    let project = Project::new();
    project.ok("write --task Kept");

    capped(&project, "hook claude < /dev/zero", "").exits(0);
    project.run("doctor").exits(1).prints("64 MiB");

    project.ok("sync --dir ../drive");
    let drive = project.at("../drive");
    let chunk = drive
        .files("")
        .into_keys()
        .find(|name| name.ends_with(".jsonl"));
    endless(&drive, &chunk.unwrap());
    capped(&project.at("../peer"), "sync --dir ../drive", "")
        .exits(3)
        .says("32 MiB");

    project.append(&project.log_file(), &("x".repeat(17 * MIB) + "\n"));
    capped(&project, "verify", "").exits(3).prints("16 MiB");
    capped(&project, "resume", "").exits(0).prints("Kept");
}

#[test]
fn yaml_aliases_do_not_multiply() {
    let project = Project::new();

    // Each level names the one before it nine times.
    let mut bomb = "k0: &k0 [x]\n".to_owned();
    for level in 1..30 {
        let aliases = format!("*k{},", level - 1).repeat(9);
        bomb.push_str(&format!("k{level}: &k{level} [{aliases}]\n"));
    }

    capped(
        &project,
        "write --from -",
        format!("---\n{bomb}---\n## Task\nT\n## Next steps\n- A"),
    )
    .exits(0);

    project.put(WORKFLOW, format!("{bomb}stages: *k29\n"));
    capped(&project, "workflow check", "")
        .exits(1)
        .says("budget breached");
}

#[test]
fn a_runaway_template_gives_way_to_the_built_in_one() {
    let forever = |body: &str| {
        let open = "{% for a in range(end=99999) %}{% for b in range(end=99999) %}";
        format!("{open}{body}{{% endfor %}}{{% endfor %}}")
    };
    let endless_text = forever(&"text ".repeat(200));
    let doubling = "{% set_global a = 'x' %}\
        {% for i in range(end=99) %}{% set_global a = a ~ a %}{% endfor %}";

    for template in [
        &endless_text,
        &forever(""),
        doubling,
        &format!("{{% set a %}}{endless_text}{{% endset %}}"),
        "{% include 'plan-progress.md.tera' %}",
        "{{ range(end=9999999999) }}",
    ] {
        let project = Project::new();
        project.put(".handoff/templates/plan-progress.md.tera", template);

        let run = capped(&project, "write --task Kept", "");

        assert_eq!(run.code, 0, "{template:.150}: {run:?}");
        run.says("built-in template");
        assert_contains(&project.read(VIEW), "Kept");
    }
}
