//! The built-in Tera templates, and a project's overrides of them.

mod fuel;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use tera::{Context, Kwargs, State, Tera};

use crate::disk;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::observer::Observer;
use crate::text::decode::read_optional_document;
use crate::text::{escape, json, printable};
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

            $(
                pub const $constant: Self = Self {
                    name: $name,
                    built_in: include_str!(concat!("../../templates/", $name)),
                };
            )*
        }
    };
}

built_in! {
    PLAN_PROGRESS = "plan-progress.md.tera";
    PROGRESS_TABLE = "progress-table.md.tera";
    PLAN_PROGRESS_JSONL = "plan-progress.jsonl.tera";
    BRIEF = "brief.md.tera";
    OBSERVED = "observed.md.tera";
    TICKET = "ticket.md.tera";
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
    /// The folder of the project's own templates.
    overrides: PathBuf,
    /// The project's language, which every template is given.
    language: Option<String>,
    /// What the commands in prompts end with. No view may use it, since a view must come out the
    /// same in every session.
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

    /// The flag that ties a printed command to this session, after a space.
    pub fn session_flag(&self) -> &str {
        &self.session_flag
    }

    /// Renders the project's template, or with a warning the built-in one if that fails.
    pub fn render(&self, template: Template, variables: &impl Serialize) -> Result<String> {
        let mut context =
            Context::from_serialize(variables).map_err(|error| refusal(template.name, &error))?;
        context.insert("language", &self.language);
        context.insert("session_flag", &self.session_flag);

        let mut tera = self.tera.borrow_mut();
        let tera = tera.get_or_insert_with(engine);
        if !tera.contains_template(template.name) {
            return self.compile_and_render(tera, template, &context);
        }

        self.render_compiled(tera, template, &context)
            .or_else(|error| self.fall_back(tera, template, &context, &error))
    }

    /// As [`render`](Self::render), for a text that may be shown on a terminal.
    pub fn render_printable(
        &self,
        template: Template,
        variables: &impl Serialize,
    ) -> Result<String> {
        let text = self.render(template, variables)?;
        Ok(printable(&text).into_owned())
    }

    fn compile_and_render(
        &self,
        tera: &mut Tera,
        template: Template,
        context: &Context,
    ) -> Result<String> {
        let rendered = match self.read_override(template.name) {
            Ok(None) => return self.render_built_in(tera, template, context),
            Ok(Some(source)) => self.render_override(tera, template, &source, context),
            Err(error) => Err(error),
        };
        rendered.or_else(|error| self.fall_back(tera, template, context, &error))
    }

    /// The source of the project's own template of this name, if it has one.
    fn read_override(&self, name: &str) -> Result<Option<String>> {
        read_optional_document(name, &self.overrides.join(name))
    }

    fn render_override(
        &self,
        tera: &mut Tera,
        template: Template,
        source: &str,
        context: &Context,
    ) -> Result<String> {
        // The source is compiled as it was written first, so that a mistake is shown at its own
        // column.
        compile(tera, template.name, source)?;

        self.fuel.register(tera);
        compile(tera, template.name, &metered(source))?;
        self.render_compiled(tera, template, context)
    }

    fn render_built_in(
        &self,
        tera: &mut Tera,
        template: Template,
        context: &Context,
    ) -> Result<String> {
        // Git may have checked the templates out with CRLF.
        compile(tera, template.name, &template.built_in.replace('\r', ""))?;
        self.render_compiled(tera, template, context)
    }

    /// Warns that the project's template failed, and uses the built-in one from now on.
    fn fall_back(
        &self,
        tera: &mut Tera,
        template: Template,
        context: &Context,
        error: &Error,
    ) -> Result<String> {
        self.observer.warning(&format!(
            "using the built-in template in place of {}: {error}",
            self.overrides.join(template.name).display()
        ));
        self.render_built_in(tera, template, context)
    }

    fn render_compiled(
        &self,
        tera: &Tera,
        template: Template,
        context: &Context,
    ) -> Result<String> {
        self.fuel.refill();

        let mut output = BoundedOutput(Vec::new());
        tera.render_to(template.name, context, &mut output)
            .map_err(|error| refusal(template.name, &error))?;
        Ok(String::from_utf8_lossy(&output.0).into_owned())
    }

    /// What is wrong with the project's own templates, short of rendering them.
    pub fn faults(&self) -> Vec<Error> {
        // The listing has only regular files, so each name that we would open is tried as well.
        let listed = disk::files_below(&self.overrides).unwrap_or_default();
        let mut names: BTreeSet<_> = listed.iter().map(String::as_str).collect();
        names.extend(Template::ALL.iter().map(|template| template.name));

        names
            .iter()
            .filter(|name| !name.starts_with('.'))
            .filter_map(|name| self.check_override(name).err())
            .collect()
    }

    fn check_override(&self, name: &str) -> Result<()> {
        if !Template::ALL.iter().any(|template| template.name == name) {
            return Err(Error::refused(
                format!("the template {name} overrides nothing"),
                "give it the name of a built-in one",
            ));
        }

        match self.read_override(name)? {
            Some(source) => compile(&mut engine(), name, &source),
            None => Ok(()),
        }
    }

    /// A hash that changes when the template's text does.
    pub fn fingerprint(&self, template: Template) -> Hash {
        match disk::read_regular(&self.overrides.join(template.name)) {
            Ok(own) => Hash::of(own),
            Err(_) => Hash::of(template.built_in),
        }
    }
}

fn compile(tera: &mut Tera, name: &str, source: &str) -> Result<()> {
    tera.add_raw_template(name, source)
        .map_err(|error| refusal(name, &error))
}

fn refusal(name: &str, error: &tera::Error) -> Error {
    Error::refused(
        format!("{name}: {error}"),
        "correct the template, or delete it",
    )
}

type Escape = fn(&str) -> String;

/// The filters with which templates write recorded text, by name.
const ESCAPES: [(&str, Escape); 8] = [
    ("md_nested", escape::nested),
    ("md_text", escape::text),
    ("md_item", escape::item),
    ("md_prose", escape::prose),
    ("md_line", escape::line),
    ("md_code_line", escape::code_line),
    ("md_cell", escape::cell),
    ("yaml", escape::yaml),
];

/// Tera with our filters, and no template yet.
fn engine() -> Tera {
    let mut tera = Tera::default();
    for (name, escape) in ESCAPES {
        tera.register_filter(name, move |text: &str, _: Kwargs, _: &State| escape(text));
    }
    tera.register_filter("json", |value: &tera::Value, _: Kwargs, _: &State| {
        json::to_line(value)
    });
    tera
}

/// A buffer that refuses to grow beyond [`OUTPUT_BYTES`].
struct BoundedOutput(Vec<u8>);

impl Write for BoundedOutput {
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
