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
const PAGE: usize = 4096;
const SUM: usize = 8;
/// SQLite peeks at this much of the first page, then reads all of it.
const FILE_HEADER: i64 = 100;

type Open = unsafe extern "C" fn(
    *mut sqlite3_vfs,
    *const c_char,
    *mut sqlite3_file,
    c_int,
    *mut c_int,
) -> c_int;

static SYSTEM_OPEN: OnceLock<Option<Open>> = OnceLock::new();
/// The system's file methods, and a copy in which ours replace three.
static METHODS: OnceLock<[sqlite3_io_methods; 2]> = OnceLock::new();

pub fn open(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    SYSTEM_OPEN.get_or_init(register);
    let connection = Connection::open_with_flags_and_vfs(path, flags, NAME)?;
    if flags.contains(OpenFlags::SQLITE_OPEN_READ_WRITE) {
        // Else a large transaction frees a page without writing it, reads it back, and finds no checksum.
        connection.execute_batch("PRAGMA secure_delete = ON")?;
    }
    Ok(connection)
}

/// Makes room for the checksums. It must come before the first table.
pub fn reserve_room(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "page_size", PAGE as i64)?;
    let mut bytes = SUM as c_int;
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

fn checksum(page: &[u8], offset: sqlite3_int64) -> [u8; SUM] {
    let mut sum = [0; SUM];
    blake3::Hasher::new()
        .update(page)
        .finalize_xof()
        .fill(&mut sum);
    (i64::from_le_bytes(sum) ^ offset).to_le_bytes()
}

fn blanked(page: &[u8]) -> [u8; PAGE] {
    let mut copy = [0; PAGE];
    copy[..PAGE - SUM].copy_from_slice(&page[..PAGE - SUM]);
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
    // SAFETY: the arguments are SQLite's own, and a file that opened has its methods set.
    unsafe {
        let code = open(vfs, name, file, flags, out);
        if code == ffi::SQLITE_OK && flags & ffi::SQLITE_OPEN_MAIN_DB != 0 {
            let system = *(*file).pMethods;
            let ours = sqlite3_io_methods {
                xRead: Some(read),
                xWrite: Some(write),
                xDeviceCharacteristics: Some(abilities),
                ..system
            };
            let [first, ours] = METHODS.get_or_init(|| [system, ours]);
            // On macOS each kind of file system has methods of its own, and ours wrap only the first.
            if first.xLock.map(|lock| lock as usize) != system.xLock.map(|lock| lock as usize) {
                return ffi::SQLITE_CANTOPEN;
            }
            (*file).pMethods = ours;
        }
        code
    }
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    buffer: *mut c_void,
    amount: c_int,
    offset: sqlite3_int64,
) -> c_int {
    let Some(read) = METHODS.get().and_then(|methods| methods[0].xRead) else {
        return ffi::SQLITE_IOERR_READ;
    };
    // SAFETY: the arguments are SQLite's own.
    let code = unsafe { read(file, buffer, amount, offset) };
    if offset + i64::from(amount) <= FILE_HEADER {
        return code;
    }
    if code != ffi::SQLITE_OK || amount as usize != PAGE {
        return ffi::SQLITE_IOERR_DATA;
    }
    // SAFETY: the read has just filled `amount` bytes, which is a page.
    let page = unsafe { std::slice::from_raw_parts(buffer.cast::<u8>(), PAGE) };
    if page[PAGE - SUM..] == checksum(&blanked(page), offset) {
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
    let write = METHODS.get().and_then(|methods| methods[0].xWrite);
    let Some(write) = write.filter(|_| amount as usize == PAGE) else {
        return ffi::SQLITE_IOERR_WRITE;
    };
    // SAFETY: SQLite passes `amount` readable bytes, which is a page.
    let mut page = blanked(unsafe { std::slice::from_raw_parts(buffer.cast::<u8>(), PAGE) });
    let sum = checksum(&page, offset);
    page[PAGE - SUM..].copy_from_slice(&sum);
    // SAFETY: `page` is as long as the buffer that it stands in for.
    unsafe { write(file, page.as_ptr().cast(), amount, offset) }
}

/// Withholds leave to read parts of pages, which could not be checked.
unsafe extern "C" fn abilities(file: *mut sqlite3_file) -> c_int {
    let system = METHODS
        .get()
        .and_then(|methods| methods[0].xDeviceCharacteristics);
    // SAFETY: the argument is SQLite's own.
    system.map_or(
        0,
        |system| unsafe { system(file) } & !ffi::SQLITE_IOCAP_SUBPAGE_READ,
    )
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
        let churn = [
            fill("a"),
            "DELETE FROM a WHERE rowid > 1;".to_owned(),
            fill("b"),
            fill("a"),
        ]
        .concat()
        .repeat(3);
        let start = "PRAGMA cache_size = 50; CREATE TABLE a(bytes); CREATE TABLE b(bytes); BEGIN;";
        database
            .execute_batch(&format!("{start}{churn}COMMIT"))
            .unwrap();
        assert_eq!(
            database.query_row("SELECT count(*) FROM a", [], |row| row.get(0)),
            Ok(201)
        );
    }
}
