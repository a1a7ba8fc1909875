/* Preloaded into the binary, this makes all below the folder in READ_ONLY read-only, as an agent's
 * sandbox does. File modes cannot stand in for that, since the tests may run as root. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int is_refused(const char *path) {
    const char *folder = getenv("READ_ONLY");
    if (!folder) return 0;

    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0) return 0;
    if (path[length] != '/' && path[length] != '\0') return 0;

    errno = EROFS;
    return 1;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);

    if ((flags & O_ACCMODE) != O_RDONLY && is_refused(path)) return -1;
    return REAL(open64)(path, flags, mode);
}

int mkdir(const char *path, mode_t mode) {
    return is_refused(path) ? -1 : REAL(mkdir)(path, mode);
}

int unlink(const char *path) {
    return is_refused(path) ? -1 : REAL(unlink)(path);
}

int rename(const char *from, const char *to) {
    return is_refused(to) ? -1 : REAL(rename)(from, to);
}

int linkat(int from_dir, const char *from, int to_dir, const char *to, int flags) {
    return is_refused(to) ? -1 : REAL(linkat)(from_dir, from, to_dir, to, flags);
}
