//! File operations: those whose order matters for durability, and those that must not surprise.

mod durable;
mod identity;
mod in_use;
mod owner;
mod read;
mod replacement;
mod times;

pub use durable::{
    append_durably, create_dir_durably, create_ignored_dir, sync_dir, sync_file, sync_if_present,
    sync_parent, truncate_durably,
};
pub use identity::{FileFacts, FileIdentity, is_at};
pub use owner::{create_dirs, create_new, open_or_create};
pub use read::{
    files_below, open_regular, read_at, read_regular, read_span, remove_if_present, unless_missing,
};
pub use replacement::{Replacement, TEMPORARY_NAME, replace_durably};
pub use times::{COARSEST_TICK, USUAL_TICK};
