#include "record/sample/stacks/table_server.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/thread.h"
#include "format/identity.h"
#include "record/sample/objects/code_map.h"
#include "record/sample/stacks/table_compiler.h"

struct served {
	uint64_t identity;
	size_t bytes;
};

/* Each of these gives an empty table if the process has moved on. Another sample will ask again. */

static unwind_table table_of_file(const struct table_server *server, const code_map_vec *maps,
				  const struct table_request *request)
{
	unwind_table table = {};
	struct stat status;

	vec_each(map, maps) {
		scoped(fd) int fd = request->address - map->start < map->length
					    ? code_map_open(map, &status)
					    : -1;

		if (fd < 0 || !kernel_unwinder_identifies(server->unwinder, fd, request->identity))
			continue;
		table = table_compile(fd, server->most_bytes / 2 / sizeof(*table.items));
		/* It may have been rewritten meanwhile. */
		if (!kernel_unwinder_identifies(server->unwinder, fd, request->identity))
			vec_free(&table);
		break;
	}
	return table;
}

/* A jitdump may hold unwind rules, which only the recorder reads. */
static unwind_table table_of_jit(const code_map_vec *maps)
{
	vec_each(map, maps)
		if (path_is_jitdump(map->path))
			return table_of_one_rule((struct table_rule){});
	return maps->count ? table_of_one_rule(RULE_OF_FRAME_POINTER(RULE_GUESS))
			   : (unwind_table){};
}

static unwind_table table_for(const struct table_server *server,
			      const struct table_request *request)
{
	if (request->kind == CODE_VDSO)
		return table_compile_own_vdso();

	scoped(memory) char *path = xformat("/proc/%u/maps", request->tid);
	scoped(memory) char *text = read_file(path, NULL);
	scoped(memory) code_map_vec maps = {};

	code_maps_parse(text, request->tid, &maps);
	return request->kind == CODE_JIT ? table_of_jit(&maps)
					 : table_of_file(server, &maps, request);
}

/* False if another thread has. */
static bool claim(struct table_server *server, uint64_t identity)
{
	hold(&server->lock);
	if (table_get(&server->claimed, identity) != TABLE_NONE)
		return false;
	table_add(&server->claimed, identity, 0);
	return true;
}

static void unclaim(struct table_server *server, uint64_t identity)
{
	hold(&server->lock);
	table_remove(&server->claimed, identity);
}

/* Books the room for a new table; or names one that has to go first. */
static bool book(struct table_server *server, struct served wanted, uint64_t *in_the_way)
{
	hold(&server->lock);
	if (!server->served.count ||
	    (server->bytes + wanted.bytes <= server->most_bytes &&
	     server->served.count < UNWINDER_TABLES - TABLE_SERVER_THREADS)) {
		server->bytes += wanted.bytes;
		vec_push(&server->served, wanted);
		return true;
	}
	*in_the_way = server->served.items->identity;
	server->bytes -= server->served.items->bytes;
	memmove(server->served.items, server->served.items + 1,
		--server->served.count * sizeof(wanted));
	return false;
}

static void serve(struct table_server *server, const struct table_request *request)
{
	scoped(memory) unwind_table table = table_for(server, request);
	const struct served wanted = {request->identity, table.count * sizeof(*table.items)};
	uint64_t in_the_way;

	if (!table.count) {
		unclaim(server, request->identity);
		return;
	}
	while (!book(server, wanted, &in_the_way)) {
		kernel_unwinder_remove(server->unwinder, in_the_way);
		unclaim(server, in_the_way);
	}

	scoped(error) struct sift_error *error =
		kernel_unwinder_add(server->unwinder, wanted.identity, table.items, table.count);

	hold(&server->lock);
	server->error = server->error ?: take(error);
}

/* False once the server is to stop. */
static bool await_request(struct table_server *server, struct table_request *request)
{
	struct pollfd fds[] = {{server->stop_fd, POLLIN},
			       {kernel_unwinder_requests_fd(server->unwinder), POLLIN}};

	hold(&server->listening);
	for (int timeout_ms = 0; poll(fds, ARRAY_SIZE(fds), timeout_ms) < 0 || !fds->revents;
	     timeout_ms = -1)
		while (kernel_unwinder_next_request(server->unwinder, request))
			if (claim(server, request->identity))
				return true;
	return false;
}

static void *serve_all(void *argument)
{
	struct table_request request;

	while (await_request(argument, &request))
		serve(argument, &request);
	return NULL;
}

struct sift_error *table_server_start(struct table_server *server, struct kernel_unwinder *unwinder,
				      size_t most_bytes)
{
	*server = (struct table_server){unwinder, most_bytes, eventfd(0, EFD_CLOEXEC),
					.listening = PTHREAD_MUTEX_INITIALIZER,
					.lock = PTHREAD_MUTEX_INITIALIZER};

	int errnum = server->stop_fd < 0 ? errno : 0;

	for (pthread_t thread; !errnum && server->threads.count < TABLE_SERVER_THREADS;)
		if (!(errnum = thread_start_helper(&thread, serve_all, server)))
			vec_push(&server->threads, thread);
	return errnum ? error_os(errnum, "can't start the threads that compile unwind tables")
		      : NULL;
}

struct sift_error *table_server_stop(struct table_server *server)
{
	if (!server->unwinder)
		return NULL;
	eventfd_write(server->stop_fd, 1);
	vec_each(thread, &server->threads)
		pthread_join(*thread, NULL);
	server->unwinder = NULL;
	fd_destroy(&server->stop_fd);
	vec_free(&server->threads);
	vec_free(&server->served);
	table_destroy(&server->claimed);
	return take(server->error);
}
