/*
 * A JSON writer that places the commas. `key` names a member of an object and is NULL elsewhere.
 * Strings come out as valid UTF-8 whatever went in, and are safe inside an HTML script element.
 */
#pragma once

#include "base/out.h"

struct json {
	struct out *out;
	bool needs_comma;
};

void json_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_array(struct json *json, const char *key);
void json_end_array(struct json *json);
/* Ends a line, after which a new top-level value may start. */
void json_end_line(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_u64(struct json *json, const char *key, uint64_t value);
void json_i64(struct json *json, const char *key, int64_t value);
void json_u64_or_null(struct json *json, const char *key, bool known, uint64_t value);
void json_percent(struct json *json, const char *key, double value);
/* From 0 to 1, to six significant digits; null for NaN. */
void json_fraction(struct json *json, const char *key, double value);
/* "0x..." as a string: addresses don't fit a double. */
void json_hex(struct json *json, const char *key, uint64_t value);
void json_base64(struct json *json, const char *key, const uint8_t *bytes, size_t size);
/* null for NULL. */
void json_string(struct json *json, const char *key, const char *text);
