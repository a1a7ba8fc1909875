//! A checksum on every page of the cache.
//!
//! SQLite does not notice a changed byte, and a checksum per row cannot show that a row has gone
//! missing. So this wraps SQLite's own file layer: the last bytes of each page hold a hash of the
//! rest and of the page's place, and a page that fails it is a read error.
#![expect(unsafe_code, reason = "SQLite's file layer is a C interface")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_int64, sqlite3_io_methods, sqlite3_vfs};
use rusqlite::{Connection, OpenFlags};

const NAME: &CStr = c"handoff-checksums";
/// SQLite gives a cell that is over a quarter of a page an overflow page of its own. A feature's
/// cell is about 1,000 bytes, which the usual page of 4,096 just fails to hold.
const PAGE_BYTES: usize = 8192;
const SUM_BYTES: usize = 8;
/// SQLite peeks at this much of the first page, then reads all of it.
const FILE_HEADER_BYTES: i64 = 100;

type Open = unsafe extern "C" fn(
    *mut sqlite3_vfs,
    *const c_char,
    *mut sqlite3_file,
    c_int,
    *mut c_int,
) -> c_int;

static SYSTEM_OPEN: OnceLock<Option<Open>> = OnceLock::new();
static METHODS: OnceLock<Methods> = OnceLock::new();

struct Methods {
    system: sqlite3_io_methods,
    /// A copy of the system's, in which ours replace three.
    checked: sqlite3_io_methods,
}

impl Methods {
    fn wrapping(system: sqlite3_io_methods) -> Self {
        let checked = sqlite3_io_methods {
            xRead: Some(read),
            xWrite: Some(write),
            xDeviceCharacteristics: Some(device_characteristics),
            ..system
        };
        Self { system, checked }
    }

    /// On macOS each kind of file system has methods of its own, which differ in how they lock.
    fn wraps(&self, other: &sqlite3_io_methods) -> bool {
        let wrapped_lock = self.system.xLock.map(|lock| lock as usize);
        let other_lock = other.xLock.map(|lock| lock as usize);
        wrapped_lock == other_lock
    }
}

pub fn open(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    SYSTEM_OPEN.get_or_init(register);
    let connection = Connection::open_with_flags_and_vfs(path, flags, NAME)?;

    if flags.contains(OpenFlags::SQLITE_OPEN_READ_WRITE) {
        // Otherwise a large transaction frees a page without writing it, reads it back, and finds
        // no checksum.
        connection.execute_batch("PRAGMA secure_delete = ON")?;
    }
    Ok(connection)
}

/// Makes room for the checksums. It must come before the first table.
pub fn reserve_room(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "page_size", PAGE_BYTES as i64)?;

    let mut bytes = SUM_BYTES as c_int;
    // SAFETY: the handle is open, and this control takes a pointer to one int.
    let code = unsafe {
        ffi::sqlite3_file_control(
            connection.handle(),
            c"main".as_ptr(),
            ffi::SQLITE_FCNTL_RESERVE_BYTES,
            (&raw mut bytes).cast(),
        )
    };

    if code == ffi::SQLITE_OK {
        Ok(())
    } else {
        Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None))
    }
}

/// Registers our file layer, and gives the system's function for opening a file.
fn register() -> Option<Open> {
    // SAFETY: the default VFS lives for the whole process, and ours is a leaked copy of it that
    // keeps its data, so its functions work on either.
    unsafe {
        let system = *ffi::sqlite3_vfs_find(ptr::null()).as_ref()?;
        let ours = sqlite3_vfs {
            zName: NAME.as_ptr(),
            pNext: ptr::null_mut(),
            xOpen: Some(open_file),
            ..system
        };
        ffi::sqlite3_vfs_register(Box::into_raw(Box::new(ours)), 0);
        system.xOpen
    }
}

fn checksum(page: &[u8], offset: sqlite3_int64) -> [u8; SUM_BYTES] {
    let mut sum = [0; SUM_BYTES];
    let mut hasher = blake3::Hasher::new();
    hasher.update(page);
    hasher.finalize_xof().fill(&mut sum);

    // With the offset mixed in, a whole page in the wrong place fails too.
    (i64::from_le_bytes(sum) ^ offset).to_le_bytes()
}

/// A copy of the page with zeros where its checksum goes.
fn blanked(page: &[u8]) -> [u8; PAGE_BYTES] {
    let mut copy = [0; PAGE_BYTES];
    copy[..PAGE_BYTES - SUM_BYTES].copy_from_slice(&page[..PAGE_BYTES - SUM_BYTES]);
    copy
}

