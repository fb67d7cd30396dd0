// SPDX-License-Identifier: GPL-2.0-only
/* Make the jobs of a plan, and record which of them fail, are skipped or give wrong answers. */
#include "base/memory.h"
#include "run/job.h"

/* Such a cell cannot be gated, since the probes run on one CPU only. */
static bool uses_other_cpus(const struct suite *suite, const struct kb_cell *cell)
{
	size_t i;

	for (i = 0; i < suite->nr_params; i++) {
		u32 role = suite->params[i].role;

		if (cell->param[i] != KB_UNSET &&
		    (role == KBENCH_ROLE_CPU ||
		     (role == KBENCH_ROLE_THREADS && cell->param[i] > 1)))
			return true;
	}
	return false;
}

static struct job start_job(const struct side *side, const struct suite *suite,
			    const struct plan_item *item, const struct gate *gate)
{
	bool threaded = uses_other_cpus(item->cell->suite, &item->cell->cell);
	struct job job = {
		.item = item,
		.suite = suite,
		.samples = {
			.gate = threaded ? NULL : gate,
			.threaded = threaded,
			.nr_arms = clamp_t(u32, suite->nr_arms, 1, NR_ARMS),
			.nr_placements = suite->nr_placements ?: 1,
		},
	};
	u32 arm;

	mem_new(job.results, job.samples.nr_arms);
	for (arm = 0; arm < job.samples.nr_arms; arm++)
		job.results[arm] = (struct result){
			.suite = suite->name,
			.about = item->cell->suite,
			.side = side->name,
			.variant = item->variant->name,
			.task = item->variant->task ?: "",
			.params = item->cell->params,
			.arm = job.samples.nr_arms > 1 ? arm_names[arm] : NULL,
		};
	return job;
}

static void find_rivals(struct jobs *jobs)
{
	struct job *first, *end, *job;

	for (first = jobs->at; first < jobs->at + jobs->nr; first = end) {
		for (end = first; end < jobs->at + jobs->nr; end++)
			if (end->item->cell != first->item->cell)
				break;
		for (job = first; job < end; job++) {
			job->rivals = first;
			job->nr_rivals = end - first;
		}
	}
}

struct jobs jobs_start(const struct side *side, const struct plan_item *items, size_t nr,
		       const struct gate *gate)
{
	struct jobs jobs = { .at = mem_alloc(nr, sizeof(*jobs.at)) };

	for_each_in(item, items, nr) {
		const struct suite *suite = catalog_find(&side->catalog, item->cell->suite->name);

		/* The plan may hold variants that only the other side has. */
		if (catalog_variant(&side->catalog, item->cell->suite, item->variant->name))
			jobs.at[jobs.nr++] = start_job(side, suite, item, gate);
	}
	find_rivals(&jobs);

	for_each_job(job, &jobs) {
		const char *missing = suite_find(job->suite, job->item->variant->name)->missing;

		if (missing && !job->omitted) {
			jobs_take_error(&jobs, job, 0, -ENOENT, missing);
			job->omitted->params = (struct fields){};
		}
	}
	return jobs;
}

struct workload job_workload(const struct job *job)
{
	const struct plan_cell *cell = job->item->cell;

	return (struct workload){ cell->suite, job->item->variant, &cell->cell };
}

void job_restart(struct job *job)
{
	samples_clear(&job->samples);
	job->nr_visits = 0;
	job->early_ns = 0;
	for_each_in(result, job->results, job->samples.nr_arms) {
		result->operations = 0;
		result->nr_thread_replies = 0;
		result->threads_overlapped = false;
		result->thread_ns = NULL;
	}
}

void job_omit(struct job *job, u32 arm, enum omission omission, const char *reason)
{
	job->omitted = &job->results[arm];
	job->omitted->omission = omission;
	job->omitted->reason = mem_copy(reason);
}

void jobs_omit_variant(struct jobs *jobs, const struct job *named)
{
	for_each_job(job, jobs) {
		if (job != named && job->item->variant == named->item->variant) {
			job->omitted = job->results;
			job->silent = true;
		}
	}
}

void jobs_take_error(struct jobs *jobs, struct job *job, u32 arm, int err,
		     const char *why)
{
	bool is_skip = err == -EOPNOTSUPP || err == -E2BIG || err == -ENOEXEC || err == -EXDEV;

	why = *why ? why : strerror(-err);
	/* It had its CPUs at first, so one went offline between two requests. */
	if (err == -EOPNOTSUPP && job->samples.threaded && job->results->operations)
		is_skip = false;
	/* A body that checks itself as it runs cannot be timed with the code that was wrong. */
	if (err == -EBADMSG && arm != ARM_AFTER && fields_find(&job->results->caveats, "mended")) {
		job_omit(job, arm, OMITTED_SKIPPED, fields_text(&job->results->caveats, "mended"));
	} else if (err == -EBADMSG || err == -ETIME || err == -ENOENT) {
		job_omit(job, arm, err == -EBADMSG ? OMITTED_WRONG :
			 err == -ETIME ? OMITTED_FAILED : OMITTED_SKIPPED, why);
		jobs_omit_variant(jobs, job);
	} else if (err == -ENOTCONN) {
		for_each_job(other, jobs)
			if (!other->omitted && !other->done)
				job_omit(other, 0, OMITTED_FAILED, why);
	} else {
		job_omit(job, arm, is_skip ? OMITTED_SKIPPED : OMITTED_FAILED, why);
	}
}

/* The first variant of the same task that gave an answer stands in for a reference. */
static const struct job *find_reference(const struct job *job)
{
	if (job->suite->answer != KBENCH_ANSWER_AGREED)
		return NULL;
	for_each_in(rival, job->rivals, job - job->rivals)
		if (rival->checksum && !rival->omitted &&
		    !strcmp(rival->results->task, job->results->task))
			return rival;
	return NULL;
}

void job_mark_unchecked(struct job *job, bool compared)
{
	for_each_in(result, job->results, job->samples.nr_arms) {
		/* Files are compared by their checksums, which must be of all inputs. */
		result->checksum = NULL;
		if (compared)
			result_add_caveat(result, "partly_checked",
					  "It is too slow for all inputs, so fewer were checked.");
		else
			result_add_caveat(result, "unchecked",
					  "Its answer to one input varies, so it was not checked.");
	}
}

void jobs_take_answer(struct jobs *jobs, struct job *job, const struct kb_reply *reply)
{
	const struct job *reference = find_reference(job);

	job->checksum = reply->checksum;
	job->checked = true;
	if (reply->answers.hash && (reply->answers.unsteady || reply->answers.cut_short))
		job_mark_unchecked(job, !reply->answers.unsteady);
	if (reference && reply->checksum && reply->checksum != reference->checksum)
		jobs_take_error(jobs, job, 0, -EBADMSG,
				mem_printf("its answer differs from that of %s",
					   reference->item->variant->name));
}
