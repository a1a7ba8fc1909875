//! Manifests, their scope tokens, the guard, and what comes back.

use serde_json::{Value, json};

use crate::support::Project;

pub const NEW: &str =
    "dispatch new --agent coder --task 'Add uploads' --success-criteria 'Tests pass'";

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

pub fn dispatch(project: &Project, flags: &str) -> String {
    project.json(&format!("{NEW} {flags}"))["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn must_read(project: &Project, flags: &str) -> Value {
    project.json(&format!("{NEW} {flags}"))["manifest"]["files"]["must_read"].take()
}

#[test]
fn a_manifest_fits_the_schema_and_becomes_the_whole_prompt() {
    let project = code();
    let manifest = json!({
        "agent": "frontend-specialist", "task": "Add uploads", "toolshed": "frontend", "token_budget": 60000,
        "files": {"must_read": ["src/a.ts"], "reference_only": ["style.css"], "must_not_touch": ["src/lib/"]},
        "skills": ["react"], "constraints": ["No new packages"], "success_criteria": "It renders",
        "output_format": "files + result", "verification_agent": "verification",
    });
    let schema = project.ok("dispatch schema");
    let published = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/ledger-format/manifest.schema.json"
    );
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(published, &schema.out).unwrap();
    }
    assert_eq!(std::fs::read_to_string(published).unwrap(), schema.out);
    jsonschema::validate(&schema.json(), &manifest).unwrap();
    let prompt = project
        .pipe("dispatch new --from -", manifest.to_string())
        .exits(0);
    assert!(
        prompt
            .out
            .starts_with("Before anything else, run: handoff dispatch claim ")
    );
    [
        "Add uploads",
        "- src/a.ts",
        "- style.css",
        "- src/lib/",
        "- react",
        "No new packages",
        "It renders",
        "files + result",
    ]
    .iter()
    .fold(prompt, |prompt, text| prompt.prints(text));
    project
        .pipe(
            "dispatch new --from -",
            manifest
                .to_string()
                .replace("must_not_touch", "must_not_tuoch"),
        )
        .exits(1)
        .says("files.must_not_tuoch");
}

#[test]
fn a_bad_manifest_is_refused_with_its_reason() {
    let project = code();
    project.put("big.md", "word ".repeat(5000));
    project
        .run(&format!("{NEW} --must-read src/gone.ts"))
        .exits(1)
        .says("src/gone.ts");
    project
        .run(&format!("{NEW} --must-read ../outside"))
        .exits(1)
        .says("not a path in the project");
    project
        .run(&format!("{NEW} --skills a b c d e f g"))
        .exits(1)
        .says("six");
    project
        .run("dispatch new --agent coder --task Work")
        .exits(1)
        .says("success criteria");
    project
        .run(&format!(
            "{NEW} --must-read src/a.ts big.md --token-budget 1000"
        ))
        .exits(1)
        .says("largest files are big.md");
    assert!(!project.path(".handoff").exists());
}

