//! What a brief says of a hint is true.

use serde_json::json;

use crate::merges::repository;
use crate::support::forge::Chain;
use crate::support::{Project, assert_fields};

const UPDATE: &str = "write --feature t --update --accomplished More";

#[test]
fn a_moved_file_stays_moved_over_updates_and_further_renames() {
    let project = repository();
    project.put("src/a.rs", "fn a() {}\n").put("old/x", "x\n");
    project.commit("Add");
    project.ok("write --task t --key-files src/a.rs --key-dirs old");

    project.git("mv old new");
    for (from, to) in [("a", "b"), ("b", "c"), ("c", "d")] {
        project.git(&format!("mv src/{from}.rs src/{to}.rs"));
        project.commit("Rename");
        project.append(&format!("src/{to}.rs"), "// More\n");
        project.commit("Edit");
        project.ok(UPDATE);

        project
            .ok("resume")
            .prints(&format!("src/a.rs: moved to src/{to}.rs"))
            .prints("old: moved to new");
    }

    std::fs::rename(project.path("src/d.rs"), project.path("src/e.rs")).unwrap();
    project.ok("resume").prints("src/a.rs: moved to src/e.rs");

    project.remove("src/e.rs");
    project.commit("Delete");
    project.ok("resume").prints("src/a.rs: missing");
}

#[test]
fn a_file_that_git_never_knew_stays_moved_too() {
    for project in [repository(), Project::new()] {
        project.put("a.rs", "fn a() {}\n");
        project.ok("write --task t --key-files a.rs");
        std::fs::rename(project.path("a.rs"), project.path("b.rs")).unwrap();
        if project.path(".git").exists() {
            project.commit("Add");
        }

        project.ok(UPDATE);
        project.ok(UPDATE);

        project.ok("resume").prints("a.rs: moved to b.rs");
    }
}

/// A symbol, a file, the code that defines the symbol, and the line of it that does. Then the rest
/// of the file, which has a member of the same name.
const DEFINITIONS: [(&str, &str, &str, u64, &str); 12] = [
    (
        "B.run",
        "a.py",
        "class B(Base):\n    '''\nText\n'''\n    def run(self): ...\n",
        5,
        "class A(B):\n    def run(self): ...\n",
    ),
    (
        "tests/a.py::B::go",
        "tests/a.py",
        "class B:\n    def go(self): ...\n",
        2,
        "class A:\n    def go(self): ...\n",
    ),
    (
        "Queue::push()",
        "queue.rs",
        "impl<T> Queue<T>\nwhere\n    T: Send,\n{\n    pub fn push(&self) {}\n}\n",
        5,
        "impl Stack {\n    fn push(&self) {}\n}\nfn fill() {\n    list.push(1);\n}\n",
    ),
    (
        "Cart.total",
        "shop.ts",
        "export default class Cart extends Base {\n  async total() {}\n}\n",
        2,
        "class Order {\n  total(cart: Cart) {}\n}\n",
    ),
    (
        "api.fetch",
        "client.js",
        "export const api = {\n  fetch: () => 1,\n};\n",
        2,
        "const other = {\n  fetch: () => 2,\n};\n",
    ),
    (
        "Cart.total",
        "old.js",
        "Cart.prototype.total = function () {};\n",
        1,
        "Order.prototype.total = function () {};\n",
    ),
    (
        "(*Queue).Push",
        "queue/queue.go",
        "func (q *Queue[T]) Push(item T) {}\n",
        1,
        "func (s *Stack) Push(q Queue) {}\n",
    ),
    (
        "com.shop.Cart#total",
        "Cart.java",
        "public final class Cart\n{\n    public int total() {}\n}\n",
        3,
        "class Order {\n    int total() {}\n}\n",
    ),
    (
        "Queue::push",
        "list.cpp",
        "void Queue::push(int item) {}\n",
        1,
        "void Stack::push(int item) {}\n// Queue::push was here.\n",
    ),
    (
        "utils.parse",
        "utils/__init__.py",
        "def parse(text): ...\n",
        1,
        "class Reader:\n    def parse(self): ...\n",
    ),
    (
        "server.port",
        "app.yml",
        "server:\n  port: 1\n",
        2,
        "client:\n  port: 2\n",
    ),
    (
        "server.port",
        "app.toml",
        "[server]\nport = 1\n",
        2,
        "[client]\nport = 2\n",
    ),
];

