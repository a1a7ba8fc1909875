/* Preloaded into the binary, this numbers its file operations, stops or fails one, and keeps what was synced.
 *
 * DISK     a folder that gets a copy of each synced file and a listing of each synced folder, by inode
 * AT       the number of the operation that goes wrong; DISK/reached shows that there was one
 * ERRNO    what it fails with; 0 cuts the power
 * NO_SYNC  makes fdatasync do nothing, as if the call were removed
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int create_on_disk(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("DISK"), name);
    return syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

static int goes_wrong(void) {
    static int operations;
    if (__atomic_add_fetch(&operations, 1, __ATOMIC_SEQ_CST) != atoi(getenv("AT"))) return 0;
    close(create_on_disk("reached"));
    if (!(errno = atoi(getenv("ERRNO")))) _exit(137);
    return 1;
}

static int is_file(int file) {
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

/* What is opened here stays open, so that no inode number is used twice. */
static int keep(int file) {
    char name[64], bytes[65536];
    struct stat status;
    fstat(file, &status);
    snprintf(name, sizeof name, "%lu", (unsigned long)status.st_ino);
    int copy = create_on_disk(name);
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    int source = syscall(SYS_openat, AT_FDCWD, name, O_RDONLY);
    if (S_ISDIR(status.st_mode)) {
        DIR *dir = fdopendir(source);
        for (struct dirent *entry; (entry = readdir(dir));) {
            if (fstat(syscall(SYS_openat, source, entry->d_name, O_PATH | O_NOFOLLOW), &status) != 0) abort();
            dprintf(copy, "%lu %s\n", (unsigned long)status.st_ino, entry->d_name);
        }
    } else {
        for (ssize_t length; (length = read(source, bytes, sizeof bytes)) > 0;) syscall(SYS_write, copy, bytes, length);
    }
    return close(copy);
}

int fsync(int file) { return goes_wrong() ? -1 : keep(file); }

int fdatasync(int file) { return getenv("NO_SYNC") ? 0 : fsync(file); }

/* A write that fails has written half. */
ssize_t write(int file, const void *bytes, size_t length) {
    if (!is_file(file) || !goes_wrong()) return REAL(write)(file, bytes, length);
    int code = errno;
    REAL(write)(file, bytes, length / 2);
    errno = code;
    return -1;
}

ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t at) {
    return goes_wrong() ? -1 : REAL(pwrite64)(file, bytes, length, at);
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return (flags & O_ACCMODE) != O_RDONLY && goes_wrong() ? -1 : REAL(open64)(path, flags, mode);
}

int ftruncate64(int file, off64_t length) { return goes_wrong() ? -1 : REAL(ftruncate64)(file, length); }

int mkdir(const char *path, mode_t mode) { return goes_wrong() ? -1 : REAL(mkdir)(path, mode); }

int rename(const char *from, const char *to) { return goes_wrong() ? -1 : REAL(rename)(from, to); }

int unlink(const char *path) { return goes_wrong() ? -1 : REAL(unlink)(path); }

int linkat(int from_dir, const char *from, int to_dir, const char *to, int flags) {
    return goes_wrong() ? -1 : REAL(linkat)(from_dir, from, to_dir, to, flags);
}
