// SPDX-License-Identifier: GPL-2.0-only
/* The suites and variants that can be run: built in, or from other modules. */
#include <linux/ctype.h>
#include <kbench/candidate.h>
#include "module.h"

#define MAX_ENTRIES	256

DEFINE_MUTEX(kb_registry_lock);
static struct kb_entry entries[MAX_ENTRIES];
static unsigned int nr_entries, generation = 1;

const struct kb_entry *kb_registry_at(unsigned long index)
{
	return index < nr_entries ? &entries[index] : NULL;
}

unsigned int kb_registry_generation(void)
{
	return generation;
}

const struct kb_entry *kb_registry_find(const char *suite, const char *variant)
{
	const struct kb_entry *entry;

	for (entry = entries; entry < entries + nr_entries; entry++) {
		if (!variant != !entry->variant || strcmp(entry->suite->name, suite))
			continue;
		if (!variant || !strcmp(entry->variant->name, variant))
			return entry;
	}
	return NULL;
}

static void begin_change(void)
{
	kb_runner_pause();
	mutex_lock(&kb_registry_lock);
	/* Netlink takes 0 to mean "not checked". */
	generation = generation + 1 ?: 1;
}

static void end_change(void)
{
	mutex_unlock(&kb_registry_lock);
	kb_runner_resume();
}

/* Names end up in options, in lists and in every format. */
static bool is_name(const char *name)
{
	size_t length = 0;

	while (name && (isalnum(name[length]) || name[length] == '_') && isascii(name[length]))
		length++;
	return length && length <= KBENCH_MAX_NAME && !name[length];
}

static int add(const struct kb_suite *suite, const struct kb_variant *variant)
{
	if (variant && (!is_name(variant->name) || (variant->task && !is_name(variant->task)) ||
			(!variant->run && !(variant->missing && variant->missing()))))
		return -EINVAL;
	if (kb_registry_find(suite->name, variant ? variant->name : NULL))
		return -EEXIST;
	if (nr_entries == MAX_ENTRIES)
		return -ENOSPC;
	entries[nr_entries++] = (struct kb_entry){ suite, variant };
	return 0;
}

static void remove(const struct kb_suite *suite, const struct kb_variant *variant)
{
	unsigned int i, kept = 0;

	begin_change();
	for (i = 0; i < nr_entries; i++)
		if (entries[i].suite != suite && (!variant || entries[i].variant != variant))
			entries[kept++] = entries[i];
	nr_entries = kept;
	end_change();
}

static bool is_suite(const struct kb_suite *suite)
{
	unsigned int i;

	if (!is_name(suite->name) || !suite->setup || !suite->check || !suite->nr_variants ||
	    suite->nr_params > KBENCH_MAX_PARAMS)
		return false;
	for (i = 0; i < suite->nr_params; i++) {
		const struct kb_param *param = &suite->params[i];

		if (!is_name(param->name) || param->min > param->max ||
		    (param->kind == KBENCH_KIND_CHOICE && !param->names) ||
		    (!param->optional && !param->sweep))
			return false;
	}
	return true;
}

int kbench_register_suite(const struct kb_suite *suite)
{
	unsigned int before, i;
	int err;

	if (!is_suite(suite))
		return -EINVAL;
	begin_change();
	before = nr_entries;
	err = add(suite, NULL);
	for (i = 0; !err && i < suite->nr_variants; i++)
		err = add(suite, &suite->variants[i]);
	if (err)
		nr_entries = before;
	end_change();
	return err;
}
EXPORT_SYMBOL_GPL(kbench_register_suite);

void kbench_unregister_suite(const struct kb_suite *suite)
{
	remove(suite, NULL);
}
EXPORT_SYMBOL_GPL(kbench_unregister_suite);

int kbench_register_variant(const char *suite, const struct kb_variant *variant)
{
	const struct kb_entry *entry;
	int err;

	begin_change();
	entry = kb_registry_find(suite, NULL);
	err = entry ? add(entry->suite, variant) : -ENOENT;
	end_change();
	return err;
}
EXPORT_SYMBOL_GPL(kbench_register_variant);

void kbench_unregister_variant(const struct kb_variant *variant)
{
	remove(NULL, variant);
}
EXPORT_SYMBOL_GPL(kbench_unregister_variant);

int kb_registry_init(void)
{
	const struct kb_suite *const *suite;
	int err = 0;

	for (suite = kb_builtin_suites; *suite && !err; suite++)
		err = kbench_register_suite(*suite);
	return err;
}