#[test]
fn defaults_come_from_the_toolshed_the_table_and_the_index() {
    let project = code();
    let toolsheds = json!({"toolsheds": {"data": {"agent": "dba", "token_budget": 1234, "skills": ["sql"], "context_scope": ["src/lib/"]}}});
    project.put(".claude/data/toolsheds.json", toolsheds.to_string());
    let manifest =
        project.json("dispatch new --toolshed data --task T --success-criteria S")["manifest"]
            .take();
    assert_eq!(
        json!([
            manifest["agent"],
            manifest["token_budget"],
            manifest["skills"],
            manifest["files"]["must_read"]
        ]),
        json!(["dba", 1234, ["sql"], ["src/lib/db.ts"]])
    );
    assert_eq!(
        project.json("dispatch new --agent 'Bug Hunter' --task T --success-criteria S")["token_budget"],
        40000
    );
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
    assert_eq!(
        must_read(&project, "--scope src/")
            .as_array()
            .unwrap()
            .len(),
        5
    );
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

#[test]
fn imports_are_followed_one_level_in_each_language() {
    let script = "import {a} from './a.js';\n// import './no';\nconst s = \"import './no'\";\nexport * from \"@/lib\";\nconst c = require('../c'), d = await import('./d');\nimport 'react';";
    let python = "import os, pkg.a as x\nfrom . import b\nfrom .c import (\n  thing,\n)\n'''\nimport pkg.no\n'''\n# import pkg.no\ndef f():\n    from pkg.sub import d\n";
    let rust = "mod inner;\nuse crate::{a::Thing, b::{self, c}};\nuse std::io;\n// use crate::no;\nfn f<'a>() { let _ = ('\"', r#\"use crate::no;\"#); super::d::go() }\nmod tests { use super::*; }";
    let go = "package main\nimport (\n\t\"fmt\"\n\tdb \"example.invalid/m/store\"\n\t// \"example.invalid/m/no\"\n)\n";
    let cases: [(&str, &str, &[&str]); 4] = [
        (
            "web/src/main.ts",
            script,
            &[
                "web/src/a.ts",
                "web/src/lib/index.tsx",
                "web/c.js",
                "web/src/d.ts",
            ],
        ),
        (
            "py/pkg/main.py",
            python,
            &[
                "py/pkg/a.py",
                "py/pkg/b.py",
                "py/pkg/c.py",
                "py/pkg/sub/d.py",
            ],
        ),
        (
            "rs/src/m.rs",
            rust,
            &[
                "rs/src/m/inner.rs",
                "rs/src/a.rs",
                "rs/src/b/mod.rs",
                "rs/src/b/c.rs",
                "rs/src/d.rs",
            ],
        ),
        ("go/main.go", go, &["go/store/a.go", "go/store/b.go"]),
    ];
    let project = Project::new();
    project
        .put(
            "web/tsconfig.json",
            "{\n// shared\n\"extends\": \"./base\",\n}",
        )
        .put(
            "web/base.json",
            r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#,
        );
    project.put("go/go.mod", "module example.invalid/m\n");
    for path in [
        "web/src/no.ts",
        "py/pkg/__init__.py",
        "py/pkg/no.py",
        "rs/Cargo.toml",
        "rs/src/lib.rs",
        "rs/src/no.rs",
        "go/no/no.go",
        "go/store/a_test.go",
    ] {
        project.put(path, "");
    }
    for (file, text, imports) in cases {
        imports
            .iter()
            .for_each(|path| _ = project.put(path, "import './no'"));
        project.put(file, text);
        assert_eq!(
            must_read(
                &project,
                &format!("--failing-file {file} --scope direct-imports-one-level")
            ),
            json!([&[file], imports].concat())
        );
    }
}

#[test]
fn the_guard_resolves_a_path_before_it_answers() {
    let project = code();
    let id = dispatch(
        &project,
        "--must-read src/a.ts --reference-only style.css --must-not-touch src/lib --skills react",
    );
    let allows = |access: &str, path: &str| {
        let run = project.run(&format!("dispatch allows {id} --{access} {path}"));
        if run.code == 0 {
            return true;
        }

        // A crash or a usage error is no denial.
        run.exits(1).says("denied: ");
        false
    };
    project.put("src/new.ts", "Mine.");
    let (context, absolute) = (
        format!("tasks/add-uploads/.context/coder-context-{id}.md"),
        project.path("src/lib/db.ts").display().to_string(),
    );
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
    assert!(
        !allows("read", "src/b.ts")
            && allows("write", "src/b.ts")
            && allows("write", "src/library/book.ts")
    );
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
    project
        .run(&format!("dispatch allows {id} --read src/b.ts"))
        .says(&format!("dispatch amend {id} --reference-only src/b.ts"))
        .says("dispatch cancel");
    project.ok(&format!(
        "dispatch amend {id} --reference-only src/b.ts --allow-write src/lib/db.ts"
    ));
    assert!(
        allows("read", "src/b.ts")
            && allows("write", "src/lib/db.ts")
            && !allows("write", "src/lib/other.ts")
    );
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
    let returned = project
        .run(&format!(
            "dispatch return {id} --files src/a.ts src/b.ts --verification 'tests pass' --json"
        ))
        .exits(1)
        .json();
    assert_eq!(
        json!([
            returned["violations"],
            returned["undeclared"],
            returned["unchanged"]
        ]),
        json!([["src/lib/db.ts"], ["src/lib/db.ts"], ["src/b.ts"]])
    );
    project.ok("dispatch list").prints("violated");
    project
        .run(&format!("dispatch verify {id} --verdict approved"))
        .exits(1);
    project.git("checkout -q HEAD~ -- src/lib/db.ts");
    let offered = project.json(&format!(
        "dispatch return {id} --files src/a.ts --verification 'tests pass'"
    ))["verification_manifest"]
        .take();
    let verifier = project
        .pipe("dispatch new --from - --json", offered.to_string())
        .exits(0)
        .json();
    project
        .run(&format!(
            "dispatch allows {} --read src/a.ts",
            verifier["id"].as_str().unwrap()
        ))
        .exits(1);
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
        project
            .ok(&format!(
                "role write coder --feature add-uploads --session-id {name} --status completed --findings {name}-only"
            ))
            .prints(&format!("coder-context-{id}.md"));
        assert_eq!(
            project.json(&format!("dispatch return {id} --files src/{name}.ts"))["changed"],
            json!([format!("src/{name}.ts")])
        );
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
    assert_eq!(
        project
            .put("src/lib/db.ts", "Here.")
            .json(&format!("dispatch return {id} --files src/a.ts"))["changed"],
        json!(["src/a.ts"])
    );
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
    let again = format!(
        "dispatch return {} --files src/a.ts",
        dispatch(&project, "--must-not-touch .env")
    );
    project
        .put(".env", "A=2\n")
        .run(&again)
        .exits(1)
        .says(".env");
    dispatch(&project, "--must-read .env");
    project.run(&again).exits(1);
}
