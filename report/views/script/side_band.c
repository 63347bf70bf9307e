/* The records other than samples, as the --show-*-events options print them. */
#include <inttypes.h>
#include <sys/mman.h>

#include "format/identity.h"
#include "report/views/script/printer.h"

bool script_shows(const struct script_options *options, const struct record_header *header)
{
	switch (header->type) {
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
		return options->show_tasks;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return options->show_maps;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		return options->show_switches;
	case RECORD_NAMESPACES:
		return options->show_namespaces;
	case RECORD_CGROUP:
		return options->show_cgroups;
	case RECORD_KSYMBOL:
		return options->show_bpf || options->show_text_pokes;
	case RECORD_BPF_EVENT:
		return options->show_bpf;
	case RECORD_TEXT_POKE:
		return options->show_text_pokes;
	case RECORD_FINISHED_ROUND:
		return options->show_rounds;
	case RECORD_LOST:
		return options->show_lost;
	case RECORD_LOST_SAMPLES:
		return options->show_filtered && header->misc & MISC_LOST_IS_FILTERED;
	case RECORD_FILTERED_SAMPLES:
		return options->show_filtered;
	default:
		return false;
	}
}

static void print_map(struct out *out, const struct mmap_record *map)
{
	const struct mmap2_record *second = record_as(mmap2, &map->header);
	char text[BUILD_ID_TEXT_BYTES];

	out_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int32_t)map->pid,
		   (int32_t)map->tid, map->start, map->length, map->offset);
	if (map->header.type == RECORD_MMAP) {
		out_printf(out, "]: %c ", map->header.misc & MISC_MMAP_DATA ? 'r' : 'x');
		out_safe_str(out, map->path);
		return;
	}

	struct build_id id = build_id_from(second->build_id, second->build_id_size);

	if (map->header.misc & MISC_MMAP_BUILD_ID)
		out_printf(out, " <%s>", build_id_text(&id, text));
	else
		out_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, second->major, second->minor,
			   second->inode, second->generation);
	out_printf(out, "]: %c%c%c%c ", second->protection & PROT_READ ? 'r' : '-',
		   second->protection & PROT_WRITE ? 'w' : '-',
		   second->protection & PROT_EXEC ? 'x' : '-',
		   second->flags & MAP_SHARED ? 's' : 'p');
	out_safe_str(out, second->path);
}

static void print_comm(struct out *out, const struct comm_record *comm)
{
	out_str(out, comm->header.misc & MISC_COMM_EXEC ? " exec: " : ": ");
	out_safe_str(out, comm->comm);
	out_printf(out, ":%d/%d", (int32_t)comm->pid, (int32_t)comm->tid);
}

static void print_task(struct out *out, const struct task_record *task)
{
	out_printf(out, "(%d:%d):(%d:%d)", (int32_t)task->pid, (int32_t)task->tid,
		   (int32_t)task->parent_pid, (int32_t)task->parent_tid);
}

static void print_switch(struct out *out, const struct record_header *header)
{
	bool leaves = header->misc & MISC_SWITCH_OUT;

	out_printf(out, " %-11s",
		   !leaves				? "IN"
		   : header->misc & MISC_SWITCH_PREEMPT ? "OUT preempt"
							: "OUT");
	if (header->type == RECORD_SWITCH_CPU_WIDE)
		out_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev",
			   (int32_t)record_as(thread, header)->pid,
			   (int32_t)record_as(thread, header)->tid);
}

static void print_namespaces(struct out *out, const struct namespaces_record *record)
{
	static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};

	out_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", (int32_t)record->pid,
		   (int32_t)record->tid, record->count);
	for (uint64_t i = 0; i < record->count; i++)
		out_printf(out, "%s%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64 "%s",
			   i && i % 4 == 0 ? "\n\t\t " : "", i,
			   i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", record->links[i].device,
			   record->links[i].inode, i + 1 < record->count ? ", " : "]");
}

static void print_kernel_symbol(struct out *out, const struct ksymbol_record *symbol)
{
	out_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol->address,
		   symbol->length, symbol->kind, symbol->flags);
	out_safe_str(out, symbol->name);
}

static void print_filtered(struct out *out, const struct filtered_record *filtered,
			   const struct event *event)
{
	out_printf(out, " filtered %" PRIu64, filtered->count);
	if (filtered->period)
		out_printf(out, " period %" PRIu64, filtered->period);
	if (filtered->clause != UNKNOWN_CLAUSE)
		out_printf(out, " clause %u", filtered->clause);
	if (filtered->cpu != ANY_CPU)
		out_printf(out, " cpu %u", filtered->cpu);
	out_str(out, " event ");
	out_safe_str(out, event->name);
}

static void print_totals(struct out *out, const struct totals_record *totals)
{
	out_printf(out,
		   " id %" PRIu64 " count %" PRIu64 " kept %" PRIu64 " filtered %" PRIu64
		   " lost %" PRIu64,
		   totals->id, totals->count, totals->kept, totals->filtered.count, totals->lost);
}

