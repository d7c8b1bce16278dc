#include "formats/document.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 32
/* A parsed value takes many times the memory of its text, and an object most of all. */
#define MAX_OBJECTS 1000000
#define MAX_VALUES 16000000
#define SPACES " \t\r\n"
#define UTF8_MARK "\xef\xbb\xbf"

static void add_code_point(struct text *out, uint32_t code)
{
    static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text_add_char(out, (char)(leads[more] | code >> 6 * more));
    while (more--)
        text_add_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* Returns false if the bytes are not UTF-16. Without a mark, the first character's NUL tells. */
static bool convert_utf16(const struct text *in, struct text *out)
{
    const uint8_t *bytes = (const uint8_t *)in->data;
    if (in->length < 2)
        return false;
    bool little = (bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]);
    if (!little && !(bytes[0] == 0xfe && bytes[1] == 0xff) && (bytes[0] || !bytes[1]))
        return false;

    for (size_t i = 0; i + 1 < in->length; i += 2) {
        uint32_t code = bytes[i + little] << 8 | bytes[i + !little];
        uint32_t next =
            i + 3 < in->length ? bytes[i + 2 + little] << 8 | bytes[i + 2 + !little] : 0;
        if (code >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        }
        add_code_point(out, code);
    }
    return true;
}

/* `curl -i` saves a block of headers for each reply on the way. NULL if the last is a refusal. */
static const char *skip_headers(const char *text, struct text *problem)
{
    long status = 200;
    while (string_starts_with(text, "HTTP/")) {
        status = strtol(text + strcspn(text, " "), NULL, 10);
        do {
            text += strcspn(text, "\n");
            text += *text != '\0';
            text += strspn(text, "\r");
        } while (*text && *text != '\n');
        text += strspn(text, SPACES);
    }
    if (status == 200)
        return text;
    text_printf(problem, "it is a saved HTTP reply with status %ld", status);
    return NULL;
}

static const char *why_not_an_object(const char *text)
{
    if (!*text)
        return "it is empty";
    if (string_starts_with(text, "\x1f\x8b"))
        return "it is compressed with gzip; unpack it first";
    if (*text == '<')
        return "it is HTML or XML, not JSON";
    if (*text == '#')
        return "it looks like Prometheus text; save /signals, not /metrics";
    return *text == '{' ? NULL : "it is not a JSON object";
}

static bool is_within_limits(const char *text, struct text *problem)
{
    long depth = 0, objects = 0, values = 0;
    for (bool quoted = false; *text && depth <= MAX_DEPTH; text++) {
        if (*text == '"') {
            quoted = !quoted;
        } else if (quoted) {
            text += *text == '\\' && text[1];
        } else {
            depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
            objects += *text == '{';
            values += *text == ',' || *text == '[';
        }
    }
    if (depth > MAX_DEPTH)
        text_printf(problem, "it is nested more than %d levels deep", MAX_DEPTH);
    else if (objects > MAX_OBJECTS || values > MAX_VALUES)
        text_printf(problem, "it has more than %d objects or %d values", MAX_OBJECTS, MAX_VALUES);
    return depth <= MAX_DEPTH && objects <= MAX_OBJECTS && values <= MAX_VALUES;
}

static size_t line_of(const char *start, const char *place)
{
    size_t line = 1;
    for (; start < place; start++)
        line += *start == '\n';
    return line;
}

static struct json_object *parse_json(const char *file, const char *text, struct text *problem)
{
    struct json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH + 1);
    if (!tokener) {
        text_add(problem, "out of memory");
        return NULL;
    }
    struct json_object *root = json_tokener_parse_ex(tokener, text, (int)strlen(text));
    enum json_tokener_error error = json_tokener_get_error(tokener);
    const char *end = text + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (root && !end[strspn(end, SPACES)])
        return root;
    if (root)
        text_printf(problem, "more text follows the JSON on line %zu", line_of(file, end));
    else if (error == json_tokener_continue)
        text_add(problem, "it is cut short: the JSON does not end");
    else
        text_printf(problem, "bad JSON on line %zu: %s", line_of(file, end),
                    json_tokener_error_desc(error));
    json_object_put(root);
    return NULL;
}

static struct json_object *parse_utf8(const struct text *file, struct text *problem)
{
    const char *text = text_string(file);
    if (string_starts_with(text, UTF8_MARK))
        text += strlen(UTF8_MARK);
    if (!(text = skip_headers(text + strspn(text, SPACES), problem)))
        return NULL;

    const char *cause = why_not_an_object(text);
    if (text[0] != '\x1f' && strlen(text_string(file)) != file->length)
        cause = "it is binary, not JSON";
    if (cause || file->failed) {
        text_add(problem, file->failed ? "out of memory" : cause);
        return NULL;
    }
    return is_within_limits(text, problem) ? parse_json(file->data, text, problem) : NULL;
}

struct json_object *document_parse(const struct text *bytes, struct text *problem)
{
    struct text converted = { 0 };
    struct json_object *root =
        parse_utf8(convert_utf16(bytes, &converted) ? &converted : bytes, problem);
    text_clear(&converted);
    return root;
}