unsafe extern "C" fn open_file(
    vfs: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    out: *mut c_int,
) -> c_int {
    let Some(Some(open)) = SYSTEM_OPEN.get() else {
        return ffi::SQLITE_CANTOPEN;
    };

    // SAFETY: the arguments are SQLite's own.
    let code = unsafe { open(vfs, name, file, flags, out) };
    if code != ffi::SQLITE_OK || flags & ffi::SQLITE_OPEN_MAIN_DB == 0 {
        return code;
    }

    // SAFETY: a file that opened has its methods set.
    let system = unsafe { *(*file).pMethods };
    let methods = METHODS.get_or_init(|| Methods::wrapping(system));
    if !methods.wraps(&system) {
        // SAFETY: the file is open, and without methods SQLite will not close it a second time.
        unsafe {
            if let Some(close) = system.xClose {
                close(file);
            }
            (*file).pMethods = ptr::null();
        }
        return ffi::SQLITE_CANTOPEN;
    }

    // SAFETY: the file is open, and the methods live for the whole process.
    unsafe { (*file).pMethods = &raw const methods.checked };
    ffi::SQLITE_OK
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    buffer: *mut c_void,
    amount: c_int,
    offset: sqlite3_int64,
) -> c_int {
    let Some(read) = METHODS.get().and_then(|methods| methods.system.xRead) else {
        return ffi::SQLITE_IOERR_READ;
    };

    // SAFETY: the arguments are SQLite's own.
    let code = unsafe { read(file, buffer, amount, offset) };
    if offset + i64::from(amount) <= FILE_HEADER_BYTES {
        return code;
    }
    if code != ffi::SQLITE_OK || amount as usize != PAGE_BYTES {
        return ffi::SQLITE_IOERR_DATA;
    }

    // SAFETY: the read has just filled `amount` bytes, which is a page.
    let page = unsafe { std::slice::from_raw_parts(buffer.cast::<u8>(), PAGE_BYTES) };
    if page[PAGE_BYTES - SUM_BYTES..] == checksum(&blanked(page), offset) {
        ffi::SQLITE_OK
    } else {
        ffi::SQLITE_IOERR_DATA
    }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    buffer: *const c_void,
    amount: c_int,
    offset: sqlite3_int64,
) -> c_int {
    let Some(write) = METHODS.get().and_then(|methods| methods.system.xWrite) else {
        return ffi::SQLITE_IOERR_WRITE;
    };
    if amount as usize != PAGE_BYTES {
        return ffi::SQLITE_IOERR_WRITE;
    }

    // SAFETY: SQLite passes `amount` readable bytes, which is a page.
    let content = unsafe { std::slice::from_raw_parts(buffer.cast::<u8>(), PAGE_BYTES) };
    let mut page = blanked(content);
    let sum = checksum(&page, offset);
    page[PAGE_BYTES - SUM_BYTES..].copy_from_slice(&sum);

    // SAFETY: `page` is as long as the buffer that it stands in for.
    unsafe { write(file, page.as_ptr().cast(), amount, offset) }
}

/// Tells SQLite not to read parts of pages, since only a whole page can be checked.
unsafe extern "C" fn device_characteristics(file: *mut sqlite3_file) -> c_int {
    let methods = METHODS.get();
    let Some(system) = methods.and_then(|methods| methods.system.xDeviceCharacteristics) else {
        return 0;
    };

    // SAFETY: the argument is SQLite's own.
    let characteristics = unsafe { system(file) };
    characteristics & !ffi::SQLITE_IOCAP_SUBPAGE_READ
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transaction_larger_than_memory_may_reuse_the_pages_that_it_freed() {
        let folder = tempfile::tempdir().unwrap();
        let database = open(&folder.path().join("a.sqlite"), OpenFlags::default()).unwrap();
        reserve_room(&database).unwrap();

        let fill =
            |table: &str| format!("INSERT INTO {table} VALUES (randomblob(3000));").repeat(200);
        let free = "DELETE FROM a WHERE rowid > 1;".to_owned();
        let churn = [fill("a"), free, fill("b"), fill("a")].concat().repeat(3);
        let start = "PRAGMA cache_size = 50; CREATE TABLE a(bytes); CREATE TABLE b(bytes); BEGIN;";
        let script = format!("{start}{churn}COMMIT");
        database.execute_batch(&script).unwrap();

        let rows = database.query_row("SELECT count(*) FROM a", [], |row| row.get(0));
        assert_eq!(rows, Ok(201));
    }
}
