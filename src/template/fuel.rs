//! Bounds the work of a project's template, which Tera does not.
//!
//! Each rendering starts with a fixed amount of fuel. The template's source is rewritten so that
//! every turn of a loop and every assignment calls a function that spends some of it.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use regex::{Captures, Regex};
use tera::{Kwargs, State, Tera, TeraResult, Value};

use crate::limits;

/// The fuel for one rendering. A unit is about a byte of memory.
const FULL_TANK: usize = 128 << 20;
/// What one turn of a loop costs, unless its output is kept in memory.
const TURN_COST: usize = 64;
/// What assigning anything but a string costs, apart from the items in it.
const VALUE_COST: usize = 8;

/// The ends of the blocks whose output Tera keeps in memory, where our limit on output misses it.
const CAPTURING_TAGS: [&str; 3] = ["endset", "endfilter", "endcomponent"];

/// Matches each `for` and `set` tag. `name` is the variable that is set, and `trim` is the hyphen,
/// if any, that removes the space after the tag.
const TAGS: &str = concat!(
    r"(?s)",
    // Raw blocks and comments come first, so that what they hold is passed over.
    r"\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}",
    r"|\{#.*?#\}",
    // So are expressions, whose strings may hold what looks like a tag.
    r#"|\{\{(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|.)*?\}\}"#,
    r"|\{%-?\s*(?:for\s|set(?:_global)?\s+(?<name>\w+)\s*=)",
    r#"(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|.)*?(?<trim>-?)%\}"#,
);

#[derive(Clone, Default)]
pub struct Fuel(Arc<AtomicUsize>);

impl Fuel {
    pub fn refill(&self) {
        self.0.store(FULL_TANK, Ordering::Relaxed);
    }

    /// Gives Tera the function that a [`metered`] template calls.
    pub fn register(&self, tera: &mut Tera) {
        let fuel = self.clone();
        let spend = move |arguments: Kwargs, _: &State| -> TeraResult<bool> {
            fuel.spend(arguments.get::<usize>("cost")?.unwrap_or(TURN_COST))?;
            if let Some(value) = arguments.get::<&Value>("value")? {
                fuel.pay_for(value, 0)?;
            }

            // The call is the condition of an empty `if`, so its result has no effect.
            Ok(false)
        };
        tera.register_function("_spend", spend);
    }

    fn spend(&self, cost: usize) -> TeraResult<()> {
        let Some(left) = self.0.load(Ordering::Relaxed).checked_sub(cost) else {
            return Err(out_of_fuel());
        };
        self.0.store(left, Ordering::Relaxed);
        Ok(())
    }

    fn pay_for(&self, value: &Value, depth: usize) -> TeraResult<()> {
        if depth > limits::NESTING {
            return Err(out_of_fuel());
        }

        self.spend(value.as_str().map_or(VALUE_COST, str::len))?;
        if let Some(items) = value.as_array() {
            for item in items {
                self.pay_for(item, depth + 1)?;
            }
        }
        Ok(())
    }
}

fn out_of_fuel() -> tera::Error {
    tera::Error::message("it is over the limit on a template's loops and assignments")
}

/// The source with a payment after each `for` and `set` tag, on the same line.
pub fn metered(source: &str) -> Cow<'_, str> {
    let Ok(tags) = Regex::new(TAGS) else {
        return Cow::Borrowed(source);
    };

    // Where output is kept in memory, one turn may add as much text to it as the source holds.
    let keeps_output = CAPTURING_TAGS.iter().any(|tag| source.contains(tag));
    let turn_cost = if keeps_output {
        source.len().max(TURN_COST)
    } else {
        TURN_COST
    };

    tags.replace_all(source, |tag: &Captures| with_payment(tag, turn_cost))
}

fn with_payment(tag: &Captures, turn_cost: usize) -> String {
    let written = &tag[0];
    let Some(trim) = tag.name("trim") else {
        // This is a raw block, a comment or an expression.
        return written.to_owned();
    };

    let argument = match tag.name("name") {
        Some(variable) => format!("value={}", variable.as_str()),
        None => format!("cost={turn_cost}"),
    };
    let trim = trim.as_str();
    format!("{written}{{% if _spend({argument}) %}}{{% endif {trim}%}}")
}
