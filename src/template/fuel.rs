//! Bounds the work of a project's template, which Tera does not: each loop and assignment is made to pay.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use regex::{Captures, Regex};
use tera::{Kwargs, State, Tera, TeraResult, Value};

/// Counted in bytes.
const FULL: usize = 128 << 20;
/// What one turn of a loop costs, unless its output is kept in memory.
const TURN: usize = 64;
/// Raw blocks and comments come first, so that what they hold is passed over.
const TAGS: &str = r#"(?s)\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}|\{#.*?#\}|\{%-?\s*(?:for\s|set(?:_global)?\s+(?<name>\w+)\s*=)(?:"[^"]*"|'[^']*'|.)*?(?<trim>-?)%\}"#;

#[derive(Clone, Default)]
pub struct Fuel(Arc<AtomicUsize>);

impl Fuel {
    pub fn refill(&self) {
        self.0.store(FULL, Ordering::Relaxed);
    }

    pub fn register(&self, tera: &mut Tera) {
        let fuel = self.clone();
        tera.register_function(
            "_spend",
            move |given: Kwargs, _: &State| -> TeraResult<bool> {
                fuel.spend(given.get::<usize>("cost")?.unwrap_or(TURN))?;
                given
                    .get::<&Value>("value")?
                    .map_or(Ok(()), |value| fuel.pay_for(value, 0))
                    .map(|()| false)
            },
        );
    }

    fn spend(&self, cost: usize) -> TeraResult<()> {
        let left = self.0.load(Ordering::Relaxed).checked_sub(cost);
        left.map(|left| self.0.store(left, Ordering::Relaxed))
            .ok_or_else(|| {
                tera::Error::message("it is over the limit on a template's loops and assignments")
            })
    }

    fn pay_for(&self, value: &Value, depth: usize) -> TeraResult<()> {
        self.spend(if depth > crate::limits::NESTING {
            usize::MAX
        } else {
            value.as_str().map_or(8, str::len)
        })?;
        value
            .as_array()
            .into_iter()
            .flatten()
            .try_for_each(|item| self.pay_for(item, depth + 1))
    }
}

/// The source with a payment after each `for` and `set` tag, on the same line.
pub fn metered(source: &str) -> Cow<'_, str> {
    let keeps_output = ["endset", "endfilter", "endcomponent"]
        .iter()
        .any(|tag| source.contains(tag));
    let turn = if keeps_output {
        source.len().max(TURN)
    } else {
        TURN
    };
    let Ok(tags) = Regex::new(TAGS) else {
        return source.into();
    };
    tags.replace_all(source, |tag: &Captures| {
        let Some(trim) = tag.name("trim") else {
            return tag[0].to_owned();
        };
        let argument = tag.name("name").map_or(format!("cost={turn}"), |name| {
            format!("value={}", name.as_str())
        });
        format!(
            "{}{{% if _spend({argument}) %}}{{% endif {}%}}",
            &tag[0],
            trim.as_str()
        )
    })
}
