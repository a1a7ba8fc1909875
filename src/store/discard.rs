//! Removing the files of a store's cache.

use std::path::Path;

use super::layout::{self, Area, Layout};
use crate::disk;
use crate::error::{IoContext, Result};

pub fn discard_cache_of(layout: &Layout) -> Result<()> {
    discard_cache_but(layout, None)
}

/// As [`discard_cache_of`], and the removed files do not come back after a power cut.
pub fn discard_cache_durably(layout: &Layout) -> Result<()> {
    discard_cache_of(layout)?;
    sync_cache_dir(layout)
}

/// Durably removes the search indexes and the marks of views, and leaves the state's own database.
pub fn discard_all_but_the_index(layout: &Layout) -> Result<()> {
    discard_cache_but(layout, Some(&layout.index()))?;
    sync_cache_dir(layout)
}

fn sync_cache_dir(layout: &Layout) -> Result<()> {
    let dir = layout.area(Area::Cache);
    disk::unless_missing(disk::sync_dir(&dir)).doing("sync", &dir)?;
    Ok(())
}

fn discard_cache_but(layout: &Layout, kept: Option<&Path>) -> Result<()> {
    for name in layout.own_names(Area::Cache) {
        let path = layout.area(Area::Cache).join(&name);
        // Progress with a remote carries the generation that it belongs to, and so checks itself.
        let stays = name == layout::IGNORE_FILE
            || name.starts_with(layout::SYNC_PROGRESS)
            || name.starts_with(layout::SESSIONS)
            || kept == Some(&path);
        if !stays {
            disk::remove_if_present(&path).doing("remove", &path)?;
        }
    }
    Ok(())
}
