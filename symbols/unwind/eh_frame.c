#include "symbols/unwind/eh_frame.h"

#include <dwarf.h>

#include "base/cleanup.h"
#include "base/sort.h"
#include "symbols/elf/encoding.h"

#define MAX_FRAME_BYTES (256 * MIB)
#define MAX_CIES BIT(16)
#define MAX_FDES BIT(22)
#define HEADER_BYTES 32 /* enough for what comes before the index in .eh_frame_hdr */
#define FORMAT_MASK 0x0f

static uint64_t give_up(struct cursor *cursor)
{
	cursor_take(cursor, UINT64_MAX);
	return 0;
}

static inline uint64_t take_number(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_sleb128:
		return cursor_signed_varint(cursor);
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	default:
		return give_up(cursor);
	}
}

uint64_t eh_frame_take_address(const struct eh_frame *frames, struct cursor *cursor,
			       uint8_t encoding)
{
	const uint64_t here = frames->address + (uint64_t)(cursor->at - frames->bytes.at);

	switch (encoding & ~FORMAT_MASK) {
	case DW_EH_PE_pcrel:
		return here + take_number(cursor, encoding);
	case DW_EH_PE_absptr:
		return take_number(cursor, encoding);
	default:
		return give_up(cursor);
	}
}

static bool read_augmentation(struct cie *cie, const char *letters, struct cursor data)
{
	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			cie->address_encoding = cursor_u8(&data);
			break;
		case 'P': /* the personality routine */
			take_number(&data, cursor_u8(&data));
			break;
		case 'L': /* the encoding of that routine's data */
			cursor_u8(&data);
			break;
		case 'S':
			cie->is_signal_frame = true;
			break;
		case 'B': /* arm64: the key that signs return addresses, and a tagged stack */
		case 'G':
			break;
		default:
			return false;
		}
	}
	return !data.overrun;
}

static struct cie read_cie(struct cursor entry, uint32_t offset)
{
	const uint8_t version = cursor_u8(&entry);
	const char *letters = cursor_text(&entry);
	struct cie cie = {.offset = offset, .has_augmentation_data = *letters == 'z'};

	cie.code_unit = cursor_varint(&entry);
	cie.data_unit = cursor_signed_varint(&entry);
	cie.return_register = version == 1 ? cursor_u8(&entry) : cursor_varint(&entry);

	const struct cursor data =
		cursor_part(&entry, cie.has_augmentation_data ? cursor_varint(&entry) : 0);

	cie.is_sound = read_augmentation(&cie, letters + cie.has_augmentation_data, data) &&
		       (version == 1 || version == 3) && cie.code_unit <= UINT8_MAX &&
		       !entry.overrun;
	cie.program = entry;
	return cie;
}

static bool add_fde(struct eh_frame *frames, struct cursor entry, uint64_t cie_offset)
{
	const size_t after = vec_count_up_to(&frames->cies, offset, cie_offset);
	const struct cie *cie = after ? &frames->cies.items[after - 1] : NULL;

	if (!cie || cie->offset != cie_offset || !cie->is_sound)
		return false;

	const uint64_t start = eh_frame_take_address(frames, &entry, cie->address_encoding);
	const uint64_t size = take_number(&entry, cie->address_encoding);

	if (cie->has_augmentation_data)
		cursor_take(&entry, cursor_varint(&entry));
	if (entry.overrun || size > UINT32_MAX || start + size < start)
		return false;
	if (size)
		vec_push(&frames->fdes, (struct fde){start, (uint32_t)size, (uint32_t)(after - 1),
						     (uint32_t)(entry.at - frames->bytes.at),
						     (uint32_t)cursor_left(&entry)});
	return true;
}

static void split(struct eh_frame *frames, uint64_t most_fdes)
{
	struct cursor rest = frames->bytes;

	while (cursor_left(&rest) && most_fdes) {
		const uint32_t offset = (uint32_t)(rest.at - frames->bytes.at);
		const uint32_t size = cursor_u32(&rest);
		struct cursor entry = cursor_part(&rest, size);
		/* An FDE says how far its CIE is before this word. */
		const uint64_t distance = cursor_u32(&entry);

		/* Each object file's end mark may have been linked in. */
		if (!size && !rest.overrun)
			continue;
		if (entry.overrun || frames->cies.count == MAX_CIES ||
		    frames->fdes.count == MAX_FDES) {
			frames->is_damaged = true;
			return;
		}
		if (distance) {
			frames->is_damaged |=
				!add_fde(frames, entry, offset + sizeof(size) - distance);
			most_fdes--;
		} else {
			vec_push(&frames->cies, read_cie(entry, offset));
		}
	}
}

static void sort(struct eh_frame *frames)
{
	const size_t count = frames->fdes.count;

	if (count < 2)
		return;

	scoped(memory) struct keyed *order = xreallocarray(NULL, 2 * count, sizeof(*order));
	scoped(memory) struct fde *unsorted = frames->fdes.items;

	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){unsorted[i].start, i};
	keyed_sort(order, order + count, count);
	frames->fdes.items = xreallocarray(NULL, count, sizeof(*unsorted));
	frames->fdes.capacity = count;
	for (size_t i = 0; i < count; i++)
		frames->fdes.items[i] = unsorted[order[i].index];
}

/* The header says where the entries start and how many FDEs there are, but not where they end. */
static void read_by_header(struct eh_frame *frames, const struct elf_file *file,
			   const GElf_Phdr *segment)
{
	const struct eh_frame header = {
		elf_file_bytes(file, segment->p_offset, MIN(segment->p_filesz, HEADER_BYTES)),
		segment->p_vaddr};
	struct cursor fields = header.bytes;
	const uint8_t version = cursor_u8(&fields), address_encoding = cursor_u8(&fields);
	const uint8_t count_encoding = cursor_u8(&fields);

	cursor_u8(&fields); /* the index's encoding */
	frames->address = eh_frame_take_address(&header, &fields, address_encoding);

	const uint64_t count =
		count_encoding == DW_EH_PE_omit ? UINT64_MAX : take_number(&fields, count_encoding);

	frames->is_damaged = true;
	vec_each(home, &file->segments) {
		const uint64_t into = frames->address - home->address;

		if (version != 1 || fields.overrun || into >= home->file_size)
			continue;
		frames->bytes = elf_file_bytes(file, home->offset + into,
					       MIN(home->file_size - into, MAX_FRAME_BYTES));
		frames->is_damaged = frames->bytes.overrun;
		split(frames, count);
		return;
	}
}

void eh_frame_read(struct eh_frame *frames, const struct elf_file *file)
{
	GElf_Shdr section;
	GElf_Phdr segment;

	*frames = (struct eh_frame){cursor_over(NULL, 0)};
	if (elf_file_section(file, ".eh_frame", &section)) {
		frames->address = section.sh_addr;
		frames->bytes = elf_file_bytes(file, section.sh_offset,
					       MIN(section.sh_size, MAX_FRAME_BYTES));
		frames->is_damaged = cursor_left(&frames->bytes) != section.sh_size;
		split(frames, UINT64_MAX);
	} else {
		for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
			if (segment.p_type == PT_GNU_EH_FRAME) {
				read_by_header(frames, file, &segment);
				break;
			}
		}
	}
	sort(frames);
}

void eh_frame_destroy(struct eh_frame *frames)
{
	vec_free(&frames->cies);
	vec_free(&frames->fdes);
}
