// SPDX-License-Identifier: GPL-2.0-only
/* The suites and variants that can be run: built in, or from other modules. */
#define pr_fmt(fmt) "kbench: " fmt
#include <linux/ctype.h>
#include <linux/slab.h>
#include <kbench/candidate.h>
#include "module.h"

DEFINE_MUTEX(kb_registry_lock);
static LIST_HEAD(records);
static unsigned int generation = 1;

/* The newest comes first, so a second module's suite hides a built-in one. */
static struct kb_record *find(const char *name)
{
	struct kb_record *record;

	list_for_each_entry_reverse(record, &records, link)
		if (!strcmp(record->copies->name, name))
			return record;
	return NULL;
}

const struct kb_record *kb_registry_find(const char *name)
{
	return find(name);
}

const struct kb_record *kb_registry_at(unsigned long index)
{
	const struct kb_record *record;

	list_for_each_entry(record, &records, link)
		if ((!record->built_in || find(record->copies->name) == record) && !index--)
			return record;
	return NULL;
}

const struct kb_variant *kb_record_variant(const struct kb_record *record, u32 copy,
					   unsigned long index)
{
	const struct kb_suite *suite = &record->copies[copy];

	if (index < suite->nr_variants)
		return &suite->variants[index];
	index -= suite->nr_variants;
	return index < record->nr_added ? record->added[index] : NULL;
}

const struct kb_variant *kb_record_find(const struct kb_record *record, u32 copy, const char *name)
{
	const struct kb_variant *variant;
	unsigned long i = 0;

	while ((variant = kb_record_variant(record, copy, i++)) && strcmp(variant->name, name))
		;
	return variant;
}

