/* Any bytes give errors within the limits, and the same ones however the bytes are cut up. */
#include "base/hash.h"
#include "fuzz.h"
#include "sources/console/parser.h"
#include "store/errors.h"

#include <string.h>

static void on_error(void *context, const struct console_error *error)
{
    uint64_t *digest = context;
    REQUIRE(error->message.length && error->message.length <= ERROR_MESSAGE_MAX);
    REQUIRE(error->exception.length <= ERROR_EXCEPTION_MAX);
    REQUIRE(error->exception.length == strlen(text_string(&error->exception)));
    *digest = hash_u64(*digest) + hash_bytes(error->message.data, error->message.length) +
              error->exception.length + error_class_of(text_string(&error->exception));
}

static uint64_t digest_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
    uint64_t digest = 0;
    struct console_parser parser = { .on_error = on_error, .context = &digest };
    for (size_t at = 0; at < size; at += piece)
        console_parser_feed(&parser, (const char *)data + at, MIN(piece, size - at));
    console_parser_break(&parser);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(digest_in_pieces(data, size, size) == digest_in_pieces(data, size, 1 + size % 7));
    return 0;
}