static void print_loss_span(struct out *out, const struct loss_span_record *span)
{
	out_printf(out, " id %" PRIu64 " lost %" PRIu64 " cpu %u cause %u since %" PRIu64, span->id,
		   span->count, span->cpu, span->cause, span->since);
}

static void print_identity(struct out *out, const struct map_identity_record *identity)
{
	const struct build_id id = build_id_from(identity->build_id, identity->build_id_size);

	out_printf(out, " %d: %#" PRIx64 " flags %#x elf_offset %#" PRIx64, (int32_t)identity->pid,
		   identity->start, identity->flags, identity->elf_offset);
	if (id.size || identity->fingerprint.size)
		out_printf(out, " <%s>", saved_content_name(&id, &identity->fingerprint).text);
}

static void print_times(struct out *out, const struct thread_times_record *times)
{
	out_printf(out,
		   " %d/%d: since %" PRIu64 " running_ns %" PRIu64 " runnable_ns %" PRIu64
		   " blocked_ns %" PRIu64 " unexplained_ns %" PRIu64,
		   (int32_t)times->pid, (int32_t)times->tid, times->since, times->spent.running_ns,
		   times->spent.runnable_ns, times->spent.blocked_ns, times->spent.unexplained_ns);
}

static void print_body(struct out *out, const struct record *record)
{
	const struct record_header *header = record->header;

	switch (header->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		print_map(out, record_as(mmap, header));
		break;
	case RECORD_COMM:
		print_comm(out, record_as(comm, header));
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		print_task(out, record_as(task, header));
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		print_switch(out, header);
		break;
	case RECORD_NAMESPACES:
		print_namespaces(out, record_as(namespaces, header));
		break;
	case RECORD_CGROUP:
		out_printf(out, " cgroup: %" PRIu64 " ", record_as(cgroup, header)->id);
		out_safe_str(out, record_as(cgroup, header)->path);
		break;
	case RECORD_KSYMBOL:
		print_kernel_symbol(out, record_as(ksymbol, header));
		break;
	case RECORD_BPF_EVENT:
		out_printf(out, " type %u, flags %u, id %u", record_as(bpf_event, header)->kind,
			   record_as(bpf_event, header)->flags, record_as(bpf_event, header)->id);
		break;
	case RECORD_TEXT_POKE:
		out_printf(out, " %" PRIx64 " old len %u new len %u",
			   record_as(text_poke, header)->address,
			   record_as(text_poke, header)->old_length,
			   record_as(text_poke, header)->new_length);
		break;
	case RECORD_LOST:
		out_printf(out, " lost %" PRIu64, record_as(lost, header)->count);
		break;
	case RECORD_LOST_SAMPLES:
		out_printf(out, " lost %" PRIu64, record_as(lost_samples, header)->count);
		break;
	case RECORD_FILTERED_SAMPLES:
		print_filtered(out, record_as(filtered, header), record->event);
		break;
	case RECORD_FILTER_DESC:
		out_printf(out, " id %" PRIu64 " filter ", record_as(filter_desc, header)->id);
		out_safe_str(out, *record_as(filter_desc, header)->text
					  ? record_as(filter_desc, header)->text
					  : "none");
		break;
	case RECORD_LOSS_SPAN:
		print_loss_span(out, record_as(loss_span, header));
		break;
	case RECORD_EVENT_COVERAGE:
		out_printf(out, " id %" PRIu64 " target_ns %" PRIu64 " running_ns %" PRIu64,
			   record_as(coverage, header)->id, record_as(coverage, header)->target_ns,
			   record_as(coverage, header)->running_ns);
		break;
	case RECORD_MAP_IDENTITY:
		print_identity(out, record_as(map_identity, header));
		break;
	case RECORD_RECORDING_DATE:
		out_printf(out, " ended_ns %" PRIu64, record_as(recording_date, header)->ended_ns);
		break;
	case RECORD_THREAD_TIMES:
		print_times(out, record_as(thread_times, header));
		break;
	case RECORD_EVENT_TOTALS:
		print_totals(out, record_as(totals, header));
		break;
	default:
		break;
	}
}

void script_print_record(struct out *out, const struct record *record)
{
	const struct record_header *header = record->header;
	const struct record_kind *kind = record_kind(header->type);

	if (header->type == RECORD_LOST_SAMPLES && header->misc & MISC_LOST_IS_FILTERED &&
	    record->event) {
		out_str(out, "PERF_RECORD_FILTERED_SAMPLES");
		print_filtered(
			out,
			&(struct filtered_record){.cpu = ANY_CPU,
						  .clause = UNKNOWN_CLAUSE,
						  .count = record_as(lost_samples, header)->count},
			record->event);
	} else {
		out_printf(out, "PERF_RECORD_%s", kind ? kind->name : "UNKNOWN");
		print_body(out, record);
	}
	out_char(out, '\n');
}