unsigned int kb_registry_generation(void)
{
	return generation;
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

/* insmod can print only the errno, so the reason goes to the kernel's log. */
static int refuse(int err, const char *what, const char *name, const char *why)
{
	pr_err("cannot register the %s %s: %s\n", what, name ?: "with no name", why);
	return err;
}

/* Names end up in options, in lists and in every format. */
static int vet_name(const char *what, const char *name)
{
	size_t length = 0;

	while (name && (isalnum(name[length]) || name[length] == '_') && isascii(name[length]))
		length++;
	if (length && length <= KBENCH_MAX_NAME && !name[length])
		return 0;
	return refuse(-EINVAL, what, name, "a name is 1 to 31 letters, digits and underscores");
}

static int vet_variant(const struct kb_variant *variant)
{
	if (vet_name("variant", variant->name) ||
	    (variant->task && vet_name("task", variant->task)))
		return -EINVAL;
	if (!variant->run && !(variant->missing && variant->missing()))
		return refuse(-EINVAL, "variant", variant->name, "it has no run()");
	return 0;
}

static int vet_param(const struct kb_suite *suite, const struct kb_param *param)
{
	const struct kb_param *other;
	const char *why = NULL;

	if (vet_name("parameter", param->name))
		return -EINVAL;
	for (other = suite->params; other < param; other++)
		if (!strcmp(other->name, param->name))
			why = "the suite has two of that name";
	if (param->min > param->max)
		why = "its min is above its max";
	if (param->kind == KBENCH_KIND_CHOICE && !param->names)
		why = "a choice needs names";
	if (!param->optional && !param->sweep)
		why = "it needs a sweep, or to be optional";
	return why ? refuse(-EINVAL, "parameter", param->name, why) : 0;
}

static void count_tables(struct kb_suite *suite)
{
	if (suite->nr_params == KB_UNCOUNTED)
		for (suite->nr_params = 0; suite->params[suite->nr_params].name;)
			suite->nr_params++;
	if (suite->nr_variants == KB_UNCOUNTED)
		for (suite->nr_variants = 0; suite->variants[suite->nr_variants].name;)
			suite->nr_variants++;
}

static int vet_copy(const struct kb_record *record, u32 copy)
{
	const struct kb_suite *suite = &record->copies[copy];
	int err = vet_name("suite", suite->name);
	unsigned int i;

	if (err)
		return err;
	if (!suite->nr_variants)
		return refuse(-EINVAL, "suite", suite->name, "it has no variant");
	if (suite->nr_params > KBENCH_MAX_PARAMS)
		return refuse(-EINVAL, "suite", suite->name, "the limit is 12 parameters");
	for (i = 0; i < suite->nr_params && !err; i++)
		err = vet_param(suite, &suite->params[i]);
	for (i = 0; i < suite->nr_variants && !err; i++) {
		const struct kb_variant *variant = &suite->variants[i];

		err = vet_variant(variant);
		if (!err && kb_record_find(record, copy, variant->name) != variant)
			err = refuse(-EEXIST, "variant", variant->name, "the suite has it twice");
	}
	return err;
}

static int add_record(const struct kb_suite *const *copies, u32 nr_arms, u32 nr_placements,
		      bool built_in)
{
	size_t nr = array_size(nr_arms, nr_placements), i;
	struct kb_record *record, *other;
	int err = 0;

	if (!nr)
		return refuse(-EINVAL, "suite", NULL, "it has no copies");
	record = kvzalloc(struct_size(record, copies, nr), GFP_KERNEL);
	if (!record)
		return -ENOMEM;
	record->origin = *copies;
	record->built_in = built_in;
	record->nr_arms = nr_arms;
	record->nr_placements = nr_placements;
	for (i = 0; i < nr && !err; i++) {
		record->copies[i] = *copies[i];
		count_tables(&record->copies[i]);
		err = vet_copy(record, i);
	}

	begin_change();
	other = err ? NULL : find(record->copies->name);
	if (other && !other->built_in)
		err = refuse(-EEXIST, "suite", other->copies->name, "another module has that name");
	if (err)
		kvfree(record);
	else
		list_add_tail(&record->link, &records);
	end_change();
	return err;
}

int kbench_register_copies(const struct kb_suite *const *copies, unsigned int nr_arms,
			   unsigned int nr_placements)
{
	return add_record(copies, nr_arms, nr_placements, false);
}
EXPORT_SYMBOL_GPL(kbench_register_copies);

int kbench_register_suite(const struct kb_suite *suite)
{
	return add_record(&suite, 1, 1, false);
}
EXPORT_SYMBOL_GPL(kbench_register_suite);

void kbench_unregister_suite(const struct kb_suite *suite)
{
	struct kb_record *record, *next;

	begin_change();
	list_for_each_entry_safe(record, next, &records, link) {
		if (record->origin == suite) {
			list_del(&record->link);
			kfree(record->added);
			kvfree(record);
		}
	}
	end_change();
}
EXPORT_SYMBOL_GPL(kbench_unregister_suite);

static int add_variant(struct kb_record *record, const struct kb_variant *variant)
{
	const struct kb_variant **added;

	if (!record)
		return refuse(-ENOENT, "variant", variant->name, "there is no such suite");
	if (kb_record_find(record, 0, variant->name))
		return refuse(-EEXIST, "variant", variant->name, "the suite has one of that name");
	added = krealloc(record->added, (record->nr_added + 1) * sizeof(*added), GFP_KERNEL);
	if (!added)
		return -ENOMEM;
	added[record->nr_added++] = variant;
	record->added = added;
	return 0;
}

int kbench_register_variant(const char *suite, const struct kb_variant *variant)
{
	int err = vet_variant(variant);

	if (err)
		return err;
	begin_change();
	err = add_variant(find(suite), variant);
	end_change();
	return err;
}
EXPORT_SYMBOL_GPL(kbench_register_variant);

void kbench_unregister_variant(const struct kb_variant *variant)
{
	struct kb_record *record;
	unsigned int i, kept;

	begin_change();
	list_for_each_entry(record, &records, link) {
		for (i = 0, kept = 0; i < record->nr_added; i++)
			if (record->added[i] != variant)
				record->added[kept++] = record->added[i];
		record->nr_added = kept;
	}
	end_change();
}
EXPORT_SYMBOL_GPL(kbench_unregister_variant);

int kb_registry_init(void)
{
	const struct kb_suite *const *suite;
	int err = 0;

	for (suite = kb_builtin_suites; *suite && !err; suite++)
		err = add_record(suite, 1, 1, true);
	return err;
}

void kb_registry_exit(void)
{
	const struct kb_suite *const *suite;

	for (suite = kb_builtin_suites; *suite; suite++)
		kbench_unregister_suite(*suite);
}
