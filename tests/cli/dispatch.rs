//! Manifests, their scope tokens, the guard, and what comes back.

use serde_json::{Value, json};

use crate::promises::assert_snapshot;
use crate::support::{Project, assert_contains, assert_fields};

pub const NEW: &str =
    "dispatch new --agent coder --task 'Add uploads' --success-criteria 'Tests pass'";

/// A repository with a few source files and a skill.
pub fn code() -> Project {
    let project = Project::with_git();
    for path in [
        "src/a.ts",
        "src/b.ts",
        "src/lib/db.ts",
        "src/library/book.ts",
        "style.css",
        ".claude/skills/react/SKILL.md",
    ] {
        project.put(path, "export const a = 1;\n");
    }
    project.commit("Code");
    project
}

/// Dispatches a coder, and returns the dispatch's id.
pub fn dispatch(project: &Project, flags: &str) -> String {
    let created = project.json(&format!("{NEW} {flags}"));
    created["id"].as_str().unwrap().to_owned()
}

fn must_read(project: &Project, flags: &str) -> Value {
    project.json(&format!("{NEW} {flags}"))["manifest"]["files"]["must_read"].take()
}

#[test]
fn a_manifest_fits_the_schema_and_becomes_the_whole_prompt() {
    let project = code();
    let manifest = json!({
        "agent": "frontend-specialist",
        "task": "Add uploads",
        "toolshed": "frontend",
        "token_budget": 60000,
        "files": {
            "must_read": ["src/a.ts"],
            "reference_only": ["style.css"],
            "must_not_touch": ["src/lib/"],
        },
        "skills": ["react"],
        "constraints": ["No new packages"],
        "success_criteria": "It renders",
        "output_format": "files + result",
        "verification_agent": "verification",
    });

    let schema = project.ok("dispatch schema");
    assert_snapshot("ledger-format/manifest.schema.json", &schema.out);
    jsonschema::validate(&schema.json(), &manifest).unwrap();

    let prompt = project
        .pipe("dispatch new --from -", manifest.to_string())
        .exits(0)
        .out;
    assert!(prompt.starts_with("Before anything else, run: handoff dispatch claim "));
    for part in [
        "Add uploads",
        "- src/a.ts",
        "- style.css",
        "- src/lib/",
        "- react",
        "No new packages",
        "It renders",
        "files + result",
    ] {
        assert_contains(&prompt, part);
    }

    let misspelt = manifest
        .to_string()
        .replace("must_not_touch", "must_not_tuoch");
    project
        .pipe("dispatch new --from -", misspelt)
        .exits(1)
        .says("files.must_not_tuoch");
}

#[test]
fn a_bad_manifest_is_refused_with_its_reason() {
    let project = code();
    project.put("big.md", "word ".repeat(5000));

    for (flags, reason) in [
        ("--must-read src/gone.ts", "src/gone.ts"),
        ("--must-read ../outside", "not a path in the project"),
        ("--skills a b c d e f g", "six"),
        (
            "--must-read src/a.ts big.md --token-budget 1000",
            "largest files are big.md",
        ),
    ] {
        project.run(&format!("{NEW} {flags}")).exits(1).says(reason);
    }
    project
        .run("dispatch new --agent coder --task Work")
        .exits(1)
        .says("success criteria");

    assert!(!project.path(".handoff").exists());
}

#[test]
fn defaults_come_from_the_toolshed_the_table_and_the_index() {
    let project = code();
    let toolshed = json!({
        "agent": "dba", "token_budget": 1234, "skills": ["sql"], "context_scope": ["src/lib/"],
    });
    project.put(
        ".claude/data/toolsheds.json",
        json!({"toolsheds": {"data": toolshed}}).to_string(),
    );

    let created = project.json("dispatch new --toolshed data --task T --success-criteria S");
    let manifest = &created["manifest"];
    assert_fields(
        manifest,
        json!({"agent": "dba", "token_budget": 1234, "skills": ["sql"]}),
    );
    assert_eq!(manifest["files"]["may_read"], json!(["src/lib/"]));

    let created = project.json("dispatch new --agent 'Bug Hunter' --task T --success-criteria S");
    assert_eq!(created["token_budget"], 40000);

    project.ok("index create f --context-files style.css");
    assert_eq!(must_read(&project, "--feature f"), json!(["style.css"]));
    assert_eq!(
        must_read(&project, "--feature f --must-read src/a.ts task-specific"),
        json!(["src/a.ts", "style.css"])
    );
}

