// SPDX-License-Identifier: GPL-2.0-only
/* Looking up, opening and examining files, on a tmpfs that no one else can see. */
#include <kbench/operation.h>
#include <linux/namei.h>
#include <uapi/linux/mount.h>

#define FOLDER	"usr/include/linux"
#define HEADER	FOLDER "/limits.h"

/* Before Linux 6.4 no public header has it. */
int vfs_path_lookup(struct dentry *dentry, struct vfsmount *mnt, const char *name,
		    unsigned int flags, struct path *path);

static char __user *header, *link, *absent, *empty;
static struct statx __user *status;
static struct file *root;
static int top, fd;

static int mount_tmpfs(struct kb_bench *kb)
{
	int context = kb_fd(kb_syscall(fsopen, kb_user_string(kb, "tmpfs"), 0));

	kb_ok(kb_syscall(fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
	return kb_fd(kb_syscall(fsmount, context, 0, 0));
}

KBENCH_ENTER()
{
	top = mount_tmpfs(kb);
	root = kb_file_of(top);
	header = kb_user_string(kb, HEADER);
	link = kb_user_string(kb, "limits.h");
	absent = kb_user_string(kb, FOLDER "/absent.h");
	empty = kb_user_string(kb, "");
	status = kb_user_alloc(kb, PAGE_SIZE);
	kb_ok(kb_syscall(mkdirat, top, kb_user_string(kb, "usr"), 0755));
	kb_ok(kb_syscall(mkdirat, top, kb_user_string(kb, "usr/include"), 0755));
	kb_ok(kb_syscall(mkdirat, top, kb_user_string(kb, FOLDER), 0755));
	kb_ok(kb_syscall(symlinkat, header, top, link));
	fd = kb_fd(kb_syscall(openat, top, header, O_CREAT | O_RDWR, 0644));
}

static void look_up(struct kb_bench *kb, const char *name)
{
	struct path from = root->f_path, path;

	if (!kb_ok(vfs_path_lookup(from.dentry, from.mnt, name, LOOKUP_FOLLOW, &path)))
		return;
	kb_expect(d_is_reg(path.dentry));
	path_put(&path);
}

KBENCH_USER_OP(path_lookup, "vfs_path_lookup() of four components, and path_put()")
{
	look_up(kb, HEADER);
}

KBENCH_USER_OP(symlink_lookup, "the same lookup through a symbolic link")
{
	look_up(kb, "limits.h");
}

KBENCH_USER_OP(access, "faccessat() of a path of four components")
{
	kb_equal(kb_syscall(faccessat, top, header, MAY_READ), 0);
}

KBENCH_USER_OP(statx, "statx() of a path of four components")
{
	u16 mode = 0;

	kb_equal(kb_syscall(statx, top, header, 0, STATX_BASIC_STATS, status), 0);
	if (kb->checking)
		kb_expect(!get_user(mode, &status->stx_mode) && S_ISREG(mode));
}

#ifdef CONFIG_64BIT
KBENCH_USER_OP(fstat, "fstatat() of an empty path, which is glibc's fstat()")
{
	struct stat __user *stat = (void __user *)status;
	unsigned int mode = 0;

	kb_equal(kb_syscall(newfstatat, fd, empty, stat, AT_EMPTY_PATH), 0);
	if (kb->checking)
		kb_expect(!get_user(mode, &stat->st_mode) && S_ISREG(mode));
}
#endif

static void open_and_close(struct kb_bench *kb, const char __user *name, int flags)
{
	long opened = kb_syscall(openat, top, name, flags, 0644);

	if (kb_ok(opened))
		kb_equal(kb_syscall(close, opened), 0);
}

KBENCH_USER_OP(open_close, "openat() of a path of four components, and close()")
{
	open_and_close(kb, header, O_RDONLY);
}

KBENCH_USER_OP(open_append, "openat() of an existing file with O_CREAT, as for a log, and close()")
{
	open_and_close(kb, header, O_WRONLY | O_CREAT | O_APPEND);
}

KBENCH_USER_OP(open_absent, "openat() of a name that is not there, which tmpfs does not remember")
{
	kb_equal(kb_syscall(openat, top, absent, O_RDONLY, 0), -ENOENT);
}

KBENCH_USER_OP(create_unlink, "openat() of a new file, close() and unlinkat()")
{
	open_and_close(kb, absent, O_WRONLY | O_CREAT | O_EXCL);
	kb_equal(kb_syscall(unlinkat, top, absent, 0), 0);
}
