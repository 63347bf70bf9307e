/*
 * A small service, to compare with itself: each request is generated, parsed, indexed, sorted,
 * packed and checked, by some forty functions that lean on the branch predictor, the caches and
 * the allocator in their different ways.
 *
 * usage: pipeline REQUESTS [PERCENT]. `checksum` does PERCENT (100) of its usual work.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEP __attribute__((noinline))
#define MAX_WORDS 600
#define WORD_BYTES 12
#define TEXT_BYTES (MAX_WORDS * (WORD_BYTES + 1) + 1)
#define SLOTS (1 << 16)
#define SIDE 24

struct node {
	struct node *sides[2];
	uint32_t key;
};

struct request {
	char text[TEXT_BYTES], packed[2 * TEXT_BYTES];
	uint32_t keys[MAX_WORDS], spare[MAX_WORDS];
	uint32_t length, words;
};

struct service {
	uint64_t seed, result;
	uint32_t counts[SLOTS];
	double matrix[3][SIDE][SIDE];
};

static STEP uint32_t draw(struct service *service, uint32_t limit)
{
	service->seed = service->seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(service->seed >> 33) % limit;
}

static STEP void write_word(struct service *service, struct request *request)
{
	for (uint32_t left = 2 + draw(service, WORD_BYTES - 2); left; left--)
		request->text[request->length++] = (char)('a' + draw(service, 9));
	request->text[request->length++] = ' ';
}

static STEP void generate(struct service *service, struct request *request)
{
	request->length = 0;
	request->words = 100 + draw(service, MAX_WORDS - 100);
	for (uint32_t i = 0; i < request->words; i++)
		write_word(service, request);
	request->text[request->length] = '\0';
}

static STEP uint32_t hash_word(const char *word, size_t length)
{
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (uint8_t)word[i]) * 16777619U;
	return hash;
}

static STEP void parse(struct request *request)
{
	const char *at = request->text;

	for (uint32_t i = 0; i < request->words; i++) {
		const size_t length = strcspn(at, " ");

		request->keys[i] = hash_word(at, length);
		at += length + 1;
	}
}

static STEP void count_words(struct service *service, const struct request *request)
{
	for (uint32_t i = 0; i < request->words; i++)
		service->result += service->counts[request->keys[i] % SLOTS]++;
}

static STEP void tree_insert(struct node **root, uint32_t key)
{
	while (*root)
		root = &(*root)->sides[key > (*root)->key];
	*root = calloc(1, sizeof(**root));
	if (*root)
		(*root)->key = key;
}

static STEP uint32_t tree_depth(const struct node *node, uint32_t key)
{
	uint32_t depth = 0;

	for (; node && node->key != key; depth++)
		node = node->sides[key > node->key];
	return depth;
}

static STEP void tree_free(struct node *node)
{
	while (node) {
		struct node *next = node->sides[0] ? node->sides[0] : node->sides[1];

		if (node->sides[0]) {
			node->sides[0] = next->sides[1];
			next->sides[1] = node;
		} else {
			free(node);
		}
		node = next;
	}
}

static STEP void index_words(struct service *service, const struct request *request)
{
	struct node *root = NULL;

	for (uint32_t i = 0; i < request->words; i++)
		tree_insert(&root, request->keys[i]);
	for (uint32_t i = 0; i < request->words; i += 2)
		service->result += tree_depth(root, request->keys[i]);
	tree_free(root);
}

static STEP int compare_keys(const void *a, const void *b)
{
	const uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;

	return (one > other) - (one < other);
}

static STEP uint32_t search(const uint32_t *keys, uint32_t count, uint32_t key)
{
	uint32_t low = 0;

	while (low < count)
		if (keys[(low + count) / 2] < key)
			low = (low + count) / 2 + 1;
		else
			count = (low + count) / 2;
	return low;
}

static STEP void rank(struct service *service, struct request *request)
{
	memcpy(request->spare, request->keys, sizeof(request->keys));
	qsort(request->spare, request->words, sizeof(*request->spare), compare_keys);
	for (uint32_t i = 0; i < request->words; i += 2)
		service->result += search(request->spare, request->words, request->keys[i]);
}

static STEP uint32_t pack(struct request *request)
{
	uint32_t size = 0;

	for (uint32_t at = 0, run; at < request->length; at += run) {
		for (run = 1; request->text[at + run] == request->text[at];)
			run++;
		request->packed[size++] = request->text[at];
		if (run > 1)
			request->packed[size++] = (char)run;
	}
	return size;
}

static STEP void multiply(struct service *service)
{
	for (int i = 0; i < SIDE; i++)
		for (int j = 0; j < SIDE; j++) {
			double sum = 1;

			for (int k = 0; k < SIDE; k++)
				sum += service->matrix[0][i][k] * service->matrix[1][k][j];
			service->matrix[2][i][j] = sum;
		}
}

static STEP void log_request(struct service *service, struct request *request)
{
	for (uint32_t i = 0; i < request->words; i += 16) {
		snprintf(request->packed, sizeof(request->packed), "%u %g", request->keys[i],
			 request->keys[i] / 7.0);
		service->result += strtoul(request->packed, NULL, 10);
	}
}

static STEP uint32_t checksum(const struct request *request, uint32_t bytes)
{
	uint32_t sum = ~0U;

	for (uint32_t i = 0; i < bytes; i++) {
		sum ^= (uint8_t)request->text[i % 512];
		for (int bit = 0; bit < 8; bit++)
			sum = sum >> 1 ^ (0xedb88320 & -(sum & 1));
	}
	return sum;
}

int main(int argc, char **argv)
{
	static struct service service = {.seed = 1};
	static struct request request;
	const uint32_t percent = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 100;

	for (unsigned long left = argc > 1 ? strtoul(argv[1], NULL, 10) : 1; left; left--) {
		generate(&service, &request);
		parse(&request);
		count_words(&service, &request);
		index_words(&service, &request);
		rank(&service, &request);
		service.result += pack(&request);
		multiply(&service);
		log_request(&service, &request);
		service.result += checksum(&request, request.length * percent / 100);
	}
	return service.result == 1;
}