#[test]
fn scope_tokens_resolve_to_files() {
    let project = code();
    project
        .put("src/a.test.ts", "test()\n")
        .put("tests/e2e.ts", "test()\n");

    let folder = must_read(&project, "--scope src/");
    assert_eq!(folder.as_array().unwrap().len(), 5);
    assert_eq!(
        must_read(
            &project,
            "--scope failing-file-only --failing-file src/b.ts"
        ),
        json!(["src/b.ts"])
    );
    assert_eq!(
        must_read(&project, "--scope test-files"),
        json!(["src/a.test.ts", "tests/e2e.ts"])
    );
    assert_eq!(
        must_read(
            &project,
            "--must-read src/a.test.ts --scope source-file-under-test"
        ),
        json!(["src/a.test.ts", "src/a.ts"])
    );

    project
        .run(&format!("{NEW} --scope failing-file-only"))
        .exits(1)
        .says("--failing-file");
}

/// The file with this source must bring in exactly these files, and not what they import in turn.
#[track_caller]
fn assert_imports(project: &Project, file: &str, source: &str, imports: &[&str]) {
    project.put(file, source);
    for path in imports {
        project.put(path, "import './no'");
    }

    let flags = format!("--failing-file {file} --scope direct-imports-one-level");
    assert_eq!(
        must_read(project, &flags),
        json!([&[file], imports].concat())
    );
}

#[test]
fn typescript_imports_are_followed_one_level() {
    let project = Project::new();
    project.put(
        "web/tsconfig.json",
        "{\n// shared\n\"extends\": \"./base\",\n}",
    );
    project.put(
        "web/base.json",
        r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#,
    );
    project.put("web/src/no.ts", "");
    let source = r#"import {a} from './a.js';
// import './no';
const s = "import './no'";
export * from "@/lib";
const c = require('../c'), d = await import('./d');
import 'react';"#;

    let imports = [
        "web/src/a.ts",
        "web/src/lib/index.tsx",
        "web/c.js",
        "web/src/d.ts",
    ];
    assert_imports(&project, "web/src/main.ts", source, &imports);
}

#[test]
fn python_imports_are_followed_one_level() {
    let project = Project::new();
    project
        .put("py/pkg/__init__.py", "")
        .put("py/pkg/no.py", "");
    let source = "import os, pkg.a as x
from . import b
from .c import (
  thing,
)
'''
import pkg.no
'''
# import pkg.no
def f():
    from pkg.sub import d
";

    let imports = [
        "py/pkg/a.py",
        "py/pkg/b.py",
        "py/pkg/c.py",
        "py/pkg/sub/d.py",
    ];
    assert_imports(&project, "py/pkg/main.py", source, &imports);
}

#[test]
fn rust_imports_are_followed_one_level() {
    let project = Project::new();
    for path in ["rs/Cargo.toml", "rs/src/lib.rs", "rs/src/no.rs"] {
        project.put(path, "");
    }
    let source = r##"mod inner;
use crate::{a::Thing, b::{self, c}};
use std::io;
// use crate::no;
fn f<'a>() { let _ = ('"', r#"use crate::no;"#); super::d::go() }
mod tests { use super::*; }"##;

    let imports = [
        "rs/src/m/inner.rs",
        "rs/src/a.rs",
        "rs/src/b/mod.rs",
        "rs/src/b/c.rs",
        "rs/src/d.rs",
    ];
    assert_imports(&project, "rs/src/m.rs", source, &imports);
}

