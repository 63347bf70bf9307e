#include "base/links.h"

#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/text.h"

void links_to_file(const char *folder, const char *target, string_vec *links)
{
	scoped(dir) DIR *entries = opendir(folder);
	char text[PATH_MAX];

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		const ssize_t size =
			readlinkat(dirfd(entries), entry->d_name, text, sizeof(text) - 1);

		text[MAX(size, 0)] = '\0';
		if (starts_with(text, target) &&
		    (!text[strlen(target)] || equal(text + strlen(target), " (deleted)")))
			vec_push(links, xformat("%s/%s", folder, entry->d_name));
	}
}
