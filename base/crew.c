#include "base/crew.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/cpus.h"
#include "base/lock.h"

/* Whatever the limit of the main thread's is. */
#define STACK_BYTES (4 * MIB)

struct member {
	struct crew *crew;
	pthread_t thread;
};

struct crew {
	uint32_t size;
	struct affinity cpus;
	pthread_mutex_t lock; /* over all that follows, and the state of each job */
	pthread_cond_t job_queued, job_done;
	struct job *first, **last;
	uint32_t queued, started, idle;
	bool is_leaving;
	struct member members[];
};

struct crew *crew_new(uint32_t workers)
{
	struct crew *crew = malloc(sizeof(*crew) + workers * sizeof(*crew->members));

	if (!crew)
		return NULL;
	*crew = (struct crew){.size = workers,
			      .cpus = affinity_get(),
			      .lock = PTHREAD_MUTEX_INITIALIZER,
			      .job_queued = PTHREAD_COND_INITIALIZER,
			      .job_done = PTHREAD_COND_INITIALIZER,
			      .last = &crew->first,
			      .started = 1};
	crew->members[0] = (struct member){crew, pthread_self()};
	return crew;
}

uint32_t crew_size(const struct crew *crew)
{
	return crew->size;
}

/* These are called with the lock. */

static uint32_t calling_worker(const struct crew *crew)
{
	uint32_t index = crew->started - 1;

	while (index && !pthread_equal(crew->members[index].thread, pthread_self()))
		index--;
	return index;
}

static struct job *dequeue(struct crew *crew, struct job **link)
{
	struct job *job = *link;

	*link = job->next;
	if (!job->next)
		crew->last = link;
	crew->queued--;
	return job;
}

static void run(struct crew *crew, struct job *job, uint32_t worker)
{
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&crew->lock);
	job->run(job, worker);
	pthread_mutex_lock(&crew->lock);
	job->state = JOB_DONE;
	pthread_cond_broadcast(&crew->job_done);
}

static void *work(void *argument)
{
	const struct member *worker = argument;
	struct crew *crew = worker->crew;

	pthread_mutex_lock(&crew->lock);
	affinity_set(&crew->cpus);
	while (!crew->is_leaving) {
		if (!crew->first) {
			pthread_cond_wait(&crew->job_queued, &crew->lock);
			continue;
		}
		crew->idle--;
		run(crew, dequeue(crew, &crew->first), (uint32_t)(worker - crew->members));
		crew->idle++;
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

/* It starts on another CPU: in a virtual machine, the scheduler is slow to use an idle one. */
static void start_worker(struct crew *crew)
{
	struct member *worker = &crew->members[crew->started];
	const struct affinity others = affinity_elsewhere(&crew->cpus);
	pthread_attr_t attributes;

	if (pthread_attr_init(&attributes))
		return;
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	if (affinity_count(&others))
		pthread_attr_setaffinity_np(&attributes, sizeof(others.cpus), others.cpus);
	worker->crew = crew;
	if (pthread_create(&worker->thread, &attributes, work, worker) == 0) {
		crew->started++;
		crew->idle++;
	}
	pthread_attr_destroy(&attributes);
}

uint32_t crew_caller(struct crew *crew)
{
	hold(&crew->lock);
	return calling_worker(crew);
}

void crew_submit(struct crew *crew, struct job *job)
{
	pthread_mutex_lock(&crew->lock);
	job->state = JOB_QUEUED;
	job->next = NULL;
	*crew->last = job;
	crew->last = &job->next;
	if (++crew->queued > crew->idle && crew->started < crew->size)
		start_worker(crew);
	pthread_mutex_unlock(&crew->lock);
	pthread_cond_signal(&crew->job_queued);
}

bool crew_has_done(struct crew *crew, const struct job *job)
{
	hold(&crew->lock);
	return job->state == JOB_DONE;
}

void crew_wait(struct crew *crew, const struct job *job)
{
	pthread_mutex_lock(&crew->lock);
	while (job->state != JOB_DONE) {
		struct job **link = &crew->first;

		/* A loop may take long, and the thread that began it will see it through. */
		while (*link && (*link)->is_loop)
			link = &(*link)->next;
		if (*link)
			run(crew, dequeue(crew, link), calling_worker(crew));
		else
			pthread_cond_wait(&crew->job_done, &crew->lock);
	}
	pthread_mutex_unlock(&crew->lock);
}

struct loop {
	crew_step *step;
	void *context;
	size_t count;
	atomic_size_t next;
};

/* One worker's part in a loop. */
struct loop_job {
	struct job job;
	struct loop *loop;
};

static void take_steps(struct loop *loop, uint32_t worker)
{
	for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
		loop->step(loop->context, index, worker);
}

static void join_loop(struct job *job, uint32_t worker)
{
	take_steps(((struct loop_job *)job)->loop, worker);
}

static void withdraw(struct crew *crew, struct job *job)
{
	struct job **link = &crew->first;

	while (job->state == JOB_QUEUED && *link != job)
		link = &(*link)->next;
	if (job->state == JOB_QUEUED)
		dequeue(crew, link)->state = JOB_DONE;
	while (job->state != JOB_DONE)
		pthread_cond_wait(&crew->job_done, &crew->lock);
}

void crew_each(struct crew *crew, size_t count, crew_step *step, void *context)
{
	struct loop loop = {step, context, count, 0};
	size_t wanted = excess(MIN(count, crew->size), 1);
	struct loop_job *helpers = wanted ? calloc(wanted, sizeof(*helpers)) : NULL;

	for (size_t i = 0; helpers && i < wanted; i++) {
		helpers[i] = (struct loop_job){{.run = join_loop, .is_loop = true}, &loop};
		crew_submit(crew, &helpers[i].job);
	}
	take_steps(&loop, crew_caller(crew));
	pthread_mutex_lock(&crew->lock);
	for (size_t i = 0; helpers && i < wanted; i++)
		withdraw(crew, &helpers[i].job);
	pthread_mutex_unlock(&crew->lock);
	free(helpers);
}

void crew_free(struct crew *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->is_leaving = true;
	pthread_mutex_unlock(&crew->lock);
	pthread_cond_broadcast(&crew->job_queued);
	for (uint32_t i = 1; i < crew->started; i++)
		pthread_join(crew->members[i].thread, NULL);
	free(crew);
}
