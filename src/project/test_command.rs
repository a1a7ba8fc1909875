//! The command with which a project usually runs its tests, as its files show.

use super::Project;
use crate::text::decode::read_optional_document;

/// The files in which a Python project configures pytest, or asks for it.
const PYTHON_SETTINGS: [&str; 6] = [
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
    "Pipfile",
];

pub struct TestCommand {
    pub words: &'static [&'static str],
    /// What it leaves behind in a project that has not told git to ignore that.
    pub by_products: &'static [&'static str],
}

impl TestCommand {
    fn new(words: &'static [&'static str], by_products: &'static [&'static str]) -> Self {
        Self { words, by_products }
    }
}

impl Project {
    pub fn test_command(&self) -> Option<TestCommand> {
        let command = if self.has_file("Cargo.toml") {
            TestCommand::new(&["cargo", "test"], &["target/"])
        } else if self.has_file("go.mod") {
            TestCommand::new(&["go", "test", "./..."], &[])
        } else if self.has_a_test_script() {
            TestCommand::new(self.node_test_command(), &["node_modules/", "coverage/"])
        } else if self.uses_pytest() {
            TestCommand::new(self.pytest_command(), &[".coverage", "junit.xml", ".venv/"])
        } else if self.has_file("pom.xml") {
            TestCommand::new(&["mvn", "test"], &["target/"])
        } else if self.has_file("gradlew") {
            TestCommand::new(&["./gradlew", "test"], &["build/", ".gradle/"])
        } else if self.text_of("Makefile").lines().any(is_test_target) {
            TestCommand::new(&["make", "test"], &[])
        } else {
            return None;
        };

        Some(command)
    }

    fn has_file(&self, name: &str) -> bool {
        self.root.join(name).is_file()
    }

    /// Empty if the file is missing or cannot be read.
    fn text_of(&self, name: &str) -> String {
        let text = read_optional_document(name, &self.root.join(name));
        text.ok().flatten().unwrap_or_default()
    }

    fn has_a_test_script(&self) -> bool {
        let package = serde_json::from_str(&self.text_of("package.json"));
        let package: serde_json::Value = package.unwrap_or_default();

        // `npm init` writes a script that only fails.
        let script = package["scripts"]["test"].as_str();
        script.is_some_and(|script| !script.contains("no test specified"))
    }

    fn node_test_command(&self) -> &'static [&'static str] {
        if self.has_file("pnpm-lock.yaml") {
            &["pnpm", "test"]
        } else if self.has_file("yarn.lock") {
            &["yarn", "test"]
        } else if self.has_file("bun.lock") || self.has_file("bun.lockb") {
            &["bun", "run", "test"]
        } else {
            &["npm", "test"]
        }
    }

    fn uses_pytest(&self) -> bool {
        let names_it = |name: &&str| self.text_of(name).contains("pytest");
        let is_a_test = |path: &String| path.contains("/test_") && path.ends_with(".py");

        self.has_file("pytest.ini")
            || self.has_file("conftest.py")
            || PYTHON_SETTINGS.iter().any(names_it)
            || self.files_in("tests").iter().any(is_a_test)
    }

    fn pytest_command(&self) -> &'static [&'static str] {
        if self.has_file("uv.lock") {
            &["uv", "run", "pytest"]
        } else if self.has_file("poetry.lock") {
            &["poetry", "run", "pytest"]
        } else if cfg!(windows) {
            &["python", "-m", "pytest"]
        } else {
            &["python3", "-m", "pytest"]
        }
    }
}

fn is_test_target(line: &str) -> bool {
    let after_the_name = line.strip_prefix("test").unwrap_or_default();
    after_the_name.trim_start().starts_with(':')
}
