#include "report/tui/canvas.h"

#include "base/cleanup.h"
#include "base/text.h"

#define ELLIPSIS "\xe2\x80\xa6"

struct character {
	wchar_t code;
	int width;
	size_t size_bytes;
};

/* Those that join, break or turn text around. */
static bool is_formatting(wchar_t code)
{
	return (code >= 0x200b && code <= 0x206f) || code == 0x61c || code >= 0xfe00;
}

static struct character next_character(const char *text)
{
	const size_t size = utf8_length(text, strnlen(text, 4));
	wchar_t code = (uint8_t)*text;
	int width = code >= ' ' && code < 0x7f ? 1 : -1;

	if (size > 1 && mbrtowc(&code, text, size, &(mbstate_t){}) == size)
		width = wcwidth(code);
	if (width < 0 || (!width && is_formatting(code)))
		return (struct character){starts_with(text, ELLIPSIS) ? '~' : '?', 1, size ?: 1};
	return (struct character){code, width, size ?: 1};
}

/* How many bytes from the start take up to that many columns. */
static size_t text_fitting(const char *text, int width)
{
	size_t size = 0;

	while (text[size]) {
		const struct character character = next_character(text + size);

		if ((width -= character.width) < 0)
			break;
		size += character.size_bytes;
	}
	return size;
}

void canvas_reset(struct canvas *canvas, int width, int height)
{
	canvas->width = width;
	canvas->height = height;
	canvas->cells.count = 0;
	for (int i = 0; i < width * height; i++)
		vec_push(&canvas->cells, (struct glyph){L" "});
}

void canvas_print_row(const struct canvas *canvas, int row, struct out *out)
{
	const struct glyph *first = &canvas->cells.items[row * canvas->width];
	const struct glyph *end = first + canvas->width;

	while (end > first && *end[-1].text == ' ')
		end--;
	for (const struct glyph *cell = first; cell < end; cell++) {
		if (*cell->text >= ' ' && *cell->text < 0x7f && !cell->text[1])
			out_char(out, (char)*cell->text);
		else
			out_printf(out, "%ls", cell->text);
	}
	out_char(out, '\n');
}

void canvas_destroy(struct canvas *canvas)
{
	vec_free(&canvas->cells);
}

struct pen canvas_pen(struct canvas *canvas, int row, enum ink ink)
{
	const bool is_inside = row >= 0 && row < canvas->height;

	return (struct pen){canvas, is_inside ? row : 0, 0, is_inside ? canvas->width : 0, 0, ink};
}

static struct glyph *cell_at(const struct pen *pen, int column)
{
	return &pen->canvas->cells.items[pen->row * pen->canvas->width + column];
}

/* Half of a wide character is a blank. */
static void set_cell(struct pen *pen, wchar_t code)
{
	struct glyph *cell = cell_at(pen, pen->column++);

	if (code && !*cell->text && pen->column > 1)
		cell[-1] = (struct glyph){L" ", cell[-1].ink};
	if (pen->column < pen->canvas->width && !*cell[1].text)
		*cell[1].text = ' ';
	*cell = (struct glyph){{code}, pen->ink};
}

static void put(struct pen *pen, struct character character)
{
	const int skipped = MIN(pen->skip, character.width);

	pen->skip -= skipped;
	if (!character.width) {
		if (pen->column && !pen->skip && *cell_at(pen, pen->column - 1)->text)
			cell_at(pen, pen->column - 1)->text[1] = character.code;
	} else if (skipped || pen->column + character.width > pen->end) {
		pen_fill(pen, pen->column + character.width - skipped);
	} else {
		set_cell(pen, character.code);
		if (character.width > 1)
			set_cell(pen, 0);
	}
}

static void put_all(struct pen *pen, const char *text, size_t size)
{
	for (size_t at = 0; at < size && pen->column < pen->end;) {
		const struct character character = next_character(text + at);

		put(pen, character);
		at += character.size_bytes;
	}
}

void pen_text(struct pen *pen, const char *text)
{
	put_all(pen, text, strlen(text));
}

void pen_printf(struct pen *pen, const char *format, ...)
{
	scoped(memory) char *text = xformat_arguments(format);

	pen_text(pen, text);
}

void pen_field(struct pen *pen, const char *text, int width)
{
	const int end = MIN(pen->column + width, pen->end), room = end - pen->column + pen->skip;
	const bool fits = !text[text_fitting(text, room)];

	if (end <= pen->column)
		return;
	put_all(pen, text, text_fitting(text, fits ? room : room - 1));
	pen->skip = 0;
	if (!fits)
		pen_text(pen, ELLIPSIS);
	pen_fill(pen, end);
}

void pen_fill(struct pen *pen, int column)
{
	while (pen->column < MIN(column, pen->end))
		set_cell(pen, ' ');
}

void pen_mark(const struct pen *pen, int column, enum ink ink)
{
	for (; column < pen->end; column++)
		cell_at(pen, column)->ink = ink;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text) {
		const struct character character = next_character(text);

		width += character.width;
		text += character.size_bytes;
	}
	return width;
}

size_t text_wrap(const char *text, int width)
{
	const size_t size = MAX(text_fitting(text, width), 1);
	const char *blank = text[size] ? memrchr(text, ' ', size) : NULL;

	return blank && (size_t)(blank - text) > size / 2 ? (size_t)(blank - text) + 1 : size;
}
