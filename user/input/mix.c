// SPDX-License-Identifier: GPL-2.0-only
/* Collect the sizes that the readers of tables and of tracers' output find. */
#include <errno.h>
#include <string.h>
#include "base/message.h"
#include "input/mix.h"

int mix_add(struct mix *mix, u64 low, u64 high, u64 count)
{
	if (!count)
		return 0;
	if (low > high)
		return fail(-EINVAL, "the bucket runs backwards");
	if (high > KB_MAX_BUFFER)
		return fail(-EINVAL, "the limit is a size of %lu (1 GiB)", KB_MAX_BUFFER);
	if (count > U32_MAX)
		return fail(-EINVAL, "the limit is a count of %u for one size", U32_MAX);
	*mem_push(mix->at, mix->nr) = (struct bucket){ low, high, count };
	return 0;
}

char *mix_next_line(struct mix *mix, char **text)
{
	char *line = *text, *end = strpbrk(line, "\r\n");

	*text = end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
	if (end)
		*end = '\0';
	mix->line++;
	return line;
}
