/* usage: plugins LIBRARY... Loads each in turn, calls its outer(), and unloads it. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		if (!library)
			return 1;
		((void (*)(int))dlsym(library, "outer"))(0);
		dlclose(library);
	}
	return 0;
}