#[test]
fn go_imports_are_followed_one_level() {
    let project = Project::new();
    project.put("go/go.mod", "module example.invalid/m\n");
    project.put("go/no/no.go", "").put("go/store/a_test.go", "");
    let source = "package main\nimport (\n\t\"fmt\"\n\tdb \"example.invalid/m/store\"\n\
        \t// \"example.invalid/m/no\"\n)\n";

    assert_imports(
        &project,
        "go/main.go",
        source,
        &["go/store/a.go", "go/store/b.go"],
    );
}

fn guard_allows(project: &Project, id: &str, access: &str, path: &str) -> bool {
    let run = project.run(&format!("dispatch allows {id} --{access} {path}"));
    if run.code == 0 {
        return true;
    }

    // A crash or a usage error is no denial.
    run.exits(1).says("denied: ");
    false
}

const GUARDED: &str =
    "--must-read src/a.ts --reference-only style.css --must-not-touch src/lib --skills react";

#[test]
fn the_guard_resolves_a_path_before_it_answers() {
    let project = code();
    let id = dispatch(&project, GUARDED);
    let allows = |access: &str, path: &str| guard_allows(&project, &id, access, path);
    project.put("src/new.ts", "Mine.");

    let context = format!("tasks/add-uploads/.context/coder-context-{id}.md");
    for path in [
        "src/a.ts",
        "src/lib/../a.ts",
        "style.css",
        ".claude/skills/react/SKILL.md",
        "src/new.ts",
        &context,
    ] {
        assert!(allows("read", path), "{path}");
    }
    assert!(!allows("read", "src/b.ts"));

    assert!(allows("write", "src/b.ts"));
    assert!(allows("write", "src/library/book.ts"));
    let absolute = project.path("src/lib/db.ts").display().to_string();
    for path in [
        "src/lib/new.ts",
        "src/library/../lib/db.ts",
        &absolute,
        "style.css",
        "../outside",
        ".handoff/config.toml",
        ".git/config",
    ] {
        assert!(!allows("write", path), "{path}");
    }

    #[cfg(unix)]
    for (target, link, path) in [
        ("src/lib", "door", "door/db.ts"),
        ("src/lib/later.ts", "dangling", "dangling"),
        ("..", "up", "up/x"),
        ("src/lib", "in", "in/../lib/x"),
    ] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
        assert!(!allows("write", path), "{path}");
    }
}

#[test]
fn a_denial_names_the_amendment_that_lifts_it() {
    let project = code();
    let id = dispatch(&project, GUARDED);
    let amend = format!("dispatch amend {id} --reference-only src/b.ts");

    project
        .run(&format!("dispatch allows {id} --read src/b.ts"))
        .says(&amend)
        .says("dispatch cancel");
    project.ok(&format!("{amend} --allow-write src/lib/db.ts"));

    assert!(guard_allows(&project, &id, "read", "src/b.ts"));
    assert!(guard_allows(&project, &id, "write", "src/lib/db.ts"));
    assert!(!guard_allows(&project, &id, "write", "src/lib/other.ts"));
    project
        .ok(&format!("dispatch show {id}"))
        .prints("## May change all the same\n- src/lib/db.ts");
}

#[test]
fn a_handoff_that_is_done_tells_of_a_dispatch_that_is_not() {
    let project = code();
    project.ok("write --task Export --feature f");
    let created =
        project.json("dispatch new --feature f --agent coder --task Work --success-criteria Tests");

    project
        .ok("write --add --feature f --status done")
        .says(created["id"].as_str().unwrap());
}

