//! The built-in Tera templates, and a project's overrides of them.

mod fuel;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use tera::{Context, Kwargs, State, Tera};

use crate::error::{Error, Result};
use crate::observer::Observer;
use crate::text::decode::read_document;
use crate::text::escape;
use crate::text::json;
use fuel::{Fuel, metered};

/// Stops an override that would fill the memory.
const OUTPUT_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Template {
    name: &'static str,
    built_in: &'static str,
}

macro_rules! built_in {
    ($($constant:ident = $name:literal;)*) => {
        impl Template {
            const ALL: &[Self] = &[$(Self::$constant),*];
            $(pub const $constant: Self = Self { name: $name, built_in: include_str!(concat!("../../templates/", $name)) };)*
        }
    };
}

built_in! {
    PLAN_PROGRESS = "plan-progress.md.tera";
    PROGRESS_TABLE = "progress-table.md.tera";
    PLAN_PROGRESS_JSONL = "plan-progress.jsonl.tera";
    BRIEF = "brief.md.tera";
    CONTEXT_INDEX = "context-index.json.tera";
    DELEGATION = "delegation.md.tera";
    ROLE_CONTEXT = "role-context.md.tera";
    ROLE_PROMPT = "role-prompt.md.tera";
    BACKLOG = "features.json.tera";
    CURRENT = "current.md.tera";
    HISTORY = "history.md.tera";
    RUNTIME_STATUS = "runtime-status.json.tera";
    STAGE_PROMPT = "stage-prompt.md.tera";
    DISPATCH_PROMPT = "dispatch-prompt.md.tera";
    INSTRUCTIONS = "instructions.md.tera";
    JOURNAL = "journal.md.tera";
}

/// Compiles each template when it is first needed.
pub struct Templates {
    overrides: PathBuf,
    /// Every template gets it.
    language: Option<String>,
    /// For the commands in prompts. No view may use it.
    session_flag: String,
    observer: Arc<dyn Observer>,
    tera: RefCell<Option<Tera>>,
    fuel: Fuel,
}

impl Templates {
    pub fn new(
        overrides: PathBuf,
        language: Option<String>,
        session_flag: String,
        observer: Arc<dyn Observer>,
    ) -> Self {
        Self {
            overrides,
            language,
            session_flag,
            observer,
            tera: RefCell::new(None),
            fuel: Fuel::default(),
        }
    }

    /// Renders the project's template, or with a warning the built-in one if that fails.
    pub fn render(&self, template: Template, variables: &impl Serialize) -> Result<String> {
        let failed = |error: tera::Error| {
            Error::refused(error.to_string(), "correct the template, or delete it")
                .within(template.name)
        };
        let mut context = Context::from_serialize(variables).map_err(failed)?;
        context.insert("language", &self.language);
        context.insert("session_flag", &self.session_flag);
        let mut tera = self.tera.borrow_mut();
        let tera = tera.get_or_insert_with(engine);
        let first_use = !tera.contains_template(template.name);
        let own = self.overrides.join(template.name);
        let attempt = |tera: &mut Tera, source: Option<&str>| {
            source
                .map_or(Ok(()), |source| {
                    tera.add_raw_template(template.name, source)
                })
                .map_err(failed)?;
            self.fuel.refill();
            let mut output = Bounded(Vec::new());
            tera.render_to(template.name, &context, &mut output)
                .map_err(failed)?;
            Ok(String::from_utf8_lossy(&output.0).into_owned())
        };
        let rendered: Result<String> = match first_use.then(|| File::open(&own).ok()) {
            None => attempt(tera, None),
            Some(Some(file)) => read_document(template.name, file).and_then(|source| {
                // As it was written first, so that a mistake is shown at its own column.
                tera.add_raw_template(template.name, &source)
                    .map_err(failed)?;
                self.fuel.register(tera);
                attempt(tera, Some(&metered(&source)))
            }),
            Some(None) => return attempt(tera, Some(&template.built_in.replace('\r', ""))),
        };
        rendered.or_else(|error| {
            self.observer.warning(&format!(
                "using the built-in template in place of {}: {error}",
                own.display()
            ));
            attempt(tera, Some(&template.built_in.replace('\r', "")))
        })
    }

    /// What is wrong with the project's own templates, short of rendering them.
    pub fn faults(&self) -> Vec<Error> {
        let names = crate::disk::files_below(&self.overrides).unwrap_or_default();
        let fault = |name: &String| {
            if Template::ALL.iter().all(|template| template.name != name) {
                return Some(Error::refused(
                    format!("the template {name} overrides nothing"),
                    "give it the name of a built-in one",
                ));
            }
            let source = File::open(self.overrides.join(name))
                .ok()
                .map(|file| read_document(name, file))?;
            source
                .and_then(|source| {
                    engine().add_raw_template(name, &source).map_err(|error| {
                        Error::refused(
                            format!("{name}: {error}"),
                            "correct the template, or delete it",
                        )
                    })
                })
                .err()
        };
        names
            .iter()
            .filter(|name| !name.starts_with('.'))
            .filter_map(fault)
            .collect()
    }

    /// Changes when the template's text does.
    pub fn fingerprint(&self, template: Template) -> crate::event::Hash {
        crate::event::Hash::of(
            std::fs::read(self.overrides.join(template.name))
                .as_deref()
                .unwrap_or(template.built_in.as_bytes()),
        )
    }
}

fn engine() -> Tera {
    let mut tera = Tera::default();
    type Escape = fn(&str) -> String;
    let filters: [(&str, Escape); 7] = [
        ("md_text", escape::text),
        ("md_item", escape::item),
        ("md_prose", escape::prose),
        ("md_line", escape::line),
        ("md_code_line", escape::code_line),
        ("md_cell", escape::cell),
        ("yaml", escape::yaml),
    ];
    for (name, escape) in filters {
        tera.register_filter(name, move |text: &str, _: Kwargs, _: &State| escape(text));
    }
    tera.register_filter("json", |value: &tera::Value, _: Kwargs, _: &State| {
        json::to_line(value)
    });
    tera
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > OUTPUT_BYTES {
            return Err(io::Error::other("its output is over the limit of 64 MiB"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
