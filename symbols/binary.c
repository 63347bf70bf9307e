#include "base/text.h"
#include "symbols/code/kernel_code.h"
#include "symbols/find/locate.h"
#include "symbols/image.h"
#include "symbols/simpleperf/embedded.h"

struct binaries *binaries_new(const struct symbol_options *options, struct crew *crew,
			      const struct remarks *remarks)
{
	struct binaries *binaries = xnew(struct binaries);

	*binaries = (struct binaries){.options = *options,
				      .crew = crew,
				      .remarks = *remarks,
				      .names.lock = PTHREAD_MUTEX_INITIALIZER,
				      .names.style = options->style,
				      .running_kernel.lock = PTHREAD_MUTEX_INITIALIZER,
				      .lock = PTHREAD_MUTEX_INITIALIZER,
				      .decoder_lock = PTHREAD_MUTEX_INITIALIZER,
				      .debuginfod_lock = PTHREAD_MUTEX_INITIALIZER};
	elf_version(EV_CURRENT);
	return binaries;
}

struct names *binaries_names(struct binaries *binaries)
{
	return &binaries->names;
}

const struct origin *binaries_add_origin(struct binaries *binaries, const struct origin *origin)
{
	hold(&binaries->lock);
	/* Each reading of a rolling recording finds the binaries of the last. */
	if (origin->is_rolling && binaries->origins.count)
		return vec_last(&binaries->origins);

	struct origin *copy = xnew(struct origin);

	*copy = *origin;
	copy->path = origin->path ? names_intern(&binaries->names, origin->path)->raw : NULL;
	copy->hostname = names_intern(&binaries->names, origin->hostname)->raw;
	copy->release = names_intern(&binaries->names, origin->release)->raw;
	vec_push(&binaries->origins, copy);
	return copy;
}

void binaries_roll(struct binaries *binaries, uint64_t oldest_time)
{
	binaries->oldest_time = oldest_time;
}

size_t binaries_bulk(struct binaries *binaries)
{
	const size_t names_per_binary = 64, copied_bytes_per_name = 256;

	hold(&binaries->lock);
	return names_count(&binaries->names) + binaries->all.count * names_per_binary +
	       binaries->copied_bytes / copied_bytes_per_name;
}

size_t binaries_count(struct binaries *binaries)
{
	hold(&binaries->lock);
	return binaries->all.count;
}

static struct image *image_new(void)
{
	struct image *image = xnew(struct image);

	pthread_mutex_init(&image->lock, NULL);
	return image;
}

bool binaries_forget_missing(struct binaries *binaries)
{
	bool found = false;

	vec_each(each, &binaries->all) {
		struct binary *binary = *each;

		if (binary->is.kind != BINARY_FILE || !binary->image->is_loaded ||
		    !binary_lacks_file(binary))
			continue;
		image_free(binary);
		binary->image = image_new();
		found = true;
	}
	return found;
}

bool binary_is_overwritten(const struct binary *binary)
{
	const struct image *image = binary->image;

	return image->is_loaded && (elf_file_is_overwritten(&image->file) ||
				    elf_file_is_overwritten(&image->debug_file));
}

const struct binary *binaries_find_overwritten(struct binaries *binaries)
{
	hold(&binaries->lock);
	vec_each(binary, &binaries->all)
		if (binary_is_overwritten(*binary))
			return *binary;
	return NULL;
}

const char *binaries_recording(struct binaries *binaries, size_t index)
{
	hold(&binaries->lock);
	return index < binaries->origins.count ? binaries->origins.items[index]->path ?: "" : NULL;
}

static bool same_identity(const struct binary_identity *a, const struct binary_identity *b)
{
	return a->kind == b->kind && a->path == b->path && build_id_equal(&a->id, &b->id) &&
	       a->inode == b->inode && a->address == b->address && a->reference == b->reference &&
	       a->kernel == b->kernel && jit_process_equal(&a->jit, &b->jit) &&
	       provenance_equal(&a->provenance, &b->provenance);
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static const struct name *short_name_of(struct names *names, const struct binary_identity *identity)
{
	const char *base = base_name(identity->path->raw);

	if (identity->kind == BINARY_JIT)
		return names_format(names, "[JIT] tid %ld",
				    strtol(base + strlen("perf-"), NULL, 10));
	if (identity->kind != BINARY_MODULE || !strstr(base, ".ko"))
		return names_intern(names, base);

	scoped(memory) char *module = xstrndup(base, (size_t)(strstr(base, ".ko") - base));

	for (char *dash = module; (dash = strchr(dash, '-'));)
		*dash = '_';
	return names_format(names, "[%s]", module);
}

const struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity,
				  const struct origin *origin, uint32_t pid)
{
	/* Only a build id proves that two recordings mean the same file. */
	bool is_universal = identity->id.size && identity->kind != BINARY_MODULE;
	uint64_t hash =
		hash_mix(hash_mix(hash_bytes(identity->id.bytes, sizeof(identity->id.bytes)),
				  identity->inode ^ identity->provenance.fingerprint.digest ^
					  identity->address ^ (uint64_t)identity->path->id << 32),
			 is_universal ? 0 : (uintptr_t)origin);
	struct table_walk walk;

	hold(&binaries->lock);
	for (uint32_t i = table_first(&binaries->by_identity, hash, &walk); i != TABLE_NONE;
	     i = table_next(&binaries->by_identity, &walk))
		if (same_identity(&binaries->all.items[i]->is, identity) &&
		    (is_universal || binaries->all.items[i]->origin == origin))
			return binaries->all.items[i];

	struct binary *binary = xnew(struct binary);

	*binary = (struct binary){.is = *identity,
				  .index = (uint32_t)binaries->all.count,
				  .pid = pid,
				  .short_name = short_name_of(&binaries->names, identity),
				  .origin = origin,
				  .owner = binaries,
				  .image = image_new()};
	table_add(&binaries->by_identity, hash, binary->index);
	vec_push(&binaries->all, binary);
	return binary;
}

void binaries_free(struct binaries *binaries)
{
	if (!binaries)
		return;
	vec_each(binary, &binaries->all) {
		image_free(*binary);
		free(*binary);
	}
	vec_each(origin, &binaries->origins)
		free(*origin);
	vec_free(&binaries->all);
	vec_free(&binaries->origins);
	table_destroy(&binaries->by_identity);
	kcore_free(binaries->kcore);
	embedded_free(binaries->embedded);
	kallsyms_destroy(&binaries->running_kernel);
	locate_close_debuginfod(binaries->debuginfod);
	names_destroy(&binaries->names);
	free(binaries);
}
