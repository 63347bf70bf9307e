#include "record/trace/arguments.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/un.h>

#include "base/text.h"

static const char *bytes_of(const struct piece *piece)
{
	return (const char *)(piece + 1);
}

static void print_hex(struct out *out, const struct argument *argument)
{
	out_str(out, argument->value ? "0x" : "");
	out_hex(out, argument->value, 0);
}

static void print_int(struct out *out, const struct argument *argument)
{
	out_i64(out, (int32_t)argument->value, 0);
}

static void print_long(struct out *out, const struct argument *argument)
{
	out_i64(out, (int64_t)argument->value, 0);
}

/* What is large is more likely an address than a count. */
static void print_raw(struct out *out, const struct argument *argument)
{
	((int64_t)argument->value > UINT32_MAX ? print_hex : print_long)(out, argument);
}

static void print_mode(struct out *out, const struct argument *argument)
{
	out_printf(out, "%#o", (uint16_t)argument->value);
}

static void print_signal(struct out *out, const struct argument *argument)
{
	const char *name = sigabbrev_np((int)argument->value);

	if (name && (int)argument->value)
		out_str(out, name);
	else
		print_int(out, argument);
}

void print_constants(struct out *out, const struct argument *argument)
{
	uint32_t value = (uint32_t)argument->value, named = 0;

	for (const struct constant *constant = argument->type->constants; constant->name;
	     constant++) {
		if ((value & constant->mask) != constant->value || named & constant->mask)
			continue;
		out_str(out, named ? "|" : "");
		out_str(out, constant->name);
		named |= constant->mask;
	}
	if (named && !(value & ~named))
		return;
	out_str(out, named ? "|" : "");
	print_hex(out, &(struct argument){.value = value & ~named});
}

static void print_text(struct out *out, const struct argument *argument, const char *text,
		       size_t length)
{
	for (size_t i = 0; i < length; i++) {
		size_t plain = 0;

		while (i + plain < length && text[i + plain] &&
		       (argument->for_json || !strchr("\"\\\n\t", text[i + plain])))
			plain++;
		(argument->for_json ? out_bytes : out_safe)(out, text + i, plain);
		i += plain;
		if (i < length)
			out_str(out, !text[i]	       ? "\\0"
				     : text[i] == '\n' ? "\\n"
				     : text[i] == '\t' ? "\\t"
				     : text[i] == '"'  ? "\\\""
						       : "\\\\");
	}
}

static void print_quoted(struct out *out, const struct argument *argument, const char *text,
			 size_t length, bool cut)
{
	out_str(out, argument->for_json ? "" : "\"");
	print_text(out, argument, text, length);
	out_str(out, argument->for_json ? "" : "\"");
	out_str(out, cut ? "..." : "");
}

static void print_string(struct out *out, const struct argument *argument)
{
	const struct piece *piece = argument->piece;

	print_quoted(out, argument, bytes_of(piece), strnlen(bytes_of(piece), piece->size),
		     piece->end == PIECE_CUT);
}

static void print_buffer(struct out *out, const struct argument *argument)
{
	const struct piece *piece = argument->piece;

	print_quoted(out, argument, bytes_of(piece), piece->size, piece->end == PIECE_CUT);
}

static void print_strings(struct out *out, const struct argument *argument)
{
	const struct piece *piece = argument->piece;

	out_char(out, '[');
	for (size_t at = 0, length; at < piece->size; at += length + 1) {
		length = strnlen(bytes_of(piece) + at, piece->size - at);
		out_str(out, at ? ", " : "");
		print_quoted(out, &(struct argument){}, bytes_of(piece) + at, length,
			     length == NAME_BYTES - 1 || at + length == piece->size);
	}
	out_str(out, piece->end == PIECE_CUT ? ", ...]" : "]");
}

static void print_timespec(struct out *out, const struct argument *argument)
{
	int64_t time[2];

	memcpy(time, bytes_of(argument->piece), sizeof(time));
	out_printf(out, "{ .tv_sec: %lld, .tv_nsec: %lld }", (long long)time[0],
		   (long long)time[1]);
}

