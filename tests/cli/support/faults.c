/* Preloaded into the binary, this makes the file system fail in the way that FAULT names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int fails(const char *fault, int code) {
    const char *asked = getenv("FAULT");
    if (!asked || strcmp(asked, fault) != 0) return 0;
    errno = code;
    return 1;
}

int flock(int file, int operation) { return fails("no-locks", ENOLCK) ? -1 : REAL(flock)(file, operation); }

/* Only the first one fails, so a retry would succeed. */
int fdatasync(int file) {
    static int calls;
    if (fails("share", ENOTSUP)) return -1;
    return calls++ == 0 && fails("failed-sync", EIO) ? -1 : REAL(fdatasync)(file);
}

/* A share refuses the standard library's kind of sync, and knows the plain system call. */
int fsync(int file) { return fails("share", ENOTSUP) ? -1 : REAL(fsync)(file); }

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return (flags & O_ACCMODE) != O_RDONLY && fails("read-only", EROFS) ? -1 : REAL(open64)(path, flags, mode);
}

int mkdir(const char *path, mode_t mode) { return fails("read-only", EROFS) ? -1 : REAL(mkdir)(path, mode); }

int unlinkat(int dir, const char *path, int flags) {
    return fails("read-only", EROFS) ? -1 : REAL(unlinkat)(dir, path, flags);
}

int linkat(int from_dir, const char *from, int to_dir, const char *to, int flags) {
    return fails("no-links", EXDEV) || fails("read-only", EROFS) ? -1 : REAL(linkat)(from_dir, from, to_dir, to, flags);
}

/* Dies at the rename whose number is in DIE_AT_RENAME. */
int rename(const char *from, const char *to) {
    static int calls;
    const char *last = getenv("DIE_AT_RENAME");
    if (last && ++calls == atoi(last)) _exit(137);
    return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "rename"))(from, to);
}
