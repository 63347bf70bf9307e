#include "report/export/gzip.h"

#include <libdeflate.h>

#include "base/alloc.h"

void out_gzip(struct out *out, const struct out *plain)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);

	if (!compressor)
		out_of_memory();

	const size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
	char *into = out_reserve(out, room);

	out->size +=
		libdeflate_gzip_compress(compressor, plain->data ?: "", plain->size, into, room);
	libdeflate_free_compressor(compressor);
}