#[test]
fn a_return_is_compared_with_what_really_changed() {
    let project = code();
    project.put("src/lib/dirty.ts", "Before.");
    let id = dispatch(&project, "--must-read src/a.ts --must-not-touch src/lib/");
    project
        .put("src/a.ts", "Done.")
        .put("src/lib/db.ts", "Sneaked.")
        .commit("Hide it");

    let hand_back = format!("dispatch return {id} --verification 'tests pass' --files src/a.ts");
    let refused = project
        .run(&format!("{hand_back} src/b.ts --json"))
        .exits(1);
    let expected = json!({
        "violations": ["src/lib/db.ts"],
        "undeclared": ["src/lib/db.ts"],
        "unchanged": ["src/b.ts"],
    });
    assert_fields(&refused.json(), expected);
    project.ok("dispatch list").prints("violated");
    project
        .run(&format!("dispatch verify {id} --verdict approved"))
        .exits(1);

    project.git("checkout -q HEAD~ -- src/lib/db.ts");
    let offered = project.json(&hand_back)["verification_manifest"].to_string();
    let verifier = project
        .pipe("dispatch new --from - --json", offered)
        .exits(0)
        .json();
    let verifier_id = verifier["id"].as_str().unwrap();
    assert!(!guard_allows(&project, verifier_id, "read", "src/a.ts"));

    project.ok(&format!("dispatch verify {id} --verdict PASS"));
    assert_eq!(
        project.json(&format!("dispatch show {id}"))["state"],
        "verified"
    );
    assert_eq!(
        project.json("index show add-uploads")["agents"]["coder"]["outputs"],
        json!(["src/a.ts"])
    );
}

#[test]
fn two_coders_are_not_blamed_for_each_other_and_do_not_mix() {
    let project = code();
    let ids = [
        dispatch(&project, "--must-read src/a.ts --must-not-touch src/b.ts"),
        dispatch(&project, "--must-read src/b.ts --must-not-touch src/a.ts"),
    ];
    project.put("src/a.ts", "One.").put("src/b.ts", "Two.");

    for (id, name) in ids.iter().zip(["a", "b"]) {
        project.ok(&format!("dispatch claim {id} --session-id {name}"));
        project
            .run(&format!("dispatch claim {id} --session-id other"))
            .exits(1)
            .says("claimed by another");

        let save = format!(
            "role write coder --feature add-uploads --session-id {name} --status completed \
             --findings {name}-only"
        );
        project.ok(&save).prints(&format!("coder-context-{id}.md"));

        let returned = project.json(&format!("dispatch return {id} --files src/{name}.ts"));
        assert_eq!(returned["changed"], json!([format!("src/{name}.ts")]));
    }
}

#[test]
fn a_return_looks_at_the_worktree_where_it_was_claimed() {
    let project = code();
    let id = dispatch(&project, "--must-not-touch src/lib/");
    project.git("worktree add -q ../other -b other");
    let other = project.at("../other");

    other.ok(&format!("dispatch claim {id}"));
    other
        .run(&format!("dispatch allows {id} --read src/b.ts"))
        .exits(1);

    other.put("src/a.ts", "There.");
    project.put("src/lib/db.ts", "Here.");
    let returned = project.json(&format!("dispatch return {id} --files src/a.ts"));
    assert_eq!(returned["changed"], json!(["src/a.ts"]));
}

#[test]
fn a_crashed_agent_holds_nobody_up() {
    let project = code();
    let id = dispatch(&project, "--feature f --must-not-touch src/");
    project.ok(&format!("dispatch claim {id} --session-id gone"));

    project.ok("write --feature f --task Work");
    project
        .ok("resume")
        .prints(&format!("coder (claimed): Add uploads [{id}]"));

    project.ok(&format!("dispatch cancel {id}"));
    project.ok("resume").omits(&id);
    project
        .run(&format!("dispatch allows {id} --write README.md"))
        .exits(1)
        .says("cancelled");
}

#[test]
fn an_ignored_file_is_watched_and_a_violation_is_not_passed_on() {
    let project = code();
    project.put(".gitignore", ".env\n").put(".env", "A=1\n");
    let id = dispatch(&project, "--must-not-touch .env");
    let hand_back = format!("dispatch return {id} --files src/a.ts");

    project.put(".env", "A=2\n");
    project.run(&hand_back).exits(1).says(".env");

    // A later dispatch that may change the file does not take the blame.
    dispatch(&project, "--must-read .env");
    project.run(&hand_back).exits(1);
}