static void print_address(struct out *out, const struct argument *argument)
{
	union {
		struct sockaddr_un local;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		char room[ADDRESS_BYTES];
	} address = {};
	size_t size = MIN(argument->piece->size, sizeof(address)),
	       path_at = offsetof(struct sockaddr_un, sun_path);
	char text[INET6_ADDRSTRLEN];

	memcpy(&address, bytes_of(argument->piece), size);
	out_str(out, "{ .family: ");
	print_constants(out,
			&(struct argument){constant_set_find("family"), address.local.sun_family});
	if (address.local.sun_family == AF_INET) {
		out_printf(out, ", port: %u, addr: %s", ntohs(address.v4.sin_port),
			   inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof(text)));
	} else if (address.local.sun_family == AF_INET6) {
		out_printf(out, ", port: %u, addr: %s", ntohs(address.v6.sin6_port),
			   inet_ntop(AF_INET6, &address.v6.sin6_addr, text, sizeof(text)));
	} else if (address.local.sun_family == AF_LOCAL && size > path_at) {
		size_t is_abstract = !address.room[path_at];

		out_str(out, is_abstract ? ", path: @" : ", path: ");
		path_at += is_abstract;
		print_text(out, argument, address.room + path_at,
			   strnlen(address.room + path_at, size - path_at));
	}
	out_str(out, " }");
}

static void print_path(struct out *out, const struct argument *argument, bool rooted)
{
	const char *names = bytes_of(argument->piece) + sizeof(struct file_piece);
	size_t end = argument->piece->size - sizeof(struct file_piece);

	out_str(out, argument->piece->end == PIECE_CUT ? "..." : end ? "" : "/");
	for (size_t start; end; end = start) {
		for (start = end - 1; start && names[start - 1];)
			start--;
		out_str(out, rooted ? "/" : "");
		print_text(out, argument, names + start, end - 1 - start);
	}
}

static void print_fd(struct out *out, const struct argument *argument)
{
	struct file_piece file;

	if ((int32_t)argument->value == AT_FDCWD)
		out_str(out, "CWD");
	else
		print_int(out, argument);
	if (!argument->piece)
		return;
	memcpy(&file, bytes_of(argument->piece), sizeof(file));
	out_char(out, '<');
	if (file.filesystem == PIPEFS_MAGIC || file.filesystem == SOCKFS_MAGIC) {
		out_str(out, file.filesystem == PIPEFS_MAGIC ? "pipe:[" : "socket:[");
		out_u64(out, file.inode, 0);
		out_char(out, ']');
	} else {
		out_str(out, file.filesystem == ANON_INODE_FS_MAGIC ? "anon_inode:" : "");
		print_path(out, argument, file.filesystem != ANON_INODE_FS_MAGIC);
	}
	out_char(out, '>');
}

static const struct argument_type types[] = {
	{"raw", print_raw},
	{"hex", print_hex},
	{"int", print_int},
	{"long", print_long},
	{"offset", print_long},
	{"mode", print_mode},
	{"signal", print_signal},
	{"fd", print_fd, CAPTURE_FILE},
	{"path", print_string, CAPTURE_STRING},
	{"argv", print_strings, CAPTURE_STRINGS},
	{"buffer", print_buffer, CAPTURE_BUFFER},
	{"address", print_address, CAPTURE_ADDRESS},
	{"timespec", print_timespec, CAPTURE_TIMESPEC},
};

const struct argument_type *argument_type_find(const char *name)
{
	array_each(type, types)
		if (equal(type->name, name))
			return type;
	return constant_set_find(name);
}

void argument_print(struct out *out, const struct argument *argument)
{
	enum capture capture = argument->type->capture;

	(argument->piece || !capture || capture == CAPTURE_FILE ? argument->type->print
								: print_hex)(out, argument);
}

bool argument_is_worth_showing(const struct argument *argument)
{
	const struct constant *first = argument->type->constants;

	return argument->value || argument->type->capture == CAPTURE_FILE ||
	       (first && !first->value);
}

const char *errno_name(int errnum, char buffer[static 16])
{
	/* What a call returns to the kernel when a signal interrupts it. */
	static const char *const restarts[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
					       "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK"};
	const int first_restart = 512;

	if (errnum >= first_restart && errnum < first_restart + (int)ARRAY_SIZE(restarts))
		return restarts[errnum - first_restart];
	snprintf(buffer, 16, "E%d", errnum);
	return strerrorname_np(errnum) ?: buffer;
}
