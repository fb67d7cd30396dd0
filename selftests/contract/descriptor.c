// SPDX-License-Identifier: GPL-2.0-only
/* A static variable of the kernel, and a function that it does not export, used by name. */
#include <kbench/bench.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched/stat.h>

extern struct percpu_counter nr_files;

KBENCH(descriptor)
{
	int fd = get_unused_fd_flags(0);

	if (fd < 0)
		return kb_fail(fd, "no descriptor");
	put_unused_fd(fd);
	if (percpu_counter_sum(&nr_files) < 1 || nr_processes() < 1)
		kb_fail(-EBADMSG, "the kernel seems to have no file, or no process");
}
