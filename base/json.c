#include "base/json.h"

#include <math.h>

#include "base/text.h"

static void quote(struct out *out, const char *text)
{
	out_char(out, '"');
	for (size_t left = strlen(text), length; left; text += length, left -= length) {
		uint8_t c = (uint8_t)*text;

		length = utf8_length(text, left);
		if (!length) {
			out_str(out, "\\ufffd");
			length = 1;
		} else if (c == '"' || c == '\\') {
			out_char(out, '\\');
			out_char(out, (char)c);
		} else if (c < ' ' || c == 0x7f || (c == '<' && strchr("/!sS", text[1]))) {
			out_printf(out, "\\u%04x", c);
		} else if (length == 1) {
			out_char(out, (char)c);
		} else if (!printable_prefix(text, length)) {
			out_printf(out, "\\u%04x", (uint8_t)text[1]);
		} else {
			out_bytes(out, text, length);
		}
	}
	out_char(out, '"');
}

static struct out *begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		out_bytes(json->out, ", ", 2);
	json->needs_comma = true;
	if (key) {
		quote(json->out, key);
		out_bytes(json->out, ": ", 2);
	}
	return json->out;
}

void json_object(struct json *json, const char *key)
{
	out_char(begin_value(json, key), '{');
	json->needs_comma = false;
}

void json_end_object(struct json *json)
{
	out_char(json->out, '}');
	json->needs_comma = true;
}

void json_array(struct json *json, const char *key)
{
	out_char(begin_value(json, key), '[');
	json->needs_comma = false;
}

void json_end_array(struct json *json)
{
	out_char(json->out, ']');
	json->needs_comma = true;
}

void json_end_line(struct json *json)
{
	out_char(json->out, '\n');
	json->needs_comma = false;
}

void json_null(struct json *json, const char *key)
{
	out_str(begin_value(json, key), "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	out_str(begin_value(json, key), value ? "true" : "false");
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
	out_u64(begin_value(json, key), value, 0);
}

void json_i64(struct json *json, const char *key, int64_t value)
{
	out_i64(begin_value(json, key), value, 0);
}

void json_u64_or_null(struct json *json, const char *key, bool known, uint64_t value)
{
	if (known)
		json_u64(json, key, value);
	else
		json_null(json, key);
}

void json_percent(struct json *json, const char *key, double value)
{
	out_printf(begin_value(json, key), "%.2f", value);
}

void json_fraction(struct json *json, const char *key, double value)
{
	if (isnan(value))
		json_null(json, key);
	else
		out_printf(begin_value(json, key), "%.6g", value);
}

void json_hex(struct json *json, const char *key, uint64_t value)
{
	out_bytes(begin_value(json, key), "\"0x", 3);
	out_hex(json->out, value, 0);
	out_char(json->out, '"');
}

void json_base64(struct json *json, const char *key, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct out *out = begin_value(json, key);

	out_char(out, '"');
	for (size_t at = 0; at < size; at += 3) {
		const size_t left = size - at;
		const uint32_t bits = (uint32_t)bytes[at] << 16 |
				      (left > 1 ? bytes[at + 1] : 0U) << 8 |
				      (left > 2 ? bytes[at + 2] : 0U);

		out_bytes(out,
			  (char[]){digits[bits >> 18], digits[bits >> 12 & 63],
				   (char)(left > 1 ? digits[bits >> 6 & 63] : '='),
				   (char)(left > 2 ? digits[bits & 63] : '=')},
			  4);
	}
	out_char(out, '"');
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		quote(begin_value(json, key), text);
	else
		json_null(json, key);
}
