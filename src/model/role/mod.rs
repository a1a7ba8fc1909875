//! Role contexts: where each kind of agent stopped in a feature, so that it repeats no work.

mod answers;
mod body;
mod cells;
mod content;
mod current;
mod decide;

pub use body::ContextWritten;
pub use cells::{RoleMark, all, file_for, find, path_for, stuck, task_dir, view_path};
pub use content::{NewRoleContext, Role, RoleContext, RoleStatus, asker};
pub use current::as_it_stands;
pub use decide::{decide, decide_found};
