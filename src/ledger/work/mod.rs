//! The public methods by which agents record their work, and pick it up again.

mod checks;
mod dispatch;
mod documents;
mod features;
mod guard;
mod handoff;
mod index;
mod items;
mod journal;
mod memory;
mod observed;
mod progress;
mod resume;
mod roles;
mod sessions;
mod trails;
mod undo;

pub(super) use checks::Ran;
pub use checks::{Checked, NewCheck};
pub use dispatch::{Amendment, Dispatch, Returned};
pub use features::FeatureSelection;
pub use index::{IndexFiles, IndexSummary};
pub use journal::JournalReceipt;
pub use memory::{NewMemory, Remembered};
pub use observed::Observed;
pub use progress::NewProgressRow;
pub(super) use sessions::ChangesFrom;
pub use undo::Undone;
