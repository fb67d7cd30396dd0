// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"

static int fail_errno(int err)
{
	return fail(-err, "%s", strerror(err));
}

static int read_all(int fd, size_t limit, char **data, size_t *size)
{
	size_t room = 0;
	struct stat status;
	ssize_t got;

	*data = NULL;
	*size = !fstat(fd, &status) && (u64)status.st_size > limit ? limit + 1 : 0;
	while (*size <= limit) {
		if (*size == room) {
			room = min_t(size_t, room ? 2 * room : 4096, limit + 1);
			*data = mem_resize(*data, room + 1, 1);
		}
		got = read(fd, *data + *size, room - *size);
		if (got < 0)
			return fail_errno(errno);
		*size += got;
		(*data)[*size] = '\0';
		if (!got)
			return 0;
	}
	return fail(-EFBIG, "it is past the limit of %zu MiB", limit >> 20);
}

int file_read(const char *path, size_t limit, char **data, size_t *size)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO), err;

	if (fd < 0)
		return fail_errno(errno);
	err = read_all(fd, limit, data, size);
	close(fd);
	return err;
}

int file_read_text(const char *path, size_t limit, char **text)
{
	size_t size;
	int err = file_read(path, limit, text, &size);

	if (err)
		return err;
	if (strlen(*text) != size)
		return fail(-EINVAL, "it is UTF-16 or binary: save it as UTF-8 text");
	if (!strncmp(*text, "\xef\xbb\xbf", 3))
		memmove(*text, *text + 3, size - 2);
	return 0;
}

struct target {
	char path[PATH_MAX];
	/* NULL for a device or a pipe, which a rename would destroy. */
	char *temporary;
	int fd;
};

static int open_target(const char *path, struct target *target, bool for_real)
{
	mode_t mode = umask(0);
	struct stat status;

	umask(mode);
	mode = 0666 & ~mode;
	*target = (struct target){ .fd = -1 };
	if (!stat(path, &status)) {
		if (S_ISDIR(status.st_mode))
			return fail_errno(EISDIR);
		if (access(path, W_OK))
			return fail_errno(errno);
		if (!S_ISREG(status.st_mode)) {
			target->fd = open(for_real ? path : "/dev/null", O_WRONLY | O_CLOEXEC);
			return target->fd < 0 ? fail_errno(errno) : 0;
		}
		mode = status.st_mode & 0777;
	} else if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/') {
		return fail_errno(errno);
	}

	/* Through a link, not over it. */
	if (!realpath(path, target->path))
		snprintf(target->path, sizeof(target->path), "%s", path);
	target->temporary = mem_printf("%s/.kbench-XXXXXX", dirname(mem_copy(target->path)));
	target->fd = mkostemp(target->temporary, O_CLOEXEC);
	if (target->fd < 0)
		return fail_errno(errno);
	fchmod(target->fd, mode);
	return 0;
}

/* Returns an errno. */
static int fill_target(struct target *target, void (*write)(FILE *, const void *),
		       const void *data)
{
	FILE *out = fdopen(target->fd, "w");
	int err = 0;

	if (!out)
		return errno;
	write(out, data);
	if (fflush(out) || ferror(out) || (target->temporary && fsync(target->fd)))
		err = errno ?: EIO;
	if (fclose(out) && !err)
		err = errno;
	if (!err && target->temporary && rename(target->temporary, target->path))
		err = errno;
	return err;
}

int file_save(const char *path, void (*write)(FILE *out, const void *data), const void *data)
{
	struct target target;
	struct stat status;
	sigset_t all, old;
	int err;

	/* A signal waits until the temporary file has been renamed or removed. */
	sigfillset(&all);
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		sigemptyset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);

	err = open_target(path, &target, write);
	if (!err) {
		err = write ? fill_target(&target, write, data) : close(target.fd);
		if ((err || !write) && target.temporary)
			unlink(target.temporary);
		if (err)
			err = fail_errno(err);
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	return err;
}

int file_check_writable(const char *path)
{
	return file_save(path, NULL, NULL);
}