#[test]
fn a_qualified_symbol_is_found_only_where_its_owner_has_it() {
    for (symbol, path, definition, line, rest) in DEFINITIONS {
        let project = Project::new();
        project
            .put(path, format!("{definition}{rest}"))
            .put("CHANGELOG.md", format!("Removed {symbol}\n"));
        project.ok(&format!("write --task t --symbols '{symbol}'"));
        project
            .ok("resume")
            .prints(&format!("`{symbol}`: {path}:{line}\n"));

        project.put(path, rest);
        project
            .ok("resume")
            .prints(&format!("`{symbol}`: no longer found"));
    }
}

#[test]
fn a_symbol_follows_its_class_to_another_file_and_prose_holds_only_patterns() {
    let project = Project::new();
    let class = "class B:\n    def run(self): ...\n";
    project.put("a.py", format!("{class}LIMIT = 1\n"));
    project.ok("write --task t --key-files a.py --symbols B.run LIMIT --grep LIMIT");

    project
        .put("a.py", "def run(): ...\n")
        .put("moved.py", class)
        .put("NEWS", "LIMIT is no more.\n");

    project
        .ok("resume")
        .prints("`B.run`: moved.py:2")
        .prints("`LIMIT`: no longer found")
        .prints("`LIMIT`: NEWS:1");
}

#[test]
fn a_hint_that_never_matched_is_no_drift() {
    let project = repository();
    project.put("a.rs", "fn removed() {}\n").commit("Add");
    project.put("a.rs", "");
    project.ok("write --task t --grep 'fn removed' --symbols planned");

    project
        .ok("drift")
        .prints("not found, nor when this was written")
        .omits("no longer");
    project.ok("status").omits("drifted");
}

#[test]
fn an_update_remembers_what_once_matched_and_sees_what_has_come() {
    let project = Project::new();
    project.put("a.rs", "fn first() {}\n");
    project.ok("write --task t --symbols first planned never");

    project.put("a.rs", "fn planned() {}\n").ok(UPDATE);
    project.put("a.rs", "").ok(UPDATE);

    project
        .ok("resume")
        .prints("`first`: no longer found")
        .prints("`planned`: no longer found")
        .prints("`never`: not found, nor");
}

#[test]
fn where_a_write_cannot_look_everywhere_the_commit_tells() {
    let project = repository();
    project
        .put("large.txt", "filler\n".repeat(1_300_000))
        .put("a.py", "class B:\n    def run(self): retry(42)\n")
        .commit("Add");
    project.put(".handoff/config.toml", "resume.check_millis = 60000");
    project.ok(r"write --task t --key-files large.txt --grep 'retry\(\d+' --symbols B.run C.run");

    project.put("a.py", "");

    project
        .ok("resume")
        .prints(r"`retry\(\d+`: no longer found")
        .prints("`B.run`: no longer found")
        .prints("`C.run`: not found\n");
}

#[test]
fn an_older_handoff_with_no_commit_claims_nothing_of_its_hints() {
    let project = Project::new();
    let mut chain = Chain::new(1);
    let old = json!({"task": "t", "status": "in_progress", "symbols": ["absent"]});
    project.put(&chain.file(), chain.line("handoff.written", "t", old));

    let drift = project.json("drift");

    assert_fields(
        &drift["symbols"][0],
        json!({"complete": true, "found_before": null}),
    );
}

#[test]
fn a_glob_is_not_emphasis() {
    let project = Project::new();
    let files = [
        "src/migrations/1.sql",
        "src/__tests__/a.test.js",
        "__init__.py",
    ];
    let globs = [
        "**/migrations/**",
        "src/**/migrations/**",
        "**/__tests__/**",
        "**/*.sql",
        "**/*.test.*",
        "__init__.py",
        "*init*",
    ];
    for file in files {
        project.put(file, "1");
    }
    project.ok(&format!("write --task t --key-files {}", globs.join(" ")));

    for file in files {
        project.put(file, "2");
    }

    let changed = globs.map(|glob| json!({"path": glob, "state": "changed", "moved_to": null}));
    assert_eq!(project.json("resume")["drift"]["files"], json!(changed));
}
